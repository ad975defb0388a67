//! Man pages, from the definitions that `--help` comes from.

use std::io;

use clap::Command;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};

pub(super) struct Page {
    pub(super) file_name: String,
    pub(super) roff: Vec<u8>,
}

/// A page for the binary, and one for each command below it.
pub(super) fn pages(binary: Command) -> io::Result<Vec<Page>> {
    let mut binary = binary.disable_help_subcommand(true);
    binary.build();
    let source = format!("{} {}", binary.get_name(), binary.get_version().unwrap_or_default());
    let mut pages = Vec::new();
    let mut waiting = vec![(&binary, None)];
    while let Some((command, parent)) = waiting.pop() {
        pages.push(page(command, parent, &source)?);
        waiting.extend(command.get_subcommands().map(|child| (child, Some(command))));
    }
    pages.sort_by(|a, b| a.file_name.cmp(&b.file_name));
    Ok(pages)
}

fn page(command: &Command, parent: Option<&Command>, source: &str) -> io::Result<Page> {
    // The generator's own synopsis drops the options' values.
    let usage = command.clone().render_usage().to_string();
    let man = Man::new(command.clone().override_usage(usage.replacen("Usage:", "", 1)))
        .title(page_name(command).to_uppercase())
        // No date, so that a page is the same on any day. Unquoted, the next field would move up.
        .date("\"\"")
        .source(source)
        .manual("Who May Read the Web?");
    let after_help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    let (notes, examples) = after_help.split_at(after_help.find("Example").unwrap_or_default());

    let mut roff = Vec::new();
    man.render_title(&mut roff)?;
    man.render_name_section(&mut roff)?;
    man.render_synopsis_section(&mut roff)?;
    man.render_description_section(&mut roff)?;
    if !notes.is_empty() {
        Roff::new().control("PP", []).text([roman(notes.trim())]).to_writer(&mut roff)?;
    }
    man.render_options_section(&mut roff)?;
    if command.has_subcommands() {
        man.render_subcommands_section(&mut roff)?;
    }
    // Unfilled, so that each example keeps its lines.
    let mut end = Roff::new();
    end.control("SH", ["EXAMPLES"]).control("nf", []);
    for line in examples.lines().skip(1) {
        end.text([roman(line.strip_prefix("  ").unwrap_or(line))]);
    }
    end.control("fi", []);
    if let Some(parent) = parent {
        end.control("SH", ["SEE ALSO"]).text([bold(page_name(parent)), roman("(1)")]);
    }
    end.to_writer(&mut roff)?;
    Ok(Page { file_name: man.get_filename(), roff })
}

/// Such as `analyzer-ledger-append`.
fn page_name(command: &Command) -> &str {
    command.get_display_name().unwrap_or(command.get_name())
}
