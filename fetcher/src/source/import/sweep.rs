//! Reads the user's files, and picks out the captures that are wanted.

use std::collections::{BTreeSet, HashSet};
use std::io;
use std::mem::take;
use std::ops::Range;

use url::{Position, Url};
use wmrw_shared::base::files;
use wmrw_shared::base::text::counted;
use wmrw_shared::base::time::Time;
use wmrw_shared::input::domain;
use wmrw_shared::input::sites::Sites;
use wmrw_shared::store::archive::foreign::{Fault, Record};

use super::warc_file::WarcFile;
use super::{Files, Search, locator};
use crate::plan::{Crawler, host_of, lookup};
use crate::source::captures::{Capture, Unusable, digest_of, key, web_url};

const SAVED_AT_ONCE: usize = 1000;
/// A batch is passed on at this size.
const BATCH_BYTES: usize = 2 << 20;
/// Or after this much of a file, so that progress shows.
const BATCH_READ: u64 = 64 << 20;
/// The damaged places that are named for one file.
const MAX_NAMED: usize = 10;

/// What one thread reads at a time.
pub(crate) enum Task<'a> {
    /// The WARC file with this number.
    Warc(usize),
    /// The saved files with these.
    Saved(Range<usize>),
    /// The stretches at these offsets of a WARC file.
    Again(usize, &'a BTreeSet<u64>, &'a Search<'a>),
}

impl Task<'_> {
    /// What the catalog notes when it is done.
    pub(crate) fn name(&self) -> Option<String> {
        match self {
            Self::Warc(number) => Some(format!("warc {number}")),
            Self::Saved(numbers) => Some(format!("saved {}", numbers.start)),
            Self::Again(..) => None,
        }
    }
}

/// What a stretch of a task has brought.
#[derive(Default)]
pub(crate) struct Batch {
    pub(crate) captures: Vec<Capture>,
    /// The number of the WARC file, and the locators of its records.
    pub(crate) locators: (usize, Vec<u8>),
    pub(crate) bytes_read: u64,
    pub(crate) cut_short: u64,
    pub(crate) warnings: Vec<String>,
    /// In a task's last batch: its name, and its damaged places.
    pub(crate) done: Option<(String, Vec<String>)>,
    bytes: usize,
}

impl Batch {
    pub(crate) fn size(&self) -> usize {
        self.bytes + self.locators.1.len()
    }
}

pub(crate) struct Sweep<'a> {
    files: &'a Files,
    crawler: &'a Crawler,
    observed_at: Option<Time>,
    paths: HashSet<&'a str>,
    /// `None` for every site.
    domains: Option<HashSet<&'a str>>,
}

impl<'a> Sweep<'a> {
    pub(crate) fn new(
        files: &'a Files,
        crawler: &'a Crawler,
        sample: Option<&'a Sites>,
        observed_at: Option<Time>,
    ) -> Self {
        let domains = sample.map(|sites| sites.domains().collect());
        Self { files, crawler, observed_at, paths: lookup::paths(crawler).collect(), domains }
    }

    /// Together they are one pass over all files.
    pub(crate) fn tasks(&self) -> impl Iterator<Item = Task<'static>> + use<> {
        let saved = self.files.saved.len();
        let chunk = move |first| Task::Saved(first..saved.min(first + SAVED_AT_ONCE));
        (0..self.files.warcs.len())
            .map(Task::Warc)
            .chain((0..saved).step_by(SAVED_AT_ONCE).map(chunk))
    }

    /// What a task's batches will have read.
    pub(crate) fn bytes(&self, task: &Task<'_>) -> u64 {
        match task {
            Task::Warc(number) => self.files.warcs[*number].bytes(),
            Task::Saved(numbers) => {
                self.files.saved[numbers.clone()].iter().map(|it| it.bytes).sum()
            }
            Task::Again(..) => 0,
        }
    }

    /// Whether `url` is a probe at one of the four origins of a site in the sample.
    pub(crate) fn wants(&self, url: &Url) -> bool {
        let host = host_of(url);
        self.paths.contains(&url[Position::AfterHost..])
            && match &self.domains {
                Some(domains) => {
                    domains.contains(host)
                        || host.strip_prefix("www.").is_some_and(|it| domains.contains(it))
                }
                None => domain::is_usable(host),
            }
    }

    /// An error means that a file could not be read, which says nothing of what it holds.
    pub(crate) fn read(
        &self,
        task: &Task<'_>,
        send: &mut dyn FnMut(Batch) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut out =
            Outbox { batch: Batch::default(), damage: Vec::new(), unnamed: 0, read: 0, send };
        match task {
            Task::Warc(number) => self.read_warc(*number, &mut out)?,
            Task::Saved(numbers) => self.read_saved(numbers.clone(), &mut out)?,
            Task::Again(number, offsets, search) => {
                self.read_again(&self.files.warcs[*number], offsets, search, &mut out)?
            }
        }
        out.batch.bytes_read = self.bytes(task).saturating_sub(out.read);
        out.batch.done = task.name().map(|name| (name, take(&mut out.damage)));
        (out.send)(out.batch)
    }

    fn read_saved(&self, numbers: Range<usize>, out: &mut Outbox) -> io::Result<()> {
        for file in &self.files.saved[numbers] {
            let Some((url, time)) = file.url().filter(|it| self.wants(it)).zip(self.observed_at)
            else {
                continue;
            };
            let found = file.read(url, time, self.crawler.limits.body_cap);
            let found = found.map_err(|error| files::at(&file.path, error))?;
            if matches!(found.response.body[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) {
                out.batch.warnings.push(format!(
                    "{} is UTF-16, in which crawlers find no rules, and counts so. If it was \
                     converted when it was saved, save it as UTF-8 and import anew",
                    file.path.display()
                ));
            }
            Capture::new(found, <_>::default(), self.crawler)
                .into_iter()
                .for_each(|it| out.add(it));
            out.pass_on(0)?;
        }
        Ok(())
    }

    fn read_warc(&self, number: usize, out: &mut Outbox) -> io::Result<()> {
        let file = &self.files.warcs[number];
        out.batch.locators.0 = number;
        read_records(file, None, out, |record, url, stretch, out| {
            locator::add(
                &mut out.batch.locators.1,
                &key(&url),
                body_digest(record).as_deref(),
                stretch,
            );
            if self.wants(&url) {
                self.take(file, record, url, out);
            }
            out.pass_on(if file.is_deflated { 0 } else { record.offset() })
        })?;
        if out.unnamed > 0 {
            out.damage.push(format!(
                "{}: {} more",
                file.shown().display(),
                counted(out.unnamed, "place")
            ));
        }
        Ok(())
    }

    fn read_again(
        &self,
        file: &WarcFile,
        offsets: &BTreeSet<u64>,
        search: &Search<'_>,
        out: &mut Outbox,
    ) -> io::Result<()> {
        offsets.iter().try_for_each(|&offset| {
            read_records(file, Some(offset), out, |record, url, _, out| {
                if search.wants(&key(&url), body_digest(record).as_deref()) {
                    self.take(file, record, url, out);
                }
                out.pass_on(0)
            })
        })
    }

    fn take(&self, file: &WarcFile, record: &Record<'_>, url: Url, out: &mut Outbox) {
        let source = format!("{}#{}", file.name(), record.offset());
        match Capture::of_record(record, url, source, self.crawler) {
            Ok(capture) => out.add(capture),
            Err(Unusable::CutShort) => out.batch.cut_short += 1,
            Err(damaged) => out.add_damage(format!(
                "{}, offset {}: {damaged}",
                file.shown().display(),
                record.offset()
            )),
        }
    }
}

