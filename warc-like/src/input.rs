//! A file's bytes as stored, buffered, with their offsets.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;

use memchr::memmem;

const CAPACITY: usize = 256 << 10;
/// How much may be read a second time in any file, on top of a share of what has been read once.
const REREAD_ALLOWANCE: u64 = 16 << 20;

pub(crate) struct Input<R> {
    source: R,
    buffer: Vec<u8>,
    unread: Range<usize>,
    /// The file offset of `buffer[0]`.
    base: u64,
    /// No byte at or after this offset is read.
    limit: u64,
    reread: u64,
}

impl<R> Input<R> {
    /// Hands over the buffer, for another input to use.
    pub(crate) fn take_buffer(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.buffer)
    }
}

impl<R: Read + Seek> Input<R> {
    pub(crate) fn new(source: R, mut buffer: Vec<u8>) -> Self {
        if buffer.is_empty() {
            buffer = vec![0; CAPACITY];
        }
        Self { source, buffer, unread: 0..0, base: 0, limit: u64::MAX, reread: 0 }
    }

    pub(crate) fn position(&self) -> u64 {
        self.base + self.unread.start as u64
    }

    pub(crate) fn set_limit(&mut self, limit: u64) {
        self.limit = limit;
    }

    pub(crate) fn consume(&mut self, count: usize) {
        self.unread.start += count;
    }

    /// The unread bytes: at least `wanted`, a small number, unless the input ends first.
    pub(crate) fn peek(&mut self, wanted: usize) -> io::Result<&[u8]> {
        while self.unread.len() < wanted {
            self.buffer.copy_within(self.unread.clone(), 0);
            self.base = self.position();
            self.unread = 0..self.unread.len();
            let room = &mut self.buffer[self.unread.end..];
            let allowed = (self.limit).saturating_sub(self.base + self.unread.end as u64);
            let length = allowed.min(room.len() as u64) as usize;
            if length == 0 {
                break;
            }
            match self.source.read(&mut room[..length]) {
                Ok(0) => break,
                Ok(count) => self.unread.end += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(&self.buffer[self.unread.clone()])
    }

    /// Up to `count` bytes, fewer if the input ends first.
    pub(crate) fn take(&mut self, count: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        loop {
            let unread = self.peek(1)?;
            let part = unread.len().min(count - bytes.len());
            if part == 0 {
                return Ok(bytes);
            }
            bytes.extend_from_slice(&unread[..part]);
            self.consume(part);
        }
    }

    pub(crate) fn seek(&mut self, offset: u64) -> io::Result<()> {
        self.source.seek(SeekFrom::Start(offset))?;
        (self.base, self.unread) = (offset, 0..0);
        Ok(())
    }

    /// Moves to the first `magic` after `offset`, or to the end.
    ///
    /// A damaged frame may have run over sound ones, so the search goes back to `offset`. It goes
    /// on from here instead in a pipe, and in a file built to make that quadratic.
    pub(crate) fn find_after(&mut self, offset: u64, magic: &[u8]) -> io::Result<()> {
        let (from, here) = (offset + 1, self.position());
        let distance = here.saturating_sub(from);
        if from > here {
            let step = self.peek(1)?.len().min(1);
            self.consume(step);
        } else if self.reread + distance <= REREAD_ALLOWANCE + 4 * here {
            self.reread += distance;
            match from.checked_sub(self.base) {
                Some(index) => self.unread.start = index as usize,
                None => drop(self.seek(from)),
            }
        }
        loop {
            let unread = self.peek(magic.len())?;
            let (passed, done) = match memmem::find(unread, magic) {
                Some(index) => (index, true),
                None if unread.len() < magic.len() => (unread.len(), true),
                None => (unread.len() + 1 - magic.len(), false),
            };
            self.consume(passed);
            if done {
                return Ok(());
            }
        }
    }
}
