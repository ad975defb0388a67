//! The ledger: an append-only, hash-chained history of what watched domains published.
//!
//! `append` has `payload` turn each of the archive's new requests into an `event`, links it into its
//! `chain`, and keeps it in the `store`, with its body among the `artifacts`. `verify` has the
//! chains `replay`ed, and holds the events to the `evidence` in the archive and to the `stamps`.
//!
//! The other commands start from a domain's `timeline`. `at` and a `proof` take its `last_checks`.
//! `changes`, `history` and the `site` follow its `steps`, and compare the `meaning` of each
//! `version`. `gaps` finds where it has stopped.

mod append;
mod artifacts;
mod at;
mod chain;
mod changes;
mod clauses;
mod damage;
mod difference;
mod event;
mod evidence;
mod export;
mod gaps;
mod history;
mod last_checks;
mod lines;
mod meaning;
mod parsed;
mod payload;
mod proof;
mod replay;
mod site;
mod stamps;
mod steps;
mod store;
mod timeline;
mod verify;
mod version;
mod visits;

pub(crate) use self::append::append;
pub(crate) use self::at::at;
pub(crate) use self::changes::{Since, changes};
pub(crate) use self::damage::is_damage;
pub(crate) use self::export::export;
pub(crate) use self::gaps::gaps;
pub(crate) use self::history::history;
pub(crate) use self::proof::prove;
pub(crate) use self::site::site;
pub(crate) use self::store::Ledger;
pub(crate) use self::verify::verify;

/// Goes under everything that is written for people.
pub(crate) const NOTICE: &str = "These are observations of what was published, not legal \
    conclusions. They do not say\nwho published it, whom it binds, or whether any use is permitted.";
