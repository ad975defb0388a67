//! `paper/`, beside a page: its tables and charts as files, and the methods paragraph.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::{fs, io};

use wmrw_shared::base::files;
use wmrw_shared::base::hash::sha256_hex;
use wmrw_shared::store::listing::{Listing, PAPER_LIST, sums};

use crate::csv_file::{as_text, rows};
use crate::page::{Exhibit, paper};

/// Fails if a file that was written for the page in `folder` has been edited since.
pub(super) fn ensure_unedited(folder: &Path) -> io::Result<()> {
    let listing = Listing::of_paper(folder);
    let names = listing.entries.iter().map(|(_, name)| name);
    ensure_free(&listing.folder, &listing.intact(), names)
}

fn ensure_free<'a>(
    folder: &Path,
    ours: &BTreeSet<String>,
    mut names: impl Iterator<Item = &'a String>,
) -> io::Result<()> {
    if folder.exists() && !folder.is_dir() {
        return Err(files::not_ours(folder));
    }
    // A crash may leave a file empty.
    let is_taken = |name: &&String| {
        !ours.contains(*name) && folder.join(name).symlink_metadata().is_ok_and(|it| it.len() > 0)
    };
    names.find(is_taken).map_or(Ok(()), |name| Err(files::not_ours(&folder.join(name))))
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

    let listing = Listing::of_paper(folder);
    let (folder, earlier) = (&listing.folder, listing.intact());
    ensure_free(folder, &earlier, all.keys())?;
    fs::create_dir_all(folder).map_err(|error| files::at(folder, error))?;
    let entries =
        Vec::from_iter(all.iter().map(|(name, it)| (sha256_hex(it.as_bytes()), name.clone())));
    // Both the old and the new files are listed while either may be there.
    let list = folder.join(PAPER_LIST);
    files::replace(&list, sums(listing.entries.iter().chain(&entries)).as_bytes())?;
    earlier.iter().try_for_each(|name| files::remove(&folder.join(name)))?;
    for (name, content) in &all {
        // Hundreds of syncs would take longer than making the files again.
        let path = folder.join(name);
        fs::write(&path, content).map_err(|error| {
            let _ = fs::remove_file(&path);
            files::at(&path, error)
        })?;
    }
    files::replace(&list, sums(&entries).as_bytes())
}
