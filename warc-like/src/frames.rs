//! Decompression, frame by frame: gzip members, zstd frames, or a plain file as one long frame.

use std::cell::Cell;
use std::io::{Read, Seek};
use std::ops::Range;
use std::path::Path;

use zstd::zstd_safe::{self, DCtx, InBuffer, OutBuffer, ResetDirective};

use crate::codec::{DICTIONARY_MAGIC, GZIP_MAGIC, ZSTD_MAGIC, is_zstd_frame};
use crate::gzip::Members;
use crate::input::Input;
use crate::{Codec, Fault};

const MAX_DICTIONARY: usize = 32 << 20;
const DICTIONARY_HEADER: usize = 8;
/// The least room that a decoder is given.
const MIN_ROOM: usize = 128 << 10;
/// A larger buffer is not kept for the thread's next reader.
const MAX_SPARE: usize = 8 << 20;

/// What a reader leaves to the next one on its thread, so that opening one costs next to nothing.
#[derive(Default)]
struct Spare {
    input: Vec<u8>,
    output: Vec<u8>,
    zstd: Option<DCtx<'static>>,
}

thread_local! {
    static SPARE: Cell<Spare> = Cell::default();
}

/// The decoded bytes of a file. They never run past the end of a frame unless that is asked for.
pub(crate) struct Frames<R> {
    input: Input<R>,
    codec: Codec,
    gzip: Option<Members>,
    zstd: Option<DCtx<'static>>,
    has_dictionary: bool,
    output: Vec<u8>,
    unread: Range<usize>,
    frame_offset: u64,
    in_frame: bool,
}

impl<R: Read + Seek> Frames<R> {
    /// Reads `range` of `source`, which stands at its start.
    pub(crate) fn new(source: R, file: &Path, range: Range<u64>) -> Result<Self, Fault> {
        let spare = SPARE.take();
        let mut input = Input::new(source, spare.input);
        input.set_limit(DICTIONARY_HEADER as u64);
        let start = input.peek(DICTIONARY_HEADER)?;
        let codec = Codec::detect(start, file);
        let dictionary_length = (start.strip_prefix(DICTIONARY_MAGIC))
            .and_then(|length| Some(u32::from_le_bytes(length.try_into().ok()?) as usize));
        let mut frames = Self {
            input,
            codec,
            gzip: None,
            zstd: spare.zstd,
            has_dictionary: dictionary_length.is_some(),
            output: spare.output,
            unread: 0..0,
            frame_offset: 0,
            in_frame: false,
        };
        if let Some(length) = dictionary_length {
            frames.load_dictionary(length)?;
        }
        if range.start > 0 || range.end < u64::MAX {
            frames.input.seek(range.start)?;
        }
        frames.input.set_limit(range.end);
        Ok(frames)
    }

    fn load_dictionary(&mut self, length: usize) -> Result<(), Fault> {
        const TOO_LARGE: Fault = Fault::Malformed("the zstd dictionary is over 32 MiB");
        if length > MAX_DICTIONARY {
            return Err(TOO_LARGE);
        }
        self.input.set_limit(u64::MAX);
        self.input.consume(DICTIONARY_HEADER);
        let mut dictionary = self.input.take(length)?;
        if dictionary.len() < length {
            return Err(Fault::Cut);
        }
        if dictionary.starts_with(ZSTD_MAGIC) {
            dictionary = zstd::bulk::decompress(&dictionary, MAX_DICTIONARY)
                .map_err(|error| Fault::Compression(error.to_string()))?;
        }
        let context = self.zstd.get_or_insert_with(DCtx::create);
        (context.reset(ResetDirective::SessionOnly))
            .and_then(|_| context.load_dictionary(&dictionary))
            .map(drop)
            .map_err(zstd_fault)
    }

    pub(crate) fn codec(&self) -> Codec {
        self.codec
    }

    pub(crate) fn unread(&self) -> &[u8] {
        &self.output[self.unread.clone()]
    }

    pub(crate) fn consume(&mut self, count: usize) {
        self.unread.start += count;
    }

    /// Takes `range` out of the unread bytes.
    pub(crate) fn remove(&mut self, range: Range<usize>) {
        let Range { start, end } = self.unread;
        (self.output).copy_within(start + range.end..end, start + range.start);
        self.unread.end -= range.len();
    }

