//! `fetcher sample --tranco`, and the secrets that a command line may hold.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use wmrw_shared::base::hash::sha256_hex;
use wmrw_tests::web::Coding;
use wmrw_tests::{Call, Host, Product, Record, Web, json};

const LIST: &str = "data/tranco/tranco_647LX-1m.csv";
const RECORD: &str = "data/tranco/tranco_647LX-1m.meta.json";
const SECRET: &str = "s3cret";

fn ranking(size: u32) -> String {
    (1..=size).map(|rank| format!("{rank},site-{rank}.test\r\n")).collect()
}

fn answer(status: &str, body: impl AsRef<[u8]>) -> Vec<u8> {
    let (body, close) = (body.as_ref(), "Connection: close");
    let head = format!("HTTP/1.1 {status}\r\n{close}\r\nContent-Length: {}\r\n\r\n", body.len());
    [head.as_bytes(), body].concat()
}

fn ok(body: impl AsRef<[u8]>) -> Vec<u8> {
    answer("200 OK", body)
}

/// Gives its answers in turn, and then repeats the last.
struct Server {
    address: String,
    heads: Arc<Mutex<Vec<String>>>,
}

impl Server {
    fn start(answers: &[Vec<u8>]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let (heads, answers) = (Arc::<Mutex<Vec<_>>>::default(), answers.to_vec());
        let seen = heads.clone();
        thread::spawn(move || {
            for (turn, mut stream) in listener.incoming().map(Result::unwrap).enumerate() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                seen.lock().unwrap().push(head.join("\n"));
                let _ = stream.write_all(&answers[turn.min(answers.len() - 1)]);
            }
        });
        Self { address, heads }
    }

    fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    fn heads(&self) -> Vec<String> {
        self.heads.lock().unwrap().clone()
    }
}

fn tranco(product: &Product, url: &str) -> Call {
    product.fetcher(&["sample"]).flag("--tranco", "647LX").flag("--tranco-url", url)
}

fn frame(product: &Product) -> Record {
    Record::read(&product.data().join("sampling-frame.json"))
}

/// Caches `list` as release 1.0.0 did.
fn cache(product: &Product, list: &str, url: &str) {
    let (sha256, at) = (sha256_hex(list.as_bytes()), "2026-10-01T12:00:00.000Z");
    product.write(LIST, list);
    let record = json!({"id": "647LX", "url": url, "downloadedAt": at, "sha256": sha256});
    product.write(RECORD, record.to_string());
}

fn files_with_the_secret(path: &Path) -> Vec<String> {
    let Ok(entries) = fs::read_dir(path) else {
        let has_it = String::from_utf8_lossy(&fs::read(path).unwrap()).contains(SECRET);
        return has_it.then(|| path.display().to_string()).into_iter().collect();
    };
    entries.flat_map(|entry| files_with_the_secret(&entry.unwrap().path())).collect()
}

#[test]
fn a_list_is_downloaded_once() {
    let (product, server) = (Product::new(), Server::start(&[ok(ranking(9))]));
    let call = tranco(&product, &server.url());
    call.ok();
    let first = frame(&product);
    let sha256 = sha256_hex(ranking(9).as_bytes());
    first.expect(json!({"list.tranco.id": "647LX", "list.tranco.sha256": sha256}));
    Record::read(&product.path(RECORD))
        .expect(json!({"url": server.url() + "/download/647LX/1000000"}));
    call.ok();
    assert_eq!(frame(&product), first);
    product.write(LIST, ranking(8));
    call.exits(2).says("it has changed since it was downloaded");
    let [head] = &server.heads()[..] else { panic!("{:?}", server.heads()) };
    assert!(head.starts_with("GET /download/647LX/1000000 HTTP/1.1"), "{head}");
}

#[test]
fn a_mirror_may_pack_its_list() {
    let (product, packed) = (Product::new(), Coding::Gzip.encode(ranking(9).as_bytes()));
    let server = Server::start(&[ok(&packed[..packed.len() - 9]), ok(packed)]);
    tranco(&product, &server.url()).ok().says("trying again");
    frame(&product).expect(json!({"list.domains": 9}));
}

