//! The wire to the live web: addresses, DNS, TLS and HTTP. When a hop may be sent is the run's part.

pub(crate) mod connection;
mod cookies;
mod dns;
pub(crate) mod failure;
mod guard;
mod routes;
mod stage;
pub(crate) mod tls;

pub(crate) use self::dns::{Family, LookupResult, Resolver, has_no_address, is_answer, is_denial};
pub(crate) use self::failure::{LocalCause, blocked, local_cause, silence};
pub(crate) use self::guard::{Guard, PortMapping};
pub(crate) use self::routes::has_ipv6;
pub(crate) use self::tls::shake_hands;
