//! Finds where tags, comments and raw text begin and end, as the HTML standard's tokenizer does.
//!
//! Nothing is copied or decoded here, so the scripts, styles and attributes that make up most of a page cost one
//! search each. Tests hold the result against html5ever's tokenizer.

use std::borrow::Cow;

use memchr::{memchr, memchr2, memmem};

use super::references;

/// A start tag.
#[derive(Clone, Copy, Debug)]
pub struct Tag<'a> {
    name: Name,
    /// From the end of the name to the end of the tag.
    attributes: &'a [u8],
    /// A bit for the length of each attribute's name, which spares most searches.
    name_lengths: u64,
    pub(super) self_closing: bool,
    pub(super) content: &'a [u8],
}

impl<'a> Tag<'a> {
    /// The element's name.
    pub fn name(&self) -> Name {
        self.name
    }

    /// The value of the first attribute of that name, with its character references resolved.
    pub fn attribute(&self, name: &str) -> Option<Cow<'a, str>> {
        if self.name_lengths & length_bit(name.as_bytes()) == 0 {
            return None;
        }
        let mut cursor = Cursor::new(self.attributes);
        std::iter::from_fn(|| cursor.attribute())
            .find(|(found, _)| found.eq_ignore_ascii_case(name.as_bytes()))
            .map(|(_, value)| references::in_attribute(value))
    }

    /// What a `script`, `style`, `title` or other element without child elements holds, as written.
    pub fn content(&self) -> &'a [u8] {
        self.content
    }
}

/// An element's name in lower case, made for `match`. Names longer than any in the standard are cut.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Name {
    letters: [u8; 16],
    len: usize,
}

impl Name {
    /// The first `len` bytes of `text`, which are one or more.
    fn new(text: &[u8], len: usize) -> Self {
        let len = len.min(16);
        let word = match text.first_chunk() {
            // Loading more and clearing the rest is faster than a copy of any length.
            Some(&letters) => u128::from_le_bytes(letters) & u128::MAX >> (128 - 8 * len),
            None => text[..len].iter().rev().fold(0, |word, &byte| word << 8 | u128::from(byte)),
        };
        let mut letters = word.to_le_bytes();
        letters.make_ascii_lowercase();
        Self { letters, len }
    }

    /// The name's letters.
    pub fn as_bytes(&self) -> &[u8] {
        &self.letters[..self.len]
    }
}

pub(super) enum Token<'a> {
    Start(Tag<'a>),
    End(Name),
    Text(&'a [u8]),
}

/// The part of a page that has not been read yet.
pub(super) struct Cursor<'a> {
    rest: &'a [u8],
}

impl<'a> Cursor<'a> {
    pub(super) fn new(page: &'a [u8]) -> Self {
        Self { rest: page }
    }

