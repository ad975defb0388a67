use std::cell::RefCell;

use html5ever::tokenizer::states::RawKind;
use html5ever::tokenizer::{self, BufferQueue, TagKind, TokenSink, TokenSinkResult, Tokenizer};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// The `id` of each element of the document that has one.
fn ids(page: &str) -> Vec<String> {
    let id = |event| match event {
        Event::Start(tag) => tag.attribute("id").map(String::from),
        _ => None,
    };
    Walk::new(page.as_bytes()).filter_map(id).collect()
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
    assert_eq!(text(b"&copy=1 <b> &notit;"), "©=1 <b> ¬it;");
}

#[test]
fn open_tags_do_not_pile_up() {
    for tag in ["<div>", "<svg>", "<template>", "<svg><desc>", "<svg></x>"] {
        let page = tag.repeat(20_000);
        let mut walk = Walk::new(page.as_bytes());
        walk.by_ref().for_each(drop);
        assert!(walk.foreign.capacity() <= MAX_FOREIGN_DEPTH, "{tag}");
    }
}

/// Start tags with their `id`, as html5ever's tokenizer finds them.
#[derive(Default)]
struct StartTags(RefCell<Vec<(String, Option<String>)>>);

impl TokenSink for StartTags {
    type Handle = ();

    fn process_token(&self, token: tokenizer::Token, _line: u64) -> TokenSinkResult<()> {
        let tokenizer::Token::TagToken(tag @ tokenizer::Tag { kind: TagKind::StartTag, .. }) =
            token
        else {
            return TokenSinkResult::Continue;
        };
        let id = tag.attrs.iter().find(|attribute| &*attribute.name.local == "id");
        let name = tag.name.chars().take(16).collect();
        self.0.borrow_mut().push((name, id.map(|id| id.value.to_string())));
        match &*tag.name {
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
    "<![CDATA[", "<!DOCTYPE ",
];

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000,
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn tags_are_those_of_html5ever(pieces in prop::collection::vec(prop::sample::select(PIECES), 0..40)) {
        let page = pieces.concat();
        let theirs = Tokenizer::new(StartTags::default(), Default::default());
        let input = BufferQueue::default();
        input.push_back(page.as_str().into());
        let _ = theirs.feed(&input);
        theirs.end();
        let ours = Walk::new(page.as_bytes()).filter_map(|event| match event {
            Event::Start(tag) => {
                let name = String::from_utf8_lossy(tag.name().as_bytes()).into_owned();
                Some((name, tag.attribute("id").map(String::from)))
            }
            _ => None,
        });
        prop_assert_eq!(ours.collect::<Vec<_>>(), theirs.sink.0.take(), "{}", page);
    }
}
