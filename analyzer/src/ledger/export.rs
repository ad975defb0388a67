//! The public events, oldest first.

use std::collections::HashMap;
use std::io::Write;

use anyhow::Result;
use serde::Deserialize;
use wmrw_shared::base::time::Time;

use super::Ledger;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Dated {
    observed_at: Time,
}

/// Writes the events, and returns how many were left out for an opt-out.
pub(crate) fn export(ledger: &Ledger, out: &mut impl Write) -> Result<u64> {
    let opt_outs = ledger.opt_outs()?;
    let (mut order, mut left_out) = (Vec::new(), 0);
    let mut latest: HashMap<(String, String), Option<Time>> = HashMap::new();
    ledger.for_each(|event| {
        if event.is_erased() || opt_outs.covers(&event.domain) {
            left_out += 1;
            return Ok(());
        }
        let time = serde_json::from_str(&event.payload).ok().map(|it: Dated| it.observed_at);
        // No event overtakes one before it in its chain, even if it is the older.
        let latest = latest.entry((event.domain, event.signal)).or_default();
        *latest = time.max(*latest);
        order.push((*latest, event.id));
        Ok(())
    })?;
    order.sort_unstable();
    for (_, id) in order {
        writeln!(out, "{}", ledger.event(id)?.line())?;
    }
    Ok(left_out)
}
