//! The manual against the product: its commands run, and its links lead somewhere.
//!
//! Each page's `sh` and `console` blocks run in order in a sandbox (`make sandbox`). The guide gets
//! a fresh one, and the other pages one in which the README's commands have run. A command must
//! succeed, unless its comment says `exit 1`. A block that cannot run on loopback follows a line
//! `<!-- not run: REASON -->`, and its commands are only parsed.
//!
//! Each line of a `text` block must be one that the page's commands printed, with `…` for any text,
//! unless the block follows a line `<!-- not checked: REASON -->`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use wmrw_tests::Product;
use wmrw_tests::harness::bin_dir;

const PROGRAMS: [&str; 2] = ["fetcher", "analyzer"];
/// Run where they prepare a file for a program. Any other command is another project's.
const HELPERS: [&str; 4] = ["echo", "printf", "mkdir", "local-web"];

struct Page {
    path: PathBuf,
    /// The text outside the fenced blocks.
    prose: String,
    shell_blocks: Vec<Block>,
    /// The lines that it shows as its commands' output.
    shown: Vec<String>,
}

struct Block {
    is_run: bool,
    /// The lines, with continuations joined, and without a console's output.
    commands: Vec<String>,
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn files_in(folder: &str, extension: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(root().join(folder)).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|found| found == extension)).collect()
}

/// The README, and then the pages that it must link.
fn pages() -> Vec<Page> {
    let top = ["README.md", "CONTRIBUTING.md", "CHANGELOG.md"].map(|name| root().join(name));
    top.into_iter().chain(files_in("docs", "md")).map(Page::read).collect()
}

/// Whether `line` is `shown`, in which `…` stands for any text.
fn fits(line: &str, shown: &str) -> bool {
    let Some((start, rest)) = shown.split_once('…') else { return line == shown };
    line.strip_prefix(start).is_some_and(|line| {
        line.char_indices().any(|(at, _)| fits(&line[at..], rest)) || rest.is_empty()
    })
}

fn program_of(command: &str) -> &str {
    command.split_whitespace().next().unwrap_or_default()
}

fn is_ours(command: &str) -> bool {
    PROGRAMS.contains(&program_of(command))
}

/// A command without its comment, and without the programs that its output is piped to.
fn bare(command: &str) -> &str {
    [" #", " | "].iter().fold(command, |command, end| command.split(end).next().unwrap()).trim()
}

/// Whether it has a `..` that is no range between digits, as in `2016..2025`.
fn goes_up(command: &str) -> bool {
    let is_a_digit = |it: char| it.is_ascii_digit();
    command.match_indices("..").any(|(at, _)| {
        !(command[..at].ends_with(is_a_digit) && command[at + 2..].starts_with(is_a_digit))
    })
}

impl Page {
    fn read(path: PathBuf) -> Self {
        let text = fs::read_to_string(&path).unwrap_or_else(|_| panic!("no {}", path.display()));
        let (mut prose, mut shell_blocks, mut shown) = (String::new(), Vec::new(), Vec::new());
        let mut parts = text.split("\n```");
        while let Some(before) = parts.next() {
            prose += before;
            let Some((language, body)) = parts.next().and_then(|it| it.split_once('\n')) else {
                continue;
            };
            let body = body.replace("\\\n", " ");
            let mark = before.trim_end().lines().last().unwrap_or_default();
            let is_marked = |start| {
                let reason = mark.strip_prefix(start).and_then(|it| it.strip_suffix(" -->"));
                reason.is_some_and(|reason| !reason.is_empty())
            };
            let commands = match language {
                "sh" | "bash" => body.lines().map(String::from).collect(),
                "console" => {
                    body.lines().filter_map(|it| Some(it.strip_prefix("$ ")?.into())).collect()
                }
                _ if body.lines().any(is_ours) => {
                    panic!("{}: mark this `sh`:\n{body}", path.display())
                }
                "text" if !is_marked("<!-- not checked: ") => {
                    shown.extend(body.lines().map(String::from));
                    continue;
                }
                _ => continue,
            };
            shell_blocks.push(Block { is_run: !is_marked("<!-- not run: "), commands });
        }
        Self { path, prose, shell_blocks, shown }
    }

    /// The text between backticks.
    fn spans(&self) -> impl Iterator<Item = String> {
        self.prose.split('`').skip(1).step_by(2).map(|span| span.replace('\n', " "))
    }

    fn commands(&self) -> impl Iterator<Item = String> {
        self.shell_blocks.iter().flat_map(|block| &block.commands).map(|it| bare(it).to_owned())
    }

