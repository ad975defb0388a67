//! The soft-404 normal form: a body without what a server changes from one "not found" page to the next.

use std::borrow::Cow;
use std::sync::LazyLock;

use memchr::memmem;

static IN_TOKEN: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0_u8);
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_');
        byte += 1;
    }
    table
};

/// `body` without its long digit-bearing tokens, and without the digits of the others. A token is
/// a run of letters, digits, `-` and `_`; a long one has eight or more.
pub(crate) fn without_numbers(body: &[u8]) -> Vec<u8> {
    let ends_token = |byte: &u8| !IN_TOKEN[usize::from(*byte)];
    let (mut kept, mut rest) = (Vec::with_capacity(body.len()), body);
    while let Some(digit) = first_digit(rest) {
        let start = rest[..digit].iter().rposition(ends_token).map_or(0, |at| at + 1);
        let end = rest[digit..].iter().position(ends_token).map_or(rest.len(), |at| digit + at);
        kept.extend_from_slice(&rest[..if end - start < 8 { digit } else { start }]);
        if end - start < 8 {
            kept.extend(rest[digit..end].iter().filter(|byte| !byte.is_ascii_digit()));
        }
        rest = &rest[end..];
    }
    kept.extend_from_slice(rest);
    kept
}

/// Sixteen bytes at a time, which the compiler tests in one step.
fn first_digit(text: &[u8]) -> Option<usize> {
    let has_none = |chunk: &&[u8; 16]| chunk.map(|byte| byte.is_ascii_digit()) == [false; 16];
    let from = 16 * text.as_chunks().0.iter().take_while(has_none).count();
    Some(from + text[from..].iter().position(u8::is_ascii_digit)?)
}

/// The ways a page may write each ASCII character, the plain one last.
static SPELLINGS: LazyLock<Vec<Vec<String>>> = LazyLock::new(|| (0..128).map(spellings).collect());

fn spellings(byte: u8) -> Vec<String> {
    let named: &[&str] = match byte {
        b'/' => &["\\/", "&sol;"],
        b'&' => &["&amp;"],
        b'\'' => &["&apos;"],
        _ => &[],
    };
    let mut all = vec![
        format!("%{byte:02x}"),
        format!("&#x{byte:x};"),
        format!("&#{byte};"),
        format!("&#0{byte};"),
        format!("\\u{byte:04x}"),
    ];
    all.extend(named.iter().map(|&name| name.to_owned()));
    all.push(char::from(byte).into());
    all
}

/// `body` without each echo of `path`: plain, percent-encoded, HTML-escaped or JSON-escaped. The root path is no echo.
pub(crate) fn without_path<'a>(body: &'a [u8], path: &str) -> Cow<'a, [u8]> {
    // No escaping touches letters and digits, so their longest run finds every form in one search.
    let words = path.rsplit(|c: char| !c.is_ascii_alphanumeric());
    let Some(word) = words.max_by_key(|word| word.len()).filter(|word| !word.is_empty()) else {
        return body.into();
    };
    let (before, after) = path.split_once(word).expect("the word is part of the path");
    let finder = memmem::Finder::new(word);
    let (mut kept, mut copied, mut from) = (Vec::new(), 0, 0);
    while let Some(at) = finder.find(&body[from..]).map(|offset| from + offset) {
        let start = spelled_before(&body[from..at], before).map(|len| at - len);
        from = at + word.len();
        let Some(start) = start else { continue };
        // Going on from where an echo broke off keeps a long path from costing its length at every byte.
        match spelled_after(&body[from..], after) {
            Ok(len) => {
                kept.extend_from_slice(&body[copied..start]);
                from += len;
                copied = from;
            }
            Err(len) => from += len.saturating_sub(MAX_OVERLAP),
        }
    }
    if copied == 0 { body.into() } else { [&kept, &body[copied..]].concat().into() }
}

/// How much of a broken-off echo may be the start of the next one.
const MAX_OVERLAP: usize = 64;

fn ways_to_write(byte: u8) -> impl Iterator<Item = &'static [u8]> {
    SPELLINGS.get(usize::from(byte)).into_iter().flatten().map(String::as_bytes)
}

