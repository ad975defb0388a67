//! A scenario: some hosts, one run and one build, held to the schemas and to a snapshot.

use std::ops::Deref;

use wmrw_shared::model::profile::Profile;
use wmrw_shared::store::data_dir::DataDir;
use wmrw_shared::store::manifest::Manifest;
use wmrw_tests::{Call, Host, Product, Record, Records, Reply, Web};

use crate::snapshot;

/// The domain that a scenario visits, unless it names others.
pub const SITE: &str = "a.test";
pub const LLMS: &str = "# Shop\n\n> Kites.\n\n## Docs\n\n- [Sizes](/sizes.md): a table\n";
/// For scenarios that wait for a time-out.
pub const SHORT_TIMEOUT: &str = "2s";

/// An ordinary site at [`SITE`].
pub fn site() -> Host {
    Host::site(SITE)
}

/// A robots.txt that lets only these paths be requested.
pub fn only(paths: &[&str]) -> String {
    let rules: String = paths.iter().map(|p| format!("Allow: {p}\n")).collect();
    format!("User-agent: *\nDisallow: /\n{rules}")
}

/// A challenge page, marked by its vendor's header.
pub fn challenge(status: u16) -> Reply {
    Reply::html("<!doctype html><title>One moment</title>")
        .with_status(status)
        .header("Server", "cloudflare")
        .header("cf-mitigated", "challenge")
}

/// What a scenario left behind. It dereferences to the first site's record.
pub struct Scenario {
    pub web: Web,
    pub product: Product,
    pub records: Records,
}

/// Visits [`SITE`].
pub fn visit(hosts: impl IntoIterator<Item = Host>) -> Scenario {
    visit_all(&[SITE], hosts)
}

/// Visits `domains`.
pub fn visit_all(domains: &[&str], hosts: impl IntoIterator<Item = Host>) -> Scenario {
    visit_with(domains, Web::start(hosts), |call| call)
}

/// Visits `domains`, with changes to the command line.
pub fn visit_with(domains: &[&str], web: Web, change: impl FnOnce(Call) -> Call) -> Scenario {
    let scenario = collect(domains, web, change);
    snapshot::assert_matches(&scenario);
    scenario
}

/// Like [`visit_with`], without the snapshot.
pub fn collect(domains: &[&str], web: Web, change: impl FnOnce(Call) -> Call) -> Scenario {
    let product = Product::new();
    // A run keeps the salt that it finds, so each scenario has the same plan every time.
    std::fs::create_dir(product.data()).unwrap();
    let manifest = Manifest::new(Profile::Study, "scenario".to_owned());
    manifest.write(&DataDir::new(product.data())).unwrap();

    change(product.fetch(&web, domains)).ok();
    let records = product.build_and_validate();
    assert_eq!(records.domains(), domains);
    Scenario { web, product, records }
}

impl Scenario {
    /// How often [`SITE`] was asked for `path`.
    pub fn times_asked(&self, path: &str) -> usize {
        self.web.paths(SITE).iter().filter(|p| *p == path).count()
    }
}

impl Deref for Scenario {
    type Target = Record;

    fn deref(&self) -> &Record {
        self.records.first().expect("a scenario has a site")
    }
}
