//! What the attributes of the `vk` namespace mean.

use chiaro_hlsl_decl::{Annotations, Attribute, AttributeArg, Base, Modifiers, Object, Target, Ty, Unit, Variable};
use chiaro_ir::module::{ForeignDecoration, STORAGE_CLASS};
use chiaro_ir::{Builtin, Context, HandleClass, Scalar, Shape, Type};
use chiaro_source::{Diagnostic, Result};

use crate::Site;
use crate::attributes::{Arguments, fault};
use crate::semantics::Point;

/// The values of `vk::builtin`.
pub const BUILTINS: &[(&str, Builtin)] = &[
    ("PointSize", Builtin::PointSize),
    ("HelperInvocation", Builtin::HelperLane),
    ("BaseVertex", Builtin::BaseVertex),
    ("BaseInstance", Builtin::BaseInstance),
    ("DrawIndex", Builtin::DrawIndex),
    ("DeviceIndex", Builtin::DeviceIndex),
    ("ViewportMaskNV", Builtin::ViewportMask),
];

/// Whether a built-in that `vk::builtin` names can stand at a point.
pub fn is_available(builtin: Builtin, point: Point) -> bool {
    match builtin {
        Builtin::HelperLane => point == Point::PixelIn,
        Builtin::BaseVertex | Builtin::BaseInstance => point == Point::VertexIn,
        Builtin::DrawIndex => matches!(point, Point::VertexIn | Point::MeshIn | Point::ComputeIn),
        Builtin::DeviceIndex => !point.is_output(),
        Builtin::PointSize if point == Point::VertexIn => false,
        _ => point.takes_user_values(),
    }
}

/// The location that a declaration gives, with either attribute.
pub fn location(unit: &Unit, annotations: &Annotations) -> Option<u32> {
    let is_location = |it: &&Attribute| it.name == "vk::ext_decorate" && it.int(0) == Some(LOCATION_DECORATION);
    number(unit, annotations, "vk::location").or_else(|| attributes(unit, annotations).iter().find(is_location)?.int(1))
}

/// The values of `vk::image_format`, with SPIR-V's numbers.
#[rustfmt::skip]
pub const IMAGE_FORMATS: &[(&str, u32)] = &[
    ("unknown", 0), ("rgba32f", 1), ("rgba16f", 2), ("r32f", 3), ("rgba8", 4), ("rgba8snorm", 5), ("rg32f", 6),
    ("rg16f", 7), ("r11g11b10f", 8), ("r16f", 9), ("rgba16", 10), ("rgb10a2", 11), ("rg16", 12), ("rg8", 13),
    ("r16", 14), ("r8", 15), ("rgba16snorm", 16), ("rg16snorm", 17), ("rg8snorm", 18), ("r16snorm", 19),
    ("r8snorm", 20), ("rgba32i", 21), ("rgba16i", 22), ("rgba8i", 23), ("r32i", 24), ("rg32i", 25), ("rg16i", 26),
    ("rg8i", 27), ("r16i", 28), ("r8i", 29), ("rgba32ui", 30), ("rgba16ui", 31), ("rgba8ui", 32), ("r32ui", 33),
    ("rgb10a2ui", 34), ("rg32ui", 35), ("rg16ui", 36), ("rg8ui", 37), ("r16ui", 38), ("r8ui", 39), ("r64ui", 40),
    ("r64i", 41),
];

const BUILTIN_DECORATION: u32 = 11;
const ALIASED_DECORATION: u32 = 20;
const LOCATION_DECORATION: u32 = 30;

/// The execution mode that an attribute with no arguments stands for.
pub fn execution_mode(attribute: &str) -> Option<u32> {
    Some(match attribute {
        "vk::depth_unchanged" => 16,
        "vk::early_and_late_tests" => 5017,
        "vk::stencil_ref_unchanged_front" => 5079,
        "vk::stencil_ref_greater_equal_front" => 5080,
        "vk::stencil_ref_less_equal_front" => 5081,
        "vk::stencil_ref_unchanged_back" => 5082,
        "vk::stencil_ref_greater_equal_back" => 5083,
        "vk::stencil_ref_less_equal_back" => 5084,
        _ => return None,
    })
}

/// A declaration's attributes if the target is Vulkan, and otherwise none.
pub fn attributes<'a>(unit: &Unit, annotations: &'a Annotations) -> &'a [Attribute] {
    if unit.options.target == Target::Spirv { &annotations.attributes } else { &[] }
}

pub fn attribute<'a>(unit: &Unit, annotations: &'a Annotations, name: &str) -> Option<&'a Attribute> {
    attributes(unit, annotations).iter().find(|attribute| attribute.name == name)
}

