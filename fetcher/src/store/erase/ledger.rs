//! Empties a domain's events and removes its artifacts. Every hash stays, so every checkpoint holds.

use std::collections::HashSet;

use anyhow::{Context, Result, ensure};
use rusqlite::TransactionBehavior;
use wmrw_shared::base::files;
use wmrw_shared::base::hash::is_sha256;
use wmrw_shared::input::opt_out::OptOuts;
use wmrw_shared::store::ledger::WITH_ERASURES;

use super::{Eraser, remove_drafts};
use crate::store::ledger::{Ledger, texts};

impl Ledger {
    /// Says whether there was anything to empty.
    fn empty_events(&mut self, opt_outs: &OptOuts) -> rusqlite::Result<bool> {
        let mut domains = texts(&self.0, "SELECT DISTINCT domain FROM events WHERE payload <> ''")?;
        domains.retain(|domain| opt_outs.covers(domain));
        if domains.is_empty() {
            return Ok(false);
        }
        self.0.execute_batch("PRAGMA secure_delete = ON; PRAGMA synchronous = EXTRA")?;
        let change = self.0.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let guard =
            texts(&change, "SELECT sql FROM sqlite_schema WHERE name = 'events_no_update'")?;
        change.execute_batch("DROP TRIGGER IF EXISTS events_no_update")?;
        for domain in domains {
            change.execute("UPDATE events SET payload = '' WHERE domain = ?", [domain])?;
        }
        guard.iter().try_for_each(|sql| change.execute_batch(sql))?;
        change.pragma_update(None, "user_version", WITH_ERASURES)?;
        change.commit()?;
        // Earlier appends may have left copies of rows in the free space of a page.
        self.0.execute_batch("VACUUM").map(|()| true)
    }

    fn artifacts(&self) -> rusqlite::Result<HashSet<String>> {
        let sql = "SELECT DISTINCT coalesce(payload ->> 'artifactSha256', '') FROM events
                   WHERE payload <> ''";
        texts(&self.0, sql)
    }
}

/// An artifact that another domain published too stays. One that no event names, as after a killed
/// append, goes: if it is not the site's, the next append takes it from the archive again.
pub(super) fn erase(eraser: &mut Eraser, ledger: Option<Ledger>) -> Result<()> {
    let (path, folder) = (eraser.dir.ledger(), eraser.dir.artifacts());
    remove_drafts(&folder, is_sha256)?;
    let mut artifacts = files::names(&folder)?;
    artifacts.retain(|name| is_sha256(name));
    let Some(mut ledger) = ledger else {
        ensure!(
            artifacts.is_empty(),
            "{} is missing or damaged, so nothing says whose the files in {} are; restore it, or \
             make it anew with `analyzer ledger append`, and run this again",
            path.display(),
            folder.display()
        );
        return Ok(());
    };
    let place = || path.display().to_string();
    if ledger.empty_events(&eraser.opt_outs).with_context(place)? {
        eraser.done.rewritten.insert(path.clone());
    }
    let needed = ledger.artifacts().with_context(place)?;
    for name in artifacts.iter().filter(|&name| !needed.contains(name)) {
        files::remove(&folder.join(name))?;
        eraser.done.rewritten.insert(folder.clone());
    }
    Ok(())
}
