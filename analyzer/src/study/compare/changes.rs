//! The changes between two collections, site by site.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use wmrw_shared::model::visit::Status;

use crate::study::facts::Rule;
use crate::study::figures::{Change, Coverage, Crawlers, Measure, Question, Questions};
use crate::study::waves::{Pair, Reach, Seen, Wave, Waves, caveats};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Comparison {
    schema: &'static str,
    codebook_sha256: String,
    pub(super) old: Value,
    pub(super) new: Value,
    weighted: bool,
    pub(super) weighting: String,
    pub caveats: Vec<String>,
    pub(super) sites: Sites,
    pub(super) not_compared: Vec<NotCompared>,
    pub(super) any_ai: Blocks,
    pub(super) tokens: Vec<TokenChanges>,
    pub(super) files: Vec<FileChanges>,
}

/// Each site that either wave collected is in one of the first four counts.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Sites {
    in_both: u64,
    only_old: u64,
    only_new: u64,
    excluded: u64,
    /// Of those in both, the sites whose robots.txt is known in both: the tokens' denominator.
    robots_compared: u64,
}

/// Sites whose robots.txt is unknown in a wave, by what each has of them; `None` if it lists none.
#[derive(Serialize)]
pub(super) struct NotCompared {
    pub(super) old: Option<Coverage>,
    pub(super) new: Option<Coverage>,
    pub(super) sites: u64,
}

#[derive(Serialize)]
pub(super) struct Blocks {
    pub(super) explicit: Changes,
    pub(super) effective: Changes,
}

#[derive(Serialize)]
pub(super) struct TokenChanges {
    pub(super) token: String,
    #[serde(flatten)]
    pub(super) blocks: Blocks,
}

#[derive(Serialize)]
pub(super) struct FileChanges {
    pub(super) probe: String,
    /// The sites at which the file's presence is known in both collections.
    compared: u64,
    #[serde(flatten)]
    pub(super) changes: Changes,
}

/// How something that holds or not for each site has moved, among the sites that are compared.
#[derive(Default, Serialize)]
pub(super) struct Changes {
    old: u64,
    new: u64,
    /// One edit can put a site into a hundred lists, so they share its name.
    #[serde(serialize_with = "names")]
    pub(super) began: Vec<Rc<str>>,
    #[serde(serialize_with = "names")]
    pub(super) stopped: Vec<Rc<str>>,
    pub(super) paired: Change,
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

impl Sites {
    /// Says whether the site is excluded.
    fn add(&mut self, history: &[Option<Seen>]) -> bool {
        let is_excluded = history.iter().flatten().any(Seen::is_excluded);
        let collected =
            |at: usize| history[at].as_ref()?.status.filter(|&it| it == Status::Collected);
        match (collected(0), collected(1)) {
            _ if is_excluded => self.excluded += 1,
            (Some(_), Some(_)) => self.in_both += 1,
            (Some(_), None) => self.only_old += 1,
            (None, Some(_)) => self.only_new += 1,
            (None, None) => {}
        }
        is_excluded
    }
}

impl Comparison {
    /// `waves` are the old one and the new one.
    pub(super) fn new(waves: &Waves, questions: &Questions) -> anyhow::Result<Self> {
        let codebook = questions.codebook();
        let tokens = || codebook.tokens.iter().map(|it| it.token.clone());
        let files = || codebook.probes.iter().filter(|probe| probe.is_for_a_file());
        let crawlers = [Crawlers::AnyAi].into_iter().chain(tokens().map(Crawlers::Token));
        let blocks =
            crawlers.flat_map(|it| [Rule::Explicit, Rule::Effective].map(|by| it.treated(by)));
        let measures = blocks.chain(files().map(Measure::adopts));
        let mut all: Vec<(&Question, Changes)> =
            measures.map(|it| (questions.for_change(&it), Changes::default())).collect();

        let (mut pair, mut sites) = (Pair::new(&waves.list, 0, 1), Sites::default());
        let mut missing = BTreeMap::new();
        let mut reaches = Vec::from_iter(waves.list.iter().map(Reach::new));
        waves.for_each_site(|domain, history| {
            for (reach, seen) in reaches.iter_mut().zip(history) {
                seen.iter().for_each(|seen| reach.add(seen, &[]));
            }
            pair.add(questions, history, &[]);
            if sites.add(history) {
                return Ok(());
            }
            match [0, 1].map(|at| history[at].as_ref().map(|seen| seen.coverage)) {
                [Some(old), Some(new)] if old.is_known() && new.is_known() => {
                    sites.robots_compared += 1;
                }
                standing => *missing.entry(standing).or_default() += 1,
            }
            if let [Some(old), Some(new)] = history {
                let domain = &Rc::from(domain);
                for (question, changes) in &mut all {
                    changes.add(domain, old.answers.to(question).zip(new.answers.to(question)));
                }
            }
            Ok(())
        })?;

        let mut all =
            all.into_iter().map(|(it, changes)| Changes { paired: pair.change(it), ..changes });
        let mut next = || all.next().unwrap_or_default();
        let any_ai = Blocks { explicit: next(), effective: next() };
        let tokens = tokens().map(|token| TokenChanges {
            token,
            blocks: Blocks { explicit: next(), effective: next() },
        });
        let tokens = tokens.collect();
        let files = files().zip(all).map(|(probe, changes)| FileChanges {
            probe: probe.id.clone(),
            compared: changes.paired.of,
            changes,
        });
        let missing =
            missing.into_iter().map(|([old, new], sites)| NotCompared { old, new, sites });
        Ok(Self {
            schema: "wmrw-comparison/1",
            codebook_sha256: codebook.sha256(),
            old: described(&waves.list[0]),
            new: described(&waves.list[1]),
            weighted: pair.joint.design.weighted,
            weighting: pair.joint.weighting.clone(),
            caveats: caveats(&Vec::from_iter(waves.list.iter().zip(&reaches))),
            sites,
            not_compared: missing.collect(),
            any_ai,
            tokens,
            files: files.collect(),
        })
    }
}

fn described(wave: &Wave) -> Value {
    json!({
        "name": wave.name,
        "first": wave.period.map(|period| period.first),
        "last": wave.period.map(|period| period.last),
        "source": wave.provenance.source_code,
        "sourceName": wave.provenance.source_name(),
    })
}
