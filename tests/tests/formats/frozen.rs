//! What release 1.0.0 left in `tests/frozen` opens, whole. It is never made anew: when one of these
//! tests fails, the code has broken a promise. No test here may depend on today's date.

use wmrw_tests::{Call, Record, Records, Web};

use crate::comparing::{
    SITE_FACTS, builds_to_the_same, file_keeps_the_fields, hash, keeps_the_fields,
    keeps_the_values, opens, proves_alike, unpacked,
};
use crate::{files, frozen, read, resume, thawed};

#[test]
fn the_frozen_files_are_as_they_were_written() {
    assert_eq!(
        ["study", "ledger", "scan", "printed", "codebook.json"].map(hash),
        [
            "fda55767e09e998397b126a162bf27236aa3744b2d1a1f3244367127034519c8",
            "ac275d237a695067affca83165f44ff36f79f2d6ac34c9ced7e32a9f66fcd106",
            "0a13b114b2afe921b0d92dfde44252097d4dc91e449b4eb691d384da0d52cf5c",
            "f6c6aa5cac841f017c5672d4a12f83bd37b830fb001d00ee73a572d3ea4b206a",
            "368b00816a9e94d4a020c30cd7d00345d89bb49ca3386cf368e0856f7a5f0659",
        ],
        "restore tests/frozen from git: neither its files nor these hashes ever change"
    );
}

#[test]
fn the_study_builds_to_the_same_facts_and_fields() {
    let product = opens("study", "11 visits");
    builds_to_the_same(&product, &Records::read(&frozen("study/records")), "codebook.json");
    let [then, now] = file_keeps_the_fields("study", &product, "records/build.json");
    keeps_the_values(&then, &now, "records damagedPlaces sample archive codebook");
}

#[test]
fn the_frozen_records_give_a_report_and_an_export() {
    let product = thawed("study");
    product.analyzer(&["report"]).ok();
    let then = Record::parse(unpacked("printed/report.json.gz").as_bytes());
    let now = Record::read(&product.data().join("report/report.json"));
    keeps_the_values(&then, &now, "design");
    keeps_the_fields(&[then], &[now]);

    product.analyzer(&["export"]).ok();
    product.analyzer(&["export", "--format", "csv"]).ok();
    let exported = |name: &str| read(product.data().join("export").join(name));
    let dictionary = exported("dictionary.csv");
    for row in read(frozen("printed/dictionary.csv")).lines().skip(1) {
        let cells: Vec<_> = row.split(',').take(4).collect();
        assert!(dictionary.contains(&(cells.join(",") + ",")), "{cells:?} is gone");
        let table = exported(&format!("{}.csv", cells[1]));
        let mut header = table.lines().next().unwrap().split(',');
        assert!(cells[2].is_empty() || header.any(|column| column == cells[2]), "{cells:?}");
    }
    Call::analyzer(&["compare"]).arg(product.data()).arg(product.data()).ok();
    Call::analyzer(&["diff"]).arg(frozen("study/records")).arg(product.data().join("records")).ok();
}

#[test]
fn the_study_is_resumed_after_its_crash() {
    let (product, web) = (thawed("study"), Web::start([]));
    let before = Records::read(&frozen("study/records"));
    resume(&product, &web, "study").ok().says("--retry-interrupted");
    resume(&product, &web, "study").arg("--retry-interrupted").ok();
    assert!(before.domains().iter().all(|domain| !web.heard_of(domain)));
    product.analyzer(&["archive", "check"]).ok();
    let after = product.build_and_validate();
    assert_eq!(after.len(), read(frozen("study/sample.csv")).lines().count() - 1);
    before.iter().for_each(|then| keeps_the_values(then, &after[&then.text("domain")], SITE_FACTS));
}

#[test]
fn the_ledger_holds_to_its_checkpoints_and_grows() {
    let product = opens("ledger", "9 visits");
    let ledger = |words: &[&str]| product.analyzer(&[&["ledger"], words].concat());
    let checkpoints = read(frozen("printed/checkpoints.txt"));
    let verify = (checkpoints.lines())
        .fold(ledger(&["verify"]), |call, checkpoint| call.arg("--checkpoint").arg(checkpoint));
    let latest = checkpoints.lines().last().unwrap();
    verify.ok();
    assert_eq!(ledger(&["append"]).ok().stdout.trim(), latest);
    assert_eq!(ledger(&["export"]).ok().stdout, read(frozen("printed/events.jsonl")));
    assert!(ledger(&["history", "news.example"]).ok().stdout.contains("robots.txt"));
    let changes = ledger(&["changes", "--since", "2000-01-01", "--json"]).exits(1).stdout;
    let lines = |text: &str| -> Vec<_> {
        serde_json::Deserializer::from_str(text).into_iter().map(|it| Record(it.unwrap())).collect()
    };
    keeps_the_fields(&lines(&read(frozen("printed/changes.json"))), &lines(&changes));

    ledger(&["at", "news.example", "2100-01-01", "--token", "CCBot"])
        .ok()
        .prints("CCBot: disallowed");

    proves_alike(&product, "printed/proof", latest);

    resume(&product, &Web::start([]), "ledger").ok();
    assert_ne!(ledger(&["append"]).ok().stdout.trim(), latest);
    verify.ok().prints("Kept: 4 checkpoints");
}

#[test]
fn the_scan_keeps_its_final_snapshot_and_scores_the_others_again() {
    let product = opens("scan", "4 visits");
    let snapshots = files(&frozen("scan/snapshots"));
    let purged = "kestrel-api.example.json";
    let scorecard = product.analyzer(&["scorecard"]);
    for scorecard in [scorecard.clone(), scorecard.flag("--codebook", frozen("codebook.json"))] {
        scorecard
            .ok()
            .says("Scored 3 scans")
            .says("1 site whose final snapshot was scored by the old method");
        assert!(files(&product.data().join("snapshots"))[purged] == snapshots[purged]);
    }
    for name in snapshots.keys() {
        let [then, now] = file_keeps_the_fields("scan", &product, &format!("snapshots/{name}"));
        let facts = "domain rank category scannedAt scannerVersion declined stop responses";
        keeps_the_values(&then, &now, facts);
    }
    product.fetcher(&["purge", "--bodies"]).ok();
    product.analyzer(&["archive", "check"]).ok();
}
