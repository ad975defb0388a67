//! The main results in plain sentences. One with nothing to rest on is left out.

use serde::Serialize;
use wmrw_shared::base::text::{counted, thousands};
use wmrw_shared::codebook::Purpose;
use wmrw_shared::model::probe_id::{CONTROL_ROOT, LLMS_TXT};

use super::crawlers::{blocked_by_name, most_blocked_first};
use crate::page::percent;
use crate::read::robots::Variant;
use crate::study::facts::{Rule, Signal, Source};
use crate::study::figures::{
    Crawlers, Denominator, Figures, Group, Measure, Outcome, Refused, Saying,
};

/// A claim, and what qualifies it.
#[derive(Serialize)]
pub(crate) struct Finding {
    pub claim: String,
    pub detail: String,
}

pub(super) fn of(figures: &Figures, groups: &[Group]) -> Vec<Finding> {
    let it = Findings { figures, groups };
    let contradictions =
        it.finding(&Measure::Contradicts, "say yes in one place and no in another", String::new());
    let all = [it.blocking(), it.most_blocked(), it.refusals(), it.llms_txt(), it.content_signal()];
    all.into_iter().chain([contradictions]).flatten().chain([it.coverage()]).collect()
}

struct Findings<'a> {
    figures: &'a Figures<'a>,
    groups: &'a [Group<'a>],
}

impl Findings<'_> {
    /// "12.0%".
    fn share(&self, measure: &Measure) -> Option<String> {
        self.figures.overall(measure).overall.rate.map(percent)
    }

    /// "12.0% of sites that …" do this, with "95% interval 10.0% to 14.2%; 120 of 1,000 sites".
    fn finding(&self, measure: &Measure, do_this: &str, more: String) -> Option<Finding> {
        let (rate, [_, sites, _]) =
            (self.figures.overall(measure).overall, measure.denominator().wording());
        let interval = match (rate.low?, rate.high?) {
            (low, high) if low == high => "No sampling error".to_owned(),
            (low, high) => format!("95% interval {} to {}", percent(low), percent(high)),
        };
        let (count, of) = (thousands(rate.count), counted(rate.of, "site"));
        Some(Finding {
            claim: format!("{} of {sites} {do_this}.", percent(rate.rate?)),
            detail: format!("{interval}; {count} of {of} in the sample.{more}"),
        })
    }

    /// The crawlers of a purpose, if the codebook has any.
    fn purpose(&self, purpose: Purpose) -> Option<&Crawlers> {
        self.groups.iter().map(|group| &group.0).find(|it| **it == Crawlers::Purpose(purpose))
    }

    fn blocking(&self) -> Option<Finding> {
        let training = self.purpose(Purpose::AiTraining)?;
        let share = |variant, rule| self.share(&Measure::Treats(training.clone(), variant, rule));
        let more = format!(
            " It is {} with the sites that block every crawler through *, and {} without the rules that a CDN or host added.",
            share(Variant::Primary, Rule::Effective)?,
            share(Variant::WithoutIntermediary, Rule::Explicit)?
        );
        self.finding(
            &blocked_by_name(training),
            "block at least one AI training crawler by name",
            more,
        )
    }

    fn most_blocked(&self) -> Option<Finding> {
        let is_ai = |it: &Group| matches!(it.0, Crawlers::Token(_)) && it.1[0].purpose.is_ai();
        let ranked = most_blocked_first(self.figures, self.groups, is_ai);
        let rate = |group: &Group| self.figures.overall(&blocked_by_name(&group.0)).overall;
        let first = ranked.first().filter(|first| rate(first).count > 0)?;
        let tied = ranked.get(1).is_some_and(|second| rate(second).rate == rate(first).rate);
        let place = if tied {
            "one of the most blocked AI crawlers"
        } else {
            "the most blocked AI crawler"
        };
        let search = self.purpose(Purpose::Search).and_then(|it| self.share(&blocked_by_name(it)));
        let more =
            search.map(|it| format!(" For comparison, {it} block some search engine by name."));
        let found =
            self.finding(&blocked_by_name(&first.0), "block it by name", more.unwrap_or_default())?;
        Some(Finding {
            claim: format!("{} is {place}: {}", first.1[0].token, found.claim),
            ..found
        })
    }

    fn refusals(&self) -> Option<Finding> {
        let unchecked = match self.figures.tally.count(&Measure::Unchecked(Refused::ResearchOnly)) {
            0 => String::new(),
            sites => {
                format!(
                    " For {} the refusal rests on an unchecked signature.",
                    counted(sites, "site")
                )
            }
        };
        let both = self.share(&Measure::Refused(Refused::Both))?;
        let browser = self.share(&Measure::Refused(Refused::BrowserOnly))?;
        self.finding(
            &Measure::Refused(Refused::ResearchOnly),
            "refused the file to our crawler, but not to a browser's User-Agent",
            format!(" {both} refused both, and {browser} only the browser.{unchecked}"),
        )
    }

    fn llms_txt(&self) -> Option<Finding> {
        let answers_200 = |id: &str| self.share(&Measure::Probe(id.into(), Outcome::Answered200));
        let catch_all = answers_200(CONTROL_ROOT)
            .map_or_else(String::new, |it| format!("; {it} answer 200 for a path that we made up"));
        let more = format!(" Counting every 200 would give {}{catch_all}.", answers_200(LLMS_TXT)?);
        let valid = Measure::Probe(LLMS_TXT.into(), Outcome::Valid);
        let found = self.finding(&valid, "have a valid one", more)?;
        Some(Finding { claim: found.claim.replace("that file", "llms.txt"), ..found })
    }

    fn content_signal(&self) -> Option<Finding> {
        let states = |saying| Measure::States(Signal::ContentSignal, Source::RobotsTxt, saying);
        let own = self.share(&states(Saying::OwnWords))?;
        let more = format!(" It is {own} without the lines that a CDN or host added.");
        self.finding(&states(Saying::Anything), "have a Content-Signal line in it", more)
    }

    fn coverage(&self) -> Finding {
        let obtained =
            thousands(self.figures.tally.count(&Measure::In(Denominator::RobotsObtained)));
        let sampled = counted(self.figures.tally.count(&Measure::Sampled), "sampled site");
        Finding {
            claim: format!("We obtained a robots.txt from {obtained} of {sampled}."),
            detail: "A site that did not answer, or that we did not ask, counts as unknown and not as a no.".to_owned(),
        }
    }
}
