//! Records that stand for a body which an earlier record holds.

use warc_like::{Digest, NewRecord, Record};

const IDENTICAL_PAYLOAD: &str = "http://netpreserve.org/warc/1.1/revisit/identical-payload-digest";
const NOT_MODIFIED: &str = "http://netpreserve.org/warc/1.1/revisit/server-not-modified";

/// A stored body that a later response may repeat.
#[derive(Clone, Debug)]
pub struct Original {
    /// The body's digest.
    pub payload: Digest,
    /// The `WARC-Record-ID` of its record.
    pub id: String,
    /// That record's `WARC-Target-URI`.
    pub uri: String,
    /// That record's `WARC-Date`.
    pub date: String,
}

impl Original {
    /// The body in `record`, if that is a response which was not cut.
    pub fn of(record: &Record<'_>) -> Option<Self> {
        let is_whole = record.kind() == "response" && record.field("WARC-Truncated").is_none();
        Self::at(record).filter(|_| is_whole)
    }

    /// The body that `record` has the digest of, as if it were stored there.
    pub fn at(record: &Record<'_>) -> Option<Self> {
        Some(Self {
            payload: Digest::parse(record.field("WARC-Payload-Digest")?)?,
            id: record.id()?.to_owned(),
            uri: record.target_uri()?.to_owned(),
            date: record.field("WARC-Date")?.to_owned(),
        })
    }

    /// Makes `record` a revisit that got this body again, and holds only the headers.
    pub fn repeated_by(&self, record: NewRecord) -> NewRecord {
        self.repeated_in(self.retyped(record, "revisit"))
    }

    /// The same for a `revisit` that has this body's digest, and no reference yet.
    pub(super) fn repeated_in(&self, revisit: NewRecord) -> NewRecord {
        self.named_by(revisit, IDENTICAL_PAYLOAD).field("WARC-Truncated", "length")
    }

    /// Makes `record` a revisit at which the server said that this body still holds.
    pub fn confirmed_by(&self, record: NewRecord) -> NewRecord {
        self.named_by(self.retyped(record, "revisit"), NOT_MODIFIED)
    }

    /// Makes `record` the response that holds this body.
    pub fn held_by(&self, record: NewRecord) -> NewRecord {
        self.retyped(record, "response")
    }

    fn named_by(&self, revisit: NewRecord, profile: &str) -> NewRecord {
        revisit
            .field("WARC-Profile", profile)
            .field("WARC-Refers-To", &self.id)
            .field("WARC-Refers-To-Target-URI", &self.uri)
            .field("WARC-Refers-To-Date", &self.date)
    }

    fn retyped(&self, record: NewRecord, kind: &str) -> NewRecord {
        let own = [
            "WARC-Profile",
            "WARC-Refers-To",
            "WARC-Refers-To-Target-URI",
            "WARC-Refers-To-Date",
            "WARC-Truncated",
        ];
        (own.into_iter().fold(record, NewRecord::without))
            .with("WARC-Type", kind)
            .with("WARC-Payload-Digest", self.payload)
    }
}
