//! What each probe of a scan brought, keeping "not there" apart from "we could not tell".

use std::borrow::Cow;

use url::Url;
use wmrw_shared::codebook::Codebook;
use wmrw_shared::http::classify::Class;
use wmrw_shared::http::decode::{Body, is_html};
use wmrw_shared::model::probe_id::{DOCS, HOME_HTML};
use wmrw_shared::model::response::Response;
use wmrw_shared::model::scan::PROBES;
use wmrw_shared::model::visit::{
    Failure, FailureClass, NotFetchedReason, Outcome, Reachability, RedirectStop, Request, Visit,
};
use wmrw_shared::store::archive::ArchivedSite;

use crate::read::html::to_utf8;
use crate::read::normal_form::{without_numbers, without_path};
use crate::read::reply::Reply;

/// Why there is nothing to read. Each holds a sentence in our words.
#[derive(Clone)]
pub(super) enum Lack {
    /// The site does not have it.
    Missing(String),
    /// We could not tell.
    Unknown(String),
}

pub(super) type Seen<T> = Result<T, Lack>;

impl Lack {
    pub(super) fn missing(probe: &str, predicate: &str) -> Self {
        Self::Missing(sentence(probe, predicate))
    }

    pub(super) fn unknown(probe: &str, predicate: &str) -> Self {
        Self::Unknown(sentence(probe, predicate))
    }
}

/// A sentence about what a probe asked for.
pub(super) fn sentence(probe: &str, predicate: &str) -> String {
    let subject = match probe {
        HOME_HTML => "The home page",
        DOCS => "The documentation host",
        _ => PROBES.iter().find(|known| known.id == probe).map_or(probe, |known| known.path),
    };
    format!("{subject} {predicate}.")
}

/// The last response to one probe.
pub(super) struct Answer<'a> {
    pub probe: &'a str,
    pub url: Url,
    pub final_url: Url,
    pub response: &'a Response,
    pub body: Body<'a>,
    pub class: Class,
    pub media_type: Option<String>,
    pub redirect_stop: Option<RedirectStop>,
}

impl<'a> Answer<'a> {
    fn new(site: &'a ArchivedSite, request: &'a Request, codebook: &Codebook) -> Option<Self> {
        let fetch = request.fetch()?;
        let Reply { hop, response, body, class } = Reply::to(fetch, site, codebook)?;
        Some(Self {
            probe: &request.id,
            url: Url::parse(request.url.as_ref()?).ok()?,
            final_url: Url::parse(&hop.url).ok()?,
            response,
            class,
            body,
            media_type: response.headers.media_type(),
            redirect_stop: fetch.redirect_stop,
        })
    }

    pub(super) fn text(&self) -> Cow<'_, str> {
        let content_type = self.response.headers.first("content-type");
        to_utf8(&self.body.bytes, content_type.as_deref(), self.final_url.host_str())
    }

    pub(super) fn is_html(&self) -> bool {
        is_html(&self.body.bytes)
    }

    pub(super) fn is_labelled_html(&self) -> bool {
        matches!(self.media_type.as_deref(), Some("text/html" | "application/xhtml+xml"))
    }

    /// Whether a redirect led to a file of another name. A move to another folder is none.
    pub(super) fn is_elsewhere(&self) -> bool {
        self.url.path().rsplit('/').next() != self.final_url.path().rsplit('/').next()
    }

    /// Whether both bodies are the same but for the paths that they echo, and their numbers.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        let paths = [self.url.path(), other.url.path()];
        let normal_form = |answer: &Self| {
            let mut body = answer.body.bytes.to_vec();
            for path in paths.into_iter().flat_map(|path| [path, path.trim_start_matches('/')]) {
                body = without_path(&body, path).into_owned();
            }
            without_numbers(&body)
        };
        self.body.bytes == other.body.bytes || normal_form(self) == normal_form(other)
    }
}

