//! How much of a site's text a record takes. Values are read whole first, and cut only for storage.

/// Entries in a list.
pub(crate) const MAX_ENTRIES: usize = 50;
/// Characters in a header value, a URL, a title or a list of rules.
const MAX_TEXT: usize = 1000;
/// Characters in a name or a token.
const MAX_WORD: usize = 100;
/// Bytes in a response's header values together, beside the first of each name.
pub(crate) const MAX_REPEATED_BYTES: usize = 32 << 10;
/// Ends a value that was cut.
pub(crate) const CUT: &str = "[cut]";

pub(crate) fn text(value: &str) -> String {
    cut(value, MAX_TEXT)
}

pub(crate) fn word(value: &str) -> String {
    cut(value, MAX_WORD)
}

fn cut(value: &str, characters: usize) -> String {
    match value.char_indices().nth(characters) {
        Some((at, _)) => format!("{}{CUT}", &value[..at]),
        None => value.to_owned(),
    }
}

/// Adds an entry to a list that has room, and says whether it had.
pub(crate) fn push<T>(list: &mut Vec<T>, entry: impl FnOnce() -> T) -> bool {
    let has_room = list.len() < MAX_ENTRIES;
    if has_room {
        list.push(entry());
    }
    has_room
}
