//! Made-up names that serve real content: a corpus of robots.txt files, home pages, policy files
//! and block pages. The corpus is read at run time, and is no part of the project.

mod robots;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

pub use self::robots::waves;
use super::{Row, STRATA, Sites};
use crate::web::Coding;
use crate::{Address, Dns, Host, Reply};

/// The corpus's folders of policy files, and where a site serves each.
const FILES: [(&str, &str); 14] = [
    ("agent-card", "/.well-known/agent-card.json"),
    ("agent-skills", "/.well-known/agent-skills/index.json"),
    ("agents-json", "/.well-known/agents.json"),
    ("ai-plugin", "/.well-known/ai-plugin.json"),
    ("ai-txt", "/ai.txt"),
    ("api-catalog", "/.well-known/api-catalog"),
    ("llms-full-txt", "/llms-full.txt"),
    ("llms-txt", "/llms.txt"),
    ("mcp-server-card", "/.well-known/mcp/server-card.json"),
    ("oauth-authorization-server", "/.well-known/oauth-authorization-server"),
    ("oauth-protected-resource", "/.well-known/oauth-protected-resource"),
    ("security-txt", "/.well-known/security.txt"),
    ("tdmrep", "/.well-known/tdmrep.json"),
    ("ucp", "/.well-known/ucp"),
];

/// Enough that the default cap per address holds no site back, with thousands in flight.
const SPREAD: usize = 250;

/// The size and the temper of a corpus web.
#[derive(Clone, Debug, clap::Args)]
pub struct Shape {
    /// The corpus folder
    #[arg(long, value_name = "DIR", default_value = "../shared/corpus")]
    pub corpus: PathBuf,
    /// How many sites to list
    #[arg(long, value_name = "N", default_value_t = 1_200)]
    pub sites: usize,
    /// Milliseconds before every reply
    #[arg(long, value_name = "MS", default_value_t = 0)]
    pub latency_ms: u64,
    /// How many sites never answer a request
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub stalling: usize,
    /// Put only this many sites at 127.0.0.1, and spread the others (Linux only)
    #[arg(long, value_name = "N")]
    pub sharing: Option<usize>,
    /// Turn Crawl-delay lines into unknown fields, so that only the gap sets the pace
    #[arg(long)]
    pub no_crawl_delay: bool,
    /// Let four sites in five be dead in this way
    #[arg(long, value_name = "HOW")]
    pub mostly_dead: Option<Death>,
    /// Make all that the sites send share a link of so many Mbit/s
    #[arg(long, value_name = "N")]
    pub link_mbit: Option<u64>,
}

/// How a site is dead, at its own name and at `www`.
#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Death {
    NoSuchName,
    ServerFailure,
    Refusing,
    Silent,
}

impl Death {
    fn host(self, name: String) -> Host {
        match self {
            Self::NoSuchName => Host::new(name).dns(Dns::NoSuchName),
            Self::ServerFailure => Host::new(name).dns(Dns::ServFail),
            Self::Refusing => Host::new(name).at([Address::Refusing]),
            Self::Silent => Host::new(name).at([Address::Silent]),
        }
    }
}

/// Builds the web: half of the sites redirect to `www`, 1 in 50 is dead, 1 in 15 is behind a
/// block page, and 1 in 11 answers every path with its home page.
pub fn sites(shape: &Shape) -> Result<Sites> {
    let corpus = Corpus::read(shape)
        .with_context(|| format!("reading the corpus in {}", shape.corpus.display()))?;
    let mut random = fastrand::Rng::with_seed(1);
    let mut sites = Sites::default();
    // Whether site `n` is one of `count` that lie evenly through the list.
    let among = |n: usize, count: usize| n * count % shape.sites < count;
    for n in 0..shape.sites {
        let domain = format!("site-{n:05}.test");
        let rank = n as u32 + 1;
        sites.rows.push(Row {
            domain: domain.clone(),
            rank,
            stratum: 1 + STRATA.iter().filter(|(_, last)| rank > *last).count(),
            trade: "",
        });
        if let Some(death) = shape.mostly_dead.filter(|_| n % 5 != 0) {
            sites.hosts.extend([format!("www.{domain}"), domain].map(|name| death.host(name)));
            continue;
        }
        let address = match shape.sharing {
            Some(count) if !among(n, count) => Address::Numbered((n % SPREAD) as u16),
            _ => Address::Main,
        };
        let hosts = if among(n + 1, shape.stalling) {
            vec![Host::new(domain).fallback(Reply::stall())]
        } else if n % 50 == 49 {
            Vec::new()
        } else if random.bool() {
            let www = format!("www.{domain}");
            let apex = Host::redirecting(domain, format!("https://{www}"));
            vec![apex, corpus.host(www, n, &mut random)]
        } else {
            vec![corpus.host(domain, n, &mut random)]
        };
        let latency = Duration::from_millis(shape.latency_ms);
        let hosts = hosts.into_iter().map(|h| h.at([address]).latency(latency));
        sites.hosts.extend(hosts);
    }
    Ok(sites)
}

