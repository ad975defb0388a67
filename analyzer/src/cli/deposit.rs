//! `analyzer deposit`.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use wmrw_shared::base::text::{counted, printable, shell_word};
use wmrw_shared::cli::{conclude, results, tell, warn};
use wmrw_shared::codebook::Codebook;

use super::waves;
use crate::study::collection::publishable;
use crate::study::deposit::{Citation, Deposit, Licence};
use crate::study::groups::Joined;
use crate::study::trend::{self, Found};

#[derive(clap::Args)]
pub(super) struct DepositArgs {
    /// A wave's data directory, live or imported, or a folder of waves
    #[arg(value_name = "DIR", required = true)]
    dirs: Vec<PathBuf>,
    /// A new or empty folder, or one that holds only an earlier deposit
    #[arg(long, value_name = "OUT")]
    out: PathBuf,
    /// Read every wave with this codebook, not the one that their records share
    #[arg(long, value_name = "FILE")]
    codebook: Option<PathBuf>,
    /// Publish this table's columns with the sites, so that readers can use them in --by
    #[arg(long, value_name = "FILE")]
    covariates: Option<PathBuf>,
    /// The title to cite it by
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// "Family, Given" for a person, or an organisation's name; may be repeated
    #[arg(long, value_name = "NAME")]
    author: Vec<String>,
    /// The licence that you publish it under
    #[arg(long, value_name = "ID", value_enum, ignore_case = true)]
    license: Option<Licence>,
}

impl DepositArgs {
    pub(super) fn run(self) -> Result<ExitCode> {
        let mut joined = self.covariates.as_deref().map(Joined::read).transpose()?;
        joined.iter().flat_map(|it| it.table.warnings()).for_each(warn);
        let found = waves::find(&self.dirs)?;
        let codebook = self.codebook(&found)?;
        let mut deposit = Deposit::begin(&self.out, &codebook)?;

        // A site that one wave's records call excluded is named in none.
        let mut excluded = found.opt_outs.clone();
        if found.waves.len() > 1 {
            waves::for_each(&found, &codebook, |study| {
                excluded.merge(study.excluded);
                Ok(())
            })?;
        }
        let (mut is_whole, mut are_reports_kept) = (true, true);
        waves::for_each(&found, &codebook, |study| {
            is_whole &= study.build.damaged_places + study.build.records.collector_error == 0;
            let (before, study) = (study.design.excluded(), study.excluding(excluded.clone()));
            are_reports_kept &= study.design.excluded() == before;
            let title = self.title.as_deref().unwrap_or_default();
            ensure!(
                publishable(title, &study.excluded) == title,
                "--title names a site that opted out of it"
            );
            deposit.add(&study, joined.as_mut())
        })?;
        let columns = printable(&deposit.columns().join(", ")).into_owned();
        let has_author = !self.author.is_empty();
        deposit.finish(&Citation {
            title: self.title,
            authors: self.author,
            licence: self.license,
        })?;

        joined.iter().for_each(|it| tell(it.summary()));
        if !columns.is_empty() {
            tell(format!("The deposit publishes these columns of yours: {columns}."));
        }
        if !are_reports_kept {
            warn(
                "a site that opted out of one wave is left out of all, as in a trend, so some wave's own report differs from that on the deposit; record the opt-out in every wave, and report again",
            );
        }
        if self.codebook.is_none() && codebook != Codebook::built_in() {
            let path = shell_word(&self.out.join("codebook.json"));
            tell(format!(
                "It has the waves' own codebook. A trend of the originals is the same with --codebook {path}"
            ));
        }
        if !has_author || self.license.is_none() {
            warn("before you publish it, make it again with --author and --license");
        }
        let mut out = results();
        writeln!(
            out,
            "Wrote {} to {}",
            counted(found.waves.len() as u64, "wave"),
            self.out.display()
        )?;
        conclude(out, is_whole)
    }

    fn codebook(&self, found: &Found) -> Result<Codebook> {
        if self.codebook.is_some() {
            return Codebook::load(self.codebook.as_deref());
        }
        if let Some(deposited) = trend::deposited_codebook(found.dirs())? {
            return Ok(deposited);
        }
        Ok(trend::built_codebook(found.dirs())?.unwrap_or_else(|| {
            warn("the waves were built with different codebooks, so all are read with the built-in one, as in a trend; --codebook names another");
            Codebook::built_in()
        }))
    }
}
