//! Writes each hop of a visit to its spool as it comes, and gives a cut visit its hops back.
//!
//! Planners and the follower are deterministic, so a visit that is given the same answers comes to
//! the same point. From there it goes on at the live web.

use std::collections::VecDeque;
use std::io;
use std::mem::take;
use std::time::Duration;

use jiff::SignedDuration;
use url::Url;
use wmrw_shared::base::time::Time;
use wmrw_shared::http::session_id::REDACTED;
use wmrw_shared::model::probe_id::HOST_ROBOTS_TXT;
use wmrw_shared::model::response::Response;
use wmrw_shared::model::visit::{Hop, Stop, Visit};
use wmrw_shared::store::archive::{Exchange, Obtained, Spool, Step};

use super::{Abandoned, Hosts, Live};
use crate::run::Resuming;
use crate::source::echoes::Echoes;
use crate::source::{Message, Sent, Source};

/// RFC 9309 lets a robots.txt be relied on for this long.
const RULES_HOLD_FOR: SignedDuration = SignedDuration::from_hours(24);

pub(crate) struct Spooled<'a> {
    live: Live<'a>,
    spool: Spool,
    /// The steps of an earlier session that have not been asked for again.
    kept: VecDeque<(Step, Option<Response>)>,
    /// Answers that were kept, and that the visit now does without.
    passed_over: Vec<Hop>,
    /// When robots.txt was read, until the visit has gone on at the live web.
    rules_read_at: Option<Time>,
    /// Whether any request may have arrived, so that the spool has a file.
    pub(crate) has_reached_the_site: bool,
    echoes: Echoes,
    /// The probes of which a hop has gone to the live web, so that their redirects are the real ones.
    live_probes: Vec<String>,
    /// Until the kept steps have been given back.
    resuming: Option<Resuming<'a>>,
}

impl<'a> Spooled<'a> {
    pub(crate) fn new(
        live: Live<'a>,
        spool: Spool,
        kept: Vec<(Step, Option<Response>)>,
        resuming: Option<Resuming<'a>>,
    ) -> Self {
        let since_reading =
            kept.rsplit(|(step, _)| *step == Step::Stale).next().unwrap_or_default();
        let rules_read_at = since_reading.iter().find_map(|(step, _)| match step {
            Step::Done(_, hop) => Some(hop.started_at),
            Step::Voided(..) | Step::Stale => None,
        });
        let has_reached_the_site = !kept.is_empty();
        let (kept, passed_over) = (kept.into(), Vec::new());
        Self {
            live,
            spool,
            kept,
            passed_over,
            rules_read_at,
            has_reached_the_site,
            echoes: Echoes::default(),
            live_probes: Vec::new(),
            resuming,
        }
    }

    /// Lets go of all but the addresses that the visit keeps to.
    pub(crate) fn into_hosts(self) -> Hosts {
        self.live.hosts
    }

    /// Adds the hops that the visit does not know of, and gives it with its spool and the last
    /// `Crawl-delay`. A site is not called unreachable while we could not try all its addresses.
    pub(crate) fn finish(
        mut self,
        mut visit: Visit,
    ) -> Result<(Spool, Visit, Duration), Abandoned> {
        if let (Some(withheld), Some(Stop::OriginUnreachable)) =
            (self.live.missing_family, visit.stop)
        {
            return Err(Abandoned::Withheld(withheld));
        }
        self.pass_over(self.kept.len());
        visit.voided.append(&mut self.passed_over);
        self.echoes.redact_visit(&mut visit);
        Ok((self.spool, visit, self.live.crawl_delay))
    }

    fn pass_over(&mut self, steps: usize) {
        self.passed_over.extend(self.kept.drain(..steps).filter_map(|(step, _)| match step {
            Step::Done(_, hop) | Step::Voided(_, hop) => Some(hop),
            Step::Stale => None,
        }));
    }

