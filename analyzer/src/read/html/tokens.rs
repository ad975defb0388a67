//! Feeds a page to html5ever's tokenizer, so that no page costs more than its length.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::LazyLock;

use html5ever::tokenizer::{
    BufferQueue, Token, TokenSink, TokenSinkResult, Tokenizer, TokenizerOpts,
};
use regex::Regex;

use super::{Event, Walk};

/// A tag's later attributes are left out, since the tokenizer compares each with all before it.
pub(super) const MAX_ATTRIBUTES: usize = 512;
/// The most that is fed at once. Two such pieces cannot hold that many attributes.
const PIECE: usize = MAX_ATTRIBUTES;

/// A tag's name, after what gives no token; an attribute; or the tag's end.
static TAG_PART: LazyLock<Regex> = LazyLock::new(|| {
    let pattern =
        r#"^(\n|</>)*</?[a-zA-Z][^_/>]*|[^_/>][^_/>=]*([_]*=[_]*("[^"]*"?|'[^']*'?|[^_>]*))?|>"#;
    Regex::new(&pattern.replace('_', r"\t\n\f\r ")).expect("the pattern is valid")
});

/// Each piece ends at a `<` or a `>`, which tells the walk where in the page its tokens lie.
pub(super) fn tokenize(walk: Walk<'_, impl FnMut(&Event)>) {
    let page = walk.page;
    let options = TokenizerOpts { discard_bom: false, ..TokenizerOpts::default() };
    let tokenizer = Tokenizer::new(Sink(RefCell::new(walk)), options);
    let (walk, input) = (&tokenizer.sink.0, BufferQueue::default());
    let feed = |piece: Range<usize>| {
        walk.borrow_mut().fed = piece.end;
        input.push_back(page[piece].into());
        // Only a sink can make it pause, and ours never does.
        let _ = tokenizer.feed(&input);
    };
    let (mut at, mut bounded) = (0, None);
    while at < page.len() {
        let window = &page.as_bytes()[at..page.floor_char_boundary(at + PIECE)];
        let end = at + memchr::memchr2(b'<', b'>', window).map_or(window.len(), |it| it + 1);
        feed(at..end);
        at = end + walk.borrow_mut().skip();
        let opened = walk.borrow().opened;
        if at - opened > PIECE
            && bounded.replace(opened) != Some(opened)
            && let Some(excess) = excess_attributes(&page[opened..])
        {
            feed(at..opened + excess.start);
            at = opened + excess.end;
        }
    }
    tokenizer.end();
}

/// Where the attributes beyond the limit lie, if `markup` opens with a tag that has any.
fn excess_attributes(markup: &str) -> Option<Range<usize>> {
    let name = markup.trim_start_matches('\n').trim_start_matches("</>").strip_prefix('<')?;
    name.strip_prefix('/').unwrap_or(name).chars().next().filter(char::is_ascii_alphabetic)?;
    let mut parts = TAG_PART.find_iter(markup).take_while(|part| part.as_str() != ">");
    Some(parts.nth(MAX_ATTRIBUTES)?.end()..parts.last()?.end())
}

struct Sink<'a, F>(RefCell<Walk<'a, F>>);

impl<F: FnMut(&Event)> TokenSink for Sink<'_, F> {
    type Handle = ();

    fn process_token(&self, token: Token, _line: u64) -> TokenSinkResult<()> {
        self.0.borrow_mut().token(token)
    }

    fn adjusted_current_node_present_but_not_in_html_namespace(&self) -> bool {
        self.0.borrow().innermost_is_foreign()
    }
}
