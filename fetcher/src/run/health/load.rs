//! How many sites our side takes at once, and whether a time-out came from taking too many.

use std::f64::consts::LN_2;
use std::time::Duration;

use wmrw_shared::model::profile::Limits;
use wmrw_shared::model::visit::Phase;
use wmrw_shared::store::manifest::Bottleneck;

use super::bandwidth::Bandwidth;
use super::window::Window;
use super::{At, Attribution};

/// Sites at once, at the start and after a pause.
const FIRST_WINDOW: f64 = 32.0;
/// Timer lag above this means that the machine is behind.
const TOLERABLE_LAG: Duration = Duration::from_millis(200);
/// Lag that so few sites do not cure is not theirs.
const FEWEST_UNDER_LAG: usize = 64;
/// Strain is seen tick by tick, and lasts this long after the last.
const LINGERING: Duration = Duration::from_millis(200);

pub(crate) struct Load {
    timeout: Duration,
    window: Window,
    /// The shortest time in which the window doubles, and the growth that this allows now.
    doubling: Duration,
    allowance: f64,
    ticked_at: At,
    narrowest: Bottleneck,
    in_flight: usize,
    pub(super) bandwidth: Bandwidth,
    /// When the link was last seen full, or the process stood still.
    strained_at: Option<At>,
    crowded_since: Option<At>,
    busy_at: At,
    /// Until when the link, and new connections, are known to be a narrow part.
    link_is_narrow_until: At,
    connections_are_narrow_until: At,
}

impl Load {
    pub(super) fn new(limits: &Limits) -> Self {
        let timeout = limits.timeout;
        Self {
            timeout,
            // A visit opens with small files, and shows its weight only some gaps later.
            doubling: 2 * limits.gap,
            allowance: 0.0,
            ticked_at: At::ZERO,
            window: Window::new(FIRST_WINDOW, limits.sites_at_once as f64, 4 * timeout),
            narrowest: Bottleneck::Start,
            in_flight: 0,
            bandwidth: Bandwidth::default(),
            strained_at: None,
            busy_at: At::ZERO,
            crowded_since: None,
            link_is_narrow_until: At::ZERO,
            connections_are_narrow_until: At::ZERO,
        }
    }

    /// How many sites may be in flight.
    pub(crate) fn window(&self) -> usize {
        self.window.size() as usize
    }

    /// How much longer than its host's quickest a hop or a handshake may take before it is late.
    pub(crate) fn slack(&self) -> Duration {
        (self.timeout / 5).clamp(Duration::from_millis(500), Duration::from_secs(3))
    }

    /// What keeps the window from being larger.
    pub(super) fn narrowest(&self, now: At) -> Bottleneck {
        if self.bandwidth.has_queue(now) { Bottleneck::Link } else { self.narrowest }
    }

    pub(super) fn tick(&mut self, now: At, lag: Duration, received: u64, in_flight: usize) {
        self.in_flight = in_flight;
        let passed = now - std::mem::replace(&mut self.ticked_at, now);
        let share = LN_2 * passed.div_duration_f64(self.doubling.max(Duration::from_millis(1)));
        self.allowance =
            (self.window.size() / 2.0).min(self.allowance + share * self.window.size());
        self.bandwidth.measure(received, self.slack(), now);
        if self.bandwidth.is_busy() {
            self.busy_at = now;
        }
        let is_crowded = self.bandwidth.is_crowded(in_flight, now);
        if is_crowded || lag > self.slack() || self.bandwidth.has_queue(now) {
            self.strained_at = Some(now);
        }
        // The longer hops stay late, the further the load is from what the link takes.
        self.crowded_since = is_crowded.then(|| self.crowded_since.unwrap_or(now));
        if self.crowded_since.is_some_and(|since| now >= since + self.slack()) {
            self.cut(Bottleneck::Link, 0.7, now.saturating_sub(self.slack()), now);
        }
        if lag > TOLERABLE_LAG && in_flight > FEWEST_UNDER_LAG {
            self.cut(Bottleneck::Processor, 0.8, now.saturating_sub(lag), now);
        }
    }

    pub(crate) fn is_strained(&self, now: At) -> bool {
        self.strained_at.is_some_and(|at| now < at + LINGERING)
    }

    pub(super) fn grow(&mut self, now: At) {
        if !self.is_strained(now) && self.allowance > 0.0 {
            let before = self.window.size();
            self.window.grow(self.in_flight as f64, now);
            self.allowance -= self.window.size() - before;
        }
    }

    pub(super) fn restart(&mut self) {
        self.window.restart(FIRST_WINDOW);
        self.narrowest = Bottleneck::Start;
    }

    fn cut(&mut self, narrowest: Bottleneck, share: f64, began: At, now: At) {
        if self.window.cut(share, self.in_flight as f64, began, now) {
            tracing::info!(%narrowest, sites = self.window(), "fewer sites at once");
            self.narrowest = narrowest;
            let until = now + 8 * self.timeout;
            match narrowest {
                Bottleneck::Link => self.link_is_narrow_until = until,
                Bottleneck::Connections => self.connections_are_narrow_until = until,
                _ => {}
            }
        }
    }

    /// Takes in that a host which had answered cannot be connected to, as behind a full NAT table.
    pub(super) fn lost_a_connection(&mut self, began: At, now: At) {
        let is_full = self.is_strained(now);
        self.cut(if is_full { Bottleneck::Link } else { Bottleneck::Connections }, 0.6, began, now);
    }

    /// Takes in that the machine ran out of descriptors, ports or memory.
    pub(crate) fn ran_short(&mut self, began: At, now: At) {
        self.cut(Bottleneck::Descriptors, 0.7, began, now);
    }

    /// Of a hop that `began` then, and ran out of time or lost its connection.
    pub(crate) fn attribution(
        &mut self,
        began: At,
        phase: Phase,
        is_repeat: bool,
        now: At,
    ) -> Attribution {
        if self.strained_at > Some(began) {
            let in_body = phase == Phase::Body;
            if in_body || self.bandwidth.is_busy() {
                self.cut(Bottleneck::Link, if in_body { 0.5 } else { 0.8 }, began, now);
            }
            return Attribution::Void;
        }
        // A part that is nearly full loses a few packets with no other sign.
        let was_nearly_full = (now < self.link_is_narrow_until && self.busy_at > began)
            || (now < self.connections_are_narrow_until && phase < Phase::Headers);
        if was_nearly_full && !is_repeat { Attribution::Void } else { Attribution::Stands }
    }
}
