//! What both binaries know of `ledger.sqlite`: the analyzer keeps it, and an opt-out empties events.

use std::io;
use std::time::Duration;

use crate::base::version;

/// `WMRL`.
pub const APPLICATION_ID: i64 = 0x574d_524c;
/// The `user_version` of a ledger whose events all have their payloads.
pub const WHOLE: i64 = 1;
/// That of one in which an opt-out has emptied some.
pub const WITH_ERASURES: i64 = 2;
/// How long to wait for another command that holds the file.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// Fails if a later release gave the ledger this `user_version`.
pub fn refuse_newer(found: i64) -> io::Result<()> {
    let [found, newest] = [found, WITH_ERASURES].map(|it| format!("wmrw-ledger/{it}"));
    version::refuse_newer(&found, &newest)
}
