use super::*;

const KEYS: &str = "http-message-signatures-directory";

fn file(probe: &'static str, json: &Value) -> Exchange {
    served(probe, json.to_string())
}

/// The object with these members set; `null` stands for an absent one.
fn with(object: &Value, changes: Value) -> Value {
    let mut object = object.clone();
    object.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    object
}

#[test]
fn what_a_catch_all_api_serves_is_no_file() {
    for probe in [
        "tdmrep",
        "agent-card",
        "agent-json",
        "agents-json",
        "ai-plugin",
        "mcp-server-card",
        "mcp-json",
        "api-catalog",
        "ard",
        "ai-catalog",
        "oauth-protected-resource",
        "oauth-authorization-server",
        KEYS,
        "agent-skills",
        "ucp",
    ] {
        for body in ["{}", "null", "[]", "\"ok\"", "OK"] {
            served(probe, body).is("absent", json!({}));
        }
        served(probe, r#"{"error":"invalid_request","code":404}"#)
            .is("absent", json!({"errorEnvelope": true, "topLevelKeys": ["error", "code"]}));
    }
}

#[test]
fn json_over_the_cap_is_present_but_not_valid() {
    let body = r#"{"entries":[{"identifier":"a\"],"},{"displayName":"caf"#;
    assert_eq!(
        served("ard", body).cut().is("present", json!({})).rejections,
        [Rejection::Truncated]
    );
    served("ard", body).is("absent", json!({}));
    served("ard", r#"{"entries":[]}"#).cut().is("present", json!({}));
    served("ard", "\u{feff}{\"entries\":[]}").is("valid", json!({"bom": true, "entries": 0}));
}

#[test]
fn tdmrep_is_an_array_whose_first_match_applies() {
    let rule = |location, value: Value| json!({"location": location, "tdm-reservation": value});
    file("tdmrep", &json!([rule("/a", json!(1)), rule("/*", json!(0)), rule("/", json!(1))]))
        .is("valid", json!({"rules": 3, "rootReservation": 0, "hasPolicy": false}));
    file("tdmrep", &json!([rule("*.pdf$", json!(1))]))
        .is("valid", json!({"rootReservation": null}));
    file("tdmrep", &rule("/", json!(1))).is("present", json!({"bareObject": true}));
    for value in [json!("1"), json!(true)] {
        file("tdmrep", &json!([rule("/", value)])).is(
            "present",
            json!({"nonNumericReservation": true, "malformed": ["[0].tdm-reservation"]}),
        );
    }
    file("tdmrep", &json!([rule("", json!(2))]))
        .is("present", json!({"nonNumericReservation": false}));
}

#[test]
fn an_agent_card_may_have_any_generations_shape() {
    let v0_1 = json!({"name": "K", "url": "https://a.test/x", "version": "9", "capabilities": {}, "skills": [{}]});
    let v0_2 =
        with(&v0_1, json!({"description": "K", "defaultInputModes": [], "defaultOutputModes": []}));
    let interface =
        json!({"url": "https://b.test/x", "protocolBinding": "JSONRPC", "protocolVersion": "1.0"});
    let v1_0 =
        with(&v0_2, json!({"url": null, "supportedInterfaces": [interface], "signatures": [{}]}));
    file("agent-json", &v0_1)
        .is("valid", json!({"shape": "0.1", "skills": 1, "protocolVersion": null}));
    file("agent-card", &v0_2)
        .is("valid", json!({"shape": "0.2", "endpointOrigin": "https://a.test"}));
    file("agent-card", &with(&v0_2, json!({"protocolVersion": "0.3.0"})))
        .is("valid", json!({"shape": "0.3"}));
    file("agent-card", &v1_0).is(
        "valid",
        json!({"shape": "1.0", "protocolVersion": "1.0", "endpointOrigin": "https://b.test", "signed": true}),
    );
    file("agent-card", &with(&v1_0, json!({"supportedInterfaces": [{"url": "https://b.test"}]})))
        .is("present", json!({"malformed": ["supportedInterfaces"]}));
    file("agent-card", &with(&v0_1, json!({"url": null, "capabilities": []}))).is(
        "present",
        json!({"shape": "other", "missing": ["url"], "malformed": ["capabilities"]}),
    );
    file("agent-card", &json!({"name": "A web app"})).is("absent", json!({}));
    file("agents-json", &v0_1).is("present", json!({"dialect": "a2a-card"}));
}

#[test]
fn the_lenient_json_files_need_only_a_marker() {
    file("agents-json", &json!({"agentsJson": "0.1.0"}))
        .is("present", json!({"dialect": "wildcard"}));
    file("agents-json", &json!({"status": 1, "agents": []}))
        .is("present", json!({"dialect": "other"}));
    file("ai-plugin", &json!({"name_for_human": "K", "schema_version": "v1", "auth": {"type": "none"}, "api": {"url": "/a"}}))
        .is("present", json!({"schemaVersion": "v1", "authType": "none", "apiUrl": "/a"}));
    file("ai-plugin", &json!({"name_for_model": ""})).is("absent", json!({}));
}

#[test]
fn a_server_card_has_one_of_two_shapes() {
    let remote = json!({"type": "sse", "url": "https://m.test/mcp"});
    let v1 = json!({"name": "test.shop/kites", "version": "1", "description": "é".repeat(100), "remotes": [remote]});
    let sep = json!({"version": "1", "protocolVersion": "2025-06-18", "capabilities": {},
        "serverInfo": {"name": "K", "version": "1"}, "transport": {"type": "stdio"}});
    file("mcp-json", &v1)
        .is("valid", json!({"shape": "server-card-v1", "transports": ["sse"], "endpointOrigin": "https://m.test"}));
    file("mcp-server-card", &sep).is("valid", json!({"shape": "sep-1649"}));
    file("mcp-json", &with(&v1, json!({"name": "a/b/c", "description": "e".repeat(101)})))
        .is("present", json!({"malformed": ["name", "description"]}));
    file("mcp-json", &with(&sep, json!({"transport": {"type": "streamable-http"}})))
        .is("present", json!({"missing": ["transport.endpoint"]}));
    file("mcp-json", &json!({"mcpServers": {"kites": remote}}))
        .is("present", json!({"shape": "client-config"}));
    file("mcp-json", &json!({"jsonrpc": "2.0", "id": null, "error": {}})).is("absent", json!({}));
}

#[test]
fn an_api_catalog_needs_one_link() {
    for relation in ["item", "service-desc", "api-catalog"] {
        file(
            "api-catalog",
            &json!({"linkset": [{"anchor": "/"}, {relation: [{"href": "/a"}, {}]}]}),
        )
        .header("Content-Type", "application/linkset+json; profile=\"https://p.test/\"")
        .is(
            "valid",
            json!({"contexts": 2, "links": 1, "relations": [relation],
                "linksetMediaType": true, "profile": "https://p.test/"}),
        );
    }
    for linkset in
        [json!([]), json!({}), json!([{"anchor": [{"href": "/"}], "item": {"href": "/"}}])]
    {
        file("api-catalog", &json!({"linkset": linkset})).is("present", json!({"links": 0}));
    }
}

#[test]
fn ard_and_the_ai_catalog_ask_different_things_of_entries() {
    let card = "application/mcp-server-card+json";
    let entry = json!({"identifier": "urn:air:shop.test:k", "displayName": "K", "type": card, "url": "/k",
        "representativeQueries": ["kites"]});
    let older = with(
        &entry,
        json!({"identifier": "k", "type": null, "mediaType": card, "url": null, "data": {}}),
    );
    file("ard", &json!({"entries": [entry]}))
        .is("valid", json!({"entryTypes": [card], "withRepresentativeQueries": 1}));
    file("ard", &json!({"entries": [entry, older]})).is(
        "present",
        json!({"invalidEntries": 1, "missing": ["entries[1].type"], "malformed": ["entries[1].identifier"]}),
    );
    file("ard", &json!({"entries": [with(&entry, json!({"data": {}}))]})).is("present", json!({}));
    file("ai-catalog", &json!({"specVersion": "1.0", "entries": [entry, older]}))
        .is("valid", json!({"mcpServerCards": 2, "specVersion": "1.0"}));
    let empty = r#"{"entries":[]}"#;
    served("ai-catalog", empty).is("present", json!({"missing": ["specVersion"]}));
    Exchange { sibling: Some(empty.as_bytes()), ..served("ard", empty) }
        .is("valid", json!({"sameAsAiCatalog": true}));
}

#[test]
fn a_protected_resource_is_an_https_url() {
    let resource = |url| file("oauth-protected-resource", &json!({"resource": url}));
    resource("https://shop.test:443").is("plus", json!({"resourceHasPath": false}));
    resource("https://shop.test/mcp").is("plus", json!({"resourceHasPath": true}));
    let www = "https://www.shop.test/.well-known/oauth-protected-resource";
    Exchange { final_url: Some(www), ..resource("https://www.shop.test") }.is(
        "valid",
        json!({"resourceOrigin": "https://www.shop.test", "finalOriginMatches": true}),
    );
    for url in ["http://shop.test", "https://shop.test/#", "https:shop.test", "shop.test"] {
        resource(url).is("present", json!({"malformed": ["resource"]}));
    }
    file("oauth-protected-resource", &json!({"authorization_servers": ["https://id.test"]}))
        .is("present", json!({"authorizationServers": ["https://id.test"]}));
}

#[test]
fn an_authorization_server_needs_the_endpoints_that_its_grants_use() {
    let base = json!({"issuer": "https://shop.test", "response_types_supported": []});
    let server = |changes| file("oauth-authorization-server", &with(&base, changes));
    server(json!({}))
        .is("present", json!({"missing": ["authorization_endpoint", "token_endpoint"]}));
    server(json!({"grant_types_supported": ["implicit"], "authorization_endpoint": "/a"}))
        .is("plus", json!({}));
    let machine = json!({"grant_types_supported": ["client_credentials"], "token_endpoint": "/t",
        "registration_endpoint": "/r", "code_challenge_methods_supported": ["S256"]});
    server(with(&machine, json!({"issuer": "https://id.test/shop"}))).is(
        "valid",
        json!({"issuerOrigin": "https://id.test", "issuerHasPath": true, "dynamicRegistration": true, "pkceS256": true}),
    );
    server(with(&machine, json!({"issuer": "https://shop.test?a"})))
        .is("present", json!({"malformed": ["issuer"]}));
}

#[test]
fn a_key_directory_is_an_array_of_public_keys() {
    let key = json!({"kty": "OKP", "crv": "Ed25519", "x": "AA"});
    let good = file(KEYS, &json!({"keys": [key, {"kty": "RSA", "n": "AA", "e": "AQAB"}]}))
        .header("Signature", "a")
        .header("Signature-Input", "a")
        .is("valid", json!({"keys": 2, "keyTypes": ["OKP", "RSA"], "signedResponse": true, "mediaTypeMatches": false}));
    assert!(!good.withholds_body());
    file(KEYS, &json!({"keys": key})).is("present", json!({"keys": 1}));
    file(KEYS, &json!({"keys": []})).is("present", json!({}));
    file(KEYS, &json!({"keys": [with(&key, json!({"kty": "EC"}))]}))
        .is("present", json!({"missing": ["keys[0].y"]}));
}

#[test]
fn a_private_key_is_noticed_wherever_it_is_and_never_copied() {
    let key = r#"{"kty":"OKP","crv":"Ed25519","x":"AA","d" :"SECRET"}"#;
    let set = format!(r#"{{"keys":[{key}]}}"#);
    for exchange in [
        served(KEYS, &set),
        served(KEYS, set.replace("\"d\"", r#""\u0064""#)),
        served(KEYS, key),
        served(KEYS, format!("{set},")),
        served(KEYS, &set).status(404),
        served("ucp", format!(r#"{{"ucp":{{}},"signing_keys":[{key}]}}"#)),
        served("control-well-known", &set),
    ] {
        let validation = exchange.validation();
        assert!(validation.withholds_body(), "{validation:?}");
        assert!(!serde_json::to_string(&validation).unwrap().contains("SECRET"));
    }
    assert!(!served("agents-json", r#"{"d":1}"#).validation().withholds_body());
}

#[test]
fn a_skills_index_is_held_to_the_version_that_it_states() {
    let schema = "https://schemas.agentskills.io/discovery/0.2.0/schema.json";
    let skill = json!({"name": "fly-2", "type": "skill-md", "description": "F", "url": "f.md",
        "digest": format!("sha256:{}", "a".repeat(64))});
    let index = |schema: &str, skill: &Value| {
        file("agent-skills", &json!({"$schema": schema, "skills": [skill]}))
    };
    index(schema, &skill).is("valid", json!({"indexVersion": "0.2.0", "skills": 1}));
    index(&schema.replace("0.2", "0.9"), &skill).is("present", json!({"malformed": ["$schema"]}));
    for name in ["Fly", "-fly", "fly-", "f--ly", &"f".repeat(65)] {
        index(schema, &with(&skill, json!({"name": name})))
            .is("present", json!({"invalidEntries": 1}));
    }
    index(schema, &with(&skill, json!({"digest": format!("sha256:{}", "A".repeat(64))})))
        .is("present", json!({"malformed": ["skills[0].digest"]}));
    let unversioned = |skill: &Value| file("agent-skills", &json!({"skills": [skill]}));
    unversioned(&with(&skill, json!({"files": []}))).is("valid", json!({"indexVersion": "0.1.0"}));
    unversioned(&json!({"id": "a2a", "name": "F", "description": "F"})).is("present", json!({}));
    file("agent-skills", &json!({"skills": []})).is("present", json!({}));
}

#[test]
fn ucp_needs_what_its_release_needs() {
    let first =
        json!({"version": "2026-01-11", "services": {"shop": {}}, "capabilities": [{}, {}]});
    let ucp = |changes| file("ucp", &json!({"ucp": with(&first, changes), "signing_keys": [{}]}));
    ucp(json!({})).is("valid", json!({"services": 1, "capabilities": 2, "hasKeys": true}));
    ucp(json!({"version": "2026-01-23"}))
        .is("present", json!({"missing": ["ucp.payment_handlers"]}));
    ucp(json!({"version": "2031-05-05", "payment_handlers": {}}))
        .is("valid", json!({"paymentHandlers": 0}));
    ucp(json!({"version": "1.0"})).is("present", json!({"malformed": ["ucp.version"]}));
}
