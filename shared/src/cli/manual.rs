//! The commands that describe the others: `completions` and `man`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use clap::{Command, Subcommand, ValueHint};
use clap_complete::Shell;

use super::{conclude, results};

#[derive(Subcommand)]
pub(super) enum Manual {
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: Shell,
    },
    /// Write a man page for each command, and print their paths
    Man {
        /// Where the pages go
        #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
        out: PathBuf,
    },
}

impl Manual {
    pub(super) fn add_to(binary: Command) -> Command {
        let name = binary.get_name();
        let completions = format!(
            "Examples:
  {name} completions bash > ~/.local/share/bash-completion/completions/{name}
  {name} completions zsh > ~/.zfunc/_{name}
  {name} completions fish > ~/.config/fish/completions/{name}.fish"
        );
        let man = format!("Example:\n  {name} man --out ~/.local/share/man/man1");
        Self::augment_subcommands(binary)
            .mut_subcommand("completions", |command| command.after_help(completions))
            .mut_subcommand("man", |command| command.after_help(man))
    }

    pub(super) fn run(self, mut binary: Command) -> anyhow::Result<ExitCode> {
        let mut out = results();
        match self {
            Self::Completions { shell } => {
                // The generator panics on a write error, so it writes to memory.
                let (name, mut script) = (binary.get_name().to_owned(), Vec::new());
                clap_complete::generate(shell, &mut binary, name, &mut script);
                out.write_all(&script)?;
            }
            Self::Man { out: dir } => {
                let unwritable =
                    || format!("cannot write to {}; choose another --out", dir.display());
                std::fs::create_dir_all(&dir).with_context(unwritable)?;
                let mut binary = binary.disable_help_subcommand(true);
                binary.build();
                for path in write_pages(&binary, &dir).with_context(unwritable)? {
                    writeln!(out, "{}", path.display())?;
                }
            }
        }
        conclude(out, true)
    }
}

/// Writes the man page of a command and those of the commands below it.
fn write_pages(command: &Command, dir: &Path) -> io::Result<Vec<PathBuf>> {
    // The generator's own synopsis drops the options' values.
    let usage = command.clone().render_usage().to_string().replacen("Usage:", "", 1);
    let mut paths =
        vec![clap_mangen::Man::new(command.clone().override_usage(usage)).generate_to(dir)?];
    for child in command.get_subcommands() {
        paths.extend(write_pages(child, dir)?);
    }
    Ok(paths)
}
