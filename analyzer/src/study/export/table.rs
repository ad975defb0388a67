//! A table's columns, each with its description and its value in one place.

use std::borrow::Cow;

use serde::Serialize;
use wmrw_shared::base::time::Time;

/// A table as the data dictionary describes it.
#[derive(Debug)]
pub(super) struct Table {
    pub name: &'static str,
    pub about: &'static str,
    pub columns: &'static [Column],
}

#[derive(Debug)]
pub(super) struct Column {
    pub name: &'static str,
    pub kind: Kind,
    pub about: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Kind {
    /// A word of ours, or the row's own domain.
    Code,
    /// Text that a site or a list chose. It is withheld if it names a site that opted out.
    Text,
    Integer,
    Number,
    Boolean,
    Time,
}

wmrw_shared::display_as_stored!(Kind);

/// One value. `Null` is unknown or not applicable, never "no".
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Cell<'a> {
    Null,
    Text(Cow<'a, str>),
    Integer(i64),
    Number(f64),
    Boolean(bool),
    Time(Time),
}

/// What a table has one row for.
pub(super) trait Row {
    const TABLE: &'static Table;

    /// A cell for each of the table's columns.
    fn cells(&self) -> Vec<Cell<'_>>;
}

/// Implements [`Row`] from a list of `name: Kind = value, "description";`.
macro_rules! table {
    ($name:literal, $about:literal, |$row:ident: $type:ty| { $($column:ident: $kind:ident = $value:expr, $says:literal;)* }) => {
        impl $crate::study::export::table::Row for $type {
            const TABLE: &'static $crate::study::export::table::Table = &$crate::study::export::table::Table {
                name: $name,
                about: $about,
                columns: &[$($crate::study::export::table::Column {
                    name: stringify!($column),
                    kind: $crate::study::export::table::Kind::$kind,
                    about: $says,
                }),*],
            };

            fn cells(&self) -> Vec<$crate::study::export::table::Cell<'_>> {
                let $row = self;
                vec![$($value.into()),*]
            }
        }
    };
}
pub(super) use table;

impl<'a, T: Into<Cell<'a>>> From<Option<T>> for Cell<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl<'a> From<&'a str> for Cell<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text.into())
    }
}

impl<'a> From<&'a String> for Cell<'a> {
    fn from(text: &'a String) -> Self {
        text.as_str().into()
    }
}

impl From<String> for Cell<'_> {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

impl From<f64> for Cell<'_> {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<bool> for Cell<'_> {
    fn from(flag: bool) -> Self {
        Self::Boolean(flag)
    }
}

impl From<Time> for Cell<'_> {
    fn from(time: Time) -> Self {
        Self::Time(time)
    }
}

macro_rules! integer_cells {
    ($($type:ty),*) => {$(
        impl From<$type> for Cell<'_> {
            fn from(number: $type) -> Self {
                Self::Integer(i64::try_from(number as u64).unwrap_or(i64::MAX))
            }
        }
    )*};
}
integer_cells!(u16, u32, u64, usize);
