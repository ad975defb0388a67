//! One quick pass over a page that rules out most of a codebook's patterns, which would each take one.

use regex_syntax::hir::{Class, Hir, HirKind};

const WORDS: usize = 1024;
/// Runs of this many bytes are noted.
const RUN: usize = 4;
/// Only those that start at a multiple of this.
const STRIDE: usize = 2;

/// Which runs of bytes a text has, in any case. It may claim one that the text lacks.
#[derive(Debug)]
pub struct Sketch(Box<[u64; WORDS]>);

/// The literal text that every match of a pattern has.
#[derive(Clone, Debug)]
pub(super) enum Needs {
    Text(Vec<u8>),
    All(Vec<Needs>),
    Any(Vec<Needs>),
}

impl Sketch {
    /// The sketch of `text`.
    pub fn of(text: &[u8]) -> Self {
        let mut words = Box::new([0; WORDS]);
        for offset in (0..RUN).step_by(STRIDE) {
            for (word, bit) in places(text, offset) {
                words[word] |= bit;
            }
        }
        Self(words)
    }

    pub(super) fn may_have(&self, needs: &Needs) -> bool {
        let has = |(word, bit): (usize, u64)| self.0[word] & bit != 0;
        match needs {
            // Wherever it starts, the runs at every other one of its bytes were noted.
            Needs::Text(text) => (0..STRIDE).any(|first| {
                (first..RUN).step_by(STRIDE).all(|offset| places(text, offset).all(has))
            }),
            Needs::All(parts) => parts.iter().all(|part| self.may_have(part)),
            Needs::Any(parts) => parts.iter().any(|part| self.may_have(part)),
        }
    }
}

/// The word and the bit of each run that follows another from `offset` on.
fn places(text: &[u8], offset: usize) -> impl Iterator<Item = (usize, u64)> {
    text.get(offset..).unwrap_or_default().as_chunks::<RUN>().0.iter().map(|run| {
        // This bit is all that sets a small letter apart from its capital.
        let hash = (u32::from_le_bytes(*run) | 0x2020_2020).wrapping_mul(0x9e37_79b1) >> 16;
        (hash as usize / 64 % WORDS, 1 << (hash % 64))
    })
}

impl Needs {
    pub(super) const NOTHING: Self = Self::All(Vec::new());

    pub(super) fn of(pattern: &Hir) -> Self {
        match pattern.kind() {
            HirKind::Concat(parts) => {
                let (mut all, mut text) = (Vec::new(), Vec::new());
                for part in parts {
                    match literal(part) {
                        Some(more) => text.extend(more),
                        None => all.extend([Self::Text(std::mem::take(&mut text)), Self::of(part)]),
                    }
                }
                Self::all(all.into_iter().chain([Self::Text(text)]))
            }
            HirKind::Alternation(parts) => Self::Any(parts.iter().map(Self::of).collect()),
            HirKind::Capture(group) => Self::of(&group.sub),
            HirKind::Repetition(repeated) if repeated.min > 0 => Self::of(&repeated.sub),
            _ => literal(pattern).map_or(Self::NOTHING, Self::Text),
        }
    }

    /// Without the parts that every sketch may have.
    pub(super) fn all(parts: impl Iterator<Item = Self>) -> Self {
        Self::All(parts.filter(|part| !part.is_nothing()).collect())
    }

    fn is_nothing(&self) -> bool {
        match self {
            Self::Text(text) => text.len() < RUN + STRIDE - 1,
            Self::All(parts) => parts.iter().all(Self::is_nothing),
            Self::Any(parts) => parts.iter().any(Self::is_nothing),
        }
    }
}

/// The one text that `part` matches, ASCII case aside.
fn literal(part: &Hir) -> Option<Vec<u8>> {
    match part.kind() {
        HirKind::Literal(text) => Some(text.0.to_vec()),
        HirKind::Class(Class::Bytes(class)) => {
            let mut bytes = class.iter().flat_map(|range| range.start()..=range.end());
            let first = bytes.next()?;
            bytes.all(|byte| byte.eq_ignore_ascii_case(&first)).then(|| vec![first])
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::codebook::{Marker, Pattern};

    #[test]
    fn a_page_without_the_words_is_ruled_out() {
        let sketch = Sketch::of(b"<title>Kites for sale</title>");
        let may_match = |it: &str| Pattern::try_from(it.to_owned()).unwrap().may_match(&sketch);
        assert!(may_match(r"<TITLE>\s*(kites|domain) for") && may_match("(parked)?kites"));
        assert!(!may_match(r"<title>\s*(parked|domain) for") && !may_match("(parked)+"));
        let may_be_in = |it: &str| Marker::try_from(it.to_owned()).unwrap().may_be_in(&sketch);
        assert!(may_be_in("KITES\nfor") && !may_be_in("Domain for sale"));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 1000,
            rng_seed: RngSeed::Fixed(4),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn no_match_is_ruled_out(
            pattern in r"x(a|B|kites|\(parked\|b\)|\(ab{3}\)[?+*]|\(\?u:kk\)|\(\?-i:BBaa\)|\[ab\]|\\s\*|\|x){1,6}",
            text in "(x|X|A|b|bbb|KITES|Parked|\u{212a}k|BBaa| ){0,14}",
        ) {
            let pattern = Pattern::try_from(pattern).unwrap();
            let text = text.as_bytes();
            prop_assert!(!pattern.is_match(text) || pattern.may_match(&Sketch::of(text)));
        }

        #[test]
        fn nor_is_a_marker(before in "[a-z<]{0,5}", marker in "[a-zA-Z0-9é&. ]{0,24}[a-z]") {
            let page = before + &marker.replace('&', "&amp;").replace(' ', "\n ").to_ascii_uppercase();
            let marker = Marker::try_from(marker).unwrap();
            prop_assert!(marker.may_be_in(&Sketch::of(page.as_bytes())));
        }
    }
}
