//! Cuts, crashes and damage, at the level of the library.

use std::fs;

use wmrw_shared::model::visit::Visit;
use wmrw_shared::store::archive::{Compression, Entry, recover};
use wmrw_tests::noise;

use crate::fixture::{COMPRESSIONS, Fixture, domain, ok};

fn before(entries: &[Entry], cut: usize) -> &[Entry] {
    &entries[..entries.partition_point(|entry| entry.location.range().end <= cut as u64)]
}

#[test]
fn a_closed_file_cut_at_any_byte_gives_the_whole_sites_before_the_cut() {
    for compression in COMPRESSIONS {
        let fixture = Fixture::with_sites(compression, 2);
        let (path, all) = (fixture.first_file(), fixture.entries().0);
        let file = fs::OpenOptions::new().write(true).open(&path).unwrap();
        let index = fixture.index();
        for cut in (0..file.metadata().unwrap().len()).rev() {
            file.set_len(cut).unwrap();
            let whole = before(&all, cut as usize);
            let (entries, damage) = index.files()[0].entries().unwrap();
            assert_eq!(entries, whole, "{compression} cut at {cut}");
            let lost = damage.iter().flat_map(|damage| &damage.sites);
            assert!(lost.eq(all[whole.len()..].iter().map(|entry| &entry.domain)), "{damage:?}");
            let checked = index.files()[0].check().unwrap();
            assert_eq!(checked.visits, whole.len() as u64);
            assert_eq!(checked.damage[0].file, path, "{compression} cut at {cut}");
        }
    }
}

#[test]
fn a_resume_cuts_an_open_file_back_to_its_last_commit_mark() {
    for compression in COMPRESSIONS {
        let fixture = Fixture::new(compression);
        let mut writer = fixture.writer();
        writer.append(fixture.small_site(1)).unwrap();
        writer.append(fixture.small_site(2)).unwrap();
        let (path, all) = (fixture.first_file(), fixture.entries().0);
        let bytes = fs::read(&path).unwrap();
        let ends = all.iter().map(|entry| entry.location.range().end as usize);
        for cut in (0..bytes.len()).step_by(151).chain(ends.flat_map(|end| [end - 1, end])) {
            let crashed = Fixture::new(compression);
            fs::create_dir(crashed.dir.archive()).unwrap();
            fs::write(crashed.dir.archive().join(path.file_name().unwrap()), &bytes[..cut])
                .unwrap();
            let whole = before(&all, cut);
            assert_eq!(crashed.entries(), (whole.to_vec(), Vec::new()), "cut at {cut}");

            let closed = recover(&crashed.dir).unwrap();
            let end = whole.last().map(|entry| entry.location.range().end);
            assert_eq!(closed.first().map(|file| file.bytes), end);
            assert_eq!(recover(&crashed.dir).unwrap(), closed, "until the manifest lists it");
            crashed.list(closed);
            assert_eq!(recover(&crashed.dir).unwrap(), []);

            crashed.write([crashed.small_site(3)]);
            assert_eq!(crashed.domains().len(), whole.len() + 1);
            assert_eq!(crashed.check(), []);
        }
    }
}

#[test]
fn a_body_that_looks_like_a_site_does_not_become_one_when_its_record_is_torn() {
    let other = Fixture::with_sites(Compression::Zstd, 1);
    let forged = fs::read(other.first_file()).unwrap();
    let fixture = Fixture::new(Compression::Zstd);
    let body = [noise(200_000, 1), forged.clone(), noise(200_000, 2)].concat();
    fixture.writer().append(fixture.site(2, &[ok(body)])).unwrap();
    let bytes = fs::read(fixture.first_file()).unwrap();
    let torn = &bytes[..250_000];
    assert!(torn.windows(forged.len()).any(|window| window == forged), "stored verbatim");
    fs::write(fixture.first_file(), torn).unwrap();
    assert_eq!(recover(&fixture.dir).unwrap(), []);
    assert!(fixture.paths().is_empty());
}

