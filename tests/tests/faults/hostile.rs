//! Hostile and broken answers. Each is recorded for what it is, under a cap on memory and CPU
//! time, and the site beside it is not disturbed.

use std::sync::Arc;
use std::time::Duration;

use wmrw_tests::web::Coding;
use wmrw_tests::{Call, Host, Product, Record, Reply, Web, json, noise};

const SITE: &str = "hostile.test";
const CAP: usize = 1_000_000;

/// 256 MB of heap and stacks, and a minute of CPU time.
fn capped(call: Call) -> Call {
    call.env("TOKIO_WORKER_THREADS", "2").ulimit("-d 262144").ulimit("-t 60")
}

fn visit(host: Host) -> Record {
    visit_in(&Web::start([host]), &[SITE], "15s").remove(0)
}

fn visit_in(web: &Web, domains: &[&str], timeout: &str) -> Vec<Record> {
    web.put(Host::site("bystander.test"));
    let product = Product::new();
    let run = product.fetch(web, [domains, &["bystander.test"]].concat());
    capped(run.flag("--timeout", timeout)).ok();
    capped(product.analyzer(&["build"]).flag("--threads", "2")).ok();
    let records = product.validated_records();
    records["bystander.test"].expect(json!({"stop": null, "counts.urlsRequested": 25}));
    for record in records.iter() {
        record.expect(json!({"status": "collected"}));
    }
    records.iter().take(domains.len()).cloned().collect()
}

fn site() -> Host {
    Host::site(SITE)
}

#[test]
fn an_endless_body_is_cut_at_the_cap() {
    let chunk = format!("1000\r\n{}\r\n", "x".repeat(0x1000));
    let chunked = Reply::raw("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n");
    let huge = Reply::raw("HTTP/1.1 200 OK\r\nContent-Length: 9000000000000\r\n\r\n");
    let endless = |reply: Reply| reply.then_repeat(&chunk, Duration::ZERO);
    let record = visit(
        site()
            .route("/llms.txt", endless(Reply::text("# Shop\n").until_close()))
            .route("/llms-full.txt", endless(chunked))
            .route("/ai.txt", endless(huge)),
    );
    for id in ["llms-txt", "llms-full-txt", "ai-txt"] {
        record.expect(json!({
            format!("{id}.body.bytes"): CAP,
            format!("{id}.body.truncated"): true,
            format!("{id}.retries"): 0,
        }));
    }
}

#[test]
fn sites_that_fill_every_probe_to_the_cap_spill_to_disk() {
    // In the long form their bodies together are larger than the cap on memory.
    let names = crate::names(crate::sized(1, 14));
    let noise = Arc::new(noise(CAP, 7));
    let web = Web::start(names.iter().map(|name| {
        let noise = noise.clone();
        let body = move |path: &str| [path.as_bytes(), &noise].concat();
        Host::site(name)
            .fallback_fn(move |request| Reply::html(body(&request.path)).with_status(404))
    }));
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    for record in visit_in(&web, &names, "15s") {
        record.expect(json!({"counts.urlsRequested": 25, "ucp.body.bytes": CAP}));
    }
}

#[test]
fn a_drip_of_headers_hints_or_body_ends_at_the_deadline() {
    let drips = [
        ("headers.test", "HTTP/1.1 200 OK\r\nX-Drip: ", "x", "headers"),
        ("hints.test", "", "HTTP/1.1 103 Early Hints\r\n\r\n", "headers"),
        ("body.test", "HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\n", "x", "body"),
    ];
    let web = Web::start(drips.map(|(name, start, drop, _)| {
        let drip = Reply::raw(start).then_repeat(drop, Duration::from_millis(50));
        Host::site(name).route("/llms.txt", drip)
    }));
    for (record, drip) in visit_in(&web, &drips.map(|drip| drip.0), "2s").iter().zip(drips) {
        record.expect(json!({
            "llms-txt.reachability": "timeout",
            "llms-txt.error.phase": drip.3,
            "counts.urlsRequested": 25,
        }));
    }
}

