//! Which of the files that a site answered for are really there.
//!
//! A scan has no control probes. A catch-all shows itself by failing the validators, and by
//! giving two paths the same answer.

use wmrw_shared::codebook::{Codebook, Validator};
use wmrw_shared::model::probe_id::{
    AGENTS_MD, DOCS, DOCS_ROBOTS_TXT, HOME_HTML, LLMS_FULL_TXT, LLMS_TXT, OPENAPI_JSON,
    OPENAPI_YAML, ROBOTS_TXT, SITEMAP,
};
use wmrw_shared::model::visit::{FailureClass, NotFetchedReason};

use super::answers::{Answer, Answers, Lack, Seen};
use super::markup::Markup;
use super::sitemap::{Flaw, Sitemap};
use crate::read::robots::FileClass;
use crate::read::validators::{File, Finding, LlmsTxtChecks, RobotsTxtChecks, TextClass, judge};

const CATCH_ALL: &str = "is answered like other paths of the site, so it is no file of its own";
const A_PAGE: &str = "is answered with an HTML page";
pub(super) const A_WALL: &str = "answered 2xx, but is a challenge or block page";
const ELSEWHERE: &str = "redirects to something else";

/// What a site was found to have.
pub(super) struct Files<'a> {
    pub robots_txt: Seen<&'a [u8]>,
    pub llms_txt: Seen<String>,
    pub agents_md: Seen<String>,
    pub sitemap: Seen<Sitemap>,
    pub llms_full_txt: Seen<()>,
    /// With the probe that found it.
    pub openapi: Seen<&'static str>,
    pub home: Seen<Markup>,
    /// What shows that the home page only turns us away.
    pub wall: Option<String>,
    pub docs: Seen<Markup>,
}

impl<'a> Files<'a> {
    pub(super) fn read(answers: &'a Answers<'a>, codebook: &'a Codebook) -> Self {
        let judge = Judge { answers, codebook };
        let strays = judge.strays();
        let head = |probe| judge.head(probe, &strays).map(|()| probe);
        let openapi = match (head(OPENAPI_JSON), head(OPENAPI_YAML)) {
            (Ok(probe), _) | (_, Ok(probe)) => Ok(probe),
            (Err(Lack::Missing(json)), Err(Lack::Missing(yaml))) => {
                Err(Lack::Missing(format!("{json} {yaml}")))
            }
            (Err(unknown @ Lack::Unknown(_)), _) | (_, Err(unknown)) => Err(unknown),
        };
        let home = judge.home();
        let wall = home.as_ref().ok().and_then(|markup| judge.wall(markup));
        let home = if wall.is_some() { Err(Lack::unknown(HOME_HTML, A_WALL)) } else { home };
        let docs_request = answers.visit.request(DOCS).and_then(|request| request.not_fetched());
        let docs = match (&home, docs_request) {
            // The page that we did not get may well name a documentation host.
            (Err(lack @ Lack::Unknown(_)), Some(NotFetchedReason::NoDocsHint)) => Err(lack.clone()),
            _ => judge.docs(),
        };
        Self {
            robots_txt: judge.robots_txt(),
            llms_txt: judge.llms_txt(),
            agents_md: judge.agents_md(),
            sitemap: judge.sitemap(),
            llms_full_txt: head(LLMS_FULL_TXT).map(drop),
            openapi,
            home,
            wall,
            docs,
        }
    }
}

struct Judge<'a> {
    answers: &'a Answers<'a>,
    codebook: &'a Codebook,
}

impl<'a> Judge<'a> {
    fn domain(&self) -> &str {
        &self.answers.visit.site.domain
    }

    fn validate(&self, validator: Validator, answer: &Answer) -> Finding {
        let (bytes, truncated) = (&*answer.body.bytes, answer.body.truncated);
        let headers = Some(&answer.response.headers);
        judge(validator, &File { bytes, truncated, headers, ..File::default() }, self.codebook)
    }

    /// Whether one of these other probes got the same body, with any status.
    fn repeats(&self, answer: &Answer, probes: &[&str]) -> bool {
        let mut others = probes.iter().filter_map(|probe| self.answers.get(probe));
        others.any(|other| other.probe != answer.probe && answer.is_like(other))
    }

