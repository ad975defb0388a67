//! Everything that a site says about the use of its content, wherever it says it, in one form.

use serde::{Deserialize, Serialize};
use wmrw_shared::model::probe_id::{HOME_MARKDOWN, RSL_LICENSE, TDMREP};

use super::stance::{self, Scopes};
use crate::read::robots::{
    ContentSignal, ContentUsage, Placed, Preference, RobotsAnalysis, SignalKey, UsageCategory,
};
use crate::read::validators::{RslChecks, TdmrepChecks};
use crate::study::record::{Answer, HeaderSignals, LinkFlags, RobotsFlags, SiteRecord};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[expect(clippy::enum_variant_names, reason = "Content-Signal is a name of its own")]
pub(crate) enum Signal {
    ContentSignal,
    ContentUsage,
    Rsl,
    Tdmrep,
    Noai,
    AiTrainingLegacy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Source {
    RobotsTxt,
    /// A header of the HTML home page.
    Header,
    /// A header of the answer to `Accept: text/markdown`, where a CDN may add one unasked.
    MarkdownHeader,
    Html,
    /// `tdmrep.json`, or the licence that robots.txt links.
    File,
}

wmrw_shared::display_as_stored!(Signal, Source);

impl Signal {
    /// Each signal with each source in which it can stand.
    pub(crate) fn places() -> impl Iterator<Item = (Self, Source)> {
        use Source::{File, Header, Html, MarkdownHeader, RobotsTxt};
        const SOURCES: [(Signal, &[Source]); 6] = [
            (Signal::ContentSignal, &[RobotsTxt, Header, MarkdownHeader]),
            (Signal::ContentUsage, &[RobotsTxt, Header, MarkdownHeader]),
            (Signal::Rsl, &[RobotsTxt, Header, Html, File]),
            (Signal::Tdmrep, &[File, Header, Html]),
            (Signal::Noai, &[Header, Html]),
            (Signal::AiTrainingLegacy, &[RobotsTxt, Header, Html]),
        ];
        SOURCES.into_iter().flat_map(|(signal, all)| all.iter().map(move |&it| (signal, it)))
    }
}

/// One key and its value.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Statement {
    pub signal: Signal,
    pub source: Source,
    /// `None` for a line with no key that we know; the value is then the whole line.
    pub key: Option<String>,
    #[serde(skip)]
    pub value: String,
    #[serde(skip)]
    pub path: Option<String>,
    /// The crawlers that it addresses; empty for all.
    #[serde(skip)]
    pub agents: Vec<String>,
    pub by_intermediary: bool,
    /// Whether it allows AI training, if that [counts for the site](stance).
    pub allows_training: Option<bool>,
}

/// The statements in an obtained robots.txt, the home page, and valid TDMRep and RSL files.
pub(super) fn of<'a>(
    record: &SiteRecord,
    home: Option<&Answer>,
    observed: impl Fn(&str) -> Option<&'a Answer>,
) -> Vec<Statement> {
    let mut all = Statements { list: Vec::new(), source: Source::RobotsTxt };
    let robots = record.obtained_robots().map(|robots| (robots, Scopes::of(record, robots)));
    if let Some((robots, scopes)) = &robots {
        all.robots_txt(robots, scopes);
    }
    if let Some(headers) = home.and_then(|home| home.header_signals.as_deref()) {
        all.source = Source::Header;
        all.headers(headers);
        all.page(&headers.robots, &headers.link_flags, headers.tdm.reservation);
    }
    let markdown = observed(HOME_MARKDOWN).filter(|home| home.validation.present == Some(true));
    if let Some(headers) = markdown.and_then(|home| home.header_signals.as_deref()) {
        all.source = Source::MarkdownHeader;
        all.headers(headers);
    }
    if let Some(markup) = home.and_then(Answer::markup) {
        all.source = Source::Html;
        all.page(&markup.robots, &markup.link_flags, markup.tdm.reservation);
        if !markup.rsl_inline_scripts.is_empty() {
            all.push(Signal::Rsl, "inline", true, None);
        }
    }
    all.source = Source::File;
    let valid = |id| observed(id).map(|file| &file.validation).filter(|it| it.valid == Some(true));
    if let Some(file) = valid(TDMREP) {
        let root = file.checks.own::<TdmrepChecks>().root_reservation;
        let value = root.map_or("other paths only".to_owned(), |root| root.to_string());
        all.push(Signal::Tdmrep, "tdm-reservation", value, stance::of_tdmrep(record));
    }
    if let Some(file) = valid(RSL_LICENSE) {
        all.licence(
            &file.checks.own(),
            robots.and_then(|(_, scopes)| stance::of_licence(record, &scopes)),
        );
    }
    stance::apply_precedence(&mut all.list);
    all.list
}

struct Statements {
    list: Vec<Statement>,
    /// Where the next ones are from.
    source: Source,
}

