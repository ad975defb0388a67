//! What can be counted of a site, and among which sites.

use serde::{Serialize, Serializer};
use wmrw_shared::codebook::{Probe, Purpose, Tier};
use wmrw_shared::model::probe_id::{HOME_MARKDOWN, RSL_LICENSE, TDMREP};
use wmrw_shared::model::visit::{NotFetchedReason, Reachability};

use crate::read::robots::Variant;
use crate::study::facts::{Cause, Fault, Rule, Signal, Source};

/// Something that holds for a site, or does not.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Measure {
    Sampled,
    In(Denominator),
    OriginFound,
    PlainHttp,
    /// It did not reach this step of the [funnel](super::FUNNEL).
    Lost(usize, Cause),
    WithIntermediary,
    /// The rule holds for at least one of the crawlers.
    Treats(Crawlers, Variant, Rule),
    /// Under this reading it holds (`true`) or does not, unlike under the primary one.
    Moved(Crawlers, Variant, Rule, bool),
    /// No group names any of them. It is counted as what those that do leave over.
    Unnamed(Crawlers),
    /// The rule holds, when a file that only the browser identity was given counts too.
    TreatsEither(Crawlers, Rule),
    /// The `*` groups block; with a token, the file also singles that one out.
    StarBlocks(Option<String>),
    /// What robots.txt gave the research identity and the browser identity, at an origin.
    Paired(Reachability, Reachability),
    Refused(Refused),
    /// That refusal rests on a signature that has passed no hand check.
    Unchecked(Refused),
    /// An edge signature matched the refusal of a probe.
    Matched {
        signature: String,
        probe: &'static str,
    },
    Probe(String, Outcome),
    /// The probe's answer of 200 has this fault.
    Faulty(String, Fault),
    /// It is not parked, and the probe's file is present or valid.
    Unparked(String, Outcome),
    /// That, and no program left a mark in the file.
    Unmarked(String, Outcome),
    /// It is parked with this service, or with any.
    Parked(Option<String>),
    /// Its robots.txt has this mark, or any.
    RobotsMarked(Option<String>),
    /// Its llms.txt has the mark of this generator, or of any.
    Generated(Option<String>),
    FailsOnlyForBanner,
    States(Signal, Source, Saying),
    Contradicts,
    /// A signal says yes, and robots.txt blocks a training crawler by name. That may be meant.
    AllowsYetBlocks,
}

/// One token or several.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Crawlers {
    AnyAi,
    Purpose(Purpose),
    Operator(String),
    /// The tokens that were added under this name. They count for none of the above.
    Added(String),
    Token(String),
}

/// Who was refused robots.txt.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Refused {
    ResearchOnly,
    BrowserOnly,
    Both,
    /// The research identity, by this vendor or without a signature.
    ResearchBy(Option<String>),
}

/// What became of a probe.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Outcome {
    Answered200,
    Present,
    Valid,
    StrictPlus,
    Unknown(Cause),
    NotAttempted(NotFetchedReason),
}

/// What a site's statements of one signal in one source amount to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Saying {
    Anything,
    /// Anything, outside an intermediary's block.
    OwnWords,
    Training(bool),
}

impl Measure {
    /// The site has the file: a valid one, where there is a strict rule.
    pub(crate) fn adopts(probe: &Probe) -> Self {
        let tier = if probe.tier == Tier::TwoTier { Outcome::Valid } else { Outcome::Present };
        Self::Probe(probe.id.clone(), tier)
    }

