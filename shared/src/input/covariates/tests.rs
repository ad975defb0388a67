use super::*;

fn read(content: impl AsRef<[u8]>) -> Result<Covariates, ListError> {
    let file = tempfile::Builder::new().suffix("kinds.csv").tempfile().unwrap();
    std::fs::write(&file, content).unwrap();
    Covariates::read(file.path())
}

fn value<'a>(table: &'a Covariates, domain: &str, title: &str) -> Option<&'a str> {
    table.cell(table.row_of(domain).unwrap()?, title)
}

#[test]
fn a_table_is_read_as_people_save_it() {
    let wide = "\u{feff}Kind\tDomain\nNA\ta.test\nshop\tb.test\n".encode_utf16();
    for (content, title) in [
        ("\u{feff}Kind;Domain\r\nNA;https://www.A.test/\r\nshop;b.test\r\n".into(), "Kind"),
        ("Our sites;\n;\nurl;rank\na.test;NA\nurl;rank\nb.test;shop\n".into(), "rank"),
        ("Webseite;Art\na.test;NA\nb.test;shop\nA.test;NA\n".into(), "Art"),
        ("site.kind,domain\nNA,a.test\nshop,b.test\n".into(), "site.kind"),
        ("domain,sampleOrder,\na.test,NA,\nb.test,shop,\n".into(), "sampleOrder"),
        (wide.flat_map(u16::to_le_bytes).collect::<Vec<u8>>(), "Kind"),
    ] {
        let table = read(&content).unwrap();
        assert_eq!((table.titles(), table.rows()), (&[title.to_owned()][..], 2));
        let values = ["a.test", "b.test", "c.test"].map(|it| value(&table, it, title));
        assert_eq!(values, [Some("NA"), Some("shop"), None], "{title}");
        assert!(table.warnings().is_empty());
    }
}

#[test]
fn a_site_has_its_own_row_or_else_that_of_its_hosts() {
    let table = read(
        "domain,kind\nblog.a.test,blog\na.test,shop\nm.b.test,news\nen.b.test,news\nx.github.io,code\nc.test,\nTotal,5\n",
    )
    .unwrap();
    let names = ["a.test", "blog.a.test", "b.test", "de.b.test", "github.io", "c.test"];
    let kinds = [Some("shop"), Some("blog"), Some("news"), None, None, None];
    assert_eq!(names.map(|it| value(&table, it, "kind")), kinds);
    assert!(table.row_of("c.test").unwrap().is_some());
    assert!(table.warnings()[0].contains("line 8: \"total\" is not a usable"));
}

#[test]
fn rows_that_disagree_are_an_error_for_their_site_alone() {
    let table =
        read("domain,n,kind\na.test,1,x\nm.b.test,1,x\nc.test,1,z\nwww.a.test,1,y\nen.b.test,1,\n")
            .unwrap();
    assert_eq!(value(&table, "c.test", "kind"), Some("z"));
    for (domain, message) in [
        ("a.test", "line 5: \"a.test\" has \"y\" in the column \"kind\", and \"x\" on line 2"),
        ("b.test", "line 6: \"b.test\" has \"\" in the column \"kind\", and \"x\" on line 3"),
    ] {
        let error = table.row_of(domain).unwrap_err().to_string();
        assert!(error.contains(&format!("kinds.csv, {message}")), "{error}");
    }
}

#[test]
fn what_is_no_table_says_what_it_lacks() {
    for (content, message) in [
        ("", "the table is empty"),
        ("a.test,news\nb.test,shop\n", "line 1: the table has no header"),
        ("domain\na.test\n", "line 1: the table has no column beside the domains"),
        ("domain,kind\n", "a header but no domains"),
        ("land,kind\nNO,news\n", "no domain names were found"),
    ] {
        let error = read(content).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}
