//! What a session has to do, and its account of what it did.

mod argv;
pub(super) mod manifest;
mod named_sites;
mod outcomes;
mod progress;
mod site_progress;
mod status;
mod withheld;
mod workload;

pub(crate) use self::outcomes::Outcomes;
pub(super) use self::progress::{Console, Progress};
pub(super) use self::site_progress::{FinishedVisits, SampleProgress};
pub(crate) use self::status::RunStatus;
pub(super) use self::withheld::WithheldSites;
pub(super) use self::workload::earlier_answers;
pub(crate) use self::workload::{Inputs, Workload};
