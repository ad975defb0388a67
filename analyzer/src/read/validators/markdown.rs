//! llms.txt, llms-full.txt and the home page as Markdown.

use schemars::JsonSchema;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use wmrw_shared::codebook::Codebook;

use super::bounds::kept;
use super::needs::Needs;
use super::{File, Finding};
use crate::read::file::lines;

const BANNER_BYTES: usize = 1024;
const HEADING_WITHIN_LINES: usize = 50;

/// The checks of a home page as Markdown.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct HomeMarkdown {
    /// The `x-markdown-tokens` header.
    markdown_tokens: Option<u64>,
    /// `Vary` covers `Accept`.
    vary_accept: Option<bool>,
    /// It opens with YAML front matter.
    front_matter: Option<bool>,
    /// It has the bytes of the HTML one.
    same_as_home_html: Option<bool>,
}

pub(super) fn home(
    text: &str,
    file: &File,
    _: &Codebook,
    finding: &mut Finding,
) -> Option<HomeMarkdown> {
    let standard = file.has_media_type("text/markdown");
    finding.present = standard || file.has_media_type("text/x-markdown");
    finding.valid = standard && !text.is_empty();
    let varies = |value: &str| {
        value
            .split(',')
            .map(str::trim)
            .any(|name| name == "*" || name.eq_ignore_ascii_case("accept"))
    };
    finding.checks.missing = (!standard).then(|| vec!["the media type text/markdown".into()]);
    Some(HomeMarkdown {
        markdown_tokens: file.header("x-markdown-tokens").and_then(|n| n.trim().parse().ok()),
        vary_accept: file.headers.map(|headers| headers.all("vary").any(|value| varies(&value))),
        front_matter: (!text.is_empty()).then(|| has_front_matter(text)),
        same_as_home_html: file.same_as_sibling(),
    })
}

/// The checks of an llms.txt or llms-full.txt.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct LlmsTxtChecks {
    /// What kind of text it is.
    pub file_class: TextClass,
    /// The text of its first H1.
    pub title: Option<String>,
    /// A block quote comes between the H1 and the next heading.
    pub has_summary: bool,
    /// Its H2 headings.
    pub h2_sections: usize,
    /// Its inline links, outside code fences.
    pub markdown_links: usize,
    /// It has an H1, first or not.
    pub h1_anywhere: bool,
    /// It opens with YAML front matter.
    pub front_matter: bool,
    /// The codebook's id of the program that its banner names.
    pub generator: Option<String>,
    /// An llms-full.txt has the bytes of llms.txt.
    pub same_as_llms_txt: Option<bool>,
}

/// What kind of text an llms.txt is.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum TextClass {
    /// An llms.txt with a heading or a link.
    Markdown,
    /// An llms.txt with robots.txt rules and no link.
    RobotsLike,
    /// An llms.txt that is JSON.
    Json,
    /// Any other llms.txt.
    #[default]
    Other,
}

pub(super) fn llms_txt(
    text: &str,
    file: &File,
    codebook: &Codebook,
    finding: &mut Finding,
) -> Option<LlmsTxtChecks> {
    let outline = Outline::of(text);
    let checks = describe(&outline, text, file, codebook);
    finding.present = true;
    let mut needs = Needs::default();
    if !outline.opens_with_h1 {
        needs.missing("an H1 on the first line");
    }
    needs.decide(finding);
    finding.valid &= !outline.is_robots_like();
    finding.strict_plus = outline.links > 0;
    Some(checks)
}

pub(super) fn llms_full_txt(
    text: &str,
    file: &File,
    codebook: &Codebook,
    finding: &mut Finding,
) -> Option<LlmsTxtChecks> {
    let outline = Outline::of(text);
    let checks = describe(&outline, text, file, codebook);
    finding.present = true;
    let mut needs = Needs::default();
    if outline.first_heading.is_none_or(|line| line >= HEADING_WITHIN_LINES) {
        needs.missing(format_args!("a heading in the first {HEADING_WITHIN_LINES} lines"));
    }
    needs.decide(finding);
    finding.valid &= checks.file_class == TextClass::Markdown;
    Some(LlmsTxtChecks { same_as_llms_txt: file.same_as_sibling(), ..checks })
}

fn describe(outline: &Outline, text: &str, file: &File, codebook: &Codebook) -> LlmsTxtChecks {
    let bytes = text.as_bytes();
    let ends = [
        &bytes[..bytes.len().min(BANNER_BYTES)],
        &bytes[bytes.len().saturating_sub(BANNER_BYTES)..],
    ];
    let mut generators = codebook.fingerprints.llms_txt_generators.iter();
    let generator = generators.find(|one| ends.iter().any(|end| one.banner.is_match(end)));
    LlmsTxtChecks {
        file_class: match outline {
            _ if is_json(text, file.truncated) => TextClass::Json,
            _ if outline.is_robots_like() => TextClass::RobotsLike,
            _ if outline.is_markdown() => TextClass::Markdown,
            _ => TextClass::Other,
        },
        title: outline.title.map(kept),
        has_summary: outline.has_summary,
        h2_sections: outline.h2_sections,
        markdown_links: outline.links,
        h1_anywhere: outline.title.is_some(),
        front_matter: has_front_matter(text),
        generator: generator.map(|generator| generator.id.clone()),
        same_as_llms_txt: None,
    }
}

