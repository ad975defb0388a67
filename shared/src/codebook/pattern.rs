//! The two ways to describe text in a codebook: a regular expression, and a literal marker.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

use regex::bytes::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::sketch::{Needs, Sketch};

/// A regular expression on bytes that ignores ASCII case.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(description = "A regular expression of Rust's regex crate. It ignores ASCII case.")]
pub struct Pattern(Arc<Compiled>);

#[derive(Debug)]
struct Compiled {
    regex: Regex,
    needs: OnceLock<Needs>,
}

impl Pattern {
    /// Whether it matches anywhere in the text.
    pub fn is_match(&self, text: &[u8]) -> bool {
        self.regex().is_match(text)
    }

    /// `false` spares searching the sketched text.
    pub fn may_match(&self, sketch: &Sketch) -> bool {
        sketch.may_have(self.0.needs.get_or_init(|| {
            let mut parser = regex_syntax::ParserBuilder::new();
            let parsed = parser
                .case_insensitive(true)
                .unicode(false)
                .utf8(false)
                .build()
                .parse(self.as_str());
            parsed.map_or(Needs::NOTHING, |parsed| Needs::of(&parsed))
        }))
    }

    /// The compiled expression, for its captures.
    pub fn regex(&self) -> &Regex {
        &self.0.regex
    }

    /// The expression as written. To compile it again, turn case and Unicode off.
    pub fn as_str(&self) -> &str {
        self.regex().as_str()
    }
}

fn compile(pattern: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(pattern).case_insensitive(true).unicode(false).build()
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(pattern: String) -> Result<Self, String> {
        // Every wave of a trend brings a codebook, and mostly the same one.
        static IN_USE: Mutex<BTreeMap<String, Weak<Compiled>>> = Mutex::new(BTreeMap::new());
        let mut in_use = IN_USE.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(compiled) = in_use.get(&pattern).and_then(Weak::upgrade) {
            return Ok(Self(compiled));
        }
        let regex = compile(&pattern).map_err(|error| {
            // The last line is the cause; those before it draw the pattern.
            let message = error.to_string();
            let cause = message.lines().last().unwrap_or_default().trim_start_matches("error: ");
            format!("the pattern `{pattern}` does not compile: {cause}")
        })?;
        if regex.is_match(b"") && regex.is_match(b"\0") {
            return Err(format!("the pattern `{pattern}` matches anything"));
        }
        let compiled = Arc::new(Compiled { regex, needs: OnceLock::new() });
        in_use.insert(pattern, Arc::downgrade(&compiled));
        Ok(Self(compiled))
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.as_str().to_owned()
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

/// Literal text to find in a page, in any ASCII case, with any white space between its words,
/// and with its punctuation written plainly or as HTML character references.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(description = "Literal text. Case, white space and HTML escapes do not matter.")]
pub struct Marker {
    text: String,
    needs: Arc<Needs>,
    /// Compiled at first use: most markers sit behind a status or header that a run never sees.
    regex: Arc<OnceLock<Regex>>,
}

impl Marker {
    const MAX_BYTES: usize = 500;

    /// Whether the page has it. The page is not decoded or copied.
    pub(crate) fn is_in(&self, page: &[u8]) -> bool {
        self.regex().is_match(page)
    }

    /// `false` spares searching the sketched page, and compiling the marker.
    pub(crate) fn may_be_in(&self, sketch: &Sketch) -> bool {
        sketch.may_have(&self.needs)
    }

    /// Whether the text is the marker and no more.
    pub(crate) fn is_all_of(&self, text: &[u8]) -> bool {
        self.regex().find(text).is_some_and(|found| found.len() == text.len())
    }

    fn regex(&self) -> &Regex {
        self.regex.get_or_init(|| {
            let words: Vec<String> = self.text.split_whitespace().map(spellings).collect();
            compile(&words.join(r"(?:\s|&nbsp;|&#0*32;|&#x0*20;)+"))
                .expect("escaped text of a bounded length compiles")
        })
    }
}

/// A pattern for every way in which HTML may spell a word.
fn spellings(word: &str) -> String {
    let mut pattern = String::new();
    for character in word.chars() {
        if character.is_ascii_alphanumeric() {
            pattern.push(character);
            continue;
        }
        let named = match character {
            '&' => "&amp;|",
            '<' => "&lt;|",
            '>' => "&gt;|",
            '"' => "&quot;|",
            '\'' => "&apos;|",
            '!' => "&excl;|",
            '#' => "&num;|",
            '.' => "&period;|",
            '/' => "&sol;|",
            ':' => "&colon;|",
            '|' => "&vert;|&verbar;|",
            _ => "",
        };
        let code = u32::from(character);
        let plain = regex::escape(character.encode_utf8(&mut [0; 4]));
        let unicode = if character.is_ascii() { "" } else { "u" };
        let _ = write!(pattern, "(?:{named}&#0*{code};|&#x0*{code:x};|(?{unicode}:{plain}))");
    }
    pattern
}

impl TryFrom<String> for Marker {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if text.trim().is_empty() {
            return Err("an empty marker would match every page".into());
        }
        if text.len() > Self::MAX_BYTES {
            return Err(format!("a marker may have at most {} bytes", Self::MAX_BYTES));
        }
        // Only letters and digits have no other spelling.
        let words = text.split(|character: char| !character.is_ascii_alphanumeric());
        let needs = Needs::all(words.map(|word| Needs::Text(word.into()))).into();
        Ok(Self { text, needs, regex: Arc::default() })
    }
}

impl From<Marker> for String {
    fn from(marker: Marker) -> Self {
        marker.text
    }
}

impl PartialEq for Marker {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}
