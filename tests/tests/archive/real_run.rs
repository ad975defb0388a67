//! The archive that the real fetcher writes. `make interop` hands it to other projects' readers.

use std::collections::BTreeSet;
use std::path::Path;
use std::{env, fs};

use warc_like::Reader;
use wmrw_tests::web::Coding;
use wmrw_tests::{Call, Host, Product, Record, Reply, Web, json};

const HALF_A_BODY: &str = "HTTP/1.1 200 OK\r\nContent-Length: 10\r\n\r\nhalf";

fn web() -> Web {
    Web::start([
        Host::site("shop.test")
            .robots("User-agent: GPTBot\nDisallow: /\n")
            .route("/llms.txt", Reply::text("# Shop\n").encoded(Coding::Gzip).chunked(7))
            .route("/llms-full.txt", Reply::text("x".repeat(1_100_000)))
            .route("/ai.txt", Reply::raw(HALF_A_BODY)),
        Host::site("slow.test")
            .robots("User-agent: *\nDisallow: /\nAllow: /llms.txt\n")
            .route("/llms.txt", Reply::raw(HALF_A_BODY).then_stall()),
    ])
}

fn kinds_of_record(file: &Path) -> BTreeSet<String> {
    let (mut reader, mut kinds) = (Reader::open(file).unwrap(), BTreeSet::new());
    while let Some(record) = reader.next_record().transpose().unwrap() {
        let cut = record.field("WARC-Truncated").filter(|_| record.kind() == "response");
        kinds.insert(cut.unwrap_or(record.kind()).to_owned());
    }
    kinds
}

fn collect_read_and_purge(compression: &str) {
    let (web, product) = (web(), Product::new());
    let fetch = product.fetch(&web, ["shop.test", "slow.test", "gone.test"]);
    let fetch = fetch.flag("--compress", compression).flag("--timeout", "2s");
    fetch.ok();
    let file = &product.archive_files()[0];
    let kinds = "disconnect length metadata request response revisit time warcinfo";
    assert!(kinds_of_record(file).iter().eq(kinds.split(' ')));
    product.analyzer(&["archive", "check"]).ok().prints("sound: 3 visits");
    if let Some(directory) = env::var_os("WMRW_INTEROP_DIR") {
        fs::create_dir_all(&directory).unwrap();
        fs::copy(file, Path::new(&directory).join(file.file_name().unwrap())).unwrap();
    }

    let before = product.build();
    let census = Call::analyzer(&["census"]).arg(file).ok().stdout;
    let line = census.lines().find(|line| line.contains("https://shop.test/robots.txt")).unwrap();
    let robots = before["shop.test"].at("robots-txt.robots");
    assert_eq!(Record::parse(line.as_bytes()).at("robots"), robots);

    product.write("data/opt-out.txt", "shop.test\n");
    product.fetcher(&["purge", "--opted-out"]).ok().prints("Purged 1 visit");
    product.analyzer(&["archive", "check"]).ok();
    // Even with the opt-out withdrawn, the site is neither rebuilt nor visited again.
    product.write("data/opt-out.txt", "");
    let requests = web.requests("shop.test").len();
    fetch.ok();
    assert_eq!(web.requests("shop.test").len(), requests);
    let after = product.build();
    after["shop.test"].expect(json!({"status": "excluded"}));
    assert_eq!(after["slow.test"], before["slow.test"]);
}

#[test]
fn with_zstd() {
    collect_read_and_purge("zstd");
}

#[test]
fn with_gzip() {
    collect_read_and_purge("gzip");
}
