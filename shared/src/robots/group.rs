//! Groups, and which crawlers their `User-agent` lines address.

use std::time::Duration;

use super::line::is_white_space;
use super::{Field, Reading, Record, Rule};

/// Longer delays are read as this one, so that arithmetic on a delay cannot overflow.
const LONGEST_DELAY_SECONDS: f64 = 365.0 * 24.0 * 3600.0;

/// A run of `User-agent` lines and all that follows it, up to the next run.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Group<'a> {
    /// The `User-agent` lines: at least one.
    pub agents: Vec<Record<'a>>,
    /// The `Allow` and `Disallow` lines, empty and malformed ones included.
    pub rules: Vec<Rule<'a>>,
    /// The records of the other known fields, such as `Crawl-delay`.
    pub extensions: Vec<Record<'a>>,
}

impl<'a> Group<'a> {
    /// The first `User-agent` line that names `token`.
    pub fn naming(&self, token: &str, agent_match: AgentMatch) -> Option<&Record<'a>> {
        let names_token = |agent: &&Record| agent_match.names(agent.value, token);
        self.agents.iter().find(names_token)
    }

    /// The first `User-agent` line that addresses every crawler.
    pub fn star(&self, reading: Reading) -> Option<&Record<'a>> {
        self.agents.iter().find(|agent| match agent.value {
            b"*" => true,
            [b'*', next, ..] => reading == Reading::Google && is_white_space(*next, reading),
            _ => false,
        })
    }

    /// The group's records of one field.
    pub fn records(&self, field: Field) -> impl Iterator<Item = &Record<'a>> {
        let of_field = move |record: &&Record| record.field == field;
        self.extensions.iter().filter(of_field)
    }
}

/// What ends a run of `User-agent` lines.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Grouping {
    /// Only a rule does, as in RFC 9309 and in Google's parser.
    RulesClose,
    /// So do `Crawl-delay`, `Content-Signal`, `Content-Usage` and the AI-training records.
    ExtensionsClose,
}

impl Grouping {
    /// Whether a `User-agent` line after a record of `field` starts a new group.
    pub fn ends_run(self, field: Field) -> bool {
        match field {
            Field::Allow | Field::Disallow => true,
            Field::CrawlDelay
            | Field::ContentSignal
            | Field::ContentUsage
            | Field::AllowAiTraining
            | Field::DisallowAiTraining => self == Self::ExtensionsClose,
            Field::UserAgent
            | Field::Sitemap
            | Field::License
            | Field::Agentmap
            | Field::Unknown => false,
        }
    }
}

/// How a `User-agent` value is compared with a crawler's token. Case never matters.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AgentMatch {
    /// The whole value, as in RFC 9309.
    Whole,
    /// The value's leading run of `[A-Za-z_-]`, as in Google's parser.
    LeadingRun,
    /// Each comma-separated part, as erratum 8895 proposes.
    CommaSeparated,
}

impl AgentMatch {
    /// The tokens that `value` spells.
    pub fn tokens(self, value: &[u8]) -> impl Iterator<Item = &[u8]> {
        let (value, split) = match self {
            Self::Whole => (value, false),
            Self::CommaSeparated => (value, value.contains(&b',')),
            Self::LeadingRun => (leading_run(value), false),
        };
        value
            .split(move |&byte| split && byte == b',')
            .map(move |part| if split { part.trim_ascii() } else { part })
    }

    fn names(self, value: &[u8], token: &str) -> bool {
        self.tokens(value).any(|name| name.eq_ignore_ascii_case(token.as_bytes()))
    }
}

/// The leading bytes of `value` that RFC 9309 permits in a product token.
pub fn leading_run(value: &[u8]) -> &[u8] {
    let in_token = |byte: &&u8| byte.is_ascii_alphabetic() || matches!(byte, b'-' | b'_');
    &value[..value.iter().take_while(in_token).count()]
}

/// Reads a `Crawl-delay` value: a number of seconds that is not negative. At most a year.
pub fn crawl_delay(value: &[u8]) -> Option<Duration> {
    // Rust would also parse `inf` and `NaN`.
    if !matches!(value.first()?, b'0'..=b'9' | b'.' | b'+') {
        return None;
    }
    let seconds: f64 = str::from_utf8(value).ok()?.parse().ok()?;
    let has_digit = value.iter().any(u8::is_ascii_digit);
    has_digit.then(|| Duration::from_secs_f64(seconds.min(LONGEST_DELAY_SECONDS)))
}
