//! Appending, and what `verify` catches.

use std::fs;

use rusqlite::Connection;
use wmrw_shared::base::hash::sha256_hex;
use wmrw_shared::store::archive::for_each_entry;
use wmrw_shared::store::data_dir::DataDir;
use wmrw_tests::{Call, Gate, Host, Product, Record, Reply, Web, assert_has, json};

use crate::{NO_GPTBOT, OPEN, chain, copy_folder, export, ledger, pass, tagged, visit};

const UNGUARD: &str =
    "DROP TRIGGER events_no_update; DROP TRIGGER events_no_delete; DROP TRIGGER events_no_replace;";

/// Nine events: robots.txt is 1, 4 and 7. With the checkpoint of each pass.
fn three_passes() -> (Product, [String; 3]) {
    let (web, product) = (Web::start([]), Product::new());
    let checkpoints = [OPEN, OPEN, NO_GPTBOT].map(|robots| {
        web.put(tagged("a.test", robots));
        pass(&product, &web, &["a.test"])
    });
    (product, checkpoints)
}

fn database(product: &Product) -> Connection {
    Connection::open(product.data().join("ledger.sqlite")).unwrap()
}

fn copy(product: &Product) -> Product {
    let copy = Product::new();
    copy_folder(&product.data(), &copy.data());
    copy
}

fn tampered(product: &Product, sql: &str) -> Product {
    let copy = copy(product);
    database(&copy).execute_batch(&format!("{UNGUARD} {sql}")).unwrap();
    copy
}

#[test]
fn the_table_is_append_only() {
    let (product, _) = three_passes();
    let rest = "batch, visit, domain, signal, 'forged', prev_hash, chain_hash, seal";
    for sql in [
        "UPDATE events SET payload = 'forged'".to_owned(),
        "UPDATE OR REPLACE events SET id = 1 WHERE id = 2".to_owned(),
        "DELETE FROM events".to_owned(),
        format!("INSERT OR REPLACE INTO events SELECT id, {rest} FROM events WHERE id = 9"),
        format!("REPLACE INTO events SELECT 1, {rest} FROM events WHERE id = 2"),
    ] {
        let error = database(&product).execute(&sql, []).unwrap_err();
        assert_has(&error.to_string(), &["append-only"]);
    }
    ledger(&product, &["verify"]).ok().prints("9 events in 3 chains, 2 artifacts");
}

#[test]
fn verify_names_the_first_edited_removed_or_reordered_event() {
    let (product, _) = three_passes();
    let swap = |a, b| {
        format!(
            "UPDATE events SET id = 0 WHERE id = {a}; UPDATE events SET id = {a} WHERE id = {b};
             UPDATE events SET id = {b} WHERE id = 0"
        )
    };
    let edit = "UPDATE events SET payload = replace(payload, 'allowed', 'denied') WHERE id > 3";
    for (sql, event, cause) in [
        (edit, 4, "edited"),
        ("UPDATE events SET visit = 'then' WHERE id = 2", 2, "edited"),
        ("DELETE FROM events WHERE id = 4", 5, "event 4 should stand here"),
        ("DELETE FROM events WHERE id = 1; UPDATE events SET id = id - 1", 1, "moved"),
        (&swap(4, 7), 4, "reordered"),
        (&swap(4, 5), 4, "moved"),
    ] {
        let product = tampered(&product, sql);
        let finding = ledger(&product, &["verify"]).exits(1).stdout;
        assert_has(&finding, &[&format!("event {event} (a.test, ")]);
        assert_has(&finding, &[cause]);
        assert_eq!(ledger(&product, &["append"]).exits(1).says("nothing was appended").stdout, "");
    }
    fs::write(product.data().join("ledger.sqlite"), [7; 4096]).unwrap();
    ledger(&product, &["verify"]).exits(1);
}

#[test]
fn verify_catches_a_changed_or_missing_artifact() {
    let (product, _) = three_passes();
    let artifact = product.data().join("artifacts").join(sha256_hex(NO_GPTBOT.as_bytes()));
    fs::write(&artifact, OPEN).unwrap();
    let finding = ledger(&product, &["verify"]).exits(1).stdout;
    assert_has(&finding, &["event 7 ("]);
    assert_has(&finding, &["has changed"]);
    fs::remove_file(&artifact).unwrap();
    ledger(&product, &["verify"]).exits(1).prints("is missing");
    ledger(&product, &["append"]).ok().says("restored 1 lost artifact");
    fs::remove_dir_all(product.data().join("artifacts")).unwrap();
    ledger(&product, &["append"]).ok().says("restored 2 lost artifacts");
    ledger(&product, &["verify"]).ok();
    for lost in [&artifact, &product.archive_files()[2]] {
        fs::remove_file(lost).unwrap();
    }
    ledger(&product, &["append"]).exits(1).says("is lost, from the archive too");
}

