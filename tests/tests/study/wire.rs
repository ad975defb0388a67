//! What is sent, and odd ways of answering.

use std::time::Duration;

use wmrw_shared::base::hash::sha256_hex;
use wmrw_tests::harness::CONTACT;
use wmrw_tests::web::Coding;
use wmrw_tests::{Host, Reply, Web, json};

use crate::scenario::{
    LLMS, SHORT_TIMEOUT, SITE, collect, only, site, visit, visit_all, visit_with,
};

#[test]
fn requests_carry_exactly_the_documented_headers() {
    let host = site().behind(|_, reply| reply.header("Set-Cookie", "visit=1"));
    let scenario = collect(&[SITE], Web::start([host]), |call| call);
    let research = format!("WhoMayReadTheWeb-Research/{} (+{CONTACT})", scenario.text("collector"));
    let mut accepts = Vec::new();
    for request in scenario.web.requests(SITE) {
        let names: Vec<_> = request.headers.iter().map(|h| h.0.to_lowercase()).collect();
        assert_eq!(names, ["host", "user-agent", "accept", "accept-language", "accept-encoding"]);
        assert_eq!(request.method, "GET");
        assert_eq!(request.header("host"), Some(SITE));
        assert_eq!(request.header("accept-language"), Some("en"));
        assert_eq!(request.header("accept-encoding"), Some("gzip, deflate, br, zstd"));
        let agent = request.header("user-agent").unwrap();
        match request.is_browser() {
            true => assert!(agent.contains("Chrome/") && request.path == "/robots.txt"),
            false => assert_eq!(agent, research),
        }
        accepts.extend(request.header("accept").filter(|a| *a != "*/*").map(str::to_owned));
    }
    accepts.sort();
    assert_eq!(
        accepts,
        [
            "application/http-message-signatures-directory+json, */*;q=0.1",
            "application/linkset+json, */*;q=0.1",
            "text/html, */*;q=0.8",
            "text/markdown",
        ]
    );
}

#[test]
fn a_request_that_follows_a_long_body_at_once_keeps_to_its_connection() {
    let page = Reply::html("<p>Nothing here</p>".repeat(2_000)).with_status(404);
    for page in [page.clone(), page.chunked(500)] {
        // On one thread, so that the system has no say in which task runs first.
        let web = Web::start([site().fallback(page)]);
        let scenario = collect(&[SITE], web, |call| call.flag("--concurrency", "1"));
        let requests = scenario.web.requests(SITE);
        assert!(requests.iter().all(|it| it.connection == requests[0].connection));
    }
}

#[test]
fn pitfall_21_one_bad_header_line_does_not_cost_the_response() {
    let with_line = |line: &str| {
        Reply::raw(format!(
            "HTTP/1.1 200 OK\r\nServer: old\r\n{line}\r\nContent-Length: 7\r\n\
             Connection: close\r\n\r\n# Shop\n"
        ))
    };
    let lines = [
        ("llms-txt", "/llms.txt", "Warning in line 3 of index.php"),
        ("llms-full-txt", "/llms-full.txt", "X-Note: a\x7fb"),
        ("ai-txt", "/ai.txt", "X-Note : folded\r\n  over two lines"),
    ];
    let host =
        (lines.iter()).fold(site(), |host, (_, path, line)| host.route(path, with_line(line)));
    let scenario = visit([host]);
    for (id, ..) in lines {
        scenario.expect(json!({
            format!("{id}.status"): 200,
            format!("{id}.headers.server"): "old",
            format!("{id}.body.text"): "# Shop\n",
        }));
    }
}

#[test]
fn pitfall_22_every_coding_is_decoded_with_or_without_its_wrapper() {
    let codings = [
        ("raw.test", Coding::RawDeflate),
        ("zlib.test", Coding::Deflate),
        ("brotli.test", Coding::Brotli),
        ("zstd.test", Coding::Zstd),
    ];
    let hosts = codings.map(|(name, coding)| {
        Host::site(name).route("/llms.txt", Reply::text(LLMS).encoded(coding))
    });
    let scenario = collect(&codings.map(|c| c.0), Web::start(hosts), |call| call);
    let archive = crate::archive::bytes(&scenario.product);
    for (name, coding) in codings {
        let sent = coding.encode(LLMS.as_bytes());
        scenario.records[name].expect(json!({
            "llms-txt.body.text": LLMS,
            "llms-txt.body.sha256": sha256_hex(LLMS.as_bytes()),
            "llms-txt.body.wireBytes": sent.len(),
        }));
        assert!(archive.windows(sent.len()).any(|stored| stored == sent));
    }
}

