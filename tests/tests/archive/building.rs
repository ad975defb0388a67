//! `analyzer build` and `analyzer archive check`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use wmrw_shared::model::profile::Profile;
use wmrw_shared::model::visit::Status;
use wmrw_shared::store::archive::{Compression, SpooledSite};
use wmrw_tests::{Call, Record, Records, json};

use crate::fixture::{COMPRESSIONS, Fixture, domain, ok};

impl Fixture {
    pub fn analyzer(&self, words: &[&str]) -> Call {
        Call::analyzer(words).flag("--data-dir", self.dir.root())
    }

    fn records(&self) -> Records {
        Records::read(&self.dir.records())
    }

    /// A visit whose record says `error`, and needs no probes.
    fn failed_site(&self, number: u64, error: &str) -> SpooledSite {
        let (spool, mut visit) = self.visit(number, &[]);
        (visit.status, visit.error) = (Status::CollectorError, Some(error.into()));
        spool.commit(&visit).unwrap()
    }
}

fn contents(directory: &Path) -> BTreeMap<String, Vec<u8>> {
    let files = fs::read_dir(directory).unwrap().map(Result::unwrap);
    files.map(|it| (it.file_name().into_string().unwrap(), fs::read(it.path()).unwrap())).collect()
}

#[test]
fn records_come_in_sample_order_and_in_the_same_bytes_on_any_number_of_threads() {
    let fixture = Fixture::new(Compression::Zstd);
    let mut numbers: Vec<u64> = (1..=1015).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut numbers);
    for half in numbers.chunks(600) {
        fixture.write(half.iter().map(|&number| fixture.failed_site(number, "first")));
    }
    fixture.write([fixture.failed_site(7, "second")]);

    fixture.analyzer(&["build", "--threads", "5"]).ok().prints("Wrote 1,015 records");
    let built = contents(&fixture.dir.records());
    let names =
        "build.json facts-000001.zst facts-000002.zst part-000001.jsonl.gz part-000002.jsonl";
    assert!(built.keys().eq(names.split(' ')));
    let records = fixture.records();
    assert_eq!(records.domains(), (1..=1015).map(domain).collect::<Vec<_>>());
    records["site-7.test"].expect(json!({"error": "second"}));

    fixture.remove_caches();
    fixture.analyzer(&["build", "--threads", "1"]).ok();
    assert!(contents(&fixture.dir.records()) == built);
}

#[test]
fn a_later_opt_out_makes_an_excluded_record_and_build_json_names_the_sources() {
    let fixture = Fixture::with_sites(Compression::Zstd, 2);
    let sample = "domain,rank,stratum,sampleOrder\n\
                  site-1.test,1,S1,1\nsite-2.test,2,S1,2\nsite-3.test,3,S2,3\n";
    fs::write(fixture.dir.sample(), sample).unwrap();
    fs::write(fixture.dir.opt_out(), "https://WWW.Site-2.test/\n").unwrap();
    (fixture.analyzer(&["build"]).ok())
        .prints("No record for 1 of the 3 sites")
        .prints("Next: analyzer report --data-dir");
    let excluded = json!({
        "schema": "wmrw-site-record/1", "status": "excluded", "domain": "site-2.test",
        "rank": 2, "stratum": null, "sampleOrder": 2,
    });
    assert_eq!(fixture.records()["site-2.test"].0, excluded);
    Record::read(&fixture.dir.records().join("build.json")).expect(json!({
        "records.total": 2,
        "records.excluded": 1,
        "sample.strata": [{"stratum": "S1", "sites": 2}, {"stratum": "S2", "sites": 1}],
        "archive": fixture.manifest().archive_files,
        "codebook.schema": "wmrw-codebook/1",
    }));
}

#[test]
fn damage_is_named_and_every_other_site_is_built() {
    for compression in COMPRESSIONS {
        let fixture = Fixture::with_sites(compression, 4);
        fixture.analyzer(&["archive", "check"]).ok().prints("sound: 4 visits and 13 WARC records");
        let (path, offset) = (fixture.first_file(), fixture.entries().0[1].location.offset);
        let mut bytes = fs::read(&path).unwrap();
        bytes[offset as usize + 50] ^= 0xff;
        fs::write(&path, bytes).unwrap();
        for with_cache in [true, false] {
            if !with_cache {
                fixture.remove_caches();
            }
            let built = fixture.analyzer(&["build"]).exits(1);
            let checked = fixture.analyzer(&["archive", "check"]).exits(1);
            for told in [built.stderr, checked.stdout] {
                assert!(told.contains(&format!("{}, offset {offset}: ", path.display())), "{told}");
                assert!(told.contains("sites affected: site-2.test\n"), "{told}");
            }
            assert_eq!(fixture.records().domains(), [1, 3, 4].map(domain));
        }
    }
}

