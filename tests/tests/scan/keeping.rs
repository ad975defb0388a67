//! What `analyzer scorecard` writes, keeps and removes.

use std::fs;

use wmrw_tests::sites::scan::{page, ready};
use wmrw_tests::{Call, Host, Product, Web, json};

use crate::{fetch, scan, snapshot};

fn read(product: &Product, path: &str) -> String {
    fs::read_to_string(product.data().join(path)).unwrap()
}

/// A codebook in which a valid llms.txt is worth 109 points.
fn other_weights(product: &Product) -> Call {
    let mut codebook = Call::analyzer(&["codebook"]).ok().json().0;
    codebook["scan"]["checks"][3]["criteria"][0]["points"] = json!(109);
    let path = product.write("codebook.json", codebook.to_string());
    product.analyzer(&["scorecard"]).flag("--codebook", path)
}

#[test]
fn sites_are_ranked_with_the_lists_rank_and_category() {
    let title = "<title>&lt;script&gt;\u{1b}[2J</title>";
    let plain = |name| Host::site(name).route("/", page(title, ""));
    let closed = Host::site("closed.test").robots("User-agent: *\nDisallow: /\n");
    let web =
        Web::start(ready("z.test").into_iter().chain([plain("b.test"), plain("a.test"), closed]));
    let product = Product::new();
    let list =
        "domain,rank,category\nclosed.test,1,\nb.test,7,<b>Toys\nz.test,8,\na.test,9,\n../x,10,\n";
    product.run(&web).flag("--profile", "scan").arg(product.write("list.csv", list)).ok();
    let table = product.analyzer(&["scorecard"]).ok().says("is not a domain").stdout;
    assert_eq!(
        table.split_inclusive('\n').take(5).collect::<String>(),
        "place  site         grade  score  coverage\n    \
         1  z.test       A      100.0      100%\n    \
         2  a.test       D       37.0      100%\n    \
         2  b.test       D       37.0      100%\n    \
         -  closed.test  -          -       25%  declined the scan\n"
    );
    snapshot(&product, "b.test").expect(json!({
        "rank": 7, "category": "<b>Toys", "checks.B5.evidence.0.quote": "<script>\\u{1b}[2J",
    }));
    let html = read(&product, "scorecard/sites/b.test.html");
    assert!(html.contains("&lt;b&gt;Toys") && !html.contains("<script"));
    let declined = read(&product, "scorecard/sites/closed.test.html");
    assert!(declined.contains("rests only on its public robots.txt"));
    assert_eq!(fs::read_dir(product.data().join("snapshots")).unwrap().count(), 4);
}

#[test]
fn a_snapshot_follows_the_codebook_until_its_visit_is_purged() {
    let product = scan(&Web::start(ready("kite.test")), &["kite.test"]);
    let first = read(&product, "snapshots/kite.test.json");
    other_weights(&product).ok();
    snapshot(&product, "kite.test").expect(json!({"checks.B1.points": 114, "score": 100}));
    assert!(read(&product, "scorecard/method.html").contains("114 points"));
    product.analyzer(&["scorecard"]).ok();
    assert_eq!(read(&product, "snapshots/kite.test.json"), first);

    product.fetcher(&["purge", "--bodies"]).ok();
    fs::remove_dir_all(product.data().join("scorecard")).unwrap();
    other_weights(&product).ok().says("scored with other weights or rules");
    assert_eq!(read(&product, "snapshots/kite.test.json"), first);
    assert!(read(&product, "scorecard/sites/kite.test.html").contains("other weights"));

    fs::remove_file(product.data().join("snapshots/kite.test.json")).unwrap();
    product.analyzer(&["scorecard"]).ok().says("its snapshot is gone");
    assert!(!product.data().join("scorecard/sites/kite.test.html").exists());
}

#[test]
fn an_opt_out_removes_the_snapshot_and_the_page() {
    let web = Web::start(ready("kite.test").into_iter().chain([Host::site("shop.asked.test")]));
    let product = scan(&web, &["kite.test", "shop.asked.test"]);
    assert!(read(&product, "snapshots/kite.test.json").contains("Kestrel documentation"));
    product.write("data/opt-out.txt", "Asked.test\ndocs.kite.test\n");
    let table = product.analyzer(&["scorecard"]).ok().says("Removed 1 snapshot").stdout;
    for gone in ["snapshots/shop.asked.test.json", "scorecard/sites/shop.asked.test.html"] {
        assert!(!product.data().join(gone).exists(), "{gone}");
    }
    assert!(!(table + &read(&product, "scorecard/index.html")).contains("asked.test"));
    assert!(!read(&product, "snapshots/kite.test.json").contains("Kestrel documentation"));

    let purge = |scope| product.fetcher(&["purge", scope]).ok().stdout;
    let told = purge("--bodies");
    assert!(told.contains("Kept 1 scan of sites that opted out") && !told.contains("scorecard"));
    purge("--opted-out");
    assert_eq!(purge("--bodies"), "Nothing was purged.\n");
}

#[test]
fn the_longest_domain_has_a_snapshot_and_is_purged() {
    let domain = format!("{0}.{0}.{0}.{1}.test", "a".repeat(63), "b".repeat(56));
    let product = scan(&Web::start([]), &[&domain]);
    product.fetcher(&["purge", "--bodies"]).ok();
    assert!(product.analyzer(&["scorecard"]).ok().says("Scored 0").stdout.contains(&domain));
}

#[test]
fn unusable_input_is_named_and_nothing_is_lost() {
    let (web, product) = (Web::start([Host::site("kite.test")]), Product::new());
    product.analyzer(&["scorecard"]).exits(2).says("holds no scan");
    assert!(!product.data().exists());

    fetch(&product, &web, &["kite.test"]).ok();
    product.write("data/snapshots/kite.test.json", "<<<<<<< a merge conflict");
    product.analyzer(&["scorecard"]).ok();

    let published = Product::new();
    let text = read(&product, "snapshots/kite.test.json");
    published.write("data/snapshots/kite.test.json", format!("\u{feff}{text}"));
    published.write("data/snapshots/x.test.json", text.replace("kite.test", "../../x"));
    published.analyzer(&["scorecard"]).exits(1).says("its domain is not the file's name");
    let page = "scorecard/sites/kite.test.html";
    assert_eq!(read(&published, page), read(&product, page));

    let study = Product::new();
    study.fetch(&web, ["gone.test"]).ok();
    study.analyzer(&["scorecard"]).exits(2).says("holds a study");
}

#[test]
#[cfg(debug_assertions)]
fn a_panic_costs_one_snapshot_and_no_response() {
    let (web, product) = (Web::start(["a.test", "b.test"].map(Host::site)), Product::new());
    fetch(&product, &web, &["a.test", "b.test"]).ok();
    let scorecard = product.analyzer(&["scorecard"]);
    let failed = scorecard.clone().env("WMRW_PANIC_ON", "a.test").exits(1);
    assert!(failed.says("the analyzer failed on a.test").stdout.contains("b.test"));
    assert!(product.fetcher(&["purge", "--bodies"]).ok().stdout.contains("Kept 1 scan without"));
    scorecard.ok().says("Scored 1 scan").says("has 2 snapshots");
}
