//! `analyzer census`: the robots.txt analysis of anyone's WARC files.

mod captures;
mod files;

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;
use serde_json::{Value, json};
use url::Url;
use wmrw_shared::base::memory::{Claim, claim};
use wmrw_shared::codebook::{Codebook, Validator};
use wmrw_shared::http::session_id;
use wmrw_shared::model::probe_id::ROBOTS_TXT;
use wmrw_shared::model::profile::Profile;
use wmrw_shared::model::response::Truncation;
use wmrw_shared::model::visit::{Reachability, ReadingBasis, Readings};
use wmrw_shared::robots::SIZE_LIMIT;

use self::captures::{Capture, Finder, Targets, location};
use self::files::{Batch, read_ahead};
use crate::defect::contain;
use crate::parallel::{map_in_order, thread_count};
use crate::read::observation::{Observer, PARSED_PER_BYTE};
use crate::read::robots::{RobotsAnalysis, analyze};
use crate::read::validators::validate;

/// How robots.txt files are read.
pub(crate) struct Census<'a> {
    pub(crate) codebook: &'a Codebook,
    pub(crate) token: &'a str,
    pub(crate) threads: Option<NonZeroUsize>,
}

/// What a census went through.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tally {
    pub(crate) records: u64,
    pub(crate) responses: u64,
    /// Revisits of a robots.txt, and 304s. They have no body, and get no line.
    pub(crate) revisits: u64,
    /// Redirects whose targets could not be looked for.
    pub(crate) unfollowed: u64,
    pub(crate) faults: u64,
}

/// One robots.txt response.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Row<'a> {
    url: String,
    final_url: String,
    fetched_at: Option<&'a str>,
    status: u16,
    location: Option<String>,
    reachability: Option<Reachability>,
    valid: bool,
    readings: Value,
    robots: Option<RobotsAnalysis>,
}

impl Census<'_> {
    /// Writes a line for each robots.txt response in `files`, in their order, and tells `warn` of
    /// each place that cannot be read.
    pub(crate) fn run(
        &self,
        files: &[PathBuf],
        mut out: impl Write,
        mut warn: impl FnMut(&str),
    ) -> Result<Tally> {
        let mut tally = Tally::default();
        let mut pass =
            |tasks, is_first| self.pass(tasks, is_first, &mut tally, &mut out, &mut warn);
        let tasks = files.iter().map(|file| (vec![file.clone()], Finder::default()));
        let mut unmet = pass(tasks.collect(), true)?;
        let unfollowed = unmet.dropped as u64;
        // A target may lie before its redirect, or in another file. A pipe is read once only.
        for _ in 0..Profile::Study.limits().max_redirects {
            if unmet.from.is_empty() || !unmet.has_grown {
                break;
            }
            let files = files.iter().filter(|file| file.is_file()).cloned().collect();
            unmet = pass(vec![(files, Finder::second_pass(unmet))], false)?;
        }
        out.flush()?;
        Ok(Tally { unfollowed, ..tally })
    }

    /// Returns the targets of redirects that it did not meet.
    fn pass(
        &self,
        tasks: Vec<(Vec<PathBuf>, Finder)>,
        is_first: bool,
        tally: &mut Tally,
        out: &mut impl Write,
        warn: &mut impl FnMut(&str),
    ) -> Result<Targets> {
        let batches = read_ahead(tasks.into_iter(), thread_count(self.threads));
        let work = |(mut claim, mut batch): (Claim, Batch)| {
            // The first pass has told of all damage.
            batch.faults.retain(|_| is_first);
            let mut lines = Vec::new();
            for capture in std::mem::take(&mut batch.captures) {
                match contain(capture.url.as_str(), || self.line(&capture)) {
                    Ok(line) => {
                        claim.grow(line.as_ref().map_or(0, String::capacity));
                        lines.push(line);
                    }
                    Err(defect) => batch.faults.push(defect.to_string()),
                }
            }
            (lines, batch, claim)
        };
        let mut unmet = Targets::default();
        let batches = batches.map(|it| (claim(it.bytes), it));
        map_in_order(self.threads, batches, work, |(lines, batch, _claim)| {
            tally.records += if is_first { batch.records } else { 0 };
            tally.revisits += batch.revisits;
            tally.responses += lines.len() as u64;
            tally.faults += batch.faults.len() as u64;
            unmet.extend(batch.unmet);
            batch.faults.iter().for_each(|fault| warn(fault));
            lines.into_iter().try_for_each(|line| Ok(writeln!(out, "{}", line?)?))
        })?;
        Ok(unmet)
    }

    fn line(
        &self,
        Capture { url, final_url, date, response }: &Capture,
    ) -> serde_json::Result<String> {
        let mut observer = Observer::new(self.codebook, Profile::Study.limits().body_cap);
        let seen = observer.response(ROBOTS_TXT, url.clone(), final_url.clone(), response);
        let (body, location) = (&seen.body, location(final_url, response));
        let _claim = claim(PARSED_PER_BYTE * body.bytes.len());
        let broke_off =
            matches!(response.truncation, Some(Truncation::Time | Truncation::Disconnect));
        // No crawler reads past the size limit, so a file that was cut there lacks nothing.
        let is_cut = (body.truncated || body.is_partial()) && body.bytes.len() < SIZE_LIMIT;
        let no_reading =
            |reading, basis| json!({"rfc9309": reading, "google": reading, "basis": basis});
        let readings = match location {
            Some(_) => no_reading("follow-redirect", "redirect"),
            None if broke_off => json!(Readings::from(ReadingBasis::NetworkFailure)),
            None if is_cut && response.is_success() => no_reading("unknown", "cut"),
            None => json!(Readings::of_status(response.status)),
        };
        let has_rules = response.is_success() && !broke_off && !is_cut;
        let validation = || validate(Validator::RobotsTxt, &seen, false, None, self.codebook);
        serde_json::to_string(&Row {
            url: published(url),
            final_url: published(final_url),
            fetched_at: date.as_deref(),
            status: response.status,
            reachability: (location.is_none() && !broke_off).then_some(seen.reachability),
            location: location.as_ref().map(published),
            valid: has_rules && validation().valid == Some(true),
            readings,
            robots: has_rules.then(|| analyze(&body.bytes, self.codebook, self.token)),
        })
    }
}

fn published(url: &Url) -> String {
    let mut url = url.to_string();
    session_id::redact_text(&mut url);
    url
}
