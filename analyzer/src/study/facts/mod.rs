//! What a record shows of its site, without any body. Every figure is counted from these facts.
//!
//! A deposit stores them, so their JSON is a format. It leaves out every text that a site chose.
//! The [`cache`] packs them without names, so no member may be left out only at times.

pub(crate) mod cache;
mod fault;
mod outline;
mod probe;
mod robots;
mod stance;
mod statements;
mod traits;
mod treatment;

use serde::{Deserialize, Serialize};
use wmrw_shared::base::time::Time;
use wmrw_shared::model::probe_id::{LLMS_TXT, ROBOTS_TXT, ROBOTS_TXT_BROWSER};
use wmrw_shared::model::visit::{
    Failure, FailureClass, NotFetchedReason, Phase, Reachability, RedirectStop,
};

pub(crate) use self::fault::Fault;
pub(crate) use self::outline::Outline;
pub(crate) use self::probe::{Cause, MARKED_FILES, ProbeFacts};
pub(crate) use self::robots::RobotsFacts;
pub(crate) use self::statements::{Signal, Source, Statement};
pub(crate) use self::treatment::{Rule, Treatment};
use crate::read::parking::Parking;
use crate::read::validators::{GeneratorMark, LlmsTxtChecks, TextClass, Validation};
use crate::study::record::SiteRecord;

/// The facts of a collected site.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Facts {
    /// The fetcher's version, and when the visit began and ended.
    pub visit: Option<(String, Time, Time)>,
    pub origin_found: bool,
    /// The origin is one without TLS.
    pub plain_http: bool,
    pub probes: Vec<ProbeFacts>,
    /// Present if the research identity obtained a robots.txt.
    pub robots: Option<RobotsFacts>,
    /// Present if the browser identity alone obtained one.
    pub browser_robots: Option<RobotsFacts>,
    /// Why the research identity did not.
    pub no_robots: Option<Cause>,
    /// It obtained one, or the site plainly has none.
    pub robots_known: bool,
    /// An imported wave has no capture of robots.txt, or of where it redirects to.
    pub robots_not_captured: bool,
    /// The HTML home page was served. On a catch-all site it may equal the controls.
    pub home_obtained: bool,
    #[serde(skip)]
    pub title: Option<String>,
    /// The home page's `lang` attribute.
    #[serde(skip)]
    pub language_tag: Option<String>,
    pub language: Option<String>,
    /// `None` without headers of the site's own.
    pub cdn: Option<String>,
    pub llms_txt_generator: Option<Generator>,
    pub parking: Option<Parking>,
    pub statements: Vec<Statement>,
}

/// The plugin, platform or parking service that wrote an llms.txt.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Generator {
    pub id: String,
    /// The file is Markdown with a title, and invalid because a banner stands above that.
    pub banner_is_only_fault: bool,
}

impl Facts {
    /// `None` unless the site was collected.
    pub(crate) fn of(record: &SiteRecord) -> Option<Self> {
        let visit = record.collected.as_ref()?;
        let origin = visit.origin.chosen.as_deref();
        let context = probe::Context::of(record);
        let language_tag = context.home.and_then(|home| home.markup()?.html_lang.clone());
        let mut facts = Self {
            visit: Some((visit.collector.clone(), visit.started_at, visit.finished_at)),
            origin_found: origin.is_some(),
            plain_http: origin.is_some_and(|origin| origin.starts_with("http://")),
            probes: visit.requests.iter().map(|entry| context.probe(entry)).collect(),
            robots: RobotsFacts::of(record, ROBOTS_TXT),
            robots_known: context.robots_known,
            robots_not_captured: record.request(ROBOTS_TXT).is_some_and(|entry| {
                let stop = entry.attempt.as_ref().and_then(|attempt| attempt.redirect_stop);
                entry.not_fetched_reason == Some(NotFetchedReason::NotCaptured)
                    || stop == Some(RedirectStop::NotCaptured)
            }),
            home_obtained: context.home.is_some(),
            title: context.home.and_then(|home| home.markup()?.title.clone()),
            language: language_tag.as_deref().and_then(traits::primary_language),
            language_tag,
            cdn: traits::cdn(record),
            parking: visit.parking.clone(),
            ..Self::default()
        };
        let observed = |id: &str| record.answer(id).filter(|_| facts.observed(id).is_some());
        let generator = observed(LLMS_TXT).and_then(|file| Generator::of(&file.validation));
        facts.statements = statements::of(record, context.home, observed);
        facts.llms_txt_generator = generator;
        if facts.robots.is_none() {
            facts.no_robots = Some(facts.why_no_robots(record));
            facts.browser_robots = RobotsFacts::of(record, ROBOTS_TXT_BROWSER);
        }
        Some(facts)
    }

