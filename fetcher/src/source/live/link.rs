//! The real transport: it paces a hop, sends it, asks whose fault a failure is, and spools it.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use tokio::time::Instant;
use wmrw_shared::archive::{Exchange, Spool};
use wmrw_shared::response::Response;
use wmrw_shared::time::Time;
use wmrw_shared::visit::{AddressFallback, Failure, Hop, Phase, Wire};

use crate::millis;
use crate::plan::host_of;
use crate::run::context::Context;
use crate::run::health::Silence;
use crate::run::health::traffic::Target;
use crate::run::schedule::load::Slot;
use crate::source::live::hosts::Hosts;
use crate::source::live::{self, Attempt, Connection, Doubt, Received};
use crate::source::{Message, Sent, Source};

/// Enough for the usual chain: plain HTTP, HTTPS, and `www`.
const MAX_CONNECTIONS: usize = 3;

pub(crate) struct Link<'a> {
    context: &'a Context,
    domain: &'a str,
    hosts: Hosts,
    slot: &'a mut Slot,
    spool: &'a mut Spool,
    /// The most recently used is last.
    connections: Vec<Connection>,
    last_hop_ended: Option<Instant>,
    has_reached_the_site: bool,
    has_had_benefit_of_doubt: bool,
    /// Each site has one say on whether certificates verify.
    has_verified: bool,
    has_failed_to_verify: bool,
}

/// An attempt at one address, and when it ran.
struct Timed {
    attempt: Attempt,
    started_at: Time,
    started: Instant,
    elapsed: Duration,
}

impl<'a> Link<'a> {
    pub(crate) fn new(
        context: &'a Context,
        domain: &'a str,
        hosts: Hosts,
        slot: &'a mut Slot,
        spool: &'a mut Spool,
    ) -> Self {
        Self {
            context,
            domain,
            hosts,
            slot,
            spool,
            connections: Vec::new(),
            last_hop_ended: None,
            has_reached_the_site: false,
            has_had_benefit_of_doubt: false,
            has_verified: false,
            has_failed_to_verify: false,
        }
    }

    /// Whether any request may have arrived.
    pub(crate) fn has_reached_the_site(&self) -> bool {
        self.has_reached_the_site
    }

    /// `None` if the host opted out while the hop waited for its turn.
    async fn attempt(
        &mut self,
        message: &Message<'_>,
        address: SocketAddr,
        delay: Duration,
    ) -> Result<Option<Timed>, Abandoned> {
        let Context { settings, pacer, health, certificates, .. } = self.context;
        let host = host_of(message.url);
        let gap = settings.gap(address.ip()).max(delay);
        let capped = Some(address.ip()).filter(|&ip| settings.caps(ip));
        let turn = pacer.turn(host, capped, self.last_hop_ended, gap).await;
        if self.is_opted_out(self.domain) {
            return Err(Abandoned::OptedOut);
        }
        if self.is_opted_out(host) {
            return Ok(None);
        }

        let origin = message.url.origin();
        let open = self.connections.iter().position(|open| open.serves(&origin, address));
        let target = || Target::new(self.domain, host, address, &settings.guard);
        let mut connection = match open {
            Some(place) => self.connections.remove(place),
            None => {
                health.connecting(target);
                if self.connections.len() == MAX_CONNECTIONS {
                    self.connections.remove(0);
                }
                Connection::new(message.url, address, &self.context.tls)
            }
        };
        let limits = &settings.conduct.limits;
        let (started_at, started) = (Time::now(), Instant::now());
        let attempt = connection.send(message, limits.body_cap, limits.timeout).await;
        let elapsed = started.elapsed();
        self.last_hop_ended = Some(Instant::now());
        drop(turn);

        if let Some(at) = attempt.connected {
            health.connected(target(), at);
            if message.url.scheme() == "https" && !std::mem::replace(&mut self.has_verified, true) {
                certificates.verified();
            }
        }
        match &attempt.failure {
            Some(failure) => self.has_reached_the_site |= failure.phase >= Phase::Headers,
            None => {
                self.has_reached_the_site = true;
                self.connections.push(connection);
            }
        }
        Ok(Some(Timed { attempt, started_at, started, elapsed }))
    }

    /// Whether the failure is ours. If so, this returns once the hop can be sent again.
    async fn is_ours(
        &mut self,
        failure: &Failure,
        address: SocketAddr,
        started: Instant,
    ) -> Result<bool, Abandoned> {
        let Context { health, certificates, has_ipv6, .. } = self.context;
        // While the network is known to be down, even a reset may be a router's.
        match live::doubt(failure).or(health.is_paused().then_some(Doubt::Network)) {
            // The manifest says that such a site was out of reach, and waiting would not help.
            _ if address.is_ipv6() && !address.ip().is_loopback() && !has_ipv6 => Ok(false),
            Some(Doubt::Exhaustion) => {
                self.connections.clear();
                self.unless_draining(health.wait_out_shortage(failure)).await?;
                Ok(true)
            }
            Some(Doubt::Network) => {
                Ok(match self.unless_draining(health.judge_silence(self.domain, started)).await? {
                    Silence::Ours => true,
                    // Once only, or sites that are dead together would never finish.
                    Silence::Shared if failure.phase < Phase::Headers => {
                        !std::mem::replace(&mut self.has_had_benefit_of_doubt, true)
                    }
                    Silence::Shared | Silence::TheSites => false,
                })
            }
            Some(Doubt::Certificate) if !self.has_failed_to_verify => {
                self.has_failed_to_verify = true;
                // Other sites must be able to start, since they supply the evidence.
                match self.slot.lend_while(certificates.failure_stands()).await {
                    true => Ok(false),
                    false => Err(Abandoned::RunStopped),
                }
            }
            _ => Ok(false),
        }
    }

