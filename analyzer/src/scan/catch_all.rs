//! Telling a site's answer to any path from a file.
//!
//! A scan has no control probes, so a catch-all shows itself by giving two paths the same answer.
//! Only what was served is evidence: were a 404 some, a site could gain by refusing instead.

use wmrw_shared::codebook::Validator;
use wmrw_shared::model::probe_id::{
    AGENTS_MD, HOME_HTML, LLMS_FULL_TXT, LLMS_TXT, OPENAPI_JSON, OPENAPI_YAML, ROBOTS_TXT, SITEMAP,
};

use wmrw_shared::model::visit::NotFetchedReason;

use super::cause::Cause;
use super::observed::{Found, NoFile, Observations, is_labelled_html, media_type};
use super::sitemap::Flaw;
use crate::read::normal_form::{without_numbers, without_path};
use crate::read::observation::Observation;
use crate::read::validators::{LlmsTxtChecks, TextClass, Validation};

const FILES: [&str; 3] = [LLMS_TXT, SITEMAP, AGENTS_MD];

impl Observations<'_> {
    /// An answer that others are compared with. robots.txt may name any file as its sitemap, even
    /// llms.txt, and that is no sign of a catch-all.
    fn control(&self, probe: &str) -> Option<&Observation<'_>> {
        let seen = self.served(probe).ok()?;
        (probe != SITEMAP || seen.url.path().ends_with(".xml")).then_some(seen)
    }

    /// Whether one of these other probes was served the same body.
    pub(super) fn repeats(&self, seen: &Observation, probes: &[&str]) -> bool {
        let mut others = probes.iter().filter_map(|probe| self.control(probe));
        others.any(|other| other.probe != seen.probe && are_alike(seen, other))
    }

    /// Of llms.txt or agents.md. Some shop platforms serve one real guide as both.
    pub(super) fn is_catch_all(&self, seen: &Observation, validation: &Validation) -> bool {
        let checks = validation.checks.own::<LlmsTxtChecks>();
        let twin = self.control(if seen.probe == LLMS_TXT { AGENTS_MD } else { LLMS_TXT });
        let twin = twin.filter(|twin| twin.final_url != seen.final_url);
        let has_links =
            checks.markdown_links > 0 || (checks.h1_anywhere && seen.text().contains("://"));
        let is_shared_guide = |twin: &Observation| twin.body.bytes == seen.body.bytes && has_links;
        let types_anything_so = [OPENAPI_JSON, OPENAPI_YAML]
            .iter()
            .all(|probe| self.served(probe).is_ok_and(|head| media_type(head) == media_type(seen)));
        self.repeats(seen, &[ROBOTS_TXT, HOME_HTML, SITEMAP])
            || twin.is_some_and(|twin| are_alike(seen, twin) && !is_shared_guide(twin))
            || (types_anything_so && is_text(validation) && checks.file_class == TextClass::Other)
    }

    /// Fails if the site stopped the scan before it had shown how it answers for a missing file.
    /// A catch-all could otherwise pass by refusing the requests that would have shown it up.
    pub(super) fn had_controls(&self, probe: &str) -> Found<()> {
        let skipped = self.visit.request(OPENAPI_JSON).and_then(|request| request.not_fetched());
        let is_missing = |probe| self.served(probe).map_or_else(|it| it.is_known, is_labelled_html);
        let has_shown = [LLMS_FULL_TXT].into_iter().chain(FILES).any(is_missing);
        if has_shown || skipped != Some(NotFetchedReason::RateLimitedStop) {
            return Ok(());
        }
        let predicate =
            "was served, but a rate limit ended the scan before it could rule out a catch-all";
        Err(NoFile::unknown(probe, predicate, Cause::RateLimited))
    }

    /// The media types with which the site answers 2xx for files that it does not have.
    pub(super) fn strays(&self) -> Vec<String> {
        let is_stray = |seen: &&Observation| match seen.probe {
            // A page is never the file, and one empty file is an oversight.
            _ if seen.is_html => true,
            _ if is_blank(seen) => self.repeats(seen, &FILES),
            SITEMAP => self.read_sitemap(seen).err() == Some(Flaw::NoSitemap),
            _ => {
                let validation = self.validate(Validator::LlmsFullTxt, seen);
                validation.checks.own::<LlmsTxtChecks>().file_class == TextClass::Json
                    || self.is_catch_all(seen, &validation)
            }
        };
        let served = FILES.into_iter().filter_map(|probe| self.control(probe));
        let strays = served.filter(|it| !is_labelled_html(it)).filter(is_stray);
        let mut types: Vec<_> = strays.filter_map(media_type).collect();
        types.sort_unstable();
        types.dedup();
        types
    }

    /// Whether an answer to a HEAD request is the one that any path gets.
    pub(super) fn is_any_head(&self, seen: &Observation, strays: &[String]) -> bool {
        let length =
            |seen: &Observation| seen.response.headers.first("content-length").map(String::from);
        let is_alike = |other: &str| {
            self.served(other).is_ok_and(|other| {
                media_type(other) == media_type(seen) && length(other) == length(seen)
            })
        };
        // No description has the same length in JSON and in YAML.
        let all_alike = [OPENAPI_JSON, OPENAPI_YAML].into_iter().all(is_alike)
            && (length(seen).is_some() || is_alike(LLMS_FULL_TXT));
        // Strays of several types are labelled by their extension, so no type proves a file.
        all_alike || strays.len() > 1 || media_type(seen).is_some_and(|it| strays.contains(&it))
    }
}

pub(super) fn is_text(validation: &Validation) -> bool {
    validation.structural.present == Some(true)
}

pub(super) fn is_blank(seen: &Observation) -> bool {
    seen.body.bytes.trim_ascii().is_empty()
}

/// Whether both bodies are the same but for the paths that they echo, and their numbers.
fn are_alike(a: &Observation, b: &Observation) -> bool {
    let paths = [a.url.path(), b.url.path()];
    let normal_form = |seen: &Observation| {
        let mut body = seen.body.bytes.to_vec();
        for path in paths.into_iter().flat_map(|path| [path, path.trim_start_matches('/')]) {
            body = without_path(&body, path).into_owned();
        }
        without_numbers(&body)
    };
    a.body.bytes == b.body.bytes || normal_form(a) == normal_form(b)
}
