//! A list with a name on each line, which may be the `User-agent` lines of a robots.txt.

use super::{Entry, left_out, token};
use crate::robots::{Content, Field, Reading, lines};

const HEADINGS: [&str; 8] =
    ["name", "names", "token", "tokens", "agent", "agents", "user-agent", "user agent"];
const SEPARATORS: [char; 3] = [',', ';', '\t'];

pub(super) fn entries(text: &str) -> impl Iterator<Item = Entry> {
    let numbered = text.lines().flat_map(|line| line.split('\r')).zip(1..);
    numbered.filter_map(|(line, number): (_, u64)| {
        let entry = name_in(line)?.map_err(doubt).and_then(token);
        Some(entry.map_err(|cause| left_out(&format!("line {number}"), line.trim(), cause)))
    })
}

/// The line that gives `name` in such a list; `None` if it cannot be a token.
pub fn list_line(name: &str) -> Option<String> {
    token(name).ok()?;
    let is_plain = name_in(name) == Some(Ok(name));
    Some(if is_plain { name.to_owned() } else { format!("User-agent: {name}") })
}

fn doubt(likeness: &str) -> String {
    format!("it looks like {likeness}; if it is one name, put `User-agent:` before it")
}

/// The name on a line, or what else the line looks like. `None` if it has nothing to add.
fn name_in(line: &str) -> Option<Result<&str, &'static str>> {
    // Files that were joined have a byte-order mark each.
    let line = line.trim_start_matches('\u{feff}').split('#').next()?.trim();
    let content = lines(line.as_bytes(), Reading::Rfc9309).next().map(|line| line.content);
    if let Some(Content::Record(record)) = content {
        return match record.field {
            Field::UserAgent if record.value == b"*" => None,
            Field::UserAgent => Some(Ok(line.split_once(':')?.1.trim())),
            Field::Unknown => Some(Err("a directive or an address")),
            _ => None,
        };
    }
    // A spreadsheet adds empty cells and quotes, and a document adds bullets.
    let cell = line.trim_matches(SEPARATORS);
    let cell = ["- ", "* ", "• "].iter().find_map(|it| cell.strip_prefix(it)).unwrap_or(cell);
    let unquoted = ['"', '\''].iter().find_map(|&it| cell.strip_prefix(it)?.strip_suffix(it));
    let name = unquoted.unwrap_or(cell).trim();
    // A whole `User-Agent` string has separators in its parentheses.
    let before_comment = name.split('(').next()?;
    Some(match name {
        "" => return None,
        _ if before_comment.contains(SEPARATORS) => Err("several names or columns"),
        _ if name.starts_with(['{', '[', '<', '"', '`']) => Err("markup"),
        _ if name.starts_with("//") => Err("a comment"),
        _ if HEADINGS.iter().any(|it| it.eq_ignore_ascii_case(name)) => Err("a heading"),
        _ => Ok(name),
    })
}
