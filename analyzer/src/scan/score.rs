//! Sums a site's marks up into its snapshot.

use std::collections::BTreeMap;

use wmrw_shared::base::hash::sha256_hex;
use wmrw_shared::base::text::{head, printable};
use wmrw_shared::codebook::{Codebook, Criterion, ScanCheck};
use wmrw_shared::model::probe_id::{ROBOTS_TXT, SITEMAP};
use wmrw_shared::model::scan::{EXCERPT_BYTES, SNAPSHOT_FORMAT};
use wmrw_shared::model::visit::{Request, Stop};
use wmrw_shared::store::archive::ArchivedSite;
use wmrw_shared::store::snapshot::{Check, CheckResult, Evidence, Exchange, Points, Snapshot};

use super::cause::Cause;
use super::files::Files;
use super::fixes::{Earned, Fixes, no_fix};
use super::mark::Mark;
use super::markup::text_of;
use super::observed::{Observations, in_words, media_type};
use super::sitemap::unpacked;
use crate::read::observation::Observation;

/// The one check that needs no more than robots.txt.
const OF_ROBOTS_TXT: &str = "A1";
const QUOTE_BYTES: usize = 400;
/// Enough to tell one error page from another.
const ERROR_EXCERPT_BYTES: usize = 200;
/// Of a URL or a media type that a site chose.
const FIELD_BYTES: usize = 200;

/// What tells one set of weights and rules from another. A better wording is no other method.
pub(super) fn method_sha256(codebook: &Codebook) -> String {
    let mut method = codebook.scan.clone();
    for check in &mut method.checks {
        check.title.clear();
        for Criterion { title, rule, advice, .. } in &mut check.criteria {
            [title, rule, advice].into_iter().for_each(String::clear);
        }
    }
    sha256_hex(&serde_json::to_vec(&method).expect("a codebook has only string keys"))
}

/// The score is of all points. Were it of those that could be judged, a site would raise it by
/// hiding what it lacks.
pub(super) fn score(site: &ArchivedSite, codebook: &Codebook, method_sha256: &str) -> Snapshot {
    let (visit, observations) = (&site.visit, Observations::new(site, codebook));
    let files = Files::read(&observations);
    let declined = visit.stop == Some(Stop::Declined);
    let is_declined = |check: &ScanCheck| declined && check.id != OF_ROBOTS_TXT;
    let marks_of = |check| marks(&files, check, is_declined(check));
    let marks: Vec<_> = codebook.scan.checks.iter().map(marks_of).collect();
    let earned = Earned::new(marks.iter().flatten());
    let mut sheet = Sheet { earned, fixes: Fixes::default(), allowance: Allowance::default() };
    let mut checks = BTreeMap::new();
    for (rules, marks) in codebook.scan.checks.iter().zip(&marks) {
        checks.insert(rules.id.clone(), sheet.check(rules, marks, is_declined(rules)));
    }
    let total = |points: fn(&Check) -> Points| checks.values().map(points).sum::<Points>().get();
    let (points, judged) = (total(|it| it.points), total(|it| it.judged_points));
    let all = total(|it| it.max_points).max(0.01);
    let of_100 = |points: f64| (points / all * 1e3).round() / 10.0;
    let score = (judged > 0.0).then(|| of_100(points));
    let coverage = (judged / all * 1e4).round() / 1e4;
    let home_served = observations.home_page().is_ok();
    let grade = score.filter(|_| home_served).and_then(|it| codebook.scan.grade(it, coverage));
    let Sheet { fixes, mut allowance, .. } = sheet;
    let requests = visit.requests.iter();
    Snapshot {
        format: SNAPSHOT_FORMAT.to_owned(),
        domain: visit.site.domain.clone(),
        rank: visit.site.rank,
        category: visit.site.category.clone(),
        scanned_at: visit.started_at,
        engine_version: env!("CARGO_PKG_VERSION").to_owned(),
        scanner_version: visit.collector.clone(),
        method_sha256: method_sha256.to_owned(),
        declined,
        stop: visit.stop,
        home_served: Some(home_served),
        score: score.map(Points::from),
        score_at_most: Some(of_100(points + all - judged).into()),
        coverage,
        grade: grade.map(String::from),
        fixes: Some(fixes.most_useful_first()),
        checks,
        responses: requests.filter_map(|it| exchange(it, &observations, &mut allowance)).collect(),
    }
}

