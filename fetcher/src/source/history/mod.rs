//! Captures in a web archive: the Wayback Machine, a pywb, or Common Crawl's files.
//!
//! A [`WebArchive`] says how its index and its captures are asked for, and the `client` asks,
//! at the archive's `pace`. `remote` makes one site's captures of that, and downloads no body twice.

mod client;
mod common_crawl;
mod index_rows;
mod memento;
mod pace;
mod pause;
mod remote;
mod shortlist;
mod wayback;
mod zipnum;

use url::Url;
use wmrw_shared::model::source::Days;

pub(crate) use self::client::{Client, Failed};
pub(crate) use self::common_crawl::CommonCrawl;
use self::index_rows::Row;
pub(crate) use self::pace::Pace;
pub(crate) use self::pause::Pause;
pub(crate) use self::remote::{Remote, Replays, Unavailable};
pub(crate) use self::wayback::Wayback;
use super::captures::{Capture, Listed};

/// The time that one index covers.
#[derive(Clone, Debug)]
pub(crate) struct Period {
    /// A crawl's id, or empty where one index covers all time.
    pub(crate) id: String,
    pub(crate) days: Days,
}

/// An archive will not show a site.
pub(crate) struct Excluded;

/// Why an archive does not give a capture that it lists.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Lack {
    /// A bare 404, which a broken archive gives for every capture.
    NotFound,
    /// It will not show it, gives another in its place, or has only a part.
    Withheld,
}

pub(crate) trait WebArchive {
    /// Those that have any of these `days`, the latest first.
    async fn periods(&mut self, client: &mut Client<'_>, days: Days)
    -> Result<Vec<Period>, Failed>;

    /// Shows `each` at least the captures of `url` on its four origins in `period`.
    async fn list(
        &mut self,
        client: &mut Client<'_>,
        period: &Period,
        url: &Url,
        each: &mut dyn FnMut(Listed<Row>),
    ) -> Result<Result<(), Excluded>, Failed>;

    /// Where a capture is, for its provenance.
    fn address(&self, listed: &Listed<Row>) -> String;

    /// That very capture.
    async fn download(
        &mut self,
        client: &mut Client<'_>,
        listed: &Listed<Row>,
    ) -> Result<Result<Capture, Lack>, Failed>;
}
