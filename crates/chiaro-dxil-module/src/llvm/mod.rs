//! A module in the shape of LLVM 3.7's, cut down to what DXIL holds.
//!
//! Types, constants, attribute lists and metadata are interned, so equality is an integer compare.
//! Only those that something refers to reach the output.

mod attributes;
mod body;
mod builder;
mod cfg;
mod constants;
mod constructors;
mod debug;
mod import;
mod interned;
mod metadata;
mod op;
mod prune;
mod types;
mod value;

use chiaro_source::Loc;

pub use attributes::{Attribute, AttributeKind, AttributeList, Attributes};
pub use body::{Attachment, Body, InstData};
pub use builder::Builder;
pub use cfg::{Cfg, Dominators};
pub use constants::{Constant, Constants};
pub use debug::{Bits, DebugField, Declared, Encoding, Location, Tag};
pub use import::Importer;
pub use metadata::{Md, MdDef, Metadata};
pub use op::{AtomicOp, BinaryOp, CastOp, Flags, Op, Predicate};
pub use types::{AddressSpace, MAX_DEPTH, MAX_PARTS, Type, TypeDef, Types};
pub use value::{Block, ConstantId, FunctionId, GlobalId, Inst, Value, ValueKind};

#[derive(Clone, Debug, Default)]
pub struct Module {
    /// Whether `half` and `i16` are 16 bits wide, not minimum-precision types. It picks the data layout.
    pub native_16bit: bool,
    pub types: Types,
    pub constants: Constants,
    pub attributes: Attributes,
    pub metadata: Metadata,
    pub globals: Vec<Global>,
    pub functions: Vec<Function>,
    /// The declarations of DXIL operations, by class and overload.
    pub(crate) overloads: rustc_hash::FxHashMap<(u8, Type), FunctionId>,
    /// The structs that operations take and give, by slot and overload.
    pub(crate) slot_structs: Vec<((crate::Slot, Type), Type)>,
}

numbered! {
    #[derive(Default)]
    pub enum Linkage {
        #[default] External = 0: "external", Appending = 2: "appending", Internal = 3: "internal",
        Private = 9: "private", AvailableExternally = 12: "available_externally", Weak = 16: "weak",
        WeakOdr = 17: "weak_odr", LinkOnce = 18: "linkonce", LinkOnceOdr = 19: "linkonce_odr",
    }
}

