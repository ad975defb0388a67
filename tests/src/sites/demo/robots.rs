//! The demo sites' robots.txt files, and the licences that they point to.

use super::edge::Front;
use super::{Draft, Trade};
use crate::{Host, Reply};

/// Crawlers, each with the chance that a site which blocks any blocks this one.
pub(super) const CRAWLERS: [(&str, u32); 20] = [
    ("GPTBot", 94),
    ("CCBot", 82),
    ("ClaudeBot", 78),
    ("Google-Extended", 68),
    ("Bytespider", 66),
    ("anthropic-ai", 50),
    ("meta-externalagent", 48),
    ("Applebot-Extended", 46),
    ("PerplexityBot", 44),
    ("Amazonbot", 40),
    ("ChatGPT-User", 38),
    ("omgili", 30),
    ("Diffbot", 28),
    ("cohere-ai", 26),
    ("OAI-SearchBot", 20),
    ("AI2Bot", 16),
    ("Timpibot", 14),
    ("Claude-SearchBot", 12),
    ("Perplexity-User", 10),
    ("Claude-User", 10),
];

pub(super) const MANAGED_END: &str = "# END Cloudflare Managed Content\n\n";

const MANAGED_CRAWLERS: [&str; 8] = [
    "Amazonbot",
    "Applebot-Extended",
    "Bytespider",
    "CCBot",
    "ClaudeBot",
    "Google-Extended",
    "GPTBot",
    "meta-externalagent",
];

pub(super) fn add(draft: &mut Draft, mut host: Host, front: Front) -> Host {
    let mut text = String::new();
    if front == Front::Cloudflare && draft.chance_by_rank([12, 25, 35, 45]) {
        text += &managed_block();
    }
    if draft.chance_by_rank([96, 92, 86, 74]) {
        if draft.chance_by_trade([25, 0, 0, 8, 3]) {
            text += &format!("License: https://{}/license.xml\n\n", draft.host);
            host = host.route("/license.xml", licence(draft));
        }
        text += &star_group(draft);
        text += &crawler_groups(draft);
        text += &format!("\nSitemap: https://{}/sitemap.xml\n", draft.host);
    }
    // A crawler that the built-in codebook lacks, for trying out a new token.
    if draft.domain.starts_with("kestrel-") || draft.domain.starts_with("osprey-") {
        text += "\nUser-agent: KiteBot\nDisallow: /\n";
    }
    draft.robots = Some(text.clone());
    if draft.chance(15) {
        text = text.replace('\n', "\r\n");
    }
    match text.is_empty() {
        true => host,
        false => host.robots(text),
    }
}

fn managed_block() -> String {
    let groups = MANAGED_CRAWLERS.map(|token| format!("User-agent: {token}\nDisallow: /\n\n"));
    format!(
        "# BEGIN Cloudflare Managed content\n\n\
         User-agent: *\nContent-Signal: search=yes,ai-train=no\nAllow: /\n\n\
         {}{MANAGED_END}",
        groups.concat()
    )
}

fn star_group(draft: &mut Draft) -> String {
    if draft.chance(4) {
        return "User-agent: Googlebot\nAllow: /\n\nUser-agent: *\nDisallow: /\n".to_owned();
    }
    let mut group = String::from("User-agent: *\n");
    if draft.chance_by_trade([10, 3, 22, 6, 2]) {
        group += match draft.trade {
            Trade::Software => "Content-Signal: search=yes, ai-input=yes, ai-train=yes\n",
            _ => "Content-Signal: search=yes, ai-input=no, ai-train=no\n",
        };
    }
    if draft.chance_by_trade([6, 0, 3, 3, 3]) {
        group += "Content-Usage: train-ai=n\n";
    }
    group
        + match draft.trade {
            Trade::News => "Disallow: /search\nDisallow: /print/\nDisallow: /*?preview=\n",
            Trade::Shop => "Disallow: /cart\nDisallow: /checkout\nDisallow: /*?sort=\n",
            Trade::Software => "Disallow: /app/\nDisallow: /internal/\n",
            Trade::Blog => "Disallow: /wp-admin/\nAllow: /wp-admin/admin-ajax.php\n",
            Trade::Public => "Disallow:\n",
        }
}

fn crawler_groups(draft: &mut Draft) -> String {
    if !draft.chance_by_trade([92, 22, 10, 50, 16]) {
        return match draft.chance_by_trade([0, 14, 35, 4, 4]) {
            true => "\nUser-agent: GPTBot\nUser-agent: ClaudeBot\nUser-agent: OAI-SearchBot\n\
                     User-agent: PerplexityBot\nAllow: /\n"
                .to_owned(),
            false => String::new(),
        };
    }
    let tokens: Vec<_> = (CRAWLERS.iter())
        .filter_map(|&(token, percent)| draft.chance(percent).then_some(token))
        .collect();
    let rule = match draft.chance(12) {
        true if draft.stratum.is_multiple_of(2) => "Disallow: /\nAllow: /$\n",
        true => "Disallow: /archive/\nDisallow: /members/\n",
        false => "Disallow: /\n",
    };
    let each = |line: &dyn Fn(&str) -> String| tokens.iter().map(|t| line(t)).collect::<String>();
    match draft.random.u32(..20) {
        // Two well-meant mistakes, on which parsers disagree.
        0 => format!("\nUser-agent: {}\n{rule}", tokens.join(", ")),
        1 => each(&|token| format!("\nUser-agent: {token}/1.0\n{rule}")),
        2..10 => format!("\n{}{rule}", each(&|token| format!("User-agent: {token}\n"))),
        _ => each(&|token| format!("\nUser-agent: {token}\n{rule}")),
    }
}

fn licence(draft: &mut Draft) -> Reply {
    let terms = match draft.chance(50) {
        true => r#"<prohibits type="usage">ai-train</prohibits>"#,
        false => r#"<permits type="usage">ai-train</permits><payment type="crawl"/>"#,
    };
    let document = format!(
        "<rsl xmlns=\"https://rslstandard.org/rsl\">\n  \
         <content url=\"/\"><license>{terms}</license></content>\n</rsl>\n"
    );
    Reply::typed("application/rsl+xml", document)
}
