//! One session of `fetcher run`.
//!
//! `workload` finds the sites that are due, from each one's `standing`. The `schedule` starts
//! them as `load`, `admission` and `disk` allow, and each goes its way through `site`. Their hops
//! go over a `link`: the `pacer` keeps their gaps, and `health` and `certificates` keep our
//! failures from being recorded as theirs.

pub(crate) mod context;
pub(crate) mod health;
pub(crate) mod politeness;
pub(crate) mod schedule;
pub(crate) mod session;
pub(crate) mod settings;

use std::io;
use std::sync::Arc;
use std::time::Duration;

use anyhow::ensure;
use wmrw_shared::archive;
use wmrw_shared::data_dir::DataDir;
use wmrw_shared::manifest::{Manifest, Session, SessionOutcome};
use wmrw_shared::profile::Profile;
use wmrw_shared::text::counted;
use wmrw_shared::time::Time;

use crate::run::context::Context;
use crate::run::health::Health;
use crate::run::health::certificates::Certificates;
use crate::run::politeness::pacer::Pacer;
use crate::run::schedule::Scheduler;
use crate::run::schedule::disk::Disk;
pub(crate) use crate::run::schedule::load::runtime;
use crate::run::schedule::signals::Signals;
pub(crate) use crate::run::schedule::site::status_without_contact;
use crate::run::session::outcomes::Outcomes;
use crate::run::session::progress::Console;
use crate::run::session::standing::Standings;
pub(crate) use crate::run::session::status::RunStatus;
pub(crate) use crate::run::session::workload::{Inputs, Workload};
use crate::run::settings::Settings;
use crate::source::live::{self, Dns};
use crate::store::{Writer, sample};

