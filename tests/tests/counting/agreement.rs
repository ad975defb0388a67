//! No two commands read one response, or count one site, differently.

use std::fs;

use serde_json::Value;
use wmrw_tests::{Call, Host, Product, Record, Reply, Web, json};

use crate::{BLOCKS, LLMS, find, report, study};

#[test]
fn the_three_profiles_read_an_llms_txt_alike() {
    // "Магазин воздушных змеев" in windows-1251.
    let cyrillic = b"# \xcc\xe0\xe3\xe0\xe7\xe8\xed \xe2\xee\xe7\xe4\xf3\xf8\xed\xfb\xf5 \xe7\xec\xe5\xe5\xe2\n";
    let (title, domains) = ("Магазин воздушных змеев", ["a.test", "b.test"]);
    let web = Web::start([
        Host::site("a.test").route("/llms.txt", Reply::typed("text/plain", cyrillic)),
        Host::site("b.test")
            .route("/llms.txt", Reply::redirect("/docs/llms.txt"))
            .route("/docs/llms.txt", Reply::text(LLMS)),
    ]);
    let [study, ledger, scan] = ["study", "ledger", "scan"].map(|profile| {
        let product = Product::new();
        product.fetch(&web, domains).flag("--profile", profile).ok();
        product
    });
    let records = study.build();
    records["a.test"].expect(json!({"llms-txt.validation.checks.title": title}));
    records["b.test"].expect(json!({"llms-txt.validation.present": false}));
    ledger.analyzer(&["ledger", "append"]).ok();
    ledger.analyzer(&["ledger", "export"]).ok().prints(title);
    scan.analyzer(&["scorecard"]).ok();
    let snapshot = |domain| Record::read(&scan.data().join(format!("snapshots/{domain}.json")));
    assert!(snapshot("a.test").0.to_string().contains(title));
    snapshot("b.test").expect(json!({"checks.B1.result": "fail"}));
}

#[test]
fn the_report_compare_and_census_count_alike() {
    let two_faced = |name: &str, browser: &'static str, crawler: &'static str| {
        Host::site(name).route_fn("/robots.txt", move |request| {
            Reply::text(if request.is_browser() { browser } else { crawler })
        })
    };
    let product = study([
        Host::site("same.test").robots(BLOCKS),
        two_faced("to-us.test", "User-agent: *\n", BLOCKS),
        two_faced("to-browsers.test", BLOCKS, "User-agent: *\n"),
        Host::new("none.test"),
        Host::site("moved.test")
            .route("/robots.txt", Reply::redirect("/rules.txt"))
            .route("/rules.txt", Reply::text(BLOCKS)),
    ]);
    let report = report(&product);
    find(&report, "crawlers.tokens", "name", "GPTBot").expect(json!({"explicit.count": 2}));

    let census = product.archive_files().iter().fold(Call::analyzer(&["census"]), Call::arg).ok();
    let lines = census.stdout.lines().map(|line| Record::parse(line.as_bytes()));
    let blocks = |line: &Record| line.get("robots.named.GPTBot").is_some();
    let (counted, moved): (Vec<_>, Vec<_>) =
        lines.filter(blocks).partition(|it| it.at("valid") == true);
    assert_eq!((counted.len(), moved.len()), (2, 1));

    let compare = Call::analyzer(&["compare", "--json"]).arg(product.data()).arg(product.data());
    let compared = compare.ok().json();
    for file in report.at("files.probes").as_array().unwrap() {
        let id = file["id"].as_str().unwrap();
        find(&compared, "files", "probe", id).expect(json!({"compared": file["present"]["of"]}));
    }
    find(&compared, "files", "probe", "rsl-license").expect(json!({"compared": 4}));
}

/// Adds a member to every object whose members have fixed names.
fn add_unknown_members(value: &mut Value) {
    const MAPS: [&str; 6] =
        ["headers", "named", "unknownFields", "signals", "preferences", "unknown"];
    match value {
        Value::Array(items) => items.iter_mut().for_each(add_unknown_members),
        Value::Object(members) => {
            for (name, member) in members.iter_mut() {
                match member.as_object_mut().filter(|_| MAPS.contains(&name.as_str())) {
                    Some(map) => map.values_mut().for_each(add_unknown_members),
                    None => add_unknown_members(member),
                }
            }
            members.insert("fromALaterRelease".into(), json!([{"a": 1}]));
        }
        _ => {}
    }
}

#[test]
fn members_that_a_later_release_adds_to_a_record_change_no_figure() {
    let rules = format!("{BLOCKS}\nUser-agent: *\nContent-Signal: ai-train=no\nLicense: /l.xml\n");
    let challenge = Reply::html("<html>").with_status(403).header("cf-mitigated", "challenge");
    let product = study([
        Host::site("a.test").robots(rules).route("/llms.txt", Reply::text(LLMS)),
        Host::new("b.test").fallback(challenge),
        Host::site("c.test").tls(wmrw_tests::Tls::Untrusted),
    ]);
    let before = report(&product);
    let part = product.data().join("records/part-000001.jsonl");
    let lines = product.records();
    let extended = ["a.test", "b.test", "c.test"].map(|domain| {
        let mut record = lines[domain].0.clone();
        add_unknown_members(&mut record);
        format!("{record}\n")
    });
    fs::write(part, extended.concat()).unwrap();
    assert_eq!(report(&product).0, before.0);
}
