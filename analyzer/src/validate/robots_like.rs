//! robots.txt, and ai.txt, which most often borrows its syntax.

use wmrw_shared::codebook::Codebook;
use wmrw_shared::decode::is_html;
use wmrw_shared::robots::{Content, Field, Reading, lines};

use super::markdown::Outline;
use super::needs::Needs;
use super::{Dialect, File, FileClass, Finding, file};
use crate::robots;

/// A text's lines by kind, under RFC 9309.
#[derive(Default)]
struct Tally {
    directives: usize,
    allows: usize,
    disallows: usize,
    unknown_fields: usize,
    unparseable: usize,
}

impl Tally {
    fn of(bytes: &[u8]) -> Self {
        let mut tally = Self::default();
        for line in lines(bytes, Reading::Rfc9309) {
            match line.content {
                Content::Blank | Content::Comment(_) => {}
                Content::Unparseable => tally.unparseable += 1,
                Content::Record(record) if record.field == Field::Unknown => {
                    tally.unknown_fields += 1
                }
                Content::Record(record) => {
                    tally.directives += 1;
                    tally.allows += usize::from(record.field == Field::Allow);
                    tally.disallows += usize::from(record.field == Field::Disallow);
                }
            }
        }
        tally
    }
}

pub(super) fn robots_txt(file: &File, is_text: bool, codebook: &Codebook, finding: &mut Finding) {
    if is_html(file.bytes) {
        return;
    }
    let tally = Tally::of(file.bytes);
    let has_directives = tally.directives > 0;
    // Crawlers obey records that stand among binary junk, so such a file counts.
    finding.present = is_text || has_directives;
    let mut needs = Needs::default();
    if has_directives {
        finding.checks.parse_error = None;
    } else if tally.unknown_fields + tally.unparseable > 0 {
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
    checks.directive_lines = Some(tally.directives);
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
    let tally = Tally::of(text.as_bytes());
    let fields = tally.directives + tally.unknown_fields;
    let first_line = file::lines(text.trim_start()).next().unwrap_or_default();
    let first_comment = first_line.strip_prefix('#').unwrap_or_default().trim_start();
    finding.present = true;
    let checks = &mut finding.checks;
    checks.dialect = Some(match tally.allows + tally.disallows {
        1.. => Dialect::RobotsLike,
        _ if fields > tally.unparseable => Dialect::KeyValue,
        _ if Outline::of(text).is_markdown() => Dialect::Markdown,
        _ => Dialect::Other,
    });
    checks.spawning_header = Some(first_comment.to_ascii_lowercase().starts_with("spawning ai"));
    checks.allow_rules = Some(tally.allows);
    checks.disallow_rules = Some(tally.disallows);
    checks.same_as_robots_txt = file.same_as_sibling();
}