impl Statements {
    fn push(&mut self, signal: Signal, key: &str, value: impl ToString, allows: Option<bool>) {
        self.list.push(Statement {
            signal,
            source: self.source,
            key: (!key.is_empty()).then(|| key.to_owned()),
            value: value.to_string(),
            path: None,
            agents: Vec::new(),
            by_intermediary: false,
            allows_training: allows,
        });
    }

    fn robots_txt(&mut self, robots: &RobotsAnalysis, scopes: &Scopes) {
        self.lines(&robots.content_signals, scopes, |it| it.path.clone(), Self::content_signal);
        self.lines(&robots.content_usage, scopes, |it| it.path.clone(), Self::content_usage);
        self.lines(
            &robots.licenses,
            scopes,
            |_| None,
            |all, link| {
                all.push(Signal::Rsl, "license", &link.url, None);
            },
        );
        // As with Disallow, an empty pattern says nothing.
        let legacy = robots.ai_training_legacy.iter().filter(|line| !line.value.path.is_empty());
        self.lines(legacy, scopes, |it| Some(it.path.clone()), |all, it| all.legacy(it.allow));
    }

    /// Reads the lines of one field of robots.txt, and gives each statement its line's scope.
    fn lines<'a, T: 'a>(
        &mut self,
        lines: impl IntoIterator<Item = &'a Placed<T>>,
        scopes: &Scopes,
        path: impl Fn(&T) -> Option<String>,
        read: impl Fn(&mut Self, &T),
    ) {
        let mut for_everyone = Vec::new();
        for line in lines {
            let first = self.list.len();
            read(self, &line.value);
            for (at, statement) in self.list.iter_mut().enumerate().skip(first) {
                statement.path = path(&line.value);
                statement.agents = if line.star { Vec::new() } else { line.agents.clone() };
                statement.by_intermediary = line.in_managed_block;
                match scopes.binds_everyone(statement.signal, line) {
                    true => for_everyone.push(at),
                    false => statement.allows_training = None,
                }
            }
        }
        stance::apply_paths(&mut self.list, &for_everyone);
    }

    fn content_signal(&mut self, line: &ContentSignal) {
        for (key, value) in &line.signals {
            let allows = (*key == SignalKey::AiTrain && matches!(value.as_str(), "yes" | "no"))
                .then(|| value == "yes");
            self.push(Signal::ContentSignal, &key.to_string(), value, allows);
        }
        if line.signals.is_empty() {
            self.push(Signal::ContentSignal, "", &line.raw, None);
        }
    }

    fn content_usage(&mut self, line: &ContentUsage) {
        for (category, preference) in &line.preferences {
            let allows =
                (*category == UsageCategory::TrainAi).then_some(*preference == Preference::Allowed);
            self.push(Signal::ContentUsage, &category.to_string(), preference, allows);
        }
        if line.preferences.is_empty() {
            self.push(Signal::ContentUsage, "", &line.raw, None);
        }
    }

    fn headers(&mut self, headers: &HeaderSignals) {
        let first = self.list.len();
        headers.content_signal.iter().for_each(|signal| self.content_signal(signal));
        let stated = Vec::from_iter(first..self.list.len());
        stance::keep_last_signal(&mut self.list, &stated);
        headers.content_usage.iter().for_each(|usage| self.content_usage(usage));
    }

    /// What headers and markup can both say.
    fn page(&mut self, robots: &RobotsFlags, links: &LinkFlags, reservation: Option<u8>) {
        if robots.noai {
            self.push(Signal::Noai, "noai", true, Some(false));
        }
        if robots.noimageai {
            self.push(Signal::Noai, "noimageai", true, None);
        }
        if robots.disallow_ai_training {
            self.legacy(false);
        }
        if robots.allow_ai_training {
            self.legacy(true);
        }
        if links.rsl_license {
            self.push(Signal::Rsl, "link", true, None);
        }
        if let Some(reservation) = reservation {
            self.push(Signal::Tdmrep, "tdm-reservation", reservation, Some(reservation == 0));
        }
    }

    fn legacy(&mut self, allow: bool) {
        let key = if allow { "AllowAITraining" } else { "DisallowAITraining" };
        self.push(Signal::AiTrainingLegacy, key, true, Some(allow));
    }

    /// The checks join the terms of all contents, so the sum of them is a statement of its own.
    fn licence(&mut self, checks: &RslChecks, allows: Option<bool>) {
        self.push(Signal::Rsl, "contents", checks.contents, None);
        for (key, values) in [
            ("permits", &checks.permits.usage),
            ("prohibits", &checks.prohibits.usage),
            ("payment", &checks.payment_types),
        ] {
            values.iter().for_each(|value| self.push(Signal::Rsl, key, value, None));
        }
        if let Some(yes) = allows {
            self.push(Signal::Rsl, "ai-train", if yes { "yes" } else { "no" }, allows);
        }
    }
}