fn marks<'a>(files: &Files, check: &'a ScanCheck, is_declined: bool) -> Vec<(&'a Criterion, Mark)> {
    let declined = || Mark {
        share: None,
        cause: Some(Cause::Declined),
        ..Mark::new(0.0, ROBOTS_TXT, "The site declined the scan.")
    };
    let mark = |criterion| if is_declined { declined() } else { files.judge(criterion) };
    check.criteria.iter().map(|criterion| (criterion, mark(criterion))).collect()
}

/// What is carried from one check to the next.
struct Sheet {
    earned: Earned,
    fixes: Fixes,
    allowance: Allowance,
}

impl Sheet {
    fn check(
        &mut self,
        rules: &ScanCheck,
        marks: &[(&Criterion, Mark)],
        is_declined: bool,
    ) -> Check {
        let open = if is_declined { CheckResult::Declined } else { CheckResult::Unknown };
        let evidence: Vec<_> =
            marks.iter().map(|(it, mark)| self.evidence(it, mark, open)).collect();
        let points = evidence.iter().map(|it| it.points).sum();
        let max_points: Points = evidence.iter().map(|it| it.max_points).sum();
        let judged = evidence.iter().filter(|it| it.result.is_judged());
        let judged_points: Points = judged.map(|it| it.max_points).sum();
        // "Fail" would mislead where the main part of a check could not be made.
        let is_mostly_open = evidence.iter().any(|it| it.result == open)
            && judged_points <= judged_points.short_of(max_points);
        Check {
            title: rules.title.clone(),
            result: if is_mostly_open && points == Points::NONE {
                open
            } else {
                result(points, max_points)
            },
            points,
            judged_points,
            max_points,
            evidence,
        }
    }

    fn evidence(&mut self, criterion: &Criterion, mark: &Mark, open: CheckResult) -> Evidence {
        let max_points = Points::from(criterion.points);
        let points = mark.share.map(|share| Points::from(share * criterion.points));
        let lost = points.unwrap_or_default().short_of(max_points);
        let advice = self.earned.advice(criterion, mark).filter(|_| lost > Points::NONE);
        self.fixes.add(criterion.id, mark, lost, advice.as_ref());
        let unfit = (points.is_some() && lost > Points::NONE).then(|| no_fix(criterion.id));
        let quote = mark.quote.as_ref();
        Evidence {
            criterion: criterion.id,
            title: criterion.title.clone(),
            result: points.map_or(open, |points| result(points, max_points)),
            points: points.unwrap_or_default(),
            max_points,
            finding: mark.finding.clone(),
            weak: mark.weak,
            probe: mark.probe.to_owned(),
            quote: quote.and_then(|quote| self.allowance.take(mark.probe, quote, QUOTE_BYTES)),
            advice: advice.map(|advice| advice.text).or(unfit).map(String::from),
        }
    }
}

fn result(points: Points, max_points: Points) -> CheckResult {
    match points {
        _ if points == max_points => CheckResult::Pass,
        Points::NONE => CheckResult::Fail,
        _ => CheckResult::Partial,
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
        excerpt: seen.and_then(|seen| excerpt(seen, observations.body_cap, allowance)),
    })
}

fn excerpt(seen: &Observation, body_cap: usize, allowance: &mut Allowance) -> Option<String> {
    // The body of a redirect tends to name its target, which may be a site that opted out.
    if seen.redirect_stop.is_some() {
        return None;
    }
    let most = if seen.response.is_success() { EXCERPT_BYTES } else { ERROR_EXCERPT_BYTES };
    let text = if seen.probe == SITEMAP { unpacked(seen, body_cap) } else { seen.text() };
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