#[test]
fn verify_catches_a_changed_or_missing_archive() {
    let (product, _) = three_passes();
    let bytes = fs::read(&product.archive_files()[1]).unwrap();
    for at in [20, bytes.len() / 2, bytes.len() - 1] {
        let (product, mut bytes) = (copy(&product), bytes.clone());
        bytes[at] ^= 1;
        fs::write(&product.archive_files()[1], bytes).unwrap();
        ledger(&product, &["verify"]).exits(1).prints("the archive is damaged");
    }
    fs::remove_dir_all(product.data().join("archive")).unwrap();
    ledger(&product, &["verify"]).exits(1).prints("the file is missing");
    fs::remove_file(product.data().join("run-manifest.json")).unwrap();
    ledger(&product, &["verify"]).exits(1).prints("does not have its visit");
}

/// As a forger would who knows the format: every hash is made anew, and the checkpoints are dropped.
fn forged(product: &Product, sql: &str) -> Product {
    let product = tampered(product, sql);
    fs::remove_dir_all(product.data().join("checkpoints")).unwrap();
    let (database, mut heads) = (database(&product), std::collections::HashMap::new());
    let count = database.query_row("SELECT max(id) FROM events", [], |row| row.get(0)).unwrap();
    for id in 1..=count {
        let sql = "SELECT batch || char(10) || visit || char(10) || domain, signal, payload
                   FROM events WHERE id = ?";
        let (columns, signal, payload): (String, String, String) =
            database.query_row::<_, [i64; 1], _>(sql, [id], |row| row.try_into()).unwrap();
        let previous = heads.remove(&signal).unwrap_or("0".repeat(64));
        let hash = sha256_hex(format!("{previous}\n{payload}").as_bytes());
        let seal = sha256_hex(format!("{id}\n{columns}\n{signal}\n{hash}").as_bytes());
        let sql = "UPDATE events SET prev_hash = ?, chain_hash = ?, seal = ? WHERE id = ?";
        database.execute(sql, (previous, &hash, seal, id)).unwrap();
        heads.insert(signal, hash);
    }
    product
}

#[test]
fn verify_holds_each_event_to_its_visit() {
    let (product, _) = three_passes();
    ledger(&forged(&product, ""), &["verify"]).ok();
    let swap = "CREATE TEMP TABLE old AS SELECT id, visit FROM events;
        UPDATE events SET visit = (SELECT visit FROM old WHERE old.id = 10 - events.id)";
    let edit = |from: &str, to: &str| {
        format!("UPDATE events SET payload = replace(payload, '{from}', '{to}') WHERE id = 7")
    };
    let [open, closed] = [OPEN, NO_GPTBOT].map(|body| sha256_hex(body.as_bytes()));
    for (sql, cause) in [
        (swap, "its observedAt is not"),
        (&edit(&closed, &open), "its artifactSha256 is not"),
        (&edit("disallowed", "allowed"), "its parsed is not"),
        (&edit("\"observedAt\":\"2", "\"observedAt\":\"3"), "its observedAt is not"),
        (&edit("\"recordsSha256\":\"", "\"recordsSha256\":\"0"), "its recordsSha256 is not"),
        ("DELETE FROM events WHERE id = 9", "makes 3 events, and the ledger has 2"),
    ] {
        ledger(&forged(&product, sql), &["verify"]).exits(1).prints(cause);
    }
}

#[test]
fn an_event_names_the_hash_of_its_visit_as_it_is_in_the_archive() {
    let (product, _) = three_passes();
    let file = zstd::decode_all(fs::File::open(&product.archive_files()[0]).unwrap()).unwrap();
    let first = file.windows(28).position(|it| it == b"WARC/1.1\r\nWARC-Type: request").unwrap();
    let llms = chain(&export(&product), "a.test", "llms-txt");
    llms.expect(json!({"0.recordsSha256": sha256_hex(&file[first..])}));
}

