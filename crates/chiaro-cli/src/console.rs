//! Printing, and how a command ends.

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

/// Why a command failed.
pub enum Failure {
    /// Its diagnostics have been printed.
    Reported,
    Message(String),
}

impl<T: std::fmt::Display> From<T> for Failure {
    fn from(message: T) -> Failure {
        Failure::Message(message.to_string())
    }
}

pub type Outcome = Result<(), Failure>;

pub fn exit(outcome: Outcome) -> ExitCode {
    if let Err(Failure::Message(message)) = &outcome {
        report(&format!("chiaro: error: {message}\n"));
    }
    if outcome.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Writes to standard output. A reader that stops early, as `head` does, is no fault.
pub fn print(bytes: impl AsRef<[u8]>) -> Outcome {
    let mut out = io::stdout().lock();
    match out.write_all(bytes.as_ref()).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(format!("cannot write the output: {error}").into()),
        _ => Ok(()),
    }
}

/// Writes to standard error.
pub fn report(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}
