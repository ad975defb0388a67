//! One visit read back from the archive.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use warc_like::{Digest, Fault, Reader, Record};

use super::{Damage, Entry, Location, WarcFile, format};
use crate::base::memory::Claim;
use crate::http::session_id;
use crate::model::profile::{MAX_BODY_CAP, Profile};
use crate::model::response::Response;
use crate::model::visit::{Fetch, Hop, Visit};

/// A visit with more is read twice, first for its commit mark. With every redirect at the cap,
/// it would hold 350 MB.
const WHOLE_VISIT_BYTES: usize = 16 << 20;

/// A visit with what the site answered.
#[derive(Clone, Debug)]
pub struct ArchivedSite {
    /// The commit mark.
    pub visit: Visit,
    body_cap: usize,
    responses: Responses,
    _claim: Arc<Claim>,
}

/// By `WARC-Record-ID`.
#[derive(Clone, Debug, Default)]
pub(super) struct Responses(HashMap<String, Stored>);

#[derive(Clone, Debug)]
struct Stored {
    response: Response,
    payload: Option<Digest>,
}

impl ArchivedSite {
    /// A site that was not read from a file, with each response under its record's id.
    pub fn new(visit: Visit, responses: impl IntoIterator<Item = (String, Response)>) -> Self {
        let payload = None;
        let stored = |(id, response)| (id, Stored { response, payload });
        let responses = Responses(responses.into_iter().map(stored).collect());
        Self { body_cap: stated_cap(&visit), visit, responses, _claim: Arc::default() }
    }

    /// The cap that its bodies were collected with, and are to be decoded with.
    pub fn body_cap(&self) -> usize {
        self.body_cap
    }

    /// What `hop` answered, as it was received. `None` if it got no answer, or after a purge.
    /// For a hop that is not the last of a probe, use [`WarcFile::read_hop`].
    pub fn response(&self, hop: &Hop) -> Option<&Response> {
        self.responses.of(hop)
    }

    /// The last hop's response or, after a 304, the one that [`Self::add_confirmed`] was given.
    pub fn final_response(&self, fetch: &Fetch) -> Option<&Response> {
        let confirmed = fetch.revalidates.as_ref().and_then(|id| self.responses.0.get(id));
        confirmed.map(|stored| &stored.response).or_else(|| self.response(fetch.hops.last()?))
    }

    /// Adds the response in an earlier visit's record `id`, which a 304 of this visit confirmed.
    pub fn add_confirmed(&mut self, id: String, response: Response) {
        self.responses.0.insert(id, Stored { response, payload: None });
    }

    /// The SHA-256 that the archive has for the body of `hop`'s response, still content-encoded.
    /// It tells equal bodies apart from others, and spares hashing one that has no encoding.
    pub fn body_sha256(&self, hop: &Hop) -> Option<[u8; 32]> {
        match self.responses.stored(hop)?.payload? {
            Digest::Sha256(digest) => Some(digest),
            _ => None,
        }
    }
}

/// Only a visit of release 1.0.0 states none, and these were its caps.
fn stated_cap(visit: &Visit) -> usize {
    let then = if visit.profile == Profile::Ledger { 512 * 1024 } else { 1_000_000 };
    visit.body_cap.unwrap_or(then).min(MAX_BODY_CAP)
}

/// Whether every response that the mark speaks of is among `response_ids`.
fn is_complete(visit: &Visit, response_ids: &HashSet<String>) -> bool {
    let hops = visit.all_requests().filter_map(|it| it.fetch()).flat_map(|fetch| &fetch.hops);
    visit.purged
        || hops.flat_map(|hop| &hop.wire).all(|wire| response_ids.contains(&wire.record_id))
}

/// Whether a record holds a response, with its body or as a revisit.
pub fn is_response(record: &Record<'_>) -> bool {
    matches!(record.kind(), "response" | "revisit")
}

impl WarcFile {
    pub(crate) fn body_cap(&self, visit: &Visit) -> usize {
        self.body_cap.unwrap_or_else(|| stated_cap(visit))
    }

    /// Reads one of the file's visits, with at least the last response to each probe.
    pub fn read(&self, entry: &Entry) -> Result<ArchivedSite, Damage> {
        self.read_keeping(entry, |visit| {
            let last_hops = visit.requests.iter().filter_map(|it| it.fetch()?.hops.last());
            last_hops.filter_map(record_id).collect()
        })
    }

    /// The response to any hop of a visit that [`Self::read`] gave.
    pub fn read_hop(&self, entry: &Entry, hop: &Hop) -> Result<Option<Response>, Damage> {
        let site = self.read_keeping(entry, |_| record_id(hop).into_iter().collect())?;
        Ok(site.response(hop).cloned())
    }

    fn read_keeping(
        &self,
        entry: &Entry,
        wanted: impl FnOnce(&Visit) -> HashSet<String>,
    ) -> Result<ArchivedSite, Damage> {
        let (mut bytes, mut originals) = (0, HashMap::new());
        let site = self.read_site(entry, |id, record| {
            if let Some(original) = record.field("WARC-Refers-To") {
                originals.insert(id.to_owned(), original.to_owned());
            }
            bytes += record.block().len();
            bytes <= WHOLE_VISIT_BYTES
        })?;
        if bytes <= WHOLE_VISIT_BYTES {
            return Ok(site);
        }
        let mut wanted = wanted(&site.visit);
        drop(site);
        originals.retain(|revisit, _| wanted.contains(revisit));
        wanted.extend(originals.into_values());
        self.read_site(entry, |id, _| wanted.contains(id))
    }

