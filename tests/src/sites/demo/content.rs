//! The demo sites' pages and policy files.

use serde_json::json;

use super::{Draft, Trade};
use crate::web::Coding;
use crate::{Host, Reply};

pub(super) fn host(draft: &mut Draft) -> Host {
    let home = home_page(draft);
    let title = draft.title.clone();
    let mut host = Host::new(&draft.host).route("/", home.clone());
    if draft.chance_by_trade([4, 4, 35, 6, 0]) {
        let markdown = Reply::typed("text/markdown", format!("# {title}\n\nWelcome.\n"))
            .header("Vary", "accept")
            .header("x-markdown-tokens", "6");
        let home = home.clone();
        host = host.route_fn("/", move |request| match request.header("accept") {
            Some("text/markdown") => markdown.clone(),
            _ => home.clone(),
        });
    }
    // One site in six says 200 for anything, in one of three ways.
    host = match draft.random.u32(..18) {
        0 => host.fallback(home),
        1 => host.fallback_fn(|request| Reply::text(format!("# Nothing at {}\n", request.path))),
        2 => host.fallback(Reply::json(json!({"error": "not_found"}))),
        _ => host.fallback(page(&format!("Not found | {title}"), "en", "").with_status(404)),
    };
    for (percent, path, reply) in files(draft) {
        if draft.chance_by_trade(percent) {
            host = host.route(path, reply);
        }
    }
    host
}

fn page(title: &str, language: &str, head: &str) -> Reply {
    let html = format!(
        "<!doctype html>\n<html lang=\"{language}\">\n<head>\n<meta charset=\"utf-8\">\n\
         <title>{title}</title>\n{head}</head>\n<body>\n<header><nav><a href=\"/about\">About</a>\
         </nav></header>\n<main><h1>{title}</h1><p>An invented site.</p></main>\n</body>\n</html>\n"
    );
    Reply::typed("text/html; charset=utf-8", html)
}

fn home_page(draft: &mut Draft) -> Reply {
    let elements = [
        ([14, 2, 0, 22, 2], r#"<meta name="robots" content="noai, noimageai">"#),
        ([35, 2, 0, 2, 2], r#"<meta name="robots" content="noarchive, max-snippet:160">"#),
        ([16, 0, 0, 2, 6], r#"<meta name="tdm-reservation" content="1">"#),
        ([2, 0, 18, 4, 0], r#"<link rel="alternate" type="text/markdown" href="/index.md">"#),
        ([0, 0, 0, 10, 25], r#"<link rel="license" href="/terms">"#),
        (
            [80, 75, 50, 40, 25],
            r#"<script type="application/ld+json">{"@type":"WebSite"}</script>"#,
        ),
    ];
    let mut head = String::new();
    for (percent, element) in elements {
        if draft.chance_by_trade(percent) {
            head += &format!("{element}\n");
        }
    }
    if draft.trade == Trade::Blog {
        head += "<meta name=\"generator\" content=\"WordPress 6.8\">\n";
    }
    let language = ["en", "en", "en", "de", "fr", "es", "ja"][draft.random.usize(..7)];
    let mut reply = page(&draft.title, language, &head);
    if draft.chance_by_trade([8, 0, 0, 8, 0]) {
        reply = reply.header("X-Robots-Tag", "noai");
    }
    reply.encoded([Coding::Gzip, Coding::Brotli, Coding::Zstd][draft.random.usize(..3)])
}

/// Each file that the site might publish, with its chance by trade.
fn files(draft: &mut Draft) -> Vec<([u32; 5], &'static str, Reply)> {
    let llms_txt = llms_txt(draft);
    let expires = match draft.random.u32(..4) {
        0 => "",
        1 => "Expires: 2024-01-01T00:00:00Z\n",
        _ => "Expires: 2099-01-01T00:00:00Z\n",
    };
    let Draft { domain, title, .. } = &*draft;
    let origin = format!("https://{}", draft.host);
    let mcp = json!({
        "name": format!("{domain}/search"), "version": "1.0.0", "description": "Site search",
        "remotes": [{"type": "streamable-http", "url": format!("{origin}/mcp")}],
    });
    let card = json!({
        "name": title, "url": format!("{origin}/a2a"), "version": "1.0.0", "capabilities": {},
        "skills": [{"id": "answer", "name": "Answer questions"}],
    });
    let issuer = json!({
        "issuer": origin, "response_types_supported": ["code"],
        "authorization_endpoint": format!("{origin}/authorize"),
        "token_endpoint": format!("{origin}/token"),
    });
    let catalog = json!({"linkset": [{"item": [{"href": format!("{origin}/v1")}]}]});
    let skills = json!({"skills": [
        {"name": "query", "description": "Queries the API", "files": ["SKILL.md"]},
    ]});
    let ucp = json!({"ucp": {"version": "2026-04-08", "services": {}, "payment_handlers": {}}});
    let plugin = json!({"schema_version": "v1", "name_for_human": title});
    let tdm = json!([{"location": "/", "tdm-reservation": 1}]);
    let software = |percent| [0, 0, percent, 0, 0];
    vec![
        ([8, 35, 80, 22, 6], "/llms.txt", llms_txt),
        (
            [0, 10, 40, 4, 0],
            "/llms-full.txt",
            Reply::text(format!("# {title}\n\n## Getting started\n\nSign up.\n")),
        ),
        ([8, 0, 0, 8, 0], "/ai.txt", Reply::text("User-Agent: *\nDisallow: *.jpg\n")),
        ([28, 0, 0, 2, 8], "/.well-known/tdmrep.json", Reply::json(tdm)),
        (
            [30, 30, 65, 6, 55],
            "/.well-known/security.txt",
            Reply::text(format!("Contact: mailto:security@{domain}\n{expires}")),
        ),
        (software(16), "/.well-known/agent-card.json", Reply::json(card)),
        (software(20), "/.well-known/mcp/server-card.json", Reply::json(mcp)),
        (software(8), "/.well-known/ai-plugin.json", Reply::json(plugin)),
        (software(14), "/.well-known/api-catalog", Reply::json(catalog)),
        (software(12), "/.well-known/agent-skills/index.json", Reply::json(skills)),
        (
            software(25),
            "/.well-known/oauth-protected-resource",
            Reply::json(json!({"resource": origin})),
        ),
        ([0, 10, 35, 0, 3], "/.well-known/oauth-authorization-server", Reply::json(issuer)),
        ([0, 35, 0, 0, 0], "/.well-known/ucp", Reply::json(ucp)),
    ]
}

fn llms_txt(draft: &mut Draft) -> Reply {
    let Draft { title, host, .. } = &*draft;
    let file = format!(
        "# {title}\n\n> An invented site.\n\n## Pages\n\n- [About](https://{host}/about.md): us\n"
    );
    // Two files that are there, but not as the proposal has them.
    Reply::text(match draft.random.u32(..8) {
        0 => format!("Generated by Rank Math SEO\n\n{file}"),
        1 => "# llms.txt\nUser-agent: *\nDisallow: /private/\n".to_owned(),
        _ => file,
    })
}
