//! A host that serves a folder, so that a user can change a site between two visits.

use std::fs;
use std::path::{Component, Path, PathBuf};

use wmrw_shared::base::hash::sha256_hex;

use crate::{Host, Reply, Request};

/// The host that has the folder's name.
pub(super) fn serving(folder: PathBuf) -> Host {
    let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
    Host::new(name).fallback_fn(move |request| {
        file(&folder, request).unwrap_or_else(|| Reply::text("Not found\n").with_status(404))
    })
}

fn file(folder: &Path, request: &Request) -> Option<Reply> {
    let name = Path::new(match request.path.trim_start_matches('/') {
        "" => "index.html",
        name => name,
    });
    if !name.components().all(|part| matches!(part, Component::Normal(_))) {
        return None;
    }
    let body = fs::read(folder.join(name)).ok()?;
    let etag = format!("\"{:.16}\"", sha256_hex(&body));
    if request.header("if-none-match").is_some_and(|known| known == etag) {
        return Some(Reply::status(304));
    }
    let media_type = match name.extension().and_then(|extension| extension.to_str()) {
        Some("html") => "text/html",
        Some("json") => "application/json",
        Some("md") => "text/markdown",
        Some("xml") if body.starts_with(b"<rsl") => "application/rsl+xml",
        Some("xml") => "application/xml",
        _ => "text/plain",
    };
    Some(Reply::typed(media_type, body).header("ETag", etag))
}
