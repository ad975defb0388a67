//! Earlier snapshots: they are kept, compared where that is fair, and reached by an opt-out.

use std::fs;
use std::path::{Path, PathBuf};

use wmrw_tests::harness::{assert_nowhere, files};
use wmrw_tests::sites::scan::ready;
use wmrw_tests::{Host, Product, Reply, Web, json};

use crate::{fetch, scan, snapshot};

/// Gives `product` a snapshot of what `hosts` served, as if from a scan on `day` that was purged.
fn scanned_before(product: &Product, hosts: [Host; 2], day: &str) -> String {
    let mut then = snapshot(&scan(&Web::start(hosts), &["kite.test"]), "kite.test").0;
    then["scannedAt"] = json!(format!("{day}T12:00:00.000Z"));
    product.write("data/snapshots/kite.test.json", then.to_string());
    then.to_string()
}

fn earlier(product: &Product) -> Vec<PathBuf> {
    files(&product.data().join("snapshots/earlier"))
}

/// A site that has lost its llms-full.txt since 1 March 2020.
fn twice_scanned() -> (Product, String) {
    let (product, [site, docs]) = (Product::new(), ready("kite.test"));
    let then = scanned_before(&product, ready("kite.test"), "2020-03-01");
    let web = Web::start([site.route("/llms-full.txt", Reply::status(404)), docs]);
    fetch(&product, &web, &["kite.test"]).ok();
    (product, then)
}

#[test]
fn the_snapshot_before_is_kept_and_compared() {
    let (product, then) = twice_scanned();
    for _ in 0..2 {
        let printed = product.analyzer(&["scorecard"]).ok();
        printed
            .prints("Changed since 2020-03-01 (grade A, 100 of 100)")
            .prints("llms-full.txt: 3 to 0");
        product.fetcher(&["purge", "--bodies"]).ok();
    }
    let kept = product.data().join("snapshots/earlier/kite.test/2020-03-01T120000.000Z.json");
    assert_eq!((earlier(&product).len(), fs::read_to_string(kept).unwrap()), (1, then));
    product.analyzer(&["scorecard", "--json"]).ok().json().expect(json!({
        "sites.0.score": 97, "sites.0.previous.score": 100,
        "sites.0.previous.changes.*.criterion": ["llms-full-txt"],
    }));
    let page = fs::read_to_string(product.data().join("scorecard/sites/kite.test.html")).unwrap();
    assert!(page.contains("from 3 to 0"));
}

#[test]
fn a_scan_that_a_later_one_overtook_still_gets_its_snapshot() {
    let product = Product::new();
    let later = scanned_before(&product, ready("kite.test"), "2999-01-01");
    fetch(&product, &Web::start([Host::site("kite.test")]), &["kite.test"]).ok();
    product.analyzer(&["scorecard"]).ok().says("Scored 1 scan").prints("Changed since");
    assert_eq!(
        (earlier(&product).len(), snapshot(&product, "kite.test").0.to_string()),
        (1, later)
    );
}

#[test]
fn an_opt_out_reaches_the_earlier_snapshots() {
    let ways: [fn(&Product, &str); 3] = [
        |product, name| drop(product.fetcher(&["opt-out", name]).ok()),
        |product, name| {
            product.write("data/opt-out.txt", name);
            product.fetcher(&["purge", "--opted-out"]).ok();
        },
        |product, name| {
            product.write("data/opt-out.txt", name);
            product.analyzer(&["scorecard"]).ok();
        },
    ];
    for opt_out in ways {
        let (product, _) = twice_scanned();
        product.analyzer(&["scorecard"]).ok();
        let snapshots = product.data().join("snapshots");
        opt_out(&product, "docs.kite.test");
        assert_nowhere(&snapshots, "Kestrel documentation");
        assert_eq!(earlier(&product).len(), 1);
        opt_out(&product, "kite.test");
        assert!(files(&snapshots).is_empty() && !snapshots.join("earlier/kite.test").exists());
        assert_nowhere(&product.data().join("scorecard"), "kite.test");
    }
}

#[test]
fn a_snapshot_of_the_old_method_is_marked_and_neither_ranked_nor_compared() {
    const SITE: &str = "kestrel-api.example";
    let frozen = Path::new(env!("CARGO_MANIFEST_DIR")).join("frozen/scan/snapshots");
    let old = fs::read_to_string(frozen.join(format!("{SITE}.json"))).unwrap();
    let mut old: serde_json::Value = serde_json::from_str(&old).unwrap();
    old["scannedAt"] = json!("2020-03-01T12:00:00.000Z");
    let (web, product) = (Web::start([SITE, "kite.test"].map(Host::site)), Product::new());
    product.write(&format!("data/snapshots/{SITE}.json"), old.to_string());
    fetch(&product, &web, &["kite.test"]).ok();

    let scorecard = product.analyzer(&["scorecard", "--min-score", "0"]);
    scorecard.exits(1).prints("was scored by the old method");
    scorecard.clone().arg("--json").exits(1).json().expect(json!({
        "sites.*.domain": ["kite.test", SITE], "sites.*.place": [1, null],
        "sites.*.method": ["current", "old"], "sites.1.fixes": [],
    }));
    for page in ["index.html".to_owned(), format!("sites/{SITE}.html")] {
        let page = fs::read_to_string(product.data().join("scorecard").join(page)).unwrap();
        assert!(page.contains("the old method"));
    }

    fetch(&product, &web, &[SITE]).ok();
    scorecard.ok().prints("was scored by another method, and is not compared");
    assert_eq!(fs::read_to_string(&earlier(&product)[0]).unwrap(), old.to_string());
}
