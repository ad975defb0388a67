//! Which encoding a page is in, decided in a browser's order.

use std::borrow::Cow;
use std::sync::LazyLock;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, WINDOWS_1252, X_USER_DEFINED};
use regex::bytes::Regex;

use super::{Event, Tag, Walk};

/// Detection is slow, and settles long before this many bytes of lines that are not ASCII.
const DETECTION_SAMPLE: usize = 32 * 1024;

static CHARSET: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?i-u)charset\s*=\s*["']?([^\s;"']+)"#).expect("the pattern is valid")
});
static XML_ENCODING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?-u)^<\?xml[^>]*?encoding\s*=\s*["']([^"'>]+)"#).expect("the pattern is valid")
});

/// Decodes a page by its byte-order mark, else its `Content-Type` header, else its own declaration, else by detection,
/// for which the last label of `host` is a hint.
pub fn to_utf8<'a>(body: &'a [u8], content_type: Option<&str>, host: Option<&str>) -> Cow<'a, str> {
    let encoding = Encoding::for_bom(body)
        .map(|(encoding, _)| encoding)
        .or_else(|| labelled(&CHARSET, content_type?.as_bytes()))
        .or_else(|| declared(body))
        .unwrap_or_else(|| detected(body, host));
    encoding.decode_with_bom_removal(body).0
}

fn labelled(pattern: &Regex, text: &[u8]) -> Option<&'static Encoding> {
    Encoding::for_label(&pattern.captures(text)?[1])
}

fn declared(body: &[u8]) -> Option<&'static Encoding> {
    let encoding = Walk::new(body)
        .find_map(|event| match event {
            Event::Start(tag) if tag.name().as_bytes() == b"meta" => in_meta(&tag),
            _ => None,
        })
        .or_else(|| labelled(&XML_ENCODING, body))?;
    // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    Some(if encoding == X_USER_DEFINED { WINDOWS_1252 } else { encoding.output_encoding() })
}

fn in_meta(meta: &Tag) -> Option<&'static Encoding> {
    let charset = meta.attribute("charset");
    charset.and_then(|label| Encoding::for_label(label.as_bytes())).or_else(|| {
        meta.attribute("http-equiv").filter(|name| name.eq_ignore_ascii_case("content-type"))?;
        labelled(&CHARSET, meta.attribute("content")?.as_bytes())
    })
}

fn detected(body: &[u8], host: Option<&str>) -> &'static Encoding {
    let valid = Encoding::utf8_valid_up_to(body);
    // The cap on a body's size may have cut its last character.
    if str::from_utf8(&body[valid..]).err().is_none_or(|error| error.error_len().is_none()) {
        return UTF_8;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    let mut room = DETECTION_SAMPLE;
    for piece in body
        .split_inclusive(|&byte| byte == b'\n' || byte == b'<')
        .filter(|piece| !piece.is_ascii())
    {
        let start = Encoding::ascii_valid_up_to(piece).saturating_sub(16);
        let piece = &piece[start..piece.len().min(start + room)];
        detector.feed(piece, false);
        room -= piece.len();
        if room == 0 {
            break;
        }
    }
    // The detector panics on a label in any other form.
    let is_label =
        |label: &&str| label.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
    let top_level = host.and_then(|host| host.rsplit('.').next()).filter(is_label);
    detector.guess(top_level.map(str::as_bytes), Utf8Detection::Deny)
}
