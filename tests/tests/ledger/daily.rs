//! `deploy/ledger-daily.sh`: which alarm it raises, and that it loses none.

use std::fs;
use std::process::Command;

use wmrw_tests::harness::bin_dir;
use wmrw_tests::web::{StampingAuthority, days_from_now};
use wmrw_tests::{Product, Web, assert_has};

use crate::{NO_GPTBOT, OPEN, copy_folder, down, tagged};

const CHANGED: i32 = 4;
const UNVERIFIED: i32 = 8;
const FAILED: i32 = 16;
const CORRUPT: i32 = 32;

struct Job {
    web: Web,
    home: Product,
}

impl Job {
    fn new() -> Self {
        let job = Self { web: Web::start([tagged("a.test", OPEN)]), home: Product::new() };
        job.home.write("watched.txt", "a.test\n");
        job
    }

    /// Runs it under `settings`, which `env` reads. Returns its exit code and what it printed.
    fn run(&self, settings: &[&str]) -> (Option<i32>, String) {
        let flags = self.web.flags().map(|(flag, value)| format!("{flag} {value}")).join(" ");
        let path = format!("{}:{}", bin_dir().display(), std::env::var("PATH").unwrap());
        let mut command = Command::new("env");
        command.envs([("PATH", &*path), ("NETWORK_FLAGS", &flags), ("RUN_FLAGS", "--gap 10ms")]);
        command.envs([("CONTACT", "https://lab.test/crawler"), ("TSA", ""), ("NOTIFY", "")]);
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../deploy/ledger-daily.sh");
        let output =
            command.args(settings).args(["sh", script]).arg(self.home.path("")).output().unwrap();
        (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    }

    #[track_caller]
    fn raises(&self, settings: &[&str], code: i32, parts: &[&str]) {
        let (found, printed) = self.run(settings);
        assert_eq!((found, printed.is_empty()), (Some(code), code == 0), "{printed}");
        assert_has(&printed, parts);
    }
}

#[test]
fn a_change_is_raised_until_it_has_been_delivered() {
    let job = Job::new();
    job.raises(&[], 0, &[]);
    // The job dies after the visit, and the site changes back before the next.
    job.web.put(tagged("a.test", NO_GPTBOT));
    let run = job.home.fetch(&job.web, ["a.test"]).flag("--profile", "ledger");
    run.flag("--data-dir", job.home.path("daily"))
        .flag("--contact", "https://lab.test/crawler")
        .ok();
    job.web.put(tagged("a.test", OPEN));
    let both = ["CHANGED", "GPTBot: allowed → disallowed", "GPTBot: disallowed → allowed"];
    assert_eq!(job.run(&["NOTIFY=kill -9 $PPID"]).0, None);
    job.raises(&["NOTIFY=false"], CHANGED + FAILED, &both);
    job.raises(&["NOTIFY=cat > sent"], CHANGED, &both);
    for name in ["sent", "alarms.log"] {
        assert_has(&fs::read_to_string(job.home.path(name)).unwrap(), &both);
    }
    job.raises(&[], 0, &[]);
    job.raises(&["TSA=https://a.test/tsr"], FAILED, &["FAILED: the stamp", "status 404"]);
    let published = fs::read_to_string(job.home.path("daily-checkpoints.txt")).unwrap();
    assert_eq!(published.lines().count(), 4);
}

#[test]
fn a_rewritten_history_is_raised_every_day() {
    let (job, other) = (Job::new(), Job::new());
    [&job, &other].iter().for_each(|job| job.raises(&[], 0, &[]));
    let (daily, backup) = (job.home.path("daily"), job.home.path("backup"));
    fs::rename(&daily, &backup).unwrap();
    copy_folder(&other.home.path("daily"), &daily);
    for _ in 0..2 {
        job.raises(&[], CORRUPT + FAILED, &["CORRUPT", "does not reach the checkpoint"]);
    }
    fs::remove_dir_all(&daily).unwrap();
    fs::rename(&backup, &daily).unwrap();
    job.raises(&[], 0, &[]);

    // Damage keeps no change from being seen.
    let first = fs::read_dir(daily.join("checkpoints")).unwrap().next().unwrap().unwrap();
    fs::write(first.path(), "").unwrap();
    job.raises(&[], CORRUPT, &["has changed"]);
    job.web.put(tagged("a.test", NO_GPTBOT));
    job.raises(&[], CORRUPT + CHANGED, &["CORRUPT", "GPTBot"]);
}

#[test]
#[ignore = "needs openssl and faketime"]
fn a_site_that_is_unverified_for_days_is_raised() {
    let (job, authority) = (Job::new(), StampingAuthority::start());
    job.web.put(authority.host());
    let on = |day: i32, code, parts: &[&str]| {
        authority.set_day(day);
        let (tsa, clock) = (format!("TSA={}", StampingAuthority::URL), days_from_now(day));
        job.raises(
            &Vec::from_iter([&tsa].into_iter().chain(&clock).map(String::as_str)),
            code,
            parts,
        );
    };
    on(-9, 0, &[]);
    job.web.put(down("a.test"));
    on(-8, 0, &[]);
    on(-6, UNVERIFIED, &["UNVERIFIED", "a.test robots.txt has had no clear answer", "status 503"]);
    job.web.put(tagged("a.test", OPEN).fallback(wmrw_tests::Reply::status(403)));
    on(-5, UNVERIFIED, &["a.test llms.txt has had no clear answer"]);
    job.web.put(tagged("a.test", OPEN));
    on(-4, 0, &[]);
    let gaps = job.home.analyzer(&["ledger", "gaps"]).flag("--data-dir", job.home.path("daily"));
    gaps.exits(1).prints("it was last checked at");
    gaps.flag("--days", "5").ok();

    let noted = fs::read_to_string(job.home.path("daily-stamps.txt")).unwrap();
    fs::remove_file(job.home.path(&noted.lines().next().unwrap()[66..])).unwrap();
    on(-3, CORRUPT, &["a stamp of daily-stamps.txt is gone"]);
    authority.set_day(30);
    job.raises(&[&format!("TSA={}", StampingAuthority::URL)], CORRUPT + FAILED, &["the clocks"]);
}
