//! `paper/`, beside a page: its tables and charts as files, and the methods paragraph.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use wmrw_shared::store::listing::Listing;

use crate::csv_file::{as_text, rows};
use crate::page::{Exhibit, paper};

/// Fails if a file that was written for the page in `folder` has been edited since.
pub(super) fn ensure_unedited(folder: &Path) -> io::Result<()> {
    Listing::of_paper(folder).ensure_unedited()
}

/// Replaces what an earlier page had there. The user's files stay.
pub(super) fn write(folder: &Path, exhibits: Vec<Exhibit>, methods: &str) -> io::Result<()> {
    let mut all = BTreeMap::from([
        ("methods.txt".to_owned(), format!("{methods}\n")),
        ("methods.tex".to_owned(), paper::paragraph(methods)),
    ]);
    let mut contents = rows(Vec::new());
    contents.write_record(["file", "caption"])?;
    for Exhibit { id, caption, files } in exhibits {
        for (extension, content) in files {
            // Two tokens or columns may differ only in what a file's name cannot hold.
            let stems = [id.clone()].into_iter().chain((2..).map(|nth| format!("{id}-{nth}")));
            let name =
                stems.map(|stem| format!("{stem}.{extension}")).find(|it| !all.contains_key(it));
            let name = name.unwrap_or_default();
            contents.write_record([&*name, &as_text(&caption)])?;
            all.insert(name, content);
        }
    }
    let contents = contents.into_inner().map_err(csv::IntoInnerError::into_error)?;
    all.insert("contents.csv".to_owned(), String::from_utf8_lossy(&contents).into());
    Listing::of_paper(folder).replace(&all)
}
