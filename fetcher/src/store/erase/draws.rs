//! Takes a site's responses and rows out of a draw. The labels of the others are the user's work.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use anyhow::Result;
use wmrw_shared::base::files;
use wmrw_shared::base::limit;
use wmrw_shared::store::derived::{DRAWN_FROM, Kind};

use super::{Eraser, remove_drafts, words};

const SHEET: &str = "sheet.csv";

pub(super) fn erase(eraser: &mut Eraser, folder: &Path) -> Result<()> {
    let mut drawn = files::names(folder).unwrap_or_default();
    drawn.retain(|name| {
        is_response(files::drafted_name(name).unwrap_or(name))
            && Kind::Drawn.is_at(&folder.join(name))
    });
    let sheet_path = folder.join(SHEET);
    if drawn.is_empty() && !Kind::Sheet.is_at(&sheet_path) {
        return Ok(());
    }
    remove_drafts(folder, |name| name == SHEET || is_response(name))?;
    let sheet = match sheet_path.exists() {
        true => limit::DERIVED
            .read_stored(&sheet_path)
            .map_err(|error| files::at(&sheet_path, error))?,
        false => Vec::new(),
    };
    let rows: Vec<_> = sheet.split_inclusive(|&byte| byte == b'\n').collect();
    let opt_outs = &eraser.opt_outs;
    // The file's name and the domain come first, whatever a spreadsheet has put between them.
    let is_covered = |row: &[u8]| words(row).nth(1).is_some_and(|domain| opt_outs.covers(domain));
    let is_for = |row: &[u8], name: &str| words(row).next() == Some(name);
    // A redirect may have led from or to the site, so the row's domain and the URL both count.
    drawn.retain(|name| {
        let has_its_row = rows.iter().any(|row| is_for(row, name) && is_covered(row));
        has_its_row || url_in(&folder.join(name)).is_some_and(|url| opt_outs.covers_url(&url))
    });
    drawn.iter().try_for_each(|name| files::remove(&folder.join(name)))?;
    let is_kept = |row: &&[u8]| !is_covered(row) && !drawn.iter().any(|name| is_for(row, name));
    let kept: Vec<_> = rows.iter().copied().filter(is_kept).collect();
    if kept.len() < rows.len() {
        files::replace(&sheet_path, &kept.concat())?;
    }
    if kept.len() < rows.len() || !drawn.is_empty() {
        eraser.done.rewritten.insert(folder.to_owned());
    }
    Ok(())
}

fn is_response(name: &str) -> bool {
    name.strip_suffix(".txt").is_some_and(|place| place.parse::<u8>().is_ok())
}

fn url_in(response: &Path) -> Option<String> {
    let mut line = String::new();
    BufReader::new(File::open(response).ok()?.take(16 << 10)).read_line(&mut line).ok()?;
    Some(line.strip_prefix(DRAWN_FROM)?.split(' ').next()?.to_owned())
}
