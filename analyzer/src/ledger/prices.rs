//! The amounts that an RSL licence asks.

use quick_xml::events::BytesStart;
use serde::Serialize;
use wmrw_shared::base::text::head;

use crate::read::validators::{Node, XmlReader};

const MOST_PRICES: usize = 40;
const LONGEST_TEXT: usize = 256;

/// One `amount` element.
#[derive(Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Price {
    /// The `url` of its `content`.
    pub(super) content: String,
    payment_type: Option<String>,
    amount: String,
    currency: Option<String>,
}

impl Price {
    pub(super) fn in_words(&self) -> String {
        let currency = self.currency.as_ref().map(|it| format!(" {it}")).unwrap_or_default();
        let kind = self.payment_type.as_ref().map(|it| format!(" ({it})")).unwrap_or_default();
        format!("{}{currency}{kind}", self.amount)
    }
}

/// Those of a well-formed document, in its order.
pub(super) fn prices(text: &str) -> Vec<Price> {
    const PATH: [&str; 5] = ["rsl", "content", "license", "payment", "amount"];
    let (mut reader, mut prices, mut price) = (XmlReader::new(text), Vec::new(), Price::default());
    // How many of the open elements follow `PATH`, and how many others lie within those.
    let (mut on_path, mut within) = (0, 0);
    let mut namespace = None;
    while prices.len() < MOST_PRICES
        && let Ok(Some(node)) = reader.next()
    {
        match node {
            Node::Start(element) => {
                let found = reader.namespace(&element);
                let is_own = namespace.get_or_insert(found.map(String::from)).as_deref() == found;
                let name = element.local_name().into_inner();
                if within > 0 || !is_own || PATH.get(on_path) != Some(&name) {
                    within += 1;
                    continue;
                }
                on_path += 1;
                match name {
                    "content" => price.content = attribute(&element, "url").unwrap_or_default(),
                    "payment" => price.payment_type = attribute(&element, "type"),
                    _ => {
                        (price.currency, price.amount) =
                            (attribute(&element, "currency"), "".into())
                    }
                }
            }
            Node::Text(more) if on_path == PATH.len() && within == 0 => price.amount += &more,
            Node::Text(_) => {}
            Node::End if within > 0 => within -= 1,
            Node::End => {
                if on_path == PATH.len() {
                    let amount = head(price.amount.trim(), LONGEST_TEXT).to_owned();
                    prices.push(Price { amount, ..price.clone() });
                }
                on_path -= 1;
            }
        }
    }
    prices
}

fn attribute(element: &BytesStart, name: &str) -> Option<String> {
    let found = element.try_get_attribute(name).ok()??;
    Some(head(found.value.trim(), LONGEST_TEXT).to_owned())
}
