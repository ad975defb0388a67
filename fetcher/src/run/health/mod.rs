//! Tells our own network's failures from a site's, and holds the run while ours last.

pub(crate) mod certificates;
pub(crate) mod traffic;

use std::io::ErrorKind;
use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::net::TcpStream;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout};
use wmrw_shared::manifest::Pause;
use wmrw_shared::time::Time;
use wmrw_shared::visit::Failure;

use crate::locked;
use crate::run::health::traffic::{Target, Traffic, Witnesses};
use crate::run::politeness::opt_outs::LiveOptOuts;
use crate::run::session::progress::Console;
use crate::source::live::{self, Dns, Doubt};

const CHECK_INTERVAL: Duration = Duration::from_secs(1);
/// How long a failure waits for the run's own traffic to show that the network is up.
const EVIDENCE_WAIT: Duration = Duration::from_secs(1);
/// For how many time-outs the run waits when it cannot tell an outage from a list of dead sites.
const PATIENCE_IN_DOUBT: u32 = 4;

/// Whose fault it was that nothing came back.
pub(crate) enum Silence {
    Ours,
    /// No site could be connected to meanwhile, as in an outage that ended before it was noticed.
    Shared,
    TheSites,
}

pub(crate) struct Health {
    dns: Dns,
    timeout: Duration,
    opt_outs: Arc<LiveOptOuts>,
    console: Console,
    state: Mutex<State>,
    /// One check at a time serves every failure that came before it.
    checking: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct State {
    /// When the last question that the resolver answered was put.
    resolver_seen: Option<Instant>,
    traffic: Traffic,
    /// When we were last known to be at fault.
    fault_ended: Option<Instant>,
    shortages: u64,
    pauses: Vec<Pause>,
}

impl State {
    fn is_paused(&self) -> bool {
        self.pauses.last().is_some_and(|pause| pause.ended_at.is_none())
    }
}

impl Health {
    pub(crate) fn new(
        dns: Dns,
        timeout: Duration,
        opt_outs: Arc<LiveOptOuts>,
        console: Console,
    ) -> Self {
        Self { dns, timeout, opt_outs, console, state: Mutex::default(), checking: <_>::default() }
    }

    /// Resolves `host`. A failure that is no answer stands only if it happens twice, with the
    /// resolver shown to be working before and after the second time.
    pub(crate) async fn look_up(&self, host: &str) -> Result<Vec<IpAddr>, Failure> {
        let mut resolver_was_sound = false;
        loop {
            let started = Instant::now();
            let failure = match self.dns.look_up(host).await {
                Ok(addresses) => return Ok(addresses),
                Err(failure) => failure,
            };
            match live::doubt(&failure) {
                None => return Err(failure),
                Some(Doubt::Exhaustion) => self.wait_out_shortage(&failure).await,
                Some(_) => {
                    self.wait_until_sound(None, Instant::now()).await;
                    if resolver_was_sound && locked(&self.state).fault_ended < Some(started) {
                        return Err(failure);
                    }
                    resolver_was_sound = true;
                }
            }
        }
    }

    /// Whose silence `domain` met in a hop begun at `started`. It returns once the network is up.
    pub(crate) async fn judge_silence(&self, domain: &str, started: Instant) -> Silence {
        let failed = Instant::now();
        locked(&self.state).traffic.met_silence(domain);
        while failed.elapsed() < EVIDENCE_WAIT && self.awaits_evidence(domain, failed) {
            sleep(EVIDENCE_WAIT / 20).await;
        }
        self.wait_until_sound(Some(domain), failed).await;
        let state = locked(&self.state);
        if state.fault_ended > Some(started) {
            Silence::Ours
        } else if state.traffic.silence_ended > Some(started) {
            Silence::Shared
        } else {
            Silence::TheSites
        }
    }

    fn awaits_evidence(&self, domain: &str, failed: Instant) -> bool {
        let state = locked(&self.state);
        state.traffic.network_seen < Some(failed) && state.traffic.others_are_unanswered(domain)
    }

    /// Waits until the resolver or, for a `domain`, the network has been seen to work `since`.
    async fn wait_until_sound(&self, domain: Option<&str>, since: Instant) {
        let is_sound = || {
            let state = locked(&self.state);
            let seen =
                if domain.is_some() { state.traffic.network_seen } else { state.resolver_seen };
            seen >= Some(since) && !state.is_paused()
        };
        if is_sound() {
            return;
        }
        let _turn = self.checking.lock().await;
        while !is_sound() {
            let began = Instant::now();
            match self.check(domain).await {
                Ok(()) => self.resume(began, domain.is_some()),
                Err(reason) => {
                    self.pause(reason);
                    sleep(CHECK_INTERVAL).await;
                }
            }
        }
    }

