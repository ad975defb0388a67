//! Turns one request of a visit into an event's payload.

use wmrw_shared::base::hash::sha256_hex;
use wmrw_shared::base::text::head;
use wmrw_shared::codebook::Codebook;
use wmrw_shared::model::probe_id::ROBOTS_TXT;
use wmrw_shared::model::visit::Request;
use wmrw_shared::model::visit::{Fetch, NotFetchedReason, Outcome, Reachability, RedirectStop};
use wmrw_shared::robots::OwnRules;
use wmrw_shared::store::archive::ArchivedSite;

use super::event::{Cause, Payload, Signal, State};
use super::parsed::parse;
use crate::read::observation::{Kind, Observation, observe};

const LONGEST_HEADER: usize = 256;

/// A visit, with what all its payloads share.
pub(super) struct Visited<'a> {
    pub(super) site: &'a ArchivedSite,
    pub(super) records_sha256: String,
    pub(super) codebook: &'a Codebook,
    pub(super) parser_version: &'a str,
}

/// What came of one request.
pub(super) struct Seen {
    pub(super) payload: Payload,
    /// Also where the payload names none, since another codebook may have taken it for the document.
    pub(super) body: Option<Body>,
}

/// With its `Content-Encoding` undone.
pub(super) struct Body {
    pub(super) sha256: String,
    pub(super) bytes: Vec<u8>,
}

impl Visited<'_> {
    pub(super) fn seen(&self, signal: Signal, request: &Request) -> serde_json::Result<Seen> {
        let Self { site, codebook, .. } = *self;
        let answer = observe(site, request, codebook);
        let body = answer
            .as_ref()
            .map(|it| Body { sha256: sha256_hex(&it.body.bytes), bytes: it.body.bytes.to_vec() });
        let price = answer.as_ref().and_then(crawler_price);
        let found = match &request.outcome {
            Outcome::NotFetched(reason) => Err(self.not_fetched(*reason, request)),
            Outcome::Fetched(fetch) => {
                document(fetch, answer).map_err(|cause| (State::Unverified, cause))
            }
        };
        let (state, seen, error) = match found {
            Ok(Some(seen)) => (State::Observed, Some(seen), None),
            Ok(None) => (State::NotObserved, None, None),
            Err((state, cause)) => (state, None, Some(cause)),
        };
        let read =
            seen.as_ref().map(|seen| parse(signal, &seen.file(), codebook)).unwrap_or_default();
        let has_its_type = |seen: &Observation| {
            seen.response.headers.media_type().is_some_and(|it| signal.expects(&it))
        };
        let hop = request.fetch().and_then(|fetch| fetch.hops.last());
        let wire = hop.and_then(|hop| hop.wire.as_ref());
        // A response that broke off is no observation, and still has headers.
        let response = request.fetch().and_then(|fetch| site.final_response(fetch));
        let content_type = response.and_then(|response| response.headers.joined("content-type"));
        let payload = Payload {
            domain: site.visit.site.domain.clone(),
            signal,
            url: request.url.clone(),
            final_url: hop.filter(|_| wire.is_some()).map(|hop| hop.url.clone()),
            observed_at: hop.map_or(site.visit.finished_at, |hop| hop.started_at),
            state,
            http_status: hop.and_then(|hop| hop.status.or_else(|| hop.error.as_ref()?.status_seen)),
            content_type: content_type.map(|value| head(&value, LONGEST_HEADER).to_owned()),
            content_type_differs: seen.as_ref().is_some_and(|seen| !has_its_type(seen)),
            artifact_sha256: seen.as_ref().and(body.as_ref()).map(|body| body.sha256.clone()),
            parser_version: self.parser_version.to_owned(),
            parse_error: read.error,
            parsed: read.parsed.map(serde_json::to_value).transpose()?,
            error,
            remote_ip: hop.and_then(|hop| hop.remote_ip),
            certificate_sha256: wire.and_then(|wire| wire.certificate_sha256.clone()),
            warc_record_id: wire.map(|wire| wire.record_id.clone()),
            records_sha256: Some(self.records_sha256.clone()),
            crawler_price: price,
        };
        Ok(Seen { payload, body })
    }

    fn not_fetched(&self, reason: NotFetchedReason, request: &Request) -> (State, Cause) {
        let robots = self.site.visit.request(ROBOTS_TXT);
        // The fetcher of release 1.0.0 passed over a link that was not absolute.
        let has_a_link = || {
            let seen = robots.and_then(|it| observe(self.site, it, self.codebook));
            let file = seen.filter(|seen| seen.kind() == Kind::File);
            file.is_some_and(|it| {
                !OwnRules::new(&it.body.bytes, &self.site.visit.token).licenses().is_empty()
            })
        };
        let reason = match reason {
            NotFetchedReason::NoLicensePointer if has_a_link() => NotFetchedReason::UnusableLink,
            reason => reason,
        };
        not_fetched(reason, request, robots.and_then(Request::fetch).and_then(Fetch::status))
    }
}

