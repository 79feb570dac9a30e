//! The declaration of one resource, from its annotations.

use chiaro_hlsl_decl::{Annotations, Modifiers, Object, Register, Target, Ty, Unit, Variable};
use chiaro_ir::resource::ResourceRole;
use chiaro_ir::{Binding, Context, Global, GlobalKind, HandleClass, Resource, Shape, Space};
use chiaro_source::{Diagnostic, Result};

use crate::annotations::register_letter;
use crate::attributes::Arguments;
use crate::vulkan;

pub fn role(unit: &Unit, annotations: &Annotations) -> ResourceRole {
    let role = |attribute: &chiaro_hlsl_decl::Attribute| match attribute.name.as_str() {
        "vk::push_constant" => Some(ResourceRole::PushConstants),
        "vk::shader_record_nv" | "vk::shader_record_ext" => Some(ResourceRole::ShaderRecord),
        _ => None,
    };
    vulkan::attributes(unit, annotations).iter().find_map(role).unwrap_or_default()
}

/// The register that applies: one with this letter if there is any. As in DXC, no profile is heeded, and of several
/// Direct3D takes the last and Vulkan the first.
pub fn register_for<'a>(unit: &Unit, annotations: &'a Annotations, letter: char) -> Option<&'a Register> {
    let fit = |register: &&Register| register.slot.is_some_and(|slot| slot.0 == letter);
    match unit.options.target {
        Target::Dxil => annotations.registers.iter().max_by_key(fit),
        Target::Spirv => annotations.registers.iter().rev().max_by_key(fit),
    }
}

pub fn binding(unit: &Unit, annotations: &Annotations, class: HandleClass) -> Binding {
    let register = register_for(unit, annotations, register_letter(class));
    let slot = register.and_then(|register| register.slot);
    let explicit = vulkan::attribute(unit, annotations, "vk::binding");
    Binding {
        register: slot.map(|slot| slot.1),
        space: register.and_then(|register| register.space),
        register_letter: slot.map(|slot| slot.0),
        vulkan_binding: explicit.and_then(|attribute| attribute.int(0)),
        vulkan_set: explicit.and_then(|attribute| attribute.int(1)),
        counter_binding: vulkan::number(unit, annotations, "vk::counter_binding"),
        input_attachment: vulkan::number(unit, annotations, "vk::input_attachment_index"),
    }
}

/// The global of a resource, or of an array of them. `member` declares it, and is `variable` or lies inside it.
pub fn global(unit: &mut Unit, cx: &mut Context, variable: &Variable, member: &Variable, ty: Ty) -> Result<Global> {
    let object = unit.types.as_object(unit.types.innermost(ty)).filter(|object| !object.kind.is_node());
    let Some((object, (class, shape, _))) = object.and_then(|object| Some((object, object.kind.handle()?))) else {
        let message = format!("'{}' cannot be in a global that is not static", unit.describe(ty));
        return Err(Diagnostic::error(variable.span, message));
    };
    let annotations = &variable.annotations;
    let resource = Resource {
        binding: binding(unit, annotations, class),
        role: role(unit, annotations),
        coherent: (variable.modifiers | member.modifiers).contains(Modifiers::GLOBALLY_COHERENT),
        combined_sampler: vulkan::attribute(unit, annotations, "vk::combinedimagesampler").is_some(),
        image_format: vulkan::image_format(unit, &member.annotations, object),
        type_arguments: type_arguments(unit, object, member.modifiers),
        ..Resource::default()
    };
    if shape == Shape::Block && unit.types.leaves(ty) != 1 && unit.types.has_objects(object.element) {
        return Err(Diagnostic::error(variable.span, "the buffers in an array cannot hold objects"));
    }
    let ty = unit.ir_type(&mut cx.types, ty).pointer(Space::Handle);
    let mut global =
        Global::new(unit.names.text(variable.name), ty, GlobalKind::Resource(resource), variable.span.loc());
    global.decorations = vulkan::decorations(unit, cx, annotations);
    Ok(global)
}

/// An object's template arguments as SPIR-V's reflection spells them.
fn type_arguments(unit: &Unit, object: Object, modifiers: Modifiers) -> String {
    if unit.options.target != Target::Spirv
        || modifiers.contains(Modifiers::BARE_TEMPLATE)
        || object.element == Ty::VOID
    {
        return String::new();
    }
    let norm = object.modifiers & Modifiers::NORM;
    let prefix = if norm.is_empty() { String::new() } else { format!("{} ", norm.keyword()) };
    let suffix = if object.count == 0 { String::new() } else { format!(",{}", object.count) };
    format!("{prefix}{}{suffix}", unit.describe(object.element))
}
