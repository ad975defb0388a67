//! The study: from archived visits to site records, and from those to figures.

pub(crate) mod agents;
mod breakdown;
pub(crate) mod build;
pub(crate) mod collection;
pub(crate) mod compare;
pub(crate) mod deposit;
pub(crate) mod diff;
pub(crate) mod export;
pub(crate) mod facts;
pub(crate) mod figures;
pub(crate) mod finding;
pub(crate) mod groups;
mod labels;
mod methods;
mod paper;
pub(crate) mod reading;
pub(crate) mod record;
pub(crate) mod records;
pub(crate) mod report;
pub(crate) mod trend;
pub(crate) mod waves;
