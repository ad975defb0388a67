//! The geometry of a chart over time, for `chart.html` to draw.
//!
//! Paths lie in a square that is stretched to the chart's size, and text is placed in percent. So
//! a chart fits any width without a script, and its text keeps its size.

use indexmap::IndexMap;
use serde::Serialize;

use super::axis::{Scale, Tick, TimeAxis, percent_of_axis};
use super::line::{Drawn, Line, Stroke, draw};
use super::path::Path;

/// The height of a label in pixels.
const LABEL: f64 = 14.0;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Size {
    Wide,
    Half,
    /// One of many, without labels.
    Small,
}

impl Size {
    /// The plot's height in pixels, and the most steps on its scale.
    pub(super) fn room(self) -> (u32, i32) {
        match self {
            Self::Wide => (240, 6),
            Self::Half => (210, 6),
            Self::Small => (84, 3),
        }
    }
}

/// A moment on the time axis.
#[derive(Clone)]
pub(crate) struct Mark {
    place: f64,
    class: &'static str,
    text: Option<String>,
}

impl Mark {
    pub(crate) fn new(place: f64, class: &'static str, text: String) -> Self {
        Self { place, class, text: Some(text) }
    }

    pub(crate) fn unnamed(self) -> Self {
        Self { text: None, ..self }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Chart {
    size: Size,
    height: u32,
    pub(super) ticks: Vec<Tick>,
    grid: Path,
    pub(super) zero: Path,
    pub(super) lines: Vec<Drawn>,
    /// One path for each class.
    pub(super) marks: Vec<Stroked>,
    /// The marks' names, each in a row of its own, from the plot upwards.
    pub(super) notes: Vec<Note>,
    pub is_empty: bool,
    has_doubts: bool,
}

#[derive(Serialize)]
pub(super) struct Stroked {
    pub class: &'static str,
    pub path: Path,
}

#[derive(Serialize)]
pub(super) struct Note {
    pub at: f64,
    pub class: &'static str,
    pub text: String,
}

impl Chart {
    pub(crate) fn of_lines(
        axis: &TimeAxis,
        size: Size,
        scale: Scale,
        lines: &[Line],
        marks: Vec<Mark>,
    ) -> Self {
        // The points of a single time stand side by side, or their intervals would hide each other.
        let apart = if axis.places().len() == 1 && size != Size::Small { 0.03 } else { 0.0 };
        let shift = |at: usize| apart * (at as f64 - (lines.len() - 1) as f64 / 2.0);
        let drawn = lines.iter().enumerate().map(|(at, it)| draw(axis, size, scale, it, shift(at)));
        let mut drawn: Vec<_> = drawn.collect();
        spread(&mut drawn, 100.0 * LABEL / f64::from(size.room().0));
        Self::new(size, scale, drawn, marks)
    }

    /// Stacked columns. A layer is its label, its class and its share at each time.
    pub(crate) fn of_columns(
        axis: &TimeAxis,
        layers: &[(&str, &'static str, Vec<f64>)],
        marks: Vec<Mark>,
    ) -> Self {
        let (scale, places) = (Scale::covering(0.0, 1.0, 4), axis.places());
        let gaps = places.windows(2).map(|two| two[1] - two[0]);
        let half = (0.42 * gaps.fold(1.0, f64::min)).clamp(0.002, 0.028);
        let mut tops = vec![0.0; places.len()];
        let used = layers.iter().filter(|layer| layer.2.iter().any(|&share| share > 0.0));
        let drawn = used.map(|(label, class, shares)| {
            let mut path = Path::default();
            for ((x, top), share) in places.iter().zip(&mut tops).zip(shares) {
                let (from, to) = (scale.place(*top), scale.place(*top + share));
                let corners = [(x - half, from), (x - half, to), (x + half, to), (x + half, from)];
                path.trace(corners.into_iter().filter(|_| *share > 0.0));
                *top += share;
            }
            Drawn {
                label: (*label).to_owned(),
                class,
                stroke: Stroke::Filled,
                paths: [("column", path)].into(),
                last: None,
                is_last_doubtful: false,
                label_at: None,
            }
        });
        Self::new(Size::Wide, scale, drawn.collect(), marks)
    }

    fn new(size: Size, scale: Scale, lines: Vec<Drawn>, mut marks: Vec<Mark>) -> Self {
        let (mut grid, mut zero) = (Path::default(), Path::default());
        scale.ticks().for_each(|(y, _)| grid.trace([(0.0, y), (1.0, y)]));
        zero.trace([0.0, 1.0].map(|x| (x, scale.place(0.0))));
        let mut by_class: IndexMap<_, Path> = IndexMap::new();
        for mark in &marks {
            by_class.entry(mark.class).or_default().trace([(mark.place, 0.0), (mark.place, 1.0)]);
        }
        // A name points to the middle, so the outer ones stand higher and no line crosses a name.
        marks.sort_by(|a, b| (a.place - 0.5).abs().total_cmp(&(b.place - 0.5).abs()));
        let note = |Mark { place, class, text }| {
            Some(Note { at: percent_of_axis(place), class, text: text? })
        };
        Self {
            size,
            height: size.room().0,
            ticks: scale.ticks().map(|(_, tick)| tick).collect(),
            grid,
            zero,
            marks: by_class.into_iter().map(|(class, path)| Stroked { class, path }).collect(),
            notes: marks.into_iter().filter_map(note).collect(),
            is_empty: lines.iter().all(|line| line.paths.is_empty()),
            has_doubts: lines.iter().any(|line| line.paths.contains_key("doubt")),
            lines,
        }
    }
}

/// Moves the labels apart until each has `gap` percent of the height, and all are within the plot.
fn spread(lines: &mut [Drawn], gap: f64) {
    let mut places: Vec<_> = lines.iter_mut().filter_map(|it| it.label_at.as_mut()).collect();
    places.sort_by(|a, b| a.total_cmp(b));
    // Labels that are too close form a block: how many they are, and the sum of their places.
    let top = |(count, sum): (u32, f64)| {
        let height = gap * f64::from(count - 1);
        (sum / f64::from(count) - height / 2.0).min(100.0 - height).max(0.0)
    };
    let mut blocks: Vec<(u32, f64)> = Vec::new();
    for place in &places {
        let mut block = (1, **place);
        while let Some(above) = blocks.pop_if(|it| top(*it) + gap * f64::from(it.0) > top(block)) {
            block = (block.0 + above.0, block.1 + above.1);
        }
        blocks.push(block);
    }
    let spread = blocks.iter().flat_map(|&it| (0..it.0).map(move |n| top(it) + gap * f64::from(n)));
    places.into_iter().zip(spread).for_each(|(place, at)| *place = percent_of_axis(at / 100.0));
}
