//! The geometry of textures, and texels as HLSL sees them.

use chiaro_hlsl_decl::{Base, Modifiers, Object, ObjectKind, Ty, Unit};
use chiaro_ir::resource::HandleFlags;
use chiaro_ir::{Builder, HandleClass, HandleType, Op, Shape, Type, Value};
use smallvec::SmallVec;

/// What the signatures of a texture's or typed buffer's methods depend on.
#[derive(Clone, Copy, Default)]
pub struct Texture {
    pub dimensions: u32,
    /// The dimensions and the layer.
    pub coordinates: u32,
    /// The numbers that give its size, the layers among them.
    pub sizes: u32,
    pub has_mips: bool,
    pub multisampled: bool,
    pub takes_offsets: bool,
}

impl Texture {
    pub fn of(kind: ObjectKind) -> Texture {
        let Some((class, shape, flags)) = kind.handle() else { return Texture::default() };
        let dimensions = HandleType::new(class, shape, Type::VOID).dimensions();
        let coordinates = dimensions + u32::from(flags.contains(HandleFlags::ARRAYED));
        let multisampled = flags.contains(HandleFlags::MULTISAMPLED);
        let is_cube = shape == Shape::TextureCube;
        let is_sampled = class == HandleClass::ReadOnly
            && matches!(shape, Shape::Texture1D | Shape::Texture2D | Shape::Texture3D | Shape::TextureCube);
        Texture {
            dimensions,
            coordinates,
            sizes: coordinates - u32::from(is_cube),
            has_mips: is_sampled && !multisampled,
            multisampled,
            takes_offsets: is_sampled && !is_cube,
        }
    }

    /// The level or sample to read, which is the first unless one is given.
    pub fn level_or_sample(self, b: &mut Builder, given: Value) -> Value {
        if given == Value::ABSENT && (self.has_mips || self.multisampled) { b.u32(0) } else { given }
    }
}

/// The base that every scalar of a texel has.
pub fn base_of(unit: &Unit, element: Ty) -> Base {
    element.base().or_else(|| unit.types.leaf_types(element).next()?.base()).unwrap_or(Base::Float)
}

/// The type that a read of a texture gives in the IR.
pub fn four_lanes(unit: &Unit, object: Object) -> Type {
    Type::vector(unit.types.scalar(base_of(unit, object.element)), 4)
}

/// Pointers to the numeric parts of an aggregate, in order.
fn numeric_parts(unit: &Unit, b: &mut Builder, pointer: Value, ty: Ty, parts: &mut SmallVec<[Value; 4]>) {
    if !unit.types.is_aggregate(ty) {
        return parts.push(pointer);
    }
    for (index, part) in unit.types.filled_parts(ty) {
        let pointer = b.access_at(pointer, index);
        numeric_parts(unit, b, pointer, part, parts);
    }
}

fn transposed(matrix: Type) -> Type {
    matrix.element().map_or(matrix, |scalar| Type::matrix(scalar, matrix.lanes(), matrix.rows()))
}

/// A texture's element, from the four lanes of a read. A struct is given as a pointer.
pub fn element_from(unit: &mut Unit, b: &mut Builder, object: Object, lanes: Value) -> Value {
    let ty = unit.ir_type(&mut b.cx.types, object.element);
    if ty.is_vector() && ty.lanes() == 4 {
        return lanes;
    }
    if ty.is_scalar() || ty.is_vector() && ty.lanes() > 1 {
        return b.swizzle(lanes, &[0, 1, 2][..ty.lanes() as usize]);
    }
    let mut scalars = b.scalars(lanes);
    let mut take = |b: &mut Builder, ty: Type| {
        let taken: SmallVec<[Value; 4]> = scalars.drain(..(ty.rows() * ty.lanes()) as usize).collect();
        b.assemble(ty, &taken)
    };
    if ty.is_matrix() && !object.modifiers.contains(Modifiers::ROW_MAJOR) {
        let columns = take(b, transposed(ty));
        return b.op(Op::Transpose, ty, &[columns]);
    }
    if ty.is_numeric() {
        return take(b, ty);
    }
    let (element, mut parts) = (b.var(ty), SmallVec::new());
    numeric_parts(unit, b, element, object.element, &mut parts);
    for part in parts {
        let value = take(b, b.type_of(part).pointee());
        b.store(part, value);
    }
    element
}

/// Reads one element of a texture or typed buffer. `lod_or_sample` may be absent.
pub fn load_texel(
    unit: &mut Unit,
    b: &mut Builder,
    object: Object,
    handle: Value,
    coordinate: Value,
    lod_or_sample: Value,
) -> Value {
    let lod_or_sample = Texture::of(object.kind).level_or_sample(b, lod_or_sample);
    let lanes = b.op(Op::TexelLoad, four_lanes(unit, object), &[handle, coordinate, lod_or_sample, Value::ABSENT]);
    element_from(unit, b, object, lanes)
}

/// Writes one element of a texture or typed buffer. `sample` may be absent, and a struct is given as a pointer.
pub fn store_texel(
    unit: &mut Unit,
    b: &mut Builder,
    object: Object,
    handle: Value,
    coordinate: Value,
    sample: Value,
    mut value: Value,
) {
    let ty = b.type_of(value);
    if ty.is_pointer() || ty.is_matrix() {
        let mut parts = SmallVec::new();
        if ty.is_pointer() {
            numeric_parts(unit, b, value, object.element, &mut parts);
            parts.iter_mut().for_each(|part| *part = b.load(*part));
        } else if object.modifiers.contains(Modifiers::ROW_MAJOR) {
            parts.push(value);
        } else {
            parts.push(b.op(Op::Transpose, transposed(ty), &[value]));
        }
        let scalars: SmallVec<[Value; 4]> = parts.into_iter().flat_map(|part| b.scalars(part)).collect();
        let scalar = unit.types.scalar(base_of(unit, object.element));
        value = b.assemble(Type::lanes_of(scalar, scalars.len() as u32), &scalars);
    }
    let sample = Texture::of(object.kind).level_or_sample(b, sample);
    b.op(Op::TexelStore, Type::VOID, &[handle, coordinate, sample, value]);
}
