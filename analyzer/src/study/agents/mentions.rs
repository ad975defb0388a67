//! Whom one robots.txt names and blocks, under the primary reading.

use std::collections::BTreeMap;

use wmrw_shared::codebook::LONGEST_NAME;
use wmrw_shared::robots::{Path, Reading, Robots, deciding_rule};

/// The agents of one file.
pub(super) struct Mentions {
    /// Each name once, whatever its case.
    pub names: Vec<Mention>,
    /// A name was left out for its length.
    pub has_long_name: bool,
}

pub(super) struct Mention {
    /// As the file first spells it.
    pub name: Vec<u8>,
    /// The merged groups that name it disallow `/`.
    pub blocked: bool,
}

impl Mentions {
    pub(super) fn of(body: &[u8]) -> Self {
        let reading = Reading::Rfc9309;
        let (robots, root) = (Robots::parse(body, reading), Path::new("/", reading));
        let (mut found, mut has_long_name) = (BTreeMap::new(), false);
        for group in &robots.groups {
            // The rule that decides merged groups is one that decides a group, so the rules are
            // read once however many agents share them.
            let own = deciding_rule(&group.rules, &root, reading);
            let own = own.map(|rule| rule.precedence(rule.pattern.as_bytes().len()));
            for name in group.agents.iter().map(|agent| agent.value) {
                if name.len() > LONGEST_NAME {
                    has_long_name = true;
                } else if !matches!(name, b"" | b"*") {
                    let (_, merged) =
                        found.entry(name.to_ascii_lowercase()).or_insert((name, None));
                    *merged = own.max(*merged);
                }
            }
        }
        let names = found.into_values().map(|(name, deciding)| Mention {
            name: name.to_vec(),
            blocked: deciding.is_some_and(|(_, allow, _)| !allow),
        });
        Self { names: names.collect(), has_long_name }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use wmrw_shared::model::visit::RuleSource;

    use super::*;

    proptest! {
        #[test]
        fn it_agrees_with_the_matcher(
            body in r"((User-agent: (a|A|b|a b|\*)|(Allow|Disallow): (|/|/\$|/\*|\*|/x))\n){0,14}"
        ) {
            let robots = Robots::parse(body.as_bytes(), Reading::Rfc9309);
            let verdicts = ["a", "a b", "b"].map(|name| (name, robots.evaluate(name, "/")));
            let named = verdicts.iter().filter(|(_, it)| it.source == RuleSource::Named);
            let found = Mentions::of(body.as_bytes()).names.into_iter();
            prop_assert_eq!(
                Vec::from_iter(found.map(|it| (it.name.to_ascii_lowercase(), it.blocked))),
                Vec::from_iter(named.map(|(name, it)| (name.as_bytes().to_vec(), !it.allowed)))
            );
        }
    }

    /// Judging the rules anew for each agent would not end.
    #[test]
    fn many_agents_share_the_verdict_on_many_rules() {
        let agents: String = (0..10_000).map(|n| format!("User-agent:b{n}\n")).collect();
        let (stars, rules) = ("*".repeat(100_000), "Disallow:/*x\n".repeat(10_000));
        let body = format!("{agents}{rules}Disallow:/{stars}\n{}", &agents[..80_000]);
        let names = Mentions::of(body.as_bytes()).names;
        assert_eq!(names.iter().filter(|it| it.blocked).count(), 10_000);
    }
}
