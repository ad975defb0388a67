//! What a run was asked to do, checked and with the profile's defaults filled in.

use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use url::Url;
use wmrw_shared::store::archive::Compression;

use crate::plan::Crawler;
use crate::source::live::Guard;
use crate::store::shard::Shard;

/// Outside the user's own network, no option brings the gap below this.
pub(crate) const MIN_PUBLIC_GAP: Duration = Duration::from_millis(150);

pub(crate) struct Settings {
    pub(crate) crawler: Crawler,
    pub(crate) guard: Guard,
    /// Whether the cap per address holds in the user's own network too.
    pub(crate) caps_own_network: bool,
    pub(crate) resolver: Option<SocketAddr>,
    pub(crate) ca_file: Option<PathBuf>,
    pub(crate) opt_out_files: Vec<PathBuf>,
    pub(crate) vantage_note: Option<String>,
    pub(crate) compression: Compression,
    pub(crate) limit: Option<u64>,
    pub(crate) shard: Option<Shard>,
    pub(crate) salt: Option<String>,
    pub(crate) retry_interrupted: bool,
    pub(crate) retry_unreachable: bool,
    pub(crate) certificate_alarm: bool,
    /// The hosts of `--witness`.
    pub(crate) witnesses: Vec<String>,
    pub(crate) max_pause: Duration,
    /// In bytes.
    pub(crate) max_memory: usize,
}

impl Settings {
    /// The hosts that the user has given as witnesses, the contact page's last.
    pub(crate) fn named_witnesses(&self) -> Vec<String> {
        let contact = Url::parse(&self.crawler.contact).ok();
        let contact = contact.as_ref().and_then(Url::domain).map(|host| host.trim_end_matches('.'));
        let is_new = |host: &&str| self.witnesses.iter().all(|known| known != host);
        self.witnesses.iter().cloned().chain(contact.filter(is_new).map(String::from)).collect()
    }

    /// Whether the cap on sites in flight holds for this address.
    pub(crate) fn caps(&self, ip: IpAddr) -> bool {
        self.caps_own_network || !self.guard.is_own(ip)
    }

    /// The gap before a request to this address.
    pub(crate) fn gap(&self, ip: IpAddr) -> Duration {
        let gap = self.crawler.limits.gap;
        if self.guard.is_own(ip) { gap } else { gap.max(MIN_PUBLIC_GAP) }
    }
}
