//! The demo's web, as `make demo` collects it.

use std::collections::BTreeSet;

use wmrw_tests::sites::demo;
use wmrw_tests::{Product, Web};

#[test]
fn the_demo_gives_valid_records_of_every_kind() {
    let (sites, product) = (demo::sites(), Product::new());
    let list = product.write("sites.csv", sites.sample_csv());
    let opt_outs = product.write("opt-out.txt", sites.opt_outs.join("\n"));
    let web = Web::unlogged(sites.hosts);
    product.run(&web).arg(list).flag("--opt-out", opt_outs).ok();

    let records = product.build_and_validate();
    assert_eq!(records.len(), 200);
    let values = |path: &str| -> BTreeSet<String> {
        let values = records.iter().filter_map(|record| record.get(path));
        values.filter_map(|v| v.as_str().map(str::to_owned)).collect()
    };
    assert_eq!(Vec::from_iter(values("status")), ["collected", "excluded"]);
    assert_eq!(values("stop").len(), 4);
    assert_eq!(values("robots-txt.robots.named.GPTBot.level").len(), 3);
    assert!(values("robots-txt.edge.vendor").len() >= 3);
}
