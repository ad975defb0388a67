//! Really Simple Licensing documents.

use quick_xml::Reader;
use quick_xml::escape::{resolve_xml_entity, unescape};
use quick_xml::events::{BytesRef, BytesStart, Event};
use quick_xml::name::{Namespace, NamespaceResolver, QName, ResolveResult};

use super::bounds::{keep, kept};
use super::needs::Needs;
use super::{File, Finding, Terms};

const NAMESPACE: &str = "https://rslstandard.org/rsl";
/// RSL's own elements go five deep.
const MAX_DEPTH: usize = 128;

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

pub(super) fn judge(file: &File, text: &str, finding: &mut Finding) {
    let mut document = Document::default();
    let error = document.read(text).err().filter(|_| !(file.truncated && document.is_rsl));
    finding.present = document.is_rsl;
    if !document.is_rsl {
        document.needs.missing("the root element rsl");
    } else if document.contents == 0 {
        document.needs.missing("content");
    }
    document.needs.decide(finding);
    finding.valid &= error.is_none();
    let checks = &mut finding.checks;
    checks.parse_error = error.map(|error| kept(&format!("not well-formed XML: {error}")));
    if !document.is_rsl {
        return;
    }
    checks.contents = Some(document.contents);
    checks.permits = Some(document.permits);
    checks.prohibits = Some(document.prohibits);
    checks.payment_types = Some(document.payment_types);
    checks.has_server = Some(document.has_server);
    checks.draft_syntax = Some(document.draft_syntax);
    checks.unknown_elements = Some(document.unknown_elements);
    checks.unknown_tokens = Some(document.unknown_tokens);
    checks.media_type_matches = file.media_type_is("application/rsl+xml");
}

/// An element that has not been closed yet.
enum Open {
    Root,
    Content { has_license: bool },
    License,
    Terms { permits: bool, kind: String, text: String },
    Other,
}

#[derive(Default)]
struct Document {
    open: Vec<Open>,
    namespaces: NamespaceResolver,
    /// The root's namespace. A document in the wrong one is not valid, but is still described.
    namespace: Option<String>,
    has_root: bool,
    /// A DTD may declare entities. They are then allowed, and never expanded.
    has_dtd: bool,
    is_rsl: bool,
    needs: Needs,
    contents: usize,
    permits: Terms,
    prohibits: Terms,
    payment_types: Vec<String>,
    has_server: bool,
    draft_syntax: bool,
    unknown_elements: Vec<String>,
    unknown_tokens: Vec<String>,
}

type Outcome = Result<(), Box<dyn std::error::Error>>;

impl Document {
    fn read(&mut self, text: &str) -> Outcome {
        let mut reader = Reader::from_str(text);
        reader.config_mut().expand_empty_elements = true;
        reader.config_mut().check_comments = true;
        // A misplaced declaration is reported last, so that the root is still seen.
        let mut outcome = Ok(());
        while self.is_rsl || !self.has_root {
            let at_start = reader.buffer_position() == 0;
            match reader.read_event()? {
                Event::Start(element) => self.start(&element)?,
                Event::End(_) => self.end(),
                Event::Text(text) if self.open.is_empty() && text.trim_ascii().is_empty() => {}
                Event::Text(text) => self.text(&text)?,
                Event::CData(text) => self.text(&text)?,
                Event::GeneralRef(reference) => self.reference(&reference)?,
                Event::Decl(_) if !at_start => outcome = Err("the declaration is not first".into()),
                Event::DocType(_) => self.has_dtd = true,
                Event::Eof if self.open.is_empty() => break,
                Event::Eof => return Err("an element is not closed".into()),
                _ => {}
            }
        }
        outcome
    }

    fn start(&mut self, element: &BytesStart) -> Outcome {
        let name = element.local_name().into_inner();
        if self.open.is_empty() {
            if self.has_root {
                return Err("it has a second root element".into());
            }
            (self.has_root, self.is_rsl) = (true, name == "rsl");
        }
        if self.open.len() == MAX_DEPTH {
            return Err("it is nested too deeply".into());
        }
        // Before the resolver, whose tolerance of repeated attributes takes quadratic time.
        self.check_attributes(element)?;
        self.namespaces.push(element)?;
        let namespace = match self.namespaces.resolve_element(element.name()).0 {
            ResolveResult::Bound(Namespace(uri)) => Some(uri),
            ResolveResult::Unbound => None,
            ResolveResult::Unknown(prefix) => return Err(format!("unbound prefix {prefix}").into()),
        };
        let open = if self.open.is_empty() {
            match namespace {
                Some(NAMESPACE) => {}
                Some(_) => self.needs.malformed("the RSL namespace"),
                None => self.needs.missing("the RSL namespace"),
            }
            self.namespace = namespace.map(kept);
            Open::Root
        } else if namespace == self.namespace.as_deref() {
            self.child(name, element)
        } else {
            Open::Other
        };
        self.open.push(open);
        Ok(())
    }

