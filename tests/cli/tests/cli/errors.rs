use wmrw_tests::Product;

use crate::call;

#[test]
fn a_mistyped_data_directory_gets_advice_and_is_not_created() {
    let product = Product::new();
    for (line, advice) in [
        ("fetcher run --contact https://lab.test/crawler --dry-run", "`fetcher sample`"),
        ("fetcher status", "check --data-dir"),
        ("fetcher merge no-shard", "name each shard's --data-dir"),
        ("fetcher purge --bodies", "check --data-dir"),
        ("analyzer build", "check --data-dir"),
        ("analyzer build --threads 0", "1 or more"),
        ("analyzer archive check", "check --data-dir"),
        ("analyzer archive export --out a.wacz", "check --data-dir"),
        ("analyzer report", "`analyzer build`"),
        ("analyzer export", "`analyzer build`"),
        ("analyzer explain a.test", "check --data-dir"),
        ("analyzer show a.test robots-txt", "check --data-dir"),
        ("analyzer draw cloudflare-mitigated", "check --data-dir"),
        ("analyzer ledger append", "`fetcher run --profile ledger`"),
        ("analyzer ledger verify", "check --data-dir"),
        ("analyzer scorecard", "check --data-dir"),
    ] {
        call(line).flag("--data-dir", product.data()).exits(2).says(advice);
        assert!(!product.data().exists(), "`{line}` created it");
    }
}
