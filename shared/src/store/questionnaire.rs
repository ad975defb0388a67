//! What a study asked of its sites. It is a fact of the data directory, whatever a codebook says.

use std::collections::HashMap;
use std::io;
use std::sync::LazyLock;

use regex::Regex;
use url::Url;

use super::archive::{Index, WarcFile};
use super::data_dir::DataDir;
use super::manifest::{Config, Manifest};
use crate::base::files;
use crate::base::text::printable;
use crate::codebook::{Codebook, Probe, RequestHeaders, mistakes_in_requests};
use crate::model::probe_id::{ROBOTS_TXT, ROBOTS_TXT_BROWSER};
use crate::model::profile::Profile;
use crate::model::response::header_text;
use crate::model::visit::{NotFetchedReason, Request, Status, Stop};

/// The name that the study's planner draws for a control.
static CONTROL_NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("w7[0-9a-f]{18}").expect("a valid pattern"));

/// The probes, request headers and body cap of a study.
#[derive(Clone, Debug, PartialEq)]
pub struct Questionnaire {
    /// The headers that do not depend on the probe.
    pub request: RequestHeaders,
    /// Every probe that a record has an entry for.
    pub probes: Vec<Probe>,
    /// The ids of those that are sent.
    pub selected: Vec<String>,
    /// The most bytes of a body.
    pub body_cap: usize,
}

/// `codebook` with the probes and headers that the study in `dir` was collected with. It still
/// decides how a probe is read, if it has one with the same id and path.
pub fn effective_codebook(dir: &DataDir, codebook: Codebook) -> io::Result<Codebook> {
    let all = Questionnaire::all_in(dir, &codebook)?;
    let Some(latest) = all.last() else { return Ok(codebook) };
    let mut effective = latest.laid_over(&codebook);
    // Release 1.0.0 let a resume change a path. A figure then counts both files, and says so.
    for probe in &mut effective.probes {
        let mut paths: Vec<_> =
            all.iter().filter_map(|it| it.probe(&probe.id)?.path.as_deref()).collect();
        paths.sort_unstable();
        paths.dedup();
        probe.path = probe.path.as_ref().map(|_| paths.join(" or "));
    }
    Ok(effective)
}

impl Questionnaire {
    /// What the study in `dir` asked last, if it has begun. `codebook` gives what it does not show.
    pub fn kept_in(dir: &DataDir, codebook: &Codebook) -> io::Result<Option<Self>> {
        Ok(Self::all_in(dir, codebook)?.pop())
    }

    /// One for each session, oldest first. Where the manifest is lost or older than its list of
    /// probes, a visit in each archive file shows them, and `codebook` gives what that does not.
    fn all_in(dir: &DataDir, codebook: &Codebook) -> io::Result<Vec<Self>> {
        let manifest = Manifest::read(dir)?;
        if manifest.as_ref().is_some_and(|manifest| manifest.profile != Profile::Study) {
            return Ok(Vec::new());
        }
        let sessions = manifest.map_or_else(Vec::new, |manifest| manifest.sessions);
        let mut all = Vec::new();
        if sessions.first().is_none_or(|first| first.config.probe_definitions.is_empty()) {
            for file in Index::open(dir)?.files() {
                all.extend(Self::shown_by(file, codebook)?);
            }
        }
        all.extend(sessions.into_iter().filter_map(|session| Self::listed_in(session.config)));
        all.dedup();
        for kept in &all {
            kept.check().map_err(|error| files::at(&dir.manifest(), error))?;
        }
        Ok(all)
    }

    fn listed_in(config: Config) -> Option<Self> {
        let body_cap = config.body_cap();
        let Config { browser_user_agent, accept_language, accept_encoding, .. } = config;
        (!config.probe_definitions.is_empty()).then_some(Self {
            request: RequestHeaders { browser_user_agent, accept_language, accept_encoding },
            probes: config.probe_definitions,
            selected: config.probes,
            body_cap,
        })
    }

