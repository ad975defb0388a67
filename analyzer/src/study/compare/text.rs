//! A comparison for a person to read.

use serde_json::{Value, json};

use super::changes::{Changes, Comparison};
use crate::page::render_text;

impl Comparison {
    pub(crate) fn text(&self) -> anyhow::Result<String> {
        let (tokens, of) = (|| self.tokens.iter(), self.sites.robots_compared);
        let explicit: Value = tokens().filter_map(|it| row(&it.token, &it.explicit, of)).collect();
        let effective: Value =
            tokens().filter_map(|it| row(&it.token, &it.effective, of)).collect();
        let files = self.files.iter().filter_map(|it| row(&it.probe, &it.changes, it.compared));
        let files: Value = files.collect();
        let context = json!({"all": self.sites, "explicit": explicit, "effective": effective, "files": files});
        render_text(include_str!("summary.txt"), &context)
    }
}

/// `None` if no site changed. A list may be long, so only its first names go to the template.
fn row(name: &str, Changes { old, new, began, stopped }: &Changes, of: u64) -> Option<Value> {
    let [began_at, stopped_at] = [began, stopped].map(|all| {
        let examples = Value::from_iter(all.iter().take(3).map(|site| &**site));
        json!({"sites": all.len(), "examples": examples})
    });
    let row = json!({
        "name": name, "old": old, "new": new, "of": of, "began": began_at, "stopped": stopped_at,
    });
    (began.len() + stopped.len() > 0).then_some(row)
}
