//! One origin at one address, by either client: one request at a time, nothing followed or decoded.

use std::future::poll_fn;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use hyper::body::Bytes;
use tokio::time::{Instant, timeout_at};
use url::{Origin, Url};
use wmrw_shared::model::response::{Response, Truncation};
use wmrw_shared::model::visit::{Client, Failure, Phase};

use super::head::{Framing, Head};
use super::stage::Stage;
use super::trust::{Chain, Shown, Verifier};
use super::{Tls, failure, standard, tolerant};
use crate::source::Message;
use crate::source::cookies::Cookies;

/// A body arrives in blocks of about this size. One buffer that doubled would reserve twice the body.
const BLOCK_BYTES: usize = 32 << 10;
/// A redirect's body is only evidence, and some never end.
const REDIRECT_BODY_WAIT: Duration = Duration::from_secs(1);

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
    pub(crate) cookies: Cookies,
}

/// Connects on first use, and again whenever the connection has been closed.
pub(crate) struct Connection {
    origin: Origin,
    address: SocketAddr,
    client: Client,
    transport: Transport,
    verifier: Arc<Verifier>,
    stage: Stage,
}

enum Transport {
    Standard(reqwest::Client),
    Tolerant(tolerant::Handshaker),
}

enum Body {
    Standard(reqwest::Response),
    Tolerant(Box<tolerant::Transfer>),
}

impl Connection {
    pub(crate) fn new(url: &Url, address: SocketAddr, client: Client, tls: &Tls) -> Self {
        let (stage, verifier) = (Stage::new(), tls.verifier());
        let transport = match client {
            Client::Standard => {
                Transport::Standard(standard::client(address, tls.standard(&verifier), &stage))
            }
            _ => Transport::Tolerant(tls.tolerant(client, &verifier)),
        };
        Self { origin: url.origin(), address, client, transport, verifier, stage }
    }

    /// How far a request had got that was given up.
    pub(crate) fn phase(&self) -> Phase {
        self.stage.phase()
    }

    pub(crate) fn serves(&self, origin: &Origin, address: SocketAddr, client: Client) -> bool {
        self.address == address && self.client == client && self.origin == *origin
    }

    /// The certificate of the latest handshake, if it verified.
    pub(crate) fn shown(&self) -> Option<Shown> {
        self.verifier.shown()
    }

    /// The chain of the latest handshake, if it did not verify.
    pub(crate) fn into_refused_chain(self) -> Option<Chain> {
        self.verifier.take_refused()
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
            let (mut sending, stage) = (pin!(self.request(message)), &self.stage);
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
        let (head, tls_protocol, body) =
            match head.unwrap_or_else(|| Err(failure::timed_out(phase))) {
                Ok(answer) => answer,
                Err(failure) => return Attempt { received: None, failure: Some(failure) },
            };
        let is_unframed =
            head.version != Response::HTTP_2 && head.framing() == Ok(Framing::Unframed);
        let ttfb = started.elapsed();
        let (mut response, cookies) = head.redact();
        if matches!(response.status, 429 | 503) {
            observe(Event::Limited(response.clone()));
        }
        let leads_on = response.redirect_target().is_some();
        if leads_on {
            clock = Clock { late: None, end: clock.end.min(Instant::now() + REDIRECT_BODY_WAIT) };
        }
        let read = body.read(&mut response, is_unframed, limits.body_cap, clock, observe).await;
        let status_seen = Some(response.status);
        let failure = read.err().filter(|_| !leads_on).map(|it| Failure { status_seen, ..it });
        Attempt { received: Some(Received { response, ttfb, tls_protocol, cookies }), failure }
    }

    async fn request(
        &self,
        message: &Message<'_>,
    ) -> Result<(Head, Option<&'static str>, Body), Failure> {
        let (address, stage) = (self.address, &self.stage);
        Ok(match &self.transport {
            Transport::Standard(client) => {
                let (head, tls, body) =
                    standard::send(client, message, address.port(), stage).await?;
                (head, tls, Body::Standard(body))
            }
            Transport::Tolerant(handshaker) => {
                // Boxed, or every visit would carry the room for it.
                let (head, tls, body) =
                    Box::pin(tolerant::send(handshaker, message, address, stage)).await?;
                (head, tls, Body::Tolerant(Box::new(body)))
            }
        })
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

impl Body {
    async fn chunk(&mut self, is_unframed: bool) -> Result<Option<Bytes>, Failure> {
        match self {
            Self::Standard(response) => response.chunk().await.or_else(|error| {
                // Many servers end such a body without TLS's close_notify.
                match is_unframed && failure::ended_early(&error) {
                    true => Ok(None),
                    false => Err(failure::describe(&error, Phase::Body)),
                }
            }),
            Self::Tolerant(transfer) => transfer.chunk(is_unframed).await,
        }
    }

    async fn read(
        mut self,
        response: &mut Response,
        is_unframed: bool,
        cap: usize,
        mut clock: Clock,
        mut observe: impl FnMut(Event),
    ) -> Result<(), Failure> {
        let (mut body, mut blocks, mut room) = (Vec::new(), Vec::new(), cap);
        let (truncation, outcome) = loop {
            let is_late = || observe(Event::Late(Phase::Body));
            break match clock.wait(self.chunk(is_unframed), is_late).await {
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
                Some(Err(failure)) => (Some(Truncation::Disconnect), Err(failure)),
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
}
