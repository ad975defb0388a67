//! Counts names in bounded memory.
//!
//! When there are too many, each loses one vote and those without any are forgotten (Misra and
//! Gries, 1982). A name of more sites than there were such thinnings is sure to remain, and a
//! second pass counts those that remain exactly.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use wmrw_shared::codebook::LONGEST_NAME;

use super::mentions::Mention;

/// The spellings that are kept of one name. A further one takes the place of the rarest.
const MOST_SPELLINGS: usize = 8;

/// A bit for each byte of a name that is a capital.
type Capitals = u128;
const _: () = assert!(LONGEST_NAME <= Capitals::BITS as usize);

/// Some sites, and the domains that they stand for.
#[derive(Clone, Copy, Default)]
pub(super) struct Count {
    pub sites: u64,
    pub weight: f64,
}

#[derive(Default)]
struct Entry {
    votes: u64,
    named: Count,
    blocked: Count,
    spellings: Vec<(Capitals, u64)>,
}

pub(super) struct Tally {
    /// By the name in lower case.
    entries: BTreeMap<Vec<u8>, Entry>,
    room: usize,
    thinnings: u64,
    is_recount: bool,
}

impl Count {
    pub(super) fn add(&mut self, weight: f64) {
        self.sites += 1;
        self.weight += weight;
    }
}

impl Tally {
    /// Holds the names that are `kept` whatever comes, and `most` others.
    pub(super) fn new<'a>(most: usize, kept: impl Iterator<Item = &'a str>) -> Self {
        let lasting = || Entry { votes: u64::MAX, ..Entry::default() };
        let entries =
            BTreeMap::from_iter(kept.map(|it| (it.to_ascii_lowercase().into(), lasting())));
        Self { room: entries.len() + most, entries, thinnings: 0, is_recount: false }
    }

    pub(super) fn add(&mut self, mention: Mention, weight: f64) {
        let key = mention.name.to_ascii_lowercase();
        if let Some(entry) = self.entries.get_mut(&key) {
            entry.add(&mention, weight);
        } else if !self.is_recount {
            self.entries.entry(key).or_default().add(&mention, weight);
            if self.entries.len() > self.room {
                self.thin();
            }
        }
    }

    /// It takes as many votes as it takes steps, so the time stays linear in the mentions.
    fn thin(&mut self) {
        self.thinnings += 1;
        self.entries.retain(|_, entry| {
            entry.votes -= 1;
            entry.votes > 0
        });
    }

    /// While this is 0, every name is held and every count is exact.
    pub(super) fn thinnings(&self) -> u64 {
        self.thinnings
    }

    /// From now on, counts only the names that are held, from nothing.
    pub(super) fn start_recount(&mut self) {
        self.is_recount = true;
        self.entries.values_mut().for_each(|entry| *entry = Entry::default());
    }

    /// Each name in its commonest spelling, with the sites that name it and those that block it.
    pub(super) fn into_names(self) -> impl Iterator<Item = (Vec<u8>, Count, Count)> {
        self.entries.into_iter().filter_map(|(mut name, entry)| {
            let (capitals, _) = entry.spellings.iter().min_by_key(|(_, sites)| Reverse(sites))?;
            let marked = name.iter_mut().enumerate().filter(|(at, _)| capitals >> at & 1 == 1);
            marked.for_each(|(_, byte)| byte.make_ascii_uppercase());
            Some((name, entry.named, entry.blocked))
        })
    }
}

impl Entry {
    fn add(&mut self, mention: &Mention, weight: f64) {
        self.votes = self.votes.saturating_add(1);
        self.named.add(weight);
        if mention.blocked {
            self.blocked.add(weight);
        }
        let bits = mention.name.iter().map(|byte| Capitals::from(byte.is_ascii_uppercase()));
        let capitals = bits.rfold(0, |later, bit| later << 1 | bit);
        let spellings = &mut self.spellings;
        if let Some((_, sites)) = spellings.iter_mut().find(|(known, _)| *known == capitals) {
            *sites += 1;
        } else if spellings.len() < MOST_SPELLINGS {
            spellings.push((capitals, 1));
        } else if let Some(rarest) = spellings.iter_mut().min_by_key(|(_, sites)| *sites) {
            *rarest = (capitals, rarest.1 + 1);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn add(tally: &mut Tally, name: &str) {
        tally.add(Mention { name: name.into(), blocked: true }, 1.0);
    }

    fn counts(tally: Tally) -> Vec<(String, u64)> {
        let names = tally.into_names();
        names.map(|(name, named, _)| (String::from_utf8(name).unwrap(), named.sites)).collect()
    }

    #[test]
    fn a_flood_of_names_leaves_the_common_and_the_listed_with_exact_counts() {
        let mut tally = Tally::new(50, ["Listed", "Unnamed"].into_iter());
        let pass = |tally: &mut Tally| {
            add(tally, "listed");
            add(tally, "Common");
            for site in 0..100 {
                (0..if site == 0 { 200 } else { 10 })
                    .for_each(|n| add(tally, &format!("x{site}-{n}")));
                add(tally, "Common");
                assert!(tally.entries.len() <= 52);
            }
        };
        pass(&mut tally);
        assert!((1..100).contains(&tally.thinnings()));
        tally.start_recount();
        pass(&mut tally);
        let counts = counts(tally);
        assert_eq!(counts[..2], [("Common".to_owned(), 101), ("listed".to_owned(), 1)]);
        assert!(counts[2..].iter().all(|(name, sites)| name.starts_with('x') && *sites == 1));
    }

    #[test]
    fn the_commonest_spelling_wins_though_it_comes_late() {
        let mut tally = Tally::new(1, [].into_iter());
        let names = "kite Kite kIte kiTe kitE KIte KiTe KitE kITe KITE KITE KITE kiTE";
        names.split(' ').for_each(|name| add(&mut tally, name));
        assert_eq!(counts(tally), [("KITE".to_owned(), 13)]);
    }
}
