//! Undoes a response's content and transfer codings, under a cap.

mod html;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::io::{self, Read};

use flate2::bufread::{DeflateDecoder, MultiGzDecoder, ZlibDecoder};

pub use html::is_html;

use crate::base::text;
use crate::model::coding::{Coding, is_identity};
use crate::model::response::Response;

/// Real servers stack two codings at most, and each one costs up to a cap's worth of work.
const MAX_CODINGS: usize = 4;

/// A response's decoded body.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Body<'a> {
    /// What could be decoded, up to the cap. When nothing could, the bytes as they were sent:
    /// a plain robots.txt under a wrong `Content-Encoding` is still to be obeyed.
    pub bytes: Cow<'a, [u8]>,
    /// There was more, on the wire or after decoding.
    pub truncated: bool,
    /// Why decoding failed.
    pub decode_error: Option<String>,
    /// A coding that we do not know.
    pub unsupported_encoding: Option<String>,
}

/// Decodes a response's body to at most `cap` bytes.
pub fn decode(response: &Response, cap: usize) -> Body<'_> {
    let mut body = Body {
        bytes: Cow::Borrowed(&response.body),
        truncated: response.truncation.is_some(),
        ..Body::default()
    };
    for (done, name) in codings(response).iter().rev().enumerate() {
        if body.bytes.is_empty() {
            break;
        }
        let Some(coding) = Coding::named(name) else {
            body.unsupported_encoding = Some(text::head(name, 64).to_lowercase());
            break;
        };
        if done == MAX_CODINGS {
            body.decode_error = Some(format!("more than {MAX_CODINGS} content codings"));
            break;
        }
        if !body.undo(coding, cap) {
            break;
        }
    }
    body.cut(cap);
    body
}

/// The codings that are still on a response's body, in the order in which they were applied.
pub fn codings(response: &Response) -> Vec<String> {
    let listed = |header| {
        let mut names = Vec::new();
        for line in response.headers.all(header) {
            let words = line.split(',').map(str::trim).filter(|name| !is_identity(name));
            names.extend(words.map(str::to_ascii_lowercase));
        }
        names
    };
    let mut transfer = listed("transfer-encoding");
    // The client has undone this one. A proxy may name it a second time.
    while transfer.pop_if(|name| name == "chunked").is_some() {}
    [listed("content-encoding"), transfer].concat()
}

impl Body<'_> {
    /// Whether some content coding was unknown, or could not be undone in full.
    pub fn is_undecodable(&self) -> bool {
        self.decode_error.is_some() || self.unsupported_encoding.is_some()
    }

    /// Whether decoding broke off, so that these bytes are only the start of what was meant.
    pub fn is_partial(&self) -> bool {
        self.decode_error.is_some() && matches!(self.bytes, Cow::Owned(_))
    }

    /// Undoes one coding, and says whether anything came of it.
    fn undo(&mut self, coding: Coding, cap: usize) -> bool {
        let mut decoded = Vec::with_capacity(self.bytes.len().saturating_mul(4).min(cap));
        // One byte more tells a body of exactly the cap from a longer one.
        let result = coding.decode(&self.bytes, (cap as u64).saturating_add(1), &mut decoded);
        // Brotli and bare deflate have no header to check, so plain text can pass for a stream.
        let is_plain = || self.bytes.len() > 8 && str::from_utf8(&self.bytes).is_ok();
        let cause = match result.map_err(|error| error.kind()) {
            Ok(()) if !decoded.is_empty() => None,
            _ if is_plain() => {
                decoded.clear();
                Some("the body is not encoded")
            }
            Ok(()) => None,
            // We cut the stream, so its early end is not the site's fault.
            Err(_) if self.truncated && !decoded.is_empty() => None,
            Err(io::ErrorKind::UnexpectedEof) => Some("the stream ends early"),
            Err(_) => Some("the stream is corrupt"),
        };
        if let Some(cause) = cause {
            self.decode_error.get_or_insert(format!("{}: {cause}", coding.name()));
            if decoded.is_empty() {
                return false;
            }
        }
        self.bytes = Cow::Owned(decoded);
        self.cut(cap);
        true
    }

    fn cut(&mut self, cap: usize) {
        if self.bytes.len() > cap {
            self.truncated = true;
            match &mut self.bytes {
                Cow::Borrowed(bytes) => *bytes = &bytes[..cap],
                Cow::Owned(bytes) => bytes.truncate(cap),
            }
        }
    }
}

impl Coding {
    /// Appends up to `limit` decoded bytes to `out`, which keeps them after an error too.
    fn decode(self, input: &[u8], limit: u64, out: &mut Vec<u8>) -> io::Result<()> {
        match self {
            Self::Gzip => gunzip(input, limit, out),
            Self::Deflate => inflate(input, limit, out),
            // This first byte asks for a window of up to 1 GiB, which HTTP's `br` does not have.
            Self::Brotli if input.first().is_some_and(|byte| byte & 0x7f == 0x11) => {
                Err(io::ErrorKind::InvalidData.into())
            }
            Self::Brotli => read(brotli_decompressor::Decompressor::new(input, 8192), limit, out),
            // The library refuses windows over 128 MiB, and touches only the part that it fills.
            Self::Zstd => read(zstd::Decoder::with_buffer(input)?, limit, out),
        }
    }
}

fn read(decoder: impl Read, limit: u64, out: &mut Vec<u8>) -> io::Result<()> {
    decoder.take(limit).read_to_end(out).map(drop)
}

/// Reads every member. Like browsers, it ignores what follows the last one.
fn gunzip(input: &[u8], limit: u64, out: &mut Vec<u8>) -> io::Result<()> {
    let mut members = MultiGzDecoder::new(input);
    let is_gzip = members.header().is_some();
    let result = read(&mut members, limit, out);
    if is_gzip && members.header().is_none() { Ok(()) } else { result }
}

/// `deflate` should have a zlib wrapper, but many servers leave it out.
fn inflate(input: &[u8], limit: u64, out: &mut Vec<u8>) -> io::Result<()> {
    let wrapped = read(ZlibDecoder::new(input), limit, out);
    if wrapped.is_ok() || !out.is_empty() {
        return wrapped;
    }
    read(DeflateDecoder::new(input), limit, out)
}
