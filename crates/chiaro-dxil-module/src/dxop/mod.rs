//! DXIL's operations, which are calls of functions named `dx.op.CLASS.OVERLOAD`.

mod table;

pub use table::DxOp;

use crate::ShaderKind;
use crate::llvm::{AddressSpace, AttributeKind, FunctionId, Module, Type};

/// Operations that share their declarations.
#[derive(Debug)]
pub struct Class {
    pub name: &'static str,
    pub result: Slot,
    /// The parameters after the opcode, each with its name.
    pub parameters: &'static [(&'static str, Slot)],
    pub effect: Effect,
}

#[derive(Debug)]
pub struct OpInfo {
    /// A letter for each type that the operation is overloaded on: `h`alf, `f`loat, `d`ouble, i`1`, i`8`, `w` for
    /// i16, `i` for i32, `l` for i64, `u` for a pointer to a struct and `o` for a resource. `v` is no overload.
    pub overloads: &'static str,
    /// The minor version of the first shader model that has it.
    pub since: u32,
    pub stages: Stages,
    pub traits: Traits,
    class: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    None,
    Reads,
    Writes,
    Synchronises,
    NeverReturns,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Traits: u8 {
        const PLAIN = 0;
        const WAVE = 1;
        /// It takes derivatives, openly or to choose a level of detail.
        const GRADIENT = 1 << 1;
        const FEEDBACK = 1 << 2;
        /// A library may hold it below its shader model, since linking rewrites it.
        const TRANSLATED = 1 << 3;
    }

    /// A bit for each [`ShaderKind`].
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Stages: u32 {
        const PIXEL = 1;
        const VERTEX = 1 << 1;
        const GEOMETRY = 1 << 2;
        const HULL = 1 << 3;
        const DOMAIN = 1 << 4;
        const COMPUTE = 1 << 5;
        const LIBRARY = 1 << 6;
        const RAY_GENERATION = 1 << 7;
        const INTERSECTION = 1 << 8;
        const ANY_HIT = 1 << 9;
        const CLOSEST_HIT = 1 << 10;
        const MISS = 1 << 11;
        const CALLABLE = 1 << 12;
        const MESH = 1 << 13;
        const AMPLIFICATION = 1 << 14;
        const NODE = 1 << 15;

        const ANY = 0xffff;
        const GROUPED = Self::COMPUTE.bits() | Self::MESH.bits() | Self::AMPLIFICATION.bits() | Self::NODE.bits();
        const QUADS = Self::GROUPED.bits() | Self::PIXEL.bits() | Self::LIBRARY.bits();
        const HIT = Self::INTERSECTION.bits() | Self::ANY_HIT.bits() | Self::CLOSEST_HIT.bits() | Self::LIBRARY.bits();
        const RAYS = Self::HIT.bits() | Self::RAY_GENERATION.bits() | Self::MISS.bits() | Self::CALLABLE.bits();
    }
}

impl Stages {
    pub fn of(kind: ShaderKind) -> Stages {
        Stages::from_bits_retain(1 << kind as u32)
    }
}

/// The type of a result or parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    Void,
    I1,
    I8,
    I16,
    I32,
    I64,
    F16,
    F32,
    F64,
    /// An `i1` that must be a constant, like the next two.
    ConstI1,
    ConstI8,
    ConstI32,
    /// The overload's type.
    T,
    /// Four of the overload's type, and a status.
    ResRet,
    /// Sixteen bytes of the overload's type.
    CBufRet,
    /// Four of the overload's type.
    Four,
    Handle,
    Dimensions,
    SamplePos,
    WithCarry,
    TwoI32,
    FourI32,
    SplitDouble,
    ResourceProperties,
    ResBind,
    NodeHandle,
    NodeRecordHandle,
    NodeInfo,
    NodeRecordInfo,
}

impl Slot {
    pub fn must_be_constant(self) -> bool {
        use Slot::*;
        matches!(self, ConstI1 | ConstI8 | ConstI32 | ResourceProperties | ResBind | NodeInfo | NodeRecordInfo)
    }
}

const SCALAR_OVERLOADS: [(Type, char, &str); 8] = [
    (Type::F32, 'f', "f32"),
    (Type::I32, 'i', "i32"),
    (Type::F16, 'h', "f16"),
    (Type::F64, 'd', "f64"),
    (Type::I1, '1', "i1"),
    (Type::I8, '8', "i8"),
    (Type::I16, 'w', "i16"),
    (Type::I64, 'l', "i64"),
];

fn scalar_overload(ty: Type) -> Option<(char, &'static str)> {
    SCALAR_OVERLOADS.iter().find(|row| row.0 == ty).map(|row| (row.1, row.2))
}