/// The answers of one visit.
pub(super) struct Answers<'a> {
    pub visit: &'a Visit,
    all: Vec<Answer<'a>>,
}

impl<'a> Answers<'a> {
    pub(super) fn new(site: &'a ArchivedSite, codebook: &Codebook) -> Self {
        let requests = site.visit.requests.iter();
        let all = requests.filter_map(|request| Answer::new(site, request, codebook)).collect();
        Self { visit: &site.visit, all }
    }

    /// The probe's response, whatever its status.
    pub(super) fn get(&self, probe: &str) -> Option<&Answer<'a>> {
        self.all.iter().find(|answer| answer.probe == probe)
    }

    pub(super) fn failure(&self, probe: &str) -> Option<&Failure> {
        self.visit.request(probe)?.fetch()?.error()
    }

    /// The probe's response, if it is a 2xx of the site's own that can be read.
    pub(super) fn served(&self, probe: &str) -> Seen<&Answer<'a>> {
        let Some(answer) = self.get(probe) else {
            return Err(self.unanswered(probe));
        };
        if let Some(stop) = answer.redirect_stop {
            return Err(unfollowed(probe, stop));
        }
        let status = answer.response.status;
        let unknown = |predicate: &str| Err(Lack::unknown(probe, predicate));
        if let Some(edge) = &answer.class.edge {
            let is_challenge = answer.class.reachability == Reachability::EdgeChallenge;
            let page = if is_challenge { "a challenge" } else { "a block page" };
            return unknown(&format!(
                "was answered with {page} ({}, status {status})",
                edge.vendor
            ));
        }
        match answer.class.reachability {
            Reachability::Ok if answer.body.is_undecodable() => {
                unknown("came in a content encoding that could not be decoded")
            }
            Reachability::Ok => Ok(answer),
            Reachability::Absent => Err(Lack::missing(probe, &format!("answered {status}"))),
            Reachability::ForbiddenOrigin => unknown(&format!("was refused with status {status}")),
            Reachability::RateLimited => unknown("answered 429: the site asked us to slow down"),
            _ => unknown(&format!("answered {status}")),
        }
    }

    fn unanswered(&self, probe: &str) -> Lack {
        let why = match self.visit.request(probe).map(|request| &request.outcome) {
            Some(Outcome::NotFetched(reason)) => match reason {
                NotFetchedReason::NoDocsHint => {
                    return Lack::Missing("The site names no documentation host.".to_owned());
                }
                NotFetchedReason::Disallowed => "the site does not allow it",
                NotFetchedReason::RobotsUnreachable => "robots.txt could not be read",
                NotFetchedReason::EdgeRefused => "the site turned the scan away",
                NotFetchedReason::RateLimitedStop => "the site asked us to slow down",
                NotFetchedReason::OriginUnreachable => "the site could not be reached",
                NotFetchedReason::Declined => "the site declined the scan",
                NotFetchedReason::BudgetSpent => "the scan's budget of requests was spent",
                _ => "the scan ended early",
            },
            Some(Outcome::Fetched(fetch)) => {
                let cause = fetch.error().map_or("no usable response".to_owned(), in_words);
                return Lack::unknown(probe, &format!("could not be fetched: {cause}"));
            }
            None => "it was not part of this scan",
        };
        Lack::unknown(probe, &format!("was not requested: {why}"))
    }
}

fn unfollowed(probe: &str, stop: RedirectStop) -> Lack {
    let whither = match stop {
        RedirectStop::Loop => return Lack::missing(probe, "redirects in a circle"),
        RedirectStop::BadLocation => return Lack::missing(probe, "redirects to no usable address"),
        RedirectStop::CrossSite => "to another site, where a scan does not follow",
        RedirectStop::Disallowed | RedirectStop::NotHttps => {
            "to an address that we may not request"
        }
        RedirectStop::Limit | RedirectStop::BudgetSpent => "more often than a scan follows",
    };
    Lack::unknown(probe, &format!("redirects {whither}"))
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
