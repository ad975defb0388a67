//! The disk. One thread writes the journal, the archive and the manifest, and groups their syncs.

pub(crate) mod erase;
pub(crate) mod journal;
pub(crate) mod ledger;
pub(crate) mod merge;
pub(crate) mod purge;
pub(crate) mod sample;
pub(crate) mod sample_columns;
pub(crate) mod shard;
pub(crate) mod spools;
pub(crate) mod versions;

use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use std::{fs, io};

use tokio::sync::oneshot;
use wmrw_shared::input::opt_out::OptOuts;
use wmrw_shared::store::archive::{self, ArchiveWriter, Compression, SpooledSite};
use wmrw_shared::store::data_dir::DataDir;
use wmrw_shared::store::manifest::{Manifest, Session};

use self::journal::{Event, Journal, JournalEntry, Withheld};
use self::purge::Scope;

/// A finished site is durable within a second: this long at most, and then the sync.
const SYNC_INTERVAL: Duration = Duration::from_millis(400);

/// Starts that come within this time of the journal's last sync wait, and share the next.
const JOURNAL_INTERVAL: Duration = Duration::from_millis(20);

/// Closes the archive files that a crash left open, and lists them in the stored manifest.
fn recover(dir: &DataDir, manifest: &mut Manifest) -> io::Result<()> {
    let unlisted = archive::recover(dir)?;
    if unlisted.is_empty() {
        return Ok(());
    }
    manifest.archive_files.extend(unlisted);
    manifest.write(dir)
}

/// A write has failed, and the run cannot go on. Without an error, [`Writer::finish`] gives it.
pub(crate) struct Unwritten(pub(crate) Option<io::Error>);

impl From<io::Error> for Unwritten {
    fn from(error: io::Error) -> Self {
        Self(Some(error))
    }
}

enum Order {
    Journal(JournalEntry, oneshot::Sender<()>),
    Site(Box<SpooledSite>, oneshot::Sender<()>),
    Session(Box<Session>),
    Purge(OptOuts, oneshot::Sender<Vec<String>>),
    Finish,
}

/// Hands work to the writer.
#[derive(Clone)]
pub(crate) struct Store(Sender<Order>);

impl Store {
    /// Returns once the site's start is durable in the journal.
    pub(crate) async fn start(&self, domain: &str) -> Result<(), Unwritten> {
        self.order(|done| Order::Journal(JournalEntry::new(Event::Start, domain, None), done)).await
    }

    /// Takes the site's start back. Nothing waits for that line.
    pub(crate) fn withdraw(&self, domain: &str, withheld: Option<Withheld>) {
        let line = JournalEntry::new(Event::Withdraw, domain, withheld);
        let _ = self.0.send(Order::Journal(line, oneshot::channel().0));
    }

    /// Returns once the site is written, so that finished sites cannot pile up in memory.
    pub(crate) async fn append(&self, site: SpooledSite) -> Result<(), Unwritten> {
        self.order(|done| Order::Site(Box::new(site), done)).await
    }

    /// Rewrites the manifest's last session.
    pub(crate) fn update(&self, session: Session) {
        let _ = self.0.send(Order::Session(Box::new(session)));
    }

    /// Purges the sites that were appended so far. The faults come when that is done.
    pub(crate) fn purge(&self, opt_outs: OptOuts) -> oneshot::Receiver<Vec<String>> {
        let (done, faults) = oneshot::channel();
        let _ = self.0.send(Order::Purge(opt_outs, done));
        faults
    }

    async fn order(
        &self,
        order: impl FnOnce(oneshot::Sender<()>) -> Order,
    ) -> Result<(), Unwritten> {
        let (done, is_done) = oneshot::channel();
        self.0.send(order(done)).map_err(|_| Unwritten(None))?;
        is_done.await.map_err(|_| Unwritten(None))
    }
}

/// The writing thread.
pub(crate) struct Writer {
    pub(crate) store: Store,
    thread: JoinHandle<(Manifest, io::Result<()>)>,
}

