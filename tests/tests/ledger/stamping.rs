//! Stamps, and visits under a false clock. `make test-ledger` runs those that need other programs.

use std::fs;

use wmrw_shared::base::time::Time;
use wmrw_tests::web::{StampingAuthority, days_from_now};
use wmrw_tests::{Address, Call, Gate, Host, Product, Reply, Web, assert_has};

use crate::{NO_GPTBOT, OPEN, check, ledger, pass, tagged, visit};

fn stamp(product: &Product, web: &Web) -> Call {
    let call =
        product.fetcher(&["timestamp", "--gap", "10ms"]).flag("--tsa", StampingAuthority::URL);
    call.on(web)
}

fn stamps(product: &Product) -> Vec<std::path::PathBuf> {
    let files = fs::read_dir(product.data().join("checkpoints")).unwrap();
    let mut stamps = Vec::from_iter(files.map(|it| it.unwrap().path()));
    stamps.retain(|path| path.extension().unwrap() == "tsr");
    stamps.sort();
    stamps
}

#[test]
fn no_stamp_is_asked_for_while_an_answer_is_outside_the_ledger() {
    let (web, product) = (Web::start([tagged("a.test", OPEN)]), Product::new());
    stamp(&product, &web).exits(2).says("has no ledger");
    pass(&product, &web, &["a.test"]);
    visit(&product, &web, &["a.test"]);
    stamp(&product, &web).exits(2).says("lacks the visit to a.test").says("ledger append");
    ledger(&product, &["append"]).ok();
    let ahead = product.write(&format!("data/checkpoints/000000009-{}.txt", "0".repeat(64)), "");
    stamp(&product, &web).exits(2).says("does not end at the last checkpoint");
    fs::remove_file(ahead).unwrap();

    let gate = Gate::closed();
    web.put(tagged("a.test", OPEN).route("/llms.txt", Reply::status(404).held(&gate)));
    let mut run = product.fetch(&web, ["a.test"]).flag("--profile", "ledger").spawn();
    run.until("llms.txt was asked for", |_| web.requests("a.test").len() == 6);
    stamp(&product, &web).exits(2).says("another fetcher");
    run.kill();
    gate.open();
    stamp(&product, &web).exits(2).says("a.test was cut off");
    assert!(!web.heard_of("tsa.example"));
}

#[test]
fn what_is_no_stamp_is_not_kept() {
    let (web, product) = (Web::start([tagged("a.test", OPEN)]), Product::new());
    let checkpoint = pass(&product, &web, &["a.test"]);
    let of_another = include_bytes!("../../../shared/src/store/ledger/stamp/granted.tsr");
    for (reply, requests, cause) in [
        (Reply::status(429), 1, "status 429"),
        (Reply::redirect("https://a.test/tsr?key=1"), 1, "redirects to https://a.test/tsr;"),
        (Reply::html("<html>"), 1, "no RFC 3161 reply"),
        (Reply::text(vec![0; 2 << 20]), 1, "over 1 MiB"),
        (Reply::text(of_another), 1, "other than this checkpoint"),
        (Reply::hang_up(), 2, "tsa.example: "),
    ] {
        let before = web.requests("tsa.example").len();
        web.put(Host::new("tsa.example").fallback(reply));
        stamp(&product, &web).exits(1).says(cause);
        assert_eq!(web.requests("tsa.example").len() - before, requests, "{cause}");
    }
    let sent = &web.requests("tsa.example")[0].body;
    assert_has(&data_encoding::HEXLOWER.encode(sent), &[&checkpoint]);
    web.put(Host::new("guarded.test").at([Address::Guarded]));
    stamp(&product, &web).flag("--tsa", "https://guarded.test/").exits(1).says("no public address");
    stamp(&product, &web).flag("--tsa", "https://me:pw@tsa.example/").exits(2);
    assert!(stamps(&product).is_empty() && web.requests("guarded.test").is_empty());
}

/// A ledger whose days lie in the past.
struct Story {
    web: Web,
    product: Product,
    authority: StampingAuthority,
}

