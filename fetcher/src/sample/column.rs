//! The `--stratify-by` option: the column whose values divide each range of ranks.

use anyhow::bail;
use wmrw_shared::input::list::quoted;
use wmrw_shared::input::sites::Sites;

/// No other column has this title.
const CATEGORY: &str = "category";

/// A column, by its title in `sample.csv`.
pub(super) struct Column(pub String);

impl Column {
    /// The column that the list calls `name`, in any case. It may have been `renamed` since.
    pub(super) fn find(
        name: &str,
        sites: &Sites,
        renamed: &[(String, String)],
    ) -> anyhow::Result<Self> {
        let category = sites.iter().any(|site| site.category.is_some()).then_some(CATEGORY);
        let known =
            Vec::from_iter(category.into_iter().chain(sites.titles().iter().map(|it| &**it)));
        let wanted = name.trim().to_lowercase();
        let former = renamed.iter().map(|(theirs, ours)| (&**theirs, &**ours));
        let mut names = known.iter().map(|title| (*title, *title)).chain(former);
        if let Some((_, title)) = names.find(|(name, _)| name.to_lowercase() == wanted) {
            return Ok(Self(title.to_owned()));
        }
        let known = match known.iter().map(|title| quoted(title)).collect::<Vec<_>>() {
            none if none.is_empty() => "it has only names and ranks".to_owned(),
            titles => format!("choose among {}", titles.join(", ")),
        };
        bail!("there is no column {} to stratify by; {known}", quoted(name))
    }

    /// Empty for a site that has none.
    pub(super) fn value<'a>(&self, sites: &'a Sites, place: u32) -> &'a str {
        match &*self.0 {
            CATEGORY => sites.get(place).category.unwrap_or_default(),
            title => sites.cell(place, title),
        }
    }
}
