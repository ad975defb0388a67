//! The `--strata` option: which ranks form a stratum, and how many sites to draw from each.

use std::ops::RangeInclusive;
use std::str::FromStr;

/// 1,000 sites from each of the ranks up to 1k, 10k, 100k and 1M.
pub(crate) const DEFAULT: &str =
    "S1:1-1000:1000,S2:1001-10000:1000,S3:10001-100000:1000,S4:100001-1000000:1000";

/// Strata with distinct names and disjoint ranks, best ranks first.
#[derive(Clone, Debug)]
pub(crate) struct Strata(pub(super) Vec<StratumSpec>);

#[derive(Clone, Debug, PartialEq)]
pub(super) struct StratumSpec {
    pub id: String,
    pub ranks: RangeInclusive<u64>,
    /// `None` takes every site.
    pub size: Option<usize>,
}

impl Strata {
    /// Which of the ranges holds `rank`.
    pub(super) fn place_of(&self, rank: u64) -> Option<usize> {
        let at = self.0.partition_point(|stratum| *stratum.ranks.end() < rank);
        self.0.get(at)?.ranks.contains(&rank).then_some(at)
    }
}

impl FromStr for Strata {
    type Err = String;

    fn from_str(spec: &str) -> Result<Self, String> {
        let read = |part: &str| {
            request(part).map_err(|cause| {
                format!(
                    "in {:?}, {cause}; write strata like S1:1-1000:all,S2:1001-10000:2000",
                    part.trim()
                )
            })
        };
        let mut strata: Vec<StratumSpec> = spec.split(',').map(read).collect::<Result<_, _>>()?;
        strata.sort_by_key(|stratum| *stratum.ranks.start());
        for (at, stratum) in strata.iter().enumerate() {
            for other in &strata[at + 1..] {
                if other.id == stratum.id {
                    return Err(format!(
                        "two strata are called {}; give each its own name",
                        stratum.id
                    ));
                }
                if stratum.ranks.contains(other.ranks.start()) {
                    let rank = other.ranks.start();
                    return Err(format!(
                        "rank {rank} is in both {} and {}; a rank belongs to one stratum",
                        stratum.id, other.id
                    ));
                }
            }
        }
        Ok(Self(strata))
    }
}

fn request(text: &str) -> Result<StratumSpec, &'static str> {
    let [id, ranks, size] = text.split(':').map(str::trim).collect::<Vec<_>>()[..] else {
        return Err("there are not three parts");
    };
    if id.is_empty() || !id.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_')) {
        return Err("the name is not made of letters, digits, - and _");
    }
    let ranks = ranks
        .split_once(['-', '–'])
        .and_then(|(first, last)| Some(first.trim().parse().ok()?..=last.trim().parse().ok()?))
        .filter(|ranks| !ranks.is_empty())
        .ok_or("the ranks are not two rising whole numbers")?;
    let size = match size.parse() {
        Ok(size @ 1..) => Some(size),
        _ if size.eq_ignore_ascii_case("all") => None,
        _ => return Err("the size is neither a positive number nor \"all\""),
    };
    Ok(StratumSpec { id: id.to_owned(), ranks, size })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strata_are_read_and_put_in_rank_order() {
        let Strata(strata) = "tail: 1001-10000: 2000, head:1-1000:ALL".parse().unwrap();
        let head = StratumSpec { id: "head".into(), ranks: 1..=1000, size: None };
        let tail = StratumSpec { id: "tail".into(), ranks: 1001..=10000, size: Some(2000) };
        assert_eq!(strata, [head, tail]);
    }

    #[test]
    fn a_wrong_spec_says_what_is_wrong() {
        for (spec, message) in [
            ("S1:1-1000", "not three parts"),
            ("S1:1000-1:5", "not two rising"),
            ("S1:1-10:0", "neither a positive number"),
            ("S1:1-10:5,S1:11-20:5", "two strata are called S1"),
            ("S1:1-10:5,S2:10-20:5", "rank 10 is in both S1 and S2"),
        ] {
            let error = spec.parse::<Strata>().unwrap_err();
            assert!(error.contains(message), "{error}");
        }
    }
}