    fn check_attributes(&self, element: &BytesStart) -> Outcome {
        for attribute in element.attributes() {
            let value = attribute?.value;
            if value.contains('<') || (!self.has_dtd && unescape(&value).is_err()) {
                return Err("an attribute has an unescaped < or &".into());
            }
        }
        Ok(())
    }

    fn child(&mut self, name: &str, element: &BytesStart) -> Open {
        let attribute = |name| {
            let mut attributes = element.attributes().flatten();
            attributes.find(|attribute| attribute.key == QName(name)).map(|found| found.value)
        };
        match (self.open.last_mut(), name) {
            (Some(Open::Root), "content") => {
                if attribute("url").is_none() {
                    self.needs.missing(format_args!("content[{}].url", self.contents));
                }
                self.contents += 1;
                self.has_server |= attribute("server").is_some_and(|url| !url.is_empty());
                return Open::Content { has_license: false };
            }
            (Some(Open::Content { has_license }), "license") => {
                *has_license = true;
                return Open::License;
            }
            (Some(Open::License), "permits" | "prohibits") => {
                let kind = attribute("type").unwrap_or_default().into_owned();
                return Open::Terms { permits: name == "permits", kind, text: String::new() };
            }
            (Some(Open::License), "payment") => {
                if let Some(kind) = attribute("type") {
                    self.payment(&kind);
                }
            }
            _ if ELEMENTS.contains(&name) => {}
            _ => keep(&mut self.unknown_elements, name),
        }
        Open::Other
    }

    fn payment(&mut self, kind: &str) {
        keep(&mut self.payment_types, kind);
        if kind == "inference" {
            self.draft_syntax = true;
        } else if !PAYMENTS.contains(&kind) && !kind.contains(':') {
            keep(&mut self.unknown_tokens, kind);
        }
    }

    fn end(&mut self) {
        self.namespaces.pop();
        match self.open.pop() {
            Some(Open::Content { has_license: false }) => {
                self.needs.missing(format_args!("content[{}].license", self.contents - 1));
            }
            Some(Open::Terms { permits, kind, text }) => self.terms(permits, &kind, &text),
            _ => {}
        }
    }

    fn terms(&mut self, permits: bool, kind: &str, text: &str) {
        self.draft_syntax |= text.contains(',');
        let tokens = text.split(|c: char| c == ',' || c.is_whitespace());
        // A token with a prefix belongs to an extension.
        for token in tokens.filter(|token| !token.is_empty() && !token.contains(':')) {
            let terms = if permits { &mut self.permits } else { &mut self.prohibits };
            let is_country = token.len() == 2 && token.bytes().all(|b| b.is_ascii_uppercase());
            let list = match kind {
                "usage" if USAGES.contains(&token) => terms.usage.get_or_insert_default(),
                "user" if USERS.contains(&token) => terms.user.get_or_insert_default(),
                "geo" if is_country => terms.geo.get_or_insert_default(),
                _ => &mut self.unknown_tokens,
            };
            keep(list, token);
        }
    }

    fn text(&mut self, more: &str) -> Outcome {
        match self.open.last_mut() {
            None => return Err("it has text outside the root element".into()),
            Some(Open::Terms { text, .. }) => text.push_str(more),
            Some(_) => {}
        }
        Ok(())
    }

    fn reference(&mut self, reference: &BytesRef) -> Outcome {
        match (reference.resolve_char_ref()?, resolve_xml_entity(reference)) {
            (Some(character), _) => self.text(character.encode_utf8(&mut [0; 4])),
            (_, Some(text)) => self.text(text),
            _ if self.has_dtd => self.text(&format!("&{};", &**reference)),
            _ => Err(format!("undeclared entity &{};", &**reference).into()),
        }
    }
}
