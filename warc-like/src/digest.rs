//! The digests in `WARC-Block-Digest` and `WARC-Payload-Digest`.

use std::fmt;

use data_encoding::{BASE32_NOPAD, HEXLOWER, HEXLOWER_PERMISSIVE};
use sha1::{Digest as _, Sha1};
use sha2::Sha256;

/// A digest with its algorithm. It is written as `sha256:` and hex digits, the one form that all
/// common readers verify.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Digest {
    /// SHA-1, which most other writers use.
    Sha1([u8; 20]),
    /// SHA-256.
    Sha256([u8; 32]),
}

impl Digest {
    /// The SHA-256 of `parts`, one after the other.
    pub fn sha256(parts: &[&[u8]]) -> Self {
        Self::Sha256(parts.iter().fold(Sha256::new(), Sha256::chain_update).finalize().into())
    }

    /// Reads `algorithm:value`, in hex or base32. `None` if it is neither SHA-1 nor SHA-256.
    pub fn parse(field: &str) -> Option<Self> {
        let (algorithm, value) = field.split_once(':')?;
        match algorithm.to_ascii_lowercase().as_str() {
            "sha1" | "sha-1" => decode(value).map(Self::Sha1),
            "sha256" | "sha-256" => decode(value).map(Self::Sha256),
            _ => None,
        }
    }

    /// Whether this is the digest of `bytes`.
    pub fn matches(&self, bytes: &[u8]) -> bool {
        match self {
            Self::Sha1(digest) => Sha1::digest(bytes)[..] == digest[..],
            Self::Sha256(_) => *self == Self::sha256(&[bytes]),
        }
    }
}

fn decode<const N: usize>(value: &str) -> Option<[u8; N]> {
    let bytes = if value.len() == 2 * N {
        HEXLOWER_PERMISSIVE.decode(value.as_bytes())
    } else {
        BASE32_NOPAD.decode(value.trim_end_matches('=').to_ascii_uppercase().as_bytes())
    };
    bytes.ok()?.try_into().ok()
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sha1(bytes) => write!(f, "sha1:{}", HEXLOWER.encode_display(bytes)),
            Self::Sha256(bytes) => write!(f, "sha256:{}", HEXLOWER.encode_display(bytes)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_hex_and_base32() {
        for field in [
            "sha1:3I42H3S6NNFQ2MSVX7XZKYAYSCX5QBYJ",
            "SHA-1:da39a3ee5e6b4b0d3255bfef95601890afd80709",
            "sha256:4OYMIQUY7QOBJGX36TEJS35ZEQT24QPEMSNZGTFESWMRW6CSXBKQ====",
            "sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855",
        ] {
            let digest = Digest::parse(field).unwrap();
            assert!(digest.matches(b"") && !digest.matches(b"x"), "{field}");
            assert_eq!(Digest::parse(&digest.to_string()), Some(digest));
        }
        assert_eq!(Digest::parse("md5:d41d8cd98f00b204e9800998ecf8427e"), None);
    }
}
