//! Asks a web archive for each site's captures, period by period, until the catalog has all waves.

use anyhow::Result;
use wmrw_shared::base::text::{printable, thousands};
use wmrw_shared::input::site::Listed;
use wmrw_shared::model::source::{Days, SourceKind};
use wmrw_shared::model::visit::Status;

use super::Terms;
use crate::run::session::{Console, Progress};
use crate::run::status_without_contact;
use crate::source::captures::{Catalog, Kept};
use crate::source::history::{Client, Failed, Period, Remote, Replays, Unavailable, WebArchive};
use crate::visit::recall_visit;

/// After so many sites in a row have failed, a period's index is taken to be down.
const FAILED_SITES: u32 = 3;
/// After so many periods in a row, the archive.
const FAILED_PERIODS: u32 = 2;
/// After so many sites in a row have had a 404 for every capture, its replay.
const DOUBTED_SITES: usize = 10;

pub(super) const SEARCHED: &str = "searched ";

/// A wave, and the sites that its directory lacks.
pub(super) struct Lacking {
    pub(super) days: Days,
    /// For each site of the sample.
    pub(super) is_due: Vec<bool>,
}

pub(super) struct Retrieval<'a, A> {
    pub(super) archive: A,
    pub(super) client: Client<'a>,
    pub(super) kind: SourceKind,
    pub(super) catalog: &'a Catalog,
    pub(super) terms: &'a Terms,
    pub(super) console: &'a Console,
    /// `None` until the archive has named them.
    pub(super) periods: Option<Vec<Period>>,
    /// Listed captures that the archive did not give.
    pub(super) lost: u64,
    /// Sites that it will not show.
    pub(super) excluded: u64,
    /// The notes of the sites that have had only 404s, which wait until the archive gives a capture.
    pub(super) doubted: Vec<Vec<String>>,
}

/// What the catalog notes when a period has been searched for a site and a wave.
pub(super) fn searched(period: &Period, wave: Days, site: Listed<'_>) -> String {
    format!("{SEARCHED}{} {wave} {}", site.domain, period.id)
}

fn failures(site: Listed<'_>) -> String {
    format!("failures {}", site.domain)
}

