//! A difference for a person to read.

use std::io::{self, Write};

use wmrw_shared::base::text::{counted, printable, thousands};

use super::Summary;
use super::changes::Change;
use super::fields::{Field, Sites, brief};
use super::totals::{Blocks, Moved, TokenMoved};

const MAX_FIELDS: usize = 100;
const MAX_TRANSITIONS: usize = 5;

pub(super) fn write(out: &mut impl Write, summary: &Summary) -> io::Result<()> {
    let Summary { counts: sites, builds, fields, quantities, tokens, .. } = summary;
    if summary.equal {
        writeln!(out, "The records are equal: {}.", counted(sites.compared, "site"))?;
    } else {
        writeln!(
            out,
            "{} of {} changed.",
            thousands(sites.changed),
            counted(sites.compared, "site")
        )?;
    }
    for (what, sites) in [("Added", &sites.added), ("Removed", &sites.removed)] {
        if sites.count > 0 {
            writeln!(out, "{what}: {}", listed(sites))?;
        }
    }
    let unknown =
        builds.unknown.iter().map(|set| format!("the {set} records have no build.json to compare"));
    section(out, "Builds", unknown.chain(builds.changes.iter().map(build_line)))?;
    let more = (fields.len() > MAX_FIELDS).then(|| {
        format!(
            "and {}; --json lists them",
            counted((fields.len() - MAX_FIELDS) as u64, "more field")
        )
    });
    section(out, "Fields", fields.iter().take(MAX_FIELDS).flat_map(field_lines).chain(more))?;
    section(out, "Quantities", quantities.iter().map(quantity_line))?;
    section(out, "Sites that disallow / for a token", tokens.iter().map(token_line))
}

fn section(
    out: &mut impl Write,
    title: &str,
    lines: impl Iterator<Item = String>,
) -> io::Result<()> {
    for (index, line) in lines.enumerate() {
        if index == 0 {
            writeln!(out, "\n{title}")?;
        }
        writeln!(out, "  {}", printable(&line))?;
    }
    Ok(())
}

fn listed(sites: &Sites) -> String {
    let examples: Vec<_> = sites.examples.iter().map(|site| printable(&site.domain)).collect();
    let more = if sites.count > examples.len() as u64 { ", …" } else { "" };
    format!("{} ({}{more})", counted(sites.count, "site"), examples.join(", "))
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

fn field_lines(Field { field, sites, transitions, others }: &Field) -> Vec<String> {
    let mut lines: Vec<_> = (transitions.iter().take(MAX_TRANSITIONS))
        .map(|step| format!("{field}: {} → {}, {}", step.old, step.new, listed(&step.sites)))
        .collect();
    if transitions.len() > MAX_TRANSITIONS || others.count > 0 {
        lines.push(format!("{field}: and other values, {} in all", counted(*sites, "site")));
    }
    lines
}

fn quantity_line(Moved { name, old, new }: &Moved) -> String {
    format!("{name}: {}", movement(Some(*old), Some(*new)))
}

fn token_line(TokenMoved { token, old, new }: &TokenMoved) -> String {
    let moved = |count: fn(Blocks) -> u64| movement(old.map(count), new.map(count));
    format!(
        "{token}: explicit {}, effective {}",
        moved(|blocks| blocks.explicit),
        moved(|blocks| blocks.effective)
    )
}

fn movement(old: Option<u64>, new: Option<u64>) -> String {
    let count = |count: Option<u64>| count.map_or("not counted".to_owned(), thousands);
    let step = format!("{} → {}", count(old), count(new));
    match old.zip(new) {
        Some((old, new)) if old == new => thousands(old),
        Some((old, new)) => format!(
            "{step} ({}{})",
            if new > old { '+' } else { '-' },
            thousands(old.abs_diff(new))
        ),
        None => step,
    }
}
