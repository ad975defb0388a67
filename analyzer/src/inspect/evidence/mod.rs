//! Puts the archive's evidence before a person: one site's story, one response, or a draw of
//! responses to check a signature by.

mod draw;
mod show;
mod story;
mod token;

use anyhow::{Result, bail};
use wmrw_shared::base::text::{printable, shell_word};
use wmrw_shared::input::domain;
use wmrw_shared::input::opt_out::OptOuts;
use wmrw_shared::store::archive::{ArchivedSite, Entry, Index};
use wmrw_shared::store::data_dir::DataDir;

pub(crate) use self::draw::Draw;
pub(crate) use self::show::{hop_of, write_response};
pub(crate) use self::story::Story;
pub(crate) use self::token::TokenStory;
use crate::revalidation::Revalidations;

/// The latest visit to the site that `name` stands for.
pub(crate) fn latest_visit(
    dir: &DataDir,
    index: &Index,
    name: &str,
) -> Result<(Entry, ArchivedSite)> {
    let domain = domain::normalise(name);
    let shown = printable(&domain);
    if OptOuts::read(&dir.opt_out())?.covers(&domain) {
        bail!("{shown} is excluded: it is on the opt-out list, {}", dir.opt_out().display());
    }
    let mut visits = index.find(&domain)?;
    visits.sort_by_key(|entry| entry.finished_at);
    if let Some(entry) = visits.pop() {
        let site = Revalidations::new(index).read(&entry, &visits)?;
        return Ok((entry, site));
    }
    let root = shell_word(dir.root());
    if let Some(damage) = index.for_each(drop)?.first() {
        bail!(
            "{shown} was not found, and may be lost to damage: {damage}. `analyzer archive check \
             --data-dir {root}` lists all of it"
        );
    }
    bail!(
        "{shown} is not in the archive of {root}: it is not listed, not visited yet, or was \
         interrupted. `fetcher status --data-dir {root}` shows how far the run has got"
    )
}

/// Writes a line of which any part may be a site's text.
macro_rules! say {
    ($out:expr, $($text:tt)*) => {
        writeln!($out, "{}", wmrw_shared::base::text::printable(format!($($text)*).trim_end()))
    };
}
use say;
