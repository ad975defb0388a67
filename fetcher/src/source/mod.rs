//! Where answers come from. Planners and the follower know a source by its trait alone.
//!
//! `live` is the web itself. `captures` answers from what other crawlers kept, which `import` finds
//! in files and `history` in web archives. An `authority` answers with a time stamp.

pub(crate) mod authority;
pub(crate) mod captures;
mod cookies;
pub(crate) mod echoes;
pub(crate) mod history;
pub(crate) mod import;
pub(crate) mod live;

use std::time::Duration;

use url::Url;
use wmrw_shared::model::response::{Headers, Response};
use wmrw_shared::model::visit::{Hop, Method};

/// Answers the hops of one visit.
pub(crate) trait Source {
    /// Why a visit may end without a result.
    type Abandoned;

    async fn send(&mut self, message: &Message<'_>) -> Result<Sent, Self::Abandoned>;

    /// Whether the last hop may have failed for our client's sake, and the next gets another.
    fn has_another_client(&self) -> bool {
        false
    }

    fn is_opted_out(&self, host: &str) -> bool;

    /// Lets the next hop ask again about names that did not resolve.
    fn forget_failed_names(&mut self);
}

/// One hop's request.
pub(crate) struct Message<'a> {
    /// The id of the probe that it belongs to.
    pub(crate) probe: &'a str,
    pub(crate) url: &'a Url,
    /// The request's first URL, from which redirects may have led to `url`.
    pub(crate) asked: &'a Url,
    pub(crate) method: Method,
    pub(crate) headers: &'a Headers,
    /// A body makes it a POST. No visit has one, so only the standard client sends it.
    pub(crate) posted: Option<&'a [u8]>,
    /// What the host asks for between any two requests.
    pub(crate) crawl_delay: Duration,
    /// What the site has asked for before this one.
    pub(crate) retry_after: Duration,
}

impl<'a> Message<'a> {
    /// A GET that belongs to no visit. `purpose` stands in place of the probe.
    pub(crate) fn aside(purpose: &'a str, url: &'a Url, headers: &'a Headers) -> Self {
        let (crawl_delay, retry_after) = (Duration::ZERO, Duration::ZERO);
        Self {
            probe: purpose,
            url,
            asked: url,
            method: Method::Get,
            headers,
            posted: None,
            crawl_delay,
            retry_after,
        }
    }
}

/// What became of one hop.
pub(crate) enum Sent {
    /// The site's answer or failure. A failure in the body comes with what had arrived.
    Done(Hop, Option<Response>),
    /// What came of it may have been our doing. It is to be sent again.
    Voided(Hop),
    /// It was not sent, because its host has just opted out.
    OptedOut,
    /// It was not sent, because the visit has lain so long that robots.txt must be read again.
    Stale,
    /// It was not sent, because its URL echoed a cookie that was not kept. The request starts over.
    Forgotten,
    /// The source is one of captures, and has none of this URL.
    NotCaptured,
}
