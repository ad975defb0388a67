//! Text for people to read. What a site sent stays text when it is shown.

use std::borrow::Cow;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// The encoding of a file that a user saved, unless a byte-order mark names another. Such a file
/// opens with ASCII, which gives UTF-16 away. Windows-1252 is what Excel saves.
pub(crate) fn saved_encoding(bytes: &[u8]) -> &'static Encoding {
    match bytes {
        [0, 1..=127, ..] => UTF_16BE,
        [1..=127, 0, ..] => UTF_16LE,
        _ if str::from_utf8(bytes).is_ok() => UTF_8,
        _ => WINDOWS_1252,
    }
}

/// `text` on one line, with everything that a terminal would obey written as an escape.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(steers_a_terminal) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if steers_a_terminal(c) {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    Cow::Owned(shown)
}

/// Controls, line and paragraph separators, and the marks that reorder text.
pub(crate) fn steers_a_terminal(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The start of `text`, at most `max_bytes` long and ending on a character boundary.
pub fn head(text: &str, max_bytes: usize) -> &str {
    &text[..text.floor_char_boundary(max_bytes)]
}

/// A count with its noun: `1 site`, `12,000 sites`.
pub fn counted(count: u64, noun: &str) -> String {
    let plural = if count == 1 { "" } else { "s" };
    format!("{} {noun}{plural}", thousands(count))
}

/// A number with commas between its thousands.
pub fn thousands(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", thousands(number / 1000), number % 1000),
    }
}

/// `path` as it is typed in a shell, for a command that a message suggests.
pub fn shell_word(path: &Path) -> String {
    let text = path.to_string_lossy();
    // Or it would be taken for a flag.
    let lead = if text.starts_with('-') { "./" } else { "" };
    if !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "/._-+".contains(c)) {
        return format!("{lead}{text}");
    }
    format!("{lead}'{}'", text.replace('\'', r"'\''"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_what_a_terminal_obeys() {
        assert_eq!(printable("a\x1b[2J\n\u{202e}é"), "a\\u{1b}[2J\\n\\u{202e}é");
    }

    #[test]
    fn cuts_between_characters() {
        assert_eq!((head("aé", 2), head("aé", 9)), ("a", "aé"));
    }

    #[test]
    fn paths_can_be_pasted_into_a_shell() {
        let words = ["data/2026-é", "my data", "it's", "$HOME", "-x", ""];
        let typed = ["data/2026-é", "'my data'", r"'it'\''s'", "'$HOME'", "./-x", "''"];
        assert_eq!(words.map(|word| shell_word(Path::new(word))), typed);
    }

    #[test]
    fn counts_read_well() {
        assert_eq!(counted(1, "site"), "1 site");
        assert_eq!(counted(1_002_030, "site"), "1,002,030 sites");
    }
}
