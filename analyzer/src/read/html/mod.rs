//! One pass over an HTML page, in linear time, with html5ever's tokenizer and no tree.

mod shortcut;
#[cfg(test)]
mod tests;
mod tokens;

use std::mem;

use html5ever::LocalName;
use html5ever::tokenizer::states::RawKind;
use html5ever::tokenizer::{self, TagKind, Token, TokenSinkResult};

pub(crate) use self::shortcut::Wanted;

/// Open elements inside SVG and MathML beyond this depth are not tracked.
const MAX_FOREIGN_DEPTH: usize = 64;

/// A piece of the document itself: nothing from a comment or a template, and no SVG or MathML element.
#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// A start tag, with the text of a script, a style, a title or another element that holds no
    /// tags. That text is as written, but a title's and a textarea's references are resolved.
    Start(&'a Tag, &'a str),
    /// An end tag's name, whether or not its element is open.
    End(&'a str),
    /// Some of the text between tags.
    Text(&'a str),
}

/// A start tag.
#[derive(Debug)]
pub struct Tag(tokenizer::Tag);

impl Tag {
    /// The element's name in lower case.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The value of the first attribute of that name, with its character references resolved.
    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.0.attrs.iter().find(|it| &*it.name.local == name).map(|it| &*it.value)
    }
}

/// Gives `visit` the events of a page, as a browser without scripting reads it. If only some tags
/// are `wanted`, most other events are left out.
pub(crate) fn walk(page: &str, wanted: Option<&Wanted>, visit: impl FnMut(&Event)) {
    let (foreign, text) = (Vec::new(), String::new());
    tokens::tokenize(Walk {
        page,
        visit,
        wanted,
        fed: 0,
        opened: 0,
        may_be_in_cdata: false,
        templates: 0,
        foreign,
        raw: None,
        text,
    });
}

/// The little that a tree builder knows and the tokenizer needs.
struct Walk<'a, F> {
    page: &'a str,
    visit: F,
    wanted: Option<&'a Wanted>,
    /// How much of the page the tokenizer has been given.
    fed: usize,
    /// Where the next token begins.
    opened: usize,
    /// A NUL gives a token even in the middle of a CDATA section, whose text holds no tags.
    may_be_in_cdata: bool,
    templates: usize,
    /// The open elements from the outermost `svg` or `math` inwards.
    foreign: Vec<Open>,
    /// The open element that holds no tags, and where its text begins.
    raw: Option<(Tag, usize)>,
    /// That text so far, if its references are resolved.
    text: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Namespace {
    Html,
    Svg,
    Math,
}

struct Open {
    name: LocalName,
    namespace: Namespace,
    /// Its children are HTML again, as in `foreignObject`.
    holds_html: bool,
    /// How many templates were open around it.
    templates: usize,
}

