//! Who made a deposit and what it is called, in the three forms that repositories read.

use indexmap::IndexSet;
use serde_json::{Map, Value, json};
use wmrw_shared::base::text::printable;

use crate::study::collection::Period;

const KEYWORDS: [&str; 4] = ["robots.txt", "AI crawlers", "llms.txt", "web measurement"];
/// What the Citation File Format advises for a work without a named author.
const NO_AUTHOR: &str = "anonymous";

/// The usual ones for data, by their SPDX ids.
#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Licence {
    #[value(name = "CC0-1.0")]
    Cc0,
    #[value(name = "CC-BY-4.0")]
    CcBy,
    #[value(name = "CC-BY-SA-4.0")]
    CcBySa,
    #[value(name = "ODC-By-1.0")]
    OdcBy,
    #[value(name = "ODbL-1.0")]
    Odbl,
}

pub(crate) struct Citation {
    pub title: Option<String>,
    /// `Family, Given` for a person; any other text is an organisation.
    pub authors: Vec<String>,
    pub licence: Option<Licence>,
}

impl Citation {
    pub(super) fn title(&self, period: Option<Period>) -> String {
        let dated = period.map(|period| format!(", {period}")).unwrap_or_default();
        let own = self.title.as_deref().map(str::trim).filter(|title| !title.is_empty());
        own.map_or(format!("What websites publish about who may read them{dated}"), |it| {
            printable(it).into()
        })
    }

    fn authors(&self) -> IndexSet<String> {
        let names = self.authors.iter().map(|name| printable(name.trim()).into_owned());
        let named: IndexSet<_> = names.filter(|name| !name.is_empty()).collect();
        if named.is_empty() { [NO_AUTHOR.to_owned()].into() } else { named }
    }

    fn licence(&self) -> Option<String> {
        Some(clap::ValueEnum::to_possible_value(&self.licence?)?.get_name().to_owned())
    }

    /// A JSON string is a YAML string too.
    pub(super) fn cff(&self, title: &str, methods: &str) -> String {
        let authors = self.authors().into_iter().map(|name| {
            let parts = name.split_once(',').map(|(family, given)| [family.trim(), given.trim()]);
            match parts.filter(|parts| !parts.contains(&"")) {
                Some([family, given]) => format!(
                    "  - family-names: {}\n    given-names: {}\n",
                    json!(family),
                    json!(given)
                ),
                None => format!("  - name: {}\n", json!(name)),
            }
        });
        format!(
            "cff-version: 1.2.0\nmessage: If you use these data, please cite them as below.\ntype: dataset\n\
             title: {}\nauthors:\n{}abstract: {}\nkeywords: {}\n{}",
            json!(title),
            String::from_iter(IndexSet::<_>::from_iter(authors)),
            json!(methods),
            json!(KEYWORDS),
            self.licence().map(|id| format!("license: {id}\n")).unwrap_or_default(),
        )
    }

    pub(super) fn zenodo(&self, title: &str, methods: &str) -> String {
        let mut all = json!({
            "upload_type": "dataset",
            "title": title,
            "creators": Value::from_iter(self.authors().iter().map(|name| json!({"name": name}))),
            // Zenodo reads it as HTML.
            "description": format!("<p>{}</p>", quick_xml::escape::partial_escape(methods)),
            "keywords": KEYWORDS,
        });
        if let Some(id) = self.licence() {
            (all["access_right"], all["license"]) = ("open".into(), id.to_lowercase().into());
        }
        format!("{all:#}\n")
    }

    /// The members of `datapackage.json`.
    pub(super) fn for_package(&self, title: &str, methods: &str) -> Map<String, Value> {
        let authors =
            self.authors().into_iter().map(|name| json!({"title": name, "role": "author"}));
        let licences = self.licence().map(|id| ("licenses", json!([{"name": id}])));
        let all = [
            ("title", json!(title)),
            ("description", json!(methods)),
            ("keywords", json!(KEYWORDS)),
            ("contributors", authors.collect()),
        ];
        all.into_iter().chain(licences).map(|(name, value)| (name.to_owned(), value)).collect()
    }
}
