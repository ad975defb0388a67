//! `analyzer ledger`.

use std::io::{BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use url::Url;
use wmrw_shared::base::text::counted;
use wmrw_shared::base::time::Time;
use wmrw_shared::cli::{DataDirArg, conclude, results, tell, warn};
use wmrw_shared::codebook::Codebook;
use wmrw_shared::input::domain;
use wmrw_shared::store::data_dir::DataDir;
use wmrw_shared::store::ledger::Checkpoint;

use crate::ledger::{self, Ledger, NOTICE, Since};

#[derive(clap::Subcommand)]
pub(super) enum Action {
    /// Add the archive's new visits, and print a checkpoint to publish
    #[command(
        after_help = "Example:\n  analyzer ledger append --data-dir ledger >> checkpoints.txt"
    )]
    Append(ReadingArgs),
    /// Check the chains, the artifacts, the archive and the times; exit 1 at the first fault
    #[command(after_help = "Example:
  analyzer ledger verify --data-dir ledger --checkpoint \"$(tail -n 1 checkpoints.txt)\"")]
    Verify {
        #[command(flatten)]
        reading: ReadingArgs,
        /// A checkpoint that was published at any time; may be repeated
        #[arg(long, value_name = "HASH")]
        checkpoint: Vec<Checkpoint>,
        /// Let the false times of the events up to this one pass, once you know their cause
        #[arg(long, value_name = "EVENT")]
        excuse: Option<u32>,
    },
    /// Print the public events, oldest first, a JSON line each
    #[command(after_help = "Example:\n  analyzer ledger export --data-dir ledger > events.jsonl")]
    Export(DataDirArg),
    /// Say what a domain published at some time, and what that told a crawler
    #[command(after_help = "Example:
  analyzer ledger at news.example 2026-10-01 --token GPTBot --data-dir ledger")]
    At {
        /// A watched domain
        domain: String,
        /// The end of a day in UTC, or a time such as 2026-10-01T12:00:00Z
        #[arg(value_parser = end_of)]
        date: Time,
        /// Give the verdict for this crawler, listed in the codebook or not, and the deciding lines
        #[arg(long, value_name = "NAME", value_parser = token)]
        token: Option<String>,
        /// Print JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        reading: ReadingArgs,
    },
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
        #[arg(required_unless_present = "after")]
        since: Option<Time>,
        /// A checkpoint: show what was appended after it, whenever that was observed
        #[arg(long, value_name = "HASH", conflicts_with = "since")]
        after: Option<Checkpoint>,
        /// Print a JSON line for each change
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        reading: ReadingArgs,
    },
    /// List the documents that have had no clear answer for days; exit 1 if there is one
    #[command(after_help = "Example:\n  analyzer ledger gaps --days 3 --data-dir ledger")]
    Gaps {
        /// How long a document may go without one
        #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
        days: u32,
        #[command(flatten)]
        data: DataDirArg,
    },
    /// Write static pages with each domain's timeline, and an Atom feed of the changes
    #[command(after_help = "Example:\n  analyzer ledger site --out pages --data-dir ledger")]
    Site {
        /// The folder, in which earlier pages are replaced
        #[arg(long, value_name = "FOLDER")]
        out: PathBuf,
        /// Where the folder will be served, so that the feed's links are absolute
        #[arg(long, value_name = "URL", value_parser = folder_url)]
        url: Option<Url>,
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
        /// The checkpoint that the proof leads to [default: the earliest stamped one, or the latest]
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
        // Their exit 1 is an alarm about a site, which damage must not be taken for.
        let is_alarm = matches!(self, Self::Changes { .. } | Self::Gaps { .. });
        let is_quiet = match self.write(&mut out) {
            Err(error) if ledger::is_damage(&error) && !is_alarm => {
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
            Self::Changes { since, after, json, reading } => {
                let since = after.map(Since::Checkpoint).or(since.map(Since::Time));
                return changes(&reading, &since.context("give --since or --after")?, json, out);
            }
            Self::Gaps { days, data } => {
                let gaps = ledger::gaps(&Ledger::open(&data.dir())?, Time::now(), days)?;
                gaps.iter().try_for_each(|line| writeln!(out, "{line}"))?;
                return Ok(gaps.is_empty());
            }
            Self::At { domain, date, token, json, reading } => {
                let ((dir, codebook), domain) = (reading.load()?, domain::normalise(&domain));
                let answer =
                    ledger::at(&Ledger::open(&dir)?, &domain, date, token.as_deref(), &codebook)?;
                let text = if json { serde_json::to_string(&answer)? } else { answer.to_string() };
                writeln!(out, "{text}")?;
            }
            Self::Site { out: folder, url, reading } => {
                let (dir, codebook) = reading.load()?;
                let _hold = dir.hold_for_deriving();
                let domains = ledger::site(&Ledger::open(&dir)?, &codebook, url.as_ref(), &folder)?;
                tell(format!(
                    "Wrote the pages of {}, and the feed.",
                    counted(domains as u64, "domain")
                ));
                writeln!(out, "{}", folder.join("index.html").display())?;
            }
            Self::Verify { reading, checkpoint, excuse } => {
                let (dir, codebook) = reading.load()?;
                // An opt-out that rewrote the archive meanwhile would look like damage.
                let _hold = dir.hold_for_deriving();
                let open =
                    if checkpoint.is_empty() { Ledger::open } else { Ledger::open_published };
                let ledger = open(&dir)?;
                if !ledger.is_guarded()? {
                    warn("a trigger was dropped; `ledger append` restores it");
                }
                ledger::verify(&ledger, &checkpoint, excuse.map_or(0, i64::from), &codebook, out)?;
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

fn changes(reading: &ReadingArgs, since: &Since, json: bool, out: &mut impl Write) -> Result<bool> {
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

fn token(text: &str) -> Result<String, &'static str> {
    let token = Some(text.trim()).filter(|it| !it.is_empty());
    token.map(String::from).ok_or("give a crawler's name, like GPTBot")
}

fn folder_url(text: &str) -> Result<Url, &'static str> {
    let url = Url::parse(&format!("{}/", text.trim().trim_end_matches('/'))).ok();
    let is_plain = |url: &Url| {
        let has_more = url.query().or(url.fragment()).is_some() || url.authority().contains('@');
        matches!(url.scheme(), "http" | "https") && !has_more
    };
    url.filter(is_plain).ok_or("give the address of the folder, like https://lab.example/ledger/")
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