#[test]
fn only_a_whole_list_is_kept_and_only_a_missing_one_blames_the_id() {
    let unframed = format!("HTTP/1.1 200 OK\r\n\r\n{}", ranking(3)).into_bytes();
    let whole = ok(ranking(3));
    let cases = [
        (answer("404 Not Found", ""), "answered 404 Not Found; check the id", 1),
        (answer("403 Forbidden", ""), "password or key", 1),
        (answer("502 Bad Gateway", ""), "answered 502 Bad Gateway; try again later", 4),
        (answer("429 Slow\r\nRetry-After: 3600", ""), "answered 429", 1),
        (ok("Not ready yet, see tranco-list.eu\n"), "may not be ready", 1),
        (ok("<h1>Come back later</h1>"), "may not be ready", 1),
        (ok(ranking(3) + "4,werk"), "breaks off in row 4", 4),
        (ok(ranking(3) + "4,werk.co"), "breaks off in row 4", 4),
        (ok(Coding::Gzip.encode((ranking(3) + "4,werk").as_bytes())), "breaks off in row 4", 4),
        (whole[..whole.len() - "3,site-3.test\r\n".len()].to_vec(), "the download broke off", 4),
        (unframed, "ends after 3 rows of 1,000,000", 4),
    ];
    thread::scope(|scope| {
        for (answer, message, requests) in cases {
            scope.spawn(move || {
                let (product, server) = (Product::new(), Server::start(&[answer]));
                let said = tranco(&product, &server.url()).exits(2).says(message).stderr;
                assert_eq!(said.contains("the id"), message.contains("the id"), "{said}");
                assert_eq!(server.heads().len(), requests, "{said}");
                assert_eq!(fs::read_dir(product.data().join("tranco")).unwrap().count(), 0);
                assert!(!product.data().join("sample.csv").exists());
            });
        }
    });
}

#[test]
fn a_passing_failure_is_retried_no_sooner_than_the_server_asks() {
    let slow_down = answer("429 Slow\r\nRetry-After: 3", "");
    let server = Server::start(&[slow_down, answer("502 Bad Gateway", ""), ok(ranking(9))]);
    let (product, start) = (Product::new(), Instant::now());
    tranco(&product, &server.url()).ok();
    assert!(start.elapsed() >= Duration::from_secs(3 + 2));
    frame(&product).expect(json!({"list.domains": 9}));
}

#[test]
fn a_bad_list_that_was_cached_is_downloaded_again() {
    let official = "https://tranco-list.eu/download/647LX/1000000";
    for (list, url) in [
        (ranking(3) + "4,werk", "https://mirror.test/647LX"),
        ("not-ready.test\n".to_owned(), "https://mirror.test/647LX"),
        (ranking(3), official),
    ] {
        let product = Product::new();
        cache(&product, &list, url);
        let server = Server::start(&[answer("404 Not Found", ""), ok(ranking(9))]);
        tranco(&product, &server.url()).exits(2).says("is no whole list");
        tranco(&product, &server.url()).ok();
        frame(&product).expect(json!({"list.domains": 9}));
    }
}

#[test]
fn a_file_of_the_users_is_never_replaced() {
    let server = Server::start(&[ok(ranking(9))]);
    for name in [LIST, RECORD] {
        let product = Product::new();
        let own = product.write(name, "my notes");
        tranco(&product, &server.url()).exits(2).says("will not replace");
        assert_eq!(fs::read_to_string(own).unwrap(), "my notes");
    }
}

#[test]
fn the_download_goes_through_the_users_proxy() {
    let (mirror, proxy) = (Server::start(&[ok(ranking(9))]), Server::start(&[ok(ranking(5))]));
    let domains = |variables: &[(&str, &str)]| {
        let product = Product::new();
        let call = tranco(&product, &mirror.url());
        variables.iter().fold(call, |call, (name, value)| call.env(name, value)).ok();
        frame(&product).at("list.domains")
    };
    for name in ["HTTP_PROXY", "http_proxy", "ALL_PROXY"] {
        assert_eq!(domains(&[(name, &proxy.url())]), 5, "{name}");
    }
    assert_eq!(domains(&[("HTTP_PROXY", &proxy.url()), ("NO_PROXY", "127.0.0.1")]), 9);

    let (product, proxy) = (Product::new(), Server::start(&[answer("502 Bad Gateway", "")]));
    let call = tranco(&product, &format!("https://{}", mirror.address));
    let said = call.env("HTTPS_PROXY", format!("http://jo:{SECRET}@{}", proxy.address)).exits(2);
    assert!(!said.says("proxy variables").stderr.contains(SECRET));
    assert!(proxy.heads()[0].starts_with(&format!("CONNECT {} ", mirror.address)));
}

