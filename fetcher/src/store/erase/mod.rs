//! Takes the sites that opted out out of everything that a data directory holds.
//!
//! The archive is `purge`'s, or through a `request` that of the run that is writing it. What was
//! made from the archive is rewritten where it cannot be made again (`records`, `draws`, `ledger`,
//! `scans`), and otherwise removed (`copies`). A site's name stays in the sample and the journal.

mod copies;
mod draws;
mod ledger;
mod records;
pub(crate) mod request;
mod scans;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::Result;
use wmrw_shared::base::files;
use wmrw_shared::cli::tell;
use wmrw_shared::input::opt_out::OptOuts;
use wmrw_shared::store::data_dir::DataDir;
use wmrw_shared::store::derived::Kind;

use super::ledger::Ledger;
use super::purge::{Purged, Scope, purge};
use crate::source::captures::Catalog;

/// How far below a directory we look for what we wrote, as in `draws/SIGNATURE/` and `shards/0/`.
const DEPTH: usize = 3;

/// Who erases, which decides how far that goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Occasion {
    /// A site has just opted out. A run that is under way does its part.
    NewEntry,
    /// The entries may have been dealt with long ago. A run that is under way is an error.
    Routine,
}

/// What was done in one data directory.
#[derive(Default)]
pub(crate) struct Erased {
    pub(crate) purged: Purged,
    /// Those that were waiting for an unfinished import or history.
    pub(crate) captures: u64,
    /// What no longer has the sites, and is whole otherwise.
    pub(crate) rewritten: BTreeSet<PathBuf>,
    /// What is gone, with the analyzer's command that makes it again.
    pub(crate) removed: BTreeSet<(PathBuf, Option<&'static str>)>,
    /// Why something beside the archive that should have gone may still be there.
    pub(crate) faults: Vec<String>,
}

/// The steps are idempotent, so after a crash another call finishes the job.
pub(crate) fn erase(dir: &DataDir, occasion: Occasion) -> Result<Erased> {
    let _hold = dir.hold_for_erasing(|| {
        tell(format!("Waiting for the command that is writing to {}.", dir.root().display()));
    });
    wmrw_shared::store::snapshot::refuse_newer(dir)?;
    let opt_outs = OptOuts::read(&dir.opt_out())?;
    let ledger = Ledger::open(dir)?;
    let purged = match occasion {
        Occasion::NewEntry => request::purge_now(dir, &opt_outs)?,
        Occasion::Routine => purge(dir, Scope::OptedOut, &dir.lock()?)?,
    };
    let done = Erased { purged, ..Erased::default() };
    if opt_outs.is_empty() {
        return Ok(done);
    }
    let mut eraser = Eraser { dir, opt_outs, done };
    eraser.attempt(|it| {
        it.done.captures = Catalog::clear_all(dir, |host| it.opt_outs.covers(host))?;
        Ok(())
    });
    let folders = eraser.folders();
    for folder in &folders {
        eraser.attempt(|it| records::erase(it, folder));
        eraser.attempt(|it| draws::erase(it, folder));
        eraser.attempt(|it| copies::erase_proof(it, folder));
        eraser.attempt(|it| copies::remove_ledger_pages(it, folder));
        eraser.attempt(|it| copies::remove_draft(it, folder));
    }
    eraser.attempt(scans::erase);
    eraser.attempt(|it| ledger::erase(it, ledger));
    let staleness = copies::Staleness {
        has_an_entry: occasion == Occasion::NewEntry,
        had_answers: eraser.done.purged.visits > 0 || !eraser.done.rewritten.is_empty(),
    };
    for folder in &folders {
        eraser.attempt(|it| copies::remove_outdated(it, folder, staleness));
    }
    Ok(eraser.done)
}

/// `dir`, and the collections within it, such as its shards.
pub(crate) fn collections(dir: &DataDir) -> Vec<DataDir> {
    // Shards are often links to a cluster's scratch disk. Any other link may lead to another study.
    let shards = dir.root().join("shards");
    let mut folders: BTreeSet<_> =
        files::names(&shards).into_iter().flatten().map(|it| shards.join(it)).collect();
    walk(dir.root(), DEPTH, &mut |folder| {
        folders.insert(folder.to_owned());
        true
    });
    let inner =
        folders.into_iter().map(DataDir::new).filter(|it| Kind::Manifest.is_at(&it.manifest()));
    std::iter::once(dir.clone()).chain(inner).collect()
}

struct Eraser<'a> {
    dir: &'a DataDir,
    opt_outs: OptOuts,
    done: Erased,
}

impl Eraser<'_> {
    /// One part that fails must not keep the site in the others.
    fn attempt(&mut self, step: impl FnOnce(&mut Self) -> Result<()>) {
        if let Err(error) = step(self) {
            self.done.faults.push(format!("{error:#}"));
        }
    }

    /// The directory and its folders, without other collections.
    fn folders(&self) -> Vec<PathBuf> {
        let root = self.dir.root();
        // These may be links to another disk.
        let linked = [
            self.dir.records(),
            self.dir.draws(),
            self.dir.proofs(),
            self.dir.report(),
            self.dir.export(),
        ];
        let mut folders = Vec::new();
        for top in linked.into_iter().filter(|it| it.is_symlink()).chain([root.to_owned()]) {
            walk(&top, DEPTH, &mut |folder| {
                let is_ours = !Kind::Manifest.is_at(&DataDir::new(folder).manifest());
                folders.extend(is_ours.then(|| folder.to_owned()));
                is_ours
            });
            folders.push(top);
        }
        folders
    }
}

/// Visits the folders below `top`, and goes into those for which `visit` says so. No link is followed.
fn walk(top: &Path, depth: usize, visit: &mut impl FnMut(&Path) -> bool) {
    let entries = fs::read_dir(top).into_iter().flatten().flatten();
    let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    for folder in folders.map(|entry| entry.path()).collect::<BTreeSet<_>>() {
        if visit(&folder) && depth > 1 {
            walk(&folder, depth - 1, visit);
        }
    }
}

/// Removes what a killed command left of the files in `folder` that `is_ours`.
fn remove_drafts(folder: &Path, is_ours: impl Fn(&str) -> bool) -> io::Result<()> {
    let names = files::names(folder)?;
    let mut drafts = names.iter().filter(|name| files::drafted_name(name).is_some_and(&is_ours));
    drafts.try_for_each(|name| files::remove(&folder.join(name)))
}

/// The runs of characters that a domain is written with.
fn words(line: &[u8]) -> impl Iterator<Item = &str> {
    let words = line.split(|&byte| !byte.is_ascii_alphanumeric() && !b".-".contains(&byte));
    words.filter(|word| !word.is_empty()).filter_map(|word| str::from_utf8(word).ok())
}

fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// Whether `name` is `prefix` and the six random characters that make a draft's name.
fn is_draft(name: &str, prefix: &str) -> bool {
    let random = name.strip_prefix(prefix).unwrap_or_default();
    random.len() == 6 && random.bytes().all(|byte| byte.is_ascii_alphanumeric())
}
