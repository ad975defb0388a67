//! A folder in which the manual's commands can be typed as they stand, and reach only a local web.

mod folder_host;

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

use crate::Web;
use crate::sites::demo;

/// The files that the manual's examples name. A user's edits to them are kept.
const FILES: [(&str, &str); 8] = [
    (
        "sites.txt",
        "news.example\ncafe.example\nosprey-journal.example\nflint-museum.test\nindigo-library.test\n",
    ),
    ("watched.txt", "news.example\ncafe.example\n"),
    (
        "www/news.example/robots.txt",
        "License: https://news.example/license.xml\n\nUser-agent: GPTBot\nDisallow: /news/\n\n\
         User-agent: *\nContent-Signal: search=yes, ai-train=no\nAllow: /\n",
    ),
    (
        "www/news.example/license.xml",
        "<rsl xmlns=\"https://rslstandard.org/rsl\">\n  <content url=\"/\">\n    \
         <license><permits type=\"usage\">search</permits></license>\n  </content>\n</rsl>\n",
    ),
    (
        "www/news.example/index.html",
        "<!doctype html><html lang=en><title>News</title><h1>News</h1>\n",
    ),
    ("www/cafe.example/robots.txt", "User-agent: *\nDisallow: /bookings/\n"),
    ("www/cafe.example/llms.txt", "# Café\n\n- [Menu](https://cafe.example/menu.md)\n"),
    (
        "www/cafe.example/index.html",
        "<!doctype html><html lang=en><title>Cafe</title><h1>Cafe</h1>\n",
    ),
];

/// Stands in for `fetcher` on the `PATH`.
const FETCHER: &str = include_str!("fetcher.sh");

/// The demo's sites and those under `www/`, served until this is dropped.
pub struct Sandbox {
    web: Web,
    dir: PathBuf,
    binaries: PathBuf,
    stand_in: tempfile::TempDir,
}

impl Sandbox {
    /// Fills `dir` with what it lacks. `binaries` is the folder with `fetcher` and `analyzer`.
    pub fn start(dir: &Path, binaries: &Path) -> io::Result<Self> {
        let dir = std::path::absolute(dir)?;
        let mut sites = demo::sites();
        sites.rows.sort_by_key(|row| row.rank);
        let ranking: String =
            sites.rows.iter().map(|row| format!("{},{}\n", row.rank, row.domain)).collect();
        let kinds = sites.rows.iter().map(|row| format!("{},{}\n", row.domain, row.trade));
        let kinds = "domain,kind\nnews.example,news\ncafe.example,shop\n".to_owned()
            + &String::from_iter(kinds);
        let lists = [("ranking.csv", &*ranking), ("kinds.csv", &*kinds)];
        for (name, content) in FILES.into_iter().chain(lists) {
            let path = dir.join(name);
            if !path.exists() {
                fs::create_dir_all(path.parent().unwrap_or(&dir))?;
                fs::write(path, content)?;
            }
        }
        for entry in fs::read_dir(dir.join("www"))? {
            sites.hosts.push(folder_host::serving(entry?.path()));
        }
        // Not in the temporary directory, where a system may forbid running programs.
        let stand_in = tempfile::Builder::new().prefix(".bin-").tempdir_in(&dir)?;
        let fetcher = stand_in.path().join("fetcher");
        fs::write(&fetcher, FETCHER)?;
        fs::set_permissions(&fetcher, Permissions::from_mode(0o755))?;
        let binaries = std::path::absolute(binaries)?;
        Ok(Self { web: Web::unlogged(sites.hosts), dir, binaries, stand_in })
    }

    /// Makes `command` run in the folder, with a `fetcher` that visits this web and no other.
    pub fn enclose(&self, command: &mut Command) -> io::Result<()> {
        let inherited = env::var_os("PATH").unwrap_or_default();
        let ours = [self.stand_in.path().to_owned(), self.binaries.clone()];
        let path = env::join_paths(ours.into_iter().chain(env::split_paths(&inherited)));
        command.current_dir(&self.dir).env("PATH", path.map_err(io::Error::other)?);
        command.env("SANDBOX_FETCHER", self.binaries.join("fetcher"));
        for (flag, value) in self.web.flags() {
            command.env(format!("SANDBOX{}", flag[1..].replace('-', "_").to_uppercase()), value);
        }
        Ok(())
    }
}
