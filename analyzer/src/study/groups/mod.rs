//! The groups that figures are given for: the values of a column, and cumulative ranks.
//!
//! A group gets its [`Slot`] when its first site is seen. An excluded site is in none.

mod column;
mod part;

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use indexmap::IndexMap;
use wmrw_shared::base::text::{printable, thousands};
use wmrw_shared::input::opt_out::OptOuts;
use wmrw_shared::input::site::Site;

use self::column::{Column, STRATUM};
pub(crate) use self::column::{Joined, Titles, Traits, is_same_title};
use self::part::Bounds;
pub(crate) use self::part::{Breakdown, Part, Place, Slot};
use crate::study::collection::{Design, Stratum, publishable};

/// Of one column. There are about 1,500 top-level domains.
const MOST_GROUPS: usize = 2_000;
/// Of all columns, times the waves. Each takes memory, and thousands of rows of a table.
const MOST_IN_ALL: usize = 20_000;
const TOP: &str = "top";

/// What the user asked for.
#[derive(Default)]
pub(crate) struct Grouping {
    pub by: Vec<String>,
    pub covariates: Option<PathBuf>,
    pub top: Vec<u64>,
    pub versus: Vec<String>,
}

/// A site's group in each column, and then its narrowest rank; `None` where it has no value.
pub(crate) type Values = Vec<Option<Slot>>;

#[derive(Default)]
pub(crate) struct Groups {
    columns: Vec<Grouped>,
    /// Each cumulative rank, from the lowest, with its name and its slot.
    top: Vec<(u64, String, Slot)>,
    /// That of the sites without a rank.
    unranked: Option<Slot>,
    by_stratum: bool,
    joined: Option<Joined>,
    versus: Vec<String>,
    /// For each slot but the whole's, its sites.
    sites: Vec<u64>,
    waves: usize,
    warnings: Vec<String>,
}

struct Grouped {
    by: String,
    column: Column,
    /// Where the strata are by a column of this title, every site has its stratum's value. A
    /// corrected column does not, so its groups may be in any stratum.
    follows_strata: bool,
    /// The first is that of the sites without a value.
    groups: IndexMap<String, Slot>,
}

impl Grouping {
    /// Whether [`Groups::new`] looks at the lists' titles.
    pub(crate) fn needs_titles(&self) -> bool {
        !(self.by.is_empty() && self.top.is_empty())
    }
}

impl Groups {
    /// `listed` are the titles of the lists of so many `waves`.
    pub(crate) fn new(asked: &Grouping, listed: &Titles, waves: usize) -> Result<Self> {
        let joined = asked.covariates.as_deref().map(Joined::read).transpose()?;
        let warnings = joined.iter().flat_map(|it| it.table.warnings()).cloned().collect();
        let mut this =
            Self { joined, versus: asked.versus.clone(), waves, warnings, ..Self::default() };
        for by in &asked.by {
            let (column, warning) = Column::called(by, this.joined.as_ref(), listed)?;
            this.warnings.extend(warning);
            if column == Column::Stratum {
                this.by_stratum = true;
            } else if this.columns.iter().all(|it| it.column != column) {
                let groups = IndexMap::from([(String::new(), this.new_slot()?)]);
                this.columns.push(Grouped {
                    by: by.trim().to_owned(),
                    column,
                    follows_strata: true,
                    groups,
                });
            }
        }
        if !asked.top.is_empty() {
            ensure!(listed.has_ranks(), "--top needs ranks, and the sample has none");
            ensure!(
                this.columns.iter().all(|it| it.by != TOP),
                "--top and --by top would share a name; write --by Top"
            );
            this.unranked = Some(this.new_slot()?);
            for last in BTreeSet::from_iter(asked.top.iter().copied()) {
                let slot = this.new_slot()?;
                this.top.push((last, last.to_string(), slot));
            }
        }
        if let Some(joined) = &this.joined
            && !this.columns.iter().any(|it| matches!(it.column, Column::Joined(_)))
        {
            let titles = printable(&joined.table.titles().join(", ")).into_owned();
            this.warnings.push(format!("no --by names a column of the covariates: {titles}"));
        }
        Ok(this)
    }

    fn new_slot(&mut self) -> Result<Slot> {
        self.sites.push(0);
        ensure!(
            self.sites.len() * self.waves <= MOST_IN_ALL,
            "the groups times the waves are over {}, the limit; ask for fewer --by at once, or join \
             coarser groups with --covariates FILE",
            thousands(MOST_IN_ALL as u64)
        );
        Ok(Slot(self.sites.len() as u32))
    }

