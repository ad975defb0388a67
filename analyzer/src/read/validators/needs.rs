//! Collects what a file lacks, so that every `valid: false` has its reasons.

use std::fmt::Display;

use serde_json::Value;

use super::Finding;
use super::bounds::{MAX_ITEMS, keep};

/// The unmet requirements of a file, or of one shape that it might have.
#[derive(Default)]
pub(super) struct Needs {
    missing: Vec<String>,
    malformed: Vec<String>,
}

impl Needs {
    pub(super) fn are_met(&self) -> bool {
        self.missing.is_empty() && self.malformed.is_empty()
    }

    pub(super) fn missing(&mut self, part: impl Display) {
        note(&mut self.missing, part);
    }

    pub(super) fn malformed(&mut self, part: impl Display) {
        note(&mut self.malformed, part);
    }

    /// Requires the member at a dotted path to be there and to pass a test.
    pub(super) fn member(&mut self, object: &Value, path: &str, test: impl Fn(&Value) -> bool) {
        match path.split('.').fold(object, |value, name| &value[name]) {
            Value::Null => self.missing(path),
            value if !test(value) => self.malformed(path),
            _ => {}
        }
    }

    /// Requires each of these members to be a string that is not empty.
    pub(super) fn strings(&mut self, object: &Value, paths: &[&str]) {
        for path in paths {
            self.member(object, path, super::json::is_string);
        }
    }

    /// Holds each entry of the list `name` to a rule, and counts those that fail.
    pub(super) fn entries(
        &mut self,
        name: &str,
        entries: &[Value],
        rule: impl Fn(&mut Self, &Value),
    ) -> usize {
        let mut failed = 0;
        for (index, entry) in entries.iter().enumerate() {
            let mut needs = Self::default();
            rule(&mut needs, entry);
            failed += usize::from(!needs.are_met());
            for part in needs.missing {
                self.missing(format_args!("{name}[{index}].{part}"));
            }
            for part in needs.malformed {
                self.malformed(format_args!("{name}[{index}].{part}"));
            }
        }
        failed
    }

    /// Makes the file valid if nothing is lacking, and records what is.
    pub(super) fn decide(self, finding: &mut Finding) {
        finding.valid = self.are_met();
        finding.checks.missing = Some(self.missing);
        finding.checks.malformed = Some(self.malformed);
    }
}

fn note(list: &mut Vec<String>, part: impl Display) {
    if list.len() < MAX_ITEMS {
        keep(list, &part.to_string());
    }
}
