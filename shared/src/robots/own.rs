//! How our own crawler reads a robots.txt: stricter than any one reading.

use std::borrow::Cow;
use std::time::Duration;

use encoding_rs::{Encoding, UTF_8};
use indexmap::IndexSet;
use memchr::memmem;
use url::{Position, Url};

use super::rule::PackedRules;
use super::{Field, Path, Reading, Record, Robots, Rule, Selection};
use super::{crawl_delay, deciding_rule, excerpt};
use crate::model::visit::{DecidingRule, RuleSource, RuleVerdict};

/// What a robots.txt asks of our crawler.
///
/// An operator who tried to keep us out is not ignored over a typo: we stay out when any
/// reading says so, and a group is ours when its `User-agent` value merely contains our token.
///
/// ```
/// use wmrw_shared::robots::OwnRules;
///
/// let rules = OwnRules::new(b"User-agent: OurBot/1.0\nDissallow: /", "OurBot");
/// let judgement = rules.judge(&"https://shop.example/".parse()?);
/// assert!(judgement.rfc.allowed);
/// assert!(!judgement.allowed());
/// # Ok::<(), url::ParseError>(())
/// ```
#[derive(Debug, Clone)]
pub struct OwnRules {
    rfc: RuleSet,
    /// Google's reading, with the loosely named groups taken as ours.
    lenient: RuleSet,
    /// Other readings that select other groups. They can keep us out, but not let us in.
    vetoes: Vec<RuleSet>,
    licenses: Vec<String>,
}

/// Whether we may fetch a URL, under both readings.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Judgement {
    /// The plain RFC 9309 verdict.
    pub rfc: RuleVerdict,
    /// The strictest verdict of the forgiving readings.
    pub lenient: RuleVerdict,
}

impl Judgement {
    /// Whether both readings let us in.
    pub fn allowed(&self) -> bool {
        self.rfc.allowed && self.lenient.allowed
    }
}

impl OwnRules {
    /// Reads `body` for the crawler `token`, and keeps only what concerns it.
    pub fn new(body: &[u8], token: &str) -> Self {
        let rfc = Robots::parse(body, Reading::Rfc9309);
        let forgiven = from_utf16(body);
        let google = Robots::parse(&forgiven, Reading::Google);
        let (rfc_plain, rfc_loose) = (rfc.select(token), select_loosely(&rfc, token));
        let (google_plain, google_loose) = (google.select(token), select_loosely(&google, token));
        let vetoes = [(&google_plain, &google_loose), (&rfc_loose, &rfc_plain)]
            .into_iter()
            .filter(|(veto, kept)| !same_groups(veto, kept))
            .map(|(veto, _)| RuleSet::new(veto))
            .collect();
        Self {
            rfc: RuleSet::new(&rfc_plain),
            lenient: RuleSet::new(&google_loose),
            vetoes,
            licenses: licenses(&rfc, &rfc_loose),
        }
    }

    /// Judges the path and query of `url`. Its host is the caller's concern.
    pub fn judge(&self, url: &Url) -> Judgement {
        let path = &url[Position::BeforePath..Position::AfterQuery];
        let mut lenient = self.lenient.verdict(path);
        if lenient.allowed {
            let mut others = self.vetoes.iter().map(|rules| rules.verdict(path));
            lenient = others.find(|other| !other.allowed).unwrap_or(lenient);
        }
        Judgement { rfc: self.rfc.verdict(path), lenient }
    }

    /// Whether some group's `User-agent` value contains our token.
    pub fn addressed_to_us(&self) -> bool {
        self.rule_sets().any(|rules| rules.source == RuleSource::Named)
    }

    /// Whether our rules come from the `*` group, because no group is addressed to us.
    pub fn star_present(&self) -> bool {
        !self.addressed_to_us() && self.rule_sets().any(|rules| rules.source == RuleSource::Star)
    }

