//! Fetches the issuers that a server's chain lacks, from the addresses in its certificates.
//!
//! Such a request waits for no witness: a forged answer verifies no chain. A failure needs
//! witnesses like any other, since it decides the site's record.

use std::time::Duration;

use tokio::sync::Mutex;
use url::Url;
use wmrw_shared::base::time::Time;
use wmrw_shared::model::visit::{Failure, Hop, Phase};

use super::issuer_download::{Failed, download};
use super::judging::{ARRIVED, Unjudged};
use super::waiting::VERY_LONG_WAIT;
use super::{Abandoned, Live};
use crate::run::politeness::Gates;
use crate::run::{At, Attribution, Span};
use crate::source::live::{Chain, MAX_ISSUER_URLS};
use crate::store::journal::Withheld;

const LONGEST_REST: Duration = Duration::from_secs(300);

/// One download at a time from each address, and how the last one failed.
pub(crate) type IssuerDownloads = Gates<Url, Mutex<Option<Miss>>>;

pub(crate) struct Miss {
    failure: Failure,
    ended: At,
    /// The end of the first failure in a row that witnesses have shown not to be our doing.
    failing_since: Option<At>,
    /// `ended`, or the end of the wait that the host has asked for.
    not_before: At,
}

impl Miss {
    /// Thousands of sites may name an address that is dead, and none may be lost to one that only
    /// stumbles. So it is left alone for as long as it has been failing.
    fn is_resting(&self, now: At) -> bool {
        let rest = |since: At| (self.ended - since).min(LONGEST_REST);
        self.failing_since.is_some_and(|since| now < self.ended + rest(since))
    }
}

pub(super) enum Repair {
    /// The chain verifies now.
    Done,
    /// It does not. There is a failure if an address gave no certificate.
    Failed(Option<Failure>),
    /// That may have been our doing.
    Void,
}

impl Live<'_> {
    pub(super) async fn repair(&mut self, chain: &Chain) -> Result<Repair, Abandoned> {
        let (mut tried, mut cause) = (Vec::new(), None);
        loop {
            let Err(missing) = self.context.tls.trust.repair(chain) else {
                return Ok(Repair::Done);
            };
            let next = missing.into_iter().find(|url| !tried.contains(url));
            let Some(url) = next.filter(|_| tried.len() < MAX_ISSUER_URLS) else {
                return Ok(Repair::Failed(cause));
            };
            let stopped = self.stopped_after(VERY_LONG_WAIT);
            let fetched = tokio::select! {
                fetched = self.fetch_issuer(&url) => fetched?,
                () = stopped => return Err(Abandoned::RunStopped),
            };
            match fetched {
                Repair::Done => {}
                Repair::Failed(failure) => cause = cause.or(failure),
                Repair::Void => return Ok(Repair::Void),
            }
            tried.push(url);
        }
    }

    async fn fetch_issuer(&mut self, url: &Url) -> Result<Repair, Abandoned> {
        let (context, watch) = (self.context, &self.context.watch);
        let asked_at = watch.now();
        let is_idle = |gate: &Mutex<Option<Miss>>| {
            let is_old = |miss: &Miss| asked_at.saturating_sub(miss.not_before) > LONGEST_REST;
            gate.try_lock().is_ok_and(|miss| miss.as_ref().is_none_or(is_old))
        };
        let gate = context.issuer_downloads.get(url.clone(), Mutex::default, is_idle);
        let mut last = gate.lock().await;
        if context.tls.trust.issuers.at(url).is_some() {
            return Ok(Repair::Done);
        }
        let is_first = self.is_on_first_look();
        if let Some(miss) = &*last {
            let wait = miss.not_before.saturating_sub(watch.now());
            // A first look decides nothing, so it takes any failure that is fresh.
            if miss.is_resting(watch.now()) || (is_first && miss.not_before >= asked_at) {
                return Ok(Repair::Failed(Some(miss.failure.clone())));
            }
            if wait > context.settings.crawler.limits.max_retry_after.unwrap_or_default() {
                return Err(Abandoned::Withheld(Withheld::Unsteady));
            }
            tokio::time::sleep(wait).await;
        }
        let began = watch.now();
        let Err(failed) = download(url, context).await else {
            *last = None;
            return Ok(Repair::Done);
        };
        let (ended, failure) = (watch.now(), failed.failure.clone());
        let since = last.as_ref().and_then(|miss| miss.failing_since);
        let not_before = ended.saturating_add(failed.wait.unwrap_or_default());
        let miss = last.insert(Miss { failure, ended, failing_since: None, not_before });
        if !is_first {
            if self.judge_download(url, failed, Span { began, ended }).await? == Attribution::Void {
                return Ok(Repair::Void);
            }
            miss.failing_since = since.or(Some(ended));
        }
        Ok(Repair::Failed(Some(miss.failure.clone())))
    }

    async fn judge_download(
        &mut self,
        url: &Url,
        Failed { failure, ip, wait }: Failed,
        span: Span,
    ) -> Result<Attribution, Abandoned> {
        // It is we who are asked to wait, and a browser would be served.
        if wait.is_some() {
            self.setbacks += ARRIVED;
            return Ok(Attribution::Void);
        }
        if let Some(ip) = ip.filter(|_| failure.phase == Phase::Connect)
            && let Some(withheld) = self.family_missing_for(ip, &failure).await
        {
            return Err(Abandoned::Withheld(withheld));
        }
        let hop =
            Hop { remote_ip: ip, error: Some(failure), ..Hop::new(url.as_str(), Time::now()) };
        self.judge(&Unjudged { hop, response: None, span, began: span.began }, false).await
    }
}

#[test]
fn an_address_rests_for_as_long_as_it_has_been_failing() {
    let is_resting = |since: Option<u64>, ended, now| {
        let (failure, not_before) = (crate::source::live::blocked(), At::ZERO);
        let (failing_since, ended) = (since.map(At::from_secs), At::from_secs(ended));
        Miss { failure, ended, failing_since, not_before }.is_resting(At::from_secs(now))
    };
    assert!(!is_resting(None, 10, 10) && !is_resting(Some(10), 10, 10));
    assert!(is_resting(Some(10), 30, 49) && !is_resting(Some(10), 30, 50));
    assert!(is_resting(Some(0), 1000, 1299) && !is_resting(Some(0), 1000, 1300));
}
