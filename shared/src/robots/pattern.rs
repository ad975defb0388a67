//! Path patterns: their normal form under each reading, and matching in linear time.

use std::borrow::Cow;

use memchr::{memchr, memmem, memrchr};

use super::Reading;

/// The path pattern of a rule, in the normal form of its reading.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Pattern<'a> {
    bytes: Cow<'a, [u8]>,
    /// It is outside the grammar of RFC 9309, and so matches nothing.
    malformed: bool,
}

impl<'a> Pattern<'a> {
    /// Reads the value of a rule.
    pub fn new(value: &'a [u8], reading: Reading) -> Self {
        let starts_well = matches!(value.first(), None | Some(b'/' | b'*'));
        // Nearly every pattern is its own normal form. No early exit, so that this vectorises.
        let plain = value.iter().fold(true, |plain, &byte| {
            plain & (0x21..0x80).contains(&byte) & (byte != b'%') & (byte != b'$')
        });
        let holds_control = !plain && value.iter().any(|&byte| byte < 0x21);
        let bytes = match (reading, value) {
            _ if plain => Cow::Borrowed(value),
            (Reading::Google, _) => escape(value, false, |byte| !byte.is_ascii()).into(),
            (Reading::Rfc9309, _) => {
                let (literal, anchor) = split_anchor(value);
                let mut bytes = escape(literal, true, |byte| !byte.is_ascii() || byte == b'$');
                bytes.extend(anchor.then_some(b'$'));
                bytes.into()
            }
        };
        let malformed = reading == Reading::Rfc9309 && (!starts_well || holds_control);
        Self { bytes, malformed }
    }

    /// The normal form. Its length is the pattern's specificity.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Whether the rule has no pattern, and so restricts nothing.
    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// Whether some path matches: the pattern is well-formed and starts as a path can.
    pub(crate) fn can_match(&self) -> bool {
        !self.malformed && matches!(self.bytes.first(), Some(b'/' | b'*'))
    }

    /// Whether the pattern matches `path`, which was prepared under the same reading.
    pub fn matches(&self, path: &Path) -> bool {
        self.can_match() && wildcard_match(&self.bytes, &path.0)
    }

    /// Whether no path escapes the pattern, as with `/`, `/*` and `*`, but not `/$`.
    pub fn matches_every_path(&self) -> bool {
        let (body, anchored) = split_anchor(&self.bytes);
        let mut literals = body.iter().filter(|&&byte| byte != b'*');
        self.can_match()
            && matches!((literals.next(), literals.next()), (None | Some(b'/'), None))
            && (!anchored || body.ends_with(b"*"))
    }

    /// The specificity with which Google lets `Allow: /dir/index.htm…` open `/dir/` itself.
    pub(super) fn match_as_directory_index(&self, path: &Path) -> Option<usize> {
        let slash = memrchr(b'/', &self.bytes)?;
        if !self.bytes[slash..].starts_with(b"/index.htm") {
            return None;
        }
        let directory = [&self.bytes[..=slash], b"$"].concat();
        wildcard_match(&directory, &path.0).then_some(directory.len())
    }

    /// A pattern that can match, from its [normal form](Self::as_bytes).
    pub(super) fn in_normal_form(bytes: &'a [u8]) -> Self {
        Self { bytes: Cow::Borrowed(bytes), malformed: false }
    }
}

/// The path and query of a URL, ready to be matched under one reading.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Path(Vec<u8>);

impl Path {
    /// Prepares `path`, such as `/shop?page=2`. Google's reading takes it as it is.
    pub fn new(path: impl AsRef<[u8]>, reading: Reading) -> Self {
        let path = path.as_ref();
        Self(match reading {
            Reading::Google => path.to_vec(),
            // A pattern can only name a literal `*` or `$` by its escape.
            Reading::Rfc9309 => escape(path, true, |byte| {
                !(0x21..0x80).contains(&byte) || matches!(byte, b'*' | b'$')
            }),
        })
    }

    pub(super) fn is_robots_txt(&self) -> bool {
        self.0 == b"/robots.txt"
    }
}

/// The path, parameters and query of `url`, found in the raw text as Google's parser finds them.
///
/// ```
/// use wmrw_shared::robots::raw_path;
///
/// assert_eq!(raw_path(b"https://shop.example/a;b?c#d"), b"/a;b?c");
/// assert_eq!(raw_path(b"shop.example?c"), b"/?c");
/// assert_eq!(raw_path(b""), b"/");
/// ```
pub fn raw_path(url: &[u8]) -> Vec<u8> {
    let path_start = |text: &[u8]| text.iter().position(|byte| b"/?;".contains(byte));
    let url = &url[..memchr(b'#', url).unwrap_or(url.len())];
    let mut rest = url.strip_prefix(b"//").unwrap_or(url);
    if let Some(scheme_end) = memmem::find(rest, b"://")
        && path_start(rest) > Some(scheme_end)
    {
        rest = &rest[scheme_end + 3..];
    }
    let path = &rest[path_start(rest).unwrap_or(rest.len())..];
    [b"/", path.strip_prefix(b"/").unwrap_or(path)].concat()
}

fn split_anchor(pattern: &[u8]) -> (&[u8], bool) {
    pattern.strip_suffix(b"$").map_or((pattern, false), |body| (body, true))
}

/// Taking the leftmost place for each literal leaves the most room for the rest, so the search
/// never backtracks.
fn wildcard_match(pattern: &[u8], path: &[u8]) -> bool {
    let (pattern, anchored) = split_anchor(pattern);
    // Most rules fail within a few bytes, so compare before looking for a wildcard.
    let common = |(a, b): &(&u8, &u8)| a == b && **a != b'*';
    let prefix = pattern.iter().zip(path).take_while(common).count();
    let mut rest = &path[prefix..];
    let after_star = match &pattern[prefix..] {
        [] => return !anchored || rest.is_empty(),
        [b'*', after_star @ ..] => after_star,
        _ => return false,
    };
    let mut literals = after_star.split(|&byte| byte == b'*');
    if anchored {
        let last = literals.next_back().unwrap_or_default();
        let Some(before_last) = rest.strip_suffix(last) else {
            return false;
        };
        rest = before_last;
    }
    for literal in literals.filter(|literal| !literal.is_empty()) {
        if literal.len() > rest.len() {
            return false;
        }
        match memmem::find(rest, literal) {
            Some(at) => rest = &rest[at + literal.len()..],
            None => return false,
        }
    }
    true
}

/// Percent-encodes the bytes that `needs_escape` picks, and upper-cases the existing escapes.
fn escape(mut text: &[u8], decode_unreserved: bool, needs_escape: impl Fn(u8) -> bool) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len() + 1);
    while let Some(&first) = text.first() {
        let (byte, escaped, length) = match leading_escape(text) {
            Some(byte) => (byte, !(decode_unreserved && is_unreserved(byte)), 3),
            None => (first, needs_escape(first), 1),
        };
        if escaped {
            out.extend(percent_encoding::percent_encode_byte(byte).bytes());
        } else {
            out.push(byte);
        }
        text = &text[length..];
    }
    out
}

fn leading_escape(text: &[u8]) -> Option<u8> {
    let [b'%', high, low, ..] = *text else {
        return None;
    };
    let digit = |byte| char::from(byte).to_digit(16);
    u8::try_from(digit(high)? * 16 + digit(low)?).ok()
}

fn is_unreserved(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"-._~".contains(&byte)
}
