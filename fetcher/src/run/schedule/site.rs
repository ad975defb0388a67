//! One look at a site: the journal, the visit, the archive.

use std::io;
use std::pin::pin;
use std::time::Duration;

use tokio::time::timeout;
use wmrw_shared::base::time::Time;
use wmrw_shared::input::domain;
use wmrw_shared::input::site::Listed;
use wmrw_shared::model::response::Response;
use wmrw_shared::model::visit::{Status, Stop, Visit};
use wmrw_shared::store::archive::{Spool, SpoolHead, Step};

use super::agenda::SiteJob;
use super::memory::{Pass, Resuming};
use super::seats::Seat;
use crate::run::Context;
use crate::run::live::{Abandoned, Hosts, Live, Spooled};
use crate::run::politeness::was_refused;
use crate::store::Unwritten;
use crate::visit::make_visit;
use crate::{locked, plan};

pub(super) enum Ending {
    /// Its visit is in the archive.
    Recorded {
        status: Status,
        stop: Option<Stop>,
        started_at: Time,
        /// The wait after which another visit is welcome, if one is.
        rest: Option<Duration>,
    },
    Abandoned(SiteJob, Abandoned),
}

/// The status of a site that must not be contacted, or even looked up.
pub(crate) fn status_without_contact(name: &str, is_opted_out: bool) -> Option<Status> {
    if is_opted_out {
        Some(Status::Excluded)
    } else {
        (!domain::is_usable(name)).then_some(Status::InvalidDomain)
    }
}

pub(super) async fn collect(
    context: &Context,
    mut job: SiteJob,
    is_journalled: bool,
    hosts: Hosts,
    seat: &mut Seat,
) -> Result<Ending, Unwritten> {
    let site = context.sites.get(job.place);
    if let Some(status) = status_without_contact(site.domain, context.opt_outs.covers(site.domain))
    {
        return record_bare(context, site, status, None).await;
    }
    if !is_journalled {
        context.store.start(site.domain).await?;
    }
    #[cfg(debug_assertions)]
    assert!(
        std::env::var_os("WMRW_PANIC_ON").is_none_or(|domain| domain != *site.domain),
        "a defect was injected"
    );

    let (spool, mut visit, crawl_delay) = match visit(context, &mut job, hosts, seat).await {
        Ok(finished) => finished,
        Err(Abandoned::OptedOut) => {
            return record_bare(context, site, Status::Excluded, None).await;
        }
        Err(Abandoned::Write(error)) => return Err(error.into()),
        Err(abandoned) => return Ok(Ending::Abandoned(job, abandoned)),
    };
    if matches!(visit.stop, Some(Stop::RateLimitedStop | Stop::EdgeRefused | Stop::Declined)) {
        context.watch.with(|health, _| health.vouching.spare(site.domain));
    }
    visit.finished_at = Time::now();
    let is_welcome = visit.stop.is_none() && visit.counts.rate_limit_episodes == 0;
    record(context, &visit, spool, is_welcome.then_some(crawl_delay)).await
}

