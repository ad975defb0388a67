//! `ledger at` and `ledger site`.

use std::fs;

use wmrw_shared::base::time::Time;
use wmrw_tests::{Host, Product, Reply, Web, assert_has, json};

use crate::{NO_GPTBOT, OPEN, down, ledger, pass, tagged};

#[test]
fn at_gives_the_verdict_of_the_last_check_with_its_lines() {
    let (web, product) = (Web::start([]), Product::new());
    let partly = "User-agent: *\nContent-Signal: ai-train=no\nDisallow: /\x1b[2J\n";
    let hosts = [
        tagged("a.test", NO_GPTBOT),
        down("a.test"),
        tagged("a.test", partly),
        Host::new("a.test"),
    ];
    let [closed, unknown, partly, absent] = hosts.map(|host| {
        web.put(host);
        pass(&product, &web, &["a.test"]);
        Time::now().to_string()
    });
    let at = |time: &str, token| ledger(&product, &["at", "WWW.a.test", time, "--token", token]);
    let said = at(&closed, "gptbot").ok().stdout;
    assert_has(&said, &["gptbot: disallowed, by the groups that name it", "No stamp covers"]);
    assert_has(&said, &["  line 4: User-agent: GPTBot\n  line 5: Disallow: /\n", ", differs."]);
    let said =
        at(&closed, "UnlistedBot").ok().prints("UnlistedBot: allowed, by the * groups").stdout;
    assert!(!said.contains("disallowed"), "{said}");
    at(&unknown, "GPTBot").ok().prints("GPTBot: unknown").prints("Before: disallowed");
    let json = at(&unknown, "GPTBot").arg("--json").ok().json();
    json.expect(json!({"verdict": null, "earlierVerdict.access": "disallowed", "documents.0.last.state": "unverified"}));
    let said = at(&partly, "GPTBot").ok().stdout;
    assert_has(
        &said,
        &["partly allowed", "line 3: Disallow: /\\u{1b}[2J", "Content-Signal ai-train=no"],
    );
    at(&absent, "GPTBot").ok().prints("allowed, as there was no robots.txt");
    at("2000-01-01", "GPTBot").exits(2).says("nothing had been observed");
    at(&absent, " ").exits(2).says("crawler's name");
    ledger(&product, &["at", "a.test", &closed])
        .ok()
        .prints("*: allowed\n      GPTBot: disallowed");
}

#[test]
fn the_pages_hold_meanings_as_text_and_forget_a_site_that_opts_out() {
    let (web, product) = (Web::start([tagged("b.test", OPEN)]), Product::new());
    for (robots, title) in [(OPEN, "Plain"), (NO_GPTBOT, "\\<script>&\u{ffff}\u{1}")] {
        let llms = Reply::text(format!("# {title}\nWords of the file.\n"));
        web.put(tagged("a.test", robots).route("/llms.txt", llms));
        pass(&product, &web, &["a.test", "b.test"]);
    }
    let [outside, inside] = [product.path("pages"), product.data().join("pages")];
    let site = ledger(&product, &["site", "--url", "https://lab.test/l"]).flag("--out", &outside);
    product.write("pages/index.html", "mine");
    site.exits(2).says("will not replace");
    fs::rename(outside.join("index.html"), outside.join("mine.html")).unwrap();
    site.ok();
    let text = |name| fs::read_to_string(outside.join(name)).unwrap();
    for name in ["index.html", "a.test.html", "feed.xml"] {
        assert_has(&text(name), &["GPTBot: allowed → disallowed", "Plain → &lt;script&gt;&amp;"]);
        assert!(
            !["<script", "Words of the file", "\u{1}"].iter().any(|it| text(name).contains(it))
        );
    }
    assert_has(&text("feed.xml"), &["href=\"https://lab.test/l/a.test.html#e"]);
    assert!(!text("feed.xml").contains('\u{ffff}'));

    site.clone().flag("--out", &inside).ok();
    product.fetcher(&["opt-out", "a.test"]).ok();
    assert!(!inside.exists());
    site.ok();
    assert!(!outside.join("a.test.html").exists() && text("mine.html") == "mine");
    assert!(["index.html", "feed.xml"].iter().all(|name| !text(name).contains("a.test")));
}
