//! A chart over time as SVG. Each line has its own dashes, and its name at its end.

use super::svg::{Anchor, GRID, INK, LINE, Svg, WIDTH, area, stroke, width_of};
use crate::page::axis::TimeAxis;
use crate::page::chart::Chart;
use crate::page::line::{Drawn, Stroke};
use crate::page::wording::shortened;

const LEFT: f64 = 24.0;
const HEIGHT: f64 = 132.0;
/// The sample of a line's stroke before its name.
const KEY: f64 = 12.0;
const LABEL: usize = 18;

/// The colour and the dashes of a class.
fn style(class: &str) -> (&'static str, &'static str) {
    match class {
        "c1" => ("#0b5cad", ""),
        "c2" => ("#c2540a", "4 1.6"),
        "c3" => ("#00805d", "1 1.3"),
        "c4" => ("#b04f8c", "4 1.2 1 1.2"),
        "c5" => ("#8a7100", "2.2 2.2"),
        "g1" => ("#999", ""),
        "g2" => ("#111", "7 1.6"),
        _ => ("#777", "0.8 2.6"),
    }
}

/// The layers of a column, from the lowest. Neighbours differ in lightness.
const LAYERS: [&str; 7] =
    ["#4f8fd6", "#cfe2f5", "#fff", "url(#hatch)", "#4d1410", "#8f3f74", "#b5b5b5"];

/// `base` says what the scale shows.
pub(crate) fn lines(axis: &TimeAxis, chart: &Chart, title: &str, base: &str) -> String {
    let mut svg = Svg::new(title);
    let drawn = Vec::from_iter(chart.lines.iter().filter(|line| !line.paths.is_empty()));
    let layers = drawn.iter().filter(|line| line.stroke == Stroke::Filled);
    let layers = Vec::from_iter(layers.zip(LAYERS.map(area)));
    if !layers.is_empty() {
        svg.legend(layers.iter().map(|(line, paint)| (&*line.label, &**paint)));
    }
    let names = drawn.iter().filter(|line| !line.label.is_empty());
    let names = Vec::from_iter(
        names.filter_map(|it| Some((it, it.label_at?, shortened(&it.label, LABEL)))),
    );
    let margin = names.iter().map(|name| KEY + 5.0 + width_of(&name.2)).fold(8.0, f64::max);
    let (width, top) = (WIDTH - LEFT - margin, svg.y + 5.0 + chart.notes.len() as f64 * LINE);
    let (x, y) = (|at: f64| LEFT + at / 100.0 * width, |at: f64| top + at / 100.0 * HEIGHT);

    for tick in &chart.ticks {
        svg.line([LEFT, y(tick.at), x(100.0), y(tick.at)], &stroke(GRID, 0.4, ""));
        svg.text(LEFT - 3.0, y(tick.at), Anchor::End, &tick.text);
    }
    let needed: f64 = axis.half.iter().map(|tick| width_of(&tick.text) + 5.0).sum();
    for (nth, tick) in axis.half.iter().enumerate() {
        svg.line([x(tick.at), y(100.0), x(tick.at), y(100.0) + 2.5], &stroke(INK, 0.4, ""));
        if needed <= width || nth % 2 == 0 {
            let middle = x(tick.at).min(WIDTH - width_of(&tick.text) / 2.0 - 1.0);
            svg.text(middle, y(100.0) + 8.0, Anchor::Middle, &tick.text);
        }
    }
    // From the top, so that a name covers the lines of those above it.
    for (nth, note) in chart.notes.iter().enumerate().rev() {
        let (row, width) = (top - 5.0 - nth as f64 * LINE, width_of(&note.text));
        let from = if note.at > 50.0 { x(note.at) - 2.0 - width } else { x(note.at) + 2.0 };
        let from = from.min(WIDTH - width).max(0.0);
        svg.line([x(note.at), top, x(note.at), row - 3.0], &mark(note.class));
        svg.rect([from, row - 3.8, width, 7.6], r##"fill="#fff""##);
        match note.at > 50.0 {
            true => svg.text(from + width, row, Anchor::End, &note.text),
            false => svg.text(from, row, Anchor::Start, &note.text),
        }
    }

    let size = [width, HEIGHT];
    svg.add(format_args!(
        r#"<g transform="translate({LEFT} {top})" fill="none" stroke-linejoin="round">"#
    ));
    let mut path =
        |data: String, paint: &str| svg.add(format_args!(r#"<path d="{data}" {paint}/>"#));
    path(chart.zero.at_size(size), &stroke(INK, 0.4, ""));
    chart.marks.iter().for_each(|it| path(it.path.at_size(size), &mark(it.class)));
    for (line, paint) in &layers {
        line.paths.values().for_each(|it| path(it.closed().at_size(size), paint));
    }
    // All bands lie under all lines.
    for are_bands in [true, false] {
        for line in drawn.iter().rev().filter(|line| line.stroke != Stroke::Filled) {
            for (class, it) in line.paths.iter().filter(|it| (*it.0 == "band") == are_bands) {
                path(it.at_size(size), &paint(line, class, drawn.len()));
            }
        }
    }
    svg.add("</g>");

    for (line, at, name) in &names {
        let from = x(100.0) + 2.0;
        svg.line([from, y(*at), from + KEY, y(*at)], &paint(line, "line", 1));
        svg.text(from + KEY + 2.0, y(*at), Anchor::Start, name);
    }
    svg.y = y(100.0) + 14.0;
    let has = |class| drawn.iter().any(|line| line.paths.contains_key(class));
    let marks = |of_source| {
        chart.notes.is_empty() && chart.marks.iter().any(|it| (it.class == "source") == of_source)
    };
    let keys = [
        (
            has("band") || has("whisker"),
            if has("band") { ". Bands: 95% intervals" } else { ". Lines: 95% intervals" },
        ),
        (has("doubt"), ". Hollow points are from imports, and biased"),
        (marks(false), ". Dotted upright: a token was announced"),
        (marks(true), ". Dashed upright: the source changes"),
    ];
    svg.finish(&keys.iter().filter(|key| key.0).fold(base.to_owned(), |text, key| text + key.1))
}

fn mark(class: &str) -> String {
    stroke(
        if class.starts_with('c') { style(class).0 } else { "#555" },
        0.5,
        if class == "source" { "4 2" } else { "0.8 1.6" },
    )
}

/// Of a line's path of this class, in a chart of so many lines.
fn paint(line: &Drawn, class: &str, lines: usize) -> String {
    let (colour, dashes) = style(line.class);
    let dot = |colour, width| stroke(colour, width, "") + r#" stroke-linecap="round""#;
    match class {
        "band" => {
            format!(r#"fill="{colour}" fill-opacity="{}""#, if lines > 3 { 0.07 } else { 0.16 })
        }
        "line" => stroke(colour, if line.stroke == Stroke::Thin { 0.5 } else { 1.1 }, dashes),
        "whisker" => stroke(colour, 0.7, ""),
        "doubt" => dot(colour, 3.6),
        "hole" => dot("#fff", 2.2),
        _ => dot(colour, 2.6),
    }
}