impl Linkage {
    /// Whether other modules cannot see the symbol.
    pub fn is_local(self) -> bool {
        matches!(self, Linkage::Internal | Linkage::Private)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Global {
    pub name: String,
    /// The type of the global as a value: a pointer to its contents, in its address space.
    pub pointer: Type,
    pub initializer: Option<Value>,
    pub constant: bool,
    pub linkage: Linkage,
    pub unnamed_addr: bool,
    /// In bytes, or 0 for none.
    pub align: u32,
    /// An erased global keeps its id and is left out of the output.
    pub erased: bool,
    pub loc: Loc,
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub name: String,
    /// The function type.
    pub ty: Type,
    /// The type of the function as a value.
    pub pointer: Type,
    pub attributes: AttributeList,
    pub linkage: Linkage,
    /// Whether it, and so every call of it, has the `fastcc` convention.
    pub fast_call: bool,
    /// A declaration has none.
    pub body: Option<Body>,
    /// An erased function keeps its id and is left out of the output.
    pub erased: bool,
    pub loc: Loc,
}

impl Function {
    pub fn is_dx_op(&self) -> bool {
        self.body.is_none() && self.name.starts_with("dx.op.")
    }

    /// Whether it is a DXIL operation or one of LLVM's own.
    pub fn is_intrinsic(&self) -> bool {
        self.is_dx_op() || self.name.starts_with("llvm.")
    }
}

impl Module {
    pub const TRIPLE: &str = "dxil-ms-dx";

    pub fn new(native_16bit: bool) -> Module {
        const USUAL_FUNCTIONS: usize = 28;
        let overloads = rustc_hash::FxHashMap::with_capacity_and_hasher(USUAL_FUNCTIONS, Default::default());
        Module { native_16bit, functions: Vec::with_capacity(USUAL_FUNCTIONS), overloads, ..Module::default() }
    }

    pub fn data_layout(&self) -> &'static str {
        match self.native_16bit {
            true => "e-m:e-p:32:32-i1:32-i8:8-i16:16-i32:32-i64:64-f16:16-f32:32-f64:64-n8:16:32:64",
            false => "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64",
        }
    }

    pub(crate) fn set_data_layout(&mut self, layout: &str) -> chiaro_source::Result<()> {
        for native_16bit in [false, true] {
            self.native_16bit = native_16bit;
            if self.data_layout() == layout {
                return Ok(());
            }
        }
        fail!("the data layout `{layout}` is not one of DXIL's")
    }

    /// Adds an external variable with no initializer. Its other properties are set through [`Module::global_mut`].
    pub fn add_global(&mut self, name: impl Into<String>, contents: Type, space: AddressSpace) -> GlobalId {
        let pointer = self.types.pointer(contents, space);
        self.globals.push(Global { name: name.into(), pointer, ..Global::default() });
        GlobalId(self.globals.len() as u32 - 1)
    }

    /// Declares an external function. A [`Builder`] gives it a body.
    pub fn add_function(&mut self, name: impl Into<String>, ty: Type, attributes: AttributeList) -> FunctionId {
        let pointer = self.types.pointer(ty, AddressSpace::DEFAULT);
        self.functions.push(Function { name: name.into(), ty, pointer, attributes, ..Function::default() });
        FunctionId(self.functions.len() as u32 - 1)
    }

    pub fn global(&self, id: GlobalId) -> &Global {
        &self.globals[id.index()]
    }

    pub fn global_mut(&mut self, id: GlobalId) -> &mut Global {
        &mut self.globals[id.index()]
    }

    pub fn function(&self, id: FunctionId) -> &Function {
        &self.functions[id.index()]
    }

    pub fn function_mut(&mut self, id: FunctionId) -> &mut Function {
        &mut self.functions[id.index()]
    }

    /// The globals that are not erased.
    pub fn live_globals(&self) -> impl Iterator<Item = (GlobalId, &Global)> {
        (0..).map(GlobalId).zip(&self.globals).filter(|(_, global)| !global.erased)
    }

    /// The functions that are not erased.
    pub fn live_functions(&self) -> impl Iterator<Item = (FunctionId, &Function)> {
        (0..).map(FunctionId).zip(&self.functions).filter(|(_, function)| !function.erased)
    }

    /// The functions that are defined, and not erased.
    pub fn bodies(&self) -> impl Iterator<Item = (FunctionId, &Body)> {
        self.live_functions().filter_map(|(id, function)| Some((id, function.body.as_ref()?)))
    }

    /// The type of any value, given the body that it is used in.
    #[inline(always)]
    pub fn type_in(&self, body: &Body, value: Value) -> Type {
        match (value.as_inst(), value.as_constant()) {
            (Some(inst), _) => body.inst(inst).ty,
            (_, Some(id)) => self.constants.get(id).0,
            _ if let ValueKind::Argument(index) = value.kind() => body.parameters[index as usize],
            _ => self.type_of(value),
        }
    }

    /// The type of a constant, global or function. Values that belong to a body need [`Module::type_in`].
    #[inline(never)]
    pub fn type_of(&self, value: Value) -> Type {
        match value.kind() {
            ValueKind::Constant(id) => self.constants.get(id).0,
            ValueKind::Global(id) => self.global(id).pointer,
            ValueKind::Function(id) => self.function(id).pointer,
            ValueKind::Block(_) => Type::LABEL,
            ValueKind::Metadata(_) => Type::METADATA,
            ValueKind::Inst(_) | ValueKind::Argument(_) | ValueKind::Index(_) => Type::VOID,
        }
    }

    /// The type of `getelementptr` on a pointer of this type, or none if the indices do not fit it.
    pub fn element_pointer_type(&mut self, pointer: Type, indices: &[Value]) -> Option<Type> {
        let &TypeDef::Pointer { mut pointee, space } = self.types.get(pointer) else { return None };
        for &index in indices.iter().skip(1) {
            pointee = match self.types.get(pointee) {
                TypeDef::Array { element, .. } | TypeDef::Vector { element, .. } => *element,
                _ => self.types.member(pointee, self.constants.as_int(index)?)?,
            };
        }
        Some(self.types.pointer(pointee, space))
    }
}
