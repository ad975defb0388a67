//! Questions to this host's routing table.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};

/// Whether this host has a route to the IPv6 Internet.
pub(crate) fn has_ipv6() -> bool {
    let documentation = Ipv6Addr::new(0x2001, 0xdb8, 0, 0, 0, 0, 0, 1);
    matches!(source_for((documentation, 9).into()), Some(IpAddr::V6(source))
        if !source.is_loopback() && !source.is_unicast_link_local())
}

/// Connecting a UDP socket sends nothing: it only consults the table.
fn source_for(to: SocketAddr) -> Option<IpAddr> {
    let any: IpAddr =
        if to.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
    let socket = UdpSocket::bind((any, 0)).ok()?;
    socket.connect(to).ok()?;
    Some(socket.local_addr().ok()?.ip())
}
