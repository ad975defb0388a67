//! The changes between two collections, site by site.

use std::rc::Rc;

use serde::{Serialize, Serializer};
use wmrw_shared::codebook::{Codebook, Probe};

use crate::read::robots::Variant;
use crate::study::facts::Rule;
use crate::study::figures::{Crawlers, Denominator, Measure};

/// What one collection has of a site.
pub(super) enum Seen {
    Excluded,
    /// Listed but not processed, which is as good as not listed.
    Unprocessed,
    /// Its answer to each of the [`questions`].
    Answers(Vec<Option<bool>>),
}

/// Whether robots.txt is known, each token's two rules, and each file's adoption.
pub(super) fn questions(codebook: &Codebook) -> Vec<(Measure, Denominator)> {
    let blocks = codebook.tokens.iter().flat_map(|it| {
        let by = |rule| Measure::Treats(Crawlers::Token(it.token.clone()), Variant::Primary, rule);
        [by(Rule::Explicit), by(Rule::Effective)]
    });
    let robots = [Measure::In(Denominator::RobotsKnown)].into_iter().chain(blocks);
    let files = files(codebook).map(Measure::adopts).map(|it| (it.clone(), it.denominator()));
    robots.map(|measure| (measure, Denominator::RobotsKnown)).chain(files).collect()
}

fn files(codebook: &Codebook) -> impl Iterator<Item = &Probe> {
    codebook.probes.iter().filter(|probe| probe.is_for_a_file())
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Comparison {
    schema: &'static str,
    codebook_sha256: String,
    pub(super) sites: Sites,
    pub(super) tokens: Vec<TokenChanges>,
    pub(super) files: Vec<FileChanges>,
}

/// Each site is in one of the first four counts.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Sites {
    pub(super) in_both: u64,
    pub(super) only_old: u64,
    pub(super) only_new: u64,
    pub(super) excluded: u64,
    /// Of those in both, the sites whose robots.txt is known in both: the tokens' denominator.
    pub(super) robots_compared: u64,
}

#[derive(Serialize)]
pub(super) struct TokenChanges {
    pub(super) token: String,
    pub(super) explicit: Changes,
    pub(super) effective: Changes,
}

#[derive(Serialize)]
pub(super) struct FileChanges {
    pub(super) probe: String,
    /// The sites at which the file's presence is known in both collections.
    pub(super) compared: u64,
    #[serde(flatten)]
    pub(super) changes: Changes,
}

/// How something that holds or not for each site has moved, among the sites that are compared.
#[derive(Default, Serialize)]
pub(super) struct Changes {
    pub(super) old: u64,
    pub(super) new: u64,
    /// One edit can put a site into a hundred lists, so they share its name.
    #[serde(serialize_with = "names")]
    pub(super) began: Vec<Rc<str>>,
    #[serde(serialize_with = "names")]
    pub(super) stopped: Vec<Rc<str>>,
}

fn names<S: Serializer>(sites: &[Rc<str>], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(sites.iter().map(|site| &**site))
}

impl Changes {
    fn add(&mut self, domain: &Rc<str>, answers: Option<(bool, bool)>) {
        let Some((old, new)) = answers else { return };
        self.old += u64::from(old);
        self.new += u64::from(new);
        match (old, new) {
            (false, true) => self.began.push(domain.clone()),
            (true, false) => self.stopped.push(domain.clone()),
            _ => {}
        }
    }
}

impl Comparison {
    pub(super) fn new(codebook: &Codebook) -> Self {
        let tokens = codebook.tokens.iter().map(|listed| TokenChanges {
            token: listed.token.clone(),
            explicit: Changes::default(),
            effective: Changes::default(),
        });
        let files = files(codebook).map(|probe| FileChanges {
            probe: probe.id.clone(),
            compared: 0,
            changes: Changes::default(),
        });
        Self {
            schema: "wmrw-comparison/1",
            codebook_sha256: codebook.sha256(),
            sites: Sites::default(),
            tokens: tokens.collect(),
            files: files.collect(),
        }
    }

    pub(super) fn add(&mut self, domain: &str, old: Seen, new: Seen) {
        match (old, new) {
            (Seen::Excluded, _) | (_, Seen::Excluded) => self.sites.excluded += 1,
            (Seen::Answers(old), Seen::Answers(new)) => {
                let domain = &Rc::from(domain);
                let mut known = old.into_iter().zip(new).map(|(old, new)| old.zip(new));
                self.sites.in_both += 1;
                self.sites.robots_compared += u64::from(known.next().flatten().is_some());
                let rules =
                    self.tokens.iter_mut().flat_map(|it| [&mut it.explicit, &mut it.effective]);
                rules.zip(&mut known).for_each(|(rule, answers)| rule.add(domain, answers));
                for (file, answers) in self.files.iter_mut().zip(known) {
                    file.compared += u64::from(answers.is_some());
                    file.changes.add(domain, answers);
                }
            }
            (Seen::Answers(_), _) => self.sites.only_old += 1,
            (_, Seen::Answers(_)) => self.sites.only_new += 1,
            _ => {}
        }
    }
}
