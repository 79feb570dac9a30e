//! Checks what one declaration's annotations say, each alone and against each other.

use chiaro_hlsl_decl::{Buffer, Modifiers, Register, Unit, Variable};
use chiaro_ir::{HandleClass, Shape};
use chiaro_source::{Diagnostic, Result};

use crate::attributes::{self, Arguments, STAGES, fault};
use crate::entry::misplaced_attribute;
use crate::{Site, vulkan};

/// Reports the faults in a declaration's attributes, registers, offset and payload qualifiers.
pub fn check_annotations(unit: &mut Unit, site: Site, variable: &Variable) {
    for attribute in &variable.annotations.attributes {
        let checked = attributes::check(unit, site, attribute);
        unit.diagnostics.report(checked);
    }
    for check in [check_combinations, check_registers, check_pack_offset, check_payload_access, vulkan::check] {
        let checked = check(unit, site, variable);
        unit.diagnostics.report(checked);
    }
}

fn check_combinations(_: &Unit, site: Site, variable: &Variable) -> Result<()> {
    let annotations = &variable.annotations;
    if let Some(semantic) = annotations.semantic.filter(|_| site == Site::Local) {
        return Err(Diagnostic::error(semantic.span, "a local variable cannot have a semantic"));
    }
    for name in ["shader", "wavesize"] {
        let mut repeated = annotations.attributes.iter().filter(|attribute| attribute.name == name);
        if let Some(first) = repeated.next()
            && let Some(other) = repeated.find(|other| other.args != first.args)
        {
            return Err(fault(first, "is given twice, with different values").note(other.span, "the other is here"));
        }
    }
    if let (Some(_), Some(shared)) =
        (annotations.attribute("maxrecords"), annotations.attribute("maxrecordssharedwith"))
    {
        return Err(fault(shared, "cannot be used together with 'maxrecords'"));
    }
    let stage = annotations.attribute("shader").and_then(|attribute| attribute.choice(STAGES).ok());
    let mut for_nodes = annotations.attributes.iter().filter(|attribute| attribute.name.starts_with("node"));
    for_nodes.find_map(|attribute| misplaced_attribute(attribute, stage?)).map_or(Ok(()), Err)
}

pub fn register_letter(class: HandleClass) -> char {
    ['t', 'u', 'b', 's'][class as usize]
}

/// The letters that a declaration's register may have, if they are limited. The first is the usual one.
fn letters_for(unit: &Unit, variable: &Variable) -> Option<&'static str> {
    let ty = unit.types.innermost(variable.ty);
    let Some((class, shape, _)) = unit.types.as_object(ty).and_then(|object| object.kind.handle()) else {
        return ty.is_numeric().then_some("cbi");
    };
    Some(match (class, shape) {
        (_, Shape::AccelerationStructure | Shape::SubpassInput) => return None,
        (HandleClass::ReadWrite, _) => "u",
        (HandleClass::Constant, _) => "b",
        (_, Shape::RawBuffer | Shape::StructuredBuffer | Shape::Block) => "t",
        // Direct3D 9 gave a texture and its sampler one register.
        (HandleClass::ReadOnly, _) => "ts",
        (HandleClass::Sampler, _) => "st",
    })
}

fn check_registers(unit: &Unit, site: Site, variable: &Variable) -> Result<()> {
    let registers = &variable.annotations.registers;
    let letter = |register: &Register| register.slot.map(|slot| slot.0);
    for (index, register) in registers.iter().enumerate() {
        let fail = |message: &str| Err(Diagnostic::error(register.span, message));
        if matches!(site, Site::Local | Site::Field | Site::Function) {
            return fail("only global variables and buffers can have a register");
        }
        let conflicts = |other: &Register| {
            (other.profile, letter(other)) == (register.profile, letter(register))
                && (other.slot, other.space) != (register.slot, register.space)
        };
        if registers[..index].iter().any(conflicts) {
            return fail("this register conflicts with an earlier one");
        }
        if let (Some(letter), Some(allowed)) = (letter(register), letters_for(unit, variable))
            && !allowed.contains(letter)
        {
            return fail(&format!(
                "'{}' needs a '{}' register, not '{letter}'",
                unit.describe(variable.ty),
                &allowed[..1]
            ));
        }
        if register.space.is_some() && unit.types.innermost(variable.ty).is_numeric() {
            return fail("a constant cannot have a register space");
        }
    }
    Ok(())
}

