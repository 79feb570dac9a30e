//! A tool's flags as one table. Each is honoured, or ignored because it cannot change meaning, or refused by name.

use std::fmt::Write;

use super::Command;
use super::values::Parsed;

pub struct Flag {
    /// Spellings, apart by spaces. In them `-` also stands for `_`, and a first `-` is a second dash.
    /// One that ends in `=` or `*` is joined to its value.
    pub names: &'static str,
    /// See [`initial`].
    pub initials: u128,
    /// The name of each value. A single value may be joined to a short name.
    pub values: &'static str,
    pub about: &'static str,
    pub effect: Effect,
}

#[derive(Clone, Copy)]
pub enum Effect {
    Honoured(fn(&mut Command, &[&str]) -> Parsed<()>),
    Ignored,
    Refused,
}

/// The bit for the first byte of a name, which rules out most flags at once.
pub const fn initial(byte: u8) -> u128 {
    1 << (if byte == b'_' { b'-' } else { byte } & 127)
}

pub const fn initials(names: &str) -> u128 {
    let (bytes, mut bits, mut at) = (names.as_bytes(), 0, 0);
    while at < bytes.len() {
        if at == 0 || bytes[at - 1].is_ascii_whitespace() {
            bits |= initial(bytes[at]);
        }
        at += 1;
    }
    bits
}

/// A row is `"names" "values" "about" => effect;`. An honoured flag's effect is a statement about the command and the
/// values, whose names the table's head gives.
macro_rules! flags {
    (|$command:ident, $values:ident| $($names:literal $value_names:literal $about:literal => $kind:ident $($action:expr)?;)*) => {
        &[$(Flag {
            names: $names,
            initials: $crate::command::table::initials($names),
            values: $value_names,
            about: $about,
            effect: Effect::$kind$((|$command, $values| {
                let _ = (&$command, $values);
                $action;
                Ok(())
            }))?,
        }),*]
    };
}

pub fn markdown(flags: &[Flag]) -> String {
    let mut table = String::from("| Flag | Handling | Meaning |\n|---|---|---|\n");
    for Flag { names, values, about, effect, .. } in flags {
        let spell = |name: &str| match name.strip_suffix('*') {
            Some(prefix) => format!("`-{prefix}{values}`"),
            None if values.is_empty() || name.ends_with('=') => format!("`-{name}{values}`"),
            None => format!("`-{name} {values}`"),
        };
        let handling = match effect {
            Effect::Honoured(_) => "honoured",
            Effect::Ignored => "ignored",
            Effect::Refused => "refused",
        };
        let names: Vec<_> = names.split_whitespace().map(spell).collect();
        let _ = writeln!(table, "| {} | {handling} | {}{} |", names.join(", "), about[..1].to_uppercase(), &about[1..]);
    }
    table
}
