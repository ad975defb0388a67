//! `fetcher timestamp`.

use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use url::Url;
use wmrw_shared::base::files;
use wmrw_shared::base::time::Time;
use wmrw_shared::cli::{DataDirArg, conclude, exit, results, tell, warn};
use wmrw_shared::model::profile::DEFAULT_TOKEN;
use wmrw_shared::store::ledger::{CLOCK_TOLERANCE, Kept, Stamp};

use super::network::NetworkOptions;
use super::options::{contact, duration};
use crate::plan::{host_of, requestable};
use crate::source::authority::Authority;
use crate::store::ledger::Ledger;

/// Have an authority stamp the time on the ledger's latest checkpoint (RFC 3161)
///
/// Only the checkpoint's hash is sent. Prints the file in which the stamp is kept.
#[derive(clap::Args)]
#[command(after_help = "Exits with 1 if the authority gave no stamp.

Example:
  fetcher timestamp --data-dir ledger --tsa https://tsa.example/tsr")]
pub(super) struct TimestampArgs {
    #[command(flatten)]
    data: DataDirArg,
    /// The address of the time-stamping authority
    #[arg(long, value_name = "URL", value_parser = authority_url)]
    tsa: Url,
    /// A page about you, to name in the User-Agent
    #[arg(long, value_name = "URL", value_parser = contact)]
    contact: Option<String>,
    /// Before a request that failed on the network is repeated, once
    #[arg(long, value_name = "TIME", default_value = "1s", value_parser = duration)]
    gap: Duration,
    /// For one request with its body
    #[arg(long, value_name = "TIME", default_value = "15s", value_parser = duration)]
    timeout: Duration,
    #[command(flatten)]
    network: NetworkOptions,
}

impl TimestampArgs {
    pub(super) fn run(self) -> Result<ExitCode> {
        let (dir, authority) = (self.data.dir(), self.authority()?);
        let ledger = Ledger::open(&dir)?.with_context(|| {
            let root = dir.root().display();
            format!("{root} has no ledger; run `analyzer ledger append`, or check --data-dir")
        })?;
        let lock = dir.lock()?;
        let kept = Kept::keep(&dir, &ledger.heads_to_stamp(&dir, &lock)?)?;
        let (checkpoint, path) = (&kept.checkpoint, kept.stamp_path(host_of(&self.tsa)));
        // The earlier stamp is the stronger.
        let (stamp, what) = if path.exists() {
            (kept.read_stamp(&path).context("move the stamp away to get another")?, "had been")
        } else {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
            let nonce = getrandom::u64().map_err(std::io::Error::other)?;
            let (stamp, reply) = match runtime.block_on(authority.stamp(checkpoint, nonce)) {
                Ok(stamped) => stamped,
                Err(cause) => {
                    tell(format!("error: the checkpoint was not stamped: {cause}"));
                    return Ok(exit::FAULT.into());
                }
            };
            files::replace(&path, &reply)?;
            warn_of_the_clock(&stamp);
            (stamp, "was")
        };
        let Stamp { time, authority, certificate_sha256, .. } = stamp;
        tell(format!("The checkpoint {checkpoint} {what} stamped at {time}."));
        tell(format!("Signed by {authority}; its certificate's SHA-256 is {certificate_sha256}."));
        let mut out = results();
        writeln!(out, "{}", path.display())?;
        conclude(out, true)
    }

    fn authority(&self) -> Result<Authority> {
        ensure!(!self.timeout.is_zero(), "--timeout must be longer than 0");
        let contact = self.contact.as_ref().map(|url| format!(" (+{url})")).unwrap_or_default();
        Ok(Authority {
            url: self.tsa.clone(),
            network: self.network.open(self.timeout)?,
            user_agent: format!("{DEFAULT_TOKEN}/{}{contact}", env!("CARGO_PKG_VERSION")),
            timeout: self.timeout,
            gap: self.gap,
        })
    }
}

fn warn_of_the_clock(stamp: &Stamp) {
    let now = Time::now();
    if now.timestamp().duration_since(stamp.time.timestamp()).abs() > CLOCK_TOLERANCE {
        warn(format!(
            "this machine's clock says {now}, and the authority's {}; mend it before the next \
             visit, or `analyzer ledger verify` will flag its events",
            stamp.time
        ));
    }
}

fn authority_url(text: &str) -> Result<Url, &'static str> {
    (Url::parse(text.trim()).ok().and_then(requestable))
        .ok_or("give an http or https address without a login, like https://tsa.example/tsr")
}
