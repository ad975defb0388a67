//! Finding the robots.txt responses in WARC files.

use std::collections::VecDeque;
use std::mem;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, SendError, SyncSender};

use url::Url;
use warc_like::{Codec, Reader, Record};
use wmrw_shared::http::decode::codings;
use wmrw_shared::model::response::{Response, Truncation, header_text};
use wmrw_shared::store::archive::original_name;

/// Several times the part of a robots.txt that anyone reads.
const MAX_BLOCK: usize = 4 << 20;
/// A find is passed on at this size.
const FIND_BYTES: usize = 256 << 10;
/// What a capture or a fault is taken to weigh, beside its text.
const OVERHEAD: usize = 2 << 10;
/// How many finds of [`FIND_BYTES`] a file's reader may be ahead.
const FINDS_AHEAD: usize = 16;
/// Each holds a block, its finds and perhaps a dictionary.
const MOST_READERS: usize = 4;

/// One archived answer to a request for robots.txt.
pub(super) struct Capture {
    pub(super) url: String,
    pub(super) date: Option<String>,
    pub(super) response: Response,
}

/// What a stretch of a file held.
#[derive(Default)]
pub(super) struct Find {
    pub(super) captures: Vec<Capture>,
    pub(super) faults: Vec<String>,
    pub(super) records: u64,
    pub(super) revisits: u64,
    pub(super) bytes: usize,
}

/// The finds of `files` in order, with up to `readers` files being read at once.
pub(super) fn read_ahead(files: &[PathBuf], readers: usize) -> impl Iterator<Item = Find> {
    let mut started = files.iter().cloned().map(|file| {
        let (sender, finds) = mpsc::sync_channel(FINDS_AHEAD);
        // The thread ends with its file, or as soon as nobody listens.
        (finds, std::thread::spawn(move || drop(read(&file, &sender))))
    });
    let mut reading: VecDeque<_> = started.by_ref().take(readers.min(MOST_READERS)).collect();
    std::iter::from_fn(move || {
        loop {
            if let Ok(find) = reading.front()?.0.recv() {
                return Some(find);
            }
            if let Err(panic) = reading.pop_front()?.1.join() {
                std::panic::resume_unwind(panic);
            }
            reading.extend(started.next());
        }
    })
}

fn read(file: &Path, sender: &SyncSender<Find>) -> Result<(), SendError<Find>> {
    let mut find = Find::default();
    match Reader::open(file).map(|reader| reader.max_block(MAX_BLOCK)) {
        Err(error) => find.add_fault(error.to_string()),
        Ok(mut reader) => {
            // A zstd window can take 128 MiB, so such a file waits until it is the first.
            if reader.codec() == Codec::Zstd {
                take_places(sender, FINDS_AHEAD + 1)?;
            }
            while let Some(record) = reader.next_record() {
                match record {
                    Ok(record) => find.add(file, &record),
                    Err(error) => find.add_fault(error.to_string()),
                }
                if find.bytes >= FIND_BYTES {
                    let further_places = find.bytes / FIND_BYTES - 1;
                    sender.send(mem::take(&mut find))?;
                    take_places(sender, further_places)?;
                }
            }
        }
    }
    sender.send(find)
}

/// Fills places in the channel with empty finds, which makes its bound one of bytes.
fn take_places(sender: &SyncSender<Find>, places: usize) -> Result<(), SendError<Find>> {
    (0..places).try_for_each(|_| sender.send(Find::default()))
}

impl Find {
    fn add(&mut self, file: &Path, record: &Record<'_>) {
        self.records += 1;
        let Some(url) = record.target_uri().filter(|uri| is_robots_txt(uri)) else {
            return;
        };
        match record.kind() {
            "revisit" => self.revisits += 1,
            "response" => match response(record) {
                Some(response) => {
                    self.bytes += record.block().len() + url.len() + OVERHEAD;
                    // A few encoded bytes can stand for a whole file.
                    if !codings(&response).is_empty() {
                        self.bytes = self.bytes.max(FIND_BYTES);
                    }
                    let date = record.field("WARC-Date").map(str::to_owned);
                    self.bytes += date.as_ref().map_or(0, String::len);
                    self.captures.push(Capture { url: url.to_owned(), date, response });
                }
                None => self.add_fault(format!(
                    "{}, offset {}: the record for {url} holds no HTTP response",
                    file.display(),
                    record.offset()
                )),
            },
            _ => {}
        }
    }

    fn add_fault(&mut self, fault: String) {
        self.bytes += fault.len() + OVERHEAD;
        self.faults.push(fault);
    }
}

fn is_robots_txt(uri: &str) -> bool {
    // Most addresses can be ruled out without parsing them.
    uri.contains("/robots.txt")
        && Url::parse(uri).is_ok_and(|url| {
            matches!(url.scheme(), "http" | "https") && url.path() == "/robots.txt"
        })
}

fn response(record: &Record<'_>) -> Option<Response> {
    let mut message = record.http();
    // Crawlers that keep the raw bytes keep interim responses too.
    while (100..200).contains(&message.status_line()?.status) && !message.body().is_empty() {
        message = warc_like::http::Message::parse(message.body());
    }
    let truncation = match record.field("WARC-Truncated") {
        Some(name) => Some(Truncation::from_warc_name(name)),
        None => (!record.is_whole()).then_some(Truncation::Length),
    };
    // Our own archive renames `Transfer-Encoding`, which may name a coding beside the chunks.
    let received = |name| {
        let name = header_text(name);
        original_name(&name).unwrap_or(&name).to_owned()
    };
    Some(Response {
        status: message.status_line()?.status,
        headers: message.headers().map(|(name, value)| (received(name), value)).collect(),
        body: message.payload().into_owned().into(),
        truncation,
        ..Response::default()
    })
}