fn is_json(text: &str, truncated: bool) -> bool {
    text.trim_start().starts_with(['{', '['])
        && serde_json::from_str::<IgnoredAny>(text)
            .map_or_else(|e| truncated && e.is_eof(), |_| true)
}

fn has_front_matter(text: &str) -> bool {
    front_matter_lines(text) > 0
}

fn front_matter_lines(text: &str) -> usize {
    let mut lines = lines(text).map(str::trim_end);
    if lines.next() != Some("---") {
        return 0;
    }
    lines.position(|line| line == "---" || line == "...").map_or(0, |last| last + 2)
}

/// What a text has outside its code fences, read as Markdown.
#[derive(Default)]
pub(super) struct Outline<'a> {
    opens_with_h1: bool,
    title: Option<&'a str>,
    has_summary: bool,
    /// Counted from 0, among the lines that are not blank.
    first_heading: Option<usize>,
    h2_sections: usize,
    links: usize,
    has_user_agent: bool,
    has_rule: bool,
}

impl<'a> Outline<'a> {
    pub(super) fn of(text: &'a str) -> Self {
        let mut outline = Self::default();
        let front_matter = front_matter_lines(text);
        let mut fence: Option<&str> = None;
        let mut paragraph_line = None;
        let mut under_title = false;
        let mut seen = 0;
        for (number, line) in lines(text).enumerate() {
            let previous = paragraph_line.take();
            let content = line.trim();
            if content.is_empty() {
                continue;
            }
            let position = seen;
            seen += 1;
            if let Some(opener) = fence {
                let closes = content.starts_with(opener) && fence_at(content) == Some(content);
                fence = fence.filter(|_| !closes);
                continue;
            }
            fence = fence_at(content);
            if fence.is_some() || number < front_matter {
                continue;
            }
            let heading = match (previous, underline_level(content)) {
                (Some(above), Some(level)) => Some((level, above, position - 1)),
                _ => atx_heading(line).map(|(level, text)| (level, text, position)),
            };
            if let Some((level, text, position)) = heading {
                under_title = level == 1 && outline.title.is_none();
                outline.add_heading(level, text, position);
            } else if content.starts_with('>') {
                outline.has_summary |= under_title;
            } else if content.starts_with(char::is_alphanumeric) {
                paragraph_line = Some(content);
                outline.has_user_agent |= is_field(content, "user-agent");
                outline.has_rule |= is_field(content, "allow") || is_field(content, "disallow");
            }
            outline.links += count_links(content);
        }
        outline
    }

    fn add_heading(&mut self, level: usize, text: &'a str, position: usize) {
        self.first_heading.get_or_insert(position);
        self.h2_sections += usize::from(level == 2);
        if level == 1 {
            self.title.get_or_insert(text);
            self.opens_with_h1 |= position == 0;
        }
    }

    pub(super) fn is_markdown(&self) -> bool {
        self.first_heading.is_some() || self.links > 0
    }

    /// A robots.txt comment is an H1 too, so the heading alone proves nothing.
    fn is_robots_like(&self) -> bool {
        self.has_user_agent && self.has_rule && self.links == 0
    }
}

fn is_field(line: &str, name: &str) -> bool {
    line.split_at_checked(name.len()).is_some_and(|(start, rest)| {
        start.eq_ignore_ascii_case(name) && rest.trim_start().starts_with(':')
    })
}

/// The run of backticks or tildes with which a line opens or closes a fence.
fn fence_at(line: &str) -> Option<&str> {
    let mark = line.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
    let info = line.trim_start_matches(mark);
    let run = &line[..line.len() - info.len()];
    (run.len() >= 3 && !(mark == '`' && info.contains('`'))).then_some(run)
}

/// The level and text of a heading written with `#`.
fn atx_heading(line: &str) -> Option<(usize, &str)> {
    let marked = line.trim_start_matches(' ');
    let text = marked.trim_start_matches('#');
    let (indent, level) = (line.len() - marked.len(), marked.len() - text.len());
    if indent > 3 || !(1..=6).contains(&level) || !text.starts_with([' ', '\t']) {
        return None;
    }
    // A closing run of `#` needs a space before it, which the one in `C#` lacks.
    let unclosed = text.trim_end().trim_end_matches('#');
    let text = if unclosed.ends_with([' ', '\t']) { unclosed.trim() } else { text.trim() };
    (!text.is_empty()).then_some((level, text))
}

/// The level of the heading that this line makes of the one above it.
fn underline_level(line: &str) -> Option<usize> {
    b"=-".iter().position(|&mark| line.bytes().all(|byte| byte == mark)).map(|index| index + 1)
}

/// Counts `[text](target)`. An image is not a link, though it may be a link's text.
fn count_links(line: &str) -> usize {
    let bytes = line.as_bytes();
    let Some(last_parenthesis) = memchr::memrchr(b')', bytes) else {
        return 0;
    };
    let (mut links, mut open_images) = (0, Vec::new());
    for at in memchr::memchr2_iter(b'[', b']', &bytes[..last_parenthesis]) {
        if bytes[at] == b'[' {
            open_images.push(bytes[..at].ends_with(b"!"));
        } else if open_images.pop() == Some(false) {
            links += usize::from(matches!(bytes[at + 1..], [b'(', first, ..] if first != b')'));
        }
    }
    links
}
