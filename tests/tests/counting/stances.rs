//! A statement on training counts for a site by its own standard's rules of scope and precedence.

use std::collections::BTreeSet;

use serde_json::Value;
use wmrw_tests::{Host, Reply, json};

use crate::{report, study, table};

const NO: &str = "<prohibits type='usage'>ai-train</prohibits>";
const YES: &str = "<permits type='usage'>ai-train</permits>";

/// Each case is a site and what it comes to: `yes`, `no`, `no yes` or nothing.
fn check(cases: Vec<(Host, &str)>) {
    let expected: Vec<_> =
        cases.iter().map(|(host, said)| (host.name().to_owned(), *said)).collect();
    let product = study(cases.into_iter().map(|(host, _)| host));
    let signals = table(&product, "signals");
    for (domain, said) in &expected {
        let rows = signals.iter().filter(|row| row["domain"] == *domain);
        let stances = rows.filter_map(|row| row["allows_training"].parse().ok());
        let words: BTreeSet<_> = stances.map(|yes| if yes { "yes" } else { "no" }).collect();
        assert_eq!(Vec::from_iter(words).join(" "), *said, "{domain}");
    }
    let both = expected.iter().filter(|(_, said)| *said == "no yes").map(|(domain, _)| domain);
    report(&product).expect(json!({"signals.contradictions.*.domain": Vec::from_iter(both)}));
}

fn licensed(name: &str, signal: &str, contents: &[(&str, &str)]) -> Host {
    let content = |(url, terms): &(&str, &str)| {
        format!("<content url='{url}'><license>{terms}</license></content>")
    };
    let inside: String = contents.iter().map(content).collect();
    let document = format!("<rsl xmlns='https://rslstandard.org/rsl'>{inside}</rsl>");
    Host::site(format!("{name}.test"))
        .robots(format!("License: https://{name}.test/l.xml\nUser-agent: *\n{signal}\nAllow: /\n"))
        .route("/l.xml", Reply::typed("application/rsl+xml", document))
}

#[test]
fn an_rsl_content_covers_its_url_only() {
    let yes = "Content-Signal: ai-train=yes";
    let priced = format!("{YES}<payment type='purchase'/>");
    check(vec![
        (licensed("both", yes, &[("/", NO)]), "no yes"),
        (licensed("folder", yes, &[("/premium/*", NO)]), "yes"),
        (licensed("elsewhere", yes, &[("https://other.test/", NO)]), "yes"),
        (licensed("absolute", "", &[("https://www.absolute.test/", NO)]), "no"),
        (licensed("twice", "", &[("/", NO), ("/blog/", NO)]), "no"),
        (licensed("exception", "", &[("/", NO), ("/blog/", YES)]), ""),
        (licensed("closed-list", "", &[("/", "<permits type='usage'>search</permits>")]), "no"),
        (licensed("old-spelling", "", &[("/*", &NO.replace("ai-train", "train-ai"))]), "no"),
        (licensed("all", "", &[("/", &YES.replace("ai-train", "ai-all"))]), "yes"),
        (licensed("kinds", "", &[("/", &YES.replace("ai-train", "train-genai ai-train"))]), "yes"),
        (licensed("one-kind", "", &[("/", &YES.replace("ai-train", "train-genai"))]), ""),
        (
            licensed("run", "", &[("/", NO)]).robots(format!(
                "User-agent: GPTBot\nLicense: https://run.test/l.xml\n\nUser-agent: *\n{yes}\n"
            )),
            "yes",
        ),
        (licensed("priced", "", &[("/", &priced)]), ""),
    ]);
}

#[test]
fn tdmrep_on_the_page_supersedes_the_header_and_that_the_file() {
    let site = |name: &str, rules: Value, header: &str, meta: &str| {
        let page = Reply::html(format!("<html><meta name=tdm-reservation content='{meta}'>"));
        Host::site(format!("{name}.test"))
            .route("/.well-known/tdmrep.json", Reply::json(rules))
            .route("/", page.header("tdm-reservation", header))
    };
    let rule = |location, value| json!({"location": location, "tdm-reservation": value});
    check(vec![
        (site("file", json!([rule("/", 1)]), "", ""), "no"),
        (site("header", json!([rule("/", 1)]), "0", ""), "yes"),
        (site("meta", json!([rule("/", 0)]), "0", "1"), "no"),
        (site("folder", json!([rule("/photos/", 1)]), "", ""), ""),
        (site("first-match", json!([rule("/", 0), rule("/photos/", 1)]), "", ""), "yes"),
        (site("exception", json!([rule("/photos/", 1), rule("/", 0)]), "", ""), ""),
    ]);
}

#[test]
fn a_line_in_robots_txt_counts_if_it_binds_every_crawler_on_every_path() {
    let site = |name: &str, rules: &str| {
        Host::site(format!("{name}.test")).robots(format!("User-agent: *\n{rules}\n"))
    };
    check(vec![
        (site("open", "Content-Usage: train-ai=y\nAllow: /"), "yes"),
        (site("shut", "Content-Usage: train-ai=y\nDisallow: /"), ""),
        (site("stricter", "Content-Usage: train-ai=y\nContent-Usage: train-ai=n"), "no"),
        (site("dash", "Content-Usage: train-ai=n\nDisallow: /*-"), "no"),
        (
            site("moot", "Content-Usage: train-ai=n\nContent-Usage: /x/ train-ai=y\nDisallow: /x/"),
            "no",
        ),
        (site("last", "Content-Signal: ai-train=yes\nContent-Signal: ai-train=no"), "no"),
        (site("root", "Content-Usage: / train-ai=n"), "no"),
        (site("folder", "Content-Signal: /blog/ ai-train=no"), ""),
        (site("one-crawler", "Allow: /\n\nUser-agent: GPTBot\nContent-Signal: ai-train=no"), ""),
        (site("two", "Content-Usage: train-ai=n\nContent-Signal: ai-train=yes"), "no yes"),
    ]);
}
