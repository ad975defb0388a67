//! One thing that a document says otherwise than before, and how such things are worded.

use indexmap::IndexMap;
use serde::Serialize;
use wmrw_shared::base::text::counted;

use crate::page::wording::shortened;

pub(super) const STAR: &str = "*";

#[derive(Debug, Serialize)]
pub(super) struct Difference {
    pub(super) subject: String,
    pub(super) before: String,
    pub(super) after: String,
    /// `*`, for the verdict of a token that has no group of its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) follows: Option<&'static str>,
    #[serde(skip)]
    pub(super) is_of_a_token: bool,
}

impl Difference {
    pub(super) fn new(subject: &str, before: &str, after: &str) -> Self {
        let [subject, before, after] = [subject, before, after].map(String::from);
        Self { subject, before, after, follows: None, is_of_a_token: false }
    }

    /// For what is known to differ, and only the lines can show.
    pub(super) fn unspecific(subject: &str) -> Self {
        Self::new(subject, "as before", "changed")
    }
}

/// The differences for people. The tokens that merely follow `*` share its line.
pub(super) fn in_words(differences: &[Difference]) -> Vec<String> {
    if differences.is_empty() {
        return vec!["no change in meaning".to_owned()];
    }
    let followers = differences.iter().filter(|it| it.follows.is_some()).count() as u64;
    folded(differences.iter().filter(|it| it.follows.is_none()).map(|it| {
        let how = match (&*it.before, &*it.after) {
            ("as before", "changed") => "changed".to_owned(),
            (before, after) if it.subject == STAR && followers > 0 => {
                let tokens = counted(followers, "listed token");
                format!("{before} → {after}, and so for {tokens} that no group names")
            }
            (before, after) => format!("{before} → {after}"),
        };
        (&*it.subject, how, it.is_of_a_token)
    }))
}

/// A line for each subject and what is said of it. More than three tokens of which the same is said
/// share one.
pub(super) fn folded<'a>(said: impl Iterator<Item = (&'a str, String, bool)>) -> Vec<String> {
    let mut subjects: IndexMap<_, Vec<&str>> = IndexMap::new();
    for (subject, what, is_a_token) in said {
        subjects.entry((what, (!is_a_token).then_some(subject))).or_default().push(subject);
    }
    let mut lines = Vec::new();
    for ((what, _), subjects) in subjects {
        let together = if subjects.len() > 3 { subjects.len() } else { 1 };
        lines.extend(subjects.chunks(together).map(|it| format!("{}: {what}", it.join(", "))));
    }
    lines
}

/// As much of `lines` as fits under a line of a timeline. `changes` shows them all.
pub(super) fn abridged(lines: Vec<String>) -> Vec<String> {
    const MOST: usize = 12;
    let more = (lines.len() > MOST).then(|| format!("and {} more", lines.len() - MOST));
    lines.iter().take(MOST).map(|line| shortened(line, 1000)).chain(more).collect()
}
