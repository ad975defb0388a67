//! A record as it was read.

use crate::fields::{self, Span};
use crate::http::Message;
use crate::{Digest, Fault};

/// One record. It borrows the reader's buffer, so nothing is copied until it is needed.
#[derive(Clone, Copy, Debug)]
pub struct Record<'a> {
    pub(crate) header: &'a [u8],
    pub(crate) spans: &'a [Span],
    pub(crate) block: &'a [u8],
    pub(crate) length: u64,
    pub(crate) offset: u64,
    pub(crate) end: u64,
}

impl<'a> Record<'a> {
    /// Where the record starts in its file, or in a compressed file its frame.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// Where the record ends in its file. This is exact unless records share a frame.
    pub fn end(&self) -> u64 {
        self.end
    }

    /// The value of the first field called `name`, in any letter case, if it is UTF-8.
    pub fn field(&self, name: &str) -> Option<&'a str> {
        str::from_utf8(fields::find(self.spans, self.header, name)?).ok()
    }

    /// Every field's name and value, in order.
    pub fn fields(&self) -> impl Iterator<Item = (&'a [u8], &'a [u8])> + use<'a> {
        let header = self.header;
        let pair = move |span: &Span| (span.name(header), span.value(header));
        self.spans.iter().map(pair)
    }

    /// The header as it is in the file, from the version line to the blank line.
    pub fn header(&self) -> &'a [u8] {
        self.header
    }

    /// `WARC-Type`, such as `response`; empty if there is none.
    pub fn kind(&self) -> &'a str {
        self.field("WARC-Type").unwrap_or_default()
    }

    /// `WARC-Record-ID`, with its angle brackets.
    pub fn id(&self) -> Option<&'a str> {
        self.field("WARC-Record-ID")
    }

    /// `WARC-Target-URI`, without the angle brackets that some writers put around it.
    pub fn target_uri(&self) -> Option<&'a str> {
        let uri = self.field("WARC-Target-URI")?;
        let bare = uri.strip_prefix('<').and_then(|uri| uri.strip_suffix('>'));
        Some(bare.unwrap_or(uri))
    }

    /// The content: all of it, unless it is longer than the reader's limit.
    pub fn block(&self) -> &'a [u8] {
        self.block
    }

    /// Whether [`block`](Self::block) is all of the content.
    pub fn is_whole(&self) -> bool {
        self.block.len() as u64 == self.length
    }

    /// The block as an HTTP message.
    pub fn http(&self) -> Message<'a> {
        Message::parse(self.block)
    }

    /// Checks the block and payload digests, as far as the record has any that can be checked.
    pub fn verify(&self) -> Result<(), Fault> {
        const PAYLOAD: &str = "WARC-Payload-Digest";
        self.verify_block()?;
        // A revisit's payload digest is that of the record it refers to.
        match self.checkable_digest(PAYLOAD) {
            Some(digest) if self.kind() != "revisit" && !self.has_payload(digest) => {
                Err(Fault::Digest(PAYLOAD))
            }
            _ => Ok(()),
        }
    }

    /// Checks the block's digest alone, if the record has one that can be checked.
    pub fn verify_block(&self) -> Result<(), Fault> {
        const BLOCK: &str = "WARC-Block-Digest";
        match self.checkable_digest(BLOCK) {
            Some(digest) if !digest.matches(self.block) => Err(Fault::Digest(BLOCK)),
            _ => Ok(()),
        }
    }

    fn checkable_digest(&self, name: &str) -> Option<Digest> {
        Digest::parse(self.field(name).filter(|_| self.is_whole())?)
    }

    fn has_payload(&self, digest: Digest) -> bool {
        let media_type = self.field("Content-Type").unwrap_or_default();
        if !media_type.starts_with("application/http") {
            return digest.matches(self.block);
        }
        // Writers disagree on whether chunk framing is part of the payload.
        let message = self.http();
        digest.matches(message.body()) || digest.matches(&message.payload())
    }
}
