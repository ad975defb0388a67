//! `analyzer census`, on archives as other crawlers write them.

use std::path::PathBuf;

use warc_like::{Codec, NewRecord, RecordId, Writer};
use wmrw_tests::web::Coding;
use wmrw_tests::{Call, Product, Record, json};

const RULES: &str = "User-agent: GPTBot\nDisallow: /\n";
const DATE: &str = "2024-05-01T00:00:00Z";

fn record(kind: &str, uri: &str) -> NewRecord {
    NewRecord::new(kind, &RecordId::random(), DATE).field("WARC-Target-URI", uri)
}

fn plain_rules() -> Vec<u8> {
    format!("HTTP/1.1 200 OK\r\n\r\n{RULES}").into_bytes()
}

fn warc(codec: Codec, records: impl IntoIterator<Item = (NewRecord, Vec<u8>)>) -> Vec<u8> {
    let mut writer = Writer::new(Vec::new(), codec);
    for (record, block) in records {
        writer.write(&record, &[&block]).unwrap();
    }
    writer.into_inner()
}

fn census(files: &[PathBuf]) -> Call {
    files.iter().fold(Call::analyzer(&["census"]), Call::arg)
}

fn lines(stdout: &str) -> Vec<Record> {
    stdout.lines().map(|line| Record::parse(line.as_bytes())).collect()
}

#[test]
fn reads_each_robots_txt_response_however_it_was_stored() {
    let gzipped = Coding::Gzip.encode(RULES.as_bytes());
    let head = format!(
        "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\
         Transfer-Encoding: chunked\r\n\r\n{:x}\r\n",
        gzipped.len()
    );
    let chunked = [head.as_bytes(), &gzipped, b"\r\n0\r\n\r\n"].concat();
    let broke_off = record("response", "https://d.test/robots.txt").field("WARC-Truncated", "time");
    let records = [
        (
            record("request", "https://a.test/robots.txt"),
            b"GET /robots.txt HTTP/1.1\r\n\r\n".into(),
        ),
        (record("response", "https://a.test/robots.txt"), plain_rules()),
        (record("revisit", "https://a.test/robots.txt"), b"HTTP/1.1 200 OK\r\n\r\n".into()),
        (record("response", "https://a.test/docs/robots.txt"), plain_rules()),
        (record("response", "<http://b.test:8080/robots.txt>"), chunked),
        (record("response", "https://c.test/robots.txt"), b"HTTP/1.0 503\n\nLater".into()),
        (broke_off, plain_rules()),
    ];
    let product = Product::new();
    for codec in [Codec::Plain, Codec::Gzip, Codec::Zstd] {
        let file = product.write("crawl", warc(codec, records.clone()));
        let outcome = census(&[file]).ok().says("4 robots.txt responses").says("1 revisit");
        let lines = lines(&outcome.stdout);
        for (line, origin) in lines.iter().zip(["https://a.test", "http://b.test:8080"]) {
            line.expect(json!({
                "url": format!("{origin}/robots.txt"), "fetchedAt": DATE, "status": 200,
                "readings.rfc9309": "follow-rules", "robots.named.GPTBot.level": "full-disallow",
            }));
        }
        for (line, status) in lines[2..].iter().zip([503, 200]) {
            line.expect(
                json!({"status": status, "readings.rfc9309": "disallow-all", "robots": null}),
            );
        }
    }
}

#[test]
fn a_redirect_and_a_cut_body_have_no_rules_and_a_target_is_found_in_any_file() {
    let moved = b"HTTP/1.1 301 Moved\r\nLocation: https://cdn.test/7.txt\r\n\r\n".to_vec();
    let short = format!("HTTP/1.1 200 OK\r\nContent-Length: 999\r\n\r\n{RULES}").into_bytes();
    let cut = record("response", "https://c.test/robots.txt").field("WARC-Truncated", "length");
    let again = b"HTTP/1.1 302 Found\r\nLocation: /\r\n\r\n".to_vec();
    let first = [
        (record("response", "https://cdn.test"), plain_rules()),
        (record("response", "https://cdn.test/7.txt"), again),
    ];
    let second = [
        (record("response", "https://a.test/robots.txt"), moved),
        (record("response", "https://b.test/robots.txt"), short),
        (cut, plain_rules()),
    ];
    let product = Product::new();
    let files = [
        product.write("1", warc(Codec::Gzip, first)),
        product.write("2", warc(Codec::Gzip, second)),
    ];
    let lines = Record(lines(&census(&files).ok().stdout).into_iter().map(|it| it.0).collect());
    lines.expect(json!({
        "*.readings.rfc9309": ["follow-redirect", "unknown", "unknown", "follow-redirect", "follow-rules"],
        "0.robots": null, "1.robots": null, "2.robots": null,
        "4.url": "https://a.test/robots.txt",
        "4.finalUrl": "https://cdn.test/",
        "4.robots.named.GPTBot.level": "full-disallow",
    }));
}

#[test]
fn keeps_the_order_of_the_files_and_reads_on_after_damage() {
    let url = |number: usize| format!("https://site-{number}.test/robots.txt");
    let response = |number| (record("response", &url(number)), plain_rules());
    let product = Product::new();
    let files = [0..300, 300..301, 301..450].map(|numbers| {
        let name = format!("{}.warc.gz", numbers.start);
        let mut bytes = warc(Codec::Gzip, numbers.clone().map(response));
        if numbers.start == 301 {
            bytes[40] ^= 0xff;
        }
        product.write(&name, bytes)
    });
    for threads in ["1", "3"] {
        let outcome = census(&files).flag("--threads", threads).exits(1);
        let outcome = outcome.says("301.warc.gz, offset 0: ");
        let urls: Vec<_> = lines(&outcome.stdout).iter().map(|line| line.text("url")).collect();
        assert_eq!(urls, (0..301).chain(302..450).map(url).collect::<Vec<_>>());
    }
    census(&files).unheard().exits(1);
    census(&files[..2]).unheard().ok();
}

#[test]
fn what_is_no_warc_file_is_unusable_input() {
    let product = Product::new();
    census(&[product.path("missing.warc")]).exits(2).says("missing.warc");
    census(&[product.path("")]).exits(2).says("is a directory");
    census(&[product.write("robots.txt", RULES)]).exits(2).says("no WARC record");
}
