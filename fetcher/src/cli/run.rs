//! `fetcher run` and `fetcher status`.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;
use indicatif::{DecimalBytes, HumanDuration};
use wmrw_shared::base::text::{counted, printable, shell_word, thousands};
use wmrw_shared::cli::{DataDirArg, exit, results, tell, warn};
use wmrw_shared::model::profile::Profile;
use wmrw_shared::model::visit::Identity;
use wmrw_shared::store::data_dir::{DataDir, LockError};

use super::options::{self, RunOptions};
use super::unquoted::Unquoted;
use crate::run::settings::Settings;
use crate::run::{self, Halt, Inputs, RunStatus, Summary};

/// What a shell reports for a command that was interrupted.
pub(super) const ABORTED: u8 = 130;
/// `EX_TEMPFAIL`: run it again.
pub(super) const UNFINISHED: u8 = 75;

/// Visit the sites of a list, and archive what they answer
///
/// The same command resumes a run that stopped or was killed. Ctrl-C lets the sites in flight
/// finish, and a second one stops at once.
#[derive(clap::Args)]
#[command(after_help = "\
Exits with 0 when it is done or one signal stopped it, with 1 after a fault that needs mending, \
with 2 before any site is contacted, and with 130 after a second signal.

Examples:
  fetcher run sites.txt --data-dir data --contact https://example.org/crawler
  fetcher run --site a.example --profile scan --data-dir scans --contact https://example.org/bot
  fetcher run watched.txt --profile ledger --data-dir ledger --contact https://example.org/crawler")]
pub(super) struct RunArgs {
    /// A sample.csv or any list of domains [default: the data directory's sample.csv]
    sample: Option<PathBuf>,
    /// A site to visit, alone or after those of SAMPLE; it joins the data directory's sample.csv
    #[arg(long, value_name = "DOMAIN", value_parser = Unquoted(options::site))]
    site: Vec<String>,
    #[command(flatten)]
    data: DataDirArg,
    /// List what would be done with each site; contact and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Exit with 75 when a signal leaves sites to visit or another fetcher has the directory, so
    /// that a scheduler runs it again
    #[arg(long)]
    fail_if_stopped: bool,
    #[command(flatten)]
    options: RunOptions,
}