#[test]
fn a_write_error_is_returned_and_names_the_place() {
    let fixture = Fixture::new(Compression::Zstd);
    fs::write(fixture.dir.archive(), "a file in the directory's place").unwrap();
    let error = fixture.writer().append(fixture.small_site(1)).unwrap_err();
    assert!(error.to_string().contains("archive"), "{error}");
}

#[test]
fn damage_anywhere_in_a_site_costs_that_site_and_names_it() {
    for compression in COMPRESSIONS {
        let fixture = Fixture::with_sites(compression, 3);
        let (path, all) = (fixture.first_file(), fixture.entries().0);
        let (bytes, range) = (fs::read(&path).unwrap(), all[1].location.range());
        fixture.remove_caches();
        for at in (range.start as usize..range.end as usize - 12).step_by(7) {
            let mut damaged = bytes.clone();
            damaged[at..at + 12].iter_mut().for_each(|byte| *byte ^= 0xff);
            fs::write(&path, damaged).unwrap();
            let (entries, damage) = fixture.entries();
            assert_eq!(entries, [all[0].clone(), all[2].clone()], "{compression} at {at}");
            assert_eq!(damage.len(), 1, "{damage:?}");
            assert_eq!(damage[0].sites, [domain(2)]);
            assert!(range.contains(&damage[0].offset.unwrap()));
            let unread = fixture.index().read(&all[1]).unwrap_err();
            assert_eq!((unread.offset, &unread.sites), (damage[0].offset, &damage[0].sites));
        }
    }
}

#[test]
fn a_missing_file_is_damage() {
    let fixture = Fixture::with_sites(Compression::Zstd, 2);
    fs::remove_file(fixture.first_file()).unwrap();
    let damage = fixture.check()[0].to_string();
    let expected = "missing, and the manifest lists it; sites affected: site-1.test, site-2.test";
    assert!(damage.ends_with(expected), "{damage}");
}

#[test]
fn a_change_that_no_checksum_covers_shows_in_the_manifests_hash() {
    let fixture = Fixture::with_sites(Compression::Gzip, 1);
    let mut bytes = fs::read(fixture.first_file()).unwrap();
    bytes[4] ^= 1; // The time in the gzip header.
    fs::write(fixture.first_file(), bytes).unwrap();
    assert!(fixture.check()[0].cause.contains("SHA-256"));

    let (entries, index) = (fixture.entries().0, fixture.index());
    let stripped =
        index.files()[0].strip(&fixture.dir, &mut fixture.manifest(), &[&entries[0]], purged);
    assert!(stripped.unwrap_err().to_string().contains("not as the manifest lists it"));
}

fn purged(visit: Visit) -> Visit {
    Visit { purged: true, ..visit }
}

#[test]
fn a_crash_in_a_purge_leaves_the_old_file_or_the_new() {
    for manifest_written in [false, true] {
        let fixture = Fixture::with_sites(Compression::Zstd, 3);
        let (path, old_manifest) = (fixture.first_file(), fixture.manifest());
        let (old, entries) = (fs::read(&path).unwrap(), fixture.entries().0);
        let new = fixture.index().files()[0]
            .strip(&fixture.dir, &mut fixture.manifest(), &[&entries[1]], purged)
            .unwrap();

        // Back to the moment before the copy takes the file's name.
        let copy = fixture.dir.archive().join(format!("{}.{}.purged", new.name, new.sha256));
        fs::rename(&path, copy).unwrap();
        fs::write(&path, old).unwrap();
        fixture.remove_caches();
        if !manifest_written {
            old_manifest.write(&fixture.dir).unwrap();
        }
        for _before_and_after_recovery in 0..2 {
            let flags: Vec<_> = fixture.entries().0.iter().map(|entry| entry.purged).collect();
            assert_eq!(flags, [false, manifest_written, false]);
            assert_eq!(fixture.check(), []);
            assert_eq!(recover(&fixture.dir).unwrap(), []);
            assert_eq!((fixture.first_file(), fixture.paths().len()), (path.clone(), 2));
        }
    }
}
