//! A set of small numbers.

use serde::{Deserialize, Serialize};

/// It takes as many words as its highest member needs.
#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Bits(Vec<u64>);

impl Bits {
    pub(crate) fn has(&self, member: usize) -> bool {
        self.0.get(member / 64).is_some_and(|word| word >> (member % 64) & 1 == 1)
    }

    /// The members, from the lowest.
    pub(crate) fn members(&self) -> impl Iterator<Item = usize> {
        self.0.iter().enumerate().flat_map(|(at, &word)| {
            let nonzero = |word: u64| (word != 0).then_some(word);
            let rests =
                std::iter::successors(nonzero(word), move |rest| nonzero(rest & (rest - 1)));
            rests.map(move |rest| at * 64 + rest.trailing_zeros() as usize)
        })
    }

    pub(crate) fn and(&self, other: &Self) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(ours, theirs)| ours & theirs).collect())
    }

    pub(crate) fn without(&self, other: &Self) -> Self {
        let theirs = other.0.iter().chain(std::iter::repeat(&0));
        Self(self.0.iter().zip(theirs).map(|(ours, theirs)| ours & !theirs).collect())
    }
}

impl FromIterator<usize> for Bits {
    fn from_iter<I: IntoIterator<Item = usize>>(members: I) -> Self {
        let mut words = Vec::new();
        members.into_iter().for_each(|member| {
            if words.len() <= member / 64 {
                words.resize(member / 64 + 1, 0);
            }
            words[member / 64] |= 1 << (member % 64);
        });
        words.shrink_to_fit();
        Self(words)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sets_of_unequal_length_combine() {
        let (long, short) = (Bits::from_iter([200, 0, 63, 64]), Bits::from_iter([1, 63]));
        assert_eq!(Vec::from_iter(long.and(&short).members()), [63]);
        assert_eq!(Vec::from_iter(long.without(&short).members()), [0, 64, 200]);
        assert_eq!(Vec::from_iter(short.without(&long).members()), [1]);
        assert!(long.has(200) && !short.has(200));
    }
}
