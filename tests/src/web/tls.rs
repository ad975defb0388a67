//! A certificate authority that signs on demand, and the server's side of the handshake.

use std::io;
use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair, date_time_ymd};
use rustls::ServerConfig;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer};
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio_rustls::LazyConfigAcceptor;
use tokio_rustls::server::TlsStream;

use super::{State, Tls, http};

/// What a narrow link is charged for a handshake.
const HANDSHAKE_BYTES: usize = 3_000;
const HANDSHAKE_FAILURE_ALERT: [u8; 7] = [21, 3, 3, 0, 2, 2, 40];

#[expect(deprecated, reason = "loopback needs no post-quantum key exchange")]
pub(super) fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

/// A root, an intermediate under it, and one key for every leaf.
pub(super) struct Authority {
    root_pem: String,
    intermediate: Issuer<'static, KeyPair>,
    intermediate_der: CertificateDer<'static>,
    leaf_key: KeyPair,
    provider: Arc<CryptoProvider>,
}

impl Authority {
    pub(super) fn new() -> Result<Self, rcgen::Error> {
        let authority = |name: &str| {
            let mut params = CertificateParams::default();
            params.distinguished_name.push(DnType::CommonName, name);
            params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
            params
        };
        let (root, root_key) = (authority("Local web root"), KeyPair::generate()?);
        let root_pem = root.self_signed(&root_key)?.pem();
        let (intermediate, key) = (authority("Local web intermediate"), KeyPair::generate()?);
        let signed = intermediate.signed_by(&key, &Issuer::new(root, root_key))?;
        Ok(Self {
            root_pem,
            intermediate: Issuer::new(intermediate, key),
            intermediate_der: signed.der().clone(),
            // As on most of the web: P-256 under an authority with P-384.
            leaf_key: KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)?,
            provider: provider(),
        })
    }

    pub(super) fn root_pem(&self) -> &str {
        &self.root_pem
    }

    fn config(&self, name: &str, tls: Tls) -> anyhow::Result<ServerConfig> {
        let name = match tls {
            Tls::WrongName => "another-name.test",
            _ => name,
        };
        let mut params = CertificateParams::new([name.to_owned()])?;
        params.distinguished_name.push(DnType::CommonName, name);
        if tls == Tls::Expired {
            params.not_after = date_time_ymd(2020, 1, 1);
        }
        let leaf = match tls {
            Tls::Untrusted => params.self_signed(&self.leaf_key)?,
            _ => params.signed_by(&self.leaf_key, &self.intermediate)?,
        };
        let mut chain = vec![leaf.der().clone()];
        if !matches!(tls, Tls::Untrusted | Tls::MissingIntermediate) {
            chain.push(self.intermediate_der.clone());
        }
        let versions = match tls {
            Tls::Only12 => &[&rustls::version::TLS12],
            _ => rustls::ALL_VERSIONS,
        };
        let key = PrivatePkcs8KeyDer::from(self.leaf_key.serialize_der());
        let mut config = ServerConfig::builder_with_provider(self.provider.clone())
            .with_protocol_versions(versions)?
            .with_no_client_auth()
            .with_single_cert(chain, key.into())?;
        // A session cache for each of 20,000 hosts would outweigh their content.
        config.session_storage = Arc::new(rustls::server::NoServerSessionStorage {});
        config.send_tls13_tickets = 0;
        Ok(config)
    }
}

/// Shakes hands as the host named in the hello would. `None` when it does not mean to finish.
pub(super) async fn accept(
    stream: TcpStream,
    connection: usize,
    state: &State,
) -> io::Result<Option<TlsStream<TcpStream>>> {
    state.network.until_open().await;
    let hello = LazyConfigAcceptor::new(Default::default(), stream);
    let mut start = hello.await?;
    let name = start.client_hello().server_name().map(str::to_owned);
    let name = name.unwrap_or_default();
    state.log.name_connection(connection, &name);
    state.downlink.carry(HANDSHAKE_BYTES).await;
    let served = match state.host(&name) {
        Some(served) if served.host.tls == Tls::Stalled => {
            return http::until_client_leaves(&mut start.io).await.map(|()| None);
        }
        Some(served) if served.host.tls != Tls::Refused => served,
        _ => {
            start.io.write_all(&HANDSHAKE_FAILURE_ALERT).await?;
            return Ok(None);
        }
    };
    let config = served.tls.get_or_init(|| {
        let config = state.authority.config(&name, served.host.tls);
        Arc::new(config.expect("a certificate for a name that rustls accepted"))
    });
    start.into_stream(config.clone()).await.map(Some)
}
