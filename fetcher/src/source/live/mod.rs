//! The wire: addresses, DNS, TLS and HTTP. It knows nothing of probes or of the run.

mod connection;
mod cookies;
mod dns;
mod failure;
mod guard;
pub(crate) mod hosts;
pub(crate) mod link;
mod routes;
mod signatures;
mod stage;
pub(crate) mod tls;

pub(crate) use connection::{Attempt, Connection, Received};
pub(crate) use dns::Dns;
pub(crate) use failure::{Doubt, blocked, doubt};
pub(crate) use guard::{Guard, PortMapping};
pub(crate) use routes::{has_ipv6, has_route};
