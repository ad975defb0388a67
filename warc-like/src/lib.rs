//! A streaming WARC reader and writer.
//!
//! The writer makes WARC 1.1 with one compressed frame per record. The reader opens WARC 0.18 to
//! 1.1, plain, gzip or zstd, in bounded memory. It reports damage with the file and the offset,
//! and goes on at the next sound record.
//!
//! A [`Writer`] takes a [`NewRecord`] and its block. A [`Reader`] lends one [`Record`] at a time,
//! and [`http`] splits the message inside one. Beneath the reader, `input` buffers the file,
//! `frames` and `gzip` decompress it, and `fields` splits headers.
//!
//! ```
//! use std::io::Cursor;
//! use warc_like::{Codec, NewRecord, Reader, RecordId, Writer};
//!
//! let mut writer = Writer::new(Vec::new(), Codec::Zstd);
//! let record = NewRecord::new("resource", &RecordId::random(), "2026-10-01T12:00:00Z")
//!     .field("WARC-Target-URI", "https://example.com/hello.txt");
//! writer.write(&record, &[b"Hello"])?;
//!
//! let mut reader = Reader::new(Cursor::new(writer.into_inner()), "hello.warc.zst".as_ref())?;
//! let record = reader.next_record().expect("one record was written")?;
//! assert_eq!(record.target_uri(), Some("https://example.com/hello.txt"));
//! assert_eq!(record.block(), b"Hello");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_docs, missing_debug_implementations, unreachable_pub)]

mod codec;
mod digest;
mod error;
mod fields;
mod frames;
mod gzip;
pub mod http;
mod input;
mod reader;
mod record;
mod writer;

pub use codec::Codec;
pub use digest::Digest;
pub use error::{Error, Fault};
pub use reader::Reader;
pub use record::Record;
pub use writer::{NewRecord, RecordId, Writer};
