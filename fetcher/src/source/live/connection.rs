//! HTTP/1.1 to one origin at one address: one request at a time, nothing followed or decoded.

use std::future::poll_fn;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use hyper::ext::ReasonPhrase;
use reqwest::tls::{TlsInfo, Version};
use rustls::ClientConfig;
use rustls::client::Resumption;
use tokio::time::{Instant, timeout_at};
use url::{Origin, Url};
use wmrw_shared::base::hash::sha256_hex;
use wmrw_shared::model::response::{Headers, Response, Truncation};
use wmrw_shared::model::visit::{Failure, Method, Phase};

use super::stage::{Pinned, Stage};
use super::{cookies, failure};
use crate::source::Message;

/// Header fields in one response. The block's size is limited by the client, to about 400 kB.
const MAX_HEADERS: usize = 1000;
/// A body arrives in blocks of about this size. One buffer that doubled would reserve twice the body.
const BLOCK_BYTES: usize = 32 << 10;
/// Cookies in one header whose echoes are looked for.
const MAX_JOINED_COOKIES: usize = 4;

/// What came of sending a request. A failure in the body leaves both a response and a failure.
pub(crate) struct Attempt {
    pub(crate) received: Option<Received>,
    pub(crate) failure: Option<Failure>,
}

/// What happens while a request is under way.
pub(crate) enum Event {
    /// A new connection is open, after its handshake if it has one.
    Connected,
    /// The status and headers have arrived, and may ask us to wait.
    Limited(Response),
    /// So many bytes of the body have arrived.
    Received(usize),
    /// The time that it should take has passed, in this phase.
    Late(Phase),
}

/// What a request may take.
#[derive(Clone, Copy)]
pub(crate) struct RequestLimits {
    pub(crate) body_cap: usize,
    pub(crate) late_after: Duration,
    pub(crate) timeout: Duration,
}

/// A response, with the facts of the wire that its bytes do not hold.
pub(crate) struct Received {
    pub(crate) response: Response,
    pub(crate) ttfb: Duration,
    pub(crate) tls_protocol: Option<&'static str>,
    pub(crate) certificate_sha256: Option<String>,
    /// For the hints that they give. They must not be stored.
    pub(crate) cookie_names: Vec<String>,
    /// For finding their echoes.
    pub(crate) cookie_values: Vec<Vec<u8>>,
}

/// Connects on first use, and again whenever the server has closed the connection.
pub(crate) struct Connection {
    origin: Origin,
    address: SocketAddr,
    client: reqwest::Client,
    stage: Stage,
    /// The last leaf certificate and its hash, which need not be computed for every request.
    certificate: Option<(Vec<u8>, String)>,
}

impl Connection {
    pub(crate) fn new(url: &Url, address: SocketAddr, tls: &ClientConfig) -> Self {
        let stage = Stage::new();
        let mut tls = tls.clone();
        tls.resumption = Resumption::store(Arc::new(stage.clone()));
        let client = reqwest::Client::builder()
            .tls_backend_preconfigured(tls)
            .tls_info(true)
            .dns_resolver(Pinned(address))
            .connector_layer(stage.clone())
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            .retry(reqwest::retry::never())
            .no_gzip()
            .no_deflate()
            .no_brotli()
            .no_zstd()
            .http1_only()
            .http1_title_case_headers()
            .http1_allow_obsolete_multiline_headers_in_responses(true)
            .http1_allow_spaces_after_header_name_in_responses(true)
            .http1_ignore_invalid_headers_in_responses(true)
            .http1_max_headers(MAX_HEADERS)
            .pool_max_idle_per_host(1)
            .pool_idle_timeout(None)
            .tcp_keepalive(None)
            .tcp_keepalive_interval(None)
            .tcp_keepalive_retries(None)
            .tcp_user_timeout(None)
            .build()
            .expect("these settings are fixed and valid");
        Self { origin: url.origin(), address, client, stage, certificate: None }
    }

    /// How far a request had got that was given up.
    pub(crate) fn phase(&self) -> Phase {
        self.stage.phase()
    }

    pub(crate) fn serves(&self, origin: &Origin, address: SocketAddr) -> bool {
        self.address == address && self.origin == *origin
    }

    /// Sends the request and reads its response, and tells `observe` as things happen.
    pub(crate) async fn send(
        &mut self,
        message: &Message<'_>,
        limits: RequestLimits,
        mut observe: impl FnMut(Event),
    ) -> Attempt {
        let started = Instant::now();
        let mut clock =
            Clock { late: Some(started + limits.late_after), end: started + limits.timeout };
        let head = {
            let (mut sending, stage) = (pin!(self.request(message).send()), &self.stage);
            loop {
                let progress = poll_fn(|context| match sending.as_mut().poll(context) {
                    Poll::Pending if stage.has_connected() => Poll::Ready(None),
                    polled => polled.map(Some),
                });
                let progress = clock.wait(progress, || observe(Event::Late(stage.phase()))).await;
                if stage.take_connected() {
                    observe(Event::Connected);
                }
                match progress {
                    Some(None) => {}
                    ended => break ended.flatten(),
                }
            }
        };
        let phase = self.stage.finish();
        let failed = |failure| Attempt { received: None, failure: Some(failure) };
        let mut head = match head {
            Some(Ok(head)) => head,
            Some(Err(error)) => return failed(failure::describe(&error, phase)),
            None => return failed(failure::timed_out(phase)),
        };
        let mut received = self.receive(&head, started.elapsed());
        if matches!(received.response.status, 429 | 503) {
            observe(Event::Limited(received.response.clone()));
        }
        let body = read_body(&mut head, &mut received.response, limits.body_cap, clock, observe);
        let failure = body.await.err();
        let status_seen = Some(received.response.status);
        let failure = failure.map(|failure| Failure { status_seen, ..failure });
        Attempt { received: Some(received), failure }
    }