/// What a 402 asks for the document.
fn crawler_price(seen: &Observation) -> Option<String> {
    let price =
        seen.response.headers.joined("crawler-price").filter(|_| seen.response.status == 402)?;
    Some(head(price.trim(), LONGEST_HEADER).to_owned())
}

/// The document, or `None` if the site says that there is none. Any other answer is unclear.
///
/// A ledger keeps evidence, so unlike a study it takes a file from wherever a redirect led, and
/// takes none that was cut.
fn document<'a>(
    fetch: &Fetch,
    seen: Option<Observation<'a>>,
) -> Result<Option<Observation<'a>>, Cause> {
    if let Some(failure) = fetch.error() {
        return Err(Cause::new(failure.class, format!("{} ({})", failure.message, failure.code)));
    }
    let seen = seen.ok_or_else(|| Cause::new("no-response", "nothing was archived"))?;
    let Observation { body, response, reachability, .. } = &seen;
    let undecoded =
        body.blocking_encoding().map(|it| format!("the content coding {it} is unknown"));
    let status = format!("the answer had status {}", response.status);
    let undecoded = undecoded.or(body.decode_error.clone());
    Err(match (seen.kind(), seen.redirect_stop, &seen.edge, undecoded) {
        (Kind::Absent, ..) => return Ok(None),
        (Kind::File, ..) if !body.truncated => return Ok(Some(seen)),
        (Kind::File, ..) => {
            let cap = body.bytes.len().max(response.body.len()) / 1024;
            Cause::new("too-large", format!("the body is over {cap} KiB"))
        }
        (Kind::Page, ..) => Cause::new("html-body", "an HTML page came in place of the document"),
        _ if let Some(price) = crawler_price(&seen) => {
            Cause::new(reachability, format!("{status}, and crawler-price {price}"))
        }
        (_, _, Some(edge), _) => {
            Cause::new(reachability, format!("{} answered in place of the site", edge.vendor))
        }
        (_, Some(stop), ..) => Cause::new(reachability, why_not_followed(stop)),
        (.., Some(cause)) if response.status == 200 => Cause::new("undecodable", cause),
        _ if response.is_success() => Cause::new(Reachability::UnexpectedStatus, status),
        _ => Cause::new(reachability, status),
    })
}

fn why_not_followed(stop: RedirectStop) -> &'static str {
    match stop {
        RedirectStop::Limit | RedirectStop::BudgetSpent => "there were too many redirects",
        RedirectStop::Loop => "the redirects go in a circle",
        RedirectStop::CrossSite => "it redirects to another site",
        RedirectStop::Disallowed => "it redirects to where robots.txt or an opt-out keeps us from",
        RedirectStop::BadLocation | RedirectStop::NotCaptured => "it redirects to no usable URL",
        RedirectStop::NotHttps => "it redirects to plain HTTP",
    }
}

/// A document is `not-requested` for what robots.txt says or fails to say, and `unverified` when
/// a limit of ours kept us from it.
fn not_fetched(
    reason: NotFetchedReason,
    request: &Request,
    robots_status: Option<u16>,
) -> (State, Cause) {
    use NotFetchedReason::*;
    let (state, message) = match reason {
        NotSelected | NotCaptured => (State::NotRequested, "it was not asked for"),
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
        UnusableLink => (State::Unverified, "a License line holds no URL that could be requested"),
        BudgetSpent if request.url.is_none() => {
            (State::Unverified, "robots.txt links more licences than are listed here")
        }
        BudgetSpent => (State::Unverified, "it comes after the licences that we request"),
        Declined | NoDocsHint => (State::NotRequested, "it was not planned"),
    };
    (state, Cause::new(reason, message))
}
