//! The last response to a request, decoded and classified, for those who need no whole record.

use wmrw_shared::codebook::Codebook;
use wmrw_shared::http::classify::{Class, classify};
use wmrw_shared::http::decode::{Body, decode};
use wmrw_shared::model::response::Response;
use wmrw_shared::model::visit::{Fetch, Hop};
use wmrw_shared::store::archive::ArchivedSite;

pub(crate) struct Reply<'a> {
    pub hop: &'a Hop,
    pub response: &'a Response,
    pub body: Body<'a>,
    pub class: Class,
}

impl<'a> Reply<'a> {
    /// `None` if the last hop failed, even in its body, or the response was purged.
    pub(crate) fn to(
        fetch: &'a Fetch,
        site: &'a ArchivedSite,
        codebook: &Codebook,
    ) -> Option<Self> {
        let hop = fetch.hops.last().filter(|hop| hop.error.is_none())?;
        let response = site.response(hop)?;
        let body = decode(response, site.body_cap());
        let class = classify(response, &body.bytes, codebook);
        Some(Self { hop, response, body, class })
    }
}
