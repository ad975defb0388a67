//! Adoption of each file, counted three ways to show what a naive count inflates.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use wmrw_shared::codebook::{Codebook, Probe, Tier};
use wmrw_shared::model::probe_id::CONTROL_ROOT;
use wmrw_shared::model::visit::NotFetchedReason;

use super::authors;
use crate::study::facts::MARKED_FILES;
use crate::study::figures::{Figures, Measure, Outcome};

pub(super) fn section(figures: &Figures, codebook: &Codebook) -> Value {
    let (tally, probes) = (&figures.tally, &codebook.probes);
    let of = |id: &str, outcome| Measure::Probe(id.to_owned(), outcome);
    let file = |probe: &Probe| {
        let rate = |outcome| figures.rate(&of(&probe.id, outcome));
        let unknown = tally.measures().filter_map(|measure| match measure {
            Measure::Probe(id, Outcome::Unknown(cause)) if *id == probe.id => {
                Some((cause.to_string(), tally.count(measure)))
            }
            _ => None,
        });
        let faults = tally.measures().filter_map(|measure| match measure {
            Measure::Faulty(id, fault) if *id == probe.id => {
                Some((Reverse(tally.count(measure)), fault.to_string()))
            }
            _ => None,
        });
        let faults = BTreeSet::from_iter(faults).into_iter();
        let is_strict = probe.tier == Tier::TwoTier;
        let narrowed = |measure: fn(String, Outcome) -> Measure| {
            let rate = |outcome| figures.rate(&measure(probe.id.clone(), outcome));
            MARKED_FILES.contains(&&*probe.id).then(|| {
                json!({
                    "present": rate(Outcome::Present),
                    "valid": is_strict.then(|| rate(Outcome::Valid)),
                })
            })
        };
        json!({
            "id": probe.id,
            "path": probe.path,
            "answered200": rate(Outcome::Answered200),
            "present": rate(Outcome::Present),
            "valid": is_strict.then(|| rate(Outcome::Valid)),
            "strictPlus": probe.validator_rules.strict_plus.as_ref().map(|_| rate(Outcome::StrictPlus)),
            "checked": probe.validator_rules,
            "faults": Value::from_iter(faults.map(|(Reverse(sites), reason)| json!({"reason": reason, "sites": sites}))),
            "unparked": narrowed(Measure::Unparked),
            "unmarked": narrowed(Measure::Unmarked),
            "unknown": unknown.collect::<BTreeMap<_, _>>(),
        })
    };
    let left_out = Outcome::NotAttempted(NotFetchedReason::NotSelected);
    let asked =
        probes.iter().filter(|it| it.is_for_a_file() && tally.count(&of(&it.id, left_out)) == 0);
    json!({
        "probes": asked.map(file).collect::<Value>(),
        "catchAll": figures.rate(&of(CONTROL_ROOT, Outcome::Answered200)),
        "llmsTxt": authors::llms_txt(figures, &codebook.fingerprints),
        "robotsTxt": authors::robots_txt(figures, &codebook.fingerprints),
    })
}
