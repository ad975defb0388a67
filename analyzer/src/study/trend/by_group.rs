//! The trend's page by group: a line for each of the largest groups, and their changes.

use serde_json::{Value, json};

use super::Panel;
use super::page::{ANY_AI, COLOURS};
use super::plotter::{Plotter, Title};
use crate::page::chart::Size;
use crate::page::line::{Stroke, scale_of};
use crate::page::wording::file_stem;
use crate::study::breakdown::{ByGroup, Topic};
use crate::study::figures::{Measure, Question};
use crate::study::groups::Part;

/// The topics that get a small chart for each of their rows.
const CHARTED: [&str; 3] = ["blocked", "files", "signals"];

/// All that the page shows of one column. `any_ai` is blocking any AI crawler by name.
pub(super) fn section(
    plotter: &Plotter,
    column: &ByGroup,
    topics: &[Topic],
    any_ai: &Measure,
) -> Value {
    let (trend, id, by) = (plotter.trend, column.id(), column.breakdown.title());
    let parts = column.breakdown.first(COLOURS.len());
    let lines = |measure: &Measure, panel| {
        let line = |(part, class): (&Part, _)| {
            plotter.line(measure, panel, *part).drawn(&part.label(), class, Stroke::Banded)
        };
        Vec::from_iter(parts.iter().zip(COLOURS).map(line))
    };
    let panels = [Panel::All, Panel::Balanced].map(|panel| lines(any_ai, panel));
    let what = format!("{ANY_AI}, by {by}{}", column.shown(parts.len()));

    let mut multiples = Vec::new();
    for topic in topics.iter().filter(|topic| CHARTED.contains(&topic.id)) {
        let rows = topic.rows.iter().filter(|(_, measure)| {
            let said_yes = |_| plotter.rates(measure, Panel::All).iter().any(|it| it.count > 0);
            trend.questions.find(measure).is_some_and(said_yes)
        });
        let charts = rows.map(|(name, measure)| {
            let lines = lines(measure, Panel::All);
            let (id, what) = (format!("{}-{}-{id}", topic.id, file_stem(name)), format!("{name}, by {by}"));
            let title = Title { id: &id, what: &what, base: &topic.caption };
            json!({"name": name, "chart": plotter.chart(title, Size::Small, scale_of(&lines, Size::Small), &lines, &[])})
        });
        multiples.push(json!({"section": topic.section, "charts": charts.collect::<Value>()}));
    }

    let when = format!(" in {}", trend.last().dated_name());
    let mut all = column.tables(topics, &when);
    all["when"] = when.into();
    all["summary"] = column.summary();
    all["shown"] = column.shown(parts.len()).into();
    all["panels"] = plotter.side_by_side(&format!("blocking-{id}"), &what, panels, &[]);
    all["multiples"] = multiples.into();
    if let Value::Array(tables) = &mut all["tables"] {
        tables.extend(changes(plotter, column, topics));
        tables.push(coverage(plotter, column));
    }
    all
}

/// From the first wave to the last.
fn changes(plotter: &Plotter, column: &ByGroup, topics: &[Topic]) -> Option<Value> {
    let (trend, parts) = (plotter.trend, column.columns());
    let pair = trend.pairs.last()?;
    let shares = Vec::from_iter(parts.iter().map(|&part| pair.of(part)));
    let cells = |question: &Question| {
        let changes =
            shares.iter().map(|share| Some(share.change(question)).filter(|it| it.of > 0));
        Value::from_iter(changes.map(|change| json!({"difference": change})))
    };
    let rows = topics.iter().filter(|topic| topic.id == "blocked").flat_map(|topic| &topic.rows);
    let rows = rows
        .map(|(label, it)| json!({"label": label, "cells": cells(trend.questions.for_change(it))}));
    let [from, to] = [pair.from, pair.to].map(|at| trend.waves[at].dated_name());
    let by = format!("by {}{}", column.breakdown.title(), column.shown(parts.len()));
    Some(json!({
        "section": "changes",
        "id": format!("changes-{}", column.id()),
        "caption": format!("The change in blocking by name from {from} to {to}, {by}, in percentage points"),
        "headings": headings("Crawlers", &parts),
        "rows": rows.collect::<Value>(),
    }))
}

fn coverage(plotter: &Plotter, column: &ByGroup) -> Value {
    let parts = column.columns();
    let rows = plotter.trend.waves.iter().map(|it| {
        let cells = parts.iter().map(|&part| json!({"share": it.reach.known_share(part)}));
        json!({"label": it.wave.name, "cells": cells.collect::<Value>()})
    });
    let by = format!("by {}{}", column.breakdown.title(), column.shown(parts.len()));
    json!({
        "section": "coverage",
        "id": format!("coverage-{}", column.id()),
        "caption": format!("Sites whose robots.txt is known, {by}, without weights"),
        "headings": headings("Wave", &parts),
        "rows": rows.collect::<Value>(),
    })
}

fn headings(first: &str, parts: &[Part]) -> Vec<String> {
    [first.to_owned()].into_iter().chain(parts.iter().map(Part::label)).collect()
}
