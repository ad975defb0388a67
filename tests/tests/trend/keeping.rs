//! Opt-outs, and the user's own files.

use std::fs;

use wmrw_tests::{Call, Product};

use crate::{BLOCKS, OPEN, blocking, import, import_to, read, select, trend};

const FILES: [&str; 6] =
    ["index.html", "figures.csv", "differences.csv", "paired.csv", "coverage.csv", "changes.csv"];

#[test]
fn an_opt_out_of_any_wave_or_their_folder_holds_for_all() {
    let product = Product::new();
    let names = ["stays", "shy-once", "shy-above", "shy-in-records"];
    for (month, answer) in [("2023-07", OPEN), ("2023-10", BLOCKS), ("2024-01", OPEN)] {
        import(&product, month, None, &names.map(|name| (name, answer)));
    }
    let withdrawn = product.write("past/2024-01/opt-out.txt", "shy-in-records.test\n");
    trend(&product, &["past"]).ok();
    fs::remove_file(withdrawn).unwrap();
    product.write("past/2023-10/opt-out.txt", "shy-once.test\n");
    product.write("past/opt-out.txt", "shy-above.test\n");

    trend(&product, &["past/2023-07", "past/2023-10", "past/2024-01"]).ok();
    assert!(FILES.iter().all(|name| !read(&product, &format!("trend/{name}")).contains("shy-")));
    assert_eq!(blocking(&product, "changes", "", "domain"), ["stays.test"; 2]);
    assert_eq!(blocking(&product, "figures", "by=", "of"), ["1"; 12]);
    assert_eq!(blocking(&product, "paired", "by=", "of"), ["1"; 6]);
    assert_eq!(select(&product, "trend/coverage.csv", "by=", "sites"), ["1"; 3]);

    let compare = Call::analyzer(&["compare", "--json"]).arg(product.path("past/2023-10"));
    let compared = compare.arg(product.path("past/2024-01")).ok().stdout;
    assert!(compared.contains("stays.test") && !compared.contains("shy-"), "{compared}");
    Call::analyzer(&["export", "--format", "csv"])
        .flag("--data-dir", product.path("past/2023-07"))
        .ok();
    assert!(!read(&product, "past/2023-07/export/sites.csv").contains("shy-above"));
}

#[test]
fn an_opt_out_of_a_folder_of_waves_removes_the_trend_beside_them() {
    let product = Product::new();
    import(&product, "2023-07", None, &[("shy", OPEN), ("still", OPEN)]);
    import(&product, "2023-10", None, &[("shy", BLOCKS), ("still", OPEN)]);
    let out = product.path("past/trend");
    trend(&product, &["past"]).flag("--out", &out).ok();
    let said =
        Call::fetcher(&["opt-out", "shy.test"]).flag("--data-dir", product.path("past")).ok();
    assert!(!out.exists() && !said.stdout.contains("Nothing"), "{}", said.stdout);
}

#[test]
fn an_opt_out_removes_a_trend_that_names_the_site() {
    let product = Product::new();
    import(&product, "2023-07", None, &[("shy", OPEN), ("still", OPEN)]);
    import_to(&product, "data", "2023-10", None, &[("shy", BLOCKS), ("still", OPEN)]);
    let out = product.data().join("trend");
    trend(&product, &["past", "data"]).flag("--out", &out).ok();
    product.write("data/trend/notes.txt", "mine");
    fs::copy(out.join("changes.csv"), out.join("changes.csv.77.tmp")).unwrap();
    product.fetcher(&["opt-out", "still.test"]).ok();
    assert!(FILES.iter().all(|name| out.join(name).exists()), "it does not name that site");
    product.fetcher(&["opt-out", "shy.test"]).ok();
    let left = fs::read_dir(&out).unwrap().map(|entry| entry.unwrap().file_name());
    assert_eq!(Vec::from_iter(left), ["notes.txt"]);
}

#[test]
fn a_trend_replaces_only_what_a_trend_wrote() {
    let product = Product::new();
    import_to(&product, "data", "2023-07", None, &[("a", OPEN)]);
    for name in FILES {
        let path = product.write(&format!("trend/{name}"), "mine");
        trend(&product, &["data"]).exits(2).says("will not replace").says(name);
        assert_eq!(fs::read_dir(product.path("trend")).unwrap().count(), 1);
        assert_eq!(fs::read_to_string(&path).unwrap(), "mine");
        fs::remove_file(path).unwrap();
    }
    trend(&product, &["data"]).ok();
    let changes = read(&product, "trend/changes.csv");
    product.write("trend/changes.csv", changes.replacen('\n', ",checked\n", 1));
    trend(&product, &["data"]).exits(2).says("changes.csv");
    product.analyzer(&["report"]).ok();
    let into = |out| trend(&product, &["data"]).flag("--out", product.path(out));
    into("data/report").exits(2).says("will not replace");
    into("data/sample.csv").exits(2).says("is no folder");
}
