//! What counts as an answer: whether a probe tells if the site has the file.

use std::fmt;

use serde::{Deserialize, Serialize};
use wmrw_shared::http::classify::{Edge, Served, Wall, wording};
use wmrw_shared::model::probe_id::{
    HOME_HTML, LLMS_FULL_TXT, LLMS_TXT, ROBOTS_TXT, ROBOTS_TXT_BROWSER,
};
use wmrw_shared::model::visit::{Identity, NotFetchedReason, Phase, Reachability, Status, Stop};

use super::Fault;
use super::robots::marks;
use crate::read::observation::Kind;
use crate::read::validators::{LlmsTxtChecks, Rejection, Validation};
use crate::study::record::{Answer, RequestEntry, SiteRecord};

/// The files in which the codebook knows the marks of programs.
pub(crate) const MARKED_FILES: [&str; 3] = [ROBOTS_TXT, LLMS_TXT, LLMS_FULL_TXT];

/// What became of one probe.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ProbeFacts {
    pub id: String,
    pub not_fetched: Option<NotFetchedReason>,
    pub reachability: Reachability,
    pub status: Option<u16>,
    /// Why we do not know whether the site has the file.
    pub unknown: Option<Cause>,
    pub present: bool,
    pub valid: bool,
    /// It passes the third tier.
    #[serde(default)]
    pub strict_plus: bool,
    /// What is wrong with an answer of 200.
    #[serde(default)]
    pub faults: Vec<Fault>,
    /// A program left its mark in the file. The owner may have written some of it all the same.
    #[serde(default)]
    pub marked: bool,
    /// The block or challenge page that refused it.
    pub edge: Option<Edge>,
}

/// Why a site or a file is missing from a denominator.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Cause {
    /// The site was not visited. Without a status, the run has not reached it.
    Unprocessed(Option<Status>),
    NotFetched(NotFetchedReason),
    /// How far the request got.
    Request(Reachability),
    /// The answer is like the one that our crawler alone got in place of robots.txt.
    Wall,
    /// After a failed handshake, port 80 has neither the file nor the home page.
    PlainHttp,
    UnreadableBody,
    /// The generic rule that a 2xx broke. Without one, the validator rejected the body.
    Body(Option<Rejection>),
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unprocessed(None) => f.write_str("not-reached"),
            Self::Unprocessed(Some(status)) => status.fmt(f),
            Self::NotFetched(reason) => reason.fmt(f),
            Self::Request(reachability) => reachability.fmt(f),
            Self::Wall => f.write_str("crawler-refused"),
            Self::PlainHttp => f.write_str("no-site-over-http"),
            Self::UnreadableBody => f.write_str("unreadable-body"),
            Self::Body(None) => f.write_str("not-valid"),
            Self::Body(Some(rejection)) => rejection.fmt(f),
        }
    }
}

impl ProbeFacts {
    /// The site, or an edge service in front of it, turned the request away.
    pub(crate) fn is_refused(&self) -> bool {
        self.reachability.is_refusal() || self.unknown == Some(Cause::Wall)
    }
}

/// What the rest of a visit says about each of its responses.
pub(super) struct Context<'a> {
    record: &'a SiteRecord,
    wall: Option<Wall>,
    /// A handshake failed, and port 80 does not serve the home page: it may be another server.
    doubts_plain_http: bool,
    /// The HTML home page, if it was served.
    pub home: Option<&'a Answer>,
    pub robots_known: bool,
}

impl<'a> Context<'a> {
    pub(super) fn of(record: &'a SiteRecord) -> Self {
        let pair = [ROBOTS_TXT_BROWSER, ROBOTS_TXT];
        let [browser, research] = pair.map(|id| served(record, record.request(id)?));
        let wall = browser.zip(research).and_then(|(theirs, ours)| Wall::between(theirs, ours));
        let mut this =
            Self { record, wall, doubts_plain_http: false, home: None, robots_known: false };

        let home = record.request(HOME_HTML).filter(|home| !this.is_walled(home));
        this.home = home.filter(|home| is_success(home)).and_then(|home| home.answer.as_ref());
        let mut failures =
            pair.iter().flat_map(|id| record.hops(id)).filter_map(|hop| hop.error.as_ref());
        this.doubts_plain_http = failures.any(|failure| failure.phase == Phase::Tls)
            && this.home.is_none_or(|home| home.tls_protocol.is_some());

        let robots = record.request(ROBOTS_TXT).filter(|entry| this.unknown(entry).is_none());
        // Rules that were served under another path are not counted, but they are not "none".
        let has_none = |entry: &RequestEntry| {
            let body = entry.answer.as_ref().and_then(|answer| answer.validation.structural.valid);
            entry.reachability != Reachability::Ok || body != Some(true)
        };
        this.robots_known = record.obtained_robots().is_some() || robots.is_some_and(has_none);
        this
    }