    /// The next tag or run of text. `<![CDATA[` opens a section only in SVG and MathML, which are `foreign`.
    pub(super) fn token(&mut self, foreign: bool) -> Option<Token<'a>> {
        loop {
            match self.rest {
                [] => return None,
                [b'<', first, ..] if first.is_ascii_alphabetic() => {
                    self.take(1);
                    return self.tag().map(Token::Start);
                }
                [b'<', b'/', first, ..] if first.is_ascii_alphabetic() => {
                    self.take(2);
                    return self.tag().map(|tag| Token::End(tag.name()));
                }
                [b'<', b'!', b'-', b'-', ..] => self.skip_comment(),
                rest if foreign && rest.starts_with(b"<![CDATA[") => {
                    self.take(memmem::find(rest, b"]]>").map_or(rest.len(), |at| at + 3));
                }
                rest @ ([b'<', b'!' | b'?', ..] | [b'<', b'/', _, ..]) => {
                    self.take(memchr(b'>', rest).map_or(rest.len(), |at| at + 1));
                }
                [_, after @ ..] => {
                    let len = 1 + memchr(b'<', after).unwrap_or(after.len());
                    return Some(Token::Text(self.take(len)));
                }
            }
        }
    }

    /// The text up to the end tag of `name`.
    pub(super) fn raw_text(&mut self, name: &[u8]) -> &'a [u8] {
        let rest = self.rest;
        let end = memchr::memchr_iter(b'<', rest).find(|&at| opens(&rest[at..], b"</", name));
        self.take(end.unwrap_or(rest.len()))
    }

    /// The text of a script. After `<!--`, a `<script>` in it takes the next `</script>` for itself.
    pub(super) fn script_text(&mut self) -> &'a [u8] {
        let rest = self.rest;
        let (mut from, mut escaped, mut nested) = (0, false, false);
        loop {
            let next = if escaped {
                memchr2(b'<', b'>', &rest[from..])
            } else {
                memchr(b'<', &rest[from..])
            };
            let Some(at) = next.map(|offset| from + offset) else {
                return self.all();
            };
            from = at + 1;
            if rest[..from].ends_with(b"-->") {
                (escaped, nested) = (false, false);
            } else if opens(&rest[at..], b"</", b"script") {
                if !nested {
                    return self.take(at);
                }
                nested = false;
            } else if escaped {
                nested |= opens(&rest[at..], b"<", b"script");
            } else {
                escaped = rest[at..].starts_with(b"<!--");
            }
        }
    }

    pub(super) fn all(&mut self) -> &'a [u8] {
        self.take(self.rest.len())
    }

    fn skip_comment(&mut self) {
        let rest = self.rest;
        // The opening dashes may close it as well (`<!-->`), but not before a `!`.
        let end = memchr::memchr_iter(b'>', rest)
            .find(|&at| rest[..at].ends_with(b"--") || rest[4..at].ends_with(b"--!"));
        self.take(end.map_or(rest.len(), |at| at + 1));
    }

    /// A tag from its name on, or `None` when the page ends inside it.
    fn tag(&mut self) -> Option<Tag<'a>> {
        let name = Name::new(self.rest, self.take_until(ends_name).len());
        let attributes = self.rest;
        let (mut after_last, mut name_lengths) = (self.rest, 0);
        while let Some((name, _)) = self.attribute() {
            name_lengths |= length_bit(name);
            after_last = self.rest;
        }
        if self.rest.is_empty() {
            return None;
        }
        let before_bracket = &after_last[..after_last.len() - self.rest.len()];
        self.take(1);
        Some(Tag {
            name,
            attributes: &attributes[..attributes.len() - self.rest.len()],
            name_lengths,
            self_closing: before_bracket.ends_with(b"/"),
            content: &[],
        })
    }

    /// The next attribute's name and value, or `None` at the tag's `>` or the end of the page.
    #[inline(always)]
    fn attribute(&mut self) -> Option<(&'a [u8], &'a [u8])> {
        self.take_until(|byte| !byte.is_ascii_whitespace() && byte != b'/');
        let (&first, after) = self.rest.split_first()?;
        if first == b'>' {
            return None;
        }
        let len = after.iter().position(|&byte| ends_name(byte) || byte == b'=');
        let name = self.take(1 + len.unwrap_or(after.len()));
        self.skip_space();
        if self.rest.first() != Some(&b'=') {
            return Some((name, &[]));
        }
        self.take(1);
        self.skip_space();
        let value = match self.rest {
            [quote @ (b'"' | b'\''), after @ ..] => {
                let len = memchr(*quote, after).unwrap_or(after.len());
                self.rest = after.get(len + 1..).unwrap_or_default();
                &after[..len]
            }
            _ => self.take_until(|byte| byte.is_ascii_whitespace() || byte == b'>'),
        };
        Some((name, value))
    }

    fn skip_space(&mut self) {
        self.rest = self.rest.trim_ascii_start();
    }

    fn take_until(&mut self, stop: impl Fn(u8) -> bool) -> &'a [u8] {
        let len = self.rest.iter().position(|&byte| stop(byte));
        self.take(len.unwrap_or(self.rest.len()))
    }

    fn take(&mut self, len: usize) -> &'a [u8] {
        let (taken, rest) = self.rest.split_at(len);
        self.rest = rest;
        taken
    }
}

fn length_bit(name: &[u8]) -> u64 {
    1 << (name.len() % 64)
}

fn ends_name(byte: u8) -> bool {
    matches!(byte, b'\t' | b'\n' | b'\x0c' | b'\r' | b' ' | b'/' | b'>')
}

/// Whether `text` starts with `bracket` and the whole tag name `name`.
fn opens(text: &[u8], bracket: &[u8], name: &[u8]) -> bool {
    text.strip_prefix(bracket).and_then(|text| text.split_at_checked(name.len())).is_some_and(
        |(found, after)| {
            found.eq_ignore_ascii_case(name) && after.first().is_some_and(|&byte| ends_name(byte))
        },
    )
}
