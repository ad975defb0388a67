//! Session ids that servers write into URLs for clients that send no cookies, as we do not.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};

/// What stands in place of a cookie's value.
pub const REDACTED: &str = "redacted";

/// The parameters of the common frameworks, and ASP.NET's `/(S(…))/`.
static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    let names = "jsessionid|phpsessid|aspsessionid[a-z]*|session_?id|oscsid|zenid|cftoken";
    Regex::new(&format!(r"(?i-u)((?:{names})(?:=|%3D)|\(S\()([0-9a-z][\w.!:-]{{7,}})"))
        .expect("a fixed pattern")
});

/// The ids in `text` that are known by their parameter's name.
pub fn find(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let ids = PATTERN.captures_iter(text).filter_map(|found| Some(found.get(2)?.as_bytes()));
    ids.filter(|id| !id.starts_with(REDACTED.as_bytes()))
}

/// `text` without those ids. An archive has them where no cookie's value could be compared.
pub fn redact(text: &[u8]) -> Cow<'_, [u8]> {
    // Most URLs have nothing that could stand before an id.
    if memchr::memchr3(b'=', b'%', b'(', text).is_none() {
        return text.into();
    }
    PATTERN.replace_all(text, |found: &Captures<'_>| {
        match found[2].starts_with(REDACTED.as_bytes()) {
            true => found[0].to_vec(),
            false => [&found[1], REDACTED.as_bytes()].concat(),
        }
    })
}

/// As [`redact`], in place.
pub fn redact_text(text: &mut String) {
    if let Cow::Owned(redacted) = redact(text.as_bytes()) {
        *text = String::from_utf8_lossy(&redacted).into_owned();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_id_goes() {
        for (url, redacted) in [
            ("/a;jsessionid=0A1B2C3D4E.node1?b=c", "/a;jsessionid=redacted?b=c"),
            ("/?PHPSESSID=0123456789abcdef&lang=en", "/?PHPSESSID=redacted&lang=en"),
            ("/in?to=%2F%3Bjsessionid%3D0123456789", "/in?to=%2F%3Bjsessionid%3Dredacted"),
            ("/(S(lit3py55t21z5v55vlm25s55))/", "/(S(redacted))/"),
            ("/a;jsessionid=redacted2", "/a;jsessionid=redacted2"),
            ("/sessionid/2026-programme", "/sessionid/2026-programme"),
        ] {
            assert_eq!(redact(url.as_bytes()), redacted.as_bytes());
        }
    }
}
