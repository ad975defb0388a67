//! The sites of `--site`, which join a list as its last rows.

use std::collections::HashSet;

use anyhow::ensure;
use wmrw_shared::input::site::{Columns, Site};
use wmrw_shared::model::profile::Profile;

use crate::store::sample_columns;

/// Appends the normalised `names` that `sites` lacks, and says whether there were any.
pub(super) fn add(
    sites: &mut Vec<Site>,
    names: &[String],
    profile: Profile,
) -> anyhow::Result<bool> {
    let mut missing: HashSet<_> = names.iter().collect();
    for site in sites.iter() {
        missing.remove(&site.domain);
    }
    let (count, titles) = (sites.len(), sample_columns::titles(sites).to_vec());
    let last = sites.iter().map(|site| site.sample_order).max().unwrap_or_default();
    for (name, step) in names.iter().filter(|name| missing.remove(name)).zip(1..) {
        ensure!(
            profile != Profile::Study || sites.first().is_none_or(|site| site.stratum.is_none()),
            "--site {name} is not in the sample, which was drawn by strata and takes no other \
             site; give that one its own --data-dir"
        );
        sites.push(Site {
            domain: name.clone(),
            rank: None,
            stratum: None,
            sample_order: last.saturating_add(step),
            category: None,
            columns: Columns::new(titles.as_slice().into(), []),
        });
    }
    Ok(sites.len() > count)
}
