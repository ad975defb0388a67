//! Which of a site's files its record holds whole. The archive has them all.

use std::cell::{Cell, RefCell};

use super::bodies::Hashed;

/// A file that takes no more of the record than this is always whole.
const SMALL_BYTES: usize = 32 << 10;
/// What a record's larger files may take together, beside robots.txt: a few at the cap.
const LARGE_BYTES: usize = 4 << 20;

/// What a file is to its record.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Worth {
    /// A valid robots.txt, which readers of the record parse again.
    Rules,
    /// The file that was asked for.
    Present,
    /// Any other 2xx body that is not HTML.
    Other,
}

/// The large files of one record so far.
#[derive(Default)]
pub(super) struct Saving {
    taken: Cell<usize>,
    hashes: RefCell<Vec<String>>,
}

impl Saving {
    /// Whether the record has room for this file, which then counts as saved.
    pub(super) fn admits(&self, file: &Hashed, worth: Worth) -> bool {
        let size = stored_size(file);
        if size <= SMALL_BYTES {
            return true;
        }
        let is_binary = || file.body.bytes.contains(&0);
        let repeats = || self.hashes.borrow().contains(&file.sha256);
        if worth != Worth::Rules {
            let taken = self.taken.get() + size;
            if taken > LARGE_BYTES || (worth == Worth::Other && (is_binary() || repeats())) {
                return false;
            }
            self.taken.set(taken);
        }
        self.hashes.borrow_mut().push(file.sha256.clone());
        true
    }
}

/// Whether a whole file is saved as text. Control characters would take six times their bytes.
pub(super) fn is_saved_as_text(file: &Hashed) -> bool {
    let bytes = &file.body.bytes;
    file.utf8 && escaped_size(bytes) <= SMALL_BYTES.max(2 * bytes.len())
}

fn stored_size(file: &Hashed) -> usize {
    let bytes = &file.body.bytes;
    if is_saved_as_text(file) { escaped_size(bytes) } else { bytes.len().div_ceil(3) * 4 }
}

/// The length of a text as a JSON string.
fn escaped_size(text: &[u8]) -> usize {
    let size = |byte: &u8| match byte {
        b'"' | b'\\' | b'\n' | b'\r' | b'\t' | 0x08 | 0x0c => 2,
        ..b' ' => 6,
        _ => 1,
    };
    text.iter().map(size).sum()
}
