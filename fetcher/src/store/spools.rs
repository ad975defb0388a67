//! The spools of a data directory as a whole.

use std::{fs, io};

use wmrw_shared::base::files;
use wmrw_shared::store::archive::Spool;
use wmrw_shared::store::data_dir::DataDir;

/// Removes the spools of the sites that `is_unwanted`, and says how many there were.
pub(crate) fn clear(dir: &DataDir, is_unwanted: impl Fn(&str) -> bool) -> io::Result<u64> {
    let mut cleared = 0;
    for head in Spool::list(dir)?.iter().filter(|head| is_unwanted(&head.domain)) {
        Spool::remove(dir, &head.domain)?;
        cleared += 1;
    }
    Ok(cleared)
}

/// It goes only if it is empty. No visit may be under way.
pub(crate) fn remove_folder(dir: &DataDir) {
    let _ = fs::remove_dir(dir.spool());
}

/// Gives `target` the cut visits of `source`. A resume replaces a spool, so the two can share it.
pub(super) fn adopt(source: &DataDir, target: &DataDir) -> io::Result<()> {
    for head in Spool::list(source)? {
        let (from, to) = (Spool::path(source, &head.domain), Spool::path(target, &head.domain));
        Spool::remove(target, &head.domain)?;
        files::create_private_dir(&target.spool())
            .and_then(|()| files::link_or_copy(&from, &to))
            .map_err(|error| files::at(&to, error))?;
    }
    Ok(())
}