    /// Checks every response, and holds those that it is told to `keep`.
    fn read_site(
        &self,
        entry: &Entry,
        mut keep: impl FnMut(&str, &Record<'_>) -> bool,
    ) -> Result<ArchivedSite, Damage> {
        let (mut claim, mut left_out) = (Claim::default(), Vec::new());
        let mut responses = Responses(HashMap::with_capacity(32));
        let (mut visit, mark_bytes) = self.read_to_the_mark(entry, |record| {
            responses.add(record)?;
            let id = record.id().unwrap_or_default();
            match responses.0.get_mut(id) {
                Some(_) if keep(id, record) => claim.grow(record.block().len()),
                Some(stored) => {
                    stored.response = Response::default();
                    left_out.push(id.to_owned());
                }
                None => {}
            }
            Ok(())
        })?;
        // The visit, and a record's copy of it.
        claim.grow(2 * mark_bytes);
        left_out.iter().for_each(|id| drop(responses.0.remove(id)));
        visit.urls_mut().for_each(session_id::redact_text);
        Ok(ArchivedSite {
            body_cap: self.body_cap(&visit),
            visit,
            responses,
            _claim: Arc::new(claim),
        })
    }

    /// Shows `each` the records of a visit, one at a time, and returns its commit mark. An error
    /// from `each` says how that record is damaged.
    pub fn read_records(
        &self,
        entry: &Entry,
        each: impl FnMut(&Record<'_>) -> Result<(), &'static str>,
    ) -> Result<Visit, Damage> {
        self.read_to_the_mark(entry, each).map(|(visit, _)| visit)
    }

    /// As [`Self::read_records`], with the mark's size.
    fn read_to_the_mark(
        &self,
        entry: &Entry,
        mut each: impl FnMut(&Record<'_>) -> Result<(), &'static str>,
    ) -> Result<(Visit, usize), Damage> {
        let Location { file, offset, .. } = &entry.location;
        tracing::debug!(site = entry.domain, %file, offset, "reading a visit");
        let mut read = || {
            let mut reader = self.reader(entry.location.range())?;
            let mut response_ids = HashSet::with_capacity(32);
            while let Some(record) = reader.next_record() {
                let record = record.map_err(|error| self.within_the_site(error, entry))?;
                let damage = |cause: &str| Damage::in_record(&self.path, &record, cause);
                if format::committed_records(&record).is_none() {
                    each(&record).map_err(damage)?;
                    response_ids
                        .extend(record.id().filter(|_| is_response(&record)).map(String::from));
                    continue;
                }
                let visit =
                    format::parse_mark(record.block()).map_err(|it| damage(&it.to_string()))?;
                if visit.site.domain != entry.domain {
                    return Err(damage("the index has another site here"));
                }
                if !is_complete(&visit, &response_ids) {
                    return Err(damage("the commit mark names a response that is not there"));
                }
                return Ok((visit, record.block().len()));
            }
            Err(Damage::new(&self.path, Some(*offset), "the site has no commit mark"))
        };
        read().map_err(|mut damage| {
            damage.add_site(&entry.domain);
            damage
        })
    }

    /// Only the site's own bytes were read, so they can end where the file does not.
    fn within_the_site(&self, mut error: warc_like::Error, entry: &Entry) -> warc_like::Error {
        let goes_on = self.size().is_ok_and(|size| size > Some(entry.location.range().end));
        if goes_on && matches!(error.fault, Fault::Cut) {
            error.fault = Fault::Malformed("the record runs past the end of its site");
        }
        error
    }

    pub(super) fn reader(&self, range: Range<u64>) -> Result<Reader<std::fs::File>, Damage> {
        let source = (self.open()).map_err(|error| Damage::new(&self.path, None, error))?;
        Ok(Reader::with_range(source, &self.path, range)?)
    }
}

fn record_id(hop: &Hop) -> Option<String> {
    Some(hop.wire.as_ref()?.record_id.clone())
}

impl Responses {
    pub(super) fn of(&self, hop: &Hop) -> Option<&Response> {
        Some(&self.stored(hop)?.response)
    }

    fn stored(&self, hop: &Hop) -> Option<&Stored> {
        self.0.get(&hop.wire.as_ref()?.record_id)
    }

    /// Takes in the next record of a visit.
    pub(super) fn add(&mut self, record: &Record<'_>) -> Result<(), &'static str> {
        if !is_response(record) {
            return Ok(());
        }
        let (Some(id), Some(mut response), true) =
            (record.id(), format::received_response(record), record.is_whole())
        else {
            return Err("the record holds no HTTP response");
        };
        let payload = record.field("WARC-Payload-Digest").and_then(Digest::parse);
        if record.kind() == "revisit" {
            let original = (record.field("WARC-Refers-To").and_then(|id| self.0.get(id)))
                .filter(|original| original.payload == payload)
                .ok_or("the revisit refers to a body that is not there")?;
            response.body.clone_from(&original.response.body);
        }
        self.0.insert(id.to_owned(), Stored { response, payload });
        Ok(())
    }
}
