//! A fixture for each result of each check.

use std::collections::BTreeSet;

use wmrw_tests::sites::scan::{challenge, page, prose, ready, sitemap};
use wmrw_tests::{Host, Record, Reply, Web, json};

use crate::{scan, snapshot};

const GUIDE: &str = "# Kites\n\n- [Sizes](/sizes.md)\n";
const CHECKS: [&str; 12] = ["A1", "A2", "A3", "B1", "B2", "B3", "B4", "B5", "C1", "C2", "C3", "C4"];

/// A site, and its results as `CHECK result points`, separated by commas.
pub(crate) struct Case(pub Host, pub &'static str);

pub(crate) fn site(name: &str) -> Host {
    Host::site(format!("{name}.test"))
}

fn home(name: &str, head: &str, body: &str) -> Host {
    site(name).route("/", page(head, body))
}

/// Scans the cases, and returns their snapshots.
pub(crate) fn check(cases: Vec<Case>, more_hosts: Vec<Host>) -> Vec<Record> {
    let web = Web::start(cases.iter().map(|case| case.0.clone()).chain(more_hosts));
    let domains: Vec<_> = cases.iter().map(|case| case.0.name()).collect();
    let product = scan(&web, &domains);
    let snapshots: Vec<_> = domains.iter().map(|domain| snapshot(&product, domain)).collect();
    let mut wrong = Vec::new();
    for (Case(host, expected), snapshot) in cases.iter().zip(&snapshots) {
        for wanted in expected.split(", ") {
            let (id, check) = (&wanted[..2], &snapshot.0["checks"][&wanted[..2]]);
            let found = format!("{id} {} {}", check["result"].as_str().unwrap(), check["points"]);
            if found != wanted {
                wrong.push(format!(
                    "{}: {found}, not {wanted}: {}",
                    host.name(),
                    check["evidence"]
                ));
            }
        }
        check_form(snapshot);
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    snapshots
}

/// What holds for every snapshot.
fn check_form(snapshot: &Record) {
    let checks = snapshot.0["checks"].as_object().unwrap();
    assert!(checks.keys().eq(CHECKS));
    let evidence = || checks.values().flat_map(|check| check["evidence"].as_array().unwrap());
    for item in evidence() {
        let lost_points = item["result"] == "fail" || item["result"] == "partial";
        let is_open = item["result"] == "unknown" || item["result"] == "declined";
        assert!(is_open || item["advice"].is_string() == lost_points, "{item}");
        assert!(item["finding"].as_str().unwrap().ends_with('.'), "{item}");
    }
    for response in snapshot.0["responses"].as_array().unwrap() {
        let quotes =
            evidence().filter(|it| it["probe"] == response["probe"]).map(|it| &it["quote"]);
        let kept = quotes.chain([&response["excerpt"]]).filter_map(|text| text.as_str());
        assert!(kept.map(str::len).sum::<usize>() <= 2048, "{response}");
    }
}

#[test]
fn every_check_can_pass_fail_be_unknown_and_be_declined() {
    let [perfect, docs] = ready("ready.test");
    let closed = "User-agent: *\nDisallow: /\nUser-agent: WhoMayReadTheWeb-Research\nAllow: /\n";
    let cases = vec![
        Case(perfect, "A1 pass 25, A2 pass 5, A3 pass 5, B1 pass 14, C1 pass 8, C4 pass 7"),
        Case(site("bare").robots(closed).route("/", Reply::html("<html>")), "A1 fail 0, B5 fail 0"),
        Case(site("homeless").route("/", Reply::status(404)), "A2 fail 0, A3 fail 0, B2 unknown 0"),
        Case(site("down").route("/robots.txt", Reply::status(503)), "A1 unknown 0"),
        Case(site("declines").robots("User-agent: *\nDisallow: /\n"), "A1 fail 0, A2 declined 0"),
    ];
    let snapshots = check(cases, vec![docs]);
    for id in CHECKS {
        let results = snapshots.iter().map(|it| it.text(&format!("checks.{id}.result")));
        let mut expected = BTreeSet::from(["pass", "fail", "unknown"].map(String::from));
        expected.extend((id != "A1").then(|| "declined".to_owned()));
        assert!(expected.is_subset(&results.collect()), "{id}");
    }
    snapshots[0].expect(json!({
        "score": 100, "coverage": 1.0, "grade": "A", "declined": false, "rank": 1,
        "checks.B1.evidence.*.weak": [false, true, false],
        "checks.C4.evidence.1.quote": "Ask AI",
    }));
    snapshots[1].expect(json!({"score": 10, "coverage": 1.0, "grade": "F", "declined": false}));
    snapshots[3].expect(json!({"score": null, "scoreAtMost": 100, "coverage": 0.0, "grade": null}));
    snapshots[4].expect(json!({"score": 0, "coverage": 0.25, "grade": null, "declined": true}));
}

#[test]
fn robots_txt_and_the_home_pages_answer_earn_by_degrees() {
    let mixed = "User-agent: GPTBot\nUser-agent: CCBot\nDisallow: /\n\
                 User-agent: googlebot\nDisallow: /private\n";
    let cases = vec![
        Case(site("unnamed"), "A1 pass 25"),
        Case(site("empty").robots(""), "A1 pass 25"),
        Case(site("mixed").robots(mixed), "A1 partial 21.67"),
        Case(site("ruleless").route("/robots.txt", Reply::status(404)), "A1 pass 25"),
        Case(site("page").route("/robots.txt", page("", "Hi")), "A1 pass 25"),
        Case(site("pre").route("/robots.txt", page("", &format!("\n{mixed}"))), "A1 partial 21.67"),
        Case(
            site("denied").route("/robots.txt", page("<title>Access denied</title>", "")),
            "A1 unknown 0",
        ),
        Case(site("refused").route("/robots.txt", Reply::status(403)), "A1 unknown 0, A2 pass 5"),
        Case(site("walled").route("/", challenge()), "A2 fail 0, A3 unknown 0, B3 unknown 0"),
        Case(
            home("blocked", "<title>Your request has been blocked.</title>", ""),
            "A2 fail 0, A3 unknown 0, B5 unknown 0",
        ),
        Case(home("slider", "", "<script>go('/_____tmd_____/punish')</script>"), "A2 fail 0"),
        Case(site("broken").route("/", Reply::status(500)), "A3 fail 0, B5 unknown 0"),
        Case(site("silent").route("/", Reply::hang_up()), "A2 unknown 0, A3 fail 0"),
        Case(site("plain").route("/", Reply::text("Hi")), "A2 pass 5, A3 partial 3, B3 fail 0"),
        Case(
            site("moved").route("/", Reply::redirect("https://other.test/")),
            "A2 partial 4, A3 partial 3, C4 unknown 0",
        ),
    ];
    check(cases, Vec::new());
}

#[test]
fn a_file_earns_only_if_it_is_one() {
    let llms = |name, body: &str| site(name).route("/llms.txt", Reply::text(body));
    let declared = "User-agent: *\nAllow: /\nSitemap: https://declared.test/map.xml\n";
    let cases = vec![
        Case(llms("guide", GUIDE), "B1 partial 9, C1 fail 0, C2 fail 0, C3 fail 0"),
        Case(llms("banner", "Generated by a plugin\n\n# Kites\n"), "B1 partial 4.5"),
        Case(
            llms("matter", "---\na: b\n---\n# Kites\n[API](/api)"),
            "B1 partial 4.5, C1 partial 5",
        ),
        Case(llms("buried", &format!("{}\n# Kites\n", "Sorry.\n".repeat(50))), "B1 fail 0"),
        Case(llms("untitled", "Kites\n\n## Sizes\n"), "B1 fail 0"),
        Case(llms("rules", "# llms\nUser-agent: *\nDisallow: /x\n"), "B1 fail 0"),
        Case(
            llms("api", "# Kites\nSee the [API](/v1).\n## AI usage policy\n"),
            "C1 partial 5, C2 partial 2",
        ),
        Case(
            llms("travel", "# Trips\n## Travel agents\nRapid therapies\n"),
            "C1 fail 0, C2 fail 0",
        ),
        Case(home("pointer", "", "<a href=/llms.txt>llms.txt</a>"), "B1 fail 0"),
        Case(
            llms("shared", GUIDE).route("/agents.md", Reply::text(GUIDE)),
            "B1 partial 9, C2 partial 2",
        ),
        Case(
            site("mcp").route("/agents.md", Reply::text("Use https://mcp.test/mcp.")),
            "C3 pass 6",
        ),
        Case(
            site("folder")
                .route("/llms.txt", Reply::redirect("/en/llms.txt"))
                .route("/en/llms.txt", Reply::text(GUIDE))
                .route("/agents.md", Reply::redirect("/about.md"))
                .route("/about.md", Reply::text("# About\n")),
            "B1 fail 0, C2 fail 0",
        ),
        Case(site("mapped").route("/sitemap.xml", sitemap("mapped.test")), "B4 partial 3"),
        Case(site("foreign").route("/sitemap.xml", sitemap("other.test")), "B4 partial 2"),
        Case(site("declared").robots(declared), "B4 partial 1"),
        Case(
            site("yaml").route("/.well-known/openapi.yaml", Reply::typed("application/yaml", "a:")),
            "C1 partial 6",
        ),
    ];
    check(cases, Vec::new());
}

#[test]
fn an_api_and_an_mcp_server_need_a_link_on_the_site() {
    const NEITHER: &str = "C1 fail 0, C3 fail 0";
    let llms =
        |name, line: &str| site(name).route("/llms.txt", Reply::text(format!("# K\n{line}")));
    let cases = vec![
        Case(llms("denies", "We have no API and no MCP server.\n## MCP\n"), NEITHER),
        Case(llms("essays", "[Why an MCP server](/blog/mcp) [No API docs](/posts/api)"), NEITHER),
        Case(llms("theirs", "[REST API](https://api.other.test) https://mcp.other.test"), NEITHER),
        Case(home("tags", "", "<a href=/tag/mcp>MCP</a><a href=/tag/api>API</a>"), NEITHER),
        Case(home("buttons", "", "<button>MCP server</button><button>API</button>"), NEITHER),
        Case(site("says").route("/agents.md", Reply::text("Use our MCP server.")), NEITHER),
        Case(
            llms("paths", "[Guide](/docs/api.md) `https://paths.test/mcp`"),
            "C1 partial 5, C3 pass 6",
        ),
        Case(
            llms("labels", "[API reference](/a/b) [Labels MCP server](/c/d)"),
            "C1 partial 5, C3 pass 6",
        ),
        Case(
            llms("hosts", "https://api.hosts.test, https://mcp.hosts.test."),
            "C1 partial 5, C3 pass 6",
        ),
        Case(home("menu", "", "<a href=/connect><span>MCP server</span></a>"), "C3 pass 6"),
        Case(
            home("rel", "<link rel=api-catalog href=/.well-known/api-catalog>", ""),
            "C1 partial 5",
        ),
    ];
    check(cases, Vec::new());
}

#[test]
fn a_catch_all_earns_nothing() {
    const NOTHING: &str = "B1 fail 0, B4 fail 0, C1 fail 0, C2 fail 0, C3 fail 0";
    let echo = |path: &str| format!("# No {path} in this API\n\n[Our MCP server](/mcp)\n");
    let by_extension = |path: &str| {
        let extension = path.rsplit('.').next().unwrap_or_default();
        Reply::typed(&format!("text/{extension}"), "# Welcome\n")
    };
    let cases = vec![
        Case(site("page").fallback(page("", "Not found")), NOTHING),
        Case(site("mislabelled").fallback(Reply::text("<html>Not found")), NOTHING),
        Case(site("json").fallback(Reply::json(json!({"error": "no"}))), NOTHING),
        Case(site("blank").fallback(Reply::text("")), NOTHING),
        Case(site("same").fallback(Reply::text(GUIDE)), NOTHING),
        Case(site("echo").fallback_fn(move |it| Reply::text(echo(&it.path))), NOTHING),
        Case(site("typed").fallback_fn(move |it| by_extension(&it.path)), NOTHING),
        Case(
            site("brakes").fallback(Reply::text(GUIDE)).route("/sitemap.xml", Reply::status(429)),
            "B1 unknown 0",
        ),
        Case(
            site("slows")
                .route("/llms.txt", Reply::text(GUIDE))
                .route("/sitemap.xml", Reply::status(429)),
            "B1 partial 9",
        ),
        Case(site("homeward").fallback(Reply::redirect("/")), "B1 fail 0"),
        Case(Host::new("all.test").fallback(Reply::text("# Hello\n")), "A1 pass 25, B1 fail 0"),
        Case(
            site("mapped")
                .route("/sitemap.xml", sitemap("mapped.test"))
                .fallback_fn(move |it| Reply::text(echo(&it.path))),
            "B1 fail 0, B4 partial 3, C1 fail 0, C2 fail 0",
        ),
        Case(
            site("real")
                .route("/llms.txt", Reply::text(GUIDE))
                .route("/llms-full.txt", Reply::text(GUIDE))
                .fallback(page("", "Not found")),
            "B1 partial 12, C1 fail 0",
        ),
    ];
    check(cases, Vec::new());
}

#[test]
fn markup_earns_by_degrees() {
    let block = |json: &str| format!("<script type=application/ld+json>{json}</script>");
    let described = "<title>Kites</title><meta name=description content='Kites for every wind.'>";
    let hidden = format!("<template><main>{0}</main></template><script>{0}</script>", prose(600));
    let borrowed = "<a href=https://developer.other.test/>Get it</a> <link rel=preconnect href=//api.borrowed.test>\
                    <p>We chat until our winter sale ends on 3 March 2026. © 2026</p>";
    let cases = vec![
        Case(home("untyped", &block(r#"{"@type":"Kite"}"#), ""), "B2 partial 6"),
        Case(home("unparsed", &block("{,}"), ""), "B2 partial 4"),
        Case(
            home("graph", &block(r#"{"@graph":[{"@type":["schema:WebSite"]}]}"#), ""),
            "B2 pass 8",
        ),
        Case(home("two", "", "<nav></nav><h1></h1><h1></h1>"), "B3 partial 2.75"),
        Case(home("few", "", &prose(49)), "B3 partial 1"),
        Case(home("some", "", &prose(50)), "B3 partial 2, B5 fail 0"),
        Case(home("many", described, &prose(200)), "B3 partial 3, B5 partial 3"),
        Case(home("dated", "", "Updated 3 March 2026"), "B5 partial 1"),
        Case(home("hidden", "", &hidden), "B3 partial 1, B5 fail 0"),
        Case(home("borrowed", "", borrowed), "B5 fail 0, C1 fail 0, C4 fail 0"),
        Case(home("linked", "", "<a href=/developers>Build</a>"), "C1 partial 2"),
        Case(home("portal", "", "<a href=//api.portal.test>Build</a>"), "C1 partial 2"),
        Case(home("chat", "", "<div id=chat-widget></div>"), "C4 partial 4"),
    ];
    check(cases, Vec::new());
}

#[test]
fn what_could_not_be_checked_is_unknown() {
    let rules = |path: &str| format!("User-agent: *\nDisallow: {path}\n");
    let links_docs = |name: &str| home(name, "", &format!("<p>See docs.{name}.test</p>"));
    let cases = vec![
        Case(site("private").robots(rules("/llms.txt")), "B1 unknown 0, C2 unknown 0, B4 fail 0"),
        Case(site("walled").fallback(challenge()), "B1 unknown 0, B4 unknown 0, C3 unknown 0"),
        Case(
            site("limited").route("/sitemap.xml", Reply::status(429)),
            "B4 unknown 0, C2 unknown 0",
        ),
        Case(
            site("spent").fallback_fn(|it| Reply::redirect(format!("{}x", it.path))),
            "A2 pass 5, B1 unknown 0, B4 unknown 0, C2 unknown 0",
        ),
        Case(
            home("long", "", &"<i> </i>".repeat(130_000)),
            "A3 pass 5, B2 unknown 0, C4 unknown 0",
        ),
        Case(links_docs("closed"), "C1 unknown 0"),
        Case(links_docs("gone"), "C1 fail 0"),
        Case(links_docs("wildcard"), "C1 fail 0"),
        Case(links_docs("open"), "C1 partial 7"),
        Case(site("headless").route("/llms-full.txt", Reply::status(405)), "B1 fail 0"),
        Case(site("front").route("/", challenge()), "C1 unknown 0"),
    ];
    let docs = vec![
        site("docs.closed").robots(rules("/")),
        home("docs.wildcard", "", "<p>See docs.wildcard.test</p>"),
        site("docs.open"),
    ];
    let snapshots = check(cases, docs);
    snapshots[9].expect(json!({"checks.B1.judgedPoints": 11, "coverage": 0.97}));
}
