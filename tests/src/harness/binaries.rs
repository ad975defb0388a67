//! Finds the binaries, and sees to it that they are current.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

/// The folder with `fetcher` and `analyzer`.
///
/// That is `WMRW_BIN` if it is set. Otherwise Cargo is asked to build them, once per process,
/// because `cargo test` does not build the binaries of other packages.
pub fn bin_dir() -> &'static Path {
    static DIR: LazyLock<Result<PathBuf, String>> = LazyLock::new(|| {
        match env::var_os("WMRW_BIN") {
            // Cargo runs tests in their package, but people name paths from the workspace.
            Some(dir) => Ok(workspace().join(dir)),
            None => build(),
        }
    });
    DIR.as_deref().unwrap_or_else(|error| panic!("{error}"))
}

fn workspace() -> &'static Path {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    package.parent().expect("the package is in a workspace")
}

fn build() -> Result<PathBuf, String> {
    let this = env::current_exe().map_err(|error| error.to_string())?;
    let dir = (this.ancestors().skip(1))
        .find(|dir| !dir.ends_with("deps"))
        .ok_or("the test binary is not in a target directory")?;
    let profile = match dir.file_name().and_then(|name| name.to_str()) {
        Some("debug") | None => "dev",
        Some(profile) => profile,
    };
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo
        .current_dir(workspace())
        .args(["build", "--quiet", "--workspace", "--profile", profile])
        .args(["--bin", "fetcher", "--bin", "analyzer"]);
    if let Some(target) = dir.parent() {
        cargo.arg("--target-dir").arg(target);
    }
    // Build scripts watch these, so inheriting the test's would rebuild their crates each time.
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            cargo.env_remove(&name);
        }
    }
    let output = cargo.output().map_err(|e| format!("running cargo: {e}"))?;
    match output.status.success() {
        true => Ok(dir.to_owned()),
        false => Err(String::from_utf8_lossy(&output.stderr).into_owned()),
    }
}
