//! The options that decide how sites are treated, and their checks.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use anyhow::{bail, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use url::Url;
use wmrw_shared::cli::at_least_one;
use wmrw_shared::codebook::Codebook;
use wmrw_shared::input::domain;
use wmrw_shared::model::profile::{DEFAULT_TOKEN, Limits, Profile};
use wmrw_shared::store::archive::Compression;
use wmrw_shared::store::data_dir::DataDir;
use wmrw_shared::store::manifest::Manifest;
use wmrw_shared::store::questionnaire::Questionnaire;

use super::network::NetworkOptions;
use super::unquoted::Unquoted;
use crate::plan::Crawler;
use crate::run::settings::{MIN_PUBLIC_GAP, Settings};
use crate::store::shard::Shard;
use crate::store::versions;

const WITNESSES: &str = "Witnesses";
pub(super) const PACE: &str = "Pace";
const TIME_OUTS_IN_A_PAUSE: u32 = 40;
/// Whatever a manifest says. A browser follows no more.
const MAX_REDIRECTS: u32 = 20;

#[derive(clap::Args)]
pub(super) struct RunOptions {
    /// The page that tells site owners who you are; `fetcher policy` writes it
    #[arg(long, value_name = "URL", value_parser = Unquoted(contact))]
    contact: String,
    /// What to ask of each site
    #[arg(long, value_name = "NAME", default_value = "study")]
    #[arg(value_parser = one_of::<Profile>(&["study", "ledger", "scan"]))]
    profile: Profile,
    /// The crawler's name in User-Agent and in robots.txt
    #[arg(long, value_name = "NAME", default_value = DEFAULT_TOKEN, value_parser = token)]
    token: String,
    /// Domains to leave alone; they are added to the data directory's opt-out.txt
    #[arg(long, value_name = "FILE")]
    opt_out: Vec<PathBuf>,
    /// Where the requests come from, to be stated with every result
    #[arg(long, value_name = "TEXT", value_parser = Unquoted(note))]
    vantage_note: Option<String>,
    /// A codebook in place of the built-in one
    #[arg(long, value_name = "FILE")]
    codebook: Option<PathBuf>,
    /// Send only these probes of a study, with robots.txt and the controls that they need
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    probes: Vec<String>,
    /// How new archive files are compressed
    #[arg(long, value_name = "NAME", default_value = "zstd")]
    #[arg(value_parser = one_of::<Compression>(&["zstd", "gzip"]))]
    compress: Compression,
    /// Only the first N sites of the sample
    #[arg(long, value_name = "N")]
    limit: Option<u64>,
    /// Only share K of N, counted from 0
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// Decides probe orders and control paths in a new data directory [default: random]
    #[arg(long, value_name = "TEXT")]
    salt: Option<String>,
    /// The most domains that the list may have [default: 20 for the ledger]
    #[arg(long, value_name = "N")]
    max_domains: Option<usize>,
    /// Start over the visits that release 1.0.0 left cut off; later ones go on by themselves
    #[arg(long)]
    retry_interrupted: bool,
    /// Visit again the sites that no request reached
    #[arg(long)]
    retry_unreachable: bool,

    /// A host with a valid certificate, whose handshake shows that our network works
    #[arg(long, value_name = "HOST", value_parser = Unquoted(host), value_delimiter = ',')]
    #[arg(help_heading = WITNESSES)]
    witness: Vec<String>,
    /// How long to wait for a witness before stopping [default: 40 times --timeout]
    #[arg(long, value_name = "TIME", value_parser = long_duration, help_heading = WITNESSES)]
    max_pause: Option<Duration>,
    /// Take any finished handshake for a witness, also one with a bad certificate
    #[arg(long, help_heading = WITNESSES)]
    no_certificate_alarm: bool,

    /// The most sites at once [default and limit: 2000, ledger 4, scan 5]
    #[arg(long, value_name = "N", value_parser = at_least_one, help_heading = PACE)]
    concurrency: Option<NonZeroUsize>,
    /// The most sites at once on one address, divided among shards [default: 32]
    #[arg(long, value_name = "N", value_parser = at_least_one, help_heading = PACE)]
    sites_per_address: Option<NonZeroUsize>,
    /// Between two requests to a site, like 200ms or 3s [default: 1s, scan 2s]
    #[arg(long, value_name = "TIME", value_parser = duration, help_heading = PACE)]
    gap: Option<Duration>,
    /// For one request with its body [default: 15s]
    #[arg(long, value_name = "TIME", value_parser = duration, help_heading = PACE)]
    timeout: Option<Duration>,
    /// Visit fewer sites at once where their answers would take more memory than this
    #[arg(long, value_name = "MB", default_value_t = 1000, help_heading = PACE)]
    #[arg(value_parser = clap::value_parser!(u32).range(100..))]
    max_memory: u32,

