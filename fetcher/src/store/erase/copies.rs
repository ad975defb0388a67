//! Removes what can be made again: reports, exports, trends, deposits, proofs, the ledger's pages,
//! and the drafts of killed commands.

use std::fs;
use std::io::BufReader;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;
use wmrw_shared::base::files;
use wmrw_shared::base::limit;
use wmrw_shared::input::opt_out::OptOuts;
use wmrw_shared::store::data_dir::DataDir;
use wmrw_shared::store::derived::{
    ARCHIVE_EXPORT_DRAFT, DEPOSIT_DRAFT, DRAFTED_DEPOSIT, EXPORT_DRAFT, Kind, PROOF_DRAFT,
    REPORT_FILES, TREND_FILES, is_archive_export, is_table, is_table_name, remove_trend_drafts,
};
use wmrw_shared::store::listing::{FEED, Listing};

use super::{Eraser, is_draft, name_of, remove_drafts, words};

pub(super) fn remove_draft(eraser: &mut Eraser, folder: &Path) -> Result<()> {
    let is_ours: fn(&str) -> bool = match name_of(folder) {
        name if name.starts_with(EXPORT_DRAFT) => is_table_name,
        name if name.starts_with(PROOF_DRAFT) => |inner| inner == "proof",
        name if name.starts_with(DEPOSIT_DRAFT) => |inner| inner == DRAFTED_DEPOSIT,
        _ => return Ok(()),
    };
    if folder.exists() && files::names(folder)?.iter().all(|name| is_ours(name)) {
        fs::remove_dir_all(folder).map_err(|error| files::at(folder, error))?;
        eraser.done.removed.insert((folder.to_owned(), None));
    }
    Ok(())
}

pub(super) fn erase_proof(eraser: &mut Eraser, folder: &Path) -> Result<()> {
    let events = folder.join("events.jsonl");
    if !Kind::Proof.is_at(&folder.join("format.txt")) || !events.exists() {
        return Ok(());
    }
    let first = || -> Result<Value> {
        let mut line = Vec::new();
        limit::DERIVED.read_line(BufReader::new(limit::open_stored(&events)?), &mut line)?;
        Ok(serde_json::from_slice(&line)?)
    };
    let event = first().with_context(|| format!("{} cannot be read", events.display()))?;
    if !event["payload"]["domain"].as_str().is_some_and(|it| eraser.opt_outs.covers(it)) {
        return Ok(());
    }
    for inner in ["artifacts", "chains"].map(|name| folder.join(name)) {
        if inner.exists() {
            fs::remove_dir_all(&inner).map_err(|error| files::at(&inner, error))?;
        }
    }
    let names = [
        "records.warc",
        "records.txt",
        "claim.txt",
        "checkpoint.tsr",
        "heads.txt",
        "check.sh",
        "README.txt",
        "events.jsonl",
        "format.txt",
    ];
    remove_with_folder(eraser, folder, &names.map(String::from), None)
}

/// The index and the feed name the site too, so all the pages go.
pub(super) fn remove_ledger_pages(eraser: &mut Eraser, folder: &Path) -> Result<()> {
    let pages = Listing::of(folder);
    let names = || pages.entries.iter().map(|(_, name)| name);
    let mut domains = names().filter_map(|name| name.strip_suffix(".html"));
    if names().any(|name| name == FEED) && domains.any(|it| eraser.opt_outs.covers(it)) {
        pages.remove()?;
        let _ = fs::remove_dir(folder);
        eraser.done.removed.insert((folder.to_owned(), None));
    }
    Ok(())
}

/// Why what was made before may be out of date.
#[derive(Clone, Copy)]
pub(super) struct Staleness {
    pub(super) has_an_entry: bool,
    /// The collection had a site's answers until now.
    pub(super) had_answers: bool,
}

