use wmrw_tests::{Host, Product, Reply, Web, assert_has};

use crate::challenge;

const MANAGED: &str = "# BEGIN Cloudflare Managed content\nUser-agent: GPTBot\nDisallow: /\n\
    # END Cloudflare Managed Content\nUser-agent: KiteBot/2.0\nDisallow: /\n\
    User-agent: *\nDisallow: /ai.txt\nContent-Signal: ai-train=no, search=yes\n\
    Content-Signal: /blog/ ai-train=yes\nContent-Usage: /blog/ train-ai=y\n";

fn visited() -> Product {
    let hosts = [
        Host::site("shop.test")
            .robots(MANAGED)
            .route("/llms.txt", Reply::text("No heading \x1b[2J\n"))
            .route("/llms-full.txt", Reply::redirect("/all.md"))
            .route("/all.md", Reply::text("# All\n")),
        Host::new("walled.test").fallback(challenge()),
    ];
    let product = Product::new();
    product.fetch(&Web::start(hosts), ["shop.test", "walled.test", "dead.test"]).ok();
    product
}

#[test]
fn explain_says_why_each_request_went_as_it_did() {
    let product = visited();
    let explain = |domain| product.analyzer(&["explain", domain]).ok().stdout;
    assert_has(
        &explain("https://www.Shop.test/"),
        &[
            "Origin   https://shop.test",
            "ok: present but not valid (",
            "it redirects to another path",
            "1 redirect to https://shop.test/all.md",
            "Not sent, disallowed: by line 8 of robots.txt, Disallow: /ai.txt\n    ai-txt",
        ],
    );
    assert_has(
        &explain("walled.test"),
        &["edge-challenge: by Cloudflare", "Stopped  edge-refused"],
    );
    assert_has(&explain("dead.test"), &["http://www.dead.test: dns-error (ENOTFOUND)"]);
    product.analyzer(&["explain", "absent.test"]).exits(2).says("not in the archive");

    // A loss of ours must not read as a site that was never visited.
    std::fs::remove_file(&product.archive_files()[0]).unwrap();
    for command in [&["explain", "shop.test"][..], &["show", "shop.test", "robots-txt"]] {
        product.analyzer(command).exits(2).says("lost to damage").says("the file is missing");
    }
}

#[test]
fn explain_quotes_the_deciding_lines_and_the_readings_that_disagree() {
    let product = visited();
    let explain =
        |domain, token| product.analyzer(&["explain", domain, "--token", token]).ok().stdout;
    assert_has(
        &explain("shop.test", "gptbot"),
        &[
            "Explicit   full-disallow",
            "line 3: Disallow: /    [written by Cloudflare, an intermediary]",
            "(withoutIntermediary)\n    explicit not-named, effective partial-disallow",
        ],
    );
    assert_has(
        &explain("shop.test", "KiteBot"),
        &[
            "KiteBot (not in the codebook)",
            "Effective  inherits-star (partial-disallow), from the * groups",
            "(googleAgentMatch)\n    explicit full-disallow",
            "line 5: User-agent: KiteBot/2.0",
            "Content-Signal for that path: search=yes, ai-train=no\n  Other lines",
        ],
    );
    let in_blog = ["explain", "shop.test", "--token", "KiteBot", "--path", "/blog/1"];
    assert_has(
        &product.analyzer(&in_blog).ok().stdout,
        &["search=yes, ai-train=yes\n  Content-Usage for that path: train-ai=y\n"],
    );
    assert_has(&explain("walled.test", "GPTBot"), &["no verdict to count"]);
}

#[test]
fn show_prints_a_response_as_text_or_as_its_bytes() {
    let product = visited();
    let show = |words: &[&str]| product.analyzer(&[&["show", "shop.test"], words].concat());
    assert_has(&show(&["llms-txt"]).ok().stdout, &["HTTP/1.1 200", "\n\nNo heading \\u{1b}[2J\n"]);
    assert_eq!(show(&["robots-txt-browser", "--body"]).ok().stdout, MANAGED);
    assert_has(&show(&["llms-full-txt", "--hop", "1"]).ok().stdout, &["location: /all.md"]);
    show(&["ai-txt"]).exits(2).says("was not sent to shop.test: disallowed");
    show(&["llms"]).exits(2).says("llms-txt");

    product.write("data/opt-out.txt", "shop.test\n");
    assert_eq!(show(&["llms-txt"]).exits(2).says("opt-out").stdout, "");
}

#[test]
fn show_reaches_every_licence_of_a_ledger() {
    let links = ["http://shop.test/plain", "https://shop.test/one", "https://shop.test/two"];
    let host = Host::new("shop.test")
        .robots(links.map(|link| format!("License: {link}\n")).concat())
        .route("/one", Reply::text("first"))
        .route("/two", Reply::text("second"));
    let product = Product::new();
    product.fetch(&Web::start([host]), ["shop.test"]).flag("--profile", "ledger").ok();
    let show = product.analyzer(&["show", "shop.test", "rsl-license", "--body"]);
    assert_eq!(show.ok().says("Hop 1: https://shop.test/one").stdout, "second");
    assert_eq!(show.flag("--hop", "1").ok().stdout, "first");
}
