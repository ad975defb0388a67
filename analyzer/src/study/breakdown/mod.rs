//! One wave's figures by group, as the tables and the findings of a page.

mod topics;

use serde_json::{Value, json};
use wmrw_shared::base::text::thousands;

pub(super) use self::topics::{Topic, files, leading, signals, topics};
use crate::page::wording::{file_stem, points};
use crate::study::collection::Design;
use crate::study::facts::Rule;
use crate::study::figures::{Counts, Crawlers, Question, Questions, Share};
use crate::study::finding::{FEWEST_SITES, Finding, in_points, quoted};
use crate::study::groups::{Breakdown, Part};

/// The most groups that stand side by side in a table, and that are its rows. `figures.csv` has all.
const MOST_COLUMNS: usize = 6;
const MOST_ROWS: usize = 50;

/// The groups of one column, with their counts.
pub(super) struct ByGroup<'a> {
    pub breakdown: Breakdown<'a>,
    pub questions: &'a Questions<'a>,
    pub counts: &'a Counts,
    pub design: &'a Design,
}

impl<'a> ByGroup<'a> {
    /// `groups` of `report.json`: blocking any AI crawler by name, in the first groups.
    pub(super) fn summary(&self) -> Value {
        let (question, reference) =
            (self.headline(), self.breakdown.reference.map(|it| self.share(it)));
        let parts = self.breakdown.first(MOST_ROWS);
        let groups = parts.iter().map(|&part| {
            let (share, is_reference) = (self.share(part), self.breakdown.is_reference(&part));
            let other = reference.as_ref().filter(|_| !is_reference);
            json!({
                "group": part.group,
                "label": part.label() + &self.ranks(part).unwrap_or_default(),
                "sites": part.sites,
                "isReference": is_reference,
                "anyAi": share.rate(question),
                "difference": other.and_then(|other| share.less(other, question)),
            })
        });
        json!({
            "by": self.breakdown.by,
            "title": self.breakdown.title(),
            "id": self.id(),
            "count": self.breakdown.parts.len(),
            "reference": self.breakdown.reference.map(|it| it.label()),
            "groups": groups.collect::<Value>(),
        })
    }

    /// For each topic its rates and, if the column was asked for, their differences.
    pub(super) fn tables(&self, topics: &[Topic], when: &str) -> Value {
        let parts = self.columns();
        let shares = Vec::from_iter(parts.iter().map(|&part| (part, self.share(part))));
        let reference = shares.iter().find(|it| self.breakdown.is_reference(&it.0));
        let others = Vec::from_iter(shares.iter().filter(|it| !self.breakdown.is_reference(&it.0)));
        let whole = self.share(Part::WHOLE);
        let by = format!("{when}, by {}{}", self.breakdown.title(), self.shown(parts.len()));
        let mut tables = Vec::new();
        for Topic { section, id, caption, heading, rows } in topics {
            let asked =
                rows.iter().filter_map(|(label, it)| Some((label, self.questions.find(it)?)));
            let rows = Vec::from_iter(asked.filter(|(_, question)| whole.rate(question).of > 0));
            let mut add = |id: String,
                           caption: String,
                           columns: Vec<String>,
                           cells: &dyn Fn(&Question) -> Value| {
                let rows = rows
                    .iter()
                    .map(|(label, question)| json!({"label": label, "cells": cells(question)}));
                let headings = Vec::from_iter([heading.to_string()].into_iter().chain(columns));
                tables.extend((rows.len() > 0).then(|| {
                    json!({"section": section, "id": id, "caption": caption, "headings": headings, "rows": Value::from_iter(rows)})
                }));
            };
            let id = format!("{id}-{}", self.id());
            add(
                id.clone(),
                format!("{caption}{by}"),
                parts.iter().map(Part::label).collect(),
                &|it| shares.iter().map(|(_, share)| json!(share.rate(it))).collect(),
            );
            if let Some((part, reference)) = reference.filter(|_| !others.is_empty()) {
                let caption = format!(
                    "{caption}{by}: the difference from {}, in percentage points",
                    part.label()
                );
                add(
                    id + "-differences",
                    caption,
                    others.iter().map(|it| it.0.label()).collect(),
                    &|it| {
                        others
                            .iter()
                            .map(|(_, share)| json!({"difference": share.less(reference, it)}))
                            .collect()
                    },
                );
            }
        }
        json!({"by": self.breakdown.title(), "isAsked": self.breakdown.is_asked, "tables": tables})
    }

    /// The reference against the first other group. Picking the two that differ most would find a
    /// difference in any sample.
    pub(super) fn finding(&self, lead: &str) -> Option<Finding> {
        let Breakdown { parts, reference, .. } = &self.breakdown;
        self.questions.ai_tokens().first()?;
        let other =
            parts.iter().find(|it| !it.group.is_empty() && !self.breakdown.is_reference(it))?;
        let (pair, question) = ([*other, (*reference)?], self.headline());
        let ([ours, theirs], [name, versus]) =
            (pair.map(|it| self.share(it)), pair.map(|it| it.in_a_sentence()));
        let (it, rates) =
            (ours.less(&theirs, question)?, [ours.rate(question), theirs.rate(question)]);
        let (title, [our_rate, their_rate]) =
            (self.breakdown.title(), rates.each_ref().map(quoted));
        let fewest = rates[0].of.min(rates[1].of);
        if fewest < FEWEST_SITES {
            let claim =
                format!("{lead} {title}, there are too few sites to compare {name} with {versus}.");
            let detail =
                format!("An AI crawler is blocked by name in {our_rate}, and in {their_rate}.");
            return Some(Finding::new(&claim, &detail).resting_on(fewest));
        }
        let is_clear = it.low > 0.0 || it.high < 0.0;
        let verdict = match it.difference > 0.0 {
            higher if is_clear => {
                let size = points(it.difference.abs()).replace('+', "");
                format!(
                    "is {size} points {} in {name} than in {versus}",
                    if higher { "higher" } else { "lower" }
                )
            }
            _ if it.low == it.high => format!("is the same in {name} and in {versus}"),
            _ => format!("shows no clear difference between {name} and {versus}"),
        };
        let interval = in_points(it.low, it.high);
        Some(Finding::new(
            &format!("{lead} {title}, blocking an AI crawler by name {verdict} ({interval})."),
            &format!("It is {our_rate} in {name}, and {their_rate} in {versus}."),
        ))
    }

    /// The groups that stand side by side in a table.
    pub(super) fn columns(&self) -> Vec<Part<'a>> {
        self.breakdown.first(MOST_COLUMNS)
    }

    pub(super) fn id(&self) -> String {
        format!("by-{}", file_stem(self.breakdown.by))
    }

    /// What a caption adds when it shows only so many groups.
    pub(super) fn shown(&self, groups: usize) -> String {
        match self.breakdown.parts.len() {
            all if all > groups => format!(" ({groups} of {} groups)", thousands(all as u64)),
            _ => String::new(),
        }
    }

    /// Those of a stratum, to follow its name.
    fn ranks(&self, part: Part) -> Option<String> {
        let stratum =
            self.design.strata.iter().find(|it| part.is_stratum() && part.may_be_in(it))?;
        Some(format!(
            ": ranks {}–{}",
            thousands(stratum.first_rank?),
            thousands(stratum.last_rank?)
        ))
    }

    fn headline(&self) -> &'a Question {
        self.questions.for_rate(&Crawlers::AnyAi.treated(Rule::Explicit))
    }

    fn share(&self, part: Part<'a>) -> Share<'a> {
        self.counts.of(self.design, part)
    }
}
