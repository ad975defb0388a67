//! `fetcher history`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use indicatif::{DecimalBytes, HumanDuration};
use jiff::ToSpan;
use jiff::civil::Date;
use url::Url;
use wmrw_shared::base::text::{counted, printable, shell_word, thousands};
use wmrw_shared::base::time::Time;
use wmrw_shared::cli::{DataDirArg, conclude, exit, results, tell, warn};
use wmrw_shared::model::probe_id::ROBOTS_TXT;
use wmrw_shared::model::profile::DEFAULT_TOKEN;
use wmrw_shared::model::source::{COMMON_CRAWL_URL, Days, SourceKind, WAYBACK_URL};
use wmrw_shared::store::data_dir::LockError;

use super::lookup::{LookupOptions, months};
use super::network::NetworkOptions;
use super::options::{PACE, contact, duration, token};
use super::run::{ABORTED, UNFINISHED};
use super::unquoted::Unquoted;
use crate::plan::{lookup, requestable};
use crate::run::imported::Terms;
use crate::run::imported::history::{History, Retrieved, WaveState};
use crate::run::{self, Halt, Inputs};
use crate::source::history::Pace;
use crate::store::shard::Shard;

/// Get what a sample's sites answered in the past from a web archive, a collection for each wave
///
/// No sampled site is contacted. A site without a capture is unknown, and never absent. The same
/// command resumes, and a longer --waves adds the waves that are missing.
#[derive(clap::Args)]
#[command(after_help = "\
Exits with 0 when it is done or a signal stopped it, with 1 when the archive's failures leave sites \
to do, and with 2 before the archive is asked.

Example:
  fetcher history data/sample.csv --data-dir past --contact https://example.org/crawler \\
      --from wayback --waves 2016-01..2026-12 --every quarter")]
pub(super) struct HistoryArgs {
    /// A sample.csv or any list of domains
    sample: PathBuf,
    #[command(flatten)]
    data: DataDirArg,
    /// The page that tells the archive who you are
    #[arg(long, value_name = "URL", value_parser = Unquoted(contact))]
    contact: String,
    /// The kind of archive
    #[arg(long, value_name = "NAME", ignore_case = true)]
    from: Archive,
    /// A pywb's collection, like https://archive.example/main/, or a mirror of the other two
    #[arg(long, value_name = "URL", value_parser = Unquoted(archive_url))]
    archive_url: Option<Url>,
    /// The first and the last month, like 2022-01..2026-12
    #[arg(long, value_name = "MONTHS", value_parser = months)]
    waves: Days,
    /// The time that one wave covers. Its folder is named after its first month
    #[arg(long, value_name = "NAME", default_value = "month", ignore_case = true)]
    every: Every,
    /// Other files to get beside robots.txt
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    probes: Vec<String>,
    /// Only share K of N of the waves, counted from 0. The shards share the archive's limits
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// The name in User-Agent
    #[arg(long, value_name = "NAME", default_value = DEFAULT_TOKEN, value_parser = token)]
    token: String,
    /// Say how many requests, bytes and hours it will take; contact and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Exit with 75 when a signal leaves sites to do or another fetcher has the shard, so that a
    /// scheduler runs it again
    #[arg(long)]
    fail_if_stopped: bool,
    #[command(flatten)]
    options: LookupOptions,
    /// Between two requests. Outside --allow-net it can only lengthen the archive's own gaps
    #[arg(long, value_name = "TIME", value_parser = duration, help_heading = PACE)]
    gap: Option<Duration>,
    /// For one request with its body
    #[arg(long, value_name = "TIME", default_value = "120s", value_parser = duration, help_heading = PACE)]
    timeout: Duration,
    #[command(flatten)]
    network: NetworkOptions,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Archive {
    Wayback,
    Commoncrawl,
    Pywb,
}

/// In months.
#[derive(Clone, Copy, clap::ValueEnum)]
enum Every {
    Month = 1,
    Quarter = 3,
    Year = 12,
}

/// More would each ask the Wayback Machine's index less than once an hour.
const MAX_SHARDS: u64 = 1200;

impl HistoryArgs {
    pub(super) fn run(self) -> anyhow::Result<ExitCode> {
        let (history, terms) = (self.history()?, self.terms()?);
        if self.dry_run {
            let mut out = results();
            write!(out, "{}", history.estimate(&terms)?)?;
            tell("Dry run: nothing was contacted or written.");
            return conclude(out, true);
        }
        let started = Instant::now();
        let retrieved = match run::runtime(1)?.block_on(history.run(&terms)) {
            Err(error)
                if self.fail_if_stopped
                    && matches!(error.downcast_ref(), Some(LockError::Held(_))) =>
            {
                exit::report(&error);
                return Ok(UNFINISHED.into());
            }
            retrieved => retrieved?,
        };
        let _ = write_summary(&mut io::stderr(), &retrieved, &history, started);
        Ok(match retrieved.halt {
            Some(Halt::Signal(_)) if self.fail_if_stopped && !retrieved.is_whole() => {
                UNFINISHED.into()
            }
            None | Some(Halt::Signal(_)) => ExitCode::SUCCESS,
            Some(Halt::Aborted(_)) => ABORTED.into(),
            Some(Halt::Fault(_) | Halt::Unwritten(_)) => exit::FAULT.into(),
        })
    }

