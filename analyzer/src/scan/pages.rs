//! The pages: one for each site, an index that ranks them, and the method.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;
use serde_json::{Value, json};
use wmrw_shared::base::files;
use wmrw_shared::codebook::Codebook;
use wmrw_shared::model::profile::Profile;
use wmrw_shared::model::scan::{EXCERPT_BYTES, PROBES, file_stem};
use wmrw_shared::store::data_dir::DataDir;
use wmrw_shared::store::derived::Kind;
use wmrw_shared::store::snapshot::{Points, Snapshot};

use super::{Earlier, Row, store};
use crate::page::Pages;

const TEMPLATES: [(&str, &str); 4] = [
    ("scan.html", include_str!("templates/scan.html")),
    ("index.html", include_str!("templates/index.html")),
    ("site.html", include_str!("templates/site.html")),
    ("method.html", include_str!("templates/method.html")),
];

/// The page that ranks the sites.
pub(crate) fn index_path(dir: &DataDir) -> PathBuf {
    dir.scorecard().join("index.html")
}

pub(super) struct Publisher<'a> {
    index: PathBuf,
    sites: PathBuf,
    pages: Pages,
    codebook: &'a Codebook,
}

impl<'a> Publisher<'a> {
    pub(super) fn new(dir: &DataDir, codebook: &'a Codebook) -> Result<Self> {
        let index = index_path(dir);
        let sites = index.with_file_name("sites");
        store::create_folder(&sites)?;
        Ok(Self { index, sites, pages: Pages::new(&TEMPLATES)?, codebook })
    }

    fn site_path(&self, domain: &str) -> PathBuf {
        self.sites.join(format!("{}.html", file_stem(domain)))
    }

    fn write(&self, path: &Path, template: &str, context: &impl Serialize) -> Result<()> {
        Kind::Page.ensure_replaceable(path)?;
        Ok(store::write(path, &self.pages.render(template, context)?, |_| Ok(()))?)
    }

    pub(super) fn write_site(
        &self,
        snapshot: &Snapshot,
        row: &Row,
        earlier: &[Earlier],
    ) -> Result<()> {
        let open =
            snapshot.checks.iter().map(|(id, it)| (id, it.judged_points.short_of(it.max_points)));
        let context = json!({
            "site": snapshot,
            "row": row,
            "earlier": earlier,
            "open": open.collect::<BTreeMap<_, _>>(),
            "excerptBytes": EXCERPT_BYTES,
        });
        self.write(&self.site_path(&snapshot.domain), "site.html", &context)
    }

    /// Writes the index and the method, and removes the pages of sites that have no snapshot.
    pub(super) fn finish(&self, rows: &[Row]) -> Result<()> {
        let current: HashSet<_> = rows.iter().map(|row| self.site_path(&row.domain)).collect();
        for name in files::names(&self.sites)?.iter().filter(|name| name.ends_with(".html")) {
            let path = self.sites.join(name);
            if !current.contains(&path) && Kind::Page.is_at(&path) {
                files::remove(&path)?;
            }
        }
        self.write(&self.index, "index.html", &BTreeMap::from([("rows", rows)]))?;
        self.write(&self.index.with_file_name("method.html"), "method.html", &self.method())
    }

    fn method(&self) -> Value {
        let method = &self.codebook.scan;
        let limits = Profile::Scan.limits();
        let totals = method.checks.iter().map(|check| {
            check.criteria.iter().map(|criterion| Points::from(criterion.points)).sum::<Points>()
        });
        json!({
            "method": method,
            "totals": totals.collect::<Vec<_>>(),
            "probes": PROBES.iter().map(|it| (it, it.is_for_docs())).collect::<Vec<_>>(),
            "budget": limits.get_budget,
            "bodyCap": limits.body_cap,
            "excerptBytes": EXCERPT_BYTES,
        })
    }
}
