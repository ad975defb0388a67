//! Who may see robots.txt at all: the research identity against the browser identity, and who refuses.

use std::collections::BTreeMap;

use serde::Serialize;
use wmrw_shared::codebook::{Codebook, EdgeKind, EdgeSignature, Evidence, HandCheck};
use wmrw_shared::model::probe_id::{HOME_HTML, ROBOTS_TXT, ROBOTS_TXT_BROWSER};
use wmrw_shared::model::visit::Reachability;

use super::rate::{Counts, Denominator, Rate};
use super::reason::Reason;
use crate::study::collection::Design;
use crate::study::record::{Quantities, RequestEntry, SiteRecord};

/// The requests whose refusals are counted.
const PROBES: [&str; 3] = [ROBOTS_TXT, ROBOTS_TXT_BROWSER, HOME_HTML];

pub(super) struct Tally<'a> {
    codebook: &'a Codebook,
    answered: Counts,
    /// Only the research identity was refused, only the browser, both.
    refused: [Refusals; 3],
    outcomes: BTreeMap<(Reachability, Reachability), u64>,
    /// The research identity's refusals by vendor; `None` is a 401 or 403 without a signature.
    vendors: BTreeMap<Option<String>, Refusals>,
    /// For each signature, its matches on each of [`PROBES`].
    signatures: BTreeMap<String, [u64; 3]>,
}

#[derive(Default)]
struct Refusals {
    sites: Counts,
    unchecked: u64,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Pair {
    pub research_only: Refused,
    pub browser_only: Refused,
    pub both: Refused,
    /// Every pair of reachability codes among the sites that could be connected to.
    outcomes: Vec<Outcome>,
    vendors: Vec<Vendor>,
    signatures: Vec<Signature>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Refused {
    #[serde(flatten)]
    pub rate: Rate,
    /// How many of the sites were matched by a signature that has passed no hand check.
    pub on_unchecked_signatures: u64,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Outcome {
    research: Reachability,
    research_label: &'static str,
    browser: Reachability,
    browser_label: &'static str,
    sites: u64,
}

#[derive(Serialize)]
struct Vendor {
    vendor: Option<String>,
    refused: Refused,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Signature {
    id: String,
    vendor: String,
    kind: EdgeKind,
    evidence: Evidence,
    hand_checked: bool,
    research: u64,
    browser: u64,
    home: u64,
}

fn is_hand_checked(signature: &EdgeSignature) -> bool {
    signature.hand_check.as_ref().is_some_and(HandCheck::passed)
}

/// Whether a request got the site's own word on the file: the file, or that there is none.
fn was_served(reachability: Reachability) -> bool {
    matches!(reachability, Reachability::Ok | Reachability::Absent | Reachability::Soft404)
}

impl Refusals {
    fn add(&mut self, stratum: usize, unchecked: bool) {
        self.sites.add(stratum);
        self.unchecked += u64::from(unchecked);
    }
}

impl<'a> Tally<'a> {
    pub(super) fn new(codebook: &'a Codebook) -> Self {
        let (answered, refused, outcomes, vendors, signatures) = Default::default();
        Self { codebook, answered, refused, outcomes, vendors, signatures }
    }

    pub(super) fn add(&mut self, stratum: usize, record: &SiteRecord) {
        let Some((research, browser)) = record.paired_outcome().filter(|_| record.origin_found())
        else {
            return;
        };
        *self.outcomes.entry((research, browser)).or_default() += 1;
        let edges = PROBES.map(|id| {
            let entry = record.request(id).filter(|entry| entry.reachability.is_refusal())?;
            entry.answer.as_ref()?.edge.as_ref()
        });
        for (probe, edge) in edges.iter().enumerate() {
            if let Some(edge) = edge {
                self.signatures.entry(edge.signature.clone()).or_default()[probe] += 1;
            }
        }
        let both_answered = PROBES[..2]
            .iter()
            .all(|id| record.request(id).and_then(RequestEntry::status).is_some());
        if !self.answered.add_if(stratum, both_answered) {
            return;
        }
        let unchecked = edges.map(|edge| {
            edge.and_then(|edge| self.codebook.edge_signature(&edge.signature))
                .is_some_and(|signature| !is_hand_checked(signature))
        });
        let [research_only, browser_only, both] = &mut self.refused;
        match (research.is_refusal(), browser.is_refusal()) {
            (true, false) if was_served(browser) => research_only.add(stratum, unchecked[0]),
            (false, true) if was_served(research) => browser_only.add(stratum, unchecked[1]),
            (true, true) => both.add(stratum, unchecked[0] || unchecked[1]),
            _ => {}
        }
        if research.is_refusal() {
            self.vendors
                .entry(edges[0].map(|edge| edge.vendor.clone()))
                .or_default()
                .add(stratum, unchecked[0]);
        }
    }

    pub(super) fn figures(&self, design: &Design) -> Pair {
        let answered = design.base(Denominator::PairAnswered, &self.answered);
        let refused = |refusals: &Refusals| Refused {
            rate: answered.rate(&refusals.sites),
            on_unchecked_signatures: refusals.unchecked,
        };
        let [research_only, browser_only, both] = self.refused.each_ref().map(refused);

        let outcome = |(&(research, browser), &sites)| Outcome {
            research,
            research_label: Reason::Request(research).label(),
            browser,
            browser_label: Reason::Request(browser).label(),
            sites,
        };
        let mut outcomes: Vec<Outcome> = self.outcomes.iter().map(outcome).collect();
        outcomes.sort_by_key(|outcome| std::cmp::Reverse(outcome.sites));

        let mut vendors: Vec<Vendor> = self
            .vendors
            .iter()
            .map(|(vendor, refusals)| Vendor { vendor: vendor.clone(), refused: refused(refusals) })
            .collect();
        let rate = |vendor: &Vendor| {
            vendor.vendor.as_ref().and(vendor.refused.rate.overall.rate).unwrap_or(-1.0)
        };
        vendors.sort_by(|a, b| rate(b).total_cmp(&rate(a)));

        let signature = |signature: &EdgeSignature| {
            let &[research, browser, home] = self.signatures.get(&signature.id)?;
            Some(Signature {
                id: signature.id.clone(),
                vendor: signature.vendor.clone(),
                kind: signature.kind,
                evidence: signature.evidence,
                hand_checked: is_hand_checked(signature),
                research,
                browser,
                home,
            })
        };
        let signatures =
            self.codebook.fingerprints.edge_signatures.iter().filter_map(signature).collect();
        Pair { research_only, browser_only, both, outcomes, vendors, signatures }
    }
}
