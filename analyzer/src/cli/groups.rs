//! The options of `report` and `trend` that ask for groups.

use std::num::NonZeroU64;
use std::path::PathBuf;

use crate::study::groups::Grouping;

#[derive(clap::Args)]
#[command(next_help_heading = "Groups")]
pub(super) struct GroupArgs {
    /// Break every section down by a column of the list or of the covariates, or by tld, language
    /// or cdn; may be repeated
    #[arg(long, value_name = "COLUMN")]
    by: Vec<String>,
    /// A table with a column of domains, whose other columns --by may name
    #[arg(long, value_name = "FILE")]
    covariates: Option<PathBuf>,
    /// Give the figures for the sites up to each of these ranks, as in 1000,10000
    #[arg(long, value_name = "N,...", value_delimiter = ',', value_parser = rank)]
    top: Vec<NonZeroU64>,
    /// Compare the other groups with this one, and not with the largest; may be repeated
    #[arg(long, value_name = "GROUP")]
    versus: Vec<String>,
}

/// `1,000` would be the ranks 1 and 0, and `1,050` the ranks 1 and 50.
fn rank(text: &str) -> Result<NonZeroU64, &'static str> {
    let rank = text.trim().parse().ok().filter(|_| !text.trim().starts_with('0'));
    rank.ok_or("write each rank as a whole number without commas inside, as in 1000,10000")
}

impl From<GroupArgs> for Grouping {
    fn from(GroupArgs { by, covariates, top, versus }: GroupArgs) -> Self {
        Self { by, covariates, top: top.into_iter().map(u64::from).collect(), versus }
    }
}
