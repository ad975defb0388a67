//! The live web as a run's source.
//!
//! For each hop, [`Live`] waits for its turn (`waiting`), sends it (`sending`), and asks whose doing
//! the outcome was (`judging`). A chain that lacks an issuer is completed on the way (`repairing`).
//! [`Spooled`] writes it down, and gives a cut visit its hops back.

mod hosts;
mod issuer_download;
mod judging;
mod repairing;
mod sending;
mod spooled;
mod waiting;

use std::time::Duration;

use tokio::time::Instant;
use wmrw_shared::base::time::Time;
use wmrw_shared::model::visit::{AddressFallback, Hop, Phase};

use self::hosts::Unresolved;
pub(super) use self::hosts::{Hosts, MAX_ADDRESSES};
use self::judging::Unjudged;
pub(super) use self::repairing::IssuerDownloads;
use self::sending::Reached;
pub(super) use self::spooled::Spooled;
use crate::millis;
use crate::plan::{host_of, wait_asked_by};
use crate::run::{Attribution, Context, Look, Pass, Seat, SiteJob, Span};
use crate::source::live::Clients;
use crate::source::live::connection::Connection;
use crate::source::{Message, Sent, Source};
use crate::store::journal::Withheld;

/// Why a visit ends without a result.
#[derive(Debug)]
pub(crate) enum Abandoned {
    /// The site opted out while we were there.
    OptedOut,
    /// The run is stopping, and the visit cannot be finished truthfully or soon.
    RunStopped,
    /// The first attempt to reach the site failed, in this span. It gets a second look.
    FirstLook(Box<Hop>, Span),
    /// A name has the address 0.0.0.0, which only the whole list can tell from a filter.
    NullAddress,
    /// One hop has been voided too often, and the visit should go on when the rest are done.
    Unsteady,
    /// Our side keeps us from the site.
    Withheld(Withheld),
    /// The visit has let go of what it held, and goes on from its spool when there is room.
    ShortOfMemory,
    /// The evidence could not be written.
    Write(std::io::Error),
}

pub(crate) struct Live<'a> {
    context: &'a Context,
    /// The site's position in the sample.
    place: u32,
    look: Look,
    domain: &'a str,
    hosts: Hosts,
    seat: &'a mut Seat,
    clients: Clients,
    /// The most recently used is last.
    connections: Vec<Connection>,
    last_hop_ended: Option<Instant>,
    /// A wait before the next hop that the follower does not know of.
    owed: Duration,
    /// The `Crawl-delay` of the latest hop.
    crawl_delay: Duration,
    /// The time of the site's quickest answer.
    quickest: Option<Duration>,
    has_reached_the_site: bool,
    /// What the present hop's voided attempts weigh.
    setbacks: u32,
    /// The family of an address that we could not try for the site's sake.
    missing_family: Option<Withheld>,
    /// Those of the cookies that were set since they were last taken.
    cookie_values: Vec<Vec<u8>>,
    pass: Option<Pass<'a>>,
    /// Whether the visit could go on from its spool at the present hop.
    may_be_set_aside: bool,
}

impl<'a> Live<'a> {
    pub(crate) fn new(
        context: &'a Context,
        job: &SiteJob,
        hosts: Hosts,
        seat: &'a mut Seat,
        pass: Option<Pass<'a>>,
    ) -> Self {
        Self {
            context,
            place: job.place,
            look: job.look,
            domain: context.sites.domain(job.place),
            hosts,
            seat,
            clients: Clients::default(),
            connections: Vec::new(),
            // A request may have been in flight until a moment ago.
            last_hop_ended: (job.is_spooled || job.rest.is_some()).then(Instant::now),
            owed: job.rest.unwrap_or_default(),
            crawl_delay: Duration::ZERO,
            quickest: None,
            has_reached_the_site: job.is_spooled,
            setbacks: 0,
            missing_family: None,
            cookie_values: Vec::new(),
            pass,
            may_be_set_aside: false,
        }
    }

    /// Whether a failure now would only end the first look.
    fn is_on_first_look(&self) -> bool {
        self.look == Look::First && !self.has_reached_the_site
    }

