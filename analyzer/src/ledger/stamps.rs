//! The ledger's stamps, and the times that they rule out.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use anyhow::{Result, bail};
use jiff::SignedDuration;
use serde::Serialize;
use wmrw_shared::base::time::Time;
use wmrw_shared::store::data_dir::DataDir;
use wmrw_shared::store::ledger::{CLOCK_TOLERANCE, Checkpoint, Kept, Stamp};

use super::damage::Broken;
use super::timeline::Check;

/// A checkpoint with one of its stamps.
#[derive(Clone, Serialize)]
pub(super) struct Stamped {
    /// It covers the events up to this one.
    pub(super) events: i64,
    pub(super) checkpoint: Checkpoint,
    #[serde(flatten)]
    pub(super) stamp: Stamp,
    #[serde(skip)]
    pub(super) path: PathBuf,
}

#[derive(Default)]
pub(super) struct Stamps {
    /// In the order of their checkpoints.
    pub(super) all: Vec<Stamped>,
    /// For each place in `all`, the latest time up to it.
    latest_up_to: Vec<Time>,
    /// For each place in `all`, the place of the earliest stamp from it on.
    earliest_from: Vec<usize>,
    /// Why the first file that is no stamp is none.
    fault: Option<String>,
}

/// Why the time that an event claims cannot be believed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FalseTime {
    /// An event before it in its chain has this later one.
    Backwards(Time),
    /// The ledger was stamped at this later time, without it.
    BeforeStamp(Time),
    /// The ledger was stamped at this earlier time, with it.
    AfterStamp(Time),
}

impl fmt::Display for FalseTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Backwards(time) => write!(f, "it runs backwards, after an event of {time}"),
            Self::BeforeStamp(time) => write!(f, "the stamp of {time} does not cover it"),
            Self::AfterStamp(time) => write!(f, "the stamp of {time} covers it already"),
        }
    }
}

impl Stamps {
    /// Those that can be read. An alarm must not wait for a damaged one.
    pub(super) fn readable(dir: &DataDir) -> Result<Self> {
        let (mut all, mut fault) = (Vec::new(), None);
        for kept in Kept::list(dir)? {
            for path in kept.stamp_paths() {
                let (events, checkpoint) = (kept.events, kept.checkpoint.clone());
                match kept.read_stamp(&path) {
                    Ok(stamp) => all.push(Stamped { events, checkpoint, stamp, path }),
                    Err(error) => _ = fault.get_or_insert(format!("the stamp {error}")),
                }
            }
        }
        Ok(Self { fault, ..Self::new(all) })
    }

    /// All of them. One that is damaged is an error.
    pub(super) fn read(dir: &DataDir) -> Result<Self> {
        let mut stamps = Self::readable(dir)?;
        if let Some(fault) = stamps.fault.take() {
            bail!(Broken(fault));
        }
        Ok(stamps)
    }

    pub(super) fn new(all: Vec<Stamped>) -> Self {
        let mut latest_up_to = Vec::from_iter(all.iter().map(|it| it.stamp.time));
        let mut earliest_from = Vec::from_iter(0..all.len());
        for place in 1..all.len() {
            latest_up_to[place] = latest_up_to[place].max(latest_up_to[place - 1]);
        }
        for place in (1..all.len()).rev() {
            if all[earliest_from[place]].stamp.time < all[place - 1].stamp.time {
                earliest_from[place - 1] = earliest_from[place];
            }
        }
        Self { all, latest_up_to, earliest_from, fault: None }
    }

    /// The earliest that covers the event `id`.
    pub(super) fn earliest_over(&self, id: i64) -> Option<&Stamped> {
        Some(&self.all[*self.earliest_from.get(self.short_of(id))?])
    }

    /// Judges each of a domain's checks, as it is given them in the order of appending.
    pub(super) fn judge_in_turn(&self) -> impl FnMut(&Check) -> Option<FalseTime> {
        let mut latest = BTreeMap::new();
        move |check| {
            let (signal, time) = (check.payload.signal, check.payload.observed_at);
            let finding = self.judge(check.event.id, time, latest.get(&signal).copied());
            // A clock that once ran ahead must not make all later events run backwards.
            if matches!(finding, None | Some(FalseTime::BeforeStamp(_))) {
                latest.insert(signal, time);
            }
            finding
        }
    }

    /// Judges the `time` of the event `id`. `latest` is the latest before it in its chain.
    fn judge(&self, id: i64, time: Time, latest: Option<Time>) -> Option<FalseTime> {
        let since = |stamped: &Time| -> SignedDuration {
            time.timestamp().duration_since(stamped.timestamp())
        };
        let without = self.latest_up_to[..self.short_of(id)].last().copied();
        let with = self.earliest_over(id).map(|it| it.stamp.time);
        (latest.filter(|&latest| time < latest).map(FalseTime::Backwards))
            .or(without.filter(|it| since(it) < -CLOCK_TOLERANCE).map(FalseTime::BeforeStamp))
            .or(with.filter(|it| since(it) > CLOCK_TOLERANCE).map(FalseTime::AfterStamp))
    }

    /// How many do not cover the event `id`.
    fn short_of(&self, id: i64) -> usize {
        self.all.partition_point(|stamped| stamped.events < id)
    }
}

#[test]
fn an_event_lies_between_the_stamps_around_it() {
    use FalseTime::*;
    let at = |clock: &str| format!("2026-10-01T{clock}:00Z").parse::<Time>().unwrap();
    let stamped = |(events, clock)| Stamped {
        events,
        checkpoint: "0".repeat(64).parse().unwrap(),
        stamp: Stamp {
            time: at(clock),
            authority: String::new(),
            certificate_sha256: String::new(),
            nonce: None,
        },
        path: PathBuf::new(),
    };
    // Two authorities have stamped the second checkpoint.
    let all = [(3, "08:00"), (6, "13:00"), (6, "12:00"), (9, "16:00")];
    let stamps = Stamps::new(all.map(stamped).into());
    for (id, clock, expected) in [
        (3, "00:00", None),
        (3, "08:05", None),
        (3, "08:06", Some(AfterStamp(at("08:00")))),
        (4, "07:55", None),
        (4, "07:54", Some(BeforeStamp(at("08:00")))),
        (6, "12:30", Some(AfterStamp(at("12:00")))),
        (7, "12:30", Some(BeforeStamp(at("13:00")))),
        (10, "23:00", None),
    ] {
        assert_eq!(stamps.judge(id, at(clock), None), expected, "event {id} at {clock}");
    }
    let after_nine = |clock| Stamps::default().judge(2, at(clock), Some(at("09:00")));
    assert_eq!([after_nine("08:59"), after_nine("09:00")], [Some(Backwards(at("09:00"))), None]);
}
