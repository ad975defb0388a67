//! A trend's estimates as the lines and marks of charts.

use serde_json::{Value, json};
use wmrw_shared::codebook::Token;
use wmrw_shared::model::probe_id::ROBOTS_TXT;
use wmrw_shared::model::source::{Days, Source, SourceKind};

use super::{Panel, Trend};
use crate::page::axis::{Scale, TimeAxis};
use crate::page::chart::{Chart, Mark, Size};
use crate::page::line::{Line, Point, Stroke, scale_of};
use crate::page::{Exhibits, paper};
use crate::study::collection::Period;
use crate::study::facts::Rule;
use crate::study::figures::{Coverage, Crawlers, Denominator, Estimate, Measure, Question, Sheet};
use crate::study::groups::Part;
use crate::study::waves::Wave;

/// More changes of source are marked without their names.
const MOST_NAMED_SOURCES: usize = 3;

pub(super) struct Plotter<'a> {
    pub trend: &'a Trend<'a>,
    pub axis: TimeAxis,
    /// There are several waves, and all know the robots.txt of some site.
    pub has_panel: bool,
    sources: Vec<Mark>,
    exhibits: &'a Exhibits,
}

/// What a chart is called in `paper/`.
pub(super) struct Title<'a> {
    pub id: &'a str,
    pub what: &'a str,
    /// What its scale shows.
    pub base: &'a str,
}

pub(super) fn share_of_robots() -> String {
    format!("Share of {}", Denominator::RobotsObtained.wording()[1])
}

/// A web archive has most files only where they exist, and a folder only the files that were saved.
pub(super) fn is_biased(question: &Question, wave: &Wave) -> bool {
    match (&question.denominator, &wave.provenance.source) {
        (Denominator::ProbeObserved(id), Some(source)) => {
            id != ROBOTS_TXT || source.kind == SourceKind::Saved
        }
        _ => false,
    }
}

impl<'a> Plotter<'a> {
    pub(super) fn new(trend: &'a Trend, exhibits: &'a Exhibits) -> Self {
        let times: Vec<_> = trend.waves.iter().map(|it| it.period.middle().timestamp()).collect();
        let axis = TimeAxis::new(&times);
        let neighbours = trend.waves.windows(2).zip(axis.places().windows(2));
        let changes = neighbours.filter(|(it, _)| {
            it[0].wave.provenance.source_name() != it[1].wave.provenance.source_name()
        });
        let marks = changes.map(|(waves, places)| {
            let [from, to] = [0, 1].map(|at| short_name(waves[at].wave));
            Mark::new((places[0] + places[1]) / 2.0, "source", format!("{from} → {to}"))
        });
        let mut sources: Vec<_> = marks.collect();
        if sources.len() > MOST_NAMED_SOURCES {
            sources = sources.into_iter().map(Mark::unnamed).collect();
        }
        let known = trend.questions.for_change(&Crawlers::AnyAi.treated(Rule::Explicit));
        let Sheet { counts, design, .. } = trend.sheet(&trend.waves[0], Panel::Balanced);
        let has_panel = trend.waves.len() > 1 && counts.of(design, Part::WHOLE).rate(known).of > 0;
        Self { trend, axis, has_panel, sources, exhibits }
    }

    pub(super) fn has_sources(&self) -> bool {
        !self.sources.is_empty()
    }

    /// The rate in each wave, of the whole sample.
    pub(super) fn rates(&self, measure: &Measure, panel: Panel) -> Vec<Estimate> {
        let question = self.trend.questions.for_rate(measure);
        let rate = |it: Sheet| it.counts.of(it.design, Part::WHOLE).rate(question);
        self.trend.waves.iter().map(|wave| rate(self.trend.sheet(wave, panel))).collect()
    }

    pub(super) fn line(&self, measure: &Measure, panel: Panel, part: Part) -> Line {
        let question = self.trend.questions.for_rate(measure);
        // One biased wave decides who is in the panel in all.
        let is_panel_biased = panel == Panel::Balanced
            && self.trend.waves.iter().any(|it| is_biased(question, it.wave));
        let mut was_weighted = None;
        let points = self.trend.waves.iter().map(|wave| {
            let Sheet { counts, design, .. } = self.trend.sheet(wave, panel);
            let Estimate { rate, low, high, .. } = counts.of(design, part).rate(question);
            Some(Point {
                is_doubtful: is_panel_biased || is_biased(question, wave.wave),
                starts_anew: was_weighted.replace(design.weighted) != Some(design.weighted),
                ..Point::new(rate?, low?, high?)
            })
        });
        Line::new(points.collect())
    }

