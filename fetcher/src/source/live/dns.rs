//! One question to the resolvers, which tells "no such name" from "no answer".
//!
//! A stub resolver's library hides what matters here: a refusal, a referral, an extended error.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::Context;
use hickory_resolver::Hosts;
use hickory_resolver::config::ResolverConfig;
use hickory_resolver::proto::op::{Edns, Message, MessageType, Query, ResponseCode};
use hickory_resolver::proto::rr::rdata::opt::{EdnsCode, EdnsOption};
use hickory_resolver::proto::rr::{Name, Record, RecordType};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpStream, UdpSocket};
use tokio::task::JoinSet;
use tokio::time::{Instant, timeout_at};
use wmrw_shared::model::visit::{Failure, FailureClass, Phase};

use super::failure::{self, FILTERED, LocalCause, NO_DATA, NO_SUCH_NAME};

/// An answer of this size fits any path without fragments.
const MAX_UDP_BYTES: u16 = 1232;
const EXTENDED_ERROR: EdnsCode = EdnsCode::Unknown(15);
/// The extended errors Blocked, Censored and Filtered of RFC 8914.
const FILTERING: std::ops::RangeInclusive<u16> = 15..=17;
const SERVER_FAILURE: &str = "ESERVFAIL";

pub(crate) type LookupResult = Result<Vec<IpAddr>, Failure>;

/// Whether the resolver has spoken for the name, be it to say that there is none.
pub(crate) fn is_answer(found: &LookupResult) -> bool {
    let local_cause = found.as_ref().err().map(failure::local_cause);
    !matches!(local_cause, Some(LocalCause::Resolver | LocalCause::Exhaustion))
}

pub(crate) fn is_denial(found: &LookupResult) -> bool {
    found.as_ref().is_err_and(|failure| failure.code == NO_SUCH_NAME)
}

/// Whether the name exists, without an address of the family that was asked for.
pub(crate) fn has_no_address(found: &LookupResult) -> bool {
    found.as_ref().is_err_and(|failure| failure.code == NO_DATA)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    V4,
    V6,
}

impl Family {
    pub(crate) fn of(ip: IpAddr) -> Self {
        if ip.is_ipv4() { Self::V4 } else { Self::V6 }
    }
}

pub(crate) struct Resolver {
    pub(crate) servers: Vec<SocketAddr>,
    /// The one that answered last is asked first.
    preferred: AtomicUsize,
    hosts_file: Hosts,
    timeout: Duration,
}

impl Resolver {
    /// Asks `server`, or the system's hosts file and resolvers.
    pub(crate) fn new(server: Option<SocketAddr>, timeout: Duration) -> anyhow::Result<Arc<Self>> {
        if let Some(server) = server {
            return Ok(Self::of(vec![server], Hosts::default(), timeout));
        }
        let (system, _) = hickory_resolver::system_conf::read_system_conf()
            .context("cannot find the system's resolver; name one with --resolver")?;
        Ok(Self::of(servers_of(&system), Hosts::from_system().unwrap_or_default(), timeout))
    }

    fn of(servers: Vec<SocketAddr>, hosts_file: Hosts, timeout: Duration) -> Arc<Self> {
        Arc::new(Self { servers, preferred: 0.into(), hosts_file, timeout })
    }

    /// The addresses of `host`, in the order given. The question has left when this returns.
    pub(crate) fn ask(
        self: &Arc<Self>,
        host: &str,
        family: Family,
    ) -> impl Future<Output = LookupResult> + use<> {
        let resolver = self.clone();
        let kind = if family == Family::V4 { RecordType::A } else { RecordType::AAAA };
        let query = Name::from_ascii(format!("{host}.")).map(|name| Query::query(name, kind));
        let asked = query.map_err(|error| Err(failed(NO_SUCH_NAME, error))).and_then(|query| {
            if let Some(listed) = self.hosts_file.lookup_static_host(&query) {
                return Err(Ok(addresses_in(listed.answers())));
            }
            let first = self.preferred.load(Ordering::Relaxed);
            Ok((first, Question::send(query.clone(), self.servers[first], true), query))
        });
        async move {
            match asked {
                Ok((first, question, query)) => resolver.first_answer(first, question, query).await,
                Err(found) => found,
            }
        }
    }

