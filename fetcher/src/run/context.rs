//! What the sites of a run share.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rustls::ClientConfig;
use wmrw_shared::data_dir::DataDir;
use wmrw_shared::site::Site;

use crate::plan::Earlier;
use crate::run::health::Health;
use crate::run::health::certificates::Certificates;
use crate::run::politeness::opt_outs::LiveOptOuts;
use crate::run::politeness::pacer::Pacer;
use crate::run::politeness::refusals::Refusals;
use crate::run::session::progress::Console;
use crate::run::settings::Settings;
use crate::store::Store;

pub(crate) struct Context {
    pub(crate) settings: Settings,
    pub(crate) tls: ClientConfig,
    pub(crate) has_ipv6: bool,
    pub(crate) pacer: Pacer,
    pub(crate) health: Health,
    pub(crate) certificates: Certificates,
    pub(crate) opt_outs: Arc<LiveOptOuts>,
    pub(crate) dir: DataDir,
    pub(crate) sites: Vec<Site>,
    pub(crate) salt: String,
    pub(crate) earlier: HashMap<String, Arc<Earlier>>,
    pub(crate) store: Store,
    pub(crate) console: Console,
    pub(crate) refusals: Mutex<Refusals>,
    pub(crate) is_draining: AtomicBool,
}

impl Context {
    pub(crate) fn drain(&self) {
        self.is_draining.store(true, Ordering::Relaxed);
    }

    /// Returns if the run is ever paused and told to stop at the same time.
    pub(crate) async fn drained_while_paused(&self) {
        while !(self.is_draining.load(Ordering::Relaxed) && self.health.is_paused()) {
            tokio::time::sleep(Duration::from_millis(200)).await;
        }
    }
}
