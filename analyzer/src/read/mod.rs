//! What a response says. Nothing here touches a file or a clock.

pub(crate) mod bounds;
pub(crate) mod file;
pub(crate) mod html;
pub(crate) mod normal_form;
pub(crate) mod observation;
pub(crate) mod parking;
pub(crate) mod robots;
pub(crate) mod signals;
pub(crate) mod validators;

/// The code that is stored under `name`.
fn code<T: serde::de::DeserializeOwned>(name: &str) -> Option<T> {
    T::deserialize(serde::de::value::StrDeserializer::<NoSuchCode>::new(name)).ok()
}

/// Most words of a page are none, and serde's own error would list the codes for each.
#[derive(Debug, thiserror::Error)]
#[error("no such code")]
struct NoSuchCode;

impl serde::de::Error for NoSuchCode {
    fn custom<T>(_: T) -> Self {
        Self
    }
}
