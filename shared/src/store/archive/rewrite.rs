//! Replacing visits in a closed file by bare commit marks: the one way in which a file changes.

use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::Path;

use super::file::{self, DRAFT, with_suffix};
use super::{Entry, Spool, WarcFile};
use crate::base::files;
use crate::base::hash::Hashing;
use crate::model::visit::Visit;
use crate::store::data_dir::DataDir;
use crate::store::manifest::{ArchiveFile, Manifest};

const BUFFER: usize = 1 << 20;

impl WarcFile {
    /// Replaces each of the visits `doomed`, which are in the file's order, by the commit mark
    /// that `remnant` makes of it. All other bytes are copied as they are. The caller holds the
    /// data directory's lock and has called [`recover`](super::recover).
    ///
    /// Writing `manifest` is the moment of change: after a crash before it, readers find the old
    /// file, and after it the new one. Returns the new file.
    pub fn strip(
        &self,
        dir: &DataDir,
        manifest: &mut Manifest,
        doomed: &[&Entry],
        remnant: impl Fn(Visit) -> Visit,
    ) -> io::Result<ArchiveFile> {
        // A new hash must not vouch for a file that had already been altered.
        let measured = self.measure()?;
        let Some(listed) = manifest.archive_files.iter_mut().find(|it| **it == measured) else {
            let message = "the file is not as the manifest lists it. Restore it from a copy, or \
                           accept it as it is by deleting its entry in `archiveFiles`";
            return Err(files::at(&self.path, io::Error::other(message)));
        };
        let draft = with_suffix(&self.closed_path, DRAFT);
        files::remove(&draft)?;
        let stripped = self.copy_stripped(&draft, doomed, remnant).inspect_err(|_| {
            let _ = files::remove(&draft);
        })?;
        let purged = dir.archive().join(file::purged_name(&stripped));
        file::rename(&draft, &purged)?;
        files::remove(&self.cache_path())?;
        listed.clone_from(&stripped);
        manifest.write(dir)?;
        file::rename(&purged, &self.closed_path)?;
        let rewritten = Self { listed: Some(stripped.clone()), ..self.clone() };
        // Listing its visits gives the new file its cache.
        rewritten.entries()?;
        Ok(stripped)
    }

    fn copy_stripped(
        &self,
        draft: &Path,
        doomed: &[&Entry],
        remnant: impl Fn(Visit) -> Visit,
    ) -> io::Result<ArchiveFile> {
        let at_draft = |error| files::at(draft, error);
        let mut source = BufReader::with_capacity(BUFFER, self.open()?);
        let target = files::create_private(draft).map_err(at_draft)?;
        target.set_permissions(source.get_ref().metadata()?.permissions())?;
        let mut sink = Hashing::new(BufWriter::with_capacity(BUFFER, target));
        let mut position = 0;
        for entry in doomed {
            let visit = remnant(self.read(entry).map_err(io::Error::other)?.visit);
            let mark = Spool::in_memory(self.compression).commit(&visit)?;
            let range = entry.location.range();
            io::copy(&mut source.by_ref().take(range.start - position), &mut sink)
                .and_then(|_| mark.write_to(&mut sink))
                .map_err(at_draft)?;
            io::copy(&mut source.by_ref().take(entry.location.length), &mut io::sink())?;
            position = range.end;
        }
        io::copy(&mut source, &mut sink)
            .and_then(|_| sink.flush())
            .and_then(|()| sink.inner.get_ref().sync_all())
            .map_err(at_draft)?;
        Ok(file::measured(&self.name, &sink))
    }
}