impl Story {
    fn new() -> Self {
        let authority = StampingAuthority::start();
        Self { web: Web::start([authority.host()]), product: Product::new(), authority }
    }

    /// Visits with the clock at `day`, appends, and returns the checkpoint.
    fn pass(&self, day: i32, robots: &'static str) -> String {
        self.web.put(tagged("a.test", robots));
        let run = self.product.fetch(&self.web, ["a.test"]).flag("--profile", "ledger");
        run.under(days_from_now(day)).ok();
        self.ledger(&["append"]).ok().stdout.trim().to_owned()
    }

    fn stamp(&self, day: i32) {
        self.authority.set_day(day);
        stamp(&self.product, &self.web).under(days_from_now(day)).ok();
    }

    fn ledger(&self, words: &[&str]) -> Call {
        ledger(&self.product, words)
    }

    /// What `check.sh` says of the proof for an hour after `day`.
    fn proved(&self, day: i32, checkpoint: &str) -> Result<String, String> {
        let (out, root) = (self.product.path(format!("proof{day}")), self.authority.root());
        self.ledger(&["prove", "a.test", "--at", &after(day)]).flag("--out", &out).ok();
        check(&out, &[checkpoint, "-CAfile", root.to_str().unwrap()])
    }
}

fn after(day: i32) -> String {
    let offset = jiff::SignedDuration::from_hours(i64::from(day) * 24 + 1);
    Time::from(Time::now().timestamp() + offset).to_string()
}

#[test]
#[ignore = "needs openssl and faketime"]
fn a_proof_leads_to_the_earliest_stamp_and_openssl_checks_it() {
    let story = Story::new();
    story.pass(-9, OPEN);
    let [second, third] = [(-8, OPEN), (-7, NO_GPTBOT)].map(|(day, robots)| {
        let checkpoint = story.pass(day, robots);
        story.stamp(day);
        checkpoint
    });
    stamp(&story.product, &story.web).ok().says("had been stamped");
    assert_eq!(story.web.requests("tsa.example").len(), 2);
    let verify = story.ledger(&["verify"]);
    verify.ok().prints("3 checkpoints, 2 stamps").prints("by tsa.example");
    assert_has(&story.proved(-9, &second).unwrap(), &[&after(-9)[..10], "they existed by"]);
    assert_has(&story.proved(-7, &third).unwrap(), &["GPTBot: disallowed"]);

    let (proof, stranger) = (story.product.path("proof-9"), StampingAuthority::start());
    assert!(check(&proof, &[&second, "-CAfile", stranger.root().to_str().unwrap()]).is_err());
    assert_has(&check(&proof, &[&second]).unwrap(), &["NOT checked"]);
    let [earlier, later] = stamps(&story.product).try_into().unwrap();
    // The status before the token is not signed.
    let (reply, words) = (fs::read(&earlier).unwrap(), b"\nTime stamp: Jan  2 02:00:00 2020 GMT");
    let n = words.len() as u8;
    let status = [&[0x30, n + 7, 2, 1, 0, 0x30, n + 2, 0x0c, n][..], words].concat();
    let length = (status.len() + reply.len() - 9) as u16;
    let forged = [&reply[..2], &length.to_be_bytes(), &status, &reply[9..]].concat();
    fs::write(proof.join("checkpoint.tsr"), forged).unwrap();
    let said = check(&proof, &[&second, "-CAfile", story.authority.root().to_str().unwrap()]);
    assert!(!said.unwrap().contains("2020 GMT"));
    fs::copy(&later, proof.join("checkpoint.tsr")).unwrap();
    assert_has(&check(&proof, &[&second]).unwrap_err(), &["checkpoint.tsr"]);

    let mut reply = fs::read(&earlier).unwrap();
    let year = reply.windows(4).position(|it| it == b"\x18\x0f20").unwrap();
    reply[year + 4] = b'0';
    fs::write(&earlier, reply).unwrap();
    verify.exits(1).prints("signature does not hold");
    fs::copy(&later, &earlier).unwrap();
    verify.exits(1).prints("other than this checkpoint");
    story.ledger(&["changes", "--since", "2000-01-01"]).exits(1).prints("GPTBot");
}

