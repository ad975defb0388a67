//! A list's other columns, from the list to the export.

use std::fs;

use wmrw_shared::base::hash::sha256_hex;
use wmrw_tests::{Call, Host, Product, Record, Web, json};

const LIST: &str = "rank,domain,country\n1,a.test,NA\n2,b.test,NO\n3,c.test,\n4,d.test,NO\n";

fn read(product: &Product, name: &str) -> String {
    fs::read_to_string(product.data().join(name)).unwrap()
}

fn draw(product: &Product, list: &str) -> Call {
    product.fetcher(&["sample"]).arg(product.write("list.csv", list)).flag("--strata", "S:1-9:2")
}

/// A column of a file without quotes, in the order of the domains.
fn column(product: &Product, file: &str, title: &str) -> Vec<String> {
    let text = read(product, file);
    let mut rows: Vec<Vec<_>> = text.lines().map(|row| row.split(',').collect()).collect();
    let at = rows.remove(0).iter().position(|it| *it == title).expect(title);
    rows.sort();
    rows.iter().map(|row| row[at].to_owned()).collect()
}

/// Leaves the sample as release 1.0.0 wrote it.
fn drop_the_last_column(product: &Product) {
    let text = read(product, "sample.csv");
    let rows = text.lines().map(|row| format!("{}\n", row.rsplit_once(',').unwrap().0));
    product.write("data/sample.csv", rows.collect::<String>());
    fs::remove_file(product.data().join("sample.csv.written")).unwrap();
}

fn weights(product: &Product) -> Vec<String> {
    product.build();
    product.analyzer(&["export", "--format", "csv"]).ok();
    column(product, "export/strata.csv", "weight")
}

#[test]
fn a_study_without_the_columns_gains_them_and_an_edit_is_never_lost() {
    let (product, web) = (Product::new(), Web::start([]));
    draw(&product, LIST).ok();
    draw(&product, LIST).flag("--seed", "another").ok();
    product.write("data/sample.csv", read(&product, "sample.csv").replace("country", "land"));
    draw(&product, LIST).flag("--strata", "S:1-9:3").exits(2).says("edited since");
    fs::remove_file(product.data().join("sample.csv")).unwrap();

    draw(&product, LIST).ok();
    let whole = read(&product, "sample.csv");
    drop_the_last_column(&product);
    let hash = sha256_hex(read(&product, "sample.csv").as_bytes());
    Record::read(&product.data().join("sampling-frame.json")).expect(json!({"sampleSha256": hash}));
    product.run(&web).ok();
    draw(&product, LIST).ok().says("has the new column \"country\"");
    assert_eq!(read(&product, "sample.csv"), whole);

    let edited = whole.replace("country", "country.code").replace('\n', ",mine\r\n");
    product.write("data/sample.csv", &edited);
    draw(&product, LIST).ok().says("stays as it is");
    product.run(&web).ok();
    product.manifest().expect(json!({"sessions.0.sample.sha256": hash}));
    assert_eq!(read(&product, "sample.csv"), edited);
    assert_eq!(weights(&product), ["2.0"]);

    fs::remove_file(product.data().join("sample.csv")).unwrap();
    draw(&product, LIST).ok();
    assert_eq!(read(&product, "sample.csv"), whole);
}

#[test]
fn a_resume_takes_a_corrected_list_unless_the_sample_is_the_users() {
    let (product, web) = (Product::new(), Web::start([]));
    let run = |list: &str| product.run(&web).arg(product.write("list.csv", list)).ok();
    run(LIST);
    drop_the_last_column(&product);
    run(LIST).says("the new column \"country\"");
    run(&LIST.replace("NA", "ZA")).says("another \"country\" for 1 site (first a.test)");
    run("1,a.test\n2,b.test\n3,c.test\n4,d.test\n");
    assert_eq!(column(&product, "sample.csv", "country"), ["ZA", "NO", "", "NO"]);

    product.write("data/sample.csv", LIST);
    run(&LIST.replace("NO", "SE")).says("stays as it is").says("for 2 sites");
    assert_eq!(read(&product, "sample.csv"), LIST);
}

#[test]
fn a_watched_list_with_notes_may_change() {
    let (product, web) = (Product::new(), Web::start([]));
    let run = |list: &str| {
        product.run(&web).flag("--profile", "ledger").arg(product.write("list.csv", list))
    };
    run("domain,note\na.test,x\n").ok();
    run("domain,note\nb.test,y\n").ok();
    assert_eq!(column(&product, "sample.csv", "note"), ["y"]);
    product.write("data/sample.csv", read(&product, "sample.csv").replace(",y", ",mine"));
    run("domain,note\nc.test,z\n").exits(2);
    assert_eq!(column(&product, "sample.csv", "note"), ["mine"]);
}

