//! The names of the list's own columns in the table of sites.

use std::collections::HashSet;

use wmrw_shared::input::opt_out::OptOuts;

use crate::csv_file::as_text;
use crate::study::collection::publishable;

/// A name for each title: the same in CSV and Parquet, safe in a spreadsheet, and distinct in any
/// case from the others and from `ours`, since SQL ignores case.
pub(crate) fn column_names(titles: &[String], ours: &[&str], excluded: &OptOuts) -> Vec<String> {
    let is_ours = |title: &str| ours.contains(&&*title.to_lowercase());
    let wanted = |title: &String| match title {
        _ if publishable(title, excluded) != title => "list_withheld".to_owned(),
        _ if is_ours(title) => format!("list_{title}"),
        _ => as_text(title).into_owned(),
    };
    // A title that can stay goes before one that we make.
    let unchanged = titles.iter().filter(|title| wanted(title) == **title);
    let mut taken: HashSet<_> = unchanged.map(|title| title.to_lowercase()).collect();
    let name = |title: &String| {
        let stem = wanted(title);
        let (mut name, mut number) = (stem.clone(), 1);
        while stem != *title && !taken.insert(name.to_lowercase()) {
            number += 1;
            name = format!("{stem}_{number}");
        }
        name
    };
    titles.iter().map(name).collect()
}
