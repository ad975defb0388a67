//! Files that describe an agent or a service for agents: A2A, MCP, plugins and UCP.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::bounds::distinct;
use super::json::{has_any, has_items, is_string, items, origin, quoted, size, string, url};
use super::needs::Needs;
use super::{File, Finding};

/// The checks of an A2A agent card.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct AgentCard {
    /// The generation that it conforms to.
    shape: Shape,
    /// The A2A version that it states.
    protocol_version: Option<String>,
    /// The origin of its first endpoint.
    endpoint_origin: Option<String>,
    /// Its skills.
    skills: Option<usize>,
    /// It carries a signature. It is not verified.
    signed: bool,
}

pub(super) fn agent_card(card: &Value, _: &File, finding: &mut Finding) -> Option<AgentCard> {
    finding.present = is_agent_card(card);
    let interfaces = items(&card["supportedInterfaces"]);
    let (shape, needs) = agent_card_shape(card);
    needs.decide(finding);
    let stated = |name: &'static str| {
        let places = std::iter::once(card).chain(interfaces);
        places.map(move |place| &place[name])
    };
    finding.present.then(|| AgentCard {
        shape,
        protocol_version: stated("protocolVersion").find_map(quoted),
        endpoint_origin: stated("url").find_map(url).as_ref().map(origin),
        skills: card["skills"].as_array().map(Vec::len),
        signed: has_items(&card["signatures"]),
    })
}

fn is_agent_card(card: &Value) -> bool {
    is_string(&card["name"])
        && has_any(card, &["skills", "capabilities", "supportedInterfaces", "protocolVersion"])
}

/// The newest shape that the card has in full, or else what the nearest one needs.
fn agent_card_shape(card: &Value) -> (Shape, Needs) {
    let since_0_1 = |needs: &mut Needs| {
        needs.strings(card, &["name", "version"]);
        needs.member(card, "capabilities", Value::is_object);
        needs.member(card, "skills", Value::is_array);
    };
    let since_0_2 = |needs: &mut Needs| {
        needs.strings(card, &["description"]);
        needs.member(card, "defaultInputModes", Value::is_array);
        needs.member(card, "defaultOutputModes", Value::is_array);
    };
    let (mut v0_1, mut v0_2, mut v1_0) = <(Needs, Needs, Needs)>::default();
    since_0_1(&mut v0_1);
    v0_1.strings(card, &["url"]);
    since_0_2(&mut v0_2);
    since_0_1(&mut v1_0);
    since_0_2(&mut v1_0);
    v1_0.member(card, "supportedInterfaces", |interfaces| {
        let members = ["url", "protocolBinding", "protocolVersion"];
        items(interfaces).iter().any(|one| members.iter().all(|&name| is_string(&one[name])))
    });
    let says_0_3 = string(&card["protocolVersion"]).is_some_and(|v| v.starts_with("0.3"));
    match (v1_0.are_met(), v0_1.are_met(), v0_2.are_met()) {
        (true, ..) => (Shape::A2a10, v1_0),
        (_, true, true) if says_0_3 => (Shape::A2a03, v0_1),
        (_, true, true) => (Shape::A2a02, v0_1),
        (_, true, false) => (Shape::A2a01, v0_1),
        _ if has_any(card, &["supportedInterfaces"]) => (Shape::Other, v1_0),
        _ => (Shape::Other, v0_1),
    }
}

/// The checks of an agents.json.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct AgentsJson {
    /// Which of the formats of one name it is.
    dialect: Dialect,
}

/// The formats called agents.json.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Dialect {
    /// Wildcard's agents.json.
    Wildcard,
    /// An A2A agent card served as agents.json.
    A2aCard,
    /// None of these.
    Other,
}

pub(super) fn agents_json(json: &Value, _: &File, finding: &mut Finding) -> Option<AgentsJson> {
    let has_members = json.as_object().is_some_and(|members| !members.is_empty());
    finding.present = has_members && finding.checks.error_envelope == Some(false);
    if !has_members {
        finding.checks.missing = Some(vec!["an object with members".into()]);
    }
    let dialect = match json {
        _ if has_any(json, &["agentsJson"]) => Dialect::Wildcard,
        _ if is_agent_card(json) => Dialect::A2aCard,
        _ => Dialect::Other,
    };
    finding.present.then_some(AgentsJson { dialect })
}

/// The checks of a plugin manifest.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Plugin {
    /// `schema_version`.
    schema_version: Option<String>,
    /// `auth.type`.
    auth_type: Option<String>,
    /// `api.url`.
    api_url: Option<String>,
}

pub(super) fn ai_plugin(manifest: &Value, _: &File, finding: &mut Finding) -> Option<Plugin> {
    finding.present =
        is_string(&manifest["name_for_model"]) || is_string(&manifest["name_for_human"]);
    if !finding.present {
        finding.checks.missing = Some(vec!["name_for_model or name_for_human".into()]);
        return None;
    }
    Some(Plugin {
        schema_version: quoted(&manifest["schema_version"]),
        auth_type: quoted(&manifest["auth"]["type"]),
        api_url: quoted(&manifest["api"]["url"]),
    })
}

/// The checks of an MCP server card.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct ServerCard {
    /// The generation that it conforms to.
    shape: Shape,
    /// Its `$schema`.
    schema_uri: Option<String>,
    /// Its transport types.
    transports: Vec<String>,
    /// The origin of its first endpoint.
    endpoint_origin: Option<String>,
}

