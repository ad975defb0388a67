//! JSON files that are lists: TDMRep rules, API and AI catalogs, and skills.

use serde_json::Value;

use super::bounds::{distinct, keep, kept};
use super::json::{has_any, has_items, is_string, items, quoted, string};
use super::needs::Needs;
use super::{File, Finding};

pub(super) fn tdmrep(json: &Value, _: &File, finding: &mut Finding) {
    const RESERVATION: &str = "tdm-reservation";
    let reservation =
        |value: &Value| [0, 1].into_iter().find(|&n| value.as_f64() == Some(n.into()));
    let rules = if json.is_object() { std::slice::from_ref(json) } else { items(json) };
    let stated = || rules.iter().filter_map(|rule| rule.get(RESERVATION));
    finding.present = stated().next().is_some();
    let mut needs = Needs::default();
    if !finding.present {
        needs.missing(RESERVATION);
        return needs.decide(finding);
    }
    if json.is_object() {
        needs.missing("the array around the rule");
    }
    needs.entries("", rules, |needs, rule| {
        needs.strings(rule, &["location"]);
        needs.member(rule, RESERVATION, |value| reservation(value).is_some());
    });
    needs.decide(finding);
    let root = rules.iter().find(|rule| string(&rule["location"]).is_some_and(matches_root));
    let checks = &mut finding.checks;
    checks.rules = Some(rules.len());
    checks.root_reservation = root.and_then(|rule| reservation(&rule[RESERVATION]));
    checks.has_policy = Some(rules.iter().any(|rule| is_string(&rule["tdm-policy"])));
    checks.bare_object = Some(json.is_object());
    checks.non_numeric_reservation = Some(stated().any(|value| !value.is_number()));
}

/// Whether a prefix pattern with `*` and `$` matches the path `/`.
fn matches_root(location: &str) -> bool {
    let pattern = location.strip_suffix('$').unwrap_or(location);
    !pattern.is_empty() && matches!(pattern.trim_matches('*'), "" | "/")
}

pub(super) fn api_catalog(json: &Value, file: &File, finding: &mut Finding) {
    finding.present = json.get("linkset").is_some();
    let contexts = items(&json["linkset"]);
    let (mut links, mut relations) = (0, Vec::new());
    for (relation, targets) in contexts.iter().filter_map(Value::as_object).flatten() {
        let usable = items(targets).iter().filter(|target| is_string(&target["href"])).count();
        if usable > 0 && relation != "anchor" {
            links += usable;
            keep(&mut relations, relation);
        }
    }
    let mut needs = Needs::default();
    needs.member(json, "linkset", Value::is_array);
    if needs.are_met() && links == 0 {
        needs.missing("a relation with an href");
    }
    needs.decide(finding);
    if !finding.present {
        return;
    }
    let checks = &mut finding.checks;
    checks.contexts = Some(contexts.len());
    checks.links = Some(links);
    checks.relations = Some(relations);
    checks.linkset_media_type = file.media_type_is("application/linkset+json");
    checks.profile = file.header("content-type").and_then(|media_type| {
        let mut parameters = media_type.split(';').filter_map(|part| part.split_once('='));
        let (_, value) =
            parameters.find(|(name, _)| name.trim().eq_ignore_ascii_case("profile"))?;
        Some(kept(value.trim().trim_matches('"')))
    });
}

pub(super) fn ard(json: &Value, file: &File, finding: &mut Finding) {
    catalog(json, Needs::default(), finding, |needs, entry| {
        needs.member(entry, "identifier", |identifier| {
            let rest = string(identifier).and_then(|urn| urn.strip_prefix("urn:air:"));
            let parts = rest.and_then(|rest| rest.split_once(':'));
            parts.is_some_and(|(publisher, name)| !publisher.is_empty() && !name.is_empty())
        });
        needs.strings(entry, &["displayName", "type"]);
    });
    finding.checks.same_as_ai_catalog = file.same_as_sibling();
}