/// Replies made once and shared by every site that serves them.
struct Corpus {
    robots: Vec<Reply>,
    homes: Vec<Reply>,
    not_found: Vec<Reply>,
    edge: Vec<Reply>,
    licences: Vec<Reply>,
    files: Vec<(&'static str, Vec<Reply>)>,
}

impl Corpus {
    fn read(shape: &Shape) -> Result<Self> {
        let dir = &shape.corpus;
        let mut pages = Vec::new();
        for folder in ["home-2025", "older", "articles"] {
            for path in files_in(&dir.join("html").join(folder))? {
                pages.push(fs::read(path)?);
            }
        }
        let codings = [Coding::Gzip, Coding::Brotli, Coding::Gzip, Coding::Zstd];
        let page = |(bytes, coding)| Reply::html(bytes).encoded(coding);
        let homes = pages.iter().zip(codings.into_iter().cycle()).map(page);
        // Error pages share a site's frame, but not its content.
        let small = pages.iter().filter(|page| page.len() < 60_000);
        let not_found = small.zip(codings.into_iter().cycle()).map(page);
        let mut files = Vec::new();
        for (folder, path) in FILES {
            files.push((path, policy_files(&dir.join("files").join(folder))?));
        }
        let corpus = Self {
            robots: robots_files(&dir.join("robots"), shape.no_crawl_delay)?,
            homes: homes.collect(),
            not_found: not_found.map(|page| page.with_status(404)).collect(),
            edge: edge_pages(&dir.join("edge"))?,
            licences: policy_files(&dir.join("files/rsl"))?,
            files,
        };
        ensure!(
            !(corpus.robots.is_empty() || corpus.not_found.is_empty() || corpus.edge.is_empty()),
            "it lacks robots.txt files, small pages or block pages"
        );
        Ok(corpus)
    }

    fn host(&self, name: String, n: usize, random: &mut fastrand::Rng) -> Host {
        let nth = |replies: &[Reply], n: usize| replies[n % replies.len()].clone();
        let home = nth(&self.homes, n);
        let licence = format!("License: https://{name}/license.xml\nUser-agent: *\nAllow: /\n");
        let mut host = Host::new(name)
            .route("/robots.txt", nth(&self.robots, n))
            .route("/", home.clone())
            .fallback(match n % 11 {
                0 => home,
                1..=3 => Reply::text("404 page not found\n").with_status(404),
                _ => nth(&self.not_found, n),
            });
        for (path, replies) in &self.files {
            if random.usize(..250) < replies.len() + 2 {
                host = host.route(path, nth(replies, random.usize(..)));
            }
        }
        if n % 97 == 1 {
            let document = nth(&self.licences, n);
            host = host.robots(licence).route("/license.xml", document);
        }
        if n % 15 == 7 {
            let (page, lets_browsers_in) = (nth(&self.edge, n / 15), random.bool());
            host =
                host.behind(move |request, reply| match lets_browsers_in && request.is_browser() {
                    true => reply,
                    false => page.clone(),
                });
        }
        host
    }
}

fn files_in(dir: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(dir).with_context(|| dir.display().to_string())?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    ensure!(!paths.is_empty(), "{} is empty", dir.display());
    paths.sort();
    Ok(paths)
}

fn policy_files(dir: &Path) -> Result<Vec<Reply>> {
    let reply = |path: PathBuf| {
        let media_type = match path.extension().and_then(|extension| extension.to_str()) {
            Some("json") => "application/json",
            Some("xml") => "application/rsl+xml",
            _ => "text/plain",
        };
        Ok(Reply::typed(media_type, fs::read(path)?))
    };
    files_in(dir)?.into_iter().map(reply).collect()
}

/// Shuffled, so that a small web draws on every source.
fn robots_files(dir: &Path, no_crawl_delay: bool) -> Result<Vec<Reply>> {
    let mut replies = Vec::new();
    for path in files_in(dir)? {
        for (_, status, mut body) in robots::read_set(&path)? {
            if no_crawl_delay {
                spoil_crawl_delays(&mut body);
            }
            replies.push(Reply::text(body).with_status(status));
        }
    }
    fastrand::Rng::with_seed(2).shuffle(&mut replies);
    Ok(replies)
}

fn spoil_crawl_delays(body: &mut [u8]) {
    for start in 0..body.len().saturating_sub(4) {
        let word = &mut body[start..start + 5];
        if word.eq_ignore_ascii_case(b"delay") {
            word.copy_from_slice(b"pause");
        }
    }
}

fn edge_pages(dir: &Path) -> Result<Vec<Reply>> {
    // The saved bodies are decoded, and nothing may lead off the local web.
    const DROPPED: [&str; 5] =
        ["content-length", "content-encoding", "transfer-encoding", "connection", "location"];
    let mut replies = Vec::new();
    for row in fs::read_to_string(dir.join("labels.tsv"))?.lines().skip(1) {
        let [file, _url, status, ..] = row.split('\t').collect::<Vec<_>>()[..] else {
            continue;
        };
        let path = dir.join(file);
        let headers = fs::read_to_string(path.with_extension("headers"))
            .unwrap_or_else(|_| "content-type: text/html".to_owned());
        let mut reply = Reply::status(status.parse().unwrap_or(403)).with_body(fs::read(path)?);
        for (name, value) in headers.lines().filter_map(|line| line.split_once(": ")) {
            if !DROPPED.contains(&name.to_ascii_lowercase().as_str()) {
                reply = reply.header(name, value);
            }
        }
        replies.push(reply);
    }
    Ok(replies)
}
