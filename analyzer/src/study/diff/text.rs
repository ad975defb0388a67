//! A difference for a person to read.

use serde_json::json;

use super::Summary;
use super::changes::Change;
use super::fields::brief;
use crate::page::render_text;

pub(super) fn of(summary: &Summary) -> anyhow::Result<String> {
    let unknown = summary.builds.unknown.iter();
    let unknown = unknown.map(|set| format!("the {set} records have no build.json to compare"));
    let builds: Vec<_> = unknown.chain(summary.builds.changes.iter().map(build_line)).collect();
    render_text(include_str!("summary.txt"), &json!({ "summary": summary, "builds": builds }))
}

fn build_line(change @ Change { field, old, new }: &Change) -> String {
    match (old, new) {
        (None, Some(added)) if added.is_object() => format!("{field}: added"),
        (Some(removed), None) if removed.is_object() => format!("{field}: removed"),
        _ => {
            let (old, new) = brief(change);
            format!("{field}: {old} → {new}")
        }
    }
}
