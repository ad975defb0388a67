//! `analyzer schema`: the JSON Schemas of the stored formats, generated from their types.

use std::io::Write;
use std::process::ExitCode;

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::Value;
use wmrw_shared::cli::results;
use wmrw_shared::codebook::Codebook;
use wmrw_shared::input::frame::SamplingFrame;
use wmrw_shared::store::manifest::Manifest;

use crate::study::record::SiteRecord;

/// A stored format.
#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub(super) enum Format {
    /// A line of records/part-*.jsonl
    SiteRecord,
    /// run-manifest.json
    RunManifest,
    /// sampling-frame.json
    SamplingFrame,
    /// A codebook
    Codebook,
}

impl Format {
    pub(super) fn print(self) -> anyhow::Result<ExitCode> {
        let schema = match self {
            Self::SiteRecord => strict::<SiteRecord>("wmrw-site-record/1"),
            Self::RunManifest => strict::<Manifest>(wmrw_shared::store::manifest::SCHEMA),
            Self::SamplingFrame => strict::<SamplingFrame>(wmrw_shared::input::frame::SCHEMA),
            Self::Codebook => strict::<Codebook>(Codebook::SCHEMA),
        };
        writeln!(results(), "{}", serde_json::to_string_pretty(&schema)?)?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Describes what we write, so a member that is always written is required even when it can be `null`.
fn strict<T: JsonSchema>(title: &str) -> Schema {
    let settings =
        SchemaSettings::draft2020_12().for_serialize().with_transform(RecursiveTransform(close));
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.insert("title".into(), title.into());
    schema
}

/// Refuses unknown members, whether or not the type does when it is read.
fn close(schema: &mut Schema) {
    let is_struct = schema.get("type").and_then(Value::as_str) == Some("object")
        && schema.get("properties").is_some();
    if is_struct && schema.get("additionalProperties").is_none() {
        schema.insert("additionalProperties".into(), false.into());
    }
}
