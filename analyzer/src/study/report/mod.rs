//! The report: one self-contained page, and the same figures as JSON.
//!
//! Each section has a `Tally` that sees every record once, and turns its counts into figures.

mod beta;
mod crawlers;
mod estimate;
mod files;
mod findings;
mod funnel;
mod method;
mod pair;
mod rate;
mod reason;
mod signals;

use std::fs;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::Serialize;

use self::rate::Denominator;
use crate::page::Pages;
use crate::study::collection::{Design, Study};

/// The format of `report.json`.
const SCHEMA: &str = "wmrw-report/1";

const TEMPLATES: &[(&str, &str)] = &[
    ("report.html", include_str!("templates/report.html")),
    ("report.css", include_str!("templates/report.css")),
    ("parts.html", include_str!("templates/parts.html")),
    ("funnel.html", include_str!("templates/funnel.html")),
    ("crawlers.html", include_str!("templates/crawlers.html")),
    ("pair.html", include_str!("templates/pair.html")),
    ("files.html", include_str!("templates/files.html")),
    ("signals.html", include_str!("templates/signals.html")),
    ("method.html", include_str!("templates/method.html")),
];

/// `report.json`.
#[derive(Serialize)]
pub(crate) struct Report<'a> {
    schema: &'static str,
    pub findings: Vec<findings::Finding>,
    caveats: &'a [String],
    design: &'a Design,
    denominators: IndexMap<Denominator, Wording>,
    funnel: Vec<funnel::Step>,
    crawlers: crawlers::Crawlers,
    pair: pair::Pair,
    files: files::Files,
    signals: signals::Signals,
    method: method::Method,
}

#[derive(Serialize)]
struct Wording {
    label: &'static str,
    rule: &'static str,
}

impl<'a> Report<'a> {
    pub(crate) fn new(study: &'a Study) -> anyhow::Result<Self> {
        let (codebook, design) = (&study.build.codebook, &study.design);
        let mut funnel = funnel::Tally::default();
        let mut crawlers = crawlers::Tally::new(&codebook.tokens);
        let mut pair = pair::Tally::new(codebook);
        let mut files = files::Tally::new(&codebook.probes);
        let mut signals = signals::Tally::new(&codebook.tokens, &study.excluded);
        let mut method = method::Tally::default();
        study.for_each_site(|sampled| {
            funnel.add(&sampled);
            if let Some(record) = sampled.record {
                crawlers.add(sampled.stratum, record);
                pair.add(sampled.stratum, record);
                files.add(sampled.stratum, record);
                signals.add(sampled.stratum, record);
                method.add(record);
            }
            Ok(())
        })?;
        let worded = |denominator: Denominator| {
            let (label, rule) = denominator.wording();
            (denominator, Wording { label, rule })
        };
        let mut report = Self {
            schema: SCHEMA,
            findings: Vec::new(),
            caveats: &study.caveats,
            design,
            denominators: Denominator::ALL.into_iter().map(worded).collect(),
            funnel: funnel.figures(design),
            crawlers: crawlers.figures(design),
            pair: pair.figures(design),
            files: files.figures(design),
            signals: signals.figures(design),
            method: method.figures(study),
        };
        report.findings = findings::of(&report);
        Ok(report)
    }

    /// Writes `report.json` and `index.html`, and gives the page's path.
    pub(crate) fn write(&self, folder: &Path) -> anyhow::Result<PathBuf> {
        use wmrw_shared::base::files::{at, replace};
        use wmrw_shared::store::derived::Kind;
        let html = Pages::new(TEMPLATES)?.render("report.html", self)?;
        let page = folder.join("index.html");
        Kind::Page.ensure_replaceable(&page)?;
        Kind::Report.ensure_replaceable(&folder.join("report.json"))?;
        fs::create_dir_all(folder).map_err(|error| at(folder, error))?;
        replace(
            &folder.join("report.json"),
            (serde_json::to_string_pretty(self)? + "\n").as_bytes(),
        )?;
        replace(&page, (html + "\n").as_bytes())?;
        Ok(page)
    }
}
