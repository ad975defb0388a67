//! History and changes.

use wmrw_shared::base::hash::sha256_hex;
use wmrw_shared::base::time::Time;
use wmrw_tests::{Host, Product, Web, assert_has, json};

use crate::{NO_GPTBOT, OPEN, chain, down, export, ledger, pass, tagged, visit};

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
fn one_edit_to_the_star_group_is_one_line_and_programs_still_get_every_token() {
    let (web, product) = (Web::start([]), Product::new());
    let [first, second] = [OPEN, "User-agent: *\nDisallow: /\n"].map(|robots| {
        web.put(tagged("a.test", robots));
        pass(&product, &web, &["a.test"])
    });
    let changes = ledger(&product, &["changes", "--after", &first]);
    for said in [changes.exits(1).stdout, ledger(&product, &["history", "a.test"]).ok().stdout] {
        assert_eq!(said.matches('→').count(), 1, "{said}");
    }
    let gptbot = r#"{"subject":"GPTBot","before":"allowed","after":"disallowed","follows":"*"}"#;
    changes.arg("--json").exits(1).prints(gptbot);
    assert_eq!(ledger(&product, &["changes", "--after", &second]).ok().stdout, "");
    ledger(&product, &["changes", "--after", &"0".repeat(64)]).exits(2).says("does not reach");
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
