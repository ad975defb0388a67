//! What the tokenizer need not see. It is far slower than these searches.

use std::sync::LazyLock;

use regex::bytes::Regex;

/// The tags that change how the markup after them is read.
const STRUCTURAL: &str =
    "script|style|title|textarea|xmp|iframe|noembed|noframes|plaintext|template|svg|math";

/// A run of text and of tags that are written in the usual way.
static ORDINARY: LazyLock<Regex> = LazyLock::new(|| {
    let attribute = r#"[ \t\r\n]+[\w:@.-]+(=("[^"]*"|'[^']*'|[^\s"'>]+))?"#;
    let pattern = format!(r"(?-u)^([^<]|</?[a-zA-Z][\w-]*({attribute})*[ \t\r\n]*/?>)*");
    Regex::new(&pattern).expect("the pattern is valid")
});

/// The tags that a reader must be shown.
pub(crate) struct Wanted(Regex);

impl Wanted {
    /// Those with one of these names or attributes. Each list is joined by `|`.
    pub(crate) fn new(names: &str, attributes: &str) -> Self {
        let pattern = format!(r"(?i-u)<({names}|{STRUCTURAL})|</template|({attributes})[\s=/>]");
        Self(Regex::new(&pattern).expect("the pattern is valid"))
    }

    /// Where the next one may be, from `start` on.
    pub(super) fn next(&self, page: &str, start: usize) -> usize {
        self.0.find_at(page.as_bytes(), start).map_or(page.len(), |it| it.start())
    }
}

/// The length of the text and whole tags that `markup` opens with.
pub(super) fn ordinary(markup: &str) -> usize {
    ORDINARY.find(markup.as_bytes()).map_or(0, |it| it.end())
}

/// The length of a script's or a style's text, up to the first place that may end it.
pub(super) fn raw_text(text: &str, name: &str) -> usize {
    let may_end = |at: &usize| match text[at + 1..].strip_prefix('/') {
        Some(after) => after.get(..name.len()).is_some_and(|it| it.eq_ignore_ascii_case(name)),
        None => text[*at..].starts_with("<!--"),
    };
    memchr::memchr_iter(b'<', text.as_bytes()).find(may_end).unwrap_or(text.len())
}
