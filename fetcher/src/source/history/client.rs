//! Asks an archive: one request at a time, through the address guard, and again after a failure.

use std::ops::Range;
use std::time::Duration;

use indicatif::HumanDuration;
use tokio::time::{Instant, sleep_until};
use url::{Position, Url};
use wmrw_shared::base::time::Time;
use wmrw_shared::model::response::{Headers, Response};
use wmrw_shared::model::visit::{Failure, Identity};

use super::pace::asked_wait;
use super::{Pace, Pause};
use crate::plan::{Crawler, host_of};
use crate::source::Message;
use crate::source::live::connection::{Attempt, Connection, Received, RequestLimits};
use crate::source::live::{Network, blocked, refuse_a_redirect, unanswered};

/// For one request, before its site is left to do.
const TRIES: u32 = 4;
/// An archive that asks for a longer wait ends the session.
const LONGEST_WAIT: Duration = Duration::from_secs(3600);
/// The largest answer: a page of an index, a block of one, or a record.
pub(super) const MAX_BYTES: usize = 32 << 20;

/// Why an archive has not answered. None of these says anything of a site.
#[derive(Debug)]
pub(crate) enum Failed {
    /// This request has to wait for another session.
    Request(String),
    /// So have all the others.
    Session(String),
}

impl From<anyhow::Error> for Failed {
    fn from(error: anyhow::Error) -> Self {
        Self::Session(format!("{error:#}"))
    }
}

pub(super) struct Get<'a> {
    pub(super) url: &'a Url,
    pub(super) is_of_the_index: bool,
    pub(super) range: Option<Range<u64>>,
    pub(super) body_cap: usize,
}

impl<'a> Get<'a> {
    pub(super) fn index(url: &'a Url) -> Self {
        Self { url, is_of_the_index: true, range: None, body_cap: MAX_BYTES }
    }
}

/// Why an answer is of no use, so that the request is repeated.
pub(super) enum Trouble {
    /// The status is not one that was expected.
    Status,
    Content(String),
}

pub(crate) struct Client<'a> {
    network: &'a Network,
    pub(super) crawler: &'a Crawler,
    pace: Pace,
    pause: &'a Pause,
    say: &'a dyn Fn(String),
    connection: Option<(url::Origin, Connection)>,
    /// When the next request may go, and the next query of the index.
    not_before: (Instant, Instant),
    /// In a row.
    failures: u32,
    rate_limits: u32,
    pub(crate) requests: u64,
    pub(crate) bytes: u64,
}

impl<'a> Client<'a> {
    pub(crate) fn new(
        network: &'a Network,
        crawler: &'a Crawler,
        pace: Pace,
        pause: &'a Pause,
        say: &'a dyn Fn(String),
    ) -> Self {
        let not_before = (Instant::now(), Instant::now());
        Self {
            network,
            crawler,
            pace,
            pause,
            say,
            connection: None,
            not_before,
            failures: 0,
            rate_limits: 0,
            requests: 0,
            bytes: 0,
        }
    }

    /// What `read` makes of the answer. No redirect is followed, so no other host is ever asked.
    pub(super) async fn get<T>(
        &mut self,
        get: &Get<'_>,
        mut read: impl FnMut(&mut Received) -> Result<T, Trouble>,
    ) -> Result<T, Failed> {
        let (host, mut tries) = (host_of(get.url), 0);
        loop {
            self.await_our_turn(get).await?;
            let (cause, response) = match self.send(get).await {
                Ok(mut received) => match read(&mut received) {
                    Ok(value) => {
                        self.failures = 0;
                        return Ok(value);
                    }
                    Err(Trouble::Content(cause)) => (cause, None),
                    Err(Trouble::Status) => {
                        (own_status(host, &received.response)?, Some(received.response))
                    }
                },
                Err((failure, response)) => {
                    (unanswered(host, &failure).map_err(Failed::Session)?, response)
                }
            };
            (tries, self.failures) = (tries + 1, self.failures + 1);
            self.rate_limits += u32::from(response.as_ref().is_some_and(|it| it.status == 429));
            let asked = response.map_or(Duration::ZERO, |it| asked_wait(&it, Time::now()));
            self.pause.extend_to(asked).map_err(anyhow::Error::from)?;
            refuse_a_long_wait(host, asked)?;
            let wait = self.pace.back_off(self.failures, asked);
            self.not_before.0 = Instant::now() + wait;
            if tries == TRIES {
                return Err(Failed::Request(format!(
                    "{}: {cause}",
                    &get.url[..Position::AfterPath]
                )));
            }
            (self.say)(format!("{host}: {cause}. Trying again in {:.1} s.", wait.as_secs_f64()));
        }
    }

