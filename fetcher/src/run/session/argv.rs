//! The command line as the manifest keeps it.

use url::Url;
use wmrw_shared::input::domain;

const WITNESS: &str = "--witness";
const SITE: &str = "--site";

/// `words`, with each witness and site cut down to its host. One may be pasted as a whole address, with a
/// password or a key. The only other address is the contact page's, which is public.
pub(super) fn without_secrets(words: impl Iterator<Item = String>) -> Vec<String> {
    let mut kept: Vec<String> = Vec::new();
    for word in words {
        kept.push(match word.split_once('=') {
            _ if kept.last().is_some_and(|flag| flag == WITNESS) => hosts(&word),
            Some((WITNESS, witnesses)) => format!("{WITNESS}={}", hosts(witnesses)),
            _ if kept.last().is_some_and(|flag| flag == SITE) => domain::normalise(&word),
            Some((SITE, site)) => format!("{SITE}={}", domain::normalise(site)),
            _ => word,
        });
    }
    kept
}

fn hosts(witnesses: &str) -> String {
    let host = |witness: &str| {
        let scheme = if witness.contains("://") { "" } else { "https://" };
        Some(Url::parse(&format!("{scheme}{}", witness.trim())).ok()?.host_str()?.to_owned())
    };
    witnesses.split(',').filter_map(host).collect::<Vec<_>>().join(",")
}
