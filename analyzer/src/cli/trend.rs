//! `analyzer trend`.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use wmrw_shared::cli::{conclude, results, tell, warn};
use wmrw_shared::codebook::Codebook;

use super::groups::GroupArgs;
use super::waves;
use crate::study::collection::Study;
use crate::study::figures::Questions;
use crate::study::groups::{Grouping, Groups, Titles};
use crate::study::trend;
use crate::study::waves::{Wave, Waves};

#[derive(clap::Args)]
pub(super) struct TrendArgs {
    /// A wave's data directory, live or imported, a folder of waves, or a deposit
    #[arg(value_name = "DIR", required = true)]
    dirs: Vec<PathBuf>,
    /// The folder for the page and the tables. Only an earlier trend there is replaced
    #[arg(long, value_name = "OUT")]
    out: PathBuf,
    /// Read every wave with this codebook, not the built-in one or a deposit's own
    #[arg(long, value_name = "FILE")]
    codebook: Option<PathBuf>,
    #[command(flatten)]
    groups: GroupArgs,
}

impl TrendArgs {
    pub(super) fn run(self) -> Result<ExitCode> {
        let chosen = self.codebook.as_deref().map(|path| Codebook::load(Some(path))).transpose()?;
        // A refusal should not come to light hours later.
        trend::ensure_replaceable(&self.out)?;
        let found = waves::find(&self.dirs)?;
        let (asked, mut titles) = (Grouping::from(self.groups), Titles::default());
        for dir in found.dirs().filter(|_| asked.needs_titles()) {
            let sample = Study::sample_in(dir);
            titles.add(
                &sample
                    .with_context(|| format!("cannot read the wave {}", dir.root().display()))?,
            );
        }
        let mut groups = Groups::new(&asked, &titles, found.waves.len())?;
        let codebook = match chosen.or(trend::deposited_codebook(found.dirs())?) {
            Some(codebook) => codebook,
            None => {
                let built_in = Codebook::built_in();
                if trend::built_codebook(found.dirs())?.as_ref() != Some(&built_in) {
                    warn(
                        "some wave was built with another codebook, and all are read with the built-in one; --codebook names yours",
                    );
                }
                built_in
            }
        };
        let (common, disputed_probes) = trend::common_codebook(found.dirs(), &codebook)?;
        let questions = Questions::new(&common);

        let mut waves = Waves::new(found.opt_outs.clone())?;
        waves::for_each(&found, &codebook, |study| waves.read(&study, &questions, &mut groups))?;
        let is_whole = !waves.list.iter().any(Wave::has_lost_a_site);
        let summary = trend::write(waves, &questions, groups, &disputed_probes, &self.out)?;
        summary.matched.iter().for_each(tell);
        summary.caveats.iter().for_each(warn);
        let mut out = results();
        writeln!(out, "{}", summary.scope)?;
        for finding in &summary.findings {
            writeln!(out, "{}", finding.claim)?;
        }
        writeln!(out, "{}", summary.page.display())?;
        conclude(out, is_whole)
    }
}
