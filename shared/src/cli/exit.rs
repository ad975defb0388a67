//! How both binaries end.

use std::process::ExitCode;

use super::tell;

/// The command ran and found or met a fault: a difference, damage, a write error.
pub const FAULT: u8 = 1;
/// The call was wrong or its input unusable.
const BAD_INPUT: u8 = 2;

/// Prints the error that ended a command, with its causes, and gives the exit code.
pub fn report(error: &anyhow::Error) -> ExitCode {
    let mut message = String::new();
    for cause in error.chain().map(ToString::to_string) {
        // Some errors repeat their source in their own text.
        if !message.contains(&cause) {
            message.push_str(": ");
            message.push_str(&cause);
        }
    }
    format!("error{message}").lines().for_each(tell);
    ExitCode::from(BAD_INPUT)
}
