//! A data directory keeps one profile, and each profile has its own commands.

use anyhow::{Result, bail};
use wmrw_shared::base::text::shell_word;
use wmrw_shared::model::profile::Profile;
use wmrw_shared::store::data_dir::DataDir;
use wmrw_shared::store::manifest::Manifest;

/// Refuses a directory whose manifest is missing or of another profile.
pub(crate) fn ensure_collected(dir: &DataDir, wanted: Profile) -> Result<()> {
    match Manifest::read(dir)? {
        Some(manifest) => ensure_profile(dir, manifest.profile, wanted),
        None => bail!(
            "{} holds no {wanted}; check --data-dir, or run `fetcher run --profile {wanted}` first",
            dir.root().display()
        ),
    }
}

/// Refuses a directory that was `found` to keep another profile, and names the command for that one.
pub(crate) fn ensure_profile(dir: &DataDir, found: Profile, wanted: Profile) -> Result<()> {
    if found == wanted {
        return Ok(());
    }
    let (command, root) = (found.analyzer_command(), shell_word(dir.root()));
    bail!(
        "{root} holds a {found}, not a {wanted}; read it with `analyzer {command} --data-dir \
         {root}`, or make a {wanted} in another directory with `fetcher run --profile {wanted}`"
    )
}
