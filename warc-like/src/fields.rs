//! `Name: value` lines, as WARC and HTTP headers share them.

use std::ops::Range;

use memchr::memchr;

/// Where one field's name and value lie in a header.
#[derive(Clone, Debug)]
pub(crate) struct Span {
    name: Range<usize>,
    value: Range<usize>,
}

impl Span {
    pub(crate) fn name<'a>(&self, header: &'a [u8]) -> &'a [u8] {
        &header[self.name.clone()]
    }

    /// The value without the space around it. A folded value keeps its line breaks.
    pub(crate) fn value<'a>(&self, header: &'a [u8]) -> &'a [u8] {
        header[self.value.clone()].trim_ascii()
    }
}

/// Takes in the line `header[line]`: a new field, or more of the last. Any other is passed over.
pub(crate) fn push_line(spans: &mut Vec<Span>, header: &[u8], line: Range<usize>) {
    let text = &header[line.clone()];
    if let ([b' ' | b'\t', ..], Some(last)) = (text, spans.last_mut()) {
        last.value.end = line.end;
    } else if let Some(colon) = memchr(b':', text) {
        let name = line.start..line.start + text[..colon].trim_ascii_end().len();
        spans.push(Span { name, value: line.start + colon + 1..line.end });
    }
}

/// The value of the first field called `name`, in any letter case.
pub(crate) fn find<'a>(spans: &[Span], header: &'a [u8], name: &str) -> Option<&'a [u8]> {
    let named = |span: &&Span| {
        span.name.len() == name.len() && span.name(header).eq_ignore_ascii_case(name.as_bytes())
    };
    spans.iter().find(named).map(|span| span.value(header))
}

/// Whether `line`, without its line feed, is the one that ends a header.
pub(crate) fn is_blank(line: &[u8]) -> bool {
    matches!(line, b"" | b"\r")
}

/// Appends one field. Line breaks in it become spaces, so that it cannot pose as another.
pub(crate) fn write(header: &mut Vec<u8>, name: &[u8], value: &[u8]) {
    let start = header.len();
    header.extend_from_slice(name);
    header.extend_from_slice(b": ");
    header.extend_from_slice(value);
    end_line(header, start);
}

/// Ends the line that began at `start`, and keeps it one line.
pub(crate) fn end_line(header: &mut Vec<u8>, start: usize) {
    for byte in &mut header[start..] {
        *byte = if matches!(byte, b'\r' | b'\n') { b' ' } else { *byte };
    }
    header.extend_from_slice(b"\r\n");
}
