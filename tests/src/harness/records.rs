//! Records as plain JSON, read without the analyzer's types so that tests see what users see.

use std::io::Read;
use std::ops::{Deref, Index};
use std::path::Path;

use serde_json::Value;

/// A site record, or any other JSON document.
#[derive(Clone, Debug, PartialEq)]
pub struct Record(pub Value);

impl Record {
    /// Reads a JSON file.
    #[track_caller]
    pub fn read(path: &Path) -> Self {
        let bytes = std::fs::read(path);
        Self::parse(&bytes.unwrap_or_else(|error| panic!("{}: {error}", path.display())))
    }

    /// Parses JSON text.
    #[track_caller]
    pub fn parse(json: &[u8]) -> Self {
        match serde_json::from_slice(json) {
            Ok(value) => Self(value),
            Err(error) => panic!("not JSON ({error}): {}", String::from_utf8_lossy(json)),
        }
    }

    /// The value at a dotted path, if there is one.
    ///
    /// A path may start with a probe id, for that probe's entry. A step is a member's name, an
    /// index (`-1` is the last), `#` for the length, or `*` for the rest of the path in each item:
    /// `llms-txt.hops.*.status`.
    pub fn get(&self, path: &str) -> Option<Value> {
        let steps: Vec<&str> = path.split('.').collect();
        let mut entries = self.0["requests"].as_array().into_iter().flatten();
        match entries.find(|entry| entry["id"] == steps[0]) {
            Some(entry) => follow(entry, &steps[1..]),
            None => follow(&self.0, &steps),
        }
    }

    /// Like [`Record::get`], for a value that must be there.
    #[track_caller]
    pub fn at(&self, path: &str) -> Value {
        match self.get(path) {
            Some(value) => value,
            None => panic!("{} has no {path}", self.name()),
        }
    }

    /// The string at a path.
    #[track_caller]
    pub fn text(&self, path: &str) -> String {
        self.typed(path)
    }

    /// The whole number at a path.
    #[track_caller]
    pub fn number(&self, path: &str) -> u64 {
        self.typed(path)
    }

    /// The array of strings at a path.
    #[track_caller]
    pub fn texts(&self, path: &str) -> Vec<String> {
        self.typed(path)
    }

    #[track_caller]
    fn typed<T: serde::de::DeserializeOwned>(&self, path: &str) -> T {
        match serde_json::from_value(self.at(path)) {
            Ok(value) => value,
            Err(error) => panic!("{} {path}: {error}", self.name()),
        }
    }

    /// Asserts the value at each path of a JSON object, and reports every difference at once.
    #[track_caller]
    pub fn expect(&self, expected: Value) {
        let mut differences = String::new();
        for (path, wanted) in expected.as_object().expect("an object of paths") {
            let found = self.get(path);
            if found.as_ref() != Some(wanted) {
                let found = found.map_or("nothing".to_owned(), |value| value.to_string());
                differences += &format!("\n  {path}: expected {wanted}, found {found:.400}");
            }
        }
        assert!(differences.is_empty(), "{}:{differences}", self.name());
    }

    pub(super) fn name(&self) -> &str {
        self.0["domain"].as_str().unwrap_or("the document")
    }
}

fn follow(value: &Value, steps: &[&str]) -> Option<Value> {
    let Some((&step, rest)) = steps.split_first() else {
        return Some(value.clone());
    };
    match (value, step) {
        (Value::Array(items), "#") => Some(items.len().into()),
        (Value::Object(members), "#") => Some(members.len().into()),
        (Value::Array(items), "*") => Some(items.iter().filter_map(|v| follow(v, rest)).collect()),
        (Value::Array(items), _) => {
            let index = match step.strip_prefix('-') {
                Some(back) => items.len().checked_sub(back.parse().ok()?)?,
                None => step.parse().ok()?,
            };
            follow(items.get(index)?, rest)
        }
        _ => follow(value.get(step)?, rest),
    }
}

/// The records of one build, in the files' order. Indexed by domain.
#[derive(Clone, Debug, PartialEq)]
pub struct Records(Vec<Record>);

impl Records {
    /// Reads every part in a `records` directory.
    pub fn read(dir: &Path) -> Self {
        let mut records = Vec::new();
        for path in super::files_named(dir, "part-") {
            let mut bytes = std::fs::read(&path).expect("reading a part");
            if path.extension().is_some_and(|extension| extension == "gz") {
                let packed = std::mem::take(&mut bytes);
                let mut decoder = flate2::read::MultiGzDecoder::new(&packed[..]);
                decoder.read_to_end(&mut bytes).expect("a whole gzip file");
            }
            let lines = bytes.split(|&byte| byte == b'\n');
            records.extend(lines.filter(|line| !line.is_empty()).map(Record::parse));
        }
        Self(records)
    }

    /// The domains, in order.
    pub fn domains(&self) -> Vec<String> {
        self.iter().map(|record| record.text("domain")).collect()
    }
}

impl Deref for Records {
    type Target = [Record];

    fn deref(&self) -> &[Record] {
        &self.0
    }
}

impl Index<&str> for Records {
    type Output = Record;

    #[track_caller]
    fn index(&self, domain: &str) -> &Record {
        match self.iter().find(|record| record.0["domain"] == domain) {
            Some(record) => record,
            None => panic!("no record of {domain} among {:?}", self.domains()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn record() -> Record {
        Record(json!({"stop": null, "requests": [
            {"id": "llms-txt", "hops": [{"status": 301}, {"status": 200}]},
        ]}))
    }

    #[test]
    fn paths_reach_entries_by_probe_id() {
        record().expect(json!({
            "llms-txt.hops.#": 2,
            "llms-txt.hops.0.status": 301,
            "llms-txt.hops.-1.status": 200,
            "llms-txt.hops.*.status": [301, 200],
            "requests.*.id": ["llms-txt"],
            "stop": null,
        }));
    }

    #[test]
    #[should_panic(expected = "llms-txt.error: expected null, found nothing")]
    fn a_missing_member_is_not_null() {
        record().expect(json!({"llms-txt.error": null}));
    }
}
