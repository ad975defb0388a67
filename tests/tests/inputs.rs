//! Every input has a limit, past which it is refused, and no output can steer a terminal.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::symlink;
use std::path::Path;

use wmrw_tests::web::Coding;
use wmrw_tests::{Call, Host, Product, Record, Reply, Web};

const SITE: &str = "a.test";
const STEERING: &str = "\u{9b}2J\u{202e}\u{7f}";

fn capped(call: Call) -> Call {
    call.ulimit("-d 488281")
}

fn collected(profile: &str) -> (Web, Product) {
    let robots = format!("User-agent: *\nAllow: /\nContent-Signal: {STEERING}\n");
    let (web, product) = (Web::start([Host::site(SITE).robots(robots)]), Product::new());
    product.fetch(&web, [SITE]).flag("--profile", profile).ok();
    (web, product)
}

/// Makes `path` a file of 4 GiB that takes no room.
fn inflate(path: &Path) {
    File::create(path).unwrap().set_len(4 << 30).unwrap();
}

/// Holds `call` to a huge file, an endless one and a pipe at `path`, and then puts the file back.
#[track_caller]
fn assert_refused(path: &Path, call: Call, code: i32, limit: &str) {
    let (call, kept) = (capped(call), fs::read(path).ok());
    let refuses = |cause: &str| {
        let refusal = call.exits(code);
        let name = path.file_name().unwrap().to_str().unwrap();
        wmrw_tests::harness::assert_has(&(refusal.stdout + &refusal.stderr), &[name, cause]);
        fs::remove_file(path).unwrap();
    };
    inflate(path);
    refuses(limit);
    symlink("/dev/zero", path).unwrap();
    refuses("not a regular file");
    assert!(std::process::Command::new("mkfifo").arg(path).status().unwrap().success());
    refuses("not a regular file");
    kept.into_iter().for_each(|kept| fs::write(path, kept).unwrap());
}

#[test]
fn a_named_file_is_refused_past_its_limit() {
    let (web, product) = (Web::start([]), Product::new());
    let huge = product.path("huge");
    inflate(&huge);
    for file in [huge.to_str().unwrap(), "/dev/zero"] {
        for (call, limit) in [
            (Call::analyzer(&["robots", file]), "8 MiB"),
            (Call::analyzer(&["allowed", "/", "--agent", "A", "--robots", file]), "8 MiB"),
            (Call::analyzer(&["codebook", "--check", file]), "4 MiB"),
            (product.fetch(&web, [SITE]).flag("--codebook", file), "4 MiB"),
            (product.fetch(&web, [SITE]).flag("--ca-file", file), "16 MiB"),
            (Call::analyzer(&["census", file]), "1 GiB"),
        ] {
            capped(call).exits(2).says(file).says(limit);
        }
    }
    let endless = ["sh", "-c", "exec \"$@\" </dev/zero", "sh"];
    capped(Call::analyzer(&["robots", "-"])).under(endless).exits(2).says("8 MiB");
}

#[test]
fn a_robots_txt_at_the_limit_is_read_also_from_a_pipe() {
    let product = Product::new();
    let file = product
        .write("robots.txt", format!("User-agent: ab*\n{}", "Allow:/\n".repeat((1 << 20) - 2)));
    let piped = ["sh", "-c", "cat \"$0\" | \"$@\"", file.to_str().unwrap()];
    let read = capped(Call::analyzer(&["robots", "/dev/stdin"])).under(piped).ok().json();
    assert_eq!(read.number("robots.totalBytes"), 8 << 20);
    let allowed = Call::analyzer(&["allowed", "/", "--agent", "ab", "--reading", "google"]);
    capped(allowed.flag("--robots", &file)).ok().prints("Allow:/");
}

#[test]
fn a_studys_stored_files_are_refused_past_their_limits() {
    let (web, product) = collected("study");
    product.build();
    let (data, report) = (product.data(), product.analyzer(&["report"]));
    for (name, limit) in [
        ("run-manifest.json", "128 MiB"),
        ("sampling-frame.json", "4 MiB"),
        ("records/build.json", "32 MiB"),
        ("records/part-000001.jsonl", "64 MiB"),
    ] {
        assert_refused(&data.join(name), report.clone(), 2, limit);
    }
    assert_refused(&data.join("journal.jsonl"), product.fetch(&web, [SITE]), 2, "1 MiB");

    let bomb = data.join("records/part-000002.jsonl.gz");
    for (byte, limit) in [(b'a', "64 MiB"), (b'\n', "1000 blank lines")] {
        fs::write(&bomb, Coding::Gzip.encode(&vec![byte; 4 << 20]).repeat(1000)).unwrap();
        capped(report.clone()).exits(2).says("part-000002").says(limit);
    }
}

