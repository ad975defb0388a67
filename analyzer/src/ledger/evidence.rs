//! Holds the archive to its digests, and the events to the visits that they were made of.

use anyhow::{Result, bail};
use wmrw_shared::model::visit::Status;
use wmrw_shared::store::archive::{Entry, Index, WarcFile};

use super::Ledger;
use super::damage::Broken;
use super::event::Payload;
use super::payload::Seen;
use super::timeline::Check;
use super::visits::{VisitReader, position};
use crate::parallel::map_in_order;

/// As `analyzer archive check`. The first damage is the error.
pub(super) fn check_archive(index: &Index) -> Result<()> {
    map_in_order(None, index.files().iter(), WarcFile::check, |checked| {
        if let Some(damage) = checked?.damage.first() {
            bail!(Broken(format!(
                "the archive is damaged: {damage}; `analyzer archive check` lists all damage"
            )));
        }
        Ok(())
    })
}

/// Holds the `checks` of one visit to that visit among the domain's `entries`. Returns `false` if
/// an opt-out has taken it from the archive.
pub(super) fn check_visit(
    ledger: &Ledger,
    checks: &[Check],
    entries: &[Entry],
    reader: &mut VisitReader,
) -> Result<bool> {
    let first = &checks[0];
    let fault = |cause: String| Broken::at(&first.event, cause);
    let position = position(entries, &first.event.visit)
        .ok_or_else(|| fault("the archive does not have its visit; restore `archive/`".into()))?;
    // The purge of release 1.0.0 left the events whole, and the opt-out may be withdrawn by now.
    if entries[position].status == Status::Excluded
        && (first.payload.records_sha256.is_none()
            || ledger.opt_outs()?.covers(&first.event.domain))
    {
        return Ok(false);
    }
    let seen = reader.read(entries, position);
    let seen = seen.map_err(|error| fault(format!("its visit cannot be read: {error:#}")))?;
    if seen.len() != checks.len() {
        let (there, here) = (seen.len(), checks.len());
        bail!(fault(format!("its visit makes {there} events, and the ledger has {here} of it")));
    }
    for (check, seen) in checks.iter().zip(&seen) {
        let stored: Payload = serde_json::from_str(&ledger.event(check.event.id)?.payload)?;
        if let Some(field) = disagreement(&stored, seen) {
            let cause = format!("its {field} is not that of its visit in the archive");
            bail!(Broken::at(&check.event, cause));
        }
    }
    Ok(true)
}

/// The first field of `stored` that the archive contradicts.
fn disagreement(stored: &Payload, seen: &Seen) -> Option<&'static str> {
    let (again, body) = (&seen.payload, seen.body.as_ref().map(|body| &body.sha256));
    let agrees = |stored: &Option<String>, found| stored.is_none() || stored.as_ref() == found;
    let facts = [
        ("signal", stored.signal == again.signal),
        ("observedAt", stored.observed_at == again.observed_at),
        ("warcRecordId", stored.warc_record_id == again.warc_record_id),
        ("recordsSha256", agrees(&stored.records_sha256, again.records_sha256.as_ref())),
        ("httpStatus", stored.http_status == again.http_status),
        ("remoteIp", stored.remote_ip == again.remote_ip),
        ("certificateSha256", stored.certificate_sha256 == again.certificate_sha256),
        ("artifactSha256", agrees(&stored.artifact_sha256, body)),
    ];
    // Another release or codebook may read the same answer otherwise.
    let is_read_alike =
        stored.parser_version == again.parser_version && stored.records_sha256.is_some();
    let readings = [
        ("url", stored.url == again.url && stored.final_url == again.final_url),
        ("state", stored.state == again.state),
        ("parsed", stored.parsed == again.parsed),
        ("crawlerPrice", stored.crawler_price == again.crawler_price),
    ];
    let mut all = facts.into_iter().chain(readings.into_iter().filter(|_| is_read_alike));
    all.find(|(_, agrees)| !agrees).map(|(field, _)| field)
}
