//! What a site's answers have shown so far. It holds no body.

use std::time::Duration;

use url::Url;
use wmrw_shared::http::classify::{Served, Wall, wording};
use wmrw_shared::input::domain;
use wmrw_shared::model::probe_id::{HOME_HTML, LLMS_TXT, ROBOTS_TXT, ROBOTS_TXT_BROWSER};
use wmrw_shared::model::profile::Profile;
use wmrw_shared::model::visit::{Hop, Identity, OwnPolicy, Reachability, Readings, RedirectStop};
use wmrw_shared::robots::{self, Judgement};

use super::own_policy::Policy;
use super::{Ask, Crawler, FetchResult, ROBOTS_PATH, SkipCause, host_of, requestable};

/// Hosts whose robots.txt one visit reads beside its probes. A redirect to more is not followed.
pub(crate) const MAX_HOSTS: usize = 10;

#[derive(Default)]
pub(crate) struct Findings {
    /// The origin's robots.txt, as the research identity got it.
    pub(super) robots: Option<RobotsTxt>,
    /// What the browser identity got for it.
    browser: Option<Served>,
    /// Every host whose rules are known, the origin's among them.
    hosts: Vec<HostRules>,
    /// How the home page was served, where a decision rests on that.
    pub(super) home: Option<Reachability>,
    /// Whether the home page was the page that we got in place of robots.txt.
    pub(super) is_home_walled: bool,
    /// Scan: the documentation host that the site has named, after its place in the codebook's list.
    pub(super) docs: Option<(usize, String)>,
    /// Scan: the first sitemap on the site that a robots.txt on the way has named.
    pub(super) sitemap: Option<Url>,
    pub(super) is_rate_limited: bool,
}

pub(super) struct RobotsTxt {
    pub(super) policy: Policy,
    pub(super) reachability: Reachability,
    /// Where its redirects ended.
    pub(super) final_url: Option<Url>,
    readings: Readings,
    served: Option<Served>,
    /// If it was a page.
    wording: Option<[u8; 32]>,
}

struct HostRules {
    /// Its robots.txt.
    url: Url,
    policy: Policy,
    /// The failed attempt, if the host could not be connected to.
    unconnected: Option<Hop>,
}

/// What a host's own robots.txt says of a URL.
pub(crate) enum Access<'a> {
    Unread,
    Open,
    Barred(SkipCause),
    /// A host of the site could not be connected to, by this attempt.
    Unconnected(&'a Hop),
}

impl Findings {
    /// Takes in what a request to the site `domain` brought.
    pub(crate) fn take_in(
        &mut self,
        ask: &Ask,
        result: FetchResult,
        crawler: &Crawler,
        domain: &str,
    ) {
        self.is_rate_limited |= result.rate_limited;
        if ask.is_for_rules && ask.identity == Identity::Research {
            if crawler.profile == Profile::Scan && self.sitemap.is_none() {
                self.sitemap = own_sitemap(&result, crawler, domain);
            }
            return self.read_rules(ask, result, crawler);
        }
        if ask.id == ROBOTS_TXT_BROWSER {
            self.browser = result.served(crawler);
        }
        let is_home = ask.id == HOME_HTML;
        let may_name_docs = crawler.profile == Profile::Scan && (is_home || ask.id == LLMS_TXT);
        if !(may_name_docs || (is_home && self.refusal().is_some())) {
            return;
        }
        let reachability = result.reachability(crawler);
        if is_home {
            self.home = Some(reachability);
            let home = result.body(crawler).map(|body| wording(&body.bytes));
            self.is_home_walled = self.wall() == Some(Wall::Page)
                && self.robots.as_ref().is_some_and(|robots| robots.wording == home);
        }
        // Only the site's own content counts: an error page may name any host.
        if may_name_docs && reachability == Reachability::Ok {
            let body = result.body(crawler);
            let named = body.and_then(|body| crawler.codebook.scan.docs_host(&body.bytes, domain));
            self.docs = self.docs.take().into_iter().chain(named).min();
        }
    }

