//! Looks at archived responses themselves, without a build.

pub(crate) mod census;
pub(crate) mod evidence;
pub(crate) mod replay;
