//! A headline says what its interval bears out, on the page and on the terminal.

use wmrw_tests::Product;
use wmrw_tests::harness::assert_has;

use crate::{BLOCKS, OPEN, import, ranking, read, report};

const BLOCKS_TWO: &str =
    "User-agent: GPTBot\nUser-agent: CCBot\nUser-agent: Baiduspider\nDisallow: /\n";

fn of_list(sites: usize, robots: impl Fn(usize) -> &'static str) -> Product {
    let product = Product::new();
    product.write("list.csv", ranking(sites, "half", |rank| (2 * (rank - 1) / sites).to_string()));
    import(&product, "list.csv", sites, robots);
    product
}

#[test]
fn one_site_gives_no_rate() {
    let product = of_list(1, |_| OPEN);
    let printed =
        report(&product, "").ok().prints("0 of 1 sampled sites whose robots.txt we obtained");
    assert!(!printed.stdout.contains('%'), "{}", printed.stdout);
    assert_eq!(read(&product, "data/report/index.html").matches("<strong>").count(), 1);
}

#[test]
fn a_few_sites_give_no_difference() {
    let product = of_list(18, |rank| if rank <= 9 { BLOCKS } else { OPEN });
    let printed =
        report(&product, "--by half").ok().prints("too few sites to compare “1” with “0”");
    assert!(!printed.stdout.contains("points"), "{}", printed.stdout);
}

#[test]
fn a_crawler_is_the_most_blocked_only_if_it_stands_out() {
    let close = of_list(200, |rank| [BLOCKS, BLOCKS_TWO, OPEN][rank.div_ceil(20).min(3) - 1]);
    let printed =
        report(&close, "").ok().prints("20.0% of sites whose robots.txt we obtained block GPTBot");
    assert!(!printed.stdout.contains("most blocked"), "{}", printed.stdout);
    assert_has(
        &read(&close, "data/report/index.html"),
        &["overlaps with that of CCBot.", "0% (0–1.8%) for Googlebot and 0% (0–1.8%) for bingbot"],
    );

    let clear = of_list(200, |rank| if rank <= 60 { BLOCKS } else { OPEN });
    (report(&clear, "--by half").ok())
        .prints("GPTBot is the most blocked AI crawler: 30.0% of sites")
        .prints("(95% interval 23.7% to 36.9%)")
        .prints("60.0 points lower in “1” than in “0”")
        .prints("At most 1.8% of sites whose robots.txt we obtained have a Content-Signal");
}

#[test]
fn rates_speak_only_for_the_strata_that_were_drawn() {
    let product = Product::new();
    let draw = product.fetcher(&["sample", "--strata", "A:1-10:all,B:11-30:5,C:51-60:2"]);
    draw.arg(product.write("list.csv", ranking(99, "x", |_| String::new()))).ok();
    import(&product, "data/sample.csv", 99, |_| OPEN);
    let scope = "the 40 domains of the strata that were seen, within ranks 1–30 and 51–60. They do \
                 not speak for all 99 of list.csv.";
    report(&product, "").ok().prints(scope);
    assert_has(&read(&product, "data/report/index.html"), &[scope]);
    assert_has(
        &read(&product, "data/report/paper/methods.txt"),
        &[
            "sample of 17 websites from the 99 registrable domains of list.csv",
            "all 10 at ranks 1–10, 5 of the 20 at ranks 11–30 and 2 of the 10 at ranks 51–60",
            "were not contacted: we used saved files, with what was captured on 2025-03-01",
            "54 crawler tokens, 46 of them for AI purposes",
            "Korn and Graubard",
        ],
    );
}
