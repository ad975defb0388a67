//! History, changes and proofs.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use warc_like::Reader;
use wmrw_shared::base::hash::sha256_hex;
use wmrw_shared::base::time::Time;
use wmrw_tests::{Host, Product, Reply, Web, assert_has, json};

use crate::{NO_GPTBOT, OPEN, chain, copy_folder, export, ledger, pass, tagged, visit};

fn down(name: &str) -> Host {
    Host::new(name).fallback(Reply::status(503))
}

#[test]
fn history_folds_runs_and_changes_skip_failures() {
    let (web, product) = (Web::start([]), Product::new());
    let step = |host: Host, code| {
        let since = Time::now().to_string();
        web.put(host);
        pass(&product, &web, &["a.test"]);
        ledger(&product, &["changes", "--since", &since]).exits(code)
    };
    assert_eq!(step(tagged("a.test", OPEN), 0).stdout, "");
    assert_eq!(step(tagged("a.test", OPEN), 0).stdout, "");
    assert_eq!(step(down("a.test"), 0).says("a.test robots.txt is unverified").stdout, "");
    let changed = step(tagged("a.test", NO_GPTBOT), 1).stdout;
    for part in ["GPTBot: allowed → disallowed", "+ User-agent: GPTBot", "not legal conclusions"]
    {
        assert_has(&changed, &[part]);
    }
    let commented = step(Host::new("a.test").robots(format!("# \x1b[2J\n{NO_GPTBOT}")), 0).stdout;
    assert_has(&commented, &["no change in meaning\n    + # \\u{1b}[2J"]);
    let removed = step(Host::new("a.test"), 1).stdout;
    assert_has(&removed, &["the file: published → absent\n  GPTBot: disallowed → allowed\n"]);

    let history = ledger(&product, &["history", "https://www.A.test/"]).ok().stdout;
    let robots = history.split("\n\n").nth(1).unwrap();
    let runs: Vec<_> = robots.lines().filter(|line| line.starts_with("  2")).collect();
    assert_eq!(runs.len(), 5, "{history}");
    assert_has(runs[0], &["2 checks  observed"]);
    assert_has(runs[1], &["unverified: the answer had status 503"]);
    assert_has(robots, &["GPTBot: allowed → disallowed"]);
    assert_has(&history, &["not legal conclusions"]);

    let all = ledger(&product, &["changes", "--since", "2000-01-01", "--json"]).exits(1).stdout;
    assert_eq!(all.lines().count(), 3);
    wmrw_tests::Record::parse(all.lines().next().unwrap().as_bytes()).expect(json!({
        "meaning": [{"subject": "GPTBot", "before": "allowed", "after": "disallowed"}],
        "before.artifactSha256": sha256_hex(OPEN.as_bytes()),
    }));
    ledger(&product, &["changes", "--since", "1.10.2026"]).exits(2).says("2026-10-01");
    ledger(&product, &["history", "b.test"]).exits(2).says("no event for b.test");
}

#[test]
fn a_domain_that_opts_out_is_not_handed_out() {
    let (web, product) = (Web::start([tagged("a.test", OPEN)]), Product::new());
    let checkpoints = [OPEN, NO_GPTBOT].map(|robots| {
        web.put(tagged("b.test", robots));
        pass(&product, &web, &["a.test", "b.test"])
    });
    product.write("data/opt-out.txt", "b.test\n");
    pass(&product, &web, &["a.test", "b.test"]);
    let events = export(&product);
    assert!(!events.contains("b.test"));
    chain(&events, "a.test", "robots-txt").expect(json!({"#": 3}));
    assert_eq!(ledger(&product, &["changes", "--since", "2000-01-01"]).ok().stdout, "");
    ledger(&product, &["prove", "b.test", "--at", "2999-01-01"]).exits(2).says("opted out");
    ledger(&product, &["verify", "--checkpoint", &checkpoints[1]]).ok();
}

/// The lines that the manual gives for checking a bundle.
fn documented_check() -> &'static str {
    let manual = include_str!("../../../docs/ledger.md");
    let (_, section) = manual.split_once("### Checking a bundle").unwrap();
    section.split_once("```sh\n").unwrap().1.split_once("```").unwrap().0
}

fn passes_check(bundle: &Path, checkpoint: &str) -> bool {
    let mut shell = Command::new("sh");
    shell.args(["-c", documented_check(), "check.sh", checkpoint]).current_dir(bundle);
    shell.output().unwrap().status.success()
}

