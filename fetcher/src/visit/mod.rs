//! One visit: a planner names requests, and the follower takes each to its end over a transport.

mod follow;
mod rate_limit;
mod redirect;
#[cfg(test)]
mod tests;

use std::net::IpAddr;
use std::time::Duration;

use wmrw_shared::response::Response;
use wmrw_shared::time::Time;
use wmrw_shared::visit::{Failure, Hop, Visit};

use self::follow::Follower;
use crate::millis;
use crate::plan::Conduct;
use crate::plan::Planner;
use crate::source::live::Message;

/// Carries single hops to a site, politely.
pub(crate) trait Transport {
    /// Sends one request, once the gap or the longer `delay` has passed since the last.
    async fn send(&mut self, message: &Message<'_>, delay: Duration) -> Result<Sent, Abandoned>;

    /// Waits until `wait` has passed since the last hop.
    async fn hold(&mut self, wait: Duration);

    fn is_opted_out(&self, host: &str) -> bool;

    /// Lets the next hop ask again about names that did not resolve.
    fn forget_failed_names(&mut self);
}

/// What became of one hop.
pub(crate) enum Sent {
    /// The site's answer or failure. The response is there only if the hop did not fail.
    Done(Hop, Option<Response>),
    /// It failed through our own fault, which has passed. It is to be sent again.
    Voided(Hop),
    /// It was not sent, because its host has just opted out.
    OptedOut,
}

/// Why a visit ends without a result.
#[derive(Debug)]
pub(crate) enum Abandoned {
    /// The site opted out while we were there.
    OptedOut,
    /// The run is stopping, and the visit cannot be finished truthfully.
    RunStopped,
    /// The evidence could not be written.
    Write(std::io::Error),
}

/// Sends what the planner asks for, until it stops. `observe` sees the visit after each request.
pub(crate) async fn conduct_visit(
    planner: &mut dyn Planner,
    transport: &mut impl Transport,
    conduct: &Conduct,
    visit: &mut Visit,
    mut observe: impl FnMut(&Visit),
) -> Result<(), Abandoned> {
    let mut follower = Follower::new(transport, conduct);
    while let Some(ask) = planner.next(visit) {
        if let Some(answer) = follower.fetch(&ask, visit).await? {
            planner.answered(&ask, &answer, visit);
            observe(visit);
        }
    }
    Ok(())
}

/// A hop as far as it is known without a response.
pub(crate) fn hop(
    message: &Message<'_>,
    started_at: Time,
    elapsed: Duration,
    remote_ip: Option<IpAddr>,
    error: Option<Failure>,
) -> Hop {
    Hop {
        url: message.url.as_str().to_owned(),
        started_at,
        elapsed_ms: millis(elapsed),
        status: None,
        location: None,
        remote_ip,
        error,
        retried: false,
        address_fallbacks: Vec::new(),
        wire: None,
    }
}
