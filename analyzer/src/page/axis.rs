//! The axes of a chart: time across, and shares up. A place on either is from 0 to 1.

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;
use serde::Serialize;
use wmrw_shared::base::time::Time;

const DAY: i64 = 86_400;
/// The part of the axis that is left free at each end.
const MARGIN: f64 = 0.03;

#[derive(Serialize)]
pub(super) struct Tick {
    /// In percent of the axis.
    pub at: f64,
    pub text: String,
}

impl Tick {
    fn new(place: f64, text: String) -> Self {
        Self { at: percent_of_axis(place), text }
    }
}

pub(super) fn percent_of_axis(place: f64) -> f64 {
    (place * 1000.0).round() / 10.0
}

/// The time that all charts of a page share, with ticks for three widths.
#[derive(Serialize)]
pub(crate) struct TimeAxis {
    /// The first and the last time, in seconds.
    #[serde(skip)]
    ends: (f64, f64),
    #[serde(skip)]
    places: Vec<f64>,
    wide: Vec<Tick>,
    pub(super) half: Vec<Tick>,
    small: Vec<Tick>,
}

fn seconds(time: Timestamp) -> f64 {
    time.as_millisecond() as f64 / 1000.0
}

impl TimeAxis {
    /// `times` are in order, and there is at least one.
    pub(crate) fn new(times: &[Timestamp]) -> Self {
        let (first, last) = (times[0], times[times.len() - 1]);
        let mut axis = Self {
            ends: (seconds(first), seconds(last)),
            places: Vec::new(),
            wide: Vec::new(),
            half: Vec::new(),
            small: Vec::new(),
        };
        axis.places = times.iter().filter_map(|&time| axis.place(time)).collect();
        [axis.wide, axis.half, axis.small] = [72, 40, 20].map(|room| axis.ticks(first, last, room));
        axis
    }

    /// The place of each of its times.
    pub(crate) fn places(&self) -> &[f64] {
        &self.places
    }

    /// For each time, whether it follows a pause of over a year that is far longer than is usual.
    /// A line across one would show a course that nobody saw.
    pub(super) fn resumptions(&self) -> Vec<bool> {
        let gaps: Vec<_> = self.places.windows(2).map(|two| two[1] - two[0]).collect();
        let mut sorted = gaps.clone();
        sorted.sort_by(f64::total_cmp);
        let usual = sorted.get(sorted.len().saturating_sub(1) / 2).copied().unwrap_or_default();
        let year = (1.0 - 2.0 * MARGIN) * (370 * DAY) as f64 / (self.ends.1 - self.ends.0);
        [false].into_iter().chain(gaps.iter().map(|&gap| gap > year.max(4.0 * usual))).collect()
    }

    /// `None` beyond the ends.
    pub(crate) fn place(&self, time: Timestamp) -> Option<f64> {
        let ((first, last), time) = (self.ends, seconds(time));
        if first == last {
            return (time == first).then_some(0.5);
        }
        let place = MARGIN + (1.0 - 2.0 * MARGIN) * (time - first) / (last - first);
        (0.0..=1.0).contains(&place).then_some(place)
    }

    /// The finest round dates whose labels fit into `room` characters, or else the two ends.
    fn ticks(&self, first: Timestamp, last: Timestamp, room: usize) -> Vec<Tick> {
        let tick = |time: Timestamp, format: &str| {
            Some(Tick::new(self.place(time)?, time.strftime(format).to_string()))
        };
        let month_of = |time: Timestamp| {
            let date = Time::from(time).day();
            i64::from(date.year()) * 12 + i64::from(date.month()) - 1
        };
        let start_of_month = |month: i64| {
            let date = Date::new(month.div_euclid(12) as i16, month.rem_euclid(12) as i8 + 1, 1);
            Offset::UTC.to_timestamp(date.ok()?.into()).ok()
        };
        let start_of_day = |day: i64| Timestamp::from_second(day * DAY).ok();
        let [first_day, last_day] = [first, last].map(|time| time.as_second().div_euclid(DAY));
        // The margins may hold a tick too.
        let around = |first: i64, last: i64, step: i64| {
            (first.div_euclid(step) - 1..=last.div_euclid(step) + 1).map(move |it| it * step)
        };
        let by_days = [1, 2, 7, 14].map(|step| -> Vec<_> {
            let days = around(first_day, last_day, step).filter_map(start_of_day);
            days.filter_map(|time| tick(time, "%Y-%m-%d")).take(room).collect()
        });
        let by_months = [1, 2, 3, 6, 12, 24, 36, 60, 120, 240, 600].map(|step| -> Vec<_> {
            let months = around(month_of(first), month_of(last), step).filter_map(start_of_month);
            let format = if step < 12 { "%Y-%m" } else { "%Y" };
            months.filter_map(|time| tick(time, format)).take(room).collect()
        });
        let fits =
            |ticks: &Vec<Tick>| ticks.iter().map(|it| it.text.len() + 2).sum::<usize>() <= room;
        let round = by_days.into_iter().chain(by_months).find(fits).filter(|it| it.len() > 1);
        round.unwrap_or_else(|| {
            let format = match last_day - first_day {
                _ if first == last => return Vec::from_iter(tick(first, "%Y-%m-%d")),
                0 => "%H:%M",
                1..90 => "%m-%d",
                _ => "%Y-%m",
            };
            [first, last].into_iter().filter_map(|time| tick(time, format)).collect()
        })
    }
}

