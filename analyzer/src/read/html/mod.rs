//! One pass over an HTML page, in linear time and constant memory, without a tree.

mod references;
#[cfg(test)]
mod tests;
mod tokens;

pub(crate) use references::text;
pub(crate) use tokens::Name;
pub use tokens::Tag;
use tokens::{Cursor, Token};

/// Open elements inside SVG and MathML beyond this depth are not tracked.
const MAX_FOREIGN_DEPTH: usize = 64;

/// A piece of the document itself: nothing from a comment or a template, and no SVG or MathML element.
#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// A start tag. The text of a script, a style or a title is its [`Tag::content`], and no event.
    Start(Tag<'a>),
    /// An end tag as written, whether or not its element is open.
    End(Name),
    /// Text between tags as written; `text` makes it readable.
    Text(&'a [u8]),
}

/// The events of a page, as a browser without scripting reads it.
pub(crate) struct Walk<'a> {
    cursor: Cursor<'a>,
    templates: usize,
    /// The open elements from the outermost `svg` or `math` inwards.
    foreign: Vec<Open>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Namespace {
    Html,
    Svg,
    Math,
}

struct Open {
    name: Name,
    namespace: Namespace,
    /// Its children are HTML again, as in `foreignObject`.
    holds_html: bool,
    /// How many templates were open around it.
    templates: usize,
}

impl<'a> Walk<'a> {
    /// Starts at the top of a page in UTF-8.
    pub(crate) fn new(page: &'a [u8]) -> Self {
        Self { cursor: Cursor::new(page), templates: 0, foreign: Vec::new() }
    }

    fn in_foreign_content(&self) -> bool {
        self.foreign.last().is_some_and(|open| !open.holds_html)
    }

    fn leave_foreign_content(&mut self) {
        while self.in_foreign_content() {
            self.foreign.pop();
        }
    }

    fn open(&mut self, name: Name, namespace: Namespace, holds_html: bool) {
        if self.foreign.len() < MAX_FOREIGN_DEPTH {
            self.foreign.push(Open { name, namespace, holds_html, templates: self.templates });
        }
    }

    fn start(&mut self, mut tag: Tag<'a>) -> Option<Event<'a>> {
        let name = tag.name();
        if self.in_foreign_content() && breaks_out(&tag) {
            self.leave_foreign_content();
        }
        let namespace = match (self.foreign.last(), name.as_bytes()) {
            (Some(parent), _) if !parent.holds_html => parent.namespace,
            (_, b"svg") => Namespace::Svg,
            (_, b"math") => Namespace::Math,
            _ => Namespace::Html,
        };
        if namespace != Namespace::Html {
            if !tag.self_closing {
                self.open(name, namespace, holds_html(namespace, &tag));
            }
            return None;
        }
        let in_document = self.templates == 0;
        match name.as_bytes() {
            b"script" => tag.content = self.cursor.script_text(),
            name @ (b"title" | b"textarea" | b"style" | b"xmp" | b"iframe" | b"noembed"
            | b"noframes") => {
                tag.content = self.cursor.raw_text(name);
            }
            b"plaintext" => tag.content = self.cursor.all(),
            b"template" => {
                self.templates += 1;
                return in_document.then_some(Event::Start(tag));
            }
            _ => {}
        }
        if !self.foreign.is_empty() && !is_void(name) {
            self.open(name, namespace, true);
        }
        in_document.then_some(Event::Start(tag))
    }

    fn end(&mut self, name: Name) -> Option<Event<'a>> {
        let templates = self.templates;
        let closes = |open: &Open| open.name == name && open.templates == templates;
        if let Some(at) = self.foreign.iter().rposition(closes) {
            let namespace = self.foreign[at].namespace;
            self.foreign.truncate(at);
            if namespace != Namespace::Html {
                return None;
            }
        } else if name.as_bytes() == b"template" && templates > 0 {
            self.templates -= 1;
            self.foreign.retain(|open| open.templates < templates);
        } else if closes_drawing(name) {
            self.leave_foreign_content();
        }
        (self.templates == 0 && !self.in_foreign_content()).then_some(Event::End(name))
    }
}

impl<'a> Iterator for Walk<'a> {
    type Item = Event<'a>;

    fn next(&mut self) -> Option<Event<'a>> {
        loop {
            let innermost_is_foreign =
                self.foreign.last().is_some_and(|open| open.namespace != Namespace::Html);
            let event = match self.cursor.token(innermost_is_foreign)? {
                Token::Start(tag) => self.start(tag),
                Token::End(name) => self.end(name),
                Token::Text(text) => {
                    (self.templates == 0 && !innermost_is_foreign).then_some(Event::Text(text))
                }
            };
            if event.is_some() {
                return event;
            }
        }
    }
}

/// The standard's start tags that end SVG and MathML wherever they stand.
#[rustfmt::skip]
fn breaks_out(tag: &Tag) -> bool {
    match tag.name().as_bytes() {
        b"b" | b"big" | b"blockquote" | b"body" | b"br" | b"center" | b"code" | b"dd" | b"div" | b"dl" | b"dt"
        | b"em" | b"embed" | b"h1" | b"h2" | b"h3" | b"h4" | b"h5" | b"h6" | b"head" | b"hr" | b"i" | b"img"
        | b"li" | b"listing" | b"menu" | b"meta" | b"nobr" | b"ol" | b"p" | b"pre" | b"ruby" | b"s" | b"small"
        | b"span" | b"strike" | b"strong" | b"sub" | b"sup" | b"table" | b"tt" | b"u" | b"ul" | b"var" => true,
        b"font" => ["color", "face", "size"].iter().any(|name| tag.attribute(name).is_some()),
        _ => false,
    }
}

/// The end tags that close a drawing whose author did not. A browser also asks whether that element is open; we keep
/// no stack of HTML elements, and take the author's word for it.
#[rustfmt::skip]
fn closes_drawing(name: Name) -> bool {
    matches!(
        name.as_bytes(),
        b"a" | b"article" | b"aside" | b"br" | b"button" | b"div" | b"figure" | b"footer" | b"form" | b"h1" | b"h2"
        | b"h3" | b"h4" | b"h5" | b"h6" | b"header" | b"i" | b"label" | b"li" | b"main" | b"nav" | b"p"
        | b"section" | b"span" | b"table" | b"td" | b"ul"
    )
}

/// The standard's integration points.
fn holds_html(namespace: Namespace, tag: &Tag) -> bool {
    match (namespace, tag.name().as_bytes()) {
        (Namespace::Svg, b"foreignobject" | b"desc" | b"title") => true,
        (Namespace::Math, b"mi" | b"mo" | b"mn" | b"ms" | b"mtext") => true,
        (Namespace::Math, b"annotation-xml") => tag.attribute("encoding").is_some_and(|encoding| {
            encoding.eq_ignore_ascii_case("text/html")
                || encoding.eq_ignore_ascii_case("application/xhtml+xml")
        }),
        _ => false,
    }
}

#[rustfmt::skip]
fn is_void(name: Name) -> bool {
    matches!(
        name.as_bytes(),
        b"area" | b"base" | b"br" | b"col" | b"embed" | b"hr" | b"img" | b"input" | b"link" | b"meta" | b"source"
        | b"track" | b"wbr"
    )
}
