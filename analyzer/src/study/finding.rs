//! Headlines that say no more than their intervals bear out.

use serde::Serialize;
use wmrw_shared::base::text::{counted, printable, thousands};

use crate::page::wording::{interval, percent, points};
use crate::study::figures::Estimate;

/// With fewer sites, or an interval this wide, a headline gives counts and no rate.
pub(super) const FEWEST_SITES: u64 = 10;
const USELESS: f64 = 0.5;
/// With an interval this wide it gives the ends alone. The US National Center for Health Statistics
/// draws the same line for the rates that it publishes.
const WIDE: f64 = 0.3;

/// A claim, and what qualifies it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Finding {
    pub claim: String,
    detail: String,
    /// There is enough evidence for a headline.
    pub is_firm: bool,
}

/// The rate and the ends of its interval, unless they say next to nothing.
pub(super) fn firm(it: &Estimate) -> Option<[f64; 3]> {
    let [rate, low, high] = [it.rate?, it.low?, it.high?];
    (it.of >= FEWEST_SITES && high - low < USELESS).then_some([rate, low, high])
}

/// A rate within a sentence: `9.5% (5.1–15.8%)`, or `2 of 5`.
pub(super) fn quoted(it: &Estimate) -> String {
    match firm(it) {
        Some([rate, low, high]) if low == high => percent(rate),
        Some([rate, low, high]) => format!("{} ({})", percent(rate), interval(low, high)),
        None => format!("{} of {}", thousands(it.count), thousands(it.of)),
    }
}

/// The interval of a difference.
pub(super) fn in_points(low: f64, high: f64) -> String {
    match low == high {
        true => "no sampling error".to_owned(),
        false => format!("95% interval {} to {} points", points(low), points(high)),
    }
}

impl Finding {
    pub(super) fn new(claim: &str, detail: &str) -> Self {
        Self { claim: printable(claim).into(), detail: printable(detail).into(), is_firm: true }
    }

    /// That a share of `base` `does` something, after the words `lead`. `None` if it is unknown.
    pub(super) fn of_rate(lead: &str, it: &Estimate, base: &str, does: &str) -> Option<Self> {
        let [rate, low, high] = [it.rate?, it.low?, it.high?];
        let (count, ends) = (thousands(it.count), format!("{} to {}", percent(low), percent(high)));
        let sample = format!("{count} of {} in the sample.", counted(it.of, "site"));
        let (claim, detail) = match firm(it) {
            None => (
                format!(
                    "{count} of {} sampled {base} {does}, which is too little for a rate.",
                    thousands(it.of)
                ),
                if low < high { format!("The 95% interval is {ends}.") } else { String::new() },
            ),
            _ if low == high => {
                (format!("{} of {base} {does} (no sampling error).", percent(rate)), sample)
            }
            _ if it.count == 0 => {
                (format!("at most {} of {base} {does} (95% interval).", percent(high)), sample)
            }
            _ if high - low >= WIDE => (
                format!(
                    "between {} and {} of {base} {does} (95% interval).",
                    percent(low),
                    percent(high)
                ),
                format!("The estimate is {}; {sample}", percent(rate)),
            ),
            _ => (format!("{} of {base} {does} (95% interval {ends}).", percent(rate)), sample),
        };
        let mut claim = lead.to_owned() + &claim;
        claim
            .get_mut(..usize::from(lead.is_empty()))
            .into_iter()
            .for_each(str::make_ascii_uppercase);
        Some(Self { is_firm: firm(it).is_some(), ..Self::new(&claim, &detail) })
    }

    /// With too few `sites` it is no headline.
    pub(super) fn resting_on(self, sites: u64) -> Self {
        Self { is_firm: sites >= FEWEST_SITES, ..self }
    }

    /// With a further sentence of detail.
    pub(super) fn and(mut self, sentence: impl Into<Option<String>>) -> Self {
        if let Some(sentence) = sentence.into() {
            self.detail = format!("{} {}", self.detail, printable(&sentence)).trim().to_owned();
        }
        self
    }
}

#[test]
fn a_headline_says_what_its_interval_bears_out() {
    let claim = |count, of, [rate, low, high]: [f64; 3]| {
        let [rate, low, high] = [rate, low, high].map(Some);
        let it = Estimate { count, of, rate, low, high, standard_error: None };
        let found = Finding::of_rate("", &it, "sites", "block").unwrap();
        (found.is_firm, found.claim)
    };
    for (found, is_firm, expected) in [
        (
            claim(0, 1, [0.0, 0.0, 0.975]),
            false,
            "0 of 1 sampled sites block, which is too little for a rate.",
        ),
        (
            claim(2, 4, [0.5, 0.5, 0.5]),
            false,
            "2 of 4 sampled sites block, which is too little for a rate.",
        ),
        (claim(0, 900, [0.0, 0.0, 0.0041]), true, "At most 0.41% of sites block (95% interval)."),
        (
            claim(8, 20, [0.4, 0.19, 0.64]),
            true,
            "Between 19.0% and 64.0% of sites block (95% interval).",
        ),
        (
            claim(50, 200, [0.25, 0.19, 0.32]),
            true,
            "25.0% of sites block (95% interval 19.0% to 32.0%).",
        ),
        (claim(50, 200, [0.25; 3]), true, "25.0% of sites block (no sampling error)."),
    ] {
        assert_eq!(found, (is_firm, expected.to_owned()));
    }
}
