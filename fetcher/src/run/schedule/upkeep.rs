//! What the scheduler does as time passes: pauses, opt-outs, the disk, progress and the manifest.

use std::time::Duration;

use tokio::sync::oneshot;
use tokio::time::Instant;
use wmrw_shared::base::time::Time;
use wmrw_shared::input::opt_out::OptOuts;
use wmrw_shared::store::manifest::{Bottleneck, Pause};

use super::machine::Lags;
use super::{Look, Scheduler, status_without_contact};
use crate::run::Halt;
use crate::store::erase::request;

/// For looking at the opt-outs and the disk, and for showing progress.
const INTERVAL: Duration = Duration::from_millis(250);
const MANIFEST_INTERVAL: Duration = Duration::from_secs(30);
/// How soon `fetcher status` learns of another bottleneck.
const BOTTLENECK_INTERVAL: Duration = Duration::from_secs(2);
/// An opt-out file may be unreadable for this long while someone saves it.
const EDITING_GRACE: Duration = Duration::from_secs(5);

pub(super) struct Upkeep {
    lags: Lags,
    opt_outs_unreadable_since: Option<Instant>,
    purge: Purge,
    /// The site that was last offered as a witness. They take turns.
    offered: u32,
    done_at: Instant,
    manifest_written_at: Instant,
}

/// Where a request of `fetcher opt-out` stands.
enum Purge {
    Unasked,
    /// The visits to its sites have yet to end.
    Due,
    Ordered(oneshot::Receiver<Vec<String>>),
}

impl Upkeep {
    pub(super) fn new() -> Self {
        let now = Instant::now();
        Self {
            lags: Lags::new(),
            opt_outs_unreadable_since: None,
            purge: Purge::Unasked,
            offered: 0,
            done_at: now,
            manifest_written_at: now,
        }
    }

    /// No site is started while someone's opt-out cannot be read.
    pub(super) fn lacks_opt_outs(&self) -> bool {
        self.opt_outs_unreadable_since.is_some()
    }
}

impl Scheduler<'_> {
    /// `lag` is how late the timer was.
    pub(super) fn tick(&mut self, lag: Duration) {
        self.upkeep.lags.add(lag);
        self.context.memory.read();
        let context = self.context.clone();
        context.watch.with(|health, now| {
            self.agenda.judge(health, now);
            if health.vouching.wants_an_offer() {
                let later = self.started.range(self.upkeep.offered + 1..);
                if let Some(&place) = later.chain(&self.started).next() {
                    self.upkeep.offered = place;
                    let domain = context.sites.domain(place);
                    if status_without_contact(domain, false).is_none() {
                        health.vouching.offer(domain);
                    }
                }
            }
        });
        context.watch.tick(lag, self.seats.taken());
        self.follow_pause();
        if self.writer.has_failed() {
            self.abort(Halt::Unwritten(None));
        }
        if self.upkeep.done_at.elapsed() < INTERVAL {
            return;
        }
        self.upkeep.done_at = Instant::now();
        if matches!(self.upkeep.purge, Purge::Unasked) && request::take(&context.dir) {
            self.upkeep.purge = Purge::Due;
        }
        self.refresh_opt_outs();
        self.follow_purge();
        self.disk.measure(self.outcomes.total());
        let bottleneck = self.bottleneck();
        self.progress.show(self.outcomes.total(), self.sites_due, self.tasks.len(), bottleneck);
        let is_news = self.session.bottleneck != Some(bottleneck);
        let interval = if is_news { BOTTLENECK_INTERVAL } else { MANIFEST_INTERVAL };
        if self.upkeep.manifest_written_at.elapsed() >= interval {
            self.write_manifest();
        }
    }

    fn follow_pause(&mut self) {
        let context = self.context.clone();
        let (outage, now) = context.watch.with(|health, now| (health.outage(), now));
        let limit = context.settings.max_pause;
        let open = self.session.pauses.last_mut().filter(|pause| pause.ended_at.is_none());
        match (outage, open) {
            (None, None) => return,
            (Some((outage, since)), Some(_)) => {
                if now >= since + limit {
                    let reason = context.watch.explain(outage);
                    self.drain(Halt::Fault(format!("after a pause of {limit:?}, {reason}")));
                }
                return;
            }
            (Some((outage, _)), None) => {
                let reason = context.watch.explain(outage);
                context.console.say(format_args!(
                    "paused: {reason}. No site is blamed. The run goes on when the network is \
                     back, and stops if that takes over {limit:?}."
                ));
                self.session.pauses.push(Pause { started_at: Time::now(), ended_at: None, reason });
            }
            (None, Some(pause)) => {
                pause.ended_at = Some(Time::now());
                context.console.say("resumed: the network is back.");
            }
        }
        self.write_manifest();
    }

    fn bottleneck(&self) -> Bottleneck {
        let (ours, window) =
            self.context.watch.with(|it, now| (it.bottleneck(now), it.load.window()));
        let is_full = self.seats.are_full() || self.tasks.len() >= self.most_visits;
        let has_more = self.agenda.has_new() || self.seats.have_a_vacancy();
        match ours {
            Bottleneck::Outage | Bottleneck::Resolver => ours,
            _ if self.context.memory.is_wanted() => Bottleneck::Descriptors,
            _ if has_more && !self.disk.has_room_for(self.tasks.len() + 1) => Bottleneck::Disk,
            _ if has_more && is_full && window < self.session.options.concurrency => ours,
            _ if has_more && is_full => Bottleneck::Concurrency,
            _ if self.seats.have_an_address_queue() => Bottleneck::Addresses,
            _ => Bottleneck::Sites,
        }
    }

    fn refresh_opt_outs(&mut self) {
        let since = &mut self.upkeep.opt_outs_unreadable_since;
        let Err(error) = self.context.opt_outs.refresh() else { return *since = None };
        if since.get_or_insert_with(Instant::now).elapsed() > EDITING_GRACE {
            self.drain(Halt::Fault(format!("an opt-out cannot be read: {error}")));
        }
    }

    fn follow_purge(&mut self) {
        let (context, lacks_opt_outs) = (&self.context, self.upkeep.lacks_opt_outs());
        let is_doomed = |&(place, _): &(u32, Look)| {
            self.started.contains(&place) && context.opt_outs.covers(context.sites.domain(place))
        };
        match &mut self.upkeep.purge {
            Purge::Due if !lacks_opt_outs && !self.tasks.values().any(is_doomed) => {
                // The file as it stands, without the slips that have been taken out of it since.
                if let Ok(opt_outs) = OptOuts::read(&context.dir.opt_out()) {
                    self.upkeep.purge = Purge::Ordered(context.store.purge(opt_outs));
                }
            }
            Purge::Ordered(faults) => {
                if let Ok(faults) = faults.try_recv() {
                    faults
                        .iter()
                        .for_each(|it| context.console.say(format_args!("not purged: {it}")));
                    self.upkeep.purge = Purge::Unasked;
                }
            }
            Purge::Due | Purge::Unasked => {}
        }
    }

    fn write_manifest(&mut self) {
        self.upkeep.manifest_written_at = Instant::now();
        self.update_session();
        self.context.store.update(self.session.clone());
    }

    pub(super) fn update_session(&mut self) {
        self.outcomes.fill(&mut self.session.counts);
        self.session.remaining = self.sites_due - self.outcomes.total();
        self.session.event_loop_delay_ms = self.upkeep.lags.summary();
        self.session.bottleneck = Some(self.bottleneck());
    }
}
