//! Starts sites as the network, their addresses, memory and the disk allow, and sees each to its end.
//!
//! A site goes from the `agenda` to a scout, which looks it up, and then to its visit in `site`.
//! It needs one of the `seats` for both. `upkeep` is what happens between.

mod admission;
mod agenda;
mod disk;
mod machine;
mod memory;
mod seats;
mod site;
mod stop_signals;
mod upkeep;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use tokio::task::{self, JoinError, JoinSet};
use tokio::time::{Instant, sleep_until};
use tracing::Instrument;
use wmrw_shared::base::text::counted;
use wmrw_shared::model::visit::Status;
use wmrw_shared::store::manifest::Session;

pub(crate) use self::agenda::{Agenda, Look, SiteJob};
pub(super) use self::disk::Disk;
pub(crate) use self::machine::runtime;
pub(super) use self::machine::sites_that_fit;
pub(crate) use self::memory::{Memory, Pass, Resuming};
pub(crate) use self::seats::Seat;
use self::seats::{Seats, Waiter};
use self::site::Ending;
pub(crate) use self::site::status_without_contact;
pub(super) use self::stop_signals::StopSignals;
use self::upkeep::Upkeep;
use super::session::{Outcomes, Progress, WithheldSites};
use super::{Context, Halt};
use crate::run::live::{Abandoned, Hosts};
use crate::store::journal::Withheld;
use crate::store::{Unwritten, Writer};

const TICK: Duration = Duration::from_millis(50);

type Scouted = (Waiter, Vec<IpAddr>, Seat);

pub(super) struct Scheduler<'a> {
    context: Arc<Context>,
    writer: &'a Writer,
    pub(super) session: Session,
    pub(super) outcomes: Outcomes,
    pub(super) withheld: WithheldSites,
    pub(super) disk: Disk,
    pub(super) progress: Progress,
    agenda: Agenda,
    seats: Arc<Seats>,
    /// The most visits under way, those without a seat included.
    most_visits: usize,
    scouts: JoinSet<Scouted>,
    visits: JoinSet<Result<Ending, Unwritten>>,
    /// Each task's site and look.
    tasks: HashMap<task::Id, (u32, Look)>,
    /// The sites that have been started, and have no record yet.
    started: BTreeSet<u32>,
    /// Sites that have their start in the journal and no visit under way, and whether a request
    /// has reached them.
    set_aside: HashMap<u32, bool>,
    sites_due: u64,
    halt: Option<Halt>,
    must_abort: bool,
    upkeep: Upkeep,
}

impl<'a> Scheduler<'a> {
    pub(super) fn new(
        context: Arc<Context>,
        writer: &'a Writer,
        session: Session,
        due: Vec<u32>,
        spooled: HashSet<u32>,
        most_visits: usize,
    ) -> Self {
        let limits = &context.settings.crawler.limits;
        let window = context.watch.with(|health, _| health.load.window());
        Self {
            writer,
            outcomes: Outcomes::default(),
            withheld: WithheldSites::default(),
            disk: Disk::new(&context.dir, &context.settings.crawler),
            progress: Progress::new(context.console.clone()),
            sites_due: due.len() as u64,
            agenda: Agenda::new(due, spooled, limits.timeout),
            seats: Seats::new(window, limits.sites_per_address),
            most_visits,
            scouts: JoinSet::new(),
            visits: JoinSet::new(),
            tasks: HashMap::new(),
            started: BTreeSet::new(),
            set_aside: HashMap::new(),
            halt: None,
            must_abort: false,
            upkeep: Upkeep::new(),
            session,
            context,
        }
    }

    /// Runs until every due site has ended, or says why it stopped before.
    pub(super) async fn run(&mut self, stop_signals: &mut StopSignals) -> Option<Halt> {
        let mut next_tick = Instant::now() + TICK;
        let seats = self.seats.clone();
        while !self.must_abort {
            self.start_sites();
            if self.tasks.is_empty() && (self.halt.is_some() || self.agenda.is_done()) {
                break;
            }
            tokio::select! {
                biased;
                name = stop_signals.next() => self.signalled(name),
                () = sleep_until(next_tick) => {
                    self.tick(next_tick.elapsed());
                    next_tick = Instant::now() + TICK;
                }
                Some(ended) = self.visits.join_next_with_id() => self.ended(ended),
                Some(scouted) = self.scouts.join_next_with_id() => self.scouted(scouted),
                () = seats.changed.notified() => {}
            }
        }
        self.scouts.shutdown().await;
        self.visits.shutdown().await;
        for (&place, _) in self.set_aside.iter().filter(|&(_, &was_reached)| !was_reached) {
            self.context.store.withdraw(self.context.sites.domain(place), None);
        }
        self.update_session();
        self.session.bottleneck = None;
        self.halt.take().or_else(|| self.withheld.fault().map(Halt::Fault))
    }

    fn start_sites(&mut self) {
        let context = self.context.clone();
        self.seats.set_limit(context.watch.with(|health, _| health.load.window()));
        loop {
            let may_start = self.may_start();
            let takes_new = may_start
                && self.seats.have_a_vacancy()
                && context.watch.with(|health, now| health.admits_a_site(now));
            if let Some((waiter, seat)) = self.seats.next(takes_new) {
                self.seat(waiter, seat);
            } else if may_start
                && !self.seats.are_full()
                && let Some(job) = context.watch.with(|health, now| self.agenda.next(health, now))
            {
                self.scout(job);
            } else {
                return;
            }
        }
    }