/// Shows `each` the records that hold what a URL answered, each with the offset of its stretch: the
/// last place before it at which reading can start. Most often that is the record's own. With
/// `only`, just the stretch at that offset is read.
fn read_records(
    file: &WarcFile,
    only: Option<u64>,
    out: &mut Outbox,
    mut each: impl FnMut(&Record<'_>, Url, u64, &mut Outbox) -> io::Result<()>,
) -> io::Result<()> {
    let (mut stretch, mut last_end) = (only.unwrap_or(0), None);
    // The system's errors are ours. The others come from what the file holds.
    let is_ours = |error: &io::Error| error.raw_os_error().is_some();
    let mut reader = match file.reader(stretch) {
        Ok(reader) => reader,
        Err(error) if is_ours(&error) => return Err(files::at(&file.shown(), error)),
        Err(error) => {
            out.add_damage(files::at(&file.shown(), error).to_string());
            return Ok(());
        }
    };
    while let Some(record) = reader.next_record() {
        match record {
            Ok(record) => {
                if last_end.replace(record.end()) == Some(record.offset()) && !file.is_deflated {
                    if only.is_some() {
                        break;
                    }
                    stretch = record.offset();
                }
                let has_an_answer = matches!(record.kind(), "response" | "revisit" | "resource");
                if let Some(url) = has_an_answer.then(|| web_url(record.target_uri()?)).flatten() {
                    each(&record, url, stretch, out)?;
                }
            }
            Err(error) if matches!(&error.fault, Fault::Io(it) if is_ours(it)) => {
                return Err(io::Error::other(error));
            }
            Err(error) => out.add_damage(error.to_string()),
        }
    }
    Ok(())
}

/// The digest of a body that `record` itself holds.
fn body_digest(record: &Record<'_>) -> Option<String> {
    digest_of(record.field("WARC-Payload-Digest").filter(|_| record.kind() != "revisit")?)
}

/// The batch that a task is filling.
struct Outbox<'a> {
    batch: Batch,
    damage: Vec<String>,
    unnamed: u64,
    /// The bytes that earlier batches have told of.
    read: u64,
    send: &'a mut dyn FnMut(Batch) -> io::Result<()>,
}

impl Outbox<'_> {
    fn add(&mut self, capture: Capture) {
        self.batch.bytes +=
            size_of::<Capture>() + capture.url.as_str().len() + capture.response.size();
        self.batch.captures.push(capture);
    }

    fn add_damage(&mut self, place: String) {
        match self.damage.len() < MAX_NAMED {
            true => self.damage.push(place),
            false => self.unnamed += 1,
        }
    }

    /// Sends the batch if it is full. The task has got to `offset`.
    fn pass_on(&mut self, offset: u64) -> io::Result<()> {
        let bytes_read = offset.saturating_sub(self.read);
        if self.batch.size() < BATCH_BYTES && bytes_read < BATCH_READ {
            return Ok(());
        }
        self.read += bytes_read;
        let next = Batch { locators: (self.batch.locators.0, Vec::new()), ..Batch::default() };
        (self.send)(Batch { bytes_read, ..std::mem::replace(&mut self.batch, next) })
    }
}