    /// Brings in the next server when one fails or is slow. Those that were asked may still answer.
    async fn first_answer(
        &self,
        first: usize,
        question: io::Result<Question>,
        query: Query,
    ) -> LookupResult {
        let (count, deadline) = (self.servers.len(), Instant::now() + self.timeout);
        let stagger = (self.timeout / 2 / count as u32).min(Duration::from_secs(1));
        let (mut open, mut question, mut failure) = (JoinSet::new(), Some(question), None);
        for turn in 1..=count {
            let place = (first + turn - 1) % count;
            let question = (question.take())
                .unwrap_or_else(|| Question::send(query.clone(), self.servers[place], true));
            open.spawn(async move { (place, Question::outcome(question).await) });
            let until = if turn < count { Instant::now() + stagger } else { deadline };
            while let Ok(Some(Ok((place, found)))) = timeout_at(until, open.join_next()).await {
                if is_answer(&found) {
                    self.preferred.store(place, Ordering::Relaxed);
                    return found;
                }
                // SERVFAIL may be about the name. The others are about a server.
                failure = failure.filter(|it: &Failure| it.code == SERVER_FAILURE).or(found.err());
            }
        }
        let is_telling = |failure: &Failure| open.is_empty() || failure.code == SERVER_FAILURE;
        Err(failure.filter(is_telling).unwrap_or_else(failure::silence))
    }
}

/// Only the servers are taken: search domains are never used.
fn servers_of(system: &ResolverConfig) -> Vec<SocketAddr> {
    system.name_servers().iter().map(|server| SocketAddr::new(server.ip, 53)).collect()
}

/// A question that has left, on a socket of its own, so that its port is hard to guess.
struct Question {
    message: Message,
    server: SocketAddr,
    socket: std::net::UdpSocket,
}

impl Question {
    fn send(query: Query, server: SocketAddr, with_edns: bool) -> io::Result<Self> {
        let mut message = Message::query();
        message.metadata.recursion_desired = true;
        message.add_query(query);
        if with_edns {
            let mut edns = Edns::new();
            edns.set_max_payload(MAX_UDP_BYTES);
            message.set_edns(edns);
        }
        let any: IpAddr = if server.is_ipv4() {
            Ipv4Addr::UNSPECIFIED.into()
        } else {
            Ipv6Addr::UNSPECIFIED.into()
        };
        let socket = std::net::UdpSocket::bind((any, 0))?;
        socket.connect(server)?;
        socket.set_nonblocking(true)?;
        socket.send(&message.to_vec().map_err(io::Error::other)?)?;
        Ok(Self { message, server, socket })
    }

    async fn outcome(sent: io::Result<Self>) -> LookupResult {
        let reply = async {
            let question = sent?;
            let (query, server) = (question.message.queries[0].clone(), question.server);
            match question.reply().await? {
                // So does a server answer that knows no EDNS.
                reply if reply.metadata.response_code == ResponseCode::FormErr => {
                    Self::send(query, server, false)?.reply().await
                }
                reply => Ok(reply),
            }
        };
        read(&reply.await.map_err(|it| failed(failure::system_code(&it).unwrap_or("EIO"), it))?)
    }

    async fn reply(self) -> io::Result<Message> {
        let Self { message, server, socket } = self;
        let accept =
            |bytes: &[u8]| Message::from_vec(bytes).ok().filter(|it| replies_to(it, &message));
        let (socket, mut packet) = (UdpSocket::from_std(socket)?, vec![0; 4096]);
        let reply = loop {
            let length = socket.recv(&mut packet).await?;
            if let Some(reply) = accept(&packet[..length]) {
                break reply;
            }
        };
        if !reply.metadata.truncation {
            return Ok(reply);
        }
        let bytes = message.to_vec().map_err(io::Error::other)?;
        let mut stream = TcpStream::connect(server).await?;
        stream.write_all(&[&(bytes.len() as u16).to_be_bytes()[..], &bytes].concat()).await?;
        packet.resize(stream.read_u16().await?.into(), 0);
        stream.read_exact(&mut packet).await?;
        accept(&packet).ok_or_else(|| io::Error::other("the answer over TCP cannot be read"))
    }
}

fn replies_to(reply: &Message, question: &Message) -> bool {
    // A server that rejects a question need not repeat it.
    let is_rejection = reply.queries.is_empty()
        && !matches!(reply.metadata.response_code, ResponseCode::NoError | ResponseCode::NXDomain);
    reply.metadata.id == question.metadata.id
        && reply.metadata.message_type == MessageType::Response
        && (is_rejection || reply.queries == question.queries)
}

