//! Whether a redirect is followed.

use percent_encoding::{CONTROLS, percent_encode};
use url::Url;
use wmrw_shared::input::domain;
use wmrw_shared::model::profile::Limits;
use wmrw_shared::model::response::Response;
use wmrw_shared::model::visit::RedirectStop;

use crate::plan::{Ask, host_of, requestable};

/// Where the response to `url` points, if that can be requested.
pub(super) fn target(url: &Url, response: &Response) -> Option<Url> {
    let (_, location) = response.headers.iter().find(|(name, _)| *name == "location")?;
    // Encoding the bytes keeps a path in a legacy charset as the server wrote it.
    let location = percent_encode(location.trim_ascii(), CONTROLS).to_string();
    requestable(url.join(&location).ok().filter(|_| !location.is_empty())?)
}

/// Why a request that has been to `urls` must not go on to `target`, whatever robots.txt says.
pub(super) fn stop(
    ask: &Ask,
    urls: &[Url],
    target: &Url,
    is_opted_out: bool,
    limits: &Limits,
) -> Option<RedirectStop> {
    let first_host = urls.first().map(host_of).unwrap_or_default();
    if urls.contains(target) {
        Some(RedirectStop::Loop)
    } else if is_opted_out {
        Some(RedirectStop::Disallowed)
    } else if urls.len() > limits.max_redirects as usize {
        Some(RedirectStop::Limit)
    } else if limits.https_only && target.scheme() != "https" {
        Some(RedirectStop::NotHttps)
    } else if !ask.is_for_rules && !domain::same_site(first_host, host_of(target)) {
        Some(RedirectStop::CrossSite)
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_location_is_resolved_against_its_hop() {
        let url = Url::parse("https://b.test/a/b").unwrap();
        for (location, expected) in [
            (&b"c#top"[..], Some("https://b.test/a/c")),
            ("/menü".as_bytes(), Some("https://b.test/men%C3%BC")),
            (b"/men\xfc", Some("https://b.test/men%FC")),
            ("//Bücher.test".as_bytes(), Some("https://xn--bcher-kva.test/")),
            (b"", None),
            (b"ftp://b.test/", None),
            (b"https://user@b.test/", None),
            (b"https://[", None),
        ] {
            let headers = [("location", location)].into_iter().collect();
            let found = target(&url, &Response { headers, ..Response::default() });
            assert_eq!(found.as_ref().map(Url::as_str), expected);
        }
    }
}
