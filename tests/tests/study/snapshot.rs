//! Keeps every scenario's records, so that any change of reading shows in review.
//!
//! One snapshot holds an ordinary site's whole record. The others hold only the values in which
//! their records differ from it. `make snapshots` writes them all anew.

use std::sync::LazyLock;

use serde_json::{Map, Value, json};
use wmrw_shared::base::hash::sha256_hex;
use wmrw_tests::{Record, Web};

use crate::scenario::{SITE, Scenario, collect, site};

/// Members that differ from run to run, or only repeat the order of the plan.
const UNSTEADY: [&str; 12] = [
    "startedAt",
    "finishedAt",
    "elapsedMs",
    "ttfbMs",
    "waitedMs",
    "message",
    "collector",
    "plan",
    "robotsOrder",
    "seq",
    "rank",
    "sampleOrder",
];
const WIDTH: usize = 110;

static ORDINARY: LazyLock<Value> = LazyLock::new(|| {
    let scenario = collect(&[SITE], Web::start([site()]), |call| call);
    steady(&scenario, &scenario.web)
});

#[test]
fn an_ordinary_site() {
    // Most probes meet the same 404, so they are told by how they differ from one of them.
    let (mut page, not_found) = (Page::default(), &ORDINARY["control-root"]);
    for (name, value) in ORDINARY.as_object().unwrap() {
        let is_alike = name != "control-root" && value["status"] == 404;
        page.describe("", name, value, is_alike.then_some(not_found));
    }
    assert_named_after_the_test(&page.text);
}

pub fn assert_matches(scenario: &Scenario) {
    let mut page = Page::default();
    for record in scenario.records.iter() {
        page.begin_line(&format!("[{}]", record.text("domain")));
        let ordinary = (record.at("status") == "collected").then_some(&*ORDINARY);
        for (name, value) in steady(record, &scenario.web).as_object().unwrap() {
            page.describe("", name, value, ordinary.and_then(|ordinary| ordinary.get(name)));
        }
    }
    assert_named_after_the_test(&page.text);
}

fn assert_named_after_the_test(text: &str) {
    let thread = std::thread::current();
    let name = thread.name().expect("a test's thread").replace("::", "-");
    insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, text);
    });
}

/// The record without what varies, and with each entry under its probe's id.
fn steady(record: &Record, web: &Web) -> Value {
    let mut replacements = vec![
        (format!(":{}", web.https_port()), ":HTTPS".to_owned()),
        (format!(":{}", web.http_port()), ":HTTP".to_owned()),
        (record.text("domain"), "SITE".to_owned()),
    ];
    for control in ["control-root.url", "control-well-known.url"] {
        if let Some(Value::String(url)) = record.get(control) {
            let stem = url.rsplit(['/', '.']).nth(1).expect("a file name");
            replacements.push((stem.to_owned(), "RANDOM".to_owned()));
        }
    }
    let mut value = record.0.clone();
    redact(&mut value, &replacements);
    let members = value.as_object_mut().expect("a record is an object");
    if let Some(Value::Array(entries)) = members.shift_remove("requests") {
        for entry in entries {
            let id = entry["id"].as_str().expect("an id").to_owned();
            match entry["notFetchedReason"].as_str() {
                Some(reason) => append(members, &format!("notFetched.{reason}"), &id),
                None => drop(members.insert(id, entry)),
            }
        }
    }
    value
}

fn append(members: &mut Map<String, Value>, list: &str, id: &str) {
    let list = members.entry(list).or_insert(json!([]));
    list.as_array_mut().expect("a list").push(id.into());
}

fn redact(value: &mut Value, replacements: &[(String, String)]) {
    match value {
        Value::Object(members) => {
            members.retain(|name, _| !UNSTEADY.contains(&name.as_str()));
            members.values_mut().for_each(|v| redact(v, replacements));
        }
        Value::Array(items) => items.iter_mut().for_each(|v| redact(v, replacements)),
        Value::String(text) => {
            for (from, to) in replacements {
                *text = text.replace(from, to);
            }
            if text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit()) {
                text.truncate(8);
            } else if text.len() > 90 {
                *text = format!("{text:.40}… {:.8}", sha256_hex(text.as_bytes()));
            }
        }
        _ => {}
    }
}

/// Lines of `parent: name=value name=value`.
#[derive(Default)]
struct Page {
    text: String,
    /// The parent that the last line is about, and where that line starts.
    line: Option<(String, usize)>,
}

impl Page {
    /// Adds each part of the member `name` that `usual` does not have alike.
    fn describe(&mut self, parent: &str, name: &str, value: &Value, usual: Option<&Value>) {
        if usual == Some(value) {
            return;
        }
        let path = format!("{parent}.{name}");
        let path = path.trim_start_matches('.');
        match value {
            Value::Object(members) if !members.is_empty() => {
                for (name, member) in members {
                    self.describe(path, name, member, usual.and_then(|usual| usual.get(name)));
                }
                let usual = usual.and_then(Value::as_object).into_iter().flat_map(Map::keys);
                let gone: Vec<_> = usual.filter(|name| !members.contains_key(*name)).collect();
                if !gone.is_empty() {
                    self.add(path, "(lacks)", &json!(gone));
                }
            }
            Value::Array(items) if items.iter().any(Value::is_object) => {
                if usual.and_then(Value::as_array).map(Vec::len) != Some(items.len()) {
                    self.add(path, "#", &items.len().into());
                }
                for (index, item) in items.iter().enumerate() {
                    // A run of entries that differ only in their id reads as its first.
                    if index == 0 || !differs_only_in_id(item, &items[index - 1]) {
                        let usual = usual.and_then(|usual| usual.get(index));
                        self.describe(path, &index.to_string(), item, usual);
                    }
                }
            }
            Value::Array(ids) if path.starts_with("notFetched") && ids.len() > 5 => {
                self.add(path, "#", &ids.len().into());
            }
            _ => self.add(parent, name, value),
        }
    }

    fn add(&mut self, parent: &str, name: &str, value: &Value) {
        let parent = if parent.is_empty() { "site" } else { parent };
        let pair = format!(" {name}={value}");
        let fits = |start: usize| self.text.len() - start + pair.len() <= WIDTH;
        if !self.line.as_ref().is_some_and(|(about, start)| about == parent && fits(*start)) {
            let start = self.text.len();
            self.begin_line(&format!("{parent}:"));
            self.line = Some((parent.to_owned(), start));
        }
        self.text += &pair;
    }

    fn begin_line(&mut self, start: &str) {
        if !self.text.is_empty() {
            self.text.push('\n');
        }
        self.text += start;
        self.line = None;
    }
}

fn differs_only_in_id(a: &Value, b: &Value) -> bool {
    let mut a = a.clone();
    a.get_mut("id").map(|id| *id = b["id"].clone()).is_some() && a == *b
}
