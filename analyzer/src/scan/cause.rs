//! Why points were lost, where that calls for other advice than the criterion's own.

use wmrw_shared::model::probe_id::{HOME_HTML, ROBOTS_TXT};
use wmrw_shared::model::visit::FailureClass;

#[derive(Clone, Copy)]
pub(super) enum Cause {
    /// A challenge or block page.
    Wall,
    CookieGate,
    /// A 4xx that does not say "not there".
    Refused,
    ServerError,
    /// The robots.txt of the sitemap's or the documentation's host fails.
    OtherRobotsTxt,
    NoHead,
    RateLimited,
    Disallowed,
    Declined,
    Failure(FailureClass),
    Undecodable,
    BrokenRedirect,
    LongRedirects,
    OtherSite,
    /// A file that a redirect takes to another path.
    OtherPath,
    TooLong,
    NoHomePage,
    Banner,
    /// The sitemap that robots.txt names is not there.
    DeadSitemapLine,
    /// Nothing that the owner could change.
    Ours,
}

impl Cause {
    /// The title of its fix at `probe`, and what to do.
    pub(super) fn remedy(self, probe: &str) -> Option<(&'static str, &'static str)> {
        let is_a_file = !matches!(probe, HOME_HTML | ROBOTS_TXT);
        Some(match self {
            Self::Refused if is_a_file => (
                "Say which files are there",
                "Let crawlers read the files that you publish, and answer 404 for those that you \
                 do not have. Object stores often answer 403 for a missing file.",
            ),
            Self::Refused if probe == ROBOTS_TXT => (
                "Let crawlers read robots.txt",
                "Serve robots.txt to every client, or answer 404 if you have none.",
            ),
            Self::Wall | Self::Refused => (
                "Let crawlers in",
                "Serve your public pages and files to crawlers that name themselves, without a \
                 login or a challenge: look at the bot rules of your CDN or firewall.",
            ),
            Self::CookieGate => (
                "Serve pages without a cookie",
                "Answer the first request, and do not redirect until a cookie comes back: most \
                 agents keep none.",
            ),
            Self::ServerError if probe == ROBOTS_TXT => (
                "Mend the error at robots.txt",
                "Look for the error in your server's log. Until robots.txt answers 200 or 404, \
                 crawlers take the whole site as closed.",
            ),
            Self::ServerError => (
                "Mend the server's error",
                "Look for the error in your server's log. A path that does not exist should \
                 answer 404.",
            ),
            Self::OtherRobotsTxt => (
                "Mend that host's robots.txt",
                "Until its robots.txt answers 200 or 404, crawlers take that whole host as closed.",
            ),
            Self::NoHead => {
                ("Answer HEAD requests", "Answer HEAD as you answer GET, without the body.")
            }
            Self::RateLimited => (
                "Allow a few requests in a row",
                "Raise the rate limit, so that a client may send a dozen requests seconds apart.",
            ),
            Self::Disallowed => (
                "Allow what is meant for agents",
                "If agents are meant to read this, allow its path in that host's robots.txt.",
            ),
            Self::Declined => (
                "Allow the scan",
                "If you want a grade, allow this crawler in robots.txt. Otherwise there is \
                 nothing to do.",
            ),
            Self::Failure(class) => of_failure(class),
            Self::Undecodable => (
                "Mend the content encoding",
                "Send each body in the coding that its Content-Encoding header names.",
            ),
            Self::BrokenRedirect => {
                ("Mend the redirect", "Let the redirect end at an address that answers.")
            }
            Self::LongRedirects => (
                "Shorten the redirects",
                "Lead to each file in one step at most. Every redirect costs a request.",
            ),
            Self::OtherSite if probe == HOME_HTML => (
                "Scan the site that serves the pages",
                "If the site has moved, scan its new domain. If this is a consent or login page, \
                 serve the home page without it.",
            ),
            Self::OtherSite => (
                "Serve the file on your own site",
                "Agents may follow to another site, but a scan gives points only for what your \
                 own hosts serve.",
            ),
            Self::OtherPath => (
                "Serve the file under its own path",
                "If you have this file, serve it where agents ask for it. If not, publish it, or \
                 answer 404.",
            ),
            Self::TooLong => (
                "Make it smaller",
                "Move inline scripts, styles and data into files of their own: agents read only \
                 the start of a long answer.",
            ),
            Self::NoHomePage => {
                ("Serve a home page", "Answer / on this domain with status 200 and an HTML page.")
            }
            Self::Banner => (
                "Open llms.txt with its heading",
                "Put “# Your name” on the very first line. If a plugin writes a sentence above it, \
                 move that below the heading, or turn it off.",
            ),
            Self::DeadSitemapLine => (
                "Mend the Sitemap line",
                "Let the first Sitemap line of robots.txt name a sitemap that is there.",
            ),
            Self::Ours => return None,
        })
    }
}

fn of_failure(class: FailureClass) -> (&'static str, &'static str) {
    match class {
        FailureClass::DnsError => {
            ("Make the name resolve", "Check the name's spelling, and its records in the DNS.")
        }
        FailureClass::BlockedAddress => (
            "Give the name a public address",
            "Agents cannot reach a private address. To scan a site on your own network, pass \
             --allow-net to the fetcher.",
        ),
        FailureClass::TlsError => {
            ("Mend HTTPS", "Serve a certificate that is valid for this name, with its whole chain.")
        }
        FailureClass::Timeout | FailureClass::ConnectError | FailureClass::ProtocolError => (
            "Keep the server answering",
            "Check that the server takes connections, and finishes each answer within seconds.",
        ),
    }
}
