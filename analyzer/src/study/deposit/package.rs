//! A deposit's files, with the Frictionless `datapackage.json` and the `SHA256SUMS` that list them.

use std::fs;
use std::io::{BufWriter, Write};
use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Map, Value, json};
use wmrw_shared::base::files;
use wmrw_shared::base::hash::Hashing;
use wmrw_shared::store::listing::{CHECKSUMS, DATA_PACKAGE, Entry, sealed, sums};

use crate::page::wording::file_stem;

/// The format of a deposit.
const SCHEMA: &str = "wmrw-deposit/1";

pub(super) struct Package {
    folder: PathBuf,
    resources: Vec<Value>,
    sums: Vec<Entry>,
}

/// A file that is being written.
pub(super) type Sink = BufWriter<Hashing<fs::File>>;

/// A column's title, its type in Frictionless, and what it holds.
pub(super) type Field<'a> = (&'a str, &'a str, &'a str);

impl Package {
    pub(super) fn new(folder: PathBuf) -> Self {
        Self { folder, resources: Vec::new(), sums: Vec::new() }
    }

    pub(super) fn create(&self, path: &str) -> Result<Sink> {
        let path = self.folder.join(path);
        let file =
            path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::File::create(&path));
        Ok(BufWriter::new(Hashing::new(file.map_err(|error| files::at(&path, error))?)))
    }

    /// Ends the file at `path`, which is a table if it has `fields`.
    pub(super) fn add(
        &mut self,
        path: &str,
        sink: Sink,
        title: &str,
        fields: &[Field],
    ) -> Result<()> {
        let (hash, bytes) = self.finish(path, sink)?;
        let mut resource = json!({
            "name": format!("{}-{}", self.sums.len(), file_stem(path)),
            "title": title,
            "path": path,
            "type": if fields.is_empty() { "file" } else { "table" },
            "bytes": bytes,
            "hash": format!("sha256:{hash}"),
        });
        if !fields.is_empty() {
            let fields = fields.iter().map(
                |(name, kind, about)| json!({"name": name, "type": kind, "description": about}),
            );
            (resource["format"], resource["encoding"]) = ("csv".into(), "utf-8".into());
            resource["dialect"] =
                json!({"delimiter": ",", "quoteChar": "\"", "doubleQuote": true, "header": true});
            resource["schema"] = json!({"fields": fields.collect::<Value>()});
        }
        self.resources.push(resource);
        Ok(())
    }

    pub(super) fn add_text(&mut self, path: &str, title: &str, text: &str) -> Result<()> {
        let mut sink = self.create(path)?;
        sink.write_all(text.as_bytes())?;
        self.add(path, sink, title, &[])
    }

    /// Writes the two lists. `members` describe the whole.
    pub(super) fn close(&mut self, members: Map<String, Value>) -> Result<()> {
        let mut all = Map::from_iter([
            ("wmrwSchema".into(), SCHEMA.into()),
            ("name".into(), "who-may-read-the-web".into()),
        ]);
        all.extend(members);
        all.insert("resources".into(), std::mem::take(&mut self.resources).into());
        let mut sink = self.create(DATA_PACKAGE)?;
        sink.write_all(sealed(Value::Object(all)).as_bytes())?;
        self.finish(DATA_PACKAGE, sink)?;
        Ok(files::replace(&self.folder.join(CHECKSUMS), sums(&self.sums).as_bytes())?)
    }

    fn finish(&mut self, path: &str, sink: Sink) -> Result<(String, u64)> {
        let file = sink
            .into_inner()
            .map_err(|error| error.into_error())
            .and_then(|it| it.inner.sync_all().map(|()| it));
        let file = file.map_err(|error| files::at(&self.folder.join(path), error))?;
        self.sums.push((file.sha256_hex(), path.to_owned()));
        Ok((file.sha256_hex(), file.bytes))
    }
}
