use serde_json::json;

use super::*;

/// The new tokens and the account of them. The result must pass the check.
fn add(bytes: impl AsRef<[u8]>) -> (Vec<Token>, Added) {
    let mut codebook = Codebook::built_in();
    let added = codebook.add_saved(bytes.as_ref(), "new").unwrap();
    assert_eq!(Codebook::parse(codebook.to_json().as_bytes()).unwrap(), codebook);
    let new = codebook.tokens.split_off(54);
    assert_eq!(codebook, Codebook::built_in());
    (new, added)
}

fn names(bytes: impl AsRef<[u8]>) -> Vec<String> {
    add(bytes).0.into_iter().map(|it| it.token).collect()
}

#[test]
fn the_communitys_list_is_taken_as_it_is() {
    let list = json!({
        "KiteBot": {"operator": "[Kite](https://kite.test/bot_(ai))", "function": "LLM training."},
        "kitebot": {"operator": "Another"},
        "gptbot": {"operator": "Another"},
        "Heron Agent": {"operator": "Unclear at this time."},
        "wren/2.0": {"operator": "https://docs.wren.test/crawler"},
        "Tern 1.0 ": {"operator": "[Tern](javascript:x) and [Gull](https://gull.test/)"},
        "Skua": {"operator": null},
        "Möwe": {},
        "No#1": {},
        "Rook": "Rook Ltd",
    });
    let (tokens, added) = add(list.to_string());
    assert_eq!(
        json!(tokens[0]),
        json!({
            "token": "KiteBot", "operator": "Kite", "purpose": "other", "group": "new",
            "evidence": "community-list", "sourceUrl": "https://kite.test/bot_(ai)",
        })
    );
    let rest = tokens[1..].iter().map(|it| (&*it.token, &*it.operator, it.source_url.as_deref()));
    assert_eq!(
        Vec::from_iter(rest),
        [
            ("Heron Agent", "unknown", None),
            ("wren/2.0", "docs.wren.test", Some("https://docs.wren.test/crawler")),
            ("Tern 1.0", "Tern and Gull", None),
            ("Skua", "unknown", None),
        ]
    );
    assert_eq!((added.new, added.known, added.repeated), (5, 1, 1));
    let places = Vec::from_iter(added.left_out.iter().map(|it| &*it.location));
    assert_eq!(places, ["entry 8 (Möwe)", "entry 9 (No#1)", "entry 10 (Rook)"]);
}

#[test]
fn a_plain_list_is_read_however_it_was_saved() {
    let text = "# Birds\n\n KiteBot # new\n\"Heron Agent\",,\n- wren/2.0\nGPTBot";
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for bytes in [
        text.into(),
        text.replace('\n', "\r").into_bytes(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        marked.into_bytes(),
    ] {
        assert_eq!(names(bytes), ["KiteBot", "Heron Agent", "wren/2.0"]);
    }
}

#[test]
fn a_robots_txt_gives_its_agents() {
    let (tokens, added) = add("User-agent: *\nAllow: /\nuser-agent:KiteBot\nDisallow: /\n");
    assert_eq!(
        json!(tokens),
        json!([{"token": "KiteBot", "operator": "unknown", "purpose": "other", "group": "new"}])
    );
    assert_eq!(added, Added { new: 1, ..Added::default() });
}

#[test]
fn a_line_in_doubt_is_left_out_with_its_place() {
    let long = "x".repeat(LONGEST_NAME + 1);
    let (tokens, added) = add(format!("Name\r\nKite\r\nA,B\r\nHost: a.test\r\n*\r\nA–B\r\n{long}"));
    assert_eq!(tokens.len(), 1);
    let expected = [
        "line 1 (Name): it looks like a heading",
        "line 3 (A,B): it looks like several names",
        "line 4 (Host: a.test): it looks like a directive",
        "line 5 (*): `*` is no token",
        "line 6 (A–B): U+2013",
        "line 7 (xxx",
    ];
    assert_eq!(added.left_out.len(), expected.len());
    for (found, start) in added.left_out.iter().zip(expected) {
        assert!(found.to_string().starts_with(start), "{found}");
    }
}

#[test]
fn any_name_that_can_be_a_token_can_be_listed() {
    let odd = ["{a}", "a, b", "Disallow: /", "User-agent: a", "\"a\"", "- a", "name", "a (b; c)"];
    assert_eq!(names(odd.map(|name| list_line(name).unwrap()).join("\n")), odd);
    assert_eq!(list_line("Kite/1.0").unwrap(), "Kite/1.0");
    assert_eq!(["*", "é", "a\tb", ""].map(list_line), [None, None, None, None]);
}

#[test]
fn what_is_no_list_is_refused_with_its_cause() {
    let many = |count| (0..count).map(|n| format!("bot{n}\n")).collect::<String>();
    assert_eq!(names(many(MOST_TOKENS - 54)).len(), MOST_TOKENS - 54);
    for (text, cause) in [
        ("# nothing\n", "it has no names"),
        ("a,b\n", "no name that can be a token: line 1 (a,b)"),
        ("{\n\"a\": {},\n}", "line 3, column 1"),
        ("// saved today\n{\n\"a\": {}\n}", "line 1, column 1"),
        ("{\"data\": {\"a\": {\"operator\": \"A\"}}}", "no entry has an `operator`"),
        ("[\"a\"]", "JSON array"),
        ("<!DOCTYPE html>\nKite", "web page"),
        ("PK\x03\x04\0\0a", "not text"),
        (&Codebook::built_in().to_json(), "give it as --codebook"),
        (&many(MOST_TOKENS - 53), "over 2,000 tokens"),
    ] {
        let error = Codebook::built_in().add_saved(text.as_bytes(), "new").unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn a_group_is_checked_in_a_codebook_too() {
    let mut codebook = Codebook::built_in();
    codebook.tokens[0].group = Some("My Bots".into());
    let mistakes = Codebook::parse(codebook.to_json().as_bytes()).unwrap_err();
    assert_eq!(mistakes[0].location, "tokens[0] (GPTBot).group");
}
