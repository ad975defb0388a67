//! The terms of every visit of a run.

use wmrw_shared::codebook::Codebook;
use wmrw_shared::model::profile::{Limits, Profile};
use wmrw_shared::model::visit::Identity;
use wmrw_shared::store::questionnaire::Questionnaire;

/// Who we say we are, what we ask for and within which limits: all that a planner knows.
pub(crate) struct Crawler {
    pub(crate) profile: Profile,
    pub(crate) limits: Limits,
    pub(crate) codebook: Codebook,
    /// The ids of the study's probes that are sent.
    pub(crate) selected: Vec<String>,
    pub(crate) token: String,
    pub(crate) contact: String,
}

impl Crawler {
    pub(crate) fn questionnaire(&self) -> Questionnaire {
        let Codebook { request, probes, .. } = self.codebook.clone();
        let (selected, body_cap) = (self.selected.clone(), self.limits.body_cap);
        Questionnaire { request, probes, selected, body_cap }
    }

    pub(crate) fn user_agent(&self, identity: Identity) -> String {
        match identity {
            Identity::Research => {
                format!("{}/{} (+{})", self.token, env!("CARGO_PKG_VERSION"), self.contact)
            }
            Identity::Browser => self.codebook.request.browser_user_agent.clone(),
        }
    }
}
