//! The main results in plain sentences. A direction is claimed only if the interval bears it out.

use wmrw_shared::base::text::{counted, thousands};

use super::Panel;
use super::plotter::Plotter;
use crate::page::wording::{percent, points};
use crate::study::breakdown::ByGroup;
use crate::study::figures::{Denominator, Measure};
use crate::study::finding::{Finding, in_points, quoted};
use crate::study::groups::Part;

/// `any_ai` is blocking any AI crawler by name.
pub(super) fn of(plotter: &Plotter, any_ai: &Measure, by_group: &[ByGroup]) -> Vec<Finding> {
    let lead = format!("In {}, by", plotter.trend.last().dated_name());
    let main = [latest(plotter, any_ai), change(plotter, any_ai)].into_iter().flatten();
    let main = main.filter(|_| !plotter.trend.questions.ai_tokens().is_empty());
    main.chain(by_group.iter().filter_map(|it| it.finding(&lead)))
        .chain([reach(plotter, any_ai)])
        .collect()
}

fn latest(plotter: &Plotter, any_ai: &Measure) -> Option<Finding> {
    let mut rated =
        plotter.trend.waves.iter().zip(plotter.rates(any_ai, Panel::All)).filter(|it| it.1.of > 0);
    let ((last, rate), first) = (rated.next_back()?, rated.next());
    let alike = first.filter(|(first, _)| {
        first.wave.sample_sha256 == last.wave.sample_sha256
            && first.reach.design.weighted == last.reach.design.weighted
    });
    let (lead, base) =
        (format!("In {}, ", last.dated_name()), Denominator::RobotsObtained.wording()[1]);
    let finding = Finding::of_rate(&lead, &rate, base, "block at least one AI crawler by name")?;
    Some(finding.and(
        alike.map(|(first, rate)| format!("It was {} in {}.", quoted(&rate), first.dated_name())),
    ))
}

fn change(plotter: &Plotter, any_ai: &Measure) -> Option<Finding> {
    let (trend, pair) = (plotter.trend, plotter.trend.pairs.last()?);
    let it = pair.change(trend.questions.for_change(any_ai));
    let [change, low, high] = [it.change?, it.low?, it.high?];
    let size = points(change.abs()).replace('+', "");
    let verdict = match (low > 0.0, high < 0.0) {
        (true, _) => format!("rose by {size} points"),
        (_, true) => format!("fell by {size} points"),
        _ if low == high => "stayed the same".to_owned(),
        _ => "shows no clear change".to_owned(),
    };
    let [from, to] = [pair.from, pair.to].map(|at| trend.waves[at].dated_name());
    let claim = format!(
        "From {from} to {to}, among the {} whose robots.txt is known in both, such blocking {verdict} ({}{}).",
        counted(it.of, "site"),
        in_points(low, high),
        if pair.joint.design.weighted { "" } else { "; unweighted" }
    );
    let detail = format!("{} began and {} stopped.", thousands(it.began), thousands(it.stopped));
    Some(Finding::new(&claim, &detail).resting_on(it.of))
}

fn reach(plotter: &Plotter, any_ai: &Measure) -> Finding {
    let waves = &plotter.trend.waves;
    let shares = waves.iter().map(|it| it.reach.known_share(Part::WHOLE).unwrap_or_default());
    let [least, most] =
        [shares.clone().fold(1.0, f64::min), shares.fold(0.0, f64::max)].map(percent);
    let claim = format!(
        "robots.txt is known for {} of {} sites.",
        if least == most { least } else { format!("{least} to {most}") },
        if waves.len() > 1 { "a wave's" } else { "the" }
    );
    let panel = Some(plotter.rates(any_ai, Panel::Balanced)[0].of)
        .filter(|&sites| sites > 0 && waves.len() > 1);
    Finding::new(&claim, "A site without an answer counts as unknown and not as a no.").and(
        panel.map(|sites| {
            format!(
                "The balanced panel has the {} whose file was obtained in every wave.",
                counted(sites, "site")
            )
        }),
    )
}
