//! Leaves the long bodies out of a very long line.
//!
//! Release 1.0.0 saved every file whole, so one line can have 150 MB. No figure needs a body.

use std::sync::LazyLock;

use regex::bytes::Regex;
use wmrw_shared::base::hash::sha256_hex;

/// Longer than any other text in a record.
const LONG_BODY: usize = 16 << 10;
const OPENING: &str = "[left out; SHA-256 ";

/// Within a string the quotes would be escaped, so this is a member.
static BODY: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#","(text|base64)":""#).expect("a valid pattern"));

/// Puts a note with its hash in the place of each long body that `json` holds to its end.
pub(super) fn abridge(json: &mut Vec<u8>) {
    let mut from = 0;
    while let Some(member) = BODY.find_at(json, from) {
        from = member.end() - 1;
        let mut strings = serde_json::Deserializer::from_slice(&json[from..]).into_iter::<String>();
        let Some(Ok(body)) = strings.next() else { return };
        if body.len() > LONG_BODY {
            let end = from + strings.byte_offset();
            json.splice(from + 1..end - 1, note(&body).into_bytes());
        }
    }
}

/// Whether `text` is what [`abridge`] leaves of `body`.
pub(crate) fn stands_for(text: &str, body: &str) -> bool {
    text.starts_with(OPENING) && text == note(body)
}

fn note(body: &str) -> String {
    format!("{OPENING}{}]", sha256_hex(body.as_bytes()))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn only_long_bodies_go_wherever_the_line_is_cut() {
        let long = "\0\",\"text\":\"".repeat(LONG_BODY);
        let body = |text: &str| json!({"saved": "full", "text": text});
        let line = json!([body(&long), body("short"), {"title": long}, body(&long)]).to_string();
        for piece in [5_001, 100_000, line.len()] {
            let mut json = Vec::new();
            for piece in line.as_bytes().chunks(piece) {
                json.extend(piece);
                abridge(&mut json);
            }
            let note = note(&long);
            let expected = json!([body(&note), body("short"), {"title": long}, body(&note)]);
            assert_eq!(serde_json::from_slice::<Value>(&json).unwrap(), expected);
            assert!(stands_for(&note, &long) && !stands_for(&note, "short"));
        }
    }
}
