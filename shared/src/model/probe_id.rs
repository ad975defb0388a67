//! The ids of the probes that the code names. A probe has the same id in every profile.
//!
//! The study's full list is in the codebook, and the scan's in [`crate::model::scan`].

/// robots.txt, asked for by the research identity.
pub const ROBOTS_TXT: &str = "robots-txt";
/// robots.txt, asked for by the browser identity.
pub const ROBOTS_TXT_BROWSER: &str = "robots-txt-browser";
/// A robots.txt that is no probe, and is read for the crawler's conduct alone.
pub const HOST_ROBOTS_TXT: &str = "host-robots-txt";
/// The home page as HTML.
pub const HOME_HTML: &str = "home-html";
/// The home page as Markdown.
pub const HOME_MARKDOWN: &str = "home-markdown";
/// A random path at the root.
pub const CONTROL_ROOT: &str = "control-root";
/// A random path under `/.well-known/`.
pub const CONTROL_WELL_KNOWN: &str = "control-well-known";
/// `/llms.txt`.
pub const LLMS_TXT: &str = "llms-txt";
/// `/llms-full.txt`.
pub const LLMS_FULL_TXT: &str = "llms-full-txt";
/// `/.well-known/tdmrep.json`.
pub const TDMREP: &str = "tdmrep";
/// The ARD manifest.
pub const ARD: &str = "ard";
/// The AI catalog.
pub const AI_CATALOG: &str = "ai-catalog";
/// A licence that robots.txt links.
pub const RSL_LICENSE: &str = "rsl-license";
/// Scan: `/sitemap.xml`.
pub const SITEMAP: &str = "sitemap";
/// Scan: `/agents.md`.
pub const AGENTS_MD: &str = "agents-md";
/// Scan: `/.well-known/openapi.json`.
pub const OPENAPI_JSON: &str = "openapi-json";
/// Scan: `/.well-known/openapi.yaml`.
pub const OPENAPI_YAML: &str = "openapi-yaml";
/// Scan: robots.txt on the documentation host.
pub const DOCS_ROBOTS_TXT: &str = "docs-robots-txt";
/// Scan: the documentation host's front page.
pub const DOCS: &str = "docs";

/// The study's probes that the code names, so that no codebook can do without them. A probe that
/// a later release brings must not be added here: saved codebooks lack it.
pub(crate) const REQUIRED: [&str; 12] = [
    ROBOTS_TXT,
    ROBOTS_TXT_BROWSER,
    HOME_HTML,
    HOME_MARKDOWN,
    CONTROL_ROOT,
    CONTROL_WELL_KNOWN,
    LLMS_TXT,
    LLMS_FULL_TXT,
    TDMREP,
    ARD,
    AI_CATALOG,
    RSL_LICENSE,
];
