//! What spares the sites beyond a single visit's rules.

pub(crate) mod opt_outs;
pub(crate) mod pacer;
pub(crate) mod refusals;
