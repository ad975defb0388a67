//! One visit read back from the archive.

use std::collections::HashMap;
use std::ops::Range;

use warc_like::{Digest, Fault, Reader, Record};

use super::scan::damage_at;
use super::{Damage, Entry, Location, WarcFile, format};
use crate::response::Response;
use crate::visit::{Hop, Visit};

/// A visit with all that the site answered.
#[derive(Clone, Debug)]
pub struct ArchivedSite {
    /// The commit mark.
    pub visit: Visit,
    responses: Responses,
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
        Self { visit, responses: Responses(responses.into_iter().map(stored).collect()) }
    }

    /// What `hop` answered, as it was received. `None` if it got no answer, or after a purge.
    pub fn response(&self, hop: &Hop) -> Option<&Response> {
        self.responses.of(hop)
    }

    /// The SHA-256 that the archive has for the body of `hop`'s response, still content-encoded.
    /// It tells equal bodies apart from others, and spares hashing one that has no encoding.
    pub fn body_sha256(&self, hop: &Hop) -> Option<[u8; 32]> {
        match self.responses.stored(hop)?.payload? {
            Digest::Sha256(digest) => Some(digest),
            _ => None,
        }
    }

    /// Whether every response that the mark speaks of is there.
    fn is_complete(&self) -> bool {
        let fetches = self.visit.all_requests().filter_map(|it| it.fetch());
        let mut hops = fetches.flat_map(|fetch| &fetch.hops);
        self.visit.purged || hops.all(|hop| hop.wire.is_none() || self.response(hop).is_some())
    }
}

impl WarcFile {
    /// Reads one of the file's visits.
    pub fn read(&self, entry: &Entry) -> Result<ArchivedSite, Damage> {
        let Location { file, offset, .. } = &entry.location;
        tracing::debug!(site = entry.domain, %file, offset, "reading a visit");
        self.read_site(entry).map_err(|mut damage| {
            damage.add_site(&entry.domain);
            damage
        })
    }

    fn read_site(&self, entry: &Entry) -> Result<ArchivedSite, Damage> {
        let mut reader = self.reader(entry.location.range())?;
        let mut responses = Responses(HashMap::with_capacity(32));
        while let Some(record) = reader.next_record() {
            let record = record.map_err(|mut error| {
                // Only the site's own bytes were read, so they can end where the file does not.
                let goes_on = self.size().is_ok_and(|size| size > entry.location.range().end);
                if goes_on && matches!(error.fault, Fault::Cut) {
                    error.fault = Fault::Malformed("the record runs past the end of its site");
                }
                error
            })?;
            let damage = |cause: &str| damage_at(&self.path, &record, cause);
            if format::committed_records(&record).is_none() {
                responses.add(&record).map_err(damage)?;
                continue;
            }
            let visit = format::parse_mark(record.block()).map_err(|it| damage(&it.to_string()))?;
            let site = ArchivedSite { visit, responses };
            if site.visit.site.domain != entry.domain {
                return Err(damage("the index has another site here"));
            }
            if !site.is_complete() {
                return Err(damage("the commit mark names a response that is not there"));
            }
            return Ok(site);
        }
        let offset = Some(entry.location.offset);
        Err(Damage::new(&self.path, offset, "the site has no commit mark"))
    }

    pub(super) fn reader(&self, range: Range<u64>) -> Result<Reader<std::fs::File>, Damage> {
        let source = (self.open()).map_err(|error| Damage::new(&self.path, None, error))?;
        Ok(Reader::with_range(source, &self.path, range)?)
    }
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
        let kind = record.kind();
        if !matches!(kind, "response" | "revisit") {
            return Ok(());
        }
        let (Some(id), Some(mut response), true) =
            (record.id(), format::received_response(record), record.is_whole())
        else {
            return Err("the record holds no HTTP response");
        };
        let payload = record.field("WARC-Payload-Digest").and_then(Digest::parse);
        if kind == "revisit" {
            let original = (record.field("WARC-Refers-To").and_then(|id| self.0.get(id)))
                .filter(|original| original.payload == payload)
                .ok_or("the revisit refers to a body that is not there")?;
            response.body.clone_from(&original.response.body);
        }
        self.0.insert(id.to_owned(), Stored { response, payload });
        Ok(())
    }
}
