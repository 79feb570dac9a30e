//! Checks what one declaration's annotations say, each alone and against each other.

use chiaro_hlsl_decl::{Modifiers, Register, Target, Unit, Variable};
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

fn check_combinations(_: &Unit, _: Site, variable: &Variable) -> Result<()> {
    let annotations = &variable.annotations;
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

fn check_registers(unit: &Unit, site: Site, variable: &Variable) -> Result<()> {
    let registers = &variable.annotations.registers;
    let Some(first) = registers.first() else { return Ok(()) };
    if matches!(site, Site::Local | Site::Field | Site::Function) {
        return Err(Diagnostic::error(first.span, "only global variables and buffers can have a register"));
    }
    let letter = |register: &Register| register.slot.map(|slot| slot.0);
    let handle = unit.types.as_object(unit.types.innermost(variable.ty)).and_then(|object| object.kind.handle());
    for (index, register) in registers.iter().enumerate() {
        let conflicts = |other: &Register| {
            (other.profile, letter(other)) == (register.profile, letter(register))
                && (other.slot, other.space) != (register.slot, register.space)
        };
        if registers[..index].iter().any(conflicts) {
            return Err(Diagnostic::error(register.span, "this register conflicts with an earlier one"));
        }
        let (Some(letter), Some((class, shape, _))) = (letter(register), handle) else { continue };
        // Direct3D 9 gave a texture and its sampler one register.
        let legacy = matches!(letter, 's' | 't')
            && matches!(class, HandleClass::ReadOnly | HandleClass::Sampler)
            && !matches!(shape, Shape::RawBuffer | Shape::StructuredBuffer | Shape::Block);
        if letter != register_letter(class)
            && !legacy
            && !matches!(shape, Shape::AccelerationStructure | Shape::SubpassInput)
        {
            let (ty, expected) = (unit.describe(variable.ty), register_letter(class));
            return Err(Diagnostic::error(
                register.span,
                format!("'{ty}' needs a '{expected}' register, not '{letter}'"),
            ));
        }
    }
    Ok(())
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
    if offset % 16 != 0 && bytes.is_none_or(|bytes| offset % 16 + bytes > 16) && unit.options.target == Target::Dxil {
        return Err(Diagnostic::error(span, "this offset makes the variable cross a register's boundary"));
    }
    Ok(())
}

fn check_payload_access(unit: &Unit, site: Site, variable: &Variable) -> Result<()> {
    let accesses = &variable.annotations.payload_access;
    let Some(first) = accesses.first() else { return Ok(()) };
    if site != Site::Field {
        return Err(Diagnostic::error(first.span, "only the members of a ray payload can have access qualifiers"));
    }
    for (index, access) in accesses.iter().enumerate() {
        if accesses[..index].iter().any(|other| other.write == access.write) {
            return Err(Diagnostic::error(access.span, "this access qualifier is given twice"));
        }
        let mut stages = access.stages.iter().map(|&stage| unit.names.text(stage));
        if let Some(stage) = stages.find(|stage| !["caller", "closesthit", "miss", "anyhit"].contains(stage)) {
            let message = format!("'{stage}' is not one of caller, closesthit, miss and anyhit");
            return Err(Diagnostic::error(access.span, message));
        }
    }
    Ok(())
}