    /// Runs the page in the folder `dir`, and returns how many commands that were.
    fn run(&self, dir: &Path) -> usize {
        let (mut script, mut count) = (String::new(), 0);
        let mut add = |command: &str, code: u8| {
            let quoted = format!("'{}'", command.replace('\'', r"'\''"));
            script +=
                &format!("printf '$ %s\\n' {quoted} >&2\n{command}\n[ $? = {code} ] || exit 1\n");
            count += 1;
        };
        for Block { is_run, commands } in &self.shell_blocks {
            if !is_run {
                for command in commands.iter().map(|command| bare(command)) {
                    if is_ours(command) {
                        add(&format!("{} --help", command.split(" >").next().unwrap()), 0);
                    } else if let Some(flags) = command.strip_prefix("deploy/slurm/submit ") {
                        add(
                            &format!("fetcher run {} --help", &flags[flags.find("--").unwrap()..]),
                            0,
                        );
                    }
                }
            } else if commands.iter().any(|command| is_ours(command)) {
                for command in commands {
                    if is_ours(command) || HELPERS.contains(&program_of(command)) {
                        let unquoted: String = bare(command).split('\'').step_by(2).collect();
                        let leaves = goes_up(&unquoted)
                            || [" /", ">/", "$"].iter().any(|it| unquoted.contains(it));
                        assert!(
                            !leaves,
                            "`{command}` leaves the sandbox; mark its block as not run"
                        );
                        add(bare(command), command.contains("# exit 1").into());
                    }
                }
            }
        }
        if count > 0 {
            let local_web = Path::new(env!("CARGO_BIN_EXE_local-web"));
            // `WMRW_BIN` may name a folder that has only the two programs.
            let script =
                format!("PATH=$PATH:'{}'\n{script}", local_web.with_file_name("").display());
            let mut sandbox = Command::new(local_web);
            sandbox.args(["sandbox", "--dir"]).arg(dir).args(["--", "sh", "-c", &script]);
            let output = sandbox.env("WMRW_BIN", bin_dir()).env("HOME", dir).output().unwrap();
            let said = String::from_utf8_lossy(&output.stderr);
            assert!(
                output.status.success(),
                "{}: the last command failed:\n{said}",
                self.path.display()
            );
            let printed = String::from_utf8_lossy(&output.stdout) + said;
            for shown in &self.shown {
                let is_printed = printed.lines().any(|line| fits(line, shown));
                assert!(is_printed, "{}: `{shown}` is not in:\n{printed}", self.path.display());
            }
        }
        count
    }

    /// The anchors of its headings, as GitHub makes them.
    fn anchors(&self) -> Vec<String> {
        let headings = self.prose.lines().filter(|line| line.starts_with('#'));
        let anchor = |heading: &str| {
            let text = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
            text.chars().filter(|&c| c.is_alphanumeric() || c == '-' || c == '_').collect()
        };
        headings.map(anchor).collect()
    }
}

#[test]
fn the_commands_run() {
    let (pages, scratch) = (pages(), Product::new());
    let readme = scratch.path("readme");
    assert!(pages[0].run(&readme) >= 3);
    let run = |page: &Page| {
        let dir = scratch.path(page.path.file_name().unwrap());
        if !page.path.ends_with("guide.md") {
            assert!(Command::new("cp").arg("-R").args([&readme, &dir]).status().unwrap().success());
        }
        page.run(&dir)
    };
    let counts = std::thread::scope(|scope| {
        let halves = pages[1..].chunks(pages.len() / 2);
        let threads: Vec<_> =
            halves.map(|half| scope.spawn(|| half.iter().map(run).sum::<usize>())).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).sum::<usize>()
    });
    assert!(counts >= 60, "only {counts} commands were found");
}

#[test]
fn the_commands_and_flags_in_the_text_exist() {
    let mut named = BTreeMap::<Vec<String>, BTreeSet<String>>::new();
    for span in pages().iter().flat_map(Page::spans).filter(|span| is_ours(span)) {
        let is_name = |word: &&str| word.chars().all(|c| c.is_ascii_lowercase());
        let words = span.split_whitespace().take_while(is_name).map(String::from).collect();
        let flags = span.split([' ', '[', ']', '|']).filter(|word| word.starts_with("--"));
        named.entry(words).or_default().extend(flags.map(String::from));
    }
    assert!(named.len() >= 15);
    for (words, flags) in named {
        let mut call = Command::new(bin_dir().join(&words[0]));
        let output = call.args(&words[1..]).arg("--help").output().unwrap();
        assert!(output.status.success(), "there is no `{}`", words.join(" "));
        let help = String::from_utf8(output.stdout).unwrap();
        for flag in flags {
            assert!(help.split_whitespace().any(|word| word == flag), "{words:?} has no {flag}");
        }
    }
}

#[test]
fn the_make_targets_and_source_paths_exist() {
    let makefiles = [root().join("Makefile")].into_iter().chain(files_in("make", "mk"));
    let rules: String = makefiles.map(|path| fs::read_to_string(path).unwrap()).collect();
    let targets: Vec<_> = (rules.lines().filter_map(|line| line.strip_prefix(".PHONY:")))
        .flat_map(str::split_whitespace)
        .collect();
    for page in pages() {
        for command in page.commands().chain(page.spans()) {
            let (program, name) = (program_of(&command), page.path.display());
            let is_there = if program == "make" {
                let mut words = command.split_whitespace().skip(1);
                words.find(|word| !word.contains('=')).is_none_or(|target| {
                    match target.strip_suffix('…') {
                        Some(start) => targets.iter().any(|known| known.starts_with(start)),
                        None => targets.contains(&target),
                    }
                })
            } else {
                let folders = ["deploy/", "make/", "shared/", "fetcher/", "analyzer/", "tests/"];
                !folders.iter().any(|it| program.starts_with(it)) || root().join(program).exists()
            };
            assert!(is_there, "{name}: there is no `{command}`");
        }
    }
}

#[test]
fn the_links_lead_somewhere_and_the_readme_lists_every_page() {
    let pages = pages();
    let mut broken = Vec::new();
    for page in &pages {
        let links = page.prose.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.starts_with("https://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let path =
                if file.is_empty() { page.path.clone() } else { page.path.with_file_name(file) };
            let has_anchor = || Page::read(path.clone()).anchors().iter().any(|it| it == anchor);
            if !path.exists() || !(anchor.is_empty() || has_anchor()) {
                broken.push(format!("{}: {link}", page.path.display()));
            }
        }
    }
    for page in &pages[1..] {
        let link = format!("]({})", page.path.strip_prefix(root()).unwrap().display());
        if !pages[0].prose.contains(&link) {
            broken.push(format!("README.md lacks {link}"));
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}
