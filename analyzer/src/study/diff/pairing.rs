//! Brings each site's two records together, whatever their order, in constant memory.
//!
//! A record waits for its partner in a temporary database. When both sets are in sample order, only names go there.

use std::io::Read;

use anyhow::{Context, Result, bail};
use flate2::Compression;
use flate2::bufread::{DeflateDecoder, DeflateEncoder};
use rusqlite::{Connection, OptionalExtension, params};
use wmrw_shared::base::text::printable;

use super::NO_ROOM;
use super::source::{RawRecord, Source};

/// A site, as examples and lists name it. Sites sort in sample order.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct SiteName {
    pub(super) sample_order: u64,
    pub(super) domain: String,
}

/// The old and the new record of one site.
pub(super) struct Pair {
    pub(super) site: SiteName,
    pub(super) old: Vec<u8>,
    pub(super) new: Vec<u8>,
}

/// Which of the two sets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    Old,
    New,
}

/// The sites that have been seen so far.
pub(super) struct Pairing(Connection);

impl Pairing {
    /// Reads both sets to their ends, and calls `each` for every site that is in both.
    pub(super) fn run(
        old: &mut Source,
        new: &mut Source,
        mut each: impl FnMut(Pair) -> Result<()>,
    ) -> Result<Self> {
        let pairing = Self::open().context(NO_ROOM)?;
        let (mut next_old, mut next_new) = (old.next()?, new.next()?);
        loop {
            // Taking the earlier of the two keeps ordered sets in step past added and removed sites.
            let (source, side, record) = match (next_old.take(), next_new.take()) {
                (None, None) => return Ok(pairing),
                (Some(a), Some(b)) if a.site.domain == b.site.domain => {
                    if let Some(side) = pairing.both(&a.site.domain).context(NO_ROOM)? {
                        return Err(repeated(if side == Side::Old { old } else { new }, &a.site));
                    }
                    each(Pair { site: b.site, old: a.json, new: b.json })?;
                    (next_old, next_new) = (old.next()?, new.next()?);
                    continue;
                }
                (Some(a), b) if b.as_ref().is_none_or(|b| a.site <= b.site) => {
                    (next_old, next_new) = (old.next()?, b);
                    (&*old, Side::Old, a)
                }
                (a, b) => {
                    (next_old, next_new) = (a, new.next()?);
                    (
                        &*new,
                        Side::New,
                        b.expect("the arms above take every case without a new record"),
                    )
                }
            };
            if let Some(pair) = pairing.one(source, side, record)? {
                each(pair)?;
            }
        }
    }

    fn open() -> rusqlite::Result<Self> {
        // An empty name is a database that moves to a file once it outgrows its cache, and ends with the process.
        let database = Connection::open("")?;
        database.execute_batch(
            "PRAGMA journal_mode = OFF; PRAGMA cache_size = -65536;
             CREATE TABLE seen (domain TEXT PRIMARY KEY, waits INTEGER) WITHOUT ROWID;
             CREATE TABLE waiting (domain TEXT, sample_order INTEGER, is_new INTEGER, record BLOB);
             BEGIN",
        )?;
        Ok(Self(database))
    }

    /// Notes a site that came from both sets at once. If one of them has had it before, that one is returned.
    fn both(&self, domain: &str) -> rusqlite::Result<Option<Side>> {
        let mut insert = self.0.prepare_cached("INSERT OR IGNORE INTO seen VALUES (?, NULL)")?;
        if insert.execute([domain])? == 1 {
            return Ok(None);
        }
        let was_new =
            "SELECT is_new FROM seen JOIN waiting ON waiting.rowid = waits WHERE seen.domain = ?";
        let was_new = self.0.query_row(was_new, [domain], |row| row.get(0)).optional()?;
        Ok(Some(if was_new == Some(true) { Side::New } else { Side::Old }))
    }

    /// Joins a record with its waiting partner, or lets it wait.
    fn one(
        &self,
        source: &Source,
        side: Side,
        RawRecord { site, json }: RawRecord,
    ) -> Result<Option<Pair>> {
        let mut find = self.0.prepare_cached("SELECT waits FROM seen WHERE domain = ?")?;
        let Some(waits) =
            find.query_row([&site.domain], |row| row.get::<_, Option<i64>>(0)).optional()?
        else {
            return self.wait(&site, side, &json).context(NO_ROOM).map(|()| None);
        };
        let mut take = self.0.prepare_cached(
            "DELETE FROM waiting WHERE rowid = ? AND is_new != ? RETURNING record",
        )?;
        let packed =
            take.query_row(params![waits, side == Side::New], |row| row.get::<_, Vec<u8>>(0));
        let Some(packed) = packed.optional().context(NO_ROOM)? else {
            bail!(repeated(source, &site));
        };
        self.0
            .prepare_cached("UPDATE seen SET waits = NULL WHERE domain = ?")?
            .execute([&site.domain])?;
        let mut partner = Vec::new();
        DeflateDecoder::new(&packed[..]).read_to_end(&mut partner)?;
        Ok(Some(match side {
            Side::Old => Pair { site, old: json, new: partner },
            Side::New => Pair { site, old: partner, new: json },
        }))
    }

    fn wait(&self, site: &SiteName, side: Side, json: &[u8]) -> Result<()> {
        let mut packed = Vec::new();
        DeflateEncoder::new(json, Compression::fast()).read_to_end(&mut packed)?;
        let row = params![site.domain, site.sample_order.cast_signed(), side == Side::New, packed];
        let waits =
            self.0.prepare_cached("INSERT INTO waiting VALUES (?, ?, ?, ?)")?.insert(row)?;
        self.0
            .prepare_cached("INSERT INTO seen VALUES (?, ?)")?
            .execute(params![site.domain, waits])?;
        Ok(())
    }

    /// Calls `each` with the sites that only one set has, in sample order.
    pub(super) fn only_in(
        &self,
        side: Side,
        mut each: impl FnMut(SiteName) -> Result<()>,
    ) -> Result<()> {
        let mut select = self
            .0
            .prepare("SELECT sample_order, domain FROM waiting WHERE is_new = ? ORDER BY 1, 2")?;
        let mut sites = select.query_map([side == Side::New], |row| {
            Ok(SiteName {
                sample_order: row.get::<_, i64>(0)?.cast_unsigned(),
                domain: row.get(1)?,
            })
        })?;
        sites.try_for_each(|site| each(site?))
    }
}

fn repeated(source: &Source, site: &SiteName) -> anyhow::Error {
    anyhow::anyhow!(
        "{} has more than one record of {}; remove the part that repeats it, or build the records again",
        source.path.display(),
        printable(&site.domain)
    )
}