    /// A site that has seen no request need not hold up a run that is paused and told to stop.
    async fn unless_draining<T>(&self, wait: impl Future<Output = T>) -> Result<T, Abandoned> {
        tokio::select! {
            result = wait => Ok(result),
            () = self.context.drained_while_paused(), if !self.has_reached_the_site => {
                Err(Abandoned::RunStopped)
            }
        }
    }

    /// Spools the response, and adds its facts to the hop.
    fn keep(
        &mut self,
        message: &Message<'_>,
        received: Received,
        hop: &mut Hop,
    ) -> Result<Response, Abandoned> {
        let Received { response, ttfb, tls_protocol, certificate_sha256, cookie_names } = received;
        let exchange = Exchange {
            url: message.url,
            started_at: hop.started_at,
            remote_ip: hop.remote_ip,
            method: message.method,
            request_headers: message.headers,
            response: &response,
        };
        let names: Vec<_> = cookie_names.iter().map(String::as_str).collect();
        hop.wire = Some(Wire {
            record_id: self.spool.add(&exchange).map_err(Abandoned::Write)?,
            tls_protocol: tls_protocol.map(String::from),
            certificate_sha256,
            ttfb_ms: millis(ttfb),
            set_cookie_count: names.len() as u32,
            bot_managers: self.context.settings.conduct.codebook.bot_managers(&names),
        });
        hop.status = hop.error.is_none().then_some(response.status);
        hop.location = response.headers.first("location").map(|location| {
            wmrw_shared::text::head(&location, crate::plan::MAX_URL_BYTES).to_owned()
        });
        Ok(response)
    }
}

impl Source for Link<'_> {
    type Abandoned = Abandoned;

    async fn send(&mut self, message: &Message<'_>) -> Result<Sent, Abandoned> {
        if let Some(ended) = self.last_hop_ended.filter(|_| !message.retry_after.is_zero()) {
            tokio::time::sleep_until(ended + message.retry_after).await;
        }
        let delay = message.crawl_delay;
        let host = host_of(message.url);
        let (started_at, started) = (Time::now(), Instant::now());
        let addresses = match self.hosts.resolve(host, self.context).await {
            Ok(addresses) => addresses,
            Err(unresolved) => {
                let (ip, failure) = (unresolved.blocked, Some(unresolved.failure));
                return Ok(Sent::Done(
                    hop(message, started_at, started.elapsed(), ip, failure),
                    None,
                ));
            }
        };
        let port = message.url.port_or_known_default().unwrap_or_default();
        let mut fallbacks = Vec::new();
        let (mut first_started_at, mut wire_ms) = (None, 0);
        loop {
            let ip = addresses[fallbacks.len()];
            let address = self.context.settings.guard.socket(ip, port);
            let Some(Timed { attempt, started_at, started, elapsed }) =
                self.attempt(message, address, delay).await?
            else {
                return Ok(Sent::OptedOut);
            };
            let mut hop = hop(message, started_at, elapsed, Some(ip), attempt.failure);
            let response = match attempt.received {
                Some(received) => Some(self.keep(message, received, &mut hop)?),
                None => None,
            };
            if let Some(failure) = &hop.error
                && self.is_ours(failure, address, started).await?
            {
                return Ok(Sent::Voided(hop));
            }
            wire_ms += hop.elapsed_ms;
            (hop.started_at, hop.elapsed_ms) =
                (*first_started_at.get_or_insert(started_at), wire_ms);
            match hop.error.as_ref().filter(|failure| failure.phase == Phase::Connect) {
                Some(failure) if fallbacks.len() + 1 < addresses.len() => {
                    fallbacks.push(AddressFallback { remote_ip: ip, code: failure.code.clone() });
                    continue;
                }
                Some(_) => {}
                None => self.hosts.pin(host, ip),
            }
            hop.address_fallbacks = fallbacks;
            let response = response.filter(|_| hop.error.is_none());
            return Ok(Sent::Done(hop, response));
        }
    }

    fn is_opted_out(&self, host: &str) -> bool {
        self.context.opt_outs.covers(host)
    }

    fn forget_failed_names(&mut self) {
        self.hosts.forget_failures();
    }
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

/// A hop as far as it is known without a response.
fn hop(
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
