//! Codes in plain words.

use wmrw_shared::codebook::Purpose;
use wmrw_shared::model::visit::{NotFetchedReason, Reachability, Status};

use crate::read::robots::Variant;
use crate::study::facts::{Cause, Signal, Source};
use crate::study::figures::Crawlers;

/// In the order of [`Crawlers::degrees`].
pub(super) const DEGREES: [&str; 5] =
    ["Full block", "Nearly full", "Partial", "Allowed", "Unnamed"];
pub(super) const WITH_BROWSER: &str = "With the files that only the browser got";

pub(super) fn reading(variant: Variant) -> &'static str {
    match variant {
        Variant::Primary => "RFC 9309",
        Variant::WithoutIntermediary => "Without what intermediaries wrote",
        Variant::GoogleAgentMatch => "Agent names cut as Google cuts them",
        Variant::CommaAgentMatch => "Agent names split at commas",
        Variant::GoogleProfile => "Google's parser throughout",
        Variant::ExtensionsCloseGroups => "Crawl-delay and signals end a group",
    }
}

pub(super) fn cause(cause: Cause) -> &'static str {
    match cause {
        Cause::Unprocessed(None) => "not reached, or interrupted",
        Cause::Unprocessed(Some(Status::Excluded)) => "opted out of the study",
        Cause::Unprocessed(Some(Status::InvalidDomain)) => "not a usable host name",
        Cause::Unprocessed(Some(Status::CollectorError | Status::Collected)) => "a defect of ours",
        Cause::Unprocessed(Some(Status::NotCaptured)) => "not captured",
        Cause::NotFetched(NotFetchedReason::NotCaptured) => "only other files were captured",
        Cause::NotFetched(_) => request(Reachability::NotFetched),
        Cause::Request(reachability) => request(reachability),
        Cause::Wall => "served to the browser only",
        Cause::PlainHttp => "TLS failed, and plain HTTP showed no home page",
        Cause::UnreadableBody => "a body that we could not read",
        Cause::Body(None) => "text without robots.txt records",
        Cause::Body(Some(rejection)) => rejection.in_words(),
    }
}

pub(super) fn crawlers(crawlers: &Crawlers) -> &str {
    match crawlers {
        Crawlers::AnyAi => "Any AI crawler",
        Crawlers::Purpose(Purpose::AiTraining) => "AI training",
        Crawlers::Purpose(Purpose::AiSearch) => "AI search",
        Crawlers::Purpose(Purpose::AiUserFetch) => "AI fetch for a user",
        Crawlers::Purpose(Purpose::AiControlToken) => "AI control token",
        Crawlers::Purpose(Purpose::AiLegacy) => "Former AI names",
        Crawlers::Purpose(Purpose::Archive) => "Web archives",
        Crawlers::Purpose(Purpose::Search) => "Search engines",
        Crawlers::Purpose(Purpose::Other) => "Other",
        Crawlers::Operator(name) | Crawlers::Added(name) | Crawlers::Token(name) => name,
    }
}

pub(super) fn place(stated: Signal, within: Source) -> String {
    format!("{} in {}", signal(stated), source(within))
}

pub(super) fn signal(signal: Signal) -> &'static str {
    match signal {
        Signal::ContentSignal => "Content-Signal",
        Signal::ContentUsage => "Content-Usage",
        Signal::Rsl => "RSL",
        Signal::Tdmrep => "TDMRep",
        Signal::Noai => "noai",
        Signal::AiTrainingLegacy => "(Dis)AllowAITraining",
    }
}

pub(super) fn source(source: Source) -> &'static str {
    match source {
        Source::RobotsTxt => "robots.txt",
        Source::Header => "a header",
        Source::MarkdownHeader => "a header on Markdown",
        Source::Html => "the HTML",
        Source::File => "its own file",
    }
}

pub(super) fn request(reachability: Reachability) -> &'static str {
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
