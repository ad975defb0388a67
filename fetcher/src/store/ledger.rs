//! The ledger's database, as far as the fetcher reads it. The analyzer keeps it.

use std::collections::HashSet;

use anyhow::{Context, Result, bail, ensure};
use rusqlite::{Connection, OpenFlags};
use wmrw_shared::base::files;
use wmrw_shared::base::text::shell_word;
use wmrw_shared::input::opt_out::OptOuts;
use wmrw_shared::input::sites::Sites;
use wmrw_shared::model::visit::Status;
use wmrw_shared::store::archive::{Spool, for_each_entry};
use wmrw_shared::store::data_dir::{DataDir, Lock};
use wmrw_shared::store::ledger::{APPLICATION_ID, Heads, Kept, PATIENCE, refuse_newer};

pub(crate) struct Ledger(pub(super) Connection);

impl Ledger {
    /// Fails for a later release's ledger. A file that is none of ours gives `None`.
    pub(crate) fn open(dir: &DataDir) -> Result<Option<Self>> {
        let path = std::path::absolute(dir.ledger())?;
        let open = || {
            let db = Connection::open_with_flags(&path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
            db.busy_timeout(PATIENCE)?;
            let pragma = |name| db.pragma_query_value(None, name, |row| row.get::<_, i64>(0));
            let stamp = (pragma("application_id")?, pragma("user_version")?);
            rusqlite::Result::<_>::Ok((db, stamp))
        };
        let Ok((db, (APPLICATION_ID, version))) = open() else { return Ok(None) };
        refuse_newer(version).map_err(|error| files::at(&path, error))?;
        Ok(Some(Self(db)))
    }

    /// The latest heads, if they cover every answer so far. What a stamp leaves out would later
    /// look as if it had been backdated.
    pub(crate) fn heads_to_stamp(&self, dir: &DataDir, _lock: &Lock) -> Result<Heads> {
        let (root, opt_outs) = (shell_word(dir.root()), OptOuts::read(&dir.opt_out())?);
        let place = || dir.ledger().display().to_string();
        // An earlier one that is lacking is one that an append had to pass over.
        let mut last = None;
        for_each_entry(dir, |entry| {
            if entry.status == Status::Collected && !opt_outs.covers(&entry.domain) {
                last = Some((entry.domain, entry.started_at.to_string()));
            }
        })?;
        if let Some((domain, visit)) = last {
            let sql = "SELECT EXISTS (SELECT 1 FROM events WHERE domain = ? AND visit = ?)";
            let has_it = self.0.query_row(sql, [&domain, &visit], |row| row.get::<_, bool>(0));
            ensure!(
                has_it.with_context(place)?,
                "the ledger lacks the visit to {domain} at {visit}; run `analyzer ledger append \
                 --data-dir {root}` first"
            );
        }
        for head in Spool::list(dir)?.iter().filter(|head| !opt_outs.covers(&head.domain)) {
            if Spool::has_an_answer(dir, &head.domain)? && is_watched(dir, &head.domain)? {
                bail!(
                    "the visit to {} was cut off; finish it with `fetcher run`, and append it first",
                    head.domain
                );
            }
        }
        let sql = "SELECT coalesce(max(id), 0) FROM events";
        let events = self.0.query_row(sql, [], |row| row.get(0)).with_context(place)?;
        ensure!(events > 0, "{} has no event to stamp", place());
        let heads = Heads::new(events, &texts(&self.0, &Heads::query(events)).with_context(place)?);
        // Release 1.0.0 kept none.
        ensure!(
            Kept::list(dir)?.last().is_none_or(|kept| kept.checkpoint == heads.checkpoint()),
            "{} does not end at the last checkpoint that is kept; run `analyzer ledger append \
             --data-dir {root}` first",
            place()
        );
        Ok(heads)
    }
}

fn is_watched(dir: &DataDir, domain: &str) -> Result<bool> {
    Ok(Sites::read_bare(&dir.sample())?.domains().any(|listed| listed == domain))
}

pub(super) fn texts(db: &Connection, sql: &str) -> rusqlite::Result<HashSet<String>> {
    db.prepare(sql)?.query_map([], |row| row.get(0))?.collect()
}
