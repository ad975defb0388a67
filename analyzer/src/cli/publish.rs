//! `analyzer report` and `analyzer export`.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use wmrw_shared::cli::{DataDirArg, results, warn};

use crate::study::collection::Study;
use crate::study::export::{self, Format};
use crate::study::report::Report;

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Write the findings as one self-contained page, and the same figures as JSON
    ///
    /// Writes DIR/report/index.html and report.json, and prints the main findings and the page's
    /// path. Rates are weighted if `fetcher sample` drew the sample. No opted-out site is named.
    #[command(after_help = "Example:\n  analyzer report --data-dir study")]
    Report(StudyArgs),
    /// Write tidy tables with weights and a data dictionary
    ///
    /// Writes strata, sites, requests, domain_tokens and signals into DIR/export/, and prints their
    /// paths. No opted-out site is named.
    #[command(after_help = "Example:\n  analyzer export --data-dir study --format csv")]
    Export {
        #[command(flatten)]
        study: StudyArgs,
        /// Tables that are there in the other format are brought up to date too
        #[arg(long, value_enum, default_value = "parquet", ignore_case = true)]
        format: Format,
    },
}

#[derive(clap::Args)]
pub(super) struct StudyArgs {
    #[command(flatten)]
    data: DataDirArg,
    /// Read these records instead of DIR/records
    #[arg(long, value_name = "RECORDS")]
    records: Option<PathBuf>,
}

impl StudyArgs {
    fn open(&self) -> anyhow::Result<Study> {
        let study = Study::open(&self.data.dir(), self.records.as_deref())?;
        study.caveats.iter().for_each(warn);
        Ok(study)
    }
}

impl Command {
    pub(super) fn run(self) -> anyhow::Result<ExitCode> {
        let (Self::Report(args) | Self::Export { study: args, .. }) = &self;
        let _hold = args.data.dir().hold_for_deriving();
        let mut out = results();
        match self {
            Self::Report(args) => {
                let study = args.open()?;
                let report = Report::new(&study)?;
                let page = report.write(&args.data.dir().report())?;
                for finding in &report.findings {
                    writeln!(out, "{}", finding.claim)?;
                }
                writeln!(out, "{}", page.display())?;
            }
            Self::Export { study, format } => {
                for path in export::write(&study.open()?, &study.data.dir().export(), format)? {
                    writeln!(out, "{}", path.display())?;
                }
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}
