//! The snapshots on disk.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use wmrw_shared::base::{files, limit};
use wmrw_shared::input::domain;
use wmrw_shared::model::scan::{SNAPSHOT_FORMAT, file_stem};
use wmrw_shared::store::snapshot::Snapshot;

/// The folder `snapshots/`.
pub(super) struct Store(PathBuf);

/// Why a file gives no snapshot.
#[derive(Debug, thiserror::Error)]
#[error("{0} cannot be read as a snapshot ({1}); restore it or remove it")]
pub(super) struct Unusable(PathBuf, String);

impl Store {
    pub(super) fn create(folder: PathBuf) -> io::Result<Self> {
        fs::create_dir_all(&folder).map_err(|error| files::at(&folder, error))?;
        Ok(Self(folder))
    }

    /// `domain` must be usable, which also makes it safe as a file name.
    pub(super) fn path(&self, domain: &str) -> PathBuf {
        self.0.join(format!("{}.json", file_stem(domain)))
    }

    pub(super) fn list(&self) -> io::Result<Vec<PathBuf>> {
        list(&self.0, "json")
    }

    pub(super) fn read(&self, path: &Path) -> Result<Snapshot, Unusable> {
        let unreadable = |cause: &dyn ToString| Unusable(path.into(), cause.to_string());
        let bytes = limit::SNAPSHOT.read_stored(path).map_err(|error| unreadable(&error))?;
        let text = str::from_utf8(&bytes).map_err(|error| unreadable(&error))?;
        let text = text.trim_start_matches('\u{feff}');
        let snapshot: Snapshot = serde_json::from_str(text).map_err(|error| unreadable(&error))?;
        if snapshot.format != SNAPSHOT_FORMAT {
            return Err(unreadable(&format!("its format is {:?}", snapshot.format)));
        }
        if !domain::is_usable(&snapshot.domain) || self.path(&snapshot.domain) != path {
            return Err(unreadable(&"its domain is not the file's name"));
        }
        Ok(snapshot)
    }

    /// Durably, since a purge takes a snapshot as leave to delete the responses.
    pub(super) fn write(&self, snapshot: &Snapshot) -> io::Result<()> {
        let json = serde_json::to_string_pretty(snapshot)? + "\n";
        write(&self.path(&snapshot.domain), &json, fs::File::sync_all)
    }

    pub(super) fn sync(&self) -> io::Result<()> {
        fs::File::open(&self.0)?.sync_all()
    }
}

/// The files in `folder` with this extension, by name, without hidden ones.
pub(super) fn list(folder: &Path, extension: &str) -> io::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder).map_err(|error| files::at(folder, error))? {
        let entry = entry?;
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        if !is_hidden && entry.path().extension().is_some_and(|found| found == extension) {
            paths.push(entry.path());
        }
    }
    paths.sort();
    Ok(paths)
}

/// Replaces a file atomically, unless it has this content already.
///
/// The draft has a short name of its own, since a domain may fill a whole file name.
pub(super) fn write(
    path: &Path,
    content: &str,
    settle: fn(&fs::File) -> io::Result<()>,
) -> io::Result<()> {
    if limit::holds(path, content.as_bytes()).unwrap_or(false) {
        return Ok(());
    }
    let replace = || {
        let mut draft = tempfile::Builder::new()
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(path.parent().unwrap_or(path))?;
        draft.write_all(content.as_bytes())?;
        settle(draft.as_file())?;
        draft.persist(path).map(drop).map_err(io::Error::from)
    };
    replace().map_err(|error| files::at(path, error))
}
