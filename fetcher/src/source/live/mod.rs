//! The wire to the live web: addresses, DNS, TLS and HTTP. When a hop may be sent is the run's part.

mod clients;
pub(crate) mod connection;
mod dns;
pub(crate) mod failure;
mod guard;
mod head;
mod issuers;
mod network;
mod routes;
mod stage;
mod standard;
pub(crate) mod tls;
mod tolerant;
mod trust;

pub(crate) use self::clients::Clients;
pub(crate) use self::dns::{Family, LookupResult, Resolver, has_no_address, is_answer, is_denial};
pub(crate) use self::failure::{LocalCause, blocked, local_cause, silence};
pub(crate) use self::guard::{Guard, PortMapping};
pub(crate) use self::issuers::MAX_ISSUER_BYTES;
pub(crate) use self::network::{Network, refuse_a_redirect, unanswered};
pub(crate) use self::routes::has_ipv6;
pub(crate) use self::tls::Tls;
pub(crate) use self::trust::{Chain, MAX_ISSUER_URLS};
