//! Which of the files that a site answered for are really there.

use url::{Position, Url};
use wmrw_shared::codebook::Validator;
use wmrw_shared::model::probe_id::{
    AGENTS_MD, DOCS, DOCS_ROBOTS_TXT, HOME_HTML, LLMS_FULL_TXT, LLMS_TXT, OPENAPI_JSON,
    OPENAPI_YAML, ROBOTS_TXT, SITEMAP,
};
use wmrw_shared::model::visit::FailureClass;
use wmrw_shared::robots::sitemaps;

use super::catch_all::{is_blank, is_text};
use super::cause::Cause;
use super::links::Links;
use super::markup::Markup;
use super::observed::{Found, NoFile, Observations, is_labelled_html, media_type};
use super::sitemap::{Flaw, Sitemap, unpacked};
use crate::read::observation::Observation;
use crate::read::validators::{LlmsTxtChecks, TextClass, Validation, validate};

const CATCH_ALL: &str = "is answered like other paths of the site, so it is no file of its own";
const A_PAGE: &str = "is answered with an HTML page";

/// What a site was found to have.
pub(super) struct Files<'a> {
    pub observations: &'a Observations<'a>,
    /// Whatever was served: a crawler looks for rules in a page too.
    pub robots_txt: Found<&'a Observation<'a>>,
    pub llms_txt: Found<Guide>,
    pub agents_md: Found<Guide>,
    pub sitemap: Found<Sitemap>,
    pub llms_full_txt: Found<()>,
    /// With the probe that found it.
    pub openapi: Found<&'static str>,
    pub home: Found<Markup>,
    pub docs: Found<Markup>,
}

/// A Markdown file for agents.
pub(super) struct Guide {
    pub text: String,
    pub links: String,
    /// Something stands above its heading.
    pub has_banner: bool,
}

impl<'a> Files<'a> {
    pub(super) fn read(observations: &'a Observations<'a>) -> Self {
        let strays = observations.strays();
        let head = |probe| observations.head(probe, &strays).map(|()| probe);
        let openapi = match (head(OPENAPI_JSON), head(OPENAPI_YAML)) {
            (Ok(probe), _) | (_, Ok(probe)) => Ok(probe),
            (Err(json), Err(yaml)) if json.is_known && yaml.is_known => {
                Err(NoFile { why: format!("{} {}", json.why, yaml.why), cause: None, ..json })
            }
            (Err(json), Err(yaml)) => Err(if json.is_known { yaml } else { json }),
        };
        let home = observations.home();
        let llms_txt = observations.llms_txt();
        let docs = match (&home, &llms_txt) {
            _ if observations.names_docs() => observations.docs(),
            // The page that we did not get may name a documentation host.
            (Err(no_file), _) if !no_file.is_known => Err(no_file.clone()),
            // The fetcher knows fewer walls, and what one names is not the site's word.
            (_, Err(wall)) if observations.wall(LLMS_TXT).is_some() => Err(wall.clone()),
            _ => observations.docs(),
        };
        Self {
            observations,
            robots_txt: observations.served(ROBOTS_TXT),
            llms_txt,
            agents_md: observations.agents_md(),
            sitemap: observations.sitemap(),
            llms_full_txt: head(LLMS_FULL_TXT).map(drop),
            openapi,
            home,
            docs,
        }
    }
}

