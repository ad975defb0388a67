//! From a file as it was saved or downloaded to numbered lines of text.

use std::fs::File;
use std::io::{BufRead, BufReader, Cursor, Read};
use std::path::Path;

use encoding_rs::UTF_8;
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::Fault;
use crate::base::limit;
use crate::base::text::{saved_encoding, thousands};

/// The most that a file may hold once it is unpacked.
#[derive(Clone, Copy)]
pub(crate) struct Limit {
    bytes: limit::Limit,
    lines: u64,
}

impl Limit {
    pub(super) const LIST: Self = Self { bytes: limit::LIST, lines: 20_000_000 };
    pub(crate) const COVARIATES: Self = Self { bytes: limit::COVARIATES, lines: 5_000_000 };
    pub(crate) const OPT_OUTS: Self = Self { bytes: limit::OPT_OUTS, lines: 1_000_000 };

    fn check(self, bytes: u64, lines: u64) -> Result<(), Fault> {
        self.bytes.admit(bytes)?;
        match lines <= self.lines {
            true => Ok(()),
            false => Err(Fault::whole(format!(
                "it is over {} lines, the limit; shorten it",
                thousands(self.lines)
            ))),
        }
    }

    /// Refuses a file that is too large before any of it is kept. Damage is left to the reader.
    fn check_ahead(self, mut input: impl BufRead) -> Result<Size, Fault> {
        let (mut bytes, mut feeds, mut returns) = (0, 0, 0);
        while let Ok(buffer @ [_, ..]) = input.fill_buf() {
            let length = buffer.len();
            feeds += memchr::memchr_iter(b'\n', buffer).count() as u64;
            returns += memchr::memchr_iter(b'\r', buffer).count() as u64;
            bytes += length as u64;
            self.check(bytes, feeds.max(returns))?;
            input.consume(length);
        }
        Ok(Size { bytes, lines: feeds.max(returns) })
    }
}

/// Of a file once it is unpacked. That of a pipe is not known, and is zero.
#[derive(Clone, Copy, Default)]
pub(super) struct Size {
    pub bytes: u64,
    pub lines: u64,
}

pub(super) const MAX_LINE_BYTES: usize = 1 << 16;

const SAVE_AS_CSV: &str = "this is a spreadsheet or document, not a text file; save it as CSV";

/// One line of a list, without its ending and not yet split into cells.
#[derive(Clone, Debug)]
pub(crate) struct RawRow {
    pub number: u64,
    pub text: String,
    /// The line was not UTF-8, and was read as Windows-1252, which is what Excel saves.
    pub guessed_encoding: bool,
}

/// The lines of a file. They may end in LF, CRLF or CR.
pub(super) struct RawRows {
    input: Box<dyn BufRead>,
    limit: Limit,
    number: u64,
    bytes: u64,
    after_cr: bool,
    pub size: Size,
}

impl RawRows {
    pub(super) fn open(path: &Path, limit: Limit) -> Result<Self, Fault> {
        let open = || File::open(path).map(|file| Box::new(BufReader::new(file)));
        // A pipe can be read only once, and is measured as it is read.
        let mut size = Size::default();
        if path.is_file() {
            limit.check(path.metadata()?.len(), 0)?;
            size = limit.check_ahead(unpacked(open()?, limit)?)?;
        }
        Ok(Self { size, ..Self::new(open()?, limit)? })
    }

    pub(super) fn new(input: Box<dyn BufRead>, limit: Limit) -> Result<Self, Fault> {
        let mut input = unpacked(input, limit)?;
        // UTF-16 must be converted before its lines can be told.
        let wide = Some(saved_encoding(input.fill_buf()?)).filter(|it| !it.is_ascii_compatible());
        let mut decoder = DecodeReaderBytesBuilder::new();
        decoder.encoding(wide).utf8_passthru(true).strip_bom(true);
        let input = Box::new(BufReader::new(decoder.build(input)));
        Ok(Self { input, limit, number: 0, bytes: 0, after_cr: false, size: Size::default() })
    }

    pub(super) fn next(&mut self) -> Result<Option<RawRow>, Fault> {
        self.number += 1;
        let number = self.number;
        let Some(bytes) = self.next_bytes().map_err(|error| Fault::at(number, error))? else {
            return Ok(None);
        };
        self.bytes += bytes.len() as u64;
        self.limit.check(self.bytes, number)?;
        if bytes.contains(&0) {
            return Err(Fault::at(
                number,
                "this is binary data, not text; save the file as CSV in UTF-8",
            ));
        }
        let (text, encoding, _) = saved_encoding(&bytes).decode(&bytes);
        Ok(Some(RawRow { number, text: text.into(), guessed_encoding: encoding != UTF_8 }))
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
fn unpacked(mut input: Box<dyn BufRead>, limit: Limit) -> Result<Box<dyn BufRead>, Fault> {
    Ok(match input.fill_buf()? {
        [0x1f, 0x8b, ..] => Box::new(BufReader::new(flate2::bufread::MultiGzDecoder::new(input))),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => {
            Box::new(BufReader::new(zstd::Decoder::with_buffer(input)?))
        }
        [b'P', b'K', 3 | 5, ..] => {
            Box::new(Cursor::new(unzipped(limit.bytes.read_all(input)?, limit)?))
        }
        [0xd0, 0xcf, 0x11, 0xe0, ..] => return Err(Fault::whole(SAVE_AS_CSV)),
        _ => input,
    })
}

fn unzipped(bytes: Vec<u8>, limit: Limit) -> Result<Vec<u8>, Fault> {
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
    let file = zip.by_name(name).map_err(damaged)?;
    let size = file.size();
    limit.check(size, 0)?;
    // One byte more lets the checksum be compared.
    Ok(limit.bytes.read_all(file.take(size + 1))?)
}
