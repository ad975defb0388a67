//! One visit as replay tools need it: gzipped, with standard revisits, and without the commit mark
//! or anything that an opted-out host answered.

use std::collections::HashMap;
use std::io::{self, Seek};
use std::ops::Range;
use std::path::Path;

use serde_json::json;
use tempfile::SpooledTempFile;
use url::Url;
use warc_like::{Codec, NewRecord, Record, Writer};
use wmrw_shared::input::opt_out::OptOuts;
use wmrw_shared::model::probe_id::{HOME_HTML, LLMS_TXT, ROBOTS_TXT};
use wmrw_shared::model::profile::Profile;
use wmrw_shared::model::visit::Visit;
use wmrw_shared::store::archive::{Damage, Entry, Original, WarcFile};

use super::cdxj::Capture;

/// A visit that converts to more than this waits for its turn on disk.
const IN_MEMORY: usize = 4 << 20;

pub(super) struct Converted {
    /// The records, a gzip member each.
    pub(super) members: SpooledTempFile,
    /// Each response and revisit, with its place in `members`.
    pub(super) captures: Vec<(Capture, Range<u64>)>,
    /// These are not in `members`: what they become depends on earlier visits.
    pub(super) not_modified: Vec<NotModified>,
    /// The bodies that a later 304 may confirm, by the id of the response that got them.
    pub(super) bodies: HashMap<String, Original>,
    /// A line for the list of pages.
    pub(super) page: Option<String>,
    /// Responses of opted-out hosts.
    pub(super) withheld: u64,
}

/// A 304.
pub(super) struct NotModified {
    pub(super) record: NewRecord,
    pub(super) block: Vec<u8>,
    pub(super) capture: Capture,
    /// The earlier response that it confirms.
    pub(super) confirms: Option<String>,
}

struct Converter<'a> {
    opt_outs: &'a OptOuts,
    writer: Writer<SpooledTempFile>,
    /// A failure to write, which is not the archive's fault.
    failure: Option<io::Error>,
    captures: Vec<(Capture, Range<u64>)>,
    not_modified: Vec<NotModified>,
    /// The ids of `not_modified`.
    not_modified_ids: Vec<String>,
    /// For each response with a whole body, the record of the export that holds it.
    bodies: HashMap<String, Original>,
    /// Bodies that were left out with their records. A revisit by another host takes one over.
    orphans: HashMap<String, Vec<u8>>,
    withheld: u64,
}

pub(super) fn convert(
    file: &WarcFile,
    entry: &Entry,
    opt_outs: &OptOuts,
    scratch: &Path,
) -> io::Result<Result<Converted, Damage>> {
    let mut converter = Converter {
        opt_outs,
        writer: Writer::new(tempfile::spooled_tempfile_in(IN_MEMORY, scratch), Codec::Gzip),
        failure: None,
        captures: Vec::new(),
        not_modified: Vec::new(),
        not_modified_ids: Vec::new(),
        bodies: HashMap::new(),
        orphans: HashMap::new(),
        withheld: 0,
    };
    match file.read_records(entry, |record| converter.add(record)) {
        Ok(visit) => converter.finish(&visit).map(Ok),
        Err(damage) => Ok(Err(damage)),
    }
}

impl Converter<'_> {
    fn add(&mut self, record: &Record<'_>) -> Result<(), &'static str> {
        // The copy gets a new block digest, which must not vouch for altered bytes.
        if !record.is_whole() || record.verify().is_err() {
            return Err("the record does not match its digest");
        }
        let url = record.target_uri().and_then(|uri| Url::parse(uri).ok());
        let url = url.ok_or("the record names no URL")?;
        let is_answer = matches!(record.kind(), "response" | "revisit");
        if self.is_opted_out(&url) {
            self.withheld += u64::from(is_answer);
            if let Some(body) = Original::of(record) {
                self.orphans.insert(body.id, record.http().body().to_vec());
            }
            return Ok(());
        }
        let (copy, block) = (NewRecord::like(record), record.block());
        if !is_answer {
            self.write(&copy, &[block], None);
            return Ok(());
        }
        let (Some(capture), Some(id)) = (Capture::of(record, &url), record.id()) else {
            return Err("the record holds no HTTP response");
        };
        if record.kind() == "revisit" {
            let body = self.add_revisit(record, capture);
            self.bodies
                .insert(id.into(), body.ok_or("the revisit refers to a body that is not there")?);
        } else if capture.is_not_modified() {
            let block = block.to_vec();
            self.not_modified.push(NotModified { record: copy, block, capture, confirms: None });
            self.not_modified_ids.push(id.into());
        } else {
            self.bodies.extend(Original::of(record).map(|body| (id.into(), body)));
            self.write(&copy, &[block], Some(capture));
        }
        Ok(())
    }

    /// Returns the record that holds the revisit's body in the export.
    fn add_revisit(&mut self, record: &Record<'_>, capture: Capture) -> Option<Original> {
        let (refers_to, own) = (record.field("WARC-Refers-To")?, Original::at(record)?);
        let (copy, head) = (NewRecord::like(record), record.block());
        if let Some(body) = self.orphans.remove(refers_to).filter(|it| own.payload.matches(it)) {
            self.write(&own.held_by(copy), &[head, &body], Some(capture));
            self.bodies.insert(refers_to.into(), own.clone());
            return Some(own);
        }
        let original = self.bodies.get(refers_to).filter(|it| it.payload == own.payload)?.clone();
        self.write(&original.repeated_by(copy), &[head], Some(capture.into_revisit()));
        Some(original)
    }

    fn write(&mut self, record: &NewRecord, block: &[&[u8]], capture: Option<Capture>) {
        match self.writer.write(record, block) {
            Ok(start) => {
                self.captures.extend(capture.map(|it| (it, start..self.writer.position())))
            }
            Err(error) => self.failure = Some(error),
        }
    }

    fn is_opted_out(&self, url: &Url) -> bool {
        url.host_str().is_some_and(|host| self.opt_outs.covers(host))
    }

    /// The home page, or where none was served the first file that was.
    fn page(&self, visit: &Visit) -> Option<String> {
        [HOME_HTML, ROBOTS_TXT, LLMS_TXT].into_iter().find_map(|probe| {
            let fetch = visit.request(probe)?.fetch()?;
            let hop = fetch.hops.last()?;
            let is_served = (200..300).contains(&hop.status?) || fetch.revalidates.is_some();
            let is_exported = !self.is_opted_out(&hop.url.parse().ok()?);
            let id = hop.wire.as_ref()?.record_id.trim_matches(['<', '>']);
            let (url, time, title) = (&hop.url, hop.started_at, &visit.site.domain);
            (is_served && is_exported)
                .then(|| json!({"id": id, "url": url, "ts": time, "title": title}).to_string())
        })
    }

    fn finish(mut self, visit: &Visit) -> io::Result<Converted> {
        self.failure.take().map_or(Ok(()), Err)?;
        let page = self.page(visit);
        for (answer, id) in self.not_modified.iter_mut().zip(&self.not_modified_ids) {
            answer.confirms = visit.all_requests().find_map(|request| {
                let fetch = request.fetch()?;
                let is_it = fetch.hops.last()?.wire.as_ref()?.record_id == *id;
                fetch.revalidates.clone().filter(|_| is_it)
            });
        }
        let Self { writer, captures, not_modified, mut bodies, withheld, .. } = self;
        // No other profile sends conditional requests.
        if visit.profile != Profile::Ledger {
            bodies.clear();
        }
        let mut members = writer.into_inner();
        members.rewind()?;
        Ok(Converted { members, captures, not_modified, bodies, page, withheld })
    }
}
