//! A summary of each type, so that no rule has to walk one to learn what it holds.
//!
//! A type has a summary only if its parts had theirs first. Following elements and members therefore always ends,
//! within [`DEEPEST`] steps.

use super::Facts;
use chiaro_spirv_words::op::*;
use chiaro_spirv_words::{IdMap, Instruction, Module, decoration, fp_encoding, grammar, storage_class};

/// How deep types of any sort may nest.
const DEEPEST: u32 = 1024;

bitflags::bitflags! {
    /// What a scalar is, or the scalars of a vector or matrix.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Class: u8 {
        const BOOL = 1;
        const SIGNED = 1 << 1;
        const UNSIGNED = 1 << 2;
        /// An IEEE 754 float.
        const FLOAT = 1 << 3;
        /// A float with another encoding, which few instructions take.
        const ENCODED = 1 << 4;
        const POINTER = 1 << 5;
    }

    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Form: u8 {
        const SCALAR = 1;
        const VECTOR = 1 << 1;
        const MATRIX = 1 << 2;
        const COOPERATIVE_KHR = 1 << 3;
        const COOPERATIVE_NV = 1 << 4;
    }

    /// What a type is or contains, short of following pointers.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Holds: u32 {
        const BOOL = 1;
        const INT8 = 1 << 1;
        const INT16 = 1 << 2;
        const FLOAT16 = 1 << 3;
        const BFLOAT16 = 1 << 4;
        const FLOAT8 = 1 << 5;
        /// One of the Open Compute Project's microscaling formats.
        const MICROSCALING = 1 << 6;
        const SUB_BYTE_FLOAT = 1 << 7;
        const MATRIX = 1 << 8;
        const COOPERATIVE_MATRIX = 1 << 9;
        /// A vector whose size is an id.
        const ID_VECTOR = 1 << 10;
        const LONG_VECTOR = 1 << 11;
        const SPECIALISED_VECTOR = 1 << 12;
        const RUNTIME_ARRAY = 1 << 13;
        const OPAQUE = 1 << 14;
        const DESCRIPTOR = 1 << 15;
        const PHYSICAL_POINTER = 1 << 16;
        const BLOCK = 1 << 17;
        /// An offset, a stride or a block decoration.
        const LAYOUT = 1 << 18;
        /// Something with no null value.
        const NO_NULL = 1 << 19;
        const UNTYPED_POINTER = 1 << 20;
    }
}

impl Class {
    pub const INT: Class = Class::SIGNED.union(Class::UNSIGNED);
    pub const ANY_FLOAT: Class = Class::FLOAT.union(Class::ENCODED);
    pub const NUMBER: Class = Class::INT.union(Class::ANY_FLOAT);
}

impl Form {
    pub const COOPERATIVE: Form = Form::COOPERATIVE_KHR.union(Form::COOPERATIVE_NV);
}

/// The default stands for an id that is not a type.
#[derive(Clone, Copy, Debug, Default)]
pub struct Type<'a> {
    pub id: u32,
    pub op: u32,
    pub args: &'a [u32],
    pub class: Class,
    pub form: Form,
    /// The id and bits of a scalar, or of the scalars of a vector or matrix.
    pub scalar: u32,
    pub width: u32,
    /// 1 for a scalar, a vector's components or a matrix's columns; 0 if unknown.
    pub count: u32,
    pub holds: Holds,
    /// The type that is left when every level of array is taken off.
    innermost: u32,
    /// The bytes in its largest scalar.
    pub largest_scalar: u32,
    pub struct_depth: u32,
    depth: u32,
}

impl Type<'_> {
    #[inline]
    pub fn arg(&self, index: usize) -> u32 {
        self.args.get(index).copied().unwrap_or(0)
    }

    /// Whether both are the same type, and not both missing.
    #[inline]
    pub fn is(&self, other: &Type) -> bool {
        self.id == other.id && self.id != 0
    }

    #[inline]
    pub fn is_scalar(&self, class: Class) -> bool {
        self.form == Form::SCALAR && self.class.intersects(class)
    }

    #[inline]
    pub fn is_vector(&self) -> bool {
        self.form == Form::VECTOR
    }

    #[inline]
    pub fn is_scalar_or_vector(&self, class: Class) -> bool {
        self.form.intersects(Form::SCALAR | Form::VECTOR) && self.class.intersects(class)
    }

    pub fn is_int32(&self) -> bool {
        self.op == TypeInt && self.width == 32
    }

    pub fn is_cooperative(&self) -> bool {
        self.form.intersects(Form::COOPERATIVE)
    }

    #[inline]
    pub fn is_array(&self) -> bool {
        matches!(self.op, TypeArray | TypeRuntimeArray)
    }

    #[inline]
    pub fn is_pointer(&self) -> bool {
        matches!(self.op, TypePointer | TypeUntypedPointerKHR)
    }

    /// A pointer's storage class. Other types have one that the grammar lacks.
    #[inline]
    pub fn storage(&self) -> u32 {
        if self.is_pointer() { self.arg(0) } else { u32::MAX }
    }

    /// The value that these bits have in this integer type.
    pub fn extend(&self, bits: u64) -> i128 {
        match self.class {
            Class::SIGNED if self.width <= 32 => (bits as i32).into(),
            Class::SIGNED => (bits as i64).into(),
            _ => bits.into(),
        }
    }
}

