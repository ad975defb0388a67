//! What both binaries know of a scan: its probes, and how its files are named.

use std::borrow::Cow;

use crate::base::hash::sha256_hex;
use crate::model::probe_id::{
    AGENTS_MD, DOCS, DOCS_ROBOTS_TXT, HOME_HTML, LLMS_FULL_TXT, LLMS_TXT,
};
use crate::model::probe_id::{OPENAPI_JSON, OPENAPI_YAML, ROBOTS_TXT, SITEMAP};
use crate::model::visit::Method;

/// The format of a snapshot.
pub const SNAPSHOT_FORMAT: &str = "wmrw-scan/2";
/// That of the old method, whose score was a share of the points that could be judged.
pub const OLD_SNAPSHOT_FORMAT: &str = "wmrw-scan/1";

/// The most that a snapshot keeps of one response: its excerpt and all quotes from it together.
pub const EXCERPT_BYTES: usize = 2048;

/// One request of a scan.
#[derive(Debug, serde::Serialize)]
pub struct Probe {
    /// Its name in visits and snapshots.
    pub id: &'static str,
    /// The HTTP method.
    pub method: Method,
    /// The path.
    pub path: &'static str,
    /// Why it is sent, for the owner of a site.
    pub purpose: &'static str,
}

impl Probe {
    /// Whether it goes to the documentation host, and only when the site names one.
    pub fn is_for_docs(&self) -> bool {
        matches!(self.id, DOCS_ROBOTS_TXT | DOCS)
    }
}

const fn get(id: &'static str, path: &'static str, purpose: &'static str) -> Probe {
    Probe { id, method: Method::Get, path, purpose }
}

const fn head(id: &'static str, path: &'static str, purpose: &'static str) -> Probe {
    Probe { id, method: Method::Head, path, purpose }
}

/// The probes, in the order in which they are sent.
pub static PROBES: [Probe; 10] = [
    get(ROBOTS_TXT, "/robots.txt", "the rules for us and for AI agents, and the sitemap's address"),
    get(LLMS_TXT, "/llms.txt", "the site's guide for language models"),
    head(LLMS_FULL_TXT, "/llms-full.txt", "whether the full text is offered"),
    get(HOME_HTML, "/", "the home page's markup and text"),
    get(SITEMAP, "/sitemap.xml", "the sitemap, unless robots.txt names another on the site"),
    get(AGENTS_MD, "/agents.md", "instructions for agents"),
    head(OPENAPI_JSON, "/.well-known/openapi.json", "whether an API is described in JSON"),
    head(OPENAPI_YAML, "/.well-known/openapi.yaml", "whether an API is described in YAML"),
    get(DOCS_ROBOTS_TXT, "/robots.txt", "the documentation host's own rules"),
    get(DOCS, "/", "the documentation's front page"),
];

/// The name of a usable domain's snapshot and page, without the extension.
///
/// It is the domain, unless that is too long for a file name.
pub fn file_stem(domain: &str) -> Cow<'_, str> {
    const LONGEST: usize = 255 - ".json".len();
    if domain.len() <= LONGEST {
        return domain.into();
    }
    let tail = &domain[domain.ceil_char_boundary(domain.len() - 200)..];
    format!("{}_{tail}", &sha256_hex(domain.as_bytes())[..32]).into()
}
