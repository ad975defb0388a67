//! What `--by` may name, and a site's value there.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use indexmap::IndexSet;
use wmrw_shared::base::text::{counted, printable, thousands};
use wmrw_shared::input::covariates::Covariates;
use wmrw_shared::input::domain;
use wmrw_shared::input::site::Site;

use crate::study::facts::Facts;

pub(super) const STRATUM: &str = "stratum";
const CATEGORY: &str = "category";
const BUILT_IN: [(&str, Column); 3] =
    [("tld", Column::Tld), ("language", Column::Language), ("cdn", Column::Cdn)];

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Column {
    /// By its title in the covariates.
    Joined(String),
    /// By its title in some list. Another wave's may differ in case.
    Listed(String),
    Stratum,
    Category,
    Rank,
    Tld,
    Language,
    Cdn,
}

/// What the visit adds to a site's row.
#[derive(Default)]
pub(crate) struct Traits {
    language: Option<String>,
    cdn: Option<String>,
}

impl Traits {
    pub(crate) fn of(facts: &Facts) -> Self {
        Self { language: facts.language.clone(), cdn: facts.cdn.clone() }
    }
}

pub(crate) fn is_same_title(a: &str, b: &str) -> bool {
    a.trim().chars().flat_map(char::to_lowercase).eq(b.trim().chars().flat_map(char::to_lowercase))
}

/// The columns that some sample can be grouped by.
#[derive(Default)]
pub(crate) struct Titles(IndexSet<(String, Column)>);

impl Titles {
    /// A deposit has the covariates among its other columns, where one may be called `category`.
    pub(crate) fn add(&mut self, sample: &[Site]) {
        let listed = sample.iter().take(1).flat_map(|site| site.columns.titles());
        self.0.extend(listed.map(|title| (title.clone(), Column::Listed(title.clone()))));
        let some = |has: fn(&Site) -> bool| sample.iter().any(has);
        let ours = [
            (STRATUM, Column::Stratum, some(|site| site.stratum.is_some())),
            (CATEGORY, Column::Category, some(|site| site.category.is_some())),
            ("rank", Column::Rank, some(|site| site.rank.is_some())),
        ];
        self.0.extend(ours.into_iter().filter(|it| it.2).map(|it| (it.0.to_owned(), it.1)));
    }

    pub(super) fn has_ranks(&self) -> bool {
        self.0.iter().any(|(_, column)| *column == Column::Rank)
    }
}

impl Column {
    /// The user's own come first: the covariates', and then the lists'. Also gives a warning if
    /// that hides another.
    pub(super) fn called(
        name: &str,
        joined: Option<&Joined>,
        listed: &Titles,
    ) -> Result<(Self, Option<String>)> {
        let covariates = joined.into_iter().flat_map(Joined::titles);
        let all = (covariates
            .map(|it| (&**it, Self::Joined(it.clone()), "the covariates' column")))
        .chain(listed.0.iter().map(|(title, it)| (&**title, it.clone(), "the list's column")))
        .chain(BUILT_IN.map(|(title, column)| (title, column, "the built-in one")));
        let mut found = all.clone().filter(|it| is_same_title(it.0, name));
        let name = printable(name);
        let Some((_, column, whose)) = found.next() else {
            let known: IndexSet<_> = all.map(|it| printable(it.0)).collect();
            bail!(
                "there is no column \"{name}\" to group by; there are {}. Join another with --covariates FILE",
                Vec::from_iter(known).join(", ")
            );
        };
        let hidden = found.find(|it| it.2 != whose);
        Ok((column, hidden.map(|it| format!("--by {name} takes {whose}, and not {}", it.2))))
    }

    /// `joined` is the site's row of the covariates.
    pub(super) fn value<'a>(
        &self,
        site: &'a Site,
        traits: &'a Traits,
        joined: Option<(&'a Covariates, usize)>,
    ) -> Option<Cow<'a, str>> {
        let text = match self {
            Self::Joined(title) => joined.and_then(|(table, row)| table.cell(row, title)),
            Self::Listed(title) => {
                let mut cells = site.columns.titles().iter().zip(site.columns.cells());
                cells.find(|it| it.0 == title || is_same_title(it.0, title)).map(|it| it.1)
            }
            Self::Stratum => site.stratum.as_deref(),
            Self::Category => site.category.as_deref(),
            Self::Rank => return site.rank.map(|rank| rank.to_string().into()),
            Self::Tld => site.domain.rsplit('.').next().filter(|_| domain::is_usable(&site.domain)),
            Self::Language => traits.language.as_deref(),
            Self::Cdn => traits.cdn.as_deref(),
        };
        text.filter(|text| !text.is_empty()).map(Cow::from)
    }
}

/// A table of covariates, and which of its rows a sampled site had.
pub(crate) struct Joined {
    pub table: Covariates,
    path: PathBuf,
    is_matched: Vec<bool>,
}

impl Joined {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let table = Covariates::read(path)?;
        Ok(Self { is_matched: vec![false; table.rows()], table, path: path.to_owned() })
    }

    /// The tables keep the name `stratum` for the design's strata.
    pub(crate) fn titles(&self) -> impl Iterator<Item = &String> + Clone {
        self.table.titles().iter().filter(|title| !is_same_title(title, STRATUM))
    }

    pub(crate) fn row_of(&mut self, site: &Site) -> Result<Option<usize>> {
        let row = self.table.row_of(&site.domain)?;
        row.into_iter().for_each(|row| self.is_matched[row] = true);
        Ok(row)
    }

    pub(super) fn is_unmatched(&self) -> bool {
        !self.is_matched.contains(&true)
    }

    /// How many rows matched, once every site was looked up.
    pub(crate) fn summary(&self) -> String {
        let matched = self.is_matched.iter().filter(|&&it| it).count() as u64;
        let rows = counted(self.is_matched.len() as u64, "row");
        format!("{}: {} of {rows} matched a sampled site.", self.path.display(), thousands(matched))
    }
}
