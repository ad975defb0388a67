//! The rows of a list, held so tightly that ten million fit: 24 bytes each, and their text.

mod places;
mod pool;

use std::iter;
use std::sync::Arc;

pub use self::places::Places;
use self::pool::{Number, Numbers, Text, Texts};
use super::domain;
use super::site::{Columns, Listed, SEPARATOR, Site};

/// A site is known by its place here, from 0.
#[derive(Debug, Default)]
pub struct Sites {
    rows: Vec<Row>,
    texts: Texts,
    numbers: Numbers,
    others: OtherColumns,
}

#[derive(Clone, Copy, Debug)]
struct Row {
    domain: Text,
    rank: Number,
    stratum: Text,
    sample_order: Number,
    category: Text,
    cells: Text,
}

/// Apart from the rest, so that they can be let go.
#[derive(Debug, Default)]
struct OtherColumns {
    titles: Arc<[String]>,
    /// Which of a row's cells have a title. The others are empty.
    kept: Vec<bool>,
    cells: Texts,
}

impl Sites {
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn domain(&self, place: u32) -> &str {
        self.texts.get(self.rows[place as usize].domain)
    }

    pub fn domains(&self) -> impl Iterator<Item = &str> {
        self.rows.iter().map(|row| self.texts.get(row.domain))
    }

    pub fn get(&self, place: u32) -> Listed<'_> {
        let row = self.rows[place as usize];
        Listed {
            domain: self.texts.get(row.domain),
            rank: self.numbers.get(row.rank),
            stratum: self.texts.label(row.stratum),
            sample_order: self.numbers.get(row.sample_order).unwrap_or_default(),
            category: self.texts.label(row.category),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Listed<'_>> + Clone {
        (0..self.len() as u32).map(|place| self.get(place))
    }

    /// Those of the other columns, distinct in any case.
    pub fn titles(&self) -> &[String] {
        &self.others.titles
    }

    /// A cell for each title, the empty ones too.
    pub fn cells(&self, place: u32) -> impl Iterator<Item = &str> {
        let OtherColumns { titles, kept, cells } = &self.others;
        let cells = cells.get(self.rows[place as usize].cells).split(SEPARATOR).zip(kept);
        let cells = cells.filter_map(|(cell, is_kept)| is_kept.then_some(cell));
        cells.chain(iter::repeat("")).take(titles.len())
    }

    /// The cell under exactly this title. Empty if there is none.
    pub fn cell(&self, place: u32, title: &str) -> &str {
        let column = self.titles().iter().position(|it| it == title);
        column.and_then(|column| self.cells(place).nth(column)).unwrap_or_default()
    }

    /// Adds a site whose other columns are empty.
    pub fn push(&mut self, site: Listed<'_>) {
        self.push_with(site, &Columns::default());
    }

    pub(crate) fn push_with(&mut self, site: Listed<'_>, columns: &Columns) {
        self.rows.push(Row {
            domain: self.texts.add(site.domain),
            rank: site.rank.map_or(Number::NONE, |rank| self.numbers.add(rank)),
            stratum: self.texts.add_label(site.stratum),
            sample_order: self.numbers.add(site.sample_order),
            category: self.texts.add_label(site.category),
            cells: self.others.cells.add(columns.text()),
        });
    }

    /// Room that is never written to is not resident, whereas growing holds two copies for a while.
    pub(crate) fn reserve(&mut self, rows: usize, bytes: usize) {
        let _ = self.rows.try_reserve_exact(rows);
        self.texts.reserve(bytes);
        self.others.cells.reserve(bytes);
    }

    pub(crate) fn text_bytes(&self) -> usize {
        self.texts.bytes() + self.others.cells.bytes()
    }

    /// Gives titles to the cells that are `kept`.
    pub(crate) fn entitle(&mut self, titles: Arc<[String]>, kept: Vec<bool>) {
        (self.others.titles, self.others.kept) = (titles, kept);
    }

