//! Adds the names of a list to a codebook's tokens.

mod community;
mod plain;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, bail, ensure};

pub use self::plain::list_line;
use super::check::{group_mistake, token_mistake};
use super::{Codebook, Mistake, Purpose, Token};
use crate::base::limit;
use crate::base::text::{head, saved_encoding, thousands};
use crate::http::decode::is_html;

/// The most bytes in a name that is added.
pub const LONGEST_NAME: usize = 128;
/// Each token costs time in every build, and rows in every table.
const MOST_TOKENS: usize = 2_000;
const UNKNOWN_OPERATOR: &str = "unknown";

/// What became of the names of a list.
#[derive(Debug, Default, PartialEq)]
pub struct Added {
    /// The new tokens.
    pub new: usize,
    /// The names that the codebook had, in any case. They stay as they are.
    pub known: usize,
    /// The names that the list had given before, in any case.
    pub repeated: usize,
    /// The entries that cannot be tokens.
    pub left_out: Vec<Mistake>,
}

/// An entry of a list: a token, or why it is none.
type Entry = Result<Token, Mistake>;

impl Codebook {
    /// Adds the names in the file at `path` as tokens of `group`. The file is ai.robots.txt's
    /// `robots.json`, a list with a name on each line, or a robots.txt.
    pub fn add_tokens(&mut self, path: &Path, group: &str) -> anyhow::Result<Added> {
        if let Some(cause) = group_mistake(group) {
            bail!("--group: {cause}");
        }
        let mut add = || self.add_saved(&limit::TOKEN_LIST.read(path)?, group);
        add().with_context(|| format!("cannot add the tokens of {}", path.display()))
    }

    fn add_saved(&mut self, bytes: &[u8], group: &str) -> anyhow::Result<Added> {
        let (text, ..) = saved_encoding(bytes).decode(bytes);
        let mut added = Added::default();
        let folded = |token: &Token| token.token.to_ascii_lowercase();
        let (known, mut seen) =
            (HashSet::<_>::from_iter(self.tokens.iter().map(folded)), HashSet::new());
        for entry in entries(&text)? {
            match entry {
                Err(mistake) => added.left_out.push(mistake),
                Ok(token) if !seen.insert(folded(&token)) => added.repeated += 1,
                Ok(token) if known.contains(&folded(&token)) => added.known += 1,
                Ok(token) => {
                    self.tokens.push(Token { group: Some(group.to_owned()), ..token });
                    added.new += 1;
                }
            }
            ensure!(
                added.new == 0 || self.tokens.len() <= MOST_TOKENS,
                "the codebook would have over {} tokens, the limit; shorten the list",
                thousands(MOST_TOKENS as u64)
            );
            ensure!(
                added.left_out.len() <= MOST_TOKENS,
                "it is no list of names: {}",
                added.left_out[0]
            );
        }
        match added.left_out.first() {
            _ if !seen.is_empty() => {}
            Some(first) => bail!("it has no name that can be a token: {first}"),
            None => bail!("it has no names; give one on each line"),
        }
        limit::CODEBOOK.admit(self.to_json().len() as u64).context("the result is too large")?;
        Ok(added)
    }
}

fn entries(text: &str) -> anyhow::Result<Box<dyn Iterator<Item = Entry> + '_>> {
    let text = text.trim_end_matches(['\0', '\x1a']);
    ensure!(!is_html(text.as_bytes()), "it is a web page; save the raw file instead");
    ensure!(!text.contains('\0'), "it is not text; unpack it, or save it as plain text");
    Ok(match is_json(text) {
        true => Box::new(community::entries(text)?),
        false => Box::new(plain::entries(text)),
    })
}

/// Also JSON under a comment or a Markdown fence, whose lines must not become names.
fn is_json(text: &str) -> bool {
    text.trim_start().starts_with(['{', '[']) || text.lines().any(|line| line.trim() == "{")
}

/// Whether a file that failed as a codebook is one for [`Codebook::add_tokens`].
pub(super) fn is_a_list(text: &str) -> bool {
    if is_json(text) {
        return community::is_one(text);
    }
    // A codebook that lost its opening still has braces.
    !text.contains('}') && entries(text).is_ok_and(|mut all| all.any(|entry| entry.is_ok()))
}

/// The token for a name of which nothing else is known.
fn token(name: &str) -> Result<Token, String> {
    if name.is_empty() {
        return Err("the name is empty".into());
    }
    if name.len() > LONGEST_NAME {
        return Err(format!("the name is over {LONGEST_NAME} bytes long"));
    }
    if let Some(cause) = token_mistake(name) {
        return Err(cause);
    }
    Ok(Token {
        token: name.to_owned(),
        operator: UNKNOWN_OPERATOR.to_owned(),
        purpose: Purpose::Other,
        group: None,
        evidence: None,
        source_url: None,
        ignores_star: false,
        note: None,
        announced: None,
    })
}

fn left_out(place: &str, text: &str, cause: String) -> Mistake {
    Mistake { location: format!("{place} ({})", head(text, 60)), cause }
}
