//! `analyzer trend`: the [questions](Questions) of the report, followed through any number of waves.

mod by_group;
mod caveats;
mod find;
mod findings;
mod page;
mod plotter;
mod reading;
mod tables;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Result, bail};
use wmrw_shared::base::files;
use wmrw_shared::store::derived::{TREND_FILES, remove_trend_drafts};

pub(crate) use self::find::{Found, find};
pub(crate) use self::reading::{Need, built_codebook, common_codebook, deposited_codebook, need};
use self::tables::ChangesCsv;
use crate::page::Exhibits;
use crate::study::collection::Period;
use crate::study::figures::{
    Bits, Counts, Coverage, Questions, Sheet, write_differences, write_figures,
};
use crate::study::finding::Finding;
use crate::study::groups::{Groups, Place, Values};
use crate::study::methods::{self, Collected};
use crate::study::paper;
use crate::study::waves::{Joint, Pair, Reach, Seen, Wave, Waves};

struct Trend<'a> {
    questions: &'a Questions<'a>,
    groups: Groups,
    /// In the order of their dates.
    waves: Vec<Counted<'a>>,
    /// The design of the balanced panel.
    panel: Joint,
    /// Each wave with the next, and then the first with the last, unless that is among them.
    pairs: Vec<Pair>,
}

/// A wave and its counts.
struct Counted<'a> {
    wave: &'a Wave,
    period: Period,
    reach: Reach,
    all: Counts,
    balanced: Counts,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Panel {
    All,
    /// For each denominator, the sites that are in it in every wave.
    Balanced,
}

/// What a trend says on the terminal.
pub(crate) struct Summary {
    pub scope: String,
    /// How many of the covariates' rows matched.
    pub matched: Option<String>,
    pub caveats: Vec<String>,
    pub findings: Vec<Finding>,
    pub page: PathBuf,
}

/// Fails if a trend in `out` would replace a file that no trend wrote.
pub(crate) fn ensure_replaceable(out: &Path) -> Result<()> {
    if out.exists() && !out.is_dir() {
        bail!("{} is no folder; choose another --out", out.display());
    }
    TREND_FILES.iter().try_for_each(|(name, kind)| kind.ensure_replaceable(&out.join(name)))?;
    Ok(paper::ensure_unedited(out)?)
}

/// Writes the page and the tables of at least one wave into `out`.
pub(crate) fn write(
    mut waves: Waves,
    questions: &Questions,
    groups: Groups,
    disputed_probes: &[String],
    out: &Path,
) -> Result<Summary> {
    waves.list.sort_by_cached_key(|wave| (wave.period.map(Period::middle), wave.name.clone()));
    let mut trend = Trend::new(&waves.list, questions, groups)?;
    // The builds may have been long, and the user may have put something there meanwhile.
    ensure_replaceable(out)?;
    fs::create_dir_all(out).map_err(|error| files::at(out, error))?;
    remove_trend_drafts(out)?;

    let mut notes = (None, Vec::new());
    files::replace_by(&out.join("changes.csv"), |file| {
        let mut changes = ChangesCsv::new(file, questions, &waves.list)?;
        waves.for_each_site(|domain, history| {
            trend.add(history);
            changes.add(domain, history)
        })?;
        // A refusal here leaves an earlier trend whole.
        notes = trend.groups.conclude(&trend.last().reach.design).map_err(io::Error::other)?;
        changes.finish()
    })?;
    let sheets = trend.waves.iter().flat_map(|it| [Panel::All, Panel::Balanced].map(|of| (it, of)));
    let sheets = &Vec::from_iter(sheets.map(|(wave, panel)| trend.sheet(wave, panel)));
    write_figures(&out.join("figures.csv"), questions, &trend.groups, sheets)?;
    write_differences(&out.join("differences.csv"), questions, &trend.groups, sheets)?;
    tables::write_paired(&out.join("paired.csv"), &trend)?;
    tables::write_coverage(&out.join("coverage.csv"), &trend)?;

    let (caveats, methods, exhibits) =
        (caveats::of(&trend, disputed_probes), trend.methods(), Exhibits::default());
    let (html, findings) = page::render(&trend, &caveats, &methods, &exhibits)?;
    let page = out.join("index.html");
    files::replace(&page, (html + "\n").as_bytes())?;
    paper::write(out, exhibits.take(), &methods)?;
    let (matched, warnings) = notes;
    Ok(Summary {
        scope: trend.scope(),
        matched,
        caveats: [warnings, caveats].concat(),
        findings,
        page,
    })
}

