//! One call of a binary: its command line, the running process, and how it ended.

use std::ffi::{OsStr, OsString};
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::NamedTempFile;

use super::{Record, assert_has, bin_dir, wait_until};
use crate::Web;

/// What styles or wraps the output. A test sets these itself, so that it passes in anyone's shell.
const TERMINAL_VARIABLES: [&str; 7] =
    ["CI", "CLICOLOR", "CLICOLOR_FORCE", "COLUMNS", "NO_COLOR", "RUST_LOG", "TERM"];

/// A proxy of the user's would take a download off loopback. Each counts in either letter case.
const PROXY_VARIABLES: [&str; 4] = ["ALL_PROXY", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"];

/// A command line. It can be run any number of times.
#[derive(Clone, Debug)]
#[must_use = "a call does nothing until `ok`, `exits`, `output` or `spawn`"]
pub struct Call {
    wrapper: Vec<OsString>,
    binary: &'static str,
    words: Vec<OsString>,
    flags: Vec<(String, OsString)>,
    env: Vec<(String, OsString)>,
}

impl Call {
    /// `fetcher WORDS`.
    pub fn fetcher(words: &[&str]) -> Self {
        Self::new("fetcher", words)
    }

    /// `analyzer WORDS`.
    pub fn analyzer(words: &[&str]) -> Self {
        Self::new("analyzer", words)
    }

    fn new(binary: &'static str, words: &[&str]) -> Self {
        Self {
            wrapper: Vec::new(),
            binary,
            words: words.iter().map(Into::into).collect(),
            flags: Vec::new(),
            env: Vec::new(),
        }
    }

    /// Adds a word, or a flag without a value.
    pub fn arg(mut self, word: impl AsRef<OsStr>) -> Self {
        self.words.push(word.as_ref().into());
        self
    }

    /// Sets a flag, in place of any earlier value.
    pub fn flag(self, flag: &str, value: impl AsRef<OsStr>) -> Self {
        let mut call = self.without(flag);
        call.flags.push((flag.to_owned(), value.as_ref().into()));
        call
    }

    /// Sets the flags that lead the fetcher to `web`.
    pub fn on(self, web: &Web) -> Self {
        web.flags().into_iter().fold(self, |call, (flag, value)| call.flag(flag, value))
    }

    /// Removes a flag that [`Call::flag`] set.
    pub fn without(mut self, flag: &str) -> Self {
        self.flags.retain(|(known, _)| known != flag);
        self
    }

    /// Sets an environment variable.
    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.env.push((name.to_owned(), value.as_ref().into()));
        self
    }

    /// Runs under a shell's `ulimit`, such as `-n 256`.
    pub fn ulimit(self, limit: &str) -> Self {
        self.under(["sh", "-c", &format!("ulimit {limit} && exec \"$@\""), "sh"])
    }

    /// Runs with both output streams on a pipe whose reader has gone.
    pub fn unheard(self) -> Self {
        let script = r#"d=$(mktemp -d) && mkfifo "$d/p" && exec 3<>"$d/p" 4>"$d/p" 3<&- &&
            rm -r "$d" && exec "$@" >&4 2>&4"#;
        self.under(["sh", "-c", script, "sh"])
    }

    /// Runs as the last arguments of another command.
    pub fn under(mut self, wrapper: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        let words = wrapper.into_iter().map(|word| word.as_ref().into());
        self.wrapper.splice(..0, words);
        self
    }

    /// Starts the process.
    pub fn spawn(&self) -> Running {
        let mut words = self.wrapper.clone();
        words.push(bin_dir().join(self.binary).into());
        words.extend(self.words.iter().cloned());
        for (flag, value) in &self.flags {
            words.extend([flag.into(), value.clone()]);
        }
        // Files rather than pipes: they never fill, and can be read while the process runs.
        let [stdout, stderr] = [(); 2].map(|()| NamedTempFile::new().expect("a temporary file"));
        let line = words.join(OsStr::new(" ")).to_string_lossy().into_owned();
        let mut command = Command::new(&words[0]);
        for name in TERMINAL_VARIABLES {
            command.env_remove(name);
        }
        for name in PROXY_VARIABLES {
            command.env_remove(name).env_remove(name.to_lowercase());
        }
        let child = command
            .args(&words[1..])
            .envs(self.env.iter().cloned())
            .stdin(Stdio::null())
            .stdout(stdout.reopen().expect("reopening a temporary file"))
            .stderr(stderr.reopen().expect("reopening a temporary file"))
            .spawn()
            .unwrap_or_else(|error| panic!("starting `{line}`: {error}"));
        Running { child, line, stdout, stderr }
    }

    /// Runs to the end, however that is.
    pub fn output(&self) -> Outcome {
        self.spawn().wait()
    }

    /// Runs to the end, which must be exit status `code`.
    #[track_caller]
    pub fn exits(&self, code: i32) -> Outcome {
        self.output().exited(code)
    }

    /// Runs to the end, which must be a success.
    #[track_caller]
    pub fn ok(&self) -> Outcome {
        self.exits(0)
    }
}

