//! One site's way through a run: the journal, the visit, the archive.

use std::io;

use wmrw_shared::archive::Spool;
use wmrw_shared::domain;
use wmrw_shared::site::Site;
use wmrw_shared::time::Time;
use wmrw_shared::visit::{Status, Stop, Visit};

use crate::run::context::Context;
use crate::run::politeness::refusals;
use crate::run::schedule::load::Slot;
use crate::source::live::hosts::Hosts;
use crate::source::live::link::{Abandoned, Link};
use crate::store;
use crate::store::journal::Event;
use crate::visit::conduct_visit;
use crate::{locked, plan};

pub(crate) enum Ending {
    /// Its visit is in the archive.
    Recorded { status: Status, stop: Option<Stop> },
    /// The run stopped first. If no request had reached it, the next run starts it afresh.
    Unfinished,
}

/// The run cannot go on. Without an error, the writer has it.
pub(crate) struct Unwritten(pub(crate) Option<io::Error>);

impl From<store::Failed> for Unwritten {
    fn from(_: store::Failed) -> Self {
        Self(None)
    }
}

/// The status of a site that must not be contacted, or even looked up.
pub(crate) fn status_without_contact(site: &Site, is_opted_out: bool) -> Option<Status> {
    if is_opted_out {
        Some(Status::Excluded)
    } else {
        (!domain::is_usable(&site.domain)).then_some(Status::InvalidDomain)
    }
}

pub(crate) async fn collect(
    context: &Context,
    site: &Site,
    hosts: Hosts,
    slot: &mut Slot,
) -> Result<Ending, Unwritten> {
    let Context { settings, store, opt_outs, .. } = context;
    if let Some(status) = status_without_contact(site, opt_outs.covers(&site.domain)) {
        return record_bare(context, site, status, None).await;
    }
    store.journal(Event::Start, &site.domain).await?;
    #[cfg(debug_assertions)]
    assert!(
        std::env::var_os("WMRW_PANIC_ON").is_none_or(|domain| domain != *site.domain),
        "a defect was injected"
    );

    let visit = new_visit(context, site, Status::Collected);
    let mut spool = new_spool(context);
    let planner = plan::planner(&settings.conduct, &context.salt, &context.earlier, &site.domain);
    let mut link = Link::new(context, &site.domain, hosts, slot, &mut spool);
    let mut is_counted = false;
    let count_refusal = |visit: &Visit| {
        let Some(refused) = refusals::was_refused(visit).filter(|_| !is_counted) else { return };
        is_counted = true;
        if let Some(warning) = locked(&context.refusals).note(refused) {
            context.console.say(warning);
        }
    };
    let result = conduct_visit(&*planner, &mut link, &settings.conduct, visit, count_refusal).await;
    let was_reached = link.has_reached_the_site();
    drop(link);
    match result {
        Ok(mut visit) => {
            visit.finished_at = Time::now();
            record(context, &visit, spool).await
        }
        Err(Abandoned::OptedOut) => record_bare(context, site, Status::Excluded, None).await,
        Err(Abandoned::RunStopped) if was_reached => Ok(Ending::Unfinished),
        Err(Abandoned::RunStopped) => {
            store.journal(Event::Withdraw, &site.domain).await?;
            Ok(Ending::Unfinished)
        }
        Err(Abandoned::Write(error)) => Err(Unwritten(Some(error))),
    }
}

/// Records a visit that has nothing but its status.
pub(crate) async fn record_bare(
    context: &Context,
    site: &Site,
    status: Status,
    error: Option<String>,
) -> Result<Ending, Unwritten> {
    let visit = Visit { error, ..new_visit(context, site, status) };
    record(context, &visit, new_spool(context)).await
}

async fn record(context: &Context, visit: &Visit, spool: Spool) -> Result<Ending, Unwritten> {
    let site = spool.commit(visit).map_err(|error| Unwritten(Some(error)))?;
    context.store.append(site).await?;
    Ok(Ending::Recorded { status: visit.status, stop: visit.stop })
}

fn new_visit(context: &Context, site: &Site, status: Status) -> Visit {
    let conduct = &context.settings.conduct;
    Visit::new(conduct.profile, site.clone(), status, &conduct.token, Time::now())
}

fn new_spool(context: &Context) -> Spool {
    Spool::new(context.settings.compression, &context.dir.archive())
}
