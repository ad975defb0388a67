//! Finds every mistake in a codebook: first in its shape, then in the meaning of each part.

mod fingerprints;
mod headers;
mod mistake;
mod probes;
mod scan;
mod shape;

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;

use self::fingerprints::{check_fingerprint, check_hint, check_signature};
use self::fingerprints::{check_generator, check_parking};
use self::headers::{check_header_name, check_request};
pub use self::mistake::Mistake;
use self::mistake::{JsonPath, Mistakes};
use self::probes::check_probes;
use super::{Announcement, Codebook, Probe, RequestHeaders, ScanMethod};

pub(super) fn parse(text: &str) -> Result<Codebook, Vec<Mistake>> {
    let mut json: Value = serde_json::from_str(text).map_err(|error| vec![at_line(&error)])?;
    let mut mistakes = Mistakes::default();
    // Under another format, everything else would look wrong too.
    if json["schema"] != Codebook::SCHEMA && !json["schema"].is_null() {
        let cause = format!(
            "{} is not {:?}, the only format that this release reads",
            json["schema"],
            Codebook::SCHEMA
        );
        return Err(vec![Mistake { location: "schema".into(), cause }]);
    }
    shape::check(&mut json, &mut mistakes);
    check_meaning(&json, &mut mistakes);
    if !mistakes.0.is_empty() {
        return Err(mistakes.0);
    }
    // From the text again, because a member given twice is lost in a `Value`.
    let mut codebook: Codebook =
        serde_json::from_str(text).map_err(|error| vec![at_line(&error)])?;
    codebook.probes.iter_mut().for_each(Probe::derive_tier);
    Ok(codebook)
}

/// The mistakes in these parts of a codebook, for when they come from somewhere else.
pub(crate) fn mistakes_in_requests(request: &RequestHeaders, probes: &[Probe]) -> Vec<Mistake> {
    let mut mistakes = Mistakes::default();
    check_request(request, &mut mistakes);
    check_probes(&serde_json::json!({ "probes": probes }), &mut mistakes);
    mistakes.0
}

pub(super) fn at_line(error: &serde_json::Error) -> Mistake {
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
    let advice = if cause.contains("escape") {
        "; JSON needs each backslash of a pattern doubled"
    } else if error.is_syntax() {
        "; JSON has double quotes, commas between entries only, and no comments"
    } else if error.is_eof() {
        "; the file is empty or cut short"
    } else {
        ""
    };
    Mistake {
        location: format!("line {}, column {}", error.line(), error.column()),
        cause: format!("{cause}{advice}"),
    }
}

/// The entries of the list at a dotted path.
fn entries<'a>(json: &'a Value, path: &str) -> impl Iterator<Item = (JsonPath, &'a Value)> {
    let list = path.split('.').fold(json, |json, name| &json[name]);
    let at = JsonPath(path.into());
    let entries = list.as_array().into_iter().flatten().enumerate();
    entries.map(move |(index, entry)| (at.entry(index, entry), entry))
}

/// Checks those entries of a list that have the right shape; the others are already reported.
fn each<'a, T: Deserialize<'a>>(
    json: &'a Value,
    path: &str,
    mistakes: &mut Mistakes,
    check: fn(&T, &JsonPath, &mut Mistakes),
) {
    for (at, entry) in entries(json, path) {
        if let Ok(entry) = T::deserialize(entry) {
            check(&entry, &at, mistakes);
        }
    }
}

fn check_meaning(json: &Value, mistakes: &mut Mistakes) {
    for (path, key) in [
        ("tokens", "token"),
        ("fingerprints.edgeSignatures", "id"),
        ("fingerprints.edgeHeaderHints", "vendor"),
        ("fingerprints.botManagerCookies", "vendor"),
        ("fingerprints.robots", "id"),
        ("fingerprints.llmsTxtGenerators", "id"),
        ("fingerprints.parking", "id"),
    ] {
        check_names(json, path, key, mistakes);
    }
    if let Ok(request) = RequestHeaders::deserialize(&json["request"]) {
        check_request(&request, mistakes);
    }
    if let Ok(method) = ScanMethod::deserialize(&json["scan"]) {
        method.check(mistakes);
    }
    check_probes(json, mistakes);
    for (at, entry) in entries(json, "tokens") {
        if let Some(cause) = entry["token"].as_str().and_then(token_mistake) {
            mistakes.add(&at, cause);
        }
        if let Some(cause) = entry["group"].as_str().and_then(group_mistake) {
            mistakes.add(&at.member("group"), cause);
        }
        if let Ok(announced) = Announcement::deserialize(&entry["announced"]) {
            check_announcement(&announced, &at.member("announced"), mistakes);
        }
    }
    each::<&str>(json, "recordedHeaders", mistakes, |name, at, mistakes| {
        check_header_name(name, at, mistakes);
        if name.eq_ignore_ascii_case("set-cookie") {
            mistakes.add(at, "cookies are never stored; records have setCookieCount");
        }
    });
    each(json, "fingerprints.edgeSignatures", mistakes, check_signature);
    each(json, "fingerprints.edgeHeaderHints", mistakes, check_hint);
    each(json, "fingerprints.robots", mistakes, check_fingerprint);
    each(json, "fingerprints.llmsTxtGenerators", mistakes, check_generator);
    each(json, "fingerprints.parking", mistakes, check_parking);
}

fn check_names(json: &Value, path: &str, key: &str, mistakes: &mut Mistakes) {
    let mut seen: HashMap<String, JsonPath> = HashMap::new();
    for (at, entry) in entries(json, path) {
        let Some(name) = entry[key].as_str() else { continue };
        if name.trim().is_empty() {
            mistakes.add(&at, format!("the {key} is empty"));
        } else if let Some(first) = seen.get(&name.to_lowercase()) {
            mistakes.add(&at, format!("duplicate {key}: {} has it too", first.0));
        } else {
            seen.insert(name.to_lowercase(), at);
        }
    }
}

pub(super) fn token_mistake(token: &str) -> Option<String> {
    if token == "*" {
        Some("`*` is no token; every record already has its verdict, under `star`".into())
    } else if token.trim() != token || token.contains('#') {
        Some("no User-agent line can match a token with `#` or a space at an end".into())
    } else {
        // A dash or space pasted from a web page looks right, and would silently match nothing.
        let code = u32::from(token.chars().find(|c| !(' '..='~').contains(c))?);
        Some(format!("U+{code:04X} is not printable ASCII; type the token again"))
    }
}

pub(super) fn group_mistake(group: &str) -> Option<String> {
    let fits = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-');
    let is_a_name = (1..=64).contains(&group.len()) && group.bytes().all(fits);
    (!is_a_name).then(|| format!("{group:?} must be 1 to 64 small letters, digits and hyphens"))
}

fn check_announcement(announced: &Announcement, at: &JsonPath, mistakes: &mut Mistakes) {
    if announced.day().is_none() {
        let cause = format!("{:?} is no date; write it as YYYY-MM-DD or YYYY-MM", announced.date);
        mistakes.add(&at.member("date"), cause);
    }
    // A trend's page links to it.
    let url = url::Url::parse(&announced.source_url);
    if !url.is_ok_and(|url| matches!(url.scheme(), "http" | "https")) {
        mistakes.add(&at.member("sourceUrl"), "must be the http or https address of a source");
    }
}
