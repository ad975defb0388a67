//! `fetcher import`.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::thread;
use std::time::Instant;

use anyhow::{bail, ensure};
use indicatif::HumanDuration;
use jiff::civil::Date;
use jiff::tz::Offset;
use wmrw_shared::base::text::{counted, printable, thousands};
use wmrw_shared::base::time::Time;
use wmrw_shared::cli::{DataDirArg, at_least_one, exit, warn};
use wmrw_shared::model::profile::{DEFAULT_TOKEN, Profile};
use wmrw_shared::model::source::Days;
use wmrw_shared::model::visit::Status;
use wmrw_shared::store::data_dir::DataDir;

use super::lookup::{LookupOptions, months};
use super::run::next_step;
use crate::run::Inputs;
use crate::run::imported::Terms;
use crate::run::imported::import::{Import, Imported};
use crate::source::import::Files;

/// Each holds a record and a batch of captures.
const MAX_THREADS: usize = 64;

/// Make a collection from WARC or WACZ files, or from saved robots.txt files
///
/// No site is contacted. A site or a file without a capture is unknown, and never absent. The same
/// command resumes an import that was stopped or killed.
#[derive(clap::Args)]
#[command(after_help = "\
Exits with 1 if a file is damaged, after reading all the rest, and after a fault that needs mending.

Examples:
  fetcher import robotstxt/ --sample data/sample.csv --data-dir past/2024-03
  fetcher import saved/ --observed-at 2023-09-15 --data-dir past/2023-09")]
pub(super) struct ImportArgs {
    /// WARC and WACZ files, and folders of them or of files named HOST, HOST.txt or HOST/robots.txt
    #[arg(value_name = "WARC|WACZ|FOLDER", required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    data: DataDirArg,
    /// A sample.csv or any list of domains [default: the data directory's sample.csv, or else every
    /// host with a robots.txt capture]
    #[arg(long, value_name = "SAMPLE")]
    sample: Option<PathBuf>,
    /// When the saved files were fetched, like 2023-09-15
    #[arg(long, value_name = "DATE", value_parser = date)]
    observed_at: Option<Time>,
    /// Count only the captures of these months, like 2024-01..2024-03; others only give revisits
    /// their bodies
    #[arg(long, value_name = "MONTHS", value_parser = months)]
    within: Option<Days>,
    /// Look up only these probes, with robots.txt [default: all]
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    probes: Vec<String>,
    /// How many threads to use, up to 64 [default: one per core]
    #[arg(long, value_name = "N", value_parser = at_least_one)]
    threads: Option<NonZeroUsize>,
    #[command(flatten)]
    options: LookupOptions,
}

impl ImportArgs {
    pub(super) fn run(self) -> anyhow::Result<ExitCode> {
        let (dir, started) = (self.data.dir(), Instant::now());
        let mut crawler =
            self.options.crawler(&self.probes, DEFAULT_TOKEN.into(), String::new())?;
        let threads = self.threads.or_else(|| thread::available_parallelism().ok());
        crawler.limits.sites_at_once = threads.map_or(1, NonZeroUsize::get).min(MAX_THREADS);
        let inputs = match self.sample.is_some() || dir.sample().exists() {
            true => {
                Inputs::read(self.sample.as_deref(), &[], &dir, &crawler, &self.options.opt_out)?
            }
            false => Inputs::without_sites(&dir, &self.options.opt_out)?,
        };
        inputs.warnings.iter().for_each(warn);
        let import = self.find_files(dir)?;
        let imported = import.run(Terms { crawler, inputs, compression: self.options.compress })?;
        let _ = write_summary(&mut io::stderr(), &imported, &import.dir, started);
        let is_sound = imported.halt.is_none() && !imported.is_damaged;
        Ok(if is_sound { ExitCode::SUCCESS } else { exit::FAULT.into() })
    }

    fn find_files(&self, dir: DataDir) -> anyhow::Result<Import> {
        let files = Files::find(&self.files, dir.root())?;
        if !files.passed_over.is_empty() {
            let first: Vec<_> =
                files.passed_over.iter().take(3).map(|it| it.to_string_lossy()).collect();
            warn(format!(
                "passed over {}, named neither like a WARC file nor HOST, HOST.txt or \
                 HOST/robots.txt: {}{}",
                counted(files.passed_over.len() as u64, "file"),
                first.join(", "),
                if files.passed_over.len() > first.len() { ", …" } else { "" }
            ));
        }
        let observed_at = self.observed_at.filter(|_| !files.saved.is_empty());
        if let Some(first) = files.saved.first().filter(|_| observed_at.is_none()) {
            bail!(
                "{} is named like a site's robots.txt ({} in all), and a saved file does not say \
                 when it was fetched. Give the date with --observed-at, or move what is no such file",
                first.path.display(),
                counted(files.saved.len() as u64, "file")
            );
        }
        if observed_at != self.observed_at {
            warn(
                "--observed-at is for saved files; the captures in a WARC file keep their own dates",
            );
        }
        if let Some((days, time)) = self.within.zip(observed_at) {
            ensure!(days.contains(time), "--observed-at is not --within {days}");
        }
        let day = observed_at.filter(|_| files.warcs.is_empty()).map(Time::day);
        let days = self.within.or(day.map(|day| Days { first: day, last: day }));
        Ok(Import { dir, files, observed_at, days })
    }
}

fn date(text: &str) -> Result<Time, &'static str> {
    let day =
        || Some(Offset::UTC.to_timestamp(text.trim().parse::<Date>().ok()?.into()).ok()?.into());
    let time = text.trim().parse::<Time>().ok().or_else(day);
    let time = time.ok_or("write it like 2023-09-15, or 2023-09-15T12:00:00Z")?;
    // It may be tomorrow already where the user is.
    let is_past = time.timestamp().duration_since(Time::now().timestamp()).as_hours() < 24;
    (is_past && time.timestamp().as_second() > 0)
        .then_some(time)
        .ok_or("give a day between 1970 and today")
}

fn write_summary(
    out: &mut impl Write,
    imported: &Imported,
    dir: &DataDir,
    started: Instant,
) -> io::Result<()> {
    let Imported { outcomes, done_before, is_damaged, cut_short, without_original, halt } =
        imported;
    writeln!(
        out,
        "Imported {} in {}.",
        counted(outcomes.total(), "site"),
        HumanDuration(started.elapsed())
    )?;
    write!(out, "{outcomes}")?;
    if *done_before > 0 {
        writeln!(out, "{:>10}  done before", thousands(*done_before))?;
    }
    for (count, noun, which) in [
        (*cut_short, "capture", "whose body the crawler had cut short"),
        (*without_original, "revisit", "whose original is not in these files"),
    ] {
        if count > 0 {
            writeln!(out, "Passed over {} {which}.", counted(count, noun))?;
        }
    }
    if *done_before == 0
        && halt.is_none()
        && outcomes.by_status().all(|it| it.0 != Status::Collected)
    {
        warn("no site of the sample has a capture; check the files, --sample and --within");
    }
    if *is_damaged {
        writeln!(
            out,
            "Damaged places in the files were passed over. With whole files, import into another --data-dir."
        )?;
    }
    match halt {
        Some(halt) => writeln!(
            out,
            "Stopped early: {}.\nRun the same command to resume.",
            printable(&halt.reason())
        ),
        None => writeln!(out, "{}", next_step(Profile::Study, dir)),
    }
}