    #[command(flatten)]
    network: NetworkOptions,
}

impl RunOptions {
    /// The checked settings. What the options leave open is as the collection in `dir` has it.
    /// What was not granted as asked is added to `warnings`.
    pub(super) fn settings(
        self,
        dir: Option<&DataDir>,
        warnings: &mut Vec<String>,
    ) -> anyhow::Result<Settings> {
        let mut limits = self.limits(warnings);
        ensure!(!limits.timeout.is_zero(), "--timeout must be longer than 0");
        let max_pause = self.max_pause.unwrap_or(TIME_OUTS_IN_A_PAUSE * limits.timeout);
        let mut codebook = Codebook::load(self.codebook.as_deref())?;
        let mut left_out = Vec::new();
        if let Some(dir) = dir {
            versions::refuse_newer(dir)?;
            if let Some(last) = Manifest::read(dir)?.and_then(|mut kept| kept.sessions.pop()) {
                limits.body_cap = last.config.body_cap();
                limits.max_redirects = last.config.max_redirects.min(MAX_REDIRECTS);
            }
            if let Some(kept) = Questionnaire::kept_in(dir, &codebook)? {
                limits.body_cap = kept.body_cap;
                if self.codebook.is_none() {
                    codebook = kept.laid_over(&codebook);
                }
                left_out.extend(kept.probes.into_iter().map(|probe| probe.id));
                left_out.retain(|id| !kept.selected.contains(id));
            }
        }
        let selected = self.selected(&codebook, &left_out)?;
        let Self { profile, token, contact, .. } = self;
        Ok(Settings {
            crawler: Crawler { profile, limits, codebook, selected, token, contact },
            guard: self.network.guard(),
            caps_own_network: self.sites_per_address.is_some(),
            resolver: self.network.resolver,
            ca_file: self.network.ca_file,
            opt_out_files: self.opt_out,
            vantage_note: self.vantage_note,
            compression: self.compress,
            limit: self.limit,
            shard: self.shard,
            salt: self.salt,
            retry_interrupted: self.retry_interrupted,
            retry_unreachable: self.retry_unreachable,
            witnesses: self.witness,
            max_pause,
            max_memory: (self.max_memory as usize).saturating_mul(1_000_000),
            certificate_alarm: !self.no_certificate_alarm,
        })
    }

    /// The probes that `--probes` stands for; without it, all but those `left_out` before.
    fn selected(&self, codebook: &Codebook, left_out: &[String]) -> anyhow::Result<Vec<String>> {
        if self.probes.is_empty() {
            let known = codebook.probes.iter().map(|probe| probe.id.clone());
            return Ok(known.filter(|id| !left_out.contains(id)).collect());
        }
        let profile = self.profile;
        ensure!(
            profile == Profile::Study,
            "--probes is for a study; those of the {profile} are fixed"
        );
        chosen_probes(codebook, &self.probes)
    }

    fn limits(&self, warnings: &mut Vec<String>) -> Limits {
        let mut limits = self.profile.limits();
        let most = limits.sites_at_once;
        let asked = self.concurrency.map_or(most, NonZeroUsize::get);
        if asked > most {
            warnings.push(format!("the {} visits at most {most} sites at once", self.profile));
        }
        limits.sites_at_once = asked.min(most);
        let per_address = self.sites_per_address.map_or(limits.sites_per_address, usize::from);
        let shards = self.shard.map_or(1, |shard| shard.count as usize);
        if shards > per_address {
            warnings.push(format!(
                "each of {shards} shards may have one site on an address, which is more than \
                 {per_address} if they all run at once"
            ));
        }
        limits.sites_per_address = (per_address / shards).clamp(1, most);
        limits.gap = self.gap.unwrap_or(limits.gap);
        if limits.gap < MIN_PUBLIC_GAP && self.network.allow_net.is_empty() {
            warnings.push(format!("outside --allow-net the gap is at least {MIN_PUBLIC_GAP:?}"));
            limits.gap = MIN_PUBLIC_GAP;
        }
        limits.timeout = self.timeout.unwrap_or(limits.timeout);
        limits.max_domains = self.max_domains.or(limits.max_domains);
        limits
    }
}

