use std::io::{Cursor, Write};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::source::RawRows;
use super::table::Table;
use super::*;

fn read_text(content: &[u8], purpose: Purpose) -> Result<(Sites, Vec<Fault>), Fault> {
    let lines = RawRows::new(Box::new(Cursor::new(content.to_vec())), Limit::LIST)?;
    let (sites, warnings, _) = Reader::read(Table::new(lines)?, purpose)?.finish()?;
    Ok((sites, warnings))
}

pub(super) fn parse(content: impl AsRef<[u8]>) -> Result<(Vec<Site>, Vec<Fault>), Fault> {
    let (sites, warnings) = read_text(content.as_ref(), Purpose::Visit)?;
    let (bare, _) = read_text(content.as_ref(), Purpose::Identify)?;
    assert!(bare.iter().eq(sites.iter()));
    assert_eq!(sample_sha256(&sites.to_vec()), bare.sha256());
    Ok((sites.to_vec(), warnings))
}

/// The `sample.csv` that a list gives.
pub(super) fn sample_csv(content: impl AsRef<[u8]>) -> Vec<u8> {
    let mut csv = Vec::new();
    read_text(content.as_ref(), Purpose::Visit).unwrap().0.write_csv(&mut csv).unwrap();
    csv
}

/// The rows of the `sample.csv` that a list gives, without the other columns, joined by spaces.
fn rows(content: impl AsRef<[u8]>) -> String {
    let content = content.as_ref();
    let (mut sites, _) = read_text(content, Purpose::Visit)
        .unwrap_or_else(|fault| panic!("{}{fault}", content.escape_ascii()));
    sites.forget_columns();
    let mut csv = Vec::new();
    sites.write_csv(&mut csv).unwrap();
    String::from_utf8(csv).unwrap().lines().skip(1).collect::<Vec<_>>().join(" ")
}

