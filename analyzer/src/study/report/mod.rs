//! The report: one self-contained page, and the same figures as JSON, as tables and for a paper.
//!
//! Each section says which [figure](crate::study::figures) each member of its JSON is.

mod authors;
mod crawlers;
mod files;
mod findings;
mod funnel;
mod method;
mod pair;
mod statements;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::ensure;
use serde::Serialize;
use serde_json::{Map, Value, json};
use wmrw_shared::base::files::{at, replace};
use wmrw_shared::model::visit::Status;
use wmrw_shared::store::derived::{Kind, REPORT_FILES};

use self::findings::Findings;
use crate::page::{Exhibits, Pages};
use crate::study::breakdown::{ByGroup, leading, topics};
use crate::study::collection::{Period, Study};
use crate::study::facts::{Facts, Rule};
use crate::study::figures::{
    Counts, Crawlers, Denominator, Figures, Measure, Measured, Questions, Sheet, Tallying,
    most_blocked_first, write_differences, write_figures,
};
use crate::study::finding::Finding;
use crate::study::groups::{Groups, Place, Traits};
use crate::study::methods::{self, Collected};
use crate::study::{labels, paper};

/// The format of `report.json`.
const SCHEMA: &str = "wmrw-report/1";

/// The style and the pieces that a trend's page has too.
pub(super) const COMMON_TEMPLATES: &[(&str, &str)] = &[
    ("report.css", include_str!("templates/report.css")),
    ("parts.html", include_str!("templates/parts.html")),
];

const TEMPLATES: &[(&str, &str)] = &[
    ("report.html", include_str!("templates/report.html")),
    ("funnel.html", include_str!("templates/funnel.html")),
    ("crawlers.html", include_str!("templates/crawlers.html")),
    ("readings.html", include_str!("templates/readings.html")),
    ("pair.html", include_str!("templates/pair.html")),
    ("files.html", include_str!("templates/files.html")),
    ("authors.html", include_str!("templates/authors.html")),
    ("statements.html", include_str!("templates/statements.html")),
    ("method.html", include_str!("templates/method.html")),
];

/// `report.json`.
#[derive(Serialize)]
pub(crate) struct Report<'a> {
    schema: &'static str,
    /// Whom the rates speak for.
    pub scope: String,
    pub findings: Vec<Finding>,
    /// The paragraph for a paper.
    methods: String,
    #[serde(flatten)]
    sections: Value,
    /// What only the page has, since `figures.csv` holds its rates.
    #[serde(skip)]
    in_page: Value,
    #[serde(skip)]
    tables: Tables<'a>,
}

/// What `figures.csv` and `differences.csv` are written from.
struct Tables<'a> {
    study: &'a Study,
    period: Option<Period>,
    questions: Questions<'a>,
    groups: &'a Groups,
    counts: Counts,
}

/// What one pass over the sites gives.
#[derive(Default)]
struct Counted {
    tally: Tallying,
    counts: Counts,
    contradictions: statements::Contradictions,
    visits: method::Visits,
}

fn count(study: &Study, questions: &Questions, groups: &mut Groups) -> anyhow::Result<Counted> {
    let mut all = Counted::default();
    let work = |facts: Facts| {
        let measures = questions.measure(&facts);
        (questions.answers_from(&measures), measures, facts)
    };
    study.map_facts(work, |site, stratum, status, collected| {
        let mut slots = Vec::new();
        if status != Some(Status::Excluded) {
            let traits = collected.as_ref().map(|it| Traits::of(&it.2)).unwrap_or_default();
            let values =
                groups.values(site, &study.design.strata[stratum], &traits, &study.excluded)?;
            slots = groups.slots(&values);
            groups.count(slots.iter().copied());
        }
        let Some((answers, measures, facts)) = collected else {
            all.tally.add(stratum, Measured::of_unprocessed(status));
            return Ok(());
        };
        all.tally.add(stratum, measures);
        all.counts.add(questions, Place { stratum, groups: &slots }, &answers.among, &answers.yes);
        all.contradictions.add(site, &facts, &study.excluded);
        all.visits.add(&facts);
        Ok(())
    })?;
    Ok(all)
}

/// Fails if a report in `folder` would replace a file that no report wrote.
pub(crate) fn ensure_replaceable(folder: &Path) -> anyhow::Result<()> {
    // A trend's page has the mark of a report's too.
    let is_a_trend = Kind::Trend.is_at(&folder.join("index.html"));
    ensure!(!is_a_trend, "{} holds a trend; choose another --out", folder.display());
    REPORT_FILES.iter().try_for_each(|(name, kind)| kind.ensure_replaceable(&folder.join(name)))?;
    Ok(paper::ensure_unedited(folder)?)
}

