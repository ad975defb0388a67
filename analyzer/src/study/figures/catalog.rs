//! Which rates `figures.csv` has, and what it calls them.

use wmrw_shared::codebook::{Codebook, Tier, Token};
use wmrw_shared::model::probe_id::{CONTROL_ROOT, LLMS_TXT, ROBOTS_TXT};

use super::{Crawlers, Denominator, Group, Measure, Outcome, Refused, Saying};
use crate::read::robots::Variant;
use crate::study::facts::{MARKED_FILES, Rule, Signal};

const ANY_AI: &str = "any-ai";
/// The subject of what is about no crawler, file or signal.
const SITE: &str = "site";

/// The readings beside the primary one, with their ids. That without intermediaries comes first.
pub(crate) const READINGS: [(Variant, &str); 5] = [
    (Variant::WithoutIntermediary, "without-intermediary"),
    (Variant::GoogleAgentMatch, "google-agent-match"),
    (Variant::CommaAgentMatch, "comma-agent-match"),
    (Variant::GoogleProfile, "google-profile"),
    (Variant::ExtensionsCloseGroups, "extensions-close-groups"),
];

/// A measure under its names in the tables.
pub(super) struct Entry {
    pub measure: Measure,
    pub name: String,
    pub subject: String,
    /// A trend gives its changes too.
    pub is_followed: bool,
}

pub(super) fn entries(codebook: &Codebook, groups: &[Group]) -> Vec<Entry> {
    let mut all = Catalog(Vec::new());
    groups.iter().for_each(|group| all.crawlers(&group.crawlers));
    all.files(codebook);
    all.signals();
    all.visit(codebook);
    all.0
}

struct Catalog(Vec<Entry>);

impl Catalog {
    fn add(&mut self, measure: Measure, name: impl ToString, subject: &str) -> &mut Entry {
        let (name, subject) = (name.to_string(), subject.to_owned());
        let at = self.0.len();
        self.0.push(Entry { measure, name, subject, is_followed: false });
        &mut self.0[at]
    }

    fn follow(&mut self, measure: Measure, name: impl ToString, subject: &str) {
        self.add(measure, name, subject).is_followed = true;
    }

    fn crawlers(&mut self, crawlers: &Crawlers) {
        let subject = &crawlers.subject();
        for rule in Rule::OF_EVERY_READING.into_iter().chain(Rule::OF_PRIMARY_READING) {
            self.add(crawlers.treated(rule), rule, subject).is_followed =
                rule != Rule::EffectiveOrNearly;
        }
        self.add(Measure::Unnamed(crawlers.clone()), "unnamed", subject);
        // The other parsers move few sites, and `report.json` has them for every token.
        let readings = if *crawlers == Crawlers::AnyAi { &READINGS[..] } else { &READINGS[..1] };
        for rule in [Rule::Explicit, Rule::Effective] {
            let either = Measure::TreatsEither(crawlers.clone(), rule);
            self.add(either, format!("{rule}-with-browser"), subject);
            for (variant, reading) in readings {
                let treats = Measure::Treats(crawlers.clone(), *variant, rule);
                self.add(treats, format!("{rule}-{reading}"), subject);
            }
        }
    }

    fn files(&mut self, codebook: &Codebook) {
        for probe in codebook.probes.iter().filter(|probe| probe.is_for_a_file()) {
            let (id, of) = (&probe.id, |outcome| Measure::Probe(probe.id.clone(), outcome));
            let tiers = [(Outcome::Present, "present"), (Outcome::Valid, "valid")];
            for (tier, name) in tiers.into_iter().take(1 + usize::from(probe.tier == Tier::TwoTier))
            {
                self.follow(of(tier), name, id);
                if MARKED_FILES.contains(&&**id) {
                    self.add(Measure::Unparked(id.clone(), tier), format!("{name}-unparked"), id);
                    self.add(Measure::Unmarked(id.clone(), tier), format!("{name}-unmarked"), id);
                }
            }
            self.add(of(Outcome::Answered200), "answered-200", id);
            if probe.validator_rules.strict_plus.is_some() {
                self.add(of(Outcome::StrictPlus), "strict-plus", id);
            }
        }
        let catch_all = Measure::Probe(CONTROL_ROOT.to_owned(), Outcome::Answered200);
        self.add(catch_all, "answered-200", CONTROL_ROOT);
        self.add(Measure::Generated(None), "generated", LLMS_TXT);
        self.add(Measure::FailsOnlyForBanner, "fails-only-for-banner", LLMS_TXT);
        self.add(Measure::RobotsMarked(None), "marked", ROBOTS_TXT);
        self.add(Measure::WithIntermediary, "with-intermediary", ROBOTS_TXT);
    }

    fn signals(&mut self) {
        for (signal, source) in Signal::places() {
            let subject = &format!("{signal}:{source}");
            let states = |saying| Measure::States(signal, source, saying);
            self.follow(states(Saying::Anything), "stated", subject);
            self.follow(states(Saying::Training(false)), "forbids-training", subject);
            self.follow(states(Saying::Training(true)), "allows-training", subject);
            self.add(states(Saying::OwnWords), "stated-without-intermediary", subject);
        }
        self.add(Measure::Contradicts, "contradicts", SITE);
        self.add(Measure::AllowsYetBlocks, "allows-yet-blocks", SITE);
    }

    fn visit(&mut self, codebook: &Codebook) {
        self.add(Measure::OriginFound, "connected", SITE);
        self.add(Measure::In(Denominator::Answered), "answered", SITE);
        self.add(Measure::In(Denominator::RobotsObtained), "robots-obtained", SITE);
        self.add(Measure::PlainHttp, "plain-http", SITE);
        if !codebook.fingerprints.parking.is_empty() {
            self.add(Measure::Parked(None), "parked", SITE);
        }
        self.add(Measure::Refused(Refused::ResearchOnly), "refused-crawler-only", ROBOTS_TXT);
        self.add(Measure::Refused(Refused::BrowserOnly), "refused-browser-only", ROBOTS_TXT);
        self.add(Measure::Refused(Refused::Both), "refused-both", ROBOTS_TXT);
    }
}

impl Crawlers {
    pub(crate) fn of(token: &Token) -> Self {
        Self::Token(token.token.clone())
    }

    /// The rule holds for them, under the primary reading.
    pub(crate) fn treated(&self, rule: Rule) -> Measure {
        Measure::Treats(self.clone(), Variant::Primary, rule)
    }

    /// From a full block to no mention. Every site has exactly one of them.
    pub(crate) fn degrees(&self) -> [Measure; 5] {
        let [full, nearly_full, partial, allowed] = Rule::DEGREES.map(|rule| self.treated(rule));
        [full, nearly_full, partial, allowed, Measure::Unnamed(self.clone())]
    }

    /// A token is its own subject, unless it could be taken for a group.
    pub(crate) fn subject(&self) -> String {
        match self {
            Self::AnyAi => ANY_AI.to_owned(),
            Self::Purpose(purpose) => format!("purpose:{purpose}"),
            Self::Operator(name) => format!("operator:{name}"),
            Self::Added(name) => format!("group:{name}"),
            Self::Token(name) if name == ANY_AI || name.contains(':') => format!("token:{name}"),
            Self::Token(name) => name.clone(),
        }
    }
}
