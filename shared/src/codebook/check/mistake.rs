//! A mistake in a codebook, and where it is.

use serde_json::Value;

/// One mistake in a codebook.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{location}: {cause}")]
pub struct Mistake {
    /// Where it is, such as `tokens[3] (Amazonbot).purpose`.
    pub location: String,
    /// What is wrong.
    pub cause: String,
}

#[derive(Default)]
pub(super) struct Mistakes(pub(super) Vec<Mistake>);

impl Mistakes {
    pub(super) fn add(&mut self, at: &JsonPath, cause: impl Into<String>) {
        let location = if at.0.is_empty() { "top level" } else { &at.0 };
        self.0.push(Mistake { location: location.into(), cause: cause.into() });
    }
}

/// A path into the JSON that also gives the names of the entries on its way.
#[derive(Default)]
pub(super) struct JsonPath(pub(super) String);

impl JsonPath {
    pub(super) fn member(&self, name: &str) -> Self {
        let dot = if self.0.is_empty() { "" } else { "." };
        Self(format!("{}{dot}{name}", self.0))
    }

    pub(super) fn entry(&self, index: usize, entry: &Value) -> Self {
        let name = ["token", "id", "vendor"].iter().find_map(|&key| entry[key].as_str());
        let name = name.map(|name| format!(" ({name})")).unwrap_or_default();
        Self(format!("{}[{index}]{name}", self.0))
    }
}
