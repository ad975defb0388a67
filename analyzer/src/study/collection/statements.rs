//! Everything that a site says about the use of its content, wherever it says it, in one form.

use std::borrow::Cow;

use serde::Serialize;
use wmrw_shared::model::probe_id::{HOME_MARKDOWN, RSL_LICENSE, TDMREP};

use crate::read::robots::{
    ContentSignal, ContentUsage, Placed, Preference, RobotsAnalysis, SignalKey, UsageCategory,
};
use crate::read::validators::{Checks, RslChecks, TdmrepChecks};
use crate::study::record::{Answer, HeaderSignals, LinkFlags, RobotsFlags, SiteRecord};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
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

/// One key and its value.
#[derive(Clone, Debug)]
pub(crate) struct Statement<'a> {
    pub signal: Signal,
    pub source: Source,
    /// `None` for a line with no key that we know; the value is then the whole line.
    pub key: Option<Cow<'a, str>>,
    pub value: Cow<'a, str>,
    pub path: Option<&'a str>,
    /// The crawlers that it addresses; empty for all.
    pub agents: &'a [String],
    pub by_intermediary: bool,
    /// Whether it allows AI training, if it says so for all crawlers and no particular path.
    pub allows_training: Option<bool>,
}

impl Signal {
    pub(crate) fn label(self) -> &'static str {
        match self {
            Self::ContentSignal => "Content-Signal",
            Self::ContentUsage => "Content-Usage",
            Self::Rsl => "RSL",
            Self::Tdmrep => "TDMRep",
            Self::Noai => "noai",
            Self::AiTrainingLegacy => "(Dis)AllowAITraining",
        }
    }
}

impl Source {
    pub(crate) fn label(self) -> &'static str {
        match self {
            Self::RobotsTxt => "robots.txt",
            Self::Header => "a header",
            Self::MarkdownHeader => "a header on Markdown",
            Self::Html => "the HTML",
            Self::File => "its own file",
        }
    }
}

/// The statements in an obtained robots.txt, the home page, and valid TDMRep and RSL files.
pub(crate) fn of(record: &SiteRecord) -> Vec<Statement<'_>> {
    let mut all = Statements { list: Vec::new(), source: Source::RobotsTxt };
    if let Some(robots) = record.obtained_robots() {
        all.robots_txt(robots);
    }
    if let Some(signals) = record.obtained_home().and_then(|home| home.header_signals.as_deref()) {
        all.source = Source::Header;
        all.headers(signals);
    }
    if let Some(signals) = markdown_home(record).and_then(|home| home.header_signals.as_deref()) {
        all.source = Source::MarkdownHeader;
        signals.content_signal.iter().for_each(|signal| all.content_signal(signal));
        signals.content_usage.iter().for_each(|usage| all.content_usage(usage));
    }
    if let Some(signals) = record.home_signals() {
        all.source = Source::Html;
        all.page(&signals.robots, &signals.link_flags, signals.tdm.reservation);
        if !signals.rsl_inline_scripts.is_empty() {
            all.push(Signal::Rsl, "inline", "true", None);
        }
    }
    all.source = Source::File;
    if let Some(checks) = valid_file(record, TDMREP) {
        match checks.own::<TdmrepChecks>().root_reservation {
            Some(reservation) => all.reservation(reservation),
            None => all.push(Signal::Tdmrep, "tdm-reservation", "other paths only", None),
        }
    }
    if let Some(checks) = valid_file(record, RSL_LICENSE) {
        all.licence(&checks.own());
    }
    all.list
}

/// The home page as Markdown, if the site serves it so.
fn markdown_home(record: &SiteRecord) -> Option<&Answer> {
    record.observed(HOME_MARKDOWN).filter(|answer| answer.validation.present == Some(true))
}

fn valid_file<'a>(record: &'a SiteRecord, probe: &str) -> Option<&'a Checks> {
    let validation = &record.observed(probe)?.validation;
    (validation.valid == Some(true)).then_some(&validation.checks)
}

struct Statements<'a> {
    list: Vec<Statement<'a>>,
    /// Where the next ones are from.
    source: Source,
}

impl<'a> Statements<'a> {
    fn push(
        &mut self,
        signal: Signal,
        key: impl Into<Cow<'a, str>>,
        value: impl Into<Cow<'a, str>>,
        allows_training: Option<bool>,
    ) {
        let key = Some(key.into()).filter(|key| !key.is_empty());
        let (source, value) = (self.source, value.into());
        self.list.push(Statement {
            signal,
            source,
            key,
            value,
            path: None,
            agents: &[],
            by_intermediary: false,
            allows_training,
        });
    }

    fn robots_txt(&mut self, robots: &'a RobotsAnalysis) {
        for line in &robots.content_signals {
            self.line(line, line.value.path.as_deref(), Self::content_signal);
        }
        for line in &robots.content_usage {
            self.line(line, line.value.path.as_deref(), Self::content_usage);
        }
        for line in &robots.licenses {
            self.line(line, None, |all, pointer| {
                all.push(Signal::Rsl, "license", pointer.url.as_str(), None)
            });
        }
        // As with Disallow, an empty pattern says nothing.
        for line in robots.ai_training_legacy.iter().filter(|line| !line.value.path.is_empty()) {
            self.line(line, Some(&line.value.path), |all, rule| all.legacy(rule.allow));
        }
    }

