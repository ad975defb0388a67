//! The answers to the [`Questions`], added up by group and stratum.

use std::collections::BTreeMap;

use super::{Bits, Cell, Difference, Estimate, Question, Questions};
use crate::study::collection::Design;
use crate::study::groups::{Part, Place, Slot};

/// For each [`Slot`], a row for each stratum in which it has a site.
#[derive(Default)]
pub(crate) struct Counts(Vec<BTreeMap<usize, Row>>);

/// A list has at most 20 million rows, and a trend keeps thousands of these. Each list ends with
/// its last count above 0.
#[derive(Default)]
struct Row {
    /// For each denominator, its sites.
    among: Vec<u32>,
    /// For each question, those that said yes.
    yes: Vec<u32>,
}

/// The counts of one [`Part`], under the weights of a design.
pub(crate) struct Share<'a> {
    design: &'a Design,
    /// The strata that may hold its sites, in their order.
    rows: Vec<(usize, Option<&'a Row>)>,
    part: Part<'a>,
}

impl Counts {
    /// Counts a site in the denominators `among`, and within those for the questions `yes`.
    pub(crate) fn add(&mut self, questions: &Questions, place: Place, among: &Bits, yes: &Bits) {
        let all = questions.all();
        let yes = Vec::from_iter(yes.members().filter(|&at| among.has(all[at].among)));
        let among = Vec::from_iter(among.members());
        for slot in place.slots() {
            if self.0.len() <= slot.index() {
                self.0.resize_with(slot.index() + 1, BTreeMap::new);
            }
            let row = self.0[slot.index()].entry(place.stratum).or_default();
            increase(&mut row.among, &among);
            increase(&mut row.yes, &yes);
        }
    }

    pub(crate) fn of<'a>(&'a self, design: &'a Design, part: Part<'a>) -> Share<'a> {
        let counted = self.0.get(part.slot.index());
        let rows = (0..design.strata.len()).filter_map(|at| {
            let row = counted.and_then(|rows| rows.get(&at));
            // In a trend a site keeps its group when its rank, and so its stratum, has changed.
            let has_moved_in = part.slot != Slot::WHOLE && row.is_some();
            (part.may_be_in(&design.strata[at]) || has_moved_in).then_some((at, row))
        });
        Share { design, rows: rows.collect(), part }
    }
}

/// `places` rise.
fn increase(counts: &mut Vec<u32>, places: &[usize]) {
    if let Some(&last) = places.last().filter(|&&last| last >= counts.len()) {
        counts.reserve_exact(last + 1 - counts.len());
        counts.resize(last + 1, 0);
    }
    places.iter().for_each(|&at| counts[at] += 1);
}

impl Share<'_> {
    pub(crate) fn rate(&self, question: &Question) -> Estimate {
        Estimate::new(&self.cells(question))
    }

    /// Its rate less that of `other`, which is another group of the same breakdown.
    pub(crate) fn less(&self, other: &Self, question: &Question) -> Option<Difference> {
        if other.part.is_within(&self.part) {
            return other.less(self, question).map(Difference::reversed);
        }
        let mut strata = BTreeMap::<usize, [Cell; 2]>::new();
        for (side, share) in [self, other].into_iter().enumerate() {
            for (row, cell) in share.rows.iter().zip(share.cells(question)) {
                strata.entry(row.0).or_default()[side] = cell;
            }
        }
        let cells = Vec::from_iter(strata.values().copied());
        if !self.part.is_within(&other.part) {
            return Difference::apart(&cells);
        }
        let with_rest = strata.iter().map(|(&at, &[inner, outer])| {
            let rest = Cell { count: outer.count - inner.count, of: outer.of - inner.of, ..outer };
            let has_no_rest = rest.of == 0 && self.part.holds_all_of(&self.design.strata[at]);
            [inner, if has_no_rest { Cell::default() } else { rest }]
        });
        Difference::nested(&cells, &Vec::from_iter(with_rest))
    }

    pub(super) fn cells(&self, question: &Question) -> Vec<Cell> {
        let cell = |&(stratum, row): &(usize, Option<&Row>)| {
            let of = row.and_then(|it| it.among.get(question.among)).copied().unwrap_or(0);
            let yes = row.and_then(|it| it.yes.get(question.at)).copied().unwrap_or(0);
            let count = if question.is_negated { of - yes } else { yes };
            Cell::new(&self.design.strata[stratum], count.into(), of.into())
        };
        self.rows.iter().map(cell).collect()
    }
}