    async fn check(&self, domain: Option<&str>) -> Result<(), String> {
        self.dns.check().await.map_err(|failure| {
            format!("the resolver gives no answer ({}: {})", failure.code, failure.message)
        })?;
        let Some(domain) = domain else { return Ok(()) };
        let (witnesses, in_doubt_since) = {
            let traffic = &mut locked(&self.state).traffic;
            (traffic.witnesses(domain, |host| !self.opt_outs.covers(host)), traffic.in_doubt_since)
        };
        let Witnesses { addresses, are_conclusive } = witnesses;
        let is_certain =
            are_conclusive || !addresses.iter().any(|&address| live::has_route(address));
        let patience = PATIENCE_IN_DOUBT * self.timeout;
        let has_waited = in_doubt_since.is_some_and(|since| since.elapsed() > patience);
        if addresses.is_empty() || (has_waited && !is_certain) || self.knock(addresses).await {
            return Ok(());
        }
        locked(&self.state).traffic.in_doubt_since.get_or_insert_with(Instant::now);
        Err("no site can be connected to".to_owned())
    }

    /// Whether any of the addresses answers a TCP handshake. They get no request.
    async fn knock(&self, addresses: Vec<SocketAddr>) -> bool {
        let began = Instant::now();
        let knock = |address| timeout(self.timeout, TcpStream::connect(address));
        let mut knocks: JoinSet<_> = addresses.into_iter().map(knock).collect();
        while let Some(knock) = knocks.join_next().await {
            match knock {
                Ok(Ok(Ok(_))) => return true,
                Ok(Ok(Err(error))) if error.kind() == ErrorKind::ConnectionRefused => return true,
                _ if locked(&self.state).traffic.network_seen > Some(began) => return true,
                _ => {}
            }
        }
        false
    }

    fn pause(&self, reason: String) {
        let mut state = locked(&self.state);
        if !state.is_paused() {
            self.console.say(format_args!(
                "paused: {reason}. No site is blamed, and the run goes on when the network is back."
            ));
            state.pauses.push(Pause { started_at: Time::now(), ended_at: None, reason });
        }
    }

    fn resume(&self, check_began: Instant, covered_the_network: bool) {
        let mut state = locked(&self.state);
        state.resolver_seen = Some(check_began);
        if covered_the_network {
            state.traffic.see_network(check_began, Instant::now(), self.timeout);
        }
        if let Some(pause) = state.pauses.last_mut().filter(|pause| pause.ended_at.is_none()) {
            pause.ended_at = Some(Time::now());
            state.fault_ended = Some(Instant::now());
            self.console.say("resumed: the network is back.");
        }
    }

    pub(crate) fn connecting(&self, target: impl FnOnce() -> Target) {
        locked(&self.state).traffic.connecting(target);
    }

    pub(crate) fn connected(&self, target: Target, at: Instant) {
        locked(&self.state).traffic.connected(target, at, Instant::now(), self.timeout);
    }

    /// Gives the machine time to free what it has run out of.
    pub(crate) async fn wait_out_shortage(&self, failure: &Failure) {
        {
            let mut state = locked(&self.state);
            state.shortages += 1;
            state.fault_ended = Some(Instant::now());
            if state.shortages.is_power_of_two() && state.shortages.ilog2().is_multiple_of(10) {
                self.console.say(format_args!(
                    "warning: this machine is short of descriptors, ports or memory ({}). \
                     The requests are repeated, with fewer sites at once.",
                    failure.code
                ));
            }
        }
        sleep(CHECK_INTERVAL).await;
    }

    /// The process stood still for so long that the time-outs now due say nothing of any site.
    pub(crate) fn stalled(&self) {
        locked(&self.state).fault_ended = Some(Instant::now());
    }

    pub(crate) fn is_paused(&self) -> bool {
        locked(&self.state).is_paused()
    }

    pub(crate) fn shortages(&self) -> u64 {
        locked(&self.state).shortages
    }

    pub(crate) fn pauses(&self) -> Vec<Pause> {
        locked(&self.state).pauses.clone()
    }
}
