use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::tests::{parse, sample_csv};
use super::*;
use crate::base::hash::sha256_hex;

/// The titles and rows of the other columns, which must survive `sample.csv`.
#[track_caller]
fn others(content: &str) -> String {
    let (sites, _) = parse(content).unwrap();
    assert_eq!(parse(sample_csv(content)).unwrap().0, sites);
    let titles = sites[0].columns.titles();
    assert!(sites.iter().all(|site| site.columns.titles() == titles));
    let rows = sites.iter().map(|site| site.columns.cells().collect::<Vec<_>>().join("|"));
    format!("{}: {}", titles.join("|"), rows.collect::<Vec<_>>().join(" / "))
}

#[test]
fn every_column_is_kept_as_text() {
    for (content, kept) in [
        ("country,domain,n\nNA,a.test,007\n,b.test,\nc.test\n", "country|n: NA|007 / | / |"),
        ("rank,domain,category,empty,,\n1,a.test,News,,,\n", "empty: "),
        ("domain,,,x\na.test,,,1\nb.test,,2,,3\n", "column_3|x|column_5: |1| / 2||3"),
        ("1,a.test,NO\n2,b.test,SE\n", "column_3: NO / SE"),
        ("Platz;Webseite;Land\n1;a.test;NO\n", "Land: NO"),
        ("domain,pop.density\na.test,1\nb.test,2\n", "pop.density: 1 / 2"),
        ("domain,a,A,a_2\na.test,1,2,3\n", "a|A_3|a_2: 1|2|3"),
        ("domain,\"two\nlines\"\na.test,\"x\n# \"\"y\"\"\n\nz\"\n", "two lines: x\n# \"y\"\n\nz"),
        ("domain,owner\nbroken-.test,a.test\nb.test,c.test\n", "owner: a.test / c.test"),
        ("domain,x,y\na.test,No #1,NO\nb.test,No # 2,SE\n", "x|y: No #1|NO / No # 2|SE"),
        ("domain,x\na.test,NO # checked\nb.test # new, too\n", "x: NO / "),
        ("domain\tcolour\na.test\t#f00\n", "colour: #f00"),
        (
            "rank,domain,Rank,position,host,category,Kategorie\n1,a.test,2,3,b.test,,x\n",
            "list_Rank|position|host|list_Kategorie: 2|3|b.test|x",
        ),
        (
            "domain;rank;stratum;sampleOrder;country.name;domain\nbroken-.test;1;S;1;Chad;a.test\n",
            "country.name|list_domain: Chad|a.test",
        ),
    ] {
        assert_eq!(others(content), kept, "{content:?}");
    }
}

#[test]
fn the_row_of_the_best_rank_gives_the_values() {
    assert_eq!(others("rank,domain,x\n,a.test,0\n9,a.test,1\n3,a.test,2\n3,a.test,3\n"), "x: 2");
    assert_eq!(others("domain,x\na.test,1\na.test,2\n"), "x: 1");
}

#[test]
fn the_other_columns_are_no_part_of_the_hash() {
    let list = "domain,country,category\na.test,NA,News\n";
    let (sites, _) = parse(list).unwrap();
    let bare = "domain,rank,stratum,sampleOrder,category\na.test,,,1,News\n";
    assert_eq!(sample_sha256(&sites), sha256_hex(bare.as_bytes()));
    let whole = "domain,rank,stratum,sampleOrder,category,country\na.test,,,1,News,NA\n";
    assert_eq!(sample_csv(list), whole.as_bytes());
    assert_eq!(["country", "Country"].map(|it| sites[0].columns.get(it)), [Some("NA"), None]);
}

#[test]
fn what_is_past_a_limit_is_left_out_with_a_warning() {
    let titles: String = (0..300).map(|n| format!(",{}{n}", "t".repeat(200))).collect();
    let content = format!("domain{titles}\na.test,{}\n", "x\"".repeat(30_000));
    others(&content);
    let (sites, warnings) = parse(&content).unwrap();
    assert_eq!(sites[0].columns.titles().len(), others::MAX_COLUMNS);
    assert_eq!(sites[0].columns.cells().next().unwrap().len(), 16 << 10);
    let said: String = warnings.iter().map(Fault::to_string).collect();
    assert!(said.contains("line 1: only the first 200") && said.contains("line 2: the other"));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(5), ..ProptestConfig::default() })]

    #[test]
    fn any_titles_and_cells_survive_sample_csv(
        cells in prop::collection::vec(
            "(b\\.test|domain|host_rev|url|rank|category|stratum|sep=;|[0-9]|[\n,;\t \"#.|]|\\PC){0,4}",
            9,
        ),
        name in "a\\.test|broken-\\.test",
    ) {
        let mut csv = csv::Writer::from_writer(Vec::new());
        for (first, row) in ["domain", &name, "c.test"].into_iter().zip(cells.chunks(3)) {
            csv.write_record([first, &row[0], &row[1], &row[2]]).unwrap();
        }
        let list = csv.into_inner().unwrap();
        if let Ok((sites, _)) = parse(&list) {
            prop_assert_eq!(parse(sample_csv(&list)).unwrap().0, sites);
        }
    }
}