/// Show how many sites are done, left and interrupted, and what limits a run now
#[derive(clap::Args)]
#[command(after_help = "Example:\n  fetcher status --data-dir data")]
pub(super) struct StatusArgs {
    #[command(flatten)]
    data: DataDirArg,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl StatusArgs {
    pub(super) fn run(self) -> anyhow::Result<ExitCode> {
        let dir = self.data.dir();
        ensure!(
            dir.sample().exists(),
            "{} holds no collection; check --data-dir, or start one with `fetcher run`",
            dir.root().display()
        );
        let status = RunStatus::read(&dir)?;
        match self.json {
            true => writeln!(results(), "{}", serde_json::to_string_pretty(&status)?)?,
            false => write!(results(), "{status}")?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl RunArgs {
    pub(super) fn run(self) -> anyhow::Result<ExitCode> {
        let dir = self.data.dir();
        let mut warnings = Vec::new();
        let settings = self.options.settings(Some(&dir), &mut warnings)?;
        let list = self.sample.as_deref();
        let mut inputs =
            Inputs::read(list, &self.site, &dir, &settings.crawler, &settings.opt_out_files)?;
        warnings.iter().chain(&inputs.warnings).for_each(warn);
        if self.dry_run {
            return dry_run(&dir, &mut inputs, &settings).map(|()| ExitCode::SUCCESS);
        }
        let profile = settings.crawler.profile;
        let runtime = run::runtime(settings.crawler.limits.sites_at_once)?;
        let summary = match runtime.block_on(run::run(&dir, inputs, settings)) {
            Err(error)
                if self.fail_if_stopped
                    && matches!(error.downcast_ref(), Some(LockError::Held(_))) =>
            {
                exit::report(&error);
                return Ok(ExitCode::from(UNFINISHED));
            }
            summary => summary?,
        };
        let _ = write_summary(&mut io::stderr(), &summary, &dir, profile);
        Ok(match summary.halt {
            Some(Halt::Signal(_))
                if self.fail_if_stopped && summary.session.remaining + summary.cut_off > 0 =>
            {
                ExitCode::from(UNFINISHED)
            }
            None | Some(Halt::Signal(_)) => ExitCode::SUCCESS,
            Some(Halt::Aborted(_)) => ExitCode::from(ABORTED),
            Some(Halt::Fault(_) | Halt::Unwritten(_)) => ExitCode::from(exit::FAULT),
        })
    }
}

fn dry_run(dir: &DataDir, inputs: &mut Inputs, settings: &Settings) -> anyhow::Result<()> {
    let (workload, disk_outlook) = run::dry_run(dir, inputs, settings)?;
    let lists =
        [(workload.due, None), (workload.done, Some("done")), (workload.lost, Some("interrupted"))];
    let mut lists = lists.map(|(places, state)| (places.into_iter().peekable(), state));
    let mut out = BufWriter::new(results());
    let mut visits = 0;
    for (place, site) in (0..).zip(inputs.sites.iter()) {
        let state = lists
            .iter_mut()
            .find_map(|(places, state)| places.next_if_eq(&place).and(Some(*state)));
        let Some(state) = state else { continue };
        let status = run::status_without_contact(site.domain, inputs.opt_outs.covers(site.domain));
        let action = state.map(String::from).or(status.map(|status| status.to_string()));
        visits += u64::from(action.is_none());
        let rank = site.rank.map_or("-".to_owned(), |rank| rank.to_string());
        let action = action.as_deref().unwrap_or("visit");
        writeln!(out, "{}\t{rank}\t{action}", printable(site.domain))?;
    }
    out.flush()?;
    let crawler = &settings.crawler;
    let summary = format!(
        "Dry run: {} would be visited with {}, up to {} at once, with {} ms between requests, as\n  {}\n\
         {disk_outlook} Nothing was contacted or written.",
        counted(visits, "site"),
        counted(crate::plan::probe_ids(crawler).len() as u64, "probe"),
        crawler.limits.sites_at_once,
        crawler.limits.gap.as_millis(),
        crawler.user_agent(Identity::Research),
    );
    summary.lines().for_each(tell);
    Ok(())
}

fn write_summary(
    out: &mut impl Write,
    summary: &Summary,
    dir: &DataDir,
    profile: Profile,
) -> io::Result<()> {
    let Summary { session, outcomes, withheld, lost, cut_off, halt, took, bytes_written } = summary;
    let (recorded, bytes) = (counted(outcomes.total(), "site"), DecimalBytes(*bytes_written));
    writeln!(out, "Archived {recorded} ({bytes}) in {}.", HumanDuration(*took))?;
    write!(out, "{outcomes}")?;
    for (count, label) in [
        (session.counts.already_done, "done before"),
        (*lost, "cut off by release 1.0.0; --retry-interrupted visits them anew"),
        (*cut_off, "interrupted; the next run goes on with them"),
        (session.remaining, "left"),
    ] {
        if count > 0 {
            writeln!(out, "{:>10}  {label}", thousands(count))?;
        }
    }
    write!(out, "{withheld}")?;
    if let Some(halt) = halt {
        writeln!(out, "Stopped early: {}.", halt.reason())?;
        if session.remaining + cut_off > 0 || !matches!(halt, Halt::Signal(_)) {
            return writeln!(out, "Run the same command to resume.");
        }
    }
    writeln!(out, "{}", next_step(profile, dir))
}

/// The command that reads what a profile collected.
pub(super) fn next_step(profile: Profile, dir: &DataDir) -> String {
    let next = profile.analyzer_command();
    format!("Next: analyzer {next} --data-dir {}", shell_word(dir.root()))
}
