//! Gives an opted-out site the `excluded` record that the next build would give it.
//!
//! Records are rewritten and not removed: a kept copy may be the last of other sites' records.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::Path;
use std::time::SystemTime;

use anyhow::{Context, Result};
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use wmrw_shared::base::files;
use wmrw_shared::base::limit;
use wmrw_shared::base::version;
use wmrw_shared::input::opt_out::OptOuts;
use wmrw_shared::model::visit::Status;
use wmrw_shared::store::derived::{Kind, facts_name, facts_time, is_facts_name, part_number};

use super::{Eraser, name_of, remove_drafts};

const BUILD: &str = "build.json";
const FORMAT: &str = "wmrw-site-record/1";

/// The members that an `excluded` record has, in their order.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct ExcludedRecord {
    schema: String,
    status: Status,
    domain: String,
    rank: Option<u64>,
    stratum: Option<String>,
    sample_order: u64,
}

pub(super) fn erase(eraser: &mut Eraser, folder: &Path) -> Result<()> {
    let role = name_of(folder).strip_prefix('.').and_then(|name| Some(name.rsplit_once('.')?.1));
    let is_draft = role.is_some_and(|role| role.starts_with("draft-"));
    // A kill may have left these two without their build.json.
    let is_spare = role == Some("previous") || name_of(folder).contains(".kept-");
    if !(is_draft || is_spare || Kind::Build.is_at(&folder.join(BUILD))) {
        return Ok(());
    }
    let is_ours = |name: &str| name == BUILD || part_number(name).is_some() || is_facts_name(name);
    remove_drafts(folder, is_ours)?;
    let names = files::names(folder)?;
    if is_draft && names.iter().all(|name| is_ours(name)) {
        names.iter().try_for_each(|name| files::remove(&folder.join(name)))?;
        let _ = fs::remove_dir(folder);
        eraser.done.removed.insert((folder.to_owned(), None));
        return Ok(());
    }
    // A part that was unpacked beside its original counts once.
    let (mut statuses, mut clean_facts) = (BTreeMap::new(), BTreeSet::new());
    for (name, number) in names.iter().filter_map(|name| Some((name, part_number(name)?))) {
        let path = folder.join(name);
        eraser.attempt(|eraser| {
            let (found, has_any) = copy(&path, &eraser.opt_outs, io::sink())
                .with_context(|| format!("{} cannot be read; remove it", path.display()))?;
            statuses.insert(number, found);
            let facts = folder.join(facts_name(number));
            if has_any {
                files::remove(&facts)?;
                rewrite(&path, &eraser.opt_outs)?;
                eraser.done.rewritten.insert(folder.to_owned());
            } else if modified(&facts) == modified(&path).map(facts_time) {
                clean_facts.insert(facts);
            }
            Ok(())
        });
    }
    // Facts whose time does not follow their part's may be of earlier records. They are only a cache.
    let facts = names.iter().filter(|name| is_facts_name(name)).map(|name| folder.join(name));
    facts.filter(|path| !clean_facts.contains(path)).try_for_each(|path| files::remove(&path))?;
    recount(&folder.join(BUILD), &statuses.into_values().flatten().collect::<Vec<_>>())
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|it| it.modified()).ok()
}

fn is_gzipped(part: &Path) -> bool {
    part.extension().is_some_and(|extension| extension == "gz")
}

fn rewrite(part: &Path, opt_outs: &OptOuts) -> io::Result<()> {
    files::replace_private(part, |file| {
        if is_gzipped(part) {
            let mut sink = GzEncoder::new(file, flate2::Compression::fast());
            copy(part, opt_outs, &mut sink)?;
            return sink.finish().map(drop);
        }
        let mut sink = BufWriter::new(file);
        copy(part, opt_outs, &mut sink)?;
        sink.flush()
    })
}

/// Copies a part as it should be. Gives each record's status then, and whether any has changed.
fn copy(part: &Path, opt_outs: &OptOuts, mut sink: impl Write) -> io::Result<(Vec<Status>, bool)> {
    let file = limit::open_stored(part)?;
    let mut source: Box<dyn BufRead> = match is_gzipped(part) {
        true => Box::new(BufReader::new(MultiGzDecoder::new(file))),
        false => Box::new(BufReader::new(file)),
    };
    let (mut statuses, mut has_changed, mut line) = (Vec::new(), false, Vec::new());
    loop {
        limit::RECORD.read_line(&mut source, &mut line)?;
        if line.is_empty() {
            return Ok((statuses, has_changed));
        }
        let json = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
        if !json.is_empty() {
            let mut record: ExcludedRecord = serde_json::from_slice(json)?;
            version::refuse_newer(&record.schema, FORMAT)?;
            if record.status != Status::Excluded && opt_outs.covers(&record.domain) {
                (record.status, has_changed) = (Status::Excluded, true);
                line = serde_json::to_vec(&record)?;
                line.push(b'\n');
            }
            statuses.push(record.status);
        }
        sink.write_all(&line)?;
        line.clear();
    }
}

/// Brings the counts in `build.json` up to date, unless a part is missing.
fn recount(path: &Path, statuses: &[Status]) -> Result<()> {
    if !Kind::Build.is_at(path) {
        return Ok(());
    }
    let read =
        || anyhow::Ok(serde_json::from_slice::<Value>(&limit::BUILD_INFO.read_stored(path)?)?);
    let mut build = read().with_context(|| path.display().to_string())?;
    let count = |status| statuses.iter().filter(|&&it| it == status).count();
    let counts = &build["records"];
    if counts["total"] != statuses.len() || counts["excluded"] == count(Status::Excluded) {
        return Ok(());
    }
    for (member, status) in [
        ("collected", Status::Collected),
        ("excluded", Status::Excluded),
        ("invalidDomain", Status::InvalidDomain),
        ("collectorError", Status::CollectorError),
        ("notCaptured", Status::NotCaptured),
    ] {
        if let Some(counted) = build["records"].get_mut(member) {
            *counted = count(status).into();
        }
    }
    let json = serde_json::to_string_pretty(&build)? + "\n";
    Ok(files::replace_private(path, |file| file.write_all(json.as_bytes()))?)
}