/// Why a session ended before its sites did.
pub(crate) enum Halt {
    /// A signal asked for it, and the sites in flight finished.
    Signal(&'static str),
    /// A second signal cut the sites in flight off.
    Aborted(&'static str),
    /// Something on our side needs mending. The sites in flight finished.
    Fault(String),
    /// A write failed. The error is missing only until the writer has given it.
    Unwritten(Option<io::Error>),
}

impl Halt {
    fn certificates() -> Self {
        Self::Fault(
            "nearly all certificates fail, which points to us and not to the sites; check this \
             machine's clock, and whether a proxy intercepts TLS. If these sites' certificates \
             really are bad, add --no-certificate-alarm"
                .to_owned(),
        )
    }

    pub(crate) fn reason(&self) -> String {
        match self {
            Self::Signal(name) => format!("{name} asked for it"),
            Self::Aborted(name) => format!("{name} cut the sites in flight off"),
            Self::Fault(reason) => reason.clone(),
            Self::Unwritten(Some(error)) => {
                format!("cannot write {error}; make room on the disk or mend it")
            }
            Self::Unwritten(None) => "cannot write to the data directory".to_owned(),
        }
    }
}

/// How a session went.
pub(crate) struct Summary {
    pub(crate) session: Session,
    pub(crate) outcomes: Outcomes,
    pub(crate) halt: Option<Halt>,
    pub(crate) took: Duration,
    pub(crate) bytes_written: u64,
}

/// What a run would do, and the disk space that it would need. Nothing is written or contacted.
pub(crate) fn dry_run(
    dir: &DataDir,
    inputs: &Inputs,
    settings: &Settings,
) -> anyhow::Result<(Workload, String)> {
    live::tls::config(settings.ca_file.as_deref())?;
    inputs.check_against(dir, Manifest::read(dir)?.as_ref(), settings)?;
    let workload = Workload::of(inputs, &Standings::read(dir, &inputs.sites)?, settings);
    let outlook = Disk::new(dir.archive()).outlook(workload.due.len());
    Ok((workload, outlook))
}

/// Visits the sites that are due. An error means that none was contacted.
pub(crate) async fn run(
    dir: &DataDir,
    inputs: Inputs,
    mut settings: Settings,
) -> anyhow::Result<Summary> {
    let mut signals = Signals::listen()?;
    let tls = live::tls::config(settings.ca_file.as_deref())?;
    let dns = Dns::new(settings.resolver, settings.conduct.limits.timeout)?;
    let fit = schedule::load::sites_that_fit();
    ensure!(fit > 0, "the limit on open files leaves no room for a site; raise it (ulimit -n)");

    let _lock = dir.lock()?;
    let mut manifest = open(dir, &inputs, &settings)?;
    let standings = Standings::read(dir, &inputs.sites)?;
    let workload = Workload::of(&inputs, &standings, &settings);
    let console = Console::new(workload.due.len());
    for damage in &standings.damage {
        console.say(format_args!("warning: the archive is damaged: {damage}"));
    }
    let limits = &mut settings.conduct.limits;
    if fit < limits.sites_at_once.min(workload.due.len()) {
        console.say(format_args!("The limit on open files allows {fit} sites at once."));
    }
    limits.sites_at_once = limits.sites_at_once.min(fit);
    announce(&console, dir, &inputs, &workload, &settings);

    let earlier = match settings.conduct.profile {
        Profile::Ledger => session::workload::earlier_answers(dir, &inputs.sites)?,
        Profile::Study | Profile::Scan => <_>::default(),
    };
    let salt = manifest.order_salt.clone();
    let session = session::manifest::begin(&settings, &inputs, &workload, &salt);
    manifest.sessions.push(session.clone());
    let writer = Writer::start(dir, settings.compression, manifest, standings.journal_length)?;
    drop(standings);

    let Inputs { sites, opt_outs, .. } = inputs;
    let limits = &settings.conduct.limits;
    let context = Arc::new(Context {
        tls,
        has_ipv6: session.host_has_ipv6,
        pacer: Pacer::new(limits.sites_per_address),
        health: Health::new(dns, limits.timeout, opt_outs.clone(), console.clone()),
        certificates: Certificates::new(
            settings.certificate_alarm,
            workload.due.len(),
            limits.sites_per_address,
        ),
        opt_outs,
        dir: dir.clone(),
        sites,
        salt,
        earlier,
        store: writer.store(),
        console,
        refusals: <_>::default(),
        is_draining: false.into(),
        settings,
    });
    let mut scheduler = Scheduler::new(context.clone(), &writer, session, workload.due);
    let halt = scheduler.run(&mut signals).await;
    let Scheduler { session, outcomes, disk, progress, .. } = scheduler;
    let summary = Summary { session, outcomes, halt, took: progress.finish(), bytes_written: 0 };
    Ok(close(&context, writer, disk, summary))
}

/// Readies the directory for a session: its sample, its opt-outs, and what a crash left.
fn open(dir: &DataDir, inputs: &Inputs, settings: &Settings) -> anyhow::Result<Manifest> {
    let manifest = Manifest::read(dir)?;
    inputs.check_against(dir, manifest.as_ref(), settings)?;
    let salt = || settings.salt.clone().unwrap_or_else(crate::random_hex);
    let mut manifest = manifest.unwrap_or_else(|| Manifest::new(settings.conduct.profile, salt()));
    sample::keep(dir, &inputs.path, &inputs.sites)?;
    inputs.opt_outs.refresh()?;
    // Finds out now whether the archive can be written, and not after the first visits.
    let archive_dir = dir.archive();
    std::fs::create_dir_all(&archive_dir)
        .and_then(|()| tempfile::tempfile_in(&archive_dir))
        .map_err(|error| wmrw_shared::files::at(&archive_dir, error))?;
    manifest.archive_files.extend(archive::recover(dir)?);
    Ok(manifest)
}

fn announce(
    console: &Console,
    dir: &DataDir,
    inputs: &Inputs,
    workload: &Workload,
    settings: &Settings,
) {
    for &(place, time) in &workload.due_again {
        let domain = wmrw_shared::text::printable(&inputs.sites[place as usize].domain);
        console.say(format_args!("{domain} was scanned less than 24 h ago; next due {time}"));
    }
    if !workload.due.is_empty() {
        console.say(format_args!(
            "Visiting {}, up to {} at once. {}",
            counted(workload.due.len() as u64, "site"),
            settings.conduct.limits.sites_at_once,
            Disk::new(dir.archive()).outlook(workload.due.len())
        ));
    }
}

/// Closes the archive, and ends the session in the manifest.
fn close(context: &Context, writer: Writer, mut disk: Disk, mut summary: Summary) -> Summary {
    let (mut manifest, written) = writer.finish();
    if let Err(error) = written {
        summary.halt = Some(Halt::Unwritten(Some(error)));
    }
    disk.measure(summary.outcomes.total());
    summary.bytes_written = disk.bytes_written();
    let session = &mut summary.session;
    if summary.halt.is_some()
        && let Ok(standings) = Standings::read(&context.dir, &context.sites)
    {
        let (since, before) = (session.started_at, session.counts.interrupted);
        let cut_off = (context.sites.iter().zip(standings.sites))
            .filter(|(_, standing)| standing.started_since(since) && standing.is_unfinished());
        session::manifest::add_interrupted(session, cut_off.map(|(site, _)| site.domain.clone()));
        session.remaining = session.remaining.saturating_sub(session.counts.interrupted - before);
    }
    session.ended_at = Some(Time::now());
    session.stop_reason = summary.halt.as_ref().map(Halt::reason);
    session.outcome = match summary.halt {
        None => SessionOutcome::Completed,
        Some(_) => SessionOutcome::StoppedEarly,
    };
    manifest.sessions.pop();
    manifest.sessions.push(session.clone());
    if let Err(error) = manifest.write(&context.dir) {
        summary.halt = Some(Halt::Unwritten(Some(error)));
    }
    summary
}
