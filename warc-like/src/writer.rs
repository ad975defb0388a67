//! Writing WARC 1.1, one frame per record.

use std::cell::RefCell;
use std::fmt::{self, Display};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::ops::Range;

use crate::{Codec, Digest, Record, fields};

const VERSION_LINE: &[u8] = b"WARC/1.1\r\n";

/// A `WARC-Record-ID`. It is shown as `<urn:uuid:…>`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RecordId(uuid::Uuid);

impl RecordId {
    /// An identifier that no other record has.
    pub fn random() -> Self {
        // Every `RandomState` has its own 128-bit key, seeded by the system.
        let keyed = RandomState::new();
        let bits = u128::from(keyed.hash_one(0u8)) << 64 | u128::from(keyed.hash_one(1u8));
        Self(uuid::Builder::from_random_bytes(bits.to_be_bytes()).into_uuid())
    }
}

impl Display for RecordId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<{}>", self.0.urn())
    }
}

/// The fields of a record to write. The writer adds `WARC-Block-Digest` and `Content-Length`.
#[derive(Clone, Debug)]
pub struct NewRecord {
    header: Vec<u8>,
    is_quick: bool,
}

impl NewRecord {
    /// A record with the mandatory fields. `date` must show as a UTC time in ISO 8601.
    pub fn new(kind: &str, id: &RecordId, date: impl Display) -> Self {
        let mut header = Vec::with_capacity(640);
        header.extend_from_slice(VERSION_LINE);
        Self { header, is_quick: false }
            .field("WARC-Type", kind)
            .field("WARC-Record-ID", id)
            .field("WARC-Date", date)
    }

    /// A record with the fields of `record`, to copy it into another file.
    pub fn like(record: &Record<'_>) -> Self {
        let mut header = VERSION_LINE.to_vec();
        for (name, value) in record.fields() {
            let mut left_out = ["WARC-Block-Digest", "Content-Length"].iter();
            if !left_out.any(|other| name.eq_ignore_ascii_case(other.as_bytes())) {
                fields::write(&mut header, name, value);
            }
        }
        Self { header, is_quick: false }
    }

    /// Adds a field. Line breaks in it become spaces.
    #[must_use]
    pub fn field(mut self, name: &str, value: impl Display) -> Self {
        let start = self.header.len();
        self.header.extend_from_slice(name.as_bytes());
        self.header.extend_from_slice(b": ");
        write!(self.header, "{value}").expect("a Vec takes any write");
        fields::end_line(&mut self.header, start);
        self
    }

    /// Gives the first field called `name` another value, or adds the field.
    #[must_use]
    pub fn with(mut self, name: &str, value: impl Display) -> Self {
        let Some(line) = self.line_of(name) else { return self.field(name, value) };
        let rest = self.header.split_off(line.end);
        self.header.truncate(line.start);
        self = self.field(name, value);
        self.header.extend(rest);
        self
    }

    /// Removes every field called `name`.
    #[must_use]
    pub fn without(mut self, name: &str) -> Self {
        while let Some(line) = self.line_of(name) {
            self.header.drain(line);
        }
        self
    }

    fn line_of(&self, name: &str) -> Option<Range<usize>> {
        let mut end = 0;
        self.header.split_inclusive(|&byte| byte == b'\n').find_map(|line| {
            end += line.len();
            let (found, rest) = line.split_at_checked(name.len())?;
            let is_it = found.eq_ignore_ascii_case(name.as_bytes()) && rest.starts_with(b":");
            is_it.then(|| end - line.len()..end)
        })
    }

    /// Has little time spent on compressing it, for a block that more would hardly make smaller.
    #[must_use]
    pub fn quick(self) -> Self {
        Self { is_quick: true, ..self }
    }

    /// Adds a field if it has a value.
    #[must_use]
    pub fn optional_field(self, name: &str, value: Option<impl Display>) -> Self {
        match value {
            Some(value) => self.field(name, value),
            None => self,
        }
    }
}

thread_local! {
    /// The record being written and its frame. Like the codec contexts, all writers share them.
    static SCRATCH: RefCell<(Vec<u8>, Vec<u8>)> = const { RefCell::new((Vec::new(), Vec::new())) };
}

/// Writes records to a stream. A writer holds no buffer of its own, so it is cheap to keep many.
#[derive(Debug)]
pub struct Writer<W> {
    sink: W,
    codec: Codec,
    position: u64,
}

impl<W: Write> Writer<W> {
    /// A writer whose offsets count from the present position of `sink`.
    pub fn new(sink: W, codec: Codec) -> Self {
        Self { sink, codec, position: 0 }
    }

    /// Writes a record whose block is the parts of `block` joined, and returns its offset.
    pub fn write(&mut self, record: &NewRecord, block: &[&[u8]]) -> io::Result<u64> {
        let (mut plain, mut frame) = SCRATCH.take();
        let digest = Digest::sha256(block);
        let length: usize = block.iter().map(|part| part.len()).sum();
        plain.clear();
        plain.extend_from_slice(&record.header);
        write!(plain, "WARC-Block-Digest: {digest}\r\n")?;
        write!(plain, "Content-Length: {length}\r\n\r\n")?;
        block.iter().for_each(|part| plain.extend_from_slice(part));
        plain.extend_from_slice(b"\r\n\r\n");
        self.codec.compress(&plain, record.is_quick, &mut frame)?;
        self.sink.write_all(&frame)?;
        let offset = self.position;
        self.position += frame.len() as u64;
        SCRATCH.set((plain, frame));
        Ok(offset)
    }

    /// How many bytes have been written.
    pub fn position(&self) -> u64 {
        self.position
    }

    /// The stream.
    pub fn into_inner(self) -> W {
        self.sink
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_is_replaced_in_its_place_or_removed_by_its_whole_name() {
        let record = NewRecord { header: VERSION_LINE.to_vec(), is_quick: false };
        let record = record.field("A", 1).field("b", 2).field("B-C", 3).field("B", 4);
        let header = record.with("a", "5\n").without("B").with("D", 6).header;
        assert_eq!(header, b"WARC/1.1\r\na: 5 \r\nB-C: 3\r\nD: 6\r\n");
    }
}
