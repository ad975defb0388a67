//! `fetcher purge`.

use std::io::{self, Write};
use std::process::ExitCode;

use wmrw_shared::cli::{DataDirArg, conclude, results, tell};
use wmrw_shared::data_dir::DataDir;
use wmrw_shared::text::counted;

use crate::store::purge::{Purged, Scope, purge};

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Remove opted-out sites, or the bodies of scored scans, from the archive
    #[command(after_help = "This cannot be undone. Exits with 1 if something could not be \
        removed.\n\nExample:\n  echo example.com >> data/opt-out.txt\n  \
        fetcher purge --data-dir data --opted-out")]
    Purge(PurgeArgs),
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("scope").required(true))]
pub(super) struct PurgeArgs {
    #[command(flatten)]
    data: DataDirArg,
    /// Remove the responses of every site that DIR/opt-out.txt covers
    #[arg(long, group = "scope")]
    opted_out: bool,
    /// Remove the responses of every scan that has a snapshot
    #[arg(long, group = "scope")]
    bodies: bool,
}

impl Command {
    pub(super) fn run(self) -> anyhow::Result<ExitCode> {
        let Self::Purge(args) = self;
        let scope = if args.bodies { Scope::Bodies } else { Scope::OptedOut };
        let dir = args.data.dir();
        let purged = purge(&dir, scope)?;
        for fault in &purged.faults {
            tell(format!("not purged: {fault}"));
        }
        let mut out = results();
        write_summary(&mut out, &purged, scope, &dir)?;
        conclude(out, purged.faults.is_empty())
    }
}

fn write_summary(
    out: &mut impl Write,
    purged: &Purged,
    scope: Scope,
    dir: &DataDir,
) -> io::Result<()> {
    match purged.visits {
        0 if purged.cut_visits > 0 => {}
        0 => writeln!(out, "Nothing was purged.")?,
        visits => writeln!(
            out,
            "Purged {} from {}, which freed {}.",
            counted(visits, "visit"),
            counted(purged.files, "archive file"),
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
    if scope == Scope::OptedOut && purged.visits > 0 {
        let made_from_it = [
            (dir.records(), "run `analyzer build` again"),
            (dir.report(), "run `analyzer report` again"),
            (dir.export(), "run `analyzer export` again"),
            (dir.snapshots(), "run `analyzer scorecard` again"),
            (dir.artifacts(), "the ledger is append-only, and its export leaves them out"),
        ];
        for (path, remedy) in made_from_it.iter().filter(|(path, _)| path.exists()) {
            writeln!(out, "{} may still hold these sites; {remedy}.", path.display())?;
        }
    }
    Ok(())
}
