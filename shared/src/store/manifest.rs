//! The run manifest: who collected what, when, with which code and limits.

use std::collections::BTreeMap;
use std::io;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::files;
use crate::base::limit;
use crate::base::time::Time;
use crate::base::version;
use crate::codebook::Probe;
use crate::model::profile::{MAX_BODY_CAP, Profile};
use crate::model::source::Source;
use crate::store::data_dir::DataDir;

/// The manifest's format.
pub const SCHEMA: &str = "wmrw-run-manifest/2";
/// The first format, whose sessions lack `network`, `source`, `bottleneck` and `probeDefinitions`. It is
/// read as the second.
const FIRST_SCHEMA: &str = "wmrw-run-manifest/1";

/// `run-manifest.json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Manifest {
    #[schemars(extend("enum" = [FIRST_SCHEMA, SCHEMA]))]
    pub schema: String,
    pub study: String,
    /// The one profile of this data directory.
    pub profile: Profile,
    /// Decides each site's probe order and control paths.
    pub order_salt: String,
    /// Whether `fetcher merge` made this directory from shards.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub merged: bool,
    /// One for each call of `fetcher run`, `import` or `history`.
    pub sessions: Vec<Session>,
    /// The closed archive files, so that a missing or shortened one shows.
    pub archive_files: Vec<ArchiveFile>,
}

/// A closed file of the archive.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ArchiveFile {
    /// The name within `archive/`.
    pub name: String,
    pub bytes: u64,
    pub sha256: String,
}

/// One call of `fetcher run`, `import` or `history`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Session {
    pub started_at: Time,
    pub ended_at: Option<Time>,
    pub outcome: SessionOutcome,
    /// Why the session stopped early.
    pub stop_reason: Option<String>,
    /// The compiler's version.
    pub node: String,
    pub platform: String,
    pub argv: Vec<String>,
    pub vantage_note: Option<String>,
    /// Whether the host had a route to the IPv6 Internet.
    pub host_has_ipv6: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub network: Option<Network>,
    /// What `fetcher import` or `fetcher history` read. Such a session contacts no site.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
    /// Whether `fetcher import` passed over damage in its files, which may have held captures.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub source_damaged: bool,
    pub sample: SampleUse,
    pub options: Options,
    /// The hashes of `fetcher` and of `codebook.json`.
    pub code_sha256: BTreeMap<String, String>,
    pub config: Config,
    pub counts: SessionCounts,
    /// Sites whose visit was cut off: before this session, which goes on with them, or at its end.
    pub interrupted_domains: Vec<String>,
    /// Sites that are still to be started.
    pub remaining: u64,
    /// The runtime's timer lag. A large `max` means that some timings are inflated.
    pub event_loop_delay_ms: TimerLag,
    /// The times at which our own network failed and the run waited.
    pub pauses: Vec<Pause>,
    /// What limited the session when this was written, if it was running then.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bottleneck: Option<Bottleneck>,
}

/// What a session relied on to find sites, and to know them for themselves.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Network {
    /// Each as `IP:PORT`.
    pub resolvers: Vec<String>,
    /// The built-in trusted roots, with their version.
    pub roots: String,
    /// The contact page's host, and those of `--witness`.
    pub witnesses: Vec<String>,
    /// Whether a witness needed a valid certificate.
    pub certificate_alarm: bool,
}

/// What keeps a run from going faster.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Bottleneck {
    /// It is still growing.
    Start,
    /// The most sites at once that it may have.
    Concurrency,
    /// The cap on sites at one address.
    Addresses,
    /// The gaps and delays of the sites in flight. No other is waiting.
    Sites,
    Link,
    Resolver,
    /// New connections fail, as behind a full NAT table.
    Connections,
    Processor,
    /// Descriptors, ports or memory.
    Descriptors,
    Disk,
    /// It is paused.
    Outage,
}

crate::display_as_stored!(Bottleneck);

/// How a session ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum SessionOutcome {
    Completed,
    StoppedEarly,
    /// It is still going, or the process died.
    Running,
}

/// The list that a session worked from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SampleUse {
    pub path: String,
    /// The hash of the sample as `sample.csv` holds it, without the list's other columns.
    pub sha256: String,
    /// Rows within `--limit` and `--shard`.
    pub selected: u64,
}

