//! The cap on sites in flight at one address. The others wait here, without a seat.

use std::collections::{HashMap, VecDeque};
use std::net::IpAddr;

pub(super) struct Admission<T> {
    cap: usize,
    addresses: HashMap<IpAddr, Queue<T>>,
    /// Addresses that were left while new sites waited there. Those get in only as they start: one
    /// that held its address and could not start would keep a visit under way from ending.
    vacancies: VecDeque<IpAddr>,
}

struct Queue<T> {
    in_flight: usize,
    urgent: VecDeque<Applicant<T>>,
    new: VecDeque<Applicant<T>>,
    is_among_vacancies: bool,
}

/// A site, and the addresses at which it counts.
pub(super) struct Applicant<T> {
    pub(super) site: T,
    pub(super) addresses: Vec<IpAddr>,
    /// Whether its visit has begun.
    pub(super) is_urgent: bool,
}

impl<T> Admission<T> {
    pub(super) fn new(cap: usize) -> Self {
        Self { cap, addresses: HashMap::new(), vacancies: VecDeque::new() }
    }

    /// Admits the site at all its addresses at once, or keeps it until one of them has room.
    pub(super) fn apply(&mut self, applicant: Applicant<T>) -> Option<Applicant<T>> {
        let is_full =
            |ip: &&IpAddr| self.addresses.get(ip).is_some_and(|q| q.in_flight >= self.cap);
        if let Some(&full) = applicant.addresses.iter().find(is_full) {
            let queue = self.queue(full);
            if applicant.is_urgent { &mut queue.urgent } else { &mut queue.new }
                .push_back(applicant);
            return None;
        }
        for &ip in &applicant.addresses {
            self.queue(ip).in_flight += 1;
        }
        Some(applicant)
    }

    /// Ends a site's stay at `addresses`, and returns the urgent ones that this lets in.
    pub(super) fn release(&mut self, addresses: &[IpAddr]) -> Vec<Applicant<T>> {
        for &ip in addresses {
            self.queue(ip).in_flight -= 1;
        }
        let mut admitted = Vec::new();
        for &ip in addresses {
            while self.queue(ip).in_flight < self.cap
                && let Some(next) = self.queue(ip).urgent.pop_front()
            {
                admitted.extend(self.apply(next));
            }
            self.note_room(ip);
        }
        admitted
    }

    pub(super) fn has_a_vacancy(&self) -> bool {
        !self.vacancies.is_empty()
    }

    /// Admits a new site that has waited, if there is room for one.
    pub(super) fn fill_a_vacancy(&mut self) -> Option<Applicant<T>> {
        while let Some(ip) = self.vacancies.pop_front() {
            self.queue(ip).is_among_vacancies = false;
            let has_room = self.queue(ip).in_flight < self.cap;
            let next = has_room.then(|| self.queue(ip).new.pop_front()).flatten();
            let admitted = next.and_then(|next| self.apply(next));
            self.note_room(ip);
            if admitted.is_some() {
                return admitted;
            }
        }
        None
    }

    fn note_room(&mut self, ip: IpAddr) {
        let (cap, queue) = (self.cap, self.queue(ip));
        if queue.is_among_vacancies {
            return;
        }
        if queue.in_flight < cap && !queue.new.is_empty() {
            queue.is_among_vacancies = true;
            self.vacancies.push_back(ip);
        } else if queue.in_flight == 0 {
            self.addresses.remove(&ip);
        }
    }

    pub(super) fn has_waiting(&self) -> bool {
        self.addresses.values().any(|queue| queue.urgent.len() + queue.new.len() > 0)
    }

    fn queue(&mut self, ip: IpAddr) -> &mut Queue<T> {
        self.addresses.entry(ip).or_insert_with(|| Queue {
            in_flight: 0,
            urgent: VecDeque::new(),
            new: VecDeque::new(),
            is_among_vacancies: false,
        })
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
            in_flight.extend(std::iter::from_fn(|| admission.fill_a_vacancy()));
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
