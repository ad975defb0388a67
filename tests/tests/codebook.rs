//! The codebook and the validators, through the real binaries.

use std::path::PathBuf;

use serde_json::Value;
use wmrw_tests::{Call, Host, Product, Reply, Web, json};

/// Saves the built-in codebook after an edit, as Windows PowerShell would: UTF-16 with CRLF.
fn edited(product: &Product, edit: impl FnOnce(&mut Value)) -> PathBuf {
    let mut codebook = Call::analyzer(&["codebook"]).ok().json().0;
    edit(&mut codebook);
    let text = format!("\u{feff}{codebook:#}").replace('\n', "\r\n");
    product.write("mine.json", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>())
}

#[test]
fn the_printed_codebook_passes_its_check_under_its_own_hash() {
    let printed = Call::analyzer(&["codebook"]).ok().stdout;
    let product = Product::new();
    let checked = Call::analyzer(&["codebook"]).flag("--check", edited(&product, |_| {})).ok();
    assert!(checked.stdout.contains(&wmrw_shared::base::hash::sha256_hex(printed.as_bytes())));
}

#[test]
fn a_broken_codebook_stops_a_command_before_any_site_is_contacted() {
    let product = Product::new();
    let file = edited(&product, |codebook| {
        codebook["tokens"][1]["token"] = json!("GPTBOT");
        codebook["probes"][6]["acept"] = json!("text/plain");
    });
    let web = Web::start([Host::site("shop.test")]);
    for call in [
        Call::analyzer(&["codebook"]).flag("--check", &file),
        product.fetch(&web, ["shop.test"]).flag("--codebook", &file),
    ] {
        call.exits(2).says("mine.json has 2 mistakes").says("duplicate token").says("`accept`?");
    }
    assert!(web.requests("shop.test").is_empty());
    Call::analyzer(&["codebook"]).flag("--check", product.path("no.json")).exits(2).says("no.json");
}

#[test]
fn a_new_signature_reaches_old_evidence() {
    let shield = Reply::html("<title>Kite&#32;Shield</title>").with_status(403);
    let web = Web::start([Host::site("shop.test").route("/llms.txt", shield)]);
    let product = Product::new();
    product.fetch(&web, ["shop.test"]).ok();
    product.build()["shop.test"].expect(json!({"llms-txt.reachability": "forbidden-origin"}));

    let file = edited(&product, |codebook| {
        codebook["fingerprints"]["edgeSignatures"].as_array_mut().unwrap().push(json!({
            "id": "kite-shield", "vendor": "Kite", "kind": "edge-block",
            "when": {"status": ["4xx"], "titleIs": "Kite Shield"}, "evidence": "implementer-recall",
        }));
    });
    product.analyzer(&["build"]).flag("--codebook", file).ok();
    product.records()["shop.test"].expect(json!({
        "llms-txt.reachability": "edge-block",
        "llms-txt.edge.signature": "kite-shield",
        "llms-txt.validation.rejections": ["not-200", "edge-block", "html-body"],
    }));
}

#[test]
fn a_published_private_key_stays_out_of_the_record() {
    let keys = json!({"keys": [{"kty": "OKP", "crv": "Ed25519", "x": "AA", "d": "c2VjcmV0"}]});
    let path = "/.well-known/http-message-signatures-directory";
    let web = Web::start([Host::site("bot.test").route(path, Reply::json(keys))]);
    let product = Product::new();
    product.fetch(&web, ["bot.test"]).ok();
    let record = &product.build()["bot.test"];
    record.expect(json!({
        "http-message-signatures-directory.validation.checks.privateMaterial": true,
        "http-message-signatures-directory.body.saved": "none",
    }));
    assert!(!record.0.to_string().contains("c2VjcmV0"));
}
