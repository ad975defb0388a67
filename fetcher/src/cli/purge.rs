//! `fetcher opt-out` and `fetcher purge`.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use wmrw_shared::base::text::{counted, printable, shell_word};
use wmrw_shared::cli::{DataDirArg, conclude, results, tell, warn};
use wmrw_shared::input::domain;
use wmrw_shared::input::opt_out::{self, OptOuts};
use wmrw_shared::store::data_dir::DataDir;
use wmrw_shared::store::derived::Kind;
use wmrw_shared::store::listing::Listing;

use crate::store::erase::{Erased, Occasion, collections, erase};
use crate::store::purge::{Purged, Scope, purge};

/// Record that sites have opted out, and remove them from all that the directory holds
///
/// Each domain, with its subdomains, is added to DIR/opt-out.txt and is not contacted again. Its
/// answers go from the archive, records, draws, snapshots, ledger and proofs. The report and the
/// export are removed, to be made again. This works during a run, and reaches the shards and waves in DIR.
#[derive(clap::Args)]
#[command(after_help = "This cannot be undone. Exits with 1 if something could not be \
        removed.\n\nExample:\n  fetcher opt-out example.com --data-dir data")]
pub(super) struct OptOutArgs {
    /// The sites, as names or URLs
    #[arg(value_name = "DOMAIN", required = true, value_parser = site)]
    domains: Vec<String>,
    #[command(flatten)]
    data: DataDirArg,
}

/// Remove the sites of the opt-out file, or the bodies of scored scans
#[derive(clap::Args)]
#[command(after_help = "This cannot be undone. Exits with 1 if something could not be \
        removed.\n\nExample:\n  fetcher purge --data-dir scans --bodies")]
#[command(group = clap::ArgGroup::new("scope").required(true))]
pub(super) struct PurgeArgs {
    #[command(flatten)]
    data: DataDirArg,
    /// Remove every site that DIR/opt-out.txt covers, as `fetcher opt-out` does
    #[arg(long, group = "scope")]
    opted_out: bool,
    /// Remove the responses of every scan that has a snapshot
    #[arg(long, group = "scope")]
    bodies: bool,
}

fn site(text: &str) -> Result<String, String> {
    let name = opt_out::entry(text)?;
    match domain::is_registry(&name) {
        true => Err("every site under that suffix would be removed; name the site".to_owned()),
        false => Ok(name),
    }
}

impl OptOutArgs {
    pub(super) fn run(self) -> Result<ExitCode> {
        let (dir, mut out) = (self.data.dir(), results());
        // An entry in a mistyped directory would protect nobody.
        ensure!(dir.root().is_dir(), "{} does not exist; check --data-dir", dir.root().display());
        // The entry itself would be published with it.
        ensure!(
            Listing::of_deposit(dir.root()).entries.is_empty()
                && !Kind::DepositedWave.is_at(&dir.deposited_wave()),
            "{} is a deposit; record the opt-out in the collection, and make the deposit again",
            dir.root().display()
        );
        let mut entries = OptOuts::default();
        entries.extend(self.domains);
        let mut dirs = collections(&dir);
        // All are told first, so that no run goes on to contact a site while another's files are done.
        for dir in &dirs {
            opt_out::append(&dir.opt_out(), &entries)?;
            writeln!(
                out,
                "Recorded {} in {}.",
                counted(entries.entries().len() as u64, "opt-out"),
                shown(&dir.opt_out())
            )?;
        }
        let is_ours = dirs.len() > 1
            || [dir.manifest(), dir.sample(), dir.spool()].iter().any(|part| part.exists());
        if !is_ours {
            warn(format!(
                "{} holds no collection yet; is it the right --data-dir?",
                dir.root().display()
            ));
        }
        // A stranger's folder is not searched.
        let parts = [dir.records(), dir.snapshots(), dir.ledger(), dir.archive()];
        if !is_ours && !parts.iter().any(|part| part.exists()) {
            dirs.clear();
        }
        let is_whole = erase_all(&dirs, Occasion::NewEntry, &mut out)
            .context("the opt-out is recorded, but the site was not removed")?;
        conclude(out, is_whole)
    }
}

