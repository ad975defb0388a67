//! The ledger: an append-only, hash-chained history of what watched domains published.
//!
//! `append` has `payload` turn each of the archive's new requests into an `event`, links it into its
//! `chain`, and keeps it in the `store`, with its body among the `artifacts`. `verify`, `export` and
//! `prove` read the events. `history` and `changes` follow each document's `timeline`, and compare
//! the `meaning` of its versions.

mod append;
mod artifacts;
mod chain;
mod changes;
mod damage;
mod event;
mod export;
mod history;
mod meaning;
mod parsed;
mod payload;
mod prove;
mod store;
mod timeline;
mod verify;

pub(crate) use self::append::append;
pub(crate) use self::chain::Checkpoint;
pub(crate) use self::changes::changes;
pub(crate) use self::damage::is_damage;
pub(crate) use self::export::export;
pub(crate) use self::history::history;
pub(crate) use self::prove::prove;
pub(crate) use self::store::Ledger;
pub(crate) use self::verify::verify;

/// Goes under everything that is written for people.
pub(crate) const NOTICE: &str = "These are observations of what was published, not legal \
    conclusions. They do not say\nwho published it, whom it binds, or whether any use is permitted.";
