//! `fetcher opt-out`.

use std::fs;

use wmrw_shared::store::data_dir::DataDir;
use wmrw_tests::{Call, Gate, Host, Product, Records, Reply, Web, json};

use crate::{SHY, WORDS, assert_nowhere, challenge, files, files_with, opt_out, shy};

const OTHER: &str = "other.test";

fn web() -> Web {
    Web::start([shy(), Host::site(OTHER).fallback(challenge("other-words"))])
}

fn copy(product: &Product, from: &str, to: &str) {
    for path in files(&product.data().join(from)) {
        let name = path.file_name().unwrap().display();
        product.write(&format!("data/{to}/{name}"), fs::read(&path).unwrap());
    }
}

/// A study with all that can be made of it, and all that killed commands leave.
fn study() -> Product {
    let product = Product::new();
    product.fetch(&web(), [SHY, OTHER]).ok();
    for line in ["build", "report", "export --format csv", "draw cloudflare-mitigated"] {
        product.analyzer(&line.split(' ').collect::<Vec<_>>()).ok();
    }
    for spare in ["records.kept-1", "trials/records", ".records.previous", ".records.draft-aB3dE9"]
    {
        copy(&product, "records", spare);
    }
    let part = fs::read(product.data().join("records/part-000001.jsonl")).unwrap();
    fs::remove_file(product.data().join("records.kept-1/part-000001.jsonl")).unwrap();
    product.write(
        "data/records.kept-1/part-000001.jsonl.gz",
        wmrw_tests::web::Coding::Gzip.encode(&part),
    );
    copy(&product, "export", "paper");
    copy(&product, "export", ".export-Zx81kQ");
    fs::remove_file(product.data().join(".export-Zx81kQ/dictionary.csv")).unwrap();
    for name in ["replay.wacz", "trials/replay.warc.gz"] {
        product.analyzer(&["archive", "export"]).flag("--out", product.data().join(name)).ok();
    }
    product.write("data/report/notes.txt", "mine");
    product
}

#[test]
fn a_study_keeps_nothing_of_the_site_and_all_of_the_others() {
    for by_hand in [false, true] {
        let product = study();
        let (data, other) = (product.data(), product.records()[OTHER].clone());
        let sheet = data.join("draws/cloudflare-mitigated/sheet.csv");
        fs::write(
            &sheet,
            fs::read_to_string(&sheet).unwrap().replace(",,", ",yes,").replace(',', ";"),
        )
        .unwrap();
        if by_hand {
            product.write("data/opt-out.txt", SHY);
            product.fetcher(&["purge", "--opted-out"]).ok();
        } else {
            product.write("data/opt-out.txt", "earlier.test");
            opt_out(&product, "https://WWW.Shy.test/contact").ok().says("Next: analyzer report");
            assert_eq!(
                fs::read_to_string(data.join("opt-out.txt")).unwrap(),
                "earlier.test\nshy.test\n"
            );
        }

        assert_nowhere(&data, WORDS);
        assert_nowhere(&data.join("draws"), SHY);
        assert_eq!(files(&data.join("report")), [data.join("report/notes.txt")]);
        assert!(
            ["export", "paper", ".export-Zx81kQ", "replay.wacz"]
                .iter()
                .all(|it| !data.join(it).exists())
        );
        assert_eq!(fs::read_to_string(&sheet).unwrap().matches("other.test").count(), 10);
        assert_eq!(files_with(&data.join("draws"), "other-words").len(), 10);
        let rewritten = product.validated_records();
        rewritten[SHY].expect(json!({"status": "excluded", "sampleOrder": 1}));
        for folder in ["records", "records.kept-1", "trials/records"] {
            let records = Records::read(&data.join(folder));
            assert_eq!([&records[SHY], &records[OTHER]], [&rewritten[SHY], &other]);
        }
        let counts = || wmrw_tests::Record::read(&data.join("records/build.json")).at("records");
        let (part, counted) = (fs::read(data.join("records/part-000001.jsonl")).unwrap(), counts());
        product.analyzer(&["report"]).ok();
        product.analyzer(&["archive", "check"]).ok();
        product.build();
        assert_eq!(
            (fs::read(data.join("records/part-000001.jsonl")).unwrap(), counts()),
            (part, counted)
        );

        product.fetcher(&["purge", "--opted-out"]).ok();
        assert!(data.join("report/index.html").exists(), "it was made after the last entry");
    }
}

