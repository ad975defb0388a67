//! From the names that sites give to tokens of the codebook: `agents` and `codebook --add-tokens`.

use std::fs;

use serde_json::Value;
use wmrw_tests::{Call, Host, Product, Reply, Web, json};

const FILES: [(&str, &str); 4] = [
    ("a.test", "User-agent: kitebot\nUser-agent: GPTBot\nUser-agent: Heron Agent\nDisallow: /\n"),
    (
        "b.test",
        "User-agent: KiteBot\nUser-agent: GPTBot/1.0\nDisallow: /\nUser-agent: *\nAllow: /\n",
    ),
    (
        "c.test",
        "User-agent: KiteBot\nUser-agent: gptbot\nDisallow: /\nUser-agent: KITEBOT\nAllow: /\n",
    ),
    ("d.test", "User-agent: GPTBot\nUser-agent: \x1b[2Jx\nDisallow: /news\n"),
];

/// A built study of these robots.txt files. With `strata`, they are a ranking to draw from.
fn imported(files: &[(&str, &str)], strata: Option<&str>) -> Product {
    let product = Product::new();
    fs::create_dir(product.path("saved")).unwrap();
    for (domain, body) in files {
        product.write(&format!("saved/{domain}.txt"), body);
    }
    if let Some(strata) = strata {
        let rows = files.iter().zip(1..).map(|((domain, _), rank)| format!("{rank},{domain}\n"));
        let ranking = product.write("ranking.csv", String::from_iter(rows));
        product.fetcher(&["sample"]).arg(ranking).flag("--strata", strata).ok();
    }
    product
        .fetcher(&["import"])
        .arg(product.path("saved"))
        .flag("--observed-at", "2025-08-01")
        .ok();
    product.build();
    product
}

fn agents(product: &Product) -> Vec<Value> {
    product.analyzer(&["agents", "--json"]).ok().json().at("agents").as_array().unwrap().clone()
}

/// Holds each listed agent to the report's figures, and returns how many there are.
fn agree_with_the_report(product: &Product) -> usize {
    product.analyzer(&["report"]).ok();
    let mut table = csv::Reader::from_path(product.data().join("report/figures.csv")).unwrap();
    let rows: Vec<std::collections::HashMap<String, String>> =
        table.deserialize().map(Result::unwrap).collect();
    let listed = Vec::from_iter(agents(product).into_iter().filter(|it| it["token"].is_string()));
    for (agent, measure) in listed.iter().flat_map(|it| [(it, "named"), (it, "explicit")]) {
        let wanted = ["", measure, agent["token"].as_str().unwrap(), "robots-obtained"];
        let columns = ["by", "measure", "subject", "denominator"];
        let row = rows.iter().find(|row| columns.map(|it| &*row[it]) == wanted).unwrap();
        assert_eq!(row["count"], agent[measure].to_string(), "{wanted:?}");
        if let Some(rate) = agent[format!("{measure}Rate")].as_f64() {
            assert!((row["rate"].parse::<f64>().unwrap() - rate).abs() < 1e-8, "{wanted:?}");
        }
    }
    listed.len()
}