#[test]
#[ignore = "needs openssl and faketime"]
fn a_visit_with_the_clock_set_back_is_flagged_and_gives_no_verdict() {
    // Before the last visit, and between that and its stamp.
    for (day, finding) in [(-7, "it runs backwards"), (-4, "does not cover it")] {
        let story = Story::new();
        let first = story.pass(-9, OPEN);
        story.stamp(-9);
        let second = story.pass(-5, OPEN);
        story.stamp(-2);
        story.pass(day, NO_GPTBOT);
        let verify = story.ledger(&["verify"]);
        verify.exits(1).prints("Not sound: event 7 (").prints(finding).prints("--excuse 9");
        verify.clone().flag("--excuse", "8").exits(1).prints("event 9 (");
        verify.flag("--excuse", "9").ok().prints("false times of 3 events");
        let at = story.ledger(&["at", "a.test", &after(day), "--token", "GPTBot"]);
        at.ok().prints("GPTBot: allowed").prints("Left out for false times: event 7");
        let said = story.proved(day, if day < -5 { &first } else { &second }).unwrap();
        assert!(!said.contains("disallowed"), "{said}");
        let changes = story.ledger(&["changes", "--after", &second]);
        changes.exits(1).prints("GPTBot: allowed → disallowed").prints("cannot be believed");
    }
}

#[test]
#[ignore = "needs openssl and faketime"]
fn a_false_time_stays_out_of_a_proof_whose_checkpoint_covers_it() {
    let story = Story::new();
    story.pass(-9, OPEN);
    story.pass(-5, OPEN);
    let checkpoint = story.pass(-7, NO_GPTBOT);
    story.stamp(-3);
    let said = story.proved(-7, &checkpoint).unwrap();
    assert!(said.contains("false times: 3") && !said.contains("disallowed"), "{said}");

    let checkpoint = story.pass(-4, NO_GPTBOT);
    let prove = story.ledger(&["prove", "a.test", "--at", &after(-4), "--checkpoint", &checkpoint]);
    prove.exits(1).says("false time");
}

#[test]
#[ignore = "needs openssl and faketime"]
fn a_visit_with_the_clock_set_forward_is_flagged_by_its_stamp() {
    let story = Story::new();
    let ahead = story.pass(3, OPEN);
    stamp(&story.product, &story.web).under(days_from_now(3)).ok().says("this machine's clock");
    story.ledger(&["verify"]).exits(1).prints("covers it already");

    // With the stamp out of sight a proof is written, and the stamp then refutes it.
    let (path, aside) = (&stamps(&story.product)[0], story.product.path("aside"));
    fs::rename(path, &aside).unwrap();
    story.proved(3, &ahead).unwrap_err();
    let (proof, root) = (story.product.path("proof3"), story.authority.root());
    fs::copy(&aside, proof.join("checkpoint.tsr")).unwrap();
    assert_has(
        &check(&proof, &[&ahead, "-CAfile", root.to_str().unwrap()]).unwrap_err(),
        &["is false"],
    );
    fs::rename(&aside, path).unwrap();

    // Once the clock is mended, the ledger is of use again.
    let mended = story.pass(0, NO_GPTBOT);
    story.stamp(0);
    story.ledger(&["verify", "--excuse", "3"]).ok();
    assert_has(&story.proved(4, &mended).unwrap(), &["GPTBot: disallowed", "false times: 3"]);
}

#[test]
#[ignore = "needs openssl and faketime"]
fn a_replayed_reply_is_refused() {
    let story = Story::new();
    story.pass(0, OPEN);
    story.stamp(0);
    let path = &stamps(&story.product)[0];
    story.web.put(Host::new("tsa.example").fallback(Reply::text(fs::read(path).unwrap())));
    fs::remove_file(path).unwrap();
    stamp(&story.product, &story.web).exits(1).says("nonce differs");
}
