//! Under default settings no opt-out is lost, no file of the user's is replaced, and nothing leaks.

mod cookies;
mod merging;
mod opting_out;
mod own_files;
mod privacy;

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use wmrw_tests::{Call, Host, Product, Reply};

const SHY: &str = "shy.test";
/// In all that the shy site answers.
const WORDS: &str = "shy-words";

fn shy() -> Host {
    let robots = format!("# {WORDS}\nUser-agent: *\nAllow: /\nContent-Signal: {WORDS}=no\n");
    Host::site(SHY)
        .robots(robots)
        .route("/llms.txt", Reply::text(format!("# {WORDS}\n")))
        .fallback(challenge(WORDS))
}

fn challenge(words: &str) -> Reply {
    let page = Reply::html(format!("<html><title>Wait</title>{words}</html>"));
    page.with_status(403).header("cf-mitigated", "challenge")
}

fn opt_out(product: &Product, domain: &str) -> Call {
    product.fetcher(&["opt-out", domain])
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

/// The files under `folder` that hold `text`, packed or not, by their paths within it.
fn files_with(folder: &Path, text: &str) -> Vec<String> {
    let holds = |path: &PathBuf| {
        // A run may have renamed it.
        let bytes = fs::read(path).unwrap_or_default();
        let mut unpacked = Vec::new();
        let _ = flate2::read::MultiGzDecoder::new(&bytes[..]).read_to_end(&mut unpacked);
        let _ = zstd::stream::copy_decode(&bytes[..], &mut unpacked);
        [bytes, unpacked].iter().any(|bytes| String::from_utf8_lossy(bytes).contains(text))
    };
    let within = |path: PathBuf| path.strip_prefix(folder).unwrap().display().to_string();
    let mut found: Vec<_> = files(folder).into_iter().filter(holds).map(within).collect();
    found.sort();
    found
}

#[track_caller]
fn assert_nowhere(folder: &Path, text: &str) {
    assert_eq!(files_with(folder, text), [""; 0], "{text}");
}