/// The length of the spelling of `part` that `text` ends with.
fn spelled_before(text: &[u8], part: &str) -> Option<usize> {
    part.bytes().rev().try_fold(0, |len, byte| {
        let rest = &text[..text.len() - len];
        let found = ways_to_write(byte).find(|way| {
            rest.len().checked_sub(way.len()).is_some_and(|at| rest[at..].eq_ignore_ascii_case(way))
        });
        Some(len + found?.len())
    })
}

/// The length of the spelling of `part` that `text` starts with, or else how far they agree.
fn spelled_after(text: &[u8], part: &str) -> Result<usize, usize> {
    part.bytes().try_fold(0, |len, byte| {
        if text.get(len) == Some(&byte) && !matches!(byte, b'%' | b'&' | b'\\') {
            return Ok(len + 1);
        }
        let found = ways_to_write(byte).find(|way| {
            text.get(len..len + way.len()).is_some_and(|next| next.eq_ignore_ascii_case(way))
        });
        Ok(len + found.ok_or(len)?.len())
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use regex::bytes::{Captures, Regex};

    use super::*;

    fn normal(body: &str, path: &str) -> String {
        String::from_utf8(without_numbers(&without_path(body.as_bytes(), path))).unwrap()
    }

    #[test]
    fn the_path_goes_in_every_form() {
        for echo in [
            "/.well-known/ard.json",
            "%2F.well-known%2Fard.json",
            "%2f%2ewell%2dknown%2fard%2ejson",
            "&#x2F;.well-known&#x2F;ard.json",
            "&#47;&#46;well&#45;known&#47;ard&#46;json",
            r"\/.well-known\/ard.json",
            r"\u002F.well-known\u002Fard.json",
        ] {
            assert_eq!(
                normal(&format!("No [{echo}{echo}]"), "/.well-known/ard.json"),
                "No []",
                "{echo}"
            );
        }
        assert_eq!(normal("/.well-known/.well-known/ucp", "/.well-known/ucp"), "/.well-known");
    }

    #[test]
    fn other_text_stays() {
        assert_eq!(
            normal("<a href=/>llms.txt /llms.md</a>", "/llms.txt"),
            "<a href=/>llms.txt /llms.md</a>"
        );
        assert_eq!(normal("<a href=/></a>", "/"), "<a href=/></a>");
    }

    #[test]
    fn a_long_token_has_eight_characters_and_a_digit() {
        assert_eq!(
            normal("abcdef1 abcdefg1 abcdefghi 12:30 a-b_c-d1", "/"),
            "abcdef  abcdefghi : "
        );
    }

    static TOKEN: LazyLock<Regex> = LazyLock::new(|| Regex::new("[A-Za-z0-9_-]+").unwrap());

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(404),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn numbers_go_as_in_a_plain_reading(
            pieces in prop::collection::vec(
                prop_oneof![
                    4 => prop::collection::vec(prop_oneof![any::<u8>(), b','..=b':', b'@'..=b'{'], 0..30),
                    1 => "[a-z]{0,140}[0-9]?[a-z]{0,70}".prop_map(String::into_bytes),
                ],
                0..12,
            ),
        ) {
            let body = pieces.concat();
            let plain = TOKEN.replace_all(&body, |token: &Captures| {
                let letters: Vec<u8> = token[0].iter().copied().filter(|byte| !byte.is_ascii_digit()).collect();
                if token[0].len() >= 8 && letters.len() < token[0].len() { Vec::new() } else { letters }
            });
            let normal = without_numbers(&body);
            prop_assert_eq!(&normal[..], &plain[..]);
            prop_assert_eq!(&without_numbers(&normal), &normal);
        }

        #[test]
        fn one_template_has_one_normal_form(
            words in prop::array::uniform3("[A-Z <>=\"é]{0,20}"),
            path in r"/(\.well-known/)?[a-z][a-z0-9-]{1,20}\.(txt|json)",
            slash in prop::sample::select(&["/", "%2F", "&#x2f;", "&#47;", r"\/"][..]),
            trace in "[a-f]{0,9}[0-9][a-f0-9-]{7,30}",
            millis: u32,
        ) {
            let [a, b, c] = words;
            let page = format!("{a} {} {b} {trace} {c} {millis} ms", path.replace('/', slash));
            prop_assert_eq!(normal(&page, &path), format!("{a}  {b}  {c}  ms"));
        }
    }
}
