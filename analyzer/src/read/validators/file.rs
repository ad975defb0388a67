//! Runs one validator on one body.

use std::borrow::Cow;

use encoding_rs::{Encoding, WINDOWS_1252};
use url::Url;
use wmrw_shared::base::time::Time;
use wmrw_shared::codebook::{Codebook, Validator};
use wmrw_shared::http::decode::is_html;
use wmrw_shared::model::response::Headers;
use wmrw_shared::robots::BOM;

use super::table::{Syntax, row};
use super::{Checks, keys};

/// A decoded body, with as much as is known about where it came from.
#[derive(Clone, Copy, Default)]
pub struct File<'a> {
    /// The body.
    pub bytes: &'a [u8],
    /// It was cut at the cap.
    pub truncated: bool,
    /// The response's headers.
    pub headers: Option<&'a Headers>,
    /// The URL that was requested.
    pub url: Option<&'a Url>,
    /// The URL that answered.
    pub final_url: Option<&'a Url>,
    /// When it was requested.
    pub fetched_at: Option<Time>,
    /// The body that its `sameAs…` check compares it with.
    pub sibling: Option<&'a [u8]>,
}

impl File<'_> {
    pub(super) fn has_media_type(&self, wanted: &str) -> bool {
        self.media_type_is(wanted) == Some(true)
    }

    /// `None` for bare bytes.
    pub(super) fn media_type_is(&self, wanted: &str) -> Option<bool> {
        self.headers.map(|headers| headers.media_type().as_deref() == Some(wanted))
    }

    pub(super) fn header(&self, name: &str) -> Option<Cow<'_, str>> {
        self.headers?.first(name)
    }

    pub(super) fn same_as_sibling(&self) -> Option<bool> {
        self.sibling.map(|sibling| sibling == self.bytes)
    }
}

/// What a validator makes of a body. A tier that it lacks is `false`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Finding {
    /// The lenient verdict.
    pub present: bool,
    /// The strict verdict.
    pub valid: bool,
    /// The third verdict.
    pub strict_plus: bool,
    /// The facts behind them.
    pub checks: Box<Checks>,
}

impl Finding {
    /// All that is said of a body that is not judged.
    pub(super) fn absent(validator: Validator, file: &File) -> Self {
        let mut finding = Self::default();
        let row = row(validator);
        let is_json = row.is_some_and(|row| row.syntax == Syntax::Json);
        finding.checks.strict_plus_means = row.and_then(|row| row.strict_plus).map(str::to_owned);
        finding.checks.private_material =
            keys::has_private_key(validator, is_json, file).then_some(true);
        finding
    }
}

/// Runs a validator on a body that was served with status 200 in the right place.
pub fn judge(validator: Validator, file: &File, codebook: &Codebook) -> Finding {
    let mut finding = Finding::absent(validator, file);
    let Some(row) = row(validator) else { return finding };
    let text = text(file, &mut finding.checks);
    if text.is_some() || row.syntax == Syntax::Any {
        (row.judge)(&text.unwrap_or_default(), file, codebook, &mut finding);
    }
    finding.valid &= finding.present && !(file.truncated && row.must_be_whole());
    finding.strict_plus &= finding.valid;
    finding
}

pub(super) fn is_blank(bytes: &[u8]) -> bool {
    bytes.strip_prefix(BOM).unwrap_or(bytes).trim_ascii_start().is_empty()
}

/// The body as text, unless it is blank, HTML or binary.
fn text<'a>(file: &File<'a>, checks: &mut Checks) -> Option<Cow<'a, str>> {
    if is_html(file.bytes) {
        return None;
    }
    let bom = Encoding::for_bom(file.bytes);
    checks.bom = Some(bom.is_some());
    let text = match bom {
        Some((utf_16, 2)) => Cow::Owned(utf_16.decode(file.bytes).0.into_owned()),
        _ => utf_8_or_legacy(file.bytes.strip_prefix(BOM).unwrap_or(file.bytes), file),
    };
    checks.non_utf8 = Some(matches!(text, Cow::Owned(_)));
    if is_binary(&text) {
        checks.parse_error = Some("the body is not text".into());
        return None;
    }
    (!text.trim_start().is_empty()).then_some(text)
}

/// Borrowed exactly when the bytes are UTF-8, but for a character that the cap cut.
fn utf_8_or_legacy<'a>(bytes: &'a [u8], file: &File) -> Cow<'a, str> {
    let whole = match str::from_utf8(bytes) {
        Ok(text) => return text.into(),
        Err(error) if file.truncated && error.error_len().is_none() => error.valid_up_to(),
        Err(_) => {
            let declared = file.header("content-type").and_then(|value| {
                let label = value.to_ascii_lowercase().split_once("charset=")?.1.to_owned();
                Encoding::for_label(label.split(';').next()?.trim_matches('"').as_bytes())
            });
            let encoding = declared.filter(|e| e.is_ascii_compatible()).unwrap_or(WINDOWS_1252);
            return encoding.decode_without_bom_handling(bytes).0.into_owned().into();
        }
    };
    String::from_utf8_lossy(&bytes[..whole])
}

/// Compressed data and images have about one control byte in ten; text has next to none.
fn is_binary(text: &str) -> bool {
    let head = text.chars().take(1024);
    let controls = head.clone().filter(|&c| c < ' ' && !c.is_ascii_whitespace()).count();
    controls > 1 && controls * 25 > head.count()
}

/// The lines of a text, which end at CR, LF or CRLF.
pub(super) fn lines(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let text = rest.take()?;
        let (line, end) =
            text.split_at(memchr::memchr2(b'\r', b'\n', text.as_bytes()).unwrap_or(text.len()));
        rest = end.strip_prefix("\r\n").or_else(|| end.get(1..));
        Some(line)
    })
}
