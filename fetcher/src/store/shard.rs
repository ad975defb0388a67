//! The share of a sample that one data directory holds.

use std::fmt;
use std::str::FromStr;

/// Share `index` of `count`, dealt by sample order so that each is a sample like the whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Shard {
    pub(crate) index: u64,
    pub(crate) count: u64,
}

impl Shard {
    /// Whether the row at `position`, from 0, is this shard's.
    pub(crate) fn holds(self, position: usize) -> bool {
        position as u64 % self.count == self.index
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.split_once('/')
            .and_then(|(k, n)| Some(Self { index: k.parse().ok()?, count: n.parse().ok()? }))
            .filter(|shard| shard.index < shard.count)
            .ok_or("write it as K/N with K from 0 to N-1, like 0/4")
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}
