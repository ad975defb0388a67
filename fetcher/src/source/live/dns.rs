//! Name resolution that tells "no such name" from "no answer".

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use anyhow::Context;
use hickory_resolver::TokioResolver;
use hickory_resolver::config::{NameServerConfig, ResolveHosts, ResolverConfig};
use hickory_resolver::net::runtime::TokioRuntimeProvider;
use hickory_resolver::net::{DnsError, NetError};
use hickory_resolver::proto::op::ResponseCode;
use hickory_resolver::proto::rr::{Name, RecordType};
use tokio::sync::Semaphore;
use wmrw_shared::visit::{Failure, FailureClass, Phase};

use super::failure::{self, NO_DATA, NO_SUCH_NAME};

/// More questions at once overflow a small resolver's socket buffer.
const QUESTIONS_AT_ONCE: usize = 192;

pub(crate) struct Dns {
    resolver: TokioResolver,
    timeout: Duration,
    questions: Semaphore,
}

impl Dns {
    /// Asks `server`, or the system's resolvers.
    pub(crate) fn new(server: Option<SocketAddr>, timeout: Duration) -> anyhow::Result<Self> {
        let config = match server {
            Some(server) => only(server),
            None => {
                let (system, _) = hickory_resolver::system_conf::read_system_conf()
                    .context("cannot find the system's resolver; name one with --resolver")?;
                without_search_domains(system)
            }
        };
        let mut builder = TokioResolver::builder_with_config(config, TokioRuntimeProvider::new());
        let options = builder.options_mut();
        options.timeout = timeout / 3;
        options.attempts = 2;
        options.num_concurrent_reqs = 1;
        options.max_active_requests = 2 * QUESTIONS_AT_ONCE;
        // A visit keeps its own addresses, and a remembered failure could not be checked again.
        options.cache_size = 0;
        if server.is_some() {
            options.use_hosts_file = ResolveHosts::Never;
        }
        let questions = Semaphore::new(QUESTIONS_AT_ONCE);
        Ok(Self { resolver: builder.build()?, timeout, questions })
    }

    /// The host's IPv4 addresses in the order given or, if it has none, its IPv6 addresses.
    pub(crate) async fn look_up(&self, host: &str) -> Result<Vec<IpAddr>, Failure> {
        let _turn = self.questions.acquire().await;
        match self.ask(host, RecordType::A).await {
            Err(failure) if failure.code == NO_DATA => self.ask(host, RecordType::AAAA).await,
            answer => answer,
        }
    }

    /// Asks what the resolver cannot have cached. "No such name" is an answer.
    pub(crate) async fn check(&self) -> Result<(), Failure> {
        // Under .com, whose signed denials cover no ranges that a resolver could answer from.
        let name = format!("wmrw-check-{}.com", crate::random_hex());
        match self.ask(&name, RecordType::A).await {
            Err(failure) if failure::doubt(&failure).is_some() => Err(failure),
            _ => Ok(()),
        }
    }

    async fn ask(&self, host: &str, kind: RecordType) -> Result<Vec<IpAddr>, Failure> {
        let mut name = Name::from_ascii(host).map_err(|error| failed(NO_SUCH_NAME, error))?;
        name.set_fqdn(true);
        let answer = tokio::time::timeout(self.timeout, self.resolver.lookup(name, kind))
            .await
            .unwrap_or(Err(NetError::Timeout))
            .map_err(describe)?;
        let addresses: Vec<_> =
            answer.answers().iter().filter_map(|record| record.data.ip_addr()).collect();
        if addresses.is_empty() {
            return Err(failed(NO_DATA, "the name has no address"));
        }
        Ok(addresses)
    }
}

fn only(server: SocketAddr) -> ResolverConfig {
    let mut config = NameServerConfig::udp_and_tcp(server.ip());
    for connection in &mut config.connections {
        connection.port = server.port();
    }
    ResolverConfig::from_name_servers(vec![config])
}

fn without_search_domains(system: ResolverConfig) -> ResolverConfig {
    let (_, _, servers) = system.into_parts();
    ResolverConfig::from_name_servers(servers)
}

fn describe(error: NetError) -> Failure {
    match error {
        NetError::Dns(DnsError::NoRecordsFound(none)) => match none.response_code {
            ResponseCode::NXDomain => failed(NO_SUCH_NAME, "no such name"),
            _ => failed(NO_DATA, "the name has no address"),
        },
        NetError::Dns(DnsError::ResponseCode(ResponseCode::Refused)) => {
            failed("EREFUSED", "the resolver refused the question")
        }
        NetError::Dns(DnsError::ResponseCode(code)) => {
            failed("ESERVFAIL", format_args!("the resolver answered: {code}"))
        }
        NetError::Timeout => failure::timed_out(Phase::Dns),
        NetError::Io(error) => failed(failure::system_code(&error).unwrap_or("EIO"), error),
        other => failed("EAI_AGAIN", other),
    }
}

fn failed(code: &str, message: impl std::fmt::Display) -> Failure {
    failure::new(FailureClass::DnsError, code, Phase::Dns, message)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_systems_servers_are_used_without_its_search_domains() {
        let file = "search lab.test\nnameserver 127.0.0.53\nnameserver ::1\n";
        let (system, _) = hickory_resolver::system_conf::parse_resolv_conf(file).unwrap();
        assert!(!system.search().is_empty());
        let config = without_search_domains(system);
        let servers: Vec<_> = config.name_servers().iter().map(|s| s.ip.to_string()).collect();
        assert_eq!(servers, ["127.0.0.53", "::1"]);
        assert!(config.search().is_empty() && config.domain().is_none());
    }
}
