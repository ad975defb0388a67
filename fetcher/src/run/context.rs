//! What the sites of a run share.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rustls::ClientConfig;
use wmrw_shared::data_dir::DataDir;
use wmrw_shared::site::Site;

use super::certificates::Certificates;
use super::health::Health;
use super::opt_outs::LiveOptOuts;
use super::pacer::Pacer;
use super::progress::Console;
use super::refusals::Refusals;
use crate::plan::Earlier;
use crate::settings::Settings;
use crate::store::Store;

pub(super) struct Context {
    pub(super) settings: Settings,
    pub(super) tls: ClientConfig,
    pub(super) has_ipv6: bool,
    pub(super) pacer: Pacer,
    pub(super) health: Health,
    pub(super) certificates: Certificates,
    pub(super) opt_outs: Arc<LiveOptOuts>,
    pub(super) dir: DataDir,
    pub(super) sites: Vec<Site>,
    pub(super) salt: String,
    pub(super) earlier: HashMap<String, Arc<Earlier>>,
    pub(super) store: Store,
    pub(super) console: Console,
    pub(super) refusals: Mutex<Refusals>,
    pub(super) is_draining: AtomicBool,
}

impl Context {
    pub(super) fn drain(&self) {
        self.is_draining.store(true, Ordering::Relaxed);
    }

    /// Returns if the run is ever paused and told to stop at the same time.
    pub(super) async fn drained_while_paused(&self) {
        while !(self.is_draining.load(Ordering::Relaxed) && self.health.is_paused()) {
            tokio::time::sleep(Duration::from_millis(200)).await;
        }
    }
}
