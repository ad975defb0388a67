//! The resolver, over UDP and TCP.

use std::collections::HashSet;
use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use hickory_proto::op::{Edns, Message, ResponseCode};
use hickory_proto::rr::rdata::NS;
use hickory_proto::rr::rdata::opt::EdnsOption;
use hickory_proto::rr::{Name, RData, Record, RecordType};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream, UdpSocket};

use super::{Dns, Lookup, State};

/// The state of the resolver as a whole.
#[derive(Clone, Debug)]
pub enum Resolver {
    /// It works.
    Answering,
    /// It answers nothing.
    Silent,
    /// It answers SERVFAIL to everything.
    ServFail,
    /// It has lost its upstream, and answers only from its cache.
    Cached {
        /// The names that it still answers.
        names: HashSet<String>,
        /// What every other name gets: [`Dns::Silent`] or [`Dns::ServFail`].
        others: Dns,
    },
    /// It answers every name alike.
    Every(Dns),
    /// It takes so many questions a second.
    Busy {
        /// The rate, and the most at once.
        per_second: f64,
        /// What the other questions get.
        excess: Dns,
    },
}

pub(super) fn start(state: &Arc<State>) -> io::Result<SocketAddr> {
    // The port that is free for TCP may be taken for UDP.
    let mut attempts = (0..100).map(|_| -> io::Result<_> {
        let tcp = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        Ok((std::net::UdpSocket::bind(tcp.local_addr()?)?, tcp))
    });
    let (udp, tcp) = attempts.find_map(Result::ok).ok_or(io::ErrorKind::AddrInUse)?;
    let address = udp.local_addr()?;
    udp.set_nonblocking(true)?;
    tcp.set_nonblocking(true)?;
    tokio::spawn(serve_udp(UdpSocket::from_std(udp)?, state.clone()));
    tokio::spawn(accept_tcp(TcpListener::from_std(tcp)?, state.clone()));
    Ok(address)
}

async fn serve_udp(socket: UdpSocket, state: Arc<State>) {
    let (socket, mut packet) = (Arc::new(socket), [0; 1500]);
    loop {
        if let Ok((length, client)) = socket.recv_from(&mut packet).await
            && let Some(answer) = answer(&packet[..length], false, &state)
        {
            let (socket, latency) = (socket.clone(), *state.dns_latency.read().unwrap());
            tokio::spawn(async move {
                if !latency.is_zero() {
                    tokio::time::sleep(latency).await;
                }
                socket.send_to(&answer, client).await
            });
        }
    }
}

async fn accept_tcp(listener: TcpListener, state: Arc<State>) -> io::Result<()> {
    loop {
        let (stream, _) = listener.accept().await?;
        tokio::spawn(serve_tcp(stream, state.clone()));
    }
}

async fn serve_tcp(mut stream: TcpStream, state: Arc<State>) -> io::Result<()> {
    loop {
        let mut packet = vec![0; stream.read_u16().await?.into()];
        stream.read_exact(&mut packet).await?;
        if let Some(answer) = answer(&packet, true, &state) {
            let length = (answer.len() as u16).to_be_bytes();
            stream.write_all(&[&length[..], &answer].concat()).await?;
        }
    }
}

fn answer(packet: &[u8], tcp: bool, state: &State) -> Option<Vec<u8>> {
    let question = Message::from_vec(packet).ok()?;
    let query = question.queries.first()?;
    let name = query.name().to_ascii().to_ascii_lowercase();
    let name = name.trim_end_matches('.');
    state.log.add_lookup(Lookup {
        name: name.to_owned(),
        kind: query.query_type().to_string(),
        tcp,
    });
    let served = state.host(name);
    let behaviour = match &*state.resolver.read().unwrap() {
        Resolver::Silent => Dns::Silent,
        Resolver::ServFail => Dns::ServFail,
        Resolver::Cached { names, others } if !names.contains(name) => *others,
        Resolver::Every(behaviour) => *behaviour,
        Resolver::Busy { per_second, excess } if !state.questions.take(*per_second) => *excess,
        _ => served.as_ref().map_or(Dns::Answers, |s| s.host.dns),
    };
    let mut reply = Message::response(question.metadata.id, question.metadata.op_code);
    reply.metadata.recursion_desired = question.metadata.recursion_desired;
    reply.metadata.recursion_available = true;
    reply.add_query(query.clone());
    static FAILS: AtomicBool = AtomicBool::new(false);
    match (behaviour, served) {
        (Dns::Wavering, _) if FAILS.fetch_not(Ordering::Relaxed) => {
            reply.metadata.response_code = ResponseCode::ServFail;
        }
        (Dns::Silent, _) => return None,
        (Dns::ServFail, _) => reply.metadata.response_code = ResponseCode::ServFail,
        (Dns::TcpOnly, _) if !tcp => reply.metadata.truncation = true,
        (Dns::Refused, _) => reply.metadata.response_code = ResponseCode::Refused,
        (Dns::Referral, _) => {
            reply.metadata.recursion_available = false;
            let server = RData::NS(NS(Name::from_ascii("root.test.").ok()?));
            reply.add_authority(Record::from_rdata(Name::root(), 300, server));
        }
        (Dns::Filtered(code), _) => {
            let mut edns = Edns::new();
            edns.options_mut().insert(EdnsOption::Unknown(15, code.to_be_bytes().into()));
            reply.metadata.response_code = ResponseCode::NXDomain;
            // Only a client that knows EDNS is told why.
            reply.edns = question.edns.as_ref().map(|_| edns);
        }
        (Dns::Forged(ip), _) => add_address(&mut reply, ip),
        (Dns::NoSuchName | Dns::Wavering, _) | (_, None) => {
            reply.metadata.response_code = ResponseCode::NXDomain
        }
        (_, Some(served)) => {
            served.host.addresses.iter().for_each(|address| add_address(&mut reply, address.ip()));
        }
    }
    reply.to_vec().ok()
}

/// Adds `ip` if it is of the kind that was asked for.
fn add_address(reply: &mut Message, ip: IpAddr) {
    let data = match (ip, reply.queries[0].query_type()) {
        (IpAddr::V4(ip), RecordType::A) => RData::A(ip.into()),
        (IpAddr::V6(ip), RecordType::AAAA) => RData::AAAA(ip.into()),
        _ => return,
    };
    reply.add_answer(Record::from_rdata(reply.queries[0].name().clone(), 300, data));
}
