//! Reads a codebook from a file, however an editor saved it.

use std::path::Path;

use anyhow::anyhow;

use super::{Codebook, Mistake, adding, check};
use crate::base::text::{counted, printable, saved_encoding, shell_word};
use crate::base::{limit, version};

impl Codebook {
    /// The format that this release writes.
    pub const SCHEMA: &str = "wmrw-codebook/1";

    /// The checked codebook in this file, or the built-in one.
    pub fn load(path: Option<&Path>) -> anyhow::Result<Self> {
        let Some(path) = path else {
            return Ok(Self::built_in());
        };
        let file = path.display();
        let bytes = limit::CODEBOOK.read(path).map_err(|cause| {
            let advice = "`analyzer codebook` prints one to start from";
            anyhow!("cannot read the codebook {file}: {cause}. {advice}")
        })?;
        let (text, ..) = saved_encoding(&bytes).decode(&bytes);
        version::refuse_newer_json(text.as_bytes(), Self::SCHEMA)
            .map_err(|refusal| anyhow!("{file}: {refusal}"))?;
        Self::parse_text(&text).map_err(|mistakes| {
            if adding::is_a_list(&text) {
                return anyhow!(
                    "{file} is no codebook, but looks like a list of crawlers; make one of it \
                     with `analyzer codebook --add-tokens {}`",
                    shell_word(path)
                );
            }
            let count = counted(mistakes.len() as u64, "mistake");
            let item = |mistake: &Mistake| format!("\n  {}", printable(&mistake.to_string()));
            let list: String = mistakes.iter().map(item).collect();
            anyhow!("the codebook {file} has {count}:{list}")
        })
    }

    /// The checked codebook in these bytes, or every mistake in them.
    pub fn parse(bytes: &[u8]) -> Result<Self, Vec<Mistake>> {
        Self::parse_text(&saved_encoding(bytes).decode(bytes).0)
    }

    fn parse_text(text: &str) -> Result<Self, Vec<Mistake>> {
        check::parse(text.trim_end_matches(['\0', '\x1a']))
    }
}