#[test]
fn a_checkpoint_outlives_later_appends_and_shows_a_cut_tail() {
    let (product, checkpoints) = three_passes();
    let verify = |product: &Product, hash: &str| ledger(product, &["verify", "--checkpoint", hash]);
    for (checkpoint, events) in checkpoints.iter().zip([3, 6, 9]) {
        let said = verify(&product, &checkpoint.to_uppercase()).ok().stdout;
        assert_has(&said, &[&format!("covers the first {events} events")]);
    }
    for cut in ["id > 6", "id = 9"] {
        let product = tampered(&product, &format!("DELETE FROM events WHERE {cut}"));
        let said = ledger(&product, &["verify"]).exits(1).says("a trigger was dropped");
        said.prints("tail was cut off").prints(&checkpoints[2]);
        fs::remove_dir_all(product.data().join("checkpoints")).unwrap();
        verify(&product, &checkpoints[2]).exits(1).prints("tail was cut off");
    }
    let cut = tampered(&product, "DELETE FROM events WHERE id > 3");
    assert_eq!(ledger(&cut, &["append"]).ok().stdout.trim(), checkpoints[2]);
    let rewritten = forged(&product, "UPDATE events SET payload = payload || ' '");
    copy_folder(&product.data().join("checkpoints"), &rewritten.data().join("checkpoints"));
    ledger(&rewritten, &["append"]).exits(1).says("nothing was appended").says(&checkpoints[0]);
    let lost = tampered(&product, "DROP TABLE events");
    verify(&lost, &checkpoints[0]).exits(1).prints("lost its table");
    let file = lost.write("data/ledger.sqlite", "");
    verify(&lost, &checkpoints[0]).exits(1).prints("empty or missing");
    fs::remove_file(file).unwrap();
    verify(&lost, &checkpoints[0]).exits(1);
    verify(&Product::new(), &checkpoints[0]).exits(2).says("has no ledger");
    verify(&product, "abc").exits(2).says("64 hex digits");
}

#[test]
fn appending_can_be_repeated_and_a_lost_ledger_made_anew() {
    let (product, checkpoints) = three_passes();
    let events = export(&product);
    assert_eq!(ledger(&product, &["append"]).ok().says(" 0 events").stdout.trim(), checkpoints[2]);
    fs::write(product.data().join("ledger.sqlite"), "").unwrap();
    ledger(&product, &["verify"]).exits(1).prints("empty or missing");
    // That is also what a crash in the first append leaves.
    fs::remove_dir_all(product.data().join("checkpoints")).unwrap();
    ledger(&product, &["verify"]).exits(2).says("has no ledger");
    let appends = [(); 2].map(|()| ledger(&product, &["append"]).spawn());
    for append in appends {
        assert_eq!(append.wait().exited(0).stdout.trim(), checkpoints[2]);
    }
    assert_eq!(export(&product), events);
    ledger(&product, &["verify", "--checkpoint", &checkpoints[0]]).ok();
}

#[test]
fn an_append_during_a_run_keeps_the_order_and_its_checkpoint() {
    let gate = Gate::closed();
    let web = Web::start([
        Host::site("slow.test").route("/llms.txt", Reply::text("# Slow\n").held(&gate)),
        Host::site("fast.test"),
    ]);
    let product = Product::new();
    let mut run =
        product.fetch(&web, ["slow.test", "fast.test"]).flag("--profile", "ledger").spawn();
    run.until("the fast site was archived", |_| {
        let mut visits = 0;
        for_each_entry(&DataDir::new(product.data()), |_| visits += 1).is_ok() && visits == 1
    });
    let checkpoint = ledger(&product, &["append"]).ok().says("3 events").stdout;
    gate.open();
    run.wait().exited(0);
    ledger(&product, &["append"]).ok().says("3 events");
    let events = export(&product);
    let time = |line: &str| Record::parse(line.as_bytes()).text("payload.observedAt");
    assert!(events.lines().map(time).is_sorted(), "{events}");

    fs::remove_file(product.data().join("ledger.sqlite")).unwrap();
    ledger(&product, &["append"]).ok();
    let said = ledger(&product, &["verify", "--checkpoint", &checkpoint]).ok().stdout;
    assert_has(&said, &["covers the first 3 events"]);
    assert_eq!(export(&product), events);
}

#[test]
fn a_restored_visit_keeps_its_place_in_its_chain() {
    let (web, product) = (Web::start([]), Product::new());
    for robots in [OPEN, NO_GPTBOT] {
        web.put(Host::new("a.test").robots(robots));
        visit(&product, &web, &["a.test"]);
    }
    let (first, aside) = (&product.archive_files()[0], product.path("aside"));
    fs::rename(first, &aside).unwrap();
    ledger(&product, &["append"]).unheard().exits(1);
    fs::rename(&aside, first).unwrap();
    ledger(&product, &["append"]).ok().says("3 events");
    let bodies = [NO_GPTBOT, OPEN].map(|robots| sha256_hex(robots.as_bytes()));
    chain(&export(&product), "a.test", "robots-txt").expect(json!({"*.artifactSha256": bodies}));
    // Nothing tells it from one that was backdated.
    ledger(&product, &["verify"]).exits(1).prints("event 4 (").prints("runs backwards");
    ledger(&product, &["verify", "--excuse", "6"]).ok();
}

#[test]
fn closed_pipes_change_no_exit_code() {
    let (product, _) = three_passes();
    let prove = ["prove", "a.test", "--at", "2999-01-01"];
    for words in [&["append"][..], &["verify"], &["export"], &prove] {
        ledger(&product, words).unheard().ok();
    }
    ledger(&product, &["changes", "--since", "2000-01-01"]).unheard().exits(1);
    let broken = tampered(&product, "DELETE FROM events WHERE id = 4");
    for words in [&["append"][..], &["verify"], &prove] {
        ledger(&broken, words).unheard().exits(1);
    }
}

