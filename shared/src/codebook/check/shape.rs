//! Holds a codebook's JSON to the schema of its types. Serde stops at the first mistake; this
//! names them all, and mends misspelt members so that the later checks can see those entries.

use serde_json::{Map, Value};

use super::{JsonPath, Mistakes};
use crate::codebook::{Codebook, Marker, Pattern, StatusRange};

pub(super) fn check(codebook: &mut Value, mistakes: &mut Mistakes) {
    let schema = schemars::schema_for!(Codebook).to_value();
    Walk { root: &schema, mistakes }.value(codebook, &schema, &JsonPath::default());
}

struct Walk<'a> {
    root: &'a Value,
    mistakes: &'a mut Mistakes,
}

impl Walk<'_> {
    fn value(&mut self, value: &mut Value, schema: &Value, at: &JsonPath) {
        if let Some(reference) = schema["$ref"].as_str() {
            let name = reference.trim_start_matches("#/$defs/");
            if let Some(cause) = value.as_str().and_then(|text| unusable(name, text)) {
                return self.mistakes.add(at, cause);
            }
            return self.value(value, &self.root["$defs"][name], at);
        }
        // `anyOf` is how the schema says "this, or null".
        if let Some(inner) = schema["anyOf"].get(0) {
            if !value.is_null() {
                self.value(value, inner, at);
            }
            return;
        }
        if let Some(variants) = schema["oneOf"].as_array() {
            return self.variant(value, variants, at);
        }
        if let Some(cause) = wrong_type(value, schema) {
            return self.mistakes.add(at, cause);
        }
        match value {
            Value::Object(members) => self.object(members, schema, at),
            Value::Array(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    let at = at.entry(index, item);
                    self.value(item, &schema["items"], &at);
                }
            }
            _ => {}
        }
    }

    fn object(&mut self, members: &mut Map<String, Value>, schema: &Value, at: &JsonPath) {
        let known: Vec<&str> = keys(&schema["properties"]).collect();
        let unknown = members.keys().filter(|name| !known.contains(&name.as_str()));
        for name in unknown.cloned().collect::<Vec<_>>() {
            let meant = closest(&name, &known);
            self.mistakes.add(at, format!("unknown member `{name}`; {}", advice(meant, &known)));
            if let (Some(value), Some(meant)) = (members.shift_remove(&name), meant) {
                members.entry(meant).or_insert(value);
            }
        }
        let required = schema["required"].as_array().into_iter().flatten();
        for name in required.filter_map(Value::as_str) {
            if !members.contains_key(name) {
                self.mistakes.add(at, format!("the member `{name}` is missing"));
            }
        }
        for (name, value) in members {
            self.value(value, &schema["properties"][name], &at.member(name));
        }
    }

    /// An enum: one of some words, or an object whose one member names the variant.
    fn variant(&mut self, value: &mut Value, variants: &[Value], at: &JsonPath) {
        let words: Vec<&str> = variants.iter().filter_map(|v| v["const"].as_str()).collect();
        if !words.is_empty() {
            if !value.as_str().is_some_and(|word| words.contains(&word)) {
                let meant = value.as_str().and_then(|word| closest(word, &words));
                let cause = format!("{} is not allowed; {}", show(value), advice(meant, &words));
                self.mistakes.add(at, cause);
            }
            return;
        }
        let names: Vec<&str> = variants.iter().flat_map(|v| keys(&v["properties"])).collect();
        let given = match keys(value).collect::<Vec<_>>()[..] {
            [name] => closest(name, &names),
            _ => None,
        };
        match names.iter().position(|&name| Some(name) == given) {
            Some(index) => self.value(value, &variants[index], at),
            None => {
                let cause = format!("must have exactly one member; {}", advice(None, &names));
                self.mistakes.add(at, cause);
            }
        }
    }
}

fn keys(object: &Value) -> impl Iterator<Item = &str> {
    object.as_object().into_iter().flat_map(|members| members.keys().map(String::as_str))
}

/// Why a text is no good for one of the types that are written as strings.
fn unusable(type_name: &str, text: &str) -> Option<String> {
    match type_name {
        "Pattern" => Pattern::try_from(text.to_owned()).err(),
        "Marker" => Marker::try_from(text.to_owned()).err(),
        "StatusRange" => StatusRange::try_from(text.to_owned()).err(),
        _ => None,
    }
}

fn wrong_type(value: &Value, schema: &Value) -> Option<String> {
    // A list of types is "this, or null".
    let (expected, nullable) = match &schema["type"] {
        Value::Array(types) => (types.first()?, true),
        one => (one, false),
    };
    let (fits, wanted) = match expected.as_str()? {
        "object" => (value.is_object(), "an object in { }"),
        "array" => (value.is_array(), "a list in [ ]"),
        "string" => (value.is_string(), "text in double quotes"),
        "boolean" => (value.is_boolean(), "true or false"),
        "number" => (value.is_number(), "a number"),
        "integer" => (value.is_u64(), "a whole number"),
        _ => return None,
    };
    let fits = fits || (nullable && value.is_null());
    (!fits).then(|| format!("must be {wanted}, not {}", show(value)))
}

fn show(value: &Value) -> String {
    match value {
        Value::Array(_) => "a list".into(),
        Value::Object(_) => "an object".into(),
        scalar => scalar.to_string(),
    }
}

fn advice(meant: Option<&str>, known: &[&str]) -> String {
    match meant {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => format!("use one of: {}", known.join(", ")),
    }
}

/// The known name that `name` is a likely misspelling of.
fn closest<'a>(name: &str, known: &[&'a str]) -> Option<&'a str> {
    let letters = |text: &str| -> String {
        let kept = text.chars().filter(char::is_ascii_alphanumeric).take(64);
        kept.map(|c| c.to_ascii_lowercase()).collect()
    };
    let name = letters(name);
    let scored = known.iter().map(|&it| (strsim::levenshtein(&name, &letters(it)), it));
    let (edits, best) = scored.min_by_key(|&(edits, _)| edits)?;
    (edits <= (name.len() / 2).min(2)).then_some(best)
}
