//! Advice fits the site, and the cause.

use wmrw_tests::sites::scan::{challenge, page};
use wmrw_tests::{Host, Reply, Web, json};

use crate::checks::site;
use crate::{scan, snapshot};

const JSON_LD: &str = r#"<script type=application/ld+json>{"@type":"WebSite"}</script>"#;

#[test]
fn the_first_fix_names_the_cause() {
    let gate = Reply::redirect("/").header("set-cookie", "seen=1");
    let banner = Reply::text("By a plugin\n\n# Kites\n");
    let cases = [
        (site("broken").route("/", Reply::status(500)), "Mend the server's error"),
        (
            site("down").fallback(Reply::status(503)).route("/robots.txt", Reply::status(503)),
            "Mend the error at robots.txt",
        ),
        (site("walled").route("/", challenge()), "Let crawlers in"),
        (site("gated").route("/", gate), "Serve pages without a cookie"),
        (Host::new("homeless.test"), "Serve a home page"),
        (
            site("moved").route("/", Reply::redirect("https://b.test/")),
            "Scan the site that serves the pages",
        ),
        (site("store").fallback(Reply::status(403)), "Say which files are there"),
        (
            site("banner").route("/", page(JSON_LD, "")).route("/llms.txt", banner),
            "Open llms.txt with its heading",
        ),
        (site("closed").robots("User-agent: *\nDisallow: /\n"), "Allow the scan"),
        (
            site("maintained").fallback(Reply::status(503).header("Retry-After", "600")),
            "Mend the server's error",
        ),
        (site("bare"), "llms.txt"),
    ];
    let domains: Vec<_> = cases.iter().map(|(host, _)| host.name()).chain(["gone.test"]).collect();
    let product = scan(&Web::start(cases.iter().map(|(host, _)| host.clone())), &domains);
    let titles = cases.iter().map(|(_, title)| *title).chain(["Make the name resolve"]);
    for (domain, title) in domains.iter().zip(titles) {
        let snapshot = snapshot(&product, domain);
        assert_eq!(snapshot.text("fixes.0.title"), title, "{domain}");
        let blames_bot_rules = snapshot.0.to_string().contains("bot rules");
        assert_eq!(blames_bot_rules, *domain == "walled.test", "{domain}");
    }
    snapshot(&product, "broken.test").expect(json!({"checks.A2.result": "unknown"}));
    snapshot(&product, "gone.test").expect(json!({"fixes.*.points": [100]}));
    snapshot(&product, "bare.test")
        .expect(json!({"fixes.1.title": "A JSON-LD block", "fixes.1.points": 8}));
}

#[test]
fn only_a_site_for_developers_is_told_of_apis_and_mcp() {
    let linking = |name, link: &str| site(name).route("/", page("", link));
    let web =
        Web::start([linking("blog", "Kites"), linking("tool", "<a href=/developers>Build</a>")]);
    let product = scan(&web, &["blog.test", "tool.test"]);
    let blog = snapshot(&product, "blog.test");
    for check in ["C1", "C3", "C4"] {
        let advice = blog.texts(&format!("checks.{check}.evidence.*.advice"));
        assert!(advice.iter().all(|it| it.starts_with("Nothing, unless")), "{advice:?}");
    }
    let fixes = blog.at("fixes").to_string();
    for unfit in ["MCP", "API", "chat", "llms-full.txt", "strict JSON"] {
        assert!(!fixes.contains(unfit), "{unfit}: {fixes}");
    }
    let titles = snapshot(&product, "tool.test").texts("fixes.*.title");
    let place = titles.iter().position(|title| title.contains("MCP"));
    assert!(place > Some(2), "{titles:?}");
}

#[test]
fn a_fault_on_the_way_to_a_file_is_named() {
    let web = Web::start([
        site("tool")
            .route("/", page("", "docs.tool.test"))
            .route("/llms.txt", Reply::text("# Tool\n"))
            .route("/llms-full.txt", Reply::status(405)),
        Host::new("docs.tool.test").fallback(Reply::status(500)),
    ]);
    let titles = snapshot(&scan(&web, &["tool.test"]), "tool.test").texts("fixes.*.title");
    assert_eq!(titles[1], "Mend that host's robots.txt");
    assert!(titles.contains(&"Answer HEAD requests".into()), "{titles:?}");
}
