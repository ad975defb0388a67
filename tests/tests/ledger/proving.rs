//! Proofs, and the forgeries that `check.sh` must refuse.

use std::fs;
use std::time::Duration;

use warc_like::Reader;
use wmrw_shared::base::hash::sha256_hex;
use wmrw_shared::base::time::Time;
use wmrw_tests::{Host, Product, Record, Reply, Web, assert_has, json};

use crate::{NO_GPTBOT, OPEN, RSL, chain, check, copy_folder, down, export, ledger, pass, tagged};

#[test]
fn a_proof_prints_its_claim_and_no_forgery_passes() {
    let llms = Reply::text("# Café \"日本\" \\ 📰\u{2028},\"prevHash\":%s,\"parserVersion\":\"\n");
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
    assert!(!check(&product.path("early"), &[&second.0]).unwrap().contains("disallowed"));
    prove(&fourth.1, "early").exits(2).says("--out");
    prove("2999-01-01", "last").ok();
    let said = check(&product.path("last"), &[&fourth.0]).unwrap();
    assert_has(&said, &["GPTBot: disallowed", "claim is for 2999-01-01", "There is no stamp"]);
    assert!(said.starts_with(&format!("news.test: the last checks up to {:.10}", fourth.1)));

    // The last visit failed, the one before it was a 304, and the first has the body.
    prove(&third.1, "proof").ok().says("unverified").says("not legal conclusions");
    let bundle = product.path("proof");
    let of =
        |bundle: &str, name: &str| fs::read_to_string(product.path(bundle).join(name)).unwrap();
    let text = |name: &str| of("proof", name);
    let said = check(&bundle, &[&fourth.0]).unwrap();
    assert_has(&said, &[&third.1, "status 503", "every other listed token: allowed"]);
    assert!(!said.contains("NOT") && check(&bundle, &[&third.0]).is_err(), "{said}");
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

    ledger(&product, &["prove", "other.test", "--at", &third.1])
        .flag("--out", product.path("other"))
        .ok();
    let without_last_line = |text: String| text[..text.trim_end().rfind('\n').unwrap()].to_owned();
    let (events, robots) = ("events.jsonl", "chains/robots-txt.jsonl");
    for (name, forged, cause) in [
        (events, of("early", events), "lacks the last check of robots.txt"),
        (events, of("last", events), "lacks the last check"),
        (events, without_last_line(text(events)), "lacks the last check"),
        (events, text(events) + &of("last", events), "not among the last"),
        (events, text(events).replace("allowed", "denied"), "lacks the last check"),
        (events, String::new(), "lacks the last check"),
        ("claim.txt", format!("news.test {}\n", fourth.1), "lacks the last check"),
        ("claim.txt", format!("other.test {}\n", third.1), "not that chain of other.test"),
        ("claim.txt", "news.test 3\n".into(), "claimed time"),
        (robots, text(robots).replace("At\":\"2", "At\":\"\u{0}2"), "control character"),
        ("claim.txt", String::new(), "claim.txt is missing"),
        (robots, text(robots).replace("disallowed", "allowed"), robots),
        (robots, without_last_line(text(robots)), "does not end at the checkpoint"),
        ("chains/rsl.jsonl", String::new(), "is missing"),
        ("chains/rsl.jsonl", of("other", "chains/rsl.jsonl"), "not that chain"),
        ("chains/rsl.jsonl", text("chains/llms-txt.jsonl"), "not that chain"),
        ("heads.txt", without_last_line(text("heads.txt")), "heads.txt"),
        (artifact.as_str(), NO_GPTBOT.to_owned(), "artifacts/"),
        (
            "records.warc",
            text("records.warc").replace("HTTP/1.1 503", "HTTP/1.1 404"),
            "records.warc",
        ),
        ("records.warc", text("records.warc") + &of("last", "records.warc"), "goes on"),
        ("records.warc", String::new(), "records.warc"),
        ("records.txt", String::new(), "lacks the visit"),
    ] {
        let forgery = product.path("forgery");
        copy_folder(&bundle, &forgery);
        fs::write(forgery.join(name), forged).unwrap();
        assert_has(&check(&forgery, &[&fourth.0]).expect_err(name), &["FAILED", cause]);
    }
}

/// The script and the analyzer each have the rule of which checks are the last.
#[test]
fn a_proof_of_any_moment_passes_and_shows_nothing_later() {
    let (web, product) = (Web::start([]), Product::new());
    let mut checkpoint = String::new();
    for (links, status) in [("ab", 200), ("bc", 403), ("-", 200), ("", 200), ("ca", 200)] {
        let robots: String = links.chars().map(|it| format!("License: /{it}\n")).collect();
        let robots = Reply::text(robots + "License: none\n")
            .with_status(if links == "-" { 503 } else { 200 })
            .delayed(Duration::from_millis(5));
        let host = Host::new("a.test").fallback(Reply::text(RSL).with_status(status));
        web.put(host.route("/robots.txt", robots));
        checkpoint = pass(&product, &web, &["a.test"]);
    }
    let time = |line: &str| Record::parse(line.as_bytes()).text("payload.observedAt");
    for (nth, at) in export(&product).lines().map(time).enumerate() {
        let out = product.path(format!("proof-{nth}"));
        ledger(&product, &["prove", "a.test", "--at", &at]).flag("--out", &out).ok();
        let shown = fs::read_to_string(out.join("events.jsonl")).unwrap();
        assert_eq!(shown.lines().map(time).max(), Some(at));
        check(&out, &[&checkpoint]).unwrap();
    }
}

#[test]
fn a_site_cannot_put_words_into_the_verdict_and_an_outage_hides_no_licence() {
    let robots = "License: /l.xml\nUser-agent: *\nContent-Usage: *=allowed, verdicts=no\nDisallow: /\nAllow: /l.xml\n";
    let price = "<payment type='crawl'><amount currency='EUR'>2</amount></payment></license>";
    let licence = Reply::text(RSL.replace("</license>", price));
    let (web, product) =
        (Web::start([Host::new("a.test").robots(robots).route("/l.xml", licence)]), Product::new());
    pass(&product, &web, &["a.test"]);
    web.put(down("a.test"));
    let checkpoint = pass(&product, &web, &["a.test"]);
    let out = ledger(&product, &["prove", "a.test", "--at", "2999-01-01"]).ok().stdout;
    let said = check(out.trim().as_ref(), &[&checkpoint]).unwrap();
    assert_has(&said, &["every other listed token: disallowed", "status 503"]);
    assert_has(&said, &["permits (usage) for /: search", "amount (crawl) for /: 2 EUR"]);
}
