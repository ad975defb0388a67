//! The SQLite file.

use anyhow::{Context, Result, bail, ensure};
use rusqlite::{Connection, OpenFlags, Params, Row, params};
use wmrw_shared::base::files;
use wmrw_shared::base::text::printable;
use wmrw_shared::input::opt_out::OptOuts;
use wmrw_shared::store::data_dir::DataDir;
use wmrw_shared::store::ledger::refuse_newer;
use wmrw_shared::store::ledger::{APPLICATION_ID, Heads, Kept, PATIENCE, WHOLE, WITH_ERASURES};

use super::artifacts::Artifacts;
use super::damage::Broken;
use super::event::Event;

const TABLE: &str = "
CREATE TABLE events (
    id INTEGER PRIMARY KEY,
    batch INTEGER NOT NULL,
    visit TEXT NOT NULL,
    domain TEXT NOT NULL,
    signal TEXT NOT NULL,
    payload TEXT NOT NULL,
    prev_hash TEXT NOT NULL,
    chain_hash TEXT NOT NULL,
    seal TEXT NOT NULL
) STRICT;
CREATE INDEX events_by_visit ON events (domain, visit);";

// A REPLACE deletes without firing the delete trigger. `id` is the only unique key, so a row that
// must take the next one cannot displace another.
const TRIGGERS: &str = "
CREATE TRIGGER IF NOT EXISTS events_no_update BEFORE UPDATE ON events
BEGIN SELECT RAISE(ABORT, 'the ledger is append-only: an event cannot be updated'); END;
CREATE TRIGGER IF NOT EXISTS events_no_delete BEFORE DELETE ON events
BEGIN SELECT RAISE(ABORT, 'the ledger is append-only: an event cannot be deleted'); END;
CREATE TRIGGER IF NOT EXISTS events_no_replace BEFORE INSERT ON events
WHEN NEW.id IS NOT (SELECT coalesce(max(id), 0) + 1 FROM events)
BEGIN SELECT RAISE(ABORT, 'the ledger is append-only: an event must take the next id'); END;";

const COLUMNS: &str = "id, batch, visit, domain, signal, payload, prev_hash, chain_hash, seal";

/// A data directory's events and artifacts.
pub(crate) struct Ledger {
    db: Connection,
    pub(super) dir: DataDir,
    pub(super) artifacts: Artifacts,
}

impl Ledger {
    /// Opens a ledger that exists. That it is gone is a finding, if its checkpoints are kept.
    pub(crate) fn open(dir: &DataDir) -> Result<Self> {
        match Kept::list(dir)?.is_empty() {
            true => Self::open_existing(dir),
            false => Self::open_published(dir),
        }
    }

    fn open_existing(dir: &DataDir) -> Result<Self> {
        let missing = || {
            let root = dir.root().display();
            format!("{root} has no ledger; run `analyzer ledger append`, or check --data-dir")
        };
        ensure!(dir.ledger().exists(), missing());
        // With the right to write, where we have it, SQLite can undo an append that crashed.
        let ledger = Self::connect(dir)?;
        ensure!(ledger.has_schema()?, missing());
        Ok(ledger)
    }

    /// Opens a ledger of which a checkpoint was published. That it is gone is then a finding,
    /// unless nothing shows that this is its data directory.
    pub(crate) fn open_published(dir: &DataDir) -> Result<Self> {
        let is_gone = match dir.ledger().exists() {
            true => !Self::connect(dir)?.has_schema()?,
            false => dir.artifacts().exists() || !Kept::list(dir)?.is_empty(),
        };
        if is_gone {
            bail!(Broken(format!(
                "{} is empty or missing, so it reaches no checkpoint; restore it, or make it anew \
                 with `analyzer ledger append`",
                dir.ledger().display()
            )));
        }
        Self::open_existing(dir)
    }

