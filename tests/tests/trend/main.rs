//! `analyzer trend` on waves whose figures can be counted by hand.
//!
//! `make test-trend` holds the same outputs to R's `survey` and a browser.

mod counting;
mod finding;
mod grouping;
mod keeping;
mod weighting;

use std::fs;
use std::path::{Path, PathBuf};

use wmrw_tests::harness::select;
use wmrw_tests::sites::past::{Capture, write_warc};
use wmrw_tests::{Call, Product};

const BLOCKS: (u16, &str) = (200, "User-agent: GPTBot\nDisallow: /\n");
const OPEN: (u16, &str) = (200, "User-agent: *\nDisallow: /admin/\n");
const ABSENT: (u16, &str) = (404, "Not found\n");

/// A site's name before `.test`, and its answer.
type Answer<'a> = (&'a str, (u16, &'a str));

/// Imports captures of the 15th of `month` into the folder `wave`.
fn import_to(
    product: &Product,
    wave: &str,
    month: &str,
    sample: Option<&Path>,
    answers: &[Answer],
) -> PathBuf {
    let capture = |(name, (status, body)): &Answer| Capture {
        host: format!("{name}.test"),
        day: format!("{month}-15").parse().unwrap(),
        status: *status,
        body: body.as_bytes().into(),
    };
    let (warc, wave) = (product.path("captures.warc.gz"), product.path(wave));
    write_warc(&warc, &Vec::from_iter(answers.iter().map(capture))).unwrap();
    let call = Call::fetcher(&["import"]).arg(warc).flag("--data-dir", &wave);
    sample.into_iter().fold(call, |call, sample| call.flag("--sample", sample)).ok();
    wave
}

/// The same, into `past/MONTH`.
fn import(product: &Product, month: &str, sample: Option<&Path>, answers: &[Answer]) -> PathBuf {
    import_to(product, &format!("past/{month}"), month, sample, answers)
}

/// The trend of these folders, into `trend`.
fn trend(product: &Product, folders: &[&str]) -> Call {
    let call = Call::analyzer(&["trend"]).flag("--out", product.path("trend"));
    folders.iter().fold(call, |call, folder| call.arg(product.path(folder)))
}

fn read(product: &Product, name: &str) -> String {
    fs::read_to_string(product.path(name)).unwrap()
}

/// [`select`] of the trend's rows on blocking GPTBot by name.
fn blocking(product: &Product, table: &str, conditions: &str, columns: &str) -> Vec<String> {
    let conditions = format!("measure=explicit subject=GPTBot {conditions}");
    select(product, &format!("trend/{table}.csv"), &conditions, columns)
}
