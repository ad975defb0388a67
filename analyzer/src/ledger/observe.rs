//! Turns one request of a visit into an event's payload.

use std::borrow::Cow;

use wmrw_shared::base::hash::sha256_hex;
use wmrw_shared::base::text::head;
use wmrw_shared::codebook::Codebook;
use wmrw_shared::http::classify::classify;
use wmrw_shared::http::decode::{Body, decode, is_html};
use wmrw_shared::model::probe_id::ROBOTS_TXT;
use wmrw_shared::model::profile::Profile;
use wmrw_shared::model::response::Response;
use wmrw_shared::model::visit::{Fetch, NotFetchedReason, Outcome, Reachability, RedirectStop};
use wmrw_shared::model::visit::{Request, Visit};

use super::event::{Cause, Payload, Signal, State};
use super::parsed::{parse, parser_version};

const LONGEST_CONTENT_TYPE: usize = 256;

/// A payload, with the body that its `artifactSha256` names.
pub(super) struct Observation<'a> {
    pub(super) payload: Payload,
    pub(super) artifact: Option<Cow<'a, [u8]>>,
}

pub(super) struct Observer<'c> {
    codebook: &'c Codebook,
    parser_version: String,
}

impl<'c> Observer<'c> {
    pub(super) fn new(codebook: &'c Codebook) -> Self {
        Self { codebook, parser_version: parser_version(codebook) }
    }

    /// `response` is the last hop's or, after a 304, the earlier one that it confirmed.
    pub(super) fn observe<'a>(
        &self,
        visit: &Visit,
        signal: Signal,
        request: &Request,
        response: Option<&'a Response>,
    ) -> serde_json::Result<Observation<'a>> {
        let mut payload = self.wire_facts(visit, signal, request, response);
        let found = match &request.outcome {
            Outcome::NotFetched(reason) => Err(not_fetched(*reason, visit)),
            Outcome::Fetched(fetch) => {
                self.document(fetch, response).map_err(|cause| (State::Unverified, cause))
            }
        };
        let artifact = match found {
            Err((state, cause)) => {
                (payload.state, payload.error) = (state, Some(cause));
                None
            }
            Ok(body) => body,
        };
        if let (Some(body), Some(response)) = (&artifact, response) {
            let read = parse(signal, body, Some(&response.headers), self.codebook);
            let media_type = response.headers.media_type();
            payload.state = State::Observed;
            payload.content_type_differs = !media_type.is_some_and(|it| signal.expects(&it));
            payload.artifact_sha256 = Some(sha256_hex(body));
            payload.parsed = read.parsed.map(serde_json::to_value).transpose()?;
            payload.parse_error = read.error;
        }
        Ok(Observation { payload, artifact })
    }

    /// The payload of a document that is absent, with all that does not depend on that.
    fn wire_facts(
        &self,
        visit: &Visit,
        signal: Signal,
        request: &Request,
        response: Option<&Response>,
    ) -> Payload {
        let hop = request.fetch().and_then(|fetch| fetch.hops.last());
        let wire = hop.and_then(|hop| hop.wire.as_ref());
        let content_type = response.and_then(|response| response.headers.first("content-type"));
        Payload {
            domain: visit.site.domain.clone(),
            signal,
            url: request.url.clone(),
            final_url: hop.filter(|_| wire.is_some()).map(|hop| hop.url.clone()),
            observed_at: hop.map_or(visit.finished_at, |hop| hop.started_at),
            state: State::NotObserved,
            http_status: hop.and_then(|hop| hop.status.or_else(|| hop.error.as_ref()?.status_seen)),
            content_type: content_type.map(|value| head(&value, LONGEST_CONTENT_TYPE).to_owned()),
            content_type_differs: false,
            artifact_sha256: None,
            parser_version: self.parser_version.clone(),
            parse_error: None,
            parsed: None,
            error: None,
            remote_ip: hop.and_then(|hop| hop.remote_ip),
            certificate_sha256: wire.and_then(|wire| wire.certificate_sha256.clone()),
            warc_record_id: wire.map(|wire| wire.record_id.clone()),
        }
    }

    /// The document, or `None` if the site says that there is none. Any other answer is unclear.
    fn document<'a>(
        &self,
        fetch: &Fetch,
        response: Option<&'a Response>,
    ) -> Result<Option<Cow<'a, [u8]>>, Cause> {
        if let Some(failure) = fetch.error() {
            let message = format!("{} ({})", failure.message, failure.code);
            return Err(Cause::new(failure.class, message));
        }
        if let (Some(stop), Some(code)) = (fetch.redirect_stop, fetch.cut_short()) {
            return Err(Cause::new(code, why_not_followed(stop)));
        }
        let response = response.ok_or_else(|| Cause::new("no-response", "nothing was archived"))?;
        let body = decode(response, Profile::Ledger.limits().body_cap);
        let class = classify(response, &body.bytes, self.codebook);
        let status = format!("the answer had status {}", response.status);
        match (class.reachability, class.edge) {
            (code, Some(edge)) => {
                let message = format!("{} answered in place of the site", edge.vendor);
                Err(Cause::new(code, message))
            }
            (Reachability::Absent, _) => Ok(None),
            (Reachability::Ok, _) if response.status == 200 => whole_document(body).map(Some),
            (Reachability::Ok, _) => Err(Cause::new(Reachability::UnexpectedStatus, status)),
            (code, _) => Err(Cause::new(code, status)),
        }
    }
}

