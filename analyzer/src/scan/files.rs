//! Which of the files that a site answered for are really there.
//!
//! A scan has no control probes. A catch-all shows itself by failing the validators, and by
//! giving two paths the same answer.

use wmrw_shared::codebook::Validator;
use wmrw_shared::model::probe_id::{
    AGENTS_MD, DOCS, DOCS_ROBOTS_TXT, HOME_HTML, LLMS_FULL_TXT, LLMS_TXT, OPENAPI_JSON,
    OPENAPI_YAML, ROBOTS_TXT, SITEMAP,
};
use wmrw_shared::model::visit::{FailureClass, NotFetchedReason};

use super::markup::Markup;
use super::observed::{Found, NoFile, Observations, are_alike, is_labelled_html, media_type};
use super::sitemap::{Flaw, Sitemap};
use crate::read::observation::Observation;
use crate::read::robots::FileClass;
use crate::read::validators::{LlmsTxtChecks, RobotsTxtChecks, TextClass, Validation, validate};

const CATCH_ALL: &str = "is answered like other paths of the site, so it is no file of its own";
const A_PAGE: &str = "is answered with an HTML page";
pub(super) const A_WALL: &str = "answered 2xx, but is a challenge or block page";
const ELSEWHERE: &str = "redirects to another path";

/// What a site was found to have.
pub(super) struct Files<'a> {
    pub observations: &'a Observations<'a>,
    pub robots_txt: Found<&'a [u8]>,
    pub llms_txt: Found<String>,
    pub agents_md: Found<String>,
    pub sitemap: Found<Sitemap>,
    pub llms_full_txt: Found<()>,
    /// With the probe that found it.
    pub openapi: Found<&'static str>,
    pub home: Found<Markup>,
    /// What shows that the home page only turns us away.
    pub wall: Option<String>,
    pub docs: Found<Markup>,
}

impl<'a> Files<'a> {
    pub(super) fn read(observations: &'a Observations<'a>) -> Self {
        let strays = observations.strays();
        let head = |probe| observations.head(probe, &strays).map(|()| probe);
        let openapi = match (head(OPENAPI_JSON), head(OPENAPI_YAML)) {
            (Ok(probe), _) | (_, Ok(probe)) => Ok(probe),
            (Err(NoFile::Absent(json)), Err(NoFile::Absent(yaml))) => {
                Err(NoFile::Absent(format!("{json} {yaml}")))
            }
            (Err(unknown @ NoFile::Unknown(_)), _) | (_, Err(unknown)) => Err(unknown),
        };
        let home = observations.home();
        let wall = home.as_ref().ok().and_then(|markup| observations.wall(markup));
        let home = if wall.is_some() { Err(NoFile::unknown(HOME_HTML, A_WALL)) } else { home };
        let docs_request =
            observations.visit.request(DOCS).and_then(|request| request.not_fetched());
        let docs = match (&home, docs_request) {
            // The page that we did not get may well name a documentation host.
            (Err(no_file @ NoFile::Unknown(_)), Some(NotFetchedReason::NoDocsHint)) => {
                Err(no_file.clone())
            }
            _ => observations.docs(),
        };
        Self {
            observations,
            robots_txt: observations.robots_txt(),
            llms_txt: observations.llms_txt(),
            agents_md: observations.agents_md(),
            sitemap: observations.sitemap(),
            llms_full_txt: head(LLMS_FULL_TXT).map(drop),
            openapi,
            home,
            wall,
            docs,
        }
    }
}

