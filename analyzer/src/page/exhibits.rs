//! The tables and charts of a page, kept as they are drawn, so that a paper gets every one.

use std::sync::{Arc, Mutex, PoisonError};

use minijinja::value::Serde;
use minijinja::{Environment, Error, ErrorKind, Value};

use super::bars::{self, Bars};
use super::paper;
use super::table::Table;

/// A table or a chart, as files for a paper.
pub(crate) struct Exhibit {
    pub id: String,
    pub caption: String,
    /// The content under each extension.
    pub files: Vec<(&'static str, String)>,
}

#[derive(Clone, Default)]
pub(crate) struct Exhibits(Arc<Mutex<Vec<Exhibit>>>);

impl Exhibits {
    /// Adds the functions that `exhibits.html` calls.
    pub(super) fn serve(&self, environment: &mut Environment) {
        // A macro can only give text back, so the rows of a `call` block are lines of JSON.
        environment.add_function("as_line", |Serde(row): Serde<serde_json::Value>| {
            Value::from_safe_string(format!("{row}\n"))
        });
        environment.add_function("from_lines", |lines: &str| {
            let rows = serde_json::Deserializer::from_str(lines).into_iter::<serde_json::Value>();
            let rows: Result<Vec<_>, _> = rows.collect();
            rows.map(|rows| Value::from(Serde(rows)))
                .map_err(|error| Error::new(ErrorKind::InvalidOperation, error.to_string()))
        });
        let kept = self.clone();
        environment.add_function("keep_table", move |Serde(table): Serde<Table>| {
            let files = vec![("csv", paper::csv(&table)), ("tex", paper::latex(&table))];
            kept.keep(&table.id, &table.caption, files);
            Value::from(Serde(table.shown()))
        });
        let kept = self.clone();
        environment.add_function("keep_bars", move |Serde(request): Serde<bars::Request>| {
            let bars = Bars::new(request);
            let caption = format!("{}. {}", bars.title, bars.base);
            kept.keep(&bars.id, &caption, vec![("svg", paper::bars(&bars))]);
            Value::from(Serde(bars))
        });
    }

    pub(crate) fn keep(&self, id: &str, caption: &str, files: Vec<(&'static str, String)>) {
        let exhibit = Exhibit { id: id.to_owned(), caption: caption.to_owned(), files };
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(exhibit);
    }

    pub(crate) fn take(&self) -> Vec<Exhibit> {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
