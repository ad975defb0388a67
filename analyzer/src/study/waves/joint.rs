//! The design behind a figure that needs a site's answer in several waves.
//!
//! The sites that answered in all of them are a domain of any one wave's sample, so one design can
//! weight them, if nothing else was left to chance. That holds when the other waves have the same
//! sample, or a plain list. Of two different draws the overlap has no known weights.

use super::{Seen, Wave};
use crate::study::collection::{Design, Stratum};
use crate::study::figures::{Change, PairedCounts, PairedShare, Question, Questions};
use crate::study::groups::{Part, Place, Slot};

pub(crate) struct Joint {
    /// Whole once every site has been [added](Self::add).
    pub design: Design,
    /// How its figures are weighted, in a sentence.
    pub weighting: String,
    /// The wave whose strata it has.
    base: usize,
    /// The waves that have the same sample. A site stands for others only if all looked for it.
    peers: Vec<usize>,
}

impl Joint {
    /// `members` are places in `waves`, in their order. There is at least one.
    pub(crate) fn new(waves: &[Wave], members: &[usize]) -> Self {
        let framed = members.iter().copied().rfind(|&at| waves[at].frame.is_some());
        let base = framed.unwrap_or(members[members.len() - 1]);
        let ours = &waves[base];
        let has_our_sample = |at: &usize| waves[*at].sample_sha256 == ours.sample_sha256;
        let fits = |at: &usize| match (&waves[*at].frame, &ours.frame) {
            (Some(theirs), Some(ours)) => has_our_sample(at) && theirs.strata == ours.strata,
            // A list with a stratum was drawn too.
            _ => has_our_sample(at) || waves[*at].design.strata.iter().all(|it| it.id.is_none()),
        };
        let peers: Vec<_> = members.iter().copied().filter(has_our_sample).collect();
        let is_weighted = framed.is_some() && members.iter().all(fits);
        let weighting = match (is_weighted, framed) {
            (true, _) if peers.len() == members.len() => {
                "Weighted by the strata of the sample that the waves share.".to_owned()
            }
            (true, _) => format!(
                "Weighted by the strata of {}; its sites that another wave does not list are \
                 unknown there.",
                ours.name
            ),
            (false, Some(_)) => {
                "Unweighted: the waves' samples were drawn differently, and no design covers the \
                 sites that they share."
                    .to_owned()
            }
            (false, None) => "Unweighted: these waves have no sampling frame.".to_owned(),
        };
        let design =
            if is_weighted { ours.design.emptied() } else { ours.design.emptied_unweighted() };
        Self { design, weighting, base, peers }
    }

    /// Counts a site in the design. Gives its stratum, unless it is no part of the sample.
    pub(crate) fn add(&mut self, history: &[Option<Seen>]) -> Option<usize> {
        let &Seen { stratum, status, .. } = history[self.base].as_ref()?;
        let looked = Stratum::was_looked_for;
        let all_looked =
            self.peers.iter().all(|&at| history[at].as_ref().is_some_and(|it| looked(it.status)));
        self.design.strata[stratum].add(status.filter(|_| all_looked || !looked(status)));
        Some(stratum)
    }
}

/// Two waves, and how the sites moved from one to the other.
pub(crate) struct Pair {
    pub from: usize,
    pub to: usize,
    pub joint: Joint,
    counts: PairedCounts,
}

impl Pair {
    pub(crate) fn new(waves: &[Wave], from: usize, to: usize) -> Self {
        Self { from, to, joint: Joint::new(waves, &[from, to]), counts: PairedCounts::default() }
    }

    pub(crate) fn add(&mut self, questions: &Questions, history: &[Option<Seen>], groups: &[Slot]) {
        if let (Some(stratum), Some(before), Some(after)) =
            (self.joint.add(history), &history[self.from], &history[self.to])
        {
            self.counts.add(
                questions,
                Place { stratum, groups },
                [&before.answers, &after.answers],
            );
        }
    }

    pub(crate) fn change(&self, question: &Question) -> Change {
        self.of(Part::WHOLE).change(question)
    }

    pub(crate) fn of<'a>(&'a self, part: Part<'a>) -> PairedShare<'a> {
        self.counts.of(&self.joint.design, part)
    }
}
