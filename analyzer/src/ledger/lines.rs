//! The lines in which two versions of a document differ.

use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag, capture_diff_slices_deadline, group_diff_ops};
use wmrw_shared::base::text::head;

use super::event::Signal;

const CONTEXT_LINES: usize = 2;
const MOST_LINES: usize = 200;
const LONGEST_LINE: usize = 500;
/// A shortest diff can take quadratic time. After this long, a longer one will do.
const DIFF_PATIENCE: Duration = Duration::from_secs(2);

/// The body with line feeds for line ends. Licences are often served as one long line.
fn text(signal: Signal, text: &str) -> String {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    if signal == Signal::Rsl { text.replace("><", ">\n<") } else { text }
}

/// Each starts with `-`, `+` or a space; `…` stands for lines left out.
pub(super) fn changed_lines(signal: Signal, versions: [&str; 2]) -> Vec<String> {
    let texts = versions.map(|version| text(signal, version));
    let [before, after] = texts.each_ref().map(|text| text.lines().collect::<Vec<_>>());
    let deadline = Some(Instant::now() + DIFF_PATIENCE);
    let steps = capture_diff_slices_deadline(Algorithm::Myers, &before, &after, deadline);
    let mut lines = Vec::new();
    for hunk in group_diff_ops(steps, CONTEXT_LINES) {
        if !lines.is_empty() {
            lines.push("…".to_owned());
        }
        for (tag, old, new) in hunk.iter().map(|step| step.as_tag_tuple()) {
            if tag == DiffTag::Equal {
                lines.extend(marked(' ', &before[old]));
            } else {
                lines.extend(marked('-', &before[old]).chain(marked('+', &after[new])));
            }
        }
    }
    if lines.len() > MOST_LINES {
        let more = lines.len() - MOST_LINES;
        lines.truncate(MOST_LINES);
        lines.push(format!("… and {more} more; the two artifacts have them all"));
    }
    lines
}

fn marked<'a>(mark: char, lines: &'a [&'a str]) -> impl Iterator<Item = String> {
    lines.iter().map(move |line| {
        let cut = if line.len() > LONGEST_LINE { "…" } else { "" };
        format!("{mark} {}{cut}", head(line, LONGEST_LINE))
    })
}
