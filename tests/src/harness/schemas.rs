//! Holds documents to the schemas that `analyzer schema` prints, with an independent validator.

use std::fmt::Write;
use std::sync::LazyLock;

use jsonschema::Validator;

use super::{Call, Record};

pub(super) static SITE_RECORD: LazyLock<Schema> = LazyLock::new(|| Schema::named("site-record"));
pub(super) static MANIFEST: LazyLock<Schema> = LazyLock::new(|| Schema::named("run-manifest"));

pub(super) struct Schema(Validator);

impl Schema {
    fn named(name: &str) -> Self {
        let schema = Call::analyzer(&["schema", name]).ok().json();
        let validator = jsonschema::options().should_validate_formats(true).build(&schema.0);
        Self(validator.unwrap_or_else(|error| panic!("the {name} schema is broken: {error}")))
    }

    #[track_caller]
    pub(super) fn assert_valid(&self, document: &Record) {
        if self.0.is_valid(&document.0) {
            return;
        }
        let mut errors = String::new();
        for error in self.0.iter_errors(&document.0) {
            let _ = write!(errors, "\n  {}: {}", error.instance_path(), error.masked());
        }
        panic!("{} does not fit its schema:{errors}", document.name());
    }
}