/// The finished visit with its spool and its last `Crawl-delay`. One that has to let go of its
/// memory goes on from its spool.
async fn visit(
    context: &Context,
    job: &mut SiteJob,
    mut hosts: Hosts,
    seat: &mut Seat,
) -> Result<(Spool, Visit, Duration), Abandoned> {
    let (site, crawler) = (context.sites.get(job.place), &context.settings.crawler);
    let mut observe = refusal_counter(context);
    loop {
        let turn = match job.is_spooled {
            true => tokio::select! {
                biased;
                () = context.opt_outs.covered(site.domain) => return Err(Abandoned::OptedOut),
                turn = take_a_turn(context, seat) => Some(turn),
                () = context.drained() => return Err(Abandoned::RunStopped),
            },
            false => None,
        };
        let (resuming, pass) = turn.unzip();
        let (spool, head, kept) =
            open_spool(context, site, job.is_spooled).map_err(Abandoned::Write)?;
        job.is_spooled = !kept.is_empty();
        tracing::debug!(look = ?job.look, kept_steps = kept.len(), "visiting");
        let visit = Visit {
            started_at: head.started_at,
            voided: job.voided.clone(),
            body_cap: Some(crawler.limits.body_cap),
            own_probes: crawler.codebook.own_probes(),
            ..new_visit(context, site, Status::Collected)
        };
        let planner = plan::planner(crawler, &head.salt, &context.earlier, site.domain);
        let live = Live::new(context, job, hosts, seat, pass.flatten());
        let mut source = Spooled::new(live, spool, kept, resuming);
        let result = tokio::select! {
            biased;
            () = context.opt_outs.covered(site.domain) => Err(Abandoned::OptedOut),
            result = make_visit(&*planner, &mut source, crawler, visit, &mut observe) => result,
        };
        if let Err(Abandoned::ShortOfMemory) = result {
            tracing::info!("set aside until there is memory");
            hosts = source.into_hosts();
            job.is_spooled = true;
            continue;
        }
        job.is_spooled = source.has_reached_the_site;
        return source.finish(result?);
    }
}

/// A visit that has to wait for memory does so without its seat.
async fn take_a_turn<'a>(
    context: &'a Context,
    seat: &mut Seat,
) -> (Resuming<'a>, Option<Pass<'a>>) {
    let mut turn = pin!(context.memory.resume());
    if let Ok(turn) = timeout(Duration::from_millis(100), &mut turn).await {
        return turn;
    }
    seat.leave();
    turn.await
}

/// The spool that a visit goes on from, with its steps, or else a new one.
#[expect(clippy::type_complexity)]
fn open_spool(
    context: &Context,
    site: Listed<'_>,
    is_spooled: bool,
) -> io::Result<(Spool, SpoolHead, Vec<(Step, Option<Response>)>)> {
    let (dir, compression) = (&context.dir, context.settings.compression);
    let resume = || tokio::task::block_in_place(|| Spool::resume(dir, site.domain, compression));
    if let Some(resumed) = is_spooled.then(resume).transpose()?.flatten() {
        return Ok(resumed);
    }
    let (domain, salt) = (site.domain.to_owned(), context.salt.clone());
    let head = SpoolHead { domain, started_at: Time::now(), salt };
    Ok((Spool::new(dir, &head, compression)?, head, Vec::new()))
}

/// Counts the site once, as soon as it is known whether it turns us away.
fn refusal_counter(context: &Context) -> impl FnMut(&Visit) {
    let mut is_counted = false;
    move |visit| {
        let Some(refused) = was_refused(visit).filter(|_| !is_counted) else { return };
        is_counted = true;
        if let Some(warning) = locked(&context.refusals).note(refused) {
            context.console.say(warning);
        }
    }
}

/// Records a visit that has nothing but its status.
pub(super) async fn record_bare(
    context: &Context,
    site: Listed<'_>,
    status: Status,
    error: Option<String>,
) -> Result<Ending, Unwritten> {
    if domain::is_usable(site.domain) {
        Spool::remove(&context.dir, site.domain)?;
    }
    let visit = Visit { error, ..new_visit(context, site, status) };
    record(context, &visit, Spool::in_memory(context.settings.compression), None).await
}

async fn record(
    context: &Context,
    visit: &Visit,
    spool: Spool,
    rest: Option<Duration>,
) -> Result<Ending, Unwritten> {
    context.store.append(spool.commit(visit)?).await?;
    let Visit { status, stop, started_at, counts, .. } = *visit;
    let requests = counts.wire_requests;
    tracing::info!(%status, stop = stop.map(|it| it.to_string()), requests, "archived");
    Ok(Ending::Recorded { status, stop, started_at, rest })
}

fn new_visit(context: &Context, site: Listed<'_>, status: Status) -> Visit {
    let crawler = &context.settings.crawler;
    Visit::new(crawler.profile, site.into(), status, &crawler.token, Time::now())
}