    /// Reads a line of robots.txt, and gives its statements the line's scope.
    fn line<T>(
        &mut self,
        line: &'a Placed<T>,
        path: Option<&'a str>,
        read: impl FnOnce(&mut Self, &'a T),
    ) {
        let first = self.list.len();
        read(self, &line.value);
        let for_all = line.star || line.agent_count == 0;
        for statement in &mut self.list[first..] {
            statement.path = path;
            statement.agents = if for_all { &[] } else { &line.agents };
            statement.by_intermediary = line.in_managed_block;
            statement
                .allows_training
                .take_if(|_| !for_all || !matches!(path, None | Some("/" | "/*" | "*")));
        }
    }

    fn content_signal(&mut self, line: &'a ContentSignal) {
        for (key, value) in &line.signals {
            let allows = (*key == SignalKey::AiTrain && matches!(value.as_str(), "yes" | "no"))
                .then(|| value == "yes");
            self.push(Signal::ContentSignal, key.to_string(), value.as_str(), allows);
        }
        if line.signals.is_empty() {
            self.push(Signal::ContentSignal, "", line.raw.as_str(), None);
        }
    }

    fn content_usage(&mut self, line: &'a ContentUsage) {
        for (category, preference) in &line.preferences {
            let allows =
                (*category == UsageCategory::TrainAi).then_some(*preference == Preference::Allowed);
            self.push(Signal::ContentUsage, category.to_string(), preference.to_string(), allows);
        }
        if line.preferences.is_empty() {
            self.push(Signal::ContentUsage, "", line.raw.as_str(), None);
        }
    }

    fn headers(&mut self, signals: &'a HeaderSignals) {
        signals.content_signal.iter().for_each(|signal| self.content_signal(signal));
        signals.content_usage.iter().for_each(|usage| self.content_usage(usage));
        self.page(&signals.robots, &signals.link_flags, signals.tdm.reservation);
    }

    /// What headers and markup can both say.
    fn page(&mut self, robots: &RobotsFlags, links: &LinkFlags, reservation: Option<u8>) {
        if robots.noai {
            self.push(Signal::Noai, "noai", "true", Some(false));
        }
        if robots.noimageai {
            self.push(Signal::Noai, "noimageai", "true", None);
        }
        for (stated, allow) in
            [(robots.disallow_ai_training, false), (robots.allow_ai_training, true)]
        {
            if stated {
                self.legacy(allow);
            }
        }
        if links.rsl_license {
            self.push(Signal::Rsl, "link", "true", None);
        }
        if let Some(reservation) = reservation {
            self.reservation(reservation);
        }
    }

    fn legacy(&mut self, allow: bool) {
        self.push(
            Signal::AiTrainingLegacy,
            if allow { "AllowAITraining" } else { "DisallowAITraining" },
            "true",
            Some(allow),
        );
    }

    fn reservation(&mut self, reservation: u8) {
        self.push(
            Signal::Tdmrep,
            "tdm-reservation",
            reservation.to_string(),
            Some(reservation == 0),
        );
    }

    fn licence(&mut self, checks: &RslChecks) {
        let covers_training =
            |usage: &String| matches!(usage.as_str(), "all" | "ai-all" | "ai-train");
        let (permitted, prohibited) = (&checks.permits.usage, &checks.prohibits.usage);
        let payments = &checks.payment_types;
        // The record joins the terms of all contents, so only a single one can speak for the site.
        let site_wide = checks.contents == 1;
        // Training for a fee or for some users is neither a yes nor a no.
        let unconditional = !checks.has_server
            && payments.iter().all(|payment| matches!(payment.as_str(), "free" | "attribution"))
            && [&checks.permits, &checks.prohibits]
                .into_iter()
                .all(|terms| terms.user.is_empty() && terms.geo.is_empty())
            && !prohibited.iter().any(covers_training);
        self.push(Signal::Rsl, "contents", checks.contents.to_string(), None);
        for usage in permitted {
            self.push(
                Signal::Rsl,
                "permits",
                usage.clone(),
                (site_wide && unconditional && covers_training(usage)).then_some(true),
            );
        }
        for usage in prohibited {
            self.push(
                Signal::Rsl,
                "prohibits",
                usage.clone(),
                (site_wide && covers_training(usage)).then_some(false),
            );
        }
        for payment in payments {
            self.push(Signal::Rsl, "payment", payment.clone(), None);
        }
    }
}

/// Whether one statement says yes to training and another no; `None` if none says either.
pub(crate) fn contradict(statements: &[Statement]) -> Option<bool> {
    let says =
        |answer| statements.iter().any(|statement| statement.allows_training == Some(answer));
    (says(true) || says(false)).then(|| says(true) && says(false))
}
