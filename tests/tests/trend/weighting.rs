//! Which design weights a figure that spans waves.

use std::path::PathBuf;

use wmrw_tests::{Call, Product, assert_has, json};

use crate::{Answer, BLOCKS, OPEN, blocking, import, read, select, trend};

/// Draws both of the top two sites, and `tail` of the other eight. Gives the sample and its names.
fn draw(product: &Product, folder: &str, tail: usize) -> (PathBuf, Vec<String>) {
    let ranking: String = (1..=10).map(|rank| format!("{rank},s{rank}.test\n")).collect();
    Call::fetcher(&["sample"])
        .arg(product.write("ranking.csv", ranking))
        .flag("--data-dir", product.path(folder))
        .flag("--strata", format!("top:1-2:all,tail:3-10:{tail}"))
        .ok();
    let sample = format!("{folder}/sample.csv");
    let of = |stratum| select(product, &sample, stratum, "domain");
    let names = [of("stratum=top"), of("stratum=tail")].concat();
    (product.path(sample), names.iter().map(|it| it.replace(".test", "")).collect())
}

/// The first `blocking` of `names` block.
fn answers(names: &[String], blocking: usize) -> Vec<Answer<'_>> {
    names
        .iter()
        .zip(0..)
        .map(|(name, n)| (&**name, if n < blocking { BLOCKS } else { OPEN }))
        .collect()
}

const WHOLE: &str = "by= denominator=robots-known";

#[test]
fn a_site_without_a_capture_keeps_its_weight_to_itself() {
    let product = Product::new();
    let (sample, names) = draw(&product, "drawn", 2);
    let old = import(&product, "2023-07", Some(&sample), &answers(&names, 0));
    let new = import(&product, "2023-10", Some(&sample), &answers(&names[..3], 2));
    trend(&product, &["past"]).ok();
    // Two sites of weight 1 began, and one of weight 4 did not.
    let paired = blocking(&product, "paired", WHOLE, "of change weighted low high");
    assert!(paired[0].starts_with("3 0.333333333 true "), "{paired:?}");
    assert_eq!(
        blocking(
            &product,
            "figures",
            "wave=2023-10 panel=balanced denominator=robots-known",
            "group rate"
        ),
        [" 0.333333333", "top 1.0", "tail 0.0"]
    );
    let compare = Call::analyzer(&["compare"]).arg(old).arg(new);
    compare.ok().prints("Weighted by the strata").prints("GPTBot: 0% → 33.3%, +33.3 points");
    let compared = compare.arg("--json").ok().json();
    let at = |member: &str| compared.at(&format!("tokens.0.explicit.paired.{member}")).to_string();
    assert_eq!(paired[0], format!("3 {} true {} {}", at("change"), at("low"), at("high")));
    compared.expect(json!({"tokens.0.explicit.new": 2}));
}

#[test]
fn a_plain_list_is_a_domain_of_the_one_design() {
    let product = Product::new();
    let (sample, names) = draw(&product, "drawn", 2);
    import(&product, "2023-07", Some(&sample), &answers(&names, 0));
    let listed = [answers(&names[..3], 2), vec![("unsampled", BLOCKS)]].concat();
    import(&product, "2023-10", None, &listed);
    trend(&product, &["past"]).ok().says("no sampling frame for 2023-10");
    assert_eq!(blocking(&product, "paired", WHOLE, "of change weighted"), ["3 0.333333333 true"]);
    assert_eq!(
        blocking(&product, "figures", &format!("wave=2023-10 {WHOLE}"), "panel rate weighted"),
        ["all 0.75 false", "balanced 0.333333333 true"]
    );
    assert_has(&read(&product, "trend/index.html"), &["Weighted by the strata of 2023-07"]);
}

#[test]
fn what_two_different_draws_share_is_not_weighted() {
    let product = Product::new();
    for (month, tail, blocking) in [("2023-07", 2, 0), ("2023-10", 4, 2)] {
        let (sample, names) = draw(&product, &format!("drawn-{tail}"), tail);
        import(&product, month, Some(&sample), &answers(&names, blocking));
    }
    trend(&product, &["past"]).ok().says("2 different samples").prints("; unweighted)");
    assert_eq!(blocking(&product, "paired", WHOLE, "of change weighted"), ["4 0.5 false"]);
    assert_eq!(
        blocking(&product, "figures", &format!("wave=2023-10 {WHOLE}"), "panel rate weighted"),
        ["all 0.2 true", "balanced 0.5 false"]
    );
    assert_has(&read(&product, "trend/index.html"), &["samples were drawn differently"]);
}

#[test]
fn a_draw_of_one_stratum_is_no_plain_list() {
    let product = Product::new();
    let (sample, names) = draw(&product, "drawn", 2);
    import(&product, "2023-07", Some(&sample), &answers(&names, 0));
    let rows = "domain,rank,stratum,sampleOrder\ns1.test,1,X,1\ns2.test,2,X,2\n";
    import(&product, "2023-10", Some(&product.write("other.csv", rows)), &answers(&names, 1));
    trend(&product, &["past"]).ok().prints("no clear change (95% interval −47.3 to +98.7 points");
    assert_eq!(blocking(&product, "paired", WHOLE, "of change weighted"), ["2 0.5 false"]);
}

#[test]
fn compare_says_what_its_figures_do_not_cover() {
    let product = Product::new();
    let (sample, names) = draw(&product, "drawn", 2);
    let refusing = Vec::from_iter(names.iter().map(|name| (&**name, (403, "Forbidden"))));
    let waves = [
        import(&product, "2023-07", Some(&sample), &answers(&names[..2], 0)),
        import(&product, "2023-10", Some(&sample), &answers(&names, 2)),
        import(&product, "2024-01", Some(&sample), &refusing),
    ];
    trend(&product, &["past"]).ok();
    let compare = |to: usize| Call::analyzer(&["compare"]).arg(&waves[0]).arg(&waves[to]);
    let unseen = "No site of some stratum was seen in 2023-07";
    assert_has(&compare(1).arg("--json").ok().says(unseen).stdout, &[unseen]);
    compare(2).ok().prints("in both: 2 not captured → refused").prints("No site could be compared");
}
