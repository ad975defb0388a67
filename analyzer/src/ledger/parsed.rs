//! What a document says, as far as a reader of the ledger cares: an event's `parsed`.

use indexmap::IndexMap;
use serde::Serialize;
use wmrw_shared::base::text::thousands;
use wmrw_shared::codebook::{Codebook, Validator};
use wmrw_shared::robots::{Content, Reading, SIZE_LIMIT, lines};

use super::clauses::{Clause, clauses};
use super::event::Signal;
use crate::read::file::File;
use crate::read::robots::{ContentSignal, ContentUsage, Level, Placed, Pointer, analyze_tokens};
use crate::read::validators::{LlmsTxtChecks, RslChecks, Terms, judge};

/// Names the code and the codebook, which decide `parsed` between them.
pub(super) fn parser_version(codebook: &Codebook) -> String {
    format!("{}+codebook.{:.12}", env!("CARGO_PKG_VERSION"), codebook.sha256())
}

#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Parsed {
    Robots(RobotsTerms),
    Llms(LlmsOutline),
    Rsl(LicenseTerms),
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct RobotsTerms {
    /// For `*` and each of the codebook's tokens.
    pub(super) verdicts: IndexMap<String, Access>,
    /// The tokens that have a group of their own.
    pub(super) named: Vec<String>,
    pub(super) content_signals: Vec<Placed<ContentSignal>>,
    pub(super) content_usage: Vec<Placed<ContentUsage>>,
    pub(super) licenses: Vec<Placed<Pointer>>,
}

/// What the rules leave a crawler.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Access {
    Allowed,
    PartlyAllowed,
    Disallowed,
}

wmrw_shared::display_as_stored!(Access);

impl Access {
    pub(super) fn in_words(self) -> String {
        self.to_string().replace('-', " ")
    }
}

impl From<Level> for Access {
    fn from(level: Level) -> Self {
        match level {
            Level::NoRestriction => Self::Allowed,
            Level::PartialDisallow => Self::PartlyAllowed,
            Level::FullDisallow => Self::Disallowed,
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct LlmsOutline {
    pub(super) title: Option<String>,
    pub(super) sections: usize,
    pub(super) links: usize,
}

/// The terms of all of a document's licences together, and then clause by clause.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct LicenseTerms {
    pub(super) contents: usize,
    pub(super) permits: Terms,
    pub(super) prohibits: Terms,
    pub(super) payment_types: Vec<String>,
    pub(super) has_server: bool,
    pub(super) clauses: Vec<Clause>,
}

/// What could be read of a body, and what is wrong with it. There may be both.
#[derive(Default)]
pub(super) struct Parse {
    pub(super) parsed: Option<Parsed>,
    pub(super) error: Option<String>,
}

/// Reads a whole body.
pub(super) fn parse(signal: Signal, file: &File, codebook: &Codebook) -> Parse {
    let validator = match signal {
        Signal::RobotsTxt => return robots(file.bytes, codebook),
        Signal::LlmsTxt => Validator::LlmsTxt,
        Signal::Rsl => Validator::Rsl,
    };
    let finding = judge(validator, file, codebook);
    let reasons = finding.checks.reasons().join("; ");
    let error = match finding.valid {
        true => None,
        false if reasons.is_empty() => Some("the body is blank".to_owned()),
        false => Some(reasons),
    };
    let checks = *finding.checks;
    // The terms before a fault in the XML could be the opposite of the whole's.
    let is_readable = finding.present && checks.parse_error.is_none();
    let parsed = is_readable.then(|| match signal {
        Signal::Rsl => {
            let RslChecks { contents, permits, prohibits, payment_types, has_server, .. } =
                checks.own();
            let clauses = clauses(&file.text());
            Parsed::Rsl(LicenseTerms {
                contents,
                permits,
                prohibits,
                payment_types,
                has_server,
                clauses,
            })
        }
        _ => {
            let LlmsTxtChecks { title, h2_sections, markdown_links, .. } = checks.own();
            Parsed::Llms(LlmsOutline { title, sections: h2_sections, links: markdown_links })
        }
    });
    Parse { parsed, error }
}

fn robots(body: &[u8], codebook: &Codebook) -> Parse {
    let tokens: Vec<&str> = codebook.tokens.iter().map(|listed| &*listed.token).collect();
    let analysis = analyze_tokens(body, codebook, &tokens);
    let star = analysis.star.summary().map_or(Level::NoRestriction, |summary| summary.level);
    let levels = tokens.iter().map(|&token| (token, analysis.effective_verdict(token).level));
    let verdicts = std::iter::once(("*", star)).chain(levels);
    let verdicts = verdicts.map(|(token, level)| (token.to_owned(), level.into())).collect();
    let has_text = || {
        let mut lines = lines(body, Reading::Rfc9309);
        lines.any(|line| !matches!(line.content, Content::Blank | Content::Comment(_)))
    };
    let error = if body.len() > SIZE_LIMIT {
        Some(format!("only the first {} bytes are parsed", thousands(SIZE_LIMIT as u64)))
    } else if analysis.directive_lines == 0 && has_text() {
        Some("no line is a robots.txt directive".to_owned())
    } else {
        None
    };
    let terms = RobotsTerms {
        verdicts,
        named: analysis.named.into_keys().collect(),
        content_signals: analysis.content_signals,
        content_usage: analysis.content_usage,
        licenses: analysis.licenses,
    };
    Parse { parsed: Some(Parsed::Robots(terms)), error }
}