    pub(crate) fn probe(&self, id: &str) -> Option<&ProbeFacts> {
        self.probes.iter().find(|probe| probe.id == id)
    }

    /// The probe `id`, if we know whether the site has the file.
    pub(crate) fn observed(&self, id: &str) -> Option<&ProbeFacts> {
        self.probe(id).filter(|probe| probe.unknown.is_none())
    }

    /// Some request got an HTTP status.
    pub(crate) fn answered(&self) -> bool {
        self.probes.iter().any(|probe| probe.status.is_some())
    }

    /// The statements that say this to AI training, for the site.
    pub(crate) fn saying(&self, yes: bool) -> impl Iterator<Item = &Statement> {
        self.statements.iter().filter(move |statement| statement.allows_training == Some(yes))
    }

    /// Whether one statement says yes to training and another no; `None` if none says either.
    pub(crate) fn contradicts(&self) -> Option<bool> {
        let [yes, no] = [true, false].map(|yes| self.saying(yes).next().is_some());
        (yes || no).then_some(yes && no)
    }

    fn why_no_robots(&self, record: &SiteRecord) -> Cause {
        let Some(probe) = self.probe(ROBOTS_TXT) else {
            return Cause::Request(Reachability::NotFetched);
        };
        match (probe.unknown, record.answer(ROBOTS_TXT)) {
            (Some(cause @ (Cause::Wall | Cause::PlainHttp)), _) => cause,
            (Some(cause @ Cause::NotFetched(NotFetchedReason::NotCaptured)), _) => cause,
            (_, Some(answer)) if probe.reachability == Reachability::Ok => {
                Cause::Body(answer.validation.rejections.first().copied())
            }
            _ => {
                let searches =
                    &[ROBOTS_TXT, ROBOTS_TXT_BROWSER][..1 + usize::from(!self.origin_found)];
                let furthest = furthest_failure(record, searches);
                Cause::Request(furthest.map_or(probe.reachability, |it| it.class.into()))
            }
        }
    }
}

/// Of requests that never reached the site, the failure that came closest. Their own code is that
/// of the last origin candidate, which is most often a `www` name that does not exist.
fn furthest_failure<'a>(record: &'a SiteRecord, probes: &[&str]) -> Option<&'a Failure> {
    let hops = probes.iter().flat_map(|id| record.hops(id));
    let failures = hops.map(|hop| hop.error.as_ref().filter(|it| it.phase < Phase::Headers));
    let progress = |failure: &&Failure| match (failure.class, failure.phase) {
        (FailureClass::BlockedAddress, _) => (Phase::Dns, true),
        (_, phase) => (phase, false),
    };
    failures.collect::<Option<Vec<_>>>()?.into_iter().rev().max_by_key(progress)
}

impl Generator {
    fn of(validation: &Validation) -> Option<Self> {
        let checks: LlmsTxtChecks = validation.checks.own();
        // Release 1.0.0 knew only banners, and recorded no mark.
        let has_banner = matches!(checks.generator_mark, None | Some(GeneratorMark::Banner));
        let otherwise_valid =
            checks.h1_anywhere && checks.file_class == TextClass::Markdown && !checks.front_matter;
        Some(Self {
            id: checks.generator.filter(|_| validation.present == Some(true))?,
            banner_is_only_fault: has_banner && otherwise_valid && validation.valid == Some(false),
        })
    }
}
