//! Drives the real binaries, and reads what they write.

mod binaries;
mod call;
mod records;
mod schemas;
mod search;

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde_json::Value;

pub use self::search::{assert_nowhere, files, files_with};
use crate::Web;
pub use binaries::bin_dir;
pub use call::{Call, Outcome, Running};
pub use records::{Record, Records};

/// The contact URL of every test run.
pub const CONTACT: &str = "https://lab.test/crawler";

/// Long enough for a busy machine: only a hang should reach it.
const PATIENCE: Duration = Duration::from_secs(150);

/// Polls until `condition` holds, and panics with `what` if it never does.
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// Asserts that `text` holds each of `parts`.
#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

/// Bytes that do not compress.
pub fn noise(length: usize, seed: u64) -> Vec<u8> {
    let mut bytes = vec![0; length];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

/// The two binaries with a scratch folder, which holds one data directory.
///
/// The folder is removed afterwards, unless the test fails and `WMRW_KEEP` is set.
pub struct Product {
    scratch: tempfile::TempDir,
}

impl Default for Product {
    fn default() -> Self {
        Self::new()
    }
}

impl Product {
    /// An empty scratch folder.
    pub fn new() -> Self {
        let scratch = tempfile::tempdir().expect("a temporary directory");
        Self { scratch }
    }

    /// A path in the scratch folder.
    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// The data directory. The fetcher creates it.
    pub fn data(&self) -> PathBuf {
        self.path("data")
    }

    /// Writes a file in the scratch folder, and returns its path.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().expect("a file in the scratch folder"))
            .and_then(|()| std::fs::write(&path, content))
            .unwrap_or_else(|error| panic!("writing {}: {error}", path.display()));
        path
    }

    /// Writes a sample in which the domains have the ranks and the order 1, 2, 3 and so on.
    pub fn sample(&self, domains: impl IntoIterator<Item = impl AsRef<str>>) -> PathBuf {
        let mut csv = String::from("domain,rank,stratum,sampleOrder\n");
        for (domain, n) in domains.into_iter().zip(1..) {
            let _ = writeln!(csv, "{},{n},S1,{n}", domain.as_ref());
        }
        self.write("sites.csv", csv)
    }

    /// `fetcher WORDS --data-dir DATA`.
    pub fn fetcher(&self, words: &[&str]) -> Call {
        Call::fetcher(words).flag("--data-dir", self.data())
    }

    /// `analyzer WORDS --data-dir DATA`.
    pub fn analyzer(&self, words: &[&str]) -> Call {
        Call::analyzer(words).flag("--data-dir", self.data())
    }

    /// `fetcher run` against `web`, with no gap and no list yet.
    pub fn run(&self, web: &Web) -> Call {
        self.fetcher(&["run"]).flag("--contact", CONTACT).flag("--gap", "0ms").on(web)
    }

    /// [`Product::run`] on a sample of `domains`.
    pub fn fetch(&self, web: &Web, domains: impl IntoIterator<Item = impl AsRef<str>>) -> Call {
        self.run(web).arg(self.sample(domains))
    }

    /// Runs `analyzer build`, which must succeed, and reads the records.
    #[track_caller]
    pub fn build(&self) -> Records {
        self.analyzer(&["build"]).ok();
        self.records()
    }

    /// [`Product::build`], then [`Product::validated_records`].
    #[track_caller]
    pub fn build_and_validate(&self) -> Records {
        self.analyzer(&["build"]).ok();
        self.validated_records()
    }

    /// The records of the last build, once they and the manifest are found to fit their schemas.
    #[track_caller]
    pub fn validated_records(&self) -> Records {
        let records = self.records();
        records.iter().for_each(|record| schemas::SITE_RECORD.assert_valid(record));
        schemas::MANIFEST.assert_valid(&self.manifest());
        records
    }

    /// The records of the last build.
    pub fn records(&self) -> Records {
        Records::read(&self.data().join("records"))
    }

    /// The run manifest.
    pub fn manifest(&self) -> Record {
        Record::read(&self.data().join("run-manifest.json"))
    }

    /// The domains in the journal, in the order in which they were started.
    pub fn journal(&self) -> Vec<String> {
        let journal = std::fs::read_to_string(self.data().join("journal.jsonl"));
        (journal.unwrap_or_default().lines())
            .filter_map(|line| serde_json::from_str::<Value>(line).ok())
            .filter(|line| line["event"] == "start")
            .filter_map(|line| line["domain"].as_str().map(str::to_owned))
            .collect()
    }

    /// The WARC files, open or closed, by name.
    pub fn archive_files(&self) -> Vec<PathBuf> {
        files_named(&self.data().join("archive"), ".warc.")
    }
}

impl Drop for Product {
    fn drop(&mut self) {
        if std::thread::panicking() && std::env::var_os("WMRW_KEEP").is_some() {
            self.scratch.disable_cleanup(true);
            eprintln!("kept {}", self.scratch.path().display());
        }
    }
}

/// The files in `dir` whose names hold `part`, sorted.
fn files_named(dir: &Path, part: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(dir).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries
        .filter(|entry| entry.file_name().to_string_lossy().contains(part))
        .map(|entry| entry.path())
        .collect();
    paths.sort();
    paths
}

/// The `columns`, joined by spaces, of the rows of a table that meet each `column=value`.
pub fn select(product: &Product, table: &str, conditions: &str, columns: &str) -> Vec<String> {
    let mut table = csv::Reader::from_path(product.path(table)).unwrap();
    let header = table.headers().unwrap().clone();
    let at = |column: &str| header.iter().position(|it| it == column).unwrap();
    let conditions = conditions.split_whitespace().map(|it| it.split_once('=').unwrap());
    let conditions: Vec<_> = conditions.map(|(column, value)| (at(column), value)).collect();
    let rows = table.records().map(Result::unwrap);
    rows.filter(|row| conditions.iter().all(|(at, value)| &row[*at] == *value))
        .map(|row| Vec::from_iter(columns.split(' ').map(|it| &row[at(it)])).join(" "))
        .collect()
}
