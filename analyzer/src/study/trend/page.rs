//! The trend's page: which lines each chart has, and which changes each table.

use indexmap::{IndexMap, IndexSet};
use serde_json::{Value, json};
use wmrw_shared::codebook::Token;

use super::plotter::{Plotter, Title, is_biased, share_of_robots};
use super::{Panel, Trend, by_group, findings};
use crate::page::chart::{Mark, Size};
use crate::page::line::{Line, Stroke, scale_of};
use crate::page::wording::file_stem;
use crate::page::{Exhibits, Pages};
use crate::study::breakdown::{ByGroup, files, signals, topics};
use crate::study::collection::{Period, Stratum};
use crate::study::facts::Rule;
use crate::study::figures::{
    Coverage, Crawlers, Denominator, Measure, Sheet, baseline, most_blocked_first,
};
use crate::study::finding::Finding;
use crate::study::groups::Part;
use crate::study::labels;
use crate::study::report::COMMON_TEMPLATES;
use crate::study::waves::Pair;

const TEMPLATES: &[(&str, &str)] = &[
    ("trend.html", include_str!("templates/trend.html")),
    ("trend.css", include_str!("templates/trend.css")),
    ("changes.html", include_str!("templates/changes.html")),
    ("coverage.html", include_str!("templates/coverage.html")),
    ("multiples.html", include_str!("templates/multiples.html")),
    ("method.html", include_str!("templates/method.html")),
];

/// The colours of the AI lines in one chart, and of those that are there for comparison.
pub(super) const COLOURS: [&str; 5] = ["c1", "c2", "c3", "c4", "c5"];
const GREYS: [&str; 3] = ["g1", "g2", "g3"];
pub(super) const ANY_AI: &str = "Blocking at least one AI crawler by name";
const HEADLINE_MARKS: usize = 3;
/// `figures.csv` has the others.
const MOST_STRATA: usize = 24;