impl<'a> Report<'a> {
    pub(crate) fn new(study: &'a Study, groups: &'a mut Groups) -> anyhow::Result<Self> {
        let (codebook, design) = (&study.build.codebook, &study.design);
        let questions = Questions::new(codebook);
        let Counted { tally, counts, contradictions, visits } = count(study, &questions, groups)?;
        let (groups, figures) =
            (&*groups, &Figures { tally: tally.finish(questions.groups()), design });
        let (period, is_imported) =
            (study.period(visits.period), study.provenance.source.is_some());

        let most_blocked =
            &most_blocked_first(questions.ai_tokens().iter().copied(), Crawlers::of, |it| {
                figures.overall(it).overall.rate
            });
        let by_group =
            groups.breakdowns(design).into_iter().filter(|it| it.is_asked || it.parts.len() > 1);
        let by_group = by_group.map(|breakdown| ByGroup {
            breakdown,
            questions: &questions,
            counts: &counts,
            design,
        });
        let by_group = Vec::from_iter(by_group);
        let findings = Findings { figures, codebook, most_blocked, is_imported }
            .all(by_group.iter().filter_map(|it| it.finding("By")));
        let collected = Collected {
            period,
            provenance: &study.provenance,
            frame: study.frame.as_ref(),
            sample_sha256: &study.sample_sha256,
            design,
            obtained: figures.tally.count(&Measure::In(Denominator::RobotsObtained)),
        };

        let denominators = Denominator::KINDS
            .map(|it| it.wording())
            .map(|[id, label, rule]| (id.to_owned(), json!({ "label": label, "rule": rule })));
        let sections = json!({
            "caveats": study.caveats,
            "design": design,
            "denominators": Map::from_iter(denominators),
            "funnel": funnel::section(figures, is_imported),
            "plainHttp": figures.rate(&Measure::PlainHttp),
            "crawlers": crawlers::section(figures, questions.groups()),
            "groups": Value::from_iter(by_group.iter().map(ByGroup::summary)),
            "pair": pair::section(figures, codebook),
            "files": files::section(figures, codebook),
            "parking": authors::parking(figures, &codebook.fingerprints),
            "signals": statements::section(figures, contradictions),
            "method": method::section(study, visits),
        });
        let topics = topics(&questions, most_blocked);
        let leading = leading(&questions, most_blocked).into_iter().map(|it| {
            json!({
                "label": labels::crawlers(&it),
                "explicit": figures.overall(&it.treated(Rule::Explicit)),
                "withBrowser": figures.overall(&Measure::TreatsEither(it.clone(), Rule::Explicit)),
                "degrees": it.degrees().map(|degree| figures.overall(&degree)),
            })
        });
        let in_page = json!({
            "leading": leading.collect::<Value>(),
            "degrees": labels::DEGREES,
            "byGroup": Value::from_iter(by_group.iter().map(|it| it.tables(&topics, ""))),
        });
        drop(by_group);
        Ok(Self {
            schema: SCHEMA,
            scope: methods::scope(study.frame.as_ref(), design),
            findings,
            methods: methods::paragraph(&[collected], codebook, groups.are_asked()),
            sections,
            in_page,
            tables: Tables { study, period, questions, groups, counts },
        })
    }

    pub(crate) fn groups(&self) -> &Groups {
        self.tables.groups
    }

    /// Writes the [files of a report](REPORT_FILES) and `paper/`, and gives the page's path.
    pub(crate) fn write(&self, folder: &Path) -> anyhow::Result<PathBuf> {
        let exhibits = Exhibits::default();
        let pages = Pages::new(&[COMMON_TEMPLATES, TEMPLATES].concat())?.keeping(&exhibits);
        let html =
            pages.render("report.html", &Context { report: self, in_page: &self.in_page })?;
        ensure_replaceable(folder)?;
        fs::create_dir_all(folder).map_err(|error| at(folder, error))?;
        // It comes first, since an opt-out knows a report by it.
        replace(
            &folder.join("report.json"),
            (serde_json::to_string_pretty(self)? + "\n").as_bytes(),
        )?;
        let Tables { study, period, questions, groups, counts } = &self.tables;
        let sheets = &[Sheet {
            wave: &study.name,
            period: *period,
            source: &study.provenance.source_code,
            panel: "all",
            counts,
            design: &study.design,
        }];
        write_figures(&folder.join("figures.csv"), questions, groups, sheets)?;
        write_differences(&folder.join("differences.csv"), questions, groups, sheets)?;
        let page = folder.join("index.html");
        replace(&page, (html + "\n").as_bytes())?;
        paper::write(folder, exhibits.take(), &self.methods)?;
        Ok(page)
    }
}

/// What the templates see.
#[derive(Serialize)]
struct Context<'a> {
    #[serde(flatten)]
    report: &'a Report<'a>,
    #[serde(flatten)]
    in_page: &'a Value,
}
