//! The page that tells site owners what the crawler does.
//!
//! Every figure and path on it comes from the settings that a run would use.

use std::time::Duration;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use serde_json::json;
use wmrw_shared::base::text::{counted, printable};
use wmrw_shared::model::scan;
use wmrw_shared::model::visit::Identity;

use crate::run::settings::{MIN_PUBLIC_GAP, Settings};

#[derive(Clone, Copy, clap::ValueEnum)]
pub(super) enum Format {
    Html,
    Markdown,
}

/// What only the person who runs the crawler knows.
pub(super) struct Operator {
    pub(super) email: Option<String>,
    pub(super) retention: Option<String>,
}

pub(super) fn page(
    settings: &Settings,
    operator: &Operator,
    format: Format,
) -> Result<String, minijinja::Error> {
    let crawler = &settings.crawler;
    let selected = crawler.codebook.probes.iter().filter(|it| crawler.selected.contains(&it.id));
    let mut facts = json!({
        "profile": crawler.profile,
        "token": crawler.token,
        "research_agent": crawler.user_agent(Identity::Research),
        "browser_agent": crawler.user_agent(Identity::Browser),
        "limits": crawler.limits,
        "public_gap": crawler.limits.gap.max(MIN_PUBLIC_GAP),
        "shards": settings.shard.map_or(1, |shard| shard.count),
        "study_probes": Vec::from_iter(selected),
        "scan_probes": scan::PROBES,
        "docs_probes": Vec::from_iter(scan::PROBES.iter().filter(|probe| probe.is_for_docs())),
        "docs_hosts": crawler.codebook.scan.docs_subdomains,
        "excerpt_bytes": scan::EXCERPT_BYTES,
        "vantage": settings.vantage_note,
        "email": operator.email,
        "retention": operator.retention,
    });
    let mut templates = Environment::new();
    templates
        .set_syntax(SyntaxConfig::builder().trim_blocks(true).keep_trailing_newline(true).build()?);
    templates.set_undefined_behavior(UndefinedBehavior::Strict);
    templates.add_filter("counted", |count: u64, noun: &str| counted(count, noun));
    templates.add_filter("code", |text: &str| format!("`{}`", printable(text).replace('`', "'")));
    templates.add_filter("span", span);
    templates.add_filter("text", text);
    let markdown = templates.render_str(include_str!("page.md"), Serde(&facts))?;
    let Format::Html = format else { return Ok(markdown) };
    let mut body = String::new();
    pulldown_cmark::html::push_html(&mut body, pulldown_cmark::Parser::new(&markdown));
    facts["body"] = body.into();
    templates.render_str(include_str!("page.html"), Serde(&facts))
}

/// What the operator typed, as part of a sentence in Markdown.
fn text(typed: &str) -> String {
    let typed = printable(typed.trim().trim_end_matches('.')).into_owned();
    r"\`*_[]<&".chars().fold(typed, |text, mark| text.replace(mark, &format!(r"\{mark}")))
}

fn span(Serde(duration): Serde<Duration>) -> String {
    match duration.as_secs() {
        0 => format!("{} ms", duration.as_millis()),
        seconds if seconds.is_multiple_of(3600) => counted(seconds / 3600, "hour"),
        _ => format!("{} s", duration.as_secs_f64()),
    }
}