    fn terms(&self) -> anyhow::Result<Terms> {
        let probes = [&[ROBOTS_TXT.to_owned()], &self.probes[..]].concat();
        let mut crawler =
            self.options.crawler(&probes, self.token.clone(), self.contact.clone())?;
        for probe in self.probes.iter().filter_map(|id| crawler.codebook.probe(id.trim())) {
            ensure!(
                lookup::can_be_captured(probe),
                "--probes: no archive has an answer to {}, which only a run asks for",
                probe.id
            );
        }
        crawler.limits.timeout = self.timeout;
        crawler.limits.sites_at_once =
            thread::available_parallelism().map_or(1, usize::from).min(8);
        let inputs = Inputs::read(
            Some(&self.sample),
            &[],
            &self.data.dir(),
            &crawler,
            &self.options.opt_out,
        )?;
        inputs.warnings.iter().for_each(warn);
        Ok(Terms { crawler, inputs, compression: self.options.compress })
    }

    fn history(&self) -> anyhow::Result<History> {
        ensure!(!self.timeout.is_zero(), "--timeout must be longer than 0");
        let (kind, usual) = match self.from {
            Archive::Wayback => (SourceKind::Wayback, Some(WAYBACK_URL)),
            Archive::Commoncrawl => (SourceKind::CommonCrawl, Some(COMMON_CRAWL_URL)),
            Archive::Pywb => (SourceKind::Pywb, None),
        };
        let url = self.archive_url.clone().or_else(|| usual?.parse().ok());
        let url = url.context(
            "name pywb's collection with --archive-url, like https://archive.example/main/",
        )?;
        let shards = self.shard.map_or(1, |shard| shard.count);
        ensure!(shards <= MAX_SHARDS, "--shard: there can be at most {MAX_SHARDS} shards");
        let usual = Pace::of(kind).shared_by(shards as u32);
        if self.gap.is_some_and(|gap| gap < usual.index_gap) && self.network.allow_net.is_empty() {
            let Pace { gap, index_gap } = usual;
            warn(format!(
                "outside --allow-net the gap is at least {gap:?}, and {index_gap:?} between queries of the index"
            ));
        }
        Ok(History {
            root: self.data.dir(),
            kind,
            url: without_the_endpoint(url, kind),
            waves: self.own_waves(Time::now().day())?,
            shard: self.shard,
            pace: usual.at_least(self.gap.unwrap_or_default()),
            own_pace: self.gap.map_or(usual, |gap| Pace { gap, index_gap: gap }),
            network: self.network.open(self.timeout)?,
        })
    }

