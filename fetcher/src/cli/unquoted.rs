//! Options whose values may hold a password.

use std::ffi::OsStr;

use clap::builder::TypedValueParser;
use clap::error::ErrorKind;
use clap::{Arg, Command, Error};

/// A parser whose error does not repeat the value, as clap's own would in a job's log.
#[derive(Clone)]
pub(super) struct Unquoted<T>(pub(super) fn(&str) -> Result<T, &'static str>);

impl<T: Clone + Send + Sync + 'static> TypedValueParser for Unquoted<T> {
    type Value = T;

    fn parse_ref(&self, command: &Command, arg: Option<&Arg>, value: &OsStr) -> Result<T, Error> {
        value.to_str().ok_or("it is not UTF-8").and_then(self.0).map_err(|cause| {
            let option = arg.map(Arg::to_string).unwrap_or_default();
            let message = format!("invalid value for '{option}': {cause}");
            command.clone().error(ErrorKind::ValueValidation, message)
        })
    }
}