#[test]
fn a_mirrors_secrets_go_to_the_mirror_and_nowhere_else() {
    let (product, storage) = (Product::new(), Server::start(&[ok(ranking(1))]));
    let moved = answer(&format!("302 Found\r\nLocation: {}/list", storage.url()), "");
    let echo = ok(format!("No list for {SECRET}"));
    let mirror = Server::start(&[echo, Vec::new(), moved]);
    let url =
        format!("http://jo:{SECRET}@{}/{SECRET}/{{id}}?key={SECRET}#{SECRET}", mirror.address);
    let call = tranco(&product, &url).env("RUST_LOG", "trace");
    let mistyped = tranco(&product, &url.replace("@127", "@[127"));
    for outcome in [mistyped.exits(2).says("--tranco-url"), call.exits(2), call.ok()] {
        assert!(!(outcome.stdout + &outcome.stderr).contains(SECRET), "{}", outcome.stderr);
    }
    let login = format!("Basic {}", data_encoding::BASE64.encode(b"jo:s3cret"));
    wmrw_tests::assert_has(&mirror.heads()[0], &["GET /s3cret/647LX?key=s3cret ", &login]);
    assert!(!storage.heads()[0].contains(SECRET) && !storage.heads()[0].contains(&login));
    frame(&product).expect(json!({"list.tranco.url": mirror.url() + "/"}));
    assert_eq!(files_with_the_secret(&product.data()), [""; 0]);
}

#[test]
fn the_secrets_that_the_first_release_stored_are_not_published_and_a_new_draw_removes_them() {
    let (product, web) = (Product::new(), Web::start([Host::site("site-1.test")]));
    let (url, unused) =
        (format!("https://jo:{SECRET}@mirror.test/{SECRET}?{SECRET}"), "http://127.0.0.1:9");
    cache(&product, &ranking(1), &url);
    tranco(&product, unused).ok();
    let mut old = frame(&product).0;
    old["list"]["tranco"]["url"] = url.into();
    let path = product.write("data/sampling-frame.json", old.to_string());

    product.run(&web).ok();
    for command in [&["build"][..], &["report"], &["export", "--format", "csv"]] {
        product.analyzer(command).ok();
    }
    let report = product.data().join("report/report.json");
    Record::read(&report).expect(json!({"method.frame.list.tranco.url": "https://mirror.test/"}));
    assert!(!fs::read_to_string(report).unwrap().contains(product.path("").to_str().unwrap()));
    assert_eq!(files_with_the_secret(&product.data()), [path.display().to_string()]);
    tranco(&product, unused).ok();
    assert_eq!(files_with_the_secret(&product.data()), [""; 0]);
}

#[test]
fn no_option_of_a_run_gets_a_password_stored_sent_or_printed() {
    let (product, web) = (Product::new(), Web::start([Host::site("site-1.test")]));
    let run = product.fetch(&web, ["site-1.test"]);
    for (flag, value) in [
        ("--contact", format!("https://jo:{SECRET}@lab.test/crawler")),
        ("--witness", format!("https://jo:{SECRET}@lab.test:8443/")),
        ("--vantage-note", format!("behind http://jo:{SECRET}@gateway.test")),
    ] {
        let said = run.clone().flag(flag, value).exits(2).says(flag).stderr;
        assert!(!said.contains(SECRET), "{said}");
    }
    assert!(web.is_untouched());

    let pasted = format!("https://jo:{SECRET}@lab.test/{SECRET},lab.example/?key={SECRET}");
    run.arg(format!("--witness={pasted}")).flag("--witness", &pasted).ok();
    assert_eq!(files_with_the_secret(&product.data()), [""; 0]);
    let argv = product.manifest().at("sessions.0.argv").to_string();
    let hosts = [r#""--witness=lab.test,lab.example""#, r#""--witness","lab.test,lab.example""#];
    wmrw_tests::assert_has(&argv, &hosts);
}
