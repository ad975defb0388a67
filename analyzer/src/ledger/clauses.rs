//! What an RSL licence permits, prohibits and asks, for each part of a site.

use quick_xml::events::BytesStart;
use serde::Serialize;
use url::Url;
use wmrw_shared::base::text::head;

use crate::read::validators::{Node, XmlReader};

const MOST_CLAUSES: usize = 100;
const LONGEST_TEXT: usize = 256;

/// One `permits`, `prohibits` or `amount` element.
#[derive(Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Clause {
    /// The `url` of its `content`.
    content: String,
    element: &'static str,
    /// Its `type`, or that of its `payment`.
    r#type: Option<String>,
    text: String,
    currency: Option<String>,
}

impl Clause {
    /// What it is about, such as `permits usage for /news/`.
    pub(super) fn subject(&self) -> String {
        let path = Url::parse(&self.content).map(|url| url[url::Position::BeforePath..].to_owned());
        let is_whole_site = matches!(path.as_deref().unwrap_or(&self.content), "" | "/" | "/*");
        let scope = if is_whole_site { String::new() } else { format!(" for {}", self.content) };
        match (self.element, &self.r#type) {
            ("amount", _) => format!("price{scope}"),
            (verb, Some(kind)) => format!("{verb} {kind}{scope}"),
            (verb, None) => format!("{verb}{scope}"),
        }
    }

    /// Its tokens, or its one price.
    pub(super) fn values(&self) -> Vec<String> {
        if self.element != "amount" {
            let tokens = self.text.split(|c: char| c == ',' || c.is_whitespace());
            return tokens.filter(|token| !token.is_empty()).map(String::from).collect();
        }
        let currency = self.currency.as_ref().map(|it| format!(" {it}")).unwrap_or_default();
        let kind = self.r#type.as_ref().map(|it| format!(" ({it})")).unwrap_or_default();
        vec![format!("{}{currency}{kind}", self.text)]
    }
}

/// Those of a well-formed document, in its order.
pub(super) fn clauses(text: &str) -> Vec<Clause> {
    let (mut reader, mut clauses, mut clause) =
        (XmlReader::new(text), Vec::new(), Clause::default());
    // The open elements that lead to a clause, and how many others lie within those.
    let (mut path, mut within) = (Vec::new(), 0);
    let mut namespace = None;
    let is_a_clause =
        |name: Option<&&str>| matches!(name, Some(&("permits" | "prohibits" | "amount")));
    while clauses.len() < MOST_CLAUSES
        && let Ok(Some(node)) = reader.next()
    {
        match node {
            Node::Start(element) => {
                let found = reader.namespace(&element);
                let is_own = namespace.get_or_insert(found.map(String::from)).as_deref() == found;
                let name = element.local_name().into_inner();
                let child = children(path.last().copied()).iter().find(|it| **it == name);
                let Some(&name) = child.filter(|_| is_own && within == 0) else {
                    within += 1;
                    continue;
                };
                path.push(name);
                (clause.element, clause.currency) = (name, attribute(&element, "currency"));
                clause.text.clear();
                match name {
                    "content" => clause.content = attribute(&element, "url").unwrap_or_default(),
                    "amount" => {}
                    _ => clause.r#type = attribute(&element, "type"),
                }
            }
            Node::Text(more) if within == 0 && is_a_clause(path.last()) => clause.text += &more,
            Node::Text(_) => {}
            Node::End if within > 0 => within -= 1,
            Node::End if is_a_clause(path.pop().as_ref()) => {
                let words = Vec::from_iter(clause.text.split_whitespace()).join(" ");
                clauses.push(Clause { text: head(&words, LONGEST_TEXT).into(), ..clause.clone() });
            }
            Node::End => {}
        }
    }
    clauses
}

fn children(parent: Option<&str>) -> &'static [&'static str] {
    match parent {
        None => &["rsl"],
        Some("rsl") => &["content"],
        Some("content") => &["license"],
        Some("license") => &["permits", "prohibits", "payment"],
        Some("payment") => &["amount"],
        Some(_) => &[],
    }
}

fn attribute(element: &BytesStart, name: &str) -> Option<String> {
    let found = element.try_get_attribute(name).ok()??;
    Some(head(found.value.trim(), LONGEST_TEXT).to_owned())
}
