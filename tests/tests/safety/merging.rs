//! Shards: opt-outs that come late, and shards that go on after a merge.

use std::path::Path;

use wmrw_shared::store::data_dir::DataDir;
use wmrw_tests::{Call, Host, Product, Web};

use crate::{SHY, WORDS, assert_nowhere, shy};

const NAMES: [&str; 4] = [SHY, "a.test", "b.test", "c.test"];

fn web() -> Web {
    Web::start(NAMES[1..].iter().map(|&name| Host::site(name)).chain([shy()]))
}

/// The runs of two shards, which name their sample and an opt-out file by relative paths.
fn shards(product: &Product, web: &Web) -> [Call; 2] {
    product.write("wave/sample.csv", NAMES.join("\n"));
    let inside = ["sh", "-c", "cd \"$0\" && exec \"$@\"", product.path("").to_str().unwrap()]
        .map(String::from);
    if !product.path("asked.txt").exists() {
        product.write("asked.txt", "earlier.test\n");
    }
    [0, 1].map(|index| {
        let run = product.run(web).arg("wave/sample.csv").flag("--opt-out", "asked.txt");
        let run = run.flag("--shard", format!("{index}/2"));
        run.flag("--data-dir", format!("shards/{index}")).under(&inside)
    })
}

fn merge(product: &Product) -> Call {
    product.fetcher(&["merge"]).arg(product.path("shards/0")).arg(product.path("shards/1"))
}

fn statuses(product: &Product) -> Vec<String> {
    product.build_and_validate().iter().map(|record| record.text("status")).collect()
}

#[test]
fn an_entry_that_is_added_after_the_shards_ended_reaches_the_merge() {
    let web = web();
    for file in ["wave/opt-out.txt", "asked.txt", "shards/opt-out.txt", "shards/1/opt-out.txt"] {
        let product = Product::new();
        shards(&product, &web).iter().for_each(|run| drop(run.ok()));
        product.write(file, SHY);
        merge(&product).ok();
        assert_nowhere(&product.data(), WORDS);
        assert_eq!(
            statuses(&product),
            ["excluded", "collected", "collected", "collected"],
            "{file}"
        );
    }
}

#[test]
fn an_opt_out_reaches_the_shards_and_the_merge_within_a_directory() {
    let product = Product::new();
    shards(&product, &web()).iter().for_each(|run| drop(run.ok()));
    merge(&product).ok();
    product.build();
    Call::fetcher(&["opt-out", SHY]).flag("--data-dir", product.path("")).ok();
    assert_nowhere(&product.path(""), WORDS);
    merge(&product).arg(product.path("opt-out.txt")).ok();
    product.analyzer(&["archive", "check"]).ok();
}

#[test]
fn a_purge_reaches_the_shards_within_a_directory_also_behind_a_link() {
    let product = Product::new();
    shards(&product, &web()).iter().for_each(|run| drop(run.ok()));
    merge(&product).ok();
    std::os::unix::fs::symlink(product.path("shards"), product.data().join("shards")).unwrap();
    product.write("data/opt-out.txt", SHY);
    product.fetcher(&["purge", "--opted-out"]).ok();
    assert_nowhere(&product.path(""), WORDS);
}

#[test]
fn a_second_submission_is_merged_too() {
    let (web, product) = (web(), Product::new());
    let job = Path::new(env!("CARGO_MANIFEST_DIR")).join("../deploy/slurm/merge.sbatch");
    let path =
        format!("{}:{}", wmrw_tests::harness::bin_dir().display(), std::env::var("PATH").unwrap());
    let run_the_job = || {
        let mut bash = std::process::Command::new("bash");
        bash.arg(&job).arg(product.path("")).env("PATH", &path).env("SLURM_CPUS_PER_TASK", "1");
        let output = bash.output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        product.validated_records().domains()
    };
    shards(&product, &web).iter().for_each(|run| drop(run.clone().flag("--limit", "2").ok()));
    assert_eq!(run_the_job(), NAMES[..2]);
    product.fetcher(&["opt-out", SHY]).ok();

    shards(&product, &web).iter().for_each(|run| drop(run.ok()));
    product.write("opt-out.txt", "c.test");
    assert_eq!(run_the_job(), NAMES);
    assert_eq!(statuses(&product), ["excluded", "collected", "collected", "excluded"]);
    assert_nowhere(&product.data(), WORDS);
    assert_eq!(
        (product.journal().len(), product.manifest().texts("sessions.*.outcome").len()),
        (4, 4)
    );
    product.analyzer(&["archive", "check"]).ok();

    product
        .fetcher(&["merge"])
        .arg(product.path("shards/0"))
        .exits(2)
        .says("in none of these shards");
    product.run(&web).ok();
    merge(&product).exits(2).says("in none of these shards");
}

#[test]
fn a_scheduler_is_told_to_try_again_while_the_lock_is_held() {
    let (web, product) = (web(), Product::new());
    let _lock = DataDir::new(product.data()).lock().unwrap();
    product.fetch(&web, NAMES).exits(2).says("another fetcher");
    product.fetch(&web, NAMES).arg("--fail-if-stopped").exits(75).says("another fetcher");
}
