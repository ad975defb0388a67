//! What the watched domains changed, in meaning and in lines.

use std::fmt;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde::Serialize;
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline, group_diff_ops};
use wmrw_shared::base::text::{head, printable};
use wmrw_shared::base::time::Time;
use wmrw_shared::codebook::Codebook;

use super::Ledger;
use super::event::{Signal, State};
use super::meaning::Difference;
use super::timeline::{Check, Document, Version, differences, timelines};

const CONTEXT_LINES: usize = 2;
const MOST_LINES: usize = 200;
const LONGEST_LINE: usize = 500;
/// A shortest diff can take quadratic time. After this long, a longer one will do.
const DIFF_PATIENCE: Duration = Duration::from_secs(2);

/// Two successive clear answers for one document that differ.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Change {
    domain: String,
    signal: Signal,
    url: Option<String>,
    #[serde(skip)]
    document: Document,
    before: Sighting,
    after: Sighting,
    meaning: Vec<Difference>,
    /// Each starts with `-`, `+` or a space; `…` stands for lines left out.
    lines: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Sighting {
    observed_at: Time,
    artifact_sha256: Option<String>,
    chain_hash: String,
}

impl From<&Check> for Sighting {
    fn from(check: &Check) -> Self {
        Self {
            observed_at: check.payload.observed_at,
            artifact_sha256: check.payload.artifact_sha256.clone(),
            chain_hash: check.event.chain_hash.clone(),
        }
    }
}

/// Calls `each` with the changes that were first seen at or after `since`, oldest first, without
/// those of opted-out domains.
///
/// Returns the documents whose latest check was unverified, so that a change could have been missed.
pub(crate) fn changes(
    ledger: &Ledger,
    since: Time,
    codebook: &Codebook,
    mut each: impl FnMut(Change) -> Result<()>,
) -> Result<Vec<String>> {
    let opt_outs = ledger.opt_outs()?;
    let (mut found, mut unverified) = (Vec::new(), Vec::new());
    for domain in ledger.domains()?.iter().filter(|domain| !opt_outs.covers(domain)) {
        for (document, checks) in timelines(ledger, domain)? {
            let is_recent = |check: &Check| check.payload.observed_at >= since;
            let clear: Vec<&Check> =
                checks.iter().filter(|it| it.payload.state.is_clear()).collect();
            for (before, after) in clear.iter().zip(clear.iter().skip(1)) {
                if is_recent(after)
                    && before.payload.artifact_sha256 != after.payload.artifact_sha256
                {
                    found.push((after.payload.observed_at, [before.event.id, after.event.id]));
                }
            }
            let latest = checks.last().filter(|check| is_recent(check));
            if let Some(check) = latest.filter(|it| it.payload.state == State::Unverified) {
                unverified.push(format!("{domain} {document} is {}", check.outcome()));
            }
        }
    }
    found.sort_by_key(|&(seen, _)| seen);
    // One change can take megabytes, so they are worked out one at a time.
    for (_, events) in found {
        let [before, after] = events.map(|id| Check::of(ledger.event(id)?));
        each(Change::new([&before?, &after?], ledger, codebook))?;
    }
    Ok(unverified)
}

impl Change {
    fn new(checks: [&Check; 2], ledger: &Ledger, codebook: &Codebook) -> Self {
        let [before, after] = checks.map(|check| Version::of(&check.payload, ledger, codebook));
        let payload = &checks[1].payload;
        let lines = match (&before, &after) {
            (Ok(before), Ok(after)) => changed_lines(payload.signal, [before, after]),
            _ => Vec::new(),
        };
        Self {
            domain: payload.domain.clone(),
            signal: payload.signal,
            url: payload.url.clone(),
            document: checks[1].document(),
            before: checks[0].into(),
            after: checks[1].into(),
            meaning: differences(&before, &after),
            lines,
        }
    }

    /// Whether more than comments, spacing or order changed.
    pub(crate) fn is_in_meaning(&self) -> bool {
        !self.meaning.is_empty()
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (before, after) = (self.before.observed_at, self.after.observed_at);
        writeln!(f, "{} {}, between {before} and {after}", self.domain, self.document)?;
        for difference in &self.meaning {
            writeln!(f, "  {}", printable(&difference.to_string()))?;
        }
        if !self.is_in_meaning() {
            writeln!(f, "  no change in meaning")?;
        }
        self.lines.iter().try_for_each(|line| writeln!(f, "    {}", printable(line)))
    }
}

/// The body with line feeds for line ends. Licences are often served as one long line.
fn text(signal: Signal, version: &Version) -> String {
    let text = version.text.replace("\r\n", "\n").replace('\r', "\n");
    if signal == Signal::Rsl { text.replace("><", ">\n<") } else { text }
}

fn changed_lines(signal: Signal, versions: [&Version; 2]) -> Vec<String> {
    let texts = versions.map(|version| text(signal, version));
    let [before, after] = texts.each_ref().map(|text| text.lines().collect::<Vec<_>>());
    let deadline = Some(Instant::now() + DIFF_PATIENCE);
    let steps = capture_diff_slices_deadline(Algorithm::Myers, &before, &after, deadline);
    let mut lines = Vec::new();
    for hunk in group_diff_ops(steps, CONTEXT_LINES) {
        if !lines.is_empty() {
            lines.push("…".to_owned());
        }
        for (tag, old, new) in hunk.iter().map(|step| step.as_tag_tuple()) {
            if tag == DiffTag::Equal {
                lines.extend(marked(' ', &before[old]));
            } else {
                lines.extend(marked('-', &before[old]).chain(marked('+', &after[new])));
            }
        }
    }
    if lines.len() > MOST_LINES {
        let more = lines.len() - MOST_LINES;
        lines.truncate(MOST_LINES);
        lines.push(format!("… and {more} more; the two artifacts have them all"));
    }
    lines
}

fn marked<'a>(mark: char, lines: &'a [&'a str]) -> impl Iterator<Item = String> {
    lines.iter().map(move |line| {
        let cut = if line.len() > LONGEST_LINE { "…" } else { "" };
        format!("{mark} {}{cut}", head(line, LONGEST_LINE))
    })
}