impl Observations<'_> {
    pub(super) fn validate(&self, validator: Validator, seen: &Observation) -> Validation {
        validate(validator, seen, false, None, self.codebook)
    }

    /// A 200 that is neither blank nor a page.
    fn file(&self, probe: &str) -> Found<&Observation<'_>> {
        let seen = self.served(probe)?;
        let missing = |predicate: &str| Err(NoFile::absent(probe, predicate));
        match seen.response.status {
            _ if seen.is_html => missing(A_PAGE),
            _ if is_blank(seen) => missing("is empty"),
            200 => Ok(seen),
            status => missing(&format!("answered {status}")),
        }
    }

    /// With its validation as Markdown whose heading may come late.
    fn markdown(&self, probe: &str) -> Found<(&Observation<'_>, Validation)> {
        let seen = self.file(probe)?;
        let validation = self.validate(Validator::LlmsFullTxt, seen);
        let predicate = match validation.checks.own::<LlmsTxtChecks>().file_class {
            _ if seen.is_elsewhere() => return Err(elsewhere(probe)),
            _ if self.is_catch_all(seen, &validation) => CATCH_ALL,
            _ if !is_text(&validation) => "is not text",
            TextClass::Json => "is JSON, not Markdown",
            TextClass::RobotsLike => "is written like a robots.txt",
            _ => return self.had_controls(probe).map(|()| (seen, validation)),
        };
        Err(NoFile::absent(probe, predicate))
    }

    fn guide(&self, seen: &Observation, has_banner: bool) -> Guide {
        let text = seen.text().into_owned();
        let links = Links::new(&seen.final_url, self.domain()).in_markdown(&text);
        Guide { text, links, has_banner }
    }

    fn llms_txt(&self) -> Found<Guide> {
        let (seen, lenient) = self.markdown(LLMS_TXT)?;
        let is_valid = self.validate(Validator::LlmsTxt, seen).valid == Some(true);
        let has_title = lenient.checks.own::<LlmsTxtChecks>().h1_anywhere;
        if is_valid || (has_title && lenient.valid == Some(true)) {
            return Ok(self.guide(seen, !is_valid));
        }
        Err(NoFile::absent(LLMS_TXT, "is there, but has no first-level heading near its start"))
    }

    /// No specification says what it holds, so any text will do.
    fn agents_md(&self) -> Found<Guide> {
        Ok(self.guide(self.markdown(AGENTS_MD)?.0, false))
    }

    pub(super) fn read_sitemap(&self, seen: &Observation) -> Result<Sitemap, Flaw> {
        Sitemap::read(&unpacked(seen, self.body_cap), self.domain())
    }

    /// Its content proves it, so it may be anywhere that a redirect leads.
    fn sitemap(&self) -> Found<Sitemap> {
        let read = |seen| {
            self.read_sitemap(seen).map_err(|flaw| {
                let predicate = match flaw {
                    Flaw::NoSitemap => "is answered with something that is no sitemap",
                    Flaw::Namespace => {
                        "lacks the namespace http://www.sitemaps.org/schemas/sitemap/0.9"
                    }
                    Flaw::NotWellFormed => "is not well-formed XML",
                    Flaw::NoLocation => "lists no address",
                };
                NoFile::absent(SITEMAP, predicate)
            })
        };
        let file = self.file(SITEMAP).map_err(|no_file| self.in_view_of_robots_txt(no_file));
        file.and_then(read)
    }

    /// That no sitemap was found means less, or more, where robots.txt names one.
    fn in_view_of_robots_txt(&self, no_file: NoFile) -> NoFile {
        let (true, Ok(robots_txt)) = (no_file.is_known, self.served(ROBOTS_TXT)) else {
            return no_file;
        };
        let named = || sitemaps(&robots_txt.body.bytes, &robots_txt.url);
        let is_asked = |url: &Url| {
            let place = Position::BeforePath..Position::AfterQuery;
            self.get(SITEMAP).is_some_and(|seen| seen.url[place.clone()] == url[place])
        };
        match named().find(|sitemap| sitemap.is_on(self.domain())) {
            Some(own) if is_asked(&own.url) => no_file.because(Cause::DeadSitemapLine),
            // Release 1.0.0 asked for /sitemap.xml alone.
            Some(_) => {
                NoFile::unknown(SITEMAP, "that robots.txt names was not requested", Cause::Ours)
            }
            None if named().next().is_some() => NoFile::unknown(
                SITEMAP,
                "that robots.txt names is on another site",
                Cause::OtherSite,
            ),
            None => no_file,
        }
    }

    fn head(&self, probe: &str, strays: &[String]) -> Found<()> {
        let seen = self.served(probe)?;
        let predicate = match media_type(seen) {
            _ if is_labelled_html(seen) => A_PAGE,
            _ if seen.is_elsewhere() => return Err(elsewhere(probe)),
            None => "is answered without a media type",
            Some(_) if self.is_any_head(seen, strays) => CATCH_ALL,
            Some(_) => return self.had_controls(probe),
        };
        Err(NoFile::absent(probe, predicate))
    }

    /// The answer at `/`, if it has anything in it.
    pub(super) fn home_page(&self) -> Found<&Observation<'_>> {
        let answer = self.served(HOME_HTML).and_then(|seen| match is_blank(seen) {
            true => Err(NoFile::absent(HOME_HTML, "is empty")),
            false => Ok(seen),
        });
        answer.map_err(|no_file| no_file.because(Cause::NoHomePage))
    }

    fn home(&self) -> Found<Markup> {
        // Without the page there is no markup to judge; A3 counts that once.
        let seen = self.home_page().map_err(|no_file| NoFile { is_known: false, ..no_file })?;
        if !seen.is_html && !is_labelled_html(seen) {
            return Err(NoFile::absent(HOME_HTML, "is not HTML").because(Cause::NoHomePage));
        }
        Ok(Markup::read(seen, self.domain(), self.codebook))
    }

    fn names_docs(&self) -> bool {
        let mut served = [LLMS_TXT, HOME_HTML].into_iter().filter_map(|it| self.served(it).ok());
        served.any(|seen| self.codebook.scan.docs_host(&seen.body.bytes, self.domain()).is_some())
    }

    fn docs(&self) -> Found<Markup> {
        let failure = self.failure(DOCS_ROBOTS_TXT);
        if failure.is_some_and(|failure| failure.class == FailureClass::DnsError) {
            return Err(NoFile::absent(DOCS, "does not resolve"));
        }
        let seen = self.served(DOCS)?;
        let is_home = self.served(HOME_HTML).is_ok_and(|it| it.final_url == seen.final_url);
        if is_home || self.repeats(seen, &[HOME_HTML, LLMS_TXT, SITEMAP, AGENTS_MD]) {
            return Err(NoFile::absent(DOCS, "only repeats a page of the main site"));
        }
        if is_blank(seen) {
            return Err(NoFile::absent(DOCS, "serves an empty page"));
        }
        Ok(Markup::read(seen, self.domain(), self.codebook))
    }
}

fn elsewhere(probe: &str) -> NoFile {
    NoFile::absent(probe, "redirects to another path").because(Cause::OtherPath)
}
