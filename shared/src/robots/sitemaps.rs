//! The sitemaps that a robots.txt names.

use url::Url;

use super::{Content, Field, Reading, lines};
use crate::input::domain;

/// Longer values name nothing that could be requested.
const MAX_VALUE_BYTES: usize = 2048;

/// One `Sitemap:` line.
pub struct NamedSitemap<'a> {
    /// The line, without its comment.
    pub line: &'a [u8],
    /// Where it points, over HTTP or HTTPS.
    pub url: Url,
    /// The protocol asks for a full URL, though many sites give only the path.
    pub is_full_url: bool,
}

impl NamedSitemap<'_> {
    /// Whether it is on a host of the site `domain`.
    pub fn is_on(&self, domain: &str) -> bool {
        self.url.host_str().is_some_and(|host| domain::same_site(host, domain))
    }
}

/// The sitemaps in `body`, the robots.txt that was asked for at `url`, in the file's order.
pub fn sitemaps<'a>(body: &'a [u8], url: &'a Url) -> impl Iterator<Item = NamedSitemap<'a>> {
    lines(body, Reading::Rfc9309).filter_map(|line| match line.content {
        Content::Record(record) if record.field == Field::Sitemap => {
            let value =
                str::from_utf8(record.value).ok().filter(|it| it.len() <= MAX_VALUE_BYTES)?;
            let is_full_url = !value.starts_with('/');
            let url = if is_full_url { Url::parse(value) } else { url.join(value) }.ok()?;
            let has_login = !url.username().is_empty() || url.password().is_some();
            (matches!(url.scheme(), "http" | "https") && !has_login).then_some(NamedSitemap {
                line: record.text,
                url,
                is_full_url,
            })
        }
        _ => None,
    })
}

#[test]
fn a_sitemap_is_named_by_a_url_or_a_path() {
    let body = b"Sitemap:\nSitemap: map.xml\nSitemap: ftp://kite.test/a\nSitemap: https://u:p@kite.test/\n\
                 Sitemap: https://kite.test.cdn.test/b\nUser-agent: a\nSITEMAP : /c.xml # all\n\
                 sitemap:https://Maps.Kite.test/d?p=1";
    let url = Url::parse("https://kite.test/robots.txt").unwrap();
    let found = sitemaps(body, &url)
        .map(|it| format!("{} {} {}", it.url, it.is_full_url, it.is_on("kite.test")));
    assert_eq!(
        found.collect::<Vec<_>>(),
        [
            "https://kite.test.cdn.test/b true false",
            "https://kite.test/c.xml false true",
            "https://maps.kite.test/d?p=1 true true",
        ]
    );
}