impl<F: FnMut(&Event)> Walk<'_, F> {
    fn token(&mut self, token: Token) -> TokenSinkResult<()> {
        if matches!(token, Token::ParseError(_)) {
            return TokenSinkResult::Continue;
        }
        let opens = self.fed < self.page.len() && self.page[..self.fed].ends_with('<');
        let opened = mem::replace(&mut self.opened, self.fed - usize::from(opens));
        match token {
            Token::NullCharacterToken => self.may_be_in_cdata = self.innermost_is_foreign(),
            Token::TagToken(_) => self.may_be_in_cdata = false,
            _ => {}
        }
        match token {
            Token::TagToken(tag) if tag.kind == TagKind::StartTag => return self.start(Tag(tag)),
            Token::TagToken(tag) => {
                self.end_raw(opened);
                self.end(&tag.name);
            }
            Token::CharacterTokens(text) => match &self.raw {
                Some((tag, _)) if resolves_references(tag) => self.text.push_str(&text),
                None if !self.innermost_is_foreign() => self.emit(Event::Text(&text)),
                _ => {}
            },
            Token::EOFToken => self.end_raw(opened),
            _ => {}
        }
        TokenSinkResult::Continue
    }

    fn emit(&mut self, event: Event) {
        if self.templates == 0 {
            (self.visit)(&event);
        }
    }

    /// Passes over what the tokenizer need not see after a tag, and says how many bytes that is.
    fn skip(&mut self) -> usize {
        let at = self.fed;
        let length = match (&self.raw, self.wanted) {
            (Some((tag, start)), _) if *start == at && !resolves_references(tag) => {
                shortcut::raw_text(&self.page[at..], tag.name())
            }
            (None, Some(wanted)) if self.opened == at && !self.may_be_in_cdata => {
                self.read_usual(wanted)
            }
            _ => 0,
        };
        self.opened += length;
        length
    }

    /// Reads on for as long as the markup is usual, and says how many bytes that is.
    fn read_usual(&mut self, wanted: &Wanted) -> usize {
        let markup = &self.page[self.fed..];
        let mut rest = markup;
        while self.foreign.is_empty() || self.in_foreign_content() {
            rest = &rest[wanted.unwanted(rest, !self.foreign.is_empty())..];
            let Some(after) = self.after_usual_tag(rest) else { break };
            rest = after;
        }
        markup.len() - rest.len()
    }

    fn after_usual_tag<'m>(&mut self, markup: &'m str) -> Option<&'m str> {
        let (tag, after) = shortcut::usual_tag(markup)?;
        let tag = Tag(tag);
        match tag.name() {
            _ if tag.0.kind == TagKind::EndTag => self.end(&tag.0.name),
            name @ ("script" | "style") if self.foreign.is_empty() => {
                let (text, end) = after.split_at(shortcut::raw_text(after, name));
                let after = end.strip_prefix("</")?.strip_prefix(name)?.strip_prefix('>')?;
                self.emit(Event::Start(&tag, text));
                return Some(after);
            }
            // The tokenizer must learn of it.
            _ if text_state(&tag).is_some() => return None,
            _ => _ = self.start(tag),
        }
        Some(after)
    }

    fn innermost_is_foreign(&self) -> bool {
        self.foreign.last().is_some_and(|open| open.namespace != Namespace::Html)
    }

    fn in_foreign_content(&self) -> bool {
        self.foreign.last().is_some_and(|open| !open.holds_html)
    }

    fn leave_foreign_content(&mut self) {
        while self.in_foreign_content() {
            self.foreign.pop();
        }
    }

    fn open(&mut self, tag: &Tag, namespace: Namespace, holds_html: bool) {
        if self.foreign.len() < MAX_FOREIGN_DEPTH {
            let name = tag.0.name.clone();
            self.foreign.push(Open { name, namespace, holds_html, templates: self.templates });
        }
    }

    fn start(&mut self, tag: Tag) -> TokenSinkResult<()> {
        if self.in_foreign_content() && breaks_out(&tag) {
            self.leave_foreign_content();
        }
        let namespace = match (self.foreign.last(), tag.name()) {
            (Some(parent), _) if !parent.holds_html => parent.namespace,
            (_, "svg") => Namespace::Svg,
            (_, "math") => Namespace::Math,
            _ => Namespace::Html,
        };
        if namespace != Namespace::Html {
            if !tag.0.self_closing {
                self.open(&tag, namespace, holds_html(namespace, &tag));
            }
            return TokenSinkResult::Continue;
        }
        if !self.foreign.is_empty() && !is_void(tag.name()) && tag.name() != "template" {
            self.open(&tag, namespace, true);
        }
        let Some(state) = text_state(&tag) else {
            self.emit(Event::Start(&tag, ""));
            self.templates += usize::from(tag.name() == "template");
            return TokenSinkResult::Continue;
        };
        self.raw = Some((tag, self.fed));
        state
    }

    fn end_raw(&mut self, end: usize) {
        if let Some((tag, start)) = self.raw.take() {
            let (page, text) = (self.page, mem::take(&mut self.text));
            let text = if resolves_references(&tag) { &text } else { &page[start..end] };
            self.emit(Event::Start(&tag, text));
        }
    }

    fn end(&mut self, name: &LocalName) {
        let templates = self.templates;
        let closes = |open: &Open| open.name == *name && open.templates == templates;
        if let Some(at) = self.foreign.iter().rposition(closes) {
            let namespace = self.foreign[at].namespace;
            self.foreign.truncate(at);
            if namespace != Namespace::Html {
                return;
            }
        } else if &**name == "template" && templates > 0 {
            self.templates -= 1;
            self.foreign.retain(|open| open.templates < templates);
        } else if closes_drawing(name) {
            self.leave_foreign_content();
        }
        if !self.in_foreign_content() {
            self.emit(Event::End(name));
        }
    }
}

