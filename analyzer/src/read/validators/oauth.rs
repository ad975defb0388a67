//! OAuth metadata: RFC 9728 and RFC 8414.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use url::Url;

use super::bounds::distinct;
use super::json::{is_string, items, origin, string, url};
use super::needs::Needs;
use super::{File, Finding};

/// The checks of a protected resource's metadata.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct ProtectedResource {
    /// The origin of `resource`.
    resource_origin: Option<String>,
    /// `resource` has a path, so the file belongs at another URL.
    resource_has_path: Option<bool>,
    /// `resource` or `issuer` has the origin that answered, after redirects.
    final_origin_matches: Option<bool>,
    /// Its `authorization_servers`.
    authorization_servers: Option<Vec<String>>,
}

pub(super) fn protected_resource(
    json: &Value,
    file: &File,
    finding: &mut Finding,
) -> Option<ProtectedResource> {
    let servers = &json["authorization_servers"];
    finding.present = is_string(&json["resource"]) || servers.is_array();
    let mut needs = Needs::default();
    needs.member(json, "resource", |value| https_url(value).is_some());
    needs.decide(finding);
    let resource = url(&json["resource"]);
    Some(ProtectedResource {
        resource_origin: resource.as_ref().map(origin),
        resource_has_path: resource.as_ref().map(has_path),
        final_origin_matches: resource.and_then(|url| compare_origins(&url, file, finding)),
        authorization_servers: finding
            .present
            .then(|| distinct(items(servers).iter().filter_map(string))),
    })
}

/// The checks of an authorization server's metadata.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct AuthorizationServer {
    /// The origin of `issuer`.
    issuer_origin: Option<String>,
    /// `issuer` has a path, so the file belongs at another URL.
    issuer_has_path: Option<bool>,
    /// `resource` or `issuer` has the origin that answered, after redirects.
    final_origin_matches: Option<bool>,
    /// It has a `registration_endpoint`.
    dynamic_registration: Option<bool>,
    /// It supports PKCE with `S256`.
    pkce_s256: Option<bool>,
}

pub(super) fn authorization_server(
    json: &Value,
    file: &File,
    finding: &mut Finding,
) -> Option<AuthorizationServer> {
    let markers = ["issuer", "authorization_endpoint", "token_endpoint"];
    finding.present = markers.iter().any(|&name| is_string(&json[name]));
    let grants: Vec<&str> = match json["grant_types_supported"].as_array() {
        Some(grants) => grants.iter().filter_map(string).collect(),
        None => vec!["authorization_code", "implicit"],
    };
    let mut needs = Needs::default();
    needs.member(json, "issuer", |value| https_url(value).is_some_and(|url| url.query().is_none()));
    needs.member(json, "response_types_supported", Value::is_array);
    if grants.contains(&"authorization_code") || grants.contains(&"implicit") {
        needs.strings(json, &["authorization_endpoint"]);
    }
    if grants.is_empty() || grants.iter().any(|&grant| grant != "implicit") {
        needs.strings(json, &["token_endpoint"]);
    }
    needs.decide(finding);
    let issuer = url(&json["issuer"]);
    let methods = items(&json["code_challenge_methods_supported"]);
    Some(AuthorizationServer {
        issuer_origin: issuer.as_ref().map(origin),
        issuer_has_path: issuer.as_ref().map(has_path),
        final_origin_matches: issuer.and_then(|url| compare_origins(&url, file, finding)),
        dynamic_registration: finding.present.then(|| is_string(&json["registration_endpoint"])),
        pkce_s256: finding.present.then(|| methods.iter().any(|method| method == "S256")),
    })
}

/// An `https` URL without a fragment, as written: the URL parser alone would mend `https:x`.
fn https_url(value: &Value) -> Option<Url> {
    let text = string(value)?;
    let well_written = text.get(..8)?.eq_ignore_ascii_case("https://")
        && !text.contains(|c: char| c == '#' || c.is_whitespace());
    url(value).filter(|_| well_written)
}

fn has_path(url: &Url) -> bool {
    url.path() != "/"
}

/// Decides the third tier, and says whether the origin that answered is the stated one.
fn compare_origins(stated: &Url, file: &File, finding: &mut Finding) -> Option<bool> {
    let same = |url: &Url| url.origin() == stated.origin();
    finding.strict_plus = file.url.is_some_and(same);
    file.final_url.map(same)
}
