//! `homeSignals`: what a home page says in its markup.

use serde_json::Value;
use url::Url;
use wmrw_shared::codebook::Codebook;
use wmrw_shared::model::media_type::MediaType;

use super::links::{self, Links};
use super::{bounds, page_rules};
use crate::read::html::{self, Event, Tag, Wanted};
use crate::read::signals::{HomeList, HomeSignals, InlineScript, LinkTag, MetaRobots};
use crate::read::validators::json_tree;

/// Every tag that can hold a signal.
const WANTED: Wanted = Wanted {
    names: &["html", "base", "meta", "link"],
    attribute: |name, value| {
        name.eq_ignore_ascii_case("data-nosnippet")
            || (name.eq_ignore_ascii_case("rel")
                && (value.contains('&') || links::is_recorded(value)))
    },
};

/// The signals of a page that was served at `url`.
pub fn home_signals(page: &str, url: Option<&Url>, codebook: &Codebook) -> HomeSignals {
    read(page, url, codebook, Some(&WANTED), |_| {})
}

/// [`home_signals`] for a caller that wants more from the same pass: `also` sees every event of the page.
pub fn home_signals_with(
    page: &str,
    url: Option<&Url>,
    codebook: &Codebook,
    also: impl FnMut(&Event),
) -> HomeSignals {
    read(page, url, codebook, None, also)
}

fn read(
    page: &str,
    url: Option<&Url>,
    codebook: &Codebook,
    wanted: Option<&Wanted>,
    mut also: impl FnMut(&Event),
) -> HomeSignals {
    let mut reader =
        Reader { signals: HomeSignals::default(), links: Links::default(), base: None, codebook };
    html::walk(page, wanted, |event| {
        also(event);
        if let Event::Start(tag, text) = event {
            reader.element(tag, text);
        }
    });
    reader.finish(url)
}

struct Reader<'a> {
    signals: HomeSignals,
    links: Links,
    base: Option<String>,
    codebook: &'a Codebook,
}

