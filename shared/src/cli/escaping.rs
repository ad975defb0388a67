//! Keeps what a terminal would obey out of a stream of text.

use std::io::{self, Write};

use crate::base::text::steers_a_terminal;

/// Writes each such character as `\uXXXX`, but for line feeds and tabs. JSON has them only inside
/// its strings, where the escape means the same.
pub(super) struct Escaping<W> {
    out: W,
    /// The start of a character that the next write completes.
    unfinished: Vec<u8>,
}

impl<W: Write> Escaping<W> {
    pub(super) fn new(out: W) -> Self {
        Self { out, unfinished: Vec::new() }
    }

    fn write_text(&mut self, text: &str) -> io::Result<()> {
        let mut written = 0;
        let is_escaped = |&(_, c): &(usize, char)| steers_a_terminal(c) && c != '\n' && c != '\t';
        for (at, c) in text.char_indices().filter(is_escaped) {
            write!(self.out, "{}\\u{:04x}", &text[written..at], u32::from(c))?;
            written = at + c.len_utf8();
        }
        self.out.write_all(&text.as_bytes()[written..])
    }
}

impl<W: Write> Write for Escaping<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // Without an early exit, the compiler tests many bytes at once.
        let is_plain = |all, byte: &u8| all & matches!(byte, b' '..=b'~' | b'\n');
        if self.unfinished.is_empty() && bytes.iter().fold(true, is_plain) {
            return self.out.write(bytes);
        }
        let joined = [&std::mem::take(&mut self.unfinished), bytes].concat();
        let mut chunks = joined.utf8_chunks().peekable();
        while let Some(chunk) = chunks.next() {
            self.write_text(chunk.valid())?;
            match chunks.peek() {
                Some(_) => self.write_text("\u{fffd}")?,
                None => self.unfinished = chunk.invalid().to_vec(),
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn escaped(bytes: &[u8], piece: usize) -> String {
        let mut escaping = Escaping::new(Vec::new());
        bytes.chunks(piece).for_each(|piece| escaping.write_all(piece).unwrap());
        String::from_utf8(escaping.out).unwrap()
    }

    #[test]
    fn json_keeps_its_value_however_the_writes_are_cut() {
        let value = serde_json::json!({"\u{9b}2J": ["é\\\u{202e}\u{7f}\u{1b}😀"]});
        let json = serde_json::to_vec(&value).unwrap();
        for piece in 1..=json.len() {
            let shown = escaped(&json, piece);
            assert_eq!(shown, r#"{"\u009b2J":["é\\\u202e\u007f\u001b😀"]}"#);
            assert_eq!(serde_json::from_str::<serde_json::Value>(&shown).unwrap(), value);
        }
    }

    #[test]
    fn text_keeps_its_lines_and_tabs() {
        for piece in [1, 99] {
            assert_eq!(escaped(b"a\tb\r\x1b\x9b\n", piece), "a\tb\\u000d\\u001b\u{fffd}\n");
        }
    }
}
