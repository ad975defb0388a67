//! A folder whose files vary, with a list of them in the form of `sha256sum`.
//!
//! A file is ours while it has a hash that the list gives it. One that was edited is the user's.

use std::collections::BTreeSet;
use std::io;
use std::path::{Component, Path, PathBuf};

use crate::base::hash::sha256_hex_of;
use crate::base::{files, limit};

/// The list of a folder.
pub struct Listing {
    folder: PathBuf,
    name: &'static str,
}

impl Listing {
    /// That of the tables and charts beside the page in `folder`.
    pub fn of_paper(folder: &Path) -> Self {
        Self { folder: folder.join("paper"), name: ".analyzer-files" }
    }

    /// That of a deposit. Others write such a file too, so first make sure that the deposit is ours.
    pub fn of_deposit(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), name: "SHA256SUMS" }
    }

    /// The folder whose files it lists.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The list itself.
    pub fn path(&self) -> PathBuf {
        self.folder.join(self.name)
    }

    /// Each hash and name. A name that leads out of the folder is left out.
    pub fn entries(&self) -> Vec<(String, String)> {
        let text = limit::DERIVED.read_stored(&self.path()).unwrap_or_default();
        let is_inside =
            |name: &str| Path::new(name).components().all(|it| matches!(it, Component::Normal(_)));
        let text = String::from_utf8_lossy(&text);
        let entries = text.lines().filter_map(|line| line.split_once("  "));
        entries
            .filter(|it| is_inside(it.1))
            .map(|(hash, name)| (hash.into(), name.into()))
            .collect()
    }

    /// The names of the files that are as they were written.
    pub fn intact(&self) -> BTreeSet<String> {
        let is_intact = |(hash, name): &(String, String)| {
            limit::open_stored(&self.folder.join(name))
                .and_then(sha256_hex_of)
                .is_ok_and(|it| it == *hash)
        };
        self.entries().into_iter().filter(is_intact).map(|(_, name)| name).collect()
    }

    /// Replaces the list.
    pub fn write<'a>(
        &self,
        entries: impl IntoIterator<Item = &'a (String, String)>,
    ) -> io::Result<()> {
        let lines = entries.into_iter().map(|(hash, name)| format!("{hash}  {name}\n"));
        files::replace(&self.path(), String::from_iter(lines).as_bytes())
    }

    /// Removes the list, the files that are ours, and the folders within that this empties.
    pub fn remove(&self) -> io::Result<()> {
        for path in self.intact().iter().map(|name| self.folder.join(name)) {
            files::remove(&path)?;
            if let Some(inner) = path.parent().filter(|it| *it != self.folder) {
                let _ = std::fs::remove_dir(inner);
            }
        }
        files::remove(&self.path())
    }
}
