//! One session of `fetcher run`.
//!
//! `session` finds the sites that are due, and keeps the account. The `schedule` starts them.
//! `live` sends their hops, `politeness` keeps their gaps and their opt-outs, and `health` keeps our
//! failures from being recorded as theirs. `imported` has the sessions that ask no site.

mod context;
mod health;
pub(crate) mod imported;
mod live;
mod politeness;
mod schedule;
mod session;
pub(crate) mod settings;

use std::io;
use std::sync::Arc;
use std::time::Duration;

use anyhow::ensure;
use wmrw_shared::base::files;
use wmrw_shared::base::text::counted;
use wmrw_shared::base::time::Time;
use wmrw_shared::model::profile::Profile;
use wmrw_shared::store::archive;
use wmrw_shared::store::data_dir::DataDir;
use wmrw_shared::store::manifest::{Manifest, Session, SessionOutcome};

use self::context::Context;
use self::health::{At, Attribution, Handshake, Health, Span, Wait, Watch};
use self::politeness::{Pacer, Turn};
use self::schedule::{Disk, Look, Memory, Pass, Resuming, Scheduler, Seat, SiteJob, StopSignals};
pub(crate) use self::schedule::{runtime, status_without_contact};
use self::session::{Console, Outcomes, SampleProgress, WithheldSites};
pub(crate) use self::session::{Inputs, RunStatus, Workload};
use self::settings::Settings;
use crate::source::live::{Resolver, Tls};
use crate::store::{Writer, sample, spools};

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
    pub(crate) withheld: WithheldSites,
    /// Sites whose visit was cut off without a spool, and that were not contacted again.
    pub(crate) lost: u64,
    /// Sites whose visit this session left for the next to go on with.
    pub(crate) cut_off: u64,
    pub(crate) halt: Option<Halt>,
    pub(crate) took: Duration,
    pub(crate) bytes_written: u64,
}

/// What a run would do, and the disk space that it would need. Nothing is written or contacted.
pub(crate) fn dry_run(
    dir: &DataDir,
    inputs: &mut Inputs,
    settings: &Settings,
) -> anyhow::Result<(Workload, String)> {
    Tls::new(settings.ca_file.as_deref())?;
    inputs.check_against(
        dir,
        Manifest::read(dir)?.as_ref(),
        &settings.crawler,
        None,
        settings.shard,
    )?;
    inputs.sites.forget_columns();
    let workload = Workload::of(inputs, &SampleProgress::read(dir, &inputs.sites)?, settings);
    let outlook = Disk::new(dir, &settings.crawler).outlook(workload.due.len());
    Ok((workload, outlook))
}

/// Visits the sites that are due. An error means that none was contacted.
pub(crate) async fn run(
    dir: &DataDir,
    mut inputs: Inputs,
    mut settings: Settings,
) -> anyhow::Result<Summary> {
    let mut stop_signals = StopSignals::listen()?;
    let tls = Tls::new(settings.ca_file.as_deref())?;
    let resolver = Resolver::new(settings.resolver, settings.crawler.limits.timeout)?;
    let fit = schedule::sites_that_fit();
    ensure!(fit > 0, "the limit on open files leaves no room for a site; raise it (ulimit -n)");

    let _lock = dir.lock()?;
    let mut manifest = open(dir, &inputs, &settings)?;
    inputs.sites.forget_columns();
    let sample_progress = SampleProgress::read(dir, &inputs.sites)?;
    spools::clear(dir, |it| {
        sample_progress.spent_spools.contains(it) || inputs.opt_outs.covers(it)
    })?;
    let workload = Workload::of(&inputs, &sample_progress, &settings);
    let console = Console::new(workload.due.len());
    for damage in &sample_progress.damage {
        console.say(format_args!("warning: the archive is damaged: {damage}"));
    }
    let limits = &mut settings.crawler.limits;
    if fit < limits.sites_at_once.min(workload.due.len()) {
        console.say(format_args!("The limit on open files allows {fit} sites at once."));
    }
    limits.sites_at_once = limits.sites_at_once.min(fit);
    let most_visits = fit.min(limits.sites_at_once + limits.sites_waiting);
    announce(&console, dir, &inputs, &workload, &settings);

    let earlier = match settings.crawler.profile {
        Profile::Ledger => session::earlier_answers(dir, &inputs.sites)?,
        Profile::Study | Profile::Scan => <_>::default(),
    };
    let salt = manifest.order_salt.clone();
    let session = session::manifest::begin(&settings, &inputs, &workload, &salt, &resolver);
    manifest.sessions.push(session.clone());
    let writer =
        Writer::start(dir, settings.compression, manifest, sample_progress.journal_length)?;
    let SampleProgress { served, .. } = { sample_progress };
    let watch = Arc::new(Watch::new(&settings, resolver, &tls, inputs.opt_outs.clone(), served));

    let Inputs { sites, opt_outs, .. } = inputs;
    let limits = &settings.crawler.limits;
    let context = Arc::new(Context {
        tls,
        issuer_downloads: <_>::default(),
        pacer: Pacer::new(limits.sites_per_address),
        memory: Memory::new(settings.max_memory),
        watch,
        selected: workload.selected(),
        opt_outs,
        dir: dir.clone(),
        sites,
        salt,
        earlier,
        store: writer.store.clone(),
        console,
        refusals: <_>::default(),
        is_draining: tokio::sync::watch::Sender::new(false),
        settings,
    });
    let Workload { due, spooled, lost, .. } = workload;
    let mut scheduler =
        Scheduler::new(context.clone(), &writer, session, due, spooled, most_visits);
    let halt = scheduler.run(&mut stop_signals).await;
    let Scheduler { session, outcomes, withheld, disk, progress, .. } = scheduler;
    let (lost, took) = (lost.len() as u64, progress.finish());
    let summary =
        Summary { session, outcomes, withheld, lost, cut_off: 0, halt, took, bytes_written: 0 };
    Ok(close(&context, writer, disk, summary))
}

