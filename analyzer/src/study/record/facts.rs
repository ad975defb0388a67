//! What a record shows, defined once so that the report, the export and a comparison agree.

use wmrw_shared::model::probe_id::{HOME_HTML, ROBOTS_TXT};
use wmrw_shared::model::visit::Reachability;

use super::{Answer, Body, HomeSignals, Quantities, RequestEntry, SiteRecord};
use crate::read::robots::RobotsAnalysis;

impl SiteRecord {
    /// The analysis of robots.txt, if the research identity obtained one.
    pub(crate) fn obtained_robots(&self) -> Option<&RobotsAnalysis> {
        self.robots(ROBOTS_TXT).filter(|_| self.robots_obtained())
    }

    /// Whether we know what robots.txt says, which may be nothing because the site plainly has none.
    pub(crate) fn robots_known(&self) -> bool {
        let Some(entry) = self.request(ROBOTS_TXT) else { return false };
        let plainly_none = |answer: &Answer| match entry.reachability {
            Reachability::Absent | Reachability::Soft404 => true,
            // Rules that were served under another path are not counted, but they are not "none".
            Reachability::Ok => answer.validation.structural.valid != Some(true),
            _ => false,
        };
        self.robots_obtained() || entry.observed().is_some_and(plainly_none)
    }

    /// The answer for the HTML home page, if it is the page. On a catch-all site it may equal the controls.
    pub(crate) fn obtained_home(&self) -> Option<&Answer> {
        let entry = self.request(HOME_HTML)?;
        let is_served = matches!(entry.reachability, Reachability::Ok | Reachability::Soft404);
        entry.answer.as_ref().filter(|_| is_served)
    }

    /// What the home page's markup says.
    pub(crate) fn home_signals(&self) -> Option<&HomeSignals> {
        self.obtained_home()?.home_signals.as_ref()?.as_deref()
    }

    /// The answer to the probe `id`, if it tells whether the site has the file.
    pub(crate) fn observed(&self, id: &str) -> Option<&Answer> {
        self.request(id)?.observed()
    }
}

impl RequestEntry {
    /// The answer, if it tells whether the site has the file.
    pub(crate) fn observed(&self) -> Option<&Answer> {
        let (attempt, answer) = (self.attempt.as_ref()?, self.answer.as_ref()?);
        let hidden = match attempt.status? {
            408 | 429 | 500..=599 => true,
            200 => answer.body.is_undecodable(),
            // Only a 200 is validated, so the body of another success may well be the file.
            201..=299 => answer.body.is_undecodable() || answer.body.bytes > 0,
            _ => false,
        };
        (!hidden && !self.reachability.is_refusal() && attempt.redirect_stop.is_none())
            .then_some(answer)
    }

    /// The HTTP status of the whole answer.
    pub(crate) fn status(&self) -> Option<u16> {
        self.attempt.as_ref()?.status
    }
}

impl Body {
    /// Whether its content encoding could not be undone.
    pub(crate) fn is_undecodable(&self) -> bool {
        self.decode_error.is_some() || self.unsupported_encoding.is_some()
    }
}
