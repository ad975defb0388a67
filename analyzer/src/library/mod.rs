//! What other programs may call. The record's own types stay behind it, free to change.

mod record;
mod robots_txt;

pub use self::record::{Record, read_records};
pub use self::robots_txt::RobotsTxt;