    async fn try_addresses(&mut self, message: &Message<'_>) -> Result<Sent, Abandoned> {
        let (name, is_https) = (host_of(message.url), message.url.scheme() == "https");
        let host =
            unless_stopped(self.context, self.hosts.resolve(name, true, self.context)).await?;
        let mut addresses = match host.addresses {
            Ok(addresses) => addresses,
            Err(unresolved) => return self.unresolved(message, *unresolved, host.unproven).await,
        };
        // The attempts at addresses that could not be connected to.
        let (mut failed, mut next) = (Vec::<Hop>::new(), 0);
        while let Some(&ip) = addresses.get(next) {
            let unjudged = match self.reach(message, ip, host.unproven).await? {
                Reached::Unjudged(unjudged) => unjudged,
                Reached::Void(unjudged) => return self.void(unjudged),
                Reached::OptedOut => return Ok(Sent::OptedOut),
            };
            if self.judge(&unjudged, is_https).await? == Attribution::Void {
                return self.void(unjudged);
            }
            let Unjudged { hop, response, .. } = unjudged;
            let Some(failure) = hop.error.as_ref().filter(|it| it.phase == Phase::Connect) else {
                self.hosts.pin(name, ip);
                return Ok(Sent::Done(after(failed, hop), response));
            };
            match self.family_missing_for(ip, failure).await {
                Some(withheld) => self.missing_family = Some(withheld),
                None => failed.push(hop),
            }
            next += 1;
            if next == addresses.len() {
                addresses.extend(
                    unless_stopped(self.context, self.hosts.add_ipv6(name, self.context)).await?,
                );
            }
        }
        match failed.pop() {
            Some(last) => Ok(Sent::Done(after(failed, last), None)),
            None => Err(Abandoned::Withheld(self.missing_family.unwrap_or(Withheld::NoIpv6))),
        }
    }

    /// What came may not be the site's, so it is not archived. It may be, so a wait in it is kept.
    fn void(&mut self, Unjudged { hop, response, .. }: Unjudged) -> Result<Sent, Abandoned> {
        let wait = response.and_then(|response| wait_asked_by(&response, hop.started_at));
        if wait > self.context.settings.crawler.limits.max_retry_after {
            return Err(Abandoned::Withheld(Withheld::Unsteady));
        }
        self.owed = wait.unwrap_or_default();
        Ok(Sent::Voided(Hop { wire: None, ..hop }))
    }

    async fn unresolved(
        &mut self,
        message: &Message<'_>,
        unresolved: Unresolved,
        lookup: Option<Span>,
    ) -> Result<Sent, Abandoned> {
        let hop = Hop {
            elapsed_ms: lookup.map_or(0, |span| millis(span.ended - span.began)),
            remote_ip: unresolved.blocked,
            error: Some(unresolved.failure),
            ..Hop::new(message.url.as_str(), Time::now())
        };
        // An address that the site itself gave needs no witness.
        let Some(span) = lookup else { return Ok(Sent::Done(hop, None)) };
        let unjudged = Unjudged { hop, response: None, span, began: span.began };
        Ok(match self.judge(&unjudged, false).await? {
            Attribution::Stands => Sent::Done(unjudged.hop, None),
            Attribution::Void => Sent::Voided(unjudged.hop),
        })
    }
}

impl Source for Live<'_> {
    type Abandoned = Abandoned;

    async fn send(&mut self, message: &Message<'_>) -> Result<Sent, Abandoned> {
        self.lacks_memory()?;
        if self.setbacks > 0 {
            self.recover().await?;
        }
        self.wait_for_the_site(message).await?;
        if message.url.scheme() != "https" {
            // No certificate will show that the address is the site's.
            self.wait_for_calm().await?;
            let watch = &self.context.watch;
            self.hosts.forget_unproven(|it| {
                watch.with(|health, _| health.vouching.may_be_forged(it.began))
            });
        }
        let sent = self.try_addresses(message).await?;
        if !matches!(sent, Sent::Voided(_)) {
            self.setbacks = 0;
        }
        if let Sent::Done(hop, _) = &sent {
            self.clients.take_in(message.url, hop);
        }
        Ok(sent)
    }

    fn has_another_client(&self) -> bool {
        self.clients.has_one_on_trial()
    }

    fn is_opted_out(&self, host: &str) -> bool {
        self.context.opt_outs.covers(host)
    }

    fn forget_failed_names(&mut self) {
        self.hosts.forget_failures();
    }
}

/// A wait for the network need not hold up a run that is paused and told to stop.
async fn unless_stopped<T>(
    context: &Context,
    wait: impl Future<Output = T>,
) -> Result<T, Abandoned> {
    tokio::select! {
        biased;
        done = wait => Ok(done),
        () = context.drained_while_paused() => Err(Abandoned::RunStopped),
    }
}

/// The hop whose `last` attempt came after others had `failed`.
fn after(failed: Vec<Hop>, mut last: Hop) -> Hop {
    last.started_at = failed.first().map_or(last.started_at, |first| first.started_at);
    for hop in failed {
        last.elapsed_ms += hop.elapsed_ms;
        let fallback = hop.remote_ip.zip(hop.error);
        (last.address_fallbacks)
            .extend(fallback.map(|(remote_ip, it)| AddressFallback { remote_ip, code: it.code }));
    }
    last
}
