//! Answers questions about robots.txt files with the `robotstxt` crate.
//!
//! `parsers.py` describes the protocol. With `--plain-wildcards`, the crate's pattern matching is
//! replaced and all else is kept, which shows the disagreements that its matching causes.

use std::error::Error;
use std::io::{self, BufRead, Read};
use std::{env, panic};

use robotstxt::matcher::{LongestMatchRobotsMatchStrategy, RobotsMatchStrategy, RobotsMatcher};

#[derive(Default)]
struct PlainWildcards;

impl RobotsMatchStrategy for PlainWildcards {
    fn match_allow(&self, path: &str, pattern: &str) -> i32 {
        if matches(pattern.as_bytes(), path.as_bytes()) { pattern.len() as i32 } else { -1 }
    }

    fn match_disallow(&self, path: &str, pattern: &str) -> i32 {
        self.match_allow(path, pattern)
    }
}

fn matches(pattern: &[u8], path: &[u8]) -> bool {
    match pattern {
        [] => true,
        [b'$'] => path.is_empty(),
        [b'*', rest @ ..] => (0..=path.len()).any(|skip| matches(rest, &path[skip..])),
        [first, rest @ ..] => path.first() == Some(first) && matches(rest, &path[1..]),
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    // The crate panics on some input. That is an answer to report, not noise to print.
    panic::set_hook(Box::new(|_| {}));
    if env::args().any(|argument| argument == "--plain-wildcards") {
        serve::<PlainWildcards>()
    } else {
        serve::<LongestMatchRobotsMatchStrategy>()
    }
}

fn serve<S: RobotsMatchStrategy + Default>() -> Result<(), Box<dyn Error>> {
    let mut input = io::stdin().lock();
    while let Some(header) = input.by_ref().lines().next() {
        let header = header?;
        let mut words = header.split('\t');
        let mut body = vec![0; words.next().ok_or("no length")?.parse()?];
        input.read_exact(&mut body)?;
        let body = String::from_utf8(body)?;
        let mut answers = String::new();
        while let (Some(token), Some(path)) = (words.next(), words.next()) {
            let url = format!("https://site.example{path}");
            let ask =
                || RobotsMatcher::<S>::default().one_agent_allowed_by_robots(&body, token, &url);
            answers.push(match panic::catch_unwind(ask) {
                Ok(true) => 'A',
                Ok(false) => 'D',
                Err(_) => '!',
            });
        }
        println!("{answers}");
    }
    Ok(())
}
