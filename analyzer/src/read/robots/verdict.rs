//! The two counting rules. They read an analysis and need no body.

use serde::{Deserialize, Serialize};
use wmrw_shared::model::visit::RuleSource;

use super::{Level, Managed, Named, NamedChanges, RobotsAnalysis, Star, Summary};

/// A way to read a robots.txt: the primary one, or one that the analysis compares with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Variant {
    /// RFC 9309, on the file as served.
    Primary,
    /// RFC 9309, without the intermediaries' blocks.
    WithoutIntermediary,
    /// Agents are cut to their leading `[A-Za-z_-]` run.
    GoogleAgentMatch,
    /// Agents are split at commas.
    CommaAgentMatch,
    /// Google's parser.
    GoogleProfile,
    /// `Crawl-delay` and the records about AI use end a run of `User-agent` lines.
    ExtensionsCloseGroups,
}

impl Variant {
    /// All of them, the primary one first.
    pub const ALL: [Self; 6] = [
        Self::Primary,
        Self::WithoutIntermediary,
        Self::GoogleAgentMatch,
        Self::CommaAgentMatch,
        Self::GoogleProfile,
        Self::ExtensionsCloseGroups,
    ];
}

/// What the groups that name a token say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ExplicitVerdict {
    /// Some group names the token.
    pub named: bool,
    /// What those groups amount to.
    pub label: ExplicitLabel,
}

/// The outcomes of the explicit counting rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ExplicitLabel {
    /// Named, and `/` is disallowed.
    FullDisallow,
    /// Named, and other paths are disallowed.
    PartialDisallow,
    /// Named, and nothing is disallowed.
    ExplicitAllow,
    /// No group names the token.
    NotNamed,
}

/// What a compliant crawler ends up with, after the fallback to `*`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct EffectiveVerdict {
    /// Which groups apply.
    pub source: RuleSource,
    /// The outcome, by its source.
    pub label: EffectiveLabel,
    /// How much those groups disallow.
    pub level: Level,
    /// Whether the path `/` is allowed.
    pub root_allowed: bool,
    /// A `Disallow` matches every path, and no `Allow` has a pattern.
    pub full_disallow_strict: bool,
    /// How many of those groups an intermediary wrote.
    pub managed: Managed,
}

/// The outcomes of the effective counting rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum EffectiveLabel {
    /// Named, and `/` is disallowed.
    FullDisallow,
    /// Named, and other paths are disallowed.
    PartialDisallow,
    /// Named, and nothing is disallowed.
    ExplicitAllow,
    /// Not named, so the `*` groups apply; `level` says what they do.
    InheritsStar,
    /// No group applies.
    NoRules,
}

wmrw_shared::display_as_stored!(Variant, ExplicitLabel, EffectiveLabel);

/// An analysis's verdicts under one [`Variant`].
#[derive(Clone, Copy, Debug)]
pub struct Verdicts<'a> {
    star: &'a Star,
    named: &'a Named,
    changes: Option<&'a NamedChanges>,
    star_exempt: &'a [String],
}

impl RobotsAnalysis {
    /// What the groups that name `token` say. The `*` groups do not count.
    ///
    /// `token` is one that the analysis was made for, in any case. For another, see
    /// [`analyze_tokens`](super::analyze_tokens).
    pub fn explicit_verdict(&self, token: &str) -> ExplicitVerdict {
        self.under(Variant::Primary).explicit_verdict(token)
    }

    /// What `token` ends up with: its own groups, or else the `*` groups.
    pub fn effective_verdict(&self, token: &str) -> EffectiveVerdict {
        self.under(Variant::Primary).effective_verdict(token)
    }

    /// The same two rules under another reading.
    pub fn under(&self, variant: Variant) -> Verdicts<'_> {
        let primary = Verdicts {
            star: &self.star,
            named: &self.named,
            changes: None,
            star_exempt: &self.star_exempt,
        };
        let sensitivity = &self.sensitivity;
        let (changes, star) = match (variant, &self.without_intermediary) {
            (Variant::Primary, _) | (Variant::WithoutIntermediary, None) => return primary,
            (Variant::WithoutIntermediary, Some(origin)) => {
                return Verdicts { star: &origin.star, named: &origin.named, ..primary };
            }
            (Variant::GoogleAgentMatch, _) => (&sensitivity.google_agent_match.named, &None),
            (Variant::CommaAgentMatch, _) => (&sensitivity.comma_agent_match.named, &None),
            (Variant::GoogleProfile, _) => {
                (&sensitivity.google_profile.named, &sensitivity.google_profile.star)
            }
            (Variant::ExtensionsCloseGroups, _) => {
                let grouping = &sensitivity.extensions_close_groups;
                (&grouping.named, &grouping.star)
            }
        };
        Verdicts { star: star.as_ref().unwrap_or(&self.star), changes: Some(changes), ..primary }
    }
}

impl<'a> Verdicts<'a> {
    /// The merged `*` groups, if there are any.
    pub fn star(&self) -> Option<&'a Summary> {
        self.star.summary()
    }

    /// The tokens that may fare otherwise than one that no group names.
    pub fn tokens(self) -> impl Iterator<Item = &'a String> {
        let changed = self.changes.into_iter().flat_map(NamedChanges::keys);
        self.named.keys().chain(changed).chain(self.star_exempt)
    }

    /// The merged groups that name `token`, if there are any.
    pub fn named(&self, token: &str) -> Option<&'a Summary> {
        let is_token = |name: &String| name.eq_ignore_ascii_case(token);
        match self.changes.into_iter().flatten().find(|(name, _)| is_token(name)) {
            Some((_, changed)) => changed.as_ref(),
            None => self.named.iter().find(|(name, _)| is_token(name)).map(|(_, summary)| summary),
        }
    }

    /// See [`RobotsAnalysis::explicit_verdict`].
    pub fn explicit_verdict(&self, token: &str) -> ExplicitVerdict {
        let level = self.named(token).map(|summary| summary.level);
        let label = match level {
            Some(Level::FullDisallow) => ExplicitLabel::FullDisallow,
            Some(Level::PartialDisallow) => ExplicitLabel::PartialDisallow,
            Some(Level::NoRestriction) => ExplicitLabel::ExplicitAllow,
            None => ExplicitLabel::NotNamed,
        };
        ExplicitVerdict { named: level.is_some(), label }
    }

    /// See [`RobotsAnalysis::effective_verdict`].
    pub fn effective_verdict(&self, token: &str) -> EffectiveVerdict {
        let exempt = self.star_exempt.iter().any(|name| name.eq_ignore_ascii_case(token));
        let (source, label, summary) = match (self.named(token), self.star()) {
            (Some(named), _) => {
                let label = match named.level {
                    Level::FullDisallow => EffectiveLabel::FullDisallow,
                    Level::PartialDisallow => EffectiveLabel::PartialDisallow,
                    Level::NoRestriction => EffectiveLabel::ExplicitAllow,
                };
                (RuleSource::Named, label, Some(named))
            }
            (None, Some(star)) if !exempt => {
                (RuleSource::Star, EffectiveLabel::InheritsStar, Some(star))
            }
            (None, _) => (RuleSource::None, EffectiveLabel::NoRules, None),
        };
        EffectiveVerdict {
            source,
            label,
            level: summary.map_or(Level::NoRestriction, |summary| summary.level),
            root_allowed: summary.is_none_or(|summary| summary.root_allowed),
            full_disallow_strict: summary.is_some_and(|summary| summary.full_disallow_strict),
            managed: summary.map_or(Managed::None, |summary| summary.managed),
        }
    }
}