impl Writer {
    /// Writes `manifest`, whose last session is the one that begins, and starts the thread.
    pub(crate) fn start(
        dir: &DataDir,
        compression: Compression,
        manifest: Manifest,
        journal_length: u64,
    ) -> anyhow::Result<Self> {
        let mut files = Files {
            dir: dir.clone(),
            journal: Journal::open(dir.journal(), journal_length)?,
            archive: ArchiveWriter::new(dir, compression),
            manifest,
            spent_spools: Vec::new(),
        };
        files.manifest.write(dir)?;
        let (sender, orders) = mpsc::channel();
        let thread = thread::Builder::new().name("store".to_owned()).spawn(move || {
            // After an error the file stays open, for the next run to cut back.
            let result = files.serve(&orders).and_then(|()| files.archive.close());
            let result = result.map(|closed| files.manifest.archive_files.extend(closed));
            if result.is_ok() {
                files.remove_spent_spools();
            }
            (files.manifest, result)
        })?;
        Ok(Self { store: Store(sender), thread })
    }

    pub(crate) fn has_failed(&self) -> bool {
        self.thread.is_finished()
    }

    /// Closes the archive. Returns the manifest as it now stands, and the error if there was one.
    pub(crate) fn finish(self) -> (Manifest, io::Result<()>) {
        let _ = self.store.0.send(Order::Finish);
        self.thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

struct Files {
    dir: DataDir,
    journal: Journal,
    archive: ArchiveWriter,
    manifest: Manifest,
    /// Those of the sites that are in the archive, and may not be durable there yet.
    spent_spools: Vec<PathBuf>,
}

impl Files {
    fn serve(&mut self, orders: &Receiver<Order>) -> io::Result<()> {
        let mut unsynced_since: Option<Instant> = None;
        let (mut journalled, mut journal_due) = (Vec::new(), Instant::now());
        loop {
            let waited = unsynced_since.map_or(Duration::ZERO, |since| since.elapsed());
            let mut wait = SYNC_INTERVAL.saturating_sub(waited);
            if !journalled.is_empty() {
                wait = wait.min(journal_due.saturating_duration_since(Instant::now()));
            }
            let first = match orders.recv_timeout(wait) {
                Ok(order) => Some(order),
                Err(RecvTimeoutError::Timeout) => None,
                Err(RecvTimeoutError::Disconnected) => Some(Order::Finish),
            };
            let batch: Vec<_> = first.into_iter().chain(orders.try_iter()).collect();
            for order in batch {
                match order {
                    Order::Journal(line, done) => {
                        self.journal.add(&line)?;
                        journalled.push(done);
                    }
                    Order::Site(site, done) => {
                        self.append(*site)?;
                        unsynced_since.get_or_insert_with(Instant::now);
                        let _ = done.send(());
                    }
                    Order::Session(session) => {
                        self.manifest.sessions.pop();
                        self.manifest.sessions.push(*session);
                        self.manifest.write(&self.dir)?;
                    }
                    Order::Purge(opt_outs, done) => drop(done.send(self.purge(&opt_outs)?)),
                    Order::Finish => return self.journal.commit(),
                }
            }
            if !journalled.is_empty() && Instant::now() >= journal_due {
                journal_due = Instant::now() + JOURNAL_INTERVAL;
                self.journal.commit()?;
                for done in journalled.drain(..) {
                    let _ = done.send(());
                }
            }
            if unsynced_since.take_if(|since| since.elapsed() >= SYNC_INTERVAL).is_some() {
                self.archive.sync()?;
                self.remove_spent_spools();
            }
        }
    }

    fn purge(&mut self, opt_outs: &OptOuts) -> io::Result<Vec<String>> {
        self.manifest.archive_files.extend(self.archive.close()?);
        self.manifest.write(&self.dir)?;
        self.remove_spent_spools();
        let purged = purge::purge_closed(&self.dir, &mut self.manifest, Scope::OptedOut, opt_outs)?;
        erase::request::finish(&self.dir).map(|()| purged.faults)
    }

    /// One that stays is found to be spent by the next run.
    fn remove_spent_spools(&mut self) {
        self.spent_spools.drain(..).for_each(|path| drop(fs::remove_file(path)));
    }

    fn append(&mut self, site: SpooledSite) -> io::Result<()> {
        self.spent_spools.extend(site.path().map(PathBuf::from));
        if let Some(closed) = self.archive.append(site)? {
            self.manifest.archive_files.push(closed);
            self.manifest.write(&self.dir)?;
        }
        Ok(())
    }
}
