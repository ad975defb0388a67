//! The way to a service that the user named, such as a web archive or a time-stamping authority.

use std::net::IpAddr;
use std::sync::Arc;

use url::Url;
use wmrw_shared::model::response::Response;
use wmrw_shared::model::visit::{Client, Failure, FailureClass, Phase};

use super::connection::{Attempt, Connection, RequestLimits};
use super::{Family, Guard, LocalCause, Resolver, Tls, blocked, local_cause};
use crate::plan::host_of;
use crate::source::Message;

pub(crate) struct Network {
    pub(crate) tls: Tls,
    pub(crate) resolver: Arc<Resolver>,
    pub(crate) guard: Guard,
}

impl Network {
    /// The addresses of the service's host that may be contacted.
    pub(crate) async fn addresses(
        &self,
        url: &Url,
        family: Family,
    ) -> Result<Vec<IpAddr>, Failure> {
        let mut addresses = match host_of(url).trim_matches(['[', ']']).parse::<IpAddr>() {
            Ok(literal) => {
                Vec::from_iter((literal.is_ipv4() == (family == Family::V4)).then_some(literal))
            }
            Err(_) => self.resolver.ask(host_of(url), family).await?,
        };
        let found = addresses.len();
        addresses.retain(|&ip| !ip.is_unspecified() && self.guard.admits(ip));
        if found > 0 && addresses.is_empty() { Err(blocked()) } else { Ok(addresses) }
    }

    /// Sends `message` on `open` if there is one, or else at each address in turn until one takes
    /// a connection. That connection is left in `open`, if it is still good.
    pub(crate) async fn send(
        &self,
        message: &Message<'_>,
        limits: RequestLimits,
        open: &mut Option<Connection>,
    ) -> Attempt {
        let known = open.take();
        let mut send_on = async |mut connection: Connection| {
            let attempt = connection.send(message, limits, drop).await;
            *open = attempt.failure.is_none().then_some(connection);
            attempt
        };
        if let Some(connection) = known {
            return send_on(connection).await;
        }
        let (url, mut failure) = (message.url, None);
        for family in [Family::V4, Family::V6] {
            let addresses = self.addresses(url, family).await;
            for ip in addresses.map_err(|it| _ = failure.get_or_insert(it)).unwrap_or_default() {
                let address =
                    self.guard.socket(ip, url.port_or_known_default().unwrap_or_default());
                match send_on(Connection::new(url, address, Client::Standard, &self.tls)).await {
                    Attempt { failure: Some(it), .. } if it.phase == Phase::Connect => {
                        failure = Some(it)
                    }
                    attempt => return attempt,
                }
            }
        }
        Attempt { received: None, failure }
    }
}

/// A failure to reach the service at `host`, in words. It is an error, with the remedy, if no
/// repetition can mend it.
pub(crate) fn unanswered(host: &str, failure: &Failure) -> Result<String, String> {
    let cause = format!("{} ({})", failure.message, failure.code);
    match (failure.class, local_cause(failure)) {
        (FailureClass::BlockedAddress, _) => Err(format!(
            "{host} has no public address; if it is your own, name it with --allow-net"
        )),
        (_, LocalCause::Certificate) => {
            Err(format!("{host}: {cause}; for an issuer of your own, give --ca-file"))
        }
        _ => Ok(cause),
    }
}

/// Only the address that the user gave with `flag` is asked.
pub(crate) fn refuse_a_redirect(host: &str, response: &Response, flag: &str) -> Result<(), String> {
    let Some(location) = response.redirect_target() else { return Ok(()) };
    let target = location.split('?').next().unwrap_or_default();
    Err(format!("{host} redirects to {target}; check {flag}"))
}
