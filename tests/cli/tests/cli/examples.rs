use crate::{binaries, call, commands, full_name};

/// The calls of our binaries under a help's last heading, without pipes and redirections.
fn examples(help: &str) -> Vec<Vec<String>> {
    let (_, block) = help.split_once("\nExample").unwrap_or_default();
    let block = block.replace("\\\n", "").replace("$(tail -n 1 checkpoints.txt)", &"0".repeat(64));
    (block.lines().skip(1))
        .map(|line| shlex::split(line).unwrap_or_else(|| panic!("open quote in `{line}`")))
        .filter(|words| words.first().is_some_and(|it| it == "fetcher" || it == "analyzer"))
        .map(|words| words.into_iter().take_while(|it| !it.starts_with(['|', '>'])).collect())
        .collect()
}

#[test]
fn every_help_has_an_example_of_its_command_and_every_example_parses() {
    for command in commands() {
        let name = full_name(&command);
        for flag in ["-h", "--help"] {
            let help = call(name).arg(flag).ok().stdout;
            let examples = examples(&help);
            let shows_it = |words: &Vec<String>| words.join(" ").starts_with(name);
            assert!(examples.iter().any(shows_it), "`{name} {flag}` has no example:\n{help}");
            for words in examples {
                let binary = binaries().into_iter().find(|it| it.get_name() == words[0]).unwrap();
                if let Err(error) = binary.try_get_matches_from(&words) {
                    panic!("`{}` in `{name} {flag}`: {error}", words.join(" "));
                }
            }
        }
    }
}

#[test]
fn every_command_and_flag_is_described() {
    let commands = commands();
    for command in &commands {
        let name = full_name(command);
        // A flattened struct's doc comment can take the place of a command's own.
        let alike = commands.iter().filter(|other| other.get_about() == command.get_about());
        let names: Vec<_> = alike.map(|other| other.get_name()).collect();
        assert!(command.get_about().is_some(), "`{name}` has no description");
        assert!(names.iter().all(|it| *it == command.get_name()), "{names:?} share a description");
        for arg in command.get_arguments().filter(|arg| !arg.is_hide_set()) {
            assert!(arg.get_help().is_some(), "`{name} {arg}` has no description");
        }
    }
}
