//! The values that DXC's flags take.

use super::Command;
use crate::hlsl::Version;
use crate::spirv::{BufferLayout, RegisterBinding, Shift, Slot, Target};
use crate::{WarningLevel, Warnings};

pub type Parsed<T> = Result<T, String>;

pub fn number(text: &str) -> Parsed<u32> {
    text.parse().map_err(|_| format!("expected a number that is not negative, found '{text}'"))
}

/// The value that `text` names, in any letter case.
pub fn choice<T: Clone>(text: &str, choices: &[(&str, T)]) -> Parsed<T> {
    choices.iter().find(|choice| choice.0.eq_ignore_ascii_case(text)).map(|choice| choice.1.clone()).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|choice| choice.0).collect();
        format!("expected one of {}, found '{text}'", names.join(", "))
    })
}

/// Shader Models 4 and 5 become 6.0.
pub fn profile(command: &mut Command, name: &str) -> Parsed<()> {
    let stage = ["_4_0", "_4_1", "_5_0", "_5_1"].iter().find_map(|model| name.strip_suffix(model));
    let promoted = stage.map(|stage| format!("{stage}_6_0"));
    command.options.set_profile(promoted.as_deref().unwrap_or(name))?;
    command.has_profile = true;
    if let Some(promoted) = promoted {
        command.notice("profile", format!("{name} is compiled as {promoted}"));
    }
    Ok(())
}

pub fn language_version(text: &str) -> Parsed<Version> {
    use Version::*;
    choice(text, &[("2016", V2016), ("2017", V2017), ("2018", V2018), ("2021", V2021), ("202x", V202x)])
}

pub fn validator_version(text: &str) -> Parsed<(u32, u32)> {
    match text.split_once('.').map(|(major, minor)| (major.parse(), minor.parse())) {
        Some((Ok(0), Ok(0))) => Ok((0, 0)),
        Some((Ok(1), Ok(minor @ 0..=8))) => Ok((1, minor)),
        _ => Err(format!("expected 0.0, or 1.0 to 1.8, found '{text}'")),
    }
}

pub fn environment(text: &str) -> Parsed<Target> {
    choice(text, &Target::NAMED)
}

pub fn slot(values: &[&str]) -> Parsed<Slot> {
    Ok(Slot { binding: number(values[0])?, set: number(values[1])? })
}

pub fn shift(command: &mut Command, letter: char, values: &[&str]) -> Parsed<()> {
    let space = if values[1].eq_ignore_ascii_case("all") { None } else { Some(number(values[1])?) };
    command.options.spirv.shifts.push(Shift { letter, amount: number(values[0])?, space });
    Ok(())
}

pub fn register_binding(values: &[&str]) -> Parsed<RegisterBinding> {
    let (letter, register) = values[0].split_at_checked(1).unwrap_or_default();
    let letter = choice(letter, &[("b", 'b'), ("s", 's'), ("t", 't'), ("u", 'u')])?;
    Ok(RegisterBinding { letter, register: number(register)?, space: number(values[1])?, slot: slot(&values[2..])? })
}

pub fn layout(command: &mut Command, layout: BufferLayout) -> Parsed<()> {
    let earlier = std::mem::replace(&mut command.options.spirv.layout, layout);
    if [BufferLayout::Relaxed, layout].contains(&earlier) {
        Ok(())
    } else {
        Err("another flag has chosen the layout".into())
    }
}

pub fn optimisation(command: &mut Command, optimise: bool, recorded_as_disabled: bool) {
    command.options.optimise = optimise;
    command.options.dxil.optimisations_disabled = recorded_as_disabled;
}

/// Obeys what follows `-W`.
pub fn warning(warnings: &mut Warnings, text: &str) {
    let prefixes = [
        ("no-error=", WarningLevel::Warning),
        ("error=", WarningLevel::Error),
        ("no-", WarningLevel::Ignored),
        ("", WarningLevel::Warning),
    ];
    match text {
        "error" => warnings.as_errors = true,
        "no-error" => warnings.as_errors = false,
        _ => warnings
            .levels
            .extend(prefixes.iter().find_map(|&(prefix, level)| Some((text.strip_prefix(prefix)?.to_owned(), level)))),
    }
}

/// `text`, if it is a C identifier.
pub fn identifier(text: &str) -> Parsed<&str> {
    let valid =
        text.starts_with(|c: char| !c.is_ascii_digit()) && text.chars().all(|c| c.is_alphanumeric() || c == '_');
    if valid { Ok(text) } else { Err(format!("expected an identifier, found '{text}'")) }
}