#[test]
fn a_compression_bomb_is_cut_at_the_cap() {
    // Members and frames may follow one another, so one small piece makes a bomb of gigabytes.
    let piece = vec![b'a'; 8 * CAP];
    let repeated = |coding: Coding| {
        Reply::text(coding.encode(&piece).repeat(100)).header("Content-Encoding", coding.name())
    };
    let record = visit(
        site()
            .route("/robots.txt", repeated(Coding::Gzip))
            .route("/llms.txt", repeated(Coding::Zstd))
            .route("/llms-full.txt", Reply::text(piece.repeat(8)).encoded(Coding::Brotli))
            .route("/ai.txt", Reply::text(&piece).encoded(Coding::RawDeflate))
            .route("/.well-known/ucp", repeated(Coding::Gzip).encoded(Coding::Gzip)),
    );
    for id in ["robots-txt", "llms-txt", "llms-full-txt", "ai-txt", "ucp"] {
        record.expect(json!({
            format!("{id}.body.bytes"): CAP,
            format!("{id}.body.truncated"): true,
        }));
    }
}

#[test]
fn a_large_header_block_is_read_and_a_boundless_one_is_a_protocol_error() {
    let many = (0..300).fold(Reply::text("# Shop\n"), |reply, n| {
        reply.header("Link", format!("</{n}/{}>; rel=license", "a".repeat(500)))
    });
    let boundless = |bytes: &str| {
        Reply::raw("HTTP/1.1 200 OK\r\nX-First: ").then_repeat(bytes.repeat(999), Duration::ZERO)
    };
    let two_lengths = "HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nab";
    let bad_chunk = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nfffffffffffffffff\r\n";
    let record = visit(
        site()
            .route("/", many)
            .route("/llms.txt", boundless("x"))
            .route("/llms-full.txt", boundless("a\r\nX-More: "))
            .route("/ai.txt", Reply::raw(two_lengths))
            .route("/.well-known/ucp", Reply::raw(bad_chunk)),
    );
    record.expect(json!({
        "home-html.status": 200,
        "llms-txt.reachability": "protocol-error",
        "llms-full-txt.reachability": "protocol-error",
        "ai-txt.reachability": "protocol-error",
        "ucp.reachability": "protocol-error",
        "ucp.error.phase": "body",
    }));
}

