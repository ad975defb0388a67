//! The validator for `/sitemap.xml`. It judges the head of a file, so a cut one can pass.

use url::Url;
use wmrw_shared::input::domain;

use crate::read::validators::{Node, XmlReader};

const NAMESPACE: &str = "http://www.sitemaps.org/schemas/sitemap/0.9";

/// A valid sitemap.
pub(super) struct Sitemap {
    /// Its first `loc` on one of the site's own hosts.
    pub own_location: Option<String>,
}

#[derive(Debug, PartialEq)]
pub(super) enum Flaw {
    NoSitemap,
    Namespace,
    NoLocation,
}

impl Sitemap {
    pub(super) fn read(text: &str, own_domain: &str) -> Result<Self, Flaw> {
        let mut reader = XmlReader::new(text);
        let Ok(Some(Node::Start(root))) = reader.next() else { return Err(Flaw::NoSitemap) };
        if !matches!(reader.root(), Some("urlset" | "sitemapindex")) {
            return Err(Flaw::NoSitemap);
        } else if reader.namespace(&root) != Some(NAMESPACE) {
            return Err(Flaw::Namespace);
        }
        let (mut location, mut has_location) = (None, false);
        while let Ok(Some(node)) = reader.next() {
            match node {
                Node::Start(element) => {
                    location = (element.local_name().into_inner() == "loc").then(String::new);
                }
                Node::Text(text) => location.iter_mut().for_each(|url| url.push_str(&text)),
                Node::End => {
                    let url = location.take().unwrap_or_default();
                    has_location |= !url.trim().is_empty();
                    if is_on(url.trim(), own_domain) {
                        return Ok(Self { own_location: Some(url.trim().to_owned()) });
                    }
                }
            }
        }
        has_location.then_some(Self { own_location: None }).ok_or(Flaw::NoLocation)
    }
}

fn is_on(url: &str, own_domain: &str) -> bool {
    let url = Url::parse(url).ok();
    url.as_ref().and_then(Url::host_str).is_some_and(|host| domain::is_within(host, own_domain))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sitemap_needs_its_root_its_namespace_and_a_location() {
        let own = || Ok(Some("https://www.kite.test/".to_owned()));
        for (text, expected) in [
            ("<urlset xmlns='NS'><url><loc> https://www.kite.test/ </loc></url><url><lo", own()),
            (
                "<s:sitemapindex xmlns:s='NS'><s:loc><![CDATA[https://www.kite.test/]]></s:loc>",
                own(),
            ),
            ("<urlset xmlns='NS'><url><loc>https://kite.test.other.test/</loc></url>", Ok(None)),
            ("<urlset xmlns='NS'><url><loc/></url></urlset>", Err(Flaw::NoLocation)),
            ("<urlset><url><loc>https://kite.test/</loc></url></urlset>", Err(Flaw::Namespace)),
            ("<Error><loc>https://kite.test/</loc></Error>", Err(Flaw::NoSitemap)),
            ("Try <urlset xmlns='NS'><loc>https://kite.test/</loc>", Err(Flaw::NoSitemap)),
            ("", Err(Flaw::NoSitemap)),
        ] {
            let found = Sitemap::read(&text.replace("NS", NAMESPACE), "kite.test");
            assert_eq!(found.map(|sitemap| sitemap.own_location), expected, "{text}");
        }
    }
}
