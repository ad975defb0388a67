//! The snapshots on disk: each site's latest, and those before it.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use wmrw_shared::base::{files, limit};
use wmrw_shared::input::domain;
use wmrw_shared::model::scan::{SNAPSHOT_FORMAT, file_stem};
use wmrw_shared::store::data_dir::DataDir;
use wmrw_shared::store::snapshot::{self, Snapshot};

/// The folder `snapshots/`. A domain that is passed here must be usable, which also makes it safe
/// as a file name.
pub(super) struct Store(DataDir);

/// Why a file gives no snapshot.
#[derive(Debug, thiserror::Error)]
#[error("{0} cannot be read as a snapshot ({1}); restore it or remove it")]
pub(super) struct Unusable(PathBuf, String);

impl Store {
    pub(super) fn create(dir: &DataDir) -> io::Result<Self> {
        create_folder(&dir.snapshots())?;
        Ok(Self(dir.clone()))
    }

    fn latest_path(&self, domain: &str) -> PathBuf {
        self.0.snapshots().join(format!("{}.json", file_stem(domain)))
    }

    fn earlier_folder(&self, domain: &str) -> PathBuf {
        snapshot::earlier(&self.0).join(&*file_stem(domain))
    }

    /// The names sort as the times do, and have no colon, which some file systems refuse.
    fn earlier_path(&self, snapshot: &Snapshot) -> PathBuf {
        let time = snapshot.scanned_at.to_string().replace(':', "");
        self.earlier_folder(&snapshot.domain).join(format!("{time}.json"))
    }

    /// Each site's latest snapshot.
    pub(super) fn list(&self) -> io::Result<Vec<PathBuf>> {
        snapshot::list(&self.0.snapshots())
    }

    /// The [`file_stem`] of each site that has one.
    pub(super) fn stems(&self) -> io::Result<BTreeSet<String>> {
        Ok(self.list()?.iter().map(|path| stem_of(path)).collect())
    }

    /// A site's other snapshots, oldest first.
    pub(super) fn earlier(&self, domain: &str) -> io::Result<Vec<PathBuf>> {
        snapshot::list(&self.earlier_folder(domain))
    }

    /// Every snapshot, after the [`file_stem`] of the site that its path names.
    pub(super) fn all(&self) -> io::Result<Vec<(String, PathBuf)>> {
        let mut all: Vec<_> = self.list()?.into_iter().map(|it| (stem_of(&it), it)).collect();
        for folder in snapshot::earlier_folders(&self.0)? {
            let stem = folder.file_name().unwrap_or_default().to_string_lossy();
            all.extend(snapshot::list(&folder)?.into_iter().map(|path| (stem.to_string(), path)));
        }
        Ok(all)
    }

    pub(super) fn latest(&self, domain: &str) -> Result<Snapshot, Unusable> {
        self.read(&self.latest_path(domain))
    }

    pub(super) fn read(&self, path: &Path) -> Result<Snapshot, Unusable> {
        let unreadable = |cause: &dyn ToString| Unusable(path.into(), cause.to_string());
        let bytes = limit::SNAPSHOT.read_stored(path).map_err(|error| unreadable(&error))?;
        let text = str::from_utf8(&bytes).map_err(|error| unreadable(&error))?;
        let text = text.trim_start_matches('\u{feff}');
        let snapshot: Snapshot = serde_json::from_str(text).map_err(|error| unreadable(&error))?;
        if snapshot.format != SNAPSHOT_FORMAT && !snapshot.is_of_the_old_method() {
            return Err(unreadable(&format!("its format is {:?}", snapshot.format)));
        }
        let is_in_place =
            || self.latest_path(&snapshot.domain) == path || self.earlier_path(&snapshot) == path;
        if !domain::is_usable(&snapshot.domain) || !is_in_place() {
            return Err(unreadable(&"its domain is not the file's name"));
        }
        Ok(snapshot)
    }

    /// Puts a snapshot where its time belongs. It replaces only one of the same scan.
    pub(super) fn keep(&self, snapshot: &Snapshot) -> io::Result<()> {
        let latest_path = self.latest_path(&snapshot.domain);
        let Ok(latest) = self.read(&latest_path) else { return self.write(&latest_path, snapshot) };
        let folder = self.earlier_folder(&snapshot.domain);
        match latest.scanned_at.cmp(&snapshot.scanned_at) {
            Ordering::Equal => return self.write(&latest_path, snapshot),
            Ordering::Greater => {
                create_folder(&folder)?;
                self.write(&self.earlier_path(snapshot), snapshot)?;
            }
            Ordering::Less => {
                create_folder(&folder)?;
                let kept = self.earlier_path(&latest);
                fs::rename(&latest_path, &kept).map_err(|error| files::at(&kept, error))?;
                self.write(&latest_path, snapshot)?;
            }
        }
        [folder, snapshot::earlier(&self.0)].iter().try_for_each(|folder| sync(folder))
    }

    /// Durably, since a purge takes a snapshot as leave to delete the responses.
    pub(super) fn write(&self, path: &Path, snapshot: &Snapshot) -> io::Result<()> {
        write(path, &(serde_json::to_string_pretty(snapshot)? + "\n"), fs::File::sync_all)
    }

    /// With the last of a site's earlier snapshots goes their folder, which has its name.
    pub(super) fn remove(&self, path: &Path) -> io::Result<()> {
        files::remove(path)?;
        if let Some(folder) = path.parent().filter(|&folder| folder != self.0.snapshots()) {
            let _ = fs::remove_dir(folder);
        }
        Ok(())
    }

    pub(super) fn sync(&self) -> io::Result<()> {
        sync(&self.0.snapshots())
    }
}

fn stem_of(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

fn sync(folder: &Path) -> io::Result<()> {
    fs::File::open(folder).and_then(|it| it.sync_all()).map_err(|error| files::at(folder, error))
}

pub(super) fn create_folder(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder).map_err(|error| files::at(folder, error))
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
