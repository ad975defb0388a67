//! `analyzer diff` on records that another collector might have written.

use std::io::Write;
use std::path::{Path, PathBuf};

use flate2::write::GzEncoder;
use serde_json::Value;
use wmrw_tests::{Call, Product, json};

/// Site `n`, with only the members that the schema spells out, and one that we would not write.
fn record(n: u32) -> Value {
    let obtained = json!({"present": true, "valid": true});
    json!({
        "schema": "wmrw-site-record/1", "status": "collected", "domain": format!("site-{n}.test"),
        "sampleOrder": n, "collector": "0.9", "origin": {"chosen": "https://a.test"}, "theirs": "a\u{2028}b",
        "requests": [
            {"id": "robots-txt", "status": 200, "reachability": "ok", "validation": obtained,
             "robots": {"star": {"present": true, "level": "full-disallow"}, "named": {}}},
            {"id": "llms-txt", "status": 200, "reachability": "ok", "validation": obtained},
        ],
    })
}

fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

/// A directory with half of the records in a gzipped part, and the rest in a plain one.
fn set(product: &Product, name: &str, records: impl IntoIterator<Item = Value>) -> PathBuf {
    let records: Vec<_> = records.into_iter().collect();
    let (first, second) = records.split_at(records.len() / 2);
    let mut packed = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(lines(first).as_bytes()).unwrap();
    product.write(&format!("{name}/part-000001.jsonl.gz"), packed.finish().unwrap());
    product.write(&format!("{name}/part-000002.jsonl"), lines(second));
    product.path(name)
}

fn diff(old: &Path, new: &Path) -> Call {
    Call::analyzer(&["diff"]).arg(old).arg(new)
}

/// Sites 2 to 11, of which four have lost their llms.txt and one exempts GPTBot.
fn changed() -> Vec<Value> {
    let mut records: Vec<_> = (2..=11).map(record).collect();
    for record in &mut records[..4] {
        record["requests"][1]["validation"]["valid"] = false.into();
    }
    records[5]["requests"][0]["robots"]["named"]["GPTBot"] = json!({"level": "no-restriction"});
    records
}

#[test]
fn order_shard_form_and_version_stamps_are_no_difference() {
    let product = Product::new();
    let mut shuffled: Vec<_> = (1..=300).map(record).collect();
    fastrand::Rng::with_seed(4).shuffle(&mut shuffled);
    shuffled.iter_mut().for_each(|record| record["collector"] = "2.0".into());
    let (old, new) = (set(&product, "old", (1..=300).map(record)), set(&product, "new", shuffled));
    assert!(diff(&old, &new).ok().stdout.starts_with("The records are equal: 300 sites."));
    diff(&new, &old)
        .arg("--json")
        .ok()
        .json()
        .expect(json!({"equal": true, "changed": [], "added": []}));
}

#[test]
fn a_person_sees_what_moved_whatever_the_order() {
    let product = Product::new();
    let old = set(&product, "old", (1..=10).map(record));
    let expected = r#"5 of 9 sites changed.
Added: 1 site (site-11.test)
Removed: 1 site (site-1.test)

Builds
  the old records have no build.json to compare
  the new records have no build.json to compare

Fields
  llms-txt.validation.valid: true → false, 4 sites (site-2.test, site-3.test, site-4.test, …)
  robots-txt.robots.named.GPTBot: absent → {"level":"no-restriction"}, 1 site (site-7.test)

Quantities
  llms-txt adopted (strict): 10 → 6 (-4)

Sites that disallow / for a token
  GPTBot: explicit 0, effective 10 → 9 (-1)
"#;
    assert_eq!(diff(&old, &set(&product, "new", changed())).exits(1).stdout, expected);
    assert_eq!(
        diff(&old, &set(&product, "reversed", changed().into_iter().rev())).exits(1).stdout,
        expected
    );
}

#[test]
fn json_has_every_site() {
    let product = Product::new();
    let (old, new) = (set(&product, "old", (0..=10).map(record)), set(&product, "new", changed()));
    diff(&old, &new).arg("--json").exits(1).json().expect(json!({
        "equal": false,
        "added": ["site-11.test"],
        "removed": ["site-0.test", "site-1.test"],
        "changed.*.domain": ["site-2.test", "site-3.test", "site-4.test", "site-5.test", "site-7.test"],
        "changed.0.changes": [{"field": "llms-txt.validation.valid", "old": true, "new": false}],
        "fields.0.sites": 4,
        "quantities.0": {"name": "processed", "old": 11, "new": 10},
        "tokens.0.new": {"explicit": 0, "effective": 9},
    }));
}

#[test]
fn builds_are_compared_but_decide_nothing() {
    let product = Product::new();
    let [old, new] = [
        ("1.0.0", json!([{"token": "A"}])),
        ("1.1.0", json!([{"token": "B"}, {"token": "A"}])),
    ]
    .map(|(version, tokens)| {
        let build =
            json!({"schema": "wmrw-build/1", "analyzer": version, "codebook": {"tokens": tokens}});
        product.write(&format!("{version}/build.json"), build.to_string());
        set(&product, version, [record(1)])
    });
    let said = diff(&old, &new).ok().stdout;
    for line in [
        r#"analyzer: "1.0.0" → "1.1.0""#,
        "codebook.tokens.B: added",
        "B: explicit not counted → 0",
    ] {
        assert!(said.contains(line), "{said}");
    }
}

#[test]
fn many_values_are_summed_up_and_site_text_stays_text() {
    let product = Product::new();
    let noisy = (1..=100).map(record).map(|mut record| {
        record["\u{1b}[2J"] = format!("\u{202e}{}", record["domain"]).into();
        record
    });
    let said = diff(&set(&product, "old", (1..=100).map(record)), &set(&product, "new", noisy))
        .exits(1)
        .stdout;
    assert!(
        said.contains("and other values, 100 sites in all") && said.lines().count() < 20,
        "{said}"
    );
    assert!(!said.contains(['\u{1b}', '\u{202e}']), "{said}");
}

#[test]
fn unusable_records_are_named() {
    let product = Product::new();
    let old = set(&product, "old", (1..=4).map(record));
    diff(&old, &product.path("nowhere")).exits(2).says("nowhere");
    for (name, sites) in [("again", [1, 2, 2, 3]), ("late", [1, 2, 3, 2]), ("alone", [9, 9, 1, 2])]
    {
        diff(&old, &set(&product, name, sites.map(record)))
            .exits(2)
            .says(&format!("{name} has more than one record"));
    }
    product.write("torn/part-000001.jsonl", lines(&[record(1)]) + "{\"schema\":");
    diff(&old, &product.path("torn")).exits(2).says("part-000001.jsonl, line 2");
    let mut later = record(1);
    later["schema"] = "wmrw-site-record/2".into();
    diff(&old, &set(&product, "later", [later])).exits(2).says("wmrw-site-record/2");
}
