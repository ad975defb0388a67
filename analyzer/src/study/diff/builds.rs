//! What differs between the two builds.
//!
//! `build.json` is read loosely: an earlier release's codebook need not be one that this release can use.

use std::io;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::value::to_raw_value;
use serde_json::{Value, json};
use wmrw_shared::base::{limit, version};

use super::changes::{self, Change};
use crate::study::records::BuildInfo;

/// What a set of records was made from, if it says.
pub(super) struct Build {
    info: Option<Value>,
    /// The tokens that the records were read for.
    pub(super) tokens: Option<Vec<String>>,
}

#[derive(Serialize)]
pub(super) struct Builds {
    /// `old`, `new` or both, when they have no `build.json` of ours.
    pub(super) unknown: Vec<&'static str>,
    pub(super) changes: Vec<Change>,
}

impl Build {
    pub(super) fn read(records: &Path) -> Result<Self> {
        let path = records.join("build.json");
        let unusable =
            || format!("{} cannot be read; remove it, or build the records again", path.display());
        version::refuse_newer_file(&path, BuildInfo::SCHEMA)?;
        let info: Value = match limit::BUILD_INFO.read_stored(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Value::Null,
            json => serde_json::from_slice(&json.with_context(unusable)?).with_context(unusable)?,
        };
        let info = Some(info).filter(|info| info["schema"] == BuildInfo::SCHEMA);
        let listed = info.as_ref().and_then(|info| info["codebook"]["tokens"].as_array());
        let token = |listed: &Value| listed["token"].as_str().map(str::to_owned);
        let tokens = listed.map(|listed| listed.iter().filter_map(token).collect());
        Ok(Self { info, tokens })
    }

    pub(super) fn sampled(&self) -> Option<u64> {
        self.info.as_ref()?["sample"]["sites"].as_u64()
    }
}

impl Builds {
    pub(super) fn compare(old: &Build, new: &Build) -> Result<Self> {
        let inputs = |info: &Value| {
            to_raw_value(&json!({
                "analyzer": info["analyzer"],
                "sample": info["sample"]["sha256"],
                "archive": info["archive"],
                "damagedPlaces": info["damagedPlaces"],
                "codebook": info["codebook"],
            }))
        };
        let changes = match old.info.as_ref().zip(new.info.as_ref()) {
            Some((old, new)) => changes::of_documents(&inputs(old)?, &inputs(new)?)?,
            None => Vec::new(),
        };
        let sets = [("old", old), ("new", new)].into_iter();
        Ok(Self {
            unknown: sets.filter(|(_, build)| build.info.is_none()).map(|(set, _)| set).collect(),
            changes,
        })
    }
}
