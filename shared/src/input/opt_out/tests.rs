use super::*;

fn read(content: impl AsRef<[u8]>) -> Result<OptOuts, ListError> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, content).unwrap();
    OptOuts::read(file.path())
}

#[test]
fn every_form_gives_the_same_names() {
    for content in [
        "a.test\nxn--bcher-kva.test",
        "\u{feff}# asked by mail\r\nhttps://WWW.A.test/contact  # Jo, jo@mail.test\r\n\r\nBücher.test.\r\n",
        "*.a.test\n.bücher.test\n",
        "a.test, bücher.test\n",
        "a.test bücher.test\n",
        "- a.test\n2. <bücher.test> 2026-10-01\n",
        "Opt-outs of 1.10.2026;;\n;;\nAsked by;Domain;Note\njo@mail.test;a.test;\"see b.test,\nplease\"\nbücher.test\n",
        "ticket,domain\n#101,a.test\n# 102,withdrawn.test\n#T-7,bücher.test\n",
        "#101,a.test\n#102 bücher.test\n#withdrawn.test\n#see also.test\n",
        "ticket,domain\n#101,*.a.test\n#102,<bücher.test>\n",
        "ticket;domain\n7;a.test, a.test\nbücher.test\n",
        "domain,notes\n*.a.test,asked via b.test\nbücher.test\n",
        "domain,aliases\na.test,bücher.test\n",
        "Domain;Ticket;Other domains\na.test; #101;www.a.test bücher.test\n",
        "domain,Domain 2,Owner,link\na.test,bücher.test,jo.doe,https://tracker.test/7\n",
        "domain,extra,aliases\na.test,e.g. shop.a.test,none\nbücher.test,,-\n",
        "a.test\ndomain\nbücher.test\n",
        "name,url\nJo Doe,a.test\nbücher.test,\n",
        "domain\na.test,bücher.test\n",
    ] {
        let opt_outs = read(content).unwrap_or_else(|error| panic!("{content:?}: {error}"));
        assert_eq!(
            opt_outs.entries().collect::<Vec<_>>(),
            ["a.test", "xn--bcher-kva.test"],
            "{content:?}"
        );
    }
}

#[test]
fn a_line_that_is_not_understood_is_an_error() {
    for (content, message) in [
        (&b"example com\na.test\n"[..], "line 1: \"example\" is not a domain name"),
        (b"broken-.test\ndomain\na.test\n", "line 1: \"broken-.test\" is not a domain name"),
        (b"Please drop b.test\ndomain\na.test\n", "line 1: \"Please\" is not a domain name"),
        (b"a.test\n\njo@b.test\n", "line 3: \"jo@b.test\" is an e-mail address"),
        (b"a.test 192.0.2.1\n", "line 1: \"192.0.2.1\" is an IP address"),
        (b"domain,extra\na.test,b.test\n", "line 2: \"b.test\" under \"extra\" may be"),
        (b"domain,aliases\na.test,b.test and c.test\n", "\"b.test\" under \"aliases\""),
        (b"domain,domain registrar\na.test,b.test\n", "may be an entry or a note"),
        (b"ticket,domain\n#101,me@a.test\n", "is an e-mail address"),
        (b"#ticket,domain\n#T-1,a.test\n", "line 2: \"#T-1\" is not a domain name"),
        (b"domain,requested domains\na.test,b.test\n", "may be an entry or a note"),
        (b"domain,redirects from\na.test,b.test\n", "may be an entry or a note"),
        (b"domain,other sites\na.test,https://b.test/en\n", "may be an entry or a note"),
        (b"a.*.test\n", "line 1: \"a.*.test\" is not a domain name"),
        (b"*.com\n", "line 1: \"*.com\" is not a domain name"),
        (b"domain,who,when\n,Jo,today\n", "line 2: the line names no domain"),
        (b"\"a.test\nb.test\n", "line 1: a quotation mark is not closed"),
        (b"b\xfccher.test\n", "line 1: \"bücher.test\" is not UTF-8"),
    ] {
        let error = read(content).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn an_entry_covers_its_subdomains_only() {
    let opt_outs = read("blog.a.test\nmy_blog.b.test\n").unwrap();
    assert!(
        ["blog.a.test", "cdn.blog.a.test.", "my_blog.b.test"]
            .iter()
            .all(|host| opt_outs.covers(host))
    );
    assert!(!["a.test", "myblog.a.test", "test", ""].iter().any(|host| opt_outs.covers(host)));
}

#[test]
fn appending_keeps_the_file_and_adds_what_it_lacks() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("opt-out.txt");
    let more = read("a.test\nb.test\n").unwrap();
    assert!(OptOuts::read(&path).unwrap().is_empty());
    append(&path, &more).unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), "a.test\nb.test\n");

    let text = "# ours\nwho;domain\nJo;A.test";
    let utf16: Vec<u8> =
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [text.as_bytes(), &utf16] {
        fs::write(&path, saved).unwrap();
        append(&path, &more).unwrap();
        append(&path, &more).unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), format!("{text}\nb.test\n"));
        assert_eq!(OptOuts::read(&path).unwrap(), more);
    }
}
