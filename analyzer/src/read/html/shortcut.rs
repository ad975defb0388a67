//! What the tokenizer need not see: text, and tags that are written in the usual way. It is several
//! times slower than reading them here.

use html5ever::tokenizer::{self, TagKind};
use html5ever::{Attribute, LocalName, QualName, ns};
use memchr::{memchr, memchr_iter, memchr3};

/// A tag with more is the tokenizer's.
const USUAL_ATTRIBUTES: usize = 64;

/// The tags that change how the markup after them is read.
#[rustfmt::skip]
const STRUCTURAL: [&str; 12] = [
    "script", "style", "title", "textarea", "xmp", "iframe", "noembed", "noframes", "plaintext", "template", "svg", "math",
];

/// The tags that a reader must be shown.
pub(crate) struct Wanted {
    pub names: &'static [&'static str],
    /// Whether an attribute's name and value, as they are written, make its tag one of them.
    pub attribute: fn(&str, &str) -> bool,
}

impl Wanted {
    /// The length of the text, comments and unwanted tags that `markup` opens with. In a drawing, those are
    /// only the paths without content.
    pub(super) fn unwanted(&self, markup: &str, in_drawing: bool) -> usize {
        let mut rest = markup;
        while let Some(at) = memchr(b'<', rest.as_bytes()) {
            let opened = &rest[at + 1..];
            match self.after_tag(opened, in_drawing).or_else(|| after_comment(opened)) {
                Some(after) => rest = after,
                None => return markup.len() - rest.len() + at,
            }
        }
        markup.len()
    }

    /// What follows a tag, if it is unwanted and written in the usual way.
    fn after_tag<'a>(&self, tag: &'a str, in_drawing: bool) -> Option<&'a str> {
        let (name, rest) = word(tag.strip_prefix('/').filter(|_| !in_drawing).unwrap_or(tag))?;
        let is_wanted =
            self.names.iter().chain(&STRUCTURAL).any(|it| name.eq_ignore_ascii_case(it));
        if is_wanted || (in_drawing && name != "path") {
            return None;
        }
        let rest = after_attributes(rest, |name, value| !(self.attribute)(name, value))?;
        rest.strip_prefix("/>").or(rest.strip_prefix(if in_drawing { "></path>" } else { ">" }))
    }
}

/// What follows a comment, given what follows its `<`, if it ends in the usual way.
fn after_comment(opened: &str) -> Option<&str> {
    let ends = memchr_iter(b'>', opened.strip_prefix("!--")?.as_bytes()).map(|at| "!--".len() + at);
    let mut comments = ends.map(|end| opened.split_at(end));
    let (comment, rest) = comments.find(|(it, _)| it.ends_with("--") || it.ends_with("--!"))?;
    comment.ends_with("--").then(|| &rest[1..])
}

/// The tag that `markup` opens with, as the tokenizer would give it, and what follows.
pub(super) fn usual_tag(markup: &str) -> Option<(tokenizer::Tag, &str)> {
    let tag = markup.strip_prefix('<')?;
    let (kind, tag) =
        tag.strip_prefix('/').map_or((TagKind::StartTag, tag), |it| (TagKind::EndTag, it));
    let ((name, rest), mut attrs) = (word(tag)?, Vec::new());
    let rest = after_attributes(rest, |name, value| {
        // The tokenizer would change these.
        let is_plain = memchr3(b'&', b'\r', 0, value.as_bytes()).is_none();
        attrs.push(Attribute {
            name: QualName::new(None, ns!(), lowered(name)),
            value: value.into(),
        });
        is_plain && attrs.len() <= USUAL_ATTRIBUTES
    })?;
    let self_closing = rest.starts_with('/');
    let rest = rest.strip_prefix(if self_closing { "/>" } else { ">" })?;
    Some((
        tokenizer::Tag {
            kind,
            name: lowered(name),
            self_closing,
            attrs,
            had_duplicate_attributes: false,
        },
        rest,
    ))
}

fn lowered(name: &str) -> LocalName {
    match name.bytes().any(|byte| byte.is_ascii_uppercase()) {
        true => name.to_ascii_lowercase().into(),
        false => name.into(),
    }
}

/// What follows the attributes that `rest` opens with, if each name and value `passes`.
fn after_attributes(mut rest: &str, mut passes: impl FnMut(&str, &str) -> bool) -> Option<&str> {
    while let Some((name, after)) =
        rest.strip_prefix([' ', '\n', '\t', '\r']).and_then(|it| word(it.trim_ascii_start()))
    {
        let value;
        (value, rest) = match after.as_bytes() {
            [b'=', quote @ (b'"' | b'\''), inside @ ..] => {
                let end = 2 + memchr(*quote, inside)?;
                (&after[2..end], &after[end + 1..])
            }
            [b'=', unquoted @ ..] => {
                let end = unquoted.iter().position(|it| *it == b'>' || it.is_ascii_whitespace());
                after[1..].split_at(end.filter(|&end| end > 0)?)
            }
            _ => ("", after),
        };
        if !passes(name, value) {
            return None;
        }
    }
    Some(rest.trim_ascii_start())
}

/// The plain name of a tag or an attribute that `text` opens with, and what follows it.
fn word(text: &str) -> Option<(&str, &str)> {
    let ends = |byte: u8| !(byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b':'));
    text.as_bytes()
        .first()?
        .is_ascii_alphabetic()
        .then_some(text.split_at(text.bytes().position(ends)?))
}

/// The length of a script's or a style's text, up to the first place that may end it.
pub(super) fn raw_text(text: &str, name: &str) -> usize {
    let may_end = |at: &usize| match text[at + 1..].strip_prefix('/') {
        Some(after) => after.get(..name.len()).is_some_and(|it| it.eq_ignore_ascii_case(name)),
        None => text[*at..].starts_with("<!--"),
    };
    memchr_iter(b'<', text.as_bytes()).find(may_end).unwrap_or(text.len())
}