impl DxOp {
    pub fn class(self) -> &'static Class {
        &table::CLASSES[usize::from(self.info().class)]
    }

    /// The position of a parameter among those after the opcode.
    pub fn parameter(self, name: &str) -> Option<usize> {
        self.class().parameters.iter().position(|parameter| parameter.0 == name)
    }

    /// The overload of an operation that has no choice of one.
    pub fn only_overload(self) -> Option<Type> {
        match self.info().overloads.as_bytes() {
            b"v" => Some(Type::VOID),
            &[letter] => SCALAR_OVERLOADS.iter().find(|row| row.1 == char::from(letter)).map(|row| row.0),
            _ => None,
        }
    }
}

impl Module {
    /// The declaration of an operation's overload.
    ///
    /// The overload is a scalar type; for `createHandleForLib` it is the resource's type, and for an operation on a
    /// payload or record the pointer's. It is ignored where the operation has only one.
    pub fn declare(&mut self, op: DxOp, overload: Type) -> FunctionId {
        let overload = op.only_overload().unwrap_or(overload);
        if let Some(&function) = self.overloads.get(&(op.info().class, overload)) {
            self.function_mut(function).erased = false;
            return function;
        }
        self.add_overload(op, overload)
    }

    #[inline(never)]
    fn add_overload(&mut self, op: DxOp, overload: Type) -> FunctionId {
        let (class, name) = (op.class(), self.overload_name(op, overload));
        let function = self.functions.iter().position(|function| function.name == name).map(|at| FunctionId(at as u32));
        let function = function.unwrap_or_else(|| {
            let mut parameters = smallvec::SmallVec::<[Type; 24]>::from_slice(&[Type::I32]);
            class.parameters.iter().for_each(|parameter| parameters.push(self.slot_type(parameter.1, overload)));
            let result = self.slot_type(class.result, overload);
            let ty = self.types.function(result, &parameters);
            let attributes = self.attributes.flags(match class.effect {
                Effect::None => &[AttributeKind::NoUnwind, AttributeKind::ReadNone],
                Effect::Reads => &[AttributeKind::NoUnwind, AttributeKind::ReadOnly],
                Effect::Writes => &[AttributeKind::NoUnwind],
                Effect::Synchronises => &[AttributeKind::NoUnwind, AttributeKind::NoDuplicate],
                Effect::NeverReturns => &[AttributeKind::NoUnwind, AttributeKind::NoReturn],
            });
            self.add_function(name, ty, attributes)
        });
        self.overloads.insert((op.info().class, overload), function);
        self.function_mut(function).erased = false;
        function
    }

    /// The name that an overload is declared by.
    pub fn overload_name(&self, op: DxOp, overload: Type) -> String {
        let named = self.types.get(self.types.pointee(overload).unwrap_or(overload)).name();
        match scalar_overload(overload).map(|row| row.1).or(named) {
            Some(suffix) => ["dx.op.", op.class().name, ".", suffix].concat(),
            None => ["dx.op.", op.class().name].concat(),
        }
    }

    pub fn is_overload_of(&self, op: DxOp, overload: Type) -> bool {
        op.info().overloads.contains(match scalar_overload(overload) {
            Some((letter, _)) => letter,
            None if overload == Type::VOID => 'v',
            None if self.types.pointee(overload).is_some() => 'u',
            None => 'o',
        })
    }

    /// The overload that a declaration of an operation stands for.
    pub fn overload_of(&self, op: DxOp, function: FunctionId) -> Option<Type> {
        let ((result, parameters), class) = (self.types.signature(self.function(function).ty)?, op.class());
        let stated = match class.result {
            Slot::T => Some(result),
            Slot::ResRet | Slot::CBufRet | Slot::Four => self.types.member(result, 0),
            _ => class.parameters.iter().zip(parameters.iter().skip(1)).find(|it| it.0.1 == Slot::T).map(|it| *it.1),
        };
        stated.or_else(|| op.only_overload())
    }

    /// The type of a result or parameter, in an overload.
    pub fn slot_type(&mut self, slot: Slot, overload: Type) -> Type {
        let (name, fields) = match self.slot_shape(slot, overload) {
            SlotShape::Plain(ty) => return ty,
            SlotShape::Struct(name, fields) => (name, fields),
        };
        let key = (slot, if matches!(slot, Slot::ResRet | Slot::CBufRet | Slot::Four) { overload } else { Type::VOID });
        if let Some(known) = self.slot_structs.iter().find(|known| known.0 == key) {
            return known.1;
        }
        let fields =
            fields.unwrap_or_else(|| Fields::from_slice(&[self.types.pointer(Type::I8, AddressSpace::DEFAULT)]));
        let ty = self.types.structure(&name.concat(), &fields);
        self.slot_structs.push((key, ty));
        ty
    }