pub(super) fn mcp_server_card(card: &Value, _: &File, finding: &mut Finding) -> Option<ServerCard> {
    finding.present =
        has_any(card, &["serverInfo", "remotes", "transport", "transports", "mcpServers"])
            || (is_string(&card["name"])
                && has_any(card, &["version", "endpoint", "url", "tools"]));
    let (shape, needs) = match (sep_1649(card), server_card_v1(card)) {
        (_, v1) if v1.are_met() => (Shape::ServerCardV1, v1),
        (sep, _) if sep.are_met() => (Shape::Sep1649, sep),
        (_, v1) if has_any(card, &["mcpServers"]) => (Shape::ClientConfig, v1),
        (sep, _) if has_any(card, &["serverInfo"]) => (Shape::Other, sep),
        (_, v1) => (Shape::Other, v1),
    };
    needs.decide(finding);
    let servers = card["mcpServers"].as_object().into_iter().flat_map(|servers| servers.values());
    let lists = items(&card["remotes"]).iter().chain(items(&card["transports"]));
    let transports: Vec<&Value> = lists.chain([&card["transport"]]).chain(servers).collect();
    let types = transports.iter().filter_map(|one| string(one).or_else(|| string(&one["type"])));
    let mut endpoints =
        transports.iter().chain([&card]).flat_map(|one| [&one["url"], &one["endpoint"]]);
    finding.present.then(|| ServerCard {
        shape,
        schema_uri: quoted(&card["$schema"]),
        transports: distinct(types),
        endpoint_origin: endpoints.find_map(url).as_ref().map(origin),
    })
}

fn sep_1649(card: &Value) -> Needs {
    let mut needs = Needs::default();
    needs.strings(card, &["version", "protocolVersion", "serverInfo.name", "serverInfo.version"]);
    needs.strings(card, &["transport.type"]);
    let transport = string(&card["transport"]["type"]).unwrap_or_default().to_ascii_lowercase();
    if transport.contains("http") || transport == "sse" {
        needs.strings(card, &["transport.endpoint"]);
    }
    needs.member(card, "capabilities", Value::is_object);
    needs
}

fn server_card_v1(card: &Value) -> Needs {
    let mut needs = Needs::default();
    needs.member(card, "name", |name| {
        let parts = string(name).and_then(|name| name.split_once('/'));
        parts.is_some_and(|(space, name)| {
            !space.is_empty() && !name.is_empty() && !name.contains('/')
        })
    });
    needs.strings(card, &["version"]);
    needs
        .member(card, "description", |text| string(text).is_some_and(|t| t.chars().count() <= 100));
    if has_any(card, &["remotes"]) {
        needs.member(card, "remotes", Value::is_array);
        needs.entries("remotes", items(&card["remotes"]), |needs, remote| {
            needs.member(remote, "type", |kind| kind == "streamable-http" || kind == "sse");
            needs.strings(remote, &["url"]);
        });
    }
    needs
}

/// The checks of a UCP profile.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Ucp {
    /// Its release.
    version: Option<String>,
    /// Its services.
    services: Option<usize>,
    /// Its capabilities.
    capabilities: Option<usize>,
    /// Its payment handlers.
    payment_handlers: Option<usize>,
    /// It lists signing keys.
    has_keys: bool,
}

pub(super) fn ucp(profile: &Value, _: &File, finding: &mut Finding) -> Option<Ucp> {
    const FIRST_RELEASE: &str = "2026-01-11";
    let ucp = &profile["ucp"];
    finding.present = ucp.is_object();
    let mut needs = Needs::default();
    if !finding.present {
        needs.member(profile, "ucp", Value::is_object);
        needs.decide(finding);
        return None;
    }
    let release = string(&ucp["version"])
        .filter(|date| date.len() == 10 && date.parse::<jiff::civil::Date>().is_ok());
    needs.member(profile, "ucp.version", |_| release.is_some());
    needs.member(profile, "ucp.services", Value::is_object);
    match release {
        Some(date) if date <= FIRST_RELEASE => {
            needs.member(profile, "ucp.capabilities", Value::is_array)
        }
        Some(_) => needs.member(profile, "ucp.payment_handlers", Value::is_object),
        None => {}
    }
    needs.decide(finding);
    Some(Ucp {
        version: quoted(&ucp["version"]),
        services: size(&ucp["services"]),
        capabilities: size(&ucp["capabilities"]),
        payment_handlers: size(&ucp["payment_handlers"]),
        has_keys: has_items(&profile["signing_keys"]) || has_items(&profile["keys"]),
    })
}

/// The generation of an agent card or a server card.
#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Shape {
    /// A2A 0.1.
    #[serde(rename = "0.1")]
    A2a01,
    /// A2A 0.2, or a card of that shape that does not say 0.3.
    #[serde(rename = "0.2")]
    A2a02,
    /// A2A 0.3.
    #[serde(rename = "0.3")]
    A2a03,
    /// A2A 1.0.
    #[serde(rename = "1.0")]
    A2a10,
    /// The first MCP proposal.
    #[serde(rename = "sep-1649")]
    Sep1649,
    /// The MCP server card extension.
    ServerCardV1,
    /// An MCP client's configuration.
    ClientConfig,
    /// None of these in full.
    Other,
}
