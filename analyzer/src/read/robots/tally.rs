//! Counts what a robots.txt is made of.

use indexmap::IndexMap;
use memchr::{memchr, memchr_iter};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wmrw_shared::robots::{BOM, Content, Field, Grouping, Line, Record, Robots};
use wmrw_shared::robots::{Reading, SIZE_LIMIT, leading_run, lines};

use super::{FileClass, GroupCounts};

const MOST_UNKNOWN_FIELDS: usize = 40;

/// How a body is encoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "RobotsFileFlags")]
pub struct Flags {
    /// It starts with a UTF-8 byte-order mark.
    pub bom: bool,
    /// It is longer than 512,000 bytes.
    pub truncated: bool,
    /// It is not valid UTF-8.
    pub non_utf8: bool,
    /// It holds a NUL byte.
    pub nul_bytes: bool,
    /// Some line ends in a CR alone.
    pub cr_line_endings: bool,
    /// Some line ends in CRLF.
    pub crlf_line_endings: bool,
}

impl Flags {
    pub(super) fn of(body: &[u8]) -> Self {
        let lf_follows = || memchr_iter(b'\r', body).map(|at| body.get(at + 1) == Some(&b'\n'));
        Self {
            bom: body.starts_with(BOM),
            truncated: body.len() > SIZE_LIMIT,
            non_utf8: str::from_utf8(body).is_err(),
            nul_bytes: memchr(0, body).is_some(),
            cr_line_endings: lf_follows().any(|follows| !follows),
            crlf_line_endings: lf_follows().any(|follows| follows),
        }
    }
}

/// The parsed lines by kind. The kinds add up to `total`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LineCounts {
    /// All lines.
    pub total: usize,
    /// White space at most.
    pub blank: usize,
    /// A comment alone.
    pub comment: usize,
    /// `User-agent`
    pub user_agent: usize,
    /// `Allow`
    pub allow: usize,
    /// `Disallow`
    pub disallow: usize,
    /// `Sitemap`
    pub sitemap: usize,
    /// `Crawl-delay`
    pub crawl_delay: usize,
    /// `Content-Signal`
    pub content_signal: usize,
    /// `Content-Usage`
    pub content_usage: usize,
    /// `License`
    pub license: usize,
    /// `Agentmap`
    pub agentmap: usize,
    /// `DisallowAITraining` and `AllowAITraining`
    pub ai_training_legacy: usize,
    /// A `name: value` line of another field.
    pub unknown_field: usize,
    /// Anything else.
    pub unparseable: usize,
}

impl LineCounts {
    /// A text's lines by kind, under RFC 9309.
    pub(crate) fn of(body: &[u8]) -> Self {
        let mut counts = Self::default();
        lines(body, Reading::Rfc9309).for_each(|line| counts.add(&line));
        counts
    }

    pub(super) fn add(&mut self, line: &Line) {
        self.total += 1;
        *match &line.content {
            Content::Blank => &mut self.blank,
            Content::Comment(_) => &mut self.comment,
            Content::Unparseable => &mut self.unparseable,
            Content::Record(record) => match record.field {
                Field::UserAgent => &mut self.user_agent,
                Field::Allow => &mut self.allow,
                Field::Disallow => &mut self.disallow,
                Field::Sitemap => &mut self.sitemap,
                Field::CrawlDelay => &mut self.crawl_delay,
                Field::ContentSignal => &mut self.content_signal,
                Field::ContentUsage => &mut self.content_usage,
                Field::License => &mut self.license,
                Field::Agentmap => &mut self.agentmap,
                Field::AllowAiTraining | Field::DisallowAiTraining => &mut self.ai_training_legacy,
                Field::Unknown => &mut self.unknown_field,
            },
        } += 1;
    }

    pub(crate) fn directives(&self) -> usize {
        self.total - self.blank - self.comment - self.unknown_field - self.unparseable
    }

    /// There is a known record, or there are only comments.
    pub(crate) fn are_robots_txt(&self) -> bool {
        self.directives() > 0 || self.unknown_field + self.unparseable == 0
    }

    pub(super) fn file_class(&self, has_cloudflare_policy: bool) -> FileClass {
        if self.directives() > 0 {
            FileClass::HasDirectives
        } else if self.total == self.blank {
            FileClass::Empty
        } else if has_cloudflare_policy {
            FileClass::CfPolicyCommentOnly
        } else {
            FileClass::NoDirectives
        }
    }
}

