//! A bundle that shows what a domain published at some time, to someone without our software.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::fs::{self, File};
use std::io::{self, Seek, Write as _};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use tempfile::SpooledTempFile;
use warc_like::{Codec, NewRecord, Reader, Writer};
use wmrw_shared::base::files;
use wmrw_shared::base::hash::sha256_hex_of;
use wmrw_shared::base::limit;
use wmrw_shared::base::time::Time;
use wmrw_shared::store::archive::{Entry, Index};
use wmrw_shared::store::derived;

use super::chain::{Checkpoint, heads_text};
use super::timeline::{Check, Document, Timelines, timelines};
use super::verify::{events_under, replay};
use super::{Ledger, NOTICE};
use crate::revalidation::Revalidations;

/// A bundle's format, which `check.sh` asks for.
const FORMAT: &str = "wmrw-proof/1";

/// The lines in `docs/ledger.md` that check a bundle.
const CHECK_SCRIPT: &str = include_str!("check.sh");

const GUIDE: &str = "\
To check this bundle, take the checkpoint from where the ledger's keeper published it, not from
this file, and run `sh check.sh CHECKPOINT` in this folder. The script is a few lines to read.

  events.jsonl  The events above. The check covers this file; this text only describes it.
  chains/       This domain's events up to the checkpoint. Each chainHash is the SHA-256 of
                prevHash, a line feed and the payload, which is written in RFC 8785 form.
  heads.txt     The last hash of every chain in the ledger. Its SHA-256 is the checkpoint.
  artifacts/    The observed bodies, named by their SHA-256.
  records.warc  The requests and responses of those visits, and of any that a 304 confirmed.
                The check finds the events' record ids here, and checks no header or body in
                this file. The bodies that the checkpoint vouches for are those in artifacts/.";

/// A bundle's files by their paths within it.
#[derive(Default)]
struct Bundle(BTreeMap<PathBuf, SpooledTempFile>);

impl Bundle {
    /// The chains and the records can outgrow memory, so a large file waits on disk.
    fn file(&mut self, name: impl Into<PathBuf>) -> &mut SpooledTempFile {
        self.0.entry(name.into()).or_insert_with(|| SpooledTempFile::new(4 << 20))
    }

    fn add(&mut self, name: &str, content: impl AsRef<[u8]>) -> io::Result<()> {
        self.file(name).write_all(content.as_ref())
    }
}

/// Writes the bundle to the new folder `out`, and returns its summary. The proof leads to
/// `checkpoint`, or else to the ledger's latest.
pub(crate) fn prove(
    ledger: &Ledger,
    domain: &str,
    at: Time,
    checkpoint: Option<Checkpoint>,
    out: &Path,
) -> Result<String> {
    ensure!(
        !ledger.opt_outs()?.covers(domain),
        "{domain} has opted out in {}, so its events are not handed out",
        ledger.dir.opt_out().display()
    );
    ensure!(
        !ledger.has_erased(domain)?,
        "an opt-out has erased the start of {domain}'s chains, so no proof can be checked"
    );
    let chains = replay(ledger, |_| Ok(()))?;
    let (checkpoint, events) = match &checkpoint {
        Some(checkpoint) => (checkpoint.clone(), events_under(ledger, checkpoint)?),
        None => (chains.checkpoint(), chains.events),
    };
    let timelines = timelines(ledger, domain)?;
    let shown = last_checks(&timelines, at)?;
    ensure!(
        shown.iter().all(|(_, check)| check.event.id <= events),
        "the checkpoint {checkpoint} is older than the last visit before {at}; name a later one"
    );

    let mut bundle = Bundle::default();
    let mut summary = format!(
        "{domain}: the last checks up to {at}.\nEach shows its own moment, and no other.\n\n"
    );
    for (document, check) in &shown {
        writeln!(summary, "{document}\n  {}  {}", check.payload.observed_at, check.outcome())?;
        bundle.add("events.jsonl", ledger.event(check.event.id)?.line() + "\n")?;
    }
    let artifacts = shown.iter().filter_map(|(_, check)| check.payload.artifact_sha256.as_ref());
    for sha256 in BTreeSet::from_iter(artifacts) {
        bundle.add(&format!("artifacts/{sha256}"), ledger.artifacts.read(sha256)?)?;
    }
    writeln!(summary, "\nCheckpoint: {checkpoint}\n\n{NOTICE}")?;
    let mut chained: Vec<&Check> = timelines.values().flatten().collect();
    chained.sort_by_key(|check| check.event.id);
    for check in chained.into_iter().take_while(|check| check.event.id <= events) {
        let line = ledger.event(check.event.id)?.line() + "\n";
        bundle.add(&format!("chains/{}.jsonl", check.payload.signal), line)?;
    }
    let visits = shown.iter().map(|(_, check)| check.event.visit.as_str()).collect();
    warc_records(ledger, domain, &visits, bundle.file("records.warc"))
        .context("the proof needs the archive; `analyzer archive check` shows what is damaged")?;
    bundle.add("heads.txt", heads_text(&ledger.heads_at(events)?))?;
    bundle.add("format.txt", format!("{FORMAT}\n"))?;
    bundle.add("check.sh", CHECK_SCRIPT)?;
    bundle.add("README.txt", format!("{summary}\n{GUIDE}\n"))?;
    write_folder(bundle, out)?;
    Ok(summary)
}

