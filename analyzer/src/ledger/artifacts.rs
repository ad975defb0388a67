//! The observed bodies, each stored once under its SHA-256.

use std::io::{self, Write};
use std::path::PathBuf;

use wmrw_shared::base::files;
use wmrw_shared::base::hash::{is_sha256, sha256_hex};
use wmrw_shared::store::data_dir::DataDir;

use super::event::Payload;

/// The folder `artifacts/`.
pub(super) struct Artifacts(PathBuf);

impl Artifacts {
    pub(super) fn of(dir: &DataDir) -> Self {
        Self(dir.artifacts())
    }

    /// Stores `body` durably, unless its name is taken. The caller is the ledger's only writer.
    pub(super) fn keep(&self, sha256: &str, body: &[u8]) -> io::Result<()> {
        let path = self.0.join(sha256);
        if path.try_exists().map_err(|error| files::at(&path, error))? {
            return Ok(());
        }
        files::create_private_dir(&self.0)
            .and_then(|()| files::sync_parent(&self.0))
            .map_err(|error| files::at(&self.0, error))?;
        files::replace_private(&path, |file| file.write_all(body))
    }

    pub(super) fn lacks(&self, sha256: &str) -> bool {
        is_sha256(sha256) && !self.0.join(sha256).exists()
    }

    /// The body that `payload` names, if it names one.
    pub(super) fn of_payload(&self, payload: &Payload) -> io::Result<Option<Vec<u8>>> {
        payload.artifact_sha256.as_deref().map(|sha256| self.read(sha256)).transpose()
    }

    /// The body with this hash. A file with other content is an error.
    pub(super) fn read(&self, sha256: &str) -> io::Result<Vec<u8>> {
        if !is_sha256(sha256) {
            return Err(io::Error::other("the artifact's name is not a SHA-256"));
        }
        let path = self.0.join(sha256);
        let fault = |what| io::Error::other(format!("the artifact {} {what}", path.display()));
        match wmrw_shared::base::limit::ARTIFACT.read_stored(&path) {
            Ok(body) if sha256_hex(&body) == sha256 => Ok(body),
            Ok(_) => Err(fault("has changed; without it, `ledger append` restores it")),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                Err(fault("is missing; `ledger append` restores it"))
            }
            Err(error) => Err(files::at(&path, error)),
        }
    }
}
