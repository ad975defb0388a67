//! Where redirects have shown a scanned site to be, so that its budget is not spent on them again.

use url::{Origin, Position, Url};
use wmrw_shared::input::domain;
use wmrw_shared::model::probe_id::{DOCS, DOCS_ROBOTS_TXT, HOME_HTML, ROBOTS_TXT, SITEMAP};
use wmrw_shared::model::scan::Probe;
use wmrw_shared::model::visit::{Request, Visit};

use super::{at_origin, host_of};

#[derive(Default)]
pub(super) struct ScanOrigin {
    /// The last answer under the site's own name, with or without `www`.
    own: Option<Url>,
    /// The same, for a file. Some sites redirect only their pages.
    own_file: Option<Url>,
    /// Another host of the site that served robots.txt. It may serve nothing else.
    robots_origin: Option<Origin>,
    /// An answer from that host to a second request.
    other: Option<Url>,
}

impl ScanOrigin {
    pub(super) fn shown_by(visit: &Visit) -> Self {
        let mut shown = Self::default();
        for request in &visit.requests {
            if shown.is_origin_of(request) {
                shown.notice(request, &visit.site.domain);
            }
        }
        shown
    }

    /// A URL at the origin that `probe` goes to. A host of static files has no home page, so only
    /// the site's own redirect may lead there for it.
    pub(super) fn of(&self, probe: &Probe) -> Option<&Url> {
        self.other.as_ref().filter(|_| probe.id != HOME_HTML).or(self.own.as_ref())
    }

    /// A URL that the site named, without the detour that its redirects have shown: from the host
    /// that we began at to its twin with or without `www`, or from HTTP to HTTPS.
    pub(super) fn moved(&self, named: &Url, visit: &Visit) -> Url {
        let first = at_origin(visit, "/");
        let is_ours = self.own_file.iter().chain(&first).any(|url| host_of(url) == host_of(named));
        let is_as_safe = |own: &&Url| own.scheme() == "https" || named.scheme() == "http";
        let own =
            self.own_file.as_ref().filter(is_as_safe).filter(|_| is_ours && named.port().is_none());
        let rest = &named[Position::BeforePath..];
        own.and_then(|own| Url::parse(&format!("{}{rest}", &own[..Position::BeforePath])).ok())
            .unwrap_or_else(|| named.clone())
    }

    /// A request to a host that the site only named shows nothing of where the site is.
    fn is_origin_of(&self, request: &Request) -> bool {
        let asked = request.url.as_deref().and_then(|url| Url::parse(url).ok());
        let is_known =
            |asked: Url| self.own.iter().chain(&self.other).any(|it| it.origin() == asked.origin());
        match request.id.as_str() {
            DOCS_ROBOTS_TXT | DOCS => false,
            SITEMAP => asked.is_some_and(is_known),
            _ => true,
        }
    }

    fn notice(&mut self, request: &Request, domain: &str) {
        let Some(fetch) = request.fetch() else { return };
        let answered = fetch.hops.iter().filter(|hop| hop.status.is_some());
        let urls: Vec<_> = answered.filter_map(|hop| Url::parse(&hop.url).ok()).collect();
        let Some(last) = urls.last() else { return };

        let is_own = |url: &Url| {
            let host = host_of(url);
            host.strip_prefix("www.").unwrap_or(host) == domain
        };
        if let Some(url) = urls.iter().rfind(|url| is_own(url)) {
            self.own = Some(url.clone());
            if request.id != HOME_HTML {
                self.own_file = Some(url.clone());
            }
        }
        if is_own(last) {
            (self.robots_origin, self.other) = (None, None);
        } else if request.id == ROBOTS_TXT {
            self.robots_origin = domain::same_site(host_of(last), domain).then(|| last.origin());
        } else if self.robots_origin == Some(last.origin()) {
            self.other = Some(last.clone());
        }
    }
}
