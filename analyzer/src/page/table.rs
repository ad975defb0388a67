//! A table of figures, which is shown in the page and written for a paper.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wmrw_shared::base::text::{printable, thousands};

use super::wording::{Rate, interval, percent, points};

#[derive(Deserialize)]
pub(crate) struct Table {
    /// Its anchor in the page, and the name of its files.
    pub id: String,
    pub caption: String,
    /// That of the labels, and one for each cell.
    pub headings: Vec<String>,
    pub rows: Vec<Row>,
}

#[derive(Deserialize)]
pub(crate) struct Row {
    pub label: String,
    /// Stands under the label.
    #[serde(default)]
    pub note: String,
    #[serde(default)]
    pub rank: Rank,
    pub cells: Vec<Cell>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Rank {
    #[default]
    Plain,
    /// A part of the row above, or what was lost before the row below.
    Minor,
    Major,
}

/// A template gives the last four as they are, and the others as `{"lost": 3}`.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Cell {
    /// A rate that the caption warns of.
    Doubtful(Rate),
    Difference(Option<Difference>),
    Shift(Shift),
    /// A rate without an interval.
    Share(Option<f64>),
    Number(Option<f64>),
    Lost(u64),
    #[serde(untagged)]
    Rate(Rate),
    #[serde(untagged)]
    Sites(u64),
    #[serde(untagged)]
    Text(String),
    #[serde(untagged)]
    NotApplicable(()),
}

#[derive(Clone, Copy, Deserialize)]
pub(crate) struct Difference {
    #[serde(alias = "change")]
    pub difference: f64,
    pub low: f64,
    pub high: f64,
}

/// What another reading does to a rate.
#[derive(Deserialize)]
pub(crate) struct Shift {
    pub points: Option<f64>,
    pub gained: u64,
    pub lost: u64,
}

/// A cell as it is read.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Shown {
    pub value: String,
    /// Its interval, or what else qualifies it.
    pub detail: String,
    pub counts: String,
    pub is_text: bool,
    pub is_muted: bool,
}

impl Cell {
    pub(super) fn rate(&self) -> Option<Rate> {
        match self {
            Self::Rate(rate) | Self::Doubtful(rate) => Some(*rate),
            _ => None,
        }
    }

    pub(super) fn has_interval(&self) -> bool {
        matches!(self, Self::Rate(_) | Self::Doubtful(_) | Self::Difference(_))
    }

    pub(super) fn shown(&self) -> Shown {
        let plain = |value: String| Shown { value, ..Shown::default() };
        let muted = |value: &str| Shown { is_muted: true, ..plain(value.to_owned()) };
        let known = match self {
            Self::Rate(it) | Self::Doubtful(it) => it.known().map(|[rate, low, high]| Shown {
                detail: interval(low, high),
                counts: format!("{} of {}", thousands(it.count), thousands(it.of)),
                ..plain(percent(rate) + if matches!(self, Self::Doubtful(_)) { " †" } else { "" })
            }),
            Self::Difference(it) => it.map(|Difference { difference, low, high }| Shown {
                detail: match low == high {
                    true => interval(low, high),
                    false => format!("{} to {}", points(low), points(high)),
                },
                ..plain(points(difference))
            }),
            Self::Shift(it) => it.points.map(|moved| match it.gained + it.lost {
                0 => plain("no change".to_owned()),
                _ => Shown {
                    detail: format!(
                        "{} added, {} removed",
                        thousands(it.gained),
                        thousands(it.lost)
                    ),
                    ..plain(points(moved / 100.0))
                },
            }),
            Self::Share(it) => it.map(percent).map(plain),
            Self::Number(it) => it.map(|number| plain(format!("{number:.2}"))),
            Self::Lost(sites @ 1..) => Some(plain(format!("−{}", thousands(*sites)))),
            Self::Lost(sites) | Self::Sites(sites) => Some(plain(thousands(*sites))),
            Self::Text(text) => {
                Some(Shown { is_text: true, ..plain(printable(text).into_owned()) })
            }
            Self::NotApplicable(()) => Some(muted("n/a")),
        };
        known.unwrap_or_else(|| muted("unknown"))
    }
}

impl Table {
    pub(super) fn column(&self, at: usize) -> impl Iterator<Item = &Cell> + Clone {
        self.rows.iter().filter_map(move |row| row.cells.get(at))
    }

    pub(super) fn holds_text(&self, column: usize) -> bool {
        self.column(column).any(|cell| matches!(cell, Cell::Text(_)))
    }

    /// What `exhibits.html` draws.
    pub(super) fn shown(&self) -> Value {
        let headings = self
            .headings
            .iter()
            .enumerate()
            .map(|(at, heading)| (printable(heading), at == 0 || self.holds_text(at - 1)));
        let rows = self.rows.iter().map(|row| {
            json!({
                "label": printable(&row.label),
                "note": printable(&row.note),
                "rank": row.rank,
                "cells": Vec::from_iter(row.cells.iter().map(Cell::shown)),
            })
        });
        json!({
            "id": self.id,
            "caption": printable(&self.caption),
            "headings": Vec::from_iter(headings),
            "rows": Vec::from_iter(rows),
        })
    }
}
