//! Any XML document, and the reader that holds one to be well-formed.

use std::borrow::Cow;

use quick_xml::Reader;
use quick_xml::escape::{resolve_xml_entity, unescape};
use quick_xml::events::{BytesStart, Event};
use quick_xml::name::{Namespace, NamespaceResolver, ResolveResult};
use schemars::JsonSchema;
use serde::Serialize;
use wmrw_shared::codebook::Codebook;

use super::bounds::kept;
use super::{File, Finding};

const MAX_DEPTH: usize = 128;

/// The checks of an XML document.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Xml {
    /// The local name of its root element.
    root_element: String,
}

pub(super) fn judge(text: &str, file: &File, _: &Codebook, finding: &mut Finding) -> Option<Xml> {
    let mut reader = XmlReader::new(text);
    let error = std::iter::from_fn(|| reader.next().transpose()).find_map(Result::err);
    let error = error.or(reader.finish().err());
    // `Error` is how an object store says that it has no such file.
    finding.present =
        reader.root().is_some_and(|root| root != "Error") && !file.is_html_fragment(text);
    finding.valid = error.is_none();
    finding.checks.missing = (!finding.present).then(|| vec!["a document's root element".into()]);
    finding.checks.parse_error = error.filter(|_| !file.truncated).map(not_well_formed);
    Some(Xml { root_element: reader.root? })
}

pub(crate) type XmlError = Box<dyn std::error::Error>;

pub(super) fn not_well_formed(error: XmlError) -> String {
    kept(&format!("not well-formed XML: {error}"))
}

pub(crate) enum Node<'a> {
    Start(BytesStart<'a>),
    End,
    Text(Cow<'a, str>),
}

/// Adds the rules that quick-xml leaves to its callers.
pub(crate) struct XmlReader<'a> {
    reader: Reader<&'a [u8]>,
    namespaces: NamespaceResolver,
    depth: usize,
    root: Option<String>,
    /// A DTD may declare entities. They are then allowed, and never expanded.
    has_dtd: bool,
    has_late_declaration: bool,
}

impl<'a> XmlReader<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        let mut reader = Reader::from_str(text);
        reader.config_mut().expand_empty_elements = true;
        reader.config_mut().check_comments = true;
        let namespaces = NamespaceResolver::default();
        Self {
            reader,
            namespaces,
            depth: 0,
            root: None,
            has_dtd: false,
            has_late_declaration: false,
        }
    }

    /// The root element's local name, once it has been met.
    pub(crate) fn root(&self) -> Option<&str> {
        self.root.as_deref()
    }

    /// The namespace of the element that has just started.
    pub(crate) fn namespace(&self, element: &BytesStart) -> Option<&str> {
        match self.namespaces.resolve_element(element.name()).0 {
            ResolveResult::Bound(Namespace(uri)) => Some(uri),
            _ => None,
        }
    }

    pub(crate) fn next(&mut self) -> Result<Option<Node<'a>>, XmlError> {
        loop {
            let at_start = self.reader.buffer_position() == 0;
            let text = match self.reader.read_event()? {
                Event::Start(element) => return self.start(element).map(Some),
                Event::End(_) => {
                    self.namespaces.pop();
                    self.depth -= 1;
                    return Ok(Some(Node::End));
                }
                Event::Text(text) if self.depth == 0 && text.trim_ascii().is_empty() => continue,
                Event::Text(text) => text.into_inner(),
                Event::CData(text) => text.into_inner(),
                Event::GeneralRef(name) => {
                    match (name.resolve_char_ref()?, resolve_xml_entity(&name)) {
                        (Some(character), _) => character.to_string().into(),
                        (_, Some(text)) => text.into(),
                        _ if self.has_dtd => format!("&{};", &*name).into(),
                        _ => return Err(format!("undeclared entity &{};", &*name).into()),
                    }
                }
                Event::Eof if self.depth == 0 => return Ok(None),
                Event::Eof => return Err("an element is not closed".into()),
                other => {
                    self.has_late_declaration |= matches!(other, Event::Decl(_)) && !at_start;
                    self.has_dtd |= matches!(other, Event::DocType(_));
                    continue;
                }
            };
            return match self.depth {
                0 => Err("it has text outside the root element".into()),
                _ => Ok(Some(Node::Text(text))),
            };
        }
    }

    /// A misplaced declaration is reported last, so that the root is still seen.
    pub(super) fn finish(&self) -> Result<(), XmlError> {
        if self.has_late_declaration { Err("the declaration is not first".into()) } else { Ok(()) }
    }

    fn start(&mut self, element: BytesStart<'a>) -> Result<Node<'a>, XmlError> {
        match (self.depth, &self.root) {
            (0, None) => self.root = Some(kept(element.local_name().into_inner())),
            (0, Some(_)) => return Err("it has a second root element".into()),
            (MAX_DEPTH, _) => return Err("it is nested too deeply".into()),
            _ => {}
        }
        // Before the resolver, whose tolerance of repeated attributes takes quadratic time.
        for attribute in element.attributes() {
            let value = attribute?.value;
            if value.contains('<') || (!self.has_dtd && unescape(&value).is_err()) {
                return Err("an attribute has an unescaped < or &".into());
            }
        }
        self.namespaces.push(&element)?;
        if let ResolveResult::Unknown(prefix) = self.namespaces.resolve_element(element.name()).0 {
            return Err(format!("unbound prefix {prefix}").into());
        }
        self.depth += 1;
        Ok(Node::Start(element))
    }
}
