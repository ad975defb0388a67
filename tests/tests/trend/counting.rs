//! Who is in which figure.

use wmrw_tests::{Call, Host, Product, Reply, Web, assert_has, json};

use crate::{ABSENT, BLOCKS, OPEN, blocking, import, read, select, trend};

#[test]
fn an_unknown_answer_is_in_no_figure_and_a_change_bridges_it() {
    let product = Product::new();
    let names = ["begins", "hides", "new-file", "falls", "limits", "unseen"];
    let sample = product.sample(names.map(|name| format!("{name}.test")));
    let wave = |month, answers: [(u16, &str); 5]| {
        import(&product, month, Some(&sample), &Vec::from_iter(names.into_iter().zip(answers)))
    };
    let partial = (200, "User-agent: GPTBot\nDisallow: /news/\n");
    let first = wave("2023-07", [OPEN, BLOCKS, ABSENT, OPEN, OPEN]);
    let second = wave("2023-10", [BLOCKS, (403, "No\n"), BLOCKS, (503, "Later\n"), (429, "\n")]);
    wave("2024-01", [BLOCKS, OPEN, BLOCKS, OPEN, partial]);
    trend(&product, &["past"])
        .ok()
        .prints("In 2024-01, 2 of 5 sampled sites")
        .says("captured sites");

    let counts =
        |conditions: &str| blocking(&product, "figures", &format!("by= {conditions}"), "count of");
    assert_eq!(counts("panel=all denominator=robots-obtained"), ["1 4", "2 2", "2 5"]);
    assert_eq!(counts("panel=all denominator=robots-known"), ["1 5", "2 2", "2 5"]);
    assert_eq!(counts("panel=balanced denominator=robots-obtained"), ["0 1", "1 1", "1 1"]);
    assert_eq!(counts("panel=balanced denominator=robots-known"), ["0 2", "2 2", "2 2"]);
    let last = "wave=2024-01 panel=all by= denominator=robots-known subject=operator:OpenAI";
    assert_eq!(
        select(&product, "trend/figures.csv", last, "measure count"),
        [
            "named 3",
            "explicit 2",
            "effective 2",
            "strict 2",
            "nearly-full 0",
            "partial 1",
            "allowed 0",
            "effective-or-nearly 2",
            "unnamed 2"
        ]
    );
    assert_eq!(
        blocking(&product, "changes", "", "domain from_wave to_wave before after"),
        [
            "begins.test 2023-07 2023-10 false true",
            "hides.test 2023-07 2024-01 true false",
            "new-file.test 2023-07 2023-10 false true",
        ]
    );
    let columns = "from_wave to_wave of began stopped change";
    assert_eq!(
        blocking(&product, "paired", "by= denominator=robots-known", columns),
        ["2023-07 2023-10 2 2 0 1.0", "2023-10 2024-01 2 0 0 0.0", "2023-07 2024-01 5 2 1 0.2"]
    );
    let columns = "sites robots_obtained robots_absent not_captured refused down other";
    assert_eq!(
        select(&product, "trend/coverage.csv", "by=", columns),
        ["6 4 1 1 0 0 0", "6 2 0 1 1 1 1", "6 5 0 1 0 0 0"]
    );
    assert_has(&read(&product, "trend/index.html"), &["GPTBot 2023-08-07"]);

    let compare = |old, new| Call::analyzer(&["compare"]).arg(old).arg(new);
    compare(&first, &second).ok().prints("Old: 2023-07, 2023-07-15, from WARC files").prints(
        "Unknown in the new only: 1 down, 1 other answer, 1 refused\n  Unknown in both: 1 not captured",
    );
    compare(&first, &second).arg("--json").ok().json().expect(json!({
        "weighted": false,
        "notCompared.*.new": ["refused", "down", "other", "not-captured"],
        "tokens.0.explicit.paired.change": 1.0,
    }));
    let right = format!("analyzer compare {} {}", first.display(), second.display());
    compare(&second, &first).exits(2).says(&right);
}