pub fn number(unit: &Unit, annotations: &Annotations, name: &str) -> Option<u32> {
    attribute(unit, annotations, name)?.int(0)
}

/// Whether inline SPIR-V says that a parameter is a pointer, which others may alias.
pub fn is_reference(unit: &Unit, annotations: &Annotations) -> bool {
    attributes(unit, annotations).iter().any(|it| {
        it.name == "vk::ext_reference" || it.name == "vk::ext_decorate" && it.int(0) == Some(ALIASED_DECORATION)
    })
}

pub fn execution_modes(unit: &Unit, annotations: &Annotations) -> Vec<ForeignDecoration> {
    let number = |it: &Attribute| if it.name == "vk::spvexecutionmode" { it.int(0) } else { execution_mode(&it.name) };
    let numbers = attributes(unit, annotations).iter().filter_map(number);
    numbers.map(|number| ForeignDecoration { number, ..ForeignDecoration::default() }).collect()
}

/// The decorations that inline SPIR-V puts on a declaration, other than its location.
pub fn decorations(unit: &Unit, cx: &mut Context, annotations: &Annotations) -> Vec<ForeignDecoration> {
    let decoration = |attribute: &Attribute| {
        let (number, operands) = match attribute.name.as_str() {
            "vk::ext_decorate" if attribute.int(0) == Some(LOCATION_DECORATION) => return None,
            "vk::ext_decorate" | "vk::ext_decorate_id" | "vk::ext_decorate_string" => {
                (attribute.int(0)?, &attribute.args[1..])
            }
            "vk::ext_builtin_input" | "vk::ext_builtin_output" => (BUILTIN_DECORATION, &attribute.args[..]),
            "vk::ext_storage_class" => (STORAGE_CLASS, &attribute.args[..]),
            _ => return None,
        };
        let mut decoration = ForeignDecoration { number, ..ForeignDecoration::default() };
        let as_id = attribute.name == "vk::ext_decorate_id";
        for operand in operands {
            match *operand {
                AttributeArg::Int(value) if as_id => {
                    decoration.ids.push(cx.constants.scalar(Scalar::I32, value as u64))
                }
                AttributeArg::Float(value) if as_id => decoration.ids.push(cx.constants.number(Type::F32, value)),
                AttributeArg::Int(value) => decoration.literals.push(value as u32),
                AttributeArg::Float(value) => decoration.literals.push((value as f32).to_bits()),
                AttributeArg::String(ref text) => decoration.strings.push(text.clone()),
                AttributeArg::Name(_) => unreachable!("a decoration's operands are checked to be constants"),
            }
        }
        Some(decoration)
    };
    attributes(unit, annotations).iter().filter_map(decoration).collect()
}

/// Adds the capabilities and extensions that a declaration asks for.
pub fn require(unit: &Unit, annotations: &Annotations, capabilities: &mut Vec<u32>, extensions: &mut Vec<String>) {
    for attribute in attributes(unit, annotations) {
        match (attribute.name.as_str(), attribute.int(0), attribute.string(0)) {
            ("vk::ext_capability", Some(number), _) if !capabilities.contains(&number) => capabilities.push(number),
            ("vk::ext_extension", _, Some(name)) if !extensions.iter().any(|it| it == name) => {
                extensions.push(name.into())
            }
            _ => {}
        }
    }
}

/// The format that a resource declares, or that its element of `half`s implies where the IR cannot tell.
pub fn image_format(unit: &Unit, annotations: &Annotations, object: Object) -> Option<u32> {
    if let Some(declared) = attribute(unit, annotations, "vk::image_format") {
        return declared.choice(IMAGE_FORMATS).ok();
    }
    let (class, shape, _) = object.kind.handle()?;
    let has_format = shape == Shape::TypedBuffer
        || class == HandleClass::ReadWrite && matches!(shape, Shape::Texture1D | Shape::Texture2D | Shape::Texture3D);
    if !has_format || object.element.base() != Some(Base::Half) || unit.options.target != Target::Spirv {
        return None;
    }
    let name = ["r16f", "rg16f", "unknown", "rgba16f"].get(object.element.size() as usize - 1)?;
    IMAGE_FORMATS.iter().find(|format| format.0 == *name).map(|format| format.1)
}

fn suits_format(unit: &Unit, ty: Ty, format: &Attribute) -> bool {
    let base = unit.types.as_object(unit.types.innermost(ty)).and_then(|object| object.element.base());
    let (Some(base), Some(name)) = (base, format.string(0).map(str::to_ascii_lowercase)) else { return true };
    let same_width = (unit.types.scalar(base).bits() == 64) == name.contains("64");
    match name.as_str() {
        "unknown" => true,
        _ if name.ends_with("ui") => same_width && (base.is_unsigned() || base == Base::Bool),
        _ if name.ends_with('i') => same_width && base.is_int() && !base.is_unsigned(),
        _ => base.is_float(),
    }
}

