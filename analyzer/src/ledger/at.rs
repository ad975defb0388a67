//! What a domain published at some time, and what that said to one crawler.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::Result;
use serde::Serialize;
use wmrw_shared::base::text::printable;
use wmrw_shared::base::time::Time;
use wmrw_shared::codebook::Codebook;
use wmrw_shared::model::visit::RuleSource;

use super::damage::Broken;
use super::difference::abridged;
use super::event::{Signal, State};
use super::last_checks::{Standing, last_checks, left_out};
use super::parsed::Access;
use super::replay::replay;
use super::stamps::{Stamped, Stamps};
use super::timeline::{Check, timelines};
use super::version::outline;
use super::{Ledger, NOTICE};
use crate::read::robots::{SavedRobots, Variant, analyze_tokens};

/// The answer of `ledger at`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Answer {
    domain: String,
    #[serde(skip)]
    heading: String,
    at: Time,
    token: Option<String>,
    /// What the last check says to the token, if it got a clear answer.
    verdict: Option<Verdict>,
    /// Otherwise, what the last one did that got one.
    earlier_verdict: Option<Verdict>,
    documents: Vec<Published>,
    /// The earliest that covers these checks.
    stamp: Option<Stamped>,
    left_out: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Verdict {
    observed_at: Time,
    access: Access,
    /// `None` without a robots.txt.
    source: Option<RuleSource>,
    /// By their numbers.
    lines: BTreeMap<u32, String>,
    /// Content-Signal and Content-Usage for the path `/`, as `key=value`.
    statements: Vec<String>,
}

/// One document.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Published {
    name: String,
    signal: Signal,
    url: Option<String>,
    last: Sighting,
    last_clear: Option<Sighting>,
    /// What the last clear answer says.
    says: Vec<String>,
    next_clear: Option<Sighting>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Sighting {
    observed_at: Time,
    state: State,
    outcome: String,
    artifact_sha256: Option<String>,
    chain_hash: String,
}

impl From<&Check> for Sighting {
    fn from(check: &Check) -> Self {
        Self {
            observed_at: check.payload.observed_at,
            state: check.payload.state,
            outcome: check.outcome(),
            artifact_sha256: check.payload.artifact_sha256.clone(),
            chain_hash: check.event.chain_hash.clone(),
        }
    }
}

impl Published {
    pub(super) fn of(standing: &Standing, ledger: &Ledger, codebook: &Codebook) -> Self {
        let (last, clear) = (standing.last, standing.last_clear.unwrap_or(standing.last));
        Self {
            name: standing.document.to_string(),
            signal: last.payload.signal,
            url: last.payload.url.clone(),
            last: last.into(),
            last_clear: standing.last_clear.map(Sighting::from),
            says: abridged(outline(&clear.payload, ledger, codebook)),
            next_clear: standing.next_clear.map(Sighting::from),
        }
    }
}

/// Answers from the checks up to `at` whose times can be believed.
pub(crate) fn at(
    ledger: &Ledger,
    domain: &str,
    at: Time,
    token: Option<&str>,
    codebook: &Codebook,
) -> Result<Answer> {
    let stamps = Stamps::read(&ledger.dir)?;
    replay(ledger)?;
    let timelines = timelines(ledger, domain, &stamps)?;
    let standing = last_checks(&timelines, at, |check| check.false_time.is_none())?;
    let robots = standing.iter().find(|it| it.document.signal == Signal::RobotsTxt);
    let verdict = |check: Option<&Check>| {
        let asked = check.filter(|it| it.is_clear()).zip(token);
        asked.map(|(check, token)| Verdict::of(check, token, ledger, codebook)).transpose()
    };
    let last_event = standing.iter().map(|it| it.last.event.id).max();
    Ok(Answer {
        domain: domain.to_owned(),
        heading: ledger.heading(domain)?,
        at,
        token: token.map(String::from),
        verdict: verdict(robots.map(|it| it.last))?,
        earlier_verdict: verdict(robots.and_then(|it| it.last_clear))?,
        documents: standing.iter().map(|it| Published::of(it, ledger, codebook)).collect(),
        stamp: last_event.and_then(|id| stamps.earliest_over(id)).cloned(),
        left_out: left_out(&timelines, at),
    })
}