#[test]
fn a_file_that_is_cut_between_sites_or_missing_is_damage() {
    let fixture = Fixture::with_sites(Compression::Zstd, 2);
    let (path, offset) = (fixture.first_file(), fixture.entries().0[1].location.offset);
    fixture.write([fixture.small_site(3)]);
    fs::OpenOptions::new().write(true).open(&path).unwrap().set_len(offset).unwrap();
    fixture.analyzer(&["archive", "check"]).exits(1).prints("was closed with");
    fixture.analyzer(&["build"]).exits(1).says("sites affected: site-2.test\n");
    assert_eq!(fixture.records().domains(), [1, 3].map(domain));

    fs::remove_file(path).unwrap();
    fixture.analyzer(&["archive", "check"]).exits(1).prints("is missing");
    fixture.analyzer(&["build"]).exits(1).says("sites affected: site-1.test, site-2.test\n");
    assert_eq!(fixture.records().domains(), [domain(3)]);
}

#[test]
fn records_that_a_damaged_archive_cannot_give_again_are_kept() {
    let fixture = Fixture::with_sites(Compression::Zstd, 2);
    let (path, offset) = (fixture.first_file(), fixture.entries().0[1].location.offset);
    let kept = |number: u32| fixture.dir.root().join(format!("records.kept-{number}"));
    fixture.analyzer(&["build"]).ok();
    // The archive has grown, so the new records are the more numerous.
    fixture.write([3, 4].map(|number| fixture.small_site(number)));
    fs::OpenOptions::new().write(true).open(&path).unwrap().set_len(offset).unwrap();
    fixture.analyzer(&["build"]).exits(1).prints("records.kept-1");
    assert_eq!(fixture.records().domains(), [1, 3, 4].map(domain));
    fixture.analyzer(&["build"]).unheard().exits(1);
    assert!(!kept(2).exists());

    fs::remove_file(path).unwrap();
    fixture.analyzer(&["build"]).exits(1).prints("records.kept-2");
    assert_eq!(Records::read(&kept(1)).domains(), [1, 2].map(domain));
    assert_eq!(Records::read(&kept(2)).domains(), [1, 3, 4].map(domain));
}

#[test]
fn a_build_can_read_while_a_fetcher_writes() {
    let fixture = Fixture::new(Compression::Zstd);
    let _lock = fixture.dir.lock().unwrap();
    let mut writer = fixture.writer();
    writer.append(fixture.small_site(1)).unwrap();
    writer.append(fixture.small_site(2)).unwrap();
    let file = fs::OpenOptions::new().write(true).open(fixture.first_file()).unwrap();
    file.set_len(file.metadata().unwrap().len() - 9).unwrap();
    fixture.analyzer(&["build"]).ok();
    assert_eq!(fixture.records().domains(), [domain(1)]);
    fixture.analyzer(&["archive", "check"]).ok().prints("is still open");
}

#[test]
fn a_wrong_call_says_what_to_do_and_loses_nothing() {
    let fixture = Fixture::new(Compression::Zstd);
    fixture.analyzer(&["build"]).exits(2).says("fetcher run");
    fixture.analyzer(&["archive", "check"]).exits(2).says("no WARC files");

    fixture.write([fixture.small_site(1)]);
    for out in [fixture.dir.root().to_owned(), fixture.dir.archive()] {
        fixture.analyzer(&["build"]).flag("--out", out).exits(2).says("will not replace");
    }
    assert_eq!(fixture.domains(), [domain(1)]);

    let ledger = Fixture::new(Compression::Zstd);
    let (spool, mut visit) = ledger.visit(1, &[ok("")]);
    visit.profile = Profile::Ledger;
    ledger.write([spool.commit(&visit).unwrap()]);
    ledger.analyzer(&["build"]).exits(2).says("analyzer ledger append");
}

#[test]
#[cfg(debug_assertions)]
fn a_panic_costs_its_site_only() {
    let fixture = Fixture::new(Compression::Zstd);
    fixture.write((1..=3).map(|number| fixture.failed_site(number, "as archived")));
    fixture.analyzer(&["build"]).env("WMRW_PANIC_ON", domain(2)).exits(1).says("on site-2.test");
    let records = fixture.records();
    let errors = [1, 2, 3].map(|number| records[&*domain(number)].text("error"));
    assert_eq!(
        errors,
        ["as archived", "the analyzer failed: a defect was injected", "as archived"]
    );
}
