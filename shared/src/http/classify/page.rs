//! Evaluates the codebook's conditions on one response.

use std::cell::{Cell, OnceCell, RefCell};
use std::ptr;
use std::sync::LazyLock;

use memchr::{memchr, memmem};
use regex::bytes::Regex;

use crate::codebook::{Condition, EdgeSignature, Fingerprints, Sketch};
use crate::http::decode::is_html;
use crate::model::response::{Headers, Response};

/// Comments are matched only to be passed over.
static TITLE_START: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?is-u)<!--.*?(-->|\z)|<title[\s>]").expect("a valid pattern"));

/// The elements that a browser which runs scripts does not show, each with the pattern of its end.
static UNSEEN: LazyLock<[(&str, Regex); 4]> = LazyLock::new(|| {
    let end = |name| Regex::new(&format!(r"(?i-u)</{name}\s*>")).expect("a valid pattern");
    ["script", "style", "noscript", "title"].map(|name| (name, end(name)))
});

/// What the searches of one body have found, so that none is made twice.
#[derive(Debug, Default)]
pub struct Searches<'c> {
    sketch: OnceCell<Sketch>,
    title: OnceCell<Option<Vec<u8>>>,
    /// How far the body has been read for visible text, and how many bytes of that were found.
    text: Cell<(usize, usize)>,
    conditions: RefCell<Vec<(&'c Condition, bool)>>,
    /// For each status, the signatures that some headers could make it meet.
    candidates: RefCell<Vec<(u16, Vec<&'c EdgeSignature>)>>,
}

#[derive(Clone, Copy)]
pub(super) struct Page<'a, 'c> {
    status: u16,
    /// `None` passes every test of a header.
    headers: Option<&'a Headers>,
    body: &'a [u8],
    is_html: bool,
    searches: &'a Searches<'c>,
}

/// Which bodies could be an edge page's. A site's real content is not searched.
#[derive(Clone, Copy)]
struct Scope {
    under_bytes: usize,
    any_type: bool,
}

impl Scope {
    fn within(self, condition: &Condition) -> Self {
        Self {
            under_bytes: condition.under_bytes.unwrap_or(self.under_bytes),
            any_type: self.any_type || condition.any_type,
        }
    }
}

impl<'a, 'c> Page<'a, 'c> {
    pub(super) fn new(response: &'a Response, body: &'a [u8], searches: &'a Searches<'c>) -> Self {
        let (status, headers) = (response.status, Some(&response.headers));
        Self { status, headers, body, is_html: response.is_success() && is_html(body), searches }
    }

    /// The first signature that it meets.
    pub(super) fn signature(self, known: &'c Fingerprints) -> Option<&'c EdgeSignature> {
        let scope = Scope { under_bytes: known.edge_page_under_bytes, any_type: false };
        let mut candidates = self.searches.candidates.borrow_mut();
        let place = candidates.iter().position(|it| it.0 == self.status).unwrap_or_else(|| {
            let (any, all) = (Self { headers: None, ..self }, known.edge_signatures.iter());
            candidates.push((self.status, all.filter(|it| any.meets(&it.when, scope)).collect()));
            candidates.len() - 1
        });
        candidates[place].1.iter().copied().find(|it| self.meets(&it.when, scope))
    }

    fn meets(&self, condition: &'c Condition, scope: Scope) -> bool {
        let text_under = if condition.no_text { Some(1) } else { condition.text_under };
        // One look at its text spares an ordinary page the search for most markers.
        self.could_meet(condition, scope)
            && self.title_meets(condition)
            && text_under.is_none_or(|limit| self.has_text_under(limit))
            && self.body_meets(condition)
            && every_part(condition, |part| self.meets(part, scope.within(condition)))
    }

    fn is_in(&self, scope: Scope) -> bool {
        match self.status {
            200..=299 => self.body.len() < scope.under_bytes && (self.is_html || scope.any_type),
            404 | 410 => self.body.len() < scope.under_bytes,
            _ => true,
        }
    }

    fn body_meets(&self, condition: &'c Condition) -> bool {
        if condition.body_contains.is_empty() && condition.body_matches.is_empty() {
            return true;
        }
        let mut known = self.searches.conditions.borrow_mut();
        if let Some(&(_, meets)) = known.iter().find(|(known, _)| ptr::eq(*known, condition)) {
            return meets;
        }
        let meets = condition.body_contains.iter().all(|marker| marker.is_in(self.body))
            && condition.body_matches.iter().all(|pattern| pattern.is_match(self.body));
        known.push((condition, meets));
        meets
    }

    /// Tests all that needs no search of the body, in the condition's parts too.
    fn could_meet(&self, condition: &Condition, scope: Scope) -> bool {
        let scope = scope.within(condition);
        (condition.status.is_empty()
            || condition.status.iter().any(|one| one.contains(self.status)))
            && (!condition.reads_body() || self.is_in(scope))
            && condition.under_bytes.is_none_or(|limit| self.body.len() < limit)
            && self.headers.is_none_or(|it| condition.headers.iter().all(|test| test.holds(it)))
            && (!condition.reads_body() || self.may_have_the_words(condition))
            && every_part(condition, |part| self.could_meet(part, scope))
    }

    fn may_have_the_words(&self, condition: &Condition) -> bool {
        let sketch = self.searches.sketch.get_or_init(|| Sketch::of(self.body));
        let Condition { title_is, title_contains, body_contains, body_matches, .. } = condition;
        let mut markers = body_contains.iter().chain(title_is).chain(title_contains);
        markers.all(|it| it.may_be_in(sketch)) && body_matches.iter().all(|it| it.may_match(sketch))
    }

    fn has_text_under(&self, limit: usize) -> bool {
        let (mut read, mut text) = self.searches.text.get();
        while text < limit && read < self.body.len() {
            let rest = &self.body[read..];
            read += unseen(rest).unwrap_or_else(|| {
                let is_in_word = |byte: &&u8| **byte != b'<' && !byte.is_ascii_whitespace();
                let word = 1 + rest[1..].iter().take_while(is_in_word).count();
                text += word;
                word
            });
        }
        self.searches.text.set((read, text));
        text < limit
    }

    fn title_meets(&self, condition: &Condition) -> bool {
        if condition.title_is.is_none() && condition.title_contains.is_empty() {
            return true;
        }
        let title = self.searches.title.get_or_init(|| title(self.body).map(Vec::from));
        title.as_ref().is_some_and(|title| {
            condition.title_is.as_ref().is_none_or(|marker| marker.is_all_of(title))
                && condition.title_contains.iter().all(|marker| marker.is_in(title))
        })
    }
}

fn every_part<'c>(condition: &'c Condition, holds: impl Fn(&'c Condition) -> bool) -> bool {
    condition.all_of.iter().all(&holds)
        && (condition.any_of.is_empty() || condition.any_of.iter().any(&holds))
}

pub(super) fn title(body: &[u8]) -> Option<&[u8]> {
    if !is_html(body) {
        return None;
    }
    let start = TITLE_START.find_iter(body).find(|found| !found.as_bytes().starts_with(b"<!"))?;
    let tag = &body[start.start()..];
    let text = &tag[memchr(b'>', tag)? + 1..];
    Some(text[..memchr(b'<', text)?].trim_ascii())
}

/// The length of what `rest` opens with, unless that is visible text.
fn unseen(rest: &[u8]) -> Option<usize> {
    let end = match rest {
        [0xef, 0xbb, 0xbf, ..] => Some(3),
        [b'<', b'!', b'-', b'-', ..] => memmem::find(rest, b"-->").map(|at| at + 3),
        [b'<', tag @ ..] => {
            let name = tag.split(|byte| !byte.is_ascii_alphanumeric()).next().unwrap_or_default();
            match UNSEEN.iter().find(|it| name.eq_ignore_ascii_case(it.0.as_bytes())) {
                Some((_, end)) => end.find(rest).map(|found| found.end()),
                None => memchr(b'>', rest).map(|at| at + 1),
            }
        }
        _ => return Some(rest.len() - rest.trim_ascii_start().len()).filter(|&spaces| spaces > 0),
    };
    Some(end.unwrap_or(rest.len()))
}
