//! The scan's method: its checks with their weights, thresholds and hints, and the grades.

use memchr::memmem;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Pattern;
use crate::input::domain;

/// How a scan finds a site's documentation, and how its answers are scored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ScanMethod {
    /// Subdomains for documentation, best first. One is requested if the site names it.
    pub docs_subdomains: Vec<String>,
    /// Signs that a 2xx home page is a wall: in its title or, if it has no text, in its scripts.
    pub walls: Vec<Pattern>,
    /// The grades, best first. The last starts at 0.
    pub grades: Vec<Grade>,
    /// The share of the points that must be judged for a grade.
    pub min_coverage: f64,
    /// The twelve checks.
    pub checks: Vec<ScanCheck>,
}

/// A grade, and the lowest score that gets it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Grade {
    /// Such as `A`.
    pub grade: String,
    /// From 0 to 100.
    pub from: f64,
}

/// One of the checks A1 to C4.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ScanCheck {
    /// Such as `B1`.
    pub id: String,
    /// Its name for readers.
    pub title: String,
    /// What it gives points for.
    pub criteria: Vec<Criterion>,
}

/// One thing that earns points. It has those optional members that its rule reads.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Criterion {
    /// The rule that judges it.
    pub id: CriterionId,
    /// Its name for readers.
    pub title: String,
    /// The most points that it gives.
    pub points: f64,
    /// The share of the points for meeting it in part.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub part_share: Option<f64>,
    /// The count from which it is met.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub full_from: Option<usize>,
    /// The count from which it is met in part.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub part_from: Option<usize>,
    /// The agents, schema.org types or elements that it looks for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub names: Vec<String>,
    /// Signs of it. One is enough.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hints: Vec<Hint>,
    /// The rule in words. Editing it changes no result.
    pub rule: String,
    /// What an owner who lost these points can do.
    pub advice: String,
}

/// The rules that judge a criterion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs, reason = "the codebook states each rule")]
pub enum CriterionId {
    SearchAgents,
    HybridAgents,
    TrainingAgents,
    NoWall,
    Availability,
    LlmsTxt,
    LlmsFullTxt,
    LlmsMention,
    JsonLd,
    JsonLdType,
    JsonLdParses,
    Landmarks,
    Heading,
    Language,
    Text,
    Sitemap,
    SitemapDeclared,
    SitemapDomain,
    Title,
    Description,
    Date,
    Substance,
    Api,
    Docs,
    Openapi,
    AgentsMd,
    AgentPolicy,
    Mcp,
    Chat,
    AiSearch,
    Console,
}

/// A pattern, and where it is looked for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Hint {
    /// The places, in the order in which they are searched.
    #[serde(rename = "in")]
    pub places: Vec<HintPlace>,
    /// Each place is a text with one entry on a line; `(?m)` makes `^` and `$` match at each.
    pub matches: Pattern,
}

/// A text that hints are looked for in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum HintPlace {
    /// An llms.txt that earned points.
    LlmsTxt,
    /// Its links, like those of the home page.
    LlmsLinks,
    /// agents.md.
    AgentsMd,
    /// Its links, likewise.
    AgentsLinks,
    /// The links of the documentation host's front page, likewise.
    DocsLinks,
    /// The text of the documentation host's front page.
    DocsText,
    /// The home page's text.
    HomeText,
    /// The home page's links within its own site, as absolute URLs. One with a label comes a
    /// second time, as `URL label`.
    HomeLinks,
    /// The labels of the home page's links, buttons and fields.
    HomeLabels,
    /// The addresses of the home page's scripts and frames, and its inline scripts.
    HomeScripts,
    /// The ids, classes and custom element names of the home page.
    HomeElements,
    /// The home page's `meta` and `time` elements as `name: value`, and its JSON-LD.
    HomeMetadata,
}

impl ScanMethod {
    /// The best documentation host of `domain` that `text` names, with its place in the list.
    pub fn docs_host(&self, text: &[u8], domain: &str) -> Option<(usize, String)> {
        let text = text.to_ascii_lowercase();
        let hosts = self.docs_subdomains.iter().map(|label| format!("{label}.{domain}"));
        hosts.enumerate().find(|(_, host)| domain::is_usable(host) && names_host(&text, host))
    }

    /// The grade for a score, if enough of the points could be judged.
    pub fn grade(&self, score: f64, coverage: f64) -> Option<&str> {
        let grade = self.grades.iter().find(|grade| score >= grade.from)?;
        (coverage >= self.min_coverage).then_some(&grade.grade)
    }
}

/// Whether `host` stands in `text` whole: not in a longer name, nor in an e-mail address.
fn names_host(text: &[u8], host: &str) -> bool {
    let in_label = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_');
    memmem::find_iter(text, host).any(|at| {
        let before = text[..at].last();
        let after = &text[at + host.len()..];
        let after = after.strip_prefix(b".").unwrap_or(after).first();
        ![before, after].into_iter().flatten().any(|byte| in_label(byte) || b".@".contains(byte))
    })
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::codebook::Codebook;

    #[test]
    fn a_documentation_host_must_be_named_whole() {
        let method = Codebook::built_in().scan;
        for (text, expected) in [
            ("<a href=//DOCS.kite.test/start>", Some("docs.kite.test")),
            (r#""https:\/\/developer.kite.test""#, Some("developer.kite.test")),
            ("developer.kite.test, or see docs.kite.test.", Some("docs.kite.test")),
            ("https://docs.kite.test.other.test/ //docs.kite.tester", None),
            ("mydocs.kite.test a.docs.kite.test help@docs.kite.test docs.other.test", None),
        ] {
            let found = method.docs_host(text.as_bytes(), "kite.test");
            assert_eq!(found.as_ref().map(|(_, host)| host.as_str()), expected, "{text}");
        }
    }

    #[test]
    fn the_weights_and_grades_are_the_published_ones() {
        let method = Codebook::built_in().scan;
        let sums = method.checks.iter().map(|it| it.criteria.iter().map(|it| it.points).sum());
        assert_eq!(
            sums.collect::<Vec<f64>>(),
            [25, 5, 5, 14, 8, 8, 4, 6, 8, 4, 6, 7].map(f64::from)
        );
        let grades = [75.0, 74.9, 60.0, 42.0, 25.0, 24.9].map(|score| method.grade(score, 0.5));
        assert_eq!(grades, ["A", "B", "B", "C", "D", "F"].map(Some));
        assert_eq!(method.grade(100.0, 0.49), None);
    }

    #[test]
    fn mistakes_in_the_method_are_named() {
        let mut codebook: Value = serde_json::from_str(&Codebook::built_in().to_json()).unwrap();
        let scan = &mut codebook["scan"];
        scan["docsSubdomains"] = json!(["other.test/"]);
        scan["grades"][1]["from"] = json!(90);
        scan["checks"][0]["criteria"][0]["names"] = json!([]);
        scan["checks"][1]["criteria"][0]["points"] = json!(-1);
        scan["checks"][2]["criteria"] = json!([]);
        let mistakes = Codebook::parse(codebook.to_string().as_bytes()).unwrap_err();
        assert_eq!(
            mistakes.iter().map(|mistake| mistake.location.as_str()).collect::<Vec<_>>(),
            [
                "scan.docsSubdomains",
                "scan.grades",
                "scan.checks[0] (A1).criteria[0].names",
                "scan.checks[1] (A2).criteria[0].points",
                "scan.checks[2] (A3).criteria",
            ]
        );
    }
}
