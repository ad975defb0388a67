//! The refusal check: after a refused robots.txt, a site is left alone unless its home page is
//! served.

use wmrw_shared::visit::{Reachability, RefusalCheck, Stop, Visit};

use super::Answer;
use crate::plan::Conduct;

/// How robots.txt was refused, until the home page has been tried.
#[derive(Default)]
pub(super) struct Refusal(Option<Reachability>);

impl Refusal {
    pub(super) fn of(robots: &Answer, conduct: &Conduct) -> Self {
        Self(Some(robots.reachability(conduct)).filter(|code| code.is_refusal()))
    }

    pub(super) fn awaits_home(&self) -> bool {
        self.0.is_some()
    }

    /// Ends the check, if there is one. `home` is `None` when the home page was not requested.
    pub(super) fn settle(&mut self, home: Option<&Answer>, conduct: &Conduct, visit: &mut Visit) {
        let Some(robots) = self.0.take() else { return };
        let home = home.map_or(Reachability::NotFetched, |home| home.reachability(conduct));
        visit.refusal_check = Some(RefusalCheck { robots, home });
        if home != Reachability::Ok {
            visit.stop = Some(Stop::EdgeRefused);
        }
    }
}
