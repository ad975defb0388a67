//! The commands that put the archive's evidence before a person.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use wmrw_shared::base::text::counted;
use wmrw_shared::cli::{DataDirArg, conclude, raw_results, results, tell};
use wmrw_shared::codebook::Codebook;
use wmrw_shared::http::decode::decode;
use wmrw_shared::input::opt_out::OptOuts;
use wmrw_shared::model::profile::Profile;
use wmrw_shared::model::visit::{Hop, Request};
use wmrw_shared::store::data_dir::DataDir;
use wmrw_shared::store::questionnaire::effective_codebook;

use super::archive::open_archive;
use crate::inspect::evidence::{self, Draw, Story, TokenStory};
use crate::study::reading::read_site;
use crate::study::records::BuildInfo;

#[derive(clap::Args)]
struct Source {
    #[command(flatten)]
    data: DataDirArg,
    /// The codebook to read with [default: that of the last build, or the built-in one]
    #[arg(long, value_name = "FILE")]
    codebook: Option<PathBuf>,
}

impl Source {
    fn open(&self) -> Result<(DataDir, Codebook)> {
        let dir = self.data.dir();
        let codebook = match &self.codebook {
            None if dir.records().exists() => BuildInfo::read(&dir.records())?.codebook,
            file => Codebook::load(file.as_deref())?,
        };
        let codebook = effective_codebook(&dir, codebook)?;
        Ok((dir, codebook))
    }
}

#[derive(clap::Args)]
pub(super) struct ExplainArgs {
    /// The site
    domain: String,
    #[command(flatten)]
    source: Source,
    /// Also say what robots.txt tells this crawler, listed in the codebook or not
    #[arg(long, value_name = "NAME")]
    token: Option<String>,
    /// The path whose deciding lines are quoted
    #[arg(long, default_value = "/", requires = "token")]
    path: String,
}

#[derive(clap::Args)]
pub(super) struct ShowArgs {
    /// The site
    domain: String,
    /// The probe's id, such as robots-txt or llms-txt
    probe: String,
    #[command(flatten)]
    data: DataDirArg,
    /// Which hop of a redirect or retry, from 1 [default: the last]
    #[arg(long, value_name = "N")]
    hop: Option<usize>,
    /// Only the decoded body, byte for byte, for a file or a pipe
    #[arg(long)]
    body: bool,
}

#[derive(clap::Args)]
pub(super) struct DrawArgs {
    /// The signature's id in the codebook
    signature: String,
    #[command(flatten)]
    source: Source,
    /// Any text; another seed gives another draw
    #[arg(long, value_name = "TEXT", default_value = "hand-check")]
    seed: String,
    /// Where to write the responses and the sheet [default: DIR/draws/SIGNATURE]
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
}

impl ExplainArgs {
    pub(super) fn run(self) -> Result<ExitCode> {
        ensure!(self.path.starts_with('/'), "--path must start with /");
        let (dir, codebook) = &self.source.open()?;
        let index = open_archive(dir)?;
        let (_, site) = &evidence::latest_visit(dir, &index, &self.domain)?;
        let record = (site.visit.profile == Profile::Study).then(|| read_site(site, codebook));
        let story = Story { site, record: record.as_ref(), codebook };
        let mut out = BufWriter::new(results());
        story.write(&mut out)?;
        if let Some(token) = &self.token {
            TokenStory { story, token, path: &self.path }.write(&mut out)?;
        }
        conclude(out, true)
    }
}

impl ShowArgs {
    pub(super) fn run(self) -> Result<ExitCode> {
        ensure!(
            !(self.body && io::stdout().is_terminal()),
            "--body writes a site's raw bytes, which a terminal would obey; send them to a file"
        );
        let dir = &self.data.dir();
        let index = open_archive(dir)?;
        let (entry, site) = evidence::latest_visit(dir, &index, &self.domain)?;
        let (hop, hops) = evidence::hop_of(&site.visit, &self.probe, self.hop)?;
        for (number, hop) in (1..).zip(hops) {
            tell(format!("Hop {number}: {}", describe(hop)));
        }
        ensure!(!site.visit.purged, "the responses of this visit have been purged");
        let response = index.file_of(&entry)?.read_hop(&entry, hop)?;
        let response = &response.context("that hop got no response")?;
        let mut fetches = site.visit.requests.iter().filter_map(Request::fetch);
        let confirming = fetches.find(|it| it.revalidates.is_some() && it.hops.last() == Some(hop));
        let confirmed = confirming.and_then(|fetch| site.final_response(fetch));
        if confirmed.is_some() {
            tell("That 304 confirmed the earlier response, which follows it.");
        }
        let body_cap = site.body_cap();
        if self.body {
            let mut out = raw_results();
            out.write_all(&decode(confirmed.unwrap_or(response), body_cap).bytes)?;
            return conclude(out, true);
        }
        let mut out = BufWriter::new(results());
        for response in [response].into_iter().chain(confirmed) {
            evidence::write_response(&mut out, response, body_cap)?;
        }
        conclude(out, true)
    }
}

fn describe(hop: &Hop) -> String {
    let address = hop.remote_ip.map(|ip| format!(" ({ip})")).unwrap_or_default();
    let outcome = match &hop.error {
        Some(error) => format!("{} ({})", error.class, error.code),
        None => hop.status.unwrap_or_default().to_string(),
    };
    let source = hop.capture.as_ref().map(|it| format!(", from {}", it.source)).unwrap_or_default();
    format!("{}{address} at {}: {outcome}{source}", hop.url, hop.started_at)
}

impl DrawArgs {
    pub(super) fn run(self) -> Result<ExitCode> {
        let (dir, codebook) = self.source.open()?;
        let id = &self.signature;
        ensure!(
            codebook.edge_signature(id).is_some(),
            "the codebook has no edge signature {id:?}; `analyzer codebook` lists them"
        );
        let _hold = dir.hold_for_deriving();
        let index = open_archive(&dir)?;
        let opt_outs = OptOuts::read(&dir.opt_out())?;
        let draw = Draw::from_archive(&index, &opt_outs, &codebook, id, &self.seed)?;
        for fault in &draw.faults {
            tell(format!("not searched: {fault}"));
        }
        let mut out = BufWriter::new(results());
        let responses = counted(draw.matching_responses, "response");
        writeln!(
            out,
            "{id} matches {responses} of {}.",
            counted(draw.matching_sites.len() as u64, "site")
        )?;
        if draw.size() > 0 {
            let name = id.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
            let folder = self.out.unwrap_or_else(|| dir.draws().join(name));
            draw.write(&folder)?;
            let (size, seed) = (draw.size(), serde_json::to_string(&self.seed)?);
            writeln!(
                out,
                "Drew {size} into {}. Read each file, fill in sheet.csv, and add the result to the \
                 signature in the codebook, whatever it is:\n  \"handCheck\": {{\"drawn\": {size}, \
                 \"agreed\": N, \"seed\": {seed}, \"by\": \"NAME\", \"on\": \"YYYY-MM-DD\"}}\n\
                 \"verifiedOn\" needs a \"sourceUrl\" and at least 19 of 20.",
                folder.display()
            )?;
        }
        conclude(out, draw.faults.is_empty())
    }
}
