//! A bot's directory of signing keys, and private keys published by mistake.

use std::sync::LazyLock;

use memchr::memmem;
use regex::bytes::Regex;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use wmrw_shared::codebook::Validator;
use wmrw_shared::http::decode::is_html;

use super::bounds::distinct;
use super::json::{has_items, items, size, string};
use super::needs::Needs;
use super::{File, Finding};

/// The members of a JSON Web Key that must stay secret: `k` is a symmetric key.
const PRIVATE_MEMBERS: [&str; 7] = ["d", "p", "q", "dp", "dq", "qi", "k"];

static PRIVATE_MEMBER: LazyLock<Regex> = LazyLock::new(|| {
    let names = PRIVATE_MEMBERS.join("|");
    Regex::new(&format!(r#"(?-u)"({names})\\?"\s*:"#)).expect("a valid pattern")
});

/// Looks at the bytes, so that a key is also seen in broken JSON and under any status.
pub(super) fn has_private_key(validator: Validator, is_json: bool, file: &File) -> bool {
    let is_directory = validator == Validator::HttpMessageSignaturesDirectory;
    // A catch-all route serves the same JSON for every probe. Text files may quote examples.
    let opens_as_json = matches!(file.bytes.trim_ascii_start(), [b'{' | b'[', ..]);
    let expects_json = validator == Validator::None || is_json;
    (expects_json || opens_as_json)
        && !is_html(file.bytes)
        && (is_directory || memmem::find(file.bytes, b"\"kty").is_some())
        && PRIVATE_MEMBER.is_match(file.bytes)
}

/// The checks of a key directory.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct KeyDirectory {
    /// Its keys.
    keys: usize,
    /// Their `kty` values.
    key_types: Vec<String>,
    /// The media type is the one that the specification names.
    media_type_matches: Option<bool>,
    /// The response has `Signature` and `Signature-Input`.
    signed_response: Option<bool>,
}

pub(super) fn directory(json: &Value, file: &File, finding: &mut Finding) -> Option<KeyDirectory> {
    const MEDIA_TYPE: &str = "application/http-message-signatures-directory+json";
    let keys = &json["keys"];
    finding.present = size(keys).is_some();
    let mut needs = Needs::default();
    needs.member(json, "keys", has_items);
    needs.entries("keys", items(keys), |needs, key| {
        needs.strings(key, &["kty"]);
        match string(&key["kty"]) {
            Some("OKP") => needs.strings(key, &["crv", "x"]),
            Some("EC") => needs.strings(key, &["crv", "x", "y"]),
            Some("RSA") => needs.strings(key, &["n", "e"]),
            Some(_) => needs.malformed("kty"),
            None => {}
        }
    });
    needs.decide(finding);
    if !finding.present {
        return None;
    }
    // Early drafts had one key in place of the array.
    let keys: Vec<&Value> = match keys.as_object() {
        Some(named) if !named.contains_key("kty") => named.values().collect(),
        Some(_) => vec![keys],
        None => items(keys).iter().collect(),
    };
    let private =
        keys.iter().any(|key| PRIVATE_MEMBERS.iter().any(|&name| key.get(name).is_some()));
    let signed = file.header("signature").is_some() && file.header("signature-input").is_some();
    *finding.checks.private_material.get_or_insert(false) |= private;
    Some(KeyDirectory {
        keys: keys.len(),
        key_types: distinct(keys.iter().filter_map(|key| string(&key["kty"]))),
        media_type_matches: file.media_type_is(MEDIA_TYPE),
        signed_response: file.headers.map(|_| signed),
    })
}
