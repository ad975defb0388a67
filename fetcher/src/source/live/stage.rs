//! How far a request has got. The standard client does not say, so three of its hooks leave a mark.

use std::future::{Future, poll_fn};
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use rustls::NamedGroup;
use rustls::client::{ClientSessionStore, Tls12ClientSessionValue, Tls13ClientSessionValue};
use rustls::pki_types::ServerName;
use tokio::task;
use tower_layer::Layer;
use tower_service::Service;
use wmrw_shared::model::visit::Phase;

use crate::locked;

#[derive(Clone, Copy, Debug)]
struct Progress {
    phase: Phase,
    /// Whether this request has opened a connection, and nobody has been told yet.
    has_connected: bool,
}

/// On a connection from the pool, no hook is called.
const REUSED: Progress = Progress { phase: Phase::Headers, has_connected: false };

#[derive(Clone, Debug)]
pub(super) struct Stage(Arc<Mutex<Progress>>);

impl Stage {
    pub(super) fn new() -> Self {
        Self(Arc::new(Mutex::new(REUSED)))
    }

    pub(super) fn phase(&self) -> Phase {
        locked(&self.0).phase
    }

    pub(super) fn has_connected(&self) -> bool {
        locked(&self.0).has_connected
    }

    pub(super) fn take_connected(&self) -> bool {
        std::mem::take(&mut locked(&self.0).has_connected)
    }

    /// The phase of the request that has just ended, leaving a clean slate for the next.
    pub(super) fn finish(&self) -> Phase {
        std::mem::replace(&mut *locked(&self.0), REUSED).phase
    }

    pub(super) fn enter(&self, phase: Phase) {
        *locked(&self.0) = Progress { phase, has_connected: phase == Phase::Headers };
    }
}

/// Resolves every name to the address that the guard admitted.
pub(super) struct Pinned(pub(super) SocketAddr);

impl Resolve for Pinned {
    fn resolve(&self, _: Name) -> Resolving {
        let addresses: Addrs = Box::new(std::iter::once(self.0));
        Box::pin(std::future::ready(Ok(addresses)))
    }
}

impl<S> Layer<S> for Stage {
    type Service = Connector<S>;

    fn layer(&self, inner: S) -> Connector<S> {
        Connector(Arc::new(Shared { inner, stage: self.clone(), was_used: AtomicBool::new(false) }))
    }
}

/// Marks the start and the end of opening a connection. The client clones it several times for
/// each request.
#[derive(Clone)]
pub(super) struct Connector<S>(Arc<Shared<S>>);

struct Shared<S> {
    inner: S,
    stage: Stage,
    was_used: AtomicBool,
}

impl<S, Target: Send + 'static> Service<Target> for Connector<S>
where
    S: Service<Target, Future: Send, Error: From<&'static str>> + Clone + Send + Sync + 'static,
{
    type Response = S::Response;
    type Error = S::Error;
    type Future = Pin<Box<dyn Future<Output = Result<S::Response, S::Error>> + Send>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, target: Target) -> Self::Future {
        let shared = self.0.clone();
        Box::pin(async move {
            if shared.was_used.swap(true, Relaxed) && is_served_by_the_pool().await {
                return Err("the kept connection took the request".into());
            }
            shared.stage.enter(Phase::Connect);
            let mut inner = shared.inner.clone();
            poll_fn(|context| inner.poll_ready(context)).await?;
            inner.call(target).await.inspect(|_| shared.stage.enter(Phase::Headers))
        })
    }
}

/// A connection returns to the pool a moment after its body has ended. A request that comes sooner
/// starts to open another, and if the kept one wins, the client leaves that to a new task. The site
/// would get a handshake for nothing, and its marks would pass for the request's.
async fn is_served_by_the_pool() -> bool {
    /// Two tasks of the client's must run first, and others may be ahead of them.
    const TURNS: usize = 8;
    let requester = task::try_id();
    for _ in 0..TURNS {
        task::yield_now().await;
        if task::try_id() != requester {
            return true;
        }
    }
    false
}

/// Stores nothing, so no session is resumed. rustls asks for a ticket once TCP is up.
impl ClientSessionStore for Stage {
    fn take_tls13_ticket(&self, _: &ServerName<'static>) -> Option<Tls13ClientSessionValue> {
        self.enter(Phase::Tls);
        None
    }

    fn insert_tls13_ticket(&self, _: ServerName<'static>, _: Tls13ClientSessionValue) {}

    fn kx_hint(&self, _: &ServerName<'_>) -> Option<NamedGroup> {
        None
    }

    fn set_kx_hint(&self, _: ServerName<'static>, _: NamedGroup) {}

    fn tls12_session(&self, _: &ServerName<'_>) -> Option<Tls12ClientSessionValue> {
        None
    }

    fn set_tls12_session(&self, _: ServerName<'static>, _: Tls12ClientSessionValue) {}

    fn remove_tls12_session(&self, _: &ServerName<'static>) {}
}
