//! Mistakes in the scan's method.

use super::{JsonPath, Mistakes};
use crate::codebook::{BUILT_IN, Criterion, CriterionId, ScanMethod};
use crate::input::domain;

impl ScanMethod {
    pub(super) fn check(&self, mistakes: &mut Mistakes) {
        let at = JsonPath::default().member("scan");
        for label in &self.docs_subdomains {
            if !domain::is_usable(&format!("{label}.example.com")) {
                let cause = format!("\"{label}\" is no subdomain; write it like \"docs\"");
                mistakes.add(&at.member("docsSubdomains"), cause);
            }
        }
        let descends = self.grades.is_sorted_by(|better, worse| better.from > worse.from);
        if !descends || self.grades.last().is_none_or(|worst| worst.from != 0.0) {
            mistakes.add(&at.member("grades"), "must fall from the best to one that is from 0");
        }
        if !(0.0..=1.0).contains(&self.min_coverage) {
            mistakes.add(&at.member("minCoverage"), "must be a share from 0 to 1");
        }
        let fixed = &BUILT_IN.scan.checks;
        if !self.checks.iter().map(|check| &check.id).eq(fixed.iter().map(|check| &check.id)) {
            return mistakes.add(&at.member("checks"), "must be A1 to C4, in order");
        }
        for (index, (check, fixed)) in self.checks.iter().zip(fixed).enumerate() {
            let at = at.member(&format!("checks[{index}] ({})", check.id));
            if !check.criteria.iter().map(|it| it.id).eq(fixed.criteria.iter().map(|it| it.id)) {
                let cause = "must be the built-in ones, in order; to drop one, give it 0 points";
                mistakes.add(&at.member("criteria"), cause);
                continue;
            }
            for (index, criterion) in check.criteria.iter().enumerate() {
                let at = at.member(&format!("criteria[{index}]"));
                criterion.check(&fixed.criteria[index], &at, mistakes);
            }
        }
    }
}

impl Criterion {
    fn members(&self) -> [(&'static str, bool); 5] {
        [
            ("partShare", self.part_share.is_some()),
            ("fullFrom", self.full_from.is_some()),
            ("partFrom", self.part_from.is_some()),
            ("names", !self.names.is_empty()),
            ("hints", !self.hints.is_empty()),
        ]
    }

    fn check(&self, fixed: &Self, at: &JsonPath, mistakes: &mut Mistakes) {
        for ((name, given), (_, needed)) in self.members().into_iter().zip(fixed.members()) {
            match (given, needed) {
                (true, false) => mistakes.add(&at.member(name), "this rule does not read it"),
                // Without it, as in the codebook of release 1.0.0, a banner costs all the points.
                (false, true) if self.id == CriterionId::LlmsTxt => {}
                (false, true) => mistakes.add(&at.member(name), "this rule needs it"),
                _ => {}
            }
        }
        if !(0.0..=1000.0).contains(&self.points) {
            mistakes.add(&at.member("points"), "must be from 0 to 1000");
        }
        if self.part_share.is_some_and(|share| !(0.0..=1.0).contains(&share)) {
            mistakes.add(&at.member("partShare"), "must be a share from 0 to 1");
        }
        if self.part_from.zip(self.full_from).is_some_and(|(part, full)| part > full) {
            mistakes.add(&at.member("partFrom"), "cannot be more than `fullFrom`");
        }
    }
}
