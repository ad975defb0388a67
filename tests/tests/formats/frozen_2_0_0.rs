//! What release 2.0.0 left in `tests/frozen/2.0.0` opens, whole. It is never made anew: when one of
//! these tests fails, the code has broken a promise. No test here may depend on today's date.

use std::collections::BTreeSet;
use std::fs;

use wmrw_tests::harness::assert_nowhere;
use wmrw_tests::{Call, Host, Product, Record, Records, Web, json};

use crate::comparing::{
    SITE_FACTS, archive_opens, builds_to_the_same, file_keeps_the_fields, hash, keeps_the_fields,
    keeps_the_values, opens, proves_alike, unpacked,
};
use crate::{copy, files, frozen, read, resume, thawed};

const STUDY: &str = "2.0.0/study";
const CODEBOOK: &str = "2.0.0/codebook.json";

#[test]
fn the_frozen_files_are_as_they_were_written() {
    assert_eq!(
        hash("2.0.0"),
        "212a8356cc1605b80868e2b0709758f16b1bedc0b062315f5ae4cb81badbbeed",
        "restore tests/frozen from git: neither its files nor this hash ever change"
    );
}

#[test]
fn the_study_builds_to_the_same_facts_and_fields() {
    let product = opens(STUDY, "6 visits");
    builds_to_the_same(&product, &Records::read(&frozen("2.0.0/study/records")), CODEBOOK);
    let [then, now] = file_keeps_the_fields(STUDY, &product, "records/build.json");
    keeps_the_values(&then, &now, "records damagedPlaces sample archive codebook");
}

#[test]
fn the_stored_facts_give_the_report_that_the_records_give() {
    let product = thawed(STUDY);
    let report = || {
        product.analyzer(&["report"]).ok();
        Record::read(&product.data().join("report/report.json"))
    };
    let facts = product.data().join("records/facts-000001.zst");
    let stored = zstd::decode_all(&fs::read(&facts).unwrap()[..]).unwrap();
    let with_them = report();
    fs::remove_file(&facts).unwrap();
    assert!(report() == with_them);
    let made_again = fs::read(&facts).unwrap();

    // The frozen facts are this code's own until its source changes, so name another maker.
    let rest = stored.strip_prefix(b"wmrw-facts 2.0.0 ").unwrap();
    let of_other_code = [b"wmrw-facts 0.0.0 ", rest].concat();
    fs::write(&facts, zstd::encode_all(&of_other_code[..], 1).unwrap()).unwrap();
    assert!(report() == with_them);
    assert!(fs::read(&facts).unwrap() == made_again);

    let then = Record::parse(unpacked("2.0.0/printed/report.json.gz").as_bytes());
    keeps_the_values(&then, &with_them, "design");
    keeps_the_fields(&[then], &[with_them]);
}

#[test]
fn the_spooled_visit_goes_on_at_its_next_probe() {
    let (product, web) = (thawed(STUDY), Web::start([Host::site("cafe.example")]));
    let before = Records::read(&frozen("2.0.0/study/records"));
    resume(&product, &web, "study").ok();
    assert!(before.domains().iter().all(|domain| !web.heard_of(domain)));
    // Once the spool is a day old, robots.txt is read again first.
    let paths = web.paths("cafe.example");
    let paths = paths.strip_prefix(&["/robots.txt".to_owned()]).unwrap_or(&paths);
    assert_eq!((paths[0].as_str(), paths.len()), ("/.well-known/agent.json", 25 - 8));
    assert!(!product.data().join("spool").exists());

    product.analyzer(&["archive", "check"]).ok().prints("7 visits");
    let after = product.build_and_validate();
    before.iter().for_each(|then| keeps_the_values(then, &after[&then.text("domain")], SITE_FACTS));
    after["cafe.example"].expect(json!({
        "status": "collected",
        "startedAt": "2027-01-01T05:35:05.521Z",
        "counts.urlsRequested": 25,
        "agents-json.seq": 8,
        "agent-json.seq": 9,
    }));
    // Only the spool has this page: today's site serves another.
    product.analyzer(&["show", "cafe.example", "home-html"]).ok().prints("<h1>Cafe</h1>");
}

#[test]
fn the_imported_wave_builds_to_the_same_facts_and_fields() {
    let product = archive_opens("2.0.0/imported", "7 visits");
    builds_to_the_same(&product, &Records::read(&frozen("2.0.0/printed/imported")), CODEBOOK);
}

#[test]
fn the_unfinished_import_ends_from_its_spooled_captures() {
    let product = thawed("2.0.0/importing");
    // A file is known by its name and size. With zeros in it, only the spool has the captures.
    let warc = product.write("captures.warc.gz", vec![0; 65_933]);
    let import = product.fetcher(&["import"]).arg(warc).flag("--codebook", frozen(CODEBOOK));
    import
        .flag("--sample", product.write("sites.csv", read(frozen("2.0.0/study/sample.csv"))))
        .ok();
    assert!(!product.data().join("spool").exists());
    product.analyzer(&["archive", "check"]).ok().prints("7 visits");

    let (then, now) =
        (Records::read(&frozen("2.0.0/printed/imported")), product.build_and_validate());
    assert_eq!(now.domains(), then.domains());
    let captured = then.iter().filter(|then| then.get("robots-txt.body.sha256").is_some());
    assert_eq!(captured.count(), 4);
    for (then, now) in then.iter().zip(now.iter()) {
        let facts = "status origin robots-txt.startedAt robots-txt.status robots-txt.body.sha256";
        keeps_the_values(then, now, facts);
    }
}

