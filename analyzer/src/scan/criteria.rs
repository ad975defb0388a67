//! What a site earns for each criterion of the codebook, and why.

use wmrw_shared::codebook::{Criterion, CriterionId as Id, HintPlace};
use wmrw_shared::model::probe_id::{
    AGENTS_MD, DOCS, HOME_HTML, LLMS_FULL_TXT, LLMS_TXT, OPENAPI_JSON, ROBOTS_TXT, SITEMAP,
};
use wmrw_shared::model::visit::{FailureClass, RuleSource};
use wmrw_shared::robots::sitemaps;

use super::cause::Cause;
use super::files::{Files, Guide};
use super::home_criteria::{head, heading, json_ld, landmarks, words};
use super::mark::{Mark, any_of, lists, part};
use super::markup::Markup;
use super::observed::{Found, NoFile};
use super::way_home::HostRules;
use crate::read::observation::Observation;
use crate::read::robots::{SavedRobots, Variant};

/// How much of a line is quoted on each side of a hint.
const CONTEXT_BYTES: usize = 60;

impl Files<'_> {
    pub(super) fn judge(&self, criterion: &Criterion) -> Mark {
        let hinted = |probe, none: &str| self.hinted(criterion, Mark::new(0.0, probe, none));
        match criterion.id {
            Id::SearchAgents | Id::HybridAgents | Id::TrainingAgents => self.agents(criterion),
            Id::NoWall | Id::Availability => self.reception(criterion),
            Id::LlmsTxt => Mark::of(LLMS_TXT, &self.llms_txt, |it| llms_txt(it, criterion)),
            Id::LlmsFullTxt => self.llms_full_txt(),
            Id::LlmsMention => self.llms_mention(criterion),
            Id::JsonLd | Id::JsonLdType | Id::JsonLdParses => self.page(criterion, json_ld),
            Id::Landmarks => self.page(criterion, landmarks),
            Id::Heading => self.page(criterion, heading),
            Id::Language | Id::Title | Id::Description => self.page(criterion, head),
            Id::Text | Id::Substance => self.page(criterion, words),
            Id::Date => hinted(HOME_HTML, "The home page has no date."),
            Id::Sitemap => {
                Mark::of(SITEMAP, &self.sitemap, |_| Mark::said(1.0, SITEMAP, "is there and valid"))
            }
            Id::SitemapDeclared => self.sitemap_declared(),
            Id::SitemapDomain => Mark::of(SITEMAP, &self.sitemap, |it| match &it.own_location {
                Some(url) => Mark::said(1.0, SITEMAP, "lists this site").quoting(url),
                None => Mark::said(0.0, SITEMAP, "lists no address on this domain"),
            }),
            Id::Api => {
                let none = "No link, documentation host or OpenAPI file shows an API.";
                let signs = [hinted(LLMS_TXT, none), self.docs_host(), self.openapi()];
                any_of(signs, Mark::new(0.0, LLMS_TXT, none))
            }
            Id::Docs => {
                let none = "The home page leads to no developer documentation.";
                let signs = [self.docs_host(), hinted(HOME_HTML, none)];
                any_of(signs, Mark::new(0.0, HOME_HTML, none))
            }
            Id::Openapi => self.openapi(),
            Id::AgentsMd => Mark::of(AGENTS_MD, &self.agents_md, |guide| {
                Mark::said(1.0, AGENTS_MD, "is there").quoting(first_line(&guide.text))
            }),
            Id::AgentPolicy => hinted(LLMS_TXT, "No valid llms.txt has a section for agents."),
            Id::Mcp => hinted(LLMS_TXT, "Nothing that the scan read links to an MCP server."),
            Id::Chat => hinted(HOME_HTML, "The home page's markup shows no chat."),
            Id::AiSearch => hinted(HOME_HTML, "The home page's markup shows no AI search."),
            Id::Console => hinted(HOME_HTML, "The home page links to no developer console."),
        }
    }

    /// Judged as a crawler reads it: no file, a page and a file without rules all allow everything.
    fn agents(&self, criterion: &Criterion) -> Mark {
        let (body, preface): (&[u8], _) = match &self.robots_txt {
            Ok(seen) if seen.is_html => (&seen.body.bytes, "/robots.txt is an HTML page. ".into()),
            Ok(seen) => (&seen.body.bytes, String::new()),
            Err(no_file) if no_file.is_known => (&[], format!("{} ", no_file.why)),
            Err(no_file) => return Mark::lacking(ROBOTS_TXT, no_file),
        };
        let way = match self.observations.way_home() {
            Ok(way) => way,
            Err(no_file) => return Mark::lacking(ROBOTS_TXT, &no_file),
        };
        let parse = |body| SavedRobots::parse(body, self.observations.codebook, Variant::Primary);
        let robots = parse(body);
        let way = Vec::from_iter(way.iter().map(|waypoint| {
            let own = waypoint.rules.as_ref().map(|HostRules { host, robots_txt }| {
                (format!("{host}, "), parse(robots_txt.map_or(&[], |seen| &seen.body.bytes)))
            });
            (&waypoint.path, own)
        }));
        let (mut blocked, mut allowed, mut lines, mut earned) = (vec![], vec![], vec![], 0.0);
        for token in &criterion.names {
            let later = way.iter().map(|(path, own)| match own {
                Some((place, robots)) => (&**place, robots.decide(token, path)),
                None => ("", robots.decide(token, path)),
            });
            let first = ("", robots.decide(token, "/"));
            let mut all = [first.clone()].into_iter().chain(later);
            let (place, decision) = all.find(|(_, it)| !it.allowed).unwrap_or(first);
            let (list, share) = match (decision.allowed, decision.source) {
                (false, _) => (&mut blocked, 0.0),
                (true, RuleSource::Named) => (&mut allowed, 1.0),
                (true, _) => (&mut allowed, part(criterion)),
            };
            list.push(token.as_str());
            earned += share;
            let quotes = decision.agent.into_iter().chain(decision.rule);
            lines.extend(quotes.map(|quote| (place, quote.line, quote.text)));
        }
        lines.sort();
        lines.dedup();
        let lines: Vec<_> =
            lines.iter().map(|(place, n, text)| format!("{place}line {n}: {text}")).collect();
        let finding = preface + &lists(&[("Blocked", &blocked), ("Allowed", &allowed)]);
        Mark::new(earned / criterion.names.len() as f64, ROBOTS_TXT, finding)
            .quoting(lines.join("\n"))
    }

    fn sitemap_declared(&self) -> Mark {
        let way = self.observations.way_home().unwrap_or_default();
        let others = way.iter().filter_map(|it| it.rules.as_ref()?.robots_txt).map(declared);
        any_of(others, Mark::of(ROBOTS_TXT, &self.robots_txt, |it| declared(it)))
    }

    /// How the home page was answered: A2 asks whether we were let in, A3 whether it works.
    fn reception(&self, criterion: &Criterion) -> Mark {
        let asks_for_html = criterion.id == Id::Availability;
        let no_file = match self.observations.home_page() {
            Ok(seen) => {
                let (share, how) = match (asks_for_html, seen.is_html) {
                    (false, _) => (1.0, "without a challenge"),
                    (true, true) => (1.0, "with HTML"),
                    (true, false) => (part(criterion), "with something other than an HTML page"),
                };
                let predicate = format!("answered {} {how}", seen.response.status);
                let cause = Some(Cause::NoHomePage);
                return Mark { cause, ..Mark::said(share, HOME_HTML, &predicate) };
            }
            Err(no_file) => no_file,
        };
        let share = match no_file.cause {
            Some(Cause::OtherSite) => Some(part(criterion)),
            // A wall hides whether the page behind it works.
            Some(Cause::Wall | Cause::Refused | Cause::CookieGate) => {
                (!asks_for_html).then_some(0.0)
            }
            Some(Cause::Failure(FailureClass::BlockedAddress)) => None,
            Some(Cause::Failure(_) | Cause::ServerError) => asks_for_html.then_some(0.0),
            Some(Cause::BrokenRedirect | Cause::NoHomePage) => Some(0.0),
            _ => None,
        };
        let sign = self.observations.wall(HOME_HTML).unwrap_or_default();
        Mark { share, ..Mark::lacking(HOME_HTML, &no_file).quoting(sign) }
    }

    fn llms_full_txt(&self) -> Mark {
        Mark::of(LLMS_FULL_TXT, &self.llms_full_txt, |()| by_head(LLMS_FULL_TXT))
    }

    fn openapi(&self) -> Mark {
        Mark::of(OPENAPI_JSON, &self.openapi, |probe| by_head(probe))
    }

    fn docs_host(&self) -> Mark {
        Mark::of(DOCS, &self.docs, |docs| {
            let title = docs.signals.title.as_deref().unwrap_or_default();
            Mark::said(1.0, DOCS, "serves a page of its own").quoting(title)
        })
    }

    /// A pointer to a file that is not there helps nobody.
    fn llms_mention(&self, criterion: &Criterion) -> Mark {
        let unmentioned = Mark::said(0.0, HOME_HTML, "does not mention llms.txt");
        let mention = self.hinted(criterion, unmentioned);
        let llms_txt = Mark::of(LLMS_TXT, &self.llms_txt, |_| by_head(LLMS_TXT));
        let no_file = Mark::new(0.0, LLMS_TXT, "There is no valid file to point to.");
        let file = any_of([llms_txt, self.llms_full_txt()], no_file);
        if file.is_met() || mention.share == Some(0.0) { mention } else { file }
    }

    fn page(&self, criterion: &Criterion, judge: fn(&Markup, &Criterion) -> Mark) -> Mark {
        Mark::of(HOME_HTML, &self.home, |markup| {
            let mark = judge(markup, criterion);
            let is_settled = match criterion.id {
                Id::Language | Id::Title | Id::Description => markup.has_body,
                Id::Heading => markup.h1_count > 0,
                _ => false,
            };
            match markup.is_cut && !mark.is_met() && !is_settled {
                true => Mark::lacking(HOME_HTML, &cut_short(HOME_HTML)),
                false => mark,
            }
        })
    }

    fn hinted(&self, criterion: &Criterion, otherwise: Mark) -> Mark {
        let hints = criterion.hints.iter();
        let searches = hints.flat_map(|hint| hint.places.iter().map(move |place| (hint, *place)));
        let marks = searches.map(|(hint, place)| {
            let (probe, name, text) = self.text_at(place);
            Mark::of(probe, &text, |text| match hint.matches.regex().find(text.as_bytes()) {
                Some(found) => Mark::new(1.0, probe, format!("Found in {name}.")).quoting(around(
                    text,
                    found.start(),
                    found.end(),
                )),
                None if self.observations.get(probe).is_some_and(|seen| seen.body.truncated) => {
                    Mark::lacking(probe, &cut_short(probe))
                }
                None => Mark::new(0.0, probe, ""),
            })
        });
        any_of(marks, otherwise)
    }

    fn text_at(&self, place: HintPlace) -> (&'static str, &'static str, Found<&str>) {
        let Files { llms_txt, agents_md, home, docs, .. } = self;
        let at_home = |name, text: fn(&Markup) -> &String| {
            (HOME_HTML, name, home.as_ref().map(|markup| text(markup).as_str()))
        };
        let (probe, name, text) = match place {
            HintPlace::LlmsTxt => (LLMS_TXT, "llms.txt", llms_txt.as_ref().map(|it| &*it.text)),
            HintPlace::LlmsLinks => {
                (LLMS_TXT, "a link of llms.txt", llms_txt.as_ref().map(|it| &*it.links))
            }
            HintPlace::AgentsMd => (AGENTS_MD, "agents.md", agents_md.as_ref().map(|it| &*it.text)),
            HintPlace::AgentsLinks => {
                (AGENTS_MD, "a link of agents.md", agents_md.as_ref().map(|it| &*it.links))
            }
            HintPlace::DocsLinks => {
                (DOCS, "a link of the documentation", docs.as_ref().map(|it| &*it.links))
            }
            HintPlace::DocsText => (DOCS, "the documentation", docs.as_ref().map(|it| &*it.text)),
            HintPlace::HomeText => at_home("the home page's text", |it| &it.text),
            HintPlace::HomeLinks => at_home("a link on the home page", |it| &it.links),
            HintPlace::HomeLabels => at_home("a label on the home page", |it| &it.labels),
            HintPlace::HomeScripts => at_home("a script of the home page", |it| &it.scripts),
            HintPlace::HomeElements => at_home("an element of the home page", |it| &it.elements),
            HintPlace::HomeMetadata => at_home("the home page's metadata", |it| &it.metadata),
        };
        (probe, name, text.map_err(NoFile::clone))
    }
}

