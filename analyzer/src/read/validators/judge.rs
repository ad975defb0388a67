//! Runs one validator on one body.

use std::borrow::Cow;

use encoding_rs::Encoding;
use wmrw_shared::codebook::{Codebook, Validator};
use wmrw_shared::http::decode::is_html;
use wmrw_shared::robots::BOM;

use super::table::{Syntax, row};
use super::{Checks, File, keys};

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
    checks.bom = Some(Encoding::for_bom(file.bytes).is_some());
    checks.non_utf8 = Some(!file.is_utf8());
    let text = file.text();
    if is_binary(&text) {
        checks.parse_error = Some("the body is not text".into());
        return None;
    }
    (!text.trim_start().is_empty()).then_some(text)
}

/// Compressed data and images have about one control byte in ten; text has next to none.
fn is_binary(text: &str) -> bool {
    let head = text.chars().take(1024);
    let controls = head.clone().filter(|&c| c < ' ' && !c.is_ascii_whitespace()).count();
    controls > 1 && controls * 25 > head.count()
}
