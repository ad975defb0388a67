//! The scan from end to end: what is requested, what it earns, and what is kept.

mod advice;
mod checks;
mod fairness;
mod fetching;
mod history;
mod keeping;
mod owners;
mod policy;
mod sitemaps;

use wmrw_tests::{Call, Product, Record, Web};

fn fetch(product: &Product, web: &Web, domains: &[&str]) -> Call {
    product.fetch(web, domains).flag("--profile", "scan")
}

/// Scans the domains and scores them.
fn scan(web: &Web, domains: &[&str]) -> Product {
    let product = Product::new();
    fetch(&product, web, domains).ok();
    product.analyzer(&["scorecard"]).ok();
    product
}

fn snapshot(product: &Product, domain: &str) -> Record {
    Record::read(&product.data().join(format!("snapshots/{domain}.json")))
}
