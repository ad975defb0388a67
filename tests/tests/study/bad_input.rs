//! A wrong call ends with exit 2 and a message, before any site is contacted.

use wmrw_tests::{Call, Host, Product, Web};

/// Asserts that the changed call is refused with `message`.
#[track_caller]
fn refused(message: &str, change: impl FnOnce(Call, &Product) -> Call) {
    let (web, product) = (Web::start([Host::site("a.test")]), Product::new());
    let call = product.fetch(&web, ["a.test"]);
    let outcome = change(call, &product).exits(2).says(message);
    assert_eq!(outcome.stdout, "");
    assert!(web.is_untouched());
}

#[test]
fn a_missing_or_empty_list() {
    let (web, product) = (Web::start([]), Product::new());
    let run = || product.run(&web);
    run().arg(product.path("nowhere.txt")).exits(2).says("nowhere.txt");
    run().arg(product.write("empty.txt", "\n")).exits(2).says("empty.txt");
    run().exits(2).says("sample.csv");
    assert!(web.is_untouched());
}

#[test]
fn no_usable_contact_url() {
    refused("--contact", |call, _| call.without("--contact"));
    for contact in ["lab.test/crawler", "", "ftp://lab.test/"] {
        refused("--contact", |call, _| call.flag("--contact", contact));
    }
}

#[test]
fn a_data_directory_that_cannot_be_written() {
    refused("a-file", |call, product| {
        call.flag("--data-dir", product.write("a-file", "").join("data"))
    });
}

#[test]
fn a_broken_codebook() {
    for content in ["{", r#"{"schema": "wmrw-codebook/1"}"#] {
        refused("edited.json", |call, product| {
            call.flag("--codebook", product.write("edited.json", content))
        });
    }
}

#[test]
fn a_missing_or_unreadable_opt_out_file() {
    refused("typo.txt", |call, product| call.flag("--opt-out", product.path("typo.txt")));
    refused("line 2", |call, product| {
        call.flag("--opt-out", product.write("asked.txt", "b.test\nplease leave us alone\n"))
    });
}

#[test]
fn a_ca_file_without_a_certificate() {
    refused("roots.pem", |call, product| {
        call.flag("--ca-file", product.write("roots.pem", "no certificate here\n"))
    });
}

#[test]
fn an_option_with_an_unusable_value() {
    for (flag, value) in [
        ("--gap", "fast"),
        ("--timeout", "0s"),
        ("--concurrency", "0"),
        ("--sites-per-address", "0"),
        ("--token", "Two words"),
        ("--token", ""),
        ("--compress", "xz"),
        ("--profile", "census"),
        ("--shard", "4/4"),
        ("--resolver", "nameserver"),
        ("--allow-net", "127.0.0.0/33"),
        ("--port-map", "443"),
    ] {
        refused(flag, |call, _| call.flag(flag, value));
    }
}

#[test]
fn a_manifest_from_a_newer_release() {
    refused("newer", |call, product| {
        product.write("data/run-manifest.json", r#"{"schema": "wmrw-run-manifest/3"}"#);
        call
    });
}

#[test]
fn a_build_without_an_archive() {
    Product::new().analyzer(&["build"]).exits(2).says("fetcher run");
}
