//! What validators record beside their verdicts.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{LlmsTxtChecks, TextClass, table};

/// What a validator found. It leaves out what the file does not state. Texts are cut at 256 bytes,
/// and lists at 40 distinct items.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Checks {
    /// What `strictPlus` stands for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub strict_plus_means: Option<String>,
    /// The body starts with a byte-order mark.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bom: Option<bool>,
    /// The body is not UTF-8.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub non_utf8: Option<bool>,
    /// Why the body cannot be read in its format.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parse_error: Option<String>,
    /// Required parts that are absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub missing: Option<Vec<String>>,
    /// Parts that are there, but not of the required type or form.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub malformed: Option<Vec<String>>,
    /// The members of a JSON object.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub top_level_keys: Option<Vec<String>>,
    /// A JSON object has only the members of an API's error message.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error_envelope: Option<bool>,
    /// The body holds a private key. It is then kept out of the record.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub private_material: Option<bool>,
    /// The members of one validator, which may be a later release's.
    #[serde(flatten)]
    #[schemars(schema_with = "table::checks_schema")]
    own: Map<String, Value>,
}

impl Checks {
    /// The validator's own members, as its type has them. A body that was not judged has none.
    pub(crate) fn own<T: DeserializeOwned + Default>(&self) -> T {
        T::deserialize(&self.own).unwrap_or_default()
    }

    pub(super) fn set_own(&mut self, own: impl Serialize) {
        if let Ok(Value::Object(mut members)) = serde_json::to_value(own) {
            members.retain(|_, value| !value.is_null());
            self.own = members;
        }
    }

    /// What is wrong with the body, as phrases. They may quote the site.
    pub fn reasons(&self) -> Vec<String> {
        let list = |label, parts: &Option<Vec<String>>| {
            let parts = parts.as_ref().filter(|parts| !parts.is_empty())?;
            Some(format!("{label}: {}", parts.join(", ")))
        };
        let class = match self.own::<LlmsTxtChecks>().file_class {
            TextClass::RobotsLike => Some("it is written like a robots.txt".into()),
            TextClass::Json => Some("it is JSON".into()),
            _ => None,
        };
        let envelope = (self.error_envelope == Some(true)).then(|| "it is an API's error".into());
        let (missing, malformed) =
            (list("missing", &self.missing), list("malformed", &self.malformed));
        [self.parse_error.clone(), class, envelope, missing, malformed]
            .into_iter()
            .flatten()
            .collect()
    }
}
