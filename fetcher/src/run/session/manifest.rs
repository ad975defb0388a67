//! The manifest's account of a session as it begins.

use std::collections::HashSet;
use std::env;
use std::fs::File;

use wmrw_shared::base::hash::sha256_hex_of;
use wmrw_shared::base::time::Time;
use wmrw_shared::model::profile::Profile;
use wmrw_shared::model::visit::Identity;
use wmrw_shared::store::archive::Compression;
use wmrw_shared::store::manifest::{
    Bottleneck, Config, Network, Options, SampleUse, Session, SessionCounts, SessionOutcome,
    TimerLag,
};

use super::argv;
use super::workload::{Inputs, Workload};
use crate::plan::Crawler;
use crate::run::settings::Settings;
use crate::source::live::{self, Resolver};
use crate::{millis, plan};

/// A session of `fetcher run`.
pub(crate) fn begin(
    settings: &Settings,
    inputs: &Inputs,
    workload: &Workload,
    salt: &str,
    resolver: &Resolver,
) -> Session {
    let (crawler, guard) = (&settings.crawler, &settings.guard);
    let blank = blank(crawler, inputs, settings.compression, salt);
    let mut session = Session {
        vantage_note: settings.vantage_note.clone(),
        host_has_ipv6: live::has_ipv6(),
        network: Some(Network {
            resolvers: resolver.servers.iter().map(ToString::to_string).collect(),
            roots: live::tls::ROOTS.to_owned(),
            witnesses: settings.named_witnesses(),
            certificate_alarm: settings.certificate_alarm,
        }),
        sample: SampleUse { selected: workload.selected() as u64, ..blank.sample },
        options: Options {
            sites_per_address: crawler.limits.sites_per_address,
            limit: settings.limit,
            shard: settings.shard.map(|shard| shard.to_string()),
            retry_interrupted: settings.retry_interrupted,
            retry_unreachable: settings.retry_unreachable,
            resolver: settings.resolver.map(|server| server.to_string()),
            ca_file: settings.ca_file.as_ref().map(|path| path.display().to_string()),
            allow_net: guard.own.iter().map(ToString::to_string).collect(),
            port_map: guard.port_map.iter().map(ToString::to_string).collect(),
            ..blank.options
        },
        counts: SessionCounts { already_done: workload.done.len() as u64, ..<_>::default() },
        remaining: workload.due.len() as u64,
        bottleneck: Some(Bottleneck::Start),
        ..blank
    };
    let domain = |&place: &u32| inputs.sites.domain(place).to_owned();
    add_interrupted(&mut session, workload.lost.iter().chain(&workload.cut_off).map(domain));
    session
}

/// What every session has, whether it asks sites or reads captures.
pub(crate) fn blank(
    crawler: &Crawler,
    inputs: &Inputs,
    compression: Compression,
    salt: &str,
) -> Session {
    let binary = env::current_exe().and_then(File::open).and_then(sha256_hex_of);
    let hashes = [("fetcher", binary.ok()), ("codebook.json", Some(crawler.codebook.sha256()))];
    Session {
        started_at: Time::now(),
        ended_at: None,
        outcome: SessionOutcome::Running,
        stop_reason: None,
        node: env!("RUSTC_VERSION").to_owned(),
        platform: format!("{} {}", env::consts::OS, env::consts::ARCH),
        argv: argv::without_secrets(env::args_os().map(|word| word.to_string_lossy().into())),
        vantage_note: None,
        host_has_ipv6: false,
        network: None,
        source: None,
        source_damaged: false,
        sample: SampleUse {
            path: inputs.path.display().to_string(),
            sha256: inputs.sites.sha256(),
            selected: inputs.sites.len() as u64,
        },
        options: options(crawler, inputs, compression),
        code_sha256: hashes
            .into_iter()
            .filter_map(|(k, hash)| Some((k.to_owned(), hash?)))
            .collect(),
        config: config(crawler, salt),
        counts: SessionCounts::default(),
        interrupted_domains: Vec::new(),
        remaining: 0,
        event_loop_delay_ms: TimerLag::default(),
        pauses: Vec::new(),
        bottleneck: None,
    }
}

pub(crate) fn add_interrupted(session: &mut Session, domains: impl Iterator<Item = String>) {
    let listed: HashSet<_> = session.interrupted_domains.iter().cloned().collect();
    session.interrupted_domains.extend(domains.filter(|domain| !listed.contains(domain)));
    session.counts.interrupted = session.interrupted_domains.len() as u64;
}

fn options(crawler: &Crawler, inputs: &Inputs, compression: Compression) -> Options {
    // A pipe cannot be read again.
    let files = inputs.opt_outs.other_files.iter().filter(|it| it.is_file() || !it.exists());
    let files = files.filter_map(|path| std::path::absolute(path).ok());
    Options {
        opt_out_files: files
            .filter(|it| !it.starts_with("/dev"))
            .map(|it| it.display().to_string())
            .collect(),
        contact: crawler.contact.clone(),
        token: crawler.token.clone(),
        concurrency: crawler.limits.sites_at_once,
        gap_ms: millis(crawler.limits.gap),
        timeout_ms: millis(crawler.limits.timeout),
        compress: compression.to_string(),
        ..Options::default()
    }
}

fn config(crawler: &Crawler, salt: &str) -> Config {
    Config {
        order_salt: salt.to_owned(),
        research_user_agent: crawler.user_agent(Identity::Research),
        browser_user_agent: crawler.user_agent(Identity::Browser),
        accept_language: crawler.codebook.request.accept_language.clone(),
        accept_encoding: crawler.codebook.request.accept_encoding.clone(),
        body_cap_bytes: crawler.limits.body_cap,
        max_redirects: crawler.limits.max_redirects,
        max_crawl_delay_ms: millis(crawler.limits.max_crawl_delay),
        max_retry_after_ms: crawler.limits.max_retry_after.map(millis),
        get_budget: crawler.limits.get_budget,
        probes: plan::probe_ids(crawler),
        probe_definitions: match crawler.profile {
            Profile::Study => crawler.codebook.probes.clone(),
            Profile::Ledger | Profile::Scan => Vec::new(),
        },
    }
}
