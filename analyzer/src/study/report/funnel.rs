//! From the sample to the sites whose robots.txt was obtained, with the reason for each loss.

use std::collections::BTreeMap;

use serde::Serialize;

use super::rate::{Counts, Denominator, Rate};
use super::reason::Reason;
use crate::study::collection::{Design, Sampled};
use crate::study::record::Quantities;

const STEPS: [(&str, &str); 5] = [
    ("sampled", "Sampled"),
    ("processed", "Visit attempted"),
    ("origin-found", "Connected"),
    ("answered", "Answered at all"),
    ("robots-obtained", "robots.txt obtained"),
];

#[derive(Default)]
pub(super) struct Tally {
    reached: [Counts; STEPS.len()],
    /// For each step, the sites that reached the one before it and not this one, by the
    /// reason's code and label.
    lost: [BTreeMap<(String, &'static str), Counts>; STEPS.len()],
}

#[derive(Serialize)]
pub(super) struct Step {
    pub id: &'static str,
    label: &'static str,
    pub sites: u64,
    strata: Vec<u64>,
    /// From the third step on.
    pub rate: Option<Rate>,
    losses: Vec<Loss>,
}

#[derive(Serialize)]
struct Loss {
    reason: String,
    label: &'static str,
    sites: u64,
    strata: Vec<u64>,
}

impl Tally {
    pub(super) fn add(&mut self, sampled: &Sampled) {
        let loss = match sampled.record {
            None => Some((1, Reason::Unprocessed(sampled.status))),
            Some(record) if !record.origin_found() => Some((2, Reason::for_no_robots_txt(record))),
            Some(record) if !record.answered() => Some((3, Reason::for_no_robots_txt(record))),
            Some(record) if !record.robots_obtained() => {
                Some((4, Reason::for_no_robots_txt(record)))
            }
            Some(_) => None,
        };
        let passed = loss.as_ref().map_or(STEPS.len(), |(step, _)| *step);
        self.reached[..passed].iter_mut().for_each(|counts| counts.add(sampled.stratum));
        if let Some((step, reason)) = loss {
            self.lost[step]
                .entry((reason.to_string(), reason.label()))
                .or_default()
                .add(sampled.stratum);
        }
    }

    pub(super) fn figures(&self, design: &Design) -> Vec<Step> {
        let processed = design.base(Denominator::Processed, &self.reached[1]);
        let step = |(at, (id, label)): (usize, (&'static str, &'static str))| {
            let loss = |((reason, label), counts): (&(String, &'static str), &Counts)| Loss {
                reason: reason.clone(),
                label,
                sites: counts.total(),
                strata: design.by_stratum(counts),
            };
            let mut losses: Vec<Loss> = self.lost[at].iter().map(loss).collect();
            losses.sort_by_key(|loss| std::cmp::Reverse(loss.sites));
            let reached = &self.reached[at];
            let rate = (at > 1).then(|| processed.rate(reached));
            Step {
                id,
                label,
                sites: reached.total(),
                strata: design.by_stratum(reached),
                rate,
                losses,
            }
        };
        STEPS.into_iter().enumerate().map(step).collect()
    }
}