    /// Of a site that is not excluded.
    pub(crate) fn values(
        &mut self,
        site: &Site,
        stratum: &Stratum,
        traits: &Traits,
        excluded: &OptOuts,
    ) -> Result<Values> {
        let row = self.joined.as_mut().map(|joined| joined.row_of(site)).transpose()?.flatten();
        let mut values = Vec::new();
        for at in 0..self.columns.len() {
            let Grouped { by, column, follows_strata, groups } = &mut self.columns[at];
            let value =
                column.value(site, traits, self.joined.as_ref().map(|it| &it.table).zip(row));
            let value = value.as_deref().unwrap_or_default();
            let name =
                if groups.contains_key(value) { value } else { publishable(value, excluded) };
            if let Some((title, drawn_for)) = &stratum.value {
                *follows_strata &= drawn_for == name || !is_same_title(title, by);
            }
            if let Some(&slot) = groups.get(name) {
                values.push((!name.is_empty()).then_some(slot));
                continue;
            }
            ensure!(
                groups.len() <= MOST_GROUPS,
                "the column \"{}\" has over {} values, the limit; group by a coarser one",
                printable(by),
                thousands(MOST_GROUPS as u64)
            );
            let name = name.to_owned();
            let slot = self.new_slot()?;
            self.columns[at].groups.insert(name, slot);
            values.push(Some(slot));
        }
        let narrowest =
            |rank| self.top.iter().find(|it| rank <= it.0).map_or(Slot::WHOLE, |it| it.2);
        values.extend(self.unranked.map(|_| site.rank.map(narrowest)));
        Ok(values)
    }

    /// The groups of a site that has these values.
    pub(crate) fn slots(&self, values: &[Option<Slot>]) -> Vec<Slot> {
        let own = self.columns.iter().zip(values).map(|(it, value)| value.unwrap_or(it.groups[0]));
        let mut slots = Vec::from_iter(own);
        match values.get(self.columns.len()) {
            Some(None) => slots.extend(self.unranked),
            Some(&Some(narrowest)) if narrowest != Slot::WHOLE => {
                slots.extend(self.top.iter().map(|it| it.2).filter(|&slot| slot >= narrowest));
            }
            _ => {}
        }
        slots
    }

    /// Whether the user asked for any.
    pub(crate) fn are_asked(&self) -> bool {
        self.by_stratum || !self.sites.is_empty()
    }

    /// Counts a site, once, in the size of each of its groups.
    pub(crate) fn count(&mut self, slots: impl IntoIterator<Item = Slot>) {
        slots.into_iter().for_each(|slot| self.sites[slot.index() - 1] += 1);
    }

    /// What the user should know, once every site was counted. Fails if `--versus` named no group.
    pub(crate) fn conclude(&self, design: &Design) -> Result<(Option<String>, Vec<String>)> {
        let mut warnings = self.warnings.clone();
        let breakdowns = self.breakdowns(design);
        for name in &self.versus {
            let mut asked = breakdowns.iter().filter(|it| it.is_asked).flat_map(|it| &it.parts);
            if !asked.any(|part| part.group == name) {
                bail!(
                    "--versus {}: no --by or --top has a group of exactly that name",
                    printable(name)
                );
            }
        }
        for Breakdown { by, parts, .. } in breakdowns.iter().filter(|it| it.is_asked) {
            let mut spellings = HashMap::new();
            let mut twins = parts.iter().filter_map(|it| {
                Some((spellings.insert(it.group.to_lowercase(), it.label())?, it.label()))
            });
            warnings.extend(twins.next().map(|(first, second)| {
                format!("by {}, \"{first}\" and \"{second}\" are two groups", printable(by))
            }));
        }
        if self.joined.as_ref().is_some_and(Joined::is_unmatched) {
            warnings.push(
                "no name of the covariates is in the sample, so no site has a value from them"
                    .to_owned(),
            );
        }
        Ok((self.joined.as_ref().map(Joined::summary), warnings))
    }

    /// The strata of `design` first, if it has any.
    pub(crate) fn breakdowns<'a>(&'a self, design: &'a Design) -> Vec<Breakdown<'a>> {
        let part = |by, group, slot: Slot, bounds| Part {
            by,
            group,
            slot,
            sites: self.sites[slot.index() - 1],
            bounds,
        };
        let columns = self.columns.iter().map(|Grouped { by, follows_strata, groups, .. }| {
            let bounds = if *follows_strata { Bounds::Value } else { Bounds::None };
            let parts = groups.iter().map(|(name, &slot)| part(&**by, &**name, slot, bounds));
            let mut parts = Vec::from_iter(parts.filter(|part| part.sites > 0));
            parts.sort_by_key(|part| (part.group.is_empty(), Reverse(part.sites), part.group));
            (&**by, true, parts)
        });
        let top =
            self.top.iter().map(|(last, name, slot)| part(TOP, name, *slot, Bounds::Top(*last)));
        let unranked = self.unranked.map(|slot| part(TOP, "", slot, Bounds::None));
        let top = top.chain(unranked.filter(|part| part.sites > 0));
        [
            (STRATUM, self.by_stratum, Vec::from_iter(Part::strata(design))),
            (TOP, true, top.collect()),
        ]
        .into_iter()
        .chain(columns)
        .filter(|(.., parts)| !parts.is_empty())
        .map(|(by, is_asked, parts)| Breakdown::new(by, is_asked, parts, &self.versus))
        .collect()
    }

    /// The whole sample, and then every group.
    pub(crate) fn parts<'a>(&'a self, design: &'a Design) -> Vec<Part<'a>> {
        let groups = self.breakdowns(design).into_iter().flat_map(|it| it.parts);
        [Part::WHOLE].into_iter().chain(groups).collect()
    }
}
