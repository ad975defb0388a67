//! The sample that a data directory keeps: the denominator of everything collected in it.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::{fs, io};

use anyhow::{Context, bail};
use wmrw_shared::base::files;
use wmrw_shared::base::limit;
use wmrw_shared::base::text::{counted, printable};
use wmrw_shared::input::frame::SamplingFrame;
use wmrw_shared::input::sites::{Places, Sites};
use wmrw_shared::store::data_dir::DataDir;
use wmrw_shared::store::derived::Kind;
use wmrw_shared::store::manifest::Manifest;

use super::sample_columns;

/// Refuses `sites` if they are not the sample that the directory has.
pub(crate) fn check_unchanged(dir: &DataDir, path: &Path, sites: &Sites) -> anyhow::Result<()> {
    let kept = dir.sample();
    if !kept.exists() || is_same_file(path, &kept) || is_written(dir, sites) {
        return Ok(());
    }
    if let Some(difference) = difference(&Sites::read_bare(&kept)?, sites) {
        bail!(
            "{} is not the sample of this study, {}: {difference}. A study keeps one sample: \
             leave the list out to resume, or choose another --data-dir",
            path.display(),
            kept.display()
        );
    }
    Ok(())
}

/// Refuses to make `sites`, read from `path`, the sample if that would cost the user a file.
pub(crate) fn check_replaceable(
    dir: &DataDir,
    manifest: Option<&Manifest>,
    path: &Path,
    sites: &Sites,
) -> anyhow::Result<()> {
    let kept = dir.sample();
    if !is_same_file(path, &kept) && source_dir(path).is_some_and(|it| it.sampling_frame().exists())
    {
        check_frame_replaceable(dir)?;
    }
    if !kept.exists() || is_same_file(path, &kept) || is_in(dir, sites) {
        return Ok(());
    }
    let hash = sample_columns::file_sha256(dir)?;
    let frame = SamplingFrame::read(&dir.sampling_frame()).ok().flatten();
    let mut sessions = manifest.into_iter().flat_map(|manifest| &manifest.sessions);
    let is_ours = sessions.any(|session| session.sample.sha256 == hash)
        || frame.is_some_and(|frame| frame.sample_sha256 == hash)
        || sample_columns::is_as_written(dir, &hash);
    if is_ours { Ok(()) } else { Err(files::not_ours(&kept).into()) }
}

/// A frame of ours may be damaged, and is then written again.
pub(crate) fn check_frame_replaceable(dir: &DataDir) -> io::Result<()> {
    let path = dir.sampling_frame();
    let is_ours = dir.manifest().exists() || Kind::Frame.ensure_replaceable(&path).is_ok();
    if is_ours { Ok(()) } else { Err(files::not_ours(&path)) }
}

/// Whether the directory's sample is `sites` but for their other columns, however it is written.
fn is_in(dir: &DataDir, sites: &Sites) -> bool {
    is_written(dir, sites)
        || Sites::read_bare(&dir.sample()).is_ok_and(|kept| kept.iter().eq(sites.iter()))
}

/// The directory's sample with its own columns, if it is `sites` in all else.
pub(crate) fn same_in(dir: &DataDir, sites: &Sites) -> Option<Sites> {
    let kept = Sites::read(&dir.sample()).ok()?.sites;
    kept.iter().eq(sites.iter()).then_some(kept)
}

/// Whether `sample.csv` is what we would write for `sites`, which is told without parsing it.
fn is_written(dir: &DataDir, sites: &Sites) -> bool {
    let Ok(file) = limit::open_stored(&dir.sample()) else { return false };
    let mut rest = Expected(BufReader::new(file));
    sites.write_csv(&mut rest).is_ok() && rest.0.fill_buf().is_ok_and(<[u8]>::is_empty)
}

/// Takes only the bytes that its reader has next.
struct Expected<R>(R);

