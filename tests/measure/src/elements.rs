//! Prints what the analyzer sees in saved pages, a JSON line each, for `make accuracy-html`.

use std::io::Write;

use serde_json::{Value, json};
use wmrw_analyzer::internals::{Event, File, Tag, home_signals, home_signals_with};
use wmrw_shared::codebook::Codebook;

pub(crate) fn run(
    files: &[String],
    codebook: &Codebook,
    out: &mut impl Write,
) -> anyhow::Result<()> {
    for file in files {
        let body = std::fs::read(file)?;
        let (mut meta, mut link) = (Vec::new(), Vec::new());
        let page = File { bytes: &body, ..File::default() }.text();
        let signals = home_signals_with(&page, None, codebook, |event| {
            if let Event::Start(tag, _) = event {
                match tag.name() {
                    "meta" => meta.push(attributes(tag, &["name", "property", "content"])),
                    "link" => link.push(attributes(tag, &["rel", "href", "type"])),
                    _ => {}
                }
            }
        });
        anyhow::ensure!(
            signals == home_signals(&page, None, codebook),
            "{file}: a signal was skipped"
        );
        let seen = json!({
            "file": file,
            "title": signals.title,
            "lang": signals.html_lang,
            "nosnippet": signals.data_nosnippet_elements,
            "meta": meta,
            "link": link,
        });
        writeln!(out, "{seen}")?;
    }
    Ok(())
}

fn attributes(tag: &Tag, names: &[&str]) -> Value {
    names.iter().map(|name| json!(tag.attribute(name))).collect()
}
