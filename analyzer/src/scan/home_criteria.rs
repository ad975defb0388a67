//! The criteria that the home page's markup settles.

use wmrw_shared::base::text::counted;
use wmrw_shared::codebook::{Criterion, CriterionId as Id};
use wmrw_shared::model::probe_id::HOME_HTML;

use super::mark::{Mark, lists, part};
use super::markup::{Markup, count_words};

pub(super) fn json_ld(markup: &Markup, criterion: &Criterion) -> Mark {
    let found = &markup.signals.json_ld;
    let blocks = counted(found.blocks.into(), "JSON-LD block");
    let is_listed = |name: &&String| {
        let name = name.rsplit(['/', ':']).next().unwrap_or_default();
        criterion.names.iter().any(|listed| listed == name)
    };
    let said = |share, predicate: &str| Mark::said(share, HOME_HTML, predicate);
    match (criterion.id, found.types.iter().find(is_listed)) {
        _ if found.blocks == 0 => said(0.0, "has no JSON-LD"),
        (Id::JsonLd, _) => said(1.0, &format!("has {blocks}")),
        (Id::JsonLdType, Some(name)) => said(1.0, "declares a listed type").quoting(name),
        (Id::JsonLdType, None) => {
            said(0.0, "declares none of the listed types").quoting(found.types.join(", "))
        }
        _ if found.parsed == found.blocks => Mark::new(1.0, HOME_HTML, "Every block parses."),
        _ => {
            let broken = found.blocks - found.parsed;
            Mark::new(0.0, HOME_HTML, format!("Not valid JSON: {broken} of {blocks}."))
        }
    }
}

pub(super) fn landmarks(markup: &Markup, criterion: &Criterion) -> Mark {
    let is_used = |name: &&str| markup.tags.lines().any(|tag| tag.eq_ignore_ascii_case(name));
    let (used, unused): (Vec<&str>, Vec<&str>) =
        criterion.names.iter().map(String::as_str).partition(is_used);
    let finding = lists(&[("Present", &used), ("Missing", &unused)]);
    Mark::new(used.len() as f64 / criterion.names.len() as f64, HOME_HTML, finding)
}

pub(super) fn heading(markup: &Markup, criterion: &Criterion) -> Mark {
    match markup.h1_count {
        0 => Mark::said(0.0, HOME_HTML, "has no h1"),
        1 => Mark::said(1.0, HOME_HTML, "has one h1"),
        many => Mark::said(part(criterion), HOME_HTML, &format!("has {many} h1 elements")),
    }
}

pub(super) fn head(markup: &Markup, criterion: &Criterion) -> Mark {
    let (noun, value) = match criterion.id {
        Id::Language => ("lang attribute", &markup.signals.html_lang),
        Id::Title => ("title", &markup.signals.title),
        _ => ("meta description", &markup.description),
    };
    let Some(value) = value.as_deref().filter(|value| !value.trim().is_empty()) else {
        return Mark::said(0.0, HOME_HTML, &format!("has no {noun}"));
    };
    let mark = match criterion.id {
        Id::Description => measured(value.chars().count(), "character", criterion),
        _ => Mark::said(1.0, HOME_HTML, &format!("has a {noun}")),
    };
    mark.quoting(value)
}

pub(super) fn words(markup: &Markup, criterion: &Criterion) -> Mark {
    measured(count_words(&markup.text), "word", criterion)
}

fn measured(count: usize, unit: &str, criterion: &Criterion) -> Mark {
    let (found, needed) = (counted(count as u64, unit), criterion.full_from.unwrap_or_default());
    let finding = format!("It has {found}; all points take {needed}.");
    Mark::new(share_for(count, criterion), HOME_HTML, finding)
}

fn share_for(count: usize, criterion: &Criterion) -> f64 {
    let reaches = |threshold: Option<usize>| threshold.is_some_and(|from| count >= from);
    match (reaches(criterion.full_from), reaches(criterion.part_from)) {
        (true, _) => 1.0,
        (false, true) => part(criterion),
        (false, false) => 0.0,
    }
}
