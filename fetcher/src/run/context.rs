//! What the sites of a run share.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use tokio::sync::watch;
use wmrw_shared::input::sites::Sites;
use wmrw_shared::store::data_dir::DataDir;

use super::health::Watch;
use super::live::IssuerDownloads;
use super::politeness::{LiveOptOuts, Pacer, Refusals};
use super::schedule::Memory;
use super::session::Console;
use super::settings::Settings;
use crate::plan::Earlier;
use crate::source::live::Tls;
use crate::store::Store;

pub(crate) struct Context {
    pub(crate) settings: Settings,
    pub(crate) tls: Tls,
    pub(crate) issuer_downloads: IssuerDownloads,
    pub(crate) pacer: Pacer,
    pub(crate) memory: Memory,
    pub(crate) watch: Arc<Watch>,
    pub(crate) opt_outs: Arc<LiveOptOuts>,
    pub(crate) sites: Sites,
    /// How many of them are within `--limit` and `--shard`.
    pub(crate) selected: usize,
    pub(super) dir: DataDir,
    pub(super) salt: String,
    pub(super) earlier: HashMap<String, Arc<Earlier>>,
    pub(super) store: Store,
    pub(super) console: Console,
    pub(super) refusals: Mutex<Refusals>,
    pub(super) is_draining: watch::Sender<bool>,
}

impl Context {
    /// Returns once the run has been told to stop.
    pub(crate) async fn drained(&self) {
        let _ = self.is_draining.subscribe().wait_for(|&is_draining| is_draining).await;
    }

    /// Returns if the run is ever paused and told to stop at the same time.
    pub(crate) async fn drained_while_paused(&self) {
        self.drained().await;
        self.watch.until(|health, _| health.outage()).await;
    }
}
