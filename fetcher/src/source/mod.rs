//! Where answers come from.

pub(crate) mod live;
