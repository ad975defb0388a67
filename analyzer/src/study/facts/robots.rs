//! Who is named and who is blocked in one robots.txt.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use wmrw_shared::robots::{Reading, Robots, Selection};

use super::Treatment;
use crate::read::robots::{FileClass, RobotsAnalysis, Variant};
use crate::study::record::SiteRecord;

/// What an obtained robots.txt says to each token.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct RobotsFacts {
    /// The tokens that some reading finds named, or that never fall back to `*`.
    pub singled_out: BTreeMap<String, Treatment>,
    pub others: Treatment,
    pub has_intermediary: bool,
    /// The ids of its [`marks`].
    pub marks: Vec<String>,
}

impl RobotsFacts {
    /// `None` unless the probe `id` obtained a valid robots.txt.
    pub(super) fn of(record: &SiteRecord, id: &str) -> Option<Self> {
        let robots = record.robots_obtained_by(id)?;
        // A record's summary does not tell a few closed paths from a few open ones.
        let body = LazyCell::new(|| record.stored_body_bytes(id).unwrap_or_default());
        let parsed = LazyCell::new(|| Robots::parse(&body, Reading::Rfc9309));
        let primary = robots.under(Variant::Primary);
        let treatment = |token: &str| {
            Treatment::of(robots, token, || {
                let summary = primary.named(token).or(primary.star());
                summary.is_some_and(|it| it.allow_rules > 0)
                    && !opens_unlisted_paths(&parsed.select(if token.is_empty() {
                        "*"
                    } else {
                        token
                    }))
            })
        };
        let mut singled_out = BTreeMap::new();
        for token in Variant::ALL.into_iter().flat_map(|variant| robots.under(variant).tokens()) {
            singled_out.entry(token.clone()).or_insert_with(|| treatment(token));
        }
        Some(Self {
            singled_out,
            others: treatment(""),
            has_intermediary: robots.without_intermediary.is_some(),
            marks: marks(robots).cloned().collect(),
        })
    }

    pub(crate) fn treatment(&self, token: &str) -> Treatment {
        *self.singled_out.get(token).unwrap_or(&self.others)
    }
}

/// Whether these groups allow a path that no author would think of.
pub(super) fn opens_unlisted_paths(groups: &Selection) -> bool {
    ["/-", "/q0", "/Z"].into_iter().any(|path| groups.evaluate(path).allowed)
}

/// The ids of a file's fingerprints. An intermediary's do not count when the origin has records of
/// its own behind the block: the site would have the file without it.
pub(super) fn marks(robots: &RobotsAnalysis) -> impl Iterator<Item = &String> {
    let origin = robots.without_intermediary.as_ref();
    let has_own = origin.is_some_and(|origin| origin.file_class == FileClass::HasDirectives);
    let found = robots.fingerprint_details.iter();
    found.filter(move |mark| !(mark.intermediary && has_own)).map(|mark| &mark.id)
}