/// The ids of the probes that `--probes` names, and of those that they need.
pub(super) fn chosen_probes(codebook: &Codebook, named: &[String]) -> anyhow::Result<Vec<String>> {
    let chosen: Vec<_> = named.iter().map(|id| id.trim().to_owned()).collect();
    if let Some(unknown) = chosen.iter().find(|id| codebook.probe(id).is_none()) {
        let known: Vec<_> = codebook.probes.iter().map(|probe| &*probe.id).collect();
        bail!("--probes: the codebook has no probe {unknown:?}; it has {}", known.join(", "));
    }
    Ok(crate::plan::select(&codebook.probes, &chosen))
}

/// Lists the names, so that the help and the completions can offer them.
pub(super) fn one_of<T>(names: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err = &'static str> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names).try_map(|name| name.parse::<T>())
}

pub(super) fn contact(text: &str) -> Result<String, &'static str> {
    let text = text.trim();
    let url = Url::parse(text).ok().and_then(crate::plan::requestable);
    let url = url.ok_or(
        "give the address of a web page, like https://example.org/crawler. Every site is sent it, \
         so it can have no user name or password",
    )?;
    // As typed, unless a header cannot carry that.
    let is_plain = text.bytes().all(|byte| byte.is_ascii_graphic());
    Ok(if is_plain { text.to_owned() } else { url.into() })
}

fn note(text: &str) -> Result<String, &'static str> {
    let has_login =
        |rest: &str| rest.split(['/', ' ']).next().is_some_and(|authority| authority.contains('@'));
    (!text.split("://").skip(1).any(has_login))
        .then(|| text.to_owned())
        .ok_or("the note is published, so leave the user name and password out of its address")
}

pub(super) fn token(text: &str) -> Result<String, &'static str> {
    let is_token = |c: char| c.is_ascii_alphabetic() || matches!(c, '-' | '_');
    (!text.is_empty() && text.chars().all(is_token))
        .then(|| text.to_owned())
        .ok_or("a robots.txt token has only letters, hyphens and underscores")
}

/// As a list's row is read. A typing error is refused, where a list would keep it on record.
pub(super) fn site(text: &str) -> Result<String, &'static str> {
    Some(domain::normalise(text))
        .filter(|name| domain::is_usable(name))
        .ok_or("give one domain, like example.org, and repeat --site for each other")
}

/// A name, or the address of a page as it was pasted.
fn host(text: &str) -> Result<String, &'static str> {
    let text = text.trim();
    let url =
        Url::parse(&if text.contains("://") { text.into() } else { format!("https://{text}") });
    let url = url.ok().filter(|url| url.port().is_none());
    let name = url.as_ref().and_then(Url::domain).map(|name| name.trim_end_matches('.'));
    (name.filter(|name| domain::is_usable(name)).map(String::from))
        .ok_or("give the name of a host that serves HTTPS on port 443, like example.org")
}

pub(super) fn duration(text: &str) -> Result<Duration, &'static str> {
    let duration = long_duration(text).ok().filter(|&it| it <= Duration::from_secs(3600));
    duration.ok_or("write it with its unit, like 200ms or 3s, up to an hour")
}

fn long_duration(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse::<jiff::SignedDuration>().ok().and_then(|d| d.try_into().ok());
    (duration.or((text == "0").then_some(Duration::ZERO)))
        .filter(|&duration| duration <= Duration::from_secs(168 * 3600))
        .ok_or("write it with its unit, like 90s or 2h, up to 168h")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_witness_is_a_name_however_it_was_pasted() {
        for text in [" WWW.Bücher.test. ", "https://www.xn--bcher-kva.test/about"] {
            assert_eq!(host(text).as_deref(), Ok("www.xn--bcher-kva.test"));
        }
        for text in ["", "127.0.0.1", "a.test:8443", "a b.test"] {
            assert!(host(text).is_err(), "{text}");
        }
    }

    #[test]
    fn durations_need_a_unit() {
        for (text, ms) in [("200ms", 200), ("3s", 3000), ("1.5s", 1500), ("0ms", 0), ("0", 0)] {
            assert_eq!(duration(text), Ok(Duration::from_millis(ms)));
        }
        for text in ["3", "-1s", "soon", "2h"] {
            assert!(duration(text).is_err(), "{text}");
        }
    }
}
