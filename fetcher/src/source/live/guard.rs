//! Which addresses may be contacted.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::str::FromStr;

use ipnet::{IpNet, Ipv4Net, Ipv6Net};

/// Admits public addresses and the user's own network, and nothing else.
#[derive(Clone, Debug, Default)]
pub(crate) struct Guard {
    pub(crate) own: Vec<IpNet>,
    pub(crate) port_map: Vec<PortMapping>,
}

impl Guard {
    pub(crate) fn admits(&self, ip: IpAddr) -> bool {
        self.is_own(ip) || is_public(ip)
    }

    /// Whether `--allow-net` covers the address.
    pub(crate) fn is_own(&self, ip: IpAddr) -> bool {
        self.own.iter().any(|net| net.contains(&ip.to_canonical()))
    }

    /// Where to connect for a URL's port.
    pub(crate) fn socket(&self, ip: IpAddr, port: u16) -> SocketAddr {
        let mapping = self.port_map.iter().find(|mapping| mapping.from == port && self.is_own(ip));
        SocketAddr::new(ip, mapping.map_or(port, |mapping| mapping.to))
    }
}

/// One entry of `--port-map`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PortMapping {
    from: u16,
    to: u16,
}

impl FromStr for PortMapping {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let ports = text.split_once('=').and_then(|(from, to)| {
            Some(Self { from: from.trim().parse().ok()?, to: to.trim().parse().ok()? })
        });
        ports.ok_or("write it like 443=8443")
    }
}

impl fmt::Display for PortMapping {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.from, self.to)
    }
}

const fn v4(a: u8, b: u8, c: u8, prefix: u8) -> Ipv4Net {
    Ipv4Net::new_assert(Ipv4Addr::new(a, b, c, 0), prefix)
}

const fn v6(a: u16, b: u16, prefix: u8) -> Ipv6Net {
    Ipv6Net::new_assert(Ipv6Addr::new(a, b, 0, 0, 0, 0, 0, 0), prefix)
}

/// IANA's special-purpose blocks, with multicast and the reserved rest.
const SPECIAL_V4: [Ipv4Net; 14] = [
    v4(0, 0, 0, 8),
    v4(10, 0, 0, 8),
    v4(100, 64, 0, 10),
    v4(127, 0, 0, 8),
    v4(169, 254, 0, 16),
    v4(172, 16, 0, 12),
    v4(192, 0, 0, 24),
    v4(192, 0, 2, 24),
    v4(192, 88, 99, 24),
    v4(192, 168, 0, 16),
    v4(198, 18, 0, 15),
    v4(198, 51, 100, 24),
    v4(203, 0, 113, 24),
    v4(224, 0, 0, 3),
];
const GLOBAL_V6: Ipv6Net = v6(0x2000, 0, 3);
/// Protocol assignments (Teredo among them), documentation, and 6to4.
const SPECIAL_V6: [Ipv6Net; 4] =
    [v6(0x2001, 0, 23), v6(0x2001, 0xdb8, 32), v6(0x2002, 0, 16), v6(0x3fff, 0, 20)];
const NAT64: Ipv6Net = v6(0x64, 0xff9b, 96);

fn is_public(ip: IpAddr) -> bool {
    match ip.to_canonical() {
        IpAddr::V4(ip) => !SPECIAL_V4.iter().any(|net| net.contains(&ip)),
        IpAddr::V6(ip) if NAT64.contains(&ip) => {
            let [.., a, b, c, d] = ip.octets();
            is_public([a, b, c, d].into())
        }
        IpAddr::V6(ip) => {
            GLOBAL_V6.contains(&ip) && !SPECIAL_V6.iter().any(|net| net.contains(&ip))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ip(text: &str) -> IpAddr {
        text.parse().unwrap()
    }

    #[test]
    fn admits_no_address_that_is_not_public() {
        let addresses = "0.0.0.0 10.1.2.3 100.64.0.1 100.127.255.255 127.0.0.1 169.254.1.1 \
            172.31.255.255 192.0.0.8 192.0.2.1 192.168.0.1 198.19.0.1 198.51.100.1 203.0.113.1 \
            224.0.0.1 255.255.255.255 :: ::1 ::127.0.0.1 ::ffff:10.0.0.1 64:ff9b::10.0.0.1 \
            64:ff9b:1::1 100::1 2001::1 2001:db8::1 2002:7f00:1:: 3fff::1 fc00::1 fe80::1 ff02::1";
        for address in addresses.split_whitespace() {
            assert!(!Guard::default().admits(ip(address)), "{address}");
        }
    }

    #[test]
    fn admits_the_neighbours_of_special_blocks() {
        let addresses = "9.255.255.255 11.0.0.0 100.128.0.0 172.32.0.0 192.0.1.1 198.20.0.0 \
            223.255.255.255 ::ffff:11.0.0.0 64:ff9b::11.0.0.0 2001:200::1 2a00::1";
        for address in addresses.split_whitespace() {
            assert!(Guard::default().admits(ip(address)), "{address}");
        }
    }

    #[test]
    fn maps_ports_in_the_own_network_only() {
        let guard = Guard {
            own: vec!["127.1.0.0/16".parse().unwrap()],
            port_map: vec!["443=8443".parse().unwrap()],
        };
        assert!(guard.admits(ip("::ffff:127.1.0.1")) && !guard.admits(ip("127.2.0.1")));
        assert_eq!(guard.socket(ip("127.1.0.1"), 443).port(), 8443);
        assert_eq!(guard.socket(ip("127.1.0.1"), 80).port(), 80);
        assert_eq!(guard.socket(ip("11.0.0.0"), 443).port(), 443);
    }
}