impl Verdict {
    fn of(check: &Check, token: &str, ledger: &Ledger, codebook: &Codebook) -> Result<Self> {
        let body = ledger.artifacts.of_payload(&check.payload);
        let body = body.map_err(|lost| Broken::at(&check.event, lost))?;
        let bytes = body.as_deref().unwrap_or_default();
        let access =
            analyze_tokens(bytes, codebook, &[token]).effective_verdict(token).level.into();
        let robots = SavedRobots::parse(bytes, codebook, Variant::Primary);
        let decision = robots.decide(token, "/");
        // Where only some paths are closed, every line of its groups has a part in that.
        let quotes = match access {
            Access::PartlyAllowed => robots.lines_for(token),
            _ => decision.agent.into_iter().chain(decision.rule).collect(),
        };
        let signals = decision.content_signals.iter();
        let signals = signals.map(|(key, value)| format!("Content-Signal {key}={value}"));
        let usage = decision.content_usage.iter();
        let usage = usage.map(|(key, value)| format!("Content-Usage {key}={value}"));
        Ok(Self {
            observed_at: check.payload.observed_at,
            access,
            source: body.is_some().then_some(decision.source),
            lines: quotes.into_iter().map(|quote| (quote.line, quote.text)).collect(),
            statements: signals.chain(usage).collect(),
        })
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let why = match self.source {
            Some(RuleSource::Named) => "by the groups that name it",
            Some(RuleSource::Star) => "by the * groups",
            Some(RuleSource::None) => "as no group applies",
            None => "as there was no robots.txt",
        };
        writeln!(f, "{}, {why}, at {}", self.access.in_words(), self.observed_at)?;
        for (number, text) in &self.lines {
            writeln!(f, "  line {number}: {}", printable(text))?;
        }
        self.statements.iter().try_for_each(|it| writeln!(f, "  {}", printable(it)))
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}: the last checks up to {}", self.heading, self.at)?;
        if let Some(token) = &self.token {
            write!(f, "\n{}: ", printable(token))?;
            match (&self.verdict, &self.earlier_verdict) {
                (Some(verdict), _) => write!(f, "{verdict}")?,
                (None, None) => writeln!(f, "unknown, as no check had got a clear answer")?,
                (None, Some(verdict)) => {
                    write!(f, "unknown, as the last check got no clear answer\nBefore: {verdict}")?;
                }
            }
        }
        for document in &self.documents {
            writeln!(f, "\n{}", document.name)?;
            for sighting in [&document.last].into_iter().chain(&document.last_clear) {
                writeln!(f, "  {}  {}", sighting.observed_at, sighting.outcome)?;
            }
            if self.token.is_none() || document.signal != Signal::RobotsTxt {
                document.says.iter().try_for_each(|it| writeln!(f, "      {}", printable(it)))?;
            }
            let clear = document.last_clear.as_ref().unwrap_or(&document.last);
            if let Some(next) = &document.next_clear {
                let is_same =
                    (next.state, &next.artifact_sha256) == (clear.state, &clear.artifact_sha256);
                let how = if is_same { "is the same" } else { "differs" };
                writeln!(f, "  The next clear answer, of {}, {how}.", next.observed_at)?;
            }
        }
        match self.stamp.as_ref().map(|stamped| &stamped.stamp) {
            Some(stamp) => writeln!(f, "\nStamped at {} by {}.", stamp.time, stamp.authority)?,
            None => writeln!(
                f,
                "\nNo stamp covers these checks, so their times are the keeper's word."
            )?,
        }
        self.left_out.iter().try_for_each(|line| writeln!(f, "{line}"))?;
        write!(f, "\n{NOTICE}")
    }
}
