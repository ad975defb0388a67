//! `fetcher purge`.

use std::fs;

use warc_like::Reader;
use wmrw_shared::base::time::Time;
use wmrw_shared::model::profile::Profile;
use wmrw_shared::model::visit::Status;
use wmrw_shared::store::archive::Compression;
use wmrw_shared::store::manifest::Manifest;
use wmrw_tests::{Call, json};

use crate::fixture::{COMPRESSIONS, Fixture, domain, ok};

impl Fixture {
    fn purge(&self, scope: &str) -> Call {
        Call::fetcher(&["purge", scope]).flag("--data-dir", self.dir.root())
    }

    /// The body of every response that a WARC reader finds.
    fn bodies(&self) -> Vec<String> {
        let mut bodies = Vec::new();
        for file in self.index().files() {
            let mut reader = Reader::open(file.path()).unwrap();
            while let Some(record) = reader.next_record().transpose().unwrap() {
                if record.kind() == "response" {
                    bodies.push(String::from_utf8_lossy(record.http().body()).into_owned());
                }
            }
        }
        bodies
    }

    fn snapshot(&self, number: u64, scanned_at: Time) {
        fs::create_dir_all(self.dir.snapshots()).unwrap();
        let path = self.dir.snapshots().join(format!("{}.json", domain(number)));
        fs::write(path, json!({"scannedAt": scanned_at}).to_string()).unwrap();
    }
}

#[test]
fn opted_out_sites_leave_only_an_excluded_mark() {
    for compression in COMPRESSIONS {
        let fixture = Fixture::with_sites(compression, 3);
        fixture.write([fixture.small_site(4)]);
        let untouched = fixture.manifest().archive_files[1].clone();
        // A fetcher died after a second visit.
        fixture.writer().append(fixture.small_site(2)).unwrap();
        fs::write(fixture.dir.opt_out(), "SITE-2.test\n").unwrap();

        fixture.purge("--opted-out").ok().prints("Purged 2 visits from 2 archive files");
        assert_eq!(fixture.bodies(), ["# 1\n", "# 3\n", "# 4\n"]);
        assert_eq!(fixture.domains(), [1, 2, 3, 4, 2].map(domain));
        let index = fixture.index();
        for entry in index.find(&domain(2)).unwrap() {
            let visit = index.read(&entry).unwrap().visit;
            assert_eq!((visit.status, visit.requests), (Status::Excluded, Vec::new()));
        }
        assert_eq!(fixture.manifest().archive_files[1], untouched);
        assert!(index.files().iter().all(|file| file.listed().is_some()));
        assert_eq!((fixture.check(), fixture.paths().len()), (Vec::new(), 6));
        fixture.purge("--opted-out").ok().prints("Nothing was purged");
    }
}

#[test]
fn only_the_bodies_of_scored_scans_go() {
    let fixture = Fixture::new(Compression::Zstd);
    Manifest::new(Profile::Scan, "salt".into()).write(&fixture.dir).unwrap();
    let day = |day: u8| format!("2026-10-0{day}T12:00:00Z").parse::<Time>().unwrap();
    fixture.write([(1, 1), (1, 2), (2, 1), (2, 2), (3, 1)].map(|(number, on)| {
        let (spool, mut visit) = fixture.visit(number, &[ok(format!("{number} on {on}"))]);
        (visit.profile, visit.started_at) = (Profile::Scan, day(on));
        spool.commit(&visit).unwrap()
    }));
    fixture.snapshot(1, day(2));
    fixture.snapshot(2, day(1));

    fixture.purge("--bodies").ok().prints("Purged 3 visits").prints("Kept 2 scans");
    assert_eq!(fixture.bodies(), ["2 on 2", "3 on 1"]);
    let entries = fixture.entries().0;
    assert!(entries.iter().map(|entry| entry.purged).eq([true, true, true, false, false]));
    let site = fixture.index().read(&entries[0]).unwrap();
    let hop = &site.visit.requests[0].fetch().unwrap().hops[0];
    assert_eq!((hop.status, site.response(hop)), (Some(200), None));
    assert_eq!(fixture.check(), []);

    fs::write(fixture.dir.snapshots().join("site-3.test.json"), "{").unwrap();
    fixture.purge("--bodies").exits(1).says("site-3.test.json");
    assert_eq!(fixture.bodies(), ["2 on 2", "3 on 1"]);
}

#[test]
fn a_damaged_file_is_reported_and_the_others_are_purged() {
    let fixture = Fixture::with_sites(Compression::Zstd, 2);
    fixture.write([fixture.small_site(1)]);
    let mut bytes = fs::read(fixture.first_file()).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    fs::write(fixture.first_file(), &bytes).unwrap();
    fs::write(fixture.dir.opt_out(), "site-1.test\n").unwrap();
    (fixture.purge("--opted-out").exits(1))
        .says("not as the manifest lists it")
        .prints("Purged 1 visit");
    assert_eq!(fs::read(fixture.first_file()).unwrap(), bytes);
}

#[test]
fn a_full_disk_leaves_the_archive_as_it_was() {
    let fixture = Fixture::with_sites(Compression::Zstd, 9);
    let before = (fixture.bodies(), fixture.manifest());
    fs::write(fixture.dir.opt_out(), "site-1.test\n").unwrap();
    assert_ne!(fixture.purge("--opted-out").ulimit("-f 4").output().code, Some(0));
    assert_eq!((fixture.bodies(), fixture.manifest()), before);
    fixture.purge("--opted-out").ok().prints("Purged 1 visit");
    assert_eq!((fixture.check(), fixture.paths().len()), (Vec::new(), 2));
}

#[test]
fn a_wrong_call_removes_nothing() {
    let fixture = Fixture::with_sites(Compression::Zstd, 1);
    fs::write(fixture.dir.opt_out(), "site-1.test\n").unwrap();
    fixture.snapshot(1, Time::now());
    fixture.purge("--bodies").exits(2).says("for scans only");
    fixture.purge("--bodies").arg("--opted-out").exits(2);
    let mistyped = fixture.dir.root().join("mistyped");
    fixture.purge("--opted-out").flag("--data-dir", &mistyped).exits(2).says("--data-dir");
    assert!(!mistyped.exists());
    let _lock = fixture.dir.lock().unwrap();
    fixture.purge("--opted-out").exits(2).says("another fetcher");
    assert_eq!(fixture.bodies(), ["# 1\n"]);
}
