//! Removes a site's snapshots and page, and its answers from the snapshots of sites that led to it.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use wmrw_shared::base::files;
use wmrw_shared::base::limit;
use wmrw_shared::store::derived::Kind;
use wmrw_shared::store::snapshot::{self, Snapshot};

use super::{Eraser, is_draft, name_of, remove_drafts};

const REMEDY: Option<&str> = Some("scorecard");

pub(super) fn erase(eraser: &mut Eraser) -> Result<()> {
    let scorecard = eraser.dir.scorecard();
    let pages = scorecard.join("sites");
    for folder in [&scorecard, &pages] {
        remove_the_analyzers_drafts(folder)?;
    }
    for name in files::names(&pages)? {
        if let Some(stem) = name.strip_suffix(".html").filter(|it| eraser.opt_outs.covers(it)) {
            remove_pages(eraser, stem)?;
        }
    }
    erase_folder(eraser, &eraser.dir.snapshots(), None)?;
    for folder in snapshot::earlier_folders(eraser.dir)? {
        eraser.attempt(|eraser| erase_folder(eraser, &folder, Some(name_of(&folder))));
        // Its name is the site's. It stays if anything is left in it.
        let _ = fs::remove_dir(&folder);
    }
    Ok(())
}

fn remove_the_analyzers_drafts(folder: &Path) -> Result<()> {
    let names = files::names(folder)?;
    let mut drafts = names.iter().filter(|name| is_draft(name, ".tmp"));
    Ok(drafts.try_for_each(|name| files::remove(&folder.join(name)))?)
}

/// `site` is the one whose snapshots the folder has, if they are not each named for theirs.
fn erase_folder(eraser: &mut Eraser, folder: &Path, site: Option<&str>) -> Result<()> {
    remove_the_analyzers_drafts(folder)?;
    remove_drafts(folder, |name| name.ends_with(".json"))?;
    for path in snapshot::list(folder)? {
        let stem = site.or(name_of(&path).strip_suffix(".json")).unwrap_or_default();
        eraser.attempt(|eraser| erase_snapshot(eraser, &path, stem));
    }
    Ok(())
}

fn erase_snapshot(eraser: &mut Eraser, path: &Path, stem: &str) -> Result<()> {
    if !Kind::Snapshot.is_at(path) {
        return Ok(());
    }
    let read = || -> Result<Snapshot> {
        let json = limit::SNAPSHOT.read_stored(path)?;
        Ok(serde_json::from_str(str::from_utf8(&json)?.trim_start_matches('\u{feff}'))?)
    };
    let snapshot = read();
    if eraser.opt_outs.covers(snapshot.as_ref().map_or(stem, |snapshot| &snapshot.domain)) {
        remove_pages(eraser, stem)?;
        files::remove(path)?;
    } else {
        let unreadable = || format!("{} cannot be read; restore it or remove it", path.display());
        let mut snapshot = snapshot.with_context(unreadable)?;
        if !snapshot.forget(&eraser.opt_outs) {
            return Ok(());
        }
        remove_pages(eraser, stem)?;
        files::replace(path, (serde_json::to_string_pretty(&snapshot)? + "\n").as_bytes())?;
    }
    eraser.done.rewritten.insert(eraser.dir.snapshots());
    Ok(())
}

/// The index goes first, so that it is not forgotten after a crash.
fn remove_pages(eraser: &mut Eraser, stem: &str) -> Result<()> {
    let scorecard = eraser.dir.scorecard();
    for page in [scorecard.join("index.html"), scorecard.join(format!("sites/{stem}.html"))] {
        if Kind::Page.is_at(&page) {
            files::remove(&page)?;
            if name_of(&page) == "index.html" {
                eraser.done.removed.insert((page, REMEDY));
            }
        }
    }
    Ok(())
}