    /// Keeps the gap, and the wait that the archive has asked of another call or shard meanwhile.
    async fn await_our_turn(&mut self, get: &Get<'_>) -> Result<(), Failed> {
        let host = host_of(get.url);
        loop {
            let (any, index) = self.not_before;
            sleep_until(if get.is_of_the_index { any.max(index) } else { any }).await;
            let left = self.pause.left();
            if left.is_zero() {
                return Ok(());
            }
            refuse_a_long_wait(host, left)?;
            (self.say)(format!(
                "{host} has asked for a wait. Going on in {:.1} s.",
                left.as_secs_f64()
            ));
            self.not_before.0 = Instant::now() + left;
        }
    }

    /// A failure may come with a head that asks for a wait.
    async fn send(&mut self, get: &Get<'_>) -> Result<Received, (Failure, Option<Response>)> {
        let index = self.not_before.1;
        let attempt = self.attempt(get).await;
        let (now, pace) = (Instant::now(), self.pace.slowed(self.rate_limits));
        self.not_before =
            (now + pace.gap, if get.is_of_the_index { now + pace.index_gap } else { index });
        self.requests += 1;
        self.bytes += attempt.received.as_ref().map_or(0, |it| it.response.size() as u64);
        tracing::debug!(
            url = get.url.as_str(),
            status = attempt.received.as_ref().map(|it| it.response.status),
            "asked"
        );
        match attempt {
            Attempt { received: Some(received), failure: None } => Ok(received),
            Attempt { received, failure } => {
                Err((failure.unwrap_or_else(blocked), received.map(|it| it.response)))
            }
        }
    }

    async fn attempt(&mut self, get: &Get<'_>) -> Attempt {
        let (url, crawler) = (get.url, self.crawler);
        let mut headers = Headers::from_iter([
            ("Host", &url[Position::BeforeHost..Position::AfterPort]),
            ("User-Agent", &crawler.user_agent(Identity::Research)),
            ("Accept", "*/*"),
        ]);
        match &get.range {
            Some(range) => {
                headers.push("Range", format!("bytes={}-{}", range.start, range.end - 1))
            }
            None => headers.push("Accept-Encoding", &crawler.codebook.request.accept_encoding),
        }
        let message = Message::aside("archive", url, &headers);
        let timeout = crawler.limits.timeout;
        let limits = RequestLimits { body_cap: get.body_cap, late_after: timeout, timeout };
        let open = self.connection.take().filter(|(origin, _)| *origin == url.origin());
        let mut open = open.map(|(_, connection)| connection);
        let attempt = self.network.send(&message, limits, &mut open).await;
        self.connection = open.map(|connection| (url.origin(), connection));
        attempt
    }
}

fn refuse_a_long_wait(host: &str, wait: Duration) -> Result<(), Failed> {
    if wait <= LONGEST_WAIT {
        return Ok(());
    }
    let wait = HumanDuration(wait);
    Err(Failed::Session(format!("{host} asks for a wait of {wait}; resume after that")))
}

/// A status that is the archive's own, in words, unless no repetition can mend it.
fn own_status(host: &str, response: &Response) -> Result<String, Failed> {
    refuse_a_redirect(host, response, "--archive-url").map_err(Failed::Session)?;
    match response.status {
        401 => Err(Failed::Session(format!("{host} asks for a login"))),
        status => Ok(format!("status {status}")),
    }
}