fn erase_all(dirs: &[DataDir], occasion: Occasion, out: &mut impl Write) -> Result<bool> {
    let mut is_whole = true;
    for dir in dirs {
        is_whole &= match erase(dir, occasion) {
            Ok(erased) => write_erased(out, &erased, dir)?,
            Err(error) if dirs.len() > 1 => tell_faults(&[format!("{error:#}")]),
            Err(error) => return Err(error),
        };
    }
    Ok(is_whole)
}

impl PurgeArgs {
    pub(super) fn run(self) -> Result<ExitCode> {
        let (dir, mut out) = (self.data.dir(), results());
        // Taking the lock would create a mistyped directory.
        ensure!(
            dir.manifest().exists()
                || (self.opted_out && (dir.spool().exists() || collections(&dir).len() > 1)),
            "{} has no run-manifest.json; check --data-dir",
            dir.root().display()
        );
        let is_whole = if self.opted_out {
            let (dirs, entries) = (collections(&dir), OptOuts::read(&dir.opt_out())?);
            dirs[1..].iter().try_for_each(|inner| opt_out::append(&inner.opt_out(), &entries))?;
            erase_all(&dirs, Occasion::Routine, &mut out)?
        } else {
            let purged = purge(&dir, Scope::Bodies, &dir.lock()?)?;
            write_purged(&mut out, &purged, &dir)?;
            tell_faults(&purged.faults)
        };
        conclude(out, is_whole)
    }
}

/// Says whether there were none.
fn tell_faults(faults: &[String]) -> bool {
    faults.iter().for_each(|fault| tell(format!("not purged: {fault}")));
    faults.is_empty()
}

/// Says whether everything that should have gone has.
pub(super) fn write_erased(
    out: &mut impl Write,
    erased: &Erased,
    dir: &DataDir,
) -> io::Result<bool> {
    let Erased { purged, captures, rewritten, removed, faults } = erased;
    if *captures > 0 {
        writeln!(out, "Purged {} from {}.", counted(*captures, "capture"), shown(&dir.spool()))?;
    }
    // A folder of collections has no visits of its own to speak of.
    let collects = dir.manifest().exists() || dir.spool().exists();
    if (*captures == 0 && collects) || purged.visits > 0 {
        write_purged(out, purged, dir)?;
    }
    for path in rewritten {
        writeln!(out, "Took the opted-out sites out of {}.", shown(path))?;
    }
    for (path, _) in removed {
        writeln!(out, "Removed {}.", shown(path))?;
    }
    let remedies: BTreeSet<_> = removed.iter().filter_map(|(_, remedy)| *remedy).collect();
    for remedy in remedies {
        tell(format!("Next: analyzer {remedy} --data-dir {}", shell_word(dir.root())));
    }
    Ok(tell_faults(&purged.faults) & tell_faults(faults))
}

fn write_purged(out: &mut impl Write, purged: &Purged, dir: &DataDir) -> io::Result<()> {
    let visits = counted(purged.visits, "visit");
    match (purged.visits, purged.files) {
        (0, _) if purged.cut_visits > 0 => {}
        (0, _) => writeln!(out, "Nothing was purged.")?,
        (_, 0) => writeln!(out, "The run purged {visits} from {}.", shown(&dir.archive()))?,
        (_, files) => writeln!(
            out,
            "Purged {visits} from {}, which freed {}.",
            counted(files, "archive file"),
            counted(purged.bytes_freed, "byte")
        )?,
    }
    if purged.cut_visits > 0 {
        writeln!(out, "Purged {} from the spool.", counted(purged.cut_visits, "unfinished visit"))?;
    }
    if purged.unscored > 0 {
        let scans = counted(purged.unscored, "scan");
        writeln!(out, "Kept {scans} without a snapshot; run `analyzer scorecard` first.")?;
    }
    if purged.opted_out > 0 {
        let scans = counted(purged.opted_out, "scan");
        writeln!(out, "Kept {scans} of sites that opted out; run `fetcher purge --opted-out`.")?;
    }
    Ok(())
}

fn shown(path: &Path) -> String {
    printable(&path.to_string_lossy()).into_owned()
}
