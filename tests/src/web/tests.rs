//! The web's own checks, with clients that share no code with the fetcher.

use std::io::{ErrorKind, Read, Write};
use std::net::{TcpStream, UdpSocket};
use std::time::Duration;

use hickory_proto::op::{Message, Query, ResponseCode};
use hickory_proto::rr::{Name, RecordType};
use rustls::pki_types::{CertificateDer, pem::PemObject};

use super::*;

const SHORT: Duration = Duration::from_millis(200);

fn connect(web: &Web, address: Address) -> std::io::Result<TcpStream> {
    TcpStream::connect_timeout(&(address.ip(), web.https_port()).into(), SHORT)
}

fn get(web: &Web, name: &str) -> std::io::Result<String> {
    let mut roots = rustls::RootCertStore::empty();
    let root = CertificateDer::from_pem_file(web.ca_file()).unwrap();
    roots.add(root).unwrap();
    let provider = tls::provider();
    let config = rustls::ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_root_certificates(roots)
        .with_no_client_auth();
    let server = name.to_owned().try_into().unwrap();
    let client = rustls::ClientConnection::new(Arc::new(config), server).unwrap();
    let mut stream = rustls::StreamOwned::new(client, connect(web, Address::Main)?);
    write!(stream, "GET / HTTP/1.1\r\nHost: {name}\r\n\r\n")?;
    std::io::read_to_string(Read::by_ref(&mut stream))
}

fn look_up(web: &Web, name: &str) -> Message {
    let mut question = Message::query();
    question.add_query(Query::query(Name::from_ascii(name).unwrap(), RecordType::A));
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    let mut packet = question.to_vec().unwrap();
    socket.send_to(&packet, web.resolver).unwrap();
    packet.resize(512, 0);
    let length = socket.recv(&mut packet).unwrap();
    Message::from_vec(&packet[..length]).unwrap()
}

#[test]
fn serves_and_logs_https() {
    let reply = Reply::text("hello").chunked(3).then_close();
    let web = Web::start([Host::new("a.test").route("/", reply)]);
    let answer = get(&web, "a.test").unwrap();
    assert!(answer.ends_with("chunked\r\n\r\n3\r\nhel\r\n2\r\nlo\r\n0\r\n\r\n"));
    assert_eq!(web.paths("a.test"), ["/"]);

    web.put(Host::new("a.test").fallback(Reply::text("cut").then_abort()));
    let error = get(&web, "a.test").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::UnexpectedEof);
}

#[test]
fn each_bad_handshake_fails_for_its_own_reason() {
    for (tls, reason) in [
        (Tls::Untrusted, "UnknownIssuer"),
        (Tls::MissingIntermediate, "UnknownIssuer"),
        (Tls::Expired, "expired"),
        (Tls::WrongName, "not valid for name"),
        (Tls::Refused, "HandshakeFailure"),
    ] {
        let web = Web::start([Host::new("a.test").tls(tls)]);
        let error = get(&web, "a.test").unwrap_err().to_string();
        assert!(error.contains(reason), "{tls:?}: {error}");
    }
}

#[test]
fn the_resolver_knows_its_hosts_until_it_fails() {
    let web = Web::start([Host::new("a.test")]);
    let code = |name| look_up(&web, name).metadata.response_code;
    assert_eq!(look_up(&web, "A.test.").answers.len(), 1);
    assert_eq!(code("b.test."), ResponseCode::NXDomain);
    web.set_resolver(Resolver::Cached {
        names: ["a.test".to_owned()].into(),
        others: Dns::ServFail,
    });
    assert_eq!(code("a.test."), ResponseCode::NoError);
    assert_eq!(code("b.test."), ResponseCode::ServFail);
}

#[test]
#[cfg(target_os = "linux")]
fn dead_addresses_and_a_cut_network_take_no_connection() {
    let web = Web::start([Host::new("a.test").at([Address::Refusing, Address::Silent])]);
    let failure = |address| connect(&web, address).err().map(|error| error.kind());
    assert_eq!(failure(Address::Refusing), Some(ErrorKind::ConnectionRefused));
    assert_eq!(failure(Address::Silent), Some(ErrorKind::TimedOut));
    web.cut_network();
    crate::wait_until("connections time out", || {
        failure(Address::Main) == Some(ErrorKind::TimedOut)
    });
    web.restore_network();
    crate::wait_until("connections succeed", || failure(Address::Main).is_none());
}
