//! What each probe of a scan brought, keeping "not there" apart from "we could not tell".

use std::rc::Rc;

use wmrw_shared::codebook::Codebook;
use wmrw_shared::model::probe_id::{DOCS, HOME_HTML, HOST_ROBOTS_TXT, ROBOTS_TXT, SITEMAP};
use wmrw_shared::model::scan::PROBES;
use wmrw_shared::model::visit::{
    Failure, FailureClass, Method, NotFetchedReason, Outcome, Reachability, RedirectStop, Request,
    Visit,
};
use wmrw_shared::store::archive::ArchivedSite;

use super::cause::Cause;
use super::markup::Markup;
use crate::read::observation::{Kind, Observation, observe, observe_all};

/// Why there is nothing to read.
#[derive(Clone)]
pub(super) struct NoFile {
    /// A sentence in our words.
    pub why: String,
    /// The site does not have it. Otherwise we could not tell.
    pub is_known: bool,
    pub cause: Option<Cause>,
}

pub(super) type Found<T> = Result<T, NoFile>;

impl NoFile {
    pub(super) fn absent(probe: &str, predicate: &str) -> Self {
        Self { why: sentence(probe, predicate), is_known: true, cause: None }
    }

    pub(super) fn unknown(probe: &str, predicate: &str, cause: Cause) -> Self {
        Self { why: sentence(probe, predicate), is_known: false, cause: Some(cause) }
    }

    /// With this cause, unless it has one.
    pub(super) fn because(self, cause: Cause) -> Self {
        Self { cause: self.cause.or(Some(cause)), ..self }
    }
}

/// A sentence about what a probe asked for.
pub(super) fn sentence(probe: &str, predicate: &str) -> String {
    let subject = match probe {
        HOME_HTML => "The home page",
        DOCS => "The documentation host",
        SITEMAP => "The sitemap",
        _ => PROBES.iter().find(|known| known.id == probe).map_or(probe, |known| known.path),
    };
    format!("{subject} {predicate}.")
}

pub(super) fn is_labelled_html(seen: &Observation) -> bool {
    matches!(media_type(seen).as_deref(), Some("text/html" | "application/xhtml+xml"))
}

pub(super) fn media_type(seen: &Observation) -> Option<String> {
    seen.response.headers.media_type()
}

/// The observations of one visit.
pub(super) struct Observations<'a> {
    pub visit: &'a Visit,
    pub codebook: &'a Codebook,
    pub body_cap: usize,
    /// Each with what shows that it only turns us away, though it is a 2xx.
    all: Vec<(Observation<'a>, Option<String>)>,
    /// The robots.txt of each further host that a redirect or the sitemap led to.
    pub host_rules: Vec<(&'a Request, Option<Observation<'a>>)>,
}

impl<'a> Observations<'a> {
    pub(super) fn new(site: &'a ArchivedSite, codebook: &'a Codebook) -> Self {
        let mut all: Vec<(Observation, Option<String>)> = Vec::new();
        let is_page = |it: &Observation| it.response.is_success() && it.is_html;
        for seen in observe_all(site, codebook) {
            let same = all.iter().find(|(it, _)| is_page(it) && Rc::ptr_eq(&it.body, &seen.body));
            let wall = match same {
                _ if !is_page(&seen) => None,
                Some((_, wall)) => wall.clone(),
                None => Markup::read(&seen, &site.visit.site.domain, codebook).wall(codebook),
            };
            all.push((seen, wall));
        }
        let asides = site.visit.all_requests().filter(|request| request.id == HOST_ROBOTS_TXT);
        let host_rules = asides.map(|it| (it, observe(site, it, codebook))).collect();
        Self { visit: &site.visit, codebook, body_cap: site.body_cap(), all, host_rules }
    }

    pub(super) fn domain(&self) -> &str {
        &self.visit.site.domain
    }