/// `report/` and `export/` may name a site in any way, be it in another's redirect, so they go unless
/// they were made after the last entry. A copy elsewhere may be the only one, and goes only for cause.
pub(super) fn remove_outdated(
    eraser: &mut Eraser,
    folder: &Path,
    staleness: Staleness,
) -> Result<()> {
    let modified = |path: &Path| path.metadata().and_then(|it| it.modified()).ok();
    let last_entry = modified(&eraser.dir.opt_out());
    let is_old = |path: &Path| {
        staleness.has_an_entry || staleness.had_answers || modified(path) <= last_entry
    };
    let inside = files::names(folder).unwrap_or_default();
    for name in &inside {
        let path = folder.join(name);
        let is_draft =
            name.strip_suffix(".tmp").is_some_and(|it| is_draft(it, ARCHIVE_EXPORT_DRAFT));
        if is_draft || (is_archive_export(&path) && is_old(&path)) {
            files::remove(&path)?;
            eraser.done.removed.insert((path, None));
        }
    }
    remove_trend(eraser, folder, is_old)?;
    remove_deposit(eraser, &DataDir::new(folder))?;
    let is_of_report: fn(&Path) -> bool = |path| {
        let [parts @ .., _mark] = REPORT_FILES;
        parts.iter().any(|(name, kind)| *name == name_of(path) && kind.is_at(path))
    };
    for (kind, mark, is_part, home, remedy) in [
        (Kind::Report, "report.json", is_of_report, eraser.dir.report(), "report"),
        (Kind::Dictionary, "dictionary.csv", is_table, eraser.dir.export(), "export"),
    ] {
        if !kind.is_at(&folder.join(mark)) || !is_old(&folder.join(mark)) {
            continue;
        }
        let parts = inside.iter().filter(|name| is_part(&folder.join(name))).cloned();
        let names: Vec<_> = parts.chain([mark.to_owned()]).collect();
        let has_the_site = |name: &String| match name.ends_with(".parquet") {
            true => staleness.had_answers,
            false => names_a_site(&folder.join(name), &eraser.opt_outs),
        };
        if folder == home || names.iter().any(has_the_site) {
            if matches!(kind, Kind::Report) {
                remove_paper(folder)?;
            }
            remove_with_folder(eraser, folder, &names, (folder == home).then_some(remedy))?;
        }
    }
    Ok(())
}

/// A trend may be of waves that lie elsewhere, so like a copy it goes only for cause.
fn remove_trend(eraser: &mut Eraser, folder: &Path, is_old: impl Fn(&Path) -> bool) -> Result<()> {
    eraser.done.removed.extend(remove_trend_drafts(folder)?.into_iter().map(|path| (path, None)));
    let changes = folder.join("changes.csv");
    if !(Kind::Changes.is_at(&changes)
        && is_old(&changes)
        && names_a_site(&changes, &eraser.opt_outs))
    {
        return Ok(());
    }
    remove_paper(folder)?;
    let ours = TREND_FILES.iter().filter(|(name, kind)| kind.is_at(&folder.join(name)));
    let names: Vec<_> = ours.map(|(name, _)| (*name).to_owned()).collect();
    remove_with_folder(eraser, folder, &names, None)
}

fn remove_paper(folder: &Path) -> Result<()> {
    let paper = Listing::of_paper(folder);
    paper.remove()?;
    if !paper.entries.is_empty() {
        let _ = fs::remove_dir(&paper.folder);
    }
    Ok(())
}

/// It goes only for cause too. Its files hold together by their hashes, so none can be mended.
fn remove_deposit(eraser: &mut Eraser, wave: &DataDir) -> Result<()> {
    if !(Kind::DepositedWave.is_at(&wave.deposited_wave())
        && names_a_site(&wave.deposited_sites(), &eraser.opt_outs))
    {
        return Ok(());
    }
    // These name the site, so they go even if they were edited.
    for path in [wave.deposited_facts(), wave.deposited_sites()] {
        files::remove(&path)?;
        eraser.done.removed.insert((path, None));
    }
    // A wave that was taken out of its deposit is all that goes.
    let deposit = wave.root().parent().map(Listing::of_deposit);
    let is_its_own = |it: &Listing| {
        it.entries.iter().any(|(_, name)| it.folder.join(name) == wave.deposited_sites())
    };
    if let Some(deposit) = deposit.filter(is_its_own) {
        let others = deposit.intact().into_iter().map(|name| deposit.folder.join(name));
        eraser.done.removed.extend(others.map(|path| (path, None)));
        deposit.remove()?;
        if fs::remove_dir(&deposit.folder).is_ok() {
            eraser.done.removed.retain(|(path, _)| !path.starts_with(&deposit.folder));
            eraser.done.removed.insert((deposit.folder, None));
        }
    }
    Ok(())
}

fn names_a_site(path: &Path, opt_outs: &OptOuts) -> bool {
    let Ok(mut source) = limit::open_stored(path).map(BufReader::new) else { return false };
    let mut line = Vec::new();
    while limit::DERIVED.read_line(&mut source, &mut line).is_ok() && !line.is_empty() {
        line.make_ascii_lowercase();
        if words(&line).any(|word| opt_outs.covers(word)) {
            return true;
        }
        line.clear();
    }
    false
}

/// The last of `names` is the one that marks them as ours. The folder stays if it holds more.
fn remove_with_folder(
    eraser: &mut Eraser,
    folder: &Path,
    names: &[String],
    remedy: Option<&'static str>,
) -> Result<()> {
    remove_drafts(folder, |name| names.iter().any(|ours| ours == name))?;
    names.iter().try_for_each(|name| files::remove(&folder.join(name)))?;
    if fs::remove_dir(folder).is_ok() {
        eraser.done.removed.insert((folder.to_owned(), remedy));
    } else {
        eraser.done.removed.extend(names.iter().map(|name| (folder.join(name), remedy)));
    }
    Ok(())
}
