//! The figures of one set of records, and those that differ between two.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use serde::Serialize;
use wmrw_shared::model::visit::{NotFetchedReason, Reachability};

use super::outline::{Outline, Robots};
use crate::study::record::Quantities;

/// The quantities and the block counts of one set.
#[derive(Default)]
pub(super) struct Totals {
    processed: u64,
    answered: u64,
    origin_found: u64,
    robots_obtained: u64,
    robots_present: u64,
    probes: IndexMap<String, ProbeTotals>,
    pairs: BTreeMap<(Reachability, Reachability), u64>,
    star_blocks: u64,
    tokens: BTreeMap<String, TokenTotals>,
}

#[derive(Default)]
struct ProbeTotals {
    valid: u64,
    present: u64,
    not_attempted: BTreeMap<NotFetchedReason, u64>,
}

#[derive(Clone, Copy, Default)]
struct TokenTotals {
    blocks: u64,
    /// Sites whose `*` group blocks, but does not apply to the token.
    spared_by_star: u64,
}

/// A figure in both sets.
#[derive(Debug, PartialEq, Serialize)]
pub(super) struct Moved {
    pub(super) name: String,
    pub(super) old: u64,
    pub(super) new: u64,
}

/// The sites that disallow `/` for a token, among those whose robots.txt was obtained.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(super) struct Blocks {
    /// In a group that names it.
    pub(super) explicit: u64,
    /// After the fallback to `*`.
    pub(super) effective: u64,
}

/// A token's block counts in both sets; `None` where it was not in the codebook.
#[derive(Debug, PartialEq, Serialize)]
pub(super) struct TokenMoved {
    pub(super) token: String,
    pub(super) old: Option<Blocks>,
    pub(super) new: Option<Blocks>,
}

impl Totals {
    pub(super) fn add(&mut self, record: &Outline) {
        self.processed += u64::from(record.processed());
        self.answered += u64::from(record.answered());
        self.origin_found += u64::from(record.origin_found());
        self.robots_obtained += u64::from(record.robots_obtained());
        self.robots_present += u64::from(record.robots_present());
        for outcome in record.outcomes() {
            let probe = self.probes.entry(outcome.id.to_owned()).or_default();
            probe.valid += u64::from(outcome.valid);
            probe.present += u64::from(outcome.present);
            if let Some(reason) = outcome.not_attempted {
                *probe.not_attempted.entry(reason).or_default() += 1;
            }
        }
        if let Some(pair) = record.paired_outcome() {
            *self.pairs.entry(pair).or_default() += 1;
        }
        if let Some(robots) = record.robots() {
            self.add_robots(robots);
        }
    }

    fn add_robots(&mut self, robots: &Robots) {
        for (token, verdict) in &robots.named {
            self.tokens.entry(token.clone()).or_default().blocks += u64::from(verdict.blocks());
        }
        if robots.star.blocks() {
            self.star_blocks += 1;
            for token in robots.named.keys().chain(&robots.star_exempt).collect::<BTreeSet<_>>() {
                self.tokens.entry(token.clone()).or_default().spared_by_star += 1;
            }
        }
    }

    fn quantities(&self) -> IndexMap<String, u64> {
        let mut all = IndexMap::from([
            ("processed".to_owned(), self.processed),
            ("answered at all".to_owned(), self.answered),
            ("origin found".to_owned(), self.origin_found),
            ("robots.txt obtained".to_owned(), self.robots_obtained),
            ("robots.txt lenient presence".to_owned(), self.robots_present),
        ]);
        for (id, probe) in &self.probes {
            all.insert(format!("{id} adopted (strict)"), probe.valid);
            all.insert(format!("{id} adopted (lenient)"), probe.present);
            for (reason, &count) in &probe.not_attempted {
                all.insert(format!("{id} not attempted ({reason})"), count);
            }
        }
        for ((research, browser), &count) in &self.pairs {
            all.insert(format!("paired outcome (research {research}, browser {browser})"), count);
        }
        all
    }

    fn blocks(&self, token: &str) -> Blocks {
        let named = self.tokens.get(token).copied().unwrap_or_default();
        Blocks {
            explicit: named.blocks,
            effective: named.blocks + self.star_blocks - named.spared_by_star,
        }
    }
}

/// The quantities that differ. Each set comes with the size of its sample, where that is known.
pub(super) fn quantities_moved(sets: [(&Totals, Option<u64>); 2]) -> Vec<Moved> {
    let sampled =
        sets[0].1.zip(sets[1].1).map(|(old, new)| Moved { name: "sampled".into(), old, new });
    let [old, new] = sets.map(|(totals, _)| totals.quantities());
    let count = |all: &IndexMap<String, u64>, name| all.get(name).copied().unwrap_or(0);
    let others = (old.keys().chain(new.keys().filter(|name| !old.contains_key(*name))))
        .map(|name| Moved { name: name.clone(), old: count(&old, name), new: count(&new, name) });
    sampled.into_iter().chain(others).filter(|moved| moved.old != moved.new).collect()
}

/// The tokens whose counts differ. Each set comes with its codebook's tokens, where those are known.
pub(super) fn tokens_moved(sets: [(&Totals, Option<&[String]>); 2]) -> Vec<TokenMoved> {
    let names: BTreeSet<&String> = sets
        .iter()
        .flat_map(|(totals, listed)| totals.tokens.keys().chain(listed.unwrap_or_default()))
        .collect();
    let is_listed =
        |token| sets.iter().any(|(_, listed)| listed.is_some_and(|listed| listed.contains(token)));
    let mut moved = Vec::new();
    for token in names {
        // The crawler's own token is in no codebook, and is always read.
        let [old, new] = sets.map(|(totals, listed)| {
            let was_read = listed.is_none_or(|listed| listed.contains(token)) || !is_listed(token);
            was_read.then(|| totals.blocks(token))
        });
        if old != new {
            moved.push(TokenMoved { token: token.clone(), old, new });
        }
    }
    moved
}
