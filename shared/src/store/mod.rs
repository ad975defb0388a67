//! The data directory, and the files in it that both binaries read.

pub mod archive;
pub mod data_dir;
pub mod derived;
pub mod ledger;
pub mod listing;
pub mod manifest;
pub mod questionnaire;
pub mod snapshot;
