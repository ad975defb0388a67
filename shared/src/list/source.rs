//! From a file as it was saved or downloaded to numbered lines of text.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE, WINDOWS_1252};

use super::Fault;

/// The most that a file may unpack to. Ten million rows of the widest ranking stay below it.
const MAX_BYTES: u64 = 1 << 30;
pub(super) const MAX_LINE_BYTES: usize = 1 << 16;

const SAVE_AS_CSV: &str = "this is a spreadsheet or document, not a text file; save it as CSV";

/// One line, without its ending.
#[derive(Clone, Debug)]
pub(crate) struct Line {
    pub number: u64,
    pub text: String,
    /// The line was not UTF-8, and was read as Windows-1252, which is what Excel saves.
    pub guessed_encoding: bool,
}

/// The lines of a file. They may end in LF, CRLF or CR.
pub(super) struct Lines {
    input: Box<dyn BufRead>,
    number: u64,
    after_cr: bool,
}

impl Lines {
    pub(super) fn open(path: &Path) -> Result<Self, Fault> {
        Self::new(Box::new(BufReader::new(File::open(path)?)))
    }

    pub(super) fn new(input: Box<dyn BufRead>) -> Result<Self, Fault> {
        Ok(Self { input: as_utf8(unpacked(input)?)?, number: 0, after_cr: false })
    }

    pub(super) fn next(&mut self) -> Result<Option<Line>, Fault> {
        self.number += 1;
        let number = self.number;
        let Some(bytes) = self.next_bytes().map_err(|error| Fault::at(number, error))? else {
            return Ok(None);
        };
        if bytes.contains(&0) {
            return Err(Fault::at(
                number,
                "this is binary data, not text; save the file as CSV in UTF-8",
            ));
        }
        let (text, guessed_encoding) = match String::from_utf8(bytes) {
            Ok(text) => (text, false),
            Err(error) => {
                (WINDOWS_1252.decode_without_bom_handling(error.as_bytes()).0.into_owned(), true)
            }
        };
        Ok(Some(Line { number, text, guessed_encoding }))
    }

    fn next_bytes(&mut self) -> Result<Option<Vec<u8>>, String> {
        let mut line = Vec::new();
        loop {
            let buffer = self
                .input
                .fill_buf()
                .map_err(|error| format!("the file is damaged or cut short ({error})"))?;
            if buffer.is_empty() {
                return Ok((!line.is_empty()).then_some(line));
            }
            if std::mem::take(&mut self.after_cr) && buffer[0] == b'\n' {
                self.input.consume(1);
                continue;
            }
            let end = memchr::memchr2(b'\n', b'\r', buffer);
            let taken = end.unwrap_or(buffer.len());
            if line.len() + taken > MAX_LINE_BYTES {
                return Err(
                    "the line is longer than 64 KiB; put one domain on each line".to_owned()
                );
            }
            line.extend_from_slice(&buffer[..taken]);
            self.after_cr = buffer.get(taken) == Some(&b'\r');
            self.input.consume(taken + usize::from(end.is_some()));
            if end.is_some() {
                return Ok(Some(line));
            }
        }
    }
}

/// Looks inside gzip, zstd and zip, by the content and not by the file's name.
fn unpacked(mut input: Box<dyn BufRead>) -> Result<Box<dyn BufRead>, Fault> {
    Ok(match input.fill_buf()? {
        [0x1f, 0x8b, ..] => Box::new(BufReader::new(flate2::bufread::MultiGzDecoder::new(input))),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => {
            Box::new(BufReader::new(zstd::Decoder::with_buffer(input)?))
        }
        [b'P', b'K', 3 | 5, ..] => Box::new(Cursor::new(unzipped(read_whole(input)?)?)),
        [0xd0, 0xcf, 0x11, 0xe0, ..] => return Err(Fault::whole(SAVE_AS_CSV)),
        _ => input,
    })
}

fn unzipped(bytes: Vec<u8>) -> Result<Vec<u8>, Fault> {
    let damaged = |error| {
        Fault::whole(format!(
            "the zip file cannot be opened ({error}); unpack it or download it again"
        ))
    };
    let mut zip = zip::ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    let mut names: Vec<String> = zip
        .file_names()
        .map(|name| name.map(String::from))
        .collect::<Result<_, _>>()
        .map_err(damaged)?;
    if names.iter().any(|name| name == "[Content_Types].xml" || name == "mimetype") {
        return Err(Fault::whole(SAVE_AS_CSV));
    }
    // Folders, and the hidden files that macOS adds.
    names.retain(|name| {
        !name.rsplit('/').next().is_some_and(|base| base.is_empty() || base.starts_with('.'))
    });
    let [name] = names.as_slice() else {
        return Err(Fault::whole(format!(
            "the zip file holds {} files; unpack it and name the one list",
            names.len()
        )));
    };
    Ok(read_whole(zip.by_name(name).map_err(damaged)?)?)
}

/// Drops a byte-order mark and converts UTF-16, which is also known by its zero bytes.
fn as_utf8(mut input: Box<dyn BufRead>) -> Result<Box<dyn BufRead>, Fault> {
    let start = input.fill_buf()?;
    let (encoding, mark) = match (Encoding::for_bom(start), start) {
        (Some(marked), _) => marked,
        (None, [1..=255, 0, _, 0, ..]) => (UTF_16LE, 0),
        (None, [0, 1..=255, 0, ..]) => (UTF_16BE, 0),
        (None, _) => return Ok(input),
    };
    input.consume(mark);
    if encoding == encoding_rs::UTF_8 {
        return Ok(input);
    }
    let text = encoding.decode_without_bom_handling(&read_whole(input)?).0.into_owned();
    Ok(Box::new(Cursor::new(text.into_bytes())))
}

fn read_whole(input: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if input.take(MAX_BYTES).read_to_end(&mut bytes)? as u64 == MAX_BYTES {
        return Err(io::Error::other("it holds more than 1 GiB; unpack it, and save it as UTF-8"));
    }
    Ok(bytes)
}