#[test]
fn a_live_wave_has_its_reports_figures_and_only_the_probes_that_it_sent() {
    let product = Product::new();
    let llms = Reply::text("# Shop\n");
    let web = Web::start([Host::site("a.test").robots(BLOCKS.1).route("/llms.txt", llms)]);
    product.fetch(&web, ["a.test", "dead.test"]).flag("--probes", "llms-txt").ok();
    import(&product, "2023-07", Some(&product.data().join("sample.csv")), &[("a", OPEN)]);
    trend(&product, &["data", "past"]).ok();
    let valid = |probe: &str| {
        let conditions = format!("panel=all by= measure=valid subject={probe}");
        select(&product, "trend/figures.csv", &conditions, "source count of rate")
    };
    assert_eq!(valid("llms-txt"), ["warc 0 0 ", "live 1 1 1.0"]);
    assert_eq!(valid("tdmrep"), ["warc 0 0 ", "live 0 0 "]);
    assert_has(&read(&product, "trend/index.html"), &["WARC files → live", "badly biased"]);

    product.analyzer(&["report"]).ok();
    let (report, trend) =
        (read(&product, "data/report/figures.csv"), read(&product, "trend/figures.csv"));
    let header = "wave,panel,by,group,measure,subject,denominator,count,of,rate,low,high,";
    let of_the_wave =
        trend.lines().filter(|it| it.starts_with("data,all,") || it.starts_with(header));
    assert!(report.lines().eq(of_the_wave) && report.lines().count() > 2000);
}

#[test]
fn a_file_is_unknown_in_a_wave_that_asked_another_path_for_it() {
    let product = Product::new();
    let web = Web::start([Host::site("a.test").route("/trust.txt", Reply::text("member=x\n"))]);
    let codebook =
        Call::analyzer(&["codebook"]).ok().stdout.replace("\"/ai.txt\"", "\"/trust.txt\"");
    let fetch = product.fetch(&web, ["a.test"]).flag("--probes", "ai-txt");
    fetch.ok();
    let mine = product.write("mine.json", codebook);
    fetch.flag("--data-dir", product.path("later")).flag("--codebook", mine).ok();
    trend(&product, &["data", "later"]).ok().says("did not all ask the same for ai-txt");
    let present = "panel=all by= measure=present subject=ai-txt";
    assert_eq!(select(&product, "trend/figures.csv", present, "wave of"), ["data 1", "later 0"]);
}

#[test]
fn names_stay_text_in_the_page_and_the_tables() {
    let product = Product::new();
    let list = "domain,rank,stratum,sampleOrder\na.test,1,=<b>,1\nb.test,2,S2,2\n";
    let sample = product.write("list.csv", list);
    crate::import_to(&product, "past/=<i>1", "2023-07", Some(&sample), &[("a", OPEN)]);
    import(&product, "2023-10", Some(&sample), &[("a", (200, "User-agent: @<u>\nDisallow: /\n"))]);
    let codebook = Call::analyzer(&["codebook"]).ok().stdout.replace("\"GPTBot\"", "\"@<u>\"");
    trend(&product, &["past"]).flag("--codebook", product.write("mine.json", codebook)).ok();
    let page = read(&product, "trend/index.html");
    assert_has(&page, &["=&lt;b&gt;", "=&lt;i&gt;1", "@&lt;u&gt;"]);
    assert!(!["=<b>", "=<i>", "<u>"].iter().any(|markup| page.contains(markup)));
    assert_has(
        &read(&product, "trend/figures.csv"),
        &["\n'=<i>1,all,stratum,'=<b>,explicit,'@<u>,"],
    );
    assert_has(
        &read(&product, "trend/paired.csv"),
        &["\n'=<i>1,2023-10,stratum,'=<b>,explicit,'@<u>,"],
    );
    assert_has(&read(&product, "trend/changes.csv"), &["\na.test,explicit,'@<u>,'=<i>1,2023-10,"]);
    assert_has(&read(&product, "trend/coverage.csv"), &["\n'=<i>1,stratum,'=<b>,"]);
}
