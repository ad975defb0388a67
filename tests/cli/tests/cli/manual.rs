use std::fs;

use wmrw_tests::Product;

use crate::{binaries, call, commands, full_name};

#[test]
fn every_command_has_a_man_page_with_its_flags_and_examples() {
    let product = Product::new();
    let dir = product.path("man/man1");
    let printed =
        ["fetcher man", "analyzer man"].map(|it| call(it).flag("--out", &dir).ok().stdout);
    assert_eq!(printed.concat().lines().count(), commands().len());
    for command in commands() {
        let name = full_name(&command);
        let page = fs::read_to_string(dir.join(name.replace(' ', "-") + ".1")).unwrap();
        let page = page.replace("\\-", "-");
        for arg in command.get_arguments().filter(|arg| !arg.is_hide_set()) {
            let flag = arg.get_long().map(|long| format!("\\fB--{long}\\fR"));
            assert!(flag.is_none_or(|flag| page.contains(&flag)), "{arg} is not in:\n{page}");
        }
        let (_, examples) = page.split_once("Example").unwrap();
        assert!(examples.lines().any(|line| line.trim_start().starts_with(name)), "{page}");
    }
    let file = product.write("file", "");
    call("fetcher man").flag("--out", file).exits(2).says("choose another --out");
}

#[test]
fn every_shell_completes_every_command() {
    for binary in binaries() {
        for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
            let script = call(&format!("{} completions {shell}", binary.get_name())).ok().stdout;
            for word in binary.get_subcommands().map(|it| it.get_name()).chain(["data-dir"]) {
                assert!(script.contains(word), "{shell} does not complete {word}");
            }
        }
    }
}
