//! Replacing a records directory so that a reader finds the old records or the new, also after
//! a kill.
//!
//! The new directory is written beside the old one. The two then trade places in one step. Where
//! the file system cannot do that, the old one is set aside and the new one takes its name;
//! between those two renames, readers take the one that was set aside.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use rustix::fs::{CWD, RenameFlags, renameat_with};
use tempfile::TempDir;
use wmrw_shared::base::files;
use wmrw_shared::store::derived::{is_facts_name, part_number};

use super::info::{self, BuildInfo};
use super::kept;
use super::parts;
use super::set_aside::{SET_ASIDE, beside, current, hidden_name};

const DRAFT: &str = "draft-";

/// A records directory that is being written. It is removed unless it is published.
pub(crate) struct Draft {
    target: PathBuf,
    directory: TempDir,
    part: Option<(PathBuf, File)>,
    /// Tells other builds that this draft is not a leftover.
    _lock: File,
}

impl Draft {
    /// Starts records that are to become `target`, which must be new, empty or records already.
    pub(crate) fn create(target: &Path) -> Result<Self> {
        ensure_replaceable(target)?;
        Self::start(target).with_context(|| {
            format!("cannot write records to {}; choose another place with --out", target.display())
        })
    }

    fn start(target: &Path) -> io::Result<Self> {
        // Where the target is a link, the directory behind it is replaced.
        let target = fs::canonicalize(target).or_else(|_| std::path::absolute(target))?;
        let parent = target.parent().ok_or(io::ErrorKind::InvalidInput)?;
        fs::create_dir_all(parent)?;
        let prefix = hidden_name(&target, DRAFT);
        remove_abandoned_drafts(parent, &prefix)?;
        let directory = tempfile::Builder::new().prefix(&prefix).tempdir_in(parent)?;
        fs::set_permissions(&directory, Permissions::from_mode(0o700))?;
        let lock = File::open(&directory)?;
        // Some network file systems have no locks. There, no draft counts as abandoned.
        let _ = lock.try_lock();
        Ok(Self { target, directory, part: None, _lock: lock })
    }

    /// Appends to the file `name`, and gives its path. Files are written one after the other.
    pub(crate) fn append(&mut self, name: &str, bytes: &[u8]) -> io::Result<PathBuf> {
        let path = self.directory.path().join(name);
        let file = match &mut self.part {
            Some((open, file)) if *open == path => file,
            _ => {
                self.finish_part()?;
                let file = files::create_private(&path).map_err(|error| files::at(&path, error))?;
                &mut self.part.insert((path.clone(), file)).1
            }
        };
        file.write_all(bytes).map_err(|error| files::at(&path, error))?;
        Ok(path)
    }

    fn finish_part(&mut self) -> io::Result<()> {
        match self.part.take() {
            Some((path, file)) => file.sync_all().map_err(|error| files::at(&path, error)),
            None => Ok(()),
        }
    }

    /// Keeps a copy of the target's records if they hold more than this draft, and says where.
    pub(crate) fn keep_fuller_records(&self) -> Result<Option<PathBuf>> {
        let earlier = current(&self.target);
        if !kept::has_more(&earlier, self.directory.path()) {
            return Ok(None);
        }
        kept::keep(&earlier, &self.target).map(Some).with_context(|| {
            let target = self.target.display();
            format!("cannot keep a copy of {target}, so it stays; choose another place with --out")
        })
    }

    /// Adds `build.json` and puts the records in the target's place.
    pub(crate) fn publish(mut self, info: &BuildInfo) -> Result<()> {
        self.append(info::FILE_NAME, (serde_json::to_string_pretty(info)? + "\n").as_bytes())?;
        self.finish_part()?;
        // A build is long, and the user may have put something there meanwhile.
        ensure_replaceable(&self.target)?;
        self.swap().with_context(|| format!("cannot replace {}", self.target.display()))
    }

    fn swap(&self) -> io::Result<()> {
        let set_aside = beside(&self.target, SET_ASIDE);
        File::open(&self.directory)?.sync_all()?;
        if self.target.exists() {
            remove_records(&set_aside)?;
            // After an exchange the old records are in the draft's place, and go with it.
            let draft = self.directory.path();
            if renameat_with(CWD, draft, CWD, &self.target, RenameFlags::EXCHANGE).is_ok() {
                return files::sync_parent(&self.target);
            }
            fs::rename(&self.target, &set_aside)?;
        }
        fs::rename(&self.directory, &self.target)?;
        files::sync_parent(&self.target)?;
        remove_records(&set_aside)
    }
}

fn remove_abandoned_drafts(parent: &Path, prefix: &str) -> io::Result<()> {
    for entry in fs::read_dir(parent)? {
        let entry = entry?;
        if entry.file_name().to_string_lossy().starts_with(prefix)
            && File::open(entry.path()).is_ok_and(|draft| draft.try_lock().is_ok())
        {
            // One that cannot be removed is in nobody's way.
            let _ = remove_records(&entry.path());
        }
    }
    Ok(())
}

/// Removes a directory, if it exists and holds only what a build writes.
fn remove_records(directory: &Path) -> io::Result<()> {
    if !directory.exists() {
        return Ok(());
    }
    for entry in fs::read_dir(directory)? {
        let entry = entry?;
        if belongs_to_records(&entry.file_name().to_string_lossy()) {
            fs::remove_file(entry.path())?;
        }
    }
    fs::remove_dir(directory)
}

fn belongs_to_records(name: &str) -> bool {
    // A command that was killed may have left a draft of one.
    let name = files::drafted_name(name).unwrap_or(name);
    [info::FILE_NAME, ".DS_Store"].contains(&name)
        || part_number(name).is_some()
        || is_facts_name(name)
}

fn ensure_replaceable(target: &Path) -> Result<()> {
    parts::refuse_newer(target)?;
    let refusal = |why: &str| {
        let target = target.display();
        format!("will not replace {target}: {why}; move it, or give `build` another --out")
    };
    let entries = match fs::read_dir(target) {
        Ok(entries) => entries,
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        Err(error) => bail!(refusal(&error.to_string())),
    };
    let mut is_empty = true;
    for entry in entries {
        let name = entry?.file_name().to_string_lossy().into_owned();
        let foreign = format!("it holds {name:?}, which no build wrote");
        ensure!(belongs_to_records(&name), refusal(&foreign));
        is_empty = false;
    }
    ensure!(is_empty || info::is_ours(target), refusal("it has no build.json of ours"));
    Ok(())
}