impl Observations<'_> {
    fn domain(&self) -> &str {
        &self.visit.site.domain
    }

    fn validate(&self, validator: Validator, seen: &Observation) -> Validation {
        validate(validator, seen, false, None, self.codebook)
    }

    /// Whether one of these other probes got the same body, with any status.
    fn repeats(&self, seen: &Observation, probes: &[&str]) -> bool {
        let mut others = probes.iter().filter_map(|probe| self.get(probe));
        others.any(|other| other.probe != seen.probe && are_alike(seen, other))
    }

    fn robots_txt(&self) -> Found<&[u8]> {
        let seen = self.served(ROBOTS_TXT)?;
        let missing = |predicate| Err(NoFile::absent(ROBOTS_TXT, predicate));
        let validation = self.validate(Validator::RobotsTxt, seen);
        // An empty file is legal. So is one of comments, which a catch-all's text can be too.
        let is_served_for = |probe| self.served(probe).is_ok_and(|it| are_alike(it, seen));
        if seen.is_html {
            missing(A_PAGE)
        } else if validation.checks.own::<RobotsTxtChecks>().file_class
            == Some(FileClass::HasDirectives)
        {
            Ok(&seen.body.bytes)
        } else if [LLMS_TXT, SITEMAP, AGENTS_MD].into_iter().any(is_served_for) {
            missing(CATCH_ALL)
        } else if is_text(&validation) && validation.structural.valid != Some(true) {
            missing("is answered with something that is no robots.txt")
        } else {
            Ok(&seen.body.bytes)
        }
    }

    /// A 200 that is neither blank nor a page.
    fn file(&self, probe: &str) -> Found<&Observation<'_>> {
        let seen = self.served(probe)?;
        let missing = |predicate: &str| Err(NoFile::absent(probe, predicate));
        match seen.response.status {
            _ if seen.is_html => missing(A_PAGE),
            _ if seen.body.bytes.trim_ascii().is_empty() => missing("is empty"),
            200 => Ok(seen),
            status => missing(&format!("answered {status}")),
        }
    }

    fn markdown(&self, probe: &str, validator: Validator) -> Found<(&Observation<'_>, Validation)> {
        let seen = self.file(probe)?;
        let validation = self.validate(validator, seen);
        let predicate = match validation.checks.own::<LlmsTxtChecks>().file_class {
            _ if seen.is_elsewhere() => ELSEWHERE,
            _ if self.is_catch_all(seen, &validation) => CATCH_ALL,
            _ if !is_text(&validation) => "is not text",
            TextClass::Json => "is JSON, not Markdown",
            TextClass::RobotsLike => "is written like a robots.txt",
            _ => return Ok((seen, validation)),
        };
        Err(NoFile::absent(probe, predicate))
    }

    /// Some shop platforms serve one real guide as both llms.txt and agents.md.
    fn is_catch_all(&self, seen: &Observation, validation: &Validation) -> bool {
        let twin = self.get(if seen.probe == LLMS_TXT { AGENTS_MD } else { LLMS_TXT });
        let has_links = validation.checks.own::<LlmsTxtChecks>().markdown_links > 0;
        let is_shared_guide = |twin: &Observation| {
            twin.response.is_success() && twin.body.bytes == seen.body.bytes && has_links
        };
        let types_anything_so = [OPENAPI_JSON, OPENAPI_YAML]
            .iter()
            .all(|probe| self.served(probe).is_ok_and(|head| media_type(head) == media_type(seen)));
        self.repeats(seen, &[ROBOTS_TXT, HOME_HTML, SITEMAP])
            || twin.is_some_and(|twin| are_alike(seen, twin) && !is_shared_guide(twin))
            || (types_anything_so
                && is_text(validation)
                && validation.checks.own::<LlmsTxtChecks>().file_class == TextClass::Other)
    }

    fn llms_txt(&self) -> Found<String> {
        let (seen, validation) = self.markdown(LLMS_TXT, Validator::LlmsTxt)?;
        if validation.valid != Some(true) {
            let predicate = "is there, but its first line is not a first-level heading";
            return Err(NoFile::absent(LLMS_TXT, predicate));
        }
        Ok(seen.text().into_owned())
    }

    /// No specification says what it holds, so any text will do.
    fn agents_md(&self) -> Found<String> {
        let (seen, _) = self.markdown(AGENTS_MD, Validator::LlmsFullTxt)?;
        Ok(seen.text().into_owned())
    }

    /// Its root element proves it, so it may be anywhere that a redirect leads.
    fn sitemap(&self) -> Found<Sitemap> {
        Sitemap::read(&self.file(SITEMAP)?.text(), self.domain()).map_err(|flaw| {
            let predicate = match flaw {
                Flaw::NoSitemap => "is answered with something that is no sitemap",
                Flaw::Namespace => {
                    "lacks the namespace http://www.sitemaps.org/schemas/sitemap/0.9"
                }
                Flaw::NoLocation => "lists no address",
            };
            NoFile::absent(SITEMAP, predicate)
        })
    }

    /// The media types with which the site answers 2xx for files that it does not have.
    fn strays(&self) -> Vec<String> {
        let is_stray = |seen: &&Observation| match seen.probe {
            _ if seen.is_html || seen.body.bytes.trim_ascii().is_empty() => {
                // One empty file is an oversight, and a page is never the file.
                seen.is_html || self.repeats_success(seen)
            }
            SITEMAP => Sitemap::read(&seen.text(), self.domain()).err() == Some(Flaw::NoSitemap),
            _ => {
                let validation = self.validate(Validator::LlmsFullTxt, seen);
                validation.checks.own::<LlmsTxtChecks>().file_class == TextClass::Json
                    || self.is_catch_all(seen, &validation)
            }
        };
        let served = [LLMS_TXT, SITEMAP, AGENTS_MD].map(|probe| self.served(probe).ok());
        let strays = served.into_iter().flatten().filter(|it| !is_labelled_html(it));
        let mut types: Vec<_> = strays.filter(is_stray).filter_map(media_type).collect();
        types.sort_unstable();
        types.dedup();
        types
    }

    fn repeats_success(&self, seen: &Observation) -> bool {
        let others = [LLMS_TXT, SITEMAP, AGENTS_MD].into_iter().filter(|id| *id != seen.probe);
        others.filter_map(|id| self.served(id).ok()).any(|other| are_alike(other, seen))
    }

    fn head(&self, probe: &str, strays: &[String]) -> Found<()> {
        let seen = self.served(probe)?;
        let length =
            |seen: &Observation| seen.response.headers.first("content-length").map(String::from);
        let all_alike = [LLMS_FULL_TXT, OPENAPI_JSON, OPENAPI_YAML].iter().all(|other| {
            self.served(other).is_ok_and(|other| {
                media_type(other) == media_type(seen) && length(other) == length(seen)
            })
        });
        let predicate = match media_type(seen) {
            _ if seen.is_elsewhere() => ELSEWHERE,
            _ if is_labelled_html(seen) => A_PAGE,
            None => "is answered without a media type",
            // Strays of several types are labelled by their extension, so no type proves a file.
            Some(label) if all_alike || strays.len() > 1 || strays.contains(&label) => CATCH_ALL,
            Some(_) => return Ok(()),
        };
        Err(NoFile::absent(probe, predicate))
    }

    fn home(&self) -> Found<Markup> {
        // Without the page there is no markup to judge; A3 counts that once.
        let seen = self.served(HOME_HTML).map_err(|no_file| {
            let (NoFile::Absent(why) | NoFile::Unknown(why)) = no_file;
            NoFile::Unknown(why)
        })?;
        if !seen.is_html && !is_labelled_html(seen) {
            return Err(NoFile::absent(HOME_HTML, "is not HTML"));
        }
        Ok(Markup::read(seen, self.domain(), self.codebook))
    }

    fn wall(&self, home: &Markup) -> Option<String> {
        let scripts = home.text.is_empty().then_some(&home.scripts);
        home.signals.title.iter().chain(scripts).find_map(|text| {
            let mut signs = self.codebook.scan.walls.iter();
            let found = signs.find_map(|sign| sign.regex().find(text.as_bytes()))?;
            Some(String::from_utf8_lossy(found.as_bytes()).into_owned())
        })
    }

    fn docs(&self) -> Found<Markup> {
        let failure = self.failure(DOCS_ROBOTS_TXT);
        if failure.is_some_and(|failure| failure.class == FailureClass::DnsError) {
            return Err(NoFile::absent(DOCS, "does not resolve"));
        }
        let seen = self.served(DOCS)?;
        let is_home = self.get(HOME_HTML).is_some_and(|it| it.final_url == seen.final_url);
        if is_home || self.repeats(seen, &[HOME_HTML, LLMS_TXT, SITEMAP, AGENTS_MD]) {
            return Err(NoFile::absent(DOCS, "only repeats a page of the main site"));
        }
        if seen.body.bytes.trim_ascii().is_empty() {
            return Err(NoFile::absent(DOCS, "serves an empty page"));
        }
        Ok(Markup::read(seen, self.domain(), self.codebook))
    }
}

fn is_text(validation: &Validation) -> bool {
    validation.structural.present == Some(true)
}
