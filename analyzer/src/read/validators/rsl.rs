//! Really Simple Licensing documents.

use quick_xml::events::BytesStart;
use quick_xml::name::QName;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wmrw_shared::codebook::Codebook;

use super::bounds::{keep, kept};
use super::needs::Needs;
use super::rsl_training::{self, Content, Licence};
use super::xml::{Node, XmlError, XmlReader, not_well_formed};
use super::{File, Finding};

const NAMESPACE: &str = "https://rslstandard.org/rsl";

const ELEMENTS: [&str; 16] = [
    "rsl",
    "content",
    "license",
    "permits",
    "prohibits",
    "payment",
    "standard",
    "custom",
    "amount",
    "accepts",
    "legal",
    "reporting",
    "alternate",
    "schema",
    "copyright",
    "terms",
];
const USAGES: [&str; 6] = ["all", "ai-all", "ai-train", "ai-input", "ai-index", "search"];
const USERS: [&str; 5] = ["commercial", "non-commercial", "education", "government", "personal"];
const PAYMENTS: [&str; 8] =
    ["purchase", "subscription", "training", "crawl", "use", "contribution", "attribution", "free"];

/// The checks of an RSL document.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct RslChecks {
    /// Its `content` elements.
    pub contents: usize,
    /// What any of its licences permits.
    pub permits: Terms,
    /// What any of its licences prohibits.
    pub prohibits: Terms,
    /// The types of its payments.
    pub payment_types: Vec<String>,
    /// A `content` names a licence server.
    pub has_server: bool,
    /// It has the comma lists or the `inference` payment of version 0.9.
    pub draft_syntax: bool,
    /// Elements in the RSL namespace that RSL does not define.
    pub unknown_elements: Vec<String>,
    /// Tokens outside its vocabularies.
    pub unknown_tokens: Vec<String>,
    /// The media type is the one that the specification names.
    pub media_type_matches: Option<bool>,
}

/// The tokens of `permits` or `prohibits` elements, by their `type`.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Terms {
    /// Uses, such as `ai-train`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub usage: Vec<String>,
    /// Users, such as `commercial`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub user: Vec<String>,
    /// Countries.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub geo: Vec<String>,
}

pub(super) fn judge(
    text: &str,
    file: &File,
    _: &Codebook,
    finding: &mut Finding,
) -> Option<RslChecks> {
    let (mut reader, mut document) = (XmlReader::new(text), Document::default());
    let outcome = document.read(&mut reader);
    finding.present = reader.root() == Some("rsl");
    let error = outcome.err().filter(|_| !(file.truncated && finding.present));
    if !finding.present {
        document.needs.missing("the root element rsl");
    } else if document.checks.contents == 0 {
        document.needs.missing("content");
    }
    document.needs.decide(finding);
    finding.valid &= error.is_none();
    finding.checks.parse_error = error.map(not_well_formed);
    let media_type_matches = file.media_type_is("application/rsl+xml");
    finding.present.then_some(RslChecks { media_type_matches, ..document.checks })
}

/// Whether a valid document, linked from the robots.txt of `domain`, allows AI training on all of it.
pub(crate) fn rsl_allows_training(text: &str, domain: &str) -> Option<bool> {
    let mut document = Document::default();
    document.read(&mut XmlReader::new(text)).ok()?;
    rsl_training::allows(&document.contents, domain)
}

/// An element that has not been closed yet.
enum Open {
    Root,
    Content,
    License,
    Terms { permits: bool, kind: String, text: String },
    Other,
}

#[derive(Default)]
struct Document {
    open: Vec<Open>,
    /// The root's namespace. A document in the wrong one is not valid, but is still described.
    namespace: Option<String>,
    needs: Needs,
    checks: RslChecks,
    contents: Vec<Content>,
}

impl Document {
    fn read(&mut self, reader: &mut XmlReader) -> Result<(), XmlError> {
        while reader.root().is_none_or(|root| root == "rsl")
            && let Some(node) = reader.next()?
        {
            match (node, self.open.last_mut()) {
                (Node::Start(element), _) => self.start(&element, reader.namespace(&element)),
                (Node::End, _) => self.end(),
                (Node::Text(more), Some(Open::Terms { text, .. })) => text.push_str(&more),
                (Node::Text(_), _) => {}
            }
        }
        reader.finish()
    }

