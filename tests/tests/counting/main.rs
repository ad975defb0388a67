//! What the figures make of what sites answered, and that all commands agree on it.

mod agreement;
mod probes;
mod stances;
mod stored_facts;
mod unknowns;

use std::collections::HashMap;

use wmrw_tests::{Host, Product, Record, Web};

const LLMS: &str = "# Shop\n\n- [Sizes](/sizes.md)\n";
const BLOCKS: &str = "User-agent: GPTBot\nDisallow: /\n";

/// Collects and builds these hosts.
fn study(hosts: impl IntoIterator<Item = Host>) -> Product {
    let hosts = Vec::from_iter(hosts);
    let names: Vec<_> = hosts.iter().map(|host| host.name().to_owned()).collect();
    let product = Product::new();
    product.fetch(&Web::start(hosts), names).ok();
    product.build();
    product
}

fn report(product: &Product) -> Record {
    product.analyzer(&["report"]).ok();
    Record::read(&product.data().join("report/report.json"))
}

/// The element of the array at `path` whose `key` is `value`.
fn find(json: &Record, path: &str, key: &str, value: &str) -> Record {
    Record(json.at(path).as_array().unwrap().iter().find(|it| it[key] == value).unwrap().clone())
}

/// The rows of an exported table.
fn table(product: &Product, name: &str) -> Vec<HashMap<String, String>> {
    product.analyzer(&["export", "--format", "csv"]).ok();
    let path = product.data().join(format!("export/{name}.csv"));
    csv::Reader::from_path(path).unwrap().deserialize().map(Result::unwrap).collect()
}