    pub(super) fn probe(&self, entry: &RequestEntry) -> ProbeFacts {
        let answer = entry.answer.as_ref();
        ProbeFacts {
            id: entry.id.clone(),
            not_fetched: entry.not_fetched_reason,
            reachability: entry.reachability,
            status: entry.status(),
            unknown: self.unknown(entry),
            present: answer.is_some_and(|answer| answer.validation.present == Some(true)),
            valid: answer.is_some_and(|answer| answer.validation.valid == Some(true)),
            strict_plus: answer.is_some_and(|answer| answer.validation.strict_plus == Some(true)),
            faults: (answer.filter(|_| entry.status() == Some(200)))
                .map_or_else(Vec::new, |answer| Fault::all_of(&answer.validation)),
            marked: answer.is_some_and(|answer| self.is_marked(&entry.id, answer)),
            edge: answer.and_then(|it| it.edge.clone()).filter(|_| entry.reachability.is_refusal()),
        }
    }

    fn is_marked(&self, id: &str, answer: &Answer) -> bool {
        match id {
            ROBOTS_TXT => self.record.robots(id).is_some_and(|it| marks(it).next().is_some()),
            LLMS_TXT | LLMS_FULL_TXT => {
                answer.validation.checks.own::<LlmsTxtChecks>().generator.is_some()
            }
            _ => false,
        }
    }

    fn unknown(&self, entry: &RequestEntry) -> Option<Cause> {
        if let Some(reason) = entry.not_fetched_reason {
            // A licence that robots.txt does not link is not offered. One on another site is not
            // requested either, and may well be there.
            let mut links = self.record.obtained_robots().into_iter().flat_map(|it| &it.licenses);
            let offers_none = reason == NotFetchedReason::NoLicensePointer
                && self.robots_known
                && !links.any(|link| link.value.absolute);
            return (!offers_none).then_some(Cause::NotFetched(reason));
        }
        if !entry.reachability.is_refusal() && self.is_walled(entry) {
            return Some(Cause::Wall);
        }
        let Some((answer, status)) = entry.answer.as_ref().zip(entry.status()) else {
            return Some(Cause::Request(entry.reachability));
        };
        let body = &answer.body;
        // Any text is present as a robots.txt.
        let Validation { present, valid, .. } = answer.validation;
        let passes = Some(true) == if answer.robots.is_some() { valid } else { present };
        match Kind::of(entry.reachability, status, body.is_html, body.is_undecodable()) {
            // Text that is not the file may be the file in a coding that we do not know.
            Kind::File if body.encoding_ignored && !passes => return Some(Cause::UnreadableBody),
            Kind::File | Kind::Page | Kind::Absent => {}
            _ if !is_success(entry) => return Some(Cause::Request(entry.reachability)),
            _ if body.is_undecodable() => return Some(Cause::UnreadableBody),
            _ => return Some(Cause::Body(Some(Rejection::Not200))),
        }
        let is_plain_no = answer.tls_protocol.is_none() && answer.validation.present != Some(true);
        (self.doubts_plain_http && is_plain_no).then_some(Cause::PlainHttp)
    }

    fn is_walled(&self, entry: &RequestEntry) -> bool {
        let Some(wall) = self.wall.filter(|_| entry.ua == Identity::Research) else { return false };
        match (wall, entry.answer.as_ref()) {
            (Wall::Page, Some(home)) if home.header_signals.is_some() => {
                is_success(entry) && self.is_wall(home)
            }
            // A site that turns us away cannot show us its own catch-all.
            _ if entry.id == ROBOTS_TXT || entry.reachability == Reachability::Soft404 => true,
            _ => served(self.record, entry).is_some_and(|it| wall.is_like(it)),
        }
    }

    /// Whether a home page is the one that stood in for robots.txt. A record has its title and
    /// hashes, and the word of a fetcher that left the site for it.
    fn is_wall(&self, home: &Answer) -> bool {
        let Some(wall) = self.record.answer(ROBOTS_TXT).map(|it| &it.body) else { return false };
        let title = home.markup().and_then(|markup| markup.title.as_ref());
        let titles = title.zip(self.record.stored_body_bytes(ROBOTS_TXT));
        self.record.collected.as_ref().is_some_and(|it| it.stop == Some(Stop::EdgeRefused))
            || wall.normalized_sha256 == home.body.normalized_sha256
            || titles.is_some_and(|(title, head)| {
                wording(&head) == wording(format!("<title>{title}</title>").as_bytes())
            })
    }
}

/// A 2xx that is no edge page.
fn is_success(entry: &RequestEntry) -> bool {
    matches!(entry.reachability, Reachability::Ok | Reachability::Soft404)
}

fn served(record: &SiteRecord, entry: &RequestEntry) -> Option<Served> {
    let (status, Answer { body, edge, .. }) = entry.status().zip(entry.answer.as_ref())?;
    let reads_so = record.robots(&entry.id).is_some_and(|robots| robots.lines.are_robots_txt());
    let is_robots_txt = !body.is_html && edge.is_none() && (reads_so || body.is_undecodable());
    Some(Served { status, is_html: body.is_html, is_robots_txt })
}