#[test]
fn the_ledger_holds_to_its_checkpoints_and_stamps_and_grows() {
    let product = opens("2.0.0/ledger", "15 visits");
    let ledger = |words: &[&str]| product.analyzer(&[&["ledger"], words].concat());
    let checkpoints = read(frozen("2.0.0/printed/checkpoints.txt"));
    let verify = (checkpoints.lines())
        .fold(ledger(&["verify"]), |call, checkpoint| call.arg("--checkpoint").arg(checkpoint));
    let latest = checkpoints.lines().last().unwrap();
    verify.ok().prints("5 checkpoints, 5 stamps").prints("2027-01-01T05:34:05.000Z by tsa.example");
    assert_eq!(ledger(&["append"]).ok().stdout.trim(), latest);
    assert_eq!(ledger(&["export"]).ok().stdout, unpacked("2.0.0/printed/events.jsonl.gz"));
    ledger(&["history", "cafe.example"]).exits(2).says("opted out");
    ledger(&["changes", "--since", "2000-01-01"]).exits(1).prints("GPTBot");

    proves_alike(&product, "2.0.0/printed/proof", latest);
    let stamps = [frozen("2.0.0/printed/proof"), product.path("proof")];
    let [then, now] = stamps.map(|proof| fs::read(proof.join("checkpoint.tsr")).unwrap());
    assert!(then == now);

    let web = Web::start(["news.example", "cafe.example", "wiki.example"].map(Host::site));
    resume(&product, &web, "ledger").ok();
    assert!(web.requests("news.example")[0].header("if-none-match").is_some());
    assert!(!web.heard_of("cafe.example"));
    assert_ne!(ledger(&["append"]).ok().stdout.trim(), latest);
    verify.ok().prints("6 checkpoints, 5 stamps");
    assert_nowhere(&product.data(), "Horaires");
}

#[test]
fn the_scan_keeps_its_final_snapshots_and_scores_the_others_again() {
    let product = opens("2.0.0/scan", "7 visits");
    let (purged, scored): (Vec<_>, Vec<_>) = (files(&frozen("2.0.0/scan/snapshots")).into_iter())
        .partition(|(name, _)| name.starts_with("earlier/") || name.starts_with("kestrel-api"));
    assert_eq!((purged.len(), scored.len()), (4, 3));
    let scorecard = product.analyzer(&["scorecard"]);
    for scorecard in [scorecard.clone(), scorecard.flag("--codebook", frozen(CODEBOOK))] {
        scorecard.ok().says("Scored 3 scans").prints("kestrel-api.example");
        let now = files(&product.data().join("snapshots"));
        purged.iter().for_each(|(name, then)| assert!(now[name] == *then, "{name}"));
    }
    for (name, _) in scored {
        let [then, now] =
            file_keeps_the_fields("2.0.0/scan", &product, &format!("snapshots/{name}"));
        let facts = "domain rank category scannedAt scannerVersion declined stop responses";
        keeps_the_values(&then, &now, facts);
    }
    product.fetcher(&["purge", "--bodies"]).ok().prints("Purged 3 visits");
    product.analyzer(&["archive", "check"]).ok();
}

/// What each row of a `figures.csv` is about, with its counts and its rate.
fn figures(table: &str) -> BTreeSet<Vec<String>> {
    let mut reader = csv::Reader::from_reader(table.as_bytes());
    let titles = reader.headers().unwrap().clone();
    let wanted = "wave panel by group measure subject denominator count of rate date source";
    let place = |title| titles.iter().position(|it| it == title).unwrap();
    let places: Vec<_> = wanted.split(' ').map(place).collect();
    let cells = |row: csv::StringRecord| places.iter().map(|&at| row[at].to_owned()).collect();
    reader.records().map(|row| cells(row.unwrap())).collect()
}

#[test]
fn the_deposit_gives_the_figures_of_its_originals() {
    let product = Product::new();
    copy("2.0.0/deposit", &product, "deposit");
    let trend = Call::analyzer(&["trend"]).arg(product.path("deposit"));
    trend.flag("--out", product.path("trend")).ok();
    let then = figures(&unpacked("2.0.0/printed/figures.csv.gz"));
    let now = figures(&read(product.path("trend/figures.csv")));
    let moved: Vec<_> = then.difference(&now).take(10).collect();
    assert!(then.len() > 1000 && moved.is_empty(), "these have moved: {moved:?}");

    let report = Call::analyzer(&["report", "--by", "kind"]);
    report.flag("--data-dir", product.path("deposit/study")).ok();
    assert!(read(product.path("deposit/study/report/figures.csv")).contains(",kind,shop,"));
}
