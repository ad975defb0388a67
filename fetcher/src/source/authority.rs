//! Asks a time-stamping authority for a stamp, over HTTP as RFC 3161 has it.

use std::time::Duration;

use url::{Position, Url};
use wmrw_shared::base::limit::STAMP_BYTES;
use wmrw_shared::model::response::Headers;
use wmrw_shared::store::ledger::{Checkpoint, Stamp};

use super::Message;
use super::live::connection::{Attempt, RequestLimits};
use super::live::{Network, blocked, refuse_a_redirect, unanswered};
use crate::plan::host_of;

pub(crate) struct Authority {
    pub(crate) url: Url,
    pub(crate) network: Network,
    pub(crate) user_agent: String,
    pub(crate) timeout: Duration,
    /// Before the one repetition of a request that failed on the network.
    pub(crate) gap: Duration,
}

impl Authority {
    /// The stamp with the reply that holds it, or why there is none. Only the hash is sent.
    pub(crate) async fn stamp(
        &self,
        checkpoint: &Checkpoint,
        nonce: u64,
    ) -> Result<(Stamp, Vec<u8>), String> {
        let (host, request) = (host_of(&self.url), Stamp::request(checkpoint, nonce));
        let mut attempt = self.post(&request).await;
        if let Some(failure) = &attempt.failure {
            unanswered(host, failure)?;
            tokio::time::sleep(self.gap).await;
            attempt = self.post(&request).await;
        }
        let response = match attempt {
            Attempt { received: Some(received), failure: None } => received.response,
            Attempt { failure, .. } => {
                let cause = unanswered(host, &failure.unwrap_or_else(blocked))?;
                return Err(format!("{host}: {cause}"));
            }
        };
        refuse_a_redirect(host, &response, "--tsa")?;
        if !response.is_success() {
            return Err(format!("{host} answered with status {}", response.status));
        }
        let unusable = |cause: &dyn std::fmt::Display| format!("the reply of {host}: {cause}");
        if response.truncation.is_some() {
            return Err(unusable(&format!("it is over {} MiB", STAMP_BYTES >> 20)));
        }
        let stamp = Stamp::read(&response.body, checkpoint).map_err(|it| unusable(&it))?;
        if stamp.nonce != Some(nonce) {
            return Err(unusable(&"it answers another request, since its nonce differs"));
        }
        Ok((stamp, response.body.to_vec()))
    }

    async fn post(&self, body: &[u8]) -> Attempt {
        let headers = Headers::from_iter([
            ("Host", &self.url[Position::BeforeHost..Position::AfterPort]),
            ("User-Agent", &self.user_agent),
            ("Content-Type", "application/timestamp-query"),
            ("Accept", "application/timestamp-reply, */*"),
        ]);
        let message =
            Message { posted: Some(body), ..Message::aside("stamp", &self.url, &headers) };
        let timeout = self.timeout;
        let limits = RequestLimits { body_cap: STAMP_BYTES, late_after: timeout, timeout };
        self.network.send(&message, limits, &mut None).await
    }
}
