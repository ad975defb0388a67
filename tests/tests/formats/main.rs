//! The stored formats: what earlier releases wrote still opens, and what a later one writes is
//! refused. See `docs/compatibility.md`.

mod comparing;
mod frozen;
mod frozen_2_0_0;
mod newer;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use wmrw_tests::{Call, Product, Web};

fn frozen(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("frozen").join(name)
}

/// Every file under `root`, by its path within it.
fn files(root: &Path) -> BTreeMap<String, Vec<u8>> {
    let (mut files, mut folders) = (BTreeMap::new(), vec![root.to_owned()]);
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                folders.push(path);
            } else {
                let name = path.strip_prefix(root).unwrap().to_str().unwrap().to_owned();
                files.insert(name, fs::read(path).unwrap());
            }
        }
    }
    files
}

/// Copies a frozen folder into the product's scratch folder, under the name `to`.
fn copy(name: &str, product: &Product, to: &str) {
    for (file, bytes) in files(&frozen(name)) {
        product.write(&format!("{to}/{file}"), bytes);
    }
}

/// A product whose data directory is a copy of a frozen one.
fn thawed(name: &str) -> Product {
    let product = Product::new();
    copy(name, &product, "data");
    product
}

/// `fetcher run` on a thawed directory.
fn resume(product: &Product, web: &Web, profile: &str) -> Call {
    product.run(web).flag("--profile", profile)
}

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap()
}
