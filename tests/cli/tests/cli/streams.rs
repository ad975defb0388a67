use std::io::Read;

use rustix::pty;
use wmrw_tests::{Call, Host, Product, Web};

use crate::{call, commands, full_name};

#[test]
fn a_closed_pipe_is_no_error_for_any_command() {
    let web = Web::start([Host::site("a.test").robots("User-agent: *\nAllow: /\n")]);
    let product = Product::new();
    product.write("ranks.csv", "1,a.test\n");
    product.write("robots.txt", "User-agent: *\nAllow: /\n");
    let root = product.path("");
    let in_scratch = ["sh", "-c", "cd \"$0\" && exec \"$@\"", root.to_str().unwrap()];
    let run = "fetcher run --contact https://lab.test/crawler --gap 0ms";
    // That host is no authority.
    let stamp = "fetcher timestamp --data-dir ledger --tsa https://a.test/tsr";
    let lines = format!(
        "fetcher sample ranks.csv --data-dir shard --strata S1:1-1:all
        {run} --data-dir shard --dry-run
        {run} --data-dir shard --shard 0/1
        fetcher merge shard --data-dir study
        fetcher status --data-dir study
        fetcher status --data-dir study --json
        fetcher policy --contact https://lab.test/crawler
        fetcher opt-out shy.test --data-dir study
        fetcher purge --opted-out --data-dir study
        fetcher completions bash
        fetcher man --out man
        analyzer build --data-dir study
        analyzer archive check --data-dir study
        analyzer archive export --data-dir study --out study.wacz
        fetcher import study.wacz --data-dir imported
        fetcher history ranks.csv --data-dir past --contact https://lab.test/ --from wayback --waves 2024 --dry-run
        analyzer report --data-dir study
        analyzer export --data-dir study
        analyzer diff study/records study/records
        analyzer compare study study --json
        analyzer trend study imported --out trend
        analyzer deposit study imported --out deposit
        analyzer explain a.test --data-dir study
        analyzer show a.test robots-txt --data-dir study
        analyzer draw cloudflare-mitigated --data-dir study
        analyzer agents --data-dir study
        analyzer codebook
        analyzer schema codebook
        analyzer robots robots.txt
        analyzer allowed / --robots robots.txt --agent GPTBot
        analyzer census /dev/null
        analyzer completions zsh
        analyzer man --out man
        {run} ranks.csv --profile ledger --data-dir ledger
        analyzer ledger append --data-dir ledger
        {stamp}
        analyzer ledger verify --data-dir ledger
        analyzer ledger export --data-dir ledger
        analyzer ledger history a.test --data-dir ledger
        analyzer ledger at a.test 2999-01-01 --token GPTBot --data-dir ledger
        analyzer ledger gaps --data-dir ledger
        analyzer ledger site --out pages --data-dir ledger
        analyzer ledger changes --since 2000-01-01 --data-dir ledger
        analyzer ledger prove a.test --at 2999-01-01 --data-dir ledger
        {run} ranks.csv --profile scan --data-dir scan
        analyzer scorecard --data-dir scan"
    );
    for line in lines.lines().map(str::trim) {
        let flags = web.flags().into_iter().filter(|_| line.starts_with(run) || line == stamp);
        let call = flags.fold(call(line), |call, (flag, value)| call.flag(flag, value));
        call.unheard().under(in_scratch).exits((line == stamp).into());
    }
    for command in commands() {
        let name = full_name(&command);
        assert!(lines.contains(name), "add a call of `{name}` to this test");
        call(name).arg("--help").unheard().ok();
        call(name).arg("--no-such-flag").unheard().exits(2);
    }
    call("analyzer build --data-dir nowhere").unheard().under(in_scratch).exits(2);
}

#[test]
#[cfg(target_os = "linux")]
fn results_that_cannot_be_written_are_an_error() {
    for line in ["analyzer codebook", "analyzer schema codebook", "fetcher completions bash"] {
        let on_a_full_disk = call(line).under(["sh", "-c", "exec \"$@\" >/dev/full", "sh"]);
        on_a_full_disk.exits(2).says("cannot write standard output");
    }
}

#[test]
fn a_suggested_command_can_be_pasted() {
    let product = Product::new();
    let dir = product.path("Ann's data");
    let web = Web::start([Host::site("a.test")]);
    let next = |text: String| call(text.rsplit_once("Next: ").unwrap().1);
    let build = next(product.fetch(&web, ["a.test"]).flag("--data-dir", &dir).ok().stderr);
    next(build.ok().stdout).ok();
    assert!(dir.join("report/index.html").exists());
}

/// What `call` shows on a terminal, where it ends with `code`.
fn on_a_terminal(call: Call, variables: &str, code: i32) -> String {
    let terminal = pty::openpt(pty::OpenptFlags::RDWR | pty::OpenptFlags::NOCTTY).unwrap();
    pty::unlockpt(&terminal).unwrap();
    let name = pty::ptsname(&terminal, Vec::new()).unwrap().into_string().unwrap();
    let shown = std::thread::spawn(move || {
        let mut shown = Vec::new();
        // Reading ends in an error once the other side is closed.
        let _ = std::fs::File::from(terminal).read_to_end(&mut shown);
        String::from_utf8(shown).unwrap()
    });
    let script = format!(r#"exec <>{name} >&0 2>&0; stty cols 100; exec "$@""#);
    let call = call.under(["env"].into_iter().chain(variables.split(' ')));
    call.under(["sh", "-c", &script, "sh"]).exits(code);
    shown.join().unwrap()
}

#[test]
fn colour_and_bars_follow_the_terminal_and_no_color() {
    let web = Web::start([Host::site("a.test")]);
    for (variables, styled) in [
        ("TERM=xterm", true),
        ("TERM=xterm NO_COLOR=", true),
        ("TERM=xterm CI=true", true),
        ("TERM=xterm NO_COLOR=1", false),
        ("TERM=dumb", false),
        ("TERM=dumb CI=true", false),
        ("TERM=dumb CLICOLOR=1", false),
        ("CI=true", false),
    ] {
        let product = Product::new();
        for (call, code, text) in [
            (call("analyzer --help"), 0, "Usage:"),
            (call("fetcher run --no-such-flag"), 2, "unexpected argument"),
            (product.fetch(&web, ["a.test"]).flag("--gap", "20ms"), 0, "Next:"),
        ] {
            let shown = on_a_terminal(call, variables, code);
            assert!(shown.contains(text), "{shown}");
            assert_eq!(shown.contains('\x1b'), styled, "{variables}:\n{shown}");
        }
    }
    let product = Product::new();
    for call in [call("analyzer --help"), product.fetch(&web, ["a.test"])] {
        let piped = call.env("TERM", "xterm").env("CI", "true").ok();
        assert!(!(piped.stdout + &piped.stderr).contains(['\x1b', '\r']));
    }
}
