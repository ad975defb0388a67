//! A question to this host's routing table.

use std::net::{IpAddr, Ipv6Addr, UdpSocket};

/// Whether this host has a route to the IPv6 Internet.
pub(crate) fn has_ipv6() -> bool {
    let documentation = Ipv6Addr::new(0x2001, 0xdb8, 0, 0, 0, 0, 0, 1);
    // Connecting a UDP socket sends nothing: it only consults the table.
    let source = UdpSocket::bind((Ipv6Addr::UNSPECIFIED, 0))
        .and_then(|socket| socket.connect((documentation, 9)).and_then(|()| socket.local_addr()));
    matches!(source.map(|source| source.ip()), Ok(IpAddr::V6(source))
        if !source.is_loopback() && !source.is_unicast_link_local())
}
