//! Counts the changes of all sites by field and by transition, in bounded memory.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::{Serialize, Serializer};
use serde_json::Value;
use wmrw_shared::base::text::head;

use super::changes::Change;
use super::pairing::SiteName;

/// Sites choose some members' names, so there is no end to the fields.
const MAX_FIELDS: usize = 5000;
/// A hash or a time has a transition for each site.
const MAX_TRANSITIONS: usize = 20;
const MAX_EXAMPLES: usize = 3;
/// Longer values are cut, so the summary holds no bodies.
const MAX_VALUE_BYTES: usize = 120;
const OTHER_FIELDS: &str = "(other fields)";

/// Some sites: how many, and the first of them in sample order.
#[derive(Default, Serialize)]
pub(super) struct Sites {
    #[serde(rename = "sites")]
    pub(super) count: u64,
    #[serde(serialize_with = "domains")]
    examples: BTreeSet<SiteName>,
}

fn domains<S: Serializer>(sites: &BTreeSet<SiteName>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(sites.iter().map(|site| &site.domain))
}

impl Sites {
    pub(super) fn add(&mut self, site: &SiteName) {
        self.count += 1;
        if self.examples.len() < MAX_EXAMPLES
            || self.examples.last().is_some_and(|last| site < last)
        {
            self.examples.insert(site.clone());
            if self.examples.len() > MAX_EXAMPLES {
                self.examples.pop_last();
            }
        }
    }
}

/// The sites in which one field changed.
#[derive(Default, Serialize)]
pub(super) struct Field {
    field: String,
    sites: u64,
    /// By their values while they are counted, and then the commonest first.
    transitions: Vec<Transition>,
    /// The sites whose transitions came after the first [`MAX_TRANSITIONS`] kinds.
    others: Sites,
}

/// One value that became another, both as [`brief`] writes them.
#[derive(Serialize)]
pub(super) struct Transition {
    old: String,
    new: String,
    #[serde(flatten)]
    sites: Sites,
}

#[derive(Default)]
pub(super) struct Fields(BTreeMap<String, Field>);

impl Fields {
    /// Counts a site once in each field, however many items of a list changed.
    pub(super) fn add(&mut self, site: &SiteName, changes: &[Change]) {
        let mut by_field: BTreeMap<&str, BTreeSet<(String, String)>> = BTreeMap::new();
        for change in changes {
            let mut field = head(&change.field, 2 * MAX_VALUE_BYTES);
            if !self.0.contains_key(field) {
                field = if self.0.len() < MAX_FIELDS { field } else { OTHER_FIELDS };
                self.0.entry(field.to_owned()).or_default();
            }
            by_field.entry(field).or_default().insert(brief(change));
        }
        for (field, transitions) in by_field {
            let tally = self.0.get_mut(field).expect("entered above");
            tally.sites += 1;
            let mut is_other = false;
            for (old, new) in transitions {
                let known = &mut tally.transitions;
                match known.binary_search_by(|it| (&it.old, &it.new).cmp(&(&old, &new))) {
                    Ok(at) => known[at].sites.add(site),
                    Err(at) if known.len() < MAX_TRANSITIONS => {
                        known.insert(at, Transition { old, new, sites: Sites::default() });
                        known[at].sites.add(site);
                    }
                    Err(_) => is_other = true,
                }
            }
            if is_other {
                tally.others.add(site);
            }
        }
    }

    /// The fields, with the one that changed in most sites first.
    pub(super) fn finish(self) -> Vec<Field> {
        let field = |(field, mut tally): (String, Field)| {
            tally.transitions.sort_by_key(|transition| Reverse(transition.sites.count));
            Field { field, ..tally }
        };
        let mut fields: Vec<_> = self.0.into_iter().map(field).collect();
        fields.sort_by_key(|field| Reverse(field.sites));
        fields
    }
}

/// The two values of a change, short enough for a line. A long list is shown from where it differs.
pub(super) fn brief(change: &Change) -> (String, String) {
    let whole =
        [&change.old, &change.new].map(|value| value.as_ref().map_or("absent".to_owned(), json));
    let is_long = whole.iter().any(|json| json.len() > MAX_VALUE_BYTES);
    let shown = match (&change.old, &change.new) {
        (Some(Value::Array(old)), Some(Value::Array(new))) if is_long => differing_items(old, new),
        _ => whole,
    };
    let cut = |json: String| match head(&json, MAX_VALUE_BYTES) {
        start if start.len() < json.len() => format!("{start}…"),
        _ => json,
    };
    shown.map(cut).into()
}

/// A token's groups are shown by their level, so that sites with the same verdict count together.
fn json(value: &Value) -> String {
    match value.get("level").zip(value.get("rootAllowed")) {
        Some((level, _)) => format!("{{\"level\":{level},…}}"),
        None => value.to_string(),
    }
}

fn differing_items(old: &[Value], new: &[Value]) -> [String; 2] {
    let start = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    let ends = old[start..].iter().rev().zip(new[start..].iter().rev());
    let end = ends.take_while(|(old, new)| old == new).count();
    let gap = |items: usize| (items > 0).then(|| "…".to_owned());
    [old, new].map(|list| {
        let items = list[start..list.len() - end].iter().map(json);
        format!(
            "[{}]",
            gap(start).into_iter().chain(items).chain(gap(end)).collect::<Vec<_>>().join(",")
        )
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn shown(old: Option<Value>, new: Option<Value>) -> String {
        let (old, new) = brief(&Change { field: String::new(), old, new });
        format!("{old} → {new}")
    }

    #[test]
    fn a_long_list_is_shown_where_it_differs() {
        let without = |gone| Some((0..100).filter(|&number| number != gone).collect());
        assert_eq!(shown(without(100), without(70)), "[…,70,…] → […,…]");
        assert_eq!(shown(Some(json!([1, 2])), Some(json!([1]))), "[1,2] → [1]");
    }

    #[test]
    fn a_tokens_groups_are_shown_by_their_level() {
        let groups = json!({"groups": 2, "level": "full-disallow", "rootAllowed": false});
        assert_eq!(shown(None, Some(groups)), r#"absent → {"level":"full-disallow",…}"#);
    }
}
