//! A Tranco list by its id: downloaded once, and kept with the record of its download.

mod download;
mod rows;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use url::Url;
use wmrw_shared::base::files;
use wmrw_shared::base::hash::sha256_hex;
use wmrw_shared::base::limit;
use wmrw_shared::cli::warn;
use wmrw_shared::input::frame::TrancoDownload;
use wmrw_shared::store::data_dir::{DataDir, Lock};

/// Checks a list's id, which becomes part of a URL and of a file's name.
pub(crate) fn parse_id(text: &str) -> Result<String, &'static str> {
    let is_id = (1..=32).contains(&text.len()) && text.bytes().all(|b| b.is_ascii_alphanumeric());
    is_id.then(|| text.to_owned()).ok_or("a Tranco id is a few letters and digits, such as 647LX")
}

pub(crate) fn parse_site(text: &str) -> Result<Url, &'static str> {
    (Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https")))
        .ok_or("write it like https://mirror.example/{id}.csv, and percent-encode a password")
}

/// The list's file in the data directory and its record, from `site` unless they are there already.
pub(crate) fn obtain(
    id: &str,
    site: &Url,
    dir: &DataDir,
    _lock: &Lock,
) -> anyhow::Result<(PathBuf, TrancoDownload)> {
    let path = dir.tranco().join(format!("tranco_{id}-1m.csv"));
    let record_path = path.with_extension("meta.json");
    fs::create_dir_all(dir.tranco()).map_err(|error| files::at(&dir.tranco(), error))?;
    if let Some(record) = cached(&path, &record_path, &dir.tranco())? {
        return Ok((path, record));
    }
    let url = list_url(site, id)?;
    let body = download::list(&url, &dir.tranco())?;
    let record = TrancoDownload::new(id, &url, sha256_hex(&body));
    // The record goes first, so a list without one is never ours.
    files::replace(&record_path, &json(&record)?)?;
    files::replace(&path, &body)?;
    Ok((path, record))
}

/// The record of the list at `path`, if that is whole. After `None` both files may be written.
fn cached(
    path: &Path,
    record_path: &Path,
    scratch: &Path,
) -> anyhow::Result<Option<TrancoDownload>> {
    let exists = |path: &Path| path.symlink_metadata().is_ok();
    let read = |path| limit::LIST.read_stored(path).map_err(|error| files::at(path, error));
    let shown = path.display();
    if !exists(record_path) {
        ensure!(
            !exists(path),
            "will not replace {shown}: there is no record of its download; move it away, or name \
             it as the list in place of --tranco"
        );
        return Ok(None);
    }
    let stored = read(record_path)?;
    let record: TrancoDownload = serde_json::from_slice(&stored).with_context(|| {
        format!("will not replace {}: it is no record of a download", record_path.display())
    })?;
    if !exists(path) {
        return Ok(None);
    }
    ensure!(
        super::file_sha256(path)? == record.sha256,
        "delete {shown} to download the list again: it has changed since it was downloaded"
    );
    // Release 1.0.0 stored the address with its secrets, and kept lists that were not whole.
    if stored != json(&record)? {
        files::replace(record_path, &json(&record)?)?;
    }
    if let Err(flaw) = rows::check(&read(path)?, rows::promised_by(&record.url), scratch) {
        warn(format!("{shown} is no whole list ({flaw}), so it is downloaded again"));
        fs::remove_file(path).map_err(|error| files::at(path, error))?;
        return Ok(None);
    }
    Ok(Some(record))
}

fn json(record: &TrancoDownload) -> serde_json::Result<Vec<u8>> {
    Ok((serde_json::to_string_pretty(record)? + "\n").into_bytes())
}

/// `site` is a server, or a whole address in which `{id}` stands for the id.
fn list_url(site: &Url, id: &str) -> anyhow::Result<Url> {
    let filled = site.as_str().replace("%7Bid%7D", id).replace("{id}", id);
    let mut url = Url::parse(&filled).context("--tranco-url")?;
    if url == *site && url.path() == "/" {
        url.set_path(&format!("/download/{id}/{}", rows::FULL));
    }
    Ok(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_address_of_a_list() {
        for (site, url) in [
            (
                wmrw_shared::input::frame::TRANCO_SITE,
                "https://tranco-list.eu/download/647LX/1000000",
            ),
            ("http://mirror.test/lists/{id}.csv", "http://mirror.test/lists/647LX.csv"),
            ("http://mirror.test/?list={id}", "http://mirror.test/?list=647LX"),
            ("http://mirror.test?key=k", "http://mirror.test/download/647LX/1000000?key=k"),
        ] {
            assert_eq!(list_url(&site.parse().unwrap(), "647LX").unwrap().as_str(), url);
        }
    }
}
