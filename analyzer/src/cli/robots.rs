//! The commands that read a robots.txt file on disk.

use std::ffi::OsString;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, bail};
use serde::Serialize;
use url::{Position, Url};
use wmrw_shared::base::limit;
use wmrw_shared::base::text::printable;
use wmrw_shared::cli::{conclude, exit, results, tell};
use wmrw_shared::codebook::Codebook;
use wmrw_shared::model::profile::DEFAULT_TOKEN;
use wmrw_shared::model::visit::RuleSource;
use wmrw_shared::robots::{Reading, Robots, Verdict, excerpt, raw_path};

use crate::read::robots::{RobotsAnalysis, analyze};

#[derive(clap::Args)]
pub(super) struct RobotsArgs {
    /// The files; - is standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Take the tokens and fingerprints from this codebook, not the built-in one
    #[arg(long, value_name = "FILE")]
    codebook: Option<PathBuf>,
    /// The token to read the files for, beside the codebook's
    #[arg(long, value_name = "NAME", default_value = DEFAULT_TOKEN)]
    token: String,
}

#[derive(clap::Args)]
pub(super) struct AllowedArgs {
    /// The URL, or only its path. The Google reading takes it as raw text and encodes nothing
    url: OsString,
    /// The robots.txt file; - is standard input
    #[arg(long, value_name = "FILE")]
    robots: PathBuf,
    /// The crawler's product token, such as GPTBot
    #[arg(long, value_name = "TOKEN")]
    agent: String,
    /// Whose rules of interpretation apply
    #[arg(long, value_enum, default_value_t = ReadingArg::Rfc9309)]
    reading: ReadingArg,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ReadingArg {
    /// The standard
    Rfc9309,
    /// Google's open-source parser
    Google,
}

#[derive(Serialize)]
struct AnalysedFile<'a> {
    file: &'a str,
    robots: RobotsAnalysis,
}

impl RobotsArgs {
    pub(super) fn run(self) -> anyhow::Result<ExitCode> {
        let codebook = Codebook::load(self.codebook.as_deref())?;
        let mut out = BufWriter::with_capacity(1 << 16, results());
        let mut code = ExitCode::SUCCESS;
        for path in &self.files {
            match read(path) {
                Ok(body) => {
                    let robots = analyze(&body, &codebook, &self.token);
                    let line = AnalysedFile { file: &path.to_string_lossy(), robots };
                    serde_json::to_writer(&mut out, &line)?;
                    writeln!(out)?;
                }
                // One bad name among thousands must not cost the other results.
                Err(error) => code = exit::report(&error),
            }
        }
        out.flush()?;
        Ok(code)
    }
}

impl AllowedArgs {
    pub(super) fn run(self) -> anyhow::Result<ExitCode> {
        let (reading, path) = match self.reading {
            ReadingArg::Google => (Reading::Google, raw_path(self.url.as_encoded_bytes())),
            ReadingArg::Rfc9309 => {
                if self.agent.is_empty() {
                    bail!("--agent is empty. Give the crawler's product token, such as GPTBot");
                }
                (Reading::Rfc9309, path_and_query(&self.url.to_string_lossy())?.into_bytes())
            }
        };
        let body = read(&self.robots)?;
        let robots = Robots::parse(&body, reading);
        let verdict = robots.evaluate(&self.agent, &path);
        if verdict.source != RuleSource::Named && self.agent.contains('/') {
            tell("note: --agent takes a product token such as GPTBot, without a version");
        }
        let is_exempt = reading == Reading::Rfc9309 && path == b"/robots.txt";
        let mut out = results();
        print_verdict(&mut out, &verdict, is_exempt)?;
        conclude(out, verdict.allowed)
    }
}

fn print_verdict(out: &mut impl Write, verdict: &Verdict, is_exempt: bool) -> io::Result<()> {
    let quote = |line, text| format!("line {line}: {}", printable(&excerpt(text)));
    let group = match verdict.agent {
        Some(agent) => quote(agent.line, agent.text),
        None => "none applies".to_owned(),
    };
    let rule = match verdict.rule {
        Some(rule) => quote(rule.line, rule.text),
        None if is_exempt => "none; /robots.txt is always allowed".to_owned(),
        None => "none matches".to_owned(),
    };
    let word = if verdict.allowed { "allowed" } else { "disallowed" };
    writeln!(out, "{word}\ngroup  {group}\nrule   {rule}")
}

/// The part of a URL that rules are matched against, as an HTTP client would send it.
fn path_and_query(text: &str) -> anyhow::Result<String> {
    let text = text.trim();
    let absolute = match text {
        _ if text.starts_with('/') => format!("https://site.invalid{text}"),
        _ if text.contains("://") => text.to_owned(),
        _ => format!("https://{text}"),
    };
    let url = Url::parse(&absolute).map_err(|cause| {
        anyhow::anyhow!(
            "`{}` is not a URL: {cause}. Give one such as https://example.com/news/, or its path",
            printable(text)
        )
    })?;
    Ok(url[Position::BeforePath..Position::AfterQuery].to_owned())
}

fn read(path: &Path) -> anyhow::Result<Vec<u8>> {
    let name = path.to_string_lossy();
    if name == "-" {
        return limit::ROBOTS_TXT.read_all(io::stdin()).context("cannot read standard input");
    }
    limit::ROBOTS_TXT.read(path).map_err(|cause| {
        let advice = match name.contains("://") {
            true => "The analyzer fetches nothing: save the robots.txt and name that file",
            false => "Name a saved robots.txt file",
        };
        anyhow::anyhow!("cannot read {}: {cause}. {advice}", printable(&name))
    })
}
