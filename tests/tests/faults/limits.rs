//! The machine's limits: descriptors and disk.

use std::time::Duration;

use wmrw_tests::{Host, Product, Reply, Web, json, noise};

use crate::{assert_each_whole, assert_none_blamed, brief, names, sized};

#[test]
fn pitfall_27_a_limit_of_256_descriptors_fails_no_site() {
    let names = names(sized(150, 2_000));
    // Each site holds connections to two hosts, for long enough that all would overlap.
    let hosts = names.iter().flat_map(|name| {
        let www = format!("www.{name}");
        let apex = Host::redirecting(name, format!("https://{www}"));
        [apex, brief(www).latency(Duration::from_millis(50))]
    });
    let (web, product) = (Web::start(hosts), Product::new());
    product.fetch(&web, &names).ulimit("-n 256").ok().says("open files");
    assert_none_blamed(&product.build(), &names);
    assert_eq!(web.request_count(), names.len() * 2 * crate::BRIEF_VISIT);
}

/// A brief site that takes `bytes` of the archive.
fn heavy(name: &str, bytes: usize) -> Host {
    brief(name).route("/llms-full.txt", Reply::text(noise(bytes, 7)))
}

#[test]
fn a_write_error_ends_the_run_and_a_resume_repairs_the_archive() {
    let names = names(30);
    let web = Web::start(names.iter().map(|name| heavy(name, 60_000)));
    let product = Product::new();
    let run = product.fetch(&web, &names).flag("--concurrency", "2").flag("--gap", "10ms");
    // Shells count in blocks of 512 or 1,024 bytes: either way the limit falls inside a record.
    run.clone().ulimit("-f 600").exits(1).says("cannot write").says(".warc.zst");
    product.manifest().expect(json!({"sessions.0.outcome": "stopped-early"}));
    assert!(!web.heard_of(&names[29]));

    run.ok();
    assert!(assert_each_whole(&product, &web, &names) <= 2, "only those in flight are repeated");
}

#[test]
#[cfg(target_os = "linux")]
fn the_run_stops_before_the_disk_is_full_and_resumes_with_room() {
    const NAMESPACE: [&str; 3] = ["unshare", "--map-root-user", "--mount"];
    let product = Product::new();
    let disk = product.path("small-disk");
    std::fs::create_dir(&disk).unwrap();
    let mut trial = std::process::Command::new(NAMESPACE[0]);
    trial.args(&NAMESPACE[1..]).args(["mount", "-t", "tmpfs", "none"]).arg(&disk);
    if !trial.output().is_ok_and(|output| output.status.success()) {
        eprintln!("skipped: this system gives no user namespace with a tmpfs");
        return;
    }

    let names = names(26);
    let web = Web::start(names.iter().map(|name| heavy(name, 400_000)));
    let run = product.fetch(&web, &names).flag("--concurrency", "2").flag("--gap", "20ms");
    // The mount ends with the namespace, so the script copies the directory out.
    let script = r#"mount -t tmpfs -o size=10m none "$DISK" || exit 99
                    "$@"; code=$?; cp -R "$DISK/data" "$COPY"; exit $code"#;
    let cramped = run.clone().flag("--data-dir", disk.join("data"));
    let cramped = cramped.env("DISK", &disk).env("COPY", product.data());
    cramped.under(["sh", "-c", script, "sh"]).under(NAMESPACE).exits(1).says("nearly full");
    assert!(product.manifest().number("sessions.0.counts.collected") > 0);

    run.ok();
    assert_eq!(assert_each_whole(&product, &web, &names), 0);
}
