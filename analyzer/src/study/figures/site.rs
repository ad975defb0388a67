//! The measures that hold for one site.

use indexmap::IndexSet;
use wmrw_shared::codebook::{Codebook, HandCheck, Purpose, Token};
use wmrw_shared::model::probe_id::{HOME_HTML, LLMS_TXT, ROBOTS_TXT, ROBOTS_TXT_BROWSER};
use wmrw_shared::model::visit::{Reachability, Status};

use super::treated::Treated;
use super::{Crawlers, Denominator, Group, Measure, Outcome, Refused, Saying};
use crate::read::robots::Variant;
use crate::study::facts::{Cause, Facts, MARKED_FILES, ProbeFacts, Rule};

/// The steps from the sample to a robots.txt.
pub(crate) const FUNNEL: [Measure; 5] = [
    Measure::Sampled,
    Measure::In(Denominator::Processed),
    Measure::OriginFound,
    Measure::In(Denominator::Answered),
    Measure::In(Denominator::RobotsObtained),
];

/// The `items` from the highest `rate` of blocking their `crawlers` by name. Ties keep their order.
pub(crate) fn most_blocked_first<T: Copy>(
    items: impl Iterator<Item = T>,
    crawlers: impl Fn(T) -> Crawlers,
    rate: impl Fn(&Measure) -> Option<f64>,
) -> Vec<T> {
    let rate = |item| rate(&crawlers(item).treated(Rule::Explicit)).unwrap_or_default();
    let mut rated = Vec::from_iter(items.map(|item| (rate(item), item)));
    rated.sort_by(|a, b| b.0.total_cmp(&a.0));
    rated.into_iter().map(|(_, item)| item).collect()
}

/// The search crawlers that readers expect an AI crawler to be compared with.
pub(crate) fn baseline(codebook: &Codebook) -> impl Iterator<Item = &Token> + Clone {
    ["Googlebot", "bingbot"].into_iter().filter_map(|name| codebook.token(name))
}

/// All that holds for a site, each thing once.
pub(crate) struct Measured {
    pub(super) measures: Vec<Measure>,
    pub(super) treated: Vec<Treated>,
}

impl Measured {
    /// Of a sampled site without a visit.
    pub(crate) fn of_unprocessed(status: Option<Status>) -> Self {
        let measures = vec![Measure::Sampled, Measure::Lost(1, Cause::Unprocessed(status))];
        Self { measures, treated: Vec::new() }
    }

    pub(super) fn new(facts: &Facts, codebook: &Codebook, groups: &[Group]) -> Self {
        let (mut held, treated) = (Held::of(facts), Treated::all(facts, &codebook.tokens, groups));
        let has_either = facts.robots.is_some() || facts.browser_robots.is_some();
        held.when(has_either, Measure::In(Denominator::RobotsEither));
        held.refusals(facts, codebook);
        let training = Crawlers::Purpose(Purpose::AiTraining);
        let mut of_training = treated.iter().filter(|it| groups[it.group].crawlers == training);
        held.statements(facts, of_training.any(|it| it.has(&training.treated(Rule::Explicit))));
        Self { measures: held.0, treated }
    }
}

/// Adoption and blocks, for the tokens that the site's own robots.txt singles out.
pub(super) fn of_unlisted(facts: &Facts) -> Vec<Measure> {
    let mut held = Held::of(facts);
    if let Some(robots) = &facts.robots {
        let star_blocks = robots.others.holds(Variant::Primary, Rule::Effective);
        held.when(star_blocks, Measure::StarBlocks(None));
        for (token, treatment) in &robots.singled_out {
            held.when(star_blocks, Measure::StarBlocks(Some(token.clone())));
            for rule in [Rule::Explicit, Rule::Effective] {
                let treats =
                    Measure::Treats(Crawlers::Token(token.clone()), Variant::Primary, rule);
                held.when(treatment.holds(Variant::Primary, rule), treats);
            }
        }
    }
    held.0
}

struct Held(Vec<Measure>);

impl Held {
    fn when(&mut self, holds: bool, measure: Measure) -> bool {
        self.0.extend(holds.then_some(measure));
        holds
    }

    /// All that needs no codebook.
    fn of(facts: &Facts) -> Self {
        let reached = [true, true, facts.origin_found, facts.answered(), facts.robots.is_some()];
        let mut held = Self(Vec::with_capacity(16 + 3 * facts.probes.len()));
        FUNNEL.into_iter().zip(reached).for_each(|(step, holds)| _ = held.when(holds, step));
        let lost = reached.iter().position(|holds| !holds).zip(facts.no_robots);
        held.0.extend(lost.map(|(step, cause)| Measure::Lost(step, cause)));
        held.when(facts.plain_http, Measure::PlainHttp);
        held.when(facts.robots_known, Measure::In(Denominator::RobotsKnown));
        held.when(facts.home_obtained, Measure::In(Denominator::HomeObtained));
        let has_intermediary = facts.robots.as_ref().is_some_and(|it| it.has_intermediary);
        held.when(has_intermediary, Measure::WithIntermediary);
        if let Some((ours, theirs)) = facts.probe(ROBOTS_TXT).zip(facts.probe(ROBOTS_TXT_BROWSER)) {
            held.when(facts.origin_found, Measure::Paired(ours.reachability, theirs.reachability));
        }
        facts.probes.iter().for_each(|probe| held.probe(probe));
        held.authors(facts);
        held
    }

