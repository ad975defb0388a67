//! Writes one wave of a deposit.

use std::io::Write;

use anyhow::Result;
use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::value::{RawValue, to_raw_value};
use wmrw_shared::codebook::Codebook;
use wmrw_shared::input::site::Site;
use wmrw_shared::model::visit::Status;

use super::package::{Field, Package};
use crate::csv_file::{as_text, rows};
use crate::study::collection::{
    DepositedSite, DepositedWave, Design, Period, Provenance, Study, publishable,
};
use crate::study::export::column_names;
use crate::study::facts::Facts;
use crate::study::groups::{Joined, is_same_title};
use crate::study::methods::Collected;
use crate::study::records::BuildInfo;

const SITES: [Field; 7] = [
    (
        "domain",
        "string",
        "The site. Those that opted out have no row; a name that holds one of theirs is empty.",
    ),
    ("rank", "integer", "Its rank in the list."),
    ("stratum", "string", "Its stratum."),
    ("sample_order", "integer", "Its place in the sample, and the key of its facts."),
    ("category", "string", "Its category in the list."),
    (
        "status",
        "string",
        "collected, not-captured, invalid-domain or collector-error; empty if it was not reached.",
    ),
    ("weight", "number", "How many domains it stands for; empty if it was not looked for."),
];

const STRATA: [Field; 8] = [
    ("stratum", "string", "Its name; empty for a plain list."),
    ("first_rank", "integer", "Its best rank."),
    ("last_rank", "integer", "Its worst rank."),
    ("population", "integer", "Domains of the ranking in it; empty without a sampling frame."),
    ("sampled", "integer", "Its rows in the sample."),
    ("excluded", "integer", "Those that opted out."),
    ("eligible_population", "number", "population, less its share of excluded and invalid rows."),
    ("weight", "number", "How many domains each site that was looked for stands for."),
];

/// What is kept of a wave that was written.
pub(super) struct Packed {
    pub folder: String,
    pub wave: DepositedWave,
    design: Design,
    obtained: u64,
}

impl Packed {
    pub(super) fn collected(&self) -> Collected<'_> {
        let DepositedWave { provenance, frame, sample_sha256, .. } = &self.wave;
        let Self { design, obtained, .. } = self;
        Collected {
            period: provenance.made,
            provenance,
            frame: frame.as_ref(),
            sample_sha256,
            design,
            obtained: *obtained,
        }
    }
}

/// The columns of a wave: the covariates', and those of its list that they do not replace.
struct Columns<'a> {
    joined: Option<&'a mut Joined>,
    of_covariates: Vec<String>,
    of_list: Vec<String>,
}

impl<'a> Columns<'a> {
    fn new(study: &Study, joined: Option<&'a mut Joined>) -> Self {
        let is_publishable = |title: &&String| publishable(title, &study.excluded) == *title;
        let of_covariates = joined.iter().flat_map(|it| it.titles()).filter(is_publishable);
        let of_covariates = Vec::from_iter(of_covariates.cloned());
        let is_kept = |title: &&String| !of_covariates.iter().any(|it| is_same_title(it, title));
        let of_list = study.sample().iter().take(1).flat_map(|site| site.columns.titles());
        Self {
            of_list: of_list.filter(is_publishable).filter(is_kept).cloned().collect(),
            of_covariates,
            joined,
        }
    }

    fn cells<'s>(&'s mut self, site: &'s Site) -> Result<impl Iterator<Item = &'s str>> {
        let row = self.joined.as_mut().map(|it| it.row_of(site)).transpose()?.flatten();
        let table = self.joined.as_deref().map(|it| &it.table).zip(row);
        let joined = self
            .of_covariates
            .iter()
            .map(move |title| table.and_then(|(it, row)| it.cell(row, title)));
        Ok(joined
            .chain(self.of_list.iter().map(|title| site.columns.get(title)))
            .map(Option::unwrap_or_default))
    }
}