    /// The offset in the file of the first unread byte, or of its frame.
    pub(crate) fn offset(&self) -> u64 {
        match self.codec {
            Codec::Plain => self.input.position() - self.unread.len() as u64,
            Codec::Gzip | Codec::Zstd => self.frame_offset,
        }
    }

    /// The offset in the file after the first `count` unread bytes, or after what they came from.
    pub(crate) fn offset_after(&self, count: usize) -> u64 {
        match self.codec {
            Codec::Plain => self.offset() + count as u64,
            Codec::Gzip | Codec::Zstd => self.input.position(),
        }
    }

    /// Decodes more of this frame. `false` means that it has ended and passed its checksum.
    pub(crate) fn fill(&mut self) -> Result<bool, Fault> {
        while self.in_frame {
            self.make_room();
            if self.decode()? > 0 {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Starts on the frame after one that has ended. `false` at the end of the file.
    pub(crate) fn next_frame(&mut self) -> Result<bool, Fault> {
        let offset = self.input.position();
        let start = self.input.peek(ZSTD_MAGIC.len())?;
        if start.is_empty() {
            return Ok(false);
        }
        self.frame_offset = offset;
        match self.codec {
            Codec::Plain => {}
            _ if start.len() < ZSTD_MAGIC.len() => return Err(Fault::Cut),
            Codec::Gzip if start.starts_with(GZIP_MAGIC) => {
                self.gzip.iter_mut().for_each(Members::restart)
            }
            Codec::Zstd if is_zstd_frame(start) => {
                let context = self.zstd.get_or_insert_with(DCtx::create);
                (context.reset(ResetDirective::SessionOnly)).map_err(zstd_fault)?;
            }
            _ => return Err(Fault::Compression("no frame starts here".into())),
        }
        self.in_frame = true;
        Ok(true)
    }

    /// Gives up this frame, and looks for the next thing that opens like one.
    pub(crate) fn abandon_frame(&mut self) -> Result<(), Fault> {
        (self.in_frame, self.unread) = (false, 0..0);
        let magic = match self.codec {
            Codec::Plain => return Ok(()),
            Codec::Gzip => GZIP_MAGIC,
            Codec::Zstd => ZSTD_MAGIC,
        };
        Ok(self.input.find_after(self.frame_offset, magic)?)
    }

    fn make_room(&mut self) {
        // Moving no more than was consumed keeps the total of all moves linear.
        if self.unread.start >= self.unread.len() {
            self.output.copy_within(self.unread.clone(), 0);
            self.unread = 0..self.unread.len();
        }
        if self.output.len() < self.unread.end + MIN_ROOM {
            self.output.resize(self.unread.end + 2 * MIN_ROOM, 0);
        }
    }

    /// One step of the decoder. Returns how many bytes it gave.
    fn decode(&mut self) -> Result<usize, Fault> {
        let room = &mut self.output[self.unread.end..];
        let (given, ended) = match self.codec {
            Codec::Plain => {
                let input = self.input.peek(1)?;
                let count = input.len().min(room.len());
                room[..count].copy_from_slice(&input[..count]);
                self.input.consume(count);
                (count, count == 0)
            }
            Codec::Gzip => {
                self.gzip.get_or_insert_with(Members::new).decode(&mut self.input, room)?
            }
            Codec::Zstd => {
                let context = self.zstd.get_or_insert_with(DCtx::create);
                let mut input = InBuffer::around(self.input.peek(1)?);
                let mut room = OutBuffer::around(room);
                let hint =
                    (context.decompress_stream(&mut room, &mut input)).map_err(zstd_fault)?;
                let (taken, given, ended) = (input.pos(), room.pos(), hint == 0);
                if (taken, given, ended) == (0, 0, false) {
                    return Err(Fault::Cut);
                }
                self.input.consume(taken);
                (given, ended)
            }
        };
        self.unread.end += given;
        self.in_frame = !ended;
        Ok(given)
    }
}

impl<R> Drop for Frames<R> {
    fn drop(&mut self) {
        if self.output.len() > MAX_SPARE {
            self.output = Vec::new();
        }
        let spare = Spare {
            input: self.input.take_buffer(),
            output: std::mem::take(&mut self.output),
            zstd: self.zstd.take().filter(|_| !self.has_dictionary),
        };
        // This fails only while the thread is ending, when nothing needs the spare.
        let _ = SPARE.try_with(|slot| slot.set(spare));
    }
}

fn zstd_fault(code: usize) -> Fault {
    Fault::Compression(zstd_safe::get_error_name(code).to_lowercase())
}
