//! The one input and one output of a command, where `-` is the standard stream.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::console::{self, Failure, Outcome};

/// A pipe or a device may have no end.
const MOST_BYTES: u64 = 1 << 28;

pub const STANDARD: &str = "-";

pub struct Input {
    /// What messages call it.
    pub name: String,
    pub bytes: Vec<u8>,
}

impl Input {
    pub fn read(path: &Path) -> Result<Input, Failure> {
        let standard = path == STANDARD;
        let name = if standard { "<stdin>".into() } else { path.display().to_string() };
        let mut bytes = Vec::new();
        let read = match standard {
            true => io::stdin().lock().take(MOST_BYTES + 1).read_to_end(&mut bytes),
            false => File::open(path).and_then(|file| {
                bytes.reserve_exact(file.metadata()?.len().min(MOST_BYTES) as usize + 1);
                file.take(MOST_BYTES + 1).read_to_end(&mut bytes)
            }),
        };
        match read {
            Ok(length) if length as u64 <= MOST_BYTES => Ok(Input { name, bytes }),
            Ok(_) => Err(format!("cannot read '{name}': it is larger than {MOST_BYTES} bytes").into()),
            Err(error) => Err(format!("cannot read '{name}': {error}").into()),
        }
    }

    /// Reads a listing. One that a Windows shell saved is UTF-16, and the strings of any other are bytes.
    pub fn into_listing(self) -> Result<Input, Failure> {
        let mut bytes = Vec::with_capacity(self.bytes.len() + 1);
        match DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build(&self.bytes[..])
            .read_to_end(&mut bytes)
        {
            Ok(_) => Ok(Input { bytes, ..self }),
            Err(error) => Err(self.fault(error)),
        }
    }

    /// Prints a line about this input for each message.
    pub fn report<T: std::fmt::Display>(&self, severity: &str, messages: impl IntoIterator<Item = T>) {
        let lines = messages.into_iter().map(|message| format!("{}: {severity}: {message}\n", self.name));
        console::report(&lines.collect::<String>());
    }

    pub fn fault(&self, message: impl std::fmt::Display) -> Failure {
        self.report("error", [message]);
        Failure::Reported
    }
}

pub fn write(path: &Path, bytes: &[u8]) -> Outcome {
    if path == STANDARD { console::print(bytes) } else { Ok(chiaro::disk::write_file(path, bytes)?) }
}
