//! A deposit gives the same figures, and holds nothing that may not be published.

use std::fs;

use wmrw_shared::base::hash::sha256_hex;
use wmrw_tests::harness::{assert_nowhere, files};
use wmrw_tests::sites::demo;
use wmrw_tests::sites::past::write_warc;
use wmrw_tests::{Call, Host, Product, Record, Reply, Web};

use crate::{BLOCKS, OPEN, collect, import, ranking, read};

fn deposit(product: &Product, waves: &[&str], out: &str) -> Call {
    let call = Call::analyzer(&["deposit"]).flag("--out", product.path(out));
    waves.iter().fold(call, |call, wave| call.arg(product.path(wave)))
}

fn saved_files() -> Product {
    let product = Product::new();
    product.write("list.csv", ranking(2, "x", |_| String::new()));
    import(&product, "list.csv", 2, |rank| [BLOCKS, OPEN][rank - 1]);
    product
}

#[test]
fn report_and_trend_give_the_same_figures_on_it() {
    let (sites, product) = (demo::sites(), Product::new());
    let kinds = sites.rows.iter().skip(9).map(|it| format!("{},{}\n", it.domain, it.rank % 3));
    let kinds =
        product.write("kinds.csv", format!("domain,category\n{}", String::from_iter(kinds)));
    let draw = product.fetcher(&["sample", "--strata", "A:1-1000:20,B:1001-1000000:30"]);
    draw.arg(product.write("sites.csv", sites.sample_csv())).ok();
    for (wave, captures) in
        ["a/wave", "b/wave"].into_iter().zip(demo::waves(&sites, 2, jiff::civil::date(2026, 1, 1)))
    {
        write_warc(&product.path("past.warc.gz"), &captures.1).unwrap();
        let import = Call::fetcher(&["import"]).arg(product.path("past.warc.gz"));
        import
            .flag("--data-dir", product.path(wave))
            .flag("--sample", product.data().join("sample.csv"))
            .ok();
    }
    let sample = read(&product, "data/sample.csv");
    let shy = sample.lines().nth(1).unwrap().split(',').next().unwrap();
    product.run(&Web::unlogged(sites.hosts)).flag("--limit", "45").ok();
    product.build();
    product.write("data/opt-out.txt", shy);

    let waves = ["a", "b", "data"];
    deposit(&product, &waves, "deposit").flag("--covariates", &kinds).ok().says("category");
    assert_nowhere(&product.path("deposit"), shy);
    let by = |call: Call| {
        ["category", "trade", "cdn"].into_iter().fold(call, |call, it| call.arg("--by").arg(it))
    };
    let trend =
        |out| by(Call::analyzer(&["trend", "--top", "1000"])).flag("--out", product.path(out));
    waves
        .iter()
        .fold(trend("ours").flag("--covariates", &kinds), |call, it| call.arg(product.path(it)))
        .ok();
    trend("theirs").arg(product.path("deposit")).ok();
    let names = [
        "figures.csv",
        "differences.csv",
        "paired.csv",
        "changes.csv",
        "coverage.csv",
        "index.html",
    ];
    for name in names {
        let [ours, theirs] = ["ours", "theirs"].map(|it| read(&product, &format!("{it}/{name}")));
        assert!(ours == theirs && ours.lines().count() > 20, "{name}");
    }

    by(product.analyzer(&["report"])).flag("--covariates", &kinds).ok();
    by(Call::analyzer(&["report"])).flag("--data-dir", product.path("deposit/data")).ok();
    for name in ["figures.csv", "differences.csv", "report.json", "index.html"] {
        let [ours, theirs] =
            ["", "deposit/"].map(|it| read(&product, &format!("{it}data/report/{name}")));
        assert!(ours == theirs, "{name}");
    }
}

