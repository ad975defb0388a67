//! `analyzer codebook`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use wmrw_shared::base::text::{counted, thousands};
use wmrw_shared::cli::{conclude, results, tell, warn};
use wmrw_shared::codebook::{Added, Codebook};

/// The entries that are named of those that were left out.
const MOST_NAMED: usize = 20;

#[derive(clap::Args)]
pub(super) struct CodebookArgs {
    /// Name every mistake in this codebook; exit 2 if it has any
    #[arg(long, value_name = "FILE", conflicts_with_all = ["add_tokens", "group", "codebook"])]
    check: Option<PathBuf>,
    /// Add probes for /auth.md, /.well-known/openid-configuration, /ads.txt and /sitemap.xml
    #[arg(long, conflicts_with_all = ["check", "codebook"])]
    more_probes: bool,
    /// Add the names in ai.robots.txt's robots.json, in a robots.txt, or in a list with one on a line
    #[arg(long, value_name = "FILE")]
    add_tokens: Option<PathBuf>,
    /// The group in which the added tokens are counted
    #[arg(long, value_name = "NAME", default_value = "added", requires = "add_tokens")]
    group: String,
    /// Add the tokens to this codebook instead of the built-in one
    #[arg(long, value_name = "FILE", requires = "add_tokens")]
    codebook: Option<PathBuf>,
}

impl CodebookArgs {
    pub(super) fn run(self) -> anyhow::Result<ExitCode> {
        let mut codebook = match self.more_probes {
            true => Codebook::with_more_probes(),
            false => Codebook::load(self.check.as_deref().or(self.codebook.as_deref()))?,
        };
        if let Some(list) = &self.add_tokens {
            account_for(&codebook.add_tokens(list, &self.group)?, list, &self.group);
        }
        let mut out = results();
        match self.check {
            Some(_) => writeln!(out, "{}", summary(&codebook))?,
            None => out.write_all(codebook.to_json().as_bytes())?,
        }
        conclude(out, true)
    }
}

fn account_for(added: &Added, list: &Path, group: &str) {
    let number = |count: usize| thousands(count as u64);
    for mistake in added.left_out.iter().take(MOST_NAMED) {
        warn(format_args!("{}: left out {mistake}", list.display()));
    }
    if let more @ 1.. = added.left_out.len().saturating_sub(MOST_NAMED) {
        warn(format_args!("{}: left out {} more", list.display(), number(more)));
    }
    tell(format_args!(
        "Added {} as the group `{group}`. Known already, and left as they are: {}. Repeated: {}. \
         Left out: {}.",
        counted(added.new as u64, "token"),
        number(added.known),
        number(added.repeated),
        number(added.left_out.len()),
    ));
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
