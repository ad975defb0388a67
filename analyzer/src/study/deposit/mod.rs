//! `analyzer deposit`: what a paper's readers need to recompute its figures, and nothing else.
//!
//! It is written in a draft within its folder, and takes the place of an earlier one when it is whole.

mod citation;
mod package;
mod wave;

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use indexmap::IndexSet;
use serde_json::json;
use tempfile::TempDir;
use wmrw_shared::base::files;
use wmrw_shared::base::text::{printable, shell_word};
use wmrw_shared::codebook::Codebook;
use wmrw_shared::store::derived::{DEPOSIT_DRAFT, DRAFTED_DEPOSIT};
use wmrw_shared::store::listing::{CHECKSUMS, DATA_PACKAGE, Listing};

pub(crate) use self::citation::{Citation, Licence};
use self::package::Package;
use self::wave::Packed;
use crate::page::{paper, render_text};
use crate::study::collection::{Period, Study, publishable};
use crate::study::groups::Joined;
use crate::study::methods;

/// No wave's folder may have one of these names.
const OWN_FILES: [&str; 8] = [
    "README.md",
    "methods.txt",
    "methods.tex",
    "codebook.json",
    "CITATION.cff",
    ".zenodo.json",
    DATA_PACKAGE,
    CHECKSUMS,
];

pub(crate) struct Deposit<'a> {
    out: PathBuf,
    draft: TempDir,
    package: Package,
    codebook: &'a Codebook,
    waves: Vec<Packed>,
}

impl<'a> Deposit<'a> {
    /// Every wave is read with `codebook`.
    pub(crate) fn begin(out: &Path, codebook: &'a Codebook) -> Result<Self> {
        ensure_replaceable(out)?;
        for killed in files::names(out)?.iter().map(|name| out.join(name)).filter(|it| is_draft(it))
        {
            fs::remove_dir_all(&killed).map_err(|error| files::at(&killed, error))?;
        }
        fs::create_dir_all(out).map_err(|error| files::at(out, error))?;
        let draft = tempfile::Builder::new().prefix(DEPOSIT_DRAFT).tempdir_in(out)?;
        fs::create_dir(draft.path().join(DRAFTED_DEPOSIT))?;
        let package = Package::new(draft.path().join(DRAFTED_DEPOSIT));
        Ok(Self { out: out.to_owned(), draft, package, codebook, waves: Vec::new() })
    }

    /// `joined` adds its columns to those of the wave's list.
    pub(crate) fn add(&mut self, study: &Study, joined: Option<&mut Joined>) -> Result<()> {
        ensure!(
            publishable(&study.name, &study.excluded) == study.name,
            "its name holds that of a site that opted out; rename the folder"
        );
        // Some file systems ignore case, Frictionless refuses some marks, and a trend passes over
        // hidden folders.
        let taken = OWN_FILES.into_iter().chain(self.waves.iter().map(|wave| &*wave.folder));
        let taken: HashSet<_> = taken.map(str::to_lowercase).collect();
        let stem = study
            .name
            .replace(['/', '\\', '~', '$', '%', ':'], "-")
            .replace("..", "-")
            .trim_start_matches('.')
            .to_owned();
        let mut names = [stem.clone()].into_iter().chain((2..).map(|nth| format!("{stem}-{nth}")));
        let folder = names
            .find(|it| !it.is_empty() && !taken.contains(&it.to_lowercase()))
            .unwrap_or_default();
        self.waves.push(wave::pack(study, folder, self.codebook, joined, &mut self.package)?);
        Ok(())
    }

    /// The titles of the user's columns that it publishes.
    pub(crate) fn columns(&self) -> Vec<&str> {
        let all: IndexSet<_> =
            self.waves.iter().flat_map(|it| &it.wave.columns).map(String::as_str).collect();
        all.into_iter().collect()
    }

    /// There is at least one wave.
    pub(crate) fn finish(mut self, citation: &Citation) -> Result<()> {
        self.waves.sort_by_cached_key(|it| {
            (it.wave.provenance.made.map(Period::middle), it.wave.name.clone())
        });
        let methods = methods::paragraph(
            &Vec::from_iter(self.waves.iter().map(Packed::collected)),
            self.codebook,
            false,
        );
        let days = self.waves.iter().filter_map(|it| it.wave.provenance.made).reduce(Period::join);
        let title = citation.title(days);
        let readme = json!({
            "title": title,
            "methods": methods,
            "version": env!("CARGO_PKG_VERSION"),
            "lastWave": self.waves.last().map(|it| shell_word(Path::new(&it.folder))),
            "columns": printable(&self.columns().join(", ")),
        });
        let readme = render_text(include_str!("readme.txt"), &readme)? + "\n";
        let package = &mut self.package;
        package.add_text("README.md", "How to use this deposit", &readme)?;
        package.add_text("methods.txt", "The methods paragraph", &format!("{methods}\n"))?;
        package.add_text("methods.tex", "The same in LaTeX", &paper::paragraph(&methods))?;
        package.add_text(
            "codebook.json",
            "The codebook that all waves were read with",
            &self.codebook.to_json(),
        )?;
        package.add_text("CITATION.cff", "How to cite it", &citation.cff(&title, &methods))?;
        package.add_text(
            ".zenodo.json",
            "Its metadata for Zenodo",
            &citation.zenodo(&title, &methods),
        )?;
        package.close(citation.for_package(&title, &methods))?;

        // The builds may have been long, and the user may have put something there meanwhile.
        ensure_replaceable(&self.out)?;
        Listing::of_deposit(&self.out).remove()?;
        let from = self.draft.path().join(DRAFTED_DEPOSIT);
        // What marks the others as ours goes first.
        let others = files::names(&from)?;
        for name in [DATA_PACKAGE]
            .into_iter()
            .chain(others.iter().map(String::as_str).filter(|it| *it != DATA_PACKAGE))
        {
            let path = self.out.join(name);
            fs::rename(from.join(name), &path).map_err(|error| files::at(&path, error))?;
        }
        Ok(files::sync_parent(&self.out.join(DATA_PACKAGE))?)
    }
}

/// What a killed deposit left.
fn is_draft(folder: &Path) -> bool {
    folder.file_name().is_some_and(|name| name.to_string_lossy().starts_with(DEPOSIT_DRAFT))
        && files::names(folder).is_ok_and(|inner| inner.iter().all(|name| name == DRAFTED_DEPOSIT))
}

/// A deposit is published as a whole folder, so that may hold nothing but an earlier one.
fn ensure_replaceable(out: &Path) -> Result<()> {
    if out.exists() && !out.is_dir() {
        bail!("{} is no folder; choose another --out", out.display());
    }
    let ours = Listing::of_deposit(out).intact();
    for name in files::names(out)?.into_iter().filter(|name| !is_draft(&out.join(name))) {
        let inner = files::names(&out.join(&name)).unwrap_or_default();
        let mut paths = Vec::from_iter(inner.iter().map(|inner| format!("{name}/{inner}")));
        paths.extend(paths.is_empty().then_some(name));
        if let Some(other) = paths.iter().find(|path| !ours.contains(*path)) {
            bail!(
                "{} is no part of a deposit, or was edited since; a deposit needs a folder of its own, \
                 so move it, or choose another --out",
                out.join(other).display()
            );
        }
    }
    Ok(())
}
