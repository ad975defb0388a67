//! The hash chains, one for each domain and signal, and the checkpoint over their heads.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::str::FromStr;

use wmrw_shared::base::hash::{is_sha256, sha256_hex};

use super::event::{Event, Payload};

/// The `prevHash` of a chain's first event.
const ORIGIN: &str = "0000000000000000000000000000000000000000000000000000000000000000";

/// One hash over all chain heads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Checkpoint(String);

impl FromStr for Checkpoint {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let hash = text.trim().to_ascii_lowercase();
        let wrong = "a checkpoint is the 64 hex digits that `analyzer ledger append` printed";
        is_sha256(&hash).then_some(Self(hash)).ok_or(wrong)
    }
}

impl fmt::Display for Checkpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The text whose SHA-256 is the checkpoint. It names no domain, so it can go into any proof.
pub(super) fn heads_text<'a>(heads: impl IntoIterator<Item = &'a String>) -> String {
    let mut heads: Vec<&String> = heads.into_iter().collect();
    heads.sort_unstable();
    heads.into_iter().flat_map(|head| [head.as_str(), "\n"]).collect()
}

/// Where the chains stand after some events.
#[derive(Default)]
pub(super) struct Chains {
    /// By domain and signal.
    heads: BTreeMap<(String, String), String>,
    /// The chains that have an event with a payload.
    whole: BTreeSet<(String, String)>,
    pub(super) events: i64,
    /// How many of them an opt-out has emptied.
    pub(super) erased: u64,
    pub(super) batch: i64,
}

impl Chains {
    pub(super) fn count(&self) -> usize {
        self.heads.len()
    }

    pub(super) fn checkpoint(&self) -> Checkpoint {
        Checkpoint(sha256_hex(heads_text(self.heads.values()).as_bytes()))
    }

    /// Makes `payload` the next event.
    pub(super) fn extend(
        &mut self,
        payload: &Payload,
        visit: String,
        batch: i64,
    ) -> serde_json::Result<Event> {
        let (domain, signal) = (payload.domain.clone(), payload.signal.to_string());
        let mut event = Event {
            id: self.events + 1,
            batch,
            visit,
            prev_hash: self.head(&domain, &signal).to_owned(),
            domain,
            signal,
            payload: serde_json_canonicalizer::to_string(payload)?,
            chain_hash: String::new(),
            seal: String::new(),
        };
        event.chain_hash = event.due_chain_hash();
        event.seal = event.due_seal();
        self.advance(&event);
        Ok(event)
    }

    /// Takes a stored event as the next one, or says why it cannot be. An erased one has no payload.
    pub(super) fn follow(&mut self, event: &Event) -> Result<Option<Payload>, String> {
        if event.id != self.events + 1 {
            let due = self.events + 1;
            return Err(format!("event {due} should stand here, and was removed or moved"));
        }
        let chain = (event.domain.clone(), event.signal.clone());
        // An opt-out empties a chain from its start.
        let is_erased = event.is_erased() && !self.whole.contains(&chain);
        if !is_erased && event.chain_hash != event.due_chain_hash() {
            return Err("it was edited: its chainHash is not the hash of its content".into());
        }
        if event.prev_hash != self.head(&event.domain, &event.signal) {
            return Err("its prevHash is not the hash of the event before it in its chain: \
                        events were removed, reordered or rewritten"
                .into());
        }
        let payload = (!is_erased).then(|| serde_json::from_str::<Payload>(&event.payload));
        let payload =
            payload.transpose().map_err(|error| format!("its payload cannot be read: {error}"))?;
        let agrees = payload.as_ref().is_none_or(|payload| {
            payload.domain == event.domain && payload.signal.to_string() == event.signal
        });
        if !agrees || event.seal != event.due_seal() {
            return Err("its row was edited or moved: the columns do not match their seal".into());
        }
        self.advance(event);
        self.erased += u64::from(is_erased);
        self.whole.extend((!is_erased).then_some(chain));
        Ok(payload)
    }

    /// Takes an event as the next one, unchecked.
    pub(super) fn advance(&mut self, event: &Event) {
        self.heads.insert((event.domain.clone(), event.signal.clone()), event.chain_hash.clone());
        (self.events, self.batch) = (event.id, event.batch);
    }

    fn head(&self, domain: &str, signal: &str) -> &str {
        self.heads.get(&(domain.to_owned(), signal.to_owned())).map_or(ORIGIN, String::as_str)
    }
}