/// Checks that a `cbuffer` or `tbuffer` with any register has one of its own class.
pub fn check_buffer_register(buffer: &Buffer) -> Result<()> {
    let expected = if buffer.is_texture_buffer { 't' } else { 'b' };
    let mut lettered =
        buffer.annotations.registers.iter().filter_map(|register| Some((register.slot?.0, register.span)));
    match lettered.clone().next() {
        Some((letter, span)) if !lettered.any(|other| other.0 == expected) => {
            Err(Diagnostic::error(span, format!("this buffer needs a '{expected}' register, not '{letter}'")))
        }
        _ => Ok(()),
    }
}

fn check_pack_offset(unit: &Unit, site: Site, variable: &Variable) -> Result<()> {
    let Some((offset, span)) = variable.annotations.pack_offset else { return Ok(()) };
    if site != Site::BufferMember {
        return Err(Diagnostic::error(span, "packoffset is only allowed in a constant buffer"));
    }
    let ty = unit.types.arithmetic(variable.ty);
    let lanes =
        if variable.modifiers.contains(Modifiers::COLUMN_MAJOR) && ty.is_matrix() { ty.rows() } else { ty.columns() };
    let bytes = ty.base().filter(|_| lanes == ty.size()).map(|base| unit.types.scalar(base).bytes() * lanes);
    if offset % 16 != 0 && bytes.is_none_or(|bytes| offset % 16 + bytes > 16) {
        return Err(Diagnostic::error(span, "this offset makes the variable cross a register's boundary"));
    }
    Ok(())
}

fn check_payload_access(unit: &Unit, site: Site, variable: &Variable) -> Result<()> {
    let accesses = &variable.annotations.payload_access;
    let enabled = unit.options.payload_qualifiers.unwrap_or(unit.options.shader_model >= 7);
    let Some(first) = accesses.first().filter(|_| enabled) else { return Ok(()) };
    if site != Site::Field {
        return Err(Diagnostic::error(first.span, "only the members of a ray payload can have access qualifiers"));
    }
    for (index, access) in accesses.iter().enumerate() {
        if accesses[..index].iter().any(|other| other.write == access.write) {
            return Err(Diagnostic::error(access.span, "this access qualifier is given twice"));
        }
        let mut stages = access.stages.iter().map(|&stage| unit.names.text(stage));
        if let Some(stage) = stages.find(|stage| time_in_trace(stage, true).is_none()) {
            let message = format!("'{stage}' is not one of caller, closesthit, miss and anyhit");
            return Err(Diagnostic::error(access.span, message));
        }
    }
    let times = |write: bool| {
        let stages = accesses.iter().filter(move |access| access.write == write).flat_map(|access| &access.stages);
        stages.filter_map(move |&stage| time_in_trace(unit.names.text(stage), write))
    };
    let fault = match (times(true).min().zip(times(false).min()), times(true).max().zip(times(false).max())) {
        (None, _) if times(true).chain(times(false)).next().is_some() => "is only read or only written",
        (Some((first_write, first_read)), _) if first_read < first_write => "is read before any stage writes it",
        (_, Some((last_write, last_read))) if last_read < last_write => "is written after every stage that reads it",
        _ => return Ok(()),
    };
    Err(Diagnostic::error(variable.span, format!("the payload's member '{}' {fault}", unit.names.text(variable.name))))
}

/// When in the course of a trace a stage reads or writes the payload. One any-hit shader can read what another wrote.
fn time_in_trace(stage: &str, write: bool) -> Option<u32> {
    match (stage, write) {
        ("caller", true) => Some(0),
        ("anyhit", _) => Some(1),
        ("closesthit" | "miss", _) => Some(2 + u32::from(write)),
        ("caller", false) => Some(4),
        _ => None,
    }
}