impl Reader<'_> {
    fn element(&mut self, tag: &Tag, text: &str) {
        self.signals.data_nosnippet_elements +=
            u32::from(tag.attribute("data-nosnippet").is_some());
        match tag.name() {
            "html" if self.signals.html_lang.is_none() => {
                self.signals.html_lang =
                    tag.attribute("lang").map(|lang| bounds::word(lang.trim()));
            }
            "title" if self.signals.title.is_none() => {
                let words: Vec<_> = text.split_ascii_whitespace().collect();
                self.signals.title = Some(bounds::text(&words.join(" ")));
            }
            "base" if self.base.is_none() => self.base = tag.attribute("href").map(String::from),
            "meta" => self.meta(tag),
            "script" => self.script(tag, text),
            "link" => {
                self.signals.counts.link += 1;
                self.link(tag, LinkTag::Link);
            }
            "a" => self.link(tag, LinkTag::A),
            "area" => self.link(tag, LinkTag::Area),
            _ => {}
        }
    }

    fn meta(&mut self, tag: &Tag) {
        self.signals.counts.meta += 1;
        let Some(name) = tag.attribute("name") else { return };
        let Some(content) = tag.attribute("content") else { return };
        let content = content.trim();
        match name.trim().to_ascii_lowercase().as_str() {
            "generator" => {
                if !bounds::push(&mut self.signals.generator, || bounds::text(content)) {
                    self.truncated(HomeList::Generator);
                }
            }
            "tdm-reservation" => self.signals.tdm.add_reservation(content),
            "tdm-policy" => self.signals.tdm.add_policy(content),
            "description" | "keywords" | "viewport" => {}
            name => self.meta_robots(name, content),
        }
    }

    fn meta_robots(&mut self, name: &str, content: &str) {
        let tokens = page_rules::in_meta(content);
        if name == "robots" {
            self.signals.robots.add(&tokens);
        } else if !self.is_for_a_crawler(name, &tokens) {
            return;
        }
        let entry = || MetaRobots {
            name: bounds::word(name),
            content: bounds::text(content),
            tokens: page_rules::stored(&tokens),
        };
        if !bounds::push(&mut self.signals.meta_robots, entry) {
            self.truncated(HomeList::MetaRobots);
        }
    }

    /// No list holds every crawler's name, so a name that is not in the codebook is judged with what it says.
    fn is_for_a_crawler(&self, name: &str, tokens: &[String]) -> bool {
        let mut rules = tokens.iter().filter(|token| page_rules::is_rule(token));
        // A list that was added whole has names such as `Operator`, which pages use for other things.
        if self.codebook.token(name).is_some_and(|listed| listed.group.is_none()) {
            true
        } else if ["bot", "spider", "crawler", "slurp"].iter().any(|word| name.contains(word)) {
            rules.next().is_some()
        } else {
            rules.count() == tokens.len()
                && tokens.iter().any(|token| page_rules::is_distinctive(token))
        }
    }

    fn link(&mut self, tag: &Tag, place: LinkTag) {
        if let Some(rel) = tag.attribute("rel").filter(|rel| links::is_recorded(rel))
            && let Some(href) = tag.attribute("href")
        {
            self.links.add(place, rel, href, tag.attribute("type"));
        }
    }

    fn script(&mut self, tag: &Tag, text: &str) {
        self.signals.counts.script += 1;
        let media_type = tag.attribute("type").and_then(MediaType::parse);
        match media_type.map(|it| it.essence()).as_deref() {
            Some("application/rsl+xml") => {
                let text = text.trim_ascii();
                let entry = || InlineScript { bytes: text.len(), text: bounds::text(text) };
                if !bounds::push(&mut self.signals.rsl_inline_scripts, entry) {
                    self.truncated(HomeList::RslInlineScripts);
                }
            }
            Some("application/ld+json") => {
                self.signals.json_ld.blocks += 1;
                if let Ok((block, _claim)) = json_tree(text) {
                    self.signals.json_ld.parsed += 1;
                    self.json_ld_types(&block, false);
                }
            }
            _ => {}
        }
    }

    /// The JSON parser's limit on nesting bounds the recursion.
    fn json_ld_types(&mut self, value: &Value, is_type: bool) {
        match value {
            Value::Object(members) => {
                members.iter().for_each(|(key, member)| self.json_ld_types(member, key == "@type"));
            }
            Value::Array(items) => items.iter().for_each(|item| self.json_ld_types(item, is_type)),
            Value::String(name) if is_type => {
                let (name, types) = (bounds::word(name), &mut self.signals.json_ld.types);
                if !types.contains(&name) && !bounds::push(types, || name) {
                    self.truncated(HomeList::JsonLd);
                }
            }
            _ => {}
        }
    }

    fn truncated(&mut self, list: HomeList) {
        if !self.signals.truncated_lists.contains(&list) {
            self.signals.truncated_lists.push(list);
        }
    }

    fn finish(mut self, url: Option<&Url>) -> HomeSignals {
        if self.links.truncated {
            self.truncated(HomeList::Links);
        }
        let base = self.base.and_then(|base| Url::options().base_url(url).parse(&base).ok());
        HomeSignals {
            link_flags: self.links.flags.clone(),
            links: self.links.resolved(base.as_ref().or(url)),
            ..self.signals
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::read::signals::Relation;

    fn read(page: &str) -> HomeSignals {
        home_signals(
            page,
            Some(&Url::parse("https://shop.test/en/").unwrap()),
            &Codebook::built_in(),
        )
    }

    #[test]
    fn the_first_title_and_language_of_the_document_count() {
        let signals = read(
            "<html><svg><title>Icon</title></svg><html lang=de><title> A &amp;\n<b> </title><title>B</title><html lang=fr>",
        );
        assert_eq!(signals.title.as_deref(), Some("A & <b>"));
        assert_eq!(signals.html_lang.as_deref(), Some("de"));
        assert_eq!(read("<p>").title, None);
    }

    #[test]
    fn rules_for_one_crawler_stay_out_of_the_sum() {
        let signals = read(
            "<meta name=ROBOTS content='noai, max-snippet&#58;20'><meta name=GPTBot content=disallow>
             <meta name=otherbot content=none><meta name=yandex content=noarchive><meta name=robots content=nocache>
             <meta name=referrer content=none><meta name=chatbot content=on><meta name=og:title content='On noindex'>",
        );
        let names: Vec<_> = signals.meta_robots.iter().map(|meta| meta.name.as_str()).collect();
        assert_eq!(names, ["robots", "gptbot", "otherbot", "yandex", "robots"]);
        let flags = signals.robots;
        assert!(flags.noai && flags.nocache && !flags.noindex && !flags.noarchive);
        assert_eq!(flags.max_snippet, Some(20));
    }

    #[test]
    fn links_are_resolved_against_the_base() {
        let signals = read(
            "<a rel='nofollow license' href=terms>x</a><base href=/legal/><link rel=ard><link rel=icon href=i>",
        );
        let link = |link: &crate::read::signals::Link| (link.tag, link.rel, link.href.clone());
        let links: Vec<_> = signals.links.iter().map(link).collect();
        assert_eq!(
            links,
            [(LinkTag::A, Relation::License, "https://shop.test/legal/terms".to_owned())]
        );
        assert!(
            signals.link_flags.any_license
                && !signals.link_flags.rsl_license
                && !signals.link_flags.ard
        );
        assert_eq!(signals.counts.link, 2);
    }

    #[test]
    fn scripts_and_reservations_are_read() {
        let signals = read(
            r#"<meta name=tdm-reservation content=yes><meta name=tdm-reservation content=1><p DATA-NOSNIPPET>
            <meta name=tdm-policy content=/p.json><script type="application/rsl+xml"> <rsl/> </script>
            <script type="application/ld+json">{"@graph":[{"@type":["Store","Thing"],"a":{"@type":"Store"}}]}</script>
            <script type="application/ld+json">{</script><p class=data-nosnippet>"#,
        );
        assert_eq!(
            (signals.tdm.reservation, signals.tdm.policy.as_deref()),
            (Some(1), Some("/p.json"))
        );
        assert_eq!(signals.rsl_inline_scripts, [InlineScript { bytes: 6, text: "<rsl/>".into() }]);
        assert_eq!((signals.json_ld.blocks, signals.json_ld.parsed), (2, 1));
        assert_eq!(signals.json_ld.types, ["Store", "Thing"]);
        assert_eq!(signals.data_nosnippet_elements, 1);
    }

    #[test]
    fn a_cut_list_is_named_and_its_flags_are_whole() {
        let signals = read(
            &("<meta name=robots content=all>".repeat(80) + "<meta name=robots content=noai>"),
        );
        assert_eq!(signals.meta_robots.len(), bounds::MAX_ENTRIES);
        assert_eq!(signals.truncated_lists, [HomeList::MetaRobots]);
        assert!(signals.robots.noai);
    }
}
