use std::fs;
use std::io::Write;

use wmrw_shared::codebook::Codebook;
use wmrw_shared::input::site::Site;

use super::*;
use crate::study::record::SiteRecord;

fn line(domain: &str) -> Vec<u8> {
    let domain = domain.to_owned();
    let site = Site {
        domain,
        rank: None,
        stratum: None,
        sample_order: 1,
        category: None,
        columns: <_>::default(),
    };
    (serde_json::to_string(&SiteRecord::excluded(&site)).unwrap() + "\n").into_bytes()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn domains(directory: &Path) -> Result<Vec<String>> {
    let mut domains = Vec::new();
    let keep = |domain| {
        domains.push(domain);
        Ok(())
    };
    map_records(directory, |record: SiteRecord| record.domain, keep)?;
    Ok(domains)
}

fn publish(target: &Path, domain: &str) -> Result<BuildInfo> {
    let info = BuildInfo {
        schema: BuildInfo::SCHEMA.into(),
        analyzer: "1.0.0".into(),
        records: RecordCounts { total: 1, excluded: 1, ..RecordCounts::default() },
        damaged_places: 0,
        sample: None,
        archive: Vec::new(),
        codebook_sha256: Codebook::built_in().sha256(),
        codebook: Codebook::built_in(),
    };
    let mut draft = Draft::create(target)?;
    draft.append(&part_name(1, false), &line(domain))?;
    draft.publish(&info).map(|()| info)
}

#[test]
fn reads_both_forms_of_part_and_splits_at_line_feeds_only() {
    let scratch = tempfile::tempdir().unwrap();
    let write = |name, bytes: &[u8]| fs::write(scratch.path().join(name), bytes).unwrap();
    write("part-000001.jsonl.gz", &[gzip(&line("a\u{2028}\u{85}b")), gzip(&line("c"))].concat());
    write("part-000001.jsonl", &[line("a\u{2028}\u{85}b"), line("c")].concat());
    let edited = ["\u{feff}".as_bytes(), line("d").trim_ascii(), b"\r\n\r\n", &line("e")].concat();
    write("part-000002.jsonl", edited.trim_ascii_end());
    assert_eq!(domains(scratch.path()).unwrap(), ["a\u{2028}\u{85}b", "c", "d", "e"]);

    write("part-000003.jsonl", b"\n{\"schema\":");
    let error = domains(scratch.path()).unwrap_err().to_string();
    assert!(error.contains("part-000003.jsonl, line 2"), "{error}");
}

#[test]
fn a_missing_part_is_an_error() {
    let scratch = tempfile::tempdir().unwrap();
    let records = scratch.path().join("records");
    assert!(domains(&records).unwrap_err().to_string().contains("analyzer build"));
    let info = publish(&records, "a").unwrap();
    assert_eq!(BuildInfo::read(&records).unwrap(), info);
    fs::remove_file(records.join(part_name(1, false))).unwrap();
    let error = domains(&records).unwrap_err().to_string();
    assert!(error.contains("holds 0 records, and its build wrote 1"), "{error}");
}

#[test]
fn a_kill_at_any_step_leaves_whole_records_and_the_next_build_tidies_up() {
    let scratch = tempfile::tempdir().unwrap();
    let records = scratch.path().join("records");
    publish(&records, "old").unwrap();

    let abandoned = scratch.path().join(".records.draft-killed");
    fs::create_dir(&abandoned).unwrap();
    fs::write(abandoned.join(part_name(1, true)), "torn").unwrap();
    assert_eq!(domains(&records).unwrap(), ["old"]);
    fs::rename(&records, scratch.path().join(".records.previous")).unwrap();
    assert_eq!(domains(&records).unwrap(), ["old"]);

    let mut other_build = Draft::create(&records).unwrap();
    publish(&records, "new").unwrap();
    other_build.append(&part_name(1, false), b"its draft is still there").unwrap();
    drop(other_build);
    assert_eq!(domains(&records).unwrap(), ["new"]);
    assert_eq!(fs::read_dir(&scratch).unwrap().count(), 1);
}

#[test]
fn only_records_are_replaced() {
    for name in ["thesis.tex", "build.json", "part-000001.jsonl"] {
        let scratch = tempfile::tempdir().unwrap();
        let theirs = scratch.path().join(name);
        fs::write(&theirs, "{}").unwrap();
        for target in [scratch.path(), &theirs] {
            let error = publish(target, "a").unwrap_err().to_string();
            assert!(error.starts_with("will not replace"), "{error}");
        }
        assert_eq!(fs::read(theirs).unwrap(), b"{}");
    }
}

#[test]
fn a_link_to_the_records_stays_a_link() {
    let scratch = tempfile::tempdir().unwrap();
    let (link, real) = (scratch.path().join("records"), scratch.path().join("big-disk"));
    fs::create_dir(&real).unwrap();
    std::os::unix::fs::symlink(&real, &link).unwrap();
    publish(&link, "a").unwrap();
    assert!(link.is_symlink());
    assert_eq!(domains(&real).unwrap(), ["a"]);
}
