//! The profiles. Given what a site has answered so far, a planner names the next request or
//! stops. It touches no socket and no clock.

mod conduct;
mod earlier;
mod ledger;
mod place;
mod policy;
mod refusal;
mod scan;
mod study;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use url::Url;
use wmrw_shared::classify::classify;
use wmrw_shared::decode::{Body, decode};
use wmrw_shared::probe_id::{HOME_HTML, LLMS_TXT, ROBOTS_TXT, RSL_LICENSE};
use wmrw_shared::profile::Profile;
use wmrw_shared::response::Response;
use wmrw_shared::visit::{
    Identity, Method, NotFetchedReason, Outcome, Reachability, Readings, RedirectStop, Request,
    Visit,
};

pub(crate) use self::conduct::Conduct;
pub(crate) use self::earlier::{Earlier, EarlierResponse};
pub(crate) use self::policy::Policy;

const ROBOTS_PATH: &str = "/robots.txt";

pub(crate) trait Planner: Send {
    /// The next request. Those that are passed over are noted in `visit`, with the reason.
    fn next(&mut self, visit: &mut Visit) -> Option<Ask>;

    /// Takes in what the last request brought.
    fn answered(&mut self, ask: &Ask, answer: &Answer, visit: &mut Visit);
}

/// The planner for one site. It writes its plan into `visit`.
pub(crate) fn planner<'a>(
    conduct: &'a Conduct,
    salt: &str,
    earlier: &HashMap<String, Arc<Earlier>>,
    visit: &mut Visit,
) -> Box<dyn Planner + 'a> {
    match conduct.profile {
        Profile::Study => Box::new(study::Study::new(conduct, salt, visit)),
        Profile::Scan => Box::new(scan::Scan::new(conduct, visit)),
        Profile::Ledger => {
            let earlier = earlier.get(&visit.site.domain).cloned();
            Box::new(ledger::Ledger::new(conduct, earlier, visit))
        }
    }
}

/// The ids of the probes that a profile may send.
pub(crate) fn probe_ids(conduct: &Conduct) -> Vec<String> {
    match conduct.profile {
        Profile::Study => conduct.codebook.probes.iter().map(|probe| probe.id.clone()).collect(),
        Profile::Scan => wmrw_shared::scan::PROBES.iter().map(|probe| probe.id.into()).collect(),
        Profile::Ledger => ledger::PROBES.map(String::from).into(),
    }
}

/// A request that a planner names.
#[derive(Clone)]
pub(crate) struct Ask {
    pub(crate) id: String,
    /// `None` while the origin is unknown: robots.txt is then sought at each candidate in turn.
    pub(crate) url: Option<Url>,
    pub(crate) method: Method,
    pub(crate) identity: Identity,
    pub(crate) accept: String,
    /// What judges redirects, which then stay within the site. Only robots.txt goes without.
    pub(crate) policy: Option<Policy>,
    /// For a request to another host of the site: what judges a redirect that leaves that host.
    pub(crate) site_policy: Option<Policy>,
    pub(crate) crawl_delay: Duration,
    /// GETs of the budget that this request must leave for later ones.
    pub(crate) spare_gets: u32,
    /// Responses that a conditional request may confirm.
    pub(crate) earlier: Option<Arc<Earlier>>,
}

impl Ask {
    /// A GET under the research identity, with the `Accept` of the codebook's probe `id`.
    fn get(id: &str, url: Option<Url>, conduct: &Conduct) -> Self {
        Self {
            id: id.to_owned(),
            url,
            method: Method::Get,
            identity: Identity::Research,
            accept: conduct.codebook.probe(id).map_or("*/*", |probe| &probe.accept).to_owned(),
            policy: None,
            site_policy: None,
            crawl_delay: Duration::ZERO,
            spare_gets: 0,
            earlier: None,
        }
    }

    /// Notes in the visit that this request is not sent.
    pub(crate) fn skip(&self, reason: NotFetchedReason, visit: &mut Visit) {
        visit.requests.push(self.request(self.url.as_ref(), Outcome::NotFetched(reason)));
    }

    pub(crate) fn request(&self, url: Option<&Url>, outcome: Outcome) -> Request {
        let url = url.map(|url| url.as_str().to_owned());
        Request { id: self.id.clone(), url, method: self.method, ua: self.identity, outcome }
    }
}

/// What a request brought.
pub(crate) struct Answer {
    pub(crate) final_url: Url,
    /// The last response; after a 304, the earlier one that it confirmed. `None` after a failure.
    pub(crate) response: Option<Response>,
    /// What the outcome means if this was robots.txt.
    pub(crate) readings: Readings,
    pub(crate) redirect_stop: Option<RedirectStop>,
    /// The reachability, if a failure or a redirect decides it.
    pub(crate) cut_short: Option<Reachability>,
    /// The site has asked us to slow down too often or for too long.
    pub(crate) rate_limited: bool,
}

impl Answer {
    fn body(&self, conduct: &Conduct) -> Option<Body<'_>> {
        Some(decode(self.response.as_ref()?, conduct.limits.body_cap))
    }

    fn reachability(&self, conduct: &Conduct) -> Reachability {
        match (self.cut_short, &self.response) {
            (None, Some(response)) => reachability(response, conduct),
            (cut_short, _) => cut_short.unwrap_or(Reachability::NotFetched),
        }
    }
}

pub(crate) fn reachability(response: &Response, conduct: &Conduct) -> Reachability {
    let body = decode(response, conduct.limits.body_cap);
    classify(response, &body.bytes, &conduct.codebook).reachability
}

/// `path` at the origin that the visit has found.
fn at_origin(visit: &Visit, path: &str) -> Option<Url> {
    Url::parse(&format!("{}{path}", visit.origin.chosen.as_ref()?)).ok()
}

/// The longest URL that is requested.
pub(crate) const MAX_URL_BYTES: usize = 8 * 1024;

/// A URL that a site named, without its fragment, if it is one that we could request.
pub(crate) fn requestable(mut url: Url) -> Option<Url> {
    url.set_fragment(None);
    let is_http = matches!(url.scheme(), "http" | "https");
    let has_credentials = !url.username().is_empty() || url.password().is_some();
    let is_sendable =
        url.as_str().len() <= MAX_URL_BYTES && url.as_str().parse::<hyper::Uri>().is_ok();
    (is_http && !has_credentials && is_sendable).then_some(url)
}

/// The host as DNS and opt-outs spell it.
pub(crate) fn host_of(url: &Url) -> &str {
    url.host_str().unwrap_or_default().trim_end_matches('.')
}
