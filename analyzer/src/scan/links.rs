//! The links of a page or a Markdown file that stay on its site. One to someone else's
//! documentation says nothing of this site.

use std::sync::LazyLock;

use regex::Regex;
use url::Url;
use wmrw_shared::input::domain;

/// Longer text in a link or button is a teaser, not a label.
pub(super) const LABEL_BYTES: usize = 120;
/// The most that is kept of resolved links, which a long address of the page would multiply.
const LINKS_BYTES: usize = 2 << 20;

/// An inline link, or a URL as it stands in text or code: an endpoint is mostly given so.
static MARKDOWN_LINK: LazyLock<Regex> = LazyLock::new(|| {
    let inline = r"\[(?<label>[^\[\]\n]*)\]\(<?(?<target>[^\s()<>\[\]]+)";
    Regex::new(&format!(r#"{inline}|(?i:https?)://[^\s()<>\[\]"'`*|]+"#)).expect("a valid pattern")
});

/// The label of such a link is what an article is about, and not what the site offers.
static ARTICLE_PATH: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)/(tags?|categor(y|ies)|topics?|blogs?|news|articles?|posts?|(19|20)[0-9]{2})/")
        .expect("a valid pattern")
});

/// A line with each absolute URL, and another with the URL and its label if it has one.
pub(super) struct Links<'a> {
    pub lines: String,
    base: &'a Url,
    own_name: &'a str,
}

impl<'a> Links<'a> {
    pub(super) fn new(base: &'a Url, own_domain: &'a str) -> Self {
        Self { lines: String::new(), base, own_name: name_of(own_domain) }
    }

    pub(super) fn in_markdown(mut self, text: &str) -> String {
        for found in MARKDOWN_LINK.captures_iter(text) {
            let bare = || found[0].trim_end_matches(['.', ',', ':', ';', '!', '?']);
            let url = self.add(found.name("target").map_or_else(bare, |it| it.as_str()));
            if let Some((url, label)) = url.zip(found.name("label")) {
                self.label(&url, label.as_str().trim_matches(['*', '_', '`']));
            }
        }
        self.lines
    }

    /// Gives the link's URL if it was kept.
    pub(super) fn add(&mut self, target: &str) -> Option<Url> {
        if target.is_empty() || self.lines.len() > LINKS_BYTES {
            return None;
        }
        let is_own = |url: &Url| url.host_str().is_some_and(|host| name_of(host) == self.own_name);
        let url = self.base.join(target).ok().filter(is_own)?;
        add_line(&mut self.lines, url.as_str());
        Some(url)
    }

    pub(super) fn label(&mut self, url: &Url, label: &str) {
        let label = label.trim();
        if label.len() > LABEL_BYTES || label.is_empty() || ARTICLE_PATH.is_match(url.path()) {
            return;
        }
        // The hints cannot know the site's name, as in "Kite MCP server".
        let own =
            label.split_once(' ').filter(|(first, _)| first.eq_ignore_ascii_case(self.own_name));
        let label = own.map_or(label.to_owned(), |(_, rest)| format!("our {rest}"));
        add_line(&mut self.lines, &format!("{url} {label}"));
    }
}

/// A site's name without its public suffix, since many keep one name under several.
fn name_of(host: &str) -> &str {
    domain::registrable(host).split('.').next().unwrap_or_default()
}

/// Adds `entry` as one line, unless it is blank.
pub(super) fn add_line(lines: &mut String, entry: &str) {
    for word in entry.split_whitespace() {
        lines.push_str(word);
        lines.push(' ');
    }
    if lines.ends_with(' ') {
        lines.pop();
        lines.push('\n');
    }
}

#[test]
fn markdown_gives_its_own_links_with_their_labels() {
    let text = "- [**REST  API**](/v1 \"t\"), [Theirs](https://other.test/api), [](<a.md>)\n\
                Call `POST https://mcp.kite.test/sse`, or see https://kite.example/docs.";
    let base = Url::parse("https://kite.test/llms.txt").unwrap();
    assert_eq!(
        Links::new(&base, "kite.test").in_markdown(text),
        "https://kite.test/v1\nhttps://kite.test/v1 REST API\nhttps://kite.test/a.md\n\
         https://mcp.kite.test/sse\nhttps://kite.example/docs\n"
    );
}
