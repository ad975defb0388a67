//! Answering less never scores more, and what means the same to a crawler scores alike.

use std::collections::BTreeMap;

use serde_json::Value;
use wmrw_tests::sites::scan::{challenge, page, prose, sitemap};
use wmrw_tests::{Host, Product, Reply, Tls, Web, json};

use crate::checks::site;
use crate::fetch;

const GUIDE: &str = "# Kites\n\n- [Sizes](/sizes.md)\n";
const PATHS: [&str; 9] = [
    "/robots.txt",
    "/llms.txt",
    "/llms-full.txt",
    "/",
    "/sitemap.xml",
    "/agents.md",
    "/.well-known/openapi.json",
    "/.well-known/openapi.yaml",
    DOCS,
];
/// Stands for the front page of the documentation host.
const DOCS: &str = "docs";
/// The ways of [`withheld`], and after them a rule in robots.txt.
const WAYS: usize = 10;

/// The rows of `scorecard --json` for those of the hosts that are no subdomains.
fn rows(hosts: Vec<Host>) -> BTreeMap<String, Value> {
    let (web, product) = (Web::start(hosts.clone()), Product::new());
    let domains = hosts.iter().map(Host::name).filter(|name| name.matches('.').count() == 1);
    fetch(&product, &web, &domains.collect::<Vec<_>>()).ok();
    let sites = product.analyzer(&["scorecard", "--json"]).ok().json().at("sites");
    let row = |row: &Value| (row["domain"].as_str().unwrap().replace(".test", ""), row.clone());
    sites.as_array().unwrap().iter().map(row).collect()
}

/// Score, grade and place, each the higher the better.
fn standing(row: &Value) -> [f64; 3] {
    let grade = row["grade"].as_str().map(|grade| f64::from(grade.as_bytes()[0]));
    let worst = f64::INFINITY;
    let place = row["place"].as_f64().unwrap_or(worst);
    [row["score"].as_f64().unwrap_or_default(), -grade.unwrap_or(worst), -place]
}

fn cookie_gate(path: &str) -> Reply {
    Reply::redirect(path).header("set-cookie", "seen=1")
}

fn withheld(way: usize, domain: &str, path: &str) -> Reply {
    match way {
        0 => Reply::status(401),
        1 => Reply::typed("application/xml", "<Error>AccessDenied</Error>").with_status(403),
        2 => Reply::status(405),
        3 => Reply::status(429),
        4 => Reply::text(GUIDE).with_status(500),
        5 => challenge(),
        6 => page("<title>Access denied</title>", &format!("Ask docs.{domain}")),
        7 => cookie_gate(path),
        _ => Reply::raw("HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n").then_close(),
    }
}

/// The site that `seed` stands for, with `gaps` answered 404 or, given a `way`, withheld.
fn invented(seed: u64, name: &str, gaps: &[&str], way: Option<usize>) -> [Host; 3] {
    let (mut random, domain) = (fastrand::Rng::with_seed(seed), format!("{name}.test"));
    let is_disallowed = |path: &&&str| way == Some(WAYS - 1) && **path != "/robots.txt";
    let rule = |path: &&str| format!("Disallow: {path}$\n");
    let rules: String = gaps.iter().filter(is_disallowed).map(rule).collect();
    let blocked = ["Nobody", "GPTBot", "Googlebot"][random.usize(..3)];
    let named =
        if random.bool() { format!("Sitemap: https://{domain}/sitemap.xml") } else { "".into() };
    let docs = format!("<a href=//docs.{domain}/>Docs</a>");
    let answers = [
        Reply::text(format!("User-agent: {blocked}\nDisallow: /\nUser-agent: *\n{rules}{named}")),
        Reply::text([GUIDE, "Banner\n\n# K\n[API](/api)", "# K\n[MCP](/mcp)"][random.usize(..3)]),
        Reply::text("# Kites\n\nAll of it.\n"),
        page(
            "<title>K</title>",
            &(prose(random.usize(..600)) + ["", &docs][random.usize(..3).min(1)]),
        ),
        sitemap(&domain),
        Reply::text([GUIDE, "Be kind."][random.usize(..2)]),
        Reply::json(json!({"openapi": "3.1.0"})),
        Reply::typed("application/yaml", "openapi: 3.1.0"),
        page("<title>Docs</title>", "<a href=/mcp>Connect</a>"),
    ];
    let missing = [Reply::status(404), Reply::status(404), page("", "Lost"), Reply::text(GUIDE)];
    let missing = missing[random.usize(..4)].clone();
    // Redirects to `www` bring a scan to the end of its budget.
    let (mut apex, mut www) = (Host::new(&domain), Host::new(format!("www.{domain}")));
    let mut docs_host = Host::new(format!("docs.{domain}"));
    for (path, answer) in PATHS.into_iter().zip(answers) {
        let is_there = matches!(path, "/" | "/robots.txt") || random.u8(..4) > 0;
        let (is_detoured, at) = (random.u8(..5) == 0, path.replace(DOCS, "/"));
        let answer = match (gaps.contains(&path), way) {
            (false, _) if is_there => answer,
            (false, _) => missing.clone(),
            (true, None) => Reply::text(GUIDE).with_status(404),
            (true, Some(way)) => withheld(way, &domain, &at),
        };
        if path == DOCS {
            let rules = rules.replace(DOCS, "/");
            docs_host = docs_host.robots(format!("User-agent: *\n{rules}")).route("/", answer);
            continue;
        }
        let detour = Reply::redirect(format!("https://www.{domain}{path}"));
        apex = apex.route(
            path,
            if is_detoured && !gaps.contains(&path) { detour } else { answer.clone() },
        );
        www = www.route(path, answer);
    }
    [apex, www, docs_host]
}