#[test]
fn json_and_xml_nested_100_000_deep_are_not_valid() {
    let nested = |open: &str, close: &str| open.repeat(100_000) + &close.repeat(100_000);
    let xml =
        format!(r#"<rsl xmlns="https://rslstandard.org/rsl">{}</rsl>"#, nested("<a>", "</a>"));
    let home = format!(r#"<html><script type="application/ld+json">{}"#, nested("[", "]"));
    let record = visit(
        site()
            .robots(format!("License: https://{SITE}/rsl.xml\n"))
            .route("/rsl.xml", Reply::typed("application/rsl+xml", xml))
            .route("/", Reply::html(home + "</script><title>Deep</title>"))
            .route("/.well-known/tdmrep.json", Reply::text(nested("[", "]")))
            .route("/.well-known/ucp", Reply::text(nested(r#"{"ucp":"#, "}"))),
    );
    for id in ["rsl-license", "tdmrep", "ucp"] {
        record.expect(json!({
            format!("{id}.reachability"): "ok",
            format!("{id}.validation.valid"): false,
        }));
    }
    record.expect(json!({"home-html.homeSignals.title": "Deep"}));
}

#[test]
fn xml_entities_are_neither_expanded_nor_fetched() {
    let entity = |n: u32| format!("<!ENTITY e{n} \"{}\">", format!("&e{};", n - 1).repeat(10));
    let xml = format!(
        r#"<!DOCTYPE rsl [<!ENTITY e0 "expanded">{}<!ENTITY far SYSTEM "https://far.test/">]>
        <rsl xmlns="https://rslstandard.org/rsl"><content url="/"><license>
        <permits type="usage">&e12; &far;</permits></license></content></rsl>"#,
        (1..=12).map(entity).collect::<String>()
    );
    let host = site().robots(format!("License: https://{SITE}/rsl.xml\n"));
    let web = Web::start([host.route("/rsl.xml", Reply::text(xml)), Host::site("far.test")]);
    let record = visit_in(&web, &[SITE], "15s").remove(0);
    record.expect(json!({"rsl-license.validation.present": true}));
    assert!(!record.at("rsl-license.validation.checks").to_string().contains("expanded"));
    assert!(!web.heard_of("far.test"));
}

#[test]
fn html_with_a_million_open_tags_still_gives_its_title() {
    let attributes: String = (0..150_000).map(|n| format!(" a{n}")).collect();
    let pages = [
        ("blocks.test", "<div>".repeat(1_000_000)),
        ("formats.test", "<b><p><a>".repeat(333_333)),
        ("foreign.test", format!("<svg>{}", "<g></x>".repeat(1_000_000))),
        ("attributes.test", format!("<meta{attributes}>")),
    ];
    let web = Web::start(pages.iter().map(|(name, tags)| {
        let home = Reply::html(format!("<!doctype html><title>Deep</title>{tags}"));
        Host::site(*name).route("/", home.encoded(Coding::Gzip))
    }));
    for record in visit_in(&web, &pages.map(|page| page.0), "15s") {
        record.expect(json!({
            "home-html.body.truncated": true,
            "home-html.homeSignals.title": "Deep",
        }));
    }
}

#[test]
fn a_robots_txt_of_wildcards_is_read_and_obeyed() {
    let rules: String =
        (0..4_000).map(|n| format!("Disallow: /{}b{n}$\n", "*a".repeat(50))).collect();
    let longest = format!("Disallow: /{}b\n", "*a".repeat(20_000));
    let long_path = format!("/{}", "a".repeat(8_000));
    let record = visit(
        site()
            .robots(format!("User-agent: *\n{longest}{rules}Disallow: /*llms*.txt$\n"))
            .route("/ai.txt", Reply::redirect(long_path)),
    );
    record.expect(json!({
        "robots-txt.robots.star.disallowRules": 4_002,
        "ownPolicy.disallowedProbes.#": 2,
        "ai-txt.redirects": 1,
    }));
}

#[test]
#[cfg(target_os = "linux")]
fn no_spelling_of_a_guarded_address_is_contacted() {
    use wmrw_tests::Address;
    // Each is 127.200.0.1 or ::1, where this test itself listens.
    let mut spellings = vec![
        "127.200.0.1",
        "127.200.0.1.",
        "127.200.1",
        "127.13107201",
        "2143813633",
        "0x7fc80001",
        "0x7F.0xC8.0.1",
        "0177.0310.0.01",
        "%31%32%37.200.0.1",
        "127。200。0。1",
        "１２７.２００.０.１",
        "[::ffff:127.200.0.1]",
        "[0:0:0:0:0:FFFF:7fc8:1]",
        "inside.test",
        "INSIDE.test.",
    ];
    let web = Web::start([Host::site("inside.test").at([Address::Guarded])]);
    if web.listen_on(Address::GuardedV6).is_ok() {
        web.put(Host::site("inside-v6.test").at([Address::GuardedV6]));
        spellings.extend(["[::1]", "[0:0:0:0:0:0:0:1]", "inside-v6.test"]);
    }
    let names = crate::names(spellings.len());
    for (name, spelling) in names.iter().zip(&spellings) {
        web.put(Host::redirecting(name, format!("http://{spelling}:{}", web.http_port())));
    }
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    for (record, spelling) in visit_in(&web, &names, "15s").iter().zip(spellings) {
        assert_eq!(record.at("robots-txt.reachability"), "blocked-address", "{spelling}");
    }
    assert!(web.connections().iter().all(|c| c.address == Address::Main.ip()));
}
