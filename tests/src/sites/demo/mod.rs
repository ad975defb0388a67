//! The demo's web: 200 invented sites whose habits follow their trade and their rank.
//!
//! The shares are made up to give a report something to show. They measure nothing.

mod content;
mod edge;
mod past;
mod robots;

use fastrand::Rng;

pub use self::past::waves;
use super::{Row, STRATA, Sites};
use crate::{Address, Host, Reply, Tls};

const SITES_PER_STRATUM: u32 = 50;

const PLACES: [&str; 40] = [
    "alder", "amber", "aspen", "basalt", "birch", "bracken", "cedar", "cinder", "clover", "cobalt",
    "copper", "coral", "delta", "ember", "fern", "fjord", "flint", "garnet", "harbour", "hazel",
    "heron", "indigo", "juniper", "kestrel", "larch", "linden", "maple", "marble", "meadow",
    "nimbus", "ochre", "osprey", "pebble", "quartz", "rowan", "saffron", "tundra", "umber",
    "willow", "zephyr",
];

#[derive(Clone, Copy, PartialEq)]
enum Trade {
    News,
    Shop,
    Software,
    Blog,
    Public,
}

impl Trade {
    const ALL: [Self; 5] = [Self::News, Self::Shop, Self::Software, Self::Blog, Self::Public];

    fn nouns(self) -> [&'static str; 4] {
        match self {
            Self::News => ["herald", "gazette", "times", "courier"],
            Self::Shop => ["outfitters", "market", "bikes", "books"],
            Self::Software => ["cloud", "labs", "api", "analytics"],
            Self::Blog => ["notes", "kitchen", "journal", "travels"],
            Self::Public => ["university", "council", "library", "museum"],
        }
    }
}

/// One site in the making.
struct Draft {
    domain: String,
    /// The host that serves its content: the domain, or `www.` and the domain.
    host: String,
    title: String,
    trade: Trade,
    /// From 0, the most visited, to 3.
    stratum: usize,
    random: Rng,
    /// Its robots.txt, once that is drawn.
    robots: Option<String>,
}

impl Draft {
    fn chance(&mut self, percent: u32) -> bool {
        self.random.u32(..100) < percent
    }

    /// A chance that differs by stratum.
    fn chance_by_rank(&mut self, percent: [u32; 4]) -> bool {
        self.chance(percent[self.stratum])
    }

    /// A chance that differs by trade, in the order of [`Trade::ALL`], and fades down the ranks.
    fn chance_by_trade(&mut self, percent: [u32; 5]) -> bool {
        self.chance(percent[self.trade as usize] * [100, 80, 55, 35][self.stratum] / 100)
    }
}

/// The demo's sites: the same ones every time.
pub fn sites() -> Sites {
    let mut random = Rng::with_seed(2026);
    let mut names: Vec<_> =
        (PLACES.iter()).flat_map(|place| Trade::ALL.map(|trade| (place, trade))).collect();
    random.shuffle(&mut names);
    let mut sites = Sites::default();
    for (n, (place, trade)) in names.into_iter().enumerate() {
        let (stratum, slot) = (n % STRATA.len(), (n / STRATA.len()) as u32);
        let (first, last) = STRATA[stratum];
        let step = (last - first + 1) / SITES_PER_STRATUM;
        let noun = trade.nouns()[random.usize(..4)];
        let domain = format!("{place}-{noun}.{}", ["example", "test"][random.usize(..2)]);
        sites.rows.push(Row {
            domain: domain.clone(),
            // 17 and 50 share no factor, so each slot of the stratum is used once.
            rank: first + slot * 17 % SITES_PER_STRATUM * step + random.u32(..step),
            stratum: stratum + 1,
            trade: ["news", "shop", "software", "blog", "public"][trade as usize],
        });
        if n % 90 == 45 {
            sites.opt_outs.push(domain.clone());
        }
        let mut draft = Draft {
            host: domain.clone(),
            domain,
            title: format!("{} {}", capitalised(place), capitalised(noun)),
            trade,
            stratum,
            random: random.fork(),
            robots: None,
        };
        sites.hosts.extend(hosts(&mut draft));
        sites.robots.extend(draft.robots.map(|text| (draft.domain, text)));
    }
    sites
}

fn capitalised(word: &str) -> String {
    word[..1].to_uppercase() + &word[1..]
}

fn hosts(draft: &mut Draft) -> Vec<Host> {
    if draft.chance_by_rank([4, 4, 6, 10]) {
        return Vec::new();
    }
    let mut hosts = Vec::new();
    if draft.chance(40) {
        draft.host = format!("www.{}", draft.domain);
        if draft.chance(90) {
            let origin = format!("https://{}", draft.host);
            hosts.push(Host::redirecting(&draft.domain, origin));
        }
    }
    let front = edge::Front::draw(draft);
    let host = content::host(draft);
    let host = robots::add(draft, host, front);
    let host = add_trouble(draft, host);
    hosts.push(front.cover(draft, host));
    hosts
}

/// The ways in which real sites are out of order.
fn add_trouble(draft: &mut Draft, host: Host) -> Host {
    if !draft.chance_by_rank([6, 10, 14, 24]) {
        return host;
    }
    match draft.random.u32(..7) {
        0 => host.tls(Tls::Expired),
        1 => host.tls(Tls::MissingIntermediate),
        2 if cfg!(target_os = "linux") => host.at([Address::HttpOnly]),
        3 => host.behind(|_, _| Reply::text("Down for maintenance\n").with_status(503)),
        4 => host.fallback(Reply::status(429).header("Retry-After", "600")),
        5 => host.fallback(Reply::redirect("/")),
        _ => host.tls(Tls::Only12),
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    #[test]
    fn every_site_has_its_own_name_and_a_rank_in_its_stratum() {
        let rows = super::sites().rows;
        let domains: HashSet<_> = rows.iter().map(|row| &row.domain).collect();
        let ranks: HashSet<_> = rows.iter().map(|row| row.rank).collect();
        assert_eq!((domains.len(), ranks.len()), (200, 200));
        for row in &rows {
            let (first, last) = super::STRATA[row.stratum - 1];
            assert!((first..=last).contains(&row.rank), "{}", row.domain);
        }
    }
}
