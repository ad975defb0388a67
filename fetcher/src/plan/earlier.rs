//! What a site answered on earlier visits, for conditional requests.

use std::collections::HashMap;

use url::Url;
use wmrw_shared::http::decode::{decode, is_html};
use wmrw_shared::model::profile::Profile;
use wmrw_shared::model::response::Response;
use wmrw_shared::store::archive::ArchivedSite;

/// The latest document at each URL.
#[derive(Default)]
pub(crate) struct Earlier(HashMap<String, EarlierResponse>);

pub(crate) struct EarlierResponse {
    pub(crate) record_id: String,
    pub(crate) response: Response,
}

impl Earlier {
    /// Goes back through a site's visits, newest first, as far as its 304s refer.
    pub(crate) fn from_visits(visits: impl Iterator<Item = ArchivedSite>) -> Self {
        let mut earlier = Self::default();
        let mut confirmed: Option<Vec<String>> = None;
        for site in visits {
            let fetches = || site.visit.requests.iter().filter_map(|request| request.fetch());
            for hop in fetches().filter_map(|fetch| fetch.hops.last()) {
                let (Some(wire), Some(response)) = (&hop.wire, site.response(hop)) else {
                    continue;
                };
                let is_wanted = confirmed.as_ref().is_none_or(|ids| ids.contains(&wire.record_id));
                if is_wanted && is_document(response) {
                    let (record_id, response) = (wire.record_id.clone(), response.clone());
                    earlier.0.insert(hop.url.clone(), EarlierResponse { record_id, response });
                }
            }
            let ids = confirmed
                .get_or_insert_with(|| fetches().filter_map(|f| f.revalidates.clone()).collect());
            ids.retain(|id| earlier.0.values().all(|found| found.record_id != *id));
            if ids.is_empty() {
                break;
            }
        }
        earlier
    }

    /// The earlier response for `url`, if it carries something to revalidate it by.
    pub(crate) fn get(&self, url: &Url) -> Option<&EarlierResponse> {
        self.0.get(url.as_str()).filter(|earlier| earlier.conditions().next().is_some())
    }
}

/// Whether a response is a whole file. Nothing else is revalidated: a 304 to the date of an edge
/// page or a broken body would keep the real file from us for good.
pub(super) fn is_document(response: &Response) -> bool {
    let body = decode(response, Profile::Ledger.limits().body_cap);
    response.status == 200 && !body.truncated && !body.is_undecodable() && !is_html(&body.bytes)
}

impl EarlierResponse {
    /// The request headers that ask whether this response still holds.
    pub(crate) fn conditions(&self) -> impl Iterator<Item = (&'static str, &[u8])> {
        [("etag", "If-None-Match"), ("last-modified", "If-Modified-Since")].into_iter().filter_map(
            |(validator, condition)| {
                let mut headers = self.response.headers.iter();
                let (_, value) = headers.find(|(name, _)| name.eq_ignore_ascii_case(validator))?;
                Some((condition, value))
            },
        )
    }
}
