//! An HTTP response as it was received, whether it comes from the wire or the archive.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use bytes::Bytes;

use super::media_type::MediaType;

/// What one hop answered.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Response {
    /// The HTTP version, such as `1.1`.
    pub version: String,
    /// The status code.
    pub status: u16,
    /// The reason phrase.
    pub reason: String,
    /// Every header, with the name and value of each cookie replaced.
    pub headers: Headers,
    /// The body: de-chunked, still content-encoded, cut at the profile's cap. Revisits share it.
    pub body: Bytes,
    /// Why the body is incomplete, if it is.
    pub truncation: Option<Truncation>,
}

impl Response {
    /// The `version` of HTTP/2.
    pub const HTTP_2: &str = "2";

    /// Whether the status is 2xx.
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// Whether the status is one that sends a client on to the `Location`.
    pub fn is_redirect(&self) -> bool {
        matches!(self.status, 301 | 302 | 303 | 307 | 308)
    }

    /// Where a redirect sends the client, as it was written.
    pub fn redirect_target(&self) -> Option<Cow<'_, str>> {
        self.headers.first("location").filter(|_| self.is_redirect())
    }

    /// About how many bytes it holds.
    pub fn size(&self) -> usize {
        self.reason.len() + self.headers.names.len() + self.headers.values.len() + self.body.len()
    }
}

/// Why a body was cut.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Truncation {
    /// It was longer than the cap.
    Length,
    /// The hop's time ran out.
    Time,
    /// The connection failed.
    Disconnect,
}

impl Truncation {
    /// The value of `WARC-Truncated`.
    pub(crate) fn warc_name(self) -> &'static str {
        match self {
            Self::Length => "length",
            Self::Time => "time",
            Self::Disconnect => "disconnect",
        }
    }

    /// Reads `WARC-Truncated`. Any other reason counts as a failed connection.
    pub fn from_warc_name(name: &str) -> Self {
        let known = [Self::Length, Self::Time].into_iter().find(|it| it.warc_name() == name);
        known.unwrap_or(Self::Disconnect)
    }
}

/// Header fields in order. Names compare without case; values are bytes.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Headers {
    names: String,
    values: Vec<u8>,
    /// Where each field's name and value lie.
    fields: Vec<(Range<usize>, Range<usize>)>,
}

impl Headers {
    /// Adds a field after the others.
    pub fn push(&mut self, name: impl AsRef<str>, value: impl AsRef<[u8]>) {
        if self.fields.is_empty() {
            // Room for an ordinary block, so that it need not grow.
            self.names.reserve(128);
            self.values.reserve(384);
            self.fields.reserve(8);
        }
        let (name_at, value_at) = (self.names.len(), self.values.len());
        self.names.push_str(name.as_ref());
        self.values.extend_from_slice(value.as_ref());
        self.fields.push((name_at..self.names.len(), value_at..self.values.len()));
    }

    /// Every field, as stored.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &[u8])> {
        let fields = self.fields.iter().cloned();
        fields.map(|(name, value)| (&self.names[name], &self.values[value]))
    }

    /// The text of each field called `name`.
    pub fn all<'a>(&'a self, name: &str) -> impl Iterator<Item = Cow<'a, str>> {
        let is_named = move |at: &Range<usize>| {
            at.len() == name.len() && self.names[at.clone()].eq_ignore_ascii_case(name)
        };
        let named = self.fields.iter().filter(move |(name, _)| is_named(name));
        named.map(|(_, value)| header_text(&self.values[value.clone()]))
    }

    /// The text of the first field called `name`.
    pub fn first(&self, name: &str) -> Option<Cow<'_, str>> {
        self.all(name).next()
    }

    /// The text of all fields called `name`, joined by commas.
    pub fn joined(&self, name: &str) -> Option<Cow<'_, str>> {
        self.all(name).reduce(|joined, next| (joined.into_owned() + ", " + &next).into())
    }

    /// The last `Content-Type` that is a media type.
    pub fn content_type(&self) -> Option<MediaType> {
        MediaType::parse(&self.joined("content-type")?)
    }

    /// The `Content-Type` in lower case, without parameters.
    pub fn media_type(&self) -> Option<String> {
        Some(self.content_type()?.essence())
    }
}

impl fmt::Debug for Headers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter().map(|(name, value)| (name, header_text(value)))).finish()
    }
}

impl<N: AsRef<str>, V: AsRef<[u8]>> FromIterator<(N, V)> for Headers {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(fields: I) -> Self {
        let mut headers = Self::default();
        fields.into_iter().for_each(|(name, value)| headers.push(name, value));
        headers
    }
}

/// A header value as text: UTF-8 where it is that, and Latin-1 otherwise.
pub fn header_text(value: &[u8]) -> Cow<'_, str> {
    match std::str::from_utf8(value) {
        Ok(text) => Cow::Borrowed(text),
        Err(_) => encoding_rs::mem::decode_latin1(value),
    }
}