/// Readies the directory for a session: its sample, its opt-outs, and what a crash left.
fn open(dir: &DataDir, inputs: &Inputs, settings: &Settings) -> anyhow::Result<Manifest> {
    let manifest = Manifest::read(dir)?;
    inputs.check_against(dir, manifest.as_ref(), &settings.crawler, None, settings.shard)?;
    let salt = || settings.salt.clone().unwrap_or_else(crate::random_hex);
    let mut manifest = manifest.unwrap_or_else(|| Manifest::new(settings.crawler.profile, salt()));
    inputs.opt_outs.refresh()?;
    ready(dir, inputs, &mut manifest)?;
    Ok(manifest)
}

/// Gives the directory its sample, and closes what a crash left open. The caller holds its lock.
fn ready(dir: &DataDir, inputs: &Inputs, manifest: &mut Manifest) -> anyhow::Result<()> {
    sample::keep(dir, &inputs.path, &inputs.sites)?;
    // Finds out now whether the archive can be written, and not after the first visits.
    let archive_dir = dir.archive();
    files::create_private_dir(&archive_dir)
        .and_then(|()| tempfile::tempfile_in(&archive_dir))
        .map_err(|error| files::at(&archive_dir, error))?;
    files::make_private(&archive_dir);
    manifest.archive_files.extend(archive::recover(dir)?);
    Ok(())
}

fn announce(
    console: &Console,
    dir: &DataDir,
    inputs: &Inputs,
    workload: &Workload,
    settings: &Settings,
) {
    for &(place, time) in &workload.due_again {
        let domain = wmrw_shared::base::text::printable(inputs.sites.domain(place));
        console.say(format_args!("{domain} was scanned less than 24 h ago; next due {time}"));
    }
    if !workload.due.is_empty() {
        console.say(format_args!(
            "Visiting {}, up to {} at once. {}",
            counted(workload.due.len() as u64, "site"),
            settings.crawler.limits.sites_at_once,
            Disk::new(dir, &settings.crawler).outlook(workload.due.len())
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
    summary.bytes_written = disk.bytes_written;
    let session = &mut summary.session;
    let cleared = spools::clear(&context.dir, |domain| context.opt_outs.covers(domain));
    if let Err(error) = cleared {
        summary.halt.get_or_insert(Halt::Unwritten(Some(error)));
    }
    spools::remove_folder(&context.dir);
    if summary.halt.is_some()
        && let Ok(sample_progress) = SampleProgress::read(&context.dir, &context.sites)
    {
        let since = session.started_at;
        let cut_off = (context.sites.domains().zip(sample_progress.sites.iter()))
            .filter(|(_, progress)| progress.started_since(since) && progress.is_unfinished());
        let cut_off: Vec<_> = cut_off.map(|(domain, _)| domain.to_owned()).collect();
        summary.cut_off = cut_off.len() as u64;
        session.remaining = session.remaining.saturating_sub(summary.cut_off);
        session::manifest::add_interrupted(session, cut_off.into_iter());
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
