//! Refusing what a later release wrote. `docs/compatibility.md` lists the formats.
//!
//! A format's name is its family and a number, like `wmrw-visit/1`. Readers ask here before they
//! parse, so that a newer file is never taken for a damaged one and then mended or replaced.

use std::io;
use std::path::Path;

use memchr::memmem;
use serde::Deserialize;

use crate::base::files;
use crate::base::limit;

/// Where the name is looked for in a file that is no JSON.
const OPENING_BYTES: usize = 256;

/// Fails if `found` is of the family of `newest`, and a version that this release does not know.
/// Any other name passes: that file is not newer but wrong, which its reader will say.
pub fn refuse_newer(found: &str, newest: &str) -> io::Result<()> {
    let family = family(newest);
    let Some(version) = found.strip_prefix(family) else { return Ok(()) };
    let known = newest[family.len()..].parse::<u32>().ok();
    if version.parse::<u32>().is_ok_and(|version| Some(version) <= known) {
        return Ok(());
    }
    let found: String = found.chars().take(64).collect();
    let message = format!(
        "its format is {found:?}, and the newest that this release reads is {newest:?}; upgrade \
         to a newer release"
    );
    Err(io::Error::new(io::ErrorKind::Unsupported, message))
}

/// [`refuse_newer`] for a document that names its format in `schema` or `format`, whatever its
/// other members are.
pub fn refuse_newer_json(json: &[u8], newest: &str) -> io::Result<()> {
    #[derive(Deserialize)]
    struct Stamp {
        schema: Option<serde_json::Value>,
        format: Option<serde_json::Value>,
    }
    let family = family(newest);
    let Some(first) = memmem::find(json, family.as_bytes()) else { return Ok(()) };
    match serde_json::from_slice(json) {
        Ok(Stamp { schema, format }) => (schema.iter().chain(&format))
            .filter_map(|name| name.as_str())
            .try_for_each(|name| refuse_newer(name, newest)),
        Err(_) if first < OPENING_BYTES => {
            let rest = json[first + family.len()..].iter().map(|&byte| char::from(byte));
            match rest.take_while(char::is_ascii_digit).collect::<String>() {
                version if version.is_empty() => Ok(()),
                version => refuse_newer(&format!("{family}{version}"), newest),
            }
        }
        Err(_) => Ok(()),
    }
}

/// [`refuse_newer_json`] for a file, which the error names. One that cannot be read passes.
pub fn refuse_newer_file(path: &Path, newest: &str) -> io::Result<()> {
    // No other file that is asked about may be as large.
    let json = limit::BUILD_INFO.read_stored(path).unwrap_or_default();
    refuse_newer_json(&json, newest).map_err(|error| files::at(path, error))
}

/// Whether `error` is one of these refusals.
pub fn is_refusal(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::Unsupported
}

/// The name up to its number.
fn family(name: &str) -> &str {
    name.trim_end_matches(|c: char| c.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_refused(text: &str) -> bool {
        refuse_newer_json(text.as_bytes(), "wmrw-x/2").is_err()
    }

    #[test]
    fn a_later_version_is_refused_in_any_shape() {
        for text in [
            r#"{"schema": "wmrw-x/3"}"#,
            r#"{"format": "wmrw-x/10", "schema": {"now": "an object"}}"#,
            r#"{"sites": [], "schema": "wmrw-x/2.1"}"#,
            "\u{feff}{\"schema\": \"wmrw-x/3\"}",
            "schema: wmrw-x/3\nsites: []\n",
        ] {
            assert!(is_refused(text), "{text}");
        }
    }

    #[test]
    fn known_versions_other_families_and_quoted_names_pass() {
        for text in [
            r#"{"schema": "wmrw-x/2"}"#,
            r#"{"schema": "wmrw-x/1"}"#,
            r#"{"schema": "wmrw-y/3"}"#,
            r#"{"header": "wmrw-x/3", "schema": "wmrw-x/2"}"#,
            r#"{"schema": "wmrw-x/2", "header": "wmrw-x/3", "cut"#,
            r#"{"schema": "wmrw-x/"#,
            "",
        ] {
            assert!(!is_refused(text), "{text}");
        }
    }
}
