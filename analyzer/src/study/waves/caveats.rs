//! What a reader of any figure across waves must know. Each is said once, however many waves it is about.

use super::{Reach, Wave};
use crate::page::wording::about;
use crate::study::figures::Coverage;

/// `waves` are in their order.
pub(crate) fn caveats(waves: &[(&Wave, &Reach)]) -> Vec<String> {
    let those = |holds: fn(&Wave, &Reach) -> bool| -> Vec<&str> {
        waves.iter().filter(|it| holds(it.0, it.1)).map(|it| &*it.0.name).collect()
    };
    let overlapping = waves.windows(2).filter(|two| {
        let periods = two[0].0.period.zip(two[1].0.period);
        periods.is_some_and(|(before, after)| after.first <= before.last)
    });
    let all = [
        about(
            "The archive is damaged in",
            &those(|wave, _| wave.is_damaged),
            ", and the sites there have no record.",
        ),
        about(
            "The imported files were damaged for",
            &those(|wave, _| wave.provenance.is_source_damaged),
            ", so some sites may lack a capture that was made.",
        ),
        about("A defect of ours cost some sites of", &those(|wave, _| wave.has_defects), "."),
        about(
            "The collection is incomplete in",
            &those(|_, reach| reach.design.unvisited() > 0),
            ": no rate counts the sites that have no visit, and weights assume that they resemble \
             the rest of their stratum.",
        ),
        about(
            "No site of some stratum was seen in",
            &those(|_, reach| reach.known() > 0 && reach.design.unseen().next().is_some()),
            ", so the estimates there do not speak for it.",
        ),
        about(
            "sampling-frame.json describes another sample than sample.csv in",
            &those(|wave, _| wave.provenance.has_another_frame),
            ", so it was not used.",
        ),
        about(
            "The time of",
            &Vec::from_iter(overlapping.map(|two| &*two[1].0.name)),
            " overlaps with that of the wave before.",
        ),
        waves.iter().any(|it| it.1.coverage()[Coverage::NotCaptured as usize] > 0).then(|| {
            "In an imported wave a rate is a share of the captured sites, and those that block an \
             archive's crawler are the likeliest to be missing."
                .to_owned()
        }),
    ];
    all.into_iter().flatten().collect()
}