/// The numbers of lines that parsers read in different ways.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "RobotsSyntax")]
pub struct Syntax {
    /// `Disallow` without a pattern.
    pub empty_disallow: usize,
    /// Rules whose pattern starts with something other than `/`, even `*`.
    pub pattern_without_leading_slash: usize,
    /// Rules with a space or tab inside their pattern.
    pub pattern_with_white_space: usize,
    /// Rules above the first `User-agent` line, which bind nobody.
    pub rule_before_first_group: usize,
    /// `User-agent` values with a comma.
    pub user_agent_with_comma: usize,
    /// `User-agent` values that are neither `*` nor made of `[A-Za-z_-]`.
    pub user_agent_not_rfc_token: usize,
    /// `User-agent` lines that would start a new group if extensions closed groups.
    pub grouping_sensitive: usize,
}

/// What one pass over the lines collects.
#[derive(Default)]
pub(super) struct Tally<'a> {
    pub lines: LineCounts,
    pub syntax: Syntax,
    pub unknown_fields: IndexMap<String, usize>,
    /// Each comment line's number and text.
    pub comments: Vec<(u32, &'a [u8])>,
    /// The numbers of the first and the last line that is not blank.
    pub text_span: Option<(u32, u32)>,
    run: Run,
}

/// Where the last record left us, with respect to a run of `User-agent` lines.
#[derive(Clone, Copy, Default, PartialEq)]
enum Run {
    #[default]
    Closed,
    Open,
    ClosedByExtension,
}

impl<'a> Tally<'a> {
    pub(super) fn add(&mut self, line: &Line<'a>) {
        self.lines.add(line);
        match &line.content {
            Content::Blank => return,
            Content::Comment(text) => self.comments.push((line.number, text)),
            Content::Record(record) => self.add_record(record),
            Content::Unparseable => {}
        }
        self.text_span.get_or_insert((line.number, 0)).1 = line.number;
    }

    fn add_record(&mut self, record: &Record) {
        let (syntax, value) = (&mut self.syntax, record.value);
        match record.field {
            Field::UserAgent => {
                let is_token = value == b"*" || (!value.is_empty() && leading_run(value) == value);
                syntax.user_agent_not_rfc_token += usize::from(!is_token);
                syntax.user_agent_with_comma += usize::from(value.contains(&b','));
                syntax.grouping_sensitive += usize::from(self.run == Run::ClosedByExtension);
                self.run = Run::Open;
            }
            Field::Allow | Field::Disallow => {
                match value.first() {
                    None => syntax.empty_disallow += usize::from(record.field == Field::Disallow),
                    Some(b'/') => {}
                    Some(_) => syntax.pattern_without_leading_slash += 1,
                }
                let has_white_space = memchr::memchr2(b' ', b'\t', value).is_some();
                syntax.pattern_with_white_space += usize::from(has_white_space);
                syntax.rule_before_first_group += usize::from(self.lines.user_agent == 0);
                self.run = Run::Closed;
            }
            Field::Unknown => self.add_unknown_field(record.name),
            field if self.run == Run::Open && Grouping::ExtensionsClose.ends_run(field) => {
                self.run = Run::ClosedByExtension;
            }
            _ => {}
        }
    }

    fn add_unknown_field(&mut self, name: &[u8]) {
        let mut name = String::from_utf8_lossy(name).to_ascii_lowercase();
        let full = self.unknown_fields.len() >= MOST_UNKNOWN_FIELDS;
        if full && !self.unknown_fields.contains_key(&name) {
            name = "(other)".to_owned();
        }
        *self.unknown_fields.entry(name).or_default() += 1;
    }
}

pub(super) fn count_groups(robots: &Robots) -> GroupCounts {
    let agents = robots.groups.iter().flat_map(|group| &group.agents);
    let mut values: Vec<&[u8]> = agents.map(|agent| agent.value).collect();
    let folded = |value| <[u8]>::iter(value).map(u8::to_ascii_lowercase);
    values.sort_unstable_by(|a, b| a.len().cmp(&b.len()).then_with(|| folded(a).cmp(folded(b))));
    values.dedup_by(|a, b| a.eq_ignore_ascii_case(b));
    GroupCounts { count: robots.groups.len(), distinct_agents: values.len() }
}
