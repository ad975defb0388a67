//! Tidy tables for statistics packages and spreadsheets, with weights and a data dictionary.

mod listed;
mod sink;
mod table;
mod tables;

use std::path::{Path, PathBuf};
use std::{fs, iter};

use anyhow::Context;
use wmrw_shared::base::files;
use wmrw_shared::input::opt_out::OptOuts;
use wmrw_shared::model::visit::Status;
use wmrw_shared::store::derived;

pub(super) use self::listed::column_names;
use self::sink::Sink;
use self::table::{Cell, Kind, Row, Table};
use self::tables::{RequestRow, SignalRow, SiteRow, TokenRow};
use crate::study::collection::{Stratum, Study, publishable};

/// The format of the tables, as the dictionary gives it.
const SCHEMA: &str = "wmrw-export/1";

const TABLES: [&Table; 5] =
    [Stratum::TABLE, SiteRow::TABLE, RequestRow::TABLE, TokenRow::TABLE, SignalRow::TABLE];

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    Parquet,
    Csv,
}

impl Format {
    fn file(self, table: &Table) -> String {
        let extension = match self {
            Self::Parquet => "parquet",
            Self::Csv => "csv",
        };
        format!("{}.{extension}", table.name)
    }
}

/// Writes the tables and `dictionary.csv` into `folder`, and gives their paths.
///
/// Tables that are there in the other format are written again too: left alone, they could name
/// a site that has opted out since.
pub(crate) fn write(study: &Study, folder: &Path, format: Format) -> anyhow::Result<Vec<PathBuf>> {
    study.records()?;
    let is_there = |other: Format| {
        TABLES.iter().any(|table| derived::is_table(&folder.join(other.file(table))))
    };
    let formats: Vec<Format> = [Format::Parquet, Format::Csv]
        .into_iter()
        .filter(|&other| other == format || is_there(other))
        .collect();
    let dictionary_path = folder.join("dictionary.csv");
    derived::Kind::Dictionary.ensure_replaceable(&dictionary_path)?;
    let is_ours = |path: &Path| dictionary_path.exists() && derived::is_table(path);
    let mut tables = formats.iter().flat_map(|it| TABLES.map(|table| folder.join(it.file(table))));
    if let Some(taken) = tables.find(|path| path.exists() && !is_ours(path)) {
        return Err(files::not_ours(&taken).into());
    }
    fs::create_dir_all(folder).map_err(|error| files::at(folder, error))?;
    // Beside the folder, so that a killed export leaves nothing in what is published.
    let draft =
        tempfile::Builder::new().prefix(derived::EXPORT_DRAFT).tempdir_in(folder.join(".."))?;

    let titles = study.sample().first().map_or(&[][..], |site| site.columns.titles());
    let ours = Vec::from_iter(SiteRow::TABLE.columns.iter().map(|column| column.name));
    let listed = column_names(titles, &ours, &study.excluded);
    let mut output = Output::create(draft.path(), &formats, &listed, &study.excluded)?;
    study.design.strata.iter().try_for_each(|stratum| output.write(stratum))?;
    let knows_parking = !study.build.codebook.fingerprints.parking.is_empty();
    study.for_each_site(|sampled| {
        if sampled.status == Some(Status::Excluded) {
            return Ok(());
        }
        let weight = study.design.strata[sampled.stratum].weight_of(sampled.status);
        let domain = match sampled.status {
            // Such a row is any text that the list had.
            Some(Status::InvalidDomain) => publishable(&sampled.site.domain, &study.excluded),
            _ => &sampled.site.domain,
        };
        let site = &SiteRow { sampled: &sampled, domain, weight, knows_parking };
        output.write_with(site, sampled.site.columns.cells())?;
        let Some((record, facts)) = sampled.collected else { return Ok(()) };
        let mut requests = record.requests().iter().zip(&facts.probes);
        requests.try_for_each(|(entry, probe)| output.write(&RequestRow { site, entry, probe }))?;
        if let Some(robots) = record.obtained_robots() {
            let mut tokens = study.build.codebook.tokens.iter();
            tokens.try_for_each(|token| output.write(&TokenRow { site, robots, token }))?;
        }
        facts
            .statements
            .iter()
            .try_for_each(|statement| output.write(&SignalRow { site, statement }))
    })?;

    // It comes first, since it is what shows that the tables are ours.
    files::replace(&dictionary_path, &dictionary(&listed)?)?;
    let mut written = Vec::new();
    for (name, _, sink) in output.sinks {
        let path = folder.join(&name);
        sink.finish()
            .and_then(|()| Ok(fs::rename(draft.path().join(&name), &path)?))
            .with_context(|| cannot_write(&name))?;
        written.push(path);
    }
    written.push(dictionary_path);
    Ok(written)
}

/// Of the tables, only that of sites has the list's columns.
fn listed_in<'a>(table: &Table, listed: &'a [String]) -> &'a [String] {
    if table.name == SiteRow::TABLE.name { listed } else { &[] }
}

fn cannot_write(name: &str) -> String {
    format!("cannot write {name}")
}

struct Output<'a> {
    /// Each file's name, table and writer.
    sinks: Vec<(String, &'static Table, Sink)>,
    excluded: &'a OptOuts,
}

impl<'a> Output<'a> {
    fn create(
        folder: &Path,
        formats: &[Format],
        listed: &[String],
        excluded: &'a OptOuts,
    ) -> anyhow::Result<Self> {
        let mut sinks = Vec::new();
        for &format in formats {
            for table in TABLES {
                let name = format.file(table);
                let sink =
                    Sink::create(&folder.join(&name), table, listed_in(table, listed), format)
                        .with_context(|| cannot_write(&name))?;
                sinks.push((name, table, sink));
            }
        }
        Ok(Self { sinks, excluded })
    }

    fn write<R: Row>(&mut self, row: &R) -> anyhow::Result<()> {
        self.write_with(row, iter::empty())
    }

    fn write_with<'r, R: Row>(
        &mut self,
        row: &'r R,
        listed: impl Iterator<Item = &'r str>,
    ) -> anyhow::Result<()> {
        let mut cells = row.cells();
        cells.extend(listed.map(|text| Cell::from((!text.is_empty()).then_some(text))));
        let kinds = R::TABLE.columns.iter().map(|it| it.kind).chain(iter::repeat(Kind::Text));
        for (cell, kind) in cells.iter_mut().zip(kinds) {
            if let (Cell::Text(text), Kind::Text) = (&*cell, kind)
                && let shown = publishable(text, self.excluded)
                && shown != text
            {
                *cell = shown.to_owned().into();
            }
        }
        for (name, _, sink) in
            self.sinks.iter_mut().filter(|(_, table, _)| table.name == R::TABLE.name)
        {
            sink.write(&cells).with_context(|| cannot_write(name))?;
        }
        Ok(())
    }
}

/// A row for each table, without a column's name, and one for each of its columns.
fn dictionary(listed: &[String]) -> anyhow::Result<Vec<u8>> {
    let mut csv = csv::Writer::from_writer(Vec::new());
    csv.write_record(["schema", "table", "column", "type", "description"])?;
    for table in TABLES {
        csv.write_record([SCHEMA, table.name, "", "", table.about])?;
        for column in table.columns {
            csv.serialize((SCHEMA, table.name, column.name, column.kind, column.about))?;
        }
        for name in listed_in(table, listed) {
            csv.serialize((SCHEMA, table.name, name, Kind::Text, "A column of the list."))?;
        }
    }
    Ok(csv.into_inner()?)
}