pub(super) struct Types<'a> {
    /// The first is the default.
    all: Vec<Type<'a>>,
    by_id: IdMap<u32>,
}

impl Types<'_> {
    pub fn new(module: &Module) -> Self {
        Types { all: vec![Type::default()], by_id: module.id_map() }
    }
}

impl<'a> Facts<'a> {
    /// The type with this id.
    #[inline]
    pub fn ty(&self, id: u32) -> &Type<'a> {
        &self.types.all[self.types.by_id.get(id) as usize]
    }

    /// The type of the value with this id.
    #[inline]
    pub fn value(&self, id: u32) -> &Type<'a> {
        self.ty(self.def(id).result_type)
    }

    /// What an array, vector, matrix or tensor is made of.
    #[inline]
    pub fn element(&self, ty: &Type) -> &Type<'a> {
        self.ty(if has_element(ty.op) { ty.arg(0) } else { 0 })
    }

    #[inline]
    pub fn pointee(&self, pointer: &Type) -> &Type<'a> {
        self.ty(if pointer.op == TypePointer { pointer.arg(1) } else { 0 })
    }

    /// The type without any of its levels of array.
    pub fn innermost(&self, ty: &Type) -> &Type<'a> {
        self.ty(ty.innermost)
    }

    /// The type without its outermost level of array, if it has one.
    pub fn unarrayed(&self, ty: &Type) -> &Type<'a> {
        self.ty(if ty.is_array() { ty.arg(0) } else { ty.id })
    }

    pub fn members(&self, ty: &Type<'a>) -> impl Iterator<Item = (u32, &Type<'a>)> {
        (0..).zip(if ty.op == TypeStruct { ty.args } else { &[] }.iter().map(|&member| self.ty(member)))
    }

    /// Whether it is a struct decorated with `Block` or `BufferBlock`.
    pub fn is_block(&self, ty: &Type) -> bool {
        ty.op == TypeStruct
            && [decoration::Block, decoration::BufferBlock].iter().any(|&kind| self.decorations.has(ty.id, kind))
    }

    /// Whether the memory of a storage class may be given offsets and strides.
    pub fn allows_layout(&self, storage: u32) -> bool {
        match storage {
            storage_class::UniformConstant => false,
            storage_class::Workgroup => self.has(chiaro_spirv_words::capability::WorkgroupMemoryExplicitLayoutKHR),
            storage_class::Function | storage_class::Private => !self.since(5),
            _ => true,
        }
    }

    /// Pointers go first, because a struct may name one before it is defined.
    pub(super) fn gather_types(&mut self) {
        let pointers = self.globals.iter().filter(|inst| inst.opcode == TypePointer);
        let others =
            self.globals.iter().filter(|inst| inst.opcode != TypePointer && grammar::declares_type(inst.opcode));
        for inst in pointers.chain(others) {
            if let Some(ty) = self.summarise(inst) {
                self.types.by_id.set(ty.id, self.types.all.len() as u32);
                self.types.all.push(ty);
            }
        }
    }

    fn summarise(&self, inst: &Instruction<'a>) -> Option<Type<'a>> {
        let (id, op, args) = (inst.result, inst.opcode, inst.args);
        let mut ty = Type { id, op, args, innermost: id, ..Type::default() };
        for &part in if op == TypeStruct { args } else { &args[..usize::from(has_element(op))] } {
            let summary = self.ty(part);
            if summary.id == 0 {
                self.faults.basic(|| self.at(inst).fail("", format_args!("%{part} is not an earlier type")));
                return None;
            }
            ty.holds |= summary.holds;
            ty.largest_scalar = ty.largest_scalar.max(summary.largest_scalar);
            ty.struct_depth = ty.struct_depth.max(summary.struct_depth + u32::from(op == TypeStruct));
            ty.depth = ty.depth.max(summary.depth + 1);
        }
        if ty.depth > DEEPEST {
            self.faults.basic(|| self.at(inst).fail("", format_args!("types nest more than {DEEPEST} deep")));
            ty.depth = 0;
        }
        self.classify(&mut ty);
        ty.holds |= self.own_holdings(&ty);
        Some(ty)
    }

    fn classify(&self, ty: &mut Type) {
        let element = self.element(ty);
        let (class, width) = match (ty.op, ty.args) {
            (TypeBool, _) => (Class::BOOL, 1),
            (TypeInt, &[width, signed]) => (if signed == 0 { Class::UNSIGNED } else { Class::SIGNED }, width),
            (TypeFloat, &[width]) => (Class::FLOAT, width),
            (TypeFloat, &[width, _]) => (Class::ENCODED, width),
            (TypePointer | TypeUntypedPointerKHR, _) => (Class::POINTER, self.pointer_width()),
            _ => {
                (ty.form, ty.count) = match ty.op {
                    TypeVector => (Form::VECTOR, ty.arg(1)),
                    TypeVectorIdEXT => (Form::VECTOR, self.integer(ty.arg(1)).unwrap_or(0) as u32),
                    TypeMatrix => (Form::MATRIX, ty.arg(1)),
                    TypeCooperativeMatrixKHR => (Form::COOPERATIVE_KHR, 0),
                    TypeCooperativeMatrixNV => (Form::COOPERATIVE_NV, 0),
                    TypeArray | TypeRuntimeArray => return ty.innermost = element.innermost,
                    TypeStruct => return ty.struct_depth = ty.struct_depth.max(1),
                    _ => return,
                };
                return (ty.class, ty.scalar, ty.width) = (element.class, element.scalar, element.width);
            }
        };
        (ty.class, ty.form, ty.count, ty.scalar, ty.width) = (class, Form::SCALAR, 1, ty.id, width);
        ty.largest_scalar = width / 8;
    }

    fn own_holdings(&self, ty: &Type) -> Holds {
        use fp_encoding::*;
        let when = |condition: bool, holds: Holds| if condition { holds } else { Holds::empty() };
        let laid_out = self.decorations.on(ty.id).iter().any(|found| {
            use decoration::*;
            matches!(
                found.kind,
                Block | BufferBlock | Offset | ArrayStride | MatrixStride | ArrayStrideIdEXT | OffsetIdEXT
            )
        });
        let layout = when(laid_out && !(ty.is_pointer() && self.allows_layout(ty.storage())), Holds::LAYOUT);
        let physical = ty.storage() == storage_class::PhysicalStorageBuffer;
        layout
            | match (ty.op, ty.args) {
                (TypeBool, _) => Holds::BOOL,
                (TypeInt, [8, _]) => Holds::INT8,
                (TypeInt, [16, _]) => Holds::INT16,
                (TypeFloat, [16]) => Holds::FLOAT16,
                (TypeFloat, [_, BFloat16KHR]) => Holds::BFLOAT16,
                (TypeFloat, [_, Float8E4M3EXT | Float8E5M2EXT]) => Holds::FLOAT8,
                (TypeFloat, &[width, _]) => Holds::MICROSCALING | when(width < 8, Holds::SUB_BYTE_FLOAT),
                (TypeInt | TypeFloat | TypeArray, _) => Holds::empty(),
                (TypeVector, _) => when(ty.count > 4, Holds::LONG_VECTOR),
                (TypeVectorIdEXT, _) => {
                    Holds::ID_VECTOR
                        | when(ty.count > 4, Holds::LONG_VECTOR)
                        | when(ty.count == 0, Holds::SPECIALISED_VECTOR)
                }
                (TypeMatrix, _) => Holds::MATRIX,
                (TypeCooperativeMatrixKHR | TypeCooperativeMatrixNV, _) => Holds::COOPERATIVE_MATRIX,
                (TypeRuntimeArray, _) => Holds::RUNTIME_ARRAY | Holds::NO_NULL,
                (TypeStruct, _) => when(self.is_block(ty), Holds::BLOCK),
                (TypePointer | TypeUntypedPointerKHR, _) => {
                    when(physical, Holds::PHYSICAL_POINTER | Holds::NO_NULL)
                        | when(ty.op != TypePointer, Holds::UNTYPED_POINTER)
                }
                (TypeEvent | TypeDeviceEvent | TypeReserveId | TypeQueue, _) => Holds::OPAQUE,
                (TypeTensorARM, _) => Holds::OPAQUE | Holds::DESCRIPTOR | when(ty.args.len() < 3, Holds::NO_NULL),
                (TypeImage | TypeSampler | TypeSampledImage | TypeAccelerationStructureKHR | TypeBufferEXT, _) => {
                    Holds::OPAQUE | Holds::DESCRIPTOR | Holds::NO_NULL
                }
                (TypeOpaque | TypePipe | TypePipeStorage | TypeNamedBarrier, _) => Holds::OPAQUE | Holds::NO_NULL,
                _ => Holds::NO_NULL,
            }
    }
}

#[inline]
fn has_element(op: u32) -> bool {
    matches!(
        op,
        TypeVector
            | TypeMatrix
            | TypeArray
            | TypeRuntimeArray
            | TypeVectorIdEXT
            | TypeCooperativeMatrixKHR
            | TypeCooperativeMatrixNV
            | TypeTensorARM
            | TypeNodePayloadArrayAMDX
    )
}
