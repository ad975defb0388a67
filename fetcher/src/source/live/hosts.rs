//! The addresses of the hosts that one visit meets.

use std::collections::HashMap;
use std::net::IpAddr;

use wmrw_shared::visit::Failure;

use crate::run::context::Context;
use crate::source::live;

/// The first address and two to fall back on.
const MAX_ADDRESSES: usize = 3;

/// Each host is resolved once, so that the robots.txt pair and all after it meet the same server.
#[derive(Default)]
pub(crate) struct Hosts(HashMap<String, Result<Vec<IpAddr>, Box<Unresolved>>>);

/// A host without an address that may be contacted.
#[derive(Clone)]
pub(crate) struct Unresolved {
    pub(crate) failure: Failure,
    /// The address that the guard refused.
    pub(crate) blocked: Option<IpAddr>,
}

impl Hosts {
    /// The addresses at which a visit to `domain` will count against the cap.
    pub(crate) async fn scout(&mut self, domain: &str, context: &Context) -> Vec<IpAddr> {
        let mut capped = Vec::new();
        for host in [domain, &format!("www.{domain}")] {
            let Ok(addresses) = self.resolve(host, context).await else { continue };
            capped.extend(addresses.into_iter().filter(|&ip| context.settings.caps(ip)));
            if capped.is_empty() {
                break;
            }
        }
        capped.sort_unstable();
        capped.dedup();
        capped
    }

    /// The addresses of `host` in the order to try them, the pinned one first.
    pub(crate) async fn resolve(
        &mut self,
        host: &str,
        context: &Context,
    ) -> Result<Vec<IpAddr>, Box<Unresolved>> {
        if let Some(known) = self.0.get(host) {
            return known.clone();
        }
        let found = match host.trim_matches(['[', ']']).parse() {
            Ok(literal) => Ok(vec![literal]),
            Err(_) => context.health.look_up(host).await,
        };
        let admitted = match found {
            Err(failure) => Err(Box::new(Unresolved { failure, blocked: None })),
            Ok(mut addresses) => {
                let blocked = addresses.first().copied();
                addresses.retain(|&ip| context.settings.guard.admits(ip));
                addresses.dedup();
                addresses.truncate(MAX_ADDRESSES);
                if addresses.is_empty() {
                    Err(Box::new(Unresolved { failure: live::blocked(), blocked }))
                } else {
                    Ok(addresses)
                }
            }
        };
        self.0.insert(host.to_owned(), admitted.clone());
        admitted
    }

    /// Keeps `ip` for every later request to `host`.
    pub(crate) fn pin(&mut self, host: &str, ip: IpAddr) {
        if let Some(Ok(addresses)) = self.0.get_mut(host) {
            let place = addresses.iter().position(|&known| known == ip);
            addresses.rotate_left(place.unwrap_or(0));
        }
    }

    pub(crate) fn forget_failures(&mut self) {
        self.0.retain(|_, addresses| addresses.is_ok());
    }
}
