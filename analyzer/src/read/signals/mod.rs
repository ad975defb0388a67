//! What a home page says in its headers and in its markup.

mod header_signals;
mod home_signals;
mod links;
mod page_rules;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::header_signals::header_signals;
pub use self::home_signals::{home_signals, home_signals_with};
pub(crate) use self::links::link_values;
use super::bounds;
use crate::read::robots::{ContentSignal, ContentUsage};

/// The signals in the response headers of a home page.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HeaderSignals {
    /// One entry per `Content-Signal` line.
    pub content_signal: Vec<ContentSignal>,
    /// One entry for all `Content-Usage` lines, which form one dictionary.
    pub content_usage: Vec<ContentUsage>,
    /// One entry per `X-Robots-Tag` line and crawler.
    pub x_robots_tag: Vec<XRobotsTag>,
    /// The sum of the entries that are not scoped to one crawler.
    pub robots: RobotsFlags,
    /// The `Link` values with a recorded relation.
    pub links: Vec<Link>,
    /// What those links amount to.
    pub link_flags: LinkFlags,
    /// `tdm-reservation` and `tdm-policy`.
    pub tdm: Tdm,
    /// `x-markdown-tokens`.
    pub markdown_tokens: Option<u64>,
    /// All `WWW-Authenticate` lines, joined.
    pub www_authenticate: Option<String>,
}

/// The rules that one `X-Robots-Tag` line gives one crawler, or all.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct XRobotsTag {
    /// The whole line.
    pub raw: String,
    /// The crawler's name in lower case, or `null` for all.
    pub bot: Option<String>,
    /// The rules, such as `noindex` and `max-snippet:20`.
    pub tokens: Vec<String>,
}

/// Page-level rules for all crawlers. A flag is `false` when unstated.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RobotsFlags {
    /// No AI use of the content.
    pub noai: bool,
    /// No AI use of the images.
    pub noimageai: bool,
    /// No cached copy.
    pub noarchive: bool,
    /// Bing's weaker form of `noarchive`.
    pub nocache: bool,
    /// `nosnippet` or `max-snippet:0`.
    pub nosnippet: bool,
    /// `noindex` or `none`.
    pub noindex: bool,
    /// `nofollow` or `none`.
    pub nofollow: bool,
    /// The smallest stated limit, or -1 when only "no limit" is stated.
    pub max_snippet: Option<i64>,
    /// `DisallowAITraining`.
    pub disallow_ai_training: bool,
    /// `AllowAITraining`.
    pub allow_ai_training: bool,
}

/// A link with one recorded relation. A link with two of them has two entries.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Link {
    /// Where it stood.
    pub tag: LinkTag,
    /// The relation.
    pub rel: Relation,
    /// The target as an absolute URL, or as written when it is no URL.
    pub href: String,
    /// The target's media type in lower case, without parameters.
    #[serde(rename = "type")]
    pub media_type: Option<String>,
}

/// Where a link stood.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum LinkTag {
    Header,
    Link,
    A,
    Area,
}

/// The link relations that are recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Relation {
    License,
    ApiCatalog,
    Describedby,
    Ard,
    AiCatalog,
    ServiceDesc,
    ServiceDoc,
    ServiceMeta,
    Status,
    Alternate,
}

/// What a page's links amount to, those beyond the recorded ones included.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LinkFlags {
    /// `license` with the type `application/rsl+xml`.
    pub rsl_license: bool,
    /// `license` of any type.
    pub any_license: bool,
    /// `api-catalog`.
    pub api_catalog: bool,
    /// `describedby` with a target named `llms.txt`.
    pub described_by_llms_txt: bool,
    /// `alternate` with the type `text/markdown`.
    pub markdown_alternate: bool,
    /// `ard`.
    pub ard: bool,
    /// `ai-catalog`.
    pub ai_catalog: bool,
    /// `service-desc`.
    pub service_desc: bool,
    /// `service-doc`.
    pub service_doc: bool,
}

/// A TDMRep statement. Of repeated values the first usable one counts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Tdm {
    /// 1 reserves text and data mining rights and 0 does not. Any other value counts as unset.
    #[schemars(range(max = 1))]
    pub reservation: Option<u8>,
    /// The policy's URL as written.
    pub policy: Option<String>,
}

/// The signals in the markup of a home page.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HomeSignals {
    /// The first `title`, with its white space collapsed.
    pub title: Option<String>,
    /// The root element's `lang`.
    pub html_lang: Option<String>,
    /// Each `<meta name="generator">`.
    pub generator: Vec<String>,
    /// Each `meta` element with rules for all crawlers or for one.
    pub meta_robots: Vec<MetaRobots>,
    /// The sum of the `<meta name="robots">` elements.
    pub robots: RobotsFlags,
    /// The `meta` elements `tdm-reservation` and `tdm-policy`.
    pub tdm: Tdm,
    /// The `link`, `a` and `area` elements with a recorded relation.
    pub links: Vec<Link>,
    /// What those links amount to.
    pub link_flags: LinkFlags,
    /// Each `<script type="application/rsl+xml">`.
    pub rsl_inline_scripts: Vec<InlineScript>,
    /// The `<script type="application/ld+json">` elements.
    pub json_ld: JsonLd,
    /// Elements with the attribute `data-nosnippet`.
    pub data_nosnippet_elements: u32,
    /// How many elements were looked at.
    pub counts: ElementCounts,
    /// The lists above that hold only their first entries.
    pub truncated_lists: Vec<HomeList>,
}

/// A `meta` element with rules for crawlers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MetaRobots {
    /// `robots` or a crawler's name, in lower case.
    pub name: String,
    /// The rules as written.
    pub content: String,
    /// The rules, such as `noindex` and `max-snippet:20`.
    pub tokens: Vec<String>,
}

/// A licence written into the page.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct InlineScript {
    /// Its length in UTF-8, without white space around it.
    pub bytes: usize,
    /// The licence. A long one is cut.
    pub text: String,
}

/// A page's JSON-LD.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct JsonLd {
    /// Script elements.
    pub blocks: u32,
    /// Those that are JSON.
    pub parsed: u32,
    /// The distinct `@type` values at any depth.
    pub types: Vec<String>,
}

/// The number of elements of each kind in the document.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ElementCounts {
    /// `meta` elements.
    pub meta: u32,
    /// `link` elements.
    pub link: u32,
    /// `script` elements.
    pub script: u32,
}

/// The lists in a home page's signals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum HomeList {
    Generator,
    MetaRobots,
    Links,
    RslInlineScripts,
    JsonLd,
}