#[test]
fn an_index_past_its_limit_is_made_anew() {
    let (_web, product) = collected("study");
    let index = product.archive_files()[0].with_extension("").with_extension("idx");
    let sound = fs::read(&index).unwrap();
    fs::write(&index, Coding::Zstd.encode(&vec![0; 4 << 20]).repeat(1000)).unwrap();
    capped(product.analyzer(&["build"])).ok().prints("1 collected");
    assert_eq!(fs::read(&index).unwrap(), sound);
}

#[test]
fn a_snapshot_or_an_artifact_past_its_limit_is_damage() {
    let (_web, scan) = collected("scan");
    scan.analyzer(&["scorecard"]).ok();
    assert_refused(
        &scan.data().join("snapshots/b.test.json"),
        scan.analyzer(&["scorecard"]),
        1,
        "4 MiB",
    );

    let (_web, ledger) = collected("ledger");
    ledger.analyzer(&["ledger", "append"]).ok();
    let artifact = fs::read_dir(ledger.data().join("artifacts")).unwrap().next().unwrap().unwrap();
    assert_refused(&artifact.path(), ledger.analyzer(&["ledger", "verify"]), 1, "4 MiB");
}

#[test]
fn a_census_holds_a_bomb_of_a_record_in_part() {
    let product = Product::new();
    let (head, piece) =
        ("HTTP/1.1 200 OK\r\n\r\nUser-agent: GPTBot\nDisallow: /\n", vec![b'\n'; 4 << 20]);
    let opening = format!(
        "WARC/1.1\r\nWARC-Type: response\r\nWARC-Target-URI: https://a.test/robots.txt\r\n\
         Content-Length: {}\r\n\r\n{head}",
        head.len() + 200 * piece.len()
    );
    let mut file = File::create(product.path("bomb.warc.gz")).unwrap();
    for (bytes, times) in [(opening.as_bytes(), 1), (&piece, 200), (b"\r\n\r\n", 1)] {
        file.write_all(&Coding::Gzip.encode(bytes).repeat(times)).unwrap();
    }
    let census = capped(Call::analyzer(&["census"]).arg(product.path("bomb.warc.gz"))).ok();
    assert_eq!(census.json().text("robots.named.GPTBot.level"), "full-disallow");
}

#[track_caller]
fn assert_escaped(printed: &str) {
    assert!(printed.contains(r"\u009b2J\u202e\u007f"), "{printed}");
    assert!(!printed.contains(|c| STEERING.replace("2J", "").contains(c)), "{printed}");
}

#[test]
fn json_is_printed_with_escapes_and_a_body_without() {
    let (_web, product) = collected("study");
    let body = product.analyzer(&["show", SITE, "robots-txt", "--body"]).ok().prints(STEERING);
    let file = product.write("robots.txt", &body.stdout);
    for call in [
        Call::analyzer(&["robots"]).arg(file),
        Call::analyzer(&["census"]).arg(&product.archive_files()[0]),
    ] {
        let printed = call.ok().stdout;
        assert_escaped(&printed);
        let line = Record::parse(printed.lines().next().unwrap().as_bytes());
        assert_eq!(line.text("robots.contentSignals.0.raw"), STEERING);
    }

    product.build();
    let records = product.data().join("records");
    let part = fs::read_to_string(records.join("part-000001.jsonl")).unwrap();
    product.write("edited/part-000001.jsonl", part.replace(STEERING, ""));
    let diff = Call::analyzer(&["diff", "--json"]).arg(records).arg(product.path("edited"));
    assert_escaped(&diff.exits(1).stdout);
}

#[test]
fn an_exported_event_is_escaped_and_is_the_one_that_was_hashed() {
    let (web, product) = collected("ledger");
    web.put(Host::site(SITE).route("/robots.txt", Reply::status(404)));
    product.fetch(&web, [SITE]).flag("--profile", "ledger").ok();
    product.analyzer(&["ledger", "append"]).ok();
    let changes = product.analyzer(&["ledger", "changes", "--since", "2000-01-01", "--json"]);
    assert_escaped(&changes.exits(1).stdout);

    let export = product.analyzer(&["ledger", "export"]).ok().stdout;
    assert_escaped(&export);
    for event in export.lines().map(|line| Record::parse(line.as_bytes())) {
        // The members are in RFC 8785's order already, and serde_json writes strings as it does.
        let hashed = format!("{}\n{}", event.text("prevHash"), event.at("payload"));
        assert_eq!(wmrw_shared::base::hash::sha256_hex(hashed.as_bytes()), event.text("chainHash"));
    }
}
