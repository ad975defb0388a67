//! The places of the sites in flight. A site gives its seat up while it waits, or when too many
//! have one, and then comes before any new site.

use std::net::IpAddr;
use std::sync::{Arc, Mutex};

use tokio::sync::{Notify, oneshot};

use super::admission::{Admission, Applicant, Line};
use super::agenda::Errand;
use crate::locked;
use crate::source::live::Hosts;

/// Who wants a seat.
pub(super) enum Waiter {
    /// A site whose addresses are known. It has not been contacted.
    New(Box<(Errand, Hosts)>),
    Back(oneshot::Sender<Seat>),
}

pub(super) struct Seats {
    state: Mutex<State>,
    /// Tells the scheduler that a seat is free or wanted.
    pub(super) changed: Notify,
}

struct State {
    taken: usize,
    limit: usize,
    admission: Admission<Waiter>,
    /// Those that have their addresses, and lack only the seat.
    admitted: Line<Waiter>,
}

pub(crate) struct Seat {
    seats: Arc<Seats>,
    /// Where the site counts against the cap.
    addresses: Vec<IpAddr>,
    is_held: bool,
}

impl Seats {
    pub(super) fn new(limit: usize, sites_per_address: usize) -> Arc<Self> {
        let admission = Admission::new(sites_per_address);
        let state = State { taken: 0, limit, admission, admitted: Line::default() };
        Arc::new(Self { state: Mutex::new(state), changed: Notify::new() })
    }

    pub(super) fn set_limit(&self, limit: usize) {
        locked(&self.state).limit = limit;
    }

    pub(super) fn taken(&self) -> usize {
        locked(&self.state).taken
    }

    pub(super) fn are_full(&self) -> bool {
        let state = locked(&self.state);
        state.taken >= state.limit
    }

    pub(super) fn have_an_address_queue(&self) -> bool {
        locked(&self.state).admission.has_waiting()
    }

    pub(super) fn have_admitted(&self) -> bool {
        !locked(&self.state).admitted.is_empty()
    }

    /// A seat for a site whose addresses are not known yet.
    pub(super) fn take(self: &Arc<Self>) -> Seat {
        locked(&self.state).taken += 1;
        Seat { seats: self.clone(), addresses: Vec::new(), is_held: true }
    }

    /// Seats the next site that waits. A new one only if it `takes_new`.
    pub(super) fn next(self: &Arc<Self>, takes_new: bool) -> Option<(Waiter, Seat)> {
        let mut state = locked(&self.state);
        let is_wanted = state.taken < state.limit && (takes_new || state.admitted.has_urgent());
        let Applicant { site, addresses, .. } = is_wanted.then(|| state.admitted.pop())??;
        state.taken += 1;
        Some((site, Seat { seats: self.clone(), addresses, is_held: true }))
    }

    /// Keeps a scouted site in its seat if its addresses have room. Otherwise it waits without one.
    pub(super) fn admit(
        &self,
        site: Waiter,
        addresses: Vec<IpAddr>,
        mut seat: Seat,
    ) -> Option<(Waiter, Seat)> {
        let applicant = Applicant { site, addresses, is_urgent: false };
        let admitted = locked(&self.state).admission.apply(applicant)?;
        seat.addresses = admitted.addresses;
        Some((admitted.site, seat))
    }
}

impl Seat {
    pub(crate) fn leave(&mut self) {
        if std::mem::take(&mut self.is_held) {
            let mut state = locked(&self.seats.state);
            state.taken -= 1;
            for applicant in state.admission.release(&self.addresses) {
                state.admitted.push(applicant);
            }
            self.seats.changed.notify_one();
        }
    }

    /// Whether the site has its seat, and may keep it for another hop.
    pub(crate) fn is_kept(&mut self) -> bool {
        let is_surplus = |state: &State| state.taken > state.limit;
        if self.is_held && is_surplus(&locked(&self.seats.state)) {
            self.leave();
        }
        self.is_held
    }

    /// Waits for a seat, after leaving one.
    pub(crate) async fn come_back(&mut self) {
        let (sender, seat) = oneshot::channel();
        let addresses = self.addresses.clone();
        let applicant = Applicant { site: Waiter::Back(sender), addresses, is_urgent: true };
        {
            let mut state = locked(&self.seats.state);
            if let Some(admitted) = state.admission.apply(applicant) {
                state.admitted.push(admitted);
            }
        }
        self.seats.changed.notify_one();
        if let Ok(seat) = seat.await {
            *self = seat;
        }
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.leave();
    }
}
