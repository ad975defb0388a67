//! A row of the sample.

use std::iter;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// One listed site.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Site {
    /// The normalised name. It may be unusable as a host name.
    pub domain: String,
    /// The rank, if the list has ranks.
    pub rank: Option<u64>,
    /// The stratum, if the list is a stratified sample.
    pub stratum: Option<String>,
    /// The place in the order of visits and of records, from 1.
    pub sample_order: u64,
    /// The category, if the list has categories.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub category: Option<String>,
    /// The list's other columns. Only `sample.csv` holds them, so they can be corrected.
    #[serde(skip)]
    pub columns: Columns,
}

/// What a study knows a [`Site`] by. Its other columns have no say in that.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Listed<'a> {
    pub domain: &'a str,
    pub rank: Option<u64>,
    pub stratum: Option<&'a str>,
    pub sample_order: u64,
    pub category: Option<&'a str>,
}

impl Site {
    pub(crate) fn listed(&self) -> Listed<'_> {
        let Self { domain, rank, stratum, sample_order, category, columns: _ } = self;
        let (stratum, category) = (stratum.as_deref(), category.as_deref());
        Listed { domain, rank: *rank, stratum, sample_order: *sample_order, category }
    }
}

impl From<Listed<'_>> for Site {
    fn from(Listed { domain, rank, stratum, sample_order, category }: Listed<'_>) -> Self {
        let (stratum, category) = (stratum.map(String::from), category.map(String::from));
        Self {
            domain: domain.into(),
            rank,
            stratum,
            sample_order,
            category,
            columns: <_>::default(),
        }
    }
}

/// No text file holds it.
pub(super) const SEPARATOR: char = '\0';

/// A row's cells in the columns that mean nothing to us, such as `country`. All are text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Columns(
    /// Boxed, so that a list without such columns pays one word a row.
    Option<Box<Cells>>,
);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Cells {
    titles: Option<Arc<[String]>>,
    /// End to end, without the empty ones at the end: lists have millions of rows.
    text: Box<str>,
}

impl Columns {
    /// A cell for each title. Those that are missing are empty.
    pub fn new<'a>(titles: Arc<[String]>, cells: impl IntoIterator<Item = &'a str>) -> Self {
        let mut this = Self::untitled(cells.into_iter().take(titles.len()));
        this.entitle(&titles, &[]);
        this
    }

    /// For a reader, which knows the titles only when it has seen every row.
    pub(crate) fn untitled<'a>(cells: impl IntoIterator<Item = &'a str>) -> Self {
        let mut all = String::new();
        for cell in cells {
            all.extend(cell.split(SEPARATOR));
            all.push(SEPARATOR);
        }
        let text = all.trim_end_matches(SEPARATOR);
        Self((!text.is_empty()).then(|| Box::new(Cells { titles: None, text: text.into() })))
    }

    /// Gives titles to the cells that are `kept`, and drops the others, which are empty.
    pub(crate) fn entitle(&mut self, titles: &Arc<[String]>, kept: &[bool]) {
        if kept.iter().take(titles.len()).any(|is_kept| !is_kept) {
            let cells = self.text().split(SEPARATOR).zip(kept).filter(|(_, is_kept)| **is_kept);
            *self = Self::untitled(cells.map(|(cell, _)| cell));
        }
        if !titles.is_empty() {
            self.0.get_or_insert_default().titles = Some(titles.clone());
        }
    }

    /// The same for all rows of one list, and distinct in any case.
    pub fn titles(&self) -> &[String] {
        self.0.as_ref().and_then(|it| it.titles.as_deref()).unwrap_or_default()
    }

    /// The cell under exactly this title, unless it is empty.
    pub fn get(&self, title: &str) -> Option<&str> {
        let at = self.titles().iter().position(|it| it == title)?;
        self.cells().nth(at).filter(|cell| !cell.is_empty())
    }

    /// A cell for each title, the empty ones too.
    pub fn cells(&self) -> impl Iterator<Item = &str> {
        self.text().split(SEPARATOR).chain(iter::repeat("")).take(self.titles().len())
    }

    pub(super) fn text(&self) -> &str {
        self.0.as_ref().map_or("", |it| &it.text)
    }
}
