//! A domain's timeline for people, with runs of unchanged observations folded.

use std::io::{self, Write};

use anyhow::Result;
use wmrw_shared::base::text::{counted, printable};
use wmrw_shared::codebook::Codebook;

use super::timeline::{Check, Version, differences, timelines};
use super::{Ledger, NOTICE};

/// Lines of meaning under one run. `changes` shows them all.
const MOST_DETAILS: usize = 12;

/// Writes what `domain` published, document by document.
pub(crate) fn history(
    ledger: &Ledger,
    domain: &str,
    codebook: &Codebook,
    out: &mut impl Write,
) -> Result<()> {
    let timelines = timelines(ledger, domain)?;
    let opted_out = ledger.opt_outs()?.covers(domain);
    let note = if opted_out { " (opted out: not for publication)" } else { "" };
    writeln!(out, "{}{note}", printable(domain))?;
    for (document, checks) in &timelines {
        writeln!(out, "\n{document}")?;
        let mut last_clear: Option<(&Check, io::Result<Version>)> = None;
        for run in checks.chunk_by(is_unchanged) {
            let first = &run[0];
            writeln!(out, "  {}  {}", period(run), first.outcome())?;
            let artifact = &first.payload.artifact_sha256;
            let is_known = last_clear
                .as_ref()
                .is_some_and(|(last, _)| last.payload.artifact_sha256 == *artifact);
            if !first.payload.state.is_clear() || is_known {
                continue;
            }
            let version = Version::of(&first.payload, ledger, codebook);
            let details = details(last_clear.as_ref().map(|(_, version)| version), &version);
            for detail in details.iter().take(MOST_DETAILS) {
                writeln!(out, "      {}", printable(detail))?;
            }
            if details.len() > MOST_DETAILS {
                writeln!(out, "      and {} more", details.len() - MOST_DETAILS)?;
            }
            last_clear = Some((first, version));
        }
    }
    Ok(writeln!(out, "\n{NOTICE}")?)
}

/// A run never spans a visit in which the document was not linked.
fn is_unchanged(earlier: &Check, later: &Check) -> bool {
    later.nth_visit == earlier.nth_visit + 1
        && later.payload.artifact_sha256 == earlier.payload.artifact_sha256
        && later.payload.url == earlier.payload.url
        && later.outcome() == earlier.outcome()
}

fn period(run: &[Check]) -> String {
    let time = |check: &Check| check.payload.observed_at.to_string();
    let checks = counted(run.len() as u64, "check");
    match run {
        [first, .., last] => format!("{} to {}  {checks:<8}", time(first), time(last)),
        _ => format!("{:<52}  {checks:<8}", time(&run[0])),
    }
}

fn details(before: Option<&io::Result<Version>>, now: &io::Result<Version>) -> Vec<String> {
    match (before, now) {
        (Some(before), _) => match differences(before, now).as_slice() {
            [] => vec!["no change in meaning".to_owned()],
            found => found.iter().map(ToString::to_string).collect(),
        },
        (None, Ok(now)) if now.is_published => now.meaning.outline(),
        (None, Ok(_)) => Vec::new(),
        (None, Err(lost)) => vec![lost.to_string()],
    }
}
