//! The rules that a crawler meets on its way to the home page. `/` may redirect to another path,
//! or to a host with a robots.txt of its own.

use url::{Position, Url};
use wmrw_shared::model::probe_id::{HOME_HTML, ROBOTS_TXT};
use wmrw_shared::model::visit::{Reachability, RedirectStop, Request};

use super::cause::Cause;
use super::observed::{Found, NoFile, Observations};
use crate::read::observation::Observation;

/// An address that the home page redirects to.
pub(super) struct Waypoint<'a> {
    /// With its query.
    pub path: String,
    /// `None` if the origin's robots.txt is its host's too.
    pub rules: Option<HostRules<'a>>,
}

pub(super) struct HostRules<'a> {
    pub host: String,
    /// `None` if it has none that a crawler would read.
    pub robots_txt: Option<&'a Observation<'a>>,
}

impl Observations<'_> {
    /// Fails if a robots.txt on the way could not be read.
    pub(super) fn way_home(&self) -> Found<Vec<Waypoint<'_>>> {
        let Some(fetch) = self.visit.request(HOME_HTML).and_then(Request::fetch) else {
            return Ok(Vec::new());
        };
        let is_barred = fetch.redirect_stop == Some(RedirectStop::Disallowed);
        let barred = fetch.not_followed.iter().filter(|_| is_barred);
        let urls = fetch.hops.iter().map(|hop| &hop.url).chain(barred);
        urls.filter_map(|url| Url::parse(url).ok()).map(|url| self.waypoint(&url)).collect()
    }

    fn waypoint(&self, url: &Url) -> Found<Waypoint<'_>> {
        let path = url[Position::BeforePath..Position::AfterQuery].to_owned();
        let is_its_own = |(request, _): &&(&Request, _)| {
            let asked = request.url.as_deref().and_then(|it| Url::parse(it).ok());
            asked.is_some_and(|it| it.host() == url.host())
        };
        let Some((_, seen)) = self.host_rules.iter().find(is_its_own) else {
            return Ok(Waypoint { path, rules: None });
        };
        let Some(seen) = seen.as_ref().filter(|it| it.response.status < 500) else {
            let predicate = "could not be read at the host that serves the home page";
            return Err(NoFile::unknown(ROBOTS_TXT, predicate, Cause::ServerError));
        };
        let host = url.host_str().unwrap_or_default().to_owned();
        let robots_txt = (seen.reachability == Reachability::Ok).then_some(seen);
        Ok(Waypoint { path, rules: Some(HostRules { host, robots_txt }) })
    }
}
