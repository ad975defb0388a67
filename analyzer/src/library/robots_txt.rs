//! A robots.txt that can be asked about any token and path.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock};

use wmrw_shared::codebook::Codebook;

use crate::read::robots::{EffectiveVerdict, ExplicitVerdict, RobotsAnalysis, SavedRobots};
use crate::read::robots::{Variant, analyze_tokens};

static BUILT_IN: LazyLock<Codebook> = LazyLock::new(Codebook::built_in);

/// A robots.txt as RFC 9309 reads it, from [`Record::robots_txt`](crate::Record::robots_txt) or
/// from any bytes.
///
/// A token may be in any letter case, and need not be in the codebook.
#[derive(Clone, Debug)]
pub struct RobotsTxt {
    body: Vec<u8>,
    recorded: Option<RobotsAnalysis>,
    /// The one that `recorded` was made with, if that is known.
    codebook: Option<Arc<Codebook>>,
}

impl RobotsTxt {
    /// Takes a body, such as one from [`Record::stored_body_bytes`](crate::Record::stored_body_bytes).
    pub fn new(body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into(), recorded: None, codebook: None }
    }

    pub(super) fn recorded(
        body: Vec<u8>,
        analysis: RobotsAnalysis,
        codebook: Option<Arc<Codebook>>,
    ) -> Self {
        Self { body, recorded: Some(analysis), codebook }
    }

    /// What the groups that name `token` say. The `*` groups do not count.
    ///
    /// ```
    /// use wmrw_analyzer::{ExplicitLabel, RobotsTxt};
    ///
    /// let robots = RobotsTxt::new("User-agent: *\nUser-agent: GPTBot\nDisallow: /\n");
    /// assert_eq!(robots.explicit_verdict("gptbot").label, ExplicitLabel::FullDisallow);
    /// assert_eq!(robots.explicit_verdict("CCBot").label, ExplicitLabel::NotNamed);
    /// ```
    pub fn explicit_verdict(&self, token: &str) -> ExplicitVerdict {
        self.analysis(token).explicit_verdict(token)
    }

    /// What a compliant crawler ends up with: the groups that name `token`, or else the `*` groups.
    ///
    /// ```
    /// use wmrw_analyzer::{EffectiveLabel, Level, RobotsTxt};
    ///
    /// let verdict = RobotsTxt::new("User-agent: *\nDisallow: /\n").effective_verdict("CCBot");
    /// assert_eq!((verdict.label, verdict.level), (EffectiveLabel::InheritsStar, Level::FullDisallow));
    /// ```
    pub fn effective_verdict(&self, token: &str) -> EffectiveVerdict {
        self.analysis(token).effective_verdict(token)
    }

    /// Whether `token` may fetch `path`, which is a URL's path with its query.
    ///
    /// Each call parses the body again.
    ///
    /// ```
    /// # let mut records = wmrw_analyzer::read_records("../tests/frozen/study")?.flatten();
    /// let record = records.find(|record| record.domain() == "cafe.example").unwrap();
    /// let robots = record.robots_txt().unwrap();
    /// assert!(robots.allows("NewBot", "/menu?day=1"));
    /// assert!(!robots.allows("NewBot", "/bookings/7"));
    /// # Ok::<(), std::io::Error>(())
    /// ```
    pub fn allows(&self, token: &str, path: &str) -> bool {
        SavedRobots::parse(&self.body, self.codebook(), Variant::Primary)
            .decide(token, path)
            .allowed
    }

    fn codebook(&self) -> &Codebook {
        self.codebook.as_deref().unwrap_or(&BUILT_IN)
    }

    /// A record is silent on a token that its build did not look for, so that one needs the body.
    fn analysis(&self, token: &str) -> Cow<'_, RobotsAnalysis> {
        let is_listed = self.codebook.as_ref().is_some_and(|it| it.token(token).is_some());
        match &self.recorded {
            Some(analysis) if is_listed || analysis.explicit_verdict(token).named => {
                Cow::Borrowed(analysis)
            }
            _ => Cow::Owned(analyze_tokens(&self.body, self.codebook(), &[token])),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::read::robots::ExplicitLabel;

    #[test]
    fn a_token_that_the_build_did_not_look_for_is_read_from_the_body() {
        let body = b"User-agent: NewBot\nUser-agent: GPTBot\nDisallow: /\n";
        let recorded = |tokens: &[&str], codebook| {
            RobotsTxt::recorded(body.into(), analyze_tokens(body, &BUILT_IN, tokens), codebook)
        };
        let ours = recorded(&["GPTBot"], Some(Arc::new(Codebook::built_in())));
        for robots in [ours, recorded(&[], None)] {
            for token in ["NewBot", "GPTBot"] {
                assert_eq!(robots.explicit_verdict(token).label, ExplicitLabel::FullDisallow);
                assert!(!robots.effective_verdict(token).root_allowed);
            }
            assert_eq!(robots.explicit_verdict("CCBot").label, ExplicitLabel::NotNamed);
        }
    }
}