    fn own_waves(&self, today: Date) -> anyhow::Result<Vec<Days>> {
        ensure!(
            self.waves.first <= today,
            "--waves: {} has not begun",
            self.waves.first.strftime("%Y-%m")
        );
        let mut waves = share(&waves(self.waves, self.every as i64), self.shard).to_vec();
        let asked = waves.len();
        waves.retain(|wave| wave.first <= today);
        if waves.len() < asked {
            warn(format!(
                "left out {} in the future",
                counted((asked - waves.len()) as u64, "wave")
            ));
        }
        if let Some(last) = waves.last().filter(|wave| wave.last >= today) {
            let name = last.first.strftime("%Y-%m");
            warn(format!(
                "the wave {name} has not ended. To take in its later captures, remove its folder then and run this again"
            ));
        }
        Ok(waves)
    }
}

/// `days` in waves of so many `months`. The last may be shorter.
fn waves(days: Days, months: i64) -> Vec<Days> {
    let firsts = days.first.series(months.months()).take_while(|first| *first <= days.last);
    firsts
        .map(|first| Days { first, last: days.last.min(first + months.months() - 1.day()) })
        .collect()
}

/// Waves that follow each other, so that shards ask for different rows and mostly different bodies.
fn share(waves: &[Days], shard: Option<Shard>) -> &[Days] {
    let Shard { index, count } = shard.unwrap_or(Shard { index: 0, count: 1 });
    let start = |index: u64| (waves.len() as u64 * index).div_ceil(count) as usize;
    &waves[start(index)..start(index + 1)]
}

fn archive_url(text: &str) -> Result<Url, &'static str> {
    let url =
        Url::parse(text.trim()).ok().and_then(requestable).filter(|url| url.query().is_none());
    let mut url = url.ok_or(
        "write it like https://archive.example/main/, without a query, a user name or a password",
    )?;
    url.set_path(&format!("{}/", url.path().trim_end_matches('/')));
    Ok(url)
}

/// People paste the address of the index or of the replay.
fn without_the_endpoint(mut url: Url, kind: SourceKind) -> Url {
    let endpoints: &[&str] = match kind {
        SourceKind::Wayback => &["/web/", "/cdx/search/cdx/"],
        SourceKind::Pywb => &["/cdx/"],
        _ => &[],
    };
    if let Some(rest) = endpoints.iter().find_map(|it| url.path().strip_suffix(it)) {
        url.set_path(&format!("{rest}/"));
    }
    url
}

fn write_summary(
    out: &mut impl Write,
    retrieved: &Retrieved,
    history: &History,
    started: Instant,
) -> io::Result<()> {
    let Retrieved { waves, requests, bytes, lost, excluded, halt } = retrieved;
    let (requests, took) = (counted(*requests, "request"), HumanDuration(started.elapsed()));
    writeln!(out, "Made {requests} ({}) in {took}.", DecimalBytes(*bytes))?;
    for (name, state) in waves {
        let state = match state {
            WaveState::DoneBefore => "done before".to_owned(),
            WaveState::NoCrawl => "no crawl, so no wave".to_owned(),
            WaveState::Written(outcomes, left) => {
                let statuses = outcomes
                    .by_status()
                    .map(|(status, sites)| format!("{} {status}", thousands(sites)));
                let left = (*left > 0).then(|| format!("{} left", thousands(*left)));
                statuses.chain(left).collect::<Vec<_>>().join(", ")
            }
        };
        writeln!(out, "  {name}  {state}")?;
    }
    if *lost > 0 {
        writeln!(
            out,
            "Passed over {} that the archive lists, and does not give.",
            counted(*lost, "capture")
        )?;
    }
    if *excluded > 0 {
        writeln!(
            out,
            "The archive will not show {}, or where they redirect.",
            counted(*excluded, "site")
        )?;
    }
    match halt.as_ref().filter(|_| !retrieved.is_whole() || waves.len() < history.waves.len()) {
        Some(halt) => writeln!(
            out,
            "Stopped early: {}.\nRun the same command to resume.",
            printable(&halt.reason())
        ),
        None => {
            writeln!(out, "Next: analyzer trend {} --out trend", shell_word(history.root.root()))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waves_cover_the_months_without_a_gap_and_the_shards_share_all_of_them() {
        let all = waves(months("2023-11..2024-08").unwrap(), 3);
        let expected = ["2023-11..2024-01", "2024-02..2024-04", "2024-05..2024-07", "2024-08"];
        assert_eq!(all, expected.map(|it| months(it).unwrap()));
        for count in 1..7 {
            let shares = (0..count).map(|index| share(&all, Some(Shard { index, count })));
            assert_eq!(shares.collect::<Vec<_>>().concat(), all);
        }
    }
}
