//! `Allow` and `Disallow` rules, and which of them decides a path.

use std::borrow::Cow;

use super::{Field, Path, Pattern, Reading, Record};

/// An `Allow` or `Disallow` line.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Rule<'a> {
    /// The line's number, from 1.
    pub line: u32,
    /// The line as written, trimmed and without its comment.
    pub text: Cow<'a, [u8]>,
    /// `true` for `Allow`.
    pub allow: bool,
    /// The paths that the rule is about.
    pub pattern: Pattern<'a>,
}

impl<'a> Rule<'a> {
    pub(super) fn new(record: &Record<'a>, reading: Reading) -> Self {
        Self {
            line: record.line,
            text: Cow::Borrowed(record.text),
            allow: record.field == Field::Allow,
            pattern: Pattern::new(record.value, reading),
        }
    }

    pub(super) fn to_static(&self) -> Rule<'static> {
        Rule {
            line: self.line,
            text: Cow::Owned(self.text.to_vec()),
            allow: self.allow,
            pattern: self.pattern.to_static(),
        }
    }

    fn specificity(&self, path: &Path, reading: Reading) -> Option<usize> {
        if self.pattern.matches(path) {
            Some(self.pattern.as_bytes().len())
        } else if self.allow && reading == Reading::Google {
            self.pattern.match_as_directory_index(path)
        } else {
            None
        }
    }
}

/// The rule that decides `path`: the longest match, then an `Allow`, then the earliest.
///
/// `None` means that the path is allowed because no rule is about it.
pub fn deciding_rule<'r, 'a: 'r>(
    rules: impl IntoIterator<Item = &'r Rule<'a>>,
    path: &Path,
    reading: Reading,
) -> Option<&'r Rule<'a>> {
    if reading == Reading::Rfc9309 && path.is_robots_txt() {
        return None;
    }
    rules
        .into_iter()
        .filter_map(|rule| Some((rule.specificity(path, reading)?, rule)))
        .max_by_key(|&(length, rule)| (length, rule.allow, std::cmp::Reverse(rule.line)))
        .map(|(_, rule)| rule)
}