impl<'a> Trend<'a> {
    fn new(waves: &'a [Wave], questions: &'a Questions, groups: Groups) -> Result<Self> {
        let counted = waves.iter().map(|wave| {
            let Some(period) = wave.period else {
                bail!("{} has no visit and no run-manifest.json to date it by", wave.name);
            };
            Ok(Counted {
                wave,
                period,
                reach: Reach::new(wave),
                all: Counts::default(),
                balanced: Counts::default(),
            })
        });
        let successive = (1..waves.len()).map(|to| (to - 1, to));
        let whole = (waves.len() > 2).then(|| (0, waves.len() - 1));
        Ok(Self {
            questions,
            groups,
            waves: counted.collect::<Result<_>>()?,
            panel: Joint::new(waves, &Vec::from_iter(0..waves.len())),
            pairs: successive.chain(whole).map(|(from, to)| Pair::new(waves, from, to)).collect(),
        })
    }

    /// Across waves a site has its latest value in each column. Within one it has that wave's, if
    /// that has any, so a home page that was seen once gives its language to every wave.
    fn add(&mut self, history: &[Option<Seen>]) {
        let among = |seen: &Option<Seen>| seen.as_ref().map(|it| it.answers.among.clone());
        let always = history.iter().map(among).reduce(|all, one| Some(all?.and(&one?)));
        let in_panel: Option<(usize, Bits)> = self.panel.add(history).zip(always.flatten());
        let filled = |own: &Values, other: &Values| -> Values {
            own.iter().zip(other).map(|(own, other)| own.or(*other)).collect()
        };
        let values = history.iter().flatten().map(|seen| seen.values.clone());
        let latest = values.reduce(|earlier, later| filled(&later, &earlier)).unwrap_or_default();
        let lasting = self.groups.slots(&latest);
        let mut ever = BTreeSet::new();
        for (wave, seen) in self.waves.iter_mut().zip(history) {
            let Some(seen @ Seen { stratum, answers, values, .. }) = seen else { continue };
            let own = self.groups.slots(&filled(values, &latest));
            wave.reach.add(seen, &own);
            if seen.is_excluded() {
                continue;
            }
            wave.all.add(
                self.questions,
                Place { stratum: *stratum, groups: &own },
                &answers.among,
                &answers.yes,
            );
            if let Some((stratum, always)) = &in_panel {
                wave.balanced.add(
                    self.questions,
                    Place { stratum: *stratum, groups: &lasting },
                    always,
                    &answers.yes,
                );
            }
            ever.extend(own);
        }
        self.groups.count(ever);
        self.pairs.iter_mut().for_each(|pair| pair.add(self.questions, history, &lasting));
    }

    /// The last wave that has a robots.txt, or else the last.
    fn last(&self) -> &Counted<'a> {
        let rated = self.waves.iter().rfind(|it| it.obtained() > 0);
        rated.unwrap_or(&self.waves[self.waves.len() - 1])
    }

    /// Whom the rates speak for.
    fn scope(&self) -> String {
        let of = |it: &Counted| methods::scope(it.wave.frame.as_ref(), &it.reach.design);
        let (last, scope) = (self.last(), of(self.last()));
        match self.waves.iter().all(|it| of(it) == scope) {
            true => scope,
            false => format!(
                "The waves do not all speak for the same sites. In {}: {scope}",
                last.wave.name
            ),
        }
    }

    fn methods(&self) -> String {
        let waves = self.waves.iter().map(|it| Collected {
            period: Some(it.period),
            provenance: &it.wave.provenance,
            frame: it.wave.frame.as_ref(),
            sample_sha256: &it.wave.sample_sha256,
            design: &it.reach.design,
            obtained: it.obtained(),
        });
        methods::paragraph(
            &Vec::from_iter(waves),
            self.questions.codebook(),
            self.groups.are_asked(),
        )
    }

    fn sheet(&'a self, it: &'a Counted, panel: Panel) -> Sheet<'a> {
        let (panel, counts, design) = match panel {
            Panel::All => ("all", &it.all, &it.reach.design),
            Panel::Balanced => ("balanced", &it.balanced, &self.panel.design),
        };
        let (wave, source) = (&*it.wave.name, &*it.wave.provenance.source_code);
        Sheet { wave, period: Some(it.period), source, panel, counts, design }
    }

    fn successive(&self) -> &[Pair] {
        &self.pairs[..self.waves.len() - 1]
    }
}

impl Counted<'_> {
    fn obtained(&self) -> u64 {
        self.reach.coverage()[Coverage::Obtained as usize]
    }

    /// Its name in a sentence, with its day unless the name has the year.
    fn dated_name(&self) -> String {
        let (name, [_, day, _]) = (&self.wave.name, self.period.days());
        if name.contains(&day.year().to_string()) {
            name.clone()
        } else {
            format!("{name} ({day})")
        }
    }
}
