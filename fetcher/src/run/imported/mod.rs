//! The sessions that ask no site: `import` reads files, and `history` a web archive.
//!
//! Both gather captures in a catalog first. `wave` then makes a data directory of them.

pub(crate) mod estimate;
pub(crate) mod history;
pub(crate) mod import;
mod retrieval;
mod wave;
mod workers;

use wmrw_shared::base::hash::sha256_hex;
use wmrw_shared::base::time::Time;
use wmrw_shared::input::site::Listed;
use wmrw_shared::model::source::SourceKind;
use wmrw_shared::model::visit::{Status, Visit};
use wmrw_shared::store::archive::Compression;

use super::{Halt, Inputs};
use crate::plan::Crawler;

/// What is looked up, and for which sites.
pub(crate) struct Terms {
    pub(crate) crawler: Crawler,
    pub(crate) inputs: Inputs,
    pub(crate) compression: Compression,
}

impl Terms {
    fn new_visit(&self, site: Listed<'_>, status: Status, source: SourceKind) -> Visit {
        let Crawler { profile, token, .. } = &self.crawler;
        Visit {
            source: Some(source),
            ..Visit::new(*profile, site.into(), status, token, Time::now())
        }
    }

    /// What a catalog's captures were chosen by.
    fn probes_sha256(&self) -> String {
        let Crawler { codebook, selected, limits, .. } = &self.crawler;
        let paths: Vec<_> = codebook.probes.iter().map(|it| (&it.id, &it.path)).collect();
        sha256_hex(serde_json::json!([paths, selected, limits.body_cap]).to_string().as_bytes())
    }
}

/// After its checks, a session's errors are faults to mend, and no wrong call.
fn fault(error: anyhow::Error) -> Halt {
    Halt::Fault(format!("{error:#}"))
}
