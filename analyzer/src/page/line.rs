//! One line of a chart: its points, and the paths that draw them.

use indexmap::IndexMap;
use serde::Serialize;

use super::axis::{Scale, TimeAxis};
use super::chart::Size;
use super::path::Path;

/// An estimate with its interval.
#[derive(Clone, Copy)]
pub(crate) struct Point {
    pub value: f64,
    pub low: f64,
    pub high: f64,
    /// It is drawn hollow and alone.
    pub is_doubtful: bool,
    /// No line joins it to the one before.
    pub starts_anew: bool,
}

impl Point {
    pub(crate) fn new(value: f64, low: f64, high: f64) -> Self {
        Self { value, low, high, is_doubtful: false, starts_anew: false }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Stroke {
    /// A line in the band of its intervals.
    Banded,
    Dashed,
    Thin,
    /// Points with their intervals, and no line.
    Apart,
    /// A layer of stacked columns.
    Filled,
}

/// A point or a gap for each time of the axis.
pub(crate) struct Line {
    label: String,
    class: &'static str,
    stroke: Stroke,
    points: Vec<Option<Point>>,
}

impl Line {
    pub(crate) fn new(points: Vec<Option<Point>>) -> Self {
        Self { label: String::new(), class: "", stroke: Stroke::Banded, points }
    }

    pub(crate) fn drawn(self, label: &str, class: &'static str, stroke: Stroke) -> Self {
        Self { label: label.to_owned(), class, stroke, ..self }
    }

    fn has_intervals(&self) -> bool {
        matches!(self.stroke, Stroke::Banded | Stroke::Apart)
    }
}

/// A scale for all of `lines`. The intervals of a few thin waves may not flatten the rest.
pub(crate) fn scale_of<'a>(lines: impl IntoIterator<Item = &'a Line>, size: Size) -> Scale {
    let (mut largest, mut ends) = (0.0_f64, Vec::new());
    for line in lines {
        for it in line.points.iter().flatten() {
            largest = largest.max(it.value.abs());
            ends.push(if line.has_intervals() { (it.low, it.high) } else { (it.value, it.value) });
        }
    }
    let mut reaches: Vec<_> = ends.iter().map(|(low, high)| high.max(-low)).collect();
    reaches.sort_by(f64::total_cmp);
    let usual = reaches.get(reaches.len() * 3 / 4).copied().unwrap_or_default();
    let reach = 2.0 * largest.max(usual);
    let (low, high) = ends.iter().fold((0.0, 0.0), |all, it| (it.0.min(all.0), it.1.max(all.1)));
    Scale::covering(low.max(-reach), high.min(reach), size.room().1)
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Drawn {
    pub label: String,
    pub class: &'static str,
    pub stroke: Stroke,
    /// By their class.
    pub paths: IndexMap<&'static str, Path>,
    /// The value at the last time.
    pub last: Option<f64>,
    pub is_last_doubtful: bool,
    /// Where its label stands, in percent from the top. `None` if it has no point.
    pub label_at: Option<f64>,
}

/// `shift` moves the line along the axis.
pub(super) fn draw(axis: &TimeAxis, size: Size, scale: Scale, line: &Line, shift: f64) -> Drawn {
    let points = line.points.iter().zip(axis.resumptions());
    let points = points.map(|(point, resumes)| {
        point.map(|it| Point { starts_anew: it.starts_anew || resumes, ..it })
    });
    let placed: Vec<_> = axis.places().iter().map(|x| x + shift).zip(points).collect();
    let joined = |a: &(_, Option<Point>), b: &(_, Option<Point>)| {
        let both = a.1.zip(b.1).filter(|_| line.stroke != Stroke::Apart);
        both.is_some_and(|(a, b)| !(a.is_doubtful || b.is_doubtful || b.starts_anew))
    };
    // More dots than these would hide the line.
    let most_dots = if size == Size::Wide { 24 } else { 8 };
    let has_dots = line.stroke == Stroke::Banded && placed.len() <= most_dots;
    let mut paths: IndexMap<_, Path> = IndexMap::new();
    let mut add = |class, places: &mut dyn Iterator<Item = (f64, f64)>| {
        paths.entry(class).or_default().trace(places.map(|(x, share)| (x, scale.place(share))));
    };
    for run in placed.chunk_by(joined) {
        let run: Vec<_> = run.iter().filter_map(|(x, point)| Some((*x, (*point)?))).collect();
        let along = |share: fn(&Point) -> f64| run.iter().map(move |(x, it)| (*x, share(it)));
        let mut around = along(|it| it.high).chain(along(|it| it.low).rev());
        match run[..] {
            [] => {}
            [(_, Point { is_doubtful: true, .. })] if !line.has_intervals() => {}
            [(_, Point { is_doubtful: true, .. })] => {
                ["doubt", "hole"].into_iter().for_each(|it| add(it, &mut along(|it| it.value)));
            }
            [_] => {
                line.has_intervals().then(|| add("whisker", &mut around));
                add("dot", &mut along(|it| it.value));
            }
            _ => {
                line.has_intervals().then(|| add("band", &mut around));
                add("line", &mut along(|it| it.value));
                along(|it| it.value)
                    .filter(|_| has_dots)
                    .for_each(|it| add("dot", &mut [it].into_iter()));
            }
        }
    }
    let (last, end) = (line.points.last().copied().flatten(), line.points.iter().flatten().last());
    Drawn {
        label: line.label.clone(),
        class: line.class,
        stroke: line.stroke,
        paths,
        last: last.map(|it| it.value),
        is_last_doubtful: last.is_some_and(|it| it.is_doubtful),
        label_at: end.map(|it| 100.0 * scale.place(it.value)),
    }
}
