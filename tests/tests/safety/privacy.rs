//! What holds a body is its owner's alone, whatever the umask.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use wmrw_tests::{Call, Product, Web};

use crate::{SHY, WORDS, files_with, shy};

fn lax(call: Call) {
    call.under(["sh", "-c", "umask 0 && exec \"$@\"", "sh"]).ok();
}

fn mode(path: &Path) -> u32 {
    path.metadata().unwrap().permissions().mode() & 0o777
}

/// The top of each path that holds the site's words, which must be closed to everyone else.
fn private_parts(product: &Product) -> Vec<String> {
    let mut tops: Vec<_> = (files_with(&product.data(), WORDS).iter())
        .map(|path| path.split('/').next().unwrap().to_owned())
        .filter(|top| top != "export")
        .collect();
    tops.dedup();
    tops.iter().for_each(|top| assert_eq!(mode(&product.data().join(top)) & 0o077, 0, "{top}"));
    tops
}

#[test]
fn in_a_study_and_its_merge() {
    let (product, merged) = (Product::new(), Product::new());
    lax(product.fetch(&Web::start([shy()]), [SHY]));
    for words in [&["build"][..], &["export"], &["report"], &["draw", "cloudflare-mitigated"]] {
        lax(product.analyzer(words));
    }
    assert_eq!(private_parts(&product), ["archive", "draws", "records"]);
    assert_eq!(mode(&product.archive_files()[0]), 0o600);
    assert_eq!(
        mode(&product.data().join("report/index.html")),
        0o666,
        "it is made to be published"
    );
    lax(merged.fetcher(&["merge"]).arg(product.data()));
    assert_eq!(private_parts(&merged), ["archive"]);
}

#[test]
fn in_a_ledger_also_one_that_was_open_to_all() {
    let product = Product::new();
    lax(product.fetch(&Web::start([shy()]), [SHY]).flag("--profile", "ledger"));
    lax(product.analyzer(&["ledger", "append"]));
    lax(product.analyzer(&["ledger", "prove", SHY, "--at", "2100-01-01"]));
    let parts = private_parts(&product);
    assert_eq!(parts, ["archive", "artifacts", "ledger.sqlite", "proofs"]);

    let set = |part: &str, mode| {
        fs::set_permissions(product.data().join(part), Permissions::from_mode(mode))
    };
    parts.iter().for_each(|part| set(part, 0o755).unwrap());
    lax(product.analyzer(&["ledger", "append"]));
    assert_eq!(private_parts(&product), parts);
    set("archive", 0o750).unwrap();
    lax(product.analyzer(&["ledger", "append"]));
    assert_eq!(mode(&product.data().join("archive")), 0o750, "a group was meant to read it");
}