/// How the tokenizer goes on after an HTML element's start tag, if that element holds no tags.
fn text_state(tag: &Tag) -> Option<TokenSinkResult<()>> {
    Some(match tag.name() {
        "script" => TokenSinkResult::RawData(RawKind::ScriptData),
        "style" | "xmp" | "iframe" | "noembed" | "noframes" => {
            TokenSinkResult::RawData(RawKind::Rawtext)
        }
        "plaintext" => TokenSinkResult::Plaintext,
        _ if resolves_references(tag) => TokenSinkResult::RawData(RawKind::Rcdata),
        _ => return None,
    })
}

fn resolves_references(tag: &Tag) -> bool {
    matches!(tag.name(), "title" | "textarea")
}

/// The standard's start tags that end SVG and MathML wherever they stand.
#[rustfmt::skip]
fn breaks_out(tag: &Tag) -> bool {
    match tag.name() {
        "b" | "big" | "blockquote" | "body" | "br" | "center" | "code" | "dd" | "div" | "dl" | "dt"
        | "em" | "embed" | "h1" | "h2" | "h3" | "h4" | "h5" | "h6" | "head" | "hr" | "i" | "img"
        | "li" | "listing" | "menu" | "meta" | "nobr" | "ol" | "p" | "pre" | "ruby" | "s" | "small"
        | "span" | "strike" | "strong" | "sub" | "sup" | "table" | "tt" | "u" | "ul" | "var" => true,
        "font" => ["color", "face", "size"].iter().any(|name| tag.attribute(name).is_some()),
        _ => false,
    }
}

/// The end tags that close a drawing whose author did not. A browser also asks whether that element is open; we keep
/// no stack of HTML elements, and take the author's word for it.
#[rustfmt::skip]
fn closes_drawing(name: &str) -> bool {
    matches!(
        name,
        "a" | "article" | "aside" | "br" | "button" | "div" | "figure" | "footer" | "form" | "h1" | "h2"
        | "h3" | "h4" | "h5" | "h6" | "header" | "i" | "label" | "li" | "main" | "nav" | "p"
        | "section" | "span" | "table" | "td" | "ul"
    )
}

/// The standard's integration points.
fn holds_html(namespace: Namespace, tag: &Tag) -> bool {
    match (namespace, tag.name()) {
        (Namespace::Svg, "foreignobject" | "desc" | "title") => true,
        (Namespace::Math, "mi" | "mo" | "mn" | "ms" | "mtext") => true,
        (Namespace::Math, "annotation-xml") => tag.attribute("encoding").is_some_and(|encoding| {
            encoding.eq_ignore_ascii_case("text/html")
                || encoding.eq_ignore_ascii_case("application/xhtml+xml")
        }),
        _ => false,
    }
}

#[rustfmt::skip]
fn is_void(name: &str) -> bool {
    matches!(
        name,
        "area" | "base" | "br" | "col" | "embed" | "hr" | "img" | "input" | "link" | "meta" | "source"
        | "track" | "wbr"
    )
}
