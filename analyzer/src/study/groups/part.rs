//! The sites that a figure is about: the whole sample, a stratum, or a group.

use std::borrow::Cow;
use std::cmp::Reverse;

use serde::{Deserialize, Serialize};
use wmrw_shared::base::text::{printable, thousands};

use super::column::{STRATUM, is_same_title};
use crate::csv_file::as_text;
use crate::page::wording::shortened;
use crate::study::collection::{Design, Stratum};

/// Up to so many groups are each compared with every other.
const ALL_PAIRS: usize = 8;

/// Where a group's sites are counted.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Slot(pub(super) u32);

impl Slot {
    pub(crate) const WHOLE: Self = Self(0);

    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// Where one site is counted.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    pub stratum: usize,
    pub groups: &'a [Slot],
}

impl Place<'_> {
    pub(crate) fn slots(self) -> impl Iterator<Item = Slot> {
        [Slot::WHOLE].into_iter().chain(self.groups.iter().copied())
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Part<'a> {
    /// The tables' `by`.
    pub by: &'a str,
    /// The tables' `group`.
    pub group: &'a str,
    pub slot: Slot,
    /// Its sampled sites that have not opted out.
    pub sites: u64,
    pub(super) bounds: Bounds,
}

/// What keeps a part out of some strata, whatever was drawn.
#[derive(Clone, Copy)]
pub(super) enum Bounds {
    None,
    Stratum,
    /// The ranks up to this one.
    Top(u64),
    /// It is a value of a column that the sample may have been stratified by.
    Value,
}

impl<'a> Part<'a> {
    pub(crate) const WHOLE: Part<'static> =
        Part { by: "", group: "", slot: Slot::WHOLE, sites: 0, bounds: Bounds::None };

    /// None if the sample has no strata.
    pub(crate) fn strata(design: &'a Design) -> impl Iterator<Item = Self> {
        let has_strata = design.strata.iter().any(|stratum| stratum.id.is_some());
        design.strata.iter().filter(move |_| has_strata).map(|it| Self {
            sites: it.sampled - it.excluded,
            ..Self::stratum(it.id.as_deref().unwrap_or_default())
        })
    }

    pub(crate) fn stratum(id: &'a str) -> Self {
        Self { by: STRATUM, group: id, bounds: Bounds::Stratum, ..Part::WHOLE }
    }

    /// Whether the stratum's population may hold sites of it, even if its sample has none.
    pub(crate) fn may_be_in(&self, stratum: &Stratum) -> bool {
        match (self.bounds, &stratum.value) {
            (Bounds::Stratum, _) => stratum.id.as_deref().unwrap_or_default() == self.group,
            (Bounds::Top(last), _) => stratum.first_rank.is_none_or(|first| first <= last),
            (Bounds::Value, Some((column, value))) => {
                value == self.group || !is_same_title(self.by, column)
            }
            _ => true,
        }
    }

    /// Of two groups of one breakdown, only cumulative ranks have sites in common.
    pub(crate) fn is_within(&self, other: &Self) -> bool {
        matches!((self.bounds, other.bounds), (Bounds::Top(ours), Bounds::Top(theirs)) if ours < theirs)
    }

    pub(crate) fn is_stratum(&self) -> bool {
        matches!(self.bounds, Bounds::Stratum)
    }

    pub(crate) fn holds_all_of(&self, stratum: &Stratum) -> bool {
        matches!((self.bounds, stratum.last_rank), (Bounds::Top(top), Some(last)) if last <= top)
    }

    /// Its `by` and `group` in a table.
    pub(crate) fn cells(&self) -> [Cow<'a, str>; 2] {
        [self.by, self.group].map(as_text)
    }

    /// A user's word is quoted, since it may be `none` or `other`.
    pub(crate) fn in_a_sentence(&self) -> String {
        match self.bounds {
            Bounds::Top(_) => format!("the {}", self.label().to_lowercase()),
            _ => format!("“{}”", self.label()),
        }
    }

    /// Its name in a table or a chart.
    pub(crate) fn label(&self) -> String {
        match self.bounds {
            Bounds::Top(last) => format!("Top {}", thousands(last)),
            _ if self.group.is_empty() => "(no value)".to_owned(),
            _ => shortened(&printable(self.group), 200),
        }
    }
}

/// The groups of one column.
pub(crate) struct Breakdown<'a> {
    pub by: &'a str,
    /// The strata are given unasked, but without their differences.
    pub is_asked: bool,
    /// Strata and ranks in their order; other groups from the largest, and last that without a value.
    pub parts: Vec<Part<'a>>,
    /// The group that the others are compared with.
    pub reference: Option<Part<'a>>,
}

impl<'a> Breakdown<'a> {
    /// The reference is the first of `versus` that it has, or else its largest group with a name.
    pub(super) fn new(
        by: &'a str,
        is_asked: bool,
        parts: Vec<Part<'a>>,
        versus: &[String],
    ) -> Self {
        let chosen = versus.iter().find_map(|name| parts.iter().find(|it| it.group == name));
        let named = parts.iter().filter(|part| !part.group.is_empty());
        let reference = chosen.or(named.min_by_key(|part| Reverse(part.sites))).copied();
        Self { by, is_asked, reference: reference.filter(|_| is_asked), parts }
    }

    /// What follows "by" in a heading.
    pub(crate) fn title(&self) -> String {
        match self.parts.first().map(|part| part.bounds) {
            Some(Bounds::Top(_)) => "cumulative rank".to_owned(),
            _ => shortened(&printable(self.by), 60),
        }
    }

    pub(crate) fn is_reference(&self, part: &Part) -> bool {
        self.reference.is_some_and(|it| it.group == part.group)
    }

    /// The first `most` groups, with the reference in place of the last if it is not among them.
    pub(crate) fn first(&self, most: usize) -> Vec<Part<'a>> {
        let mut parts = Vec::from_iter(self.parts.iter().copied().take(most));
        if !parts.iter().any(|part| self.is_reference(part))
            && let (Some(last), Some(reference)) = (parts.last_mut(), self.reference)
        {
            *last = reference;
        }
        parts
    }

    /// Each group with the reference, and then a few groups each with every other.
    pub(crate) fn contrasts(&self) -> Vec<[Part<'a>; 2]> {
        let Some(reference) = self.reference else { return Vec::new() };
        let others = Vec::from_iter(self.parts.iter().copied().filter(|it| !self.is_reference(it)));
        let mut pairs = Vec::from_iter(others.iter().map(|&part| [part, reference]));
        let named = Vec::from_iter(others.into_iter().filter(|part| !part.group.is_empty()));
        for (at, &part) in named.iter().enumerate().filter(|_| named.len() < ALL_PAIRS) {
            pairs.extend(named[at + 1..].iter().map(|&other| [part, other]));
        }
        pairs
    }
}
