//! Real DNS, TLS and HTTP/1.1 on unprivileged loopback ports.
//!
//! Each [`Web`] has its own ports and certificate authority, so any number run side by side.
//! These are test fixtures: where one cannot be set up, it panics and says why.

mod authority;
mod dns;
mod host;
mod http;
mod limits;
mod listen;
mod log;
mod reply;
mod stamping;
#[cfg(test)]
mod tests;
mod tls;

use std::collections::HashMap;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, RwLock};
use std::time::Duration;

use tokio::runtime::Runtime;

pub use dns::Resolver;
pub use host::{Address, Dns, Host, Tls};
pub use log::{Connection, Lookup, Request};
pub use reply::{Coding, Gate, Reply};
pub use stamping::{StampingAuthority, days_from_now};

/// The user's own network, for `--allow-net`. The guarded addresses lie outside it.
pub const ALLOWED_NET: &str = "127.0.0.0/14";

/// The hosts of the contact pages that tests and examples name. Every web has them, as witnesses.
pub const CONTACT_HOSTS: [&str; 2] = ["lab.test", "lab.example"];

/// The host under which the log has the requests that [`Address::Portal`] took.
pub const PORTAL: &str = "(portal)";

/// A running web. It stops when dropped.
pub struct Web {
    runtime: Runtime,
    state: Arc<State>,
    listeners: Mutex<listen::Listeners>,
    resolver: SocketAddr,
    ca_dir: tempfile::TempDir,
}

/// What the servers share.
struct State {
    hosts: RwLock<HashMap<String, Arc<Served>>>,
    authority: authority::Authority,
    resolver: RwLock<Resolver>,
    dns_latency: RwLock<Duration>,
    questions: limits::Bucket,
    downlink: limits::Downlink,
    network: Gate,
    log: log::Log,
}

/// A host, with its certificate once a client has asked for it.
struct Served {
    host: Host,
    tls: OnceLock<Arc<rustls::ServerConfig>>,
}

impl State {
    fn host(&self, name: &str) -> Option<Arc<Served>> {
        self.hosts.read().unwrap().get(name).cloned()
    }
}

impl Web {
    /// Serves `hosts` and the [`CONTACT_HOSTS`], and logs all that reaches them. Any other name does not exist.
    pub fn start(hosts: impl IntoIterator<Item = Host>) -> Self {
        Self::with_log(hosts, log::Log::full())
    }

    /// Like [`Web::start`], for large runs: only [`Web::request_count`] is kept.
    pub fn unlogged(hosts: impl IntoIterator<Item = Host>) -> Self {
        Self::with_log(hosts, log::Log::count_only())
    }

    fn with_log(hosts: impl IntoIterator<Item = Host>, log: log::Log) -> Self {
        listen::raise_descriptor_limit();
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(2)
            .enable_all()
            .build()
            .expect("a runtime for the local web");
        let state = Arc::new(State {
            hosts: RwLock::default(),
            authority: authority::Authority::new().expect("a certificate authority"),
            resolver: RwLock::new(Resolver::Answering),
            dns_latency: RwLock::default(),
            questions: limits::Bucket::default(),
            downlink: limits::Downlink::default(),
            network: Gate::opened(),
            log,
        });
        let (listeners, resolver) = {
            let _context = runtime.enter();
            (
                listen::Listeners::new(&state).expect("two free ports on 127.0.0.1"),
                dns::start(&state).expect("a free port for DNS on 127.0.0.1"),
            )
        };
        let web = Self {
            runtime,
            state,
            listeners: Mutex::new(listeners),
            resolver,
            ca_dir: tempfile::tempdir().expect("a temporary directory"),
        };
        std::fs::write(web.ca_file(), web.state.authority.root.certificate.pem())
            .expect("writing the CA file");
        CONTACT_HOSTS.map(Host::site).into_iter().chain(hosts).for_each(|host| web.put(host));
        web
    }

    /// Adds a host, or replaces the one of that name. Open connections see the change too.
    pub fn put(&self, host: Host) {
        for &address in &host.addresses {
            if let Err(error) = self.listen_on(address) {
                panic!("{} cannot listen on {}: {error}", host.name, address.ip());
            }
        }
        let tls = OnceLock::new();
        let mut hosts = self.state.hosts.write().unwrap();
        hosts.insert(host.name.clone(), Arc::new(Served { host, tls }));
    }

