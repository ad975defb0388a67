//! What one record says of a site, as far as two collections are compared on it.

use wmrw_shared::codebook::{Codebook, Probe};
use wmrw_shared::model::visit::{NotFetchedReason, Status};

use crate::read::robots::{ExplicitLabel, Level};
use crate::study::record::SiteRecord;

pub(super) enum Stance {
    Excluded,
    /// Listed but not processed, which is as good as not seen.
    Unseen,
    Seen {
        /// For each token of the codebook; `None` when robots.txt is unknown.
        blocks: Option<Vec<Block>>,
        /// For each of [`files`], whether it is adopted; `None` when that is unknown.
        adopts: Vec<Option<bool>>,
    },
}

/// Whether `/` is disallowed to a token, by each counting rule.
#[derive(Clone, Copy, Default)]
pub(super) struct Block {
    pub(super) explicit: bool,
    pub(super) effective: bool,
}

/// The probes that ask for a file which a site can adopt.
pub(super) fn files(codebook: &Codebook) -> impl Iterator<Item = &Probe> {
    codebook.probes.iter().filter(|probe| probe.is_for_a_file())
}

impl Stance {
    pub(super) fn of(record: &SiteRecord, codebook: &Codebook) -> Self {
        match record.status {
            Status::Collected => {}
            Status::Excluded => return Self::Excluded,
            Status::InvalidDomain | Status::CollectorError => return Self::Unseen,
        }
        let robots = record.obtained_robots();
        let block = |token: &str| {
            robots.map_or(Block::default(), |robots| Block {
                explicit: robots.explicit_verdict(token).label == ExplicitLabel::FullDisallow,
                effective: robots.effective_verdict(token).level == Level::FullDisallow,
            })
        };
        let blocks = || codebook.tokens.iter().map(|listed| block(&listed.token)).collect();
        Self::Seen {
            blocks: record.robots_known().then(blocks),
            adopts: files(codebook).map(|probe| adopts(record, probe)).collect(),
        }
    }
}

fn adopts(record: &SiteRecord, probe: &Probe) -> Option<bool> {
    let entry = record.request(&probe.id)?;
    // A licence that robots.txt does not link is known not to be offered. One on another site
    // is not requested either, and may well be there.
    if entry.not_fetched_reason == Some(NotFetchedReason::NoLicensePointer) {
        let mut links = record.obtained_robots().into_iter().flat_map(|it| &it.licenses);
        let is_linked = links.any(|link| link.value.absolute);
        return (record.robots_known() && !is_linked).then_some(false);
    }
    let answer = entry.observed()?;
    answer.validation.valid.or(answer.validation.present)
}
