//! The archive: every visit's responses and its commit mark, in WARC files.
//!
//! The fetcher gathers a visit in a [`Spool`] and hands it to the [`ArchiveWriter`]; after a crash
//! it calls [`recover`] first. Readers open an [`Index`], which gives an [`Entry`] for each visit
//! and the [`ArchivedSite`] behind it. `docs/archive.md` describes the format.
//!
//! ```
//! use wmrw_shared::store::archive::{ArchiveWriter, Compression, Index, Spool};
//! use wmrw_shared::model::visit::{Status, Visit};
//! use wmrw_shared::store::data_dir::DataDir;
//! use wmrw_shared::model::profile::Profile;
//! use wmrw_shared::input::site::Site;
//! use wmrw_shared::base::time::Time;
//! # let scratch = tempfile::tempdir()?;
//! # let dir = DataDir::new(scratch.path());
//! # let domain = "example.com".to_owned();
//! # let site = Site { domain, rank: None, stratum: None, sample_order: 1, category: None, columns: <_>::default() };
//!
//! let visit = Visit::new(Profile::Study, site, Status::Excluded, "ExampleBot", Time::now());
//! let mut writer = ArchiveWriter::new(&dir, Compression::Zstd);
//! writer.append(Spool::in_memory(Compression::Zstd).commit(&visit)?)?;
//! writer.close()?;
//!
//! let index = Index::open(&dir)?;
//! let entries = index.find("example.com")?;
//! assert_eq!(index.read(&entries[0])?.visit, visit);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod cache;
mod check;
mod contents;
mod damage;
mod file;
pub mod foreign;
mod format;
mod index;
mod records;
mod recovery;
mod revisit;
mod rewrite;
mod site;
mod spool;
mod writer;

pub use self::check::Checked;
pub use self::damage::Damage;
pub use self::file::WarcFile;
pub use self::format::{Compression, commit_mark, opens_our_file};
pub use self::index::{Entry, Index, Location, for_each_entry};
pub use self::records::{Exchange, Obtained};
pub use self::recovery::recover;
pub use self::revisit::Original;
pub use self::site::{ArchivedSite, is_response};
pub use self::spool::{Spool, SpoolHead, SpooledSite, Step};
pub use self::writer::ArchiveWriter;
