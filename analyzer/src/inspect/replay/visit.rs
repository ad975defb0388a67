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
use wmrw_shared::store::archive::{Damage, Entry, Original, WarcFile, is_response};

use super::cdxj::Capture;

/// A visit that converts to more than this waits for its turn on disk. Up to 128 wait at once.
const IN_MEMORY: usize = 256 << 10;

/// What is known of a visit's converted records.
#[derive(Default)]
pub(super) struct Converted {
    /// Each response and revisit, with its range among the converted records.
    pub(super) captures: Vec<(Capture, Range<u64>)>,
    /// These are not among them: what they become depends on earlier visits.
    pub(super) not_modified: Vec<NotModified>,
    /// For each response with a whole body, the record that holds it, which a later 304 may confirm.
    pub(super) bodies: HashMap<String, Original>,
    /// A line for the list of pages.
    pub(super) page: Option<String>,
    /// Responses of opted-out hosts.
    pub(super) withheld: u64,
}

/// A 304.
pub(super) struct NotModified {
    id: String,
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
    done: Converted,
    /// Bodies that were left out with their records. A revisit by another host takes one over.
    orphans: HashMap<String, Vec<u8>>,
}

/// Gives the records, a gzip member each.
pub(super) fn convert(
    file: &WarcFile,
    entry: &Entry,
    opt_outs: &OptOuts,
    scratch: &Path,
) -> io::Result<Result<(SpooledTempFile, Converted), Damage>> {
    let mut converter = Converter {
        opt_outs,
        writer: Writer::new(tempfile::spooled_tempfile_in(IN_MEMORY, scratch), Codec::Gzip),
        failure: None,
        done: Converted::default(),
        orphans: HashMap::new(),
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
        let is_response = is_response(record);
        if self.is_opted_out(&url) {
            self.done.withheld += u64::from(is_response);
            if let Some(body) = Original::of(record) {
                self.orphans.insert(body.id, record.http().body().to_vec());
            }
            return Ok(());
        }
        let (copy, block) = (NewRecord::like(record), record.block());
        if !is_response {
            self.write(&copy, &[block], None);
            return Ok(());
        }
        let (Some(capture), Some(id)) = (Capture::of(record, &url), record.id()) else {
            return Err("the record holds no HTTP response");
        };
        if record.kind() == "revisit" {
            let body = self.add_revisit(record, capture);
            self.done
                .bodies
                .insert(id.into(), body.ok_or("the revisit refers to a body that is not there")?);
        } else if capture.is_not_modified() {
            let (id, block) = (id.into(), block.to_vec());
            let response = NotModified { id, record: copy, block, capture, confirms: None };
            self.done.not_modified.push(response);
        } else {
            self.done.bodies.extend(Original::of(record).map(|body| (id.into(), body)));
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
            self.done.bodies.insert(refers_to.into(), own.clone());
            return Some(own);
        }
        let original =
            self.done.bodies.get(refers_to).filter(|it| it.payload == own.payload)?.clone();
        self.write(&original.repeated_by(copy), &[head], Some(capture.into_revisit()));
        Some(original)
    }

    fn write(&mut self, record: &NewRecord, block: &[&[u8]], capture: Option<Capture>) {
        match self.writer.write(record, block) {
            Ok(start) => {
                self.done.captures.extend(capture.map(|it| (it, start..self.writer.position())))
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

    fn finish(mut self, visit: &Visit) -> io::Result<(SpooledTempFile, Converted)> {
        self.failure.take().map_or(Ok(()), Err)?;
        self.done.page = self.page(visit);
        for response in &mut self.done.not_modified {
            response.confirms = visit.all_requests().find_map(|request| {
                let fetch = request.fetch()?;
                let is_it = fetch.hops.last()?.wire.as_ref()?.record_id == response.id;
                fetch.revalidates.clone().filter(|_| is_it)
            });
        }
        // No other profile sends conditional requests.
        if visit.profile != Profile::Ledger {
            self.done.bodies.clear();
        }
        let mut members = self.writer.into_inner();
        members.rewind()?;
        Ok((members, self.done))
    }
}
