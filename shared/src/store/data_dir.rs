//! The layout of a data directory, and its locks.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use crate::base::files;
use crate::store::derived::Kind;

/// One collection's directory. Naming a path creates nothing.
#[derive(Clone, Debug)]
pub struct DataDir(PathBuf);

/// The right to write a data directory's archive. It ends with the value or the process.
#[derive(Debug)]
pub struct Lock {
    _file: File,
}

/// Keeps an opt-out and the commands that write from the archive apart, until it is dropped.
///
/// Where the file system has no such locks, it does nothing.
#[derive(Debug)]
pub struct Hold {
    _directory: Option<File>,
}

/// Why a data directory cannot be written.
#[derive(Debug, thiserror::Error)]
pub enum LockError {
    /// Another process holds the lock.
    #[error("another fetcher is using {0}; wait for it to end, or choose another --data-dir")]
    Held(PathBuf),
    /// The directory cannot be created or written.
    #[error("cannot write to the data directory {0}: {1}; choose another --data-dir")]
    Unwritable(PathBuf, io::Error),
}

impl DataDir {
    /// The data directory at `root`.
    pub fn new(root: impl Into<PathBuf>) -> Self {
        Self(root.into())
    }

    /// The directory itself.
    pub fn root(&self) -> &Path {
        &self.0
    }

    /// Creates the directory if need be, and takes its lock.
    pub fn lock(&self) -> Result<Lock, LockError> {
        let unwritable = |error| LockError::Unwritable(self.0.clone(), error);
        fs::create_dir_all(&self.0).map_err(unwritable)?;
        let file = File::options().append(true).create(true).open(self.lock_file());
        let file = file.map_err(unwritable)?;
        self.make_private();
        // `is_locked` holds the lock for a moment, which must not turn a fetcher away.
        for _ in 0..10 {
            match file.try_lock() {
                Ok(()) => return Ok(Lock { _file: file }),
                Err(TryLockError::Error(error)) => return Err(unwritable(error)),
                Err(TryLockError::WouldBlock) => {
                    std::thread::sleep(std::time::Duration::from_millis(20));
                }
            }
        }
        Err(LockError::Held(self.0.clone()))
    }

    /// Whether a fetcher is at work here now.
    pub fn is_locked(&self) -> bool {
        File::open(self.lock_file())
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// For a command that writes what it read of sites. An opt-out waits for it, and then finds it.
    pub fn hold_for_deriving(&self) -> Hold {
        self.make_private();
        Hold { _directory: File::open(&self.0).ok().filter(|it| it.lock_shared().is_ok()) }
    }

    /// Waits for the commands that [hold](Self::hold_for_deriving) the directory, after `on_wait`.
    pub fn hold_for_erasing(&self, on_wait: impl FnOnce()) -> Hold {
        let directory = File::open(&self.0).ok();
        if let Some(directory) = &directory
            && matches!(directory.try_lock(), Err(TryLockError::WouldBlock))
        {
            on_wait();
            let _ = directory.lock();
        }
        Hold { _directory: directory }
    }

    /// Closes what holds bodies, which a copy or release 1.0.0 may have left open to every user.
    fn make_private(&self) {
        if !self.manifest().exists() {
            return;
        }
        let inside =
            files::names(&self.0).unwrap_or_default().into_iter().map(|it| self.0.join(it));
        let records = inside.filter(|folder| Kind::Build.is_at(&folder.join("build.json")));
        let ledger =
            self.ledger().exists().then(|| [self.ledger(), self.artifacts(), self.proofs()]);
        let evidence =
            [self.archive(), self.draws()].into_iter().chain(ledger.into_iter().flatten());
        evidence.chain(records).for_each(|path| files::make_private(&path));
    }

    fn lock_file(&self) -> PathBuf {
        self.0.join("fetcher.lock")
    }

    /// Downloaded ranking lists.
    pub fn tranco(&self) -> PathBuf {
        self.0.join("tranco")
    }

    /// The strata and the seed behind the sample.
    pub fn sampling_frame(&self) -> PathBuf {
        self.0.join("sampling-frame.json")
    }

    /// The sample: every rate's denominator.
    pub fn sample(&self) -> PathBuf {
        self.0.join("sample.csv")
    }

    /// The hash of a sample that has other columns, as the fetcher wrote it. It tells an edit.
    pub fn sample_as_written(&self) -> PathBuf {
        self.0.join("sample.csv.written")
    }

    /// The domains that asked to be left alone.
    pub fn opt_out(&self) -> PathBuf {
        self.0.join("opt-out.txt")
    }

    /// The WARC files.
    pub fn archive(&self) -> PathBuf {
        self.0.join("archive")
    }

    /// The responses of visits in flight.
    pub fn spool(&self) -> PathBuf {
        self.0.join("spool")
    }

    /// A line for each site, written before it is contacted.
    pub fn journal(&self) -> PathBuf {
        self.0.join("journal.jsonl")
    }

    /// The sessions and the closed archive files.
    pub fn manifest(&self) -> PathBuf {
        self.0.join("run-manifest.json")
    }

    /// The site records.
    pub fn records(&self) -> PathBuf {
        self.0.join("records")
    }

    /// The report, made to be published.
    pub fn report(&self) -> PathBuf {
        self.0.join("report")
    }

    /// The tables, made to be published.
    pub fn export(&self) -> PathBuf {
        self.0.join("export")
    }

    /// What a wave of a deposit has in place of a manifest, a frame and a build.
    pub fn deposited_wave(&self) -> PathBuf {
        self.0.join("wave.json")
    }

    /// Its sample and its facts.
    pub fn deposited_facts(&self) -> PathBuf {
        self.0.join("facts.jsonl.gz")
    }

    /// Its sample as a table.
    pub fn deposited_sites(&self) -> PathBuf {
        self.0.join("sites.csv")
    }

    /// The ledger's events.
    pub fn ledger(&self) -> PathBuf {
        self.0.join("ledger.sqlite")
    }

    /// The ledger's bodies, named by their hashes.
    pub fn artifacts(&self) -> PathBuf {
        self.0.join("artifacts")
    }

    /// The ledger's checkpoints, with their stamps.
    pub fn checkpoints(&self) -> PathBuf {
        self.0.join("checkpoints")
    }

    /// The ledger's proofs.
    pub fn proofs(&self) -> PathBuf {
        self.0.join("proofs")
    }

    /// Responses that were drawn for a check.
    pub fn draws(&self) -> PathBuf {
        self.0.join("draws")
    }

    /// The scan's pages.
    pub fn scorecard(&self) -> PathBuf {
        self.0.join("scorecard")
    }

    /// The scan's snapshots.
    pub fn snapshots(&self) -> PathBuf {
        self.0.join("snapshots")
    }
}
