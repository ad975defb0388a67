//! The services in front of the demo sites, and how they turn a crawler away.

use super::Draft;
use crate::{Host, Reply};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Front {
    Cloudflare,
    Akamai,
    Amazon,
    Fastly,
    Vercel,
    Origin,
}

impl Front {
    pub(super) fn draw(draft: &mut Draft) -> Self {
        let large = [Self::Akamai, Self::Amazon, Self::Fastly];
        if draft.chance_by_rank([40, 24, 10, 4]) {
            large[draft.random.usize(..large.len())]
        } else if draft.chance(48) {
            Self::Cloudflare
        } else if draft.chance(12) {
            Self::Vercel
        } else {
            Self::Origin
        }
    }

    /// Stamps the host's replies, and perhaps refuses every client or all but browsers.
    pub(super) fn cover(self, draft: &mut Draft, host: Host) -> Host {
        let refuses = draft.chance(if self == Self::Origin { 5 } else { 20 });
        let lets_browsers_in = draft.chance(60);
        let shows_robots = draft.chance(25);
        let refusal = self.refusal(draft.chance(65));
        host.behind(move |request, reply| {
            let let_in = !refuses
                || (lets_browsers_in && request.is_browser())
                || (shows_robots && request.path == "/robots.txt");
            self.stamp(if let_in { reply } else { refusal.clone() })
        })
    }

    fn stamp(self, reply: Reply) -> Reply {
        let headers: &[_] = match self {
            Self::Cloudflare => &[
                ("Server", "cloudflare"),
                ("CF-RAY", "9c41d07be5a2f310-FRA"),
                ("Set-Cookie", "__cf_bm=demo; Path=/; HttpOnly"),
            ],
            Self::Akamai => &[("Server", "AkamaiGHost"), ("Set-Cookie", "ak_bmsc=demo")],
            Self::Amazon => &[("Server", "CloudFront"), ("X-Amz-Cf-Id", "demo")],
            Self::Fastly => &[("X-Served-By", "cache-fra-1"), ("X-Cache", "HIT")],
            Self::Vercel => &[("Server", "Vercel"), ("X-Vercel-Id", "fra1::demo")],
            Self::Origin => &[("Server", "nginx")],
        };
        (headers.iter()).fold(reply, |reply, (name, value)| reply.header(name, value))
    }

    fn refusal(self, challenges: bool) -> Reply {
        let page = |title: &str, text: &str| {
            let head = format!("<!DOCTYPE html><html><head><title>{title}</title></head>");
            Reply::html(format!("{head}<body>{text}</body></html>")).with_status(403)
        };
        match self {
            Self::Cloudflare if challenges => {
                page("Just a moment...", "").header("cf-mitigated", "challenge")
            }
            Self::Cloudflare => page("Attention Required! | Cloudflare", "You have been blocked"),
            Self::Akamai => page("Access Denied", "Reference #18.5f3a1c17.1790000000.2b9e"),
            Self::Amazon => page("ERROR: The request could not be satisfied", "Request blocked."),
            Self::Vercel => page("Vercel Security Checkpoint", "")
                .with_status(429)
                .header("x-vercel-mitigated", "challenge"),
            // An invented vendor, for trying out a new signature.
            Self::Origin if challenges => page("Request stopped", "Protected by Moat Firewall"),
            Self::Fastly | Self::Origin => page("403 Forbidden", "Forbidden"),
        }
    }
}
