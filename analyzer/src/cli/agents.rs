//! `analyzer agents`.

use std::io::{BufWriter, Write};
use std::num::NonZeroUsize;
use std::process::ExitCode;

use wmrw_shared::base::text::counted;
use wmrw_shared::cli::{at_least_one, conclude, results, warn};
use wmrw_shared::codebook::list_line;

use super::publish::StudyArgs;
use crate::study::agents::Agents;

#[derive(clap::Args)]
pub(super) struct AgentsArgs {
    #[command(flatten)]
    study: StudyArgs,
    /// Only the names that the build's codebook lacks
    #[arg(long)]
    unlisted: bool,
    /// Only the agents that at least this many sites name
    #[arg(long, value_name = "N", default_value = "1", value_parser = at_least_one)]
    min_sites: NonZeroUsize,
    /// Print only the names, as a list for `analyzer codebook --add-tokens`
    #[arg(long, conflicts_with = "json")]
    names: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl AgentsArgs {
    pub(super) fn run(self) -> anyhow::Result<ExitCode> {
        let mut found = Agents::of(&self.study.open_quietly()?)?;
        found.caveats.iter().for_each(warn);
        let least = self.min_sites.get() as u64;
        found.agents.retain(|it| it.named >= least && !(self.unlisted && it.token.is_some()));

        let mut out = BufWriter::new(results());
        if self.json {
            serde_json::to_writer_pretty(&mut out, &found)?;
            writeln!(out)?;
        } else if self.names {
            let lines = Vec::from_iter(found.agents.iter().filter_map(|it| list_line(&it.name)));
            lines.iter().try_for_each(|line| writeln!(out, "{line}"))?;
            if let unfit @ 1.. = found.agents.len() - lines.len() {
                let unfit = counted(unfit as u64, "name");
                warn(format_args!("left out {unfit}: a token must be printable ASCII"));
            }
        } else {
            found.write_table(&mut out)?;
        }
        conclude(out, true)
    }
}
