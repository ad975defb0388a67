//! How much of a site's text the checks take.

use wmrw_shared::base::text::head;

/// The most items of any list in `Checks`.
pub(super) const MAX_ITEMS: usize = 40;
const MAX_TEXT_BYTES: usize = 256;

/// A site's text, cut to fit a record.
pub(super) fn kept(text: &str) -> String {
    head(text, MAX_TEXT_BYTES).to_owned()
}

/// Adds a site's text to a list, unless it is there or the list is full.
pub(super) fn keep(list: &mut Vec<String>, text: &str) {
    let text = head(text, MAX_TEXT_BYTES);
    if list.len() < MAX_ITEMS && !list.iter().any(|item| item == text) {
        list.push(text.to_owned());
    }
}

/// The distinct texts, in order, as many as fit a record.
pub(super) fn distinct(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<String> {
    let mut list = Vec::new();
    texts.into_iter().for_each(|text| keep(&mut list, text.as_ref()));
    list
}