fn cut_short(probe: &str) -> NoFile {
    let predicate = "is longer than a scan reads, and its start does not settle this";
    NoFile::unknown(probe, predicate, if probe == HOME_HTML { Cause::TooLong } else { Cause::Ours })
}

fn llms_txt(guide: &Guide, criterion: &Criterion) -> Mark {
    let mark = match guide.has_banner {
        false => Mark::said(1.0, LLMS_TXT, "is there and valid"),
        true => {
            let predicate = "is there, but something stands above its heading";
            Mark { cause: Some(Cause::Banner), ..Mark::said(part(criterion), LLMS_TXT, predicate) }
        }
    };
    mark.quoting(first_line(&guide.text))
}

fn by_head(probe: &'static str) -> Mark {
    let predicate = "answers a HEAD request as a file would. That is weak evidence: \
                     its content was not read";
    Mark { weak: true, ..Mark::said(1.0, probe, predicate) }
}

fn first_line(text: &str) -> &str {
    text.trim_start().lines().next().unwrap_or_default()
}

/// A match with some of its line.
fn around(text: &str, start: usize, end: usize) -> &str {
    let (start, end) = (text.floor_char_boundary(start), text.ceil_char_boundary(end));
    let end = start + text[start..end].trim_end().len();
    let before = &text[text.ceil_char_boundary(start.saturating_sub(CONTEXT_BYTES))..start];
    let after = &text[end..text.floor_char_boundary(end + CONTEXT_BYTES)];
    let before = before.rsplit('\n').next().unwrap_or_default();
    let after = after.split('\n').next().unwrap_or_default();
    text[start - before.len()..end + after.len()].trim()
}

fn declared(robots_txt: &Observation) -> Mark {
    match sitemaps(&robots_txt.body.bytes, &robots_txt.url).find(|sitemap| sitemap.is_full_url) {
        Some(sitemap) => Mark::said(1.0, ROBOTS_TXT, "names a sitemap")
            .quoting(String::from_utf8_lossy(sitemap.line)),
        None => Mark::said(0.0, ROBOTS_TXT, "names no sitemap by its full URL"),
    }
}
