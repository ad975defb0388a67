//! A folder whose files vary, and the hashes that we wrote them with.
//!
//! A file is ours while it has such a hash. One that was edited is the user's.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use serde_json::Value;

use crate::base::hash::{sha256_hex, sha256_hex_of};
use crate::base::{files, limit};

/// Lists the files of `paper/` or of the ledger's pages, in the form of `sha256sum`.
const LIST: &str = ".analyzer-files";
/// The file that only the ledger's pages have.
pub const FEED: &str = "feed.xml";
/// Lists those of a deposit.
pub const DATA_PACKAGE: &str = "datapackage.json";
/// Lists them too, but users make it again after their edits.
pub const CHECKSUMS: &str = "SHA256SUMS";
/// The member of a data package that holds the hash of its other members.
const SEAL: &str = "wmrwSha256";

/// A file's hash and its name.
pub type Entry = (String, String);

/// What we wrote into a folder.
pub struct Listing {
    /// That folder.
    pub folder: PathBuf,
    /// A name may have several hashes, after a run that was killed.
    pub entries: Vec<Entry>,
    /// The file that they were read from, if it is ours.
    list: Option<&'static str>,
}

/// The text of a list that `sha256sum --check` reads.
pub fn sums<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> String {
    entries.into_iter().map(|(hash, name)| format!("{hash}  {name}\n")).collect()
}

/// The text of a data package that [`Listing::of_deposit`] will know as ours.
pub fn sealed(mut package: Value) -> String {
    package[SEAL] = Value::Null;
    package[SEAL] = sha256_hex(package.to_string().as_bytes()).into();
    format!("{package:#}\n")
}

impl Listing {
    /// That of the tables and charts beside the page in `folder`.
    pub fn of_paper(folder: &Path) -> Self {
        Self::of(&folder.join("paper"))
    }

    /// That of a folder whose files [`Self::replace`] writes.
    pub fn of(folder: &Path) -> Self {
        let text = read(&folder.join(LIST));
        let entries = text.iter().flat_map(|it| it.lines()).filter_map(|it| it.split_once("  "));
        let entries = entries.map(|(hash, name)| (hash.into(), name.into())).collect();
        Self { folder: folder.to_owned(), entries, list: text.map(|_| LIST) }
    }

    /// That of a deposit. It is empty if the data package was edited.
    pub fn of_deposit(folder: &Path) -> Self {
        let text = read(&folder.join(DATA_PACKAGE)).unwrap_or_default();
        let package = serde_json::from_str(&text).ok();
        let Some(package) =
            package.filter(|it: &Value| it.is_object() && sealed(it.clone()) == text)
        else {
            return Self { folder: folder.to_owned(), entries: Vec::new(), list: None };
        };
        let resources = package["resources"].as_array().into_iter().flatten().filter_map(|it| {
            Some((
                it["hash"].as_str()?.strip_prefix("sha256:")?.into(),
                it["path"].as_str()?.into(),
            ))
        });
        let mut entries: Vec<Entry> = resources.collect();
        entries.push((sha256_hex(text.as_bytes()), DATA_PACKAGE.into()));
        entries.push((sha256_hex(sums(&entries).as_bytes()), CHECKSUMS.into()));
        Self { folder: folder.to_owned(), entries, list: Some(DATA_PACKAGE) }
    }

    /// The names of the files that are as they were written. None leads out of the folder.
    pub fn intact(&self) -> BTreeSet<String> {
        let is_intact = |(hash, name): &&Entry| {
            let (name, path) = (Path::new(name), self.folder.join(name));
            name.components().all(|it| matches!(it, Component::Normal(_)))
                && !path.ancestors().take(name.components().count()).any(Path::is_symlink)
                && limit::open_stored(&path).and_then(sha256_hex_of).is_ok_and(|it| it == *hash)
        };
        self.entries.iter().filter(is_intact).map(|(_, name)| name.clone()).collect()
    }

    /// Fails if a file that we wrote has been edited since.
    pub fn ensure_unedited(&self) -> io::Result<()> {
        self.ensure_free(&self.intact(), self.entries.iter().map(|(_, name)| name))
    }

    fn ensure_free<'a>(
        &self,
        ours: &BTreeSet<String>,
        mut names: impl Iterator<Item = &'a String>,
    ) -> io::Result<()> {
        let folder = &self.folder;
        if folder.exists() && !folder.is_dir() {
            return Err(files::not_ours(folder));
        }
        // A crash may leave a file empty.
        let is_taken = |name: &&String| {
            !ours.contains(*name)
                && folder.join(name).symlink_metadata().is_ok_and(|it| it.len() > 0)
        };
        names.find(is_taken).map_or(Ok(()), |name| Err(files::not_ours(&folder.join(name))))
    }

    /// Writes `all`, by their names, in place of the files that are ours. The user's files stay.
    pub fn replace(&self, all: &BTreeMap<String, String>) -> io::Result<()> {
        let (folder, earlier) = (&self.folder, self.intact());
        self.ensure_free(&earlier, all.keys())?;
        fs::create_dir_all(folder).map_err(|error| files::at(folder, error))?;
        let entries =
            Vec::from_iter(all.iter().map(|(name, it)| (sha256_hex(it.as_bytes()), name.clone())));
        // Both the old and the new files are listed while either may be there.
        let list = folder.join(LIST);
        files::replace(&list, sums(self.entries.iter().chain(&entries)).as_bytes())?;
        earlier.iter().try_for_each(|name| files::remove(&folder.join(name)))?;
        for (name, content) in all {
            // Hundreds of syncs would take longer than making the files again.
            let path = folder.join(name);
            fs::write(&path, content).map_err(|error| {
                let _ = fs::remove_file(&path);
                files::at(&path, error)
            })?;
        }
        files::replace(&list, sums(&entries).as_bytes())
    }

    /// Removes the files that are ours, the list last, and the folders within that this empties.
    pub fn remove(&self) -> io::Result<()> {
        let intact = self.intact();
        let others = intact.iter().map(String::as_str).filter(|name| Some(*name) != self.list);
        for path in others.chain(self.list).map(|name| self.folder.join(name)) {
            files::remove(&path)?;
            if let Some(inner) = path.parent().filter(|it| *it != self.folder) {
                let _ = fs::remove_dir(inner);
            }
        }
        Ok(())
    }
}

fn read(path: &Path) -> Option<String> {
    String::from_utf8(limit::DERIVED.read_stored(path).ok()?).ok()
}