    /// Opens or creates a ledger as its only writer. Nothing is kept before [`Ledger::commit`].
    pub(super) fn begin(dir: &DataDir) -> Result<Self> {
        // SQLite would create it for every user to read.
        let _ = files::create_private(&dir.ledger());
        let ledger = Self::connect(dir)?;
        // A checkpoint may be published at once, so even the journal's removal is synced.
        ledger.run("PRAGMA synchronous = EXTRA; BEGIN IMMEDIATE;")?;
        if !ledger.has_schema()? {
            ledger.run(&format!(
                "PRAGMA application_id = {APPLICATION_ID};
                 PRAGMA user_version = {WHOLE}; {TABLE}"
            ))?;
        }
        ledger.run(TRIGGERS)?;
        Ok(ledger)
    }

    pub(super) fn commit(&self) -> Result<()> {
        self.run("COMMIT")
    }

    fn connect(dir: &DataDir) -> Result<Self> {
        let (path, flags) = (dir.ledger(), OpenFlags::SQLITE_OPEN_READ_WRITE);
        // SQLite would take a relative path that starts with `file:` for a URI.
        let db = Connection::open_with_flags(std::path::absolute(&path)?, flags)
            .and_then(|db| db.busy_timeout(PATIENCE).map(|()| db))
            .with_context(|| path.display().to_string())?;
        Ok(Self { db, dir: dir.clone(), artifacts: Artifacts::of(dir) })
    }

    /// `false` for an empty file, which is what a crash in the first append leaves.
    fn has_schema(&self) -> Result<bool> {
        let path = self.dir.ledger();
        let path = path.display();
        let stamp = (self.number("PRAGMA application_id")?, self.number("PRAGMA user_version")?);
        if let (APPLICATION_ID, found) = stamp {
            refuse_newer(found).with_context(|| path.to_string())?;
        }
        match stamp {
            (APPLICATION_ID, WHOLE | WITH_ERASURES) if self.has_table()? => Ok(true),
            (APPLICATION_ID, WHOLE | WITH_ERASURES) => bail!(Broken(format!(
                "{path} has lost its table of events; restore it, or move it away and run \
                 `analyzer ledger append`"
            ))),
            (0, 0) if self.number("SELECT count(*) FROM sqlite_schema")? == 0 => Ok(false),
            _ => bail!("{path} is not a ledger's database; move it away, or check --data-dir"),
        }
    }

    fn has_table(&self) -> Result<bool> {
        let found = self.texts("SELECT name FROM pragma_table_info('events')")?;
        Ok(COLUMNS.split(", ").all(|column| found.iter().any(|name| name == column)))
    }

    pub(super) fn insert(&self, event: &Event) -> Result<()> {
        let Event { id, batch, visit, domain, signal, payload, prev_hash, chain_hash, seal } =
            event;
        let sql = format!("INSERT INTO events ({COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)");
        let values =
            params![id, batch, visit, domain, signal, payload, prev_hash, chain_hash, seal];
        self.named(self.db.execute(&sql, values)).map(drop)
    }

    /// Calls `each` with every event, in the order of appending.
    pub(super) fn for_each(&self, each: impl FnMut(Event) -> Result<()>) -> Result<()> {
        self.select("", [], each)
    }

    pub(super) fn event(&self, id: i64) -> Result<Event> {
        let sql = format!("SELECT {COLUMNS} FROM events WHERE id = ?");
        self.named(self.db.query_row(&sql, [id], event_of))
    }

    /// Calls `each` with one domain's events that are not erased, in the order of appending.
    pub(super) fn events_of(
        &self,
        domain: &str,
        each: impl FnMut(Event) -> Result<()>,
    ) -> Result<()> {
        // Asked plainly, SQLite would sort the rows with their payloads.
        let filter = "WHERE id IN (SELECT id FROM events WHERE domain = ?) AND payload <> ''";
        self.select(filter, [domain], each)
    }

