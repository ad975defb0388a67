//! Tells a damaged ledger from one that could not be looked at.

use std::fmt::Display;

use rusqlite::ErrorCode;
use wmrw_shared::base::text::printable;

use super::event::Event;

/// The ledger is not as it was written.
#[derive(Debug, thiserror::Error)]
#[error("{}", printable(.0))]
pub(super) struct Broken(pub(super) String);

impl Broken {
    pub(super) fn at(event: &Event, cause: impl Display) -> Self {
        let Event { id, domain, signal, visit, .. } = event;
        Self(format!("event {id} ({domain}, {signal}, visit of {visit}): {cause}"))
    }
}

/// Whether `error` is a finding about the ledger, and not a failure to look at it.
pub(crate) fn is_damage(error: &anyhow::Error) -> bool {
    let code = error.downcast_ref::<rusqlite::Error>().and_then(|error| error.sqlite_error_code());
    error.is::<Broken>()
        || matches!(code, Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
}
