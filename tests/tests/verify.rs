//! `make verify` in a scratch clone. Only `make test-verify` runs the test that compiles.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::json;
use wmrw_tests::*;

/// A repository whose one commit holds the working tree.
struct Clone {
    root: PathBuf,
    /// Our own target directory, whose compiled dependencies the clone uses.
    target: PathBuf,
}

impl Clone {
    /// Its place is fixed, so that a second run compiles only what has changed.
    fn new() -> Self {
        let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap().to_owned();
        let clone = Self { root: target.join("tmp/verify/clone"), target };
        let _ = fs::remove_dir_all(&clone.root);
        let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
        let files = Command::new("git")
            .current_dir(workspace)
            .args(["ls-files", "-coz", "--exclude-standard"])
            .output();
        for file in String::from_utf8(files.unwrap().stdout).unwrap().split_terminator('\0') {
            if workspace.join(file).is_file() {
                fs::create_dir_all(clone.root.join(file).parent().unwrap()).unwrap();
                fs::copy(workspace.join(file), clone.root.join(file)).unwrap();
            }
        }
        // Cargo keeps apart what went through a wrapper, so the clone's crates never replace ours.
        fs::write(clone.beside("rustc"), "#!/bin/sh\nexec \"$@\"\n").unwrap();
        fs::set_permissions(clone.beside("rustc"), fs::Permissions::from_mode(0o755)).unwrap();
        clone.git(&["init", "--quiet"]);
        clone.commit();
        clone
    }

    fn beside(&self, name: &str) -> PathBuf {
        self.root.with_file_name(name)
    }

    fn git(&self, words: &[&str]) -> String {
        let identity = [
            "-c",
            "user.name=Test",
            "-c",
            "user.email=test@lab.test",
            "-c",
            "commit.gpgsign=false",
        ];
        let output = Command::new("git")
            .current_dir(&self.root)
            .args(identity)
            .args(words)
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    fn commit(&self) {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--message", "Change"]);
    }

    fn edit(&self, file: &str, from: &str, to: &str) {
        let text = fs::read_to_string(self.root.join(file)).unwrap();
        assert!(text.contains(from), "{file} no longer has {from:?}");
        fs::write(self.root.join(file), text.replacen(from, to, 1)).unwrap();
    }

    /// Whether `make verify` passed, and all that it printed.
    fn verify(&self, data: &Path, more: &[&str]) -> (bool, String) {
        let mut make = Command::new("make");
        // Build scripts watch some of a test's variables, and make hands its own down.
        for (name, _) in std::env::vars() {
            if ["CARGO_PKG_", "CARGO_MANIFEST_", "MAKE", "BASE", "CODEBOOK"]
                .iter()
                .any(|it| name.starts_with(it))
            {
                make.env_remove(name);
            }
        }
        let Output { status, stdout, stderr } = (make.current_dir(&self.root))
            .env("CARGO_TARGET_DIR", self.beside("target"))
            .env("CARGO_BUILD_BUILD_DIR", &self.target)
            .env("RUSTC_WORKSPACE_WRAPPER", self.beside("rustc"))
            .args(["verify", "PROFILE=dev", &format!("DATA={}", data.display())])
            .args(more)
            .output()
            .unwrap();
        (status.success(), String::from_utf8_lossy(&[stdout, stderr].concat()).into_owned())
    }

    /// The sites that the last `make verify` found changed.
    fn changed(&self) -> serde_json::Value {
        let [old, new] = ["old", "new"].map(|side| self.beside("target/verify").join(side));
        Call::analyzer(&["diff", "--json"]).arg(old).arg(new).output().json().at("changed")
    }
}

const RULES: &str = "analyzer/src/read/signals/page_rules.rs";

/// One story, because each step reuses what the one before it compiled.
#[test]
#[ignore = "compiles the analyzer; run `make test-verify`"]
fn verify_finds_what_a_change_moved_and_nothing_else() {
    let page =
        |rule: &str| Reply::html(format!("<!doctype html><meta name=robots content={rule}>"));
    let web = Web::start([
        Host::site("none.test").route("/", page("none")),
        Host::site("noai.test").route("/", page("noai")),
        Host::site("kite.test").robots("User-agent: KiteBot\nDisallow: /\n"),
    ]);
    let product = Product::new();
    product.fetch(&web, ["none.test", "noai.test", "kite.test"]).ok();
    let (clone, data) = (Clone::new(), product.data());

    let (passed, said) = clone.verify(&data, &[]);
    assert!(!passed && said.contains("HEAD~1 is no commit"), "{said}");

    clone.edit(RULES, "//! The rules", "//! All the rules");
    let (passed, said) = clone.verify(&data, &[]);
    assert!(
        passed && said.contains("with HEAD (") && said.contains("are equal: 3 sites"),
        "{said}"
    );
    assert_eq!(clone.git(&["status", "--porcelain"]), format!(" M {RULES}\n"));

    let mut codebook = Call::analyzer(&["codebook"]).ok().json().0;
    codebook["tokens"][0]["token"] = "KiteBot".into();
    let edited = product.write("my codebook.json", codebook.to_string());
    let (passed, said) = clone.verify(&data, &[&format!("CODEBOOK={}", edited.display())]);
    assert!(
        !passed && said.contains("1 of 3 sites changed") && said.contains("kite.test"),
        "{said}"
    );
    assert!(!said.contains("Finished"), "{said}");

    clone.edit(RULES, "(self.noindex, self.nofollow) = (true, true)", "self.noindex = true");
    clone.commit();
    let (passed, said) = clone.verify(&data, &[]);
    assert!(!passed && said.contains("with HEAD~1 ("), "{said}");
    let change = |probe| json!({"field": format!("{probe}.homeSignals.robots.nofollow"), "old": true, "new": false});
    let changes = [change("home-html"), change("home-markdown")];
    assert_eq!(clone.changed(), json!([{"domain": "none.test", "changes": changes}]));

    // A base from before `analyzer build`.
    let main = "analyzer/src/main.rs";
    clone.git(&["checkout", "--quiet", "-b", "early", "HEAD~1"]);
    fs::write(clone.root.join(main), "fn main() { std::process::exit(2) }\n").unwrap();
    clone.commit();
    clone.git(&["checkout", "--quiet", "-"]);
    let (passed, said) = clone.verify(&data, &["BASE=early"]);
    assert!(!passed && said.contains("is too old to read the archive"), "{said}");
}

/// With `CODEBOOK` and an analyzer in place, the script compiles nothing.
#[test]
fn a_lost_site_does_not_end_the_comparison() {
    let (web, product) = (Web::start([Host::site("a.test"), Host::site("b.test")]), Product::new());
    let run = product.fetch(&web, ["a.test", "b.test"]);
    run.clone().flag("--limit", "1").ok();
    run.ok();
    fs::remove_file(&product.archive_files()[0]).unwrap();
    fs::create_dir(product.path("target")).unwrap();
    std::os::unix::fs::symlink(harness::bin_dir(), product.path("target/debug")).unwrap();
    let codebook = product.write("codebook.json", Call::analyzer(&["codebook"]).ok().stdout);
    let Output { status, stdout, stderr } = Command::new("sh")
        .current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap())
        .args(["make/verify.sh", "dev", product.path("target").to_str().unwrap(), "debug"])
        .envs([("DATA", product.data()), ("CODEBOOK", codebook), ("BASE", PathBuf::new())])
        .output()
        .unwrap();
    let said = String::from_utf8_lossy(&[stdout, stderr].concat()).into_owned();
    assert!(status.success() && said.contains("damage: "), "{said}");
    assert!(said.contains("are equal: 1 site"), "{said}");
}
