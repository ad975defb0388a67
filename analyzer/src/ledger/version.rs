//! What a clear answer found.
//!
//! It is read from its artifact by today's parser, so that a new parser or codebook never looks
//! like a change by the site.

use std::io;

use wmrw_shared::codebook::Codebook;

use super::Ledger;
use super::event::Payload;
use super::meaning::Meaning;
use crate::read::file::File;

pub(super) struct Version {
    pub(super) text: String,
    pub(super) meaning: Meaning,
}

impl Version {
    pub(super) fn of(payload: &Payload, ledger: &Ledger, codebook: &Codebook) -> io::Result<Self> {
        let body = ledger.artifacts.of_payload(payload)?;
        let headers = payload.content_type.iter().map(|value| ("content-type", value)).collect();
        let url = payload.final_url.as_ref().and_then(|url| url.parse().ok());
        let file = File { headers: Some(&headers), final_url: url.as_ref(), ..File::default() };
        let file = body.as_deref().map(|bytes| File { bytes, ..file });
        let text = file.unwrap_or_default().text().into_owned();
        Ok(Self { text, meaning: Meaning::of(payload.signal, file, codebook) })
    }

    /// That of a licence before robots.txt linked it.
    pub(super) fn unlinked(codebook: &Codebook) -> Self {
        Self { text: String::new(), meaning: Meaning::unlinked(codebook) }
    }
}

/// What the document of `payload` says, in a few lines. There are none unless it was observed.
pub(super) fn outline(payload: &Payload, ledger: &Ledger, codebook: &Codebook) -> Vec<String> {
    match payload.artifact_sha256.as_ref().map(|_| Version::of(payload, ledger, codebook)) {
        Some(Ok(version)) => version.meaning.outline(),
        Some(Err(lost)) => vec![lost.to_string()],
        None => Vec::new(),
    }
}
