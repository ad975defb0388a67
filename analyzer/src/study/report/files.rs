//! Adoption of each file, counted three ways to show what a naive count inflates.

use std::collections::BTreeMap;

use serde::Serialize;
use wmrw_shared::codebook::{Probe, Tier};
use wmrw_shared::model::probe_id::{CONTROL_ROOT, LLMS_TXT};
use wmrw_shared::model::visit::Reachability;

use super::rate::{Counts, Denominator, Rate};
use crate::read::validators::{LlmsTxtChecks, TextClass, Validation};
use crate::study::collection::Design;
use crate::study::record::SiteRecord;

pub(super) struct Tally<'a> {
    files: Vec<(&'a Probe, FileTally)>,
    control: FileTally,
    llms_txt: LlmsTxtTally,
}

#[derive(Default)]
struct FileTally {
    observed: Counts,
    answered_200: Counts,
    present: Counts,
    valid: Counts,
    unknown: BTreeMap<String, u64>,
}

#[derive(Default)]
struct LlmsTxtTally {
    present: Counts,
    generated: Counts,
    banner_only: Counts,
    generators: BTreeMap<String, Counts>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Files {
    pub probes: Vec<File>,
    /// A random path answered 200.
    pub catch_all: Rate,
    llms_txt: LlmsTxt,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct File {
    pub id: String,
    path: Option<String>,
    pub answered_200: Rate,
    present: Rate,
    /// `None` where there is no strict rule.
    pub valid: Option<Rate>,
    /// The processed sites that are not in the denominator, by reason.
    unknown: BTreeMap<String, u64>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct LlmsTxt {
    /// A banner names the plugin or platform that wrote it.
    generated: Rate,
    /// It is Markdown with a title, and invalid because such a banner stands above the title.
    fails_only_for_banner: Rate,
    generators: Vec<Generator>,
}

#[derive(Serialize)]
struct Generator {
    generator: String,
    rate: Rate,
}

impl FileTally {
    fn add<'r>(
        &mut self,
        stratum: usize,
        record: &'r SiteRecord,
        probe: &str,
    ) -> Option<&'r Validation> {
        let entry = record.request(probe)?;
        let Some(answer) = entry.observed() else {
            let reason = match (entry.not_fetched_reason, entry.reachability) {
                (Some(reason), _) => reason.to_string(),
                (None, Reachability::Ok | Reachability::Soft404) => "unreadable-body".to_owned(),
                (None, reachability) => reachability.to_string(),
            };
            *self.unknown.entry(reason).or_default() += 1;
            return None;
        };
        self.observed.add(stratum);
        self.answered_200.add_if(stratum, entry.status() == Some(200));
        self.present.add_if(stratum, answer.validation.present == Some(true));
        self.valid.add_if(stratum, answer.validation.valid == Some(true));
        Some(&answer.validation)
    }
}

impl LlmsTxtTally {
    fn add(&mut self, stratum: usize, validation: &Validation) {
        let checks: LlmsTxtChecks = validation.checks.own();
        if self.present.add_if(stratum, validation.present == Some(true))
            && let Some(generator) = &checks.generator
        {
            self.generated.add(stratum);
            self.generators.entry(generator.clone()).or_default().add(stratum);
            let otherwise_valid = checks.h1_anywhere && checks.file_class == TextClass::Markdown;
            self.banner_only.add_if(
                stratum,
                validation.valid == Some(false) && otherwise_valid && !checks.front_matter,
            );
        }
    }
}

impl<'a> Tally<'a> {
    pub(super) fn new(probes: &'a [Probe]) -> Self {
        let files = probes.iter().filter(|probe| probe.is_for_a_file());
        Self {
            files: files.map(|probe| (probe, FileTally::default())).collect(),
            control: FileTally::default(),
            llms_txt: LlmsTxtTally::default(),
        }
    }

    pub(super) fn add(&mut self, stratum: usize, record: &SiteRecord) {
        self.control.add(stratum, record, CONTROL_ROOT);
        for (probe, tally) in &mut self.files {
            if let Some(validation) =
                tally.add(stratum, record, &probe.id).filter(|_| probe.id == LLMS_TXT)
            {
                self.llms_txt.add(stratum, validation);
            }
        }
    }

    pub(super) fn figures(&self, design: &Design) -> Files {
        let file = |(probe, tally): &(&Probe, FileTally)| {
            let observed = design.base(Denominator::ProbeObserved, &tally.observed);
            File {
                id: probe.id.clone(),
                path: probe.path.clone(),
                answered_200: observed.rate(&tally.answered_200),
                present: observed.rate(&tally.present),
                valid: (probe.tier == Tier::TwoTier).then(|| observed.rate(&tally.valid)),
                unknown: tally.unknown.clone(),
            }
        };
        let llms_txt = &self.llms_txt;
        let present = design.base(Denominator::LlmsTxtPresent, &llms_txt.present);
        let generator = |(generator, sites): (&String, &Counts)| Generator {
            generator: generator.clone(),
            rate: present.overall(sites),
        };
        Files {
            probes: self.files.iter().map(file).collect(),
            catch_all: design
                .base(Denominator::ProbeObserved, &self.control.observed)
                .rate(&self.control.answered_200),
            llms_txt: LlmsTxt {
                generated: present.rate(&llms_txt.generated),
                fails_only_for_banner: present.rate(&llms_txt.banner_only),
                generators: llms_txt.generators.iter().map(generator).collect(),
            },
        }
    }
}
