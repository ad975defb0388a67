//! A tally of the sites that our own side has kept us from. They are still to do.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;
use wmrw_shared::base::text::{counted, thousands};

use crate::store::journal::Withheld;

#[derive(Default, Serialize)]
pub(crate) struct WithheldSites(BTreeMap<Withheld, u64>);

impl WithheldSites {
    pub(crate) fn add(&mut self, withheld: Withheld) {
        *self.0.entry(withheld).or_default() += 1;
    }

    /// What needs mending. Most networks have no IPv6, so that is no fault.
    pub(crate) fn fault(&self) -> Option<String> {
        let faults = self.0.iter().filter(|&(&withheld, _)| withheld != Withheld::NoIpv6);
        let faults =
            faults.map(|(&it, &count)| format!("{} {}", counted(count, "site"), cause(it)));
        faults.reduce(|all, fault| format!("{all}; {fault}"))
    }
}

fn cause(withheld: Withheld) -> &'static str {
    match withheld {
        Withheld::Filtered => "filtered by the resolver; use one that blocks nothing (--resolver)",
        Withheld::Intercepted => {
            "with an unknown issuer, as nearly all have; look for a proxy that opens TLS, or add \
             --no-certificate-alarm"
        }
        Withheld::Unsteady => {
            "failing only while our network did too; use a steadier one, or a longer --timeout"
        }
        Withheld::NoIpv4 => "out of reach without IPv4; resume on a host that has it",
        Withheld::NoIpv6 => "out of reach without IPv6; resume on a host that has it",
    }
}

/// A line for each cause, to stand under the count of the sites that are left.
impl fmt::Display for WithheldSites {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (self.0.iter()).try_for_each(|(&withheld, &count)| {
            writeln!(f, "{:>10}    of them {}", thousands(count), cause(withheld))
        })
    }
}
