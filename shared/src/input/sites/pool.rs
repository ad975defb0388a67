//! Texts and numbers, each behind a handle of four bytes.

use std::collections::HashMap;

/// No UTF-8 holds it.
const END: u8 = 0xff;
/// A column with more values than this hardly repeats them.
const MAX_LABELS: usize = 4096;
/// A number from here on is a place among the large ones.
const LARGE: u32 = 1 << 31;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Text(u32);

impl Text {
    pub(super) const EMPTY: Self = Self(u32::MAX);

    pub(super) fn without_first(self, bytes: usize) -> Self {
        Self(self.0 + bytes as u32)
    }
}

#[derive(Debug, Default)]
pub(super) struct Texts {
    bytes: Vec<u8>,
    labels: HashMap<Box<str>, Text>,
}

impl Texts {
    pub(super) fn add(&mut self, text: &str) -> Text {
        if text.is_empty() {
            return Text::EMPTY;
        }
        let start = self.bytes.len();
        self.bytes.extend_from_slice(text.as_bytes());
        self.bytes.push(END);
        assert!(self.bytes.len() < u32::MAX as usize, "the limit of a list is far below this");
        Text(start as u32)
    }

    /// For a text that many rows have.
    pub(super) fn add_label(&mut self, label: Option<&str>) -> Text {
        let Some(label) = label else { return Text::EMPTY };
        if let Some(&known) = self.labels.get(label) {
            return known;
        }
        let text = self.add(label);
        if self.labels.len() < MAX_LABELS {
            self.labels.insert(label.into(), text);
        }
        text
    }

    pub(super) fn get(&self, text: Text) -> &str {
        let Some(rest) = self.bytes.get(text.0 as usize..) else { return "" };
        let end = memchr::memchr(END, rest).expect("each text has its end");
        str::from_utf8(&rest[..end]).expect("it was added as text")
    }

    pub(super) fn label(&self, text: Text) -> Option<&str> {
        (text != Text::EMPTY).then(|| self.get(text))
    }

    pub(super) fn bytes(&self) -> usize {
        self.bytes.len()
    }

    pub(super) fn reserve(&mut self, bytes: usize) {
        let _ = self.bytes.try_reserve_exact(bytes);
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Number(u32);

impl Number {
    pub(super) const NONE: Self = Self(u32::MAX);
}

#[derive(Debug, Default)]
pub(super) struct Numbers {
    large: Vec<u64>,
}

impl Numbers {
    pub(super) fn add(&mut self, number: u64) -> Number {
        if number < LARGE.into() {
            return Number(number as u32);
        }
        self.large.push(number);
        Number(LARGE + self.large.len() as u32 - 1)
    }

    pub(super) fn get(&self, number: Number) -> Option<u64> {
        match number.0.checked_sub(LARGE) {
            None => Some(number.0.into()),
            Some(place) => self.large.get(place as usize).copied(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_of_any_size_come_back() {
        let mut numbers = Numbers::default();
        let all = [0, u64::from(LARGE) - 1, LARGE.into(), u32::MAX.into(), u64::MAX];
        assert_eq!(all.map(|it| numbers.add(it)).map(|it| numbers.get(it)), all.map(Some));
        assert_eq!(numbers.get(Number::NONE), None);
    }

    #[test]
    fn a_label_is_held_once_and_any_number_of_them_come_back() {
        let mut texts = Texts::default();
        assert_eq!(texts.add_label(Some("ÿ\0")), texts.add_label(Some("ÿ\0")));
        let labels = Vec::from_iter((0..2 * MAX_LABELS).map(|n| format!("ÿ\0{n}")));
        let handles = Vec::from_iter(labels.iter().map(|it| texts.add_label(Some(it))));
        assert!(handles.iter().map(|&it| texts.get(it)).eq(&labels));
        assert_eq!((texts.get(Text::EMPTY), texts.label(Text::EMPTY)), ("", None));
    }
}
