//! Remembers the certificate signatures that have verified.
//!
//! A few intermediates stand behind most of the web, and checking one costs as much as the rest of
//! a handshake. Only the arithmetic is spared: names, dates and the path are checked every time.

use std::collections::HashSet;
use std::sync::Mutex;

use rustls::crypto::WebPkiSupportedAlgorithms;
use rustls::pki_types::{AlgorithmIdentifier, InvalidSignature, SignatureVerificationAlgorithm};
use wmrw_shared::base::hash::sha256;

use crate::locked;

/// Every site adds its own certificate, so the memory starts afresh at this size.
const MOST_REMEMBERED: usize = 8192;

/// `algorithms` with a memory for certificates, and none for handshakes. rustls wants it to live as
/// long as the process.
pub(super) fn remembering(algorithms: WebPkiSupportedAlgorithms) -> WebPkiSupportedAlgorithms {
    let all =
        algorithms.all.iter().map(|&inner| &*Box::leak(Box::new(Remembering::new(inner))) as _);
    WebPkiSupportedAlgorithms { all: all.collect::<Vec<_>>().leak(), ..algorithms }
}

#[derive(Debug)]
struct Remembering<'a> {
    inner: &'a dyn SignatureVerificationAlgorithm,
    /// The hashes of the key, the message and the signature.
    verified: Mutex<HashSet<[[u8; 32]; 3]>>,
}

impl<'a> Remembering<'a> {
    fn new(inner: &'a dyn SignatureVerificationAlgorithm) -> Self {
        Self { inner, verified: Mutex::default() }
    }
}

impl SignatureVerificationAlgorithm for Remembering<'_> {
    fn verify_signature(
        &self,
        public_key: &[u8],
        message: &[u8],
        signature: &[u8],
    ) -> Result<(), InvalidSignature> {
        let claim = [public_key, message, signature].map(sha256);
        if locked(&self.verified).contains(&claim) {
            return Ok(());
        }
        self.inner.verify_signature(public_key, message, signature)?;
        let mut verified = locked(&self.verified);
        if verified.len() == MOST_REMEMBERED {
            verified.clear();
        }
        verified.insert(claim);
        Ok(())
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        self.inner.public_key_alg_id()
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        self.inner.signature_alg_id()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use rustls::pki_types::alg_id;

    use super::*;

    /// A signature is good if it is the key followed by the message.
    #[derive(Debug, Default)]
    struct Counting(AtomicUsize);

    impl SignatureVerificationAlgorithm for Counting {
        fn verify_signature(
            &self,
            key: &[u8],
            message: &[u8],
            signature: &[u8],
        ) -> Result<(), InvalidSignature> {
            self.0.fetch_add(1, Ordering::Relaxed);
            (signature == [key, message].concat()).then_some(()).ok_or(InvalidSignature)
        }

        fn public_key_alg_id(&self) -> AlgorithmIdentifier {
            alg_id::ED25519
        }

        fn signature_alg_id(&self) -> AlgorithmIdentifier {
            alg_id::ED25519
        }
    }

    #[test]
    fn only_the_very_signature_that_verified_is_not_checked_again() {
        let inner = Counting::default();
        let remembering = Remembering::new(&inner);
        let verifies = |[key, message, signature]: [&str; 3]| {
            let [key, message, signature] = [key, message, signature].map(str::as_bytes);
            remembering.verify_signature(key, message, signature).is_ok()
        };
        for _ in 0..2 {
            assert!(verifies(["k", "m", "km"]));
            for forged in [["x", "m", "km"], ["k", "x", "km"], ["k", "m", "xx"], ["k", "mk", "m"]] {
                assert!(!verifies(forged), "{forged:?}");
            }
        }
        assert_eq!(inner.0.load(Ordering::Relaxed), 1 + 2 * 4);
    }

    #[test]
    fn the_memory_is_bounded() {
        let inner = Counting::default();
        let remembering = Remembering::new(&inner);
        for message in (0..=MOST_REMEMBERED).map(usize::to_le_bytes) {
            assert!(remembering.verify_signature(b"", &message, &message).is_ok());
        }
        assert_eq!(locked(&remembering.verified).len(), 1);
    }
}
