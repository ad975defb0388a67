//! Sums a site's marks up into its snapshot.

use std::collections::BTreeMap;

use wmrw_shared::base::hash::sha256_hex;
use wmrw_shared::base::text::{head, printable};
use wmrw_shared::codebook::{Codebook, Criterion, ScanCheck};
use wmrw_shared::model::scan::EXCERPT_BYTES;
use wmrw_shared::model::visit::{Request, Stop};
use wmrw_shared::store::archive::ArchivedSite;
use wmrw_shared::store::snapshot::{Check, CheckResult, Evidence, Exchange, Points, Snapshot};

use super::files::Files;
use super::mark::Mark;
use super::markup::text_of;
use super::observed::{Observations, in_words, media_type};
use crate::read::observation::Observation;

/// The one check that needs no more than robots.txt.
const OF_ROBOTS_TXT: &str = "A1";
const QUOTE_BYTES: usize = 400;
/// Enough to tell one error page from another.
const ERROR_EXCERPT_BYTES: usize = 200;
/// Of a URL or a media type that a site chose.
const FIELD_BYTES: usize = 200;

/// What tells one set of weights and rules from another.
pub(super) fn method_sha256(codebook: &Codebook) -> String {
    sha256_hex(&serde_json::to_vec(&codebook.scan).expect("a codebook has only string keys"))
}

pub(super) fn score(site: &ArchivedSite, codebook: &Codebook, method_sha256: &str) -> Snapshot {
    let (visit, observations) = (&site.visit, Observations::new(site, codebook));
    let files = Files::read(&observations);
    let declined = visit.stop == Some(Stop::Declined);
    let mut allowance = Allowance::default();
    let mut checks = BTreeMap::new();
    for rules in &codebook.scan.checks {
        let is_declined = declined && rules.id != OF_ROBOTS_TXT;
        checks.insert(rules.id.clone(), check(&files, rules, is_declined, &mut allowance));
    }
    let total = |points: fn(&Check) -> Points| checks.values().map(points).sum::<Points>().get();
    let judged = total(|check| check.judged_points);
    let score = (judged > 0.0).then(|| (total(|it| it.points) / judged * 1e3).round() / 10.0);
    let coverage = (judged / total(|it| it.max_points).max(0.01) * 1e4).round() / 1e4;
    let requests = visit.requests.iter();
    Snapshot {
        format: wmrw_shared::model::scan::SNAPSHOT_FORMAT.to_owned(),
        domain: visit.site.domain.clone(),
        rank: visit.site.rank,
        category: visit.site.category.clone(),
        scanned_at: visit.started_at,
        engine_version: env!("CARGO_PKG_VERSION").to_owned(),
        scanner_version: visit.collector.clone(),
        method_sha256: method_sha256.to_owned(),
        declined,
        stop: visit.stop,
        score: score.map(Points::from),
        coverage,
        grade: score.and_then(|score| codebook.scan.grade(score, coverage)).map(String::from),
        checks,
        responses: requests.filter_map(|it| exchange(it, &observations, &mut allowance)).collect(),
    }
}

fn check(files: &Files, rules: &ScanCheck, is_declined: bool, allowance: &mut Allowance) -> Check {
    let criteria = rules.criteria.iter();
    let mut evidence: Vec<_> =
        criteria.map(|it| evidence(it, files.judge(it), allowance)).collect();
    let max_points: Points = evidence.iter().map(|it| it.max_points).sum();
    let judged = |evidence: &[Evidence]| -> Points {
        evidence.iter().filter(|it| it.result.is_judged()).map(|it| it.max_points).sum()
    };
    // What is left of a check whose main part could not be made would only mislead.
    let has_open_part = evidence.iter().any(|it| !it.result.is_judged());
    let is_unknown = has_open_part && judged(&evidence).get() * 2.0 <= max_points.get();
    let set_aside = match (is_declined, is_unknown) {
        (true, _) => Some(CheckResult::Declined),
        (false, true) => Some(CheckResult::Unknown),
        (false, false) => None,
    };
    if let Some(result) = set_aside {
        for evidence in &mut evidence {
            if is_declined {
                evidence.finding = "The site declined the scan.".to_owned();
                evidence.quote = None;
            } else if evidence.result.is_judged() {
                evidence.finding +=
                    " This is not counted, as too little of the check could be made.";
            }
            (evidence.result, evidence.points, evidence.advice) = (result, Points::NONE, None);
        }
    }
    let points = evidence.iter().map(|it| it.points).sum();
    Check {
        title: rules.title.clone(),
        result: set_aside.unwrap_or(result(points, max_points)),
        points,
        judged_points: judged(&evidence),
        max_points,
        evidence,
    }
}

fn result(points: Points, max_points: Points) -> CheckResult {
    match points {
        _ if points == max_points => CheckResult::Pass,
        Points::NONE => CheckResult::Fail,
        _ => CheckResult::Partial,
    }
}

fn evidence(criterion: &Criterion, mark: Mark, allowance: &mut Allowance) -> Evidence {
    let max_points = Points::from(criterion.points);
    let points = mark.share.map(|share| Points::from(share * criterion.points));
    Evidence {
        criterion: criterion.id,
        title: criterion.title.clone(),
        result: points.map_or(CheckResult::Unknown, |points| result(points, max_points)),
        points: points.unwrap_or_default(),
        max_points,
        finding: mark.finding,
        weak: mark.weak,
        probe: mark.probe.to_owned(),
        quote: mark.quote.and_then(|quote| allowance.take(mark.probe, &quote, QUOTE_BYTES)),
        advice: points.filter(|&points| points < max_points).map(|_| criterion.advice.clone()),
    }
}

fn exchange(
    request: &Request,
    observations: &Observations,
    allowance: &mut Allowance,
) -> Option<Exchange> {
    let (fetch, url) = (request.fetch()?, request.url.clone()?);
    let field = |text: &str| head(&printable(text), FIELD_BYTES).to_owned();
    let seen = observations.get(&request.id);
    let final_url = fetch.hops.last().filter(|_| fetch.redirects > 0).map(|hop| field(&hop.url));
    Some(Exchange {
        probe: request.id.clone(),
        method: request.method,
        url,
        final_url,
        status: fetch.status(),
        error: fetch.error().map(in_words),
        media_type: seen.and_then(media_type).as_deref().map(field),
        excerpt: seen.and_then(|seen| excerpt(seen, allowance)),
    })
}

fn excerpt(seen: &Observation, allowance: &mut Allowance) -> Option<String> {
    // The body of a redirect tends to name its target, which may be a site that opted out.
    if seen.redirect_stop.is_some() {
        return None;
    }
    let most = if seen.response.is_success() { EXCERPT_BYTES } else { ERROR_EXCERPT_BYTES };
    let text = seen.text();
    let text = if seen.is_html { text_of(&text).into() } else { text };
    allowance.take(seen.probe, &text, most)
}

/// The bytes that have been kept of each probe's response.
#[derive(Default)]
struct Allowance(BTreeMap<String, usize>);

impl Allowance {
    /// As much of `text` as may still be kept, with nothing in it that a terminal obeys.
    fn take(&mut self, probe: &str, text: &str, most: usize) -> Option<String> {
        let used = self.0.entry(probe.to_owned()).or_default();
        let room = most.min(EXCERPT_BYTES - *used);
        let plain = head(text.trim(), room).replace("\r\n", "\n").replace('\t', " ");
        let lines: Vec<_> = plain.split(['\n', '\r']).map(printable).collect();
        let kept = head(&lines.join("\n"), room).to_owned();
        *used += kept.len();
        Some(kept).filter(|kept| !kept.is_empty())
    }
}
