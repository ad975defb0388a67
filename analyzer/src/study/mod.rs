//! The study: from archived visits to site records, and from those to figures.

pub(crate) mod agents;
pub(crate) mod build;
pub(crate) mod collection;
pub(crate) mod compare;
mod csv_file;
pub(crate) mod diff;
pub(crate) mod export;
pub(crate) mod facts;
pub(crate) mod figures;
mod labels;
pub(crate) mod reading;
pub(crate) mod record;
pub(crate) mod records;
pub(crate) mod report;
pub(crate) mod trend;
pub(crate) mod waves;
