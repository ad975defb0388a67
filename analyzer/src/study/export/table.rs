//! A table's columns, each with its description and its value in one place.

use std::borrow::Cow;

use serde::Serialize;
use wmrw_shared::base::time::Time;

/// A table as the data dictionary describes it.
pub(super) struct Table {
    pub name: &'static str,
    pub about: &'static str,
    pub columns: &'static [Column],
}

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
        impl Row for $type {
            const TABLE: &'static Table = &Table {
                name: $name,
                about: $about,
                columns: &[$(Column { name: stringify!($column), kind: Kind::$kind, about: $says }),*],
            };

            fn cells(&self) -> Vec<Cell<'_>> {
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

/// Implements `From` for each `type => cell`.
macro_rules! cells {
    ($value:ident: $($type:ty => $cell:expr,)*) => {$(
        impl<'a> From<$type> for Cell<'a> {
            fn from($value: $type) -> Self {
                $cell
            }
        }
    )*};
}

cells! { value:
    &'a str => Self::Text(value.into()),
    &'a String => Self::Text(value.into()),
    String => Self::Text(value.into()),
    f64 => Self::Number(value),
    bool => Self::Boolean(value),
    Time => Self::Time(value),
    u16 => Self::Integer(value.into()),
    u32 => Self::Integer(value.into()),
    u64 => Self::Integer(value.try_into().unwrap_or(i64::MAX)),
    usize => Self::Integer(value.try_into().unwrap_or(i64::MAX)),
}
