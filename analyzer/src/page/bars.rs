//! The geometry of a chart of horizontal bars. A place is in percent of the axis.
//!
//! A bar's number stands before the axis begins, where it cannot be taken for a place on it.

use serde::{Deserialize, Serialize};
use wmrw_shared::base::text::{printable, thousands};

use super::axis::{Scale, Tick, percent_of_axis};
use super::wording::{Rate, percent};

/// What a template asks for.
#[derive(Deserialize)]
pub(super) struct Request {
    id: String,
    title: String,
    /// What the axis shows.
    base: String,
    series: Vec<String>,
    /// A label, and a value for each series.
    rows: Vec<(String, Vec<Option<Value>>)>,
    /// The series stand end to end, without intervals. The number is that of the first, and the
    /// last is the rest, which the axis may cut.
    stacked: bool,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(untagged)]
enum Value {
    Rate(Rate),
    Sites(u64),
}

#[derive(Serialize)]
pub(super) struct Bars {
    pub id: String,
    pub title: String,
    pub base: String,
    pub series: Vec<String>,
    pub stacked: bool,
    /// None if the bars are counts.
    pub ticks: Vec<Tick>,
    pub rows: Vec<Row>,
}

#[derive(Serialize)]
pub(super) struct Row {
    pub label: String,
    /// One under the other.
    pub lanes: Vec<Lane>,
}

#[derive(Default, Serialize)]
pub(super) struct Lane {
    pub text: String,
    pub bars: Vec<Bar>,
    pub whisker: Option<[f64; 2]>,
}

#[derive(Serialize)]
pub(super) struct Bar {
    pub series: usize,
    pub from: f64,
    pub length: f64,
    /// Its value, for a screen reader.
    pub text: String,
}

impl Value {
    /// With the ends of its interval.
    fn known(self) -> Option<[f64; 3]> {
        match self {
            Self::Rate(rate) => rate.known(),
            Self::Sites(sites) => Some([sites as f64; 3]),
        }
    }
}

impl Bars {
    pub(super) fn new(Request { id, title, base, series, rows, stacked }: Request) -> Self {
        let values = || rows.iter().map(|row| row.1.iter().flatten());
        let counts_sites = values().flatten().any(|it| matches!(it, Value::Sites(_)));
        let reaches = values().map(|row| match (stacked, row.filter_map(|it| it.known())) {
            (true, known) => known.take(series.len() - 1).map(|[value, ..]| value).sum(),
            (false, known) => known.map(|[.., high]| high).fold(0.0, f64::max),
        });
        let highest = reaches.fold(0.0, f64::max);
        let scale = Scale::covering(0.0, highest.min(1.0), 5);
        let place = |value: f64| {
            percent_of_axis(if counts_sites {
                value / highest.max(1.0)
            } else {
                1.0 - scale.place(value)
            })
        };
        let text = |value: f64| if counts_sites { thousands(value as u64) } else { percent(value) };
        let lane = |first: usize, values: &[Option<Value>]| {
            let (mut lane, mut sum) = (Lane::default(), 0.0);
            for (series, value) in (first..).zip(values) {
                let Some(value) = value else { continue };
                let Some([value, low, high]) = value.known() else {
                    return Lane { text: "?".to_owned(), ..Lane::default() };
                };
                let length = percent_of_axis((place(sum + value) - place(sum)) / 100.0);
                lane.bars.push(Bar { series, from: place(sum), length, text: text(value) });
                lane.whisker = (!stacked && low < high).then(|| [place(low), place(high)]);
                sum += value;
                if lane.text.is_empty() {
                    lane.text = text(value);
                }
            }
            lane
        };
        let rows = rows.iter().map(|(label, values)| Row {
            label: printable(label).into_owned(),
            lanes: match stacked {
                true => vec![lane(0, values)],
                false => (0..values.len()).map(|at| lane(at, &values[at..=at])).collect(),
            },
        });
        let ticks = scale.ticks().filter(|_| !counts_sites);
        let ticks =
            ticks.map(|(at, tick)| Tick { at: percent_of_axis(1.0 - at), ..tick }).collect();
        let [title, base] = [title, base].map(|it| printable(&it).into_owned());
        Self { id, title, base, series, stacked, ticks, rows: rows.collect() }
    }
}
