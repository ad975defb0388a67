//! What the web saw: requests, connections and look-ups.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

/// An HTTP request as it arrived.
#[derive(Clone, Debug)]
pub struct Request {
    /// The `Host` header, in lower case and without its port.
    pub host: String,
    /// Whether it came over TLS.
    pub https: bool,
    /// The method.
    pub method: String,
    /// The request target, with its query.
    pub path: String,
    /// The headers, as spelled and in order.
    pub headers: Vec<(String, String)>,
    /// What a POST brought.
    pub body: Vec<u8>,
    /// How often this host has been asked for this path, counting from 1. Unlogged: always 1.
    pub nth: usize,
    /// Its connection's place in [`super::Web::connections`].
    pub connection: usize,
    /// When it arrived.
    pub at: Instant,
}

impl Request {
    /// A header's first value, whatever the case of its name.
    pub fn header(&self, name: &str) -> Option<&str> {
        let mut headers = self.headers.iter();
        let (_, value) = headers.find(|(known, _)| known.eq_ignore_ascii_case(name))?;
        Some(value)
    }

    /// Whether it came under the browser identity.
    pub fn is_browser(&self) -> bool {
        self.header("user-agent").is_some_and(|agent| agent.starts_with("Mozilla/"))
    }
}

/// An accepted TCP connection.
#[derive(Clone, Debug)]
pub struct Connection {
    /// Our end.
    pub address: IpAddr,
    /// The name in the TLS hello, if one came.
    pub server_name: Option<String>,
}

/// A DNS question.
#[derive(Clone, Debug)]
pub struct Lookup {
    /// The name, in lower case and without the final dot.
    pub name: String,
    /// The record type, such as `A`.
    pub kind: String,
    /// Whether it came over TCP.
    pub tcp: bool,
}

pub(super) struct Log {
    request_count: AtomicUsize,
    entries: Option<Mutex<Entries>>,
}

#[derive(Default)]
struct Entries {
    requests: Vec<Request>,
    repeats: HashMap<(String, String), usize>,
    connections: Vec<Connection>,
    lookups: Vec<Lookup>,
}

impl Log {
    pub(super) fn full() -> Self {
        Self { entries: Some(Mutex::default()), ..Self::count_only() }
    }

    pub(super) fn count_only() -> Self {
        Self { request_count: AtomicUsize::new(0), entries: None }
    }

    fn write<T>(&self, write: impl FnOnce(&mut Entries) -> T) -> Option<T> {
        Some(write(&mut self.entries.as_ref()?.lock().unwrap()))
    }

    fn read<T>(&self, read: impl FnOnce(&Entries) -> T) -> T {
        self.write(|entries| read(entries)).expect("this web keeps no log: use Web::start")
    }

    /// Logs a request, and fills in its `nth`.
    pub(super) fn add_request(&self, request: &mut Request) {
        self.write(|entries| {
            let key = (request.host.clone(), request.path.clone());
            let repeats = entries.repeats.entry(key).or_default();
            *repeats += 1;
            request.nth = *repeats;
            entries.requests.push(request.clone());
        });
        self.request_count.fetch_add(1, Ordering::SeqCst);
    }

    pub(super) fn add_connection(&self, address: IpAddr) -> usize {
        let place = self.write(|entries| {
            entries.connections.push(Connection { address, server_name: None });
            entries.connections.len() - 1
        });
        place.unwrap_or_default()
    }

    pub(super) fn name_connection(&self, connection: usize, name: &str) {
        self.write(|entries| entries.connections[connection].server_name = Some(name.to_owned()));
    }

    pub(super) fn add_lookup(&self, lookup: Lookup) {
        self.write(|entries| entries.lookups.push(lookup));
    }

    pub(super) fn request_count(&self) -> usize {
        self.request_count.load(Ordering::SeqCst)
    }

    pub(super) fn requests(&self, wanted: impl Fn(&Request) -> bool) -> Vec<Request> {
        self.read(|log| log.requests.iter().filter(|r| wanted(r)).cloned().collect())
    }

    pub(super) fn connections(&self) -> Vec<Connection> {
        self.read(|entries| entries.connections.clone())
    }

    pub(super) fn lookups(&self) -> Vec<Lookup> {
        self.read(|entries| entries.lookups.clone())
    }
}
