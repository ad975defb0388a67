//! Which site is next: one that is new, one that gets a second look, or one that was put off.

use std::collections::{HashSet, VecDeque};
use std::time::Duration;

use wmrw_shared::model::visit::Hop;

use crate::run::health::{At, Attribution, Health, Span};

/// A first look that witnesses do not vouch for is repeated, up to so many in all.
const MAX_FIRST_LOOKS: usize = 3;
/// How often a visit is put off because its hops keep being voided.
const MAX_POSTPONEMENTS: u8 = 2;

/// How far a site's visit may go after a failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Look {
    /// Unless a request has reached the site, its first failure ends the look. So no site is
    /// called dead, or gets another origin, on the word of one attempt.
    First,
    Second,
    /// After all other sites, when all is known that the run can tell.
    Last,
}

/// A site that is to be visited.
pub(crate) struct SiteJob {
    /// In the sample.
    pub(crate) place: u32,
    pub(crate) look: Look,
    /// Whether its visit has begun, and goes on from its spool.
    pub(crate) is_spooled: bool,
    /// The wait that is owed to the site, if a visit to it has only just ended.
    pub(crate) rest: Option<Duration>,
    /// The failures of its first looks.
    pub(super) voided: Vec<Hop>,
    postponements: u8,
}

impl SiteJob {
    pub(super) fn new(place: u32, is_spooled: bool) -> Self {
        let voided = Vec::new();
        Self { place, look: Look::First, is_spooled, rest: None, voided, postponements: 0 }
    }
}

pub(crate) struct Agenda {
    timeout: Duration,
    new: std::vec::IntoIter<u32>,
    spooled: HashSet<u32>,
    /// First looks that failed, until witnesses have spoken.
    unjudged: VecDeque<(SiteJob, Span)>,
    /// Sites whose first look is to be made again.
    again: VecDeque<SiteJob>,
    /// Sites that wait for a second look, each with the end of its first.
    second: VecDeque<(SiteJob, At)>,
    last: VecDeque<SiteJob>,
    /// For each look, the jobs that have been given out and have not ended.
    out: [usize; 3],
}

impl Agenda {
    pub(crate) fn new(due: Vec<u32>, spooled: HashSet<u32>, timeout: Duration) -> Self {
        let (unjudged, again, second, last) = Default::default();
        Self { timeout, new: due.into_iter(), spooled, unjudged, again, second, last, out: [0; 3] }
    }

    fn has_first_looks(&self) -> bool {
        self.new.len() + self.unjudged.len() + self.again.len() + self.out[Look::First as usize] > 0
    }

    fn has_second_looks(&self) -> bool {
        self.second.len() + self.out[Look::Second as usize] > 0
    }

    pub(crate) fn is_done(&self) -> bool {
        let has_last_looks = self.last.len() + self.out[Look::Last as usize] > 0;
        !(self.has_first_looks() || self.has_second_looks() || has_last_looks)
    }

    /// Whether any site has yet to be looked at.
    pub(super) fn has_new(&self) -> bool {
        self.new.len() > 0
    }

    /// The site to start now. Its end must be reported.
    pub(crate) fn next(&mut self, health: &mut Health, now: At) -> Option<SiteJob> {
        let job = self.next_in_calm(health, now).or_else(|| {
            let place =
                (self.has_new() && health.admits_a_site(now)).then(|| self.new.next())??;
            Some(SiteJob::new(place, self.spooled.contains(&place)))
        })?;
        self.out[job.look as usize] += 1;
        Some(job)
    }

    fn next_in_calm(&mut self, health: &mut Health, now: At) -> Option<SiteJob> {
        // Once nothing else is left, a long wait would only make the run longer.
        let delay = if self.has_first_looks() { 2 * self.timeout } else { self.timeout / 10 };
        let second_is_due = self.second.front().is_some_and(|&(_, first)| now >= first + delay);
        let last_is_due =
            !(self.last.is_empty() || self.has_first_looks() || self.has_second_looks());
        let is_due = !self.again.is_empty() || second_is_due || last_is_due;
        if !is_due || !health.vouching.is_calm(now) || health.load.is_strained(now) {
            return None;
        }
        (self.again.pop_front())
            .or_else(|| second_is_due.then(|| self.second.pop_front())?.map(|(job, _)| job))
            .or_else(|| self.last.pop_front())
    }

    /// Takes in that a job which was given out for `look` has ended, in whatever way.
    pub(crate) fn ended(&mut self, look: Look) {
        self.out[look as usize] -= 1;
    }

    /// Takes back a site whose first look ended with the failure of `hop`.
    pub(crate) fn look_again(&mut self, mut job: SiteJob, hop: Hop, span: Span) {
        job.voided.push(hop);
        self.unjudged.push_back((job, span));
    }

    /// Sorts the first looks of which witnesses have spoken.
    pub(crate) fn judge(&mut self, health: &mut Health, now: At) {
        for (job, span) in std::mem::take(&mut self.unjudged) {
            match health.attribution(span, now) {
                None => self.unjudged.push_back((job, span)),
                Some(Attribution::Void) if job.voided.len() < MAX_FIRST_LOOKS => {
                    self.again.push_back(job);
                }
                Some(_) => {
                    health.grow(now);
                    self.second.push_back((SiteJob { look: Look::Second, ..job }, span.ended));
                }
            }
        }
    }

    /// Puts a site off until the others are done.
    pub(super) fn put_off(&mut self, job: SiteJob) {
        self.last.push_back(SiteJob { look: Look::Last, ..job });
    }

    /// [`Self::put_off`] for a visit that keeps being voided. `false` if it has had its chances.
    pub(crate) fn postpone(&mut self, job: SiteJob) -> bool {
        let has_a_chance = job.postponements < MAX_POSTPONEMENTS;
        if has_a_chance {
            self.put_off(SiteJob { postponements: job.postponements + 1, ..job });
        }
        has_a_chance
    }

    /// Adds a new visit to a site, after a `rest`.
    pub(super) fn revisit(&mut self, place: u32, rest: Duration) {
        self.again.push_back(SiteJob { rest: Some(rest), ..SiteJob::new(place, false) });
    }
}
