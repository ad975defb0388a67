//! Decides whether a probe's answer is the file that was asked for.
//!
//! [`validate`] judges an observation. [`judge()`] runs one validator on bare bytes.

mod agents;
mod bounds;
mod catalogs;
mod checks;
mod generator;
mod json;
mod judge;
mod keys;
mod markdown;
mod needs;
mod oauth;
mod robots_like;
mod rsl;
mod rsl_training;
mod security_txt;
mod table;
mod tdmrep;
#[cfg(test)]
mod tests;
mod validation;
mod xml;

use wmrw_shared::codebook::{Codebook, EdgeKind, Probe, Tier, Validator};

pub(crate) use checks::Checks;
pub(crate) use generator::GeneratorMark;
pub(crate) use json::json_tree;
use judge::Finding;
pub use judge::judge;
pub(crate) use markdown::{LlmsTxtChecks, TextClass};
pub(crate) use rsl::{RslChecks, Terms, rsl_allows_training};
pub(crate) use tdmrep::{TdmrepChecks, tdmrep_allows_mining};
pub(crate) use validation::{Rejection, Structural, Validation};
pub(crate) use xml::{Node, XmlReader};

use super::file::File;
use super::observation::Observation;

/// The id of the probe whose body this probe's is compared with, for its `sameAs…` check.
pub(crate) fn sibling(probe: &Probe) -> Option<&'static str> {
    table::row(probe.validator)?.sibling
}

/// Judges what a probe was answered. `sibling` is the body of the probe that [`sibling`] names, if
/// that was answered with 2xx.
pub(crate) fn validate(
    validator: Validator,
    seen: &Observation,
    is_soft_404: bool,
    sibling: Option<&[u8]>,
    codebook: &Codebook,
) -> Validation {
    let (tier, file) = (validator.tier(), File { sibling, ..seen.file() });
    let Finding { present, valid, strict_plus, checks } =
        if seen.response.status == 200 && seen.edge.is_none() {
            judge(validator, &file, codebook)
        } else {
            Finding::absent(validator, &file)
        };
    // The last line that could be decoded may say the opposite of the whole one.
    let (valid, strict_plus) =
        if seen.body.is_partial() { (false, false) } else { (valid, strict_plus) };
    let in_place = !seen.is_elsewhere() && !is_soft_404;
    let lenient = |verdict| (tier != Tier::Descriptive).then_some(verdict);
    let strict = |verdict| (tier == Tier::TwoTier).then_some(verdict);
    Validation {
        tier,
        present: lenient(present && in_place),
        valid: strict(valid && in_place),
        strict_plus: checks.strict_plus_means.as_ref().map(|_| strict_plus && in_place),
        rejections: rejections(validator, seen, is_soft_404),
        mislabelled: present && in_place && file.has_media_type("text/html"),
        structural: Structural { present: lenient(present), valid: strict(valid) },
        checks,
    }
}

fn rejections(validator: Validator, seen: &Observation, is_soft_404: bool) -> Vec<Rejection> {
    let Some(row) = table::row(validator) else { return Vec::new() };
    let edge = seen.edge.as_ref().map(|edge| edge.kind);
    let lacks_its_end = seen.body.is_partial() || (seen.body.truncated && row.must_be_whole());
    let rules = [
        (Rejection::Not200, seen.response.status != 200),
        (Rejection::EdgeChallenge, edge == Some(EdgeKind::EdgeChallenge)),
        (Rejection::EdgeBlock, edge == Some(EdgeKind::EdgeBlock)),
        (Rejection::RateLimited, seen.response.status == 429),
        (Rejection::Empty, judge::is_blank(&seen.body.bytes)),
        (Rejection::HtmlBody, seen.is_html),
        (Rejection::RedirectedElsewhere, seen.is_elsewhere()),
        (Rejection::Truncated, lacks_its_end),
        (Rejection::Soft404, is_soft_404 && seen.response.is_success()),
    ];
    rules.into_iter().filter_map(|(rule, fired)| fired.then_some(rule)).collect()
}