/// A running process. Dropping it kills it.
pub struct Running {
    child: Child,
    line: String,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Running {
    /// The process id.
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Whether it has not ended yet.
    pub fn is_running(&mut self) -> bool {
        self.child.try_wait().expect("our own child").is_none()
    }

    /// What it has written to standard error so far.
    pub fn stderr(&self) -> String {
        text_of(&self.stderr)
    }

    /// Sends a signal, unless it has ended.
    pub fn signal(&mut self, signal: Signal) {
        if self.is_running() {
            kill_process(Pid::from_child(&self.child), signal).expect("our own child");
        }
    }

    /// Waits for `condition`, and panics if the process ends first.
    #[track_caller]
    pub fn until(&mut self, what: &str, mut condition: impl FnMut(&Self) -> bool) {
        wait_until(what, || {
            let running = self.is_running();
            let holds = condition(self);
            assert!(holds || running, "`{}` ended before {what}", self.line);
            holds
        });
    }

    /// Waits until standard error holds `text`, in any letter case.
    #[track_caller]
    pub fn until_it_says(&mut self, text: &str) {
        let text = text.to_lowercase();
        self.until(&format!("it said {text:?}"), |running| {
            running.stderr().to_lowercase().contains(&text)
        });
    }

    /// Ends it with SIGKILL.
    pub fn kill(mut self) -> Outcome {
        self.signal(Signal::KILL);
        self.wait()
    }

    /// Waits for its end.
    #[track_caller]
    pub fn wait(mut self) -> Outcome {
        wait_until(&format!("`{}` ended", self.line), || !self.is_running());
        Outcome {
            code: self.child.wait().expect("our own child").code(),
            stdout: text_of(&self.stdout),
            stderr: self.stderr(),
            line: self.line.clone(),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("`{}` had said:\n{}", self.line, self.stderr());
        }
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn text_of(file: &NamedTempFile) -> String {
    let bytes = std::fs::read(file).expect("reading a temporary file");
    String::from_utf8_lossy(&bytes).into_owned()
}

/// How a process ended.
#[derive(Debug)]
pub struct Outcome {
    /// The exit status; `None` after a fatal signal.
    pub code: Option<i32>,
    /// Standard output.
    pub stdout: String,
    /// Standard error.
    pub stderr: String,
    line: String,
}

impl Outcome {
    /// Asserts the exit status.
    #[track_caller]
    pub fn exited(self, code: i32) -> Self {
        let Self { line, stderr, .. } = &self;
        assert_eq!(self.code, Some(code), "`{line}` said:\n{stderr}");
        self
    }

    /// Asserts that standard error holds `text`, in any letter case.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let Self { line, stderr, .. } = &self;
        assert!(
            stderr.to_lowercase().contains(&text.to_lowercase()),
            "`{line}` did not say {text:?}, but:\n{stderr}"
        );
        self
    }

    /// Asserts that standard output holds `text`.
    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert_has(&self.stdout, &[text]);
        self
    }

    /// Standard output, as one JSON value.
    #[track_caller]
    pub fn json(&self) -> Record {
        Record::parse(self.stdout.as_bytes())
    }
}
