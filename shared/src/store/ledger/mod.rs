//! What both binaries know of the ledger. The analyzer keeps it; the fetcher has its checkpoints
//! stamped, and empties events for an opt-out.

mod checkpoint;
mod kept;
mod stamp;

use std::io;
use std::time::Duration;

pub use self::checkpoint::{Checkpoint, Heads};
pub use self::kept::Kept;
pub use self::stamp::{CLOCK_TOLERANCE, NoStamp, Stamp};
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
