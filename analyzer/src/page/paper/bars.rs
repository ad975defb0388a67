//! A chart of bars as SVG. Its fills differ in lightness or pattern, so that grey keeps them apart.

use super::svg::{Anchor, GRID, INK, LINE, Svg, WIDTH, area, stroke, width_of};
use crate::page::bars::Bars;
use crate::page::wording::{shortened, wrapped};

const SERIES: [&str; 3] = ["#4f8fd6", "#f7cf8a", "#fff"];
const DEGREES: [&str; 5] = ["#08306b", "#4f8fd6", "#bcd6f0", "url(#hatch)", "#fff"];
/// From one bar to the next.
const LANE: f64 = 7.5;
/// The most letters on a line of a label.
const LABEL: usize = 22;

pub(in crate::page) fn bars(chart: &Bars) -> String {
    let mut svg = Svg::new(&chart.title);
    let fills = if chart.stacked { &DEGREES[..] } else { &SERIES[..] };
    let paints = Vec::from_iter(fills.iter().cycle().take(chart.series.len()).map(|it| area(it)));
    if paints.len() > 1 {
        svg.legend(chart.series.iter().zip(&paints).map(|(name, paint)| (&**name, &**paint)));
    }
    let label = |text: &str| {
        let lines = wrapped(&shortened(text, 3 * LABEL), LABEL);
        Vec::from_iter(lines.iter().map(|line| shortened(line, LABEL + 4)))
    };
    let labels = Vec::from_iter(chart.rows.iter().map(|row| label(&row.label)));
    let widest =
        |texts: &mut dyn Iterator<Item = &String>| texts.map(|it| width_of(it)).fold(0.0, f64::max);
    let values = widest(&mut chart.rows.iter().flat_map(|row| &row.lanes).map(|lane| &lane.text));
    let left = widest(&mut labels.iter().flatten()) + values + 14.0;
    let x = |place: f64| left + place / 100.0 * (WIDTH - 10.0 - left);

    let height = |at: usize| {
        (chart.rows[at].lanes.len() as f64 * LANE).max(labels[at].len() as f64 * LINE) + 3.5
    };
    let (top, bottom) = (svg.y, svg.y + (0..labels.len()).map(height).sum::<f64>());
    for tick in &chart.ticks {
        svg.line([x(tick.at), top, x(tick.at), bottom + 2.0], &stroke(GRID, 0.4, ""));
        svg.text(x(tick.at), bottom + 7.0, Anchor::Middle, &tick.text);
    }
    for (at, row) in chart.rows.iter().enumerate() {
        let middle = svg.y + height(at) / 2.0;
        let centred =
            |nth: usize, of: usize, step: f64| middle + (nth as f64 - (of - 1) as f64 / 2.0) * step;
        for (nth, line) in labels[at].iter().enumerate() {
            svg.text(1.0, centred(nth, labels[at].len(), LINE), Anchor::Start, line);
        }
        for (nth, lane) in row.lanes.iter().enumerate() {
            let y = centred(nth, row.lanes.len(), LANE);
            svg.text(left - 3.0, y, Anchor::End, &lane.text);
            for bar in lane.bars.iter().filter(|bar| bar.length > 0.0) {
                svg.rect([x(bar.from), y - 3.2, x(bar.length) - left, 6.4], &paints[bar.series]);
            }
            if let Some([low, high]) = lane.whisker.map(|ends| ends.map(x)) {
                for line in [
                    [low, y, high, y],
                    [low, y - 1.5, low, y + 1.5],
                    [high, y - 1.5, high, y + 1.5],
                ] {
                    svg.line(line, &stroke(INK, 0.6, ""));
                }
            }
        }
        svg.y += height(at);
    }
    svg.line([left, top, left, bottom], &stroke(INK, 0.4, ""));
    svg.y += if chart.ticks.is_empty() { 2.0 } else { 13.0 };
    let has_whiskers = chart.rows.iter().flat_map(|row| &row.lanes).any(|it| it.whisker.is_some());
    svg.finish(&format!(
        "{}{}",
        chart.base,
        if has_whiskers { ". Lines: 95% intervals" } else { "" }
    ))
}
