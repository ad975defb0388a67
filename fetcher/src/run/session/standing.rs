//! Where each site of the sample stands, by the journal and the archive.

use std::collections::HashMap;
use std::io;
use std::time::Duration;

use jiff::Timestamp;
use wmrw_shared::archive::{self, Damage};
use wmrw_shared::data_dir::DataDir;
use wmrw_shared::site::Site;
use wmrw_shared::time::Time;
use wmrw_shared::visit::{Status, Stop};

use crate::store::journal::{self, Event};

/// Times are milliseconds, and 0 is never, so that a million of these stay small.
#[derive(Clone, Copy, Default)]
pub(crate) struct Standing {
    started: i64,
    finished: i64,
    /// How its latest visit ended.
    pub(crate) outcome: Option<(Status, Option<Stop>)>,
}

/// What a run does about a site.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum State {
    Due,
    /// It has its visit. With a time, it is due again then.
    Done(Option<Time>),
    /// It was started and has no visit to show for it. With a time, it is due again then.
    Interrupted(Option<Time>),
}

impl Standing {
    pub(crate) fn state(self, revisit_after: Option<Duration>, now: Time) -> State {
        let Some(interval) = revisit_after else {
            return match (self.outcome, self.started) {
                (Some(_), _) => State::Done(None),
                (None, 0) => State::Due,
                (None, _) => State::Interrupted(None),
            };
        };
        let due = self.started.max(self.finished) + interval.as_millis() as i64;
        let again = Timestamp::from_millisecond(due).ok().map(Time::from);
        if interval.is_zero() || due <= now.timestamp().as_millisecond() {
            State::Due
        } else if self.started > self.finished {
            State::Interrupted(again)
        } else {
            State::Done(again)
        }
    }

    /// Whether the site's last start came at or after `time`.
    pub(crate) fn started_since(self, time: Time) -> bool {
        self.started >= time.timestamp().as_millisecond()
    }

    pub(crate) fn is_unfinished(self) -> bool {
        self.started > self.finished
    }
}

/// The standing of each site, in the sample's order.
pub(crate) struct Standings {
    pub(crate) sites: Vec<Standing>,
    /// The length of the journal's whole lines.
    pub(crate) journal_length: u64,
    pub(crate) damage: Vec<Damage>,
}

impl Standings {
    pub(crate) fn read(dir: &DataDir, sample: &[Site]) -> io::Result<Self> {
        let mut sites = vec![Standing::default(); sample.len()];
        let places: HashMap<&str, u32> =
            sample.iter().zip(0..).map(|(site, place)| (site.domain.as_str(), place)).collect();
        let place_of = |domain: &str| places.get(domain).map(|&place| place as usize);
        let mut earlier_starts = HashMap::new();
        let journal_length = journal::read(&dir.journal(), |line| {
            let Some(place) = place_of(&line.domain) else { return };
            let started = &mut sites[place].started;
            match line.event {
                Event::Withdraw => *started = earlier_starts.remove(&place).unwrap_or(0),
                Event::Start => {
                    if *started != 0 {
                        earlier_starts.insert(place, *started);
                    }
                    *started = line.t.timestamp().as_millisecond();
                }
            }
        })?;
        let damage = archive::for_each_entry(dir, |entry| {
            let Some(place) = place_of(&entry.domain) else { return };
            sites[place].finished = entry.finished_at.timestamp().as_millisecond();
            sites[place].outcome = Some((entry.status, entry.stop));
        })?;
        Ok(Self { sites, journal_length, damage })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOUR: i64 = 3_600_000;

    #[test]
    fn a_scan_is_due_a_day_after_the_last_contact() {
        let at = |hours| Time::from(Timestamp::from_millisecond(hours * HOUR).unwrap());
        let day = Some(Duration::from_secs(24 * 3600));
        let outcome = Some((Status::Collected, None));
        let done = Standing { started: 100 * HOUR, finished: 101 * HOUR, outcome };
        assert_eq!(done.state(day, at(124)), State::Done(Some(at(125))));
        assert_eq!(done.state(day, at(125)), State::Due);
        assert_eq!(done.state(None, at(999)), State::Done(None));
        assert_eq!(done.state(Some(Duration::ZERO), at(50)), State::Due);
        let crashed = Standing { started: 130 * HOUR, ..done };
        assert_eq!(crashed.state(day, at(153)), State::Interrupted(Some(at(154))));
        assert_eq!(crashed.state(day, at(154)), State::Due);
    }
}
