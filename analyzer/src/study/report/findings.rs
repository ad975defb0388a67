//! The main results in plain sentences. One with nothing to rest on is left out.

use wmrw_shared::base::text::{counted, thousands};
use wmrw_shared::codebook::{Codebook, Purpose, Token};
use wmrw_shared::model::probe_id::{CONTROL_ROOT, LLMS_TXT};

use crate::page::wording::{about, listed};
use crate::read::robots::Variant;
use crate::study::facts::{Rule, Signal, Source};
use crate::study::figures::{
    Crawlers, Denominator, Estimate, Figures, Measure, Outcome, Refused, Saying, baseline,
};
use crate::study::finding::{Finding, firm, quoted};

pub(super) struct Findings<'a> {
    pub figures: &'a Figures<'a>,
    pub codebook: &'a Codebook,
    /// The AI tokens, from the highest rate.
    pub most_blocked: &'a [&'a Token],
    pub is_imported: bool,
}

impl Findings<'_> {
    /// Those with too little evidence come last.
    pub(super) fn all(&self, by_group: impl Iterator<Item = Finding>) -> Vec<Finding> {
        let [llms_txt, unmarked] = self.llms_txt();
        let parked = Some(Measure::Parked(None)).filter(|it| self.figures.tally.count(it) > 0);
        let parked = parked.and_then(|it| self.of(&it, "are parked or for sale"));
        let others = [
            self.refusals(),
            llms_txt,
            unmarked,
            parked.map(|it| {
                it.and(
                    "They count as sites in every figure that does not say otherwise.".to_owned(),
                )
            }),
            self.content_signal(),
            self.of(&Measure::Contradicts, "say yes in one place and no in another"),
            Some(self.reach()),
        ];
        let first = [self.training(), self.leading_token()].into_iter().flatten();
        let mut all = Vec::from_iter(first.chain(by_group).chain(others.into_iter().flatten()));
        all.sort_by_key(|finding| !finding.is_firm);
        all
    }

    fn rate(&self, measure: &Measure) -> Estimate {
        self.figures.overall(measure).overall
    }

    fn quote(&self, measure: &Measure) -> String {
        quoted(&self.rate(measure))
    }

    fn of(&self, measure: &Measure, does: &str) -> Option<Finding> {
        let base = measure.denominator().wording()[1].replace("that file", "llms.txt");
        Finding::of_rate("", &self.rate(measure), &base, does)
    }

    fn training(&self) -> Option<Finding> {
        self.most_blocked.iter().find(|token| token.purpose == Purpose::AiTraining)?;
        let crawlers = Crawlers::Purpose(Purpose::AiTraining);
        let blocks = crawlers.treated(Rule::Explicit);
        let own = Measure::Treats(crawlers.clone(), Variant::WithoutIntermediary, Rule::Explicit);
        let either = self.rate(&Measure::TreatsEither(crawlers.clone(), Rule::Explicit));
        let readings = [
            Some(format!(
                "{} with the sites that block every crawler through *",
                self.quote(&crawlers.treated(Rule::Effective))
            )),
            Some(format!("{} without the rules that a CDN or host added", self.quote(&own))),
            (either.of > self.rate(&blocks).of)
                .then(|| format!("{} with the files that only the browser got", quoted(&either))),
        ];
        let readings = listed(&Vec::from_iter(readings.into_iter().flatten()));
        Some(
            self.of(&blocks, "block at least one AI training crawler by name")?
                .and(format!("It is {readings}.")),
        )
    }

    /// It is called the most blocked only if its interval lies above every other's.
    fn leading_token(&self) -> Option<Finding> {
        let rate = |token| self.rate(&Crawlers::of(token).treated(Rule::Explicit));
        let (&first, others) = self.most_blocked.split_first()?;
        let (name, own) = (&first.token, Some(rate(first)).filter(|it| it.count > 0)?);
        let rivals = others.iter().filter(|token| rate(token).high >= own.low);
        let rivals = Vec::from_iter(rivals.map(|token| &token.token));
        let base = Denominator::RobotsObtained.wording()[1];
        let finding = match rivals.is_empty() && firm(&own).is_some() {
            true => Finding::of_rate(
                &format!("{name} is the most blocked AI crawler: "),
                &own,
                base,
                "block it by name",
            ),
            false => Finding::of_rate("", &own, base, &format!("block {name} by name")),
        };
        let search =
            baseline(self.codebook).map(|it| format!("{} for {}", quoted(&rate(it)), it.token));
        let finding = finding?.and(about("For comparison, it is", &Vec::from_iter(search), "."));
        Some(finding.and(about(
            "It is not clearly the most blocked: its interval overlaps with that of",
            &rivals,
            ".",
        )))
    }

    fn refusals(&self) -> Option<Finding> {
        let does = "refused the file to our crawler, but not to a browser's User-Agent";
        let [both, browser] =
            [Refused::Both, Refused::BrowserOnly].map(|it| self.quote(&Measure::Refused(it)));
        let unchecked = self.figures.tally.count(&Measure::Unchecked(Refused::ResearchOnly));
        let finding = self.of(&Measure::Refused(Refused::ResearchOnly), does)?;
        Some(
            finding
                .and(format!("Both were refused by {both}, and only the browser by {browser}."))
                .and((unchecked > 0).then(|| {
                    format!(
                        "For {} the refusal rests on an unchecked signature.",
                        counted(unchecked, "site")
                    )
                })),
        )
    }

    /// An archive has an llms.txt mostly where there is one.
    fn llms_txt(&self) -> [Option<Finding>; 2] {
        if self.is_imported {
            return [None, None];
        }
        let of = |id: &str, outcome| Measure::Probe(id.to_owned(), outcome);
        let (valid, unmarked) =
            (of(LLMS_TXT, Outcome::Valid), Measure::Unmarked(LLMS_TXT.to_owned(), Outcome::Valid));
        let catch_all =
            Some(self.rate(&of(CONTROL_ROOT, Outcome::Answered200))).filter(|it| it.of > 0);
        let all = self.of(&valid, "have a valid one").map(|it| {
            it.and(format!(
                "Counting every 200 would give {}.",
                self.quote(&of(LLMS_TXT, Outcome::Answered200))
            ))
            .and(
                catch_all
                    .map(|it| format!("A path that we made up got a 200 from {}.", quoted(&it))),
            )
        });
        let own = self.of(&unmarked, "have a valid one with no mark of a platform or plugin");
        let own = own.filter(|_| self.rate(&unmarked).count < self.rate(&valid).count);
        [all, own.map(|it| it.and("Generators that leave no mark are still in it.".to_owned()))]
    }

    fn content_signal(&self) -> Option<Finding> {
        let states = |saying| Measure::States(Signal::ContentSignal, Source::RobotsTxt, saying);
        let own = self.quote(&states(Saying::OwnWords));
        let finding = self.of(&states(Saying::Anything), "have a Content-Signal line in it")?;
        Some(finding.and(format!("It is {own} without the lines that a CDN or host added.")))
    }

    fn reach(&self) -> Finding {
        let [obtained, sampled] = [Measure::In(Denominator::RobotsObtained), Measure::Sampled]
            .map(|it| self.figures.tally.count(&it));
        Finding::new(
            &format!(
                "We obtained a robots.txt from {} of {}.",
                thousands(obtained),
                counted(sampled, "sampled site")
            ),
            "A site that did not answer, or that we did not ask, counts as unknown and not as a no.",
        )
    }
}
