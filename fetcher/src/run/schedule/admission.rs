//! The cap on sites in flight at one address. The others wait here, without a seat.

use std::collections::{HashMap, VecDeque};
use std::net::IpAddr;

pub(super) struct Admission<T> {
    cap: usize,
    addresses: HashMap<IpAddr, Queue<T>>,
}

struct Queue<T> {
    in_flight: usize,
    waiting: Line<T>,
}

/// A site, and the addresses at which it counts.
pub(super) struct Applicant<T> {
    pub(super) site: T,
    pub(super) addresses: Vec<IpAddr>,
    /// Whether its visit has begun.
    pub(super) is_urgent: bool,
}

/// Applicants in the order of their coming, the urgent ones first.
pub(super) struct Line<T>([VecDeque<Applicant<T>>; 2]);

impl<T> Default for Line<T> {
    fn default() -> Self {
        Self(Default::default())
    }
}

impl<T> Line<T> {
    pub(super) fn push(&mut self, applicant: Applicant<T>) {
        self.0[usize::from(!applicant.is_urgent)].push_back(applicant);
    }

    pub(super) fn pop(&mut self) -> Option<Applicant<T>> {
        self.0.iter_mut().find_map(VecDeque::pop_front)
    }

    pub(super) fn has_urgent(&self) -> bool {
        !self.0[0].is_empty()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.iter().all(VecDeque::is_empty)
    }
}

impl<T> Admission<T> {
    pub(super) fn new(cap: usize) -> Self {
        Self { cap, addresses: HashMap::new() }
    }

    /// Admits the site at all its addresses at once, or keeps it until one of them has room.
    pub(super) fn apply(&mut self, applicant: Applicant<T>) -> Option<Applicant<T>> {
        let is_full =
            |ip: &&IpAddr| self.addresses.get(ip).is_some_and(|q| q.in_flight >= self.cap);
        if let Some(&full) = applicant.addresses.iter().find(is_full) {
            self.queue(full).waiting.push(applicant);
            return None;
        }
        for &ip in &applicant.addresses {
            self.queue(ip).in_flight += 1;
        }
        Some(applicant)
    }

    /// Ends a site's stay at `addresses`, and returns the sites that this lets in.
    pub(super) fn release(&mut self, addresses: &[IpAddr]) -> Vec<Applicant<T>> {
        for &ip in addresses {
            self.queue(ip).in_flight -= 1;
        }
        let mut admitted = Vec::new();
        for &ip in addresses {
            while self.queue(ip).in_flight < self.cap
                && let Some(next) = self.queue(ip).waiting.pop()
            {
                admitted.extend(self.apply(next));
            }
            if self.queue(ip).in_flight == 0 {
                self.addresses.remove(&ip);
            }
        }
        admitted
    }

    pub(super) fn has_waiting(&self) -> bool {
        self.addresses.values().any(|queue| !queue.waiting.is_empty())
    }

    fn queue(&mut self, ip: IpAddr) -> &mut Queue<T> {
        self.addresses.entry(ip).or_insert_with(|| Queue { in_flight: 0, waiting: Line::default() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_site_gets_in_and_no_address_is_over_its_cap() {
        let ip = |n: usize| IpAddr::from([127, 0, 0, n as u8]);
        let mut admission = Admission::new(2);
        let mut in_flight: VecDeque<_> = (0..200)
            .filter_map(|site| {
                let mut addresses = vec![ip(site % 3), ip(site % 7)];
                addresses.dedup();
                admission.apply(Applicant { site, addresses, is_urgent: site % 5 == 0 })
            })
            .collect();
        let mut done = Vec::new();
        while let Some(finished) = in_flight.pop_front() {
            in_flight.extend(admission.release(&finished.addresses));
            done.push(finished.site);
            for n in 0..7 {
                assert!(in_flight.iter().filter(|a| a.addresses.contains(&ip(n))).count() <= 2);
            }
        }
        done.sort();
        assert_eq!(done, Vec::from_iter(0..200));
        assert!(admission.addresses.is_empty());
    }
}
