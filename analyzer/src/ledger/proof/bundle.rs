//! A proof's files, until they become its folder.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use tempfile::SpooledTempFile;
use wmrw_shared::base::hash::sha256_hex_of;
use wmrw_shared::base::{files, limit};
use wmrw_shared::store::derived;

/// By their paths within it.
#[derive(Default)]
pub(super) struct Bundle(BTreeMap<PathBuf, SpooledTempFile>);

impl Bundle {
    /// The chains and the records can outgrow memory, so a large file waits on disk.
    pub(super) fn file(&mut self, name: impl Into<PathBuf>) -> &mut SpooledTempFile {
        self.0.entry(name.into()).or_insert_with(|| SpooledTempFile::new(4 << 20))
    }

    pub(super) fn add(&mut self, name: &str, content: impl AsRef<[u8]>) -> io::Result<()> {
        self.file(name).write_all(content.as_ref())
    }
}

/// The folder appears whole or not at all, and replaces nothing.
pub(super) fn write_folder(Bundle(mut bundle): Bundle, out: &Path) -> Result<()> {
    let is_same = |(name, content): (&PathBuf, &mut SpooledTempFile)| -> io::Result<bool> {
        let found = limit::open_stored(&out.join(name))?;
        let has_its_length = found.metadata()?.len() == content.stream_position()?;
        content.rewind()?;
        Ok(has_its_length && sha256_hex_of(found)? == sha256_hex_of(content)?)
    };
    if bundle.iter_mut().all(|file| is_same(file).unwrap_or(false)) {
        return Ok(());
    }
    let is_free = !out.exists() || out.read_dir().is_ok_and(|mut names| names.next().is_none());
    ensure!(is_free, "{} exists; remove it, or name another folder with --out", out.display());
    let write = || -> io::Result<()> {
        let out = std::path::absolute(out)?;
        let parent = out.parent().unwrap_or(&out);
        files::create_private_dir(parent)?;
        let draft = tempfile::Builder::new().prefix(derived::PROOF_DRAFT).tempdir_in(parent)?;
        let folder = draft.path().join("proof");
        for subfolder in ["artifacts", "chains"] {
            files::create_private_dir(&folder.join(subfolder))?;
        }
        for (name, mut content) in bundle {
            content.rewind()?;
            io::copy(&mut content, &mut File::create(folder.join(name))?)?;
        }
        fs::rename(folder, &out)
    };
    Ok(write().map_err(|error| files::at(out, error))?)
}
