//! The time that a collection speaks for.

use std::fmt;

use jiff::Timestamp;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use wmrw_shared::base::time::Time;
use wmrw_shared::model::source::Days;
use wmrw_shared::model::visit::Status;
use wmrw_shared::store::archive::{Entry, for_each_entry};
use wmrw_shared::store::data_dir::DataDir;

use crate::study::facts::Facts;

/// From the first moment to the last. It shows as days in UTC.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Period {
    pub first: Time,
    pub last: Time,
}

impl Period {
    pub(super) fn at(time: Time) -> Self {
        Self { first: time, last: time }
    }

    pub(crate) fn of_visit(facts: &Facts) -> Option<Self> {
        facts.visit.as_ref().map(|&(_, first, last)| Self { first, last })
    }

    /// That of the visits that were made, whoever has opted out since.
    pub(super) fn of_archive(dir: &DataDir) -> Option<Self> {
        let mut all = None::<Self>;
        let add = |entry: Entry| {
            let visit = Self { first: entry.started_at, last: entry.finished_at };
            if entry.status == Status::Collected {
                all = Some(all.map_or(visit, |all| all.join(visit)));
            }
        };
        for_each_entry(dir, add).ok()?;
        all
    }

    /// `None` at the very ends of the calendar.
    pub(crate) fn of_days(days: Days) -> Option<Self> {
        let (millis, at) = (days.millis(), |millis| Timestamp::from_millisecond(millis).ok());
        Some(Self { first: at(millis.start)?.into(), last: at(millis.end - 1)?.into() })
    }

    pub(crate) fn join(self, other: Self) -> Self {
        Self { first: self.first.min(other.first), last: self.last.max(other.last) }
    }

    /// Where a chart draws it, and what orders it among others.
    pub(crate) fn middle(self) -> Time {
        let (first, last) = (self.first.timestamp(), self.last.timestamp());
        first.checked_add(first.duration_until(last) / 2).unwrap_or(first).into()
    }

    /// The first day, the middle one and the last.
    pub(crate) fn days(self) -> [Date; 3] {
        [self.first, self.middle(), self.last].map(Time::day)
    }

    /// Whether it is plainly the earlier one. Of two that were collected side by side, neither is.
    pub(crate) fn precedes(self, other: Self) -> bool {
        let ([first, _, last], [other_first, _, other_last]) = (self.days(), other.days());
        let (ours, theirs) = ((first, last), (other_first, other_last));
        self.last < other.first || (ours < theirs && last <= other_last)
    }
}

impl fmt::Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.days() {
            [first, _, last] if first == last => write!(f, "{first}"),
            [first, _, last] => write!(f, "{first} to {last}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn period(first: &str, last: &str) -> Period {
        let time = |text| format!("2024-{text}:00Z").parse().unwrap();
        Period { first: time(first), last: time(last) }
    }

    #[test]
    fn only_a_plainly_earlier_period_precedes() {
        let morning = period("03-01T08:00", "03-01T09:00");
        assert!(morning.precedes(period("03-01T10:00", "03-01T11:00")));
        assert!(!morning.precedes(period("03-01T08:30", "03-01T09:30")));
        assert!(!morning.precedes(morning));
        let spring = period("03-01T00:00", "05-31T00:00");
        assert!(spring.precedes(period("04-01T00:00", "06-30T00:00")));
        assert!(!spring.precedes(period("04-01T00:00", "04-30T00:00")));
        assert!(spring.precedes(period("03-01T00:00", "12-31T00:00")));
        assert!(spring.precedes(period("05-01T00:00", "05-31T00:00")));
    }
}
