//! Whom we trust, and how we shake hands.

use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use rustls::crypto::ring::{self, cipher_suite, kx_group};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName};
use rustls::{ClientConfig, RootCertStore};
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio::time::{Instant, timeout_at};
use tokio_rustls::TlsConnector;
use wmrw_shared::model::visit::{Failure, Phase};

use super::failure;

/// Where the built-in roots come from. The manifest of the workspace pins this version.
pub(crate) const ROOTS: &str = "webpki-roots 1.0.10";

/// HTTP/1.1 over TLS 1.2 or 1.3, trusting Mozilla's roots and those in `ca_file`.
pub(crate) fn config(ca_file: Option<&Path>) -> anyhow::Result<ClientConfig> {
    #[allow(deprecated, reason = "public files need no post-quantum secrecy")]
    let mut provider = ring::default_provider();
    // A key share is computed for the first group on every connection, and this one is cheapest.
    provider.kx_groups = vec![kx_group::X25519, kx_group::SECP256R1, kx_group::SECP384R1];
    // Browsers put these first too: SHA-384 and 256-bit keys cost both sides more.
    let cheapest = [
        cipher_suite::TLS13_AES_128_GCM_SHA256,
        cipher_suite::TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256,
        cipher_suite::TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,
    ];
    provider.cipher_suites.sort_by_key(|suite| !cheapest.contains(suite));
    let mut config = ClientConfig::builder_with_provider(Arc::new(provider))
        .with_safe_default_protocol_versions()?
        .with_root_certificates(roots(ca_file)?)
        .with_no_client_auth();
    config.alpn_protocols = vec![b"http/1.1".to_vec()];
    Ok(config)
}

/// Connects, verifies the certificate of `host`, and closes the connection without a request.
pub(crate) async fn shake_hands(
    host: &str,
    address: SocketAddr,
    config: Arc<ClientConfig>,
    timeout: Duration,
) -> Result<(), Failure> {
    let deadline = Instant::now() + timeout;
    let name = ServerName::try_from(host.to_owned());
    let name = name.map_err(|error| failure::describe(&error, Phase::Tls))?;
    let stream = by(deadline, Phase::Connect, TcpStream::connect(address)).await?;
    let mut stream =
        by(deadline, Phase::Tls, TlsConnector::from(config).connect(name, stream)).await?;
    let _ = timeout_at(deadline, stream.shutdown()).await;
    Ok(())
}

async fn by<T>(
    deadline: Instant,
    phase: Phase,
    work: impl Future<Output = std::io::Result<T>>,
) -> Result<T, Failure> {
    let done = timeout_at(deadline, work).await.map_err(|_| failure::timed_out(phase))?;
    done.map_err(|error| failure::describe(&error, phase))
}

fn roots(ca_file: Option<&Path>) -> anyhow::Result<RootCertStore> {
    let mut roots = RootCertStore { roots: webpki_roots::TLS_SERVER_ROOTS.to_vec() };
    if let Some(path) = ca_file {
        add_roots(&mut roots, path).with_context(|| format!("--ca-file {}", path.display()))?;
    }
    Ok(roots)
}

fn add_roots(roots: &mut RootCertStore, path: &Path) -> anyhow::Result<()> {
    let before = roots.len();
    let pem = wmrw_shared::base::limit::CERTIFICATES.read(path)?;
    let pem = pem.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&pem);
    for certificate in CertificateDer::pem_slice_iter(pem) {
        roots.add(certificate?)?;
    }
    ensure!(roots.len() > before, "it holds no certificate; give one in PEM form");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mozillas_roots_are_trusted_by_default() {
        let roots = roots(None).unwrap().roots;
        let names = |name: &[u8]| {
            roots.iter().any(|root| root.subject.windows(name.len()).any(|part| part == name))
        };
        assert!(roots.len() > 80 && names(b"ISRG Root X1"));
    }

    #[test]
    fn the_roots_have_the_version_that_the_manifest_names() {
        let lock = concat!(env!("CARGO_MANIFEST_DIR"), "/../Cargo.lock");
        let (name, version) = ROOTS.split_once(' ').unwrap();
        let entry = format!("name = \"{name}\"\nversion = \"{version}\"");
        assert!(std::fs::read_to_string(lock).unwrap().contains(&entry));
    }

    #[test]
    fn a_file_without_certificates_is_refused_by_name() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let message = format!("{:#}", config(Some(file.path())).unwrap_err());
        assert!(message.contains(file.path().to_str().unwrap()) && message.contains("PEM"));
    }
}
