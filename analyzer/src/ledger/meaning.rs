//! What a document means, apart from its comments, spacing and order, and how two meanings differ.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::{IndexMap, IndexSet};
use quick_xml::Reader;
use quick_xml::events::Event;
use wmrw_shared::base::hash::sha256;
use wmrw_shared::codebook::Codebook;
use wmrw_shared::robots::{Field, Reading, Record, Robots, excerpt};

use super::difference::{Difference, STAR, folded};
use super::event::Signal;
use super::parsed::{LicenseTerms, Parsed, RobotsTerms, parse};
use crate::read::file::File;
use crate::read::robots::Placed;

type Digest = [u8; 32];

const FILE: &str = "the file";

/// The meaning of a document, or of its absence.
#[derive(Default)]
pub(super) struct Meaning {
    /// What can be put in a few words, by subject.
    facts: IndexMap<String, String>,
    /// The listed tokens, and whether each has a group of its own.
    is_named: BTreeMap<String, bool>,
    /// The rules of each of an agent's groups, by the agent in lower case.
    rules: BTreeMap<String, BTreeSet<Digest>>,
    /// All else that is not a comment or spacing, with a name for it.
    rest: (&'static str, Digest),
}

impl Meaning {
    pub(super) fn of(signal: Signal, file: Option<File>, codebook: &Codebook) -> Self {
        let mut meaning = Self::default();
        meaning.state(FILE, if file.is_some() { "published" } else { "absent" });
        // An absent robots.txt allows what an empty one does.
        let file = file.unwrap_or_default();
        match parse(signal, &file, codebook).parsed {
            Some(Parsed::Robots(terms)) => meaning.add_robots(&terms),
            Some(Parsed::Llms(outline)) => {
                meaning.state("title", outline.title.unwrap_or_default());
                let counts = [("sections", outline.sections), ("links", outline.links)];
                for (subject, count) in counts.into_iter().filter(|&(_, count)| count > 0) {
                    meaning.state(subject, count.to_string());
                }
            }
            Some(Parsed::Rsl(terms)) => meaning.add_license(&terms),
            None => {}
        }
        meaning.rest = match signal {
            Signal::RobotsTxt => ("other directives", meaning.add_groups(file.bytes)),
            Signal::LlmsTxt => ("the text", words(file.text().as_bytes())),
            Signal::Rsl => {
                ("the terms", words(&markup(&file.text()).unwrap_or_else(|| file.bytes.into())))
            }
        };
        meaning
    }

    /// That of a licence before robots.txt linked it.
    pub(super) fn unlinked(codebook: &Codebook) -> Self {
        let mut meaning = Self::of(Signal::Rsl, None, codebook);
        meaning.state(FILE, "not linked");
        meaning
    }

    /// What a first observation says, without the verdicts that follow from the one for `*`.
    pub(super) fn outline(&self) -> Vec<String> {
        let star = self.facts.get(STAR);
        let facts = self.facts.iter().skip(1);
        let worth_saying = facts.filter(|&(subject, value)| subject == STAR || Some(value) != star);
        folded(worth_saying.map(|(subject, value)| {
            (&**subject, value.clone(), self.is_named.contains_key(subject))
        }))
    }

    /// What `later` says otherwise. Empty if only comments, spacing or order differ.
    pub(super) fn differences(&self, later: &Self) -> Vec<Difference> {
        let mut differences = Vec::new();
        let subjects: IndexSet<&String> = self.facts.keys().chain(later.facts.keys()).collect();
        let values = |subject: &str| {
            [self, later].map(|it| it.facts.get(subject).map_or("none", String::as_str))
        };
        for subject in subjects {
            let [before, after] = values(subject);
            if before != after {
                let is_unnamed =
                    [self, later].iter().all(|it| it.is_named.get(subject) == Some(&false));
                let follows = (is_unnamed && values(STAR) == [before, after]).then_some(STAR);
                let is_of_a_token = later.is_named.contains_key(subject);
                let difference = Difference::new(subject, before, after);
                differences.push(Difference { follows, is_of_a_token, ..difference });
            }
        }
        let told: BTreeSet<_> = differences.iter().map(|it| it.subject.to_lowercase()).collect();
        let agents: BTreeSet<&String> = self.rules.keys().chain(later.rules.keys()).collect();
        for agent in agents.into_iter().filter(|&agent| !told.contains(agent)) {
            let subject = format!("rules for {agent}");
            match (self.rules.get(agent), later.rules.get(agent)) {
                (before, after) if before == after => {}
                (None, _) => differences.push(Difference::new(&subject, "none", "its own")),
                (_, None) => differences.push(Difference::new(&subject, "its own", "none")),
                _ => differences.push(Difference::unspecific(&subject)),
            }
        }
        if differences.is_empty() && self.rest != later.rest {
            differences.push(Difference::unspecific(self.rest.0));
        }
        differences
    }

