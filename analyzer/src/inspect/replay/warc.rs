//! The one WARC file of an export.

use std::io::{self, Write};
use std::path::Path;

use anyhow::Result;
use tempfile::SpooledTempFile;
use warc_like::{Codec, NewRecord, RecordId, Writer};
use wmrw_shared::base::time::Time;
use wmrw_shared::input::opt_out::OptOuts;
use wmrw_shared::store::archive::{Damage, Index};
use wmrw_shared::store::derived::{MAKER, MAKER_FIELD};

use super::catalog::Catalog;
use super::visit::{Converted, NotModified, convert};
use crate::parallel::map_in_order;

/// What an export holds, and what it lacks.
#[derive(Default)]
pub(crate) struct Exported {
    /// Visits with at least one response.
    pub(crate) visits: u64,
    pub(crate) responses: u64,
    pub(crate) opted_out_visits: u64,
    /// Responses that opted-out hosts gave in other sites' visits.
    pub(crate) opted_out_responses: u64,
    pub(crate) purged_visits: u64,
    pub(crate) damage: Vec<Damage>,
}

struct Joiner<'a> {
    sink: &'a mut dyn Write,
    position: u64,
    catalog: &'a Catalog,
    exported: Exported,
}

pub(super) fn write(
    index: &Index,
    opt_outs: &OptOuts,
    scratch: &Path,
    sink: &mut dyn Write,
    catalog: &Catalog,
    mut progress: impl FnMut(u64, u64),
) -> Result<Exported> {
    let mut joiner = Joiner { sink, position: 0, catalog, exported: Exported::default() };
    joiner.add_warcinfo()?;
    let files = index.files();
    for (done, file) in (0..).zip(files) {
        let (mut entries, damage) = file.entries()?;
        let exported = &mut joiner.exported;
        exported.damage.extend(damage);
        let opted_out = entries.extract_if(.., |entry| opt_outs.covers(&entry.domain));
        exported.opted_out_visits += opted_out.count() as u64;
        exported.purged_visits += entries.extract_if(.., |entry| entry.purged).count() as u64;
        let work = |entry| convert(file, entry, opt_outs, scratch);
        map_in_order(None, entries.iter(), work, |converted| {
            progress(done, files.len() as u64);
            match converted? {
                Ok(visit) => joiner.add_visit(visit)?,
                Err(damage) => joiner.exported.damage.push(damage),
            }
            Ok(())
        })?;
    }
    Ok(joiner.exported)
}

impl Joiner<'_> {
    fn add_warcinfo(&mut self) -> io::Result<u64> {
        let record = NewRecord::new("warcinfo", &RecordId::random(), Time::now())
            .field(MAKER_FIELD, MAKER)
            .field("Content-Type", "application/warc-fields");
        let fields = concat!(
            "software: wmrw-analyzer/",
            env!("CARGO_PKG_VERSION"),
            "\r\nformat: WARC File Format 1.1\r\nrobots: obey\r\n"
        );
        self.add_record(&record, fields.as_bytes())
    }

    fn add_visit(&mut self, (mut members, visit): (SpooledTempFile, Converted)) -> Result<()> {
        let responses = (visit.captures.len() + visit.not_modified.len()) as u64;
        self.exported.visits += u64::from(responses > 0);
        self.exported.responses += responses;
        self.exported.opted_out_responses += visit.withheld;
        for (capture, at) in &visit.captures {
            self.catalog.add_capture(capture, self.position + at.start, at.end - at.start)?;
        }
        self.position += io::copy(&mut members, &mut self.sink)?;
        visit.not_modified.into_iter().try_for_each(|response| self.add_not_modified(response))?;
        visit.bodies.iter().try_for_each(|(id, body)| self.catalog.add_body(id, body))?;
        visit.page.iter().try_for_each(|page| self.catalog.add_page(page))
    }

    /// Replay tools serve a stored 304 as it is, with no body. For a revisit without headers they
    /// serve the response that it refers to.
    fn add_not_modified(&mut self, response: NotModified) -> Result<()> {
        let NotModified { record, block, capture, confirms, .. } = response;
        let body = confirms.map(|id| self.catalog.body(&id)).transpose()?.flatten();
        let offset = self.position;
        let (length, capture) = match body {
            Some(body) => (
                self.add_record(&body.confirmed_by(record).without("Content-Type"), b"")?,
                capture.into_confirmation(body.payload),
            ),
            None => (self.add_record(&record, &block)?, capture),
        };
        self.catalog.add_capture(&capture, offset, length)
    }

    /// Returns its length.
    fn add_record(&mut self, record: &NewRecord, block: &[u8]) -> io::Result<u64> {
        let mut writer = Writer::new(&mut self.sink, Codec::Gzip);
        writer.write(record, &[block])?;
        self.position += writer.position();
        Ok(writer.position())
    }
}