    /// Replaces the other columns with what `columns` gives for each place.
    pub fn set_columns(&mut self, titles: Arc<[String]>, columns: impl Fn(&Self, u32) -> Columns) {
        let mut cells = Texts::default();
        let texts = (0..self.len() as u32).map(|place| cells.add(columns(self, place).text()));
        for (text, row) in Vec::from_iter(texts).into_iter().zip(&mut self.rows) {
            row.cells = text;
        }
        self.others = OtherColumns { kept: vec![true; titles.len()], titles, cells };
    }

    /// For whoever will neither write `sample.csv` nor compare it any more.
    pub fn forget_columns(&mut self) {
        self.others = OtherColumns::default();
        self.rows.iter_mut().for_each(|row| row.cells = Text::EMPTY);
    }

    /// Merges the sites that have one name into the first of them, which gets their best rank and
    /// the other columns of the first row with that rank. Returns how many were dropped.
    pub(crate) fn drop_duplicates(&mut self) -> usize {
        let mut repeats = Vec::new();
        Places::noting_repeats(self, |first, later| repeats.push((first, later)));
        for &(first, later) in &repeats {
            let (later, first) = (self.rows[later as usize], &mut self.rows[first as usize]);
            let (own, other) = (self.numbers.get(first.rank), self.numbers.get(later.rank));
            if other.is_some_and(|other| own.is_none_or(|own| other < own)) {
                (first.rank, first.cells) = (later.rank, later.cells);
            }
        }
        let (mut places, mut dropped) = (0.., repeats.iter().map(|it| it.1).peekable());
        self.rows.retain(|_| places.next().is_some_and(|it| dropped.next_if_eq(&it).is_none()));
        repeats.len()
    }

    /// Reduces each usable name to its registrable domain, which then counts once.
    pub fn reduce_to_registrable(&mut self) {
        let mut has_changed = false;
        for row in &mut self.rows {
            let name = self.texts.get(row.domain);
            if domain::is_usable(name) {
                let subdomain = name.len() - domain::registrable(name).len();
                row.domain = row.domain.without_first(subdomain);
                has_changed |= subdomain > 0;
            }
        }
        if has_changed {
            self.drop_duplicates();
        }
    }

    pub(crate) fn rank_by_position(&mut self) {
        self.rows.iter_mut().zip(1..).for_each(|(row, n)| row.rank = self.numbers.add(n));
    }

    pub(crate) fn order_by_position(&mut self) {
        self.rows.iter_mut().zip(1..).for_each(|(row, n)| row.sample_order = self.numbers.add(n));
    }

    /// Sorts by `sampleOrder`, and gives the first place whose next has the same.
    pub(crate) fn sort(&mut self) -> Option<u32> {
        let order = |row: &Row| self.numbers.get(row.sample_order);
        self.rows.sort_unstable_by_key(order);
        self.rows.array_windows().position(|[a, b]| order(a) == order(b)).map(|it| it as u32)
    }

    /// Keeps only the sites at these places, in this order, each with its stratum.
    pub fn keep_drawn<'a>(&mut self, drawn: impl IntoIterator<Item = (u32, &'a str)>) {
        self.rows.iter_mut().for_each(|row| row.sample_order = Number::NONE);
        for ((place, stratum), order) in drawn.into_iter().zip(1..) {
            let row = &mut self.rows[place as usize];
            row.stratum = self.texts.add_label(Some(stratum));
            row.sample_order = self.numbers.add(order);
        }
        self.rows.retain(|row| row.sample_order != Number::NONE);
        self.sort();
    }

    /// Each row as a value of its own, which takes several times the room.
    pub(crate) fn to_vec(&self) -> Vec<Site> {
        let site = |(place, listed): (u32, Listed<'_>)| Site {
            columns: Columns::new(self.others.titles.clone(), self.cells(place)),
            ..listed.into()
        };
        (0..).zip(self.iter()).map(site).collect()
    }
}