    pub(super) fn has_erased(&self, domain: &str) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM events WHERE domain = ? AND payload = '')";
        self.named(self.db.query_row(sql, [domain], |row| row.get(0)))
    }

    pub(super) fn has_visit(&self, domain: &str, visit: &str) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM events WHERE domain = ? AND visit = ?)";
        self.named(self.db.query_row(sql, [domain, visit], |row| row.get(0)))
    }

    pub(super) fn domains(&self) -> Result<Vec<String>> {
        self.texts("SELECT DISTINCT domain FROM events WHERE payload <> '' ORDER BY domain")
    }

    /// Those that have not opted out.
    pub(super) fn public_domains(&self) -> Result<Vec<String>> {
        let (mut domains, opt_outs) = (self.domains()?, self.opt_outs()?);
        domains.retain(|domain| !opt_outs.covers(domain));
        Ok(domains)
    }

    /// The name of `domain`, over what is shown of it.
    pub(super) fn heading(&self, domain: &str) -> Result<String> {
        let opted_out = self.opt_outs()?.covers(domain);
        let note = if opted_out { " (opted out: not for publication)" } else { "" };
        Ok(format!("{}{note}", printable(domain)))
    }

    /// The heads when the ledger had `events` events.
    pub(super) fn heads_at(&self, events: i64) -> Result<Heads> {
        Ok(Heads::new(events, &self.texts(&Heads::query(events))?))
    }

    /// What SQLite finds wrong with the file itself.
    pub(super) fn file_fault(&self) -> Result<Option<String>> {
        Ok(self.texts("PRAGMA integrity_check(1)")?.into_iter().find(|finding| finding != "ok"))
    }

    /// Whether the triggers that keep the table append-only are there.
    pub(crate) fn is_guarded(&self) -> Result<bool> {
        let sql = "SELECT count(*) FROM sqlite_schema WHERE type = 'trigger'
                   AND name IN ('events_no_update', 'events_no_delete', 'events_no_replace')";
        Ok(self.number(sql)? == 3)
    }

    pub(super) fn opt_outs(&self) -> Result<OptOuts> {
        Ok(OptOuts::read(&self.dir.opt_out())?)
    }

    fn select(
        &self,
        filter: &str,
        values: impl Params,
        mut each: impl FnMut(Event) -> Result<()>,
    ) -> Result<()> {
        let sql = format!("SELECT {COLUMNS} FROM events {filter} ORDER BY id");
        let mut statement = self.named(self.db.prepare(&sql))?;
        let mut events = self.named(statement.query_map(values, event_of))?;
        events.try_for_each(|event| each(self.named(event)?))
    }

    fn texts(&self, sql: &str) -> Result<Vec<String>> {
        let mut statement = self.named(self.db.prepare(sql))?;
        self.named(statement.query_map([], |row| row.get(0)).and_then(Iterator::collect))
    }

    fn number(&self, sql: &str) -> Result<i64> {
        self.named(self.db.query_row(sql, [], |row| row.get(0)))
    }

    fn run(&self, sql: &str) -> Result<()> {
        self.named(self.db.execute_batch(sql))
    }

    fn named<T>(&self, result: rusqlite::Result<T>) -> Result<T> {
        result.with_context(|| self.dir.ledger().display().to_string())
    }
}

/// A column that is no longer text still makes an event, so that `verify` can name it.
fn event_of(row: &Row<'_>) -> rusqlite::Result<Event> {
    let text = |column: usize| -> rusqlite::Result<String> {
        let value = row.get_ref(column)?;
        Ok(String::from_utf8_lossy(value.as_bytes().unwrap_or_default()).into_owned())
    };
    Ok(Event {
        id: row.get(0)?,
        batch: row.get(1).unwrap_or_default(),
        visit: text(2)?,
        domain: text(3)?,
        signal: text(4)?,
        payload: text(5)?,
        prev_hash: text(6)?,
        chain_hash: text(7)?,
        seal: text(8)?,
    })
}