#[test]
fn it_holds_no_text_of_a_site_and_no_name_that_opted_out() {
    let robots = "# Zq-comment\nLicense: https://a.test/Zq-licence\nUser-agent: Zq-agent\n\
                  Content-Signal: /Zq-path ai-train=Zq-value\nContent-Usage: Zq-line\nDisallow: /Zq-rule\n";
    let talkative = Host::site("a.test")
        .robots(robots)
        .route(
            "/",
            Reply::html("<html lang=Zq-lang><title>Zq-title</title>").header("server", "Zq-server"),
        )
        .route("/llms.txt", Reply::text("# Zq-heading\n"))
        .route(
            "/.well-known/mcp.json",
            Reply::typed("application/json", r#"{"mcpServers":{"Zq-key":1}}"#),
        );
    let list = "rank,domain,note\n1,a.test,like shy.test\n7654,shy.test,Zq-note\n3,*shy.test,\n";
    let product = collect(list, [talkative, Host::site("shy.test").robots(BLOCKS)]);
    product.write("data/opt-out.txt", "shy.test\n");
    deposit(&product, &["data"], "deposit").ok().says("columns of yours: note").says("--author");
    for text in ["Zq-", "zq-", "shy.test", ":7654", ",7654,", product.path("").to_str().unwrap()] {
        assert_nowhere(&product.path("deposit"), text);
    }
    let wave = product.path("deposit/data");
    Call::analyzer(&["report"]).flag("--data-dir", &wave).ok();
    let report = Record::read(&wave.join("report/report.json"));
    assert_eq!(report.texts("funnel.1.losses.*.reason"), ["excluded", "invalid-domain"]);
    Call::analyzer(&["export"]).flag("--data-dir", &wave).exits(2).says("has no records");
}

#[test]
fn it_keeps_the_codebook_that_the_records_were_built_with() {
    let product = saved_files();
    let built_in = Call::analyzer(&["codebook"]).ok().stdout;
    let mine = product.write("mine.json", built_in.replace("\"CCBot\"", "\"KiteBot\""));
    product.analyzer(&["build"]).flag("--codebook", mine).ok();
    deposit(&product, &["data"], "deposit").ok();
    let trend = Call::analyzer(&["trend"])
        .arg(product.path("deposit"))
        .flag("--out", product.path("trend"));
    trend.ok();
    assert!(read(&product, "trend/figures.csv").contains(",KiteBot,"));
    trend
        .flag("--codebook", product.write("other.json", built_in))
        .exits(2)
        .says("another codebook");
}

#[test]
fn it_replaces_only_an_unchanged_deposit_and_goes_with_an_opt_out() {
    let product = saved_files();
    let (call, out) =
        (deposit(&product, &["data"], "data/deposit"), product.data().join("deposit"));
    call.ok();
    let first = read(&product, "data/deposit/SHA256SUMS");
    call.ok();
    assert_eq!(read(&product, "data/deposit/SHA256SUMS"), first);
    assert_eq!(files(&out).len(), first.lines().count() + 1);
    for name in ["notes.txt", "data/report/index.html", "CITATION.cff"] {
        let (path, before) = (out.join(name), fs::read(out.join(name)));
        product.write(&format!("data/deposit/{name}"), "mine");
        call.exits(2).says("a folder of its own");
        assert_eq!(fs::read_to_string(&path).unwrap(), "mine");
        before.map_or_else(|_| fs::remove_file(&path), |it| fs::write(&path, it)).unwrap();
        let _ = fs::remove_dir(out.join("data/report"));
    }
    product.fetcher(&["opt-out", "other.test"]).ok();
    assert!(out.exists());
    Call::fetcher(&["opt-out", "s2.test"]).flag("--data-dir", &out).exits(2).says("is a deposit");
    product.fetcher(&["opt-out", "s2.test"]).ok();
    assert!(!out.exists());
}

#[test]
fn what_the_user_added_stays_even_under_new_checksums() {
    let product = saved_files();
    let (call, out) =
        (deposit(&product, &["data"], "data/deposit"), product.data().join("deposit"));
    call.ok();
    let script = product.write("data/deposit/analysis.R", "mine");
    let sums = read(&product, "data/deposit/SHA256SUMS") + &sha256_hex(b"mine") + "  analysis.R\n";
    let sums = product.write("data/deposit/SHA256SUMS", sums);
    call.exits(2).says("a folder of its own");

    product
        .write("data/deposit/data/sites.csv", read(&product, "data/deposit/data/sites.csv") + "\n");
    product.fetcher(&["opt-out", "s2.test"]).ok();
    let mut left = files(&out);
    left.sort();
    assert_eq!(left, [sums, script]);
}

#[test]
fn a_column_that_covariates_correct_gives_the_same_intervals_on_it() {
    let product = Product::new();
    let list = product.write("list.csv", ranking(60, "kind", |rank| (rank % 2).to_string()));
    product.fetcher(&["sample", "--strata", "S:1-60:12", "--stratify-by", "kind"]).arg(list).ok();
    import(&product, "data/sample.csv", 60, |rank| if rank % 3 == 0 { BLOCKS } else { OPEN });
    let kinds = product
        .write("kinds.csv", ranking(60, "kind", |rank| (rank / 25 * (rank % 2)).to_string()));
    deposit(&product, &["data"], "deposit").flag("--covariates", &kinds).ok();
    let report = product.analyzer(&["report", "--by", "kind"]);
    report.clone().flag("--covariates", &kinds).ok();
    report
        .flag("--data-dir", product.path("deposit/data"))
        .flag("--out", product.path("again"))
        .ok();
    assert!(read(&product, "again/figures.csv") == read(&product, "data/report/figures.csv"));
    deposit(&product, &["data"], "deposit").ok();
}

#[test]
fn a_damaged_or_later_deposit_is_refused() {
    let product = saved_files();
    deposit(&product, &["data"], "deposit").ok();
    let report = Call::analyzer(&["report"]).flag("--data-dir", product.path("deposit/data"));
    let wave = read(&product, "deposit/data/wave.json");
    for (edited, message) in [
        (wave.replace("deposited-wave/1", "deposited-wave/2"), "wmrw-deposited-wave/2"),
        (wave.replace("\"sites\": 2,", "\"sites\": 3,"), "does not have the 3 rows"),
        (wave[..wave.len() / 2].to_owned(), "wave.json is damaged"),
        (String::new(), "wave.json is damaged"),
    ] {
        product.write("deposit/data/wave.json", edited);
        report.exits(2).says(message);
    }
    product.write("deposit/data/wave.json", wave);
    let facts = fs::read(product.path("deposit/data/facts.jsonl.gz")).unwrap();
    product.write("deposit/data/facts.jsonl.gz", &facts[..facts.len() - 30]);
    report.exits(2).says("facts.jsonl.gz, line").says("SHA256SUMS");
}
