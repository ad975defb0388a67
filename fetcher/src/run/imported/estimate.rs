//! What a history will cost the archive, worked out without asking it.

use std::fmt;
use std::time::Duration;

use anyhow::Result;
use indicatif::DecimalBytes;
use wmrw_shared::base::text::{counted, thousands};
use wmrw_shared::model::probe_id::RSL_LICENSE;
use wmrw_shared::model::source::{Days, SourceKind};

use super::Terms;
use super::history::History;
use crate::plan::lookup;
use crate::run::status_without_contact;
use crate::source::history::Pace;

/// A capture with its headers. The robots.txt files of the accuracy corpus average 2.5 kB.
const CAPTURE_BYTES: u64 = 4_000;
/// A row of an index, of which a file is taken to have one a day.
const ROW_BYTES: u64 = 150;
/// Common Crawl: a block of its index, and the pages of one `cluster.idx` with their size.
const BLOCK_BYTES: u64 = 250_000;
const PAGES: (u64, u64) = (220, 512 << 10);
/// The pages that the search for one key reads, beside those that all share.
const PAGES_FOR_A_KEY: u64 = 7;
/// What an archive is taken to need for an answer, beside the gap.
const ANSWER_TIME: Duration = Duration::from_secs(1);

/// The least is for sites of which nothing was captured, and the most for a new body in each wave.
pub(crate) struct Estimate {
    sites: u64,
    waves: u64,
    files: u64,
    pace: Pace,
    least: Cost,
    most: Cost,
}

#[derive(Clone, Copy, Default)]
struct Cost {
    queries: u64,
    downloads: u64,
    bytes: u64,
}

impl History {
    /// Nothing is written or contacted.
    pub(crate) fn estimate(&self, terms: &Terms) -> Result<Estimate> {
        let (lacking, inputs) = (self.lacking(terms)?, &terms.inputs);
        let has_licences = terms.crawler.selected.iter().any(|id| id == RSL_LICENSE);
        let files = lookup::paths(&terms.crawler).count() as u64 + u64::from(has_licences);
        let is_asked_for = inputs
            .sites
            .domains()
            .map(|it| status_without_contact(it, inputs.opt_outs.covers(it)).is_none());
        let is_asked_for: Vec<_> = is_asked_for.collect();
        let (mut least, mut most) = (Cost::default(), Cost::default());
        for wave in &lacking {
            let urls = files
                * wave.is_due.iter().zip(&is_asked_for).filter(|it| *it.0 && *it.1).count() as u64;
            (most.downloads, most.bytes) =
                (most.downloads + urls, most.bytes + urls * CAPTURE_BYTES);
            if self.kind != SourceKind::CommonCrawl {
                most.bytes += urls * days_in(wave.days) * ROW_BYTES;
                continue;
            }
            // There is about a crawl a month. Earlier ones are searched only for what the last lacks.
            let pages = PAGES.0.min(urls * PAGES_FOR_A_KEY);
            for (cost, crawls) in [(&mut least, 1), (&mut most, days_in(wave.days).div_ceil(31))] {
                cost.queries += crawls * (pages + urls);
                cost.bytes += crawls * (pages * PAGES.1 + urls * BLOCK_BYTES);
            }
        }
        let is_due =
            |place: &usize| is_asked_for[*place] && lacking.iter().any(|wave| wave.is_due[*place]);
        let sites = (0..inputs.sites.len()).filter(is_due).count() as u64;
        if self.kind != SourceKind::CommonCrawl {
            (least.queries, most.queries) = (sites * files, sites * files);
            (least.bytes, most.bytes) =
                (least.queries * ROW_BYTES, most.bytes + most.queries * ROW_BYTES);
        }
        let is_own = self.url.host_str().and_then(|it| it.trim_matches(['[', ']']).parse().ok());
        let pace = if is_own.is_some_and(|ip| self.network.guard.is_own(ip)) {
            self.own_pace
        } else {
            self.pace
        };
        Ok(Estimate { sites, waves: lacking.len() as u64, files, pace, least, most })
    }
}

fn days_in(days: Days) -> u64 {
    (days.last.duration_since(days.first).as_hours() / 24 + 1).unsigned_abs()
}

impl Cost {
    fn requests(self) -> u64 {
        self.queries + self.downloads
    }

    /// Downloads fill the gaps between queries.
    fn hours(self, pace: Pace, answer_time: Duration) -> f64 {
        let each = |gap: Duration| (gap + answer_time).as_secs_f64() / 3600.0;
        (self.queries as f64 * each(pace.index_gap)).max(self.requests() as f64 * each(pace.gap))
    }
}

impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { sites, waves, files, pace, least, most } = *self;
        let (sites, waves, files) =
            (counted(sites, "site"), counted(waves, "wave"), counted(files, "file"));
        writeln!(f, "To do: {sites} in {waves}, {files} each.")?;
        writeln!(
            f,
            "  requests  {} to {}",
            thousands(least.requests()),
            thousands(most.requests())
        )?;
        writeln!(f, "  bytes     {} to {}", DecimalBytes(least.bytes), DecimalBytes(most.bytes))?;
        writeln!(
            f,
            "  hours     {:.2} to {:.2}",
            least.hours(pace, Duration::ZERO),
            most.hours(pace, ANSWER_TIME)
        )?;
        writeln!(
            f,
            "The first figures are for the index alone. The second are for a new body in every wave, \
             and a second for each answer; redirects add to them. The gap is {} ms, and {} ms \
             between queries of the index.",
            pace.gap.as_millis(),
            pace.index_gap.as_millis()
        )
    }
}
