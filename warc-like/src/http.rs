//! The HTTP messages inside `request`, `response` and `revisit` records.
//!
//! Reading is tolerant: these bytes came from anybody's server, through anybody's crawler.

use std::borrow::Cow;

use memchr::memchr;

use crate::fields::{self, Span};

/// Header lines beyond this many are passed over, which bounds the memory of a parse.
const MAX_HEADERS: usize = 100_000;

/// An HTTP message, split into its start line, headers and body.
#[derive(Clone, Debug)]
pub struct Message<'a> {
    block: &'a [u8],
    start_line: &'a [u8],
    spans: Vec<Span>,
    body_start: usize,
}

/// The first line of a response.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StatusLine<'a> {
    /// What follows `HTTP/`, such as `1.1`.
    pub version: &'a str,
    /// The status code.
    pub status: u16,
    /// The reason phrase, which may be empty.
    pub reason: &'a [u8],
}

impl<'a> Message<'a> {
    /// Splits a record's block. One without a blank line is all header.
    pub fn parse(block: &'a [u8]) -> Self {
        let line_end = |at: usize| memchr(b'\n', &block[at..]).map_or(block.len(), |n| at + n);
        let start_line = &block[..line_end(0)];
        let mut spans = Vec::with_capacity(24);
        let mut at = start_line.len() + 1;
        while at < block.len() {
            let line = at..line_end(at);
            at = line.end + 1;
            if fields::is_blank(&block[line.clone()]) {
                break;
            }
            if spans.len() < MAX_HEADERS {
                fields::push_line(&mut spans, block, line);
            }
        }
        Self { block, start_line: start_line.trim_ascii(), spans, body_start: at.min(block.len()) }
    }

    /// The request line or status line.
    pub fn start_line(&self) -> &'a [u8] {
        self.start_line
    }

    /// The status line, if this is a response.
    pub fn status_line(&self) -> Option<StatusLine<'a>> {
        let (version, rest) = first_word(self.start_line.strip_prefix(b"HTTP/")?);
        let (status, reason) = first_word(rest);
        Some(StatusLine {
            version: str::from_utf8(version).ok()?,
            status: str::from_utf8(status).ok()?.parse().ok()?,
            reason,
        })
    }

    /// Every header's name and value, in order.
    pub fn headers(&self) -> impl ExactSizeIterator<Item = (&'a [u8], &'a [u8])> {
        let block = self.block;
        let pair = move |span: &Span| (span.name(block), span.value(block));
        self.spans.iter().map(pair)
    }

    /// The value of the first header called `name`, in any letter case.
    pub fn header(&self, name: &str) -> Option<&'a [u8]> {
        fields::find(&self.spans, self.block, name)
    }

    /// The body as stored.
    pub fn body(&self) -> &'a [u8] {
        &self.block[self.body_start..]
    }

    /// The body without its chunking, still content-encoded. Some writers remove the chunking and
    /// keep the header, so a body that does not open with a chunk is returned as it is.
    pub fn payload(&self) -> Cow<'a, [u8]> {
        self.dechunked().map_or(Cow::Borrowed(self.body()), |(payload, _)| Cow::Owned(payload))
    }

    /// Whether the body lacks its last chunk, or is shorter than its `Content-Length`.
    pub fn is_cut(&self) -> bool {
        let length = || str::from_utf8(self.header("content-length")?).ok()?.parse::<usize>().ok();
        self.dechunked().map_or_else(|| length() > Some(self.body().len()), |(_, is_cut)| is_cut)
    }

    fn dechunked(&self) -> Option<(Vec<u8>, bool)> {
        let last = self.header("transfer-encoding")?.rsplit(|&byte| byte == b',').next()?;
        last.trim_ascii().eq_ignore_ascii_case(b"chunked").then(|| dechunk(self.body()))?
    }
}

fn first_word(text: &[u8]) -> (&[u8], &[u8]) {
    let (word, rest) = text.split_at(memchr(b' ', text).unwrap_or(text.len()));
    (word, rest.trim_ascii_start())
}

/// Joins the chunks of `body`, as far as they go, and says whether the last is missing. `None` if
/// it does not open with one.
fn dechunk(body: &[u8]) -> Option<(Vec<u8>, bool)> {
    let (mut size, mut rest) = chunk_size(body)?;
    let mut payload = Vec::with_capacity(body.len());
    while size > 0 {
        let (chunk, after) = rest.split_at(size.min(rest.len()));
        payload.extend_from_slice(chunk);
        let after = after.strip_prefix(b"\r").unwrap_or(after);
        let Some(next) = after.strip_prefix(b"\n").and_then(chunk_size) else {
            return Some((payload, true));
        };
        (size, rest) = next;
    }
    Some((payload, false))
}

/// The size on the line that opens `bytes`, and what follows that line.
fn chunk_size(bytes: &[u8]) -> Option<(usize, &[u8])> {
    let end = memchr(b'\n', bytes)?;
    let digits = bytes[..end].split(|&byte| byte == b';').next()?;
    let size = usize::from_str_radix(str::from_utf8(digits.trim_ascii()).ok()?, 16).ok()?;
    Some((size, &bytes[end + 1..]))
}

/// Lays out a start line and headers, with the blank line that ends them.
pub fn head<'h>(
    start_line: &str,
    headers: impl IntoIterator<Item = (impl AsRef<str>, &'h [u8])>,
) -> Vec<u8> {
    let mut head = Vec::with_capacity(1024);
    head.extend_from_slice(start_line.as_bytes());
    fields::end_line(&mut head, 0);
    for (name, value) in headers {
        fields::write(&mut head, name.as_ref().as_bytes(), value);
    }
    head.extend_from_slice(b"\r\n");
    head
}

#[cfg(test)]
mod tests {
    use super::*;

    fn payload(body: &str) -> String {
        let block = format!("HTTP/1.1 200 OK\r\nTransfer-Encoding: Chunked\r\n\r\n{body}");
        String::from_utf8(Message::parse(block.as_bytes()).payload().into_owned()).unwrap()
    }

    #[test]
    fn chunk_boundaries_do_not_change_the_payload() {
        assert_eq!(payload("b\r\nHello world\r\n0\r\n\r\n"), "Hello world");
        assert_eq!(payload("5;x=y\r\nHello\r\n6\n world\n0\r\nTrailer: 1\r\n\r\n"), "Hello world");
    }

    #[test]
    fn keeps_what_there_is_of_a_cut_or_already_joined_body() {
        assert_eq!(payload("5\r\nHello\r\nffff\r\n wor"), "Hello wor");
        assert_eq!(payload("User-agent: *\n"), "User-agent: *\n");
    }

    #[test]
    fn reads_bare_line_feeds_folds_and_junk() {
        let message = Message::parse(b"HTTP/1.0  404\nA : 1\n 2\njunk\nB:\n\nbody");
        let line = message.status_line().unwrap();
        assert_eq!((line.version, line.status), ("1.0", 404));
        assert_eq!(message.header("a"), Some(&b"1\n 2"[..]));
        assert_eq!(message.header("b"), Some(&b""[..]));
        assert_eq!(message.body(), b"body");
    }

    #[test]
    fn a_value_cannot_start_another_line() {
        let head = head("HTTP/1.1 200 OK", [("A", &b"1\r\n\r\nB: 2"[..])]);
        assert_eq!(head, b"HTTP/1.1 200 OK\r\nA: 1    B: 2\r\n\r\n");
    }
}
