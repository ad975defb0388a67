//! The validator for a sitemap, in each form that sitemaps.org allows: XML, a feed, or a list of
//! URLs, packed or not. It judges the head of a file, so a cut one can pass.

use std::borrow::Cow;

use quick_xml::escape::unescape;
use quick_xml::events::BytesStart;
use url::Url;
use wmrw_shared::http::decode::decode;
use wmrw_shared::input::domain;
use wmrw_shared::model::response::Response;

use crate::read::file::File;
use crate::read::observation::Observation;
use crate::read::validators::{Node, XmlReader};

const NAMESPACE: &str = "http://www.sitemaps.org/schemas/sitemap/0.9";
const GZIP_MAGIC: &[u8] = b"\x1f\x8b";

/// A valid sitemap.
pub(super) struct Sitemap {
    /// Its first address on one of the site's own hosts.
    pub own_location: Option<String>,
}

#[derive(Debug, PartialEq)]
pub(super) enum Flaw {
    NoSitemap,
    Namespace,
    NotWellFormed,
    NoLocation,
}

/// The text of a response or, if it is a gzip file, of the first `cap` bytes that this holds.
pub(super) fn unpacked<'a>(seen: &'a Observation, cap: usize) -> Cow<'a, str> {
    if !seen.body.bytes.starts_with(GZIP_MAGIC) {
        return seen.text();
    }
    let headers = [("content-encoding", "gzip")].into_iter().collect();
    let packed = Response { headers, body: seen.body.bytes.to_vec().into(), ..Response::default() };
    let body = decode(&packed, cap);
    File { bytes: &body.bytes, truncated: true, ..File::default() }.text().into_owned().into()
}

impl Sitemap {
    pub(super) fn read(text: &str, own_domain: &str) -> Result<Self, Flaw> {
        match text.trim_start().starts_with('<') {
            true => Self::read_xml(text, own_domain),
            false => Self::read_list(text, own_domain),
        }
    }

    fn read_list(text: &str, own_domain: &str) -> Result<Self, Flaw> {
        let lines = || text.lines().map(str::trim).filter(|line| !line.is_empty());
        // The last line may have been cut.
        let whole = lines().count().saturating_sub(1).max(1);
        if lines().next().is_none() || lines().take(whole).any(|line| web_address(line).is_none()) {
            return Err(Flaw::NoSitemap);
        }
        Ok(Self { own_location: lines().find(|line| is_on(line, own_domain)).map(String::from) })
    }

    fn read_xml(text: &str, own_domain: &str) -> Result<Self, Flaw> {
        let mut reader = XmlReader::new(text);
        let Ok(Some(Node::Start(root))) = reader.next() else { return Err(Flaw::NoSitemap) };
        let namespace = reader.namespace(&root).and_then(|uri| unescape(uri).ok());
        let holder = match reader.root() {
            Some("urlset" | "sitemapindex") if namespace.as_deref() == Some(NAMESPACE) => "loc",
            Some("urlset" | "sitemapindex") => return Err(Flaw::Namespace),
            Some("rss" | "feed") => "link",
            _ => return Err(Flaw::NoSitemap),
        };
        let (mut location, mut has_location) = (None, false);
        let flaw = loop {
            match reader.next() {
                Ok(Some(Node::Start(element))) => {
                    let is_holder = element.local_name().into_inner() == holder;
                    location = is_holder.then(|| href(&element).unwrap_or_default());
                }
                Ok(Some(Node::Text(text))) => location.iter_mut().for_each(|it| it.push_str(&text)),
                Ok(Some(Node::End)) => {
                    let url = location.take().unwrap_or_default();
                    has_location |= !url.trim().is_empty();
                    if is_on(url.trim(), own_domain) {
                        return Ok(Self { own_location: Some(url.trim().to_owned()) });
                    }
                }
                Ok(None) => break Flaw::NoLocation,
                Err(_) => break Flaw::NotWellFormed,
            }
        };
        has_location.then_some(Self { own_location: None }).ok_or(flaw)
    }
}

/// Where Atom keeps an address.
fn href(element: &BytesStart) -> Option<String> {
    Some(unescape(&element.try_get_attribute("href").ok()??.value).ok()?.into_owned())
}

fn web_address(text: &str) -> Option<Url> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.filter(|_| !text.contains(char::is_whitespace))
}

fn is_on(url: &str, own_domain: &str) -> bool {
    let url = Url::parse(url).ok();
    url.as_ref().and_then(Url::host_str).is_some_and(|host| domain::is_within(host, own_domain))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sitemap_needs_one_of_its_forms_and_a_location() {
        let own = || Ok(Some("https://www.kite.test/".to_owned()));
        for (text, expected) in [
            ("<urlset xmlns='NS'><url><loc> https://www.kite.test/ </loc></url><url><lo", own()),
            (
                "<s:sitemapindex xmlns:s='NS'><s:loc><![CDATA[https://www.kite.test/]]></s:loc>",
                own(),
            ),
            (
                "<urlset xmlns='http:&#47;/www.sitemaps.org/schemas/sitemap/0.9'>\
                 <loc>https:&#x2f;&#47;www.kite.test&#x2F;</loc>",
                own(),
            ),
            ("<rss><channel><item><link>https://www.kite.test/</link></item>", own()),
            ("<feed><entry><link href='https:&#47;/www.kite.test/'/></entry></feed>", own()),
            ("https://other.test/\r\n\r\nhttps://www.kite.test/\r\nhtt", own()),
            ("<urlset xmlns='NS'><url><loc>https://kite.test.other.test/</loc></url>", Ok(None)),
            ("<urlset xmlns='NS'><url><loc/></url></urlset>", Err(Flaw::NoLocation)),
            ("<urlset xmlns='NS'><loc>https://kite.test/?a&b</loc>", Err(Flaw::NotWellFormed)),
            ("<urlset><url><loc>https://kite.test/</loc></url></urlset>", Err(Flaw::Namespace)),
            ("<Error><loc>https://kite.test/</loc></Error>", Err(Flaw::NoSitemap)),
            ("Try <urlset xmlns='NS'><loc>https://kite.test/</loc>", Err(Flaw::NoSitemap)),
            ("https://kite.test/sitemap.xml was not found", Err(Flaw::NoSitemap)),
            ("", Err(Flaw::NoSitemap)),
        ] {
            let found = Sitemap::read(&text.replace("NS", NAMESPACE), "kite.test");
            assert_eq!(found.map(|sitemap| sitemap.own_location), expected, "{text}");
        }
    }
}