/// Pairs of attributes that cannot stand together.
const EXCLUSIVE: &[(&str, &str)] = &[
    ("vk::binding", "vk::push_constant"),
    ("vk::binding", "vk::shader_record_ext"),
    ("vk::binding", "vk::shader_record_nv"),
    ("vk::location", "vk::builtin"),
    ("vk::stencil_ref_unchanged_front", "vk::stencil_ref_greater_equal_front"),
    ("vk::stencil_ref_unchanged_front", "vk::stencil_ref_less_equal_front"),
    ("vk::stencil_ref_greater_equal_front", "vk::stencil_ref_less_equal_front"),
    ("vk::stencil_ref_unchanged_back", "vk::stencil_ref_greater_equal_back"),
    ("vk::stencil_ref_unchanged_back", "vk::stencil_ref_less_equal_back"),
    ("vk::stencil_ref_greater_equal_back", "vk::stencil_ref_less_equal_back"),
    ("vk::ext_builtin_input", "vk::ext_builtin_output"),
];

/// Checks a declaration's Vulkan attributes against each other and against its type.
pub fn check(unit: &Unit, site: Site, variable: &Variable) -> Result<()> {
    let find = |name| attribute(unit, &variable.annotations, name);
    if let Some((first, second)) = EXCLUSIVE.iter().find_map(|&(first, second)| find(first).zip(find(second))) {
        return Err(fault(second, &format!("cannot be used together with '{}'", first.name)));
    }
    let handle = unit.types.as_object(unit.types.innermost(variable.ty)).and_then(|object| object.kind.handle());
    let (shape, is_writable) = (handle.map(|it| it.1), handle.is_some_and(|it| it.0 == HandleClass::ReadWrite));
    let is_texture = shape.is_some_and(|shape| shape < Shape::TypedBuffer);
    let is_block = unit.types.as_struct(variable.ty).is_some()
        || shape == Some(Shape::Block) && !unit.types.is_aggregate(variable.ty);
    let is_static = variable.modifiers.contains(Modifiers::STATIC);
    for attribute in attributes(unit, &variable.annotations) {
        let demand = match attribute.name.as_str() {
            "vk::binding" if site == Site::Global && !unit.types.has_objects(variable.ty) => {
                "a resource; this variable goes in $Globals"
            }
            "vk::counter_binding" if shape != Some(Shape::StructuredBuffer) || !is_writable => {
                "a structured buffer that can be written"
            }
            "vk::combinedimagesampler" if shape != Some(Shape::Sampler) && (!is_texture || is_writable) => {
                "a sampler, or a texture that is only read"
            }
            "vk::image_format" if !is_texture && shape != Some(Shape::TypedBuffer) => "a texture or a typed buffer",
            "vk::index" if attribute.int(0) > Some(1) => "an index of 0 or 1",
            "vk::input_attachment_index" if shape != Some(Shape::SubpassInput) => "a subpass input",
            "vk::push_constant" | "vk::shader_record_ext" | "vk::shader_record_nv"
                if site != Site::Buffer && !is_block =>
            {
                "a struct or a constant buffer"
            }
            "vk::constant_id" if !unit.types.arithmetic(variable.ty).is_scalar() => "a scalar",
            _ => "",
        };
        if !demand.is_empty() {
            return Err(fault(attribute, &format!("needs {demand}")));
        }
        // The attribute suits the kind of declaration, so the fault is the variable's.
        let demand = match attribute.name.as_str() {
            "vk::constant_id" | "vk::input_attachment_index" if is_static => "a variable that is not static",
            "vk::constant_id" if variable.ty.base() == Some(Base::Double) => "a 'bool', an integer or a 'float'",
            "vk::image_format" if !suits_format(unit, variable.ty, attribute) => {
                "an element whose scalars are of the format's kind"
            }
            "vk::index" if let Some(location) = find("vk::location").filter(|it| it.int(0) != Some(0)) => {
                return Err(fault(location, "must be 0 with 'vk::index'"));
            }
            "vk::ext_builtin_input" | "vk::ext_builtin_output" if !is_static => "a static variable",
            "vk::ext_builtin_input" if !variable.modifiers.contains(Modifiers::CONST) => "a const variable",
            _ => continue,
        };
        return Err(Diagnostic::error(variable.span, format!("attribute '{}' needs {demand}", attribute.name)));
    }
    Ok(())
}
