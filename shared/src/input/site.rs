//! A row of the sample.

use serde::{Deserialize, Serialize};

/// One listed site.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Site {
    /// The normalised name. It may be unusable as a host name.
    pub domain: String,
    /// The rank, if the list has ranks.
    pub rank: Option<u64>,
    /// The stratum, if the list is a stratified sample.
    pub stratum: Option<String>,
    /// The place in the order of visits and of records, from 1.
    pub sample_order: u64,
    /// The category, if the list has categories.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub category: Option<String>,
}