    fn authors(&mut self, facts: &Facts) {
        let has_llms_txt = facts.observed(LLMS_TXT).is_some_and(|file| file.present);
        self.when(has_llms_txt, Measure::In(Denominator::LlmsTxtPresent));
        if let Some(generator) = &facts.llms_txt_generator {
            self.0.extend([None, Some(generator.id.clone())].map(Measure::Generated));
            self.when(generator.banner_is_only_fault, Measure::FailsOnlyForBanner);
        }
        if let Some(robots) = &facts.robots {
            self.when(!robots.marks.is_empty(), Measure::RobotsMarked(None));
            self.0.extend(robots.marks.iter().cloned().map(Some).map(Measure::RobotsMarked));
        }
        match &facts.parking {
            // A redirect can show the service, and then lead to no answer.
            Some(_) if !facts.answered() => {}
            Some(parking) => self.0.extend([None, Some(parking.id.clone())].map(Measure::Parked)),
            None => MARKED_FILES
                .iter()
                .filter_map(|id| facts.observed(id))
                .for_each(|it| self.unparked(it)),
        }
    }

    fn unparked(&mut self, file: &ProbeFacts) {
        self.0.push(Measure::In(Denominator::UnparkedObserved(file.id.clone())));
        for (holds, outcome) in [(file.present, Outcome::Present), (file.valid, Outcome::Valid)] {
            self.when(holds, Measure::Unparked(file.id.clone(), outcome));
            self.when(holds && !file.marked, Measure::Unmarked(file.id.clone(), outcome));
        }
    }

    fn probe(&mut self, probe: &ProbeFacts) {
        let is_observed = probe.unknown.is_none();
        self.when(is_observed, Measure::In(Denominator::ProbeObserved(probe.id.clone())));
        let outcomes = [
            probe.not_fetched.map(Outcome::NotAttempted),
            probe.unknown.map(Outcome::Unknown),
            (is_observed && probe.status == Some(200)).then_some(Outcome::Answered200),
            (is_observed && probe.present).then_some(Outcome::Present),
            (is_observed && probe.valid).then_some(Outcome::Valid),
            (is_observed && probe.strict_plus).then_some(Outcome::StrictPlus),
        ];
        let faults = probe.faults.iter().filter(|_| is_observed);
        self.0.extend(faults.map(|fault| Measure::Faulty(probe.id.clone(), fault.clone())));
        self.0
            .extend(outcomes.into_iter().flatten().map(|it| Measure::Probe(probe.id.clone(), it)));
    }

    fn refusals(&mut self, facts: &Facts, codebook: &Codebook) {
        for probe in [ROBOTS_TXT, ROBOTS_TXT_BROWSER, HOME_HTML] {
            let signature =
                facts.probe(probe).and_then(|it| Some(it.edge.as_ref()?.signature.clone()));
            self.0.extend(signature.map(|signature| Measure::Matched { signature, probe }));
        }
        let answered = |id| facts.probe(id).filter(|probe| probe.status.is_some());
        let Some((ours, theirs)) = answered(ROBOTS_TXT).zip(answered(ROBOTS_TXT_BROWSER)) else {
            return;
        };
        self.0.push(Measure::In(Denominator::PairAnswered));
        // It got the site's own word on the file: the file, or that there is none.
        let was_served = |probe: &ProbeFacts| {
            use Reachability::{Absent, Ok, Soft404};
            !probe.is_refused() && matches!(probe.reachability, Ok | Absent | Soft404)
        };
        let is_unchecked = |probe: &&ProbeFacts| {
            let signature =
                probe.edge.as_ref().and_then(|it| codebook.edge_signature(&it.signature));
            signature.is_some_and(|it| !it.hand_check.as_ref().is_some_and(HandCheck::passed))
        };
        let vendor = ours.edge.as_ref().map(|edge| edge.vendor.clone());
        for (who, refused, other_was_served) in [
            (Refused::ResearchOnly, &[ours][..], was_served(theirs)),
            (Refused::BrowserOnly, &[theirs], was_served(ours)),
            (Refused::Both, &[ours, theirs], true),
            (Refused::ResearchBy(vendor), &[ours], true),
        ] {
            let holds = other_was_served && refused.iter().all(|probe| probe.is_refused());
            self.when(holds && refused.iter().any(is_unchecked), Measure::Unchecked(who.clone()));
            self.when(holds, Measure::Refused(who));
        }
    }

    fn statements(&mut self, facts: &Facts, blocks_training: bool) {
        let said = facts.statements.iter().flat_map(|it| {
            let own = (!it.by_intermediary).then_some(Saying::OwnWords);
            let sayings = [Some(Saying::Anything), own, it.allows_training.map(Saying::Training)];
            sayings
                .into_iter()
                .flatten()
                .map(|saying| Measure::States(it.signal, it.source, saying))
        });
        self.0.extend(said.collect::<IndexSet<_>>());
        self.when(facts.contradicts().is_some(), Measure::In(Denominator::TrainingStated));
        self.when(facts.contradicts() == Some(true), Measure::Contradicts);
        let allows = facts.robots.is_some() && facts.saying(true).next().is_some();
        if self.when(allows, Measure::In(Denominator::TrainingAllowed)) {
            self.when(blocks_training, Measure::AllowsYetBlocks);
        }
    }
}
