//! Reads a visit together with the earlier responses that its 304s confirmed.

use std::collections::HashMap;

use anyhow::{Context, Result};
use wmrw_shared::model::response::Response;
use wmrw_shared::model::visit::Request;
use wmrw_shared::store::archive::{ArchivedSite, Entry, Index};

pub(crate) struct Revalidations<'a> {
    index: &'a Index,
    /// For each record that a 304 has confirmed, the position of its visit among the domain's.
    pub(crate) positions: HashMap<String, usize>,
}

impl<'a> Revalidations<'a> {
    pub(crate) fn new(index: &'a Index) -> Self {
        Self { index, positions: HashMap::new() }
    }

    /// `earlier` are the domain's visits before `entry`, oldest first.
    pub(crate) fn read(&mut self, entry: &Entry, earlier: &[Entry]) -> Result<ArchivedSite> {
        let mut site = self.index.read(entry)?;
        let fetches = site.visit.requests.iter().filter_map(Request::fetch);
        let ids: Vec<_> = fetches.filter_map(|fetch| fetch.revalidates.clone()).collect();
        for id in ids.into_iter().filter(|_| !entry.purged) {
            let known = self.positions.get(&id).and_then(|&position| earlier.get(..=position));
            let mut visits = known.unwrap_or(earlier).iter().enumerate().rev();
            let (position, response) = visits
                .find_map(|(position, entry)| Some((position, self.response(entry, &id)?)))
                .with_context(|| {
                    format!("a 304 confirms the record {id}, which the archive has lost")
                })?;
            self.positions.insert(id.clone(), position);
            site.add_confirmed(id, response);
        }
        Ok(site)
    }

    fn response(&self, entry: &Entry, id: &str) -> Option<Response> {
        let site = self.index.read(entry).ok()?;
        let mut hops = site.visit.requests.iter().filter_map(|it| it.fetch()?.hops.last());
        let hop = hops.find(|hop| hop.wire.as_ref().is_some_and(|wire| wire.record_id == id))?;
        site.response(hop).cloned()
    }
}
