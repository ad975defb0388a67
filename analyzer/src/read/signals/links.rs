//! Links with a recorded relation, from `Link` headers (RFC 8288) and from elements.

use url::Url;
use wmrw_shared::http::session_id;
use wmrw_shared::model::media_type::MediaType;

use super::bounds;
use crate::read::code;
use crate::read::signals::{Link, LinkFlags, LinkTag, Relation};

/// The links of one page's headers, or of its markup.
#[derive(Default)]
pub(super) struct Links {
    /// With their targets as written.
    found: Vec<Link>,
    pub(super) flags: LinkFlags,
    pub(super) truncated: bool,
}

impl Links {
    pub(super) fn add(&mut self, tag: LinkTag, rel: &str, href: &str, media_type: Option<&str>) {
        let media_type = media_type.and_then(MediaType::parse).map(|it| it.essence());
        let mut seen = Vec::new();
        for rel in rel.split_ascii_whitespace().filter_map(relation) {
            if seen.contains(&rel) {
                continue;
            }
            seen.push(rel);
            if self.raise_flag(rel, href.trim(), media_type.as_deref()) {
                self.truncated |= !bounds::push(&mut self.found, || Link {
                    tag,
                    rel,
                    href: href.trim().to_owned(),
                    media_type: media_type.as_deref().map(bounds::word),
                });
            }
        }
    }

    /// Says whether the link is one to record.
    fn raise_flag(&mut self, rel: Relation, href: &str, media_type: Option<&str>) -> bool {
        let flags = &mut self.flags;
        match rel {
            Relation::License => {
                flags.any_license = true;
                flags.rsl_license |= media_type == Some("application/rsl+xml");
            }
            Relation::Describedby => {
                let path = href.split(['?', '#']).next().unwrap_or_default();
                flags.described_by_llms_txt |= path.rsplit('/').next() == Some("llms.txt");
            }
            Relation::Alternate if media_type != Some("text/markdown") => return false,
            Relation::Alternate => flags.markdown_alternate = true,
            Relation::ApiCatalog => flags.api_catalog = true,
            Relation::Ard => flags.ard = true,
            Relation::AiCatalog => flags.ai_catalog = true,
            Relation::ServiceDesc => flags.service_desc = true,
            Relation::ServiceDoc => flags.service_doc = true,
            Relation::ServiceMeta | Relation::Status => {}
        }
        true
    }

    /// Adds the links of one `Link` line that are about `page` itself.
    pub(super) fn add_header(&mut self, line: &str, page: Option<&Url>) {
        for (target, parameters) in link_values(line) {
            let first = |wanted: &str| {
                let found = parameters.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted));
                found.map(|(_, value)| value.as_str())
            };
            let is_page = |anchor| page.is_some_and(|page| page.join(anchor).as_ref() == Ok(page));
            if let Some(rel) = first("rel").filter(|_| first("anchor").is_none_or(is_page)) {
                self.add(LinkTag::Header, rel, target, first("type"));
            }
        }
    }

    /// The links, with their targets resolved against `base`.
    pub(super) fn resolved(mut self, base: Option<&Url>) -> Vec<Link> {
        for link in &mut self.found {
            // A server that rewrites URLs for a session rewrites those in its pages too.
            session_id::redact_text(&mut link.href);
            let absolute = Url::options().base_url(base).parse(&link.href);
            link.href = bounds::text(absolute.as_ref().map_or(&link.href, Url::as_str));
        }
        self.found
    }
}

/// Whether a `rel` value lists a relation that may be recorded.
pub(super) fn is_recorded(rel: &str) -> bool {
    rel.split_ascii_whitespace().any(|name| relation(name).is_some())
}

fn relation(name: &str) -> Option<Relation> {
    code(&name.to_ascii_lowercase())
}

/// The target and the parameters of each link in a `Link` line. The crates for this refuse a whole
/// line over one fault, such as the usual unquoted `type=text/markdown`, or split it at every comma.
pub(crate) fn link_values(mut rest: &str) -> impl Iterator<Item = (&str, Vec<(&str, String)>)> {
    std::iter::from_fn(move || {
        let target;
        (target, rest) = rest.split_once('<')?.1.split_once('>')?;
        Some((target, std::iter::from_fn(|| parameter(&mut rest)).collect()))
    })
}

/// Takes the next `; name=value` of a link off `rest`.
fn parameter<'a>(rest: &mut &'a str) -> Option<(&'a str, String)> {
    let text = rest.trim_start().strip_prefix(';')?;
    let (name, text) = text.split_at(text.find(['=', ';', ',']).unwrap_or(text.len()));
    let value;
    (value, *rest) = match text.strip_prefix('=').map(str::trim_start) {
        None => (String::new(), text),
        Some(text) if text.starts_with('"') => quoted(&text[1..]),
        Some(text) => {
            let (token, after) = text.split_at(text.find([';', ',']).unwrap_or(text.len()));
            (token.trim_end().to_owned(), after)
        }
    };
    Some((name.trim(), value))
}

/// A quoted string from after its opening quote, and what follows it.
fn quoted(text: &str) -> (String, &str) {
    let mut value = String::new();
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match character {
            '"' => break,
            '\\' => value.extend(characters.next()),
            other => value.push(other),
        }
    }
    (value, characters.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(line: &str) -> (LinkFlags, Vec<String>) {
        let page = Url::parse("https://shop.test/en/").unwrap();
        let mut links = Links::default();
        links.add_header(line, Some(&page));
        let flags = links.flags.clone();
        (
            flags,
            links
                .resolved(Some(&page))
                .into_iter()
                .map(|link| format!("{:?} {}", link.rel, link.href))
                .collect(),
        )
    }

    #[test]
    fn commas_and_semicolons_are_data_in_targets_and_strings() {
        let (flags, links) = read(
            r#"</a,b;c.css>; rel=preload; title="\", </no>; rel=ard", <l.xml> ; crossorigin; REL = "License status"; rel=ard; type="Application/RSL+xml; v=1""#,
        );
        assert_eq!(
            links,
            ["License https://shop.test/en/l.xml", "Status https://shop.test/en/l.xml"]
        );
        assert_eq!(
            flags,
            LinkFlags { any_license: true, rsl_license: true, ..LinkFlags::default() }
        );
    }

    #[test]
    fn only_a_markdown_alternate_is_recorded() {
        let (flags, links) = read(
            "</feed>; rel=alternate; type=application/rss+xml, </i.md>; rel=alternate; type=text/markdown",
        );
        assert_eq!(links, ["Alternate https://shop.test/i.md"]);
        assert!(flags.markdown_alternate);
    }

    #[test]
    fn a_link_about_another_resource_is_dropped() {
        let (_, links) =
            read(r#"</a>; rel=license; anchor="/photo.jpg", </b>; rel=license; anchor="/en/""#);
        assert_eq!(links, ["License https://shop.test/b"]);
    }

    #[test]
    fn llms_txt_is_the_whole_last_segment() {
        assert!(read("</docs/llms.txt?v=2>; rel=describedby").0.described_by_llms_txt);
        for line in [
            "</my-llms.txt>; rel=describedby",
            "</a?/llms.txt>; rel=describedby",
            "</llms.txt>; rel=llms-txt",
        ] {
            assert!(!read(line).0.described_by_llms_txt, "{line}");
        }
    }

    #[test]
    fn flags_count_links_beyond_the_recorded_ones() {
        let (flags, links) = read(&("</s>; rel=status,".repeat(500) + "</c>; rel=api-catalog"));
        assert_eq!(links.len(), bounds::MAX_ENTRIES);
        assert!(flags.api_catalog);
    }
}
