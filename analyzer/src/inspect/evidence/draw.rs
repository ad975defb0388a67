//! A seeded draw of the responses that match an edge signature, for a person to check.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use wmrw_shared::base::files;
use wmrw_shared::base::hash::sha256;
use wmrw_shared::base::memory::claim;
use wmrw_shared::codebook::Codebook;
use wmrw_shared::input::opt_out::OptOuts;
use wmrw_shared::model::response::Response;
use wmrw_shared::store::archive::{ArchivedSite, Entry, Index};
use wmrw_shared::store::derived::{DRAWN_FROM, Kind};

use super::{say, write_response};
use crate::defect::contain;
use crate::parallel::map_in_order;
use crate::read::observation::observe;

const SIZE: usize = 20;
const COLUMNS: [&str; 6] = ["file", "domain", "probe", "status", "is this page (yes/no)", "note"];

/// A site's second response comes after every site's first, since its pages are all alike.
type Lot = (usize, [u8; 32]);

#[derive(Default)]
pub(crate) struct Draw {
    drawn: BTreeMap<Lot, Match>,
    pub(crate) matching_responses: u64,
    /// By their lots, since a ledger or a scan visits a site many times.
    pub(crate) matching_sites: BTreeSet<[u8; 32]>,
    /// Why some visits were not searched.
    pub(crate) faults: Vec<String>,
}

struct Match {
    domain: String,
    probe: String,
    url: String,
    record_id: String,
    response: Response,
    body_cap: usize,
}

impl Draw {
    /// Reads the whole archive. The same archive, codebook and seed give the same draw.
    pub(crate) fn from_archive(
        index: &Index,
        opt_outs: &OptOuts,
        codebook: &Codebook,
        signature: &str,
        seed: &str,
    ) -> Result<Self> {
        let mut entries = Vec::new();
        let damage = index.for_each(|entry| entries.push(entry))?;
        entries.retain(|entry| !opt_outs.covers(&entry.domain));
        let faults = damage.iter().map(ToString::to_string).collect();
        let mut draw = Self { faults, ..Self::default() };
        let search = |entry: &Entry| -> Result<_> {
            let site = index.read(entry)?;
            let found = contain(&entry.domain, || matches(&site, codebook, signature, seed))?;
            let bytes = found.iter().map(|(_, it)| it.url.len() + it.response.size()).sum();
            Ok((found, claim(bytes)))
        };
        map_in_order(None, entries.iter(), search, |found| {
            match found {
                Ok((found, _claim)) => draw.add(found),
                Err(fault) => draw.faults.push(fault.to_string()),
            }
            Ok(())
        })?;
        Ok(draw)
    }

    fn add(&mut self, of_one_visit: Vec<(Lot, Match)>) {
        self.matching_responses += of_one_visit.len() as u64;
        self.matching_sites.extend(of_one_visit.first().map(|((_, lot), _)| *lot));
        self.drawn.extend(of_one_visit);
        while self.drawn.len() > SIZE {
            self.drawn.pop_last();
        }
    }

    pub(crate) fn size(&self) -> usize {
        self.drawn.len()
    }

    /// Writes a text file for each response, and `sheet.csv` for the verdicts.
    pub(crate) fn write(&self, directory: &Path) -> Result<()> {
        let file_name = |position: usize| format!("{:02}.txt", position + 1);
        let mut sheet = csv::Writer::from_writer(Vec::new());
        sheet.write_record(COLUMNS)?;
        for (position, found) in self.drawn.values().enumerate() {
            let Match { domain, probe, response, .. } = found;
            sheet.serialize((file_name(position), domain, probe, response.status, "", ""))?;
        }
        let (sheet, sheet_path) = (sheet.into_inner()?, directory.join("sheet.csv"));
        ensure!(
            wmrw_shared::base::limit::holds(&sheet_path, &sheet).unwrap_or(true),
            "{} holds verdicts or another draw; move it away, or choose another --out",
            sheet_path.display()
        );
        (0..self.size())
            .try_for_each(|at| Kind::Drawn.ensure_replaceable(&directory.join(file_name(at))))?;
        files::create_private_dir(directory).with_context(|| directory.display().to_string())?;
        for (position, found) in self.drawn.values().enumerate() {
            // A first line of ours also keeps a browser from taking the file for a page.
            let mut text = Vec::new();
            say!(&mut text, "{DRAWN_FROM}{} as {}", found.url, found.record_id)?;
            say!(&mut text, "")?;
            write_response(&mut text, &found.response, found.body_cap)?;
            files::replace_private(&directory.join(file_name(position)), |file| {
                file.write_all(&text)
            })?;
        }
        Ok(files::replace(&sheet_path, &sheet)?)
    }
}

/// The site's final responses that are this edge page, in a seeded order, each with its lot.
fn matches(
    site: &ArchivedSite,
    codebook: &Codebook,
    signature: &str,
    seed: &str,
) -> Vec<(Lot, Match)> {
    let (domain, body_cap) = (&site.visit.site.domain, site.body_cap());
    let matching = site.visit.requests.iter().filter_map(|request| {
        let (seen, hop) = (observe(site, request, codebook)?, request.fetch()?.hops.last()?);
        (seen.edge?.signature == signature).then(|| Match {
            domain: domain.clone(),
            probe: request.id.clone(),
            url: hop.url.clone(),
            record_id: hop.wire.as_ref().map(|wire| wire.record_id.clone()).unwrap_or_default(),
            response: seen.response.clone(),
            body_cap,
        })
    });
    let mut found: Vec<_> = matching.collect();
    found.sort_by_cached_key(|it| sha256(format!("{seed}:{domain}:{}", it.probe).as_bytes()));
    // The lot is the site's, so that one with many matches is no likelier to be drawn.
    let lot = sha256(format!("{seed}:{domain}").as_bytes());
    (0..).map(|nth| (nth, lot)).zip(found).collect()
}
