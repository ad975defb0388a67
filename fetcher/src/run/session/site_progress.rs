//! Where each site of the sample stands, by the journal, the spool and the archive.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet, VecDeque};
use std::time::Duration;
use std::{io, iter};

use jiff::Timestamp;
use wmrw_shared::base::time::Time;
use wmrw_shared::input::sites::{Places, Sites};
use wmrw_shared::model::visit::{Status, Stop};
use wmrw_shared::store::archive::{self, Damage, Spool};
use wmrw_shared::store::data_dir::DataDir;

use crate::store::journal::{self, Event, Withheld};

/// So many of the sites that answered last are named as witnesses.
const SERVED_KEPT: usize = 24;

/// Times are milliseconds, and 0 is never, so that a million of these stay small.
#[derive(Clone, Copy, Default)]
pub(crate) struct SiteProgress {
    started: i64,
    finished: i64,
    /// Whether its last start was by a release that kept no spool.
    began_without_spool: bool,
    /// Whether it has a visit that can go on.
    pub(crate) is_spooled: bool,
    /// Why the last run left it to do.
    pub(crate) withheld: Option<Withheld>,
    /// How its latest visit ended.
    pub(crate) outcome: Option<(Status, Option<Stop>)>,
}

/// What a run does about a site.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum State {
    Due,
    /// It has its visit. With a time, it is due again then.
    Done(Option<Time>),
    /// Its visit was cut off, and goes on from what was kept.
    CutOff,
    /// Its visit was cut off, and what it had answered is lost. With a time, it is due again then.
    Lost(Option<Time>),
}

impl SiteProgress {
    pub(crate) fn state(self, revisit_after: Option<Duration>, now: Time) -> State {
        // Whatever a clock that was set back makes of the times.
        let was_reached =
            self.outcome.is_some_and(|(_, stop)| stop != Some(Stop::OriginUnreachable));
        if revisit_after.is_none() && was_reached {
            return State::Done(None);
        }
        if self.is_unfinished() && !self.began_without_spool {
            return State::CutOff;
        }
        if self.is_spooled {
            return State::Due;
        }
        let Some(interval) = revisit_after else {
            return match (self.outcome, self.started) {
                (Some(_), _) => State::Done(None),
                (None, 0) => State::Due,
                (None, _) => State::Lost(None),
            };
        };
        let due = self.started.max(self.finished) + interval.as_millis() as i64;
        let again = Timestamp::from_millisecond(due).ok().map(Time::from);
        if interval.is_zero() || due <= now.timestamp().as_millisecond() {
            State::Due
        } else if self.is_unfinished() {
            State::Lost(again)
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

/// The progress of each site, in the sample's order. Sites are visited in that order too, so
/// those after the last one that has begun take no room.
pub(crate) struct ProgressByPlace {
    begun: Vec<SiteProgress>,
    count: usize,
}

impl ProgressByPlace {
    fn new(count: usize) -> Self {
        // Room that is never written to is not resident.
        Self { begun: Vec::with_capacity(count), count }
    }

    fn at(&mut self, place: usize) -> &mut SiteProgress {
        self.begun.resize(self.begun.len().max(place + 1), SiteProgress::default());
        &mut self.begun[place]
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = SiteProgress> {
        self.begun.iter().copied().chain(iter::repeat(SiteProgress::default())).take(self.count)
    }
}

pub(crate) struct SampleProgress {
    pub(crate) sites: ProgressByPlace,
    /// The length of the journal's whole lines.
    pub(crate) journal_length: u64,
    pub(crate) damage: Vec<Damage>,
    /// Domains whose spool a crash left after their visit had reached the archive.
    pub(crate) spent_spools: HashSet<String>,
    pub(crate) served: FinishedVisits,
}

/// The visits in the archive that went to their end.
#[derive(Default)]
pub(crate) struct FinishedVisits {
    pub(crate) count: usize,
    /// The domains of the last few.
    pub(crate) latest: VecDeque<String>,
}

impl SampleProgress {
    pub(crate) fn read(dir: &DataDir, sample: &Sites) -> io::Result<Self> {
        let mut sites = ProgressByPlace::new(sample.len());
        // A directory in which nothing has begun has no use for them.
        let places = LazyCell::new(|| Places::of(sample));
        let place_of = |domain: &str| places.get(domain).map(|place| place as usize);
        let mut earlier_starts = HashMap::new();
        let journal_length = journal::read(&dir.journal(), |line| {
            let Some(place) = place_of(&line.domain) else { return };
            let site = sites.at(place);
            let start = match line.event {
                Event::Withdraw => earlier_starts.remove(&place).unwrap_or_default(),
                Event::Start => {
                    // A start with a spool is taken over, and one without must not be forgotten.
                    if site.began_without_spool {
                        earlier_starts.insert(place, (site.started, true));
                    }
                    (line.t.timestamp().as_millisecond(), !line.promises_a_spool())
                }
            };
            ((site.started, site.began_without_spool), site.withheld) = (start, line.withheld);
        })?;
        let spools = Spool::list(dir)?.into_iter().map(|head| (head.domain, head.started_at));
        let mut spools: HashMap<_, _> = spools.collect();
        let (mut spent_spools, mut served) = (HashSet::new(), FinishedVisits::default());
        let damage = archive::for_each_entry(dir, |entry| {
            if spools.get(&entry.domain) == Some(&entry.started_at) {
                spent_spools.extend(spools.remove_entry(&entry.domain).map(|(domain, _)| domain));
            }
            if let Some(place) = place_of(&entry.domain) {
                let site = sites.at(place);
                site.finished = entry.finished_at.timestamp().as_millisecond();
                site.withheld.take_if(|_| entry.status == Status::Excluded);
                site.outcome = Some((entry.status, entry.stop));
            }
            if (entry.status, entry.stop) == (Status::Collected, None) {
                served.count += 1;
                served.latest.truncate(SERVED_KEPT - 1);
                served.latest.push_front(entry.domain);
            }
        })?;
        for place in spools.keys().filter_map(|domain| place_of(domain)) {
            sites.at(place).is_spooled = true;
        }
        Ok(Self { sites, journal_length, damage, spent_spools, served })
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
        let done =
            SiteProgress { started: 100 * HOUR, finished: 101 * HOUR, outcome, ..<_>::default() };
        assert_eq!(done.state(day, at(124)), State::Done(Some(at(125))));
        assert_eq!(done.state(day, at(125)), State::Due);
        assert_eq!(done.state(None, at(999)), State::Done(None));
        assert_eq!(done.state(Some(Duration::ZERO), at(50)), State::Due);
        let crashed = SiteProgress { started: 130 * HOUR, ..done };
        assert_eq!(crashed.state(day, at(153)), State::CutOff);
        let crashed = SiteProgress { began_without_spool: true, ..crashed };
        assert_eq!(crashed.state(day, at(153)), State::Lost(Some(at(154))));
        assert_eq!(crashed.state(day, at(154)), State::Due);
    }
}