#[test]
fn unlisted_names_become_tokens_with_the_same_counts() {
    let product = imported(&FILES, None);
    assert_eq!(
        product.analyzer(&["agents"]).ok().stdout,
        r"5 names in the robots.txt of 4 sites.
 Block it    Name it  Codebook           Agent
        2          3  ai-training        GPTBot
        2          3  unlisted           KiteBot
        1          1  variant of GPTBot  GPTBot/1.0
        1          1  unlisted           Heron Agent
        0          1  unlisted           \u{1b}[2Jx
"
    );
    assert_eq!(agree_with_the_report(&product), 1);

    let names = product.analyzer(&["agents", "--unlisted", "--names"]);
    assert_eq!(names.clone().flag("--min-sites", "2").ok().stdout, "KiteBot\n");
    let names = names.ok().says("left out 1 name").stdout;
    assert_eq!(names, "KiteBot\nGPTBot/1.0\nHeron Agent\n");
    let added =
        Call::analyzer(&["codebook"]).flag("--add-tokens", product.write("names.txt", names));
    let codebook = added.ok().says("Added 3 tokens as the group `added`").stdout;
    product.analyzer(&["build"]).flag("--codebook", product.write("mine.json", codebook)).ok();
    assert_eq!(agree_with_the_report(&product), 4);
    product.analyzer(&["agents"]).ok().prints("2          3  group:added  KiteBot");
}

#[test]
fn shares_are_weighted_by_the_strata() {
    let (top, tail) = ("User-agent: GPTBot\nDisallow: /\n", "User-agent: GPTBot\nAllow: /\n");
    let files = [("a.test", top), ("b.test", tail), ("c.test", tail), ("d.test", tail)];
    let product = imported(&files, Some("top:1-1:all,tail:2-4:1"));
    product.analyzer(&["agents", "--json"]).ok().json().expect(json!({
        "sites": 2, "weighted": true, "agents.0.explicit": 1, "agents.0.explicitRate": 0.25,
    }));
    product.analyzer(&["agents"]).ok().prints("1   25.00%          2  100.00%");
    assert_eq!(agree_with_the_report(&product), 1);
}

#[test]
fn a_site_that_opted_out_is_neither_counted_nor_named() {
    let long = format!("User-agent: Kite (+https://Shy.test/)\nUser-agent: {}\n", "x".repeat(129));
    let product = imported(&[FILES[0], ("shy.test", FILES[1].1), ("e.test", &long)], None);
    fs::write(product.data().join("opt-out.txt"), "shy.test\n").unwrap();
    let found = product.analyzer(&["agents", "--unlisted", "--names"]).ok();
    let found = found.says("opted out: 1 name").says("over 128 bytes, found on 1 site");
    assert_eq!(found.stdout, "Heron Agent\nkitebot\n");
}

#[test]
fn counts_stay_exact_past_the_limit_of_names() {
    let invent = |site| {
        let names = (0..20_000).map(|n| format!("User-agent:x{site}-{n}\n"));
        (format!("s{site}.test"), String::from_iter(names) + "User-agent: Zed\nDisallow: /\n")
    };
    let files = Vec::from_iter((0..6).map(invent));
    let product = imported(&Vec::from_iter(files.iter().map(|(a, b)| (&**a, &**b))), None);
    let found = product.analyzer(&["agents", "--json", "--min-sites", "2"]).ok();
    found.says("a name of at most 1 site may be missing").json().expect(json!({
        "completeAbove": 1, "agents.0.name": "Zed", "agents.0.named": 6, "agents.0.explicit": 6,
    }));
}

#[test]
fn tokens_are_added_to_any_base_and_a_list_is_no_codebook() {
    let product = Product::new();
    let list = json!({"Kite Bot": {"operator": "Kite"}, "CCBot": {}, "ccbot": {}, "Möwe": {}});
    let (list, plain) =
        (product.write("robots.json", list.to_string()), product.write("b", "Wren"));
    let first = Call::analyzer(&["codebook", "--more-probes"]).flag("--add-tokens", &list);
    let first = first.flag("--group", "community").ok().says("left out entry 4 (Möwe): U+00F6");
    let first = first.says("Added 1 token").says("as they are: 1. Repeated: 1. Left out: 1.");
    let second = Call::analyzer(&["codebook"]).flag("--add-tokens", &plain);
    let both = second.clone().flag("--codebook", product.write("first.json", first.stdout)).ok();
    both.json().expect(json!({"tokens.54.group": "community", "tokens.55.group": "added"}));
    let check = |file| Call::analyzer(&["codebook"]).flag("--check", file);
    check(product.write("both.json", both.stdout)).ok().prints("30 probes, 56 tokens");

    second.flag("--group", "My bots").exits(2).says("--group: \"My bots\" must be");
    for file in [list, plain] {
        let refusal = check(file).exits(2).says("analyzer codebook --add-tokens");
        assert_eq!(refusal.stderr.lines().count(), 1);
    }
}

#[test]
fn added_tokens_move_neither_a_score_nor_a_pages_signals() {
    let home = Reply::html("<html><title>Shop</title><meta name=operator content=Acme>");
    let web = Web::start([Host::site("a.test").robots(FILES[0].1).route("/", home)]);
    let [study, scan] = ["study", "scan"].map(|profile| {
        let product = Product::new();
        product.fetch(&web, ["a.test"]).flag("--profile", profile).ok();
        product
    });
    let list = study.write("names.txt", "Operator\nKiteBot\n");
    let codebook = Call::analyzer(&["codebook"]).flag("--add-tokens", list).ok().stdout;
    let codebook = study.write("mine.json", codebook);

    study.analyzer(&["build"]).flag("--codebook", &codebook).ok();
    study.records()["a.test"].expect(json!({
        "home-html.homeSignals.metaRobots": [],
        "robots-txt.robots.named.KiteBot.level": "full-disallow",
    }));
    let scored = |call: Call| {
        call.ok();
        let snapshot = wmrw_tests::Record::read(&scan.data().join("snapshots/a.test.json"));
        ["score", "checks"].map(|member| snapshot.at(member))
    };
    let scorecard = || scan.analyzer(&["scorecard"]);
    assert_eq!(scored(scorecard()), scored(scorecard().flag("--codebook", codebook)));
}