    pub(crate) fn denominator(&self) -> Denominator {
        let observed = |id: &str| Denominator::ProbeObserved(id.to_owned());
        match self {
            Self::WithIntermediary
            | Self::RobotsMarked(_)
            | Self::Treats(..)
            | Self::Unnamed(_)
            | Self::Moved(..)
            | Self::StarBlocks(_)
            | Self::States(_, Source::RobotsTxt, _) => Denominator::RobotsObtained,
            Self::Refused(_) | Self::Unchecked(_) => Denominator::PairAnswered,
            Self::TreatsEither(..) => Denominator::RobotsEither,
            Self::Probe(_, Outcome::Unknown(_) | Outcome::NotAttempted(_)) => {
                Denominator::Processed
            }
            Self::Probe(id, _) | Self::Faulty(id, _) => observed(id),
            Self::Unparked(id, _) | Self::Unmarked(id, _) => {
                Denominator::UnparkedObserved(id.clone())
            }
            Self::Parked(_) => Denominator::Answered,
            Self::Generated(_) | Self::FailsOnlyForBanner => Denominator::LlmsTxtPresent,
            Self::States(_, Source::Header | Source::Html, _) => Denominator::HomeObtained,
            Self::States(_, Source::MarkdownHeader, _) => observed(HOME_MARKDOWN),
            Self::States(Signal::Rsl, Source::File, _) => observed(RSL_LICENSE),
            Self::States(_, Source::File, _) => observed(TDMREP),
            Self::Contradicts => Denominator::TrainingStated,
            Self::AllowsYetBlocks => Denominator::TrainingAllowed,
            _ => Denominator::Processed,
        }
    }
}

/// The sites that a rate is a share of.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Denominator {
    Processed,
    Answered,
    RobotsKnown,
    RobotsObtained,
    RobotsEither,
    PairAnswered,
    HomeObtained,
    ProbeObserved(String),
    UnparkedObserved(String),
    LlmsTxtPresent,
    TrainingStated,
    TrainingAllowed,
}

impl Serialize for Denominator {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.id())
    }
}

impl Denominator {
    pub(crate) const KINDS: [Self; 12] = [
        Self::Processed,
        Self::Answered,
        Self::RobotsObtained,
        Self::RobotsKnown,
        Self::RobotsEither,
        Self::PairAnswered,
        Self::HomeObtained,
        Self::ProbeObserved(String::new()),
        Self::UnparkedObserved(String::new()),
        Self::LlmsTxtPresent,
        Self::TrainingStated,
        Self::TrainingAllowed,
    ];

    pub(crate) fn id(&self) -> &'static str {
        self.wording()[0]
    }

    /// Its id, the words that follow "20% of", and the exact rule.
    pub(crate) fn wording(&self) -> [&'static str; 3] {
        match self {
            Self::Processed => [
                "processed",
                "sites that we tried to visit",
                "The record's status is collected. Dead domains are included; in an imported wave, sites without a capture are not.",
            ],
            Self::Answered => {
                ["answered", "sites that answered at all", "Some request got an HTTP status."]
            }
            Self::RobotsKnown => [
                "robots-known",
                "sites with a robots.txt or plainly without one",
                "robots.txt was obtained, or the site answered for it as for any other file, and not with rules at another path.",
            ],
            Self::RobotsObtained => [
                "robots-obtained",
                "sites whose robots.txt we obtained",
                "The research identity's robots.txt request is ok, and its body is valid.",
            ],
            Self::RobotsEither => [
                "robots-either",
                "sites that gave a robots.txt to our crawler or to the browser",
                "Either identity obtained a valid file. The browser's is read only where our crawler has none.",
            ],
            Self::PairAnswered => [
                "pair-answered",
                "sites that answered both robots.txt requests",
                "The research and the browser identity each got an HTTP status.",
            ],
            Self::HomeObtained => [
                "home-obtained",
                "sites whose home page we obtained",
                "The request for the HTML home page got a 2xx that is no refusal.",
            ],
            Self::ProbeObserved(_) => [
                "probe-observed",
                "sites that answered for that file",
                "The probe got a 404, a 410, the site's catch-all or a 200 whose body could be decoded, and that was no refusal. After a failed handshake, a file is missing over plain HTTP only if the home page is served there. A known robots.txt that links no licence answers for the licence.",
            ],
            Self::UnparkedObserved(_) => [
                "unparked-observed",
                "sites that answered for that file and are not parked",
                "The probe was observed, and no parking service's mark was found.",
            ],
            Self::LlmsTxtPresent => {
                ["llms-txt-present", "sites with an llms.txt", "llms.txt is present, valid or not."]
            }
            Self::TrainingStated => [
                "training-stated",
                "sites that state a preference on AI training",
                "At least one signal for all crawlers and the whole site, or the home page, says yes or no to training, and is not overruled under its own standard.",
            ],
            Self::TrainingAllowed => [
                "training-allowed",
                "sites with a robots.txt that say yes to AI training",
                "robots.txt was obtained, and at least one such signal says yes.",
            ],
        }
    }
}
