//! What a session has to do, and its account of what it did.

pub(crate) mod manifest;
pub(crate) mod outcomes;
pub(crate) mod progress;
pub(crate) mod standing;
pub(crate) mod status;
pub(crate) mod workload;