    /// The change since the wave before, at each wave.
    pub(super) fn steps(&self, measure: &Measure) -> Line {
        let question = self.trend.questions.for_change(measure);
        let changes = self.trend.successive().iter().map(|pair| {
            let it = pair.change(question);
            Some(Point::new(it.change?, it.low?, it.high?))
        });
        Line::new([None].into_iter().chain(changes).collect()).drawn("", "c1", Stroke::Apart)
    }

    /// `None` if the codebook has no date, or it lies outside the waves.
    pub(super) fn announcement(&self, token: &Token, class: &'static str) -> Option<Mark> {
        let announced = token.announced.as_ref()?;
        let day = Period::of_days(announced.day().map(|day| Days { first: day, last: day })?)?;
        let place = self.axis.place(day.middle().timestamp())?;
        Some(Mark::new(place, class, format!("{} {}", token.token, announced.date)))
    }

    /// A chart that also has the changes of source. Only a wide one names its marks.
    pub(super) fn chart(
        &self,
        title: Title,
        size: Size,
        scale: Scale,
        lines: &[Line],
        marks: &[Mark],
    ) -> Chart {
        let marks = marks.iter().chain(&self.sources).cloned();
        let marks = marks.map(|mark| if size == Size::Wide { mark } else { mark.unnamed() });
        self.kept(title, Chart::of_lines(&self.axis, size, scale, lines, marks.collect()))
    }

    /// A chart for all sites and, if there is one, for the balanced panel, on one scale.
    pub(super) fn side_by_side(
        &self,
        id: &str,
        what: &str,
        panels: [Vec<Line>; 2],
        marks: &[Mark],
    ) -> Value {
        let (scale, base) = (scale_of(panels.iter().flatten(), Size::Half), share_of_robots());
        let names = [
            (id.to_owned(), what.to_owned()),
            (format!("{id}-balanced"), format!("{what}, in the balanced panel")),
        ];
        let shown = panels.iter().zip(&names).take(1 + usize::from(self.has_panel));
        shown
            .map(|(lines, (id, what))| {
                json!(self.chart(Title { id, what, base: &base }, Size::Half, scale, lines, marks))
            })
            .collect()
    }

    fn kept(&self, Title { id, what, base }: Title, chart: Chart) -> Chart {
        if !chart.is_empty {
            let svg = paper::lines(&self.axis, &chart, what, base);
            self.exhibits.keep(id, &format!("{what}. {base}"), vec![("svg", svg)]);
        }
        chart
    }

    /// For each wave, the shares of its sites that went each way.
    pub(super) fn coverage(&self) -> Chart {
        const CLASSES: [&str; Coverage::ALL.len()] =
            ["obtained", "absent", "not-captured", "refused", "down", "other", "not-visited"];
        let waves: Vec<_> = self.trend.waves.iter().map(|it| it.reach.coverage()).collect();
        let layers = Coverage::ALL.map(|kind| {
            let share = |sites: &[u64; Coverage::ALL.len()]| {
                sites[kind as usize] as f64 / sites.iter().sum::<u64>().max(1) as f64
            };
            (kind.label(), CLASSES[kind as usize], waves.iter().map(share).collect())
        });
        let title = Title {
            id: "coverage",
            what: "What each wave has of its sites' robots.txt",
            base: "Share of the wave's sites",
        };
        self.kept(title, Chart::of_columns(&self.axis, &layers, self.sources.clone()))
    }
}

fn short_name(wave: &Wave) -> String {
    let without_address = |source: &Source| Source { url: None, ..source.clone() }.name();
    let name = wave
        .provenance
        .source
        .as_ref()
        .map_or_else(|| wave.provenance.source_code.clone(), without_address);
    name.trim_start_matches("the ").to_owned()
}
