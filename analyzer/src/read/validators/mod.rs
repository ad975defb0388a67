//! Decides whether a probe's answer is the file that was asked for.
//!
//! [`validate`] judges a whole exchange. [`judge`] runs one validator on bare bytes.

mod agents;
mod bounds;
mod catalogs;
mod checks;
mod file;
mod json;
mod keys;
mod markdown;
mod needs;
mod oauth;
mod robots_like;
mod rsl;
mod security_txt;
mod table;
mod tdmrep;
#[cfg(test)]
mod tests;
mod tree;
mod validation;
mod xml;

use url::Url;
use wmrw_shared::base::time::Time;
use wmrw_shared::codebook::{Codebook, EdgeKind, Probe, Tier, Validator};
use wmrw_shared::http::classify::Class;
use wmrw_shared::http::decode::{Body, is_html};
use wmrw_shared::model::response::Response;

pub(crate) use checks::Checks;
pub(crate) use file::Finding;
pub use file::{File, judge};
pub(crate) use markdown::{LlmsTxtChecks, TextClass};
pub(crate) use robots_like::RobotsTxtChecks;
pub(crate) use rsl::{RslChecks, Terms};
pub(crate) use tdmrep::TdmrepChecks;
pub(crate) use tree::json_tree;
pub(crate) use validation::{Rejection, Structural, Validation};

/// One answered probe.
#[derive(Clone, Copy)]
pub(crate) struct Input<'a> {
    /// The last hop's response.
    pub response: &'a Response,
    /// Its decoded body.
    pub body: &'a Body<'a>,
    /// What `classify` made of it.
    pub class: &'a Class,
    /// The body matches a soft-404 reference.
    pub soft_404: bool,
    /// The final path is not the requested one.
    pub redirected_elsewhere: bool,
    /// The URL that was requested.
    pub url: &'a Url,
    /// The URL that answered.
    pub final_url: &'a Url,
    /// When it was requested.
    pub fetched_at: Time,
    /// The decoded body of the probe that [`sibling`] names, if that was answered with 2xx.
    pub sibling: Option<&'a [u8]>,
    /// The codebook of the build.
    pub codebook: &'a Codebook,
}

/// The id of the probe whose body this probe's is compared with, for its `sameAs…` check.
pub(crate) fn sibling(probe: &Probe) -> Option<&'static str> {
    table::row(probe.validator)?.sibling
}

/// Judges a probe's answer.
pub(crate) fn validate(probe: &Probe, input: &Input) -> Validation {
    let tier = probe.validator.tier();
    let file = File {
        bytes: &input.body.bytes,
        truncated: input.body.truncated,
        headers: Some(&input.response.headers),
        url: Some(input.url),
        final_url: Some(input.final_url),
        fetched_at: Some(input.fetched_at),
        sibling: input.sibling,
    };
    let Finding { present, valid, strict_plus, checks } =
        if input.response.status == 200 && input.class.edge.is_none() {
            judge(probe.validator, &file, input.codebook)
        } else {
            Finding::absent(probe.validator, &file)
        };
    // The last line that could be decoded may say the opposite of the whole one.
    let (valid, strict_plus) =
        if input.body.is_partial() { (false, false) } else { (valid, strict_plus) };
    let in_place = !input.redirected_elsewhere && !input.soft_404;
    let lenient = |verdict| (tier != Tier::Descriptive).then_some(verdict);
    let strict = |verdict| (tier == Tier::TwoTier).then_some(verdict);
    Validation {
        tier,
        present: lenient(present && in_place),
        valid: strict(valid && in_place),
        strict_plus: checks.strict_plus_means.as_ref().map(|_| strict_plus && in_place),
        rejections: rejections(probe.validator, input),
        mislabelled: present && in_place && file.has_media_type("text/html"),
        structural: Structural { present: lenient(present), valid: strict(valid) },
        checks,
    }
}

fn rejections(validator: Validator, input: &Input) -> Vec<Rejection> {
    let Some(row) = table::row(validator) else { return Vec::new() };
    let edge = input.class.edge.as_ref().map(|edge| edge.kind);
    let lacks_its_end = input.body.is_partial() || (input.body.truncated && row.must_be_whole());
    let rules = [
        (Rejection::Not200, input.response.status != 200),
        (Rejection::EdgeChallenge, edge == Some(EdgeKind::EdgeChallenge)),
        (Rejection::EdgeBlock, edge == Some(EdgeKind::EdgeBlock)),
        (Rejection::RateLimited, input.response.status == 429),
        (Rejection::Empty, file::is_blank(&input.body.bytes)),
        (Rejection::HtmlBody, is_html(&input.body.bytes)),
        (Rejection::RedirectedElsewhere, input.redirected_elsewhere),
        (Rejection::Truncated, lacks_its_end),
        (Rejection::Soft404, input.soft_404 && input.response.is_success()),
    ];
    rules.into_iter().filter_map(|(rule, fired)| fired.then_some(rule)).collect()
}
