//! Deciding whether a file is there.

use wmrw_tests::{Host, Reply, Web, json};

use crate::scenario::{LLMS, SITE, challenge, collect, only, site, visit, visit_all};

const FEW: [&str; 3] = ["/*.txt$", "/$", "/.well-known/ucp"];

#[test]
fn pitfall_29_an_echoed_path_does_not_hide_a_soft_404() {
    let echo = site().fallback_fn(|request| Reply::text(format!("No page at {}", request.path)));
    let scenario = visit([echo.robots(only(&FEW))]);
    for id in ["llms-txt", "ai-txt", "ucp"] {
        scenario.expect(json!({
            format!("{id}.reachability"): "soft-404",
            format!("{id}.soft404.match"): "normalized",
            format!("{id}.validation.present"): false,
        }));
    }
}

#[test]
fn an_echoed_path_is_removed_in_its_escaped_forms() {
    let slashes = [("percent.test", "%2F"), ("json.test", "\\/"), ("html.test", "&#x2F;")];
    let hosts = slashes.map(|(name, slash)| {
        Host::site(name).fallback_fn(move |request| {
            Reply::text(format!("# No page at {}\n", request.path.replace('/', slash)))
        })
    });
    let scenario = collect(&slashes.map(|s| s.0), Web::start(hosts), |call| call);
    for record in scenario.records.iter() {
        record.expect(json!({
            "llms-txt.soft404.match": "normalized",
            "security-txt.soft404.match": "normalized",
        }));
    }
}

#[test]
fn the_same_bytes_as_any_reference_come_before_a_normalised_match() {
    let page = |n: u32| Reply::text(format!("# Page {n}\n"));
    let scenario = visit([site()
        .robots(only(&FEW))
        .fallback(page(1).with_status(404))
        .route("/", page(2))
        .route("/llms.txt", page(2))
        .route("/ai.txt", page(3))]);
    scenario.expect(json!({
        "controls": {"softRoot": false, "softWellKnown": null},
        "llms-txt.soft404": {"checked": true, "match": "hash", "against": "home-html"},
        "ai-txt.soft404": {"checked": true, "match": "normalized", "against": "control-root"},
        "llms-full-txt.reachability": "absent",
    }));
}

#[test]
fn an_empty_body_is_no_reference() {
    let host = Host::new(SITE).fallback(Reply::text("")).robots(only(&FEW));
    visit([host.route("/llms.txt", Reply::text(LLMS))]).expect(json!({
        "controls.softRoot": true,
        "llms-txt.soft404": {"checked": false, "match": null, "against": null},
        "llms-txt.validation.valid": true,
        "ai-txt.reachability": "ok",
        "ai-txt.validation.rejections": ["empty"],
    }));
}

#[test]
fn pitfall_30_a_byte_order_mark_does_not_hide_the_title() {
    let scenario = visit([site().route("/llms.txt", Reply::text("\u{feff}# Shop\n"))]);
    scenario.expect(json!({
        "llms-txt.validation.valid": true,
        "llms-txt.validation.checks.title": "Shop",
        "llms-txt.validation.strictPlus": false,
    }));
}

#[test]
fn pitfall_32_present_complete_and_unexpired_are_separate_facts() {
    let with = |name, expires: &str| {
        let file = Reply::text(format!("Contact: mailto:sec@shop.example\n{expires}"));
        Host::site(name).route("/.well-known/security.txt", file)
    };
    let scenario = visit_all(
        &[SITE, "b.test"],
        [with(SITE, ""), with("b.test", "Expires: 2020-01-01T00:00:00Z\n")],
    );
    scenario.expect(json!({
        "security-txt.validation.valid": true,
        "security-txt.validation.strictPlus": false,
    }));
    scenario.records["b.test"].expect(json!({
        "security-txt.validation.strictPlus": true,
        "security-txt.validation.checks.expired": true,
    }));
}

#[test]
fn expiry_is_judged_by_the_time_of_the_capture() {
    let soon = || jiff::Timestamp::now() + jiff::SignedDuration::from_secs(2);
    let host = site().route_fn("/.well-known/security.txt", move |_| {
        Reply::text(format!("Contact: mailto:sec@a.test\nExpires: {:.0}\n", soon()))
    });
    let scenario = collect(&[SITE], Web::start([host]), |call| call);
    std::thread::sleep(std::time::Duration::from_secs(2));
    scenario.product.build()[SITE].expect(json!({"security-txt.validation.checks.expired": false}));
}

#[test]
fn html_is_told_by_how_the_body_opens() {
    let bodies = [
        ("llms-txt", "/llms.txt", "\u{feff} <!-- a --><?xml version=\"1.0\"?>\n<TITLE>x", true),
        ("llms-full-txt", "/llms-full.txt", "<div>Sign in</div><body>", true),
        ("ai-txt", "/ai.txt", "# Use <html> and <body>\n", false),
        ("ucp", "/.well-known/ucp", "<?xml version=\"1.0\"?><header>x</header>", false),
    ];
    let host = (bodies.iter()).fold(site(), |host, b| host.route(b.1, Reply::text(b.2)));
    let scenario = visit([host]);
    for (id, _, _, is_html) in bodies {
        scenario.expect(json!({
            format!("{id}.body.isHtml"): is_html,
            format!("{id}.body.saved"): if is_html { "head" } else { "full" },
        }));
    }
}

#[test]
fn an_edge_page_is_no_file_even_with_a_200() {
    let scenario = visit([site().route("/llms.txt", challenge(200).with_body(LLMS))]);
    scenario.expect(json!({
        "llms-txt.reachability": "edge-challenge",
        "llms-txt.validation.present": false,
        "llms-txt.validation.rejections": ["edge-challenge"],
    }));
}

#[test]
fn only_markdown_at_home_is_judged_by_its_media_type() {
    let host = site().route("/llms.txt", Reply::typed("image/png", LLMS));
    let scenario = visit([host.route("/", Reply::text("# Home\n"))]);
    scenario.expect(json!({
        "llms-txt.validation.valid": true,
        "llms-txt.validation.mislabelled": false,
        "home-markdown.validation.present": false,
        "home-html.homeSignals": null,
    }));
}

#[test]
fn line_breaks_from_a_site_do_not_split_its_record() {
    let home = Reply::typed("text/html; charset=utf-8", "<title>One\ntwo\u{2028}three</title>");
    let scenario = visit([site().route("/", home)]);
    assert_eq!(scenario.records.len(), 1);
    let title = scenario.text("home-html.homeSignals.title");
    assert!(title.starts_with("One") && title.ends_with("three"));
}