#[test]
fn a_merge_has_the_columns_of_every_shard() {
    let (web, whole) = (Web::start([]), Product::new());
    let shards = [("0/3", LIST), ("1/3", LIST), ("2/3", &LIST.replace("NA", "ZA"))].map(|it| {
        let shard = Product::new();
        shard.run(&web).arg(shard.write("list.csv", it.1)).flag("--shard", it.0).ok();
        shard
    });
    drop_the_last_column(&shards[0]);
    let merge = shards.iter().fold(whole.fetcher(&["merge"]), |call, it| call.arg(it.data()));
    merge.ok().says("another \"country\" for 1 site");
    assert_eq!(column(&whole, "sample.csv", "country"), ["NA", "NO", "", "NO"]);
}

#[test]
fn a_finished_import_gains_a_column() {
    let product = Product::new();
    let saved = product.write("a.test.txt", "User-agent: *\nDisallow:\n");
    let folder = saved.with_file_name("saved");
    fs::create_dir(&folder).unwrap();
    fs::rename(&saved, folder.join("a.test.txt")).unwrap();
    let import = product.fetcher(&["import"]).arg(folder).flag("--observed-at", "2024-03-01");
    let import = import.flag("--sample", product.write("list.csv", LIST));
    import.ok();
    drop_the_last_column(&product);
    import.ok().says("the new column \"country\"");
    assert_eq!(column(&product, "sample.csv", "country"), ["NA", "NO", "", "NO"]);
}

#[test]
fn a_column_stratifies_and_none_is_overwritten() {
    let product = Product::new();
    let by = |list: &str, column| draw(&product, list).flag("--stratify-by", column);
    by(LIST, "contry").exits(2).says("no column \"contry\"").says("among \"country\"");
    let many: String = (0..1001).map(|n| format!("1,site-{n}.test,{n}\n")).collect();
    by(&format!("rank,domain,n\n{many}"), "n").exits(2).says("over 1,000 strata");

    // The better rank of a host gives the value.
    let list = LIST.replace("country", "stratum") + "9,e.test,SE\n5,m.e.test,NO\n";
    by(&list, "Stratum").ok().says("\"stratum\", is kept as \"list_stratum\"").prints("S:NO");
    Record::read(&product.data().join("sampling-frame.json")).expect(json!({
        "stratifiedBy": "list_stratum",
        "strata.*.id": ["S:", "S:NA", "S:NO"],
        "strata.*.value": ["", "NA", "NO"],
        "strata.*.population": [1, 1, 3],
        "strata.*.sampled": [1, 1, 2],
    }));
    let values = column(&product, "sample.csv", "list_stratum");
    let ids: Vec<_> = values.iter().map(|value| format!("S:{value}")).collect();
    assert_eq!(column(&product, "sample.csv", "stratum"), ids);
    product.run(&Web::start([])).ok();
    assert_eq!(weights(&product), ["1.0", "1.0", "1.5"]);
}

#[test]
fn the_export_has_the_columns_and_no_name_that_opted_out() {
    let web = Web::start(["a.test", "shy.test"].map(Host::site));
    let product = Product::new();
    let list = "domain,rank,stratum,sampleOrder,Weight,list_weight,=sum,owner,like shy.test\n\
                a.test,,,1,NA,2,=1+1,part of shy.test,\nshy.test,,,2,NO,3,,,\n";
    product.run(&web).arg(product.write("list.csv", list)).ok();
    product.build();
    product.analyzer(&["export"]).ok();
    product.fetcher(&["opt-out", "shy.test"]).ok();
    assert!(!product.data().join("export").exists());
    product.fetcher(&["purge", "--opted-out"]).ok();
    assert_eq!(read(&product, "sample.csv"), list);

    product.build();
    product.analyzer(&["export", "--format", "csv"]).ok();
    let (sites, dictionary) =
        (read(&product, "export/sites.csv"), read(&product, "export/dictionary.csv"));
    assert!(sites.contains(",list_Weight_2,list_weight,'=sum,owner,list_withheld\n"), "{sites}");
    for (title, value) in [("list_Weight_2", "NA"), ("'=sum", "'=1+1"), ("list_withheld", "")] {
        assert_eq!(column(&product, "export/sites.csv", title), [value]);
        assert!(dictionary.contains(&format!(",sites,{title},text,")), "{dictionary}");
    }
    assert!(!sites.contains("shy") && !dictionary.contains("shy"), "{sites}");
}