#[test]
fn a_body_that_does_not_decode_says_so() {
    let broken = Reply::text(LLMS).header("Content-Encoding", "gzip");
    let scenario = visit([site().route("/llms.txt", broken)]);
    assert!(!scenario.text("llms-txt.body.decodeError").is_empty());
    scenario.expect(json!({"llms-txt.status": 200, "llms-txt.retries": 0}));
}

#[test]
fn pitfall_23_a_missing_close_notify_fails_only_a_body_that_is_short() {
    let short = "HTTP/1.1 200 OK\r\nContent-Length: 60\r\n\r\nUser-agent: *\nAllow: /\n";
    let whole = Reply::text(LLMS).header("Connection", "close");
    let unended = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n3\r\n# A\r\n";
    let scenario = visit_all(
        &[SITE, "b.test"],
        [
            site()
                .route("/llms.txt", whole.then_abort())
                .route("/llms-full.txt", Reply::text("# All\n").until_close().then_abort())
                .route("/ai.txt", Reply::raw(unended).then_abort()),
            Host::site("b.test").route("/robots.txt", Reply::raw(short).then_abort()),
        ],
    );
    scenario.expect(json!({
        "llms-txt.validation.valid": true,
        "llms-txt.retries": 0,
        "llms-full-txt.body.text": "# All\n",
        "ai-txt.error.phase": "body",
    }));
    scenario.records["b.test"].expect(json!({
        "stop": "robots-unreachable",
        "robots-txt.status": null,
        "robots-txt.error.phase": "body",
        "robots-txt.error.statusSeen": 200,
        "robots-txt.readings.rfc9309": "disallow-all",
    }));
}

#[test]
fn pitfall_24_a_connection_dropped_on_reuse_is_retried_on_a_new_one() {
    let scenario = visit([site().route_fn("/llms.txt", |request| match request.nth {
        1 => Reply::hang_up(),
        _ => Reply::text(LLMS),
    })]);
    scenario.expect(json!({
        "llms-txt.retries": 1,
        "llms-txt.hops.*.status": [null, 200],
        "llms-txt.error": null,
        "llms-txt.validation.valid": true,
        "counts.wireRequests": 26,
    }));
    let mut requests = scenario.web.requests(SITE);
    requests.retain(|request| request.path == "/llms.txt");
    assert_ne!(requests[0].connection, requests[1].connection);
}

#[test]
fn pitfall_25_a_deadline_ends_a_drip() {
    let drip =
        Reply::text("# Shop\n").until_close().then_repeat("more\n", Duration::from_millis(100));
    let web = Web::start([site().robots(only(&["/llms.txt"])).route("/llms.txt", drip)]);
    let scenario = visit_with(&[SITE], web, |call| call.flag("--timeout", SHORT_TIMEOUT));
    scenario.expect(json!({
        "llms-txt.reachability": "timeout",
        "llms-txt.error.phase": "body",
        "llms-txt.error.statusSeen": 200,
        "llms-txt.retries": 1,
    }));
    assert!(crate::archive::text(&scenario.product).contains("WARC-Truncated: time\r\n"));
}

#[test]
fn early_hints_and_http_1_0_are_read() {
    let hints = "HTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\n\
                 HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n# Shop\n";
    let scenario = visit([site()
        .route("/llms.txt", Reply::raw(hints))
        .route("/ai.txt", Reply::raw("HTTP/1.0 200 OK\nServer: old\n\nUser-Agent: *\n"))]);
    scenario.expect(json!({
        "llms-txt.status": 200,
        "llms-txt.body.text": "# Shop\n",
        "ai-txt.httpVersion": "1.0",
        "ai-txt.body.text": "User-Agent: *\n",
    }));
}

#[test]
fn a_record_keeps_only_listed_headers_and_the_archive_keeps_all() {
    let reply = Reply::text(LLMS)
        .header("X-Unlisted", "kept")
        .header("ETag", "e".repeat(20_000))
        .header("Set-Cookie", "__cf_bm=s3cr3t; Path=/");
    let scenario = visit([site().route("/llms.txt", reply)]);
    assert_eq!(scenario.get("llms-txt.headers.x-unlisted"), None);
    assert_eq!(scenario.get("llms-txt.headers.set-cookie"), None);
    assert!(scenario.text("llms-txt.headers.etag").ends_with("e[cut]"));
    scenario.expect(json!({
        "llms-txt.setCookieCount": 1,
        "llms-txt.servedBy.botManagers": ["cloudflare"],
    }));
    let archive = crate::archive::text(&scenario.product).to_lowercase();
    assert!(archive.contains("x-unlisted: kept\r\n"));
    assert!(!archive.contains("s3cr3t") && !archive.contains("__cf_bm"));
}
