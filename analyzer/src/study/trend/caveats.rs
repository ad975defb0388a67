//! What a reader of the curves must know, beside the [caveats](caveats()) of any set of waves.

use std::collections::HashSet;

use wmrw_shared::base::text::counted;

use super::{Counted, Trend};
use crate::page::wording::about;
use crate::study::waves::caveats;

/// `disputed_probes` are those that some waves sent otherwise than the rest.
pub(super) fn of(trend: &Trend, disputed_probes: &[String]) -> Vec<String> {
    let those = |holds: &dyn Fn(&Counted) -> bool| -> Vec<&str> {
        trend.waves.iter().filter(|it| holds(it)).map(|it| &*it.wave.name).collect()
    };
    let some_weighted = trend.waves.iter().any(|it| it.reach.design.weighted);
    let samples: HashSet<_> = trend.waves.iter().map(|it| &it.wave.sample_sha256).collect();
    let own = [
        about(
            "No site's robots.txt is known in",
            &those(&|it| it.reach.known() == 0),
            ", which leaves the balanced panel empty. A wave without captures or days is dated by \
             when it was made.",
        ),
        about(
            "There is no sampling frame for",
            &those(&|it| some_weighted && !it.reach.design.weighted),
            ". Their rates for all sites are unweighted, and no line joins them to a weighted one.",
        ),
        about(
            "The waves did not all ask the same for",
            &Vec::from_iter(disputed_probes.iter().map(String::as_str)),
            ". The request of most waves is followed, and the file is unknown in the others.",
        ),
        (samples.len() > 1).then(|| {
            format!(
                "The waves have {}, so a line for all sites also moves with who is listed. The \
                 balanced panel and the paired changes follow the same sites.",
                counted(samples.len() as u64, "different sample")
            )
        }),
    ];
    let common = caveats(&Vec::from_iter(trend.waves.iter().map(|it| (it.wave, &it.reach))));
    common.into_iter().chain(own.into_iter().flatten()).collect()
}
