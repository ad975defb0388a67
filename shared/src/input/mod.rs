//! Which sites a collection is about: the user's lists, the sampling frame and the opt-outs.

pub mod covariates;
pub mod domain;
pub mod frame;
pub mod list;
pub mod opt_out;
pub mod site;
pub mod sites;
