//! What an export must remember of every site. SQLite keeps and sorts it in files that have no
//! name, so memory stays bounded and nothing is left behind.

use std::path::Path;

use anyhow::{Context, Result};
use rusqlite::{Connection, OptionalExtension};
use warc_like::Digest;
use wmrw_shared::store::archive::Original;

use super::cdxj::Capture;

pub(super) struct Catalog {
    db: Connection,
    /// Whether the index and the pages are wanted.
    lists: bool,
}

impl Catalog {
    pub(super) fn new(scratch: &Path, lists: bool) -> Result<Self> {
        let db = Connection::open("")?;
        let scratch = scratch.to_str().context("the folder's name is not UTF-8")?;
        db.pragma_update(None, "temp_store_directory", scratch)?;
        db.execute_batch(
            "PRAGMA journal_mode = OFF;
             PRAGMA cache_size = -32768;
             BEGIN;
             CREATE TABLE captures (line TEXT);
             CREATE TABLE pages (line TEXT);
             CREATE TABLE bodies (record TEXT PRIMARY KEY, payload, id, uri, date) WITHOUT ROWID;",
        )?;
        Ok(Self { db, lists })
    }

    pub(super) fn add_capture(&self, capture: &Capture, offset: u64, length: u64) -> Result<()> {
        if self.lists {
            let line = capture.line(offset, length);
            self.db.prepare_cached("INSERT INTO captures VALUES (?)")?.execute([line])?;
        }
        Ok(())
    }

    pub(super) fn add_page(&self, line: &str) -> Result<()> {
        if self.lists {
            self.db.prepare_cached("INSERT INTO pages VALUES (?)")?.execute([line])?;
        }
        Ok(())
    }

    /// Notes where the body of the response `record` is, for a later 304.
    pub(super) fn add_body(&self, record: &str, body: &Original) -> Result<()> {
        let row = (record, body.payload.to_string(), &body.id, &body.uri, &body.date);
        self.db.prepare_cached("REPLACE INTO bodies VALUES (?, ?, ?, ?, ?)")?.execute(row)?;
        Ok(())
    }

    pub(super) fn body(&self, record: &str) -> Result<Option<Original>> {
        let mut query =
            self.db.prepare_cached("SELECT payload, id, uri, date FROM bodies WHERE record = ?")?;
        let row: Option<(String, _, _, _)> =
            query.query_row([record], |row| row.try_into()).optional()?;
        Ok(row.and_then(|(payload, id, uri, date)| {
            Some(Original { payload: Digest::parse(&payload)?, id, uri, date })
        }))
    }

    /// The index's lines, in the order of their bytes.
    pub(super) fn for_each_capture(&self, each: impl FnMut(&str) -> Result<()>) -> Result<()> {
        self.for_each("SELECT line FROM captures ORDER BY line", each)
    }

    pub(super) fn for_each_page(&self, each: impl FnMut(&str) -> Result<()>) -> Result<()> {
        self.for_each("SELECT line FROM pages ORDER BY rowid", each)
    }

    fn for_each(&self, query: &str, mut each: impl FnMut(&str) -> Result<()>) -> Result<()> {
        let mut query = self.db.prepare(query)?;
        let mut rows = query.query([])?;
        while let Some(row) = rows.next()? {
            each(row.get_ref(0)?.as_str()?)?;
        }
        Ok(())
    }
}