fn whole_document(body: Body<'_>) -> Result<Cow<'_, [u8]>, Cause> {
    if let Some(coding) = body.unsupported_encoding {
        Err(Cause::new("undecodable", format!("the content coding {coding} is unknown")))
    } else if let Some(error) = body.decode_error {
        Err(Cause::new("undecodable", error))
    } else if is_html(&body.bytes) {
        Err(Cause::new("html-body", "an HTML page came in place of the document"))
    } else if body.truncated {
        let cap = Profile::Ledger.limits().body_cap / 1024;
        Err(Cause::new("too-large", format!("the body is over {cap} KiB")))
    } else {
        Ok(body.bytes)
    }
}

fn why_not_followed(stop: RedirectStop) -> &'static str {
    match stop {
        RedirectStop::Limit | RedirectStop::BudgetSpent => "there were too many redirects",
        RedirectStop::Loop => "the redirects go in a circle",
        RedirectStop::CrossSite => "it redirects to another site",
        RedirectStop::Disallowed => "it redirects to where robots.txt or an opt-out keeps us from",
        RedirectStop::BadLocation => "it redirects to no usable URL",
        RedirectStop::NotHttps => "it redirects to plain HTTP",
    }
}

/// A document is `not-requested` for what robots.txt says or fails to say, and `unverified` when
/// a limit of ours kept us from it.
fn not_fetched(reason: NotFetchedReason, visit: &Visit) -> (State, Cause) {
    use NotFetchedReason::*;
    let robots_status = visit.request(ROBOTS_TXT).and_then(Request::fetch).and_then(Fetch::status);
    let (state, message) = match reason {
        NotSelected => (State::NotRequested, "it was not asked for"),
        Disallowed => (State::NotRequested, "robots.txt or an opt-out keeps us from it"),
        NoLicensePointer => (State::NotRequested, "robots.txt links no licence"),
        RateLimitedStop if robots_status != Some(429) => {
            (State::Unverified, "the site asked us to slow down")
        }
        RobotsUnreachable | OriginUnreachable | EdgeRefused | RateLimitedStop => {
            (State::NotRequested, "its host's robots.txt could not be read")
        }
        CrawlDelayTooLong => (State::Unverified, "the Crawl-delay is longer than we wait"),
        NotHttps => (State::Unverified, "the link is not an HTTPS URL"),
        Declined | BudgetSpent | NoDocsHint => (State::NotRequested, "it was not planned"),
    };
    (state, Cause::new(reason, message))
}
