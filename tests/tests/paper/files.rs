//! `paper/` holds what the last page showed, and the user's own files.

use std::fs;

use wmrw_tests::Product;
use wmrw_tests::harness::{assert_has, files, select};

use crate::{BLOCKS, OPEN, blocking, import, ranking, read, report};

fn study() -> Product {
    let product = Product::new();
    product.write("list.csv", ranking(4, "../kind", |rank| ["=1+1", r"\x{%"][rank % 2].to_owned()));
    import(&product, "list.csv", 4, |rank| if rank == 1 { BLOCKS } else { OPEN });
    product
}

#[test]
fn a_table_has_the_figures_of_the_page_and_its_text_stays_text() {
    let product = study();
    report(&product, "--by ../kind").ok();
    let columns = "blocked_by_name blocked_by_name_low blocked_by_name_high blocked_by_name_of";
    assert_eq!(
        select(&product, "data/report/paper/tokens.csv", "token=GPTBot", columns),
        blocking(&product, "figures", "by=", "rate low high of")
    );
    let paper = |name: &str| read(&product, &format!("data/report/paper/{name}"));
    assert_has(
        &paper("tokens.tex"),
        &[r"\wmrwcell{25.0\%}{0.63--80.6\%}", "n = 4.", r"\label{tab:tokens}"],
    );
    assert_has(&paper("groups-by-kind.tex"), &[r"\textbackslash{}x\{\%"]);
    assert_has(&paper("groups-by-kind.csv"), &["\n'=1+1,2,"]);
    assert_has(
        &paper("headline.svg"),
        &["xmlns=\"http://www.w3.org/2000/svg\"", ">25.0%<", ">Googlebot<"],
    );
    let points = select(
        &product,
        "data/report/paper/blocked-by-kind-differences.csv",
        "crawlers=GPTBot",
        "x",
    );
    assert_eq!(points, ["50"]);
    assert_has(&paper("contents.csv"), &["\nany-ai-by-kind.svg,"]);
}

#[test]
fn only_the_files_of_an_earlier_report_are_replaced_or_removed() {
    let (product, at) = (study(), |name: &str| format!("data/report/paper/{name}"));
    let mine = product.write(&at("headline.svg"), "mine");
    report(&product, "").exits(2).says("will not replace").says("headline.svg");
    let draft = product.path(at("draft.tex"));
    fs::rename(mine, &draft).unwrap();

    report(&product, "--by ../kind").ok();
    report(&product, "").ok();
    assert!(!product.path(at("groups-by-kind.csv")).exists());
    let edited = product.write(&at("tokens.tex"), read(&product, &at("tokens.tex")) + "% mine\n");
    report(&product, "").exits(2).says("tokens.tex");

    product.fetcher(&["opt-out", "s1.test"]).ok();
    let mut left = files(&product.data().join("report"));
    left.sort();
    assert_eq!(left, [draft, edited]);
}
