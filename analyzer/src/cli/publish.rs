//! `analyzer report` and `analyzer export`.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use wmrw_shared::cli::{DataDirArg, results, tell, warn};

use super::groups::GroupArgs;
use crate::study::collection::Study;
use crate::study::export::{self, Format};
use crate::study::groups::{Groups, Titles};
use crate::study::report::{self, Report};

#[derive(clap::Args)]
pub(super) struct StudyArgs {
    #[command(flatten)]
    data: DataDirArg,
    /// Read these records instead of DIR/records
    #[arg(long, value_name = "RECORDS")]
    records: Option<PathBuf>,
}

impl StudyArgs {
    pub(super) fn open_quietly(&self) -> anyhow::Result<Study> {
        Study::open(&self.data.dir(), self.records.as_deref())
    }

    fn open(&self) -> anyhow::Result<Study> {
        let study = self.open_quietly()?;
        study.caveats.iter().for_each(warn);
        Ok(study)
    }

    pub(super) fn report(
        self,
        groups: GroupArgs,
        folder: Option<PathBuf>,
    ) -> anyhow::Result<ExitCode> {
        let (dir, mut out) = (self.data.dir(), results());
        let _hold = dir.hold_for_deriving();
        let folder = folder.unwrap_or_else(|| dir.report());
        report::ensure_replaceable(&folder)?;
        let (study, mut titles) = (self.open()?, Titles::default());
        titles.add(study.sample());
        let mut groups = Groups::new(&groups.into(), &titles, 1)?;
        let report = Report::new(&study, &mut groups)?;
        let (matched, warnings) = report.groups().conclude(&study.design)?;
        matched.iter().for_each(tell);
        warnings.iter().for_each(warn);
        let page = report.write(&folder)?;
        writeln!(out, "{}", report.scope)?;
        for finding in &report.findings {
            writeln!(out, "{}", finding.claim)?;
        }
        writeln!(out, "{}", page.display())?;
        Ok(ExitCode::SUCCESS)
    }

    pub(super) fn export(self, format: Format) -> anyhow::Result<ExitCode> {
        let (dir, mut out) = (self.data.dir(), results());
        let _hold = dir.hold_for_deriving();
        for path in export::write(&self.open()?, &dir.export(), format)? {
            writeln!(out, "{}", path.display())?;
        }
        Ok(ExitCode::SUCCESS)
    }
}
