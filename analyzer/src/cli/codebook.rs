//! `analyzer codebook`.

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use wmrw_shared::base::text::counted;
use wmrw_shared::cli::{conclude, results};
use wmrw_shared::codebook::Codebook;

pub(super) fn run(check: Option<&Path>, more_probes: bool) -> anyhow::Result<ExitCode> {
    let codebook = if more_probes { Codebook::with_more_probes() } else { Codebook::load(check)? };
    let mut out = results();
    match check {
        Some(_) => writeln!(out, "{}", summary(&codebook))?,
        None => out.write_all(codebook.to_json().as_bytes())?,
    }
    conclude(out, true)
}

fn summary(codebook: &Codebook) -> String {
    let signatures = &codebook.fingerprints.edge_signatures;
    let verified = signatures.iter().filter(|signature| signature.verified_on.is_some()).count();
    let count = |number: usize, noun| counted(number as u64, noun);
    format!(
        "No mistakes: {}, {}, {} ({verified} verified), {}.\nSHA-256 {}",
        count(codebook.probes.len(), "probe"),
        count(codebook.tokens.len(), "token"),
        count(signatures.len(), "edge signature"),
        count(codebook.fingerprints.robots.len(), "robots.txt fingerprint"),
        codebook.sha256(),
    )
}
