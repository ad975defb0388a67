//! Leaving a data directory alone when a later release has written to it.

use std::io;

use wmrw_shared::base::version;
use wmrw_shared::input::frame;
use wmrw_shared::store::archive::{Index, Spool};
use wmrw_shared::store::data_dir::DataDir;

use super::journal;

/// Fails if any file that the fetcher keeps in `dir` has a newer format. A command calls this
/// before its first write, so that it cannot stop half way. Damage is left to the files' readers.
pub(crate) fn refuse_newer(dir: &DataDir) -> io::Result<()> {
    version::refuse_newer_file(&dir.sampling_frame(), frame::SCHEMA)?;
    let readings = [
        read_unlisted_files(dir),
        journal::read(&dir.journal(), drop).map(drop),
        Spool::list(dir).map(drop),
    ];
    readings.into_iter().filter_map(Result::err).find(version::is_refusal).map_or(Ok(()), Err)
}

/// Every archive file's opening is read, and all of a file that the manifest does not vouch for.
fn read_unlisted_files(dir: &DataDir) -> io::Result<()> {
    let index = Index::open(dir)?;
    let mut unlisted = index.files().iter().filter(|file| file.listed().is_none());
    unlisted.try_for_each(|file| file.entries().map(drop))
}
