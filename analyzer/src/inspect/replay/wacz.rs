//! WACZ 1.1.1: a zip of the WARC file, its index, the pages and their hashes.

use std::io::{self, Seek, Write};
use std::path::Path;

use anyhow::Result;
use flate2::write::GzEncoder;
use serde_json::{Value, json};
use wmrw_shared::base::hash::{Hashing, sha256_hex};
use wmrw_shared::base::time::Time;
use wmrw_shared::store::derived::MAKER;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::catalog::Catalog;

const INDEX_NAME: &str = "index.cdx.gz";
/// A reader fetches and unpacks one block of the index for a look-up. This is some 1,000 lines.
const BLOCK_BYTES: usize = 256 << 10;

pub(super) struct Wacz<W: Write + Seek> {
    zip: ZipWriter<W>,
    resources: Vec<Value>,
}

impl<W: Write + Seek> Wacz<W> {
    pub(super) fn new(sink: W) -> Self {
        Self { zip: ZipWriter::new(sink), resources: Vec::new() }
    }

    pub(super) fn finish(mut self, catalog: &Catalog, scratch: &Path) -> Result<()> {
        // The keys are the sites' words, and can be long.
        let mut summary = tempfile::spooled_tempfile_in(16 << 20, scratch);
        self.add_resource("indexes", INDEX_NAME, |sink| write_index(catalog, sink, &mut summary))?;
        summary.rewind()?;
        self.add_resource("indexes", "index.idx", |sink| Ok(io::copy(&mut summary, sink)?))?;
        self.add_resource("pages", "pages.jsonl", |sink| {
            let header = json!({"format": "json-pages-1.0", "id": "pages", "title": "All Pages"});
            writeln!(sink, "{header}")?;
            catalog.for_each_page(|page| Ok(writeln!(sink, "{page}")?))
        })?;

        let package = serde_json::to_vec_pretty(&json!({
            "profile": "data-package",
            "wacz_version": "1.1.1",
            "created": Time::now().timestamp().strftime("%FT%TZ").to_string(),
            "software": concat!("wmrw-analyzer/", env!("CARGO_PKG_VERSION")),
            "resources": self.resources,
        }))?;
        let digest = json!({"path": "datapackage.json", "hash": hash(&package)}).to_string();
        for (name, content) in
            [("datapackage.json", &package[..]), ("datapackage-digest.json", digest.as_bytes())]
        {
            self.zip.start_file(name, options())?;
            self.zip.write_all(content)?;
        }
        self.zip.set_comment(MAKER)?;
        self.zip.finish()?;
        Ok(())
    }

    pub(super) fn add_resource<T>(
        &mut self,
        folder: &str,
        name: &str,
        write: impl FnOnce(&mut dyn Write) -> Result<T>,
    ) -> Result<T> {
        let path = format!("{folder}/{name}");
        self.zip.start_file(&path, options().large_file(true))?;
        let mut sink = Hashing::new(&mut self.zip);
        let result = write(&mut sink)?;
        let hash = format!("sha256:{}", sink.sha256_hex());
        self.resources.push(json!({"name": name, "path": path, "hash": hash, "bytes": sink.bytes}));
        Ok(result)
    }
}

/// Stored, since readers ask for ranges of bytes. What is unpacked stays private.
fn options() -> SimpleFileOptions {
    SimpleFileOptions::default()
        .compression_method(CompressionMethod::Stored)
        .unix_permissions(0o600)
}

fn hash(bytes: &[u8]) -> String {
    format!("sha256:{}", sha256_hex(bytes))
}

/// ZipNum: the sorted lines in gzipped blocks, and in `summary` each block's first key and place.
fn write_index(catalog: &Catalog, blocks: &mut dyn Write, summary: &mut dyn Write) -> Result<()> {
    writeln!(summary, "!meta 0 {}", json!({"format": "cdxj-gzip-1.0", "filename": INDEX_NAME}))?;
    let mut offset = 0;
    let mut write_block = |lines: &str| {
        let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::default());
        encoder.write_all(lines.as_bytes())?;
        let block = encoder.finish()?;
        if let Some((key_and_time, _)) = lines.split_once(" {") {
            let place = json!({"offset": offset, "length": block.len(), "digest": hash(&block)});
            writeln!(summary, "{key_and_time} {place}")?;
        }
        offset += block.len() as u64;
        blocks.write_all(&block)
    };
    let mut lines = String::new();
    catalog.for_each_capture(|line| {
        if lines.len() >= BLOCK_BYTES {
            write_block(&lines)?;
            lines.clear();
        }
        lines.extend([line, "\n"]);
        Ok(())
    })?;
    Ok(write_block(&lines)?)
}
