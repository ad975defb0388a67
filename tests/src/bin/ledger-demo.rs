//! `ledger-demo`: five passes of the ledger over a small local web that changes between them.

use std::fs;
use std::path::PathBuf;

use clap::Parser;
use wmrw_shared::base::hash::sha256_hex;
use wmrw_tests::web::{StampingAuthority, days_from_now};
use wmrw_tests::{Call, Host, Reply, Web};

/// Fills a ledger from a changing local web. WMRW_BIN names the folder with the binaries
#[derive(Parser)]
#[command(name = "ledger-demo", after_help = "Example:\n  ledger-demo target/demo-ledger")]
struct Cli {
    /// Where to write watched.txt, checkpoints.txt and the data directory
    dir: PathBuf,
    /// Make each pass on a day of its own, and have it stamped. This needs openssl and faketime
    #[arg(long)]
    stamped: bool,
}

const PASSES: [&str; 5] = [
    "the first look",
    "nothing changes",
    "news.example is down, and the café edits a comment",
    "news.example is back, and shuts out GPTBot",
    "its licence gets dearer, and the wiki publishes an llms.txt",
];

fn main() -> std::io::Result<()> {
    let Cli { dir, stamped } = Cli::parse();
    let (watched, data) = (dir.join("watched.txt"), dir.join("data"));
    fs::create_dir_all(&dir)?;
    fs::write(&watched, "news.example\ncafe.example\nwiki.example\n")?;
    let web = Web::start([]);
    let run = (Call::fetcher(&["run", "--profile", "ledger", "--gap", "20ms"]).arg(&watched))
        .flag("--data-dir", &data)
        .flag("--contact", "https://lab.example/crawler");
    let stamp =
        Call::fetcher(&["timestamp", "--tsa", StampingAuthority::URL]).flag("--data-dir", &data);
    let [run, stamp] = [run, stamp].map(|call| call.on(&web));
    let authority = stamped.then(StampingAuthority::start);
    if let Some(authority) = &authority {
        web.put(authority.host());
        fs::copy(authority.root(), dir.join("root.pem"))?;
    }
    let mut checkpoints = String::new();
    for (pass, story) in (1_u32..).zip(PASSES) {
        hosts(pass).into_iter().for_each(|host| web.put(host));
        let day = pass as i32 - PASSES.len() as i32;
        let on_its_day =
            |call: &Call| call.clone().under(days_from_now(day).iter().filter(|_| stamped));
        on_its_day(&run).ok();
        let appended = Call::analyzer(&["ledger", "append"]).flag("--data-dir", &data).ok();
        eprintln!("Pass {pass}: {story}.\n  Checkpoint {}", appended.stdout.trim());
        checkpoints += &appended.stdout;
        if let Some(authority) = &authority {
            authority.set_day(day);
            on_its_day(&stamp).ok();
        }
    }
    fs::write(dir.join("checkpoints.txt"), checkpoints)
}

fn hosts(pass: u32) -> [Host; 4] {
    let (train, gptbot) =
        if pass >= 4 { ("no", "\nUser-agent: GPTBot\nDisallow: /\n") } else { ("yes", "") };
    let robots = format!(
        "License: https://terms.example/news.xml\n\n\
         User-agent: *\nContent-Signal: search=yes, ai-train={train}\nAllow: /\n{gptbot}"
    );
    let news = match pass {
        3 => Host::new("news.example").fallback(Reply::status(503)),
        _ => serving(Host::new("news.example"), "/robots.txt", "text/plain", robots),
    };
    let (usage, price) = if pass >= 5 { ("search", "0.05") } else { ("search ai-input", "0.01") };
    let licence = format!(
        r#"<rsl xmlns="https://rslstandard.org/rsl">
  <content url="https://news.example/">
    <license>
      <permits type="usage">{usage}</permits>
      <payment type="crawl"><amount currency="EUR">{price}</amount></payment>
    </license>
  </content>
</rsl>
"#
    );
    let terms = serving(Host::new("terms.example"), "/news.xml", "application/rsl+xml", licence);
    let season = if pass >= 3 { "d'hiver" } else { "d'été" };
    let cafe = Host::new("cafe.example")
        .robots(format!("# Horaires {season}\nUser-agent: *\nDisallow: /réservations/\n"))
        .route(
            "/llms.txt",
            Reply::typed("application/octet-stream", "# Café \"Zürich\"\t喫茶 🍵\n"),
        );
    let wiki = match pass {
        5 => Host::new("wiki.example").route("/llms.txt", Reply::text("# Wiki\n- [Help](/h.md)\n")),
        _ => Host::new("wiki.example"),
    };
    [news, terms, cafe, wiki]
}

/// Serves `body` with an `ETag`, and a 304 to whoever has it.
fn serving(host: Host, path: &str, media_type: &'static str, body: String) -> Host {
    let etag = format!("\"{:.16}\"", sha256_hex(body.as_bytes()));
    host.route_fn(path, move |request| match request.header("if-none-match") {
        Some(known) if known == etag => Reply::status(304),
        _ => Reply::typed(media_type, &body).header("ETag", &etag),
    })
}