    fn state(&mut self, subject: impl Into<String>, value: impl Into<String>) {
        let value = value.into();
        if !value.is_empty() {
            self.facts.insert(subject.into(), value);
        }
    }

    fn state_set<'a>(&mut self, subject: &str, items: impl IntoIterator<Item = &'a String>) {
        let items: BTreeSet<&str> = items.into_iter().map(String::as_str).collect();
        self.state(subject, Vec::from_iter(items).join(", "));
    }

    fn add_robots(&mut self, terms: &RobotsTerms) {
        for signal in &terms.content_signals {
            for scope in scopes(signal, signal.value.path.as_deref()) {
                for (key, value) in &signal.value.signals {
                    self.state(format!("Content-Signal {key}{scope}"), value);
                }
            }
        }
        for usage in &terms.content_usage {
            for scope in scopes(usage, usage.value.path.as_deref()) {
                for (key, value) in &usage.value.preferences {
                    self.state(format!("Content-Usage {key}{scope}"), value.to_string());
                }
            }
        }
        self.state_set("licence links", terms.licenses.iter().map(|link| &link.value.url));
        for (token, verdict) in &terms.verdicts {
            self.state(token, verdict.in_words());
            if token != STAR {
                self.is_named.insert(token.clone(), terms.named.contains(token));
            }
        }
    }

    fn add_license(&mut self, license: &LicenseTerms) {
        let mut stated: IndexMap<String, Vec<String>> = IndexMap::new();
        for clause in &license.clauses {
            stated.entry(clause.subject()).or_default().extend(clause.values());
        }
        stated.iter().for_each(|(subject, values)| self.state_set(subject, values));
        self.state_set("payment", &license.payment_types);
    }

    /// Notes each agent's rules, and returns the digest of the other directives.
    fn add_groups(&mut self, body: &[u8]) -> Digest {
        let robots = Robots::parse(body, Reading::Rfc9309);
        let mut others: BTreeSet<Vec<u8>> = directives(&robots.before_first_group, &[]).collect();
        for group in &robots.groups {
            let agents = group.agents.iter().map(|agent| excerpt(agent.value).to_lowercase());
            let agents: BTreeSet<String> = agents.collect();
            let rules = group.rules.iter();
            let rules =
                rules.map(|rule| [&[u8::from(rule.allow)][..], rule.pattern.as_bytes()].concat());
            let rules = digest(rules.collect());
            let scope = digest(agents.iter().map(|agent| agent.as_bytes().to_vec()).collect());
            others.extend(directives(&group.extensions, &scope));
            for agent in agents {
                self.rules.entry(agent).or_default().insert(rules);
            }
        }
        digest(others)
    }
}

/// Whom and what a statement is about, once for each agent of its group.
fn scopes<T>(placed: &Placed<T>, path: Option<&str>) -> Vec<String> {
    let path = path.map(|path| format!(" at {path}")).unwrap_or_default();
    if placed.agents.is_empty() {
        return vec![path];
    }
    placed.agents.iter().map(|agent| format!(" for {}{path}", agent.to_lowercase())).collect()
}

/// A sitemap says nothing of what crawlers may do.
fn directives<'a>(records: &'a [Record<'a>], scope: &'a [u8]) -> impl Iterator<Item = Vec<u8>> {
    records.iter().filter(|record| record.field != Field::Sitemap).map(move |record| {
        let mut value = record.value.to_vec();
        value.retain(|byte| !byte.is_ascii_whitespace());
        [scope, &[record.field as u8], &value].concat()
    })
}

fn digest(lines: BTreeSet<Vec<u8>>) -> Digest {
    sha256(&Vec::from_iter(lines).join(&b'\n'))
}

fn words(text: &[u8]) -> Digest {
    let words = text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    sha256(&words.collect::<Vec<_>>().join(&b' '))
}

/// XML without its comments, and with a space between its parts. `None` if it cannot be read.
fn markup(body: &str) -> Option<Vec<u8>> {
    let mut reader = Reader::from_str(body);
    let mut kept = Vec::with_capacity(body.len());
    loop {
        let start = reader.buffer_position() as usize;
        match reader.read_event().ok()? {
            Event::Eof => return Some(kept),
            Event::Comment(_) | Event::Decl(_) => {}
            _ => kept
                .extend_from_slice(body.get(start..reader.buffer_position() as usize)?.as_bytes()),
        }
        kept.push(b' ');
    }
}

#[cfg(test)]
mod tests {
    use super::super::difference::in_words;
    use super::*;

