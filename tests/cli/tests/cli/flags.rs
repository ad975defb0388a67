//! The snapshot is a promise: a line may be added, but none that was released may go or narrow.

use std::fmt::Write;

use clap::{Arg, ArgAction, Command};

use crate::{commands, full_name};

fn describe(arg: &Arg, command: &Command) -> String {
    let shorts = arg.get_short().into_iter().chain(arg.get_all_short_aliases().unwrap_or_default());
    let longs = arg.get_long().into_iter().chain(arg.get_all_aliases().unwrap_or_default());
    let mut name: Vec<_> =
        shorts.map(|it| format!("-{it}")).chain(longs.map(|it| format!("--{it}"))).collect();
    let takes_value = arg.get_action().takes_values();
    if takes_value {
        name.extend(arg.get_value_names().unwrap_or_default().iter().map(ToString::to_string));
    }
    let mut facts = vec![name.join(" ")];
    let marks = [
        (arg.is_required_set(), "required"),
        (matches!(arg.get_action(), ArgAction::Append), "repeatable"),
        (arg.is_ignore_case_set(), "any letter case"),
        (arg.is_hide_set(), "hidden"),
    ];
    facts.extend(marks.iter().filter(|(holds, _)| *holds).map(|(_, mark)| mark.to_string()));
    facts.extend(arg.get_value_delimiter().map(|it| format!("split at {it:?}")));
    let values: Vec<_> = arg.get_possible_values().iter().map(|it| it.get_name().into()).collect();
    if takes_value && !values.is_empty() {
        facts.push(format!("one of {}", <[String]>::join(&values, ", ")));
    }
    if takes_value {
        facts
            .extend(arg.get_default_values().iter().map(|it| format!("default: {}", it.display())));
    }
    // A default that depends on other flags is known to the help alone.
    let help = arg.get_help().map(ToString::to_string).unwrap_or_default();
    facts.extend(help.find("[default").map(|at| help[at..].trim_matches(['[', ']']).to_owned()));
    let conflicts = command.get_arg_conflicts_with(arg);
    facts.extend(conflicts.iter().map(|other| format!("not with {other}")));
    facts.join("; ")
}

#[test]
fn the_flags_are_as_promised() {
    let mut text = String::new();
    for command in commands() {
        writeln!(text, "{}", full_name(&command)).unwrap();
        // Positional arguments keep their order, which is part of the promise.
        let mut args: Vec<_> = command.get_arguments().collect();
        args.sort_by_key(|arg| arg.get_long());
        for arg in args {
            writeln!(text, "  {}", describe(arg, &command)).unwrap();
        }
        for group in command.get_groups().filter(|group| group.is_required_set()) {
            let members: Vec<_> =
                group.get_args().map(|id| id.as_str().replace('_', "-")).collect();
            writeln!(text, "  required: one of {}", members.join(", ")).unwrap();
        }
    }
    insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!("flags", text);
    });
}
