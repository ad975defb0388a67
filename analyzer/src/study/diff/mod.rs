//! What moved between two readings of one archive.

mod builds;
mod changes;
mod fields;
mod pairing;
mod source;
mod text;
mod totals;

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::Path;

use anyhow::{Context, Result};
use serde::Serialize;
use wmrw_shared::base::text::printable;

use self::builds::{Build, Builds};
use self::changes::Change;
use self::fields::{Field, Fields, Sites};
use self::pairing::{Pair, Pairing, Side};
use self::source::Source;
use self::totals::{Moved, TokenMoved};
use crate::parallel::map_in_order;

/// Records that differ are compared in parallel, this many bytes at a time.
const BATCH_BYTES: usize = 8 << 20;
const NO_ROOM: &str = "cannot write a temporary file; set TMPDIR to a directory with room";

#[derive(Serialize)]
struct Summary {
    schema: &'static str,
    equal: bool,
    counts: SiteCounts,
    builds: Builds,
    fields: Vec<Field>,
    quantities: Vec<Moved>,
    tokens: Vec<TokenMoved>,
}

#[derive(Default, Serialize)]
struct SiteCounts {
    /// Sites that are in both sets.
    compared: u64,
    changed: u64,
    added: Sites,
    removed: Sites,
}

#[derive(Serialize)]
struct ChangedSite<'a> {
    domain: &'a str,
    changes: &'a [Change],
}

/// Writes how two directories of records differ: for a person, or as JSON with every changed site.
///
/// Returns whether no site was changed, added or removed. The builds may still differ.
pub(crate) fn diff(old: &Path, new: &Path, json: bool, out: &mut impl Write) -> Result<bool> {
    let (mut old_set, mut new_set) = (Source::open(old)?, Source::open(new)?);
    let (old_build, new_build) = (Build::read(old)?, Build::read(new)?);
    let changed = json.then(tempfile::tempfile).transpose().context(NO_ROOM)?;
    let mut comparison =
        Comparison { changed: changed.map(BufWriter::new), ..Comparison::default() };
    let pairing = Pairing::run(&mut old_set, &mut new_set, |pair| comparison.add(pair))?;
    comparison.flush()?;

    let Comparison { mut counts, fields, changed, .. } = comparison;
    for (side, sites) in [(Side::New, &mut counts.added), (Side::Old, &mut counts.removed)] {
        pairing.only_in(side, |site| {
            sites.add(&site);
            Ok(())
        })?;
    }
    let (old, new) = (old_set.totals(), new_set.totals());
    let sets = [(&old, &old_build), (&new, &new_build)];
    let summary = Summary {
        schema: "wmrw-diff/1",
        equal: counts.changed + counts.added.count + counts.removed.count == 0,
        counts,
        builds: Builds::compare(&old_build, &new_build)?,
        fields: fields.finish(),
        quantities: totals::quantities_moved(sets),
        tokens: totals::tokens_moved(sets),
    };
    match changed.map(BufWriter::into_inner).transpose().context(NO_ROOM)? {
        Some(changed) => write_json(out, &summary, &pairing, changed)?,
        None => write!(out, "{}", text::of(&summary)?)?,
    }
    Ok(summary.equal)
}

/// `changed` has the items of the list of changed sites.
fn write_json(
    out: &mut impl Write,
    summary: &Summary,
    pairing: &Pairing,
    mut changed: File,
) -> Result<()> {
    // The lists of sites may not fit in memory, so they are streamed into the summary's object.
    let summary = serde_json::to_string_pretty(summary)?;
    write!(out, "{}", summary.strip_suffix("\n}").expect("a pretty object ends so"))?;
    for (side, name) in [(Side::New, "added"), (Side::Old, "removed")] {
        write!(out, ",\n  \"{name}\": [")?;
        let mut is_first = true;
        pairing
            .only_in(side, |site| write_item(out, std::mem::take(&mut is_first), &site.domain))?;
        write!(out, "\n  ]")?;
    }
    write!(out, ",\n  \"changed\": [")?;
    changed.rewind()?;
    io::copy(&mut changed, out)?;
    Ok(writeln!(out, "\n  ]\n}}")?)
}

fn write_item(out: &mut impl Write, is_first: bool, item: &impl Serialize) -> Result<()> {
    write!(out, "{}\n    ", if is_first { "" } else { "," })?;
    Ok(serde_json::to_writer(out, item)?)
}

/// Compares the sites that are in both sets, as they come.
#[derive(Default)]
struct Comparison {
    counts: SiteCounts,
    fields: Fields,
    changed: Option<BufWriter<File>>,
    batch: Vec<Pair>,
    batch_bytes: usize,
}

impl Comparison {
    fn add(&mut self, pair: Pair) -> Result<()> {
        self.counts.compared += 1;
        if pair.old != pair.new {
            self.batch_bytes += pair.old.len() + pair.new.len();
            self.batch.push(pair);
        }
        if self.batch_bytes >= BATCH_BYTES {
            self.flush()?;
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        self.batch_bytes = 0;
        let compare = |pair: Pair| (changes::of_records(&pair.old, &pair.new), pair.site);
        map_in_order(None, self.batch.drain(..), compare, |(changes, site)| {
            let changes = changes.with_context(|| {
                format!("cannot compare the records of {}", printable(&site.domain))
            })?;
            if changes.is_empty() {
                return Ok(());
            }
            if let Some(file) = &mut self.changed {
                let item = ChangedSite { domain: &site.domain, changes: &changes };
                write_item(file, self.counts.changed == 0, &item).context(NO_ROOM)?;
            }
            self.counts.changed += 1;
            self.fields.add(&site, &changes);
            Ok(())
        })
    }
}