/// The options of a session, with their defaults filled in.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Options {
    pub contact: String,
    pub token: String,
    pub concurrency: usize,
    pub sites_per_address: usize,
    pub gap_ms: u64,
    pub timeout_ms: u64,
    pub compress: String,
    pub limit: Option<u64>,
    /// `K/N`.
    pub shard: Option<String>,
    pub retry_interrupted: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub retry_unreachable: bool,
    pub resolver: Option<String>,
    pub ca_file: Option<String>,
    /// The opt-out files that were read beside the data directory's, for `fetcher merge` to read again.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub opt_out_files: Vec<String>,
    pub allow_net: Vec<String>,
    pub port_map: Vec<String>,
}

/// What a session sent, and the limits that no option changes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Config {
    /// The salt of this session's plans; shards that were merged each keep their own.
    pub order_salt: String,
    pub research_user_agent: String,
    pub browser_user_agent: String,
    pub accept_language: String,
    pub accept_encoding: String,
    pub body_cap_bytes: usize,
    pub max_redirects: u32,
    pub max_crawl_delay_ms: u64,
    pub max_retry_after_ms: Option<u64>,
    pub get_budget: Option<u32>,
    /// The ids of the probes that are sent.
    pub probes: Vec<String>,
    /// A study's probes as its codebook has them, also those that `--probes` leaves out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub probe_definitions: Vec<Probe>,
}

impl Config {
    /// `body_cap_bytes`, as far as it can be afforded.
    pub fn body_cap(&self) -> usize {
        self.body_cap_bytes.min(MAX_BODY_CAP)
    }
}

/// What became of the selected sites.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SessionCounts {
    /// Done before this session, excluded and invalid domains included.
    pub already_done: u64,
    pub collected: u64,
    pub excluded: u64,
    pub interrupted: u64,
    pub invalid_domain: u64,
    /// Stopped by a defect of ours.
    pub failed: u64,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub not_captured: u64,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

/// How late the runtime's timers fired, in milliseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TimerLag {
    pub max: f64,
    pub p99: f64,
    pub mean: f64,
}

/// A time in which the run waited for our own network.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Pause {
    pub started_at: Time,
    pub ended_at: Option<Time>,
    pub reason: String,
}

impl Manifest {
    /// A manifest without sessions.
    pub fn new(profile: Profile, order_salt: String) -> Self {
        Self {
            schema: SCHEMA.to_owned(),
            study: "Who May Read the Web?".to_owned(),
            profile,
            order_salt,
            merged: false,
            sessions: Vec::new(),
            archive_files: Vec::new(),
        }
    }

    /// What the directory was imported from; `None` if its sites were visited.
    pub fn source(&self) -> Option<&Source> {
        self.sessions.first()?.source.as_ref()
    }

    /// Whether the files that it was imported from were damaged.
    pub fn is_source_damaged(&self) -> bool {
        self.sessions.iter().any(|session| session.source_damaged)
    }

    /// The data directory's manifest, or `None` if it has none.
    pub fn read(dir: &DataDir) -> io::Result<Option<Self>> {
        let path = dir.manifest();
        files::if_found(limit::MANIFEST.read_stored(&path).and_then(|bytes| Self::parse(&bytes)))
            .map_err(|error| files::at(&path, error))
    }

    fn parse(bytes: &[u8]) -> io::Result<Self> {
        version::refuse_newer_json(bytes, SCHEMA)?;
        let manifest: Self = serde_json::from_slice(bytes)?;
        if ![FIRST_SCHEMA, SCHEMA].contains(&&*manifest.schema) {
            let message = format!("its format is {:?}, which is no manifest's", manifest.schema);
            return Err(io::Error::new(io::ErrorKind::InvalidData, message));
        }
        Ok(Self { schema: SCHEMA.to_owned(), ..manifest })
    }

    /// Replaces the data directory's manifest, atomically.
    pub fn write(&self, dir: &DataDir) -> io::Result<()> {
        let mut json = serde_json::to_vec_pretty(self)?;
        json.push(b'\n');
        files::replace(&dir.manifest(), &json)
    }
}
