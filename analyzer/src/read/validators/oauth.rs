//! OAuth metadata: RFC 9728 and RFC 8414.

use serde_json::Value;
use url::Url;

use super::bounds::distinct;
use super::json::{is_string, items, origin, string, url};
use super::needs::Needs;
use super::{File, Finding};

pub(super) fn protected_resource(json: &Value, file: &File, finding: &mut Finding) {
    let servers = &json["authorization_servers"];
    finding.present = is_string(&json["resource"]) || servers.is_array();
    let mut needs = Needs::default();
    needs.member(json, "resource", |value| https_url(value).is_some());
    needs.decide(finding);
    finding.checks.authorization_servers =
        finding.present.then(|| distinct(items(servers).iter().filter_map(string)));
    if let Some(resource) = url(&json["resource"]) {
        compare_origins(&resource, file, finding);
        finding.checks.resource_origin = Some(origin(&resource));
        finding.checks.resource_has_path = Some(resource.path() != "/");
    }
}

pub(super) fn authorization_server(json: &Value, file: &File, finding: &mut Finding) {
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
    if let Some(issuer) = url(&json["issuer"]) {
        compare_origins(&issuer, file, finding);
        finding.checks.issuer_origin = Some(origin(&issuer));
        finding.checks.issuer_has_path = Some(issuer.path() != "/");
    }
    if finding.present {
        let methods = items(&json["code_challenge_methods_supported"]);
        finding.checks.dynamic_registration = Some(is_string(&json["registration_endpoint"]));
        finding.checks.pkce_s256 = Some(methods.iter().any(|method| method == "S256"));
    }
}

/// An `https` URL without a fragment, as written: the URL parser alone would mend `https:x`.
fn https_url(value: &Value) -> Option<Url> {
    let text = string(value)?;
    let well_written = text.get(..8)?.eq_ignore_ascii_case("https://")
        && !text.contains(|c: char| c == '#' || c.is_whitespace());
    url(value).filter(|_| well_written)
}

fn compare_origins(stated: &Url, file: &File, finding: &mut Finding) {
    let same = |url: &Url| url.origin() == stated.origin();
    finding.strict_plus = file.url.is_some_and(same);
    finding.checks.final_origin_matches = file.final_url.map(same);
}