    /// The largest usable `Crawl-delay` that any reading gives us.
    pub fn crawl_delay(&self) -> Option<Duration> {
        self.rule_sets().filter_map(|rules| rules.crawl_delay).max()
    }

    /// Each distinct `License:` value: those of our groups, then the global ones, then the rest.
    pub fn licenses(&self) -> &[String] {
        &self.licenses
    }

    /// Whether some reading leaves us no path but `/robots.txt`.
    pub fn disallows_everything(&self) -> bool {
        self.rule_sets().any(RuleSet::disallows_everything)
    }

    fn rule_sets(&self) -> impl Iterator<Item = &RuleSet> {
        [&self.rfc, &self.lenient].into_iter().chain(&self.vetoes)
    }
}

/// A [`Selection`] that no longer borrows from the body.
#[derive(Debug, Clone)]
struct RuleSet {
    reading: Reading,
    source: RuleSource,
    rules: PackedRules,
    crawl_delay: Option<Duration>,
}

impl RuleSet {
    fn new(selection: &Selection) -> Self {
        let delays = selection.records(Field::CrawlDelay);
        Self {
            reading: selection.reading,
            source: selection.source,
            rules: PackedRules::new(selection.rules()),
            crawl_delay: delays.filter_map(|record| crawl_delay(record.value)).max(),
        }
    }

    fn verdict(&self, path: &str) -> RuleVerdict {
        let rule = deciding_rule(self.rules.iter(), &Path::new(path, self.reading), self.reading);
        RuleVerdict {
            allowed: rule.as_ref().is_none_or(|rule| rule.allow),
            source: self.source,
            rule: rule.map(|rule| DecidingRule {
                allow: rule.allow,
                pattern: excerpt(rule.pattern.as_bytes()),
                line: rule.line,
            }),
        }
    }

    /// A `Disallow` matches every path, and no `Allow` is long enough to beat it on any.
    fn disallows_everything(&self) -> bool {
        let longest = |wanted: fn(&Rule) -> bool| {
            let rules = self.rules.iter().filter(wanted);
            rules.map(|rule| rule.pattern.as_bytes().len()).max()
        };
        longest(|rule| !rule.allow && rule.pattern.matches_every_path())
            > longest(|rule| rule.allow && rule.pattern.can_match())
    }
}

/// No standard parser reads a file saved as UTF-16, but its author meant it all the same.
fn from_utf16(body: &[u8]) -> Cow<'_, [u8]> {
    match Encoding::for_bom(body) {
        Some((encoding, _)) if encoding != UTF_8 => {
            encoding.decode(body).0.into_owned().into_bytes().into()
        }
        _ => body.into(),
    }
}

fn select_loosely<'r, 'a>(robots: &'r Robots<'a>, token: &str) -> Selection<'r, 'a> {
    let token = token.to_ascii_lowercase();
    let finder = memmem::Finder::new(&token);
    let contains_token = |agent: &&Record| {
        agent.value.len() >= token.len() && finder.find(&agent.value.to_ascii_lowercase()).is_some()
    };
    robots.select_by(|group| group.agents.iter().find(contains_token))
}

fn same_groups(a: &Selection, b: &Selection) -> bool {
    let lines = |selection: &Selection| -> Vec<u32> {
        let groups = selection.groups.iter();
        groups.map(|(agent, _)| agent.line).collect()
    };
    lines(a) == lines(b)
}

fn licenses(robots: &Robots, ours: &Selection) -> Vec<String> {
    let in_any_group = robots.groups.iter().flat_map(|group| &group.extensions);
    let distinct: IndexSet<&[u8]> = ours
        .records(Field::License)
        .chain(&robots.before_first_group)
        .chain(in_any_group)
        .filter(|record| record.field == Field::License && !record.value.is_empty())
        .map(|record| record.value)
        .collect();
    let as_text = |value| String::from_utf8_lossy(value).into_owned();
    distinct.into_iter().map(as_text).collect()
}
