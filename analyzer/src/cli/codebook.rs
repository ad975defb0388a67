//! `analyzer codebook`.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use wmrw_shared::base::text::counted;
use wmrw_shared::cli::{conclude, results};
use wmrw_shared::codebook::Codebook;

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Print the built-in codebook, or check an edited one
    #[command(after_help = "Examples:
  analyzer codebook > mine.json
  analyzer codebook --check mine.json")]
    Codebook {
        /// Name every mistake in this codebook; exit 2 if it has any
        #[arg(long, value_name = "FILE")]
        check: Option<PathBuf>,
        /// Add probes for /auth.md, /.well-known/openid-configuration, /ads.txt and /sitemap.xml
        #[arg(long, conflicts_with = "check")]
        more_probes: bool,
    },
}

impl Command {
    pub(super) fn run(self) -> anyhow::Result<ExitCode> {
        let Self::Codebook { check, more_probes } = self;
        let codebook = match more_probes {
            true => Codebook::with_more_probes(),
            false => Codebook::load(check.as_deref())?,
        };
        let mut out = results();
        match check {
            Some(_) => writeln!(out, "{}", summary(&codebook))?,
            None => out.write_all(codebook.to_json().as_bytes())?,
        }
        conclude(out, true)
    }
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