pub(super) fn pack(
    study: &Study,
    folder: String,
    codebook: &Codebook,
    joined: Option<&mut Joined>,
    package: &mut Package,
) -> Result<Packed> {
    let [facts_path, sites_path] =
        ["facts.jsonl.gz", "sites.csv"].map(|it| format!("{folder}/{it}"));
    let mut columns = Columns::new(study, joined);
    let titles = [&columns.of_covariates[..], &columns.of_list].concat();
    let names = column_names(&titles, &SITES.map(|field| field.0), &study.excluded);
    let fields = Vec::from_iter(SITES.into_iter().chain(
        names.iter().map(|it| (&**it, "string", "A column of the list or of the covariates.")),
    ));

    let mut lines = GzEncoder::new(package.create(&facts_path)?, Compression::default());
    let mut sites = rows(package.create(&sites_path)?);
    sites.write_record(fields.iter().map(|field| field.0))?;
    let (mut visits, mut obtained) = (None::<Period>, 0);
    let work =
        |facts: Facts| (to_raw_value(&facts), Period::of_visit(&facts), facts.robots.is_some());
    study.map_facts(work, |site, stratum, status, collected| {
        let shown = |text: &str| publishable(text, &study.excluded).to_owned();
        let mut row = DepositedSite::<Box<RawValue>> {
            domain: None,
            rank: None,
            stratum: site.stratum.clone(),
            sample_order: site.sample_order,
            category: None,
            columns: Vec::new(),
            status,
            facts: None,
        };
        if status != Some(Status::Excluded) {
            // An unusable row is any text that the list had.
            row.domain = Some(site.domain.clone())
                .filter(|it| status != Some(Status::InvalidDomain) || shown(it) == *it);
            (row.rank, row.category) = (site.rank, site.category.as_deref().map(shown));
            row.columns = columns.cells(site)?.map(shown).collect();
            let weight = study.design.strata[stratum].weight_of(status);
            let [domain, stratum, category] =
                [&row.domain, &row.stratum, &row.category].map(|it| it.as_deref().map(as_text));
            let others = Vec::from_iter(row.columns.iter().map(|it| as_text(it)));
            sites.serialize((
                (domain, row.rank, stratum, row.sample_order, category, status, weight),
                others,
            ))?;
        }
        if let Some((facts, visit, has_robots)) = collected {
            row.facts = Some(facts?);
            visits = visits.into_iter().chain(visit).reduce(Period::join);
            obtained += u64::from(has_robots);
        }
        Ok(lines.write_all((serde_json::to_string(&row)? + "\n").as_bytes())?)
    })?;
    package.add(
        &sites_path,
        sites.into_inner().map_err(csv::IntoInnerError::into_error)?,
        "The sampled sites",
        &fields,
    )?;
    package.add(&facts_path, lines.finish()?, "The facts of each sampled site", &[])?;
    write_strata(&format!("{folder}/strata.csv"), &study.design, package)?;

    let wave = DepositedWave {
        schema: DepositedWave::SCHEMA.to_owned(),
        name: study.name.clone(),
        sites: study.sample().len() as u64,
        columns: titles,
        sample_sha256: study.sample_sha256.clone(),
        frame: study.frame.clone(),
        provenance: Provenance { made: study.period(visits), ..study.provenance.clone() },
        // Its counts name the strata as the list did, whoever opted out.
        build: BuildInfo { sample: None, ..study.build.clone() },
        read_with: (*codebook != study.build.codebook).then(|| codebook.clone()),
    };
    let json = serde_json::to_string_pretty(&wave)? + "\n";
    package.add_text(
        &format!("{folder}/wave.json"),
        "How the wave was sampled, collected and read",
        &json,
    )?;
    Ok(Packed { folder, wave, design: study.design.clone(), obtained })
}

fn write_strata(path: &str, design: &Design, package: &mut Package) -> Result<()> {
    let mut table = rows(package.create(path)?);
    table.write_record(STRATA.map(|field| field.0))?;
    for it in &design.strata {
        let ranks = (it.id.as_deref().map(as_text), it.first_rank, it.last_rank);
        table.serialize((
            ranks,
            it.population,
            it.sampled,
            it.excluded,
            it.eligible_population(),
            it.weight,
        ))?;
    }
    package.add(
        path,
        table.into_inner().map_err(csv::IntoInnerError::into_error)?,
        "The strata",
        &STRATA,
    )
}