/// For each document of the last visit that had an answer by `at`, its last check by then. Where
/// that is no clear answer, the last clear answer comes with it, under its own date.
fn last_checks(timelines: &Timelines, at: Time) -> Result<Vec<(&Document, &Check)>> {
    let all = || timelines.values().flatten();
    let by_then = all().filter(|check| check.payload.observed_at <= at);
    let Some(visit) = by_then.map(|check| check.nth_visit).max() else {
        let first = all().map(|check| check.payload.observed_at).min().unwrap_or(at);
        bail!("nothing had been observed by {at}; the domain's first event is of {first}");
    };
    let mut shown = Vec::new();
    for (document, checks) in timelines {
        if checks.iter().all(|check| check.nth_visit != visit) {
            continue;
        }
        let mut by_then = checks.iter().rev().filter(|check| check.payload.observed_at <= at);
        let Some(last) = by_then.next() else { continue };
        shown.push((document, last));
        if !last.payload.state.is_clear() {
            let clear = by_then.find(|check| check.payload.state.is_clear());
            shown.extend(clear.map(|check| (document, check)));
        }
    }
    Ok(shown)
}

/// Writes the records of these visits and of those that their 304s refer to, as an uncompressed WARC.
fn warc_records(
    ledger: &Ledger,
    domain: &str,
    visits: &BTreeSet<&str>,
    warc: &mut SpooledTempFile,
) -> Result<()> {
    let index = Index::open(&ledger.dir)?;
    let entries = index.find(domain)?;
    let (mut positions, mut reader) = (BTreeSet::new(), Revalidations::new(&index));
    for &visit in visits {
        let position = entries.iter().position(|entry| entry.started_at.to_string() == visit);
        let position = position.with_context(|| format!("the visit of {visit} is not there"))?;
        positions.insert(position);
        reader.read(&entries[position], &entries[..position])?;
    }
    positions.extend(reader.positions.into_values());
    positions.into_iter().try_for_each(|position| copy_visit(&index, &entries[position], warc))
}

fn copy_visit(index: &Index, entry: &Entry, warc: &mut SpooledTempFile) -> Result<()> {
    let file = index.files().iter().find(|file| file.name() == &*entry.location.file);
    let path = file.context("its file is not there")?.path();
    let source = File::open(path).map_err(|error| files::at(path, error))?;
    let mut reader = Reader::with_range(source, path, entry.location.range())?;
    while let Some(record) = reader.next_record() {
        let record = record?;
        if let Err(fault) = record.verify() {
            bail!("{}, offset {}: {fault}", path.display(), record.offset());
        }
        Writer::new(&mut *warc, Codec::Plain)
            .write(&NewRecord::like(&record), &[record.block()])?;
    }
    Ok(())
}

/// The folder appears whole or not at all, and replaces nothing.
fn write_folder(Bundle(mut bundle): Bundle, out: &Path) -> Result<()> {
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
