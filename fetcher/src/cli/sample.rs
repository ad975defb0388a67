//! `fetcher sample`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use url::Url;
use wmrw_shared::base::text::{counted, printable, shell_word, thousands};
use wmrw_shared::cli::{DataDirArg, conclude, results, tell, warn};
use wmrw_shared::input::frame::{SamplingFrame, TRANCO_SITE};

use super::unquoted::Unquoted;
use crate::sample::strata::{self, Strata};
use crate::sample::{Sample, present_sha256, tranco};

/// Draw a seeded, stratified sample from a ranking
///
/// Hosts are reduced to registrable domains, each with its best rank. Writes sample.csv, with
/// every column of the list, and sampling-frame.json. The same list, strata and seed give the same
/// sample on any machine.
#[derive(clap::Args)]
#[command(override_usage = "fetcher sample [OPTIONS] --data-dir <DIR> <LIST|--tranco <ID>>")]
#[command(after_help = "Examples:
  fetcher sample --tranco 647LX --data-dir study
  fetcher sample top-1m.csv.zip --data-dir study --strata S1:1-1000:all,S2:1001-10000:2000
  fetcher sample news.csv --data-dir study --strata S1:1-5000:100 --stratify-by country")]
pub(super) struct SampleArgs {
    /// A ranking, such as Tranco's, Majestic's, Radar's, CrUX's or Umbrella's; it may be
    /// zipped or gzipped
    #[arg(required_unless_present = "tranco", conflicts_with_all = ["tranco", "tranco_url"])]
    list: Option<PathBuf>,
    /// Download the Tranco list with this id, once, into the data directory
    #[arg(long, value_name = "ID", value_parser = tranco::parse_id)]
    tranco: Option<String>,
    /// Another server for --tranco, or a whole address with {id} in it
    #[arg(long, value_name = "URL", default_value = TRANCO_SITE)]
    #[arg(value_parser = Unquoted(tranco::parse_site))]
    tranco_url: Url,
    #[command(flatten)]
    data: DataDirArg,
    /// NAME:FIRST-LAST:SIZE for each stratum of ranks; SIZE may be "all"
    #[arg(long, value_name = "SPEC", default_value = strata::DEFAULT)]
    strata: Strata,
    /// Divide each stratum by the values of this column of the list; SIZE holds for each part
    #[arg(long, value_name = "COLUMN")]
    stratify_by: Option<String>,
    /// Any text; another seed gives another sample
    #[arg(long, value_name = "TEXT", default_value = "who-may-read-the-web")]
    seed: String,
}

impl SampleArgs {
    pub(super) fn run(self) -> anyhow::Result<ExitCode> {
        let dir = self.data.dir();
        let lock = dir.lock()?;
        let (path, download) = match &self.tranco {
            Some(id) => tranco::obtain(id, &self.tranco_url, &dir, &lock)
                .map(|(path, record)| (path, Some(record)))?,
            None => (self.list.unwrap_or_default(), None),
        };
        // Before the ranking is read, so that memory never holds both.
        let present = present_sha256(&dir);
        let sample =
            Sample::draw(&path, download, &self.strata, self.stratify_by.as_deref(), &self.seed)?;
        sample.warnings.iter().for_each(warn);
        sample.write(&dir, present.as_deref(), &lock)?;

        let mut out = results();
        write_strata(&mut out, &sample.frame)?;
        let sampled = sample.frame.strata.iter().map(|stratum| stratum.sampled).sum();
        writeln!(out, "Wrote {} to {}", counted(sampled, "site"), dir.sample().display())?;
        tell(format!("Next: fetcher run --data-dir {} --contact URL", shell_word(dir.root())));
        conclude(out, true)
    }
}

fn write_strata(out: &mut impl Write, frame: &SamplingFrame) -> io::Result<()> {
    let widths = frame.strata.iter().map(|stratum| printable(&stratum.id).chars().count());
    let width = widths.fold(10, usize::max).min(40);
    writeln!(out, "{:<width$} {:>22} {:>11} {:>10}", "Stratum", "Ranks", "Domains", "Sampled")?;
    for stratum in &frame.strata {
        let ranks =
            format!("{} to {}", thousands(stratum.first_rank), thousands(stratum.last_rank));
        writeln!(
            out,
            "{:<width$} {ranks:>22} {:>11} {:>10}",
            printable(&stratum.id),
            thousands(stratum.population),
            thousands(stratum.sampled)
        )?;
    }
    Ok(())
}
