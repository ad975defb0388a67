//! The WARC records of one visit.

use std::io::{self, Cursor};
use std::net::IpAddr;

use bytes::Bytes;
use url::{Position, Url};
use warc_like::{Digest, NewRecord, Reader, RecordId, Writer, http};

use super::format::{self, Compression, HTTP_2, RECORDS_FIELD, SITE_FIELD};
use super::revisit::Original;
use super::site::Responses;
use crate::base::time::Time;
use crate::model::response::{Headers, Response, Truncation};
use crate::model::visit::{Method, Visit};

/// What a visit may hold on to between its hops.
const SHORT_BODY_BYTES: usize = 16 << 10;

/// One hop that got an answer.
#[derive(Clone, Copy, Debug)]
pub struct Exchange<'a> {
    /// The requested URL.
    pub url: &'a Url,
    /// When the hop began.
    pub started_at: Time,
    /// The address that answered.
    pub remote_ip: Option<IpAddr>,
    /// How we came by the answer.
    pub obtained: Obtained<'a>,
    /// The answer, with its cookies already replaced.
    pub response: &'a Response,
}

/// How we came by an answer.
#[derive(Clone, Copy, Debug)]
pub enum Obtained<'a> {
    /// We sent a request with these headers.
    Asked(Method, &'a Headers),
    /// Someone else did, and this is where their capture was found.
    Imported(&'a str),
}

#[derive(Debug)]
pub(super) struct Records {
    pub(super) compression: Compression,
    /// The latest records, compressed, for the spool to take.
    pub(super) pending: Vec<u8>,
    count: u64,
    originals: Vec<Original>,
    /// The latest short body. Most probes get the same "not found", and comparing beats hashing.
    latest: Option<(Bytes, Digest)>,
}

impl Records {
    pub(super) fn new(compression: Compression) -> Self {
        Self { compression, pending: Vec::new(), count: 0, originals: Vec::new(), latest: None }
    }

    /// Adds a hop's request and response, and returns the response's `WARC-Record-ID`.
    pub(super) fn add(&mut self, exchange: &Exchange<'_>) -> io::Result<String> {
        // Room for a request and a revisit, so that it need not grow.
        self.pending.reserve(2048);
        let id = RecordId::random();
        if let Obtained::Asked(method, headers) = exchange.obtained {
            self.add_request(exchange, method, headers, &id)?;
        }
        self.add_response(exchange, id)?;
        Ok(id.to_string())
    }

    pub(super) fn add_mark(&mut self, visit: &Visit) -> io::Result<()> {
        let mark = NewRecord::new("metadata", &RecordId::random(), visit.finished_at)
            .field(SITE_FIELD, &visit.site.domain)
            .field(RECORDS_FIELD, self.count)
            .field("Content-Type", "application/json")
            .quick();
        self.write(&mark, &[&serde_json::to_vec(visit)?])
    }

    /// Adds the records in `bytes`, in any compression, and gives their responses to `responses`.
    /// If they are damaged it adds none, and says so.
    pub(super) fn copy(&mut self, bytes: &[u8], responses: &mut Responses) -> io::Result<bool> {
        if bytes.is_empty() {
            return Ok(true);
        }
        let Ok(mut reader) = Reader::new(Cursor::new(bytes), "".as_ref()) else { return Ok(false) };
        let (mut copies, mut originals) = (Vec::new(), Vec::new());
        while let Some(record) = reader.next_record() {
            let Some(record) = record.ok().filter(|record| responses.add(record).is_ok()) else {
                return Ok(false);
            };
            originals.extend(Original::of(&record));
            copies.push((NewRecord::like(&record), record.block().to_vec()));
        }
        self.originals.append(&mut originals);
        copies.iter().try_for_each(|(record, block)| self.write(record, &[block]))?;
        Ok(!copies.is_empty())
    }

    fn add_request(
        &mut self,
        exchange: &Exchange<'_>,
        method: Method,
        headers: &Headers,
        response: &RecordId,
    ) -> io::Result<()> {
        let target = &exchange.url[Position::BeforePath..Position::AfterQuery];
        let line = format!("{method} {target} HTTP/1.1");
        let record = capture("request", &RecordId::random(), exchange)
            .field("WARC-Concurrent-To", response)
            .field("Content-Type", "application/http;msgtype=request");
        let head = http::head(&line, headers.iter());
        self.write(&record, &[&head])
    }

    fn add_response(&mut self, exchange: &Exchange<'_>, id: RecordId) -> io::Result<()> {
        let response = exchange.response;
        let head = format::stored_head(response);
        let payload = self.digest(&response.body);
        let start = |kind| {
            capture(kind, &id, exchange)
                .field("Content-Type", "application/http;msgtype=response")
                .field("WARC-Payload-Digest", payload)
        };
        if response.truncation.is_none() && !response.body.is_empty() {
            if let Some(original) = self.originals.iter().find(|it| it.payload == payload) {
                let record = original.repeated_in(start("revisit"));
                return self.write(&record, &[&head]);
            }
            self.originals.push(Original {
                payload,
                id: id.to_string(),
                uri: target_uri(exchange).to_owned(),
                date: exchange.started_at.to_string(),
            });
        }
        let truncation = response.truncation.map(Truncation::warc_name);
        let record = start("response").optional_field("WARC-Truncated", truncation);
        let is_compressed = response.headers.first("content-encoding").is_some();
        self.write(&if is_compressed { record.quick() } else { record }, &[&head, &response.body])
    }

    fn digest(&mut self, body: &Bytes) -> Digest {
        if let Some((_, digest)) = self.latest.as_ref().filter(|(latest, _)| latest == body) {
            return *digest;
        }
        let digest = Digest::sha256(&[body]);
        if (1..=SHORT_BODY_BYTES).contains(&body.len()) {
            self.latest = Some((body.clone(), digest));
        }
        digest
    }

    fn write(&mut self, record: &NewRecord, block: &[&[u8]]) -> io::Result<()> {
        Writer::new(&mut self.pending, self.compression.codec()).write(record, block)?;
        self.count += 1;
        Ok(())
    }
}

fn target_uri<'a>(exchange: &Exchange<'a>) -> &'a str {
    &exchange.url[..Position::AfterQuery]
}

fn capture(kind: &str, id: &RecordId, exchange: &Exchange<'_>) -> NewRecord {
    let is_http_2 = exchange.response.version == Response::HTTP_2;
    let source = match exchange.obtained {
        Obtained::Asked(..) => None,
        Obtained::Imported(source) => Some(source),
    };
    NewRecord::new(kind, id, exchange.started_at)
        .field("WARC-Target-URI", target_uri(exchange))
        .optional_field("WARC-IP-Address", exchange.remote_ip)
        .optional_field("WARC-Source-URI", source)
        .optional_field(HTTP_2.0, is_http_2.then_some(HTTP_2.1))
}
