//! Where records are while a build replaces them.

use std::path::{Path, PathBuf};

/// The role of the earlier records, between the two renames that replace them.
pub(super) const SET_ASIDE: &str = "previous";

/// The directory that holds the records of `directory` now.
pub(super) fn current(directory: &Path) -> PathBuf {
    let set_aside = beside(directory, SET_ASIDE);
    if !directory.exists() && set_aside.is_dir() { set_aside } else { directory.to_owned() }
}

/// A hidden sibling of `directory`.
pub(super) fn beside(directory: &Path, role: &str) -> PathBuf {
    directory.with_file_name(hidden_name(directory, role))
}

pub(super) fn hidden_name(directory: &Path, role: &str) -> String {
    format!(".{}.{role}", directory.file_name().unwrap_or_default().display())
}