    fn read_rules(&mut self, ask: &Ask, result: FetchResult, crawler: &Crawler) {
        let policy = Policy::of(&result, crawler);
        if ask.id == ROBOTS_TXT {
            let served = result.served(crawler);
            let page =
                served.filter(|served| !served.is_robots_txt).and_then(|_| result.body(crawler));
            self.robots = Some(RobotsTxt {
                served,
                wording: page.map(|page| wording(&page.bytes)),
                policy: policy.clone(),
                reachability: result.reachability(crawler),
                final_url: result.urls.last().cloned(),
                readings: result.readings,
            });
        }
        if result.redirect_stop == Some(RedirectStop::BudgetSpent) {
            return;
        }
        // Each robots.txt on the way has the rules at which the redirects ended.
        let is_robots_txt = |url: &&Url| url.path() == ROBOTS_PATH && url.query().is_none();
        let unconnected = result.unconnected.filter(|_| result.urls.len() == 1);
        for url in result.urls.iter().filter(is_robots_txt) {
            if self.rules_at(url).is_none() {
                let (url, policy, unconnected) = (url.clone(), policy.clone(), unconnected.clone());
                self.hosts.push(HostRules { url, policy, unconnected });
            }
        }
    }

    /// Makes every host's robots.txt unread. What the origin's forbade stays forbidden.
    pub(crate) fn forget_rules(&mut self) {
        self.hosts.clear();
    }

    /// The scheme does not count: most hosts have one robots.txt, and many redirect between the two.
    fn rules_at(&self, url: &Url) -> Option<&HostRules> {
        let is_there = |known: &Url| host_of(known) == host_of(url) && known.port() == url.port();
        // But one port that takes no connection says nothing of the other.
        let holds =
            |host: &HostRules| host.unconnected.is_none() || host.url.scheme() == url.scheme();
        self.hosts.iter().find(|host| is_there(&host.url) && holds(host))
    }

    pub(super) fn policy_at(&self, url: &Url) -> Option<&Policy> {
        self.rules_at(url).map(|host| &host.policy)
    }

    pub(crate) fn access(&self, url: &Url, crawler: &Crawler, domain: &str) -> Access<'_> {
        let Some(HostRules { policy, unconnected, .. }) = self.rules_at(url) else {
            return Access::Unread;
        };
        match (unconnected, policy.stop(crawler)) {
            (Some(hop), _) if domain::same_site(host_of(url), domain) => Access::Unconnected(hop),
            (_, Some(stop)) => Access::Barred(SkipCause::Reason(stop.into())),
            _ => policy
                .forbids(url)
                .map_or(Access::Open, |rule| Access::Barred(SkipCause::Rule(rule))),
        }
    }

    /// The origin's rule against `url`, on whichever host that is.
    pub(crate) fn origin_forbids(&self, url: &Url) -> Option<Judgement> {
        self.robots.as_ref()?.policy.forbids(url)
    }

    /// The `Crawl-delay` before a request to `url`. A site's hosts are often one server, so the
    /// origin's holds at all of them.
    pub(crate) fn crawl_delay(&self, url: &Url, crawler: &Crawler, domain: &str) -> Duration {
        let delay = |policy: &Policy| policy.honoured_delay(crawler);
        let origin = self.robots.as_ref().map(|robots| delay(&robots.policy));
        let origin = origin.filter(|it| !it.is_zero() && domain::same_site(host_of(url), domain));
        origin.max(self.policy_at(url).map(delay)).unwrap_or_default()
    }

    /// How the origin's robots.txt was refused, if it was.
    pub(super) fn refusal(&self) -> Option<Reachability> {
        let code = self.robots.as_ref()?.reachability;
        (code.is_refusal() || self.wall().is_some()).then_some(code)
    }

    fn wall(&self) -> Option<Wall> {
        Wall::between(self.browser?, self.robots.as_ref()?.served?)
    }

    /// How the crawler has read the origin's robots.txt, once it has.
    pub(crate) fn own_policy(&self) -> Option<OwnPolicy> {
        self.robots.as_ref().map(|robots| robots.policy.as_recorded(robots.readings))
    }
}

fn own_sitemap(robots_txt: &FetchResult, crawler: &Crawler, domain: &str) -> Option<Url> {
    let is_served = robots_txt.reachability(crawler) == Reachability::Ok;
    let body = robots_txt.body(crawler).filter(|_| is_served)?;
    let named = robots::sitemaps(&body.bytes, robots_txt.urls.first()?);
    named.filter(|sitemap| sitemap.is_on(domain)).find_map(|sitemap| requestable(sitemap.url))
}