    fn request(&self, message: &Message<'_>) -> reqwest::RequestBuilder {
        let method = match message.method {
            Method::Get => reqwest::Method::GET,
            Method::Head => reqwest::Method::HEAD,
        };
        // A mapped port shows only here: `Host` is among the headers already.
        let mut url = message.url.clone();
        let _ = url.set_port(Some(self.address.port()));
        let request = self.client.request(method, url);
        message.headers.iter().fold(request, |request, (name, value)| request.header(name, value))
    }

    fn receive(&mut self, head: &reqwest::Response, ttfb: Duration) -> Received {
        let mut headers = Headers::default();
        let (mut cookie_names, mut cookie_values) = (Vec::new(), Vec::new());
        for (name, value) in head.headers() {
            if cookies::is_cookie_header(name.as_str()) {
                let (cookie, kept) = cookies::redact(value.as_bytes());
                cookie_names.push(cookie);
                cookie_values.extend(cookies::values(value.as_bytes()).take(MAX_JOINED_COOKIES));
                headers.push(name.as_str(), kept);
            } else {
                headers.push(name.as_str(), value.as_bytes());
            }
        }
        let reason = match head.extensions().get::<ReasonPhrase>() {
            Some(reason) => String::from_utf8_lossy(reason.as_bytes()).into_owned(),
            None => head.status().canonical_reason().unwrap_or_default().to_owned(),
        };
        let version = if head.version() == reqwest::Version::HTTP_10 { "1.0" } else { "1.1" };
        let tls = head.extensions().get::<TlsInfo>();
        Received {
            response: Response {
                version: version.to_owned(),
                status: head.status().as_u16(),
                reason,
                headers,
                ..Response::default()
            },
            ttfb,
            tls_protocol: tls.and_then(TlsInfo::version).map(|version| match version {
                Version::TLS_1_2 => "TLSv1.2",
                _ => "TLSv1.3",
            }),
            certificate_sha256: tls.and_then(TlsInfo::peer_certificate).map(|der| self.hash(der)),
            cookie_names,
            cookie_values,
        }
    }

    fn hash(&mut self, der: &[u8]) -> String {
        self.certificate.take_if(|(known, _)| known != der);
        self.certificate.get_or_insert_with(|| (der.to_vec(), sha256_hex(der))).1.clone()
    }
}

struct Clock {
    /// Until it has passed.
    late: Option<Instant>,
    end: Instant,
}

impl Clock {
    /// `None` if the time runs out.
    async fn wait<T>(
        &mut self,
        work: impl Future<Output = T>,
        is_late: impl FnOnce(),
    ) -> Option<T> {
        let mut work = pin!(work);
        if let Some(late) = self.late.filter(|&late| late < self.end) {
            if let Ok(done) = timeout_at(late, &mut work).await {
                return Some(done);
            }
            self.late = None;
            is_late();
        }
        timeout_at(self.end, work).await.ok()
    }
}

async fn read_body(
    head: &mut reqwest::Response,
    response: &mut Response,
    cap: usize,
    mut clock: Clock,
    mut observe: impl FnMut(Event),
) -> Result<(), Failure> {
    let length = head.content_length();
    let is_chunked =
        response.headers.all("transfer-encoding").any(|v| v.to_lowercase().contains("chunked"));
    let ends_with_the_connection = length.is_none() && !is_chunked;
    let (mut body, mut blocks, mut room) = (Vec::new(), Vec::new(), cap);
    let (truncation, outcome) = loop {
        let next = clock.wait(head.chunk(), || observe(Event::Late(Phase::Body))).await;
        break match next {
            Some(Ok(None)) => (None, Ok(())),
            Some(Ok(Some(chunk))) => {
                observe(Event::Received(chunk.len()));
                body.extend_from_slice(&chunk[..chunk.len().min(room)]);
                if body.len() >= BLOCK_BYTES {
                    blocks.push(body.clone());
                    body.clear();
                }
                if chunk.len() <= room {
                    room -= chunk.len();
                    continue;
                }
                (Some(Truncation::Length), Ok(()))
            }
            // Many servers end such a body without TLS's close_notify.
            Some(Err(error)) if ends_with_the_connection && failure::ended_early(&error) => {
                (None, Ok(()))
            }
            Some(Err(error)) => {
                (Some(Truncation::Disconnect), Err(failure::describe(&error, Phase::Body)))
            }
            None => (Some(Truncation::Time), Err(failure::timed_out(Phase::Body))),
        };
    };
    if !blocks.is_empty() {
        blocks.push(body);
        body = blocks.concat();
    }
    (response.body, response.truncation) = (body.into(), truncation);
    outcome
}
