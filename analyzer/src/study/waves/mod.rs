//! Several collections under one reading, with their sites paired by domain.
//!
//! Each wave is read once, and its answers wait in a temporary file in the order of their domains.
//! Those are then merged, so memory holds one wave's sample, and after that one site's history.

mod caveats;
mod joint;
mod reach;
mod spill;

use std::io;
use std::ops::Range;

use anyhow::{Context, Result};
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use wmrw_shared::input::frame::SamplingFrame;
use wmrw_shared::input::opt_out::OptOuts;
use wmrw_shared::model::visit::Status;

pub(crate) use self::caveats::caveats;
pub(crate) use self::joint::{Joint, Pair};
pub(crate) use self::reach::Reach;
use self::spill::Spill;
use crate::study::collection::{Design, Period, Provenance, Study};
use crate::study::figures::{Answers, Coverage, Questions};
use crate::study::groups::{Groups, Traits, Values};

/// One collection, without its sites.
pub(crate) struct Wave {
    pub name: String,
    pub period: Option<Period>,
    pub provenance: Provenance,
    /// As its own opt-outs leave it. Those of the other waves show in [`Waves::for_each_site`].
    pub design: Design,
    pub frame: Option<SamplingFrame>,
    pub sample_sha256: String,
    is_damaged: bool,
    has_defects: bool,
    rows: Range<u64>,
}

impl Wave {
    /// Whether damage or a defect of ours has cost it a site.
    pub(crate) fn has_lost_a_site(&self) -> bool {
        self.is_damaged || self.has_defects
    }
}

/// What a wave has of a site that its sample lists.
#[derive(Serialize, Deserialize)]
pub(crate) struct Seen<A = Answers, V = Values> {
    /// Its place among the strata of that wave.
    pub stratum: usize,
    /// `None` if the run has not reached it.
    pub status: Option<Status>,
    pub coverage: Coverage,
    pub answers: A,
    /// None if it is excluded.
    pub values: V,
}

pub(crate) struct Waves {
    pub list: Vec<Wave>,
    excluded: OptOuts,
    spill: Spill,
}

impl Waves {
    /// `excluded` holds beside the opt-outs that the waves bring.
    pub(crate) fn new(excluded: OptOuts) -> Result<Self> {
        Ok(Self { list: Vec::new(), excluded, spill: Spill::new().context(Spill::ADVICE)? })
    }

    pub(crate) fn read(
        &mut self,
        study: &Study,
        questions: &Questions,
        groups: &mut Groups,
    ) -> Result<()> {
        self.excluded.merge(study.excluded.clone());
        let put = questions.put_to(&study.build.codebook);
        let work = |facts| {
            let Answers { among, yes } = questions.answers(&facts);
            let answers = Answers { among: among.and(&put), yes };
            (answers, Coverage::of(&facts), Period::of_visit(&facts), Traits::of(&facts))
        };
        // Most sites answer as many others do.
        let (mut distinct, mut kinds) = (IndexSet::new(), IndexSet::new());
        let (mut rows, mut visits) = (Vec::with_capacity(study.sample().len()), None::<Period>);
        study.map_facts(work, |site, stratum, status, collected| {
            let unprocessed =
                || (Answers::default(), Coverage::of_unprocessed(status), None, Traits::default());
            let (answers, coverage, visit, traits) = collected.unwrap_or_else(unprocessed);
            let mut values = Values::new();
            if status != Some(Status::Excluded) && !self.excluded.covers(&site.domain) {
                visits = visits.into_iter().chain(visit).reduce(Period::join);
                values =
                    groups.values(site, &study.design.strata[stratum], &traits, &self.excluded)?;
            }
            let (answers, values) = (distinct.insert_full(answers).0, kinds.insert_full(values).0);
            rows.push(Seen { stratum, status, coverage, answers, values });
            Ok(())
        })?;
        let mut order = Vec::from_iter(study.sample().iter().map(|site| &site.domain).zip(0..));
        order.sort_unstable();
        let sorted = order.into_iter().map(|(domain, at): (_, usize)| {
            let Seen { stratum, status, coverage, answers, values } = rows[at];
            (
                domain,
                Seen {
                    stratum,
                    status,
                    coverage,
                    answers: &distinct[answers],
                    values: &kinds[values],
                },
            )
        });
        self.list.push(Wave {
            name: study.name.clone(),
            period: study.period(visits),
            provenance: study.provenance.clone(),
            design: study.design.clone(),
            frame: study.frame.clone(),
            sample_sha256: study.sample_sha256.clone(),
            is_damaged: study.build.damaged_places > 0,
            has_defects: study.build.records.collector_error > 0,
            rows: self.spill.append(sorted).context(Spill::ADVICE)?,
        });
        Ok(())
    }

    /// Streams every listed domain in alphabetical order, with what each wave has of it.
    ///
    /// A site that is excluded in any wave is so in all that list it, and has no answers.
    pub(crate) fn for_each_site(
        &self,
        mut each: impl FnMut(&str, &[Option<Seen>]) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut readers: Vec<_> =
            self.list.iter().map(|wave| self.spill.read(wave.rows.clone())).collect();
        let heads = readers.iter_mut().map(|reader| reader.next().transpose());
        let mut heads: Vec<Option<(String, Seen)>> = heads.collect::<io::Result<_>>()?;
        let mut history = Vec::new();
        while let Some(domain) = heads.iter().flatten().map(|head| &head.0).min().cloned() {
            history.clear();
            for (head, reader) in heads.iter_mut().zip(&mut readers) {
                let seen = head.take_if(|head| head.0 == domain).map(|head| head.1);
                if seen.is_some() {
                    *head = reader.next().transpose()?;
                }
                history.push(seen);
            }
            if self.excluded.covers(&domain) || history.iter().flatten().any(Seen::is_excluded) {
                for seen in history.iter_mut().flatten() {
                    (seen.status, seen.answers) = (Some(Status::Excluded), Answers::default());
                    seen.values.clear();
                }
            }
            each(&domain, &history)?;
        }
        Ok(())
    }
}

impl Seen {
    pub(crate) fn is_excluded(&self) -> bool {
        self.status == Some(Status::Excluded)
    }
}
