//! What a scan reads from a page, in one pass and without running its scripts.

use url::Url;
use wmrw_shared::codebook::Codebook;

use super::links::{LABEL_BYTES, Links, add_line};
use crate::read::html::{self, Event, Tag};
use crate::read::observation::Observation;
use crate::read::signals::{HomeSignals, home_signals_with, link_values};

/// A page. The texts have one entry on each line.
#[derive(Default)]
pub(super) struct Markup {
    pub signals: HomeSignals,
    pub description: Option<String>,
    pub h1_count: usize,
    /// The start tags' names.
    pub tags: String,
    pub text: String,
    pub links: String,
    pub labels: String,
    pub scripts: String,
    pub elements: String,
    pub metadata: String,
    /// The page was longer than a scan reads.
    pub is_cut: bool,
    /// Its head was read to the end.
    pub has_body: bool,
}

impl Markup {
    pub(super) fn read(seen: &Observation, own_domain: &str, codebook: &Codebook) -> Self {
        let url = &seen.final_url;
        let links = Links::new(url, own_domain);
        let mut reader = Reader { markup: Self::default(), links, label: None };
        for header in seen.response.headers.all("link") {
            link_values(&header).for_each(|(target, _)| drop(reader.links.add(target)));
        }
        let signals = home_signals_with(&seen.text(), Some(url), codebook, |it| reader.event(it));
        Self { signals, links: reader.links.lines, is_cut: seen.body.truncated, ..reader.markup }
    }

    /// What shows that the page only turns its reader away.
    pub(super) fn wall(&self, codebook: &Codebook) -> Option<String> {
        let scripts = self.text.is_empty().then_some(&self.scripts);
        self.signals.title.iter().chain(scripts).find_map(|text| {
            let mut signs = codebook.scan.walls.iter();
            let found = signs.find_map(|sign| sign.regex().find(text.as_bytes()))?;
            Some(String::from_utf8_lossy(found.as_bytes()).into_owned())
        })
    }
}

struct Reader<'a> {
    markup: Markup,
    links: Links<'a>,
    /// Where the open link or button began in the text, and where on the site it leads.
    label: Option<(usize, Option<Url>)>,
}

impl Reader<'_> {
    fn event(&mut self, event: &Event) {
        add_text(&mut self.markup.text, event);
        match event {
            Event::Start(tag, text) => self.start(tag, text),
            Event::End("a" | "button") => {
                let Some((start, target)) = self.label.take() else { return };
                let label = &self.markup.text[start..];
                if label.len() <= LABEL_BYTES {
                    add_line(&mut self.markup.labels, label);
                }
                if let Some(url) = target {
                    self.links.label(&url, label);
                }
            }
            _ => {}
        }
    }

    fn start(&mut self, tag: &Tag, text: &str) {
        let name = tag.name();
        let value = |name| tag.attribute(name).unwrap_or_default();
        let only_connects = || matches!(value("rel"), "preconnect" | "dns-prefetch");
        let is_link = matches!(name, "a" | "link") && !only_connects();
        let target = is_link.then(|| self.links.add(value("href"))).flatten();
        let markup = &mut self.markup;
        add_line(&mut markup.tags, name);
        if name.contains('-') {
            add_line(&mut markup.elements, name);
        }
        add_line(&mut markup.elements, value("id"));
        // WordPress gives each post a class for every one of its topics.
        let is_a_topic = |class: &&str| class.starts_with("tag-") || class.starts_with("category-");
        let classes = value("class").split_whitespace().filter(|it| !is_a_topic(it));
        add_line(&mut markup.elements, &Vec::from_iter(classes).join(" "));
        add_line(&mut markup.labels, value("aria-label"));
        match name {
            "body" => markup.has_body = true,
            "h1" => markup.h1_count += 1,
            "a" | "button" => self.label = Some((markup.text.len(), target)),
            "input" | "textarea" => add_line(&mut markup.labels, value("placeholder")),
            "time" => add_line(&mut markup.metadata, &format!("time: {}", value("datetime"))),
            "meta" => markup.meta(tag),
            "script" if value("type").to_ascii_lowercase().contains("ld+json") => {
                add_line(&mut markup.metadata, text);
            }
            "script" | "iframe" => {
                add_line(&mut markup.scripts, value("src"));
                markup.scripts.push_str(text);
                markup.scripts.push('\n');
            }
            _ => {}
        }
    }
}

impl Markup {
    fn meta(&mut self, tag: &Tag) {
        let Some(content) = tag.attribute("content") else { return };
        for key in ["name", "property", "itemprop", "http-equiv"] {
            let Some(name) = tag.attribute(key) else { continue };
            let is_description = key == "name" && name.trim().eq_ignore_ascii_case("description");
            if is_description && self.description.is_none() && !content.trim().is_empty() {
                self.description = Some(content.split_whitespace().collect::<Vec<_>>().join(" "));
            }
            add_line(&mut self.metadata, &format!("{name}: {content}"));
        }
    }
}

/// The text of a page, a line for each run between tags.
pub(super) fn text_of(page: &str) -> String {
    let mut text = String::new();
    html::walk(page, None, |event| add_text(&mut text, event));
    text
}

fn add_text(text: &mut String, event: &Event) {
    let name = match event {
        Event::Start(tag, _) => tag.name(),
        Event::End(name) => name,
        Event::Text(piece) => {
            for character in piece.chars() {
                if !character.is_whitespace() {
                    text.push(character);
                } else if !text.is_empty() && !text.ends_with([' ', '\n']) {
                    text.push(' ');
                }
            }
            return;
        }
    };
    if !may_split_a_word(name) && !text.is_empty() && !text.ends_with('\n') {
        text.truncate(text.trim_end_matches(' ').len());
        text.push('\n');
    }
}

fn may_split_a_word(name: &str) -> bool {
    matches!(name, "b" | "i" | "u" | "em" | "strong" | "sub" | "sup" | "wbr")
}

/// Scripts without spaces are counted by their length: two Chinese or Japanese characters make a
/// word, and five of Thai, Lao, Burmese or Khmer.
pub(super) fn count_words(text: &str) -> usize {
    let (mut tenths, mut in_word) = (0, false);
    for character in text.chars() {
        let (weight, goes_on) = match character {
            '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' => (5, false),
            '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' => (2, false),
            _ if character.is_alphanumeric() => (if in_word { 0 } else { 10 }, true),
            _ => (0, in_word && !character.is_whitespace()),
        };
        tenths += weight;
        in_word = goes_on;
    }
    tenths / 10
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_text_that_a_reader_gets_is_counted() {
        let page = "<title>Not this</title><p>K<b>ite</b>s &amp; 2 lines – it's\n so </p><a>x</a><a>y</a>\
                    <script>nor this</script><style>p{}</style><!-- no --><template>no</template>";
        assert_eq!(text_of(page), "Kites & 2 lines – it's so\nx\ny\n");
        assert_eq!(count_words(&text_of(page)), 7);
        assert_eq!(count_words("凧を揚げよう。kite"), 4);
    }
}
