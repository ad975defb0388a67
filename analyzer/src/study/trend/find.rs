//! The waves that a command line names.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use wmrw_shared::base::files;
use wmrw_shared::base::text::{printable, shell_word};
use wmrw_shared::input::opt_out::OptOuts;
use wmrw_shared::model::profile::Profile;
use wmrw_shared::store::archive::Index;
use wmrw_shared::store::data_dir::{DataDir, Hold};
use wmrw_shared::store::derived::Kind;
use wmrw_shared::store::manifest::Manifest;

use crate::study::collection::{DepositedWave, folder_above, name_of};

pub(crate) struct Found {
    /// Each wave once, under a name of its own, in the order of the names.
    pub waves: Vec<(String, DataDir)>,
    /// Of every wave, and of every folder of waves.
    pub opt_outs: OptOuts,
    /// Why a folder that looks like a wave is none.
    pub passed_over: Vec<String>,
    /// An opt-out waits until the trend is written, and then finds it.
    _holds: Vec<Hold>,
}

impl Found {
    pub(crate) fn dirs(&self) -> impl Iterator<Item = &DataDir> + Clone {
        self.waves.iter().map(|(_, dir)| dir)
    }
}

enum Folder {
    Wave {
        above: Option<DataDir>,
    },
    /// A collection that is no wave, and why.
    Unfit(String),
    Other,
}

/// Each of `paths` is a wave, a folder of waves, or both.
pub(crate) fn find(paths: &[PathBuf]) -> Result<Found> {
    // By their real paths.
    let (mut waves, mut folders) = (HashMap::new(), HashMap::new());
    let mut passed_over = Vec::new();
    for path in paths {
        ensure!(
            path.is_dir(),
            "{} is no folder; name a wave, or a folder of waves",
            path.display()
        );
        let inner = files::names(path)?.into_iter().filter(|name| !name.starts_with('.'));
        let inner = inner.map(|name| path.join(name)).filter(|it| it.is_dir());
        let (mut has_a_wave, mut unfit) = (false, Vec::new());
        for folder in [path.clone()].into_iter().chain(inner) {
            match examine(&DataDir::new(&folder))? {
                Folder::Wave { above } => {
                    has_a_wave = true;
                    let above = above.map(|it| it.root().to_owned());
                    for it in [path.clone(), folder.clone()].into_iter().chain(above) {
                        folders.entry(real(&it)?).or_insert(it);
                    }
                    let known = waves.entry(real(&folder)?).or_insert_with(|| folder.clone());
                    // A link such as `latest` is the poorer name.
                    if known.is_symlink() && !folder.is_symlink() {
                        *known = folder;
                    }
                }
                Folder::Unfit(why) => unfit.push(format!("{} {why}", folder.display())),
                Folder::Other => {}
            }
        }
        match unfit.first() {
            _ if has_a_wave => passed_over.extend(unfit),
            Some(why) => bail!("{why}"),
            None => bail!(
                "{} holds no wave; make one with `fetcher run`, `fetcher import` or `fetcher history`",
                path.display()
            ),
        }
    }
    let folders: Vec<_> = folders.into_values().map(DataDir::new).collect();
    let holds = folders.iter().map(DataDir::hold_for_deriving).collect();
    let mut opt_outs = OptOuts::default();
    for folder in &folders {
        opt_outs.merge(OptOuts::read(&folder.opt_out())?);
    }
    Ok(Found { waves: named(waves.into_values().collect())?, opt_outs, passed_over, _holds: holds })
}

fn real(path: &Path) -> Result<PathBuf> {
    path.canonicalize().with_context(|| format!("cannot read {}", path.display()))
}

fn examine(dir: &DataDir) -> Result<Folder> {
    if DepositedWave::is_at(dir) {
        return Ok(Folder::Wave { above: None });
    }
    let has_records = Kind::Build.is_at(&dir.records().join("build.json"));
    if !(has_records || dir.manifest().exists() || dir.archive().is_dir()) {
        return Ok(Folder::Other);
    }
    let (manifest, index) = (Manifest::read(dir)?, Index::open(dir)?);
    let above = folder_above(dir, manifest.as_ref());
    // `history --shard` deals out whole waves.
    let is_a_shard = |it: &Manifest| {
        let mut shards = it.sessions.iter().map(|session| &session.options.shard);
        let first = shards.next().and_then(Option::as_ref).filter(|it| *it != "0/1");
        it.source().is_none()
            && !it.merged
            && first.is_some()
            && shards.all(|it| it.as_ref() == first)
    };
    Ok(match (manifest, index.foreign()) {
        (Some(it), _) if it.profile != Profile::Study => {
            Folder::Unfit(format!("holds a {}, and a wave is a study", it.profile))
        }
        (Some(it), _) if is_a_shard(&it) => {
            Folder::Unfit("is one shard of a wave; join the shards with `fetcher merge`".to_owned())
        }
        _ if has_records || !index.files().is_empty() => Folder::Wave { above },
        (_, [foreign, ..]) => Folder::Unfit(format!("is no wave: {foreign}")),
        (Some(_), _) => Folder::Unfit("has collected no site yet".to_owned()),
        (None, _) => Folder::Other,
    })
}

/// Waves of one name are told apart by the folders above them, as in `wayback/2023-09`.
fn named(paths: Vec<PathBuf>) -> Result<Vec<(String, DataDir)>> {
    let mut waves = Vec::new();
    for path in paths {
        let above = match path.file_name() {
            Some(_) => real(&Path::new(".").join(&path).with_file_name(""))?,
            None => real(&path.join(".."))?,
        };
        waves.push((name_of(&path), above, path));
    }
    loop {
        waves.sort();
        let shared = waves.chunk_by_mut(|a, b| a.0 == b.0).find(|alike| alike.len() > 1);
        let Some(alike) = shared else { break };
        ensure!(
            alike.iter().any(|(_, above, _)| above.file_name().is_some()),
            "{} and {} have the same name; rename one",
            shell_word(&alike[0].2),
            shell_word(&alike[1].2)
        );
        for (name, above, _) in alike {
            if let Some(folder) = above.file_name() {
                *name = format!("{}/{name}", printable(&folder.to_string_lossy()));
                above.pop();
            }
        }
    }
    Ok(waves.into_iter().map(|(name, _, path)| (name, DataDir::new(path))).collect())
}