#[test]
fn answering_less_never_scores_more() {
    let (mut random, mut hosts, mut cases) = (fastrand::Rng::with_seed(1), Vec::new(), Vec::new());
    for (number, path) in PATHS.into_iter().cycle().take(2 * PATHS.len()).enumerate() {
        let (seed, mut gaps) = (random.u64(..), vec![path]);
        gaps.extend(PATHS.into_iter().filter(|_| number >= PATHS.len() && random.u8(..4) == 0));
        hosts.extend(invented(seed, &format!("s{number}"), &gaps, None));
        for way in 0..WAYS {
            hosts.extend(invented(seed, &format!("s{number}-{way}"), &gaps, Some(way)));
            cases.push((format!("s{number}"), format!("s{number}-{way}"), gaps.clone()));
        }
    }
    let rows = rows(hosts);
    let (mut graded, mut lower) = (0, 0);
    for (lacks, withholds, gaps) in &cases {
        let [lacking, withholding] = [lacks, withholds].map(|name| standing(&rows[name]));
        let is_fair = withholding.iter().zip(lacking).all(|(&less, more)| less <= more);
        assert!(is_fair, "{withholds} at {gaps:?}: {withholding:?} against {lacking:?}");
        graded += usize::from(rows[withholds]["grade"].is_string());
        lower += usize::from(withholding[0] < lacking[0]);
    }
    assert!(graded > cases.len() / 3 && lower > 0, "{graded} graded, {lower} lower");
}

#[test]
fn a_disallowed_path_buys_no_request_for_the_documentation() {
    let tight = |name: &str, rules: &str| {
        let map = Reply::redirect("/1.xml");
        let host = site(name).robots(format!("User-agent: *\n{rules}")).route("/sitemap.xml", map);
        let home = page("", &format!("docs.{name}.test"));
        [
            host.route("/1.xml", Reply::redirect("/2.xml")).route("/", home),
            site(&format!("docs.{name}")),
        ]
    };
    let rows = rows([tight("lacks", ""), tight("hides", "Disallow: /agents.md")].concat());
    assert_eq!(rows["hides"]["score"], rows["lacks"]["score"]);
}

#[test]
fn what_the_small_files_cost_does_not_decide_on_the_documentation() {
    let with_docs = |name: &str, missing: Reply, maps: Host| {
        let www = Host::new(format!("www.{name}.test"))
            .fallback(missing)
            .route("/gone", Reply::status(404));
        let www = www.robots(format!("Sitemap: https://m.{name}.test/map.xml"));
        let docs = Host::new(format!("docs.{name}.test")).route("/", page("", "Docs"));
        let www =
            www.route("/llms.txt", Reply::text(GUIDE)).route("/agents.md", Reply::text("Be kind."));
        let apex = Host::redirecting(format!("{name}.test"), format!("https://www.{name}.test"));
        vec![apex, www.route("/", page("", &format!("docs.{name}.test"))), docs, maps]
    };
    let maps = |name| Host::new(format!("m.{name}.test"));
    let rows = rows(
        [
            with_docs("lacks", Reply::status(404), maps("lacks")),
            with_docs("fails", Reply::status(404), maps("fails").tls(Tls::Expired)),
            with_docs("errs", Reply::status(404), maps("errs").fallback(Reply::status(500))),
            with_docs("refuses", Reply::status(403), maps("refuses")),
        ]
        .concat(),
    );
    for name in ["fails", "errs", "refuses"] {
        assert_eq!(rows[name]["score"], rows["lacks"]["score"], "{name}");
    }
    assert_eq!(rows["lacks"]["score"], 53);
}

