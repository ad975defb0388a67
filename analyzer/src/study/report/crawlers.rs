//! Who is named and who is blocked in robots.txt: by token, operator and purpose, under every reading.

use indexmap::IndexMap;
use serde::Serialize;
use wmrw_shared::codebook::{Purpose, Token};

use super::rate::{Base, Counts, Denominator, Rate};
use crate::read::robots::{ExplicitLabel, Level, RobotsAnalysis, Variant};
use crate::study::collection::Design;
use crate::study::record::SiteRecord;

/// The primary reading comes first, and the one without intermediaries second.
const READINGS: [(Variant, &str, &str); 6] = [
    (Variant::Primary, "primary", "RFC 9309, on the file as served"),
    (Variant::WithoutIntermediary, "without-intermediary", "Without what intermediaries wrote"),
    (Variant::GoogleAgentMatch, "google-agent-match", "Agent names cut as Google cuts them"),
    (Variant::CommaAgentMatch, "comma-agent-match", "Agent names split at commas"),
    (Variant::GoogleProfile, "google-profile", "Google's parser throughout"),
    (
        Variant::ExtensionsCloseGroups,
        "extensions-close-groups",
        "Crawl-delay and signals end a group",
    ),
];

/// What a file says to a token, or to at least one of several.
#[derive(Clone, Copy, Default)]
struct Treatment {
    named: bool,
    /// A group that names it disallows `/`.
    explicit: bool,
    /// `/` is disallowed, by name or through `*`.
    effective: bool,
    /// That, and no `Allow` makes an exception.
    strict: bool,
}

impl Treatment {
    fn of(robots: &RobotsAnalysis, variant: Variant, token: &str) -> Self {
        let verdicts = robots.under(variant);
        let (explicit, effective) =
            (verdicts.explicit_verdict(token), verdicts.effective_verdict(token));
        Self {
            named: explicit.named,
            explicit: explicit.label == ExplicitLabel::FullDisallow,
            effective: effective.level == Level::FullDisallow,
            strict: effective.full_disallow_strict,
        }
    }

    fn or(self, other: Self) -> Self {
        Self {
            named: self.named || other.named,
            explicit: self.explicit || other.explicit,
            effective: self.effective || other.effective,
            strict: self.strict || other.strict,
        }
    }
}

/// The sites of which a statement holds under one reading, and how many differ from the primary one.
#[derive(Clone, Default)]
struct Holds {
    sites: Counts,
    gained: u64,
    lost: u64,
}

impl Holds {
    fn add(&mut self, stratum: usize, primary: bool, here: bool) {
        self.sites.add_if(stratum, here);
        self.gained += u64::from(here && !primary);
        self.lost += u64::from(primary && !here);
    }
}

struct GroupTally {
    name: String,
    /// Places in the codebook's tokens.
    members: Vec<usize>,
    /// For each reading: named, explicit, effective.
    readings: [[Holds; 3]; READINGS.len()],
    strict: Counts,
}

pub(super) struct Tally<'a> {
    tokens: &'a [Token],
    processed: Counts,
    known: Counts,
    obtained: Counts,
    with_intermediary: Counts,
    /// Any AI token, then the purposes, the operators and the tokens.
    groups: [Vec<GroupTally>; 4],
}

/// The figures of this section.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Crawlers {
    /// Files in which an intermediary wrote a block.
    pub with_intermediary: Rate,
    /// "Blocks an AI training crawler" under each meaning and each denominator.
    pub definitions: Vec<Definition>,
    pub any_ai: Group,
    pub purposes: Vec<Group>,
    operators: Vec<Group>,
    /// The most blocked first.
    pub tokens: Vec<Group>,
}

/// A token, or the sites that treat at least one of several tokens so.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Group {
    pub name: String,
    pub tokens: Vec<String>,
    /// If all its tokens have the same.
    operator: Option<String>,
    /// If all its tokens have the same.
    pub purpose: Option<Purpose>,
    named: Rate,
    pub explicit: Rate,
    pub effective: Rate,
    pub without_intermediary: Reading,
    sensitivity: Vec<Reading>,
}

#[derive(Serialize)]
pub(super) struct Reading {
    reading: &'static str,
    label: &'static str,
    named: Shift,
    pub explicit: Shift,
    effective: Shift,
}

/// A rate under another reading, and its difference from the primary one.
#[derive(Serialize)]
pub(super) struct Shift {
    #[serde(flatten)]
    pub rate: Rate,
    /// In percentage points.
    points: Option<f64>,
    gained: u64,
    lost: u64,
}

#[derive(Serialize)]
pub(super) struct Definition {
    label: &'static str,
    pub rates: [Rate; 3],
}

impl<'a> Tally<'a> {
    pub(super) fn new(tokens: &'a [Token]) -> Self {
        let grouped = |name: &dyn Fn(&Token) -> Option<String>| {
            let mut members = IndexMap::<String, Vec<usize>>::new();
            for (at, token) in tokens.iter().enumerate() {
                if let Some(name) = name(token) {
                    members.entry(name).or_default().push(at);
                }
            }
            members.into_iter().map(|(name, members)| GroupTally::new(name, members)).collect()
        };
        let runs_ai = |operator: &str| {
            tokens.iter().any(|token| token.operator == operator && token.purpose.is_ai())
        };
        let any_ai = GroupTally::new(
            "any-ai".to_owned(),
            (0..tokens.len()).filter(|&at| tokens[at].purpose.is_ai()).collect(),
        );
        let groups = [
            vec![any_ai],
            grouped(&|token| Some(token.purpose.to_string())),
            // Blocking Googlebot is not blocking Google's AI.
            grouped(&|token| {
                (token.purpose.is_ai() || !runs_ai(&token.operator)).then(|| token.operator.clone())
            }),
            grouped(&|token| Some(token.token.clone())),
        ];
        let [processed, known, obtained, with_intermediary] = Default::default();
        Self { tokens, processed, known, obtained, with_intermediary, groups }
    }