    fn differences(signal: Signal, before: &str, after: &str) -> Vec<String> {
        let codebook = Codebook::built_in();
        let [before, after] = [before, after].map(|body| {
            Meaning::of(signal, Some(File { bytes: body.as_bytes(), ..File::default() }), &codebook)
        });
        let differences = before.differences(&after);
        if differences.is_empty() { Vec::new() } else { in_words(&differences) }
    }

    #[test]
    fn robots_txt_differs_by_what_it_tells_crawlers() {
        let before = "User-agent: *\nContent-Signal: ai-train=yes\nAllow: /\n\
                      User-agent: CCBot\nDisallow: /a\nDisallow: /b\n";
        let restyled = "\u{feff}# Hello\r\nuser-agent: ccbot\r\ndisallow:/b\r\ndisallow: /a # a\r\n\
                        User-agent: *\r\nAllow: /\r\ncontent-signal: ai-train=yes\r\n\
                        Sitemap: https://a.test/map.xml\r\n";
        assert_eq!(differences(Signal::RobotsTxt, before, restyled), [""; 0]);
        for (after, expected) in [
            (format!("{before}User-agent: GPTBot\nDisallow: /\n"), "GPTBot: allowed → disallowed"),
            (format!("{before}User-agent: New\nDisallow: /\n"), "rules for new: none → its own"),
            (before.replace("/b", "/c"), "rules for ccbot: changed"),
            (before.replace("=yes", "=no"), "Content-Signal ai-train for *: yes → no"),
            (
                format!("License: https://a.test/l\n{before}"),
                "licence links: none → https://a.test/l",
            ),
            (format!("{before}Crawl-delay: 5\n"), "other directives: changed"),
        ] {
            assert_eq!(differences(Signal::RobotsTxt, before, &after), [expected]);
        }
    }

    #[test]
    fn one_edit_to_the_star_group_is_one_line() {
        let robots = |rule| format!("User-agent: *\n{rule}: /\nUser-agent: CCBot\nAllow: /\n");
        let found = differences(Signal::RobotsTxt, &robots("Allow"), &robots("Disallow"));
        let tokens = Codebook::built_in().tokens.iter().filter(|it| !it.ignores_star).count() - 1;
        let line = format!(
            "*: allowed → disallowed, and so for {tokens} listed tokens that no group names"
        );
        assert_eq!(found, [line]);
    }

    #[test]
    fn many_tokens_that_fare_alike_share_a_line() {
        let agents =
            ["GPTBot", "CCBot", "ClaudeBot", "Bytespider"].map(|it| format!("User-agent: {it}\n"));
        let found = differences(Signal::RobotsTxt, "", &(agents.concat() + "Disallow: /"));
        assert_eq!(found, ["GPTBot, ClaudeBot, CCBot, Bytespider: allowed → disallowed"]);
    }

    #[test]
    fn a_licence_differs_by_any_term() {
        let before = "<rsl xmlns='https://rslstandard.org/rsl'><content url='/'><license>\
            <permits type='usage'>search</permits><payment type='crawl'>\
            <amount currency='EUR'>1</amount></payment></license></content></rsl>";
        let changed = |from, to| differences(Signal::Rsl, before, &before.replace(from, to));
        assert_eq!(changed("><", ">\n  <!-- note -->\n  <"), [""; 0]);
        assert_eq!(changed(">1<", "> 2.50 <"), ["price: 1 EUR (crawl) → 2.50 EUR (crawl)"]);
        assert_eq!(changed("EUR", "USD"), ["price: 1 EUR (crawl) → 1 USD (crawl)"]);
        let foreign = "<amount xmlns='urn:x'>9</amount></payment>";
        assert_eq!(changed("</payment>", foreign), ["the terms: changed"]);
        assert_eq!(
            changed("search", "search ai-input"),
            ["permits usage: search → ai-input, search"]
        );
    }

    #[test]
    fn each_part_of_a_site_has_its_own_terms() {
        let licence = |news, shop| {
            let part = |url, verb| {
                format!(
                    "<content url='{url}'><license><{verb} type='usage'>ai-train</{verb}></license></content>"
                )
            };
            format!("<rsl>{}{}</rsl>", part("/news/", news), part("/shop/", shop))
        };
        let [before, after] = [licence("permits", "prohibits"), licence("prohibits", "permits")];
        let found = differences(Signal::Rsl, &before, &after);
        assert_eq!(found.len(), 4);
        assert!(found.contains(&"prohibits usage for /news/: none → ai-train".into()), "{found:?}");
    }

    #[test]
    fn llms_txt_differs_by_any_word() {
        assert_eq!(
            differences(Signal::LlmsTxt, "# A\nQuote us.\n", "# A\r\n\r\nQuote us."),
            [""; 0]
        );
        assert_eq!(
            differences(Signal::LlmsTxt, "# A\nDo.\n", "# A\nDon't.\n"),
            ["the text: changed"]
        );
    }
}