    fn robots_txt(&self) -> Seen<&'a [u8]> {
        let answer = self.answers.served(ROBOTS_TXT)?;
        let missing = |predicate| Err(Lack::missing(ROBOTS_TXT, predicate));
        let finding = self.validate(Validator::RobotsTxt, answer);
        // An empty file is legal. So is one of comments, which a catch-all's text can be too.
        let is_served_for = |probe| self.answers.served(probe).is_ok_and(|it| it.is_like(answer));
        if answer.is_html() {
            missing(A_PAGE)
        } else if finding.checks.own::<RobotsTxtChecks>().file_class
            == Some(FileClass::HasDirectives)
        {
            Ok(&answer.body.bytes)
        } else if [LLMS_TXT, SITEMAP, AGENTS_MD].into_iter().any(is_served_for) {
            missing(CATCH_ALL)
        } else if finding.present && !finding.valid {
            missing("is answered with something that is no robots.txt")
        } else {
            Ok(&answer.body.bytes)
        }
    }

    /// A 200 that is neither blank nor a page.
    fn file(&self, probe: &str) -> Seen<&'a Answer<'a>> {
        let answer = self.answers.served(probe)?;
        let missing = |predicate: &str| Err(Lack::missing(probe, predicate));
        match answer.response.status {
            _ if answer.is_html() => missing(A_PAGE),
            _ if answer.body.bytes.trim_ascii().is_empty() => missing("is empty"),
            200 => Ok(answer),
            status => missing(&format!("answered {status}")),
        }
    }

    fn markdown(&self, probe: &str, validator: Validator) -> Seen<(&'a Answer<'a>, Finding)> {
        let answer = self.file(probe)?;
        let finding = self.validate(validator, answer);
        let predicate = match finding.checks.own::<LlmsTxtChecks>().file_class {
            _ if answer.is_elsewhere() => ELSEWHERE,
            _ if self.is_catch_all(answer, &finding) => CATCH_ALL,
            _ if !finding.present => "is not text",
            TextClass::Json => "is JSON, not Markdown",
            TextClass::RobotsLike => "is written like a robots.txt",
            _ => return Ok((answer, finding)),
        };
        Err(Lack::missing(probe, predicate))
    }

    /// Some shop platforms serve one real guide as both llms.txt and agents.md.
    fn is_catch_all(&self, answer: &Answer, finding: &Finding) -> bool {
        let twin = self.answers.get(if answer.probe == LLMS_TXT { AGENTS_MD } else { LLMS_TXT });
        let has_links = finding.checks.own::<LlmsTxtChecks>().markdown_links > 0;
        let is_shared_guide = |twin: &Answer| {
            twin.response.is_success() && twin.body.bytes == answer.body.bytes && has_links
        };
        let types_anything_so = [OPENAPI_JSON, OPENAPI_YAML].iter().all(|probe| {
            self.answers.served(probe).is_ok_and(|head| head.media_type == answer.media_type)
        });
        self.repeats(answer, &[ROBOTS_TXT, HOME_HTML, SITEMAP])
            || twin.is_some_and(|twin| answer.is_like(twin) && !is_shared_guide(twin))
            || (types_anything_so
                && finding.present
                && finding.checks.own::<LlmsTxtChecks>().file_class == TextClass::Other)
    }

    fn llms_txt(&self) -> Seen<String> {
        let (answer, finding) = self.markdown(LLMS_TXT, Validator::LlmsTxt)?;
        if !finding.valid {
            let predicate = "is there, but its first line is not a first-level heading";
            return Err(Lack::missing(LLMS_TXT, predicate));
        }
        Ok(answer.text().into_owned())
    }

    /// No specification says what it holds, so any text will do.
    fn agents_md(&self) -> Seen<String> {
        let (answer, _) = self.markdown(AGENTS_MD, Validator::LlmsFullTxt)?;
        Ok(answer.text().into_owned())
    }

    /// Its root element proves it, so it may be anywhere that a redirect leads.
    fn sitemap(&self) -> Seen<Sitemap> {
        Sitemap::read(&self.file(SITEMAP)?.text(), self.domain()).map_err(|flaw| {
            let predicate = match flaw {
                Flaw::NoSitemap => "is answered with something that is no sitemap",
                Flaw::Namespace => {
                    "lacks the namespace http://www.sitemaps.org/schemas/sitemap/0.9"
                }
                Flaw::NoLocation => "lists no address",
            };
            Lack::missing(SITEMAP, predicate)
        })
    }

    /// The media types with which the site answers 2xx for files that it does not have.
    fn strays(&self) -> Vec<&'a str> {
        let is_stray = |answer: &&Answer| match answer.probe {
            _ if answer.is_html() || answer.body.bytes.trim_ascii().is_empty() => {
                // One empty file is an oversight, and a page is never the file.
                answer.is_html() || self.repeats_success(answer)
            }
            SITEMAP => Sitemap::read(&answer.text(), self.domain()).err() == Some(Flaw::NoSitemap),
            _ => {
                let finding = self.validate(Validator::LlmsFullTxt, answer);
                finding.checks.own::<LlmsTxtChecks>().file_class == TextClass::Json
                    || self.is_catch_all(answer, &finding)
            }
        };
        let served = [LLMS_TXT, SITEMAP, AGENTS_MD].map(|probe| self.answers.served(probe).ok());
        let strays = served.into_iter().flatten().filter(|it| !it.is_labelled_html());
        let mut types: Vec<_> =
            strays.filter(is_stray).filter_map(|it| it.media_type.as_deref()).collect();
        types.sort_unstable();
        types.dedup();
        types
    }

    fn repeats_success(&self, answer: &Answer) -> bool {
        let others = [LLMS_TXT, SITEMAP, AGENTS_MD].into_iter().filter(|id| *id != answer.probe);
        others.filter_map(|id| self.answers.served(id).ok()).any(|other| other.is_like(answer))
    }

    fn head(&self, probe: &str, strays: &[&str]) -> Seen<()> {
        let answer = self.answers.served(probe)?;
        let length =
            |answer: &Answer| answer.response.headers.first("content-length").map(String::from);
        let all_alike = [LLMS_FULL_TXT, OPENAPI_JSON, OPENAPI_YAML].iter().all(|other| {
            self.answers.served(other).is_ok_and(|other| {
                other.media_type == answer.media_type && length(other) == length(answer)
            })
        });
        let predicate = match answer.media_type.as_deref() {
            _ if answer.is_elsewhere() => ELSEWHERE,
            _ if answer.is_labelled_html() => A_PAGE,
            None => "is answered without a media type",
            // Strays of several types are labelled by their extension, so no type proves a file.
            Some(label) if all_alike || strays.len() > 1 || strays.contains(&label) => CATCH_ALL,
            Some(_) => return Ok(()),
        };
        Err(Lack::missing(probe, predicate))
    }

    fn home(&self) -> Seen<Markup> {
        // Without the page there is no markup to judge; A3 counts that once.
        let answer = self.answers.served(HOME_HTML).map_err(|lack| {
            let (Lack::Missing(why) | Lack::Unknown(why)) = lack;
            Lack::Unknown(why)
        })?;
        if !answer.is_html() && !answer.is_labelled_html() {
            return Err(Lack::missing(HOME_HTML, "is not HTML"));
        }
        Ok(Markup::read(answer, self.domain(), self.codebook))
    }

    fn wall(&self, home: &Markup) -> Option<String> {
        let scripts = home.text.is_empty().then_some(&home.scripts);
        home.signals.title.iter().chain(scripts).find_map(|text| {
            let mut signs = self.codebook.scan.walls.iter();
            let found = signs.find_map(|sign| sign.regex().find(text.as_bytes()))?;
            Some(String::from_utf8_lossy(found.as_bytes()).into_owned())
        })
    }

    fn docs(&self) -> Seen<Markup> {
        let failure = self.answers.failure(DOCS_ROBOTS_TXT);
        if failure.is_some_and(|failure| failure.class == FailureClass::DnsError) {
            return Err(Lack::missing(DOCS, "does not resolve"));
        }
        let answer = self.answers.served(DOCS)?;
        let is_home =
            self.answers.get(HOME_HTML).is_some_and(|it| it.final_url == answer.final_url);
        if is_home || self.repeats(answer, &[HOME_HTML, LLMS_TXT, SITEMAP, AGENTS_MD]) {
            return Err(Lack::missing(DOCS, "only repeats a page of the main site"));
        }
        if answer.body.bytes.trim_ascii().is_empty() {
            return Err(Lack::missing(DOCS, "serves an empty page"));
        }
        Ok(Markup::read(answer, self.domain(), self.codebook))
    }
}