#[test]
fn the_rules_on_the_way_to_the_home_page_count() {
    let closed = |path| format!("User-agent: GPTBot\nUser-agent: Googlebot\nDisallow: {path}\n");
    let at_www = |name: &str, apex: Host| {
        let rules = closed("/") + &format!("Sitemap: https://www.{name}.test/map.xml");
        let www = Host::new(format!("www.{name}.test")).robots(rules).route("/", page("", "Hi"));
        let apex = apex.route("/", Reply::redirect(format!("https://www.{name}.test/")));
        vec![apex, www.route("/map.xml", sitemap(&format!("{name}.test")))]
    };
    let by_locale =
        site("locale").route("/", Reply::redirect("/en/")).route("/en/", page("", "Hi"));
    let rows = rows(
        [
            at_www("shows", Host::redirecting("shows.test", "https://www.shows.test")),
            at_www("hides", Host::new("hides.test")),
            vec![
                by_locale.robots(closed("/en/")),
                site("plain").route("/", page("", "Hi")).robots(closed("/")),
            ],
        ]
        .concat(),
    );
    assert_eq!(rows["hides"]["score"], rows["shows"]["score"]);
    assert_eq!(rows["locale"]["score"], rows["plain"]["score"]);
}

#[test]
fn a_blog_earns_nothing_for_its_topics_and_an_alias_costs_nothing() {
    const BARE: &str = "# Kites\n\nSee https://kites.test/sizes\n";
    let blog = |name, body: &str, guide: &str| {
        site(name)
            .route("/", page("", body))
            .route("/llms.txt", Reply::text([BARE, guide].concat()))
    };
    let teasers = "<div class='post tag-chatbot category-ai-search'><a href=/evil/>Malicious MCP server</a>\
                   <a href=/tag/mcp-server/>MCP server</a></div>";
    let rows = rows(vec![
        blog("plain", "Hi", ""),
        blog("topics", teasers, "## Introduction to AI\n- [REST API](/2026/10/rest)\n"),
        blog("alias", "Hi", "").route("/agents.md", Reply::redirect("/llms.txt")),
        blog("kite", "<a href=/connect>Kite MCP server</a>", ""),
    ]);
    let scores = ["plain", "topics", "alias", "kite"].map(|name| &rows[name]["score"]);
    assert_eq!(scores, [45, 45, 45, 51]);
}

#[test]
fn sites_that_offer_the_same_get_the_same() {
    let plain = |name| site(name).route("/", page("", "Hi")).route("/llms.txt", Reply::text(GUIDE));
    let denial = Reply::text(format!("{GUIDE}\nWe have no API and no MCP server.\n"));
    let rows = rows(vec![
        plain("plain"),
        plain("says-403").fallback(Reply::status(403)),
        plain("denies").route("/llms.txt", denial),
        plain("no-rules").route("/robots.txt", Reply::status(404)),
        plain("page-for-rules").route("/robots.txt", page("", "Lost")),
        plain("allows").robots("User-agent: *\nAllow: /\n"),
        plain("names").robots("User-agent: GPTBot\nUser-agent: Googlebot\nAllow: /\n"),
        plain("walled").route("/", challenge()),
        plain("blank").route("/", Reply::html("")),
        Host::new("nothing.test"),
        Host::new("cookie.test").fallback_fn(|it| cookie_gate(&it.path)),
    ]);
    assert_eq!(json!([rows["plain"]["score"], rows["plain"]["grade"]]), json!([45, "C"]));
    for name in ["says-403", "denies", "no-rules", "page-for-rules", "allows", "names"] {
        assert_eq!(standing(&rows[name]), standing(&rows["plain"]), "{name}");
    }
    assert_eq!([&rows["plain"]["scoreAtMost"], &rows["says-403"]["scoreAtMost"]], [45, 65]);
    for (name, score) in [("walled", 34), ("blank", 34), ("nothing", 25), ("cookie", 0)] {
        let row = &rows[name];
        assert_eq!(
            json!([row["score"], row["grade"], row["place"]]),
            json!([score, null, null]),
            "{name}"
        );
    }
}
