//! What the titles of columns mean.

/// The columns that `sample.csv` opens with.
pub(super) const SAMPLE_TITLES: [&str; 4] = ["domain", "rank", "stratum", "sampleOrder"];

/// A known column title. Of two that may hold domains, the earlier variant is preferred.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Heading {
    /// Names that are written backwards, as in Common Crawl's rankings: `org.example`.
    ReversedDomain,
    Domain,
    Url,
    /// "Site" or "Name": domains in one list, "The Daily News" in another.
    Site,
    Rank,
    Stratum,
    SampleOrder,
    Category,
}

impl Heading {
    /// Reads a title, whatever its case, spaces and punctuation.
    pub(crate) fn of(cell: &str) -> Option<Self> {
        if cell == "#" {
            return Some(Self::Rank);
        }
        let word: String =
            cell.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect();
        Some(match word.as_str() {
            "domain" | "domains" | "domainname" | "domainnames" | "rootdomain"
            | "registrabledomain" | "domaine" | "dominio" | "domäne" | "host" | "hosts"
            | "hostname" | "hostnames" | "fqdn" => Self::Domain,
            "hostrev" | "domainrev" | "revhost" | "revdomain" | "reversedhost"
            | "reverseddomain" => Self::ReversedDomain,
            "url" | "urls" | "origin" | "origins" | "homepage" | "siteurl" | "websiteurl" => {
                Self::Url
            }
            "site" | "sites" | "website" | "websites" | "name" => Self::Site,
            "rank" | "ranking" | "globalrank" | "trancorank" | "position" | "rang"
            | "harmoniccpos" => Self::Rank,
            "stratum" => Self::Stratum,
            "sampleorder" => Self::SampleOrder,
            "category" | "categories" | "kategorie" | "catégorie" => Self::Category,
            _ => return None,
        })
    }

    pub(crate) fn holds_domains(self) -> bool {
        self <= Self::Site
    }
}
