//! Where a domain's documents went from one state to another.

use indexmap::IndexMap;
use wmrw_shared::codebook::Codebook;

use super::Ledger;
use super::difference::Difference;
use super::event::Signal;
use super::lines::changed_lines;
use super::timeline::{Check, Timelines};
use super::version::Version;

/// Two answers that differ. Nothing clear is known of the time between them.
#[derive(Clone, Copy)]
pub(super) struct Step<'a> {
    pub(super) kind: StepKind,
    pub(super) before: &'a Check,
    pub(super) after: &'a Check,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum StepKind {
    /// In the body or, for a licence that took another's place, in the address.
    Document,
    /// A licence is new. `before` is the robots.txt that did not link it.
    Link,
    /// A licence's host has come to keep us from it.
    Bar,
    /// In what a 402 asks.
    Price,
}

/// Every step of a domain, in no order.
pub(super) fn steps(timelines: &Timelines) -> Vec<Step<'_>> {
    let mut steps = licence_steps(timelines);
    for (document, checks) in timelines {
        let clear = checks.iter().filter(|it| it.is_clear());
        if document.signal == Signal::Rsl {
            let answered = checks.iter().filter(|it| it.is_clear() || it.is_barred());
            let bars = pairs(StepKind::Bar, answered);
            steps.extend(bars.filter(|it| it.before.is_clear() && it.after.is_barred()));
        } else {
            steps.extend(pairs(StepKind::Document, clear).filter(Step::has_another_body));
        }
        let priced = checks.iter().filter(tells_the_price);
        let first = priced.clone().next().filter(|it| it.payload.crawler_price.is_some());
        let earlier = first.and_then(|_| price_before(&checks[0], timelines));
        let differs = |it: &Step| it.before.payload.crawler_price != it.after.payload.crawler_price;
        steps.extend(pairs(StepKind::Price, earlier.into_iter().chain(priced)).filter(differs));
    }
    steps
}

/// Release 1.0.0 recorded neither the records' hash nor a price.
fn tells_the_price(check: &&Check) -> bool {
    check.is_clear()
        || (check.payload.http_status == Some(402) && check.payload.records_sha256.is_some())
}

/// For a licence that was first linked at `first`: the last price of one that had been dropped by
/// then, or else the last robots.txt without it.
fn price_before<'a>(first: &Check, timelines: &'a Timelines) -> Option<&'a Check> {
    let is_earlier = |check: &&Check| check.nth_visit < first.nth_visit;
    let of = |signal| timelines.iter().filter(move |(it, _)| it.signal == signal).map(|it| it.1);
    let dropped = of(Signal::Rsl).filter(|checks| checks.last().is_some_and(|it| is_earlier(&it)));
    let prices = dropped.filter_map(|checks| checks.iter().rfind(tells_the_price));
    let robots = || of(Signal::RobotsTxt).flatten().filter(is_earlier).rfind(|it| it.is_clear());
    prices
        .max_by_key(|it| it.nth_visit)
        .or_else(robots)
        .filter(|_| first.payload.signal == Signal::Rsl)
}

fn pairs<'a>(
    kind: StepKind,
    checks: impl Iterator<Item = &'a Check> + Clone,
) -> impl Iterator<Item = Step<'a>> {
    checks.clone().zip(checks.skip(1)).map(move |(before, after)| Step { kind, before, after })
}

/// A licence that robots.txt links.
struct Link<'a> {
    last_clear: Option<&'a Check>,
    /// The last robots.txt that did not, if there is one.
    absent_from: Option<&'a Check>,
}