    /// Whether `ty` is the type of a result or parameter, in an overload.
    pub fn is_slot_type(&self, ty: Type, slot: Slot, overload: Type) -> bool {
        match self.slot_shape(slot, overload) {
            SlotShape::Plain(plain) => ty == plain,
            SlotShape::Struct(name, fields) => {
                let rest = self
                    .types
                    .get(ty)
                    .name()
                    .and_then(|own| name.iter().try_fold(own, |rest, part| rest.strip_prefix(part)));
                rest == Some("") && fields.is_none_or(|fields| self.types.fields(ty) == &fields[..])
            }
        }
    }

    fn slot_shape(&self, slot: Slot, t: Type) -> SlotShape {
        let suffix = || scalar_overload(t).map_or("", |row| row.1);
        match slot {
            Slot::Void => SlotShape::Plain(Type::VOID),
            Slot::I1 | Slot::ConstI1 => SlotShape::Plain(Type::I1),
            Slot::I8 | Slot::ConstI8 => SlotShape::Plain(Type::I8),
            Slot::I16 => SlotShape::Plain(Type::I16),
            Slot::I32 | Slot::ConstI32 => SlotShape::Plain(Type::I32),
            Slot::I64 => SlotShape::Plain(Type::I64),
            Slot::F16 => SlotShape::Plain(Type::F16),
            Slot::F32 => SlotShape::Plain(Type::F32),
            Slot::F64 => SlotShape::Plain(Type::F64),
            Slot::T => SlotShape::Plain(t),
            Slot::ResRet => shape(["ResRet.", suffix(), ""], &[t, t, t, t, Type::I32]),
            Slot::CBufRet => match t {
                Type::F64 | Type::I64 => shape(["CBufRet.", suffix(), ""], &[t; 2]),
                Type::F16 | Type::I16 if self.native_16bit => shape(["CBufRet.", suffix(), ".8"], &[t; 8]),
                _ => shape(["CBufRet.", suffix(), ""], &[t; 4]),
            },
            Slot::Four => shape(["four", suffix(), ""], &[t; 4]),
            Slot::Handle => SlotShape::Struct([PREFIX, "Handle", "", ""], None),
            Slot::NodeHandle => SlotShape::Struct([PREFIX, "NodeHandle", "", ""], None),
            Slot::NodeRecordHandle => SlotShape::Struct([PREFIX, "NodeRecordHandle", "", ""], None),
            Slot::Dimensions => shape(["Dimensions", "", ""], &[Type::I32; 4]),
            Slot::SamplePos => shape(["SamplePos", "", ""], &[Type::F32; 2]),
            Slot::WithCarry => shape(["i32c", "", ""], &[Type::I32, Type::I1]),
            Slot::TwoI32 => shape(["twoi32", "", ""], &[Type::I32; 2]),
            Slot::FourI32 => shape(["fouri32", "", ""], &[Type::I32; 4]),
            Slot::SplitDouble => shape(["splitdouble", "", ""], &[Type::I32; 2]),
            Slot::ResourceProperties => shape(["ResourceProperties", "", ""], &[Type::I32; 2]),
            Slot::ResBind => shape(["ResBind", "", ""], &[Type::I32, Type::I32, Type::I32, Type::I8]),
            Slot::NodeInfo => shape(["NodeInfo", "", ""], &[Type::I32; 2]),
            Slot::NodeRecordInfo => shape(["NodeRecordInfo", "", ""], &[Type::I32; 2]),
        }
    }

    /// A constant struct of integers: a `ResourceProperties`, `ResBind`, `NodeInfo` or `NodeRecordInfo`.
    pub fn slot_constant(&mut self, slot: Slot, numbers: &[u32]) -> crate::llvm::Value {
        let ty = self.slot_type(slot, Type::VOID);
        let fields = Fields::from_slice(self.types.fields(ty));
        let members: smallvec::SmallVec<[_; 4]> =
            fields.iter().zip(numbers).map(|(&field, &n)| self.scalar(field, n.into())).collect();
        self.aggregate(ty, &members)
    }
}

const PREFIX: &str = "dx.types.";

type Fields = smallvec::SmallVec<[Type; 8]>;

enum SlotShape {
    Plain(Type),
    /// The pieces of its name, and its fields unless it is a handle.
    Struct([&'static str; 4], Option<Fields>),
}

#[inline(never)]
fn shape([stem, overload, ending]: [&'static str; 3], fields: &[Type]) -> SlotShape {
    SlotShape::Struct([PREFIX, stem, overload, ending], Some(fields.into()))
}
