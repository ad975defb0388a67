//! security.txt: RFC 9116.

use std::sync::LazyLock;

use regex::Regex;
use schemars::JsonSchema;
use serde::Serialize;
use url::Url;
use wmrw_shared::base::time::Time;
use wmrw_shared::codebook::Codebook;

use super::bounds::distinct;
use super::needs::Needs;
use super::{File, Finding};
use crate::read::file::lines;

/// The time library also takes other forms of ISO 8601.
static RFC_3339: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u)^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$")
        .expect("a valid pattern")
});

/// The checks of a security.txt.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct SecurityTxt {
    /// Its `Contact` fields.
    contacts: usize,
    /// The schemes of those that are URIs.
    contact_schemes: Vec<String>,
    /// Its first `Expires` that parses.
    expires: Option<Time>,
    /// That time had passed when it was fetched.
    expired: Option<bool>,
    /// It carries a signature. It is not verified.
    signed: bool,
    /// A `Canonical` is the requested or the final URL.
    canonical_matches: Option<bool>,
}

pub(super) fn judge(
    text: &str,
    file: &File,
    _: &Codebook,
    finding: &mut Finding,
) -> Option<SecurityTxt> {
    let (signed, lines) = cleartext(text);
    let values = |wanted: &'static str| {
        let fields = lines.iter().filter_map(|line| line.split_once(':'));
        let named = fields.filter(move |(name, _)| name.trim_start().eq_ignore_ascii_case(wanted));
        named.map(|(_, value)| value.trim())
    };
    let contacts: Vec<&str> = values("contact").filter(|value| !value.is_empty()).collect();
    let uris: Vec<Url> = contacts.iter().filter_map(|contact| uri(contact)).collect();
    finding.present = !contacts.is_empty();
    let mut needs = Needs::default();
    if !finding.present {
        needs.missing("Contact");
        needs.decide(finding);
        return None;
    }
    if uris.iter().all(|uri| uri.scheme() == "http") {
        needs.malformed("Contact");
    }
    let valid = needs.are_met();
    let expires = values("expires").find_map(time);
    match (values("expires").count(), expires) {
        (0, _) => needs.missing("Expires"),
        (1, Some(_)) => finding.strict_plus = true,
        _ => needs.malformed("Expires"),
    }
    needs.decide(finding);
    // `Expires` belongs to the third tier.
    finding.valid = valid;

    let is_here = |url: Url| [file.url, file.final_url].contains(&Some(&url));
    let has_canonical = file.url.is_some() && values("canonical").next().is_some();
    Some(SecurityTxt {
        contacts: contacts.len(),
        contact_schemes: distinct(uris.iter().map(Url::scheme)),
        expires,
        expired: expires.zip(file.fetched_at).map(|(expires, fetched)| expires < fetched),
        signed,
        canonical_matches: has_canonical.then(|| values("canonical").filter_map(uri).any(is_here)),
    })
}

/// Whether the text has a PGP signature, and its lines without the PGP frame.
fn cleartext(text: &str) -> (bool, Vec<&str>) {
    let all: Vec<&str> = lines(text).map(str::trim_end).filter(|line| !line.is_empty()).collect();
    let Some(begin) = all.iter().position(|&line| line == "-----BEGIN PGP SIGNED MESSAGE-----")
    else {
        return (false, all);
    };
    let end = all[begin..].iter().position(|&line| line == "-----BEGIN PGP SIGNATURE-----");
    // The frame's `Hash` lines can stay: no field that is read has that name.
    let inside = all[begin..end.map_or(all.len(), |end| begin + end)].iter();
    (end.is_some(), inside.map(|line| line.strip_prefix("- ").unwrap_or(line)).collect())
}

fn uri(text: &str) -> Option<Url> {
    let has_target = text.split_once(':').is_some_and(|(_, rest)| !rest.is_empty());
    Url::parse(text).ok().filter(|_| has_target && !text.contains(char::is_whitespace))
}

fn time(text: &str) -> Option<Time> {
    if !RFC_3339.is_match(text) {
        return None;
    }
    // The last day of 9999, a common "never", is just past the library's range.
    let never = || format!("9998{}", text.strip_prefix("9999")?).parse::<Time>().ok();
    text.parse().ok().or_else(|| never().map(|_| jiff::Timestamp::MAX.into()))
}