/// Follows the links from visit to visit. A new one takes the place of one that was dropped.
fn licence_steps(timelines: &Timelines) -> Vec<Step<'_>> {
    let mut all = Vec::from_iter(timelines.values().flatten());
    all.sort_by_key(|check| (check.nth_visit, check.event.id));
    let mut links: IndexMap<&String, Link> = IndexMap::new();
    let (mut steps, mut dropped, mut last_robots) = (Vec::new(), Vec::new(), None::<&Check>);
    for visit in all.chunk_by(|a, b| a.nth_visit == b.nth_visit) {
        let of = |signal| visit.iter().copied().filter(move |it| it.payload.signal == signal);
        let Some(robots) = of(Signal::RobotsTxt).find(|it| it.is_clear()) else { continue };
        let linked = of(Signal::Rsl).filter_map(|it| Some((it.payload.url.as_ref()?, it)));
        let mut linked: IndexMap<_, _> = linked.collect();
        let gone = links.extract_if(.., |url, _| !linked.contains_key(url));
        let gone = gone.filter_map(|(_, link)| link.last_clear).filter(|it| it.body().is_some());
        dropped.splice(..0, gone);
        // One that is the same as a dropped one takes that, before another can.
        linked.sort_by_key(|_, check| twin(&dropped, check).is_none());
        let absent_from = last_robots.replace(robots).filter(|it| it.body() != robots.body());
        for (url, after) in linked {
            let link = links.entry(url).or_insert(Link { last_clear: None, absent_from });
            if !after.is_clear() {
                continue;
            }
            let before = link.last_clear.replace(after).or_else(|| {
                let place = twin(&dropped, after).or((!dropped.is_empty()).then_some(0))?;
                Some(dropped.remove(place))
            });
            steps.extend(match before {
                Some(before) => Some(Step { kind: StepKind::Document, before, after })
                    .filter(|step| step.has_another_body() || step.has_moved()),
                None => (link.absent_from.filter(|_| after.body().is_some())).map(|before| Step {
                    kind: StepKind::Link,
                    before,
                    after,
                }),
            });
        }
    }
    steps
}

/// The place of the dropped licence that has the address of `check`, or else its body.
fn twin(dropped: &[&Check], check: &Check) -> Option<usize> {
    let by_url = dropped.iter().position(|it| it.payload.url == check.payload.url);
    by_url.or_else(|| dropped.iter().position(|it| it.body() == check.body()))
}

impl Step<'_> {
    fn has_another_body(&self) -> bool {
        self.before.body() != self.after.body()
    }

    fn has_moved(&self) -> bool {
        self.kind == StepKind::Document && self.before.document() != self.after.document()
    }

    /// How the meaning differs. If a body is lost, it counts as changed.
    pub(super) fn differences(&self, ledger: &Ledger, codebook: &Codebook) -> Vec<Difference> {
        self.compare(ledger, codebook, |_| ()).0
    }

    /// The same, with the lines that changed.
    pub(super) fn differences_and_lines(
        &self,
        ledger: &Ledger,
        codebook: &Codebook,
    ) -> (Vec<Difference>, Vec<String>) {
        self.compare(ledger, codebook, |texts| changed_lines(self.after.payload.signal, texts))
    }

    fn compare<T: Default>(
        &self,
        ledger: &Ledger,
        codebook: &Codebook,
        of_texts: impl FnOnce([&str; 2]) -> T,
    ) -> (Vec<Difference>, T) {
        let (before, after) = (&self.before.payload, &self.after.payload);
        let stated = |subject, values: [&Option<String>; 2]| {
            let [before, after] = values.map(|value| value.as_deref().unwrap_or("none"));
            Difference::new(subject, before, after)
        };
        let earlier = match self.kind {
            StepKind::Price => {
                let prices = [&before.crawler_price, &after.crawler_price];
                return (vec![stated("crawler-price", prices)], T::default());
            }
            StepKind::Bar => {
                return (vec![Difference::new("our access", "open", "barred")], T::default());
            }
            StepKind::Link => Ok(Version::unlinked(codebook)),
            StepKind::Document => Version::of(before, ledger, codebook),
        };
        let (mut differences, texts) = match (earlier, Version::of(after, ledger, codebook)) {
            (Ok(before), Ok(after)) => {
                (before.meaning.differences(&after.meaning), of_texts([&before.text, &after.text]))
            }
            (Err(lost), _) | (_, Err(lost)) => {
                (vec![Difference::unspecific(&format!("the body ({lost})"))], T::default())
            }
        };
        if self.has_moved() {
            differences.insert(0, stated("address", [&before.url, &after.url]));
        }
        (differences, texts)
    }
}
