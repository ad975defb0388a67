//! A Tranco list by its id: downloaded once, and kept with the record of its download.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, ensure};
use url::Url;
use wmrw_shared::data_dir::{DataDir, Lock};
use wmrw_shared::frame::TrancoDownload;
use wmrw_shared::hash::sha256_hex;
use wmrw_shared::time::Time;
use wmrw_shared::{files, list};

/// Where the lists are published.
pub(crate) const SITE: &str = "https://tranco-list.eu";

/// A million rows are some 22 MB.
const MAX_BYTES: usize = 200_000_000;
const DEADLINE: Duration = Duration::from_secs(15 * 60);
const SILENCE: Duration = Duration::from_secs(60);

/// Checks a list's id, which becomes part of a URL and of a file's name.
pub(crate) fn parse_id(text: &str) -> Result<String, &'static str> {
    let is_id = (1..=32).contains(&text.len()) && text.bytes().all(|b| b.is_ascii_alphanumeric());
    is_id.then(|| text.to_owned()).ok_or("a Tranco id is a few letters and digits, such as 647LX")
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
    // The record is written last, so a list without one is an unfinished download.
    if record_path.exists() && path.exists() {
        let record = cached(&path, &record_path)
            .with_context(|| format!("delete {} to download the list again", path.display()))?;
        return Ok((path, record));
    }
    let url = list_url(site, id);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let body = runtime.block_on(download(&url)).with_context(|| {
        format!(
            "cannot download {url} (check the id, or download the list yourself and name the file)"
        )
    })?;
    fs::create_dir_all(dir.tranco()).map_err(|error| files::at(&dir.tranco(), error))?;
    let _ = fs::remove_file(&record_path);
    files::replace(&path, &body)?;
    // An error page served with status 200 must not become the cached list.
    list::read(&path).with_context(|| format!("{url} did not give a ranking"))?;
    let record = TrancoDownload {
        id: id.to_owned(),
        url,
        downloaded_at: Time::now(),
        sha256: sha256_hex(&body),
    };
    files::replace(&record_path, (serde_json::to_string_pretty(&record)? + "\n").as_bytes())?;
    Ok((path, record))
}

fn cached(path: &Path, record_path: &Path) -> anyhow::Result<TrancoDownload> {
    let read = || anyhow::Ok(serde_json::from_slice(&fs::read(record_path)?)?);
    let record: TrancoDownload = read().with_context(|| record_path.display().to_string())?;
    ensure!(super::file_sha256(path)? == record.sha256, "it has changed since it was downloaded");
    Ok(record)
}

/// `site` is a server, or a whole address in which `{id}` stands for the id.
fn list_url(site: &Url, id: &str) -> String {
    match site.path() {
        "/" => format!("{site}download/{id}/1000000"),
        _ => site.as_str().replace("%7Bid%7D", id).replace("{id}", id),
    }
}

async fn download(url: &str) -> anyhow::Result<Vec<u8>> {
    let client = reqwest::Client::builder()
        .tls_backend_preconfigured(crate::source::live::tls::config(None)?)
        .no_proxy()
        .user_agent(concat!("wmrw-fetcher/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(SILENCE)
        .read_timeout(SILENCE)
        .timeout(DEADLINE)
        .build()?;
    let mut response = client.get(url).send().await.map_err(reqwest::Error::without_url)?;
    ensure!(response.status() == 200, "the server answered {}", response.status());
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.context("the download broke off")? {
        ensure!(body.len() + chunk.len() <= MAX_BYTES, "the answer is too large for a Tranco list");
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_address_of_a_list() {
        let url = |site: &str| list_url(&site.parse().unwrap(), "647LX");
        assert_eq!(url(SITE), "https://tranco-list.eu/download/647LX/1000000");
        assert_eq!(url("http://mirror.test/lists/{id}.csv"), "http://mirror.test/lists/647LX.csv");
    }
}
