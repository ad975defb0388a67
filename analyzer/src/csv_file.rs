//! CSV files that are safe to open in a spreadsheet.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;

use wmrw_shared::base::files;
use wmrw_shared::base::memory::claim;
use wmrw_shared::base::text::printable;

use crate::parallel::map_in_order;

/// A cell on one line. Text that a spreadsheet would run as a formula gets an apostrophe in front.
pub(crate) fn as_text(text: &str) -> Cow<'_, str> {
    match printable(text) {
        text if text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) => {
            format!("'{text}").into()
        }
        text => text,
    }
}

/// A writer of rows that are tuples, which may be nested.
pub(crate) fn rows<W: Write>(sink: W) -> csv::Writer<W> {
    csv::WriterBuilder::new().has_headers(false).buffer_capacity(1 << 16).from_writer(sink)
}

/// Replaces the file at `path` with the line `header` and the rows of each part, which are made on all cores.
pub(crate) fn write<P: Send>(
    path: &Path,
    header: &str,
    parts: impl Iterator<Item = P>,
    write_rows: impl Fn(P, &mut csv::Writer<Vec<u8>>) -> csv::Result<()> + Sync,
) -> io::Result<()> {
    let work = |part| {
        let mut csv = rows(Vec::new());
        write_rows(part, &mut csv)?;
        let bytes = csv.into_inner()?;
        anyhow::Ok((claim(bytes.capacity()), bytes))
    };
    files::replace_by(path, |file| {
        file.write_all(header.as_bytes())?;
        map_in_order(None, parts, work, |made| Ok(file.write_all(&made?.1)?))
            .map_err(io::Error::other)
    })
}
