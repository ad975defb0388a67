//! One session of `fetcher history`: the captures are retrieved, and then each wave is written.

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use url::Url;
use wmrw_shared::base::files;
use wmrw_shared::base::text::printable;
use wmrw_shared::model::source::{Days, Source, SourceKind};
use wmrw_shared::model::visit::FailureClass;
use wmrw_shared::store::data_dir::DataDir;
use wmrw_shared::store::manifest::{Manifest, Session};

use super::retrieval::{Lacking, Retrieval, SEARCHED, searched};
use super::wave::{Reach, Wave};
use super::{Terms, fault};
use crate::millis;
use crate::plan::host_of;
use crate::run::schedule::StopSignals;
use crate::run::session::{Console, Outcomes, Progress, manifest};
use crate::run::{Halt, status_without_contact};
use crate::source::captures::Catalog;
use crate::source::history::{
    Client, CommonCrawl, Failed, Pace, Pause, Period, Wayback, WebArchive,
};
use crate::source::live::Family;
use crate::source::live::Network;
use crate::store::shard::Shard;

pub(crate) struct History {
    /// The folder of the waves.
    pub(crate) root: DataDir,
    pub(crate) kind: SourceKind,
    pub(crate) url: Url,
    /// Those of this shard, in order.
    pub(crate) waves: Vec<Days>,
    pub(crate) shard: Option<Shard>,
    /// What the archive asks for, or more slowly.
    pub(crate) pace: Pace,
    /// The pace if the archive is in the user's own network.
    pub(crate) own_pace: Pace,
    pub(crate) network: Network,
}

/// How a session went.
#[derive(Default)]
pub(crate) struct Retrieved {
    pub(crate) waves: Vec<(String, WaveState)>,
    pub(crate) requests: u64,
    pub(crate) bytes: u64,
    pub(crate) lost: u64,
    pub(crate) excluded: u64,
    pub(crate) halt: Option<Halt>,
}

pub(crate) enum WaveState {
    /// What this session added, and the sites that are still to do.
    Written(Outcomes, u64),
    DoneBefore,
    /// The archive made no crawl then, so there is no wave.
    NoCrawl,
}

impl Retrieved {
    pub(crate) fn is_whole(&self) -> bool {
        self.waves.iter().all(|(_, state)| !matches!(state, WaveState::Written(_, 1..)))
    }
}

fn name(days: Days) -> String {
    days.first.strftime("%Y-%m").to_string()
}

impl History {
    fn wave(&self, days: Days) -> Wave {
        let source = Source {
            kind: self.kind,
            url: Some(self.url.to_string()),
            days: Some(days),
            files: None,
        };
        Wave { dir: DataDir::new(self.root.root().join(name(days))), source }
    }

    /// The waves that lack sites. It refuses those that hold anything else.
    pub(super) fn lacking(&self, terms: &Terms) -> Result<Vec<Lacking>> {
        self.refuse_other_waves()?;
        let mut lacking = Vec::new();
        for &days in &self.waves {
            let (due, mut is_due) =
                (self.wave(days).check(terms)?, vec![false; terms.inputs.sites.len()]);
            due.iter().for_each(|&place| is_due[place as usize] = true);
            lacking.extend((!due.is_empty()).then_some(Lacking { days, is_due }));
        }
        Ok(lacking)
    }

    /// Waves of one archive that overlap would count the same captures twice.
    fn refuse_other_waves(&self) -> Result<()> {
        let folders = files::names(self.root.root())?.into_iter();
        for folder in folders.map(|name| self.root.root().join(name)).filter(|it| it.is_dir()) {
            // Another program's folder is none of our business.
            let manifest = Manifest::read(&DataDir::new(&folder)).ok().flatten();
            let source = manifest.as_ref().and_then(Manifest::source);
            let Some(theirs) = source.filter(|it| it.kind == self.kind).and_then(|it| it.days)
            else {
                continue;
            };
            if let Some(ours) = self.waves.iter().find(|it| **it != theirs && it.overlap(theirs)) {
                bail!(
                    "{} holds the wave of {theirs}, which overlaps with that of {ours}. Keep to its \
                     first month and --every, remove that folder, or choose another --data-dir",
                    folder.display()
                );
            }
        }
        Ok(())
    }

    /// An error means that nothing was asked.
    pub(crate) async fn run(&self, terms: &Terms) -> Result<Retrieved> {
        match self.kind {
            SourceKind::CommonCrawl => self.run_at(CommonCrawl::new(self.url.clone()), terms).await,
            kind => self.run_at(Wayback::new(kind, self.url.clone()), terms).await,
        }
    }

