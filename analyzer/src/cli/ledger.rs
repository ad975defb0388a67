//! `analyzer ledger`.

use std::io::{BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use wmrw_shared::base::text::counted;
use wmrw_shared::base::time::Time;
use wmrw_shared::cli::{DataDirArg, conclude, results, tell, warn};
use wmrw_shared::codebook::Codebook;
use wmrw_shared::input::domain;
use wmrw_shared::store::data_dir::DataDir;

use crate::ledger::{self, Checkpoint, Ledger, NOTICE};

#[derive(clap::Subcommand)]
pub(super) enum Action {
    /// Add the archive's new visits, and print a checkpoint to publish
    #[command(
        after_help = "Example:\n  analyzer ledger append --data-dir ledger >> checkpoints.txt"
    )]
    Append(ReadingArgs),
    /// Recompute every chain and artifact; exit 1 at the first that is bad
    #[command(after_help = "Example:
  analyzer ledger verify --data-dir ledger --checkpoint \"$(tail -n 1 checkpoints.txt)\"")]
    Verify {
        #[command(flatten)]
        data: DataDirArg,
        /// A checkpoint that was published at any time; may be repeated
        #[arg(long, value_name = "HASH")]
        checkpoint: Vec<Checkpoint>,
    },
    /// Print the public events, oldest first, a JSON line each
    #[command(after_help = "Example:\n  analyzer ledger export --data-dir ledger > events.jsonl")]
    Export(DataDirArg),
    /// Show a domain's timeline, with unchanged observations folded
    #[command(after_help = "Example:\n  analyzer ledger history news.example --data-dir ledger")]
    History {
        /// A watched domain
        domain: String,
        #[command(flatten)]
        reading: ReadingArgs,
    },
    /// Show what changed in meaning and in lines; exit 1 if any meaning did
    #[command(
        after_help = "Example:\n  analyzer ledger changes --since 2026-10-01 --data-dir ledger"
    )]
    Changes {
        /// The start of a day in UTC, or a time such as 2026-10-01T12:00:00Z
        #[arg(long, value_name = "DATE", value_parser = start_of)]
        since: Time,
        /// Print a JSON line for each change
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        reading: ReadingArgs,
    },
    /// Write a bundle that shows anyone what a domain published
    #[command(after_help = "Example:
  analyzer ledger prove news.example --at 2026-10-01 --out proof --data-dir ledger")]
    Prove {
        /// A watched domain
        domain: String,
        /// The end of a day in UTC, or a time such as 2026-10-01T12:00:00Z
        #[arg(long, value_name = "DATE", value_parser = end_of)]
        at: Time,
        /// The published checkpoint that the proof leads to [default: the latest]
        #[arg(long, value_name = "HASH")]
        checkpoint: Option<Checkpoint>,
        /// The new folder [default: DIR/proofs/DOMAIN-DATE]
        #[arg(long, value_name = "FOLDER")]
        out: Option<PathBuf>,
        #[command(flatten)]
        data: DataDirArg,
    },
}

/// The options of the commands that parse documents.
#[derive(clap::Args)]
pub(super) struct ReadingArgs {
    #[command(flatten)]
    data: DataDirArg,
    /// An edited codebook, in place of the built-in one
    #[arg(long, value_name = "FILE")]
    codebook: Option<PathBuf>,
}

impl ReadingArgs {
    fn load(&self) -> Result<(DataDir, Codebook)> {
        Ok((self.data.dir(), Codebook::load(self.codebook.as_deref())?))
    }
}

impl Action {
    pub(super) fn run(self) -> Result<ExitCode> {
        let mut out = BufWriter::new(results());
        let is_verify = matches!(self, Self::Verify { .. });
        let is_quiet = match self.write(&mut out) {
            Err(error) if ledger::is_damage(&error) => {
                // The finding is what `verify` is for, and what stops the other commands.
                if is_verify {
                    writeln!(out, "Not sound: {error:#}")?;
                } else {
                    tell(format!("error: {error:#}"));
                }
                false
            }
            other => other?,
        };
        conclude(out, is_quiet)
    }

    /// Returns whether there is nothing for a scheduled job to raise.
    fn write(self, out: &mut impl Write) -> Result<bool> {
        match self {
            Self::Append(reading) => return append(&reading, out),
            Self::Changes { since, json, reading } => return changes(&reading, since, json, out),
            Self::Verify { data, checkpoint } => {
                let open =
                    if checkpoint.is_empty() { Ledger::open } else { Ledger::open_published };
                let ledger = open(&data.dir())?;
                if !ledger.is_guarded()? {
                    warn("a trigger was dropped; `ledger append` restores it");
                }
                ledger::verify(&ledger, &checkpoint, out)?;
            }
            Self::Export(data) => {
                let left_out = ledger::export(&Ledger::open(&data.dir())?, out)?;
                if left_out > 0 {
                    tell(format!("Left out {} of opted-out domains.", counted(left_out, "event")));
                }
            }
            Self::History { domain, reading } => {
                let (dir, codebook) = reading.load()?;
                ledger::history(&Ledger::open(&dir)?, &domain::normalise(&domain), &codebook, out)?;
            }
            Self::Prove { domain, at, checkpoint, out: folder, data } => {
                let (dir, domain) = (data.dir(), domain::normalise(&domain));
                let name = format!("{domain}-{:.10}", at.to_string());
                let folder = folder.unwrap_or_else(|| dir.proofs().join(name));
                let _hold = dir.hold_for_deriving();
                ledger::prove(&Ledger::open(&dir)?, &domain, at, checkpoint, &folder)?
                    .lines()
                    .for_each(tell);
                writeln!(out, "{}", folder.display())?;
            }
        }
        Ok(true)
    }
}

fn append(reading: &ReadingArgs, out: &mut impl Write) -> Result<bool> {
    let (dir, codebook) = reading.load()?;
    let _hold = dir.hold_for_deriving();
    let appended = ledger::append(&dir, &codebook)?;
    appended.warnings.iter().chain(&appended.damage).for_each(warn);
    tell(format!("Appended {}. The checkpoint to publish:", counted(appended.events, "event")));
    writeln!(out, "{}", appended.checkpoint)?;
    Ok(appended.damage.is_empty())
}

fn changes(reading: &ReadingArgs, since: Time, json: bool, out: &mut impl Write) -> Result<bool> {
    let (dir, codebook) = reading.load()?;
    let (mut has_any, mut count) = (false, 0);
    let unverified = ledger::changes(&Ledger::open(&dir)?, since, &codebook, |change| {
        has_any = true;
        count += u64::from(change.is_in_meaning());
        let text = if json { serde_json::to_string(&change)? } else { change.to_string() };
        Ok(writeln!(out, "{text}")?)
    })?;
    if !json && has_any {
        writeln!(out, "{NOTICE}")?;
    }
    out.flush()?;
    unverified.iter().for_each(warn);
    tell(format!("{} in meaning since {since}.", counted(count, "change")));
    Ok(count == 0)
}

fn start_of(text: &str) -> Result<Time, &'static str> {
    moment(text, "00:00:00")
}

fn end_of(text: &str) -> Result<Time, &'static str> {
    moment(text, "23:59:59.999")
}

fn moment(text: &str, time_of_day: &str) -> Result<Time, &'static str> {
    let text = text.trim();
    (text.parse().or_else(|_| format!("{text}T{time_of_day}Z").parse()))
        .map_err(|_| "write a day as 2026-10-01, or a time with its offset as 2026-10-01T12:00:00Z")
}
