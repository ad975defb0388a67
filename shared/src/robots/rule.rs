//! `Allow` and `Disallow` rules, and which of them decides a path.

use std::borrow::Borrow;
use std::cmp::Reverse;

use super::{Field, Path, Pattern, Reading, Record};

/// An `Allow` or `Disallow` line.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Rule<'a> {
    /// The line's number, from 1.
    pub line: u32,
    /// The line as written, trimmed and without its comment.
    pub text: &'a [u8],
    /// `true` for `Allow`.
    pub allow: bool,
    /// The paths that the rule is about.
    pub pattern: Pattern<'a>,
}

impl<'a> Rule<'a> {
    pub(super) fn new(record: &Record<'a>, reading: Reading) -> Self {
        Self {
            line: record.line,
            text: record.text,
            allow: record.field == Field::Allow,
            pattern: Pattern::new(record.value, reading),
        }
    }

    /// Of the rules that match a path, each with its `specificity`, the greatest of these decides.
    pub fn precedence(&self, specificity: usize) -> (usize, bool, Reverse<u32>) {
        (specificity, self.allow, Reverse(self.line))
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
pub fn deciding_rule<'a, R: Borrow<Rule<'a>>>(
    rules: impl IntoIterator<Item = R>,
    path: &Path,
    reading: Reading,
) -> Option<R> {
    if reading == Reading::Rfc9309 && path.is_robots_txt() {
        return None;
    }
    let precedence = |rule: &Rule| Some(rule.precedence(rule.specificity(path, reading)?));
    let matching = rules.into_iter().filter_map(|rule| Some((precedence(rule.borrow())?, rule)));
    matching.max_by_key(|&(precedence, _)| precedence).map(|(_, rule)| rule)
}

/// Rules without their text, in two allocations. Thousands of visits each keep a site's.
#[derive(Debug, Clone)]
pub(super) struct PackedRules {
    patterns: Box<[u8]>,
    rules: Box<[PackedRule]>,
}

#[derive(Debug, Clone)]
struct PackedRule {
    line: u32,
    /// Where its pattern ends. It starts where the one before ends.
    end: u32,
    allow: bool,
}

impl PackedRules {
    /// Leaves out the rules that match no path.
    pub(super) fn new<'r, 'a: 'r>(rules: impl Iterator<Item = &'r Rule<'a>>) -> Self {
        let mut patterns = Vec::new();
        let pack = |rule: &Rule| {
            patterns.extend_from_slice(rule.pattern.as_bytes());
            PackedRule { line: rule.line, end: patterns.len() as u32, allow: rule.allow }
        };
        let rules = rules.filter(|rule| rule.pattern.can_match()).map(pack).collect();
        Self { patterns: patterns.into(), rules }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = Rule<'_>> {
        self.rules.iter().scan(0, |start, &PackedRule { line, end, allow }| {
            let bytes = &self.patterns[std::mem::replace(start, end as usize)..end as usize];
            Some(Rule { line, text: &[], allow, pattern: Pattern::in_normal_form(bytes) })
        })
    }
}