impl<R: BufRead> Write for Expected<R> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let next = self.0.fill_buf()?;
        let length = next.len().min(bytes.len());
        if next[..length] != bytes[..length] {
            return Err(io::ErrorKind::InvalidData.into());
        }
        self.0.consume(length);
        Ok(length)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Writes `sites`, read from `path`, as `sample.csv`. If that is this sample already, only its
/// other columns may change, and the user is told.
pub(crate) fn write(dir: &DataDir, path: &Path, sites: &Sites) -> io::Result<()> {
    if is_written(dir, sites) {
        return sample_columns::note(dir, sites);
    }
    match same_in(dir, sites) {
        Some(kept) => sample_columns::update(dir, kept, path, sites),
        None => sample_columns::write(dir, sites),
    }
}

/// Makes `sites`, read from `path`, the directory's sample, after [`check_replaceable`].
pub(crate) fn keep(dir: &DataDir, path: &Path, sites: &Sites) -> anyhow::Result<()> {
    if is_same_file(path, &dir.sample()) {
        return Ok(());
    }
    write(dir, path, sites)?;
    if let Some(frame) = source_dir(path).map(|source| source.sampling_frame()) {
        match limit::SAMPLING_FRAME.read_stored(&frame) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            read => {
                let frame = read.with_context(|| frame.display().to_string())?;
                files::replace(&dir.sampling_frame(), &frame)?;
            }
        }
    }
    Ok(())
}

/// The data directory that `path` is the sample of. Its frame and opt-outs go with the sample.
pub(crate) fn source_dir(path: &Path) -> Option<DataDir> {
    let dir = DataDir::new(path.parent()?);
    (dir.sample().file_name() == path.file_name()).then_some(dir)
}

pub(crate) fn is_same_file(a: &Path, b: &Path) -> bool {
    fs::canonicalize(a).is_ok_and(|a| fs::canonicalize(b).is_ok_and(|b| a == b))
}

/// How `new` differs from `old`, in words.
pub(crate) fn difference(old: &Sites, new: &Sites) -> Option<String> {
    let (places, mut stays) = (Places::of(old), vec![false; old.len()]);
    let (mut added, mut changed, mut removed) = <(Tally, Tally, Tally)>::default();
    for site in new.iter() {
        let Some(place) = places.get(site.domain) else {
            added.add(site.domain);
            continue;
        };
        stays[place as usize] = true;
        if old.get(place) != site {
            changed.add(site.domain);
        }
    }
    old.domains().zip(stays).filter(|(_, stays)| !stays).for_each(|(it, _)| removed.add(it));
    let kinds =
        [(added, "added"), (removed, "removed"), (changed, "with another rank, stratum or place")];
    let parts = kinds.iter().filter(|(it, _)| it.count > 0).map(|(Tally { count, first }, how)| {
        let more = if *count > first.len() as u64 { ", …" } else { "" };
        format!("{} {how} ({}{more})", counted(*count, "domain"), first.join(", "))
    });
    parts.reduce(|all, part| format!("{all}; {part}"))
}

#[derive(Default)]
struct Tally {
    count: u64,
    first: Vec<String>,
}

impl Tally {
    fn add(&mut self, domain: &str) {
        self.count += 1;
        if self.first.len() < 3 {
            self.first.push(printable(domain).to_string());
        }
    }
}

#[cfg(test)]
mod tests {
    use wmrw_shared::input::site::Listed;

    use super::*;

    #[test]
    fn a_file_that_is_shorter_longer_or_other_is_not_as_written() {
        let root = tempfile::tempdir().unwrap();
        let (dir, mut sites, mut csv) = (DataDir::new(root.path()), Sites::default(), Vec::new());
        for sample_order in 1..2000 {
            let domain = &format!("site-{sample_order}.test");
            sites.push(Listed { domain, sample_order, ..<_>::default() });
        }
        sites.write_csv(&mut csv).unwrap();
        let cut = &csv[..csv.len() - 1];
        for content in [&csv, cut, &[cut, b"0"].concat(), &[cut, b"\n\n"].concat(), &[]] {
            fs::write(dir.sample(), content).unwrap();
            assert_eq!(is_written(&dir, &sites), content == csv);
        }
    }
}
