//! The main results in plain sentences. One with nothing to rest on is left out.

use serde::Serialize;
use wmrw_shared::base::text::{counted, thousands};
use wmrw_shared::codebook::Purpose;
use wmrw_shared::model::probe_id::LLMS_TXT;

use super::Report;
use super::crawlers::Group;
use super::rate::Rate;
use crate::page::percent;
use crate::study::collection::statements::{Signal, Source};

/// A claim, and what qualifies it.
#[derive(Serialize)]
pub(crate) struct Finding {
    pub claim: String,
    pub detail: String,
}

pub(super) fn of(report: &Report) -> Vec<Finding> {
    [blocking, most_blocked, refusals, llms_txt, content_signal, contradictions, coverage]
        .into_iter()
        .filter_map(|finding: fn(&Report) -> Option<(String, String)>| finding(report))
        .map(|(claim, detail)| Finding { claim, detail })
        .collect()
}

/// "12.0%".
fn share(rate: &Rate) -> Option<String> {
    rate.overall.rate.map(percent)
}

/// "12.0% of sites that …".
fn share_of(rate: &Rate) -> Option<String> {
    Some(format!("{} of {}", share(rate)?, rate.denominator.wording().0))
}

/// "95% interval 10.0% to 14.2%; 120 of 1,000 sites".
fn basis(rate: &Rate) -> Option<String> {
    let (low, high) = (rate.overall.low?, rate.overall.high?);
    let interval = if low == high {
        "No sampling error".to_owned()
    } else {
        format!("95% interval {} to {}", percent(low), percent(high))
    };
    Some(format!(
        "{interval}; {} of {} in the sample.",
        thousands(rate.overall.count),
        counted(rate.overall.of, "site")
    ))
}

fn purpose<'a>(report: &'a Report, purpose: Purpose) -> Option<&'a Group> {
    report.crawlers.purposes.iter().find(|group| group.purpose == Some(purpose))
}

fn blocking(report: &Report) -> Option<(String, String)> {
    let training = purpose(report, Purpose::AiTraining)?;
    Some((
        format!(
            "{} block at least one AI training crawler by name.",
            share_of(&training.explicit)?
        ),
        format!(
            "{} It is {} with the sites that block every crawler through *, and {} without the rules that a CDN or host added.",
            basis(&training.explicit)?,
            share(&training.effective)?,
            share(&training.without_intermediary.explicit.rate)?
        ),
    ))
}

fn most_blocked(report: &Report) -> Option<(String, String)> {
    let mut ai =
        report.crawlers.tokens.iter().filter(|group| group.purpose.is_some_and(Purpose::is_ai));
    let first = ai.next().filter(|group| group.explicit.overall.count > 0)?;
    let tied =
        ai.next().is_some_and(|second| second.explicit.overall.rate == first.explicit.overall.rate);
    let place =
        if tied { "one of the most blocked AI crawlers" } else { "the most blocked AI crawler" };
    let search = purpose(report, Purpose::Search).and_then(|search| share(&search.explicit));
    let baseline = search
        .map(|search| format!(" For comparison, {search} block some search engine by name."))
        .unwrap_or_default();
    Some((
        format!("{} is {place}: {} block it by name.", first.name, share_of(&first.explicit)?),
        basis(&first.explicit)? + &baseline,
    ))
}

fn refusals(report: &Report) -> Option<(String, String)> {
    let pair = &report.pair;
    let unchecked = match pair.research_only.on_unchecked_signatures {
        0 => String::new(),
        sites => {
            format!(" For {} the refusal rests on an unchecked signature.", counted(sites, "site"))
        }
    };
    Some((
        format!(
            "{} refused the file to our crawler, but not to a browser's User-Agent.",
            share_of(&pair.research_only.rate)?
        ),
        format!(
            "{} {} refused both, and {} only the browser.{unchecked}",
            basis(&pair.research_only.rate)?,
            share(&pair.both.rate)?,
            share(&pair.browser_only.rate)?
        ),
    ))
}

fn llms_txt(report: &Report) -> Option<(String, String)> {
    let file = report.files.probes.iter().find(|file| file.id == LLMS_TXT)?;
    let valid = file.valid.as_ref()?;
    let catch_all = share(&report.files.catch_all)
        .map(|share| format!("; {share} answer 200 for a path that we made up"))
        .unwrap_or_default();
    Some((
        format!("{} of sites that answered for llms.txt have a valid one.", share(valid)?),
        format!(
            "{} Counting every 200 would give {}{catch_all}.",
            basis(valid)?,
            share(&file.answered_200)?
        ),
    ))
}

fn content_signal(report: &Report) -> Option<(String, String)> {
    let place =
        report.signals.places.iter().find(|place| {
            (place.signal, place.source) == (Signal::ContentSignal, Source::RobotsTxt)
        })?;
    Some((
        format!("{} have a Content-Signal line in it.", share_of(&place.stated)?),
        format!(
            "{} It is {} without the lines that a CDN or host added.",
            basis(&place.stated)?,
            share(&place.without_intermediary)?
        ),
    ))
}

fn contradictions(report: &Report) -> Option<(String, String)> {
    let rate = &report.signals.contradicting;
    Some((format!("{} say yes in one place and no in another.", share_of(rate)?), basis(rate)?))
}

fn coverage(report: &Report) -> Option<(String, String)> {
    let (sampled, obtained) = (report.funnel.first()?, report.funnel.last()?);
    Some((
        format!(
            "We obtained a robots.txt from {} of {}.",
            thousands(obtained.sites),
            counted(sampled.sites, "sampled site")
        ),
        "A site that did not answer, or that we did not ask, counts as unknown and not as a no."
            .to_owned(),
    ))
}
