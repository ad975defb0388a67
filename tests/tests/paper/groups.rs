//! `--by`, `--covariates`, `--top` and `--versus`.

use wmrw_tests::harness::{assert_has, assert_nowhere};
use wmrw_tests::{Host, Product, Reply};

use crate::{BLOCKS, OPEN, blocking, collect, import, ranking, read, report};

#[test]
fn a_site_is_grouped_by_its_row_its_name_and_its_visit() {
    let home = |lang: &str| Reply::html(format!("<html lang={lang}><title>Home</title>"));
    let hosts = [
        Host::site("a.test").robots(BLOCKS).route("/", home("pt-BR").header("cf-ray", "1")),
        Host::site("b.test").robots(OPEN).route("/", home("PT")),
        Host::site("c.example").robots(BLOCKS).route("/", home("{{lang}}")),
    ];
    let list = "domain,country,category\na.test,NA,x\nb.test,NA,y\nc.example,,y\ndead.test,NO,y\n";
    let product = collect(list, hosts);
    let kinds = "Site;Kind;COUNTRY\nhttps://www.A.test/;<i>news;PT\nother.test;shop;PT\n";
    let kinds = product.write("kinds.csv", kinds);
    let by =
        |column: &str| blocking(&product, "figures", &format!("by={column}"), "group count of");

    report(&product, "--by Country --by category --by tld --by language --by cdn").ok();
    assert_eq!(by("Country"), ["NA 1 2", "NO 0 0", " 1 1"]);
    assert_eq!(by("category"), ["y 1 2", "x 1 1"]);
    assert_eq!(by("tld"), ["test 1 2", "example 1 1"]);
    assert_eq!(by("language"), ["pt 1 2", " 1 1"]);
    assert_eq!(by("cdn"), ["none 1 2", "cloudflare 1 1", " 0 0"]);
    let page = read(&product, "data/report/index.html");
    for section in
        ["steps", "blocked", "tokens", "readings", "refusals", "files", "authors", "signals"]
    {
        assert_has(
            &page,
            &[&format!("\"{section}-by-tld\""), &format!("{section}-by-tld-differences")],
        );
    }

    let joined = report(&product, "--by kind --by country").flag("--covariates", &kinds).ok();
    joined.says("1 of 2 rows matched").says("takes the covariates' column, and not the list's");
    assert_eq!([by("kind"), by("country")], [["<i>news 1 1", " 1 2"], ["PT 1 1", " 1 2"]]);
    assert!(!read(&product, "data/report/index.html").contains("<i>news"));
    report(&product, "").flag("--covariates", &kinds).ok().says("no --by names");

    report(&product, "--by contry").exits(2).says("country, category, tld, language, cdn");
    report(&product, "--top 10").exits(2).says("needs ranks");
    report(&product, "--top 1,000").exits(2).says("without commas");
    report(&product, "--by country --versus na").exits(2).says("no --by or --top has a group");
}

#[test]
fn a_group_is_weighted_within_the_whole_design() {
    let product = Product::new();
    let list = ranking(104, "kind", |rank| if rank % 4 < 2 { "news" } else { "shop" }.to_owned());
    let draw = product.fetcher(&["sample", "--strata", "top:1-4:all,rest:5-104:10"]);
    draw.arg(product.write("list.csv", list)).flag("--stratify-by", "kind").ok();
    import(
        &product,
        "data/sample.csv",
        104,
        |rank| if rank <= 4 || rank % 4 > 1 { BLOCKS } else { OPEN },
    );
    report(&product, "--by kind --top 104,4 --versus shop").ok();

    // Two sites stand for themselves, and ten for fifty.
    let by_kind = blocking(&product, "figures", "by=kind", "group count of rate");
    assert_eq!(by_kind, ["news 2 12 0.038461538", "shop 12 12 1.0"]);
    // No other stratum can hold a site of the top four, so their census has no error.
    assert_eq!(blocking(&product, "figures", "by=top group=4", "of low high"), ["4 1.0 1.0"]);
    let whole = blocking(&product, "figures", "by=", "count of rate low high");
    assert_eq!(blocking(&product, "figures", "by=top group=104", "count of rate low high"), whole);
    assert_eq!(
        blocking(&product, "differences", "", "by group versus difference"),
        ["top 4 104 0.480769231", "kind news shop -0.961538462"]
    );
}

#[test]
fn a_column_with_too_many_values_is_refused() {
    let product = Product::new();
    product.write("list.csv", ranking(2001, "visits", |rank| (7 * rank).to_string()));
    import(&product, "list.csv", 1, |_| OPEN);
    report(&product, "--by visits").exits(2).says("\"visits\" has over 2,000 values");
    assert!(!product.data().join("report").exists());
}

#[test]
fn no_group_or_stratum_names_a_site_that_opted_out() {
    let product = Product::new();
    let list = ranking(4, "owner", |rank| {
        ["", "its own", "a branch of s1.test", "x", "x"][rank].to_owned()
    });
    let draw = product.fetcher(&["sample", "--strata", "S:1-4:all", "--stratify-by", "owner"]);
    draw.arg(product.write("list.csv", list)).ok();
    import(&product, "data/sample.csv", 4, |_| BLOCKS);
    product.write("data/opt-out.txt", "s1.test\n");
    report(&product, "--by owner").ok();
    assert_eq!(blocking(&product, "figures", "by=owner", "group of"), ["x 2", "[withheld] 1"]);
    assert_nowhere(&product.data().join("report"), "s1.test");
}