    /// An opt-out or another codebook may have changed what is asked for.
    fn replay(&mut self, message: &Message<'_>) -> Option<Sent> {
        let place = self.kept.iter().position(|(step, _)| match step {
            Step::Done(probe, hop) | Step::Voided(probe, hop) => {
                probe == message.probe && hop.url == message.url.as_str()
            }
            Step::Stale => true,
        })?;
        self.pass_over(place);
        Some(match self.kept.pop_front()? {
            (Step::Done(_, hop), response) => {
                self.live.clients.take_in(message.url, &hop);
                Sent::Done(hop, response)
            }
            (Step::Voided(_, hop), _) => Sent::Voided(hop),
            (Step::Stale, _) => Sent::Stale,
        })
    }

    fn keep(&mut self, message: &Message<'_>, sent: &mut Sent) -> io::Result<()> {
        let asked = message.asked.as_str();
        if let Sent::Done(hop, _) | Sent::Voided(hop) = sent {
            self.echoes.learn(take(&mut self.live.cookie_values), hop.location.as_deref());
            self.echoes.redact_hop(hop, asked);
        }
        if let Sent::Done(hop, Some(response)) = sent
            && let Some(wire) = &mut hop.wire
        {
            let redacted = (hop.url != message.url.as_str()).then(|| Url::parse(&hop.url));
            let redacted = redacted.transpose().map_err(io::Error::other)?;
            wire.record_id = self.spool.add(&Exchange {
                url: redacted.as_ref().unwrap_or(message.url),
                started_at: hop.started_at,
                remote_ip: hop.remote_ip,
                obtained: Obtained::Asked(message.method, message.headers),
                response: &self.echoes.redact_response(response, asked),
            })?;
        }
        let step = match sent {
            Sent::Done(hop, _) => Step::Done(message.probe.to_owned(), hop.clone()),
            Sent::Voided(hop) => Step::Voided(message.probe.to_owned(), hop.clone()),
            Sent::Stale => Step::Stale,
            Sent::OptedOut | Sent::Forgotten | Sent::NotCaptured => return Ok(()),
        };
        self.spool.note(&step)?;
        if let Step::Done(_, hop) | Step::Voided(_, hop) = &step {
            self.has_reached_the_site |= hop.has_reached_the_site();
        }
        // Until then, starting over costs the site nothing.
        if self.has_reached_the_site { self.spool.save() } else { Ok(()) }
    }
}

impl Source for Spooled<'_> {
    type Abandoned = Abandoned;

    async fn send(&mut self, message: &Message<'_>) -> Result<Sent, Abandoned> {
        if let Some(sent) = self.replay(message) {
            return Ok(sent);
        }
        // A URL that the spool gave back may lack a value that the site had put there.
        let is_redirected = message.url != message.asked;
        let is_live = self.live_probes.iter().any(|probe| probe == message.probe);
        if is_redirected && !is_live && message.url.as_str().contains(REDACTED) {
            return Ok(Sent::Forgotten);
        }
        self.resuming = None;
        // After a live hop, so that each round gets further, and between requests, so that no
        // redirect's real URL is forgotten.
        let is_between = !is_redirected && message.probe != HOST_ROBOTS_TXT;
        self.live.may_be_set_aside =
            is_between && !self.live_probes.is_empty() && self.spool.is_saved();
        let age = |read: Time| Time::now().timestamp().duration_since(read.timestamp());
        let mut sent = match self.rules_read_at.take() {
            Some(read) if age(read) > RULES_HOLD_FOR => Sent::Stale,
            _ => {
                self.live_probes.extend((!is_live).then(|| message.probe.to_owned()));
                self.live.send(message).await?
            }
        };
        self.keep(message, &mut sent).map_err(Abandoned::Write)?;
        Ok(sent)
    }

    fn has_another_client(&self) -> bool {
        self.live.has_another_client()
    }

    fn is_opted_out(&self, host: &str) -> bool {
        self.live.is_opted_out(host)
    }

    fn forget_failed_names(&mut self) {
        self.live.forget_failed_names();
    }
}
