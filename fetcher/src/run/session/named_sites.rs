//! The sites of `--site`, which join a list as its last rows.

use std::collections::HashSet;

use anyhow::ensure;
use wmrw_shared::input::site::Listed;
use wmrw_shared::input::sites::Sites;
use wmrw_shared::model::profile::Profile;

/// Appends the normalised `names` that `sites` lacks, and says whether there were any.
pub(super) fn add(sites: &mut Sites, names: &[String], profile: Profile) -> anyhow::Result<bool> {
    if names.is_empty() {
        return Ok(false);
    }
    let mut missing: HashSet<_> = names.iter().map(String::as_str).collect();
    for domain in sites.domains() {
        missing.remove(domain);
    }
    let count = sites.len();
    let last = sites.iter().map(|site| site.sample_order).max().unwrap_or_default();
    for (name, step) in names.iter().filter(|name| missing.remove(name.as_str())).zip(1..) {
        ensure!(
            profile != Profile::Study
                || sites.iter().next().is_none_or(|site| site.stratum.is_none()),
            "--site {name} is not in the sample, which was drawn by strata and takes no other \
             site; give that one its own --data-dir"
        );
        sites.push(Listed {
            domain: name,
            sample_order: last.saturating_add(step),
            ..<_>::default()
        });
    }
    Ok(sites.len() > count)
}