    fn start(&mut self, element: &BytesStart, namespace: Option<&str>) {
        let open = if self.open.is_empty() {
            match namespace {
                Some(NAMESPACE) => {}
                Some(_) => self.needs.malformed("the RSL namespace"),
                None => self.needs.missing("the RSL namespace"),
            }
            self.namespace = namespace.map(kept);
            Open::Root
        } else if namespace == self.namespace.as_deref() {
            self.child(element.local_name().into_inner(), element)
        } else {
            Open::Other
        };
        self.open.push(open);
    }

    fn child(&mut self, name: &str, element: &BytesStart) -> Open {
        let attribute = |name| {
            let mut attributes = element.attributes().flatten();
            attributes.find(|attribute| attribute.key == QName(name)).map(|found| found.value)
        };
        match (self.open.last_mut(), name) {
            (Some(Open::Root), "content") => {
                if attribute("url").is_none() {
                    self.needs.missing(format_args!("content[{}].url", self.checks.contents));
                }
                self.checks.contents += 1;
                let has_server = attribute("server").is_some_and(|url| !url.is_empty());
                self.checks.has_server |= has_server;
                let url = attribute("url").unwrap_or_default().into_owned();
                self.contents.push(Content { url, has_server, licences: Vec::new() });
                return Open::Content;
            }
            (Some(Open::Content), "license") => {
                if let Some(content) = self.contents.last_mut() {
                    content.licences.push(Licence::default());
                }
                return Open::License;
            }
            (Some(Open::License), "permits" | "prohibits") => {
                let kind = attribute("type").unwrap_or_default().into_owned();
                return Open::Terms { permits: name == "permits", kind, text: String::new() };
            }
            (Some(Open::License), "payment") => {
                let kind = attribute("type");
                if let Some(licence) = self.licence() {
                    licence.has_conditions |=
                        !matches!(kind.as_deref(), Some("free" | "attribution"));
                }
                kind.inspect(|kind| self.payment(kind));
            }
            _ if ELEMENTS.contains(&name) => {}
            _ => keep(&mut self.checks.unknown_elements, name),
        }
        Open::Other
    }

    /// The latest one.
    fn licence(&mut self) -> Option<&mut Licence> {
        self.contents.last_mut()?.licences.last_mut()
    }

    fn payment(&mut self, kind: &str) {
        keep(&mut self.checks.payment_types, kind);
        if kind == "inference" {
            self.checks.draft_syntax = true;
        } else if !PAYMENTS.contains(&kind) && !kind.contains(':') {
            keep(&mut self.checks.unknown_tokens, kind);
        }
    }

    fn end(&mut self) {
        match self.open.pop() {
            Some(Open::Content) if self.licence().is_none() => {
                self.needs.missing(format_args!("content[{}].license", self.checks.contents - 1));
            }
            Some(Open::Terms { permits, kind, text }) => self.terms(permits, &kind, &text),
            _ => {}
        }
    }

    fn terms(&mut self, permits: bool, kind: &str, text: &str) {
        self.checks.draft_syntax |= text.contains(',');
        let tokens = text.split(|c: char| c == ',' || c.is_whitespace());
        // A token with a prefix belongs to an extension.
        for token in tokens.filter(|token| !token.is_empty() && !token.contains(':')) {
            if let Some(licence) = self.licence() {
                licence.add(permits, kind, token);
            }
            let terms = if permits { &mut self.checks.permits } else { &mut self.checks.prohibits };
            let is_country = token.len() == 2 && token.bytes().all(|b| b.is_ascii_uppercase());
            let list = match kind {
                "usage" if USAGES.contains(&token) => &mut terms.usage,
                "user" if USERS.contains(&token) => &mut terms.user,
                "geo" if is_country => &mut terms.geo,
                _ => &mut self.checks.unknown_tokens,
            };
            keep(list, token);
        }
    }
}
