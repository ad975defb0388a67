//! What a visit shows of the kind of site, to group sites by.

use url::Url;
use wmrw_shared::input::domain;
use wmrw_shared::model::probe_id::{HOME_HTML, ROBOTS_TXT, ROBOTS_TXT_BROWSER};

use crate::study::record::SiteRecord;

/// The CDN of a site that answered with no hint of one.
const NO_CDN: &str = "none";

/// The language of a `lang` attribute, without region or script: `pt` of `pt-BR`.
pub(super) fn primary_language(tag: &str) -> Option<String> {
    let code = tag.trim().split(['-', '_']).next()?;
    let is_a_code =
        (2..=3).contains(&code.len()) && code.bytes().all(|it| it.is_ascii_alphabetic());
    is_a_code.then(|| code.to_ascii_lowercase())
}

/// The first vendor that the site's own headers hint at. The codebook lists CDNs before hosts.
pub(super) fn cdn(record: &SiteRecord) -> Option<String> {
    let answers = [HOME_HTML, ROBOTS_TXT, ROBOTS_TXT_BROWSER].map(|id| record.request(id));
    let own = answers.into_iter().flatten().filter(|entry| {
        let last = entry.attempt.as_ref().and_then(|it| Url::parse(&it.final_url).ok());
        let host = last.as_ref().and_then(|url| url.host_str());
        host.is_some_and(|host| domain::same_site(host, &record.domain))
    });
    // A saved file has no headers, and a capture may have lost them.
    let (is_live, mut has_headers) = (record.collected.as_ref()?.source.is_none(), false);
    for answer in own.filter_map(|entry| entry.answer.as_ref()) {
        if let Some(vendor) = answer.served_by.vendors.first() {
            return Some(vendor.clone());
        }
        has_headers |= is_live || answer.headers.contains_key("server");
    }
    has_headers.then(|| NO_CDN.to_owned())
}

#[test]
fn a_language_is_its_code_alone() {
    let tags = ["pt-BR", " EN_us", "fil", "{{ lang }}", "", "x-default", "english"];
    let codes = tags.map(|tag| primary_language(tag).unwrap_or_default());
    assert_eq!(codes, ["pt", "en", "fil", "", "", "", ""]);
}
