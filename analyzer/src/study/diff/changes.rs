//! The fields in which two JSON documents differ.
//!
//! Equal text is passed over unparsed, so the cost follows the size of the change.

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Result, Value};

use crate::study::records::stands_for;

/// Deeper values are compared whole, which bounds the recursion.
const MAX_DEPTH: usize = 24;
/// The members that name an item of a list: a probe or a signature, a token, a hint, a file.
const NAMES: [&str; 4] = ["id", "token", "vendor", "name"];

/// One field with its two values. A value that is `None` is absent, which is not `null`.
#[derive(Debug, PartialEq, Serialize)]
pub(super) struct Change {
    pub(super) field: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) old: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) new: Option<Value>,
}

type Members<'a> = IndexMap<String, &'a RawValue>;

/// What differs between two records of one site. Request entries are addressed by their probes' ids.
pub(super) fn of_records(old: &[u8], new: &[u8]) -> Result<Vec<Change>> {
    let [mut old, mut new]: [Members; 2] =
        [serde_json::from_slice(old)?, serde_json::from_slice(new)?];
    let mut found = Changes::default();
    // Every other difference follows from a new status.
    found.values("status", old.get("status").copied(), new.get("status").copied(), 0)?;
    if !found.list.is_empty() {
        return Ok(found.list);
    }
    for record in [&mut old, &mut new] {
        record.shift_remove("collector");
        if let Some(entries) = record.get("requests").and_then(|list| by_name(&items(list)?)) {
            record.shift_remove("requests");
            record.extend(entries);
        }
    }
    found.members("", &old, &new, 0)?;
    Ok(found.list)
}

/// What differs between two documents. Items of lists are addressed by their names where they have any.
pub(super) fn of_documents(old: &RawValue, new: &RawValue) -> Result<Vec<Change>> {
    let mut found = Changes { items_by_name: true, ..Changes::default() };
    found.values("", Some(old), Some(new), 0)?;
    Ok(found.list)
}

#[derive(Default)]
struct Changes {
    list: Vec<Change>,
    items_by_name: bool,
}

impl Changes {
    fn members(&mut self, field: &str, old: &Members, new: &Members, depth: usize) -> Result<()> {
        for name in old.keys().chain(new.keys().filter(|name| !old.contains_key(*name))) {
            let (old, new) = (old.get(name).copied(), new.get(name).copied());
            if old.map(RawValue::get) != new.map(RawValue::get) {
                let dot = if field.is_empty() { "" } else { "." };
                self.values(&format!("{field}{dot}{name}"), old, new, depth + 1)?;
            }
        }
        Ok(())
    }

    fn values(
        &mut self,
        field: &str,
        old: Option<&RawValue>,
        new: Option<&RawValue>,
        depth: usize,
    ) -> Result<()> {
        if old.map(RawValue::get) == new.map(RawValue::get) {
            return Ok(());
        }
        if let Some((old, new)) = old.zip(new).filter(|_| depth < MAX_DEPTH) {
            if let (Some(old), Some(new)) = (members(old), members(new)) {
                return self.members(field, &old, &new, depth);
            }
            if let (Some(old), Some(new)) = (items(old), items(new))
                && self.lists(field, &old, &new, depth)?
            {
                return Ok(());
            }
        }
        let value =
            |json: Option<&RawValue>| json.map(|json| serde_json::from_str(json.get())).transpose();
        let (old, new) = (value(old)?, value(new)?);
        if !old.as_ref().zip(new.as_ref()).is_some_and(|(old, new)| same(old, new)) {
            self.list.push(Change { field: field.to_owned(), old, new });
        }
        Ok(())
    }

