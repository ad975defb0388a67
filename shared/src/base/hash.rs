//! SHA-256, as records and manifests spell it.

use std::io::{self, BufRead, BufReader, Read};

use ring::digest::{Context, SHA256, digest};

/// The SHA-256 of `bytes`.
pub fn sha256(bytes: &[u8]) -> [u8; 32] {
    // On processors without SHA instructions, ring is much faster than sha2.
    digest(&SHA256, bytes).as_ref().try_into().expect("SHA-256 has 32 bytes")
}

/// The SHA-256 of `bytes` in lower-case hex.
pub fn sha256_hex(bytes: &[u8]) -> String {
    data_encoding::HEXLOWER.encode(&sha256(bytes))
}

/// The SHA-256 of all that `source` gives, in lower-case hex.
pub fn sha256_hex_of(source: impl Read) -> io::Result<String> {
    let (mut source, mut hasher) =
        (BufReader::with_capacity(64 << 10, source), Context::new(&SHA256));
    while let piece @ [_, ..] = source.fill_buf()? {
        hasher.update(piece);
        let length = piece.len();
        source.consume(length);
    }
    Ok(data_encoding::HEXLOWER.encode(hasher.finish().as_ref()))
}

/// Whether `text` is a SHA-256 in hex.
pub fn is_sha256(text: &str) -> bool {
    text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
