//! One session of `fetcher import`.

use std::collections::{BTreeSet, HashSet};
use std::io;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use indicatif::DecimalBytes;
use wmrw_shared::base::text::{counted, printable, thousands};
use wmrw_shared::base::time::Time;
use wmrw_shared::input::domain;
use wmrw_shared::input::site::Listed;
use wmrw_shared::model::source::{Days, Source, SourceKind};
use wmrw_shared::store::data_dir::DataDir;
use wmrw_shared::store::manifest::Manifest;

use super::wave::{Deferred, Reach, Wave, Writing};
use super::workers::spread;
use super::{Terms, fault};
use crate::plan::{ROBOTS_PATH, host_of};
use crate::run::Halt;
use crate::run::session::{Console, Outcomes, Progress, manifest};
use crate::source::captures::{Catalog, Kept};
use crate::source::import::{Batch, Files, Search, Sweep, Task};

/// Without a sample. Each takes some 400 bytes of memory.
const MAX_HOSTS: usize = 2_000_000;
/// What has been read is made durable this often, or at this size.
const COMMIT_EVERY: (Duration, usize) = (Duration::from_secs(1), 32 << 20);

pub(crate) struct Import {
    pub(crate) dir: DataDir,
    pub(crate) files: Files,
    pub(crate) observed_at: Option<Time>,
    pub(crate) days: Option<Days>,
}

/// How an import went.
#[derive(Default)]
pub(crate) struct Imported {
    pub(crate) outcomes: Outcomes,
    pub(crate) done_before: u64,
    /// Whether any file was, also one that an earlier session read.
    pub(crate) is_damaged: bool,
    pub(crate) cut_short: u64,
    pub(crate) without_original: u64,
    pub(crate) halt: Option<Halt>,
}

struct Session<'a> {
    import: &'a Import,
    catalog: Catalog,
    console: Console,
    done: Imported,
}

impl Import {
    /// Without sites in `terms`, the sample is the hosts that have a robots.txt capture. An error
    /// means that the call or its files are unusable.
    pub(crate) fn run(&self, mut terms: Terms) -> Result<Imported> {
        let kind = if self.files.saved.is_empty() { SourceKind::Warc } else { SourceKind::Saved };
        let files = self.files.identity(self.observed_at)?;
        let source = Source { kind, url: None, days: self.days, files: Some(files) };
        let wave = Wave { dir: self.dir.clone(), source };
        let (due, sampled) = (wave.check(&terms)?.len(), terms.inputs.sites.len());
        let catalog = Catalog::lock(&self.dir, "import")?;
        let is_damaged = Manifest::read(&self.dir)?.is_some_and(|it| it.is_source_damaged());
        let done = Imported { done_before: (sampled - due) as u64, is_damaged, ..<_>::default() };
        if sampled > 0 && due == 0 {
            return catalog.remove().and_then(|()| wave.keep_columns(&terms)).map(|()| done);
        }
        catalog.keep_to("files or dates", &serde_json::to_string(&wave.source)?)?;
        catalog.keep_to("probes", &terms.probes_sha256())?;
        // What was gathered for all sites will do for any sample.
        let is_for_all = sampled == 0 || catalog.note("sites")?.is_some_and(|it| it == "all");
        catalog.keep_to(
            "sites",
            &if is_for_all { "all".into() } else { terms.inputs.sites.sha256() },
        )?;

        let mut session = Session { import: self, catalog, console: Console::new(0), done };
        if let Err(error) = session.sweep(&terms, is_for_all) {
            return Ok(Imported { halt: Some(fault(error)), ..session.done });
        }
        match session.sample_found(&terms) {
            Ok(found) => found.into_iter().zip(1..).for_each(|(domain, sample_order)| {
                terms.inputs.sites.push(Listed { domain: &domain, sample_order, ..<_>::default() });
            }),
            Err(error) => return session.catalog.remove().and(Err(error)),
        }
        let mut blank = manifest::blank(&terms.crawler, &terms.inputs, terms.compression, "");
        blank.source_damaged = session.done.is_damaged;
        let mut writing = wave.begin(&terms, &blank)?;
        let halt = session.write(&mut writing, &terms, is_for_all).err().map(fault);
        session.done.without_original = writing.without_original;
        let Session { catalog, mut done, .. } = session;
        match writing.end(halt.as_ref()) {
            Ok(outcomes) => (done.outcomes, done.halt) = (outcomes, halt),
            Err(error) => done.halt = Some(Halt::Unwritten(Some(error))),
        }
        if done.halt.is_none() {
            catalog.remove()?;
        }
        Ok(done)
    }

    fn sweep<'a>(&'a self, terms: &'a Terms, is_for_all: bool) -> Sweep<'a> {
        let sample = (!is_for_all).then_some(&terms.inputs.sites);
        Sweep::new(&self.files, &terms.crawler, sample, self.observed_at)
    }
}