fn zipped(files: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(content.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn gzipped(content: &str) -> Vec<u8> {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(content.as_bytes()).unwrap();
    gzip.finish().unwrap()
}

const RANKED: &str = "a.test,1,,1 xn--bcher-kva.test,1200,,2";

#[test]
fn backwards_names_are_turned_round_under_their_title_and_refused_without() {
    for content in [
        "#harmonicc_pos\t#harmonicc_val\t#pr_pos\t#host_rev\t#n_hosts\n1\t3.1E7\t2\ttest.a.www\t4\n1200\t2.9E7\t1\ttest.xn--bcher-kva\t7\n",
        "#Host rev,#Harmonicc pos,notes\ntest.a,1,\ntest.bücher,1200,new\n",
        "rank,domain_rev\n1,test.a\n1200,test.bücher\n",
    ] {
        assert_eq!(rows(content), RANKED);
    }
    assert_eq!(rows("host_rev\nuk.co.kites\n"), "kites.co.uk,,,1");
    for content in
        ["com.kites\norg.gliders\ncom.google\n", "rank,domain\n1,test.alpha\n2,de.beta\n"]
    {
        assert!(parse(content).unwrap_err().to_string().contains("backwards"), "{content}");
    }
    for content in [
        "com.google\ncom.youtube\n",
        "info.kites\ninfo.gliders\n",
        "host_rev\nkites.com\ngliders.org\n",
    ] {
        assert!(parse(content).unwrap_err().to_string().contains("backwards"), "{content}");
    }
    for content in [
        "bmw.de/\nbbc.com.\nsky.com:443\n",
        "abc.co.za\nsap.com.np\n",
        "gov.uk\ngov.pl\n",
        "app.corp\napp.localhost\n",
    ] {
        assert!(parse(content).is_ok(), "{content}");
    }
    assert_eq!(rows("de.kites.test\nfr.kites.test\n"), "de.kites.test,,,1 fr.kites.test,,,2");
}

#[test]
fn ranked_lists_in_every_layout() {
    for content in [
        "1,a.test\r\n1200,xn--bcher-kva.test\r\n",
        "1,a.test\r1200,bücher.test",
        "GlobalRank,TldRank,Domain,TLD,IDN_Domain\n1,7,a.test,test,a.test\n1200,8,xn--bcher-kva.test,test,bücher.test\n",
        "origin,rank\nhttps://www.a.test,1\nhttps://bücher.test,1200\n",
        "\u{feff}My sites;\r\nSource;ranking.test\r\n;\r\nRANK;Domain name\r\n1;A.Test \r\n1.200;Bücher.test\r\n;\r\n",
        "sep=|\n\"Rank\"| \"Site\"\n\"1.00\"| \"a.test\"\n\"1,200.00\"| \"bücher.test\"\n",
        "Sites\n#\tName\tURL\n1\tThe A\thttp://a.test/x,y\n1 200\tBooks\tbücher.test\n",
        ",rank,domain\n0,1,a.test\n1,1.2E+03,bücher.test\n",
        "Platz;Webseite\n1;a.test\n1200;bücher.test\n",
        "   1. a.test  # ours, really\n1200. bücher.test\n",
        "#1,a.test\n#1200,bücher.test # ours\n",
        "#1 a.test\n# 2 left-out.test\n#1200 bücher.test\n",
        "rank;domain\n#1;a.test\n#no more;than two\n#1200;bücher.test\n",
        "channel,rank,domain\n#news,1,a.test\n#books,1200,bücher.test\n",
        "who,rank,domain\nJ. Doe,  #1, a.test\nA. N. Other #2,1200,bücher.test # ours\n",
        "domain,rank\na.test,1\n#left-out.test,2\nbücher.test,1200\n",
        "a.test,1\nbücher.test,1200\n",
        "rank,domain\n1,a.test\nrank,domain\n1200,bücher.test\n",
        "rank,domain,note\n1,a.test,\"two\n# lines, \"\"quoted\"\"\"\n1200,bücher.test,5\" disks\n",
    ] {
        assert_eq!(rows(content), RANKED, "{content:?}");
    }
}

#[test]
fn ranked_lists_in_every_encoding_and_package() {
    let text = "rank\tdomain\r\n1\ta.test\r\n1200\tbücher.test\r\n";
    let marked = format!("\u{feff}{text}");
    for content in [
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        encoding_rs::WINDOWS_1252.encode(text).0.into_owned(),
        gzipped(&marked),
        zstd::encode_all(text.as_bytes(), 1).unwrap(),
        zipped(&[("__MACOSX/._top.csv", "x"), ("top.csv", text)]),
    ] {
        assert_eq!(rows(content), RANKED);
    }
}

#[test]
fn unranked_lists_keep_their_order() {
    for content in [
        "b.test\na.test",
        "domain\nb.test\na.test\n",
        "My watch list\n# since May\nhttps://b.test/about?a=1,2\n\na.test.\nB.test\n",
        "site,visits\nb.test,5\na.test,9\n",
        "b.test,900\na.test,5\n",
        "b.test\ndomain\na.test\n",
    ] {
        assert_eq!(rows(content), "b.test,,,1 a.test,,,2", "{content:?}");
    }
}

#[test]
fn spellings_of_one_name_are_one_site_with_its_best_rank() {
    let content = "9,Bücher.example\n3,xn--bcher-kva.example\n4,a.test\n5,xn--bcher-kva.example.\n";
    assert_eq!(rows(content), "xn--bcher-kva.example,3,,1 a.test,4,,2");
}

#[test]
fn an_unusable_name_keeps_its_row_and_is_pointed_out() {
    let content = "812,broken-.example\n813,a.test\n814,192.0.2.1\n";
    assert_eq!(rows(content), "broken-.example,812,,1 a.test,813,,2 192.0.2.1,814,,3");
    let warning = parse(content).unwrap().1[0].to_string();
    assert!(
        warning.contains("line 1: \"broken-.example\" is not a usable")
            && warning.ends_with("(2 such lines)"),
        "{warning}"
    );
}

#[test]
fn a_site_without_a_rank_stays() {
    assert_eq!(
        rows("rank,domain\n#N/A,a.test\nNA,b.test\n,c.test\n# 4,commented-out.test\n"),
        "a.test,,,1 b.test,,,2 c.test,,,3"
    );
}

#[test]
fn a_category_gets_a_fifth_column() {
    let content = "rank,domain,categories\n1,a.test,News;Mail\n2,b.test,\n";
    assert_eq!(rows(content), "a.test,1,,1,News;Mail b.test,2,,2,");
}

#[test]
fn a_sample_comes_in_its_own_order() {
    assert_eq!(
        rows("domain,rank,stratum,sampleOrder\na.test,1,S1,7\nb.test,2000,S2,3\n"),
        "b.test,2000,S2,3 a.test,1,S1,7"
    );
}

#[test]
fn what_cannot_be_read_is_named_with_its_line() {
    let gzip = gzipped(&"a.test\n".repeat(9));
    for (content, message) in [
        (&b"# nothing\n\n"[..], "the list is empty"),
        (b"rank,domain\n", "a header but no domains"),
        (b"\n<!doctype html>\n<p>Not found</p>\n", "line 2: no domain names were found"),
        (
            b"rank,domain\n1,a.test\nsecond,b.test\n",
            "line 3: the rank \"second\" is not a whole number",
        ),
        (b"1,a.test\n2,\"b.test\n3,c.test\n", "line 2: a quotation mark is not closed"),
        (b"1,\"a.test\n2,b.test\"\n3,c.test\n", "line 1: the name runs over several lines"),
        (b"a.test\nb.test, c.test\n", "line 2: the line holds both \"b.test\" and \"c.test\""),
        (b"domain,sampleOrder\na.test,1\nb.test,1\n", "both have sampleOrder 1"),
        (b"rank,domain\n#REF!,a.test\n", "line 2: the rank \"#REF!\" is not"),
        (b"#1,a.test\nb.test\n", "line 1: the line starts with # and may be"),
        (b"#1,a.test\n2,b.test\n", "line 1: the line starts with # and may be"),
        (b"topic,domain\nshop,a.test\n#news,b.test\n", "line 3: the line starts with #"),
        (b"a.test\n\x00\x01", "line 2: this is binary data"),
        (&gzip[..gzip.len() - 6], "damaged or cut short"),
        (&zipped(&[("a.csv", "a.test"), ("b.csv", "b.test")]), "holds 2 files"),
        (&zipped(&[("[Content_Types].xml", "")]), "save it as CSV"),
        (&[b'a'; 70_000], "line 1: the line is longer"),
    ] {
        let fault = parse(content).unwrap_err().to_string();
        assert!(fault.contains(message), "{fault}");
    }
}

#[test]
fn a_file_past_the_limit_is_refused_however_it_is_packed() {
    let long = format!("# {}\n", "x".repeat(1 << 15)).repeat(1 << 10);
    for (content, message) in [
        (gzipped(&"\n".repeat(1_000_001)), "over 1,000,000 lines"),
        (gzipped(&long), "over 32 MiB"),
        (zipped(&[("list.txt", &long)]), "over 32 MiB"),
    ] {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, &content).unwrap();
        let ahead = RawRows::open(file.path(), Limit::OPT_OUTS).map(drop);
        let piped = RawRows::new(Box::new(Cursor::new(content)), Limit::OPT_OUTS);
        for refusal in [ahead, piped.and_then(Table::new).map(drop)] {
            assert!(refusal.unwrap_err().to_string().contains(message));
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(5), ..ProptestConfig::default() })]

    #[test]
    fn whatever_is_read_survives_sample_csv(
        header in "(rank,domain,category\n|domain;stratum\n)?",
        body in "(a\\.test|www\\.|b\\.ü|domain|http://|[0-9]{1,2}|\r?\n|\n[0-9],|[,;\t \"#.|@-]|\\PC){0,30}",
    ) {
        let list = header + &body;
        if let Ok((sites, _)) = parse(&list) {
            prop_assert_eq!(parse(sample_csv(&list)).unwrap().0, sites);
        }
    }

    #[test]
    fn any_bytes_give_sites_or_a_message(start in 0..5usize, bytes in prop::collection::vec(any::<u8>(), 0..60)) {
        let start: &[u8] = [&b""[..], b"\xff\xfe", b"\x1f\x8b\x08", b"PK\x03\x04", b"1,a.test\n"][start];
        match parse([start, &bytes].concat()) {
            Ok((sites, _)) => prop_assert!(!sites.is_empty()),
            Err(fault) => prop_assert!(!fault.cause.is_empty() && !fault.cause.contains('\n')),
        }
    }
}

#[test]
fn a_space_in_a_cell_does_not_become_the_delimiter() {
    let sample = "domain,rank,stratum,sampleOrder\na.test b,1,,1\nbroken-.test,2,,2\n";
    assert_eq!(rows(sample), "a.test b,1,,1 broken-.test,2,,2");
}