/// A range of shares that holds 0 and ends on round numbers.
#[derive(Clone, Copy)]
pub(crate) struct Scale {
    /// In steps from 0.
    lowest: i32,
    highest: i32,
    step: f64,
    is_in_points: bool,
}

impl Scale {
    pub(super) fn covering(low: f64, high: f64, most_steps: i32) -> Self {
        let with_step = |step: f64| Self {
            lowest: (low.min(0.0) / step + 1e-9).floor() as i32,
            highest: ((high / step - 1e-9).ceil() as i32).max(1),
            step,
            is_in_points: false,
        };
        let steps = [0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.25, 0.5];
        let fits = |scale: &Self| scale.highest - scale.lowest <= most_steps;
        steps.map(with_step).into_iter().find(fits).unwrap_or(with_step(1.0))
    }

    /// The same for differences, whose ticks have a sign and no `%`.
    pub(crate) fn in_points(self) -> Self {
        Self { is_in_points: true, ..self }
    }

    /// From the top, where SVG starts. What lies beyond an end is at that end.
    pub(super) fn place(self, share: f64) -> f64 {
        let steps = f64::from(self.highest - self.lowest);
        ((f64::from(self.highest) - share / self.step) / steps).clamp(0.0, 1.0)
    }

    /// Each with its place.
    pub(super) fn ticks(self) -> impl Iterator<Item = (f64, Tick)> {
        (self.lowest..=self.highest).map(move |steps| {
            let share = f64::from(steps) * self.step;
            let number = (share.abs() * 1e4).round() / 100.0;
            let text = match steps {
                _ if !self.is_in_points => format!("{number}%"),
                0 => "0".to_owned(),
                1.. => format!("+{number}"),
                _ => format!("−{number}"),
            };
            (self.place(share), Tick::new(self.place(share), text))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn axis(times: &[&str]) -> TimeAxis {
        TimeAxis::new(&Vec::from_iter(times.iter().map(|it| format!("{it}:00Z").parse().unwrap())))
    }

    fn texts(ticks: &[Tick]) -> Vec<&str> {
        ticks.iter().map(|tick| &*tick.text).collect()
    }

    #[test]
    fn places_follow_time_and_not_order() {
        let axis = axis(&["2020-01-01T00:00", "2020-01-11T00:00", "2020-04-10T00:00"]);
        let places = Vec::from_iter(axis.places().iter().copied().map(percent_of_axis));
        assert_eq!(places, [3.0, 12.4, 97.0]);
        assert_eq!(axis.place("2019-01-01T00:00:00Z".parse().unwrap()), None);
    }

    #[test]
    fn only_a_long_and_unusual_pause_breaks_a_line() {
        let breaks = |months: &[&str]| {
            let times: Vec<_> = months.iter().map(|it| format!("{it}-01T00:00")).collect();
            axis(&Vec::from_iter(times.iter().map(String::as_str))).resumptions()
        };
        assert_eq!(breaks(&["2019-07", "2025-08", "2025-12"]), [false, true, false]);
        assert_eq!(breaks(&["2019-07", "2022-07", "2025-12"]), [false; 3]);
        assert_eq!(breaks(&["2025-01", "2025-11", "2025-12"]), [false; 3]);
    }

    #[test]
    fn ticks_are_round_dates_that_fit() {
        let decade = axis(&["2016-01-15T00:00", "2026-12-15T00:00"]);
        assert_eq!(texts(&decade.half), ["2016", "2018", "2020", "2022", "2024", "2026"]);
        assert_eq!(texts(&decade.small), ["2020", "2025"]);
        let hour = axis(&["2024-03-05T10:00", "2024-03-05T11:00"]);
        assert_eq!(texts(&hour.wide), ["10:00", "11:00"]);
        assert_eq!(texts(&axis(&["2024-03-05T10:00"]).small), ["2024-03-05"]);
        assert_eq!(axis(&["0001-01-01T00:00", "9999-01-01T00:00"]).wide.len(), 2);
    }

    #[test]
    fn a_scale_ends_on_round_numbers() {
        let shown = |scale: Scale| Vec::from_iter(scale.ticks().map(|(_, tick)| tick.text));
        assert_eq!(shown(Scale::covering(0.0, 0.3, 3)), ["0%", "10%", "20%", "30%"]);
        assert_eq!(shown(Scale::covering(-0.01, 0.07, 4).in_points()), ["−5", "0", "+5", "+10"]);
    }
}
