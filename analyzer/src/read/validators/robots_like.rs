//! robots.txt, and ai.txt, which most often borrows its syntax.

use wmrw_shared::codebook::Codebook;
use wmrw_shared::http::decode::is_html;

use super::markdown::Outline;
use super::needs::Needs;
use super::{Dialect, File, FileClass, Finding, file};
use crate::read::robots::{self, LineCounts};

pub(super) fn robots_txt(file: &File, is_text: bool, codebook: &Codebook, finding: &mut Finding) {
    if is_html(file.bytes) {
        return;
    }
    let lines = LineCounts::of(file.bytes);
    let has_directives = lines.directives() > 0;
    // Crawlers obey records that stand among binary junk, so such a file counts.
    finding.present = is_text || has_directives;
    let mut needs = Needs::default();
    if has_directives {
        finding.checks.parse_error = None;
    } else if lines.unknown_field + lines.unparseable > 0 {
        needs.missing("a recognised record");
    }
    needs.decide(finding);
    let checks = &mut finding.checks;
    // The full analysis is needed only to tell the files without records apart.
    let class =
        (!has_directives).then(|| robots::analyze_tokens(file.bytes, codebook, &[]).file_class);
    checks.file_class = Some(match class {
        None | Some(robots::FileClass::HasDirectives) => FileClass::HasDirectives,
        Some(robots::FileClass::NoDirectives) => FileClass::NoDirectives,
        Some(robots::FileClass::CfPolicyCommentOnly) => FileClass::CfPolicyCommentOnly,
        Some(robots::FileClass::Empty) => FileClass::Empty,
    });
    checks.directive_lines = Some(lines.directives());
    checks.html_after_directives = Some(has_directives && has_html_page(file.bytes));
}

/// Whether some line opens an HTML page, as when a CDN puts its rules before an app's shell.
fn has_html_page(bytes: &[u8]) -> bool {
    const ENOUGH: usize = 64;
    memchr::memchr_iter(b'<', bytes)
        .filter(|&at| at > 0 && matches!(bytes[at - 1], b'\n' | b'\r'))
        .any(|at| is_html(&bytes[at..bytes.len().min(at + ENOUGH)]))
}

pub(super) fn ai_txt(file: &File, text: &str, finding: &mut Finding) {
    let lines = LineCounts::of(text.as_bytes());
    let fields = lines.directives() + lines.unknown_field;
    let first_line = file::lines(text.trim_start()).next().unwrap_or_default();
    let first_comment = first_line.strip_prefix('#').unwrap_or_default().trim_start();
    finding.present = true;
    let checks = &mut finding.checks;
    checks.dialect = Some(match lines.allow + lines.disallow {
        1.. => Dialect::RobotsLike,
        _ if fields > lines.unparseable => Dialect::KeyValue,
        _ if Outline::of(text).is_markdown() => Dialect::Markdown,
        _ => Dialect::Other,
    });
    checks.spawning_header = Some(first_comment.to_ascii_lowercase().starts_with("spawning ai"));
    checks.allow_rules = Some(lines.allow);
    checks.disallow_rules = Some(lines.disallow);
    checks.same_as_robots_txt = file.same_as_sibling();
}