#[test]
fn a_transaction_that_crashed_leaves_no_trace() {
    let (product, checkpoints) = three_passes();
    let writer = database(&product);
    // With a small cache the pages spill, so the copy has a half-written file and a hot journal.
    let spill = "PRAGMA cache_size = 1; BEGIN; INSERT INTO events
        SELECT 10, 4, visit, domain, signal, hex(zeroblob(500000)), '', '', '' FROM events LIMIT 1";
    writer.execute_batch(spill).unwrap();
    let crashed = copy(&product);
    assert!(crashed.data().join("ledger.sqlite").metadata().unwrap().len() > 500_000);
    ledger(&crashed, &["verify"]).ok();
    assert_eq!(ledger(&crashed, &["append"]).ok().stdout.trim(), checkpoints[2]);
}

#[test]
fn an_append_that_fails_adds_nothing() {
    let (web, product) = (Web::start([tagged("a.test", OPEN)]), Product::new());
    pass(&product, &web, &["a.test"]);
    let before = export(&product);
    visit(&product, &web, &["a.test"]);
    let fault = "CREATE TRIGGER fault BEFORE INSERT ON events WHEN NEW.id = 6
                 BEGIN SELECT RAISE(FAIL, 'the disk is full'); END";
    database(&product).execute_batch(fault).unwrap();
    ledger(&product, &["append"]).exits(2).says("the disk is full");
    assert_eq!(export(&product), before);
    database(&product).execute_batch("DROP TRIGGER fault").unwrap();
    ledger(&product, &["append"]).ok().says("3 events");
}

#[test]
fn a_304_whose_original_is_lost_waits_for_it() {
    let (web, product) = (Web::start([tagged("a.test", OPEN)]), Product::new());
    visit(&product, &web, &["a.test"]);
    visit(&product, &web, &["a.test"]);
    let (first, aside) = (&product.archive_files()[0], product.path("aside"));
    fs::rename(first, &aside).unwrap();
    ledger(&product, &["append"]).exits(1).says("the archive has lost");
    assert_eq!(export(&product), "");
    fs::rename(&aside, first).unwrap();
    ledger(&product, &["append"]).ok().says("6 events");
}

#[test]
fn a_new_codebook_rewrites_nothing_and_is_no_change() {
    let (web, product) = (Web::start([Host::new("a.test").robots(NO_GPTBOT)]), Product::new());
    pass(&product, &web, &["a.test"]);
    let before = export(&product);
    let mut codebook = Call::analyzer(&["codebook"]).ok().json().0;
    let mut token = codebook["tokens"][0].clone();
    token["token"] = json!("NewBot");
    codebook["tokens"].as_array_mut().unwrap().push(token);
    visit(&product, &web, &["a.test"]);
    let file = product.write("codebook.json", codebook.to_string());
    ledger(&product, &["append"]).flag("--codebook", file).ok();
    let after = export(&product);
    assert!(after.starts_with(&before));
    let robots = chain(&after, "a.test", "robots-txt");
    robots.expect(json!({"*.parsed.verdicts.NewBot": ["allowed"], "#": 2}));
    assert_ne!(robots.text("0.parserVersion"), robots.text("1.parserVersion"));
    ledger(&product, &["changes", "--since", "2000-01-01"]).ok();
}

#[test]
fn another_profile_is_refused() {
    let (web, product) = (Web::start([Host::new("a.test")]), Product::new());
    ledger(&product, &["append"]).exits(2).says("fetcher run --profile ledger");
    let study = Product::new();
    study.fetch(&web, ["a.test"]).ok();
    ledger(&study, &["append"]).exits(2).says("holds a study, not a ledger").says("analyzer build");
    assert!(!study.data().join("ledger.sqlite").exists());
}

#[test]
#[cfg(debug_assertions)]
fn a_visit_on_which_the_analyzer_panics_waits_for_the_next_append() {
    let (names, product) = (["a.test", "b.test"], Product::new());
    visit(&product, &Web::start(names.map(|name| tagged(name, OPEN))), &names);
    let states = |domain| chain(&export(&product), domain, "robots-txt").at("*.state");
    let append = ledger(&product, &["append"]);
    append.clone().env("WMRW_PANIC_ON", "a.test").exits(1).says("the analyzer failed on a.test");
    assert_eq!(names.map(states), [json!([]), json!(["observed"])]);
    append.ok();
    assert_eq!(names.map(states), [json!(["observed"]), json!(["observed"])]);
    ledger(&product, &["verify"]).ok();
}
