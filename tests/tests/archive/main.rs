//! The archive and the commands that read or rewrite it.

mod building;
mod census;
mod exporting;
mod faults;
mod fixture;
mod purging;
mod real_run;
mod spooling;
mod storing;