    /// Compares two lists of objects item by item, and says whether that could be done.
    fn lists(
        &mut self,
        field: &str,
        old: &[&RawValue],
        new: &[&RawValue],
        depth: usize,
    ) -> Result<bool> {
        if self.items_by_name
            && let (Some(old), Some(new)) = (by_name(old), by_name(new))
        {
            // The first match counts in some of the codebook's lists.
            let (before, after) = (kept_names(&old, &new), kept_names(&new, &old));
            if before != after {
                let field = format!("{field} (order)");
                self.list.push(Change { field, old: Some(before), new: Some(after) });
            }
            return self.members(field, &old, &new, depth).map(|()| true);
        }
        if old.len() != new.len() || !old.iter().all(|item| item.get().starts_with('{')) {
            return Ok(false);
        }
        for (&old, &new) in old.iter().zip(new) {
            self.values(&format!("{field}[]"), Some(old), Some(new), depth + 1)?;
        }
        Ok(true)
    }
}

fn members(json: &RawValue) -> Option<Members<'_>> {
    serde_json::from_str(json.get()).ok()
}

fn items(json: &RawValue) -> Option<Vec<&RawValue>> {
    serde_json::from_str(json.get()).ok()
}

/// The items under their names, if each has one of its own.
fn by_name<'a>(items: &[&'a RawValue]) -> Option<Members<'a>> {
    let mut named = Members::new();
    for &item in items {
        let members = members(item)?;
        let name = NAMES.iter().find_map(|name| members.get(*name))?;
        named.insert(serde_json::from_str(name.get()).ok()?, item);
    }
    (named.len() == items.len()).then_some(named)
}

fn kept_names(list: &Members, other: &Members) -> Value {
    list.keys().filter(|name| other.contains_key(*name)).map(String::as_str).collect()
}

/// Equality that does not mind how a number is written, or that a body was abridged.
fn same(old: &Value, new: &Value) -> bool {
    match (old, new) {
        (Value::Number(old), Value::Number(new)) if old.is_f64() || new.is_f64() => {
            old.as_f64() == new.as_f64()
        }
        (Value::Array(old), Value::Array(new)) => {
            old.len() == new.len() && old.iter().zip(new).all(|(old, new)| same(old, new))
        }
        (Value::String(old), Value::String(new)) => {
            old == new || stands_for(old, new) || stands_for(new, old)
        }
        _ => old == new,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn changes(old: &str, new: &str) -> Value {
        json!(of_records(old.as_bytes(), new.as_bytes()).unwrap())
    }

    #[test]
    fn the_way_of_writing_and_the_version_stamp_are_no_difference() {
        let old = r#"{"collector":"1.0.0","a":"é","b":[1],"requests":[{"id":"x","n":1},{"id":"y","n":2}]}"#;
        let new = r#"{"b": [1.0], "requests": [{"n":2,"id":"y"},{"id":"x","n":1}], "a":"\u00e9", "collector":"2"}"#;
        assert_eq!(changes(old, new), json!([]));
    }

    #[test]
    fn fields_are_named_by_probe_and_never_by_index() {
        let old = r#"{"stop":null,"requests":[{"id":"ucp","hops":[{"status":301},{"status":200}],"tags":["a"]}]}"#;
        let new =
            r#"{"requests":[{"id":"ucp","hops":[{"status":301},{"status":404}],"tags":["b"]}]}"#;
        assert_eq!(
            changes(old, new),
            json!([
                {"field": "stop", "old": null},
                {"field": "ucp.hops[].status", "old": 200, "new": 404},
                {"field": "ucp.tags", "old": ["a"], "new": ["b"]},
            ])
        );
    }

    #[test]
    fn a_new_status_is_one_change() {
        assert_eq!(
            changes(r#"{"status":"collected","stop":null}"#, r#"{"status":"excluded"}"#),
            json!([{"field": "status", "old": "collected", "new": "excluded"}])
        );
    }

    #[test]
    fn entries_of_a_codebook_are_named() {
        let raw = |value: Value| serde_json::value::to_raw_value(&value).unwrap();
        let old = raw(json!({"tokens": [{"token": "A", "operator": "x"}, {"token": "B"}]}));
        let new = raw(
            json!({"tokens": [{"token": "C"}, {"token": "B"}, {"token": "A", "operator": "y"}]}),
        );
        let fields: Vec<_> =
            of_documents(&old, &new).unwrap().into_iter().map(|change| change.field).collect();
        assert_eq!(fields, ["tokens (order)", "tokens.A.operator", "tokens.C"]);
    }
}
