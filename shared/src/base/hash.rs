//! SHA-256, as records and manifests spell it.

use std::io::{self, BufReader, Read, Write};

use data_encoding::HEXLOWER;
use sha2::{Digest, Sha256};

/// The SHA-256 of `bytes`.
pub fn sha256(bytes: &[u8]) -> [u8; 32] {
    Sha256::digest(bytes).into()
}

/// The SHA-256 of `bytes` in lower-case hex.
pub fn sha256_hex(bytes: &[u8]) -> String {
    HEXLOWER.encode(&sha256(bytes))
}

/// The SHA-256 of all that `source` gives, in lower-case hex.
pub fn sha256_hex_of(source: impl Read) -> io::Result<String> {
    let mut sink = Hashing::new(io::sink());
    io::copy(&mut BufReader::with_capacity(64 << 10, source), &mut sink)?;
    Ok(sink.sha256_hex())
}

/// Whether `text` is a SHA-256 in hex.
pub fn is_sha256(text: &str) -> bool {
    text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Counts and hashes what is written through it.
pub struct Hashing<W> {
    /// Where the bytes go.
    pub inner: W,
    /// How many have gone there.
    pub bytes: u64,
    hasher: Sha256,
}

impl<W> Hashing<W> {
    /// Starts at no bytes.
    pub fn new(inner: W) -> Self {
        Self { inner, bytes: 0, hasher: Sha256::new() }
    }

    /// The SHA-256 of the bytes so far, in lower-case hex.
    pub fn sha256_hex(&self) -> String {
        HEXLOWER.encode(&self.hasher.clone().finalize())
    }
}

impl<W: Write> Write for Hashing<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = self.inner.write(bytes)?;
        self.hasher.update(&bytes[..count]);
        self.bytes += count as u64;
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}