    async fn run_at(&self, archive: impl WebArchive, terms: &Terms) -> Result<Retrieved> {
        let mut stop_signals = StopSignals::listen()?;
        let (lacking, pace) = (self.lacking(terms)?, self.pace().await?);
        let is_whole = |days: &&_| lacking.iter().all(|wave| wave.days != **days);
        for &days in self.waves.iter().filter(is_whole) {
            self.wave(days).keep_columns(terms)?;
        }
        let shard = self.shard.map(|it| format!("-{}-of-{}", it.index, it.count));
        let catalog = Catalog::lock(&self.root, &format!("history{}", shard.unwrap_or_default()))?;
        catalog.keep_to("archives", &format!("{} {}", self.kind, self.url))?;
        catalog.keep_to("probes", &terms.probes_sha256())?;
        catalog.index()?;
        terms.inputs.opt_outs.refresh()?;
        catalog.clear(|host| terms.inputs.opt_outs.covers(host))?;
        let mut blank = manifest::blank(&terms.crawler, &terms.inputs, terms.compression, "");
        blank.options.gap_ms = millis(pace.gap);

        let console = Console::new(0);
        let say = |message: String| console.say(printable(&message));
        let pause = Pause::of(&self.root, host_of(&self.url));
        let mut retrieval = Retrieval {
            archive,
            client: Client::new(&self.network, &terms.crawler, pace, &pause, &say),
            kind: self.kind,
            catalog: &catalog,
            terms,
            console: &console,
            periods: None,
            lost: 0,
            excluded: 0,
            doubted: Vec::new(),
        };
        let halt = tokio::select! {
            biased;
            signal = stop_signals.next() => Some(Halt::Signal(signal)),
            outcome = retrieval.run(&lacking) => outcome.err().map(|(Failed::Request(cause) | Failed::Session(cause))| Halt::Fault(cause)),
        };
        let Retrieval { client: Client { requests, bytes, .. }, periods, lost, excluded, .. } =
            retrieval;
        let mut done = Retrieved { waves: Vec::new(), requests, bytes, lost, excluded, halt };
        let gathered = Gathered { catalog: &catalog, periods, terms, blank, console: &console };
        for &days in &self.waves {
            let state = match lacking.iter().find(|wave| wave.days == days) {
                None => Ok(WaveState::DoneBefore),
                Some(lacking) => gathered.write(&self.wave(days), lacking, done.halt.as_ref()),
            };
            match state {
                Ok(state) => done.waves.push((name(days), state)),
                Err(error) => return Ok(Retrieved { halt: Some(fault(error)), ..done }),
            }
            // The catalog keeps what the later waves need.
            if let Ok(signal) = tokio::time::timeout(Duration::ZERO, stop_signals.next()).await
                && done.halt.replace(Halt::Signal(signal)).is_some()
            {
                return Ok(Retrieved { halt: Some(Halt::Aborted(signal)), ..done });
            }
        }
        pause.remove_if_over();
        if done.is_whole() || catalog.is_empty(SEARCHED)? {
            catalog.remove()?;
        }
        Ok(done)
    }

    /// `--gap` may be shorter than the archive's own only in the user's network.
    async fn pace(&self) -> Result<Pace> {
        let mut addresses = Vec::new();
        for family in [Family::V4, Family::V6] {
            match self.network.addresses(&self.url, family).await {
                Ok(found) => addresses.extend(found),
                Err(failure) => ensure!(
                    failure.class != FailureClass::BlockedAddress || !addresses.is_empty(),
                    "{} has no public address; if it is your own, name it with --allow-net",
                    host_of(&self.url)
                ),
            }
        }
        let is_own =
            !addresses.is_empty() && addresses.iter().all(|&ip| self.network.guard.is_own(ip));
        Ok(if is_own { self.own_pace } else { self.pace })
    }
}

/// What a retrieval has left for the waves.
struct Gathered<'a> {
    catalog: &'a Catalog,
    /// `None` if the archive did not even name them.
    periods: Option<Vec<Period>>,
    terms: &'a Terms,
    blank: Session,
    console: &'a Console,
}

impl Gathered<'_> {
    /// Writes the sites for which every period of the wave has been searched.
    fn write(&self, wave: &Wave, lacking: &Lacking, halt: Option<&Halt>) -> Result<WaveState> {
        let due = (0..).zip(&lacking.is_due).filter(|(_, is_due)| **is_due).map(|(place, _)| place);
        let unwritten = WaveState::Written(Outcomes::default(), due.clone().count() as u64);
        let Some(periods) = &self.periods else { return Ok(unwritten) };
        let periods: Vec<_> = periods.iter().filter(|it| it.days.overlap(lacking.days)).collect();
        if periods.is_empty() {
            return Ok(WaveState::NoCrawl);
        }
        let (inputs, mut ready, mut has_any) = (&self.terms.inputs, Vec::new(), false);
        self.catalog.read(|catalog| {
            for place in due {
                let site = inputs.sites.get(place);
                let notes = periods
                    .iter()
                    .map(|period| catalog.note(&searched(period, lacking.days, site)));
                let is_searched = notes.collect::<Result<Option<Vec<_>>>>()?.is_some();
                let needs_none =
                    status_without_contact(site.domain, inputs.opt_outs.covers(site.domain))
                        .is_some();
                ready.extend((is_searched || needs_none).then_some(place));
                has_any |= is_searched;
            }
            Ok(())
        })?;
        // A wrong address must not leave waves behind that refuse the right one.
        if !has_any && halt.is_some() {
            return Ok(unwritten);
        }
        let mut writing = wave.begin(self.terms, &self.blank)?;
        ready.retain(|place| writing.due.binary_search(place).is_ok());
        let left = (writing.due.len() - ready.len()) as u64;
        let reach = Reach { is_complete: &|_| true, is_open: &|_| false };
        let mut progress = Progress::new(self.console.clone());
        writing.write(self.catalog, &ready, &reach, &mut progress)?;
        progress.finish();
        Ok(WaveState::Written(writing.end(halt)?, left))
    }
}
