//! The addresses of the hosts that one visit meets.

use std::collections::HashMap;
use std::net::IpAddr;

use wmrw_shared::model::visit::Failure;

use crate::run::{Context, Span};
use crate::source::live::{Family, LookupResult, failure, has_no_address, is_denial};

/// Of each family, the first address and two to fall back on.
pub(crate) const MAX_ADDRESSES: usize = 3;

/// Each host is resolved once, so that the robots.txt pair and all after it meet the same server.
#[derive(Default)]
pub(crate) struct Hosts {
    known: HashMap<String, Host>,
    /// Names whose denial the resolver has borne out, so that another needs no second question.
    denied: Vec<String>,
}

/// What the resolver has said of a host.
#[derive(Clone)]
pub(super) struct Host {
    /// In the order to try them.
    pub(super) addresses: Result<Vec<IpAddr>, Box<Unresolved>>,
    /// When it said so, until a valid certificate or a witness has borne that out.
    pub(super) unproven: Option<Span>,
    has_ipv6_too: bool,
}

/// A host without an address that may be contacted.
#[derive(Clone)]
pub(super) struct Unresolved {
    pub(super) failure: Failure,
    /// The address that the guard refused.
    pub(super) blocked: Option<IpAddr>,
}

impl Hosts {
    /// The addresses at which a visit to `domain` will count against the cap. A first look goes no
    /// further than the domain's own name.
    pub(crate) async fn scout(
        &mut self,
        domain: &str,
        is_first: bool,
        context: &Context,
    ) -> Vec<IpAddr> {
        let mut capped = Vec::new();
        for host in [domain, &format!("www.{domain}")] {
            let addresses = self.resolve(host, !is_first, context).await.addresses;
            let goes_on = addresses.is_err() && !is_first;
            capped.extend(addresses.into_iter().flatten().filter(|&ip| context.settings.caps(ip)));
            if capped.is_empty() && !goes_on {
                break;
            }
        }
        capped.sort_unstable();
        capped.dedup();
        capped
    }

    /// A failure `is_decisive` if it may go into the record.
    pub(super) async fn resolve(
        &mut self,
        name: &str,
        is_decisive: bool,
        context: &Context,
    ) -> Host {
        if let Some(known) = self.known.get(name) {
            return known.clone();
        }
        let host = match name.trim_matches(['[', ']']).parse() {
            Ok(literal) => {
                let addresses = admit(Ok(vec![literal]), context);
                Host { addresses, unproven: None, has_ipv6_too: true }
            }
            Err(_) => {
                let is_decisive = is_decisive && !self.denied.iter().any(|it| it == name);
                let (mut found, mut span) =
                    context.watch.look_up(name, Family::V4, is_decisive).await;
                if is_decisive && is_denial(&found) {
                    self.denied.push(name.to_owned());
                }
                let has_ipv6_too = has_no_address(&found);
                if has_ipv6_too {
                    let second;
                    (found, second) = context.watch.look_up(name, Family::V6, is_decisive).await;
                    span.ended = second.ended;
                }
                Host { addresses: admit(found, context), unproven: Some(span), has_ipv6_too }
            }
        };
        self.known.insert(name.to_owned(), host.clone());
        host
    }

    /// The IPv6 addresses of a host whose others cannot be connected to, if they are new.
    pub(super) async fn add_ipv6(&mut self, name: &str, context: &Context) -> Vec<IpAddr> {
        let Some(host) = self.known.get_mut(name).filter(|host| !host.has_ipv6_too) else {
            return Vec::new();
        };
        let (found, _) = context.watch.look_up(name, Family::V6, false).await;
        let more = admit(found, context).unwrap_or_default();
        host.has_ipv6_too = true;
        host.addresses.iter_mut().for_each(|addresses| addresses.extend(&more));
        more
    }

    /// Keeps `ip` for every later request to the host.
    pub(super) fn pin(&mut self, name: &str, ip: IpAddr) {
        if let Some(Host { addresses: Ok(addresses), unproven, .. }) = self.known.get_mut(name) {
            let place = addresses.iter().position(|&known| known == ip);
            addresses.rotate_left(place.unwrap_or(0));
            *unproven = None;
        }
    }

    pub(super) fn forget_failures(&mut self) {
        self.known.retain(|_, host| host.addresses.is_ok());
    }

    /// Forgets what a false resolver could have said in a look-up that `is_suspect`.
    pub(super) fn forget_unproven(&mut self, is_suspect: impl Fn(Span) -> bool) {
        self.known.retain(|_, host| !host.unproven.is_some_and(&is_suspect));
        self.denied.retain(|name| self.known.contains_key(name));
    }
}

fn admit(found: LookupResult, context: &Context) -> Result<Vec<IpAddr>, Box<Unresolved>> {
    let mut addresses = found.map_err(|failure| Unresolved { failure, blocked: None })?;
    let blocked = addresses.first().copied();
    addresses.retain(|&ip| !ip.is_unspecified() && context.settings.guard.admits(ip));
    addresses.dedup();
    addresses.truncate(MAX_ADDRESSES);
    if addresses.is_empty() {
        return Err(Box::new(Unresolved { failure: failure::blocked(), blocked }));
    }
    Ok(addresses)
}