    pub(super) fn add(&mut self, stratum: usize, record: &SiteRecord) {
        self.processed.add(stratum);
        self.known.add_if(stratum, record.robots_known());
        let Some(robots) = record.obtained_robots() else { return };
        self.obtained.add(stratum);
        self.with_intermediary.add_if(stratum, robots.without_intermediary.is_some());
        let treatments: Vec<[Treatment; READINGS.len()]> = self
            .tokens
            .iter()
            .map(|token| READINGS.map(|(variant, ..)| Treatment::of(robots, variant, &token.token)))
            .collect();
        self.groups.iter_mut().flatten().for_each(|group| group.add(stratum, &treatments));
    }

    pub(super) fn figures(&self, design: &Design) -> Crawlers {
        let obtained = design.base(Denominator::RobotsObtained, &self.obtained);
        let [any_ai, purposes, operators, tokens] = &self.groups;
        let figures = |groups: &[GroupTally]| -> Vec<Group> {
            groups.iter().map(|group| group.figures(self.tokens, obtained)).collect()
        };
        let most_blocked_first = |mut groups: Vec<Group>| {
            let rate = |group: &Group| group.explicit.overall.rate.unwrap_or(0.0);
            groups.sort_by(|a, b| rate(b).total_cmp(&rate(a)));
            groups
        };
        let bases = [
            obtained,
            design.base(Denominator::RobotsKnown, &self.known),
            design.base(Denominator::Processed, &self.processed),
        ];
        let training = purposes.iter().find(|group| group.name == Purpose::AiTraining.to_string());
        Crawlers {
            with_intermediary: obtained.rate(&self.with_intermediary),
            definitions: training.map_or_else(Vec::new, |group| group.definitions(bases)),
            any_ai: any_ai[0].figures(self.tokens, obtained),
            purposes: figures(purposes),
            operators: most_blocked_first(figures(operators)),
            tokens: most_blocked_first(figures(tokens)),
        }
    }
}

impl GroupTally {
    fn new(name: String, members: Vec<usize>) -> Self {
        Self { name, members, readings: Default::default(), strict: Counts::default() }
    }

    fn add(&mut self, stratum: usize, treatments: &[[Treatment; READINGS.len()]]) {
        let under = |reading: usize| {
            self.members
                .iter()
                .map(|&token| treatments[token][reading])
                .fold(Treatment::default(), Treatment::or)
        };
        let primary = under(0);
        self.strict.add_if(stratum, primary.strict);
        for (reading, [named, explicit, effective]) in self.readings.iter_mut().enumerate() {
            let here = under(reading);
            named.add(stratum, primary.named, here.named);
            explicit.add(stratum, primary.explicit, here.explicit);
            effective.add(stratum, primary.effective, here.effective);
        }
    }

    fn figures(&self, tokens: &[Token], obtained: Base) -> Group {
        let primary = self.readings[0].each_ref().map(|holds| obtained.rate(&holds.sites));
        let reading = |at: usize| {
            let [named, explicit, effective] = std::array::from_fn(|rule| {
                let Holds { sites, gained, lost } = &self.readings[at][rule];
                let rate = if at == 1 { obtained.rate(sites) } else { obtained.overall(sites) };
                let points = rate
                    .overall
                    .rate
                    .zip(primary[rule].overall.rate)
                    .map(|(here, primary)| ((here - primary) * 1e8).round() / 1e6);
                Shift { rate, points, gained: *gained, lost: *lost }
            });
            let (_, reading, label) = READINGS[at];
            Reading { reading, label, named, explicit, effective }
        };
        let (without_intermediary, sensitivity) =
            (reading(1), (2..READINGS.len()).map(reading).collect());
        let members = || self.members.iter().map(|&at| &tokens[at]);
        let [named, explicit, effective] = primary;
        Group {
            name: self.name.clone(),
            tokens: members().map(|token| token.token.clone()).collect(),
            operator: common(members().map(|token| &token.operator)).cloned(),
            purpose: common(members().map(|token| token.purpose)),
            named,
            explicit,
            effective,
            without_intermediary,
            sensitivity,
        }
    }

    fn definitions(&self, bases: [Base; 3]) -> Vec<Definition> {
        let ([_, explicit, effective], [_, own_explicit, _]) =
            (&self.readings[0], &self.readings[1]);
        [
            ("By name, in the site's own text", &own_explicit.sites),
            ("By name", &explicit.sites),
            ("By name or through *, with no Allow exception", &self.strict),
            ("By name or through *", &effective.sites),
        ]
        .map(|(label, sites)| Definition { label, rates: bases.map(|base| base.overall(sites)) })
        .into()
    }
}

/// The value that all items have.
fn common<T: PartialEq>(mut items: impl Iterator<Item = T>) -> Option<T> {
    let first = items.next()?;
    items.all(|item| item == first).then_some(first)
}