    /// One session wrote the file, and a visit that found an origin has the URL of every probe.
    fn shown_by(file: &WarcFile, codebook: &Codebook) -> io::Result<Option<Self>> {
        let (mut entries, _) = file.entries()?;
        entries.retain(|it| it.status == Status::Collected);
        entries.retain(|it| it.stop != Some(Stop::OriginUnreachable));
        entries.sort_by_key(|entry| entry.stop.is_some());
        // Each request's head, by its response's record.
        let mut heads = HashMap::new();
        let visit = entries.iter().find_map(|entry| {
            let visit = file.read_records(entry, |record| {
                let response = record.field("WARC-Concurrent-To");
                heads.extend(response.map(|id| (id.to_owned(), record.block().to_vec())));
                Ok(())
            });
            visit.ok()
        });
        let Some(visit) = visit.filter(|it| it.profile == Profile::Study) else { return Ok(None) };
        let sent = |id: &str, name, otherwise: &str| {
            let hops = visit.request(id).and_then(Request::fetch).into_iter();
            let wire = hops.flat_map(|fetch| &fetch.hops).find_map(|hop| hop.wire.as_ref());
            let head = wire.and_then(|wire| heads.get(&wire.record_id));
            let value = head.and_then(|head| warc_like::http::Message::parse(head).header(name));
            value.map_or(otherwise.into(), header_text).into_owned()
        };

        let built_in = Codebook::built_in();
        let probe = |request: &Request| {
            let known = codebook.probe(&request.id).or(built_in.probe(&request.id));
            let own = visit.own_probes.iter().find(|own| own.id == request.id);
            let known = own.and_then(Probe::from_own).or(known.cloned())?;
            let url = request.url.as_deref().and_then(|url| Url::parse(url).ok());
            let asked = url.map(|url| CONTROL_NAME.replace_all(url.path(), Probe::RANDOM).into());
            let path = known.path.clone().map(|path| asked.unwrap_or(path));
            Some(Probe { path, accept: sent(&request.id, "accept", &known.accept), ..known })
        };
        let mut probes: Vec<_> = visit.requests.iter().filter_map(probe).collect();
        probes.sort_by_key(|probe| probe.n);
        let reason = |id: &str| visit.request(id).and_then(Request::not_fetched);
        let ids = probes.iter().map(|probe| probe.id.clone());
        let selected = ids.filter(|id| reason(id) != Some(NotFetchedReason::NotSelected)).collect();
        let given = &codebook.request;
        let request = RequestHeaders {
            browser_user_agent: sent(ROBOTS_TXT_BROWSER, "user-agent", &given.browser_user_agent),
            accept_language: sent(ROBOTS_TXT, "accept-language", &given.accept_language),
            accept_encoding: sent(ROBOTS_TXT, "accept-encoding", &given.accept_encoding),
        };
        let shown = Self { request, probes, selected, body_cap: file.body_cap(&visit) };
        Ok(Some(shown).filter(|shown| shown.check().is_ok()))
    }

    /// A data directory may come from anywhere, so it is held to a codebook's rules.
    fn check(&self) -> io::Result<()> {
        let Some(mistake) = mistakes_in_requests(&self.request, &self.probes).pop() else {
            return Ok(());
        };
        let message = format!("in a session's config, {}", printable(&mistake.to_string()));
        Err(io::Error::new(io::ErrorKind::InvalidData, message))
    }

    fn probe(&self, id: &str) -> Option<&Probe> {
        self.probes.iter().find(|probe| probe.id == id)
    }

    /// `codebook` with these probes and headers, and its own reading of a probe that it shares.
    pub fn laid_over(&self, codebook: &Codebook) -> Codebook {
        let read = |asked: &Probe| {
            let same = codebook.probe(&asked.id).filter(|probe| probe.path == asked.path);
            Probe { n: asked.n, accept: asked.accept.clone(), ..same.unwrap_or(asked).clone() }
        };
        let probes = self.probes.iter().map(read).collect();
        Codebook { request: self.request.clone(), probes, ..codebook.clone() }
    }

    /// The first way in which `other` asks something else, as "X, not Y".
    pub fn difference(&self, other: &Self) -> Option<String> {
        let ids = self.probes.iter().chain(&other.probes).map(|probe| &probe.id);
        let [ours, theirs] = [self, other].map(|asked| {
            let probes = ids.clone().map(|id| (format!("the probe {id}"), asked.in_words(id)));
            let request = &asked.request;
            let others = [
                ("the browser's User-Agent", request.browser_user_agent.clone()),
                ("Accept-Language", request.accept_language.clone()),
                ("Accept-Encoding", request.accept_encoding.clone()),
                ("the body cap", asked.body_cap.to_string()),
            ];
            probes.chain(others.map(|(name, value)| (name.to_owned(), value))).collect::<Vec<_>>()
        });
        let ((name, ours), (_, theirs)) = ours.iter().zip(&theirs).find(|(a, b)| a != b)?;
        Some(format!("{name} is {ours}, not {theirs}"))
    }

    fn in_words(&self, id: &str) -> String {
        match self.probe(id) {
            None => "missing".to_owned(),
            Some(_) if !self.selected.iter().any(|it| it == id) => {
                "left out by --probes".to_owned()
            }
            Some(Probe { path, accept, .. }) => {
                format!("{} (Accept: {accept})", path.as_deref().unwrap_or("the linked licence"))
            }
        }
    }
}