    /// The probe's response, whatever its status.
    pub(super) fn get(&self, probe: &str) -> Option<&Observation<'a>> {
        self.all.iter().map(|(seen, _)| seen).find(|seen| seen.probe == probe)
    }

    pub(super) fn wall(&self, probe: &str) -> Option<&str> {
        self.all.iter().find(|(seen, _)| seen.probe == probe)?.1.as_deref()
    }

    /// Of a site that was not reached, that of the origin candidate that got furthest.
    pub(super) fn failure(&self, probe: &str) -> Option<&Failure> {
        let fetch = self.visit.request(probe)?.fetch()?;
        let failures = fetch.hops.iter().filter_map(|hop| hop.error.as_ref());
        let progress = |it: &&Failure| (it.class != FailureClass::DnsError, it.phase);
        match self.visit.origin.chosen {
            Some(_) => fetch.error(),
            None => failures.rev().max_by_key(progress),
        }
    }

    /// The probe's response, if it is a 2xx of the site's own that can be read.
    pub(super) fn served(&self, probe: &str) -> Found<&Observation<'a>> {
        let Some(seen) = self.get(probe) else {
            return Err(self.unanswered(probe));
        };
        if let Some(stop) = seen.unfollowed() {
            return Err(unfollowed(probe, stop, self.sets_a_cookie(probe)));
        }
        let status = seen.response.status;
        let unknown = |predicate: &str, cause| Err(NoFile::unknown(probe, predicate, cause));
        if let Some(edge) = &seen.edge {
            let is_challenge = seen.reachability == Reachability::EdgeChallenge;
            let page = if is_challenge { "a challenge" } else { "a block page" };
            let predicate = format!("was answered with {page} ({}, status {status})", edge.vendor);
            return unknown(&predicate, Cause::Wall);
        }
        let answered = format!("answered {status}");
        match (seen.kind(), seen.reachability) {
            (Kind::Absent, _) => Err(NoFile::absent(probe, &answered)),
            (_, Reachability::Ok) if seen.body.is_undecodable() => {
                unknown("came in a content encoding that could not be decoded", Cause::Undecodable)
            }
            (_, Reachability::Ok) if self.wall(probe).is_some() => {
                unknown(&format!("{answered}, but with a challenge or block page"), Cause::Wall)
            }
            (_, Reachability::Ok) => Ok(seen),
            (_, Reachability::RateLimited) => {
                unknown(&format!("{answered}: the site asked us to slow down"), Cause::RateLimited)
            }
            _ => match status {
                405 | 501
                    if self.visit.request(probe).is_some_and(|it| it.method == Method::Head) =>
                {
                    unknown(&format!("{answered} to a HEAD request"), Cause::NoHead)
                }
                300..=399 => unknown(&answered, Cause::BrokenRedirect),
                400..=499 => unknown(&format!("was refused with status {status}"), Cause::Refused),
                _ => unknown(&answered, Cause::ServerError),
            },
        }
    }

    fn sets_a_cookie(&self, probe: &str) -> bool {
        let fetch = self.visit.request(probe).and_then(|request| request.fetch());
        let mut wires = fetch.iter().flat_map(|fetch| &fetch.hops).flat_map(|hop| &hop.wire);
        wires.any(|wire| wire.set_cookie_count > 0)
    }

    fn unanswered(&self, probe: &str) -> NoFile {
        use NotFetchedReason as Reason;
        // A stop is mended where it arose, and that answer has the advice.
        let (why, cause) = match self.visit.request(probe).map(|request| &request.outcome) {
            Some(Outcome::NotFetched(reason)) => match reason {
                Reason::NoDocsHint => {
                    let why = "The site names no documentation host.".to_owned();
                    return NoFile { why, is_known: true, cause: None };
                }
                Reason::Disallowed => ("the site does not allow it", Cause::Disallowed),
                Reason::BudgetSpent => {
                    ("the scan's budget of requests was spent", self.what_spent_the_budget())
                }
                Reason::RobotsUnreachable if self.visit.stop.is_none() => {
                    ("its host's robots.txt could not be read", Cause::OtherRobotsTxt)
                }
                Reason::RobotsUnreachable => ("robots.txt could not be read", Cause::Ours),
                Reason::EdgeRefused => ("the site turned the scan away", Cause::Ours),
                Reason::RateLimitedStop
                    if self.all.iter().any(|it| it.0.response.status == 503) =>
                {
                    ("the site asked us to come back later", Cause::ServerError)
                }
                Reason::RateLimitedStop => ("the site asked us to slow down", Cause::RateLimited),
                Reason::OriginUnreachable => ("the site could not be reached", Cause::Ours),
                _ => ("the scan ended early", Cause::Ours),
            },
            Some(Outcome::Fetched(_)) => {
                let failure = self.failure(probe);
                let why = failure.map_or("no usable response".to_owned(), in_words);
                let cause = failure.map_or(Cause::Ours, |failure| Cause::Failure(failure.class));
                return NoFile::unknown(probe, &format!("could not be fetched: {why}"), cause);
            }
            None => ("it was not part of this scan", Cause::Ours),
        };
        NoFile::unknown(probe, &format!("was not requested: {why}"), cause)
    }

    /// One redirect for robots.txt, to `www` or to HTTPS, is no fault.
    fn what_spent_the_budget(&self) -> Cause {
        let is_detoured = self.visit.requests.iter().any(|request| {
            request.fetch().is_some_and(|it| it.redirects > (request.id == ROBOTS_TXT).into())
        });
        if is_detoured { Cause::LongRedirects } else { Cause::Ours }
    }
}

/// A scan asks what works for an agent, so a redirect that no client could follow is a fault.
fn unfollowed(probe: &str, stop: RedirectStop, sets_a_cookie: bool) -> NoFile {
    let broken = |predicate| NoFile::absent(probe, predicate).because(Cause::BrokenRedirect);
    let (whither, cause) = match stop {
        RedirectStop::Loop if sets_a_cookie => {
            ("in a circle, which a cookie may end", Cause::CookieGate)
        }
        RedirectStop::Loop => return broken("redirects in a circle"),
        RedirectStop::BadLocation => return broken("redirects to no usable address"),
        RedirectStop::CrossSite => {
            ("to another site, where a scan does not follow", Cause::OtherSite)
        }
        RedirectStop::Disallowed | RedirectStop::NotHttps | RedirectStop::NotCaptured => {
            ("to an address that we may not request", Cause::Disallowed)
        }
        RedirectStop::Limit | RedirectStop::BudgetSpent => {
            ("more often than a scan follows", Cause::LongRedirects)
        }
    };
    NoFile::unknown(probe, &format!("redirects {whither}"), cause)
}

pub(super) fn in_words(failure: &Failure) -> String {
    let cause = match failure.class {
        FailureClass::Timeout => "no answer came in time",
        FailureClass::TlsError => "the TLS handshake failed",
        FailureClass::DnsError => "the name did not resolve",
        FailureClass::ConnectError => "the connection failed",
        FailureClass::ProtocolError => "the answer was broken",
        FailureClass::BlockedAddress => "its address is not public",
    };
    format!("{cause} ({})", failure.code)
}
