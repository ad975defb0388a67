//! The options for a network of the user's own.

use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use ipnet::IpNet;

use crate::source::live::{Guard, Network, PortMapping, Resolver, Tls};

const OWN_NETWORK: &str = "Your own network";

#[derive(clap::Args)]
pub(super) struct NetworkOptions {
    /// A DNS resolver in place of the system's
    #[arg(long, value_name = "IP:PORT", value_parser = resolver, help_heading = OWN_NETWORK)]
    pub(super) resolver: Option<SocketAddr>,
    /// Certificates to trust beside Mozilla's roots
    #[arg(long, value_name = "PEM", help_heading = OWN_NETWORK)]
    pub(super) ca_file: Option<PathBuf>,
    /// Addresses that are yours, and may be contacted although they are not public
    #[arg(long, value_name = "CIDR", value_parser = network, value_delimiter = ',')]
    #[arg(help_heading = OWN_NETWORK)]
    pub(super) allow_net: Vec<IpNet>,
    /// Other ports within --allow-net, like 443=8443,80=8080
    #[arg(long, value_name = "FROM=TO", value_delimiter = ',', requires = "allow_net")]
    #[arg(help_heading = OWN_NETWORK)]
    port_map: Vec<PortMapping>,
}

impl NetworkOptions {
    pub(super) fn guard(&self) -> Guard {
        Guard { own: self.allow_net.clone(), port_map: self.port_map.clone() }
    }

    /// The way to a service whose requests may take `timeout`.
    pub(super) fn open(&self, timeout: Duration) -> anyhow::Result<Network> {
        Ok(Network {
            tls: Tls::new(self.ca_file.as_deref())?,
            resolver: Resolver::new(self.resolver, timeout.min(Duration::from_secs(15)))?,
            guard: self.guard(),
        })
    }
}

fn resolver(text: &str) -> Result<SocketAddr, &'static str> {
    let on_port_53 = |_| text.parse::<IpAddr>().map(|ip| SocketAddr::new(ip, 53));
    text.parse().or_else(on_port_53).map_err(|_| "write it like 127.0.0.1:53")
}

fn network(text: &str) -> Result<IpNet, &'static str> {
    let one_address = |_| text.parse::<IpAddr>().map(IpNet::from);
    text.parse().or_else(one_address).map_err(|_| "write it like 127.0.0.0/8")
}
