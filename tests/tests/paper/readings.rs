//! Degrees of blocking, the browser's files, added tokens, and why a file is not valid.

use wmrw_tests::harness::{assert_has, select};
use wmrw_tests::{Call, Host, Product, Reply};

use crate::{BLOCKS, OPEN, collect, import, ranking, read, report};

/// `count of` for each of `measures`.
fn counted(product: &Product, subject: &str, measures: &str) -> Vec<String> {
    let first = |measure| {
        let conditions = format!("by= subject={subject} measure={measure}");
        select(product, "data/report/figures.csv", &conditions, "count of").swap_remove(0)
    };
    measures.split(' ').map(first).collect()
}

#[test]
fn every_site_has_one_degree_of_blocking() {
    const FILES: [&str; 9] = [
        BLOCKS,
        "User-agent: GPTBot\nDisallow: /\nAllow: /$\n",
        "User-agent: gptbot\nAllow: /$\nAllow: /about\n\nUser-agent: GPTBot\nDisallow: /*\n",
        "User-agent: GPTBot\nDisallow: /wp-admin/\nAllow: /wp-admin/ajax\n\nUser-agent: CCBot\nDisallow: /\n",
        // The Allow wins the tie, so only the last line closes anything.
        "User-agent: GPTBot\nDisallow: /\nAllow: /\nDisallow: /cart\n",
        "User-agent: GPTBot\nAllow: /\n\nUser-agent: *\nDisallow: /\nAllow: /$\n",
        "User-agent: *\nDisallow: /\nAllow: /$\n",
        "User-agent: *\nDisallow: /\n",
        OPEN,
    ];
    let product = Product::new();
    product.write("list.csv", ranking(9, "x", |_| String::new()));
    import(&product, "list.csv", 9, |rank| FILES[rank - 1]);
    report(&product, "").ok();
    let degrees = "explicit nearly-full partial allowed unnamed";
    assert_eq!(counted(&product, "GPTBot", degrees), ["1 9", "2 9", "2 9", "1 9", "3 9"]);
    assert_eq!(counted(&product, "any-ai", degrees), ["2 9", "2 9", "1 9", "1 9", "3 9"]);
    assert_eq!(counted(&product, "GPTBot", "effective effective-or-nearly"), ["2 9", "5 9"]);
    let columns = "full_block_count nearly_full_count partial_count allowed_count unnamed_count";
    let table = "data/report/paper/degrees-of-leading.csv";
    assert_eq!(select(&product, table, "crawlers=GPTBot", columns), ["1 2 2 1 3"]);
}

#[test]
fn a_file_that_only_the_browser_got_is_a_reading_of_its_own() {
    let only_for_browsers = |name: &str, other: Reply| {
        Host::site(name).route_fn("/robots.txt", move |request| {
            if request.is_browser() { Reply::text(BLOCKS) } else { other.clone() }
        })
    };
    let hosts = [
        only_for_browsers("walled.test", Reply::status(403)),
        only_for_browsers("two-faced.test", Reply::text(OPEN)),
        Host::site("open.test").robots(OPEN),
    ];
    let product = collect("walled.test\ntwo-faced.test\nopen.test\n", hosts);
    report(&product, "").ok();
    assert_eq!(counted(&product, "GPTBot", "explicit explicit-with-browser"), ["0 2", "1 3"]);
    assert_has(
        &read(&product, "data/report/index.html"),
        &["1 of 3 with the files that only the browser got"],
    );
}

#[test]
fn added_tokens_count_for_their_group_alone() {
    let product = Product::new();
    product.write("list.csv", ranking(2, "x", |_| String::new()));
    import(&product, "list.csv", 2, |rank| {
        [BLOCKS, "User-agent: KiteBot\nDisallow: /\n"][rank - 1]
    });
    let added =
        Call::analyzer(&["codebook", "--add-tokens"]).arg(product.write("new.txt", "KiteBot\n"));
    let mut codebook = added.ok().json().0;
    let kite = codebook["tokens"].as_array_mut().unwrap().last_mut().unwrap();
    (kite["purpose"], kite["operator"]) = ("ai-training".into(), "OpenAI".into());
    product
        .analyzer(&["build"])
        .flag("--codebook", product.write("mine.json", codebook.to_string()))
        .ok();
    report(&product, "").ok();
    for subject in ["KiteBot", "group:added", "any-ai", "purpose:ai-training", "operator:OpenAI"] {
        assert_eq!(counted(&product, subject, "explicit"), ["1 2"], "{subject}");
    }
}

#[test]
fn the_report_says_what_was_checked_and_why_files_failed() {
    const CARD: &str = "/.well-known/mcp/server-card.json";
    let card = |name: &str, json: &str| {
        Host::site(name).route(CARD, Reply::typed("application/json", json))
    };
    let hosts = [
        card("good.test", r#"{"name":"a/b","version":"1","description":"d"}"#)
            .route("/.well-known/security.txt", Reply::text("Contact: mailto:a@good.test\n")),
        card(
            "short.test",
            r#"{"name":"a/b","version":"1","remotes":[{"url":"https://short.test/"}]}"#,
        ),
        card("broken.test", "{SECRET"),
        card("error.test", r#"{"error":"no"}"#),
        Host::new("all.test").fallback(Reply::html("<html><title>App</title>")),
    ];
    let product = collect("good.test\nshort.test\nbroken.test\nerror.test\nall.test\n", hosts);
    report(&product, "").ok();
    assert_eq!(
        select(
            &product,
            "data/report/paper/faults.csv",
            "file=mcp/server-card.json",
            "reason sites answers_of_200"
        ),
        [
            "it cannot be parsed 1 5",
            "it is an API's error message 1 5",
            "missing: description 1 5",
            "missing: remotes[].type 1 5",
            "the site answers any path with this body 1 5",
        ]
    );
    assert_eq!(counted(&product, "security-txt", "valid strict-plus"), ["1 5", "0 5"]);
    let page = read(&product, "data/report/index.html");
    assert_has(&page, &["Stricter: it has exactly one Expires"]);
    assert!(!page.contains("meets its specification"));
}
