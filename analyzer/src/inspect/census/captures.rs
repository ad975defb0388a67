//! Picks the answers to requests for robots.txt from the records of a WARC file.

use std::collections::HashMap;
use std::mem;
use std::path::Path;

use url::Url;
use warc_like::Record;
use wmrw_shared::model::probe_id::ROBOTS_TXT;
use wmrw_shared::model::response::Response;
use wmrw_shared::model::visit::{Request, Visit};
use wmrw_shared::store::archive::foreign::response;
use wmrw_shared::store::archive::{commit_mark, is_response, opens_our_file};

use super::files::{OVERHEAD, Outbox};

/// The room for the redirects that wait for their targets: over 100,000 of them.
const TARGETS_BYTES: usize = 32 << 20;
/// A visit opens with its two requests for robots.txt, whose hops are within this many bytes.
const VISIT_BYTES: usize = 32 << 20;

/// One archived answer to a request for robots.txt.
pub(super) struct Capture {
    pub(super) url: Url,
    /// Another than `url` if that redirected to a path other than `/robots.txt`.
    pub(super) final_url: Url,
    pub(super) date: Option<String>,
    pub(super) response: Response,
}

/// The URLs at other paths that robots.txt redirects to, each with the robots.txt URLs that do.
#[derive(Default)]
pub(super) struct Targets {
    pub(super) from: HashMap<String, Vec<Url>>,
    bytes: usize,
    /// A redirect was added since this pass began.
    pub(super) has_grown: bool,
    /// The redirects for which there was no room.
    pub(super) dropped: usize,
}

impl Targets {
    pub(super) fn extend(&mut self, other: Self) {
        let has_grown = self.has_grown || other.has_grown;
        self.dropped += other.dropped;
        for (target, from) in other.from {
            from.into_iter().for_each(|from| self.add(target.clone(), from));
        }
        self.has_grown = has_grown;
    }

    fn add(&mut self, target: String, from: Url) {
        self.has_grown = true;
        let bytes = weight(&target, &from);
        if self.bytes + bytes > TARGETS_BYTES {
            self.dropped += 1;
        } else {
            self.bytes += bytes;
            let known = self.from.entry(target).or_default();
            known.extend((known.last() != Some(&from)).then_some(from));
        }
    }

    fn take(&mut self, target: &str) -> Vec<Url> {
        let from = self.from.remove(target).unwrap_or_default();
        self.bytes -= from.iter().map(|from| weight(target, from)).sum::<usize>();
        from
    }
}

fn weight(target: &str, from: &Url) -> usize {
    target.len() + from.as_str().len() + 2 * size_of::<Url>()
}

/// Goes through WARC files.
#[derive(Default)]
pub(super) struct Finder {
    /// Then only the `targets` are looked for.
    is_second_pass: bool,
    pub(super) targets: Targets,
    /// In a file of ours, the responses since the last commit mark, with their dates, by record id.
    visit: Option<HashMap<String, (Response, Option<String>)>>,
    visit_bytes: usize,
}

impl Finder {
    pub(super) fn second_pass(targets: Targets) -> Self {
        Self {
            is_second_pass: true,
            targets: Targets { has_grown: false, ..targets },
            ..Self::default()
        }
    }

    pub(super) fn add(&mut self, file: &Path, record: &Record<'_>, out: &mut Outbox) {
        let added = match record.kind() {
            "warcinfo" => {
                self.visit = opens_our_file(record).then(HashMap::new);
                Ok(())
            }
            _ if self.visit.is_none() => self.add_foreign(record, out),
            _ if !self.is_second_pass => self.add_ours(record, out),
            _ => Ok(()),
        };
        if let Err(fault) = added {
            out.add_fault(format!("{}, offset {}: {fault}", file.display(), record.offset()));
        }
    }

    fn add_foreign(&mut self, record: &Record<'_>, out: &mut Outbox) -> Result<(), String> {
        let Some(uri) = record.target_uri().filter(|_| is_response(record)) else { return Ok(()) };
        // Most addresses can be ruled out without parsing them.
        let may_be_asked = !self.is_second_pass && uri.contains("/robots.txt");
        let may_count = may_be_asked || !self.targets.from.is_empty();
        let Some(final_url) = may_count.then(|| web_url(uri)).flatten() else { return Ok(()) };
        let mut asked = self.targets.take(final_url.as_str());
        if may_be_asked && has_robots_path(&final_url) {
            asked.push(final_url.clone());
        }
        if asked.is_empty() {
            return Ok(());
        }
        let response = response(record).filter(|_| record.kind() == "response");
        if record.kind() == "revisit" || response.as_ref().is_some_and(|it| it.status == 304) {
            out.batch.revisits += 1;
            return Ok(());
        }
        let response =
            response.ok_or_else(|| format!("the record for {uri} holds no HTTP response"))?;
        let target = location(&final_url, &response).filter(|it| !has_robots_path(it));
        for url in asked {
            target.iter().for_each(|target| self.targets.add(target.to_string(), url.clone()));
            let (final_url, response) = (final_url.clone(), response.clone());
            out.add(Capture { url, final_url, date: date(record), response });
        }
        Ok(())
    }

    /// Only the commit mark says which identity got a response, and for which probe.
    fn add_ours(&mut self, record: &Record<'_>, out: &mut Outbox) -> Result<(), String> {
        let held = self.visit.get_or_insert_default();
        if let Some(visit) = commit_mark(record) {
            self.visit_bytes = 0;
            let held = mem::take(held);
            add_visit(&visit.map_err(|error| error.to_string())?, held, out);
        } else if is_response(record) && self.visit_bytes < VISIT_BYTES {
            self.visit_bytes += record.block().len() + OVERHEAD;
            let mut response = response(record).ok_or("the record holds no HTTP response")?;
            if let Some(id) = record.field("WARC-Refers-To") {
                let (original, _) =
                    held.get(id).ok_or("the revisit refers to a body that is not there")?;
                (response.body, response.truncation) = (original.body.clone(), None);
            }
            held.insert(record.id().unwrap_or_default().to_owned(), (response, date(record)));
        }
        Ok(())
    }
}

/// Adds the hops of the research identity's request, which is the one that a report counts.
fn add_visit(
    visit: &Visit,
    mut held: HashMap<String, (Response, Option<String>)>,
    out: &mut Outbox,
) {
    let hops = visit.request(ROBOTS_TXT).and_then(Request::fetch).map(|fetch| &fetch.hops);
    let mut asked = None;
    for hop in hops.into_iter().flatten().filter(|hop| !hop.retried) {
        let Some(final_url) = web_url(&hop.url) else { continue };
        asked = Some(final_url.clone()).filter(has_robots_path).or(asked);
        match (asked.clone(), hop.wire.as_ref().and_then(|wire| held.remove(&wire.record_id))) {
            (_, Some((response, _))) if response.status == 304 => out.batch.revisits += 1,
            (Some(url), Some((response, date))) => {
                out.add(Capture { url, final_url, date, response })
            }
            _ => {}
        }
    }
}

fn web_url(uri: &str) -> Option<Url> {
    Url::parse(uri).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

fn has_robots_path(url: &Url) -> bool {
    url.path() == "/robots.txt"
}

/// Where a redirect leads.
pub(super) fn location(url: &Url, response: &Response) -> Option<Url> {
    let location = response.redirect_target()?;
    let mut target = url.join(&location).ok()?;
    target.set_fragment(None);
    Some(target)
}

fn date(record: &Record<'_>) -> Option<String> {
    record.field("WARC-Date").map(str::to_owned)
}
