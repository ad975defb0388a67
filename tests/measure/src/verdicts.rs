//! Answers many questions about many robots.txt files in one process, for `make conformance`.
//!
//! `tests/peers/conformance/parsers.py` describes the protocol.

use std::io::{self, BufRead, Read, Write};

use anyhow::Context;
use wmrw_shared::robots::{Reading, Robots};

pub(crate) fn run(reading: String, out: &mut impl Write) -> anyhow::Result<()> {
    let reading: Reading = serde_json::from_value(reading.into())?;
    let mut input = io::stdin().lock();
    while let Some(header) = input.by_ref().lines().next() {
        let header = header?;
        let mut words = header.split('\t');
        let mut body = vec![0; words.next().context("no length")?.parse()?];
        input.read_exact(&mut body)?;
        let robots = Robots::parse(&body, reading);
        let mut answers = String::new();
        while let (Some(token), Some(path)) = (words.next(), words.next()) {
            answers.push(if robots.evaluate(token, path).allowed { 'A' } else { 'D' });
        }
        writeln!(out, "{answers}")?;
    }
    Ok(())
}