    /// Takes a host's name out of the DNS.
    pub fn remove(&self, name: &str) {
        self.state.hosts.write().unwrap().remove(name);
    }

    /// Opens an address that no host needs to have. Fails where the system lacks it.
    pub fn listen_on(&self, address: Address) -> std::io::Result<()> {
        let _context = self.runtime.enter();
        self.listeners.lock().unwrap().open(address, &self.state)
    }

    /// Changes how the resolver answers from now on.
    pub fn set_resolver(&self, resolver: Resolver) {
        *self.state.resolver.write().unwrap() = resolver;
    }

    /// Delays every answer of the resolver over UDP.
    pub fn set_dns_latency(&self, latency: Duration) {
        *self.state.dns_latency.write().unwrap() = latency;
    }

    /// Makes all that the hosts send share one link.
    pub fn narrow_the_link(&self, bits_per_second: u64) {
        self.state.downlink.narrow(bits_per_second);
    }

    /// For how long the narrow link has been in use.
    pub fn link_time(&self) -> Duration {
        self.state.downlink.time_in_use()
    }

    /// Pulls the cable: new connections and open ones get no answer.
    ///
    /// The resolver is apart, since a local one lives on; see [`Web::set_resolver`].
    pub fn cut_network(&self) {
        self.state.network.close();
    }

    /// Undoes [`Web::cut_network`].
    pub fn restore_network(&self) {
        self.state.network.open();
    }

    /// The port that stands for 443.
    pub fn https_port(&self) -> u16 {
        self.listeners.lock().unwrap().https_port
    }

    /// The port that stands for 80.
    pub fn http_port(&self) -> u16 {
        self.listeners.lock().unwrap().http_port
    }

    /// The root certificate, in PEM.
    pub fn ca_file(&self) -> PathBuf {
        self.ca_dir.path().join("ca.pem")
    }

    /// The certificate that signs the hosts', in DER.
    pub fn intermediate(&self) -> &[u8] {
        self.state.authority.intermediate.certificate.der()
    }

    /// A root that is not trusted, in DER.
    pub fn stranger(&self) -> &[u8] {
        self.state.authority.stranger.certificate.der()
    }

    /// The chain for a server that is not ours, in PEM.
    pub fn chain_for(&self, name: &str, tls: Tls, key: &rcgen::KeyPair) -> String {
        let chain = self.state.authority.chain(name, tls, key).expect("a valid name");
        chain.iter().map(rcgen::Certificate::pem).collect()
    }

    /// The flags that point `fetcher run` at this web, each with its value.
    pub fn flags(&self) -> [(&'static str, String); 4] {
        let (https, http) = (self.https_port(), self.http_port());
        [
            ("--resolver", self.resolver.to_string()),
            ("--ca-file", self.ca_file().display().to_string()),
            ("--allow-net", ALLOWED_NET.to_owned()),
            ("--port-map", format!("443={https},80={http}")),
        ]
    }

    /// How many requests have arrived.
    pub fn request_count(&self) -> usize {
        self.state.log.request_count()
    }

    /// Every request, in order of arrival.
    pub fn all_requests(&self) -> Vec<Request> {
        self.state.log.requests(|_| true)
    }

    /// The requests to one host, in order of arrival.
    pub fn requests(&self, host: &str) -> Vec<Request> {
        self.state.log.requests(|request| request.host == host)
    }

    /// The paths asked of one host, in order of arrival.
    pub fn paths(&self, host: &str) -> Vec<String> {
        self.requests(host).into_iter().map(|r| r.path).collect()
    }

    /// Every TCP connection that was accepted.
    pub fn connections(&self) -> Vec<Connection> {
        self.state.log.connections()
    }

    /// Every DNS question, answered or not.
    pub fn lookups(&self) -> Vec<Lookup> {
        self.state.log.lookups()
    }

    /// Whether a name was looked up, named in a handshake or sent a request.
    pub fn heard_of(&self, name: &str) -> bool {
        self.lookups().iter().any(|lookup| lookup.name == name)
            || (self.connections().iter()).any(|c| c.server_name.as_deref() == Some(name))
            || !self.requests(name).is_empty()
    }

    /// Whether nothing at all has arrived: no question and no connection.
    pub fn is_untouched(&self) -> bool {
        self.lookups().is_empty() && self.connections().is_empty()
    }
}
