//! `fetcher policy` says what `fetcher run` does.

use wmrw_tests::harness::CONTACT;
use wmrw_tests::sites::scan::ready;
use wmrw_tests::{Call, Product, Web};

fn policy(profile: &str) -> Call {
    Call::fetcher(&["policy", "--contact", CONTACT, "--profile", profile, "--format", "markdown"])
}

#[test]
fn every_request_of_a_run_is_on_its_page() {
    for profile in ["study", "ledger", "scan"] {
        let web = Web::start(ready("kite.test"));
        Product::new().fetch(&web, ["kite.test"]).flag("--profile", profile).ok();
        let page = policy(profile).ok().stdout;
        let requests = web.all_requests();
        assert!(requests.len() >= 2);
        let unlisted = requests.iter().filter(|request| {
            assert!(page.contains(request.header("user-agent").unwrap()));
            !page.contains(&format!("`{} {}`", request.method, request.path))
        });
        assert_eq!(unlisted.count(), page.matches("<random>").count(), "{page}");
    }
}

#[test]
fn the_page_states_the_limits_in_force() {
    let page = policy("scan").ok().says("--email").stdout;
    for text in
        ["8 GET", "3 HEAD", "24 hours", "least 2 s", "5 sites", "up to 3 s", "15 s", "2,048"]
    {
        assert!(page.contains(text), "{text}: {page}");
    }
    let options = "list.csv --data-dir unused --dry-run --gap 10ms --allow-net 127.0.0.1 \
                   --timeout 2.5s --concurrency 2 --token Kite-Bot --email bot@lab.test \
                   --fail-if-stopped";
    let page = options.split(' ').fold(policy("scan"), Call::arg).ok().stdout;
    for text in ["150 ms", "2.5 s", "2 sites", "User-agent: Kite-Bot", "`bot@lab.test`"] {
        assert!(page.contains(text), "{text}: {page}");
    }
}

#[test]
fn the_page_of_a_shard_states_the_load_of_all_shards() {
    let page = policy("study").flag("--shard", "1/4").ok().stdout;
    assert!(page.contains("8,000 sites at once, and at most 32 on one IP address"), "{page}");
}

#[test]
fn the_page_owns_up_to_connections_beside_the_probes() {
    for (profile, falls_back_to_http) in [("study", true), ("ledger", false), ("scan", true)] {
        let page = policy(profile).ok().stdout;
        assert!(page.contains("`www` host") && page.contains("without a request"), "{page}");
        assert_eq!(page.contains("plain HTTP"), falls_back_to_http, "{page}");
    }
}

#[test]
fn the_html_page_keeps_text_as_text() {
    let call = Call::fetcher(&["policy", "--contact", CONTACT, "--vantage-note", "<b>R&D"]);
    let page = call.ok().stdout;
    assert!(page.contains("&lt;b&gt;R&amp;D") && page.contains("<code>GET /&lt;random&gt;.txt"));
}

#[test]
fn the_studys_page_says_that_both_requests_of_the_pair_are_always_sent() {
    let page = policy("study").ok().stdout;
    for text in ["We always send both", "but for the second request", "up to 60 s", "a 503 with"] {
        assert!(page.contains(text), "{text}: {page}");
    }
    assert!(!policy("ledger").ok().stdout.contains("both"));
}

#[test]
fn the_page_promises_no_deletion_that_does_not_happen_by_itself() {
    let page = policy("scan").ok().stdout;
    assert!(page.contains("until we delete them, for which we set no time limit"), "{page}");
    let page = policy("scan").flag("--retention", "until they are scored").ok().stdout;
    assert!(page.contains("do not publish, until they are scored."), "{page}");
}