impl<A: WebArchive> Retrieval<'_, A> {
    /// The error is the last reason why something is left to do.
    pub(super) async fn run(&mut self, waves: &[Lacking]) -> Result<(), Failed> {
        let (Some(first), Some(last)) = (waves.first(), waves.last()) else { return Ok(()) };
        let days = Days { first: first.days.first, last: last.days.last };
        let periods = self.archive.periods(&mut self.client, days).await?;
        self.periods = Some(periods.clone());
        let mut progress = Progress::new(self.console.clone());
        let (mut outcome, mut periods_down) = (Ok(()), 0);
        let sites = self.terms.inputs.sites.len() as u64;
        for (number, period) in (0..).zip(&periods) {
            let waves: Vec<_> =
                waves.iter().filter(|wave| wave.days.overlap(period.days)).collect();
            let mut sites_down = 0;
            for (done, place) in (0..).zip(self.order()?) {
                match self.site(place, period, &waves).await {
                    Ok(false) => continue,
                    Ok(true) => sites_down = 0,
                    Err(Failed::Request(cause)) => {
                        (outcome, sites_down) = (Err(Failed::Request(cause)), sites_down + 1)
                    }
                    Err(failed) => return Err(failed),
                }
                progress.count(number * sites + done + 1, periods.len() as u64 * sites, || {
                    let line = format!(
                        "{} {} of {} sites",
                        period.id,
                        thousands(done + 1),
                        thousands(sites)
                    );
                    format!(
                        "{}, {} requests",
                        printable(line.trim()),
                        thousands(self.client.requests)
                    )
                });
                if sites_down == FAILED_SITES {
                    break;
                }
            }
            // A few may well be lost, unless the archive went down after them.
            let few = std::mem::take(&mut self.doubted).concat();
            if sites_down < FAILED_SITES {
                self.catalog.write(|it| few.iter().try_for_each(|note| it.set_note(note, "")))?;
            }
            periods_down = if sites_down == FAILED_SITES { periods_down + 1 } else { 0 };
            if periods_down == FAILED_PERIODS {
                break;
            }
        }
        progress.finish();
        outcome
    }

    /// The sample's order, but a site that keeps failing must not hold up the others.
    fn order(&self) -> Result<Vec<usize>> {
        let sites = &self.terms.inputs.sites;
        let times = self.catalog.read(|it| {
            sites.iter().map(|site| times_failed(it, site)).collect::<Result<Vec<_>>>()
        })?;
        let mut order: Vec<_> = (0..sites.len()).collect();
        order.sort_by_key(|&place| times[place]);
        Ok(order)
    }

    /// Says whether the archive had to be asked.
    async fn site(
        &mut self,
        place: usize,
        period: &Period,
        waves: &[&Lacking],
    ) -> Result<bool, Failed> {
        let (terms, catalog) = (self.terms, self.catalog);
        let (site, opt_outs) = (terms.inputs.sites.get(place as u32), &terms.inputs.opt_outs);
        opt_outs.refresh().map_err(anyhow::Error::from)?;
        if status_without_contact(site.domain, opt_outs.covers(site.domain)).is_some() {
            return Ok(false);
        }
        let is_opted_out = |host: &str| opt_outs.covers(host);
        let visit = || terms.new_visit(site, Status::Collected, self.kind);
        let (mut due, mut done) = (Vec::new(), Vec::new());
        for days in waves.iter().filter(|wave| wave.is_due[place]).map(|wave| wave.days) {
            if catalog.note(&searched(period, days, site))?.is_some() {
                continue;
            }
            // A clear answer from after this period is the latest, whatever the period has.
            let later = period.days.last.tomorrow().ok().map(|first| Days { first, ..days });
            let mut kept = Kept::new(catalog, later, &|_| true);
            match recall_visit(&mut kept, &terms.crawler, &is_opted_out, visit()).await?.is_settled
            {
                true => done.push(days),
                false => due.push(days),
            }
        }
        let mut remote = Remote::new(&mut self.archive, &mut self.client, catalog, period, &due);
        let mut outcome = Ok(!due.is_empty());
        for (wave, &days) in due.iter().enumerate() {
            remote.turn_to(wave);
            match recall_visit(&mut remote, &terms.crawler, &is_opted_out, visit()).await {
                Ok(_) => done.push(days),
                Err(failed @ Failed::Request(_)) => outcome = Err(failed),
                Err(failed) => return Err(failed),
            }
            opt_outs.refresh().map_err(anyhow::Error::from)?;
        }
        if let Err(Failed::Request(cause)) = &outcome {
            self.console.say(format_args!(
                "{} is left to do: {}",
                printable(site.domain),
                printable(cause)
            ));
        }
        let mut notes = Vec::from_iter(done.iter().map(|&days| searched(period, days, site)));
        match remote.replays {
            Replays::NoneAsked => {}
            Replays::AllNotFound => self.doubted.push(std::mem::take(&mut notes)),
            Replays::Answered => notes.extend(self.doubted.drain(..).flatten()),
        }
        if !done.is_empty() || outcome.is_err() {
            remote.save(|it| {
                notes.iter().try_for_each(|note| it.set_note(note, ""))?;
                match outcome {
                    Err(_) => {
                        it.set_note(&failures(site), &(times_failed(it, site)? + 1).to_string())
                    }
                    Ok(_) => Ok(()),
                }
            })?;
        }
        let Unavailable { captures, is_excluded } = remote.unavailable;
        (self.lost, self.excluded) = (self.lost + captures, self.excluded + u64::from(is_excluded));
        // An opt-out may have cleared the catalog while a capture was on its way.
        if opt_outs.covers(site.domain) {
            catalog.clear(is_opted_out)?;
        }
        if self.doubted.len() == DOUBTED_SITES {
            return Err(Failed::Session(format!(
                "the archive lists captures of {DOUBTED_SITES} sites in a row, and finds none of them"
            )));
        }
        outcome
    }
}

fn times_failed(catalog: &Catalog, site: Listed<'_>) -> Result<u32> {
    Ok(catalog.note(&failures(site))?.and_then(|it| it.parse().ok()).unwrap_or(0))
}
