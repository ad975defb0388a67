//! robots.txt, and ai.txt, which most often borrows its syntax.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wmrw_shared::codebook::Codebook;
use wmrw_shared::http::decode::is_html;

use super::markdown::Outline;
use super::needs::Needs;
use super::{File, Finding};
use crate::read::file;
use crate::read::robots::{self, FileClass, LineCounts};

/// The checks of a robots.txt.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct RobotsTxtChecks {
    /// What kind of text it is.
    pub file_class: Option<FileClass>,
    /// Its recognised records.
    pub directive_lines: usize,
    /// An HTML page follows its records.
    pub html_after_directives: bool,
}

pub(super) fn robots_txt(
    text: &str,
    file: &File,
    codebook: &Codebook,
    finding: &mut Finding,
) -> Option<RobotsTxtChecks> {
    if is_html(file.bytes) {
        return None;
    }
    let lines = LineCounts::of(file.bytes);
    let has_directives = lines.directives() > 0;
    // Crawlers obey records that stand among binary junk, so such a file counts.
    finding.present = !text.is_empty() || has_directives;
    let mut needs = Needs::default();
    if has_directives {
        finding.checks.parse_error = None;
    } else if !lines.are_robots_txt() {
        needs.missing("a recognised record");
    }
    needs.decide(finding);
    // The full analysis is needed only to tell the files without records apart.
    let class =
        (!has_directives).then(|| robots::analyze_tokens(file.bytes, codebook, &[]).file_class);
    Some(RobotsTxtChecks {
        file_class: class.or(Some(FileClass::HasDirectives)),
        directive_lines: lines.directives(),
        html_after_directives: has_directives && has_html_page(file.bytes),
    })
}

/// Whether some line opens an HTML page, as when a CDN puts its rules before an app's shell.
fn has_html_page(bytes: &[u8]) -> bool {
    const ENOUGH: usize = 64;
    memchr::memchr_iter(b'<', bytes)
        .filter(|&at| at > 0 && matches!(bytes[at - 1], b'\n' | b'\r'))
        .any(|at| is_html(&bytes[at..bytes.len().min(at + ENOUGH)]))
}

/// The checks of an ai.txt.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct AiTxt {
    /// Which of the formats of one name it is.
    dialect: Dialect,
    /// It opens with Spawning's comment.
    spawning_header: bool,
    /// Its `Allow` lines.
    allow_rules: usize,
    /// Its `Disallow` lines.
    disallow_rules: usize,
    /// It has the bytes of robots.txt.
    same_as_robots_txt: Option<bool>,
}

pub(super) fn ai_txt(
    text: &str,
    file: &File,
    _: &Codebook,
    finding: &mut Finding,
) -> Option<AiTxt> {
    let lines = LineCounts::of(text.as_bytes());
    let fields = lines.directives() + lines.unknown_field;
    let first_line = file::lines(text.trim_start()).next().unwrap_or_default();
    let first_comment = first_line.strip_prefix('#').unwrap_or_default().trim_start();
    finding.present = true;
    Some(AiTxt {
        dialect: match lines.allow + lines.disallow {
            1.. => Dialect::RobotsLike,
            _ if fields > lines.unparseable => Dialect::KeyValue,
            _ if Outline::of(text).is_markdown() => Dialect::Markdown,
            _ => Dialect::Other,
        },
        spawning_header: first_comment.to_ascii_lowercase().starts_with("spawning ai"),
        allow_rules: lines.allow,
        disallow_rules: lines.disallow,
        same_as_robots_txt: file.same_as_sibling(),
    })
}

/// The formats called ai.txt.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Dialect {
    /// An ai.txt with robots.txt rules.
    RobotsLike,
    /// An ai.txt that is mostly `Name: value` lines.
    KeyValue,
    /// An ai.txt with a heading or a link.
    Markdown,
    /// None of these.
    Other,
}
