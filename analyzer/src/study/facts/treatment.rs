//! What a robots.txt does to a token, under each reading.

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::read::robots::{ExplicitLabel, Level, RobotsAnalysis, Variant};

/// What a robots.txt may do to a token.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Rule {
    /// Some group names the token.
    Named,
    /// A group that names it disallows `/`.
    Explicit,
    /// `/` is disallowed, by name or through `*`.
    Effective,
    /// That, and no `Allow` makes an exception.
    Strict,
    /// The groups that name it allow `/`, and disallow every path that they make no exception for.
    NearlyFull,
    /// They disallow less than that.
    Partial,
    /// They disallow nothing.
    Allowed,
    /// It is blocked fully or nearly so, by name or through `*`.
    EffectiveOrNearly,
}

wmrw_shared::display_as_stored!(Rule);

impl Rule {
    /// Those that are known under every reading. The others are under the primary one only.
    pub(crate) const OF_EVERY_READING: [Self; 4] =
        [Self::Named, Self::Explicit, Self::Effective, Self::Strict];
    pub(crate) const OF_PRIMARY_READING: [Self; 4] =
        [Self::NearlyFull, Self::Partial, Self::Allowed, Self::EffectiveOrNearly];
    /// A token that is named has exactly one of these. The strictest comes first.
    pub(crate) const DEGREES: [Self; 4] =
        [Self::Explicit, Self::NearlyFull, Self::Partial, Self::Allowed];
    const COUNT: usize = 8;
}

/// The rules that hold under each reading for a token, or for several.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Treatment(u64);

/// The rules of the primary reading, and of each other one that differs from it.
type Spelt = IndexMap<Variant, Vec<Rule>>;

impl Treatment {
    /// `is_nearly_closed` is asked only if the rules that the token obeys disallow a part.
    pub(super) fn of(
        robots: &RobotsAnalysis,
        token: &str,
        is_nearly_closed: impl FnOnce() -> bool,
    ) -> Self {
        let mut this = Self::default();
        for variant in Variant::ALL {
            let verdicts = robots.under(variant);
            let (own, all) = (verdicts.explicit_verdict(token), verdicts.effective_verdict(token));
            this.set(variant, Rule::Named, own.named);
            this.set(variant, Rule::Explicit, own.label == ExplicitLabel::FullDisallow);
            this.set(variant, Rule::Effective, all.level == Level::FullDisallow);
            this.set(variant, Rule::Strict, all.full_disallow_strict);
        }
        let (own, all) = (robots.explicit_verdict(token), robots.effective_verdict(token));
        let nearly = all.level == Level::PartialDisallow && is_nearly_closed();
        for (rule, holds) in [
            (Rule::NearlyFull, own.named && nearly),
            (Rule::Partial, own.label == ExplicitLabel::PartialDisallow && !nearly),
            (Rule::Allowed, own.label == ExplicitLabel::ExplicitAllow),
            (Rule::EffectiveOrNearly, all.level == Level::FullDisallow || nearly),
        ] {
            this.set(Variant::Primary, rule, holds);
        }
        this
    }

    /// The same under every reading.
    pub(super) fn plain(named: bool, blocked: bool) -> Self {
        let mut this = Self::default();
        for variant in Variant::ALL {
            this.set(variant, Rule::Named, named);
            this.set(variant, Rule::Explicit, named && blocked);
            this.set(variant, Rule::Effective, blocked);
        }
        this
    }

    /// A rule holds for several tokens if it does for one, but of the degrees only the strictest.
    pub(crate) fn of_several(all: impl Iterator<Item = Self>) -> Self {
        let any = Self(all.fold(0, |bits, it| bits | it.0));
        let degrees = Rule::DEGREES.into_iter().filter(|&rule| any.holds(Variant::Primary, rule));
        Self(degrees.skip(1).fold(any.0, |bits, rule| bits & !Self::bit(Variant::Primary, rule)))
    }

    pub(crate) fn holds(&self, variant: Variant, rule: Rule) -> bool {
        self.0 & Self::bit(variant, rule) != 0
    }

    fn set(&mut self, variant: Variant, rule: Rule, holds: bool) {
        self.0 |= if holds { Self::bit(variant, rule) } else { 0 };
    }

    fn bit(variant: Variant, rule: Rule) -> u64 {
        1 << (variant as usize * Rule::COUNT + rule as usize)
    }
}

/// It is spelt out for people, and packed as its bits.
impl Serialize for Treatment {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match serializer.is_human_readable() {
            true => Spelt::from(*self).serialize(serializer),
            false => self.0.serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Treatment {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match deserializer.is_human_readable() {
            true => Spelt::deserialize(deserializer).map(Self::from),
            false => u64::deserialize(deserializer).map(Self),
        }
    }
}

impl From<Treatment> for Spelt {
    fn from(it: Treatment) -> Self {
        let differs = |variant| {
            let mut rules = Rule::OF_EVERY_READING.into_iter();
            rules.any(|rule| it.holds(variant, rule) != it.holds(Variant::Primary, rule))
        };
        let rules = Rule::OF_EVERY_READING.into_iter().chain(Rule::OF_PRIMARY_READING);
        let held = |variant| rules.clone().filter(|&rule| it.holds(variant, rule)).collect();
        let variants = Variant::ALL.into_iter().filter(|&it| it == Variant::Primary || differs(it));
        variants.map(|variant| (variant, held(variant))).collect()
    }
}

impl From<Spelt> for Treatment {
    fn from(spelt: Spelt) -> Self {
        let mut this = Self::default();
        for variant in Variant::ALL {
            let rules = spelt.get(&variant).or(spelt.get(&Variant::Primary));
            for &rule in rules.into_iter().flatten() {
                let is_known =
                    variant == Variant::Primary || Rule::OF_EVERY_READING.contains(&rule);
                this.set(variant, rule, is_known);
            }
        }
        this
    }
}
