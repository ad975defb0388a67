//! `sampling-frame.json`: what a sample was drawn from, and how. Population estimates rest on it.

use std::path::Path;

use anyhow::{anyhow, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use url::Url;

use crate::base::time::Time;
use crate::base::{files, limit, version};

/// The identifier of the format.
pub const SCHEMA: &str = "wmrw-sampling-frame/1";
/// Where the Tranco lists are published.
pub const TRANCO_SITE: &str = "https://tranco-list.eu";

/// The population behind `sample.csv`, and the draw that made it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SamplingFrame {
    /// The format.
    #[schemars(extend("const" = SCHEMA))]
    pub schema: String,
    /// The ranking.
    pub list: RankingSource,
    /// A stratum's sample is its domains with the lowest SHA-256 of the seed, a line feed and the domain.
    pub seed: String,
    /// The column of `sample.csv` whose values each range of ranks was crossed with, if any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stratified_by: Option<String>,
    /// The strata that hold at least one domain, by rank and then by value.
    pub strata: Vec<Stratum>,
    /// SHA-256 of the `sample.csv` that this frame describes, without the list's other columns.
    pub sample_sha256: String,
}

/// The ranking that a sample was drawn from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RankingSource {
    /// The file's name, without its directory.
    pub name: String,
    /// SHA-256 of the file as it was given.
    pub sha256: String,
    /// How the file was obtained, if it is a Tranco list that we downloaded.
    pub tranco: Option<TrancoDownload>,
    /// Distinct registrable domains in it, unusable names included.
    pub domains: u64,
    /// The file had no ranks, so each name's position stood in for one.
    pub ranked_by_position: bool,
}

/// The record of a Tranco list's download, also kept beside the cached list.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TrancoDownload {
    /// The list's permanent id.
    pub id: String,
    /// Where it came from, without anything that could be a password or a key.
    #[serde(deserialize_with = "read_public_url")]
    pub url: String,
    /// When.
    pub downloaded_at: Time,
    /// SHA-256 of the file.
    pub sha256: String,
}

impl TrancoDownload {
    /// The record of a download that has just ended.
    pub fn new(id: &str, url: &Url, sha256: String) -> Self {
        Self {
            id: id.to_owned(),
            url: public_url(url.as_str()),
            downloaded_at: Time::now(),
            sha256,
        }
    }
}

/// A list's address as it may be stored and shown: the server, and the path only if it is Tranco's
/// or of that form. A key may stand anywhere else.
pub fn public_url(url: &str) -> String {
    let Ok(url) = Url::parse(url) else { return String::new() };
    let is_id = |id: &str| id.len() <= 6 && id.bytes().all(|byte| byte.is_ascii_alphanumeric());
    let is_size =
        |size: &str| size == "full" || size.parse().is_ok_and(|it: u32| it.is_multiple_of(100));
    let server = url.origin().ascii_serialization();
    let path = match url.path().split('/').collect::<Vec<_>>()[..] {
        ["", "download", id, size] if is_id(id) && is_size(size) => url.path(),
        _ if server == TRANCO_SITE => url.path(),
        _ => "/",
    };
    server + path
}

/// Release 1.0.0 stored the address as it was given.
fn read_public_url<'de, D: Deserializer<'de>>(source: D) -> Result<String, D::Error> {
    Ok(public_url(&String::deserialize(source)?))
}

/// A range of ranks, or its domains with one value of a column, sampled without replacement.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Stratum {
    /// The name in the `stratum` column of `sample.csv`.
    pub id: String,
    /// The best rank in the range.
    pub first_rank: u64,
    /// The worst rank in the range.
    pub last_rank: u64,
    /// Its sites' value in the column `stratifiedBy`; empty for those that have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    /// Domains of the ranking in it.
    pub population: u64,
    /// How many of them were drawn.
    pub sampled: u64,
}

impl SamplingFrame {
    /// Reads a frame. A plain list has none, so a missing file is no error.
    pub fn read(path: &Path) -> anyhow::Result<Option<Self>> {
        let file = path.display();
        let bytes = files::if_found(limit::SAMPLING_FRAME.read_stored(path))
            .map_err(|error| anyhow!("{file}: cannot be read: {error}"))?;
        let Some(bytes) = bytes else { return Ok(None) };
        version::refuse_newer_json(&bytes, SCHEMA).map_err(|it| anyhow!("{file}: {it}"))?;
        let advice = "run `fetcher sample` with the same list and seed to write it again";
        Self::parse(&bytes).map(Some).map_err(|damage| anyhow!("{file}: {damage}; {advice}"))
    }

    /// The bytes of `sampling-frame.json`.
    pub fn to_json(&self) -> Vec<u8> {
        let mut json = serde_json::to_vec_pretty(self).expect("a frame has only string keys");
        json.push(b'\n');
        json
    }

    fn parse(bytes: &[u8]) -> anyhow::Result<Self> {
        let frame: Self = serde_json::from_slice(bytes)?;
        ensure!(frame.schema == SCHEMA, "its format is {:?}", frame.schema);
        for Stratum { id, population, sampled, .. } in &frame.strata {
            let is_possible = (1..=*population).contains(sampled);
            ensure!(is_possible, "stratum {id:?} has an impossible sample size");
        }
        Ok(frame)
    }
}
