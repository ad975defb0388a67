//! Turns the text and attribute values that are wanted into strings, with html5ever's character references.

use std::borrow::Cow;
use std::cell::RefCell;

use html5ever::tokenizer::states::{RawKind, State};
use html5ever::tokenizer::{
    BufferQueue, Token, TokenSink, TokenSinkResult, Tokenizer, TokenizerOpts,
};

/// Text as a reader sees it: `Drachen &amp; mehr` is `Drachen & mehr`.
pub(crate) fn text(written: &[u8]) -> Cow<'_, str> {
    let written = String::from_utf8_lossy(written);
    if is_literal(&written) {
        return written;
    }
    tokenize(&written, State::RawData(RawKind::Rcdata)).into()
}

/// An attribute's value. Unlike in text, `&copy=1` stays as it is.
pub(super) fn in_attribute(written: &[u8]) -> Cow<'_, str> {
    let written = String::from_utf8_lossy(written);
    if is_literal(&written) {
        return written;
    }
    let tag = format!("<a title=\"{}\">", written.replace('"', "&quot;"));
    tokenize(&tag, State::Data).into()
}

fn is_literal(written: &str) -> bool {
    memchr::memchr3(b'&', b'\r', b'\0', written.as_bytes()).is_none()
}

fn tokenize(markup: &str, state: State) -> String {
    let options = TokenizerOpts {
        initial_state: Some(state),
        discard_bom: false,
        ..TokenizerOpts::default()
    };
    let tokenizer = Tokenizer::new(Characters::default(), options);
    let input = BufferQueue::default();
    input.push_back(markup.into());
    // Only a sink can make it pause, and ours never does.
    let _ = tokenizer.feed(&input);
    tokenizer.end();
    tokenizer.sink.0.take()
}

#[derive(Default)]
struct Characters(RefCell<String>);

impl TokenSink for Characters {
    type Handle = ();

    fn process_token(&self, token: Token, _line: u64) -> TokenSinkResult<()> {
        let mut characters = self.0.borrow_mut();
        match token {
            Token::CharacterTokens(text) => characters.push_str(&text),
            Token::TagToken(tag) => characters.extend(tag.attrs.iter().map(|found| &*found.value)),
            _ => {}
        }
        TokenSinkResult::Continue
    }
}
