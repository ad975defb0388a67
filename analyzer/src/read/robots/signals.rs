//! The values of `Content-Signal` and `Content-Usage`, in robots.txt and in headers.
//!
//! They come from different bodies and are never translated into each other.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sfv::{Dictionary, FieldType, ListEntry};
use wmrw_shared::base::text::head;
use wmrw_shared::robots::excerpt;

use crate::read::code;

const MOST_UNKNOWN_KEYS: usize = 16;
const LONGEST_WORD: usize = 64;

/// One statement of Cloudflare's Content Signals. An absent key neither grants nor restricts.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ContentSignal {
    /// The value as written.
    pub raw: String,
    /// The paths that it is about; `null` for all.
    pub path: Option<String>,
    /// The last value of each known key, in lower case, even one that the policy does not define.
    pub signals: BTreeMap<SignalKey, String>,
    /// The keys of `signals` whose value the policy does not define, as in `ai-train=n`.
    pub unrecognised_values: Vec<SignalKey>,
    /// Other keys, and pieces without `=`, in lower case. At most 16.
    pub unknown_keys: Vec<String>,
}

/// A use that a Content-Signal speaks of.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum SignalKey {
    /// A search index with links and short excerpts: `yes` or `no`.
    Search,
    /// Feeding a model at answer time: `yes` or `no`.
    AiInput,
    /// Training and fine-tuning: `yes` or `no`.
    AiTrain,
    /// How much may be kept and shown: `immediate`, `reference` or `full`.
    Use,
}

impl SignalKey {
    fn defines(self, value: &str) -> bool {
        match self {
            Self::Use => matches!(value, "immediate" | "reference" | "full"),
            _ => matches!(value, "yes" | "no"),
        }
    }
}

impl ContentSignal {
    /// Reads the value of a response header: pairs without a path.
    pub fn from_header(value: &[u8]) -> Self {
        let mut signal = Self { raw: excerpt(value), ..Self::default() };
        for pair in value.split(|&byte| byte == b',').map(<[u8]>::trim_ascii) {
            let mut words = pair.splitn(2, |&byte| byte == b'=').map(folded_word);
            let key = words.next().unwrap_or_default();
            if let (Some(key), Some(value)) = (code(&key), words.next()) {
                signal.signals.insert(key, value);
            } else if !key.is_empty()
                && signal.unknown_keys.len() < MOST_UNKNOWN_KEYS
                && !signal.unknown_keys.contains(&key)
            {
                signal.unknown_keys.push(key);
            }
        }
        let undefined = signal.signals.iter().filter(|(key, value)| !key.defines(value));
        signal.unrecognised_values = undefined.map(|(&key, _)| key).collect();
        signal
    }

    /// Reads the value of a robots.txt line, which may start with a path.
    pub fn from_robots_txt(value: &[u8]) -> Self {
        let (path, pairs) = Self::split_path(value);
        Self { raw: excerpt(value), path: path.map(excerpt), ..Self::from_header(pairs) }
    }

    pub(super) fn split_path(value: &[u8]) -> (Option<&[u8]>, &[u8]) {
        split_path(value, b"/*")
    }
}

/// One `Content-Usage` statement of the IETF aipref drafts.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ContentUsage {
    /// The value as written.
    pub raw: String,
    /// The paths that it is about; `null` for all.
    pub path: Option<String>,
    /// Whether it is a Structured Fields dictionary. If not, it states nothing.
    pub well_formed: bool,
    /// The categories of the current vocabulary that are set to `y` or `n`.
    pub preferences: BTreeMap<UsageCategory, Preference>,
    /// The other members with their values, untranslated, such as `ai=n`. At most 16.
    pub unknown: BTreeMap<String, String>,
}

/// A category of the aipref vocabulary, revision 08.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum UsageCategory {
    /// Training a model.
    TrainAi,
    /// Using the content as a model's input.
    AiUse,
    /// Search.
    Search,
}

/// What a `Content-Usage` says of a category. Of two statements, the greater one wins.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
pub enum Preference {
    /// The use is allowed.
    #[serde(rename = "y")]
    Allowed,
    /// The use is disallowed.
    #[serde(rename = "n")]
    Disallowed,
}

wmrw_shared::display_as_stored!(SignalKey, UsageCategory, Preference);

impl ContentUsage {
    /// Reads the value of a response header. Join repeated headers with commas first.
    pub fn from_header(value: &[u8]) -> Self {
        let mut usage = Self { raw: excerpt(value), ..Self::default() };
        let Ok(dictionary) = sfv::Parser::new(value).parse::<Dictionary>() else {
            return usage;
        };
        usage.well_formed = true;
        for (key, member) in dictionary {
            if let Some((category, preference)) = code(key.as_str()).zip(preference(&member)) {
                usage.preferences.insert(category, preference);
            } else if usage.unknown.len() < MOST_UNKNOWN_KEYS {
                let value = vec![member].serialize().unwrap_or_default();
                let [key, value] = [key.as_str(), &value].map(|word| head(word, LONGEST_WORD));
                usage.unknown.insert(key.to_owned(), value.to_owned());
            }
        }
        usage
    }

    /// Reads the value of a robots.txt line, which may start with a path.
    pub fn from_robots_txt(value: &[u8]) -> Self {
        let (path, dictionary) = Self::split_path(value);
        Self { raw: excerpt(value), path: path.map(excerpt), ..Self::from_header(dictionary) }
    }

    pub(super) fn split_path(value: &[u8]) -> (Option<&[u8]>, &[u8]) {
        split_path(value, b"/")
    }
}

fn preference(member: &ListEntry) -> Option<Preference> {
    let ListEntry::Item(item) = member else {
        return None;
    };
    code(item.bare_item.as_token()?.as_str())
}

/// A value that starts with one of `starts` has a path, up to the first space or tab.
fn split_path<'a>(value: &'a [u8], starts: &[u8]) -> (Option<&'a [u8]>, &'a [u8]) {
    if !value.first().is_some_and(|first| starts.contains(first)) {
        return (None, value);
    }
    let (path, rest) = value.split_at(memchr::memchr2(b' ', b'\t', value).unwrap_or(value.len()));
    (Some(path), rest.trim_ascii())
}

fn folded_word(word: &[u8]) -> String {
    head(&String::from_utf8_lossy(word.trim_ascii()), LONGEST_WORD).to_ascii_lowercase()
}
