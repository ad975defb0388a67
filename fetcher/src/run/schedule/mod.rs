//! Starts sites as slots, addresses and the disk allow, and sees each to its end.

pub(crate) mod admission;
pub(crate) mod disk;
pub(crate) mod load;
pub(crate) mod signals;
pub(crate) mod site;

use std::collections::{HashMap, VecDeque};
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use tokio::task::{self, JoinError, JoinSet};
use tokio::time::{Instant, sleep_until};
use wmrw_shared::manifest::Session;
use wmrw_shared::text::counted;
use wmrw_shared::visit::Status;

use crate::run::Halt;
use crate::run::context::Context;
use crate::run::schedule::admission::{Admission, Applicant};
use crate::run::schedule::disk::Disk;
use crate::run::schedule::load::{Governor, Slot};
use crate::run::schedule::signals::Signals;
use crate::run::schedule::site::{Ending, Unwritten};
use crate::run::session::outcomes::Outcomes;
use crate::run::session::progress::Progress;
use crate::source::live::hosts::Hosts;
use crate::store::Writer;

const TICK: Duration = Duration::from_millis(50);
/// For looking at the opt-outs and the disk, and for showing progress.
const UPKEEP_INTERVAL: Duration = Duration::from_millis(250);
const MANIFEST_INTERVAL: Duration = Duration::from_secs(30);
/// An opt-out file may be unreadable for this long while someone saves it.
const EDITING_GRACE: Duration = Duration::from_secs(5);

/// A site whose addresses are known. It has not been contacted.
struct Scouted {
    place: u32,
    hosts: Hosts,
}

pub(crate) struct Scheduler<'a> {
    context: Arc<Context>,
    writer: &'a Writer,
    pub(crate) session: Session,
    pub(crate) outcomes: Outcomes,
    pub(crate) disk: Disk,
    pub(crate) progress: Progress,
    governor: Governor,
    admission: Admission<Scouted>,
    /// Sites go from `due` through `scouts` and, if they had to wait, `admitted` to `visits`.
    due: std::vec::IntoIter<u32>,
    scouts: JoinSet<(Applicant<Scouted>, Slot)>,
    admitted: VecDeque<Applicant<Scouted>>,
    visits: JoinSet<Result<Ending, Unwritten>>,
    /// Each task's site, and the addresses at which it counts.
    tasks: HashMap<task::Id, (u32, Vec<IpAddr>)>,
    sites_due: u64,
    halt: Option<Halt>,
    must_abort: bool,
    shortages_seen: u64,
    opt_outs_unreadable_since: Option<Instant>,
    last_upkeep: Instant,
    last_manifest: Instant,
}

impl<'a> Scheduler<'a> {
    pub(crate) fn new(
        context: Arc<Context>,
        writer: &'a Writer,
        session: Session,
        due: Vec<u32>,
    ) -> Self {
        Self {
            writer,
            outcomes: Outcomes::default(),
            disk: Disk::new(context.dir.archive()),
            progress: Progress::new(context.console.clone(), due.len()),
            governor: Governor::new(session.options.concurrency),
            admission: Admission::new(session.options.sites_per_address),
            sites_due: due.len() as u64,
            due: due.into_iter(),
            scouts: JoinSet::new(),
            admitted: VecDeque::new(),
            visits: JoinSet::new(),
            tasks: HashMap::new(),
            halt: None,
            must_abort: false,
            shortages_seen: 0,
            opt_outs_unreadable_since: None,
            last_upkeep: Instant::now(),
            last_manifest: Instant::now(),
            session,
            context,
        }
    }

    /// Runs until every due site has ended, or says why it stopped before.
    pub(crate) async fn run(&mut self, signals: &mut Signals) -> Option<Halt> {
        let mut next_tick = Instant::now() + TICK;
        while !self.must_abort {
            self.start_sites();
            let has_more = self.halt.is_none() && (self.due.len() + self.admitted.len() > 0);
            if self.scouts.is_empty() && self.visits.is_empty() && !has_more {
                break;
            }
            tokio::select! {
                biased;
                name = signals.next() => self.signalled(name),
                () = sleep_until(next_tick) => {
                    self.tick(next_tick.elapsed());
                    next_tick = Instant::now() + TICK;
                }
                Some(ended) = self.visits.join_next_with_id() => self.ended(ended),
                Some(scouted) = self.scouts.join_next_with_id() => self.scouted(scouted),
            }
        }
        self.scouts.shutdown().await;
        self.visits.shutdown().await;
        self.update_session();
        self.halt.take()
    }

    fn start_sites(&mut self) {
        let is_held = self.context.health.is_paused()
            || self.context.certificates.look_bad()
            || self.opt_outs_unreadable_since.is_some();
        while self.halt.is_none() && !is_held && self.due.len() + self.admitted.len() > 0 {
            let in_flight = self.governor.in_flight();
            if !self.disk.has_room_for(in_flight + 1) {
                if in_flight == 0 {
                    self.drain(Halt::Fault(self.disk.full()));
                }
                return;
            }
            let Some(slot) = self.governor.slot() else { return };
            if let Some(applicant) = self.admitted.pop_front() {
                self.visit(applicant, slot);
            } else if let Some(place) = self.due.next() {
                self.scout(place, slot);
            }
        }
    }

