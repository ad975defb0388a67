//! Keeping earlier records that a damaged archive cannot give again.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::ensure;
use serde::Deserialize;
use wmrw_shared::base::files;
use wmrw_shared::base::time::Time;

use super::{info, map_records};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Visited {
    domain: String,
    started_at: Option<Time>,
}

/// Whether `earlier` has a site, or a later visit to one, that `new` lacks. In doubt it does.
pub(super) fn has_more(earlier: &Path, new: &Path) -> bool {
    if matches!(info::read_total(earlier), Ok(None | Some(0))) {
        return false;
    }
    let mut rebuilt = HashMap::new();
    let note = |site: Visited| {
        rebuilt.insert(site.domain, site.started_at);
        Ok(())
    };
    let compared = map_records(new, |site| site, note).and_then(|()| {
        let is_rebuilt = |site: Visited| {
            let found = rebuilt.get(&site.domain);
            found.is_some_and(|now| now.zip(site.started_at).is_none_or(|(now, then)| now >= then))
        };
        map_records(earlier, is_rebuilt, |is_rebuilt| {
            ensure!(is_rebuilt, "a site is lost");
            Ok(())
        })
    });
    compared.is_err()
}

/// Copies `earlier` to the first free one of `TARGET.kept-1`, `TARGET.kept-2` and so on.
pub(super) fn keep(earlier: &Path, target: &Path) -> io::Result<PathBuf> {
    let named = |number: u32| {
        let mut name = target.as_os_str().to_owned();
        name.push(format!(".kept-{number}"));
        PathBuf::from(name)
    };
    let kept = (1..).map(named).find(|path| path.symlink_metadata().is_err()).expect("has no end");
    files::create_private_dir(&kept)?;
    for entry in fs::read_dir(earlier)? {
        let entry = entry?;
        let copy = kept.join(entry.file_name());
        // No build writes into a published file, so a link is as good as a copy.
        files::link_or_copy(&entry.path(), &copy)?;
    }
    File::open(&kept)?.sync_all()?;
    files::sync_parent(&kept)?;
    Ok(kept)
}
