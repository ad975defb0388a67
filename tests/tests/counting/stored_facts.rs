//! The facts beside the records spare reading them, and never change a figure.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use wmrw_tests::harness::files_with;
use wmrw_tests::{Host, Product, Reply, json};

use crate::{BLOCKS, LLMS, report, study};

const FACTS: &str = "facts-000001.zst";
const PART: &str = "part-000001.jsonl";
const BLOCKING: &str = "crawlers.anyAi.explicit.count";

fn collected() -> Product {
    let both = "User-agent: *\nContent-Signal: ai-train=yes\nAllow: /\n";
    let page = "<!doctype html><title>Two minds</title><meta name=robots content=noai>";
    study([
        Host::site("blocks.test").robots(BLOCKS).route("/llms.txt", Reply::text(LLMS)),
        Host::site("both.test").robots(both).route("/", Reply::html(page)),
        Host::site("refuses.test").fallback(Reply::status(403).header("cf-mitigated", "challenge")),
    ])
}

fn stored(product: &Product, name: &str) -> PathBuf {
    product.data().join("records").join(name)
}

/// Writes the part anew, at another time or at the one that it had.
fn rewrite(product: &Product, later_by: Duration, edit: impl Fn(String) -> String) {
    let part = stored(product, PART);
    let then: SystemTime = part.metadata().unwrap().modified().unwrap();
    fs::write(&part, edit(fs::read_to_string(&part).unwrap())).unwrap();
    File::open(part).unwrap().set_modified(then + later_by).unwrap();
}

#[test]
fn a_count_reads_no_record() {
    let product = collected();
    let before = report(&product);
    before.expect(json!({BLOCKING: 1, "signals.contradictions.*.title": ["Two minds"]}));
    rewrite(&product, Duration::ZERO, |part| "?".repeat(part.len()));
    assert_eq!(report(&product), before);
    let trend = wmrw_tests::Call::analyzer(&["trend"]).arg(product.data());
    trend.flag("--out", product.path("trend")).ok();

    rewrite(&product, Duration::from_secs(2), |part| part);
    product.analyzer(&["report"]).exits(2).says("part-000001.jsonl, line 1");
}

#[test]
fn lost_damaged_or_foreign_facts_are_made_again() {
    let product = collected();
    let (facts, before) = (stored(&product, FACTS), report(&product));
    let built = fs::read(&facts).unwrap();
    let mut flipped = built.clone();
    flipped[built.len() / 2] ^= 1;
    let mut of_other_code = zstd::decode_all(&built[..]).unwrap();
    of_other_code["wmrw-facts ".len()] = b'9';
    let of_other_code = zstd::encode_all(&of_other_code[..], 1).unwrap();
    for content in [None, Some(&built[..40]), Some(&flipped[..]), Some(&of_other_code[..])] {
        fs::remove_file(&facts).unwrap();
        content.iter().for_each(|content| fs::write(&facts, content).unwrap());
        assert_eq!(report(&product), before);
        assert!(fs::read(&facts).unwrap() == built);
    }
    // Where they cannot be stored, the records are read.
    fs::remove_file(&facts).unwrap();
    fs::create_dir(&facts).unwrap();
    assert_eq!(report(&product), before);
}

#[test]
fn an_edit_of_the_same_length_is_noticed() {
    let product = collected();
    rewrite(&product, Duration::from_secs(2), |part| part.replace("GPTBot", "GPTBut"));
    // As a copy may leave them.
    let time = stored(&product, PART).metadata().unwrap().modified().unwrap();
    File::open(stored(&product, FACTS)).unwrap().set_modified(time).unwrap();
    report(&product).expect(json!({BLOCKING: 0}));
}

#[test]
fn an_opt_out_takes_the_site_out_of_them() {
    for has_its_part in [true, false] {
        let product = collected();
        let records = product.data().join("records");
        assert!(files_with(&records, "Two minds").contains(&FACTS.to_owned()));
        if !has_its_part {
            fs::remove_file(stored(&product, PART)).unwrap();
        }
        product.fetcher(&["opt-out", "both.test"]).ok();
        assert_eq!(files_with(&records, "Two minds"), [""; 0]);
        if has_its_part {
            report(&product).expect(json!({BLOCKING: 1, "signals.contradictions": []}));
            product.fetcher(&["opt-out", "unlisted.test"]).ok();
            assert!(stored(&product, FACTS).exists());
        }
    }
}
