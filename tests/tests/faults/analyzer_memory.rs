//! Whatever the sites answer, each command of the analyzer keeps to its memory, on any number of
//! cores.

use std::fs;

use wmrw_tests::web::Coding;
use wmrw_tests::{Call, Host, Outcome, Product, Record, Reply, Web, json};

use crate::sized;

const CAP: usize = 1_000_000;
const LEDGER_CAP: usize = 500_000;
/// The bound that the manual states, for heap and stacks.
const BOUND_KB: u64 = 500_000_000 / 1024;

/// Runs under the bound as on 64 cores, and prints the most that was seen resident.
#[track_caller]
fn bounded(case: &str, name: &str, call: Call, code: i32) -> Outcome {
    let call = call.env("RAYON_NUM_THREADS", "64").ulimit(&format!("-d {BOUND_KB}"));
    let (mut running, mut peak_kb) = (call.spawn(), 0);
    while running.is_running() {
        let status = fs::read_to_string(format!("/proc/{}/status", running.id()));
        let status = status.unwrap_or_default();
        let kb = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
        peak_kb = peak_kb.max(kb.map_or(0, |kb| kb.trim().parse().unwrap()));
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
    println!("{case:<10} {name:<16} {:>4} MB", peak_kb * 1024 / 1_000_000);
    assert!(peak_kb < BOUND_KB, "{name} took {peak_kb} kB");
    running.wait().exited(code)
}

/// Runs each line as a command on the data directory.
#[track_caller]
fn all_bounded(case: &str, product: &Product, lines: &[&str]) {
    for line in lines {
        let words: Vec<_> = line.split(' ').collect();
        let name: Vec<_> =
            words.iter().take(2).filter(|it| !it.contains(['-', '.'])).copied().collect();
        bounded(case, &name.join(" "), product.analyzer(&words), 0);
    }
}

/// `start`, then `unit` as often as fits into `bytes` before `end`.
fn filled(start: &str, unit: &str, end: &str, bytes: usize) -> String {
    [start, &unit.repeat((bytes - start.len() - end.len()) / unit.len()), end].concat()
}

fn packed(body: impl AsRef<[u8]>) -> Reply {
    Reply::text(body).encoded(Coding::Zstd)
}

/// Letters that differ from path to path, so that no answer is like another.
fn mark(path: &str) -> String {
    path.bytes().map(|byte| char::from(b'a' + byte % 26)).collect()
}

/// A site that answers every path with a text of its own.
fn each_path(name: &str, body: impl Fn(&str) -> String + Send + Sync + 'static) -> Host {
    Host::new(name).fallback_fn(move |request| packed(body(&mark(&request.path))))
}

/// JSON that takes the most memory for its bytes: nearly all the objects that are allowed, and then numbers.
fn dense_json(mark: &str) -> String {
    let nest = format!(",{}0{}", "{\"\":".repeat(100), "}".repeat(100));
    filled(&format!("[\"{mark}\"{}", nest.repeat(999)), ",0", "]", CAP - 10_000)
}

/// A robots.txt that fills each list of its analysis with what JSON escapes.
fn signals(mark: &str, bytes: usize) -> String {
    let junk = |length| format!("{mark}{}", "\u{1}".repeat(length));
    let agents: String = (0..500).map(|n| format!("User-agent: {n}{}\n", junk(90))).collect();
    let keys: String = (0..16).map(|n| format!(",{n}{}", junk(50))).collect();
    let (path, pairs) = (junk(500), "ai-train=no,search=no,ai-input=no,use=full");
    let lines = format!("Content-Signal: /{path} {pairs}{keys}\nContent-Usage: /{path} a\n");
    let lines = format!("{lines}License: {path}\nAgentmap: {path}\nAllowAITraining: {path}\n");
    filled(&agents, &lines, "", bytes)
}

fn groups(mark: &str, bytes: usize) -> String {
    let group = |n| format!("User-agent:{mark}{n}\nAllow:\n");
    (0..bytes / 27).map(group).collect()
}

/// About 380 kB of headers that a record keeps.
fn with_huge_headers(reply: Reply) -> Reply {
    let names =
        ["Link", "Vary", "Via", "Server", "X-Robots-Tag", "Content-Signal", "Content-Usage"];
    let value = "\" ".repeat(490);
    (0..380).fold(reply, |reply, n| reply.header(names[n % names.len()], &value))
}

/// All at once: five long redirects before every answer, each response as large as can be, and
/// every file dense JSON.
fn detours(name: &str) -> Host {
    Host::new(name).fallback_fn(|request| {
        let json = dense_json(&mark(&request.path));
        let reply = match request.path.matches('~').count() {
            ..5 => Reply::redirect(format!("{}~{}", request.path, "x".repeat(1_500))),
            _ => Reply::status(200),
        };
        with_huge_headers(reply.with_body(json))
    })
}

fn host(case: &str, name: &str) -> Host {
    let with_robots = |text: String| Host::site(name).route("/robots.txt", packed(text));
    match case {
        "zeros" => Host::new(name).fallback(packed(vec![0; CAP])),
        "text" => each_path(name, |mark| filled("# ", &format!("{mark} \"quoted\"\n"), "", CAP)),
        "controls" => {
            each_path(name, |mark| filled(&format!("Allow: /{mark}\n"), "\u{1}", "", CAP))
        }
        "json" => each_path(name, dense_json),
        "rules" => with_robots(filled("User-agent: *\n", "Allow:/a\n", "", CAP)),
        "groups" => with_robots(groups("a", CAP)),
        "signals" => with_robots(signals("a", CAP)),
        "markup" => {
            let json =
                format!("<html><script type=application/ld+json>{}</script>", dense_json(""));
            let words = filled("<html><meta name=robots content='", "a ", "'>", CAP);
            let rsl = filled("<rsl xmlns='https://rslstandard.org/rsl'>", "<a>", "", CAP);
            let sitemap = filled("<urlset>", "<url><loc>/</loc></url>", "</urlset>", CAP);
            let home = [packed(json), packed(words)];
            with_robots(format!("License: https://{name}/rsl.xml\n"))
                .route("/rsl.xml", packed(rsl))
                .route("/sitemap.xml", packed(sitemap))
                .route_fn("/", move |request| {
                    let is_markdown =
                        request.header("accept").is_some_and(|it| it.contains("markdown"));
                    home[usize::from(is_markdown)].clone()
                })
        }
        "walls" => Host::site(name).fallback_fn(|request| {
            let wall = Reply::html(filled(&mark(&request.path), "a", "", CAP)).with_status(403);
            with_huge_headers(wall.header("cf-mitigated", "challenge"))
        }),
        "detours" => detours(name),
        _ => unreachable!("{case}"),
    }
}

/// Visits `count` sites of one kind.
fn collected(case: &str, count: usize, profile: &str) -> Product {
    let (names, product) = (crate::names(count), Product::new());
    let web = Web::unlogged(names.iter().map(|name| host(case, name)));
    let run = product.fetch(&web, &names).flag("--profile", profile);
    run.flag("--concurrency", "2").flag("--timeout", "60s").ok();
    product
}

/// Every command on a study of such sites. Gives the first record.
fn study(case: &str, count: usize, most_record_bytes: usize) -> Record {
    let product = collected(case, count, "study");
    let commands = [
        "build --threads 64",
        "report",
        "export",
        "explain site-0.test --token GPTBot",
        "show site-0.test llms-txt --hop 1",
        "draw cloudflare-mitigated",
        "archive check",
    ];
    all_bounded(case, &product, &commands);
    let (data, records) = (product.data(), product.data().join("records"));
    let part = fs::read_to_string(records.join("part-000001.jsonl")).unwrap();
    println!("{case:<10} {:<16} {:>4} kB", "a record", part.len() / count / 1_000);
    assert!(part.len() < count * most_record_bytes, "the records have {} bytes", part.len());

    let edited = part.replace("\"stop\":", "\"x\":1,\"stop\":").replace("\\u0001", "\\u0002");
    let edited = product.write("edited/part-000001.jsonl", edited);
    let diff = Call::analyzer(&["diff", "--json"]).arg(records).arg(edited.parent().unwrap());
    bounded(case, "diff", diff, 1);
    let export = product.analyzer(&["archive", "export"]).flag("--out", product.path("a.warc.gz"));
    bounded(case, "archive export", export, 0);
    bounded(case, "compare", Call::analyzer(&["compare"]).arg(&data).arg(&data), 0);
    let archives = product.archive_files().into_iter().cycle().take(sized(1, 4));
    bounded(case, "census", archives.fold(Call::analyzer(&["census"]), Call::arg), 0);
    Record::parse(part.lines().next().unwrap().as_bytes())
}

#[test]
fn zeros_stay_in_the_archive() {
    study("zeros", sized(1, 24), 200_000).expect(json!({
        "robots-txt.body.saved": "head",
        "robots-txt-browser.body.saved": "head",
        "ucp.body.saved": "head",
        "ucp.body.bytes": CAP,
    }));
}

#[test]
fn no_kind_of_answer_takes_a_study_over_the_bound() {
    let cases =
        ["signals", "detours", "json", "text", "controls", "rules", "groups", "markup", "walls"];
    for case in &cases[..sized(1, cases.len())] {
        study(case, sized(1, 9), 8 << 20).expect(json!({"robots-txt.status": 200}));
    }
}

#[test]
fn no_kind_of_answer_takes_a_scorecard_over_the_bound() {
    let cases = ["markup", "text", "json", "groups", "signals", "detours"];
    for case in &cases[..sized(1, cases.len())] {
        let product = collected(case, sized(1, 12), "scan");
        all_bounded(case, &product, &["scorecard"]);
        assert!(product.data().join("snapshots/site-0.test.json").exists());
    }
}

#[test]
fn a_ledger_of_huge_events_is_read_one_at_a_time() {
    let (names, product, web) = (crate::names(2), Product::new(), Web::unlogged([]));
    for visit in 0..sized(2, 60) {
        let mark = mark(&visit.to_string());
        for (name, text) in
            names.iter().zip([signals(&mark, LEDGER_CAP), groups(&mark, LEDGER_CAP)])
        {
            web.put(Host::new(name).route("/robots.txt", packed(text)));
        }
        product.fetch(&web, &names).flag("--profile", "ledger").ok();
    }
    let site = format!("ledger site --out {}", product.path("pages").display());
    let commands = [
        "ledger append",
        "ledger verify",
        "ledger export",
        "ledger history site-0.test",
        "ledger at site-0.test 2999-01-01 --token GPTBot",
        "ledger gaps",
        &site,
        "ledger prove site-0.test --at 2999-01-01",
    ];
    all_bounded("ledger", &product, &commands);
    let changes = product.analyzer(&["ledger", "changes", "--since", "2000-01-01"]);
    bounded("ledger", "ledger changes", changes, 1).says(&format!("{} changes", sized(2, 118)));
}

#[test]
fn records_with_every_body_whole_still_open() {
    let product = collected("zeros", sized(1, 4), "study");
    let records = product.build();
    let figures = || {
        all_bounded("1.0.0", &product, &["report", "export"]);
        fs::read(product.data().join("report/report.json")).unwrap()
    };
    let before = figures();

    // As release 1.0.0 wrote them.
    let whole = format!("\"saved\":\"full\",\"text\":\"{}\"", "\\u0000".repeat(CAP));
    let head =
        format!("\"saved\":\"head\",\"base64\":{}", records["site-0.test"].at("ucp.body.base64"));
    let path = product.data().join("records/part-000001.jsonl");
    let part = fs::read_to_string(&path).unwrap();
    let new = product.write("new/part-000001.jsonl", part.replacen(&head, &whole, 1));
    fs::write(&path, part.replacen(&head, &whole, sized(3, usize::MAX))).unwrap();
    assert!(figures() == before, "a figure changed");

    let diff = Call::analyzer(&["diff"]).arg(path.parent().unwrap()).arg(new.parent().unwrap());
    let found = bounded("1.0.0", "diff", diff.arg("--json"), 1).json();
    let changes = found.at("changed.0.changes").to_string();
    assert!(
        changes.contains("robots-txt-browser.body.text") && !changes.contains("robots-txt.body")
    );
    let compare = Call::analyzer(&["compare"]).arg(product.data()).arg(product.data());
    bounded("1.0.0", "compare", compare, 0);
    all_bounded("1.0.0", &product, &["build"]);
}