fn read(reply: &Message) -> LookupResult {
    let is_filtering = |option: &&EdnsOption| {
        matches!(option, EdnsOption::Unknown(_, data)
            if data.first_chunk().is_some_and(|&code| FILTERING.contains(&u16::from_be_bytes(code))))
    };
    if reply.edns.iter().any(|edns| edns.options().get_all(EXTENDED_ERROR).iter().any(is_filtering))
    {
        return Err(failed(FILTERED, "the resolver filters the name"));
    }
    let addresses = addresses_in(&reply.answers);
    let names = |kind| reply.authorities.iter().any(|record| record.record_type() == kind);
    let is_referral = !reply.metadata.authoritative
        && (!reply.metadata.recursion_available
            || (names(RecordType::NS) && !names(RecordType::SOA)));
    Err(match reply.metadata.response_code {
        ResponseCode::NoError if !addresses.is_empty() => return Ok(addresses),
        ResponseCode::NoError if is_referral => {
            failed("EREFUSED", "the server refers us to others, and resolves nothing itself")
        }
        ResponseCode::NoError => failed(NO_DATA, "the name has no address"),
        ResponseCode::NXDomain => failed(NO_SUCH_NAME, "no such name"),
        ResponseCode::ServFail => failed(SERVER_FAILURE, "the resolver answered: Server Failure"),
        code => failed("EREFUSED", format_args!("the resolver answered: {code}")),
    })
}

fn addresses_in(records: &[Record]) -> Vec<IpAddr> {
    records.iter().filter_map(|record| record.data.ip_addr()).collect()
}

fn failed(code: &str, message: impl std::fmt::Display) -> Failure {
    failure::new(FailureClass::DnsError, code, Phase::Dns, message)
}

#[cfg(test)]
mod tests {
    use hickory_resolver::proto::rr::RData;

    use super::*;

    const TIMEOUT: Duration = Duration::from_secs(4);
    const FOUND: Ipv4Addr = Ipv4Addr::new(127, 1, 2, 3);

    /// A server on loopback that replies with the code that `code` gives, or not at all.
    async fn server(code: fn(&Message) -> Option<ResponseCode>) -> SocketAddr {
        let socket = UdpSocket::bind("127.0.0.1:0").await.unwrap();
        let address = socket.local_addr().unwrap();
        tokio::spawn(async move {
            let mut packet = [0; 512];
            while let Ok((length, client)) = socket.recv_from(&mut packet).await {
                let question = Message::from_vec(&packet[..length]).unwrap();
                let Some(code) = code(&question) else { continue };
                let mut reply =
                    Message::error_msg(question.metadata.id, question.metadata.op_code, code);
                if code == ResponseCode::NoError {
                    let query = question.queries[0].clone();
                    reply.add_answer(Record::from_rdata(
                        query.name().clone(),
                        60,
                        RData::A(FOUND.into()),
                    ));
                    reply.add_query(query);
                }
                socket.send_to(&reply.to_vec().unwrap(), client).await.unwrap();
            }
        });
        address
    }

    #[tokio::test]
    async fn a_server_that_fails_gives_way_to_one_that_works_which_is_then_asked_first() {
        let good = server(|_| Some(ResponseCode::NoError)).await;
        for bad in [
            server(|_| Some(ResponseCode::Refused)).await,
            server(|_| Some(ResponseCode::FormErr)).await,
            server(|_| Some(ResponseCode::ServFail)).await,
            server(|_| None).await,
        ] {
            let resolver = Resolver::of(vec![bad, good], Hosts::default(), TIMEOUT);
            assert_eq!(resolver.ask("a.test", Family::V4).await, Ok(vec![FOUND.into()]));
            assert_eq!(resolver.preferred.load(Ordering::Relaxed), 1);
        }
    }

    #[tokio::test]
    async fn a_server_that_knows_no_edns_is_asked_without() {
        let old = server(|question| {
            Some(if question.edns.is_some() {
                ResponseCode::FormErr
            } else {
                ResponseCode::NoError
            })
        });
        let resolver = Resolver::of(vec![old.await], Hosts::default(), TIMEOUT);
        assert_eq!(resolver.ask("a.test", Family::V4).await, Ok(vec![FOUND.into()]));
    }

    #[test]
    fn the_systems_servers_are_used_without_its_search_domains() {
        let file = "search lab.test\nnameserver 127.0.0.53\nnameserver ::1\n";
        let (system, _) = hickory_resolver::system_conf::parse_resolv_conf(file).unwrap();
        let servers: Vec<_> = servers_of(&system).iter().map(ToString::to_string).collect();
        assert_eq!(servers, ["127.0.0.53:53", "[::1]:53"]);
    }
}
