//! The hash chains, one for each domain and signal, and the checkpoint over their heads.

use std::collections::{BTreeMap, BTreeSet};

use wmrw_shared::store::ledger::{Checkpoint, Heads, Kept};

use super::event::{Event, Payload};

/// The `prevHash` of a chain's first event.
const ORIGIN: &str = "0000000000000000000000000000000000000000000000000000000000000000";

/// Where the chains stand after some events.
#[derive(Default)]
pub(super) struct Chains {
    /// By domain and signal.
    heads: BTreeMap<(String, String), String>,
    /// The chains that have an event with a payload.
    whole: BTreeSet<(String, String)>,
    /// The kept checkpoints that have not been reached, by their number of events.
    ahead: BTreeMap<i64, Vec<Checkpoint>>,
    pub(super) events: i64,
    /// How many of them an opt-out has emptied.
    pub(super) erased: u64,
    pub(super) batch: i64,
}

impl Chains {
    /// Chains without an event, which are to pass through each of `kept`.
    pub(super) fn bound_for(kept: &[Kept]) -> Self {
        let mut chains = Self::default();
        for kept in kept {
            chains.ahead.entry(kept.events).or_default().push(kept.checkpoint.clone());
        }
        chains
    }

    /// The first of those that they have not passed through.
    pub(super) fn unreached(&self) -> Option<&Checkpoint> {
        self.ahead.values().flatten().next()
    }

    pub(super) fn count(&self) -> usize {
        self.heads.len()
    }

    pub(super) fn checkpoint(&self) -> Checkpoint {
        self.heads().checkpoint()
    }

    pub(super) fn heads(&self) -> Heads {
        Heads::new(self.events, self.heads.values())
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
        if let Some(mut due) = self.ahead.remove(&event.id) {
            due.retain(|checkpoint| *checkpoint != self.checkpoint());
            self.ahead.insert(event.id, due);
        }
    }

    fn head(&self, domain: &str, signal: &str) -> &str {
        self.heads.get(&(domain.to_owned(), signal.to_owned())).map_or(ORIGIN, String::as_str)
    }
}
