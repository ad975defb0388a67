//! `fetcher policy`.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use wmrw_shared::cli::{conclude, results, warn};
use wmrw_shared::store::data_dir::DataDir;

use super::contact_page::{self, Format, Operator};
use super::options::RunOptions;

/// Print the page to publish at the contact URL
///
/// It tells site owners who you are, what is requested and kept, and how to opt out. Give it
/// the options of your `fetcher run`: the page states the limits that follow from them.
#[derive(clap::Args)]
#[command(after_help = "Example:
  fetcher policy --profile scan --contact https://example.org/crawler \\
      --email crawler@example.org > crawler.html")]
pub(super) struct PolicyArgs {
    /// Where site owners can write to you
    #[arg(long, value_name = "ADDRESS", value_parser = email)]
    email: Option<String>,
    /// How long you keep the archive, like "for five years"
    #[arg(long, value_name = "TEXT")]
    retention: Option<String>,
    /// The page's format
    #[arg(long, value_name = "NAME", default_value = "html")]
    format: Format,
    /// A collection that has begun, whose probes the page then lists
    #[arg(long, value_name = "DIR")]
    data_dir: Option<PathBuf>,
    #[command(flatten)]
    options: RunOptions,
    // So that a command line of `fetcher run` can be pasted. They do not change the page.
    #[arg(hide = true)]
    sample: Option<PathBuf>,
    #[arg(long, hide = true, value_name = "DOMAIN")]
    site: Vec<String>,
    #[arg(long, hide = true)]
    dry_run: bool,
    #[arg(long, hide = true)]
    fail_if_stopped: bool,
}

impl PolicyArgs {
    pub(super) fn run(self) -> anyhow::Result<ExitCode> {
        let Self { email, retention, format, options, data_dir, .. } = self;
        let mut warnings = Vec::new();
        let settings = options.settings(data_dir.map(DataDir::new).as_ref(), &mut warnings)?;
        if email.is_none() {
            warnings.push("the page gives no address to write to; add one with --email".to_owned());
        }
        warnings.iter().for_each(warn);
        let page = contact_page::page(&settings, &Operator { email, retention }, format)?;
        let mut out = results();
        write!(out, "{page}")?;
        conclude(out, true)
    }
}

fn email(text: &str) -> Result<String, &'static str> {
    let address = text.trim().trim_start_matches("mailto:");
    let is_plain = !address.contains(|c: char| c.is_whitespace() || "`<>".contains(c));
    match address.split_once('@') {
        Some((name, host)) if is_plain && !name.is_empty() && host.contains('.') => {
            Ok(address.to_owned())
        }
        _ => Err("write it like crawler@example.org"),
    }
}
