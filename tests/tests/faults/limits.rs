//! The machine's limits: descriptors and disk.

use std::fs::{self, File};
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

/// Only root can make a disk small, so the archive is made large: sparse files, which take no room,
/// make each site seem to need all that is free.
#[test]
fn the_run_stops_before_the_disk_is_full_and_resumes_with_room() {
    /// Within the largest file of ext4.
    const FILE_BYTES: u64 = 1 << 40;
    let (names, product) = (names(20), Product::new());
    let space = rustix::fs::statvfs(product.data().parent().unwrap()).unwrap();
    let bytes = space.f_bavail * space.f_frsize * names.len() as u64;
    let path = |number| product.data().join(format!("archive/ballast.warc.{number}"));
    let ballast: Vec<_> = (0..bytes.div_ceil(FILE_BYTES)).map(path).collect();

    let web = Web::start(names.iter().map(brief));
    let paths = ballast.clone();
    web.put(brief(&names[2]).behind(move |_, reply| {
        for path in paths.iter().filter(|path| !path.exists()) {
            File::create(path).unwrap().set_len(FILE_BYTES).unwrap();
        }
        reply
    }));
    let run = product.fetch(&web, &names).flag("--concurrency", "2");
    run.clone().flag("--gap", "200ms").exits(1).says("nearly full");
    product.manifest().expect(json!({"sessions.0.outcome": "stopped-early"}));
    assert!(product.manifest().number("sessions.0.counts.collected") > 0);
    assert!(web.paths(&names[19]).is_empty());

    ballast.iter().for_each(|path| fs::remove_file(path).unwrap());
    run.ok();
    assert_eq!(assert_each_whole(&product, &web, &names), 0);
}
