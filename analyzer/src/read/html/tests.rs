use std::cell::RefCell;

use html5ever::tokenizer::{BufferQueue, TokenSink, Tokenizer};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::tokens::MAX_ATTRIBUTES;
use super::*;

/// The `id` of each element of the document that has one, with or without the shortcut.
fn ids(page: &str) -> Vec<String> {
    const WANTED: Wanted =
        Wanted { names: &["link"], attribute: |name, _| name.eq_ignore_ascii_case("id") };
    let [all, wanted] = [None, Some(&WANTED)].map(|wanted| {
        let mut ids = Vec::new();
        walk(page, wanted, |event| {
            if let Event::Start(tag, text) = event {
                ids.extend(tag.attribute("id").map(|id| (id.to_owned(), text.to_string())));
            }
        });
        ids
    });
    assert_eq!(all, wanted, "{page}");
    all.into_iter().map(|(id, _)| id).collect()
}

#[test]
fn only_the_document_itself_is_seen() {
    for page in [
        "<!-- <link id=no> --><link id=yes>",
        "<!--><link id=yes><!--!><link id=no>",
        "<script>'<link id=no>'</scripts><link id=no></script ><link id=yes>",
        "<script><!--<script></script><link id=no></script><link id=yes>",
        "<style><link id=no></style><textarea><link id=no></textarea><link id=yes>",
        "<p title='><link id=no>'><LINK ID=yes id=no>",
        "<template><template></template><link id=no></template><link id=yes>",
        "<template><svg><g></template><link id=yes>",
        "<noscript><link id=yes></noscript><iframe><link id=no></iframe>",
        "<svg><title id=no></title><a id=no></a><path/></path><link id=no /></svg><link id=yes>",
        "<svg><svg></svg><link id=no></svg><svg/><link id=yes>",
        "<svg><style/><![CDATA[ > <meta id=no> ]]><meta id=yes>",
        "<svg><![CDATA[\0><meta id=no>]]></svg><meta id=yes>",
        "<svg><foreignObject><link id=yes></foreignObject><link id=no></svg>",
        "<svg><desc><template><p id=no></template></desc><link id=no></svg><link id=yes>",
        "<math><title><link id=no></title></math><svg><mi><link id=no></mi></svg><link id=yes>",
        "<div><svg><g></div><link id=yes>",
        "<math><link id=no /><mtext><a id=yes></a></mtext></math>",
        "<link id=yes><plaintext></plaintext><link id=no>",
        "<link id=yes><link id=no",
    ] {
        assert_eq!(ids(page), ["yes"], "{page}");
    }
}

#[test]
fn references_in_attributes_follow_their_own_rule() {
    assert_eq!(ids("<a id='?a&amp;b&copy=\"1\"&#x41;'>"), ["?a&b&copy=\"1\"A"]);
    assert_eq!(texts("<title>&copy=1 <b> &notit;</title>"), ["©=1 <b> ¬it;"]);
}

fn texts(page: &str) -> Vec<String> {
    let mut texts = Vec::new();
    walk(page, None, |event| {
        if let Event::Start(_, text) = event {
            texts.push(text.to_string());
        }
    });
    texts
}

#[test]
fn a_scripts_text_is_as_written() {
    for text in ["", "a\r\n&amp;</b>", "<!--<script></script>-->é<", "</scripts"] {
        for end in ["</SCRIPT x='</script>'>", "</script ", ""] {
            assert_eq!(texts(&format!("<script>{text}{end}")), [text], "{end}");
        }
    }
}

#[test]
fn open_tags_do_not_pile_up() {
    // Those beyond the depth are not tracked, so as many end tags as that close them all.
    let page = "<svg>".repeat(20_000) + &"</svg>".repeat(MAX_FOREIGN_DEPTH) + "<link id=yes>";
    assert_eq!(ids(&page), ["yes"]);
}

#[test]
fn a_tag_keeps_its_first_attributes_only() {
    let long = format!("<!--{}-->", " -".repeat(600));
    let befores = ["", "<", "&amp", "</>", "\r\n", &format!("{}\r\n", "x".repeat(511)), &long];
    for (before, attribute) in
        befores.into_iter().zip([" a#", " a#='>'", "/a#=\"<\"", " <a#"].iter().cycle())
    {
        let attributes: String =
            (0..2000).map(|n| attribute.replace('#', &n.to_string())).collect();
        let page =
            format!("{before}<p=' id='yes'{attributes}><title></title{attributes}><a id=next>");
        assert_eq!(ids(&page), ["yes", "next"]);
        let mut most = 0;
        walk(&page, None, |event| {
            if let Event::Start(tag, _) = event {
                most = most.max(tag.0.attrs.len());
            }
        });
        assert_eq!(most, MAX_ATTRIBUTES, "{before:?} {attribute}");
    }
}

#[test]
fn many_words_are_not_many_attributes() {
    let words = "a ".repeat(5000);
    let page = format!("<!--<b {words}--><script>a<b {words}</script><p title='{words}' id=yes>");
    assert_eq!(ids(&page), ["yes"]);
    assert_eq!(texts(&page)[0], format!("a<b {words}"));
}

/// The `id` of each start tag, as html5ever's tokenizer finds them in a page that it gets whole.
#[derive(Default)]
struct Ids(RefCell<Vec<String>>);

impl TokenSink for Ids {
    type Handle = ();

    fn process_token(&self, token: Token, _line: u64) -> TokenSinkResult<()> {
        let Token::TagToken(tag @ tokenizer::Tag { kind: TagKind::StartTag, .. }) = token else {
            return TokenSinkResult::Continue;
        };
        let tag = Tag(tag);
        self.0.borrow_mut().extend(tag.attribute("id").map(String::from));
        match tag.name() {
            "script" => TokenSinkResult::RawData(RawKind::ScriptData),
            "title" => TokenSinkResult::RawData(RawKind::Rcdata),
            _ => TokenSinkResult::Continue,
        }
    }
}

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "<", ">", ">", "</", "/", "<!", "<?", "<!--", "-->", "--!>", "-", "!", "<a", "<a ", "<a id=", " ID", "=", "\"", "'",
    " ", "\r\n", "x", "&amp", ";", "<script>", "<SCRIPT ", "</script>", "</script", "<title>", "</title>",
    "<![CDATA[", "<!DOCTYPE ", "<a id=x>", "<a id=x>", "<b x='",
    "<a Id='x' id='y'>", "<a id=\"&lt;\r\0\"/>", "<script id='s'>", "<a id=x/", "\x0c",
];

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000,
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_shortcuts_lose_no_tag(pieces in prop::collection::vec(prop::sample::select(PIECES), 0..40)) {
        let page = pieces.concat();
        let theirs = Tokenizer::new(Ids::default(), Default::default());
        let input = BufferQueue::default();
        input.push_back(page.as_str().into());
        let _ = theirs.feed(&input);
        theirs.end();
        prop_assert_eq!(ids(&page), theirs.sink.0.take(), "{}", page);
    }

    #[test]
    fn nor_in_a_drawing(page in "(</?(svg|SVG|path|desc|g|p|link|style|title|template)( d='>'| id='x'| d=x)?/?>){0,12}") {
        ids(&page);
    }
}
