//! `checkpoints/`: every checkpoint and its stamps.
//!
//! They are files beside the database, so that a ledger which is cut or made anew is still held to
//! them. `EVENTS-HASH.txt` has the heads, and `EVENTS-HASH.AUTHORITY.tsr` a reply over that file.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use super::{Checkpoint, Heads, Stamp};
use crate::base::hash::sha256_hex_of;
use crate::base::text::head;
use crate::base::{files, limit};
use crate::store::data_dir::DataDir;

/// A checkpoint that the data directory keeps.
pub struct Kept {
    /// It covers the events up to this one.
    pub events: i64,
    /// Its hash.
    pub checkpoint: Checkpoint,
    folder: PathBuf,
    /// What follows the hash in the name of each of its files.
    endings: BTreeSet<String>,
}

const HEADS: &str = "txt";

impl Kept {
    /// All of them, oldest first.
    pub fn list(dir: &DataDir) -> io::Result<Vec<Self>> {
        let folder = dir.checkpoints();
        let mut found: BTreeMap<(i64, Checkpoint), BTreeSet<String>> = BTreeMap::new();
        for (key, ending) in files::names(&folder)?.iter().filter_map(|name| parse(name)) {
            found.entry(key).or_default().insert(ending.to_owned());
        }
        let kept = |((events, checkpoint), endings)| Self {
            events,
            checkpoint,
            folder: folder.clone(),
            endings,
        };
        Ok(found.into_iter().map(kept).collect())
    }

    /// Stores the checkpoint of `heads` durably, unless it is there.
    pub fn keep(dir: &DataDir, heads: &Heads) -> io::Result<Self> {
        let (folder, endings) = (dir.checkpoints(), BTreeSet::new());
        let kept = Self { events: heads.events, checkpoint: heads.checkpoint(), folder, endings };
        if !kept.heads_path().exists() {
            std::fs::create_dir_all(&kept.folder)
                .and_then(|()| files::sync_parent(&kept.folder))
                .map_err(|error| files::at(&kept.folder, error))?;
            files::replace(&kept.heads_path(), heads.text.as_bytes())?;
        }
        Ok(kept)
    }

    /// The file whose SHA-256 is the checkpoint.
    fn heads_path(&self) -> PathBuf {
        self.path(HEADS)
    }

    /// Fails unless that file is there and has this hash.
    pub fn check_heads(&self) -> io::Result<()> {
        let path = self.heads_path();
        let found = limit::open_stored(&path).and_then(sha256_hex_of);
        match found.map_err(|error| files::at(&path, error))? == self.checkpoint.to_string() {
            true => Ok(()),
            false => Err(files::at(&path, io::Error::other("it has changed"))),
        }
    }

    /// Where the stamp of the authority at `host` belongs.
    pub fn stamp_path(&self, host: &str) -> PathBuf {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || ".-".contains(c);
        self.path(&format!("{}.tsr", head(&host.replace(|c| !is_plain(c), "_"), 120)))
    }

    /// The files of its stamps, as they were listed.
    pub fn stamp_paths(&self) -> impl Iterator<Item = PathBuf> {
        self.endings.iter().filter(|ending| *ending != HEADS).map(|ending| self.path(ending))
    }

    /// The stamp in the file at `path`. It must be one over this checkpoint.
    pub fn read_stamp(&self, path: &Path) -> io::Result<Stamp> {
        let read = || {
            let reply = limit::STAMP.read_stored(path)?;
            Stamp::read(&reply, &self.checkpoint).map_err(io::Error::other)
        };
        read().map_err(|error| files::at(path, error))
    }

    fn path(&self, ending: &str) -> PathBuf {
        self.folder.join(format!("{}.{ending}", stem(self.events, &self.checkpoint)))
    }
}

fn stem(events: i64, checkpoint: &Checkpoint) -> String {
    format!("{events:09}-{checkpoint}")
}

fn parse(name: &str) -> Option<((i64, Checkpoint), &str)> {
    let (found, ending) = name.split_once('.')?;
    let (events, hash) = found.split_once('-')?;
    let (events, checkpoint) = (events.parse().ok()?, hash.parse().ok()?);
    let is_ours = found == stem(events, &checkpoint) && (ending == HEADS || name.ends_with(".tsr"));
    is_ours.then_some(((events, checkpoint), ending))
}
