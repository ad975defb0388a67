//! A checkpoint, and the chain heads that it is the hash of.

use std::fmt;
use std::str::FromStr;

use crate::base::hash::{is_sha256, sha256_hex};

/// One hash over all chain heads.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
pub struct Checkpoint(String);

impl FromStr for Checkpoint {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let hash = text.trim().to_ascii_lowercase();
        let wrong = "a checkpoint is the 64 hex digits that `analyzer ledger append` printed";
        is_sha256(&hash).then_some(Self(hash)).ok_or(wrong)
    }
}

impl fmt::Display for Checkpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The last hash of every chain, at one moment.
pub struct Heads {
    /// How many events the ledger had.
    pub events: i64,
    /// The hashes, sorted, a line each. It names no domain, so it can go into any proof.
    pub text: String,
}

impl Heads {
    /// Those of a ledger with so many events.
    pub fn new<'a>(events: i64, hashes: impl IntoIterator<Item = &'a String>) -> Self {
        let mut hashes: Vec<&String> = hashes.into_iter().collect();
        hashes.sort_unstable();
        Self { events, text: hashes.into_iter().flat_map(|it| [it.as_str(), "\n"]).collect() }
    }

    /// The query for the hashes, when the ledger had so many events.
    pub fn query(events: i64) -> String {
        format!(
            "SELECT chain_hash FROM events WHERE id IN
                 (SELECT max(id) FROM events WHERE id <= {events} GROUP BY domain, signal)"
        )
    }

    /// Their hash.
    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint(sha256_hex(self.text.as_bytes()))
    }
}
