//! The two output streams. Whether anyone reads them never changes an exit code.

use std::env;
use std::fmt::Display;
use std::io::{self, IsTerminal, StdoutLock, Write};
use std::process::ExitCode;

use super::escaping::Escaping;
use super::exit;
use crate::base::text::printable;

struct Results(Option<StdoutLock<'static>>);

/// Standard output, for text and JSON. What would steer a terminal is written as `\uXXXX`.
pub fn results() -> impl Write {
    Escaping::new(raw_results())
}

/// Standard output, byte for byte. Once its reader has gone, it drops what it is given, so that
/// the command still comes to its exit code.
pub fn raw_results() -> impl Write {
    Results(Some(io::stdout().lock()))
}

impl Results {
    fn unless_closed<T>(
        &mut self,
        dropped: T,
        act: impl FnOnce(&mut StdoutLock<'static>) -> io::Result<T>,
    ) -> io::Result<T> {
        match self.0.as_mut().map(act) {
            Some(Ok(done)) => Ok(done),
            Some(Err(error)) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(io::Error::new(error.kind(), format!("cannot write standard output: {error}")))
            }
            _ => {
                self.0 = None;
                Ok(dropped)
            }
        }
    }
}

impl Write for Results {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.unless_closed(bytes.len(), |out| out.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.unless_closed((), Write::flush)
    }
}

/// Writes one line to standard error, if that can be done.
pub fn tell(message: impl Display) {
    let _ = writeln!(io::stderr(), "{}", printable(&message.to_string()));
}

/// [`tell`], as a warning.
pub fn warn(message: impl Display) {
    tell(format_args!("warning: {message}"));
}

/// Whether progress may be redrawn in place on standard error. If not, it comes as plain lines.
pub fn can_redraw() -> bool {
    io::stderr().is_terminal() && takes_styles() && !super::log::is_on()
}

/// Whether a terminal, if there is one, may be sent escape sequences.
pub(super) fn takes_styles() -> bool {
    env::var_os("TERM").is_some_and(|term| term != "dumb")
        && env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

/// Finishes a command's results, and gives its exit code.
pub fn conclude(mut out: impl Write, sound: bool) -> anyhow::Result<ExitCode> {
    out.flush()?;
    Ok(if sound { ExitCode::SUCCESS } else { exit::FAULT.into() })
}