/// Crawlers, and the class of their line.
type Coloured = (Crawlers, &'static str);

pub(super) fn render(
    trend: &Trend,
    caveats: &[String],
    methods: &str,
    exhibits: &Exhibits,
) -> anyhow::Result<(String, Vec<Finding>)> {
    let (plotter, questions) = (&Plotter::new(trend, exhibits), trend.questions);
    let codebook = questions.codebook();
    let purposes = purposes(trend);
    let tokens =
        most_blocked_first(codebook.tokens.iter(), Crawlers::of, |it| last_rate(plotter, it));
    let most_blocked = Vec::from_iter(tokens.iter().copied().filter(|it| it.counts_as_ai()));
    let ai = most_blocked.iter().copied().zip(COLOURS);
    let leading: Vec<_> = ai.clone().chain(baseline(codebook).zip(GREYS)).collect();
    let marks = ai.clone().filter_map(|(token, class)| plotter.announcement(token, class));
    let named = ai.filter_map(|(token, _)| plotter.announcement(token, "token"));
    let leading: Vec<Coloured> =
        leading.iter().map(|(it, class)| (Crawlers::of(it), *class)).collect();

    let any_ai = Crawlers::AnyAi.treated(Rule::Explicit);
    let headline = both_panels(plotter, &any_ai, Part::WHOLE);
    let panel = plotter.rates(&any_ai, Panel::Balanced)[0].of;
    let groups = purposes.iter().chain(&leading).map(|it| it.0.clone());
    let sources: IndexSet<_> =
        trend.waves.iter().map(|it| it.wave.provenance.source_name()).collect();
    let Sheet { counts, design, .. } = trend.sheet(trend.last(), Panel::All);
    let asked = trend.groups.breakdowns(design).into_iter().filter(|it| it.is_asked);
    let columns =
        Vec::from_iter(asked.map(|breakdown| ByGroup { breakdown, questions, counts, design }));
    let (topics, findings) =
        (topics(questions, &most_blocked), findings::of(plotter, &any_ai, &columns));
    let added = questions
        .groups()
        .iter()
        .map(|it| it.crawlers.clone())
        .filter(|it| matches!(it, Crawlers::Added(_)));
    let context = json!({
        "findings": findings,
        "scope": trend.scope(),
        "methods": methods,
        "byGroup": Value::from_iter(columns.iter().map(|it| by_group::section(plotter, it, &topics, &any_ai))),
        "caveats": caveats,
        "axis": plotter.axis,
        "waves": waves(plotter, &any_ai),
        "sources": sources,
        "days": trend.waves.iter().map(|it| it.period).reduce(Period::join).map(Period::days),
        "hasSourceChange": plotter.has_sources(),
        "base": Denominator::RobotsObtained.wording()[1],
        "panel": {"sites": panel, "weighting": trend.panel.weighting},
        "headline": plotter.chart(
            Title { id: "headline", what: ANY_AI, base: &share_of_robots() },
            Size::Wide,
            scale_of(&headline, Size::Wide),
            &headline,
            &Vec::from_iter(named.take(HEADLINE_MARKS)),
        ),
        "purposes": side_by_side(plotter, "purposes", "Blocking by name, by purpose", &purposes, &[]),
        "leading": side_by_side(plotter, "leading-tokens", "The leading tokens, blocked by name", &leading, &Vec::from_iter(marks)),
        "changes": changes(plotter, &any_ai, groups.chain(added), &tokens),
        "strata": strata(plotter, &any_ai),
        "coverage": {"chart": plotter.coverage(), "kinds": Coverage::ALL.map(Coverage::label)},
        "tokens": every_token(plotter, &tokens),
        "files": multiples(plotter, "file", "Share of the sites that answered for it", files(codebook)),
        "signals": multiples(plotter, "signal", "Share of the sites where we could look", signals()),
        "announced": Value::from_iter(tokens.iter().filter(|it| it.announced.is_some()).map(|it| json!(it))),
        "analyzerVersion": env!("CARGO_PKG_VERSION"),
        "codebookSha256": codebook.sha256(),
    });
    let pages = Pages::new(&[COMMON_TEMPLATES, TEMPLATES].concat())?.keeping(exhibits);
    Ok((pages.render("trend.html", &context)?, findings))
}

/// In the last wave that has one.
fn last_rate(plotter: &Plotter, measure: &Measure) -> Option<f64> {
    plotter.rates(measure, Panel::All).iter().rev().find_map(|it| it.rate)
}

fn purposes(trend: &Trend) -> Vec<Coloured> {
    let all = trend.questions.groups().iter().filter_map(|group| match &group.crawlers {
        Crawlers::Purpose(purpose) => Some(*purpose),
        _ => None,
    });
    let (ai, others): (Vec<_>, Vec<_>) = all.partition(|purpose| purpose.is_ai());
    let coloured = ai.into_iter().zip(COLOURS).chain(others.into_iter().zip(GREYS));
    coloured.map(|(purpose, class)| (Crawlers::Purpose(purpose), class)).collect()
}

fn waves(plotter: &Plotter, any_ai: &Measure) -> Value {
    let rates = plotter.rates(any_ai, Panel::All).into_iter();
    let rates = rates.zip(plotter.rates(any_ai, Panel::Balanced));
    let described = plotter.trend.waves.iter().zip(rates).map(|(it, (all, balanced))| {
        let sites: u64 = it.reach.coverage().iter().sum();
        json!({
            "name": it.wave.name,
            "period": it.period.to_string(),
            "source": it.wave.provenance.source_name(),
            "isImported": it.wave.provenance.source.is_some(),
            "weighted": it.reach.design.weighted,
            "sampleSha256": it.wave.sample_sha256,
            "sites": sites,
            "coverage": it.reach.coverage(),
            "all": all,
            "balanced": balanced,
        })
    });
    described.collect()
}

/// All sites with their interval, and the balanced panel if there is one.
fn both_panels(plotter: &Plotter, measure: &Measure, part: Part) -> Vec<Line> {
    let line = |panel| plotter.line(measure, panel, part);
    let balanced = (plotter.has_panel)
        .then(|| line(Panel::Balanced).drawn("Balanced panel", "c2", Stroke::Dashed));
    [line(Panel::All).drawn("All sites", "c1", Stroke::Banded)]
        .into_iter()
        .chain(balanced)
        .collect()
}

fn side_by_side(
    plotter: &Plotter,
    id: &str,
    what: &str,
    crawlers: &[Coloured],
    marks: &[Mark],
) -> Value {
    let panels = [Panel::All, Panel::Balanced].map(|panel| {
        let line = |(crawlers, class): &Coloured| {
            let line = plotter.line(&crawlers.treated(Rule::Explicit), panel, Part::WHOLE);
            line.drawn(labels::crawlers(crawlers), class, Stroke::Banded)
        };
        Vec::from_iter(crawlers.iter().map(line))
    });
    plotter.side_by_side(id, what, panels, marks)
}

fn changes(
    plotter: &Plotter,
    any_ai: &Measure,
    groups: impl Iterator<Item = Crawlers>,
    tokens: &[&Token],
) -> Value {
    let trend = plotter.trend;
    let Some(whole) = trend.pairs.last() else { return Value::Null };
    let row = |pair: &Pair, label: &str, measure: &Measure| {
        let (question, waves) = (trend.questions.for_change(measure), [pair.from, pair.to]);
        let waves = waves.map(|at| &trend.waves[at]);
        json!({
            "label": label,
            "from": waves[0].dated_name(),
            "to": waves[1].dated_name(),
            "weighted": pair.joint.design.weighted,
            "isBiased": waves.iter().any(|it| is_biased(question, it.wave)),
            "change": pair.change(question),
        })
    };
    let blocking = |it: Crawlers| row(whole, labels::crawlers(&it), &it.treated(Rule::Explicit));
    let others = files(trend.questions.codebook()).into_iter().chain(signals());
    let steps = [plotter.steps(any_ai)];
    let title = Title {
        id: "change-by-wave",
        what: "The change in blocking at least one AI crawler by name",
        base: "Percentage points since the wave before",
    };
    json!({
        "weighting": whole.joint.weighting,
        "chart": (trend.waves.len() > 2).then(|| {
            plotter.chart(title, Size::Wide, scale_of(&steps, Size::Wide).in_points(), &steps, &[])
        }),
        "steps": Value::from_iter(trend.successive().iter().map(|pair| row(pair, "", any_ai))),
        "leading": Value::from_iter([Crawlers::AnyAi].into_iter().chain(groups).map(blocking)),
        "tokens": Value::from_iter(tokens.iter().map(|it| blocking(Crawlers::of(it)))),
        "others": Value::from_iter(others.map(|(label, measure)| row(whole, &label, &measure))),
    })
}

/// Strata of one name are one line. It has ranks if all waves that give any give the same.
fn strata(plotter: &Plotter, any_ai: &Measure) -> Value {
    let mut ranks: IndexMap<&str, IndexSet<(u64, u64)>> = IndexMap::new();
    for stratum in plotter.trend.waves.iter().rev().flat_map(|it| &it.reach.design.strata) {
        let Stratum { id: Some(id), first_rank, last_rank, .. } = stratum else { continue };
        ranks.entry(id).or_default().extend(first_rank.zip(*last_rank));
    }
    let shown = Vec::from_iter(ranks.iter().take(MOST_STRATA));
    let lines: Vec<_> =
        shown.iter().map(|(id, _)| both_panels(plotter, any_ai, Part::stratum(id))).collect();
    let scale = scale_of(lines.iter().flatten(), Size::Small);
    let charts = shown.iter().zip(&lines).map(|((id, ranks), lines)| {
        let ranks = ranks.first().filter(|_| ranks.len() == 1);
        let (file, what) = (format!("stratum-{}", file_stem(id)), format!("{ANY_AI}, in stratum {id}"));
        let title = Title { id: &file, what: &what, base: &share_of_robots() };
        json!({"name": id, "ranks": ranks, "chart": plotter.chart(title, Size::Small, scale, lines, &[])})
    });
    json!({"count": ranks.len(), "charts": charts.collect::<Value>()})
}

/// On one scale, so that the tokens can be compared.
fn every_token(plotter: &Plotter, tokens: &[&Token]) -> Value {
    let lines = |token: &&Token| {
        let mut lines =
            both_panels(plotter, &Crawlers::of(token).treated(Rule::Explicit), Part::WHOLE);
        let effective =
            plotter.line(&Crawlers::of(token).treated(Rule::Effective), Panel::All, Part::WHOLE);
        lines.push(effective.drawn("By name or *", "g1", Stroke::Thin));
        lines
    };
    let lines: Vec<_> = tokens.iter().map(lines).collect();
    let scale = scale_of(lines.iter().flatten(), Size::Small);
    let charts = tokens.iter().zip(&lines).map(|(token, lines)| {
        let marks = Vec::from_iter(plotter.announcement(token, "token"));
        let (id, what) =
            (format!("token-{}", file_stem(&token.token)), format!("Blocking {}", token.token));
        let title = Title { id: &id, what: &what, base: &share_of_robots() };
        json!({"token": token, "chart": plotter.chart(title, Size::Small, scale, lines, &marks)})
    });
    charts.collect()
}

/// Each on its own scale.
fn multiples(plotter: &Plotter, kind: &str, base: &str, measures: Vec<(String, Measure)>) -> Value {
    let chart = |(name, measure): (String, Measure)| {
        let lines = both_panels(plotter, &measure, Part::WHOLE);
        let title = Title { id: &format!("{kind}-{}", file_stem(&name)), what: &name, base };
        let chart = plotter.chart(title, Size::Small, scale_of(&lines, Size::Small), &lines, &[]);
        json!({"name": name, "chart": chart})
    };
    measures.into_iter().map(chart).collect()
}