    fn scout(&mut self, place: u32, slot: Slot) {
        let context = self.context.clone();
        let task = self.scouts.spawn(async move {
            let site = &context.sites[place as usize];
            let mut hosts = Hosts::default();
            let is_opted_out = context.opt_outs.covers(&site.domain);
            let addresses = match site::status_without_contact(site, is_opted_out) {
                Some(_) => Vec::new(),
                None => hosts.scout(&site.domain, &context).await,
            };
            (Applicant { site: Scouted { place, hosts }, addresses }, slot)
        });
        self.tasks.insert(task.id(), (place, Vec::new()));
    }

    fn scouted(&mut self, result: Result<(task::Id, (Applicant<Scouted>, Slot)), JoinError>) {
        let (id, (applicant, slot)) = match result {
            Ok(scouted) => scouted,
            Err(error) => return self.crashed(error),
        };
        self.tasks.remove(&id);
        if self.halt.is_none()
            && let Some(applicant) = self.admission.apply(applicant)
        {
            self.visit(applicant, slot);
        }
    }

    fn visit(&mut self, applicant: Applicant<Scouted>, mut slot: Slot) {
        let Applicant { site: Scouted { place, hosts }, addresses } = applicant;
        let context = self.context.clone();
        let task = self.visits.spawn(async move {
            site::collect(&context, &context.sites[place as usize], hosts, &mut slot).await
        });
        self.tasks.insert(task.id(), (place, addresses));
    }

    fn ended(&mut self, result: Result<(task::Id, Result<Ending, Unwritten>), JoinError>) {
        let (id, ending) = match result {
            Ok(ended) => ended,
            Err(error) => return self.crashed(error),
        };
        let Some((_, addresses)) = self.tasks.remove(&id) else { return };
        self.admitted.extend(self.admission.release(&addresses));
        match ending {
            Ok(Ending::Recorded { status, stop }) => self.outcomes.add(status, stop),
            Ok(Ending::Unfinished) => {}
            Err(Unwritten(error)) => self.abort(Halt::Unwritten(error)),
        }
        if self.context.certificates.is_alarmed() {
            self.drain(Halt::certificates());
        }
    }

    /// A defect costs its site only.
    fn crashed(&mut self, error: JoinError) {
        let Some((place, addresses)) = self.tasks.remove(&error.id()) else { return };
        let Ok(panic) = error.try_into_panic() else { return };
        let message = (panic.downcast_ref::<String>().map(String::as_str))
            .or(panic.downcast_ref::<&str>().copied());
        let message = Some(message.unwrap_or("a defect in the fetcher").to_owned());
        let context = self.context.clone();
        let task = self.visits.spawn(async move {
            let site = &context.sites[place as usize];
            site::record_bare(&context, site, Status::CollectorError, message).await
        });
        self.tasks.insert(task.id(), (place, addresses));
    }

    fn signalled(&mut self, name: &'static str) {
        if self.halt.is_some() {
            self.abort(Halt::Aborted(name));
        } else {
            self.drain(Halt::Signal(name));
        }
    }

    /// Starts no further site, and lets those in flight finish.
    fn drain(&mut self, halt: Halt) {
        if self.halt.is_some() {
            return;
        }
        self.scouts.abort_all();
        self.context.drain();
        if !self.visits.is_empty() {
            self.context.console.say(format_args!(
                "stopping: letting {} in flight finish. Another signal stops at once, and leaves \
                 them interrupted.",
                counted(self.visits.len() as u64, "site")
            ));
        }
        self.halt = Some(halt);
    }

    fn abort(&mut self, halt: Halt) {
        self.halt = Some(halt);
        self.must_abort = true;
    }

    fn tick(&mut self, lag: Duration) {
        self.governor.tick(lag);
        if lag > (self.context.settings.conduct.limits.timeout / 2).max(Duration::from_secs(1)) {
            self.context.health.stalled();
        }
        if self.writer.has_failed() {
            self.abort(Halt::Unwritten(None));
        }
        if self.last_upkeep.elapsed() >= UPKEEP_INTERVAL {
            self.last_upkeep = Instant::now();
            self.upkeep();
        }
    }

    fn upkeep(&mut self) {
        let shortages = self.context.health.shortages();
        if std::mem::replace(&mut self.shortages_seen, shortages) < shortages {
            self.governor.shortage();
        }
        self.refresh_opt_outs();
        self.disk.measure(self.outcomes.total());
        let is_paused = self.context.health.is_paused();
        self.progress.show(self.outcomes.total(), self.governor.in_flight(), is_paused);
        let pauses_changed = self.session.pauses != self.context.health.pauses();
        if pauses_changed || self.last_manifest.elapsed() >= MANIFEST_INTERVAL {
            self.last_manifest = Instant::now();
            self.update_session();
            self.context.store.update(self.session.clone());
        }
    }

    /// No site is started while someone's opt-out cannot be read.
    fn refresh_opt_outs(&mut self) {
        let Err(error) = self.context.opt_outs.refresh() else {
            self.opt_outs_unreadable_since = None;
            return;
        };
        if self.opt_outs_unreadable_since.get_or_insert_with(Instant::now).elapsed() > EDITING_GRACE
        {
            self.drain(Halt::Fault(format!("an opt-out cannot be read: {error}")));
        }
    }

    fn update_session(&mut self) {
        self.outcomes.fill(&mut self.session.counts);
        self.session.remaining = self.sites_due - self.outcomes.total();
        self.session.event_loop_delay_ms = self.governor.timer_lag();
        self.session.pauses = self.context.health.pauses();
    }
}
