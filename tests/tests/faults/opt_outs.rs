//! Opt-outs that arrive during a run and after it.

use std::time::Duration;

use wmrw_tests::{Gate, Host, Product, Web, json};

use crate::{brief, held, names, statuses};

/// Ample time for the run, which looks at the file four times a second, to notice a change.
const REREAD: Duration = Duration::from_secs(2);

#[test]
fn an_entry_added_during_a_run_spares_a_waiting_site_and_stops_one_in_flight() {
    let (names, gate) = (names(3), Gate::closed());
    let web = Web::start([held(&names[0], &gate), brief(&names[1]), brief(&names[2])]);
    let product = Product::new();
    let mut running = product.fetch(&web, &names).flag("--concurrency", "1").spawn();
    running.until("the first site is in flight", |_| web.request_count() == 1);
    product.write("data/opt-out.txt", format!("{}\nWWW.{}\n", names[0], names[2]));
    std::thread::sleep(REREAD);
    gate.open();
    running.wait().exited(0);

    assert_eq!(web.requests(&names[0]).len(), 1);
    assert!(!web.heard_of(&names[2]));
    assert_eq!(statuses(&product.build_and_validate()), ["excluded", "collected", "excluded"]);
}

#[test]
fn an_entry_added_afterwards_excludes_the_site_at_the_next_build() {
    let names = names(2);
    let (web, product) = (Web::start(names.iter().map(Host::site)), Product::new());
    product.fetch(&web, &names).ok();
    let before = product.build();
    product.write("data/opt-out.txt", &names[0]);
    let after = product.build_and_validate();
    after[&names[0]].expect(json!({"status": "excluded", "rank": 1}));
    assert_eq!(after[&names[0]].get("requests"), None);
    assert_eq!(after[&names[1]], before[&names[1]]);
}

#[test]
fn an_opt_out_file_without_a_name_is_worth_a_warning() {
    let (web, product) = (Web::start([brief("a.test")]), Product::new());
    let file = product.write("export.txt", "\u{feff}\r\n");
    let call = product.fetch(&web, ["a.test"]).flag("--opt-out", file);
    call.ok().says("export.txt names no site");
}

#[test]
fn an_opt_out_given_once_holds_in_later_runs() {
    let names = names(3);
    let (web, product) = (Web::start(names.iter().map(brief)), Product::new());
    let run = product.fetch(&web, &names);
    run.clone().flag("--limit", "1").flag("--opt-out", product.write("asked.txt", &names[2])).ok();
    run.ok();
    assert!(!web.heard_of(&names[2]));
    assert_eq!(statuses(&product.build()), ["collected", "collected", "excluded"]);
}

#[test]
fn a_bad_line_does_not_hide_the_entry_saved_with_it() {
    let (names, gate) = (names(1), Gate::closed());
    let (web, product) = (Web::start([held(&names[0], &gate)]), Product::new());
    let mut running = product.fetch(&web, &names).spawn();
    running.until("the site is in flight", |_| web.request_count() == 1);
    product.write("data/opt-out.txt", format!("{}\nowner@other.test\n", names[0]));
    std::thread::sleep(REREAD);
    gate.open();
    running.wait();
    assert_eq!(web.request_count(), 1);
}

#[test]
fn a_host_that_opts_out_gets_none_of_the_redirects_that_are_waiting_for_it() {
    let (names, gate) = (names(4), Gate::closed());
    let hosts = names.iter().map(|name| Host::redirecting(name, "https://hub.test"));
    let (web, product) = (Web::start(hosts.chain([held("hub.test", &gate)])), Product::new());
    let mut running = product.fetch(&web, &names).spawn();
    running.until("all have been sent to the hub", |_| web.request_count() == names.len() + 1);
    product.write("data/opt-out.txt", "hub.test\n");
    std::thread::sleep(REREAD);
    gate.open();
    running.wait().exited(0);
    assert_eq!(web.requests("hub.test").len(), 1);
}

#[test]
fn opt_outs_from_a_pipe_are_kept() {
    let names = names(2);
    let (web, product) = (Web::start(names.iter().map(brief)), Product::new());
    let run = product.fetch(&web, &names);
    let script = format!("echo {} | \"$@\"", names[1]);
    let piped = run.clone().flag("--limit", "1").flag("--opt-out", "/dev/stdin");
    piped.under(["sh", "-c", &script, "sh"]).ok();
    run.ok();
    assert!(!web.heard_of(&names[1]));
}
