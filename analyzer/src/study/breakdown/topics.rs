//! The rates that stand for each section of a page when it is broken down.

use wmrw_shared::codebook::{Codebook, Token};
use wmrw_shared::model::probe_id::{CONTROL_ROOT, LLMS_TXT};

use crate::read::robots::Variant;
use crate::study::facts::{Rule, Signal};
use crate::study::figures::{
    Crawlers, Denominator, Measure, Outcome, Questions, READINGS, Refused, Saying, baseline,
};
use crate::study::labels;

const LEADING: usize = 5;

/// The rows of one table.
pub(in crate::study) struct Topic {
    pub section: &'static str,
    pub id: &'static str,
    pub caption: String,
    pub heading: &'static str,
    pub rows: Vec<(String, Measure)>,
}

/// Any AI crawler, the first of the `most_blocked` tokens, and the search crawlers.
pub(in crate::study) fn leading(questions: &Questions, most_blocked: &[&Token]) -> Vec<Crawlers> {
    let tokens = most_blocked.iter().copied().take(LEADING).chain(baseline(questions.codebook()));
    [Crawlers::AnyAi].into_iter().chain(tokens.map(Crawlers::of)).collect()
}

pub(in crate::study) fn topics(questions: &Questions, most_blocked: &[&Token]) -> Vec<Topic> {
    let of = |what: &str, base: Denominator| format!("{what}, of the {}", base.wording()[1]);
    let of_robots = |what| of(what, Denominator::RobotsObtained);
    let kind = |is: fn(&Crawlers) -> bool| {
        questions.groups().iter().map(|it| it.crawlers.clone()).filter(is)
    };
    let treated = |all: &[Crawlers], rule| {
        Vec::from_iter(all.iter().map(|it| (labels::crawlers(it).to_owned(), it.treated(rule))))
    };
    let mut main = leading(questions, most_blocked);
    main.extend(kind(|it| matches!(it, Crawlers::Purpose(_) | Crawlers::Added(_))));
    let tokens = Vec::from_iter(kind(|it| matches!(it, Crawlers::Token(_))));
    let operators = Vec::from_iter(kind(|it| matches!(it, Crawlers::Operator(_))));
    let topic = |section, id, caption, heading, rows| Topic { section, id, caption, heading, rows };
    vec![
        topic("funnel", "steps", of("Each step", Denominator::Processed), "Step", named([
            ("Connected", Measure::OriginFound),
            ("Answered at all", Measure::In(Denominator::Answered)),
            ("robots.txt obtained", Measure::In(Denominator::RobotsObtained)),
        ])),
        topic("crawlers", "blocked", of_robots("Blocked by name"), "Crawlers", treated(&main, Rule::Explicit)),
        topic("crawlers", "blocked-or-star", of_robots("Blocked by name or *"), "Crawlers", treated(&main, Rule::Effective)),
        topic("crawlers", "degrees", of_robots("The strictest rule for any AI crawler"), "Rule", named(labels::DEGREES.into_iter().zip(Crawlers::AnyAi.degrees()))),
        topic("tokens", "operators", of_robots("Operators that are blocked by name"), "Operator", treated(&operators, Rule::Explicit)),
        topic("tokens", "tokens", of_robots("Tokens that are blocked by name"), "Token", treated(&tokens, Rule::Explicit)),
        topic("readings", "readings", "Blocking any AI crawler by name, under each reading".to_owned(), "Reading", readings()),
        topic("pair", "refusals", of("Refusals", Denominator::PairAnswered), "Outcome", named([
            ("Only our crawler is refused", Measure::Refused(Refused::ResearchOnly)),
            ("Only the browser is refused", Measure::Refused(Refused::BrowserOnly)),
            ("Both are refused", Measure::Refused(Refused::Both)),
        ])),
        topic(
            "files",
            "files",
            "Files that are valid, or present where there is no strict rule, of the sites that answered for each".to_owned(),
            "File",
            [files(questions.codebook()), named([("200 for a made-up path", Measure::Probe(CONTROL_ROOT.to_owned(), Outcome::Answered200))])].concat(),
        ),
        topic("authors", "authors", "Who wrote the files, each of its own denominator".to_owned(), "Sites", named([
            ("Parked or for sale", Measure::Parked(None)),
            ("robots.txt has a mark", Measure::RobotsMarked(None)),
            ("robots.txt has an intermediary's block", Measure::WithIntermediary),
            ("llms.txt was generated", Measure::Generated(None)),
            ("Valid llms.txt without a mark", Measure::Unmarked(LLMS_TXT.to_owned(), Outcome::Valid)),
        ])),
        topic("signals", "signals", "Signals, of the sites where we could look".to_owned(), "Signal", [signals(), named([("Says both yes and no to training", Measure::Contradicts)])].concat()),
    ]
}

fn named(rows: impl IntoIterator<Item = (&'static str, Measure)>) -> Vec<(String, Measure)> {
    rows.into_iter().map(|(label, measure)| (label.to_owned(), measure)).collect()
}

fn readings() -> Vec<(String, Measure)> {
    let primary = [
        (labels::reading(Variant::Primary), Crawlers::AnyAi.treated(Rule::Explicit)),
        (labels::WITH_BROWSER, Measure::TreatsEither(Crawlers::AnyAi, Rule::Explicit)),
    ];
    let others = READINGS
        .map(|(it, _)| (labels::reading(it), Measure::Treats(Crawlers::AnyAi, it, Rule::Explicit)));
    named(primary.into_iter().chain(others))
}

/// A row for each file that is asked for.
pub(in crate::study) fn files(codebook: &Codebook) -> Vec<(String, Measure)> {
    let probes = codebook.probes.iter().filter(|it| it.is_for_a_file());
    probes.map(|probe| (probe.id.clone(), Measure::adopts(probe))).collect()
}

/// A row for each signal, in each place where it can be stated.
pub(in crate::study) fn signals() -> Vec<(String, Measure)> {
    let stated = |(signal, source)| {
        (labels::place(signal, source), Measure::States(signal, source, Saying::Anything))
    };
    Signal::places().map(stated).collect()
}
