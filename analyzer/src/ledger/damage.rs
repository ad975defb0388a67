//! Tells a damaged ledger from one that could not be looked at.

use rusqlite::ErrorCode;
use wmrw_shared::base::text::printable;

/// The ledger is not as it was written.
#[derive(Debug, thiserror::Error)]
#[error("{}", printable(.0))]
pub(super) struct Broken(pub(super) String);

/// Whether `error` is a finding about the ledger, and not a failure to look at it.
pub(crate) fn is_damage(error: &anyhow::Error) -> bool {
    let code = error.downcast_ref::<rusqlite::Error>().and_then(|error| error.sqlite_error_code());
    error.is::<Broken>()
        || matches!(code, Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
}
