//! Adoption of each file, counted three ways to show what a naive count inflates.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use wmrw_shared::codebook::{Probe, Tier};
use wmrw_shared::model::probe_id::CONTROL_ROOT;
use wmrw_shared::model::visit::NotFetchedReason;

use crate::study::figures::{Figures, Measure, Outcome};

pub(super) fn section(figures: &Figures, probes: &[Probe]) -> Value {
    let tally = &figures.tally;
    let of = |id: &str, outcome| Measure::Probe(id.to_owned(), outcome);
    let file = |probe: &Probe| {
        let rate = |outcome| figures.rate(&of(&probe.id, outcome));
        let unknown = tally.measures().filter_map(|measure| match measure {
            Measure::Probe(id, Outcome::Unknown(cause)) if *id == probe.id => {
                Some((cause.to_string(), tally.count(measure)))
            }
            _ => None,
        });
        json!({
            "id": probe.id,
            "path": probe.path,
            "answered200": rate(Outcome::Answered200),
            "present": rate(Outcome::Present),
            "valid": (probe.tier == Tier::TwoTier).then(|| rate(Outcome::Valid)),
            "unknown": unknown.collect::<BTreeMap<_, _>>(),
        })
    };
    let left_out = Outcome::NotAttempted(NotFetchedReason::NotSelected);
    let asked =
        probes.iter().filter(|it| it.is_for_a_file() && tally.count(&of(&it.id, left_out)) == 0);
    let generators = tally.measures().filter_map(|measure| match measure {
        Measure::Generated(Some(name)) => {
            Some((name, json!({ "generator": name, "rate": figures.overall(measure) })))
        }
        _ => None,
    });
    json!({
        "probes": asked.map(file).collect::<Value>(),
        "catchAll": figures.rate(&of(CONTROL_ROOT, Outcome::Answered200)),
        "llmsTxt": {
            "generated": figures.rate(&Measure::Generated(None)),
            "failsOnlyForBanner": figures.rate(&Measure::FailsOnlyForBanner),
            "generators": generators.collect::<BTreeMap<_, _>>().into_values().collect::<Value>(),
        },
    })
}
