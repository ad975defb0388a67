//! What a paper takes from a report: groups, headlines, files and the deposit.
//!
//! `make test-report` holds the same outputs to R's `survey`, LaTeX and the tools of repositories.

mod deposit;
mod files;
mod groups;
mod headlines;
mod readings;

use std::fs;

use wmrw_tests::harness::select;
use wmrw_tests::{Call, Host, Product, Web};

const BLOCKS: &str = "User-agent: GPTBot\nDisallow: /\n";
const OPEN: &str = "User-agent: *\nDisallow: /admin/\n";

/// A study of `hosts`, which `list` names.
fn collect(list: &str, hosts: impl IntoIterator<Item = Host>) -> Product {
    let product = Product::new();
    product.run(&Web::start(hosts)).arg(product.write("list.csv", list)).ok();
    product.build();
    product
}

/// A ranking of `s1.test` and so on, with the columns that `cells` gives each rank.
fn ranking(sites: usize, titles: &str, cells: impl Fn(usize) -> String) -> String {
    let rows = (1..=sites).map(|rank| format!("{rank},s{rank}.test,{}\n", cells(rank)));
    format!("rank,domain,{titles}\n{}", String::from_iter(rows))
}

/// Imports the robots.txt that `robots` gives each rank, for the sample `list`, and builds.
fn import(product: &Product, list: &str, sites: usize, robots: impl Fn(usize) -> &'static str) {
    (1..=sites).for_each(|rank| _ = product.write(&format!("saved/s{rank}.test"), robots(rank)));
    let import = product.fetcher(&["import", "--observed-at", "2025-03-01"]);
    import.arg(product.path("saved")).flag("--sample", product.path(list)).ok();
    product.build();
}

fn report(product: &Product, words: &str) -> Call {
    words.split_whitespace().fold(product.analyzer(&["report"]), Call::arg)
}

/// The report's rows on blocking GPTBot by name.
fn blocking(product: &Product, table: &str, conditions: &str, columns: &str) -> Vec<String> {
    let conditions =
        format!("measure=explicit subject=GPTBot denominator=robots-obtained {conditions}");
    select(product, &format!("data/report/{table}.csv"), &conditions, columns)
}

fn read(product: &Product, name: &str) -> String {
    fs::read_to_string(product.path(name)).unwrap()
}
