//! JSON files that are lists: API and AI catalogs, and skills.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::bounds::{distinct, keep, kept};
use super::json::{has_any, has_items, is_string, items, quoted, string};
use super::needs::Needs;
use super::{File, Finding};

/// The checks of an API catalog.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct ApiCatalog {
    /// The elements of its linkset.
    contexts: usize,
    /// Its links.
    links: usize,
    /// Their relations.
    relations: Vec<String>,
    /// The media type is `application/linkset+json`.
    linkset_media_type: Option<bool>,
    /// The media type's `profile` parameter.
    profile: Option<String>,
}

pub(super) fn api_catalog(json: &Value, file: &File, finding: &mut Finding) -> Option<ApiCatalog> {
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
    finding.present.then(|| ApiCatalog {
        contexts: contexts.len(),
        links,
        relations,
        linkset_media_type: file.media_type_is("application/linkset+json"),
        profile: file.headers.and_then(|it| it.content_type()?.parameter("profile").map(kept)),
    })
}

/// The checks of an ARD manifest.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Ard {
    #[serde(flatten)]
    entries: Option<Entries>,
    /// It has the bytes of the AI catalog.
    same_as_ai_catalog: Option<bool>,
}

pub(super) fn ard(json: &Value, file: &File, finding: &mut Finding) -> Option<Ard> {
    let entries = catalog(json, Needs::default(), finding, |needs, entry| {
        needs.member(entry, "identifier", |identifier| {
            let rest = string(identifier).and_then(|urn| urn.strip_prefix("urn:air:"));
            let parts = rest.and_then(|rest| rest.split_once(':'));
            parts.is_some_and(|(publisher, name)| !publisher.is_empty() && !name.is_empty())
        });
        needs.strings(entry, &["displayName", "type"]);
    });
    Some(Ard { entries, same_as_ai_catalog: file.same_as_sibling() })
}

/// The checks of an AI catalog.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct AiCatalog {
    #[serde(flatten)]
    entries: Option<Entries>,
    /// `specVersion`.
    spec_version: Option<String>,
    /// The entries that are MCP server cards.
    mcp_server_cards: Option<usize>,
    /// It has the bytes of the ARD manifest.
    same_as_ard: Option<bool>,
}

pub(super) fn ai_catalog(json: &Value, file: &File, finding: &mut Finding) -> Option<AiCatalog> {
    let mut needs = Needs::default();
    needs.strings(json, &["specVersion"]);
    let entries = catalog(json, needs, finding, |needs, entry| {
        needs.strings(entry, &["identifier"]);
        if entry_type(entry).is_none() {
            needs.missing("type or mediaType");
        }
    });
    let types = items(&json["entries"]).iter().filter_map(entry_type);
    let cards = types.filter(|&kind| kind == "application/mcp-server-card+json").count();
    Some(AiCatalog {
        entries,
        spec_version: quoted(&json["specVersion"]),
        mcp_server_cards: finding.present.then_some(cards),
        same_as_ard: file.same_as_sibling(),
    })
}

fn entry_type(entry: &Value) -> Option<&str> {
    string(&entry["type"]).or_else(|| string(&entry["mediaType"]))
}

/// The checks of either catalog.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Entries {
    /// Its entries.
    entries: usize,
    /// The entries that do not conform.
    invalid_entries: usize,
    /// The types of its entries.
    entry_types: Vec<String>,
    /// The entries with `representativeQueries`.
    with_representative_queries: usize,
}

/// What ARD and its predecessor, the AI catalog, have in common.
fn catalog(
    json: &Value,
    mut needs: Needs,
    finding: &mut Finding,
    rule: fn(&mut Needs, &Value),
) -> Option<Entries> {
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
    let with_queries = entries.iter().filter(|entry| has_items(&entry["representativeQueries"]));
    finding.present.then(|| Entries {
        entries: entries.len(),
        invalid_entries: invalid,
        entry_types: distinct(entries.iter().filter_map(entry_type)),
        with_representative_queries: with_queries.count(),
    })
}

/// The checks of a skills index.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Skills {
    /// The version that its `$schema` names, or `0.1.0` without one.
    index_version: Option<String>,
    /// Its skills.
    skills: usize,
    /// The entries that do not conform.
    invalid_entries: usize,
}

pub(super) fn agent_skills(index: &Value, _: &File, finding: &mut Finding) -> Option<Skills> {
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
    let version = if has_schema { schema_version(&index["$schema"]) } else { Some("0.1.0") };
    finding.present.then(|| Skills {
        index_version: version.map(kept),
        skills: skills.len(),
        invalid_entries: invalid,
    })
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
