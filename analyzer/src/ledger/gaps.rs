//! The watched documents of which nothing clear is known any more. A change there raises no alarm.

use anyhow::Result;
use jiff::SignedDuration;
use wmrw_shared::base::text::printable;
use wmrw_shared::base::time::Time;
use wmrw_shared::input::list;

use super::Ledger;
use super::event::Signal;
use super::last_checks::{Standing, last_checks};
use super::stamps::Stamps;
use super::timeline::{Check, Timelines, timelines};

/// A line for each document of the last run's list that has had no clear answer for `days`.
pub(crate) fn gaps(ledger: &Ledger, now: Time, days: u32) -> Result<Vec<String>> {
    let (opt_outs, known) = (ledger.opt_outs()?, ledger.domains()?);
    let stamps = Stamps::readable(&ledger.dir)?;
    let patience = SignedDuration::from_hours(24 * i64::from(days));
    let is_old = |check: &Check| {
        now.timestamp().duration_since(check.payload.observed_at.timestamp()) > patience
    };
    let mut lines = Vec::new();
    for site in list::read(&ledger.dir.sample())?.sites {
        let (domain, name) = (&site.domain, printable(&site.domain));
        if opt_outs.covers(domain) {
            continue;
        }
        let timelines = match known.binary_search(domain) {
            Ok(_) => timelines(ledger, domain, &stamps)?,
            Err(_) => Timelines::new(),
        };
        let Ok(standing) = last_checks(&timelines, now, |it| it.false_time.is_none()) else {
            lines.push(format!("{name} has no check up to now"));
            continue;
        };
        for standing in standing.iter().filter(|it| is_watched(it)) {
            let Standing { document, last, .. } = standing;
            let clear = standing.checks().find(|check| check.is_clear());
            let since = clear.unwrap_or(&timelines[document][0]);
            if !is_old(since) {
                continue;
            }
            let why = match is_old(last) {
                true => format!("it was last checked at {}", last.payload.observed_at),
                false => format!("it is {}", last.outcome()),
            };
            let since = since.payload.observed_at;
            lines.push(format!("{name} {document} has had no clear answer since {since}: {why}"));
            // The others follow from it.
            if document.signal == Signal::RobotsTxt {
                break;
            }
        }
    }
    Ok(lines)
}

/// Any other document than robots.txt counts once it has had a clear answer, and unless the site
/// keeps us from it, which is a change. Many sites answer every unknown path with a page.
fn is_watched(standing: &Standing) -> bool {
    standing.document.signal == Signal::RobotsTxt
        || (standing.last_clear.is_some() && !standing.last.is_barred())
}