#[test]
fn a_proof_is_checked_by_the_lines_in_the_manual() {
    let llms = Reply::text("# Café \"日本\" \\ 📰\u{2028},\"prevHash\":%s\n");
    let news = |robots| tagged("news.test", robots).route("/llms.txt", llms.clone());
    let (web, product) = (Web::start([Host::site("other.test")]), Product::new());
    let [_, second, third, fourth] = [news(OPEN), news(OPEN), down("news.test"), news(NO_GPTBOT)]
        .map(|host| {
            web.put(host);
            (pass(&product, &web, &["other.test", "news.test"]), Time::now().to_string())
        });
    let prove = |at: &str, name: &str| {
        ledger(&product, &["prove", "news.test", "--at", at]).flag("--out", product.path(name))
    };
    prove("2000-01-01", "none").exits(2).says("nothing had been observed");
    prove(&fourth.1, "none").flag("--checkpoint", &second.0).exits(2).says("name a later one");
    prove(&second.1, "early").flag("--checkpoint", &second.0).ok();
    assert!(passes_check(&product.path("early"), &second.0));
    prove(&fourth.1, "early").exits(2).says("--out");

    // The last visit failed, the one before it was a 304, and the first has the body.
    prove(&third.1, "proof").ok().says("unverified").says("not legal conclusions");
    let bundle = product.path("proof");
    let text = |name: &str| fs::read_to_string(bundle.join(name)).unwrap();
    assert_eq!(text("check.sh"), documented_check());
    assert!(passes_check(&bundle, &fourth.0) && !passes_check(&bundle, &third.0));
    let robots = chain(&text("events.jsonl"), "news.test", "robots-txt");
    robots.expect(json!({"*.httpStatus": [503, 304]}));
    let artifact = format!("artifacts/{}", sha256_hex(OPEN.as_bytes()));
    let mut reader = Reader::open(&bundle.join("records.warc")).unwrap();
    let mut has_the_body = false;
    while let Some(record) = reader.next_record() {
        let record = record.unwrap();
        record.verify().unwrap();
        has_the_body |= record.kind() == "response" && record.http().body() == OPEN.as_bytes();
    }
    assert!(has_the_body);
    for name in ["README.txt", "events.jsonl", "heads.txt", "records.warc", "chains/rsl.jsonl"] {
        assert!(!text(name).contains("other.test"), "{name}");
    }

    let without_last_line = |text: String| text[..text.trim_end().rfind('\n').unwrap()].to_owned();
    for (name, forged) in [
        ("events.jsonl", text("events.jsonl").replace("allowed", "denied")),
        (
            "chains/robots-txt.jsonl",
            text("chains/robots-txt.jsonl").replace("disallowed", "allowed"),
        ),
        ("chains/robots-txt.jsonl", without_last_line(text("chains/robots-txt.jsonl"))),
        ("heads.txt", without_last_line(text("heads.txt"))),
        (artifact.as_str(), NO_GPTBOT.to_owned()),
        ("records.warc", String::new()),
        ("events.jsonl", String::new()),
        ("events.jsonl", "\n".to_owned()),
    ] {
        let forgery = product.path("forgery");
        copy_folder(&bundle, &forgery);
        fs::write(forgery.join(name), forged).unwrap();
        assert!(!passes_check(&forgery, &fourth.0), "{name}");
    }
}

#[test]
fn a_proof_shows_nothing_that_was_observed_after_its_time() {
    let (web, product) = (Web::start([]), Product::new());
    for title in ["# Before\n", "# After\n"] {
        let robots = Reply::text(OPEN).delayed(Duration::from_millis(5));
        let host = Host::new("a.test").route("/robots.txt", robots);
        web.put(host.route("/llms.txt", Reply::text(title)));
        pass(&product, &web, &["a.test"]);
    }
    let robots = chain(&export(&product), "a.test", "robots-txt");
    for (visit, titles) in [(0, json!([])), (1, json!(["Before"]))] {
        let (at, out) = (robots.text(&format!("{visit}.observedAt")), format!("proof-{visit}"));
        ledger(&product, &["prove", "a.test", "--at", &at]).flag("--out", product.path(&out)).ok();
        let shown = fs::read_to_string(product.path(out).join("events.jsonl")).unwrap();
        chain(&shown, "a.test", "robots-txt").expect(json!({"*.observedAt": [at]}));
        chain(&shown, "a.test", "llms-txt").expect(json!({"*.parsed.title": titles}));
    }
}

#[test]
fn after_a_304_explain_and_show_read_the_file_that_it_confirmed() {
    let (product, web) = (Product::new(), Web::start([tagged("a.test", NO_GPTBOT)]));
    (0..3).for_each(|_| visit(&product, &web, &["a.test"]));
    let explained = product.analyzer(&["explain", "a.test", "--token", "GPTBot"]).ok();
    assert!(!explained.prints("full-disallow").prints("Disallow: /").stdout.contains("allow-all"));
    assert_eq!(
        product.analyzer(&["show", "a.test", "robots-txt", "--body"]).ok().stdout,
        NO_GPTBOT
    );
}