impl Session<'_> {
    /// Reads the files that no earlier session has.
    fn sweep(&mut self, terms: &Terms, is_for_all: bool) -> Result<()> {
        let sweep = self.import.sweep(terms, is_for_all);
        self.import.files.damage.iter().for_each(|place| self.tell_damage(place));
        let mut tasks = Vec::new();
        for task in sweep.tasks() {
            match self.catalog.note(&task.name().unwrap_or_default())? {
                Some(damage) => damage.lines().for_each(|place| self.tell_damage(place)),
                None => tasks.push(task),
            }
        }
        self.read(&sweep, tasks, terms)?;
        self.catalog.index()
    }

    fn tell_damage(&mut self, place: &str) {
        self.console.say(format_args!("damage: {}", printable(place)));
        self.done.is_damaged = true;
    }

    fn read(&mut self, sweep: &Sweep<'_>, tasks: Vec<Task<'_>>, terms: &Terms) -> Result<()> {
        let total = tasks.iter().map(|task| sweep.bytes(task)).sum();
        let threads = terms.crawler.limits.sites_at_once.min(tasks.len());
        spread(
            threads,
            tasks.into_iter(),
            threads,
            |tasks, batches| {
                let mut send =
                    |batch| batches.send(batch).map_err(|_| io::ErrorKind::BrokenPipe.into());
                for task in tasks {
                    sweep.read(&task, &mut send)?;
                }
                Ok(())
            },
            |batches| self.keep(&batches, total, terms),
        )
    }

    fn keep(&mut self, batches: &Receiver<Batch>, total: u64, terms: &Terms) -> Result<()> {
        let (mut progress, mut read) = (Progress::new(self.console.clone()), 0);
        while let Ok(first) = batches.recv() {
            let (deadline, mut held) = (Instant::now() + COMMIT_EVERY.0, vec![first]);
            let mut bytes = held[0].size();
            while bytes < COMMIT_EVERY.1
                && let Some(left) = deadline.checked_duration_since(Instant::now())
                && let Ok(batch) = batches.recv_timeout(left)
            {
                bytes += batch.size();
                held.push(batch);
            }
            terms.inputs.opt_outs.refresh()?;
            self.catalog
                .write(|catalog| held.iter().try_for_each(|batch| add(batch, catalog, terms)))?;
            for batch in held {
                (read, self.done.cut_short) =
                    (read + batch.bytes_read, self.done.cut_short + batch.cut_short);
                batch
                    .warnings
                    .iter()
                    .for_each(|it| self.console.say(format_args!("warning: {}", printable(it))));
                batch
                    .done
                    .iter()
                    .flat_map(|(_, damage)| damage)
                    .for_each(|place| self.tell_damage(place));
            }
            if total > 0 {
                progress.count(read, total, || {
                    format!("{} of {} read", DecimalBytes(read), DecimalBytes(total))
                });
            }
        }
        progress.finish();
        Ok(())
    }

    /// The sites to add to those of `terms`: if it has none, the hosts with a robots.txt capture.
    fn sample_found(&self, terms: &Terms) -> Result<BTreeSet<String>> {
        let (mut hosts, mut has_any) = (BTreeSet::new(), self.catalog.has_locators()?);
        has_any |= !self.import.files.saved.is_empty();
        ensure!(
            has_any,
            "no capture was found; name WARC or WACZ files, or the folder that saved robots.txt files are in"
        );
        if !terms.inputs.sites.is_empty() {
            return Ok(hosts);
        }
        self.catalog.for_each_url(Kept::times(self.import.days), |url| {
            hosts.extend((url.path() == ROBOTS_PATH).then(|| domain::normalise(host_of(&url))));
            let most = thousands(MAX_HOSTS as u64);
            ensure!(hosts.len() <= MAX_HOSTS, "the files have the robots.txt of over {most} hosts; choose among them with --sample");
            Ok(())
        })?;
        if hosts.is_empty() {
            let files = counted(
                (self.import.files.warcs.len() + self.import.files.saved.len()) as u64,
                "file",
            );
            let days = self.import.days.map(|days| format!(" from {days}")).unwrap_or_default();
            bail!(
                "there is no capture of a robots.txt{days} in {files}; name the sites with --sample"
            );
        }
        Ok(hosts)
    }

    /// Each round finds what the sites of the last one led to, so there are as many as a chain of
    /// redirects, revisits and a licence is long.
    fn write(&mut self, writing: &mut Writing<'_>, terms: &Terms, is_for_all: bool) -> Result<()> {
        let (sweep, has_warcs) =
            (self.import.sweep(terms, is_for_all), !self.import.files.warcs.is_empty());
        let mut progress = Progress::new(self.console.clone());
        let (mut due, mut searched) = (writing.due.clone(), HashSet::new());
        while !due.is_empty() {
            let reach = Reach {
                is_complete: &|url| sweep.wants(url),
                is_open: &|gap| has_warcs && !searched.contains(gap),
            };
            let Deferred { places, gaps } =
                writing.write(&self.catalog, &due, &reach, &mut progress)?;
            if !gaps.is_empty() {
                let search = Search(&gaps);
                let located = search.locate(&self.catalog)?;
                let tasks =
                    located.iter().map(|(&file, offsets)| Task::Again(file, offsets, &search));
                self.read(&sweep, tasks.collect(), terms)?;
            }
            searched.extend(gaps);
            due = places;
        }
        progress.finish();
        Ok(())
    }
}

fn add(batch: &Batch, catalog: &Catalog, terms: &Terms) -> Result<()> {
    let mut captures =
        batch.captures.iter().filter(|it| !terms.inputs.opt_outs.covers(host_of(&it.url)));
    captures.try_for_each(|capture| catalog.add(capture))?;
    let (file, locators) = &batch.locators;
    if !locators.is_empty() {
        catalog.add_locators(*file, locators)?;
    }
    batch.done.iter().try_for_each(|(task, damage)| {
        let places: Vec<_> = damage.iter().map(|place| printable(place)).collect();
        catalog.set_note(task, &places.join("\n"))
    })
}