pub(super) fn ai_catalog(json: &Value, file: &File, finding: &mut Finding) {
    let mut needs = Needs::default();
    needs.strings(json, &["specVersion"]);
    catalog(json, needs, finding, |needs, entry| {
        needs.strings(entry, &["identifier"]);
        if entry_type(entry).is_none() {
            needs.missing("type or mediaType");
        }
    });
    let types = items(&json["entries"]).iter().filter_map(entry_type);
    let cards = types.filter(|&kind| kind == "application/mcp-server-card+json").count();
    finding.checks.mcp_server_cards = finding.present.then_some(cards);
    finding.checks.spec_version = quoted(&json["specVersion"]);
    finding.checks.same_as_ard = file.same_as_sibling();
}

fn entry_type(entry: &Value) -> Option<&str> {
    string(&entry["type"]).or_else(|| string(&entry["mediaType"]))
}

/// What ARD and its predecessor, the AI catalog, have in common.
fn catalog(json: &Value, mut needs: Needs, finding: &mut Finding, rule: fn(&mut Needs, &Value)) {
    finding.present = json["entries"].is_array();
    let entries = items(&json["entries"]);
    needs.member(json, "entries", Value::is_array);
    let invalid = needs.entries("entries", entries, |needs, entry| {
        rule(needs, entry);
        match (has_any(entry, &["url"]), has_any(entry, &["data"])) {
            (true, false) => needs.strings(entry, &["url"]),
            (false, true) => {}
            (true, true) => needs.malformed("url together with data"),
            (false, false) => needs.missing("url or data"),
        }
    });
    needs.decide(finding);
    if !finding.present {
        return;
    }
    let with_queries = entries.iter().filter(|entry| has_items(&entry["representativeQueries"]));
    let checks = &mut finding.checks;
    checks.entries = Some(entries.len());
    checks.invalid_entries = Some(invalid);
    checks.entry_types = Some(distinct(entries.iter().filter_map(entry_type)));
    checks.with_representative_queries = Some(with_queries.count());
}

pub(super) fn agent_skills(index: &Value, _: &File, finding: &mut Finding) {
    finding.present = index["skills"].is_array();
    let skills = items(&index["skills"]);
    let has_schema = has_any(index, &["$schema"]);
    let mut needs = Needs::default();
    if has_schema {
        needs.member(index, "$schema", |uri| schema_version(uri) == Some("0.2.0"));
    }
    needs.member(index, "skills", has_items);
    let invalid = needs.entries("skills", skills, if has_schema { skill_0_2 } else { skill_0_1 });
    needs.decide(finding);
    if !finding.present {
        return;
    }
    let version = if has_schema { schema_version(&index["$schema"]) } else { Some("0.1.0") };
    let checks = &mut finding.checks;
    checks.index_version = version.map(kept);
    checks.skills = Some(skills.len());
    checks.invalid_entries = Some(invalid);
}

fn schema_version(uri: &Value) -> Option<&str> {
    let path = string(uri)?.strip_prefix("https://schemas.agentskills.io/discovery/")?;
    path.strip_suffix("/schema.json")
}

fn skill_0_1(needs: &mut Needs, skill: &Value) {
    needs.strings(skill, &["name", "description"]);
    needs.member(skill, "files", Value::is_array);
}

fn skill_0_2(needs: &mut Needs, skill: &Value) {
    let is_word = |word: &str| {
        !word.is_empty() && word.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9'))
    };
    needs.member(skill, "name", |name| {
        string(name).is_some_and(|name| name.len() <= 64 && name.split('-').all(is_word))
    });
    needs.member(skill, "type", |kind| kind == "skill-md" || kind == "archive");
    needs.strings(skill, &["description", "url"]);
    needs.member(skill, "digest", |digest| {
        let hex =
            string(digest).and_then(|digest| digest.strip_prefix("sha256:")).unwrap_or_default();
        hex.len() == 64 && hex.bytes().all(|byte| matches!(byte, b'a'..=b'f' | b'0'..=b'9'))
    });
}
