//! `analyzer census`: the robots.txt analysis of anyone's WARC files.

mod captures;

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;
use wmrw_shared::base::memory::{Claim, claim};
use wmrw_shared::codebook::Codebook;
use wmrw_shared::http::decode::decode;
use wmrw_shared::model::profile::Profile;
use wmrw_shared::model::response::Truncation;
use wmrw_shared::model::visit::{ReadingBasis, Readings};

use self::captures::{Capture, Find, read_ahead};
use crate::defect::contain;
use crate::parallel::{map_in_order, thread_count};
use crate::read::robots::{RobotsAnalysis, analyze};
use crate::study::reading::PARSED_PER_BYTE;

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
    /// Revisits of a robots.txt. They have no body, and get no line.
    pub(crate) revisits: u64,
    pub(crate) faults: u64,
}

/// One robots.txt response.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Line<'a> {
    url: &'a str,
    fetched_at: Option<&'a str>,
    status: u16,
    readings: Readings,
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
        let finds = read_ahead(files, thread_count(self.threads));
        let finds = finds.map(|find| (claim(find.bytes), find));
        let work = |(mut claim, mut find): (Claim, Find)| {
            let mut lines = Vec::new();
            for capture in std::mem::take(&mut find.captures) {
                match contain(&capture.url, || self.line(&capture)) {
                    Ok(line) => {
                        claim.grow(line.as_ref().map_or(0, String::capacity));
                        lines.push(line);
                    }
                    Err(defect) => find.faults.push(defect.to_string()),
                }
            }
            (lines, find, claim)
        };
        let mut tally = Tally::default();
        map_in_order(self.threads, finds, work, |(lines, find, _claim)| {
            tally.records += find.records;
            tally.revisits += find.revisits;
            tally.responses += lines.len() as u64;
            tally.faults += find.faults.len() as u64;
            find.faults.iter().for_each(|fault| warn(fault));
            lines.into_iter().try_for_each(|line| Ok(writeln!(out, "{}", line?)?))
        })?;
        out.flush()?;
        Ok(tally)
    }

    fn line(&self, capture: &Capture) -> serde_json::Result<String> {
        let response = &capture.response;
        // As in a study, a body that broke off is a failure and is not read as a whole file.
        let failed = matches!(response.truncation, Some(Truncation::Time | Truncation::Disconnect));
        let robots = (response.is_success() && !failed).then(|| {
            let body = decode(response, Profile::Study.limits().body_cap);
            let _claim = claim(PARSED_PER_BYTE * body.bytes.len());
            analyze(&body.bytes, self.codebook, self.token)
        });
        serde_json::to_string(&Line {
            url: &capture.url,
            fetched_at: capture.date.as_deref(),
            status: response.status,
            readings: if failed {
                ReadingBasis::NetworkFailure.into()
            } else {
                Readings::of_status(response.status)
            },
            robots,
        })
    }
}
