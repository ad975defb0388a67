//! The agents as a table for people.

use std::io::{self, Write};

use wmrw_shared::base::text::{counted, printable, thousands};

use super::{Agent, Agents};

impl Agents {
    pub(crate) fn write_table(&self, out: &mut impl Write) -> io::Result<()> {
        let (names, sites) =
            (counted(self.agents.len() as u64, "name"), counted(self.sites, "site"));
        writeln!(out, "{names} in the robots.txt of {sites}.")?;
        if self.agents.is_empty() {
            return Ok(());
        }
        if self.weighted {
            writeln!(out, "Shares are weighted, and of the sites with a robots.txt.")?;
        }
        let places = Vec::from_iter(self.agents.iter().map(Agent::place));
        let place_width = places.iter().map(String::len).fold("Codebook".len(), usize::max);
        let width = if self.weighted { 18 } else { 9 };
        // The name is last, where a long one moves no column.
        let mut row = |blocked: &str, named: &str, place: &str, name: &str| {
            writeln!(out, "{blocked:>width$}  {named:>width$}  {place:place_width$}  {name}")
        };
        row("Block it", "Name it", "Codebook", "Agent")?;
        for (agent, place) in self.agents.iter().zip(&places) {
            let blocked = cell(agent.explicit, agent.explicit_rate);
            row(&blocked, &cell(agent.named, agent.named_rate), place, &printable(&agent.name))?;
        }
        Ok(())
    }
}

impl Agent {
    /// Where the codebook has it.
    fn place(&self) -> String {
        match (&self.group, self.purpose, &self.variant_of) {
            (Some(group), ..) => format!("group:{group}"),
            (_, Some(purpose), _) => purpose.to_string(),
            (.., Some(token)) => format!("variant of {token}"),
            _ => "unlisted".to_owned(),
        }
    }
}

fn cell(sites: u64, rate: Option<f64>) -> String {
    let share = match rate.map(|rate| rate * 100.0) {
        None => return thousands(sites),
        Some(..0.005) if sites > 0 => "<0.01%".to_owned(),
        Some(percent) => format!("{percent:.2}%"),
    };
    format!("{} {share:>8}", thousands(sites))
}
