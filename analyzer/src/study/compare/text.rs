//! A comparison for a person to read.

use std::fmt::{self, Display, Formatter};

use wmrw_shared::base::text::{counted, printable, thousands};

use super::changes::{Changes, Comparison};

const EXAMPLES: usize = 3;

impl Display for Comparison {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let sites = &self.sites;
        writeln!(
            f,
            "{} in both collections. Counted apart: {} only in the old, {} only in the new, {} excluded.",
            counted(sites.in_both, "site"),
            thousands(sites.only_old),
            thousands(sites.only_new),
            thousands(sites.excluded)
        )?;
        let compared = counted(sites.robots_compared, "site");
        let mut is_unchanged = true;
        for (rule, is_explicit) in
            [("by name (explicit)", true), ("by name or by * (effective)", false)]
        {
            let tokens = self.tokens.iter().map(|token| {
                (&token.token, if is_explicit { &token.explicit } else { &token.effective })
            });
            for (place, (token, changes)) in tokens.filter(|(_, c)| !c.is_empty()).enumerate() {
                if place == 0 {
                    writeln!(
                        f,
                        "\nBlocking {rule}, among the {compared} with robots.txt known in both"
                    )?;
                }
                writeln!(f, "  {}: {}", printable(token), movement(changes))?;
                write_sites(f, changes, "began blocking", "stopped blocking")?;
                is_unchanged = false;
            }
        }
        for (place, file) in self.files.iter().filter(|file| !file.changes.is_empty()).enumerate() {
            if place == 0 {
                writeln!(f, "\nFiles, among the sites that answered for them in both")?;
            }
            let (movement, compared) = (movement(&file.changes), counted(file.compared, "site"));
            writeln!(f, "  {}: {movement} of {compared}", file.probe)?;
            write_sites(f, &file.changes, "adopted it", "dropped it")?;
            is_unchanged = false;
        }
        if is_unchanged {
            writeln!(
                f,
                "No site began or stopped blocking a token, or adopted or dropped a file."
            )?;
        }
        Ok(())
    }
}

fn movement(changes: &Changes) -> String {
    format!("{} → {}", thousands(changes.old), thousands(changes.new))
}

fn write_sites(
    f: &mut Formatter<'_>,
    changes: &Changes,
    began: &str,
    stopped: &str,
) -> fmt::Result {
    for (domains, verb) in [(&changes.began, began), (&changes.stopped, stopped)] {
        if !domains.is_empty() {
            let examples = domains[..domains.len().min(EXAMPLES)].join(", ");
            let more = if domains.len() > EXAMPLES { ", …" } else { "" };
            let count = thousands(domains.len() as u64);
            writeln!(f, "    {count} {verb}: {}{more}", printable(&examples))?;
        }
    }
    Ok(())
}
