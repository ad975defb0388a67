//! An enum has one spelling, in stored formats and in messages alike: the one that serde gives it.

/// Implements `Display` for enums without fields, by their `Serialize`.
#[macro_export]
macro_rules! display_as_stored {
    ($($name:ty),* $(,)?) => {$(
        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                serde::Serialize::serialize(self, f)
            }
        }
    )*};
}
