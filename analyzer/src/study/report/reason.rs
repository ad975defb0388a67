//! Why a site gave us no robots.txt, as a code and in plain words.

use std::fmt;

use wmrw_shared::model::probe_id::ROBOTS_TXT;
use wmrw_shared::model::visit::{Reachability, Status};

use crate::read::validators::Rejection;
use crate::study::record::SiteRecord;

#[derive(Clone, Copy)]
pub(super) enum Reason {
    /// The site was not visited. Without a status, the run has not reached it.
    Unprocessed(Option<Status>),
    /// How far the request got.
    Request(Reachability),
    /// The generic rule that a 2xx broke. Without one, the validator rejected the body.
    Body(Option<Rejection>),
}

impl Reason {
    /// Why the research identity has no robots.txt.
    pub(super) fn for_no_robots_txt(record: &SiteRecord) -> Self {
        match record.request(ROBOTS_TXT).map(|entry| (entry.reachability, entry.answer.as_ref())) {
            Some((Reachability::Ok, Some(answer))) => {
                Self::Body(answer.validation.rejections.first().copied())
            }
            Some((reachability, _)) => Self::Request(reachability),
            None => Self::Request(Reachability::NotFetched),
        }
    }

    pub(super) fn label(self) -> &'static str {
        match self {
            Self::Unprocessed(None) => "not reached, or interrupted",
            Self::Unprocessed(Some(Status::Excluded)) => "opted out of the study",
            Self::Unprocessed(Some(Status::InvalidDomain)) => "not a usable host name",
            Self::Unprocessed(Some(Status::CollectorError | Status::Collected)) => {
                "a defect of ours"
            }
            Self::Request(reachability) => request_label(reachability),
            Self::Body(None) => "text without robots.txt records",
            Self::Body(Some(rejection)) => body_label(rejection),
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unprocessed(None) => f.write_str("not-reached"),
            Self::Unprocessed(Some(status)) => status.fmt(f),
            Self::Request(reachability) => reachability.fmt(f),
            Self::Body(None) => f.write_str("not-valid"),
            Self::Body(Some(rejection)) => rejection.fmt(f),
        }
    }
}

fn request_label(reachability: Reachability) -> &'static str {
    match reachability {
        Reachability::NotFetched => "not requested",
        Reachability::DnsError => "no address in DNS",
        Reachability::ConnectError => "connection failed",
        Reachability::TlsError => "TLS failed",
        Reachability::Timeout => "timed out",
        Reachability::ProtocolError => "broken HTTP",
        Reachability::BlockedAddress => "address is not public",
        Reachability::RedirectLoop => "redirect loop",
        Reachability::RedirectNotFollowed => "redirect not followed",
        Reachability::EdgeChallenge => "challenge page",
        Reachability::EdgeBlock => "block page",
        Reachability::ForbiddenOrigin => "401 or 403",
        Reachability::RateLimited => "rate limit (429)",
        Reachability::Absent => "no such file (404 or 410)",
        Reachability::ClientErrorOther => "another 4xx",
        Reachability::ServerError => "server error (5xx)",
        Reachability::Soft404 => "the page that every path gets",
        Reachability::Ok => "served (2xx)",
        Reachability::UnexpectedStatus => "an unexpected status",
    }
}

fn body_label(rejection: Rejection) -> &'static str {
    match rejection {
        Rejection::Not200 => "a 2xx other than 200",
        Rejection::EdgeChallenge => request_label(Reachability::EdgeChallenge),
        Rejection::EdgeBlock => request_label(Reachability::EdgeBlock),
        Rejection::RateLimited => request_label(Reachability::RateLimited),
        Rejection::Soft404 => request_label(Reachability::Soft404),
        Rejection::Empty => "an empty file",
        Rejection::HtmlBody => "an HTML page instead",
        Rejection::RedirectedElsewhere => "redirected to another path",
        // A robots.txt over the size cap still counts, so only this cause is left.
        Rejection::Truncated => "its decoding broke off",
    }
}
