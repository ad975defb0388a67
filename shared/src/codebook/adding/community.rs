//! The `robots.json` of the ai.robots.txt project: an object of name → `{operator, …}`.

use std::sync::LazyLock;

use anyhow::{bail, ensure};
use regex::Regex;
use serde_json::{Map, Value};
use url::Url;

use super::{Entry, UNKNOWN_OPERATOR, left_out, token};
use crate::base::text::head;
use crate::codebook::check::at_line;
use crate::codebook::{Token, TokenEvidence};

/// Some operators are whole sentences.
const LONGEST_OPERATOR: usize = 100;
const LONGEST_URL: usize = 512;
/// How the list says that it does not know.
const NO_ANSWERS: [&str; 3] = ["unclear", "unknown", "no information"];

static LINK: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\[([^\[\]]*)\]\(((?:[^()]|\([^()]*\))*)\)").expect("a valid pattern")
});

pub(super) fn entries(text: &str) -> anyhow::Result<impl Iterator<Item = Entry> + use<>> {
    let Value::Object(list) = serde_json::from_str(text).map_err(|error| at_line(&error))? else {
        bail!(
            "it is a JSON array; give an object of name → {{operator, …}}, or a name on each line"
        );
    };
    ensure!(
        !list.get("tokens").is_some_and(Value::is_array),
        "it is a codebook, not a list of names; to add to it, give it as --codebook"
    );
    ensure!(has_an_operator(&list), "no entry has an `operator`, as those of a robots.json do");
    Ok(list.into_iter().zip(1..).map(|((name, about), number): (_, u64)| {
        described(&name, &about).map_err(|cause| left_out(&format!("entry {number}"), &name, cause))
    }))
}

pub(super) fn is_one(text: &str) -> bool {
    let Ok(Value::Object(list)) = serde_json::from_str(text) else { return false };
    !list.contains_key("schema") && has_an_operator(&list)
}

fn has_an_operator(list: &Map<String, Value>) -> bool {
    list.values().any(|about| about["operator"].is_string())
}

/// The list's `function` is free text, so it gives no purpose.
fn described(name: &str, about: &Value) -> Result<Token, String> {
    if !about.is_object() {
        return Err("its value is not an object such as {\"operator\": …}".into());
    }
    let (operator, source_url) = operator(about["operator"].as_str().unwrap_or_default().trim());
    let evidence = Some(TokenEvidence::CommunityList);
    Ok(Token { operator, source_url, evidence, ..token(name.trim())? })
}

/// The operator's name, and the page that it links to.
fn operator(text: &str) -> (String, Option<String>) {
    let target = LINK.captures(text).and_then(|link| link.get(2)).map_or(text, |it| it.as_str());
    let url = Url::parse(target).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let name = match url.as_ref().and_then(Url::host_str) {
        Some(host) if target == text => host.into(),
        _ => LINK.replace_all(text, "$1"),
    };
    let name = Vec::from_iter(name.split_whitespace()).join(" ");
    let is_unknown =
        name.is_empty() || NO_ANSWERS.iter().any(|it| name.to_lowercase().starts_with(it));
    let name = match head(&name, LONGEST_OPERATOR) {
        _ if is_unknown => UNKNOWN_OPERATOR.to_owned(),
        start if start.len() < name.len() => format!("{start}…"),
        _ => name,
    };
    (name, url.map(String::from).filter(|url| url.len() <= LONGEST_URL))
}
