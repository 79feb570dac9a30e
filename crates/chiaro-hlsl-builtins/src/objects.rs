//! The template arguments of object types.

use chiaro_hlsl_decl::{Base, Modifiers, Object, ObjectKind, Target, TemplateArg, Ty, TyKind, Unit};
use chiaro_ir::Shape;
use chiaro_ir::resource::HandleFlags;
use chiaro_source::{Diagnostic, Result, Span};

/// What an object's type argument may be.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Element {
    None,
    /// `float4` if it is left out.
    OptionalTexel,
    Texel,
    Data,
    Block,
    Record,
}

/// What an object's integer argument may be.
#[derive(Clone, Copy)]
struct Count {
    what: &'static str,
    range: (i64, i64),
    required: bool,
}

fn parameters(kind: ObjectKind) -> (Element, Option<Count>) {
    use ObjectKind::*;
    let count = |what, low, high, required| Some(Count { what, range: (low, high), required });
    match (kind, kind.handle()) {
        (InputPatch | OutputPatch, _) => (Element::Data, count("number of control points", 1, 32, true)),
        (PointStream | LineStream | TriangleStream, _) => (Element::Data, None),
        (RayQuery, _) => (Element::None, count("ray flags", 0, u32::MAX.into(), true)),
        (EmptyNodeInput | EmptyNodeOutput | EmptyNodeOutputArray, _) | (_, None) => (Element::None, None),
        (_, Some((class, shape, flags))) => match shape {
            Shape::RawBuffer | Shape::Sampler | Shape::AccelerationStructure => (Element::None, None),
            Shape::FeedbackTexture => (Element::None, count("kind of feedback", 0, 1, true)),
            Shape::StructuredBuffer => (Element::Data, None),
            Shape::Block => (Element::Block, None),
            Shape::NodeOutput | Shape::NodeOutputArray | Shape::NodeRecords => (Element::Record, None),
            Shape::SubpassInput => (Element::OptionalTexel, None),
            _ if flags.contains(HandleFlags::MULTISAMPLED) => (Element::Texel, count("sample count", 0, 128, false)),
            _ if class == chiaro_ir::HandleClass::ReadOnly => (Element::OptionalTexel, None),
            _ => (Element::Texel, None),
        },
    }
}

/// An object type from the template arguments that the source gives it.
pub fn object_type(unit: &mut Unit, kind: ObjectKind, args: &[TemplateArg], at: Span) -> Result<Ty> {
    let fail = |message: String| Err(Diagnostic::error(at, format!("'{}' {message}", kind.name())));
    let (element, count) = parameters(kind);
    let (mut object, mut args) = (Object::plain(kind), args.iter());
    if element != Element::None {
        match args.next() {
            Some(&TemplateArg::Type(Ty::ERROR, _)) => return Ok(Ty::ERROR),
            Some(&TemplateArg::Type(ty, modifiers)) => {
                if let Some(expected) = unmet_demand(unit, kind, element, ty) {
                    return fail(format!("cannot hold '{}': its element must be {expected}", unit.describe(ty)));
                }
                object.element = ty;
                object.modifiers = modifiers & (Modifiers::NORM | Modifiers::ROW_MAJOR);
                // As with DXC, only the command line orders the matrices of a Direct3D buffer.
                if unit.options.target == Target::Dxil
                    && kind.handle().is_some()
                    && unit.types.innermost(ty).is_matrix()
                {
                    object.modifiers.set(Modifiers::ROW_MAJOR, unit.options.row_major);
                }
            }
            None if element == Element::OptionalTexel => object.element = Ty::vector(Base::Float, 4),
            _ => return fail("needs a type as its template argument".into()),
        }
    }
    if let Some(Count { what, range: (low, high), required }) = count {
        match args.next() {
            Some(&TemplateArg::Int(value)) if (low..=high).contains(&value) => object.count = value as u32,
            Some(TemplateArg::Int(value)) => return fail(format!("takes {low} to {high} as its {what}, not {value}")),
            None if !required => {}
            _ => return fail(format!("needs its {what} as a template argument")),
        }
    }
    if args.next().is_some() {
        return fail("has too many template arguments".into());
    }
    Ok(unit.types.object(object))
}

/// What an element ought to be, if `ty` is not that.
fn unmet_demand(unit: &Unit, kind: ObjectKind, element: Element, ty: Ty) -> Option<&'static str> {
    let types = &unit.types;
    let is_struct = types.as_struct(ty).is_some();
    let incomplete = types.as_struct(types.innermost(ty)).is_some_and(|definition| !definition.complete);
    if ty == Ty::VOID || matches!(types.kind(ty), TyKind::Array(_, None)) {
        return Some("a complete type");
    }
    match element {
        Element::Block | Element::Record if !is_struct => Some("a struct or class"),
        Element::Record if types.has_objects(ty) => Some("free of objects"),
        Element::Block | Element::Record if incomplete => Some("a complete type"),
        Element::Record if types.leaves(ty) == 0 => Some("a struct that is not empty"),
        Element::Data if matches!(types.kind(types.innermost(ty)), TyKind::Object(_) | TyKind::String) => {
            Some("data, not an object")
        }
        Element::Texel | Element::OptionalTexel if ty.is_scalar() || ty.is_vector() => {
            let bytes = ty.base().map_or(0, |base| types.scalar(base).bytes()) * ty.size();
            (bytes > 16 && unit.options.target == Target::Dxil).then_some("no larger than 16 bytes")
        }
        Element::Texel | Element::OptionalTexel if kind.shape() == Some(Shape::SubpassInput) => {
            Some("a scalar or vector")
        }
        Element::Texel | Element::OptionalTexel => {
            let fits = (1..=4).contains(&types.leaves(ty)) && !types.has_objects(ty);
            let first = types.leaf_types(ty).next();
            (!fits || types.leaf_types(ty).any(|leaf| Some(leaf) != first)).then_some("one to four scalars of one type")
        }
        _ => None,
    }
}
