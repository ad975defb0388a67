//! How far a data directory has got. It takes no lock, so it works during a run.

use std::fmt;

use serde::Serialize;
use wmrw_shared::base::text::{printable, thousands};
use wmrw_shared::base::time::Time;
use wmrw_shared::input::sites::Sites;
use wmrw_shared::model::profile::Profile;
use wmrw_shared::store::data_dir::DataDir;
use wmrw_shared::store::manifest::{Bottleneck, Manifest, SessionOutcome};

use super::outcomes::Outcomes;
use super::progress::in_words;
use super::site_progress::SampleProgress;
use super::withheld::WithheldSites;
use crate::store::shard::Shard;

/// `done`, `inFlight`, `interrupted` and `left` add up to `sampled`.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct RunStatus {
    schema: &'static str,
    profile: Option<Profile>,
    shard: Option<String>,
    /// The ids of the probes that are sent.
    probes: Vec<String>,
    /// Whether a fetcher is at work now.
    running: bool,
    /// Why it is waiting, if it is.
    paused: Option<String>,
    /// What limits it now.
    bottleneck: Option<Bottleneck>,
    last_session: Option<LastSession>,
    sampled: u64,
    done: u64,
    in_flight: u64,
    interrupted: u64,
    left: u64,
    /// Of the sites that are left, those that our own side kept the last run from.
    withheld: WithheldSites,
    outcomes: Outcomes,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct LastSession {
    started_at: Time,
    outcome: SessionOutcome,
    stop_reason: Option<String>,
}

impl RunStatus {
    pub(crate) fn read(dir: &DataDir) -> anyhow::Result<Self> {
        let sites = Sites::read_bare(&dir.sample())?;
        let manifest = Manifest::read(dir)?;
        let last = manifest.as_ref().and_then(|manifest| manifest.sessions.last());
        let live = last.filter(|last| last.outcome == SessionOutcome::Running && dir.is_locked());
        let shard = manifest.as_ref().and_then(super::workload::shard_of);
        let share = shard.and_then(|shard| shard.parse::<Shard>().ok());
        let pause = live.and_then(|live| live.pauses.last()).filter(|p| p.ended_at.is_none());
        let mut status = Self {
            schema: "wmrw-status/1",
            profile: manifest.as_ref().map(|manifest| manifest.profile),
            shard: shard.map(String::from),
            probes: last.map(|last| last.config.probes.clone()).unwrap_or_default(),
            running: live.is_some(),
            paused: pause.map(|pause| pause.reason.clone()),
            bottleneck: live.and_then(|live| live.bottleneck),
            last_session: last.map(|last| LastSession {
                started_at: last.started_at,
                outcome: last.outcome,
                stop_reason: last.stop_reason.clone(),
            }),
            ..Self::default()
        };
        let visits_once = status.profile.unwrap_or_default().limits().revisit_after.is_none();
        for (place, progress) in SampleProgress::read(dir, &sites)?.sites.iter().enumerate() {
            if share.is_some_and(|share| !share.holds(place)) {
                continue;
            }
            status.sampled += 1;
            let is_done = visits_once || !(progress.is_unfinished() || progress.withheld.is_some());
            match progress.outcome.filter(|_| is_done) {
                Some((outcome, stop)) => {
                    status.done += 1;
                    status.outcomes.add(outcome, stop);
                }
                None if !progress.is_unfinished() => {
                    status.left += 1;
                    progress.withheld.into_iter().for_each(|it| status.withheld.add(it));
                }
                None if live.is_some_and(|live| progress.started_since(live.started_at)) => {
                    status.in_flight += 1;
                }
                None => status.interrupted += 1,
            }
        }
        Ok(status)
    }
}

impl fmt::Display for RunStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.last_session, &self.paused) {
            (None, _) => writeln!(f, "No run has begun.")?,
            (_, Some(reason)) => writeln!(f, "The run is paused: {}.", printable(reason))?,
            (Some(last), None) => {
                let state = match (last.outcome, &last.stop_reason) {
                    _ if self.running => {
                        let limit =
                            self.bottleneck.map(|it| format!(", limited by {}", in_words(it)));
                        format!("is going{}", limit.unwrap_or_default())
                    }
                    (SessionOutcome::Running, _) => "was killed".to_owned(),
                    (_, Some(reason)) => format!("stopped early: {}", printable(reason)),
                    (_, None) => "completed".to_owned(),
                };
                writeln!(f, "The run that began at {} {state}.", last.started_at)?;
            }
        }
        for (count, label) in [
            (self.sampled, "sampled"),
            (self.done, "done"),
            (self.in_flight, "in flight"),
            (self.interrupted, "interrupted"),
            (self.left, "left"),
        ] {
            writeln!(f, "{:>10}  {label}", thousands(count))?;
        }
        write!(f, "{}", self.withheld)?;
        if self.done > 0 {
            write!(f, "Outcomes so far:\n{}", self.outcomes)?;
        }
        Ok(())
    }
}