    fn may_start(&mut self) -> bool {
        if self.halt.is_some() || self.upkeep.lacks_opt_outs() || self.agenda.is_done() {
            return false;
        }
        let has_room = self.disk.has_room_for(self.tasks.len() + 1);
        if !has_room && self.tasks.is_empty() {
            self.drain(Halt::Fault(self.disk.full()));
        }
        has_room && self.tasks.len() < self.most_visits && !self.context.memory.is_wanted()
    }

    fn scout(&mut self, job: SiteJob) {
        let (context, seat, key) = (self.context.clone(), self.seats.take(), (job.place, job.look));
        let task = self.scouts.spawn(async move {
            let domain = context.sites.domain(job.place);
            let mut hosts = Hosts::default();
            let is_opted_out = context.opt_outs.covers(domain);
            let is_first = job.look == Look::First && !job.is_spooled;
            let addresses = match status_without_contact(domain, is_opted_out) {
                Some(_) => Vec::new(),
                None => hosts.scout(domain, is_first, &context).await,
            };
            (Waiter::New(Box::new((job, hosts))), addresses, seat)
        });
        self.tasks.insert(task.id(), key);
    }

    fn scouted(&mut self, result: Result<(task::Id, Scouted), JoinError>) {
        let (id, (site, addresses, seat)) = match result {
            Ok(scouted) => scouted,
            Err(error) => return self.crashed(error),
        };
        self.tasks.remove(&id);
        if let Some((site, seat)) = self.seats.admit(site, addresses, seat) {
            self.seat(site, seat);
        }
    }

    fn seat(&mut self, waiter: Waiter, mut seat: Seat) {
        let (job, hosts) = match waiter {
            Waiter::Back(site) => return drop(site.send(seat)),
            Waiter::New(_) if self.halt.is_some() => return,
            Waiter::New(scouted) => *scouted,
        };
        let (context, key) = (self.context.clone(), (job.place, job.look));
        self.started.insert(job.place);
        let is_journalled = self.set_aside.remove(&job.place).is_some();
        let span = tracing::info_span!("site", domain = context.sites.domain(job.place));
        let visit =
            async move { site::collect(&context, job, is_journalled, hosts, &mut seat).await };
        self.tasks.insert(self.visits.spawn(visit.instrument(span)).id(), key);
    }

    fn ended(&mut self, result: Result<(task::Id, Result<Ending, Unwritten>), JoinError>) {
        let (id, ending) = match result {
            Ok(ended) => ended,
            Err(error) => return self.crashed(error),
        };
        let Some((place, look)) = self.tasks.remove(&id) else { return };
        self.agenda.ended(look);
        match ending {
            Ok(Ending::Recorded { status, stop, started_at, rest }) => {
                self.started.remove(&place);
                self.outcomes.add(status, stop);
                // That visit was an earlier run's, and this run owes the site one of its own.
                let interval = self.context.settings.crawler.limits.revisit_after;
                let is_owed =
                    interval == Some(Duration::ZERO) && started_at < self.session.started_at;
                if let Some(rest) = rest.filter(|_| is_owed) {
                    self.sites_due += 1;
                    self.agenda.revisit(place, rest);
                }
            }
            Ok(Ending::Abandoned(job, why)) => self.abandoned(job, why),
            Err(Unwritten(error)) => self.abort(Halt::Unwritten(error)),
        }
    }

    fn abandoned(&mut self, job: SiteJob, why: Abandoned) {
        let (context, place) = (self.context.clone(), job.place);
        let domain = context.sites.domain(place);
        self.set_aside.insert(place, job.is_spooled);
        let withheld = match why {
            Abandoned::FirstLook(hop, span) => {
                let failure = hop.error.as_ref().map(|failure| &failure.code);
                tracing::info!(domain, failure, "not reached, so it gets a second look");
                return self.agenda.look_again(job, *hop, span);
            }
            Abandoned::NullAddress => return self.agenda.put_off(job),
            Abandoned::Unsteady if self.agenda.postpone(job) => return,
            Abandoned::Unsteady => Withheld::Unsteady,
            Abandoned::Withheld(withheld) => withheld,
            Abandoned::RunStopped
            | Abandoned::ShortOfMemory
            | Abandoned::OptedOut
            | Abandoned::Write(_) => return,
        };
        tracing::info!(domain, ?withheld, "left to do");
        self.set_aside.remove(&place);
        self.started.remove(&place);
        self.withheld.add(withheld);
        context.store.withdraw(domain, Some(withheld));
    }

    /// A defect costs its site only.
    fn crashed(&mut self, error: JoinError) {
        let Some((place, look)) = self.tasks.remove(&error.id()) else { return };
        let Ok(panic) = error.try_into_panic() else { return };
        let message = (panic.downcast_ref::<String>().map(String::as_str))
            .or(panic.downcast_ref::<&str>().copied());
        let message = Some(message.unwrap_or("a defect in the fetcher").to_owned());
        let context = self.context.clone();
        let task = self.visits.spawn(async move {
            site::record_bare(&context, context.sites.get(place), Status::CollectorError, message)
                .await
        });
        self.tasks.insert(task.id(), (place, look));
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
        self.context.is_draining.send_replace(true);
        if !self.visits.is_empty() {
            self.context.console.say(format_args!(
                "stopping: letting {} in flight finish. Another signal stops at once, and the \
                 next run goes on with them.",
                counted(self.visits.len() as u64, "site")
            ));
        }
        self.halt = Some(halt);
    }

    fn abort(&mut self, halt: Halt) {
        self.halt = Some(halt);
        self.must_abort = true;
    }
}
