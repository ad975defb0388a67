//! Why an answer of 200 is not the file that was asked for, in words that no site chose.

use std::fmt;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use crate::read::validators::{LlmsTxtChecks, Rejection, TextClass, Validation};

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Fault {
    Rejected(Rejection),
    Unparsable,
    RobotsLike,
    ApiError,
    /// A required part, by the validator's name for it.
    Missing(String),
    Malformed(String),
    /// It is well-formed, and has nothing of this file's.
    OtherKind,
}

impl Fault {
    /// None for a file that is valid, or present where there is no strict rule. A fault of the whole
    /// hides those of the parts.
    pub(super) fn all_of(file: &Validation) -> Vec<Self> {
        if file.valid.or(file.present) != Some(false) {
            return Vec::new();
        }
        let checks = &file.checks;
        let whole = match file.rejections.first() {
            _ if file.rejections.contains(&Rejection::Soft404) => {
                Self::Rejected(Rejection::Soft404)
            }
            Some(&rejection) => Self::Rejected(rejection),
            None if checks.parse_error.is_some() => Self::Unparsable,
            None if checks.error_envelope == Some(true) => Self::ApiError,
            None if checks.own::<LlmsTxtChecks>().file_class == TextClass::RobotsLike => {
                Self::RobotsLike
            }
            None => Self::OtherKind,
        };
        let missing = checks.missing.iter().flatten().map(|it| Self::Missing(unnumbered(it)));
        let malformed = checks.malformed.iter().flatten().map(|it| Self::Malformed(unnumbered(it)));
        let parts: IndexSet<_> = missing.chain(malformed).collect();
        let has_parts = whole == Self::OtherKind && file.present == Some(true) && !parts.is_empty();
        if has_parts { parts.into_iter().collect() } else { vec![whole] }
    }
}

/// `skills[2].digest` as `skills[].digest`.
fn unnumbered(part: &str) -> String {
    match part.split_once('[').zip(part.split_once(']')) {
        Some(((list, _), (_, member))) => format!("{list}[]{member}"),
        None => part.to_owned(),
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rejected(rejection) => f.write_str(rejection.in_words()),
            Self::Unparsable => f.write_str("it cannot be parsed"),
            Self::RobotsLike => f.write_str("it is written like a robots.txt"),
            Self::ApiError => f.write_str("it is an API's error message"),
            Self::Missing(part) => write!(f, "missing: {part}"),
            Self::Malformed(part) => write!(f, "malformed: {part}"),
            Self::OtherKind => f.write_str("it is another kind of file"),
        }
    }
}