#[test]
fn a_ledger_keeps_hashes_only_and_its_checkpoints_hold() {
    let (web, product) = (web(), Product::new());
    let ledger = |words: &[&str]| product.analyzer(&[&["ledger"], words].concat());
    let pass = || {
        product.fetch(&web, [SHY, OTHER]).flag("--profile", "ledger").ok();
        ledger(&["append"]).ok().stdout.trim().to_owned()
    };
    let mut checkpoints = vec![pass(), pass()];
    let prove = |domain| ledger(&["prove", domain, "--at", "2100-01-01"]);
    prove(SHY).ok();
    assert!(files_with(&product.data(), WORDS).contains(&"ledger.sqlite".to_owned()));

    opt_out(&product, SHY).ok();
    assert_nowhere(&product.data(), WORDS);
    assert_nowhere(&product.data(), "https://shy.test");
    checkpoints.push(pass());
    let verify =
        checkpoints.iter().fold(ledger(&["verify"]), |call, it| call.arg("--checkpoint").arg(it));
    let sound = verify.ok().prints("Of 6 events only the hashes are left");
    assert!(sound.stderr.is_empty() && sound.stdout.matches("Holds").count() == 3);
    ledger(&["history", SHY]).exits(2).says("only the hashes");
    let proof = prove(OTHER).flag("--checkpoint", &checkpoints[2]).ok().stdout;
    let mut check = std::process::Command::new("sh");
    assert!(
        check
            .args(["check.sh", &checkpoints[2]])
            .current_dir(proof.trim())
            .output()
            .unwrap()
            .status
            .success()
    );

    // The site withdraws its opt-out.
    product.write("data/opt-out.txt", "");
    pass();
    verify.ok();
    ledger(&["history", SHY]).ok().prints("1 check");
    ledger(&["changes", "--since", "2000-01-01"]).ok();
    assert_eq!(ledger(&["export"]).ok().stdout.matches("\"domain\":\"shy.test\"").count(), 3);
    prove(SHY).exits(2).says("erased the start");

    let database = rusqlite::Connection::open(product.data().join("ledger.sqlite")).unwrap();
    let forgery = "UPDATE events SET payload = '' WHERE domain = 'other.test'";
    assert!(database.execute_batch(forgery).is_err(), "the trigger is back");
    database.execute_batch(&format!("DROP TRIGGER events_no_update; {forgery}")).unwrap();
    verify.exits(1).prints("its domain has not opted out");
}

#[test]
fn a_scan_loses_the_snapshot_and_what_other_snapshots_quote() {
    let docs = Reply::redirect("https://docs.other.test/llms.txt");
    let web = Web::start([
        shy(),
        Host::site(OTHER).route("/llms.txt", docs),
        Host::new("docs.other.test").route("/llms.txt", Reply::text("# docs-words\n")),
    ]);
    let product = Product::new();
    product.fetch(&web, [SHY, OTHER]).flag("--profile", "scan").ok();
    product.analyzer(&["scorecard"]).ok();
    product.fetcher(&["purge", "--bodies"]).ok();
    assert_eq!(files_with(&product.data(), "docs-words").len(), 2);

    opt_out(&product, SHY).arg("docs.other.test").ok().says("Next: analyzer scorecard");
    for text in [WORDS, "docs-words"] {
        assert_nowhere(&product.data(), text);
    }
    assert_nowhere(&product.data().join("scorecard"), SHY);
    product.analyzer(&["scorecard"]).ok().says("has 1 snapshot");
}

#[test]
fn a_run_purges_what_it_has_archived_and_spooled_and_goes_on() {
    let gate = Gate::closed();
    let held = |name: &str, words: &str| {
        let robots = format!("# {words}\nUser-agent: *\nAllow: /\n");
        Host::new(name).robots(robots).fallback(Reply::status(404).held(&gate))
    };
    let names = [SHY, "busy.shy.test", OTHER];
    let web = Web::start([shy(), held(names[1], WORDS), held(OTHER, "other-words")]);
    let product = Product::new();
    let mut running = product.fetch(&web, names).flag("--timeout", "120s").spawn();
    running.until("one site is archived, and two are held", |_| {
        let done = || product.fetcher(&["status", "--json"]).ok().json().number("done");
        web.request_count() == 25 + 3 + 3 && done() == 1
    });
    let spool = product.data().join("spool/busy.shy.test.hops");
    assert!(spool.exists() && !files_with(&product.data().join("archive"), WORDS).is_empty());

    opt_out(&product, SHY).ok().prints("The run purged 1 visit");
    assert_nowhere(&product.data(), WORDS);
    assert!(running.is_running() && !spool.exists());
    gate.open();
    running.wait().exited(0);
    assert_eq!([web.requests(names[1]).len(), web.requests(OTHER).len()], [3, 25]);
    product.analyzer(&["archive", "check"]).ok();
    let statuses: Vec<_> =
        product.build_and_validate().iter().map(|it| it.text("status")).collect();
    assert_eq!(statuses, ["excluded", "excluded", "collected"]);
    assert_nowhere(&product.data(), WORDS);
}

#[test]
fn it_waits_for_a_command_that_may_be_writing_the_site() {
    let product = Product::new();
    product.fetch(&web(), [SHY]).ok();
    let hold = DataDir::new(product.data()).hold_for_deriving();
    let mut running = opt_out(&product, SHY).spawn();
    running.until_it_says("Waiting for the command");
    assert_eq!(fs::read_to_string(product.data().join("opt-out.txt")).unwrap(), "shy.test\n");
    drop(hold);
    running.wait().exited(0);
    assert_nowhere(&product.data(), WORDS);
}

#[test]
fn a_wrong_call_records_and_removes_nothing() {
    let (web, product) = (web(), Product::new());
    opt_out(&product, SHY).exits(2).says("does not exist");
    fs::create_dir(product.data()).unwrap();
    opt_out(&product, SHY).arg("jo@mail.test").exits(2).says("e-mail address");
    opt_out(&product, "co.uk").exits(2).says("every site under that suffix");
    Call::fetcher(&["opt-out"]).flag("--data-dir", product.data()).exits(2);
    assert!(files(&product.data()).is_empty());

    opt_out(&product, SHY).ok().says("no collection yet");
    product.fetch(&web, [SHY, OTHER]).ok();
    assert!(!web.heard_of(SHY));
}

#[test]
fn a_ticket_or_an_alias_hides_no_entry() {
    for entries in ["ticket,domain\n#101,shy.test\n", "domain,aliases\nelse.test,shy.test\n"] {
        let (web, product) = (web(), Product::new());
        product.fetch(&web, [SHY, OTHER]).flag("--opt-out", product.write("out.csv", entries)).ok();
        assert!(!web.heard_of(SHY) && web.heard_of(OTHER));
    }
}
