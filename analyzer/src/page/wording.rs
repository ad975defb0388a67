//! Shares and their intervals in words.

use std::iter::repeat;

use serde::{Deserialize, Serialize};
use wmrw_shared::base::text::head;

/// A rate, as a template passes it on.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Rate {
    pub count: u64,
    pub of: u64,
    pub rate: Option<f64>,
    pub low: Option<f64>,
    pub high: Option<f64>,
}

impl Rate {
    /// The rate and the ends of its interval, if it is known.
    pub(super) fn known(self) -> Option<[f64; 3]> {
        Some([self.rate?, self.low?, self.high?])
    }
}

/// `24.1–41.0%`.
pub(crate) fn interval(low: f64, high: f64) -> String {
    if low == high {
        return "no sampling error".to_owned();
    }
    format!("{}–{}", percent(low).replace('%', ""), percent(high))
}

/// A difference of two shares in percentage points, with its sign. Only none reads `0`.
pub(crate) fn points(difference: f64) -> String {
    let sign = if difference < 0.0 { '−' } else { '+' };
    match difference.abs() * 100.0 {
        ..=0.0 => "0".to_owned(),
        ..0.005 => format!("{sign}<0.01"),
        small @ ..0.995 => format!("{sign}{small:.2}"),
        usual => format!("{sign}{usual:.1}"),
    }
}

/// A share as a percentage. Only none reads `0%` and only all reads `100%`.
pub(crate) fn percent(share: f64) -> String {
    match share * 100.0 {
        ..=0.0 => "0%".to_owned(),
        ..0.005 => "<0.01%".to_owned(),
        small @ ..0.995 => format!("{small:.2}%"),
        usual @ ..99.95 => format!("{usual:.1}%"),
        ..100.0 => ">99.9%".to_owned(),
        _ => "100%".to_owned(),
    }
}

/// `a`, `a and b`, `a, b and c`.
pub(crate) fn listed(items: &[impl AsRef<str>]) -> String {
    let items = Vec::from_iter(items.iter().map(AsRef::as_ref));
    match items.split_last() {
        Some((last, most @ [_, ..])) => format!("{} and {last}", most.join(", ")),
        _ => items.concat(),
    }
}

/// A sentence around `names`, if there are any. Of many it has the first three.
pub(crate) fn about(before: &str, names: &[impl AsRef<str>], after: &str) -> Option<String> {
    let mut names = Vec::from_iter(names.iter().map(|name| name.as_ref().to_owned()));
    if names.len() > 4 {
        let others = names.split_off(3).len();
        names.push(format!("{others} more"));
    }
    (!names.is_empty()).then(|| format!("{before} {}{after}", listed(&names)))
}

/// A user's text as a part of a file's name.
pub(crate) fn file_stem(text: &str) -> String {
    let stem = slug(&text.replace(|c: char| !c.is_ascii(), " "), "-");
    if stem.is_empty() { "x".to_owned() } else { head(&stem, 40).to_owned() }
}

/// Letters and digits in lower case, with `joint` for whatever stood between them.
pub(super) fn slug(text: &str, joint: &str) -> String {
    let text = text.replace('*', " star ").to_lowercase();
    Vec::from_iter(text.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty()))
        .join(joint)
}

/// Lines of about `room` characters. A word is broken only after a hyphen, and only if it is too long.
pub(super) fn wrapped(text: &str, room: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(' ') {
        let pieces = word.split_inclusive(|c| c == '-' && breadth(word) > room);
        for (piece, joint) in pieces.zip([" "].into_iter().chain(repeat(""))) {
            match lines.last_mut() {
                Some(line) if breadth(line) + breadth(piece) < room => line.extend([joint, piece]),
                _ => lines.push(piece.to_owned()),
            }
        }
    }
    lines
}

/// In letters of the mean width, roughly, whatever the font.
pub(super) fn breadth(text: &str) -> usize {
    let tenths = text.chars().map(|c| match c {
        'i' | 'j' | 'l' | 'I' | 'f' | 't' | 'r' | ' ' | '.' | ',' | '-' | '/' => 7,
        'm' | 'w' | 'M' | 'W' | '%' | '@' | '…' => 17,
        '\u{2e80}'.. => 19,
        _ if c.is_ascii_lowercase() => 11,
        _ => 12,
    });
    tenths.sum::<usize>().div_ceil(10)
}

/// At most `room` letters wide, with an ellipsis if it was wider.
pub(crate) fn shortened(text: &str, room: usize) -> String {
    if breadth(text) <= room {
        return text.to_owned();
    }
    let fits =
        text.char_indices().map(|(at, _)| &text[..at]).take_while(|it| breadth(it) + 2 <= room);
    format!("{}…", fits.last().unwrap_or_default())
}

#[test]
fn rounding_never_makes_some_into_none_or_all() {
    let shown = [0.0, 0.00001, 0.0042, 0.00999, 0.1234, 0.9999, 1.0].map(percent);
    assert_eq!(shown, ["0%", "<0.01%", "0.42%", "1.0%", "12.3%", ">99.9%", "100%"]);
    let shown = [0.0, 0.00001, -0.0042, 0.278].map(points);
    assert_eq!(shown, ["0", "+<0.01", "−0.42", "+27.8"]);
}
