//! The places of the sites in flight. A site gives its seat up while it waits, or when too many
//! have one, and then comes before any new site.

use std::collections::VecDeque;
use std::net::IpAddr;
use std::sync::{Arc, Mutex};

use tokio::sync::{Notify, oneshot};

use super::admission::{Admission, Applicant};
use super::agenda::SiteJob;
use crate::locked;
use crate::run::live::Hosts;

/// Who wants a seat.
pub(super) enum Waiter {
    /// A site whose addresses are known. It has not been contacted.
    New(Box<(SiteJob, Hosts)>),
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
    /// Sites that come back, have their addresses, and lack only the seat.
    admitted: VecDeque<Applicant<Waiter>>,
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
        let state = State { taken: 0, limit, admission, admitted: VecDeque::new() };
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

    pub(super) fn have_a_vacancy(&self) -> bool {
        locked(&self.state).admission.has_a_vacancy()
    }

    /// A seat for a site whose addresses are not known yet.
    pub(super) fn take(self: &Arc<Self>) -> Seat {
        locked(&self.state).taken += 1;
        Seat { seats: self.clone(), addresses: Vec::new(), is_held: true }
    }

    /// Seats the next site that waits. A new one only if it `takes_new`.
    pub(super) fn next(self: &Arc<Self>, takes_new: bool) -> Option<(Waiter, Seat)> {
        let mut state = locked(&self.state);
        if state.taken >= state.limit {
            return None;
        }
        let Applicant { site, addresses, .. } = (state.admitted.pop_front())
            .or_else(|| takes_new.then(|| state.admission.fill_a_vacancy())?)?;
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
            let admitted = state.admission.release(&self.addresses);
            state.admitted.extend(admitted);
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
                state.admitted.push_back(admitted);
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
