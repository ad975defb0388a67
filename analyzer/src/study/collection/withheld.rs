//! Keeps the names of excluded sites out of what other sites said.
//!
//! A site may redirect to one that opted out, link its licence there, or name it in its title.

use std::borrow::Cow;
use std::collections::HashMap;

use indexmap::IndexSet;
use percent_encoding::percent_decode_str;
use wmrw_shared::base::text::head;
use wmrw_shared::input::domain;
use wmrw_shared::input::frame::SamplingFrame;
use wmrw_shared::input::opt_out::OptOuts;
use wmrw_shared::input::site::Site;

/// What is published in place of such a text.
const WITHHELD: &str = "[withheld]";
/// In bytes, with a dot at its end. The bound keeps the time for a long word linear.
const LONGEST_NAME: usize = 254;
/// A URL within a URL is percent-encoded again. One that is nested deeper is withheld unread.
const MOST_ENCODINGS: usize = 8;

/// `text`, unless it names an excluded site or one of its hosts.
pub(crate) fn publishable<'a>(text: &'a str, excluded: &OptOuts) -> &'a str {
    if excluded.is_empty() {
        return text;
    }
    let mut layer = Cow::Borrowed(text);
    for _ in 0..MOST_ENCODINGS {
        if has_a_name(&layer, excluded) {
            break;
        }
        match percent_decode_str(&layer).decode_utf8_lossy() {
            Cow::Owned(decoded) => layer = Cow::Owned(decoded),
            Cow::Borrowed(_) => return text,
        }
    }
    WITHHELD
}

/// Does so to the user's words in a design. A stratum whose name is withheld gets its number.
pub(super) fn withhold_in_design(
    mut frame: Option<&mut SamplingFrame>,
    sample: &mut [Site],
    excluded: &OptOuts,
) {
    if excluded.is_empty() {
        return;
    }
    let framed = frame.iter().flat_map(|frame| &frame.strata).map(|stratum| &stratum.id);
    let ids: IndexSet<_> = framed.chain(sample.iter().flat_map(|site| &site.stratum)).collect();
    let withheld = ids.into_iter().zip(1..).filter(|(id, _)| publishable(id, excluded) != *id);
    let renamed: HashMap<_, _> =
        withheld.map(|(id, nth)| (id.clone(), format!("{WITHHELD} {nth}"))).collect();
    let framed =
        frame.iter_mut().flat_map(|frame| &mut frame.strata).map(|stratum| &mut stratum.id);
    for id in framed.chain(sample.iter_mut().flat_map(|site| &mut site.stratum)) {
        if let Some(new) = renamed.get(id) {
            id.clone_from(new);
        }
    }
    if let Some(SamplingFrame { list, seed, strata, .. }) = frame {
        let values = strata.iter_mut().flat_map(|stratum| &mut stratum.value);
        for text in values.chain([&mut list.name, seed]) {
            *text = publishable(text, excluded).to_owned();
        }
    }
}

fn has_a_name(text: &str, excluded: &OptOuts) -> bool {
    // Scripts without spaces run into a Latin name, and a name may be written in Unicode.
    let in_ascii = |c: char| !(c.is_ascii_alphanumeric() || matches!(c, '.' | '-'));
    let in_unicode = |c: char| !(c.is_alphanumeric() || matches!(c, '.' | '-'));
    // A hyphen may be part of a name or stand before one, as in `rsl-shop.example.xml`.
    let has_one = |word: &str| {
        let mut tails = word.match_indices('-').map(|(at, _)| head(&word[at + 1..], LONGEST_NAME));
        names(word, excluded) || tails.any(|tail| names(tail, excluded))
    };
    text.split(in_ascii).any(has_one) || (!text.is_ascii() && text.split(in_unicode).any(has_one))
}

/// Whether a word is a covered name, or starts with one, as `shop.example.cdn.test` does.
fn names(word: &str, excluded: &OptOuts) -> bool {
    if !word.contains('.') {
        return false;
    }
    let word = domain::normalise(word.trim_matches(['.', '-']));
    let ends = word.match_indices(['.', '-']).map(|(at, _)| at).chain([word.len()]);
    ends.into_iter().any(|end| {
        excluded.covers(&word[word.ceil_char_boundary(end.saturating_sub(LONGEST_NAME))..end])
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_that_names_an_excluded_site_is_withheld() {
        let mut excluded = OptOuts::default();
        excluded.extend(["shy.test".to_owned(), "xn--bcher-kva.test".to_owned()]);
        for text in [
            "https://cdn.shy.test/robots.txt",
            "Moved to Shy.Test.",
            "https://a.test/?to=https%3A%2F%2Fshy.test%2F",
            "https://shy.test.cdn.example/",
            "欢迎shy.test的",
            "Bücher.test | Shop",
            "Partner-shy.test",
            "Partner-Bücher.test",
            "https://cdn.test/rsl-shy.test.xml",
            "https://a.test/l?next=%252F%252Fshy.test",
            "https://a.test/l?next=%25252Fshy%25252Etest",
        ] {
            assert_eq!(publishable(text, &excluded), WITHHELD, "{text}");
        }
        for text in ["https://bushy.test/", "shy.tests", "shy test", "a-bushy.test/%2520%"] {
            assert_eq!(publishable(text, &excluded), text);
        }
    }
}
