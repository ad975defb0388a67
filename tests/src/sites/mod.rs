//! Whole webs of made-up sites, each with the list that names them.

pub mod corpus;
pub mod demo;
pub mod past;
pub mod scan;

use std::collections::HashMap;
use std::fmt::Write;

use crate::Host;

/// The ranks of the four default strata.
const STRATA: [(u32, u32); 4] =
    [(1, 1_000), (1_001, 10_000), (10_001, 100_000), (100_001, 1_000_000)];

/// A list of domains, and the hosts behind them. A dead domain has none.
#[derive(Default)]
pub struct Sites {
    /// The sample, in `sampleOrder`.
    pub rows: Vec<Row>,
    /// What to serve.
    pub hosts: Vec<Host>,
    /// The domains whose owners asked to be left out.
    pub opt_outs: Vec<String>,
    /// The robots.txt of each living demo site; empty if it has none.
    robots: HashMap<String, String>,
}

/// One row of the sample.
pub struct Row {
    /// The domain.
    pub domain: String,
    /// Its rank.
    pub rank: u32,
    /// Its stratum, from 1.
    pub stratum: usize,
    /// What kind of site it is, if that is known.
    pub trade: &'static str,
}

impl Sites {
    /// The list, in the form of `sample.csv`.
    pub fn sample_csv(&self) -> String {
        let mut csv = String::from("domain,rank,stratum,sampleOrder,trade\n");
        for (row, order) in self.rows.iter().zip(1..) {
            let _ =
                writeln!(csv, "{},{},S{},{order},{}", row.domain, row.rank, row.stratum, row.trade);
        }
        csv
    }
}
