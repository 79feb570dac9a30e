//! A module's types, constants, variables and the signatures of its functions.

use chiaro_ir::module::Foreign;
use chiaro_ir::{
    Builder, Context, Direction, Function, FunctionId, Global, GlobalKind, Length, Linkage, Member, Module, Param,
    Scalar, Space, StructType, Type, TypeKind, Value,
};
use chiaro_source::{Budget, Loc, Result};
use chiaro_spirv_words::{
    IdMap, Instruction, Module as Words, capability, decoration, function_control, grammar, linkage_type, op,
    storage_class,
};
use rustc_hash::FxHashMap;

use super::notes::{Notes, Subject};
use super::{Id, function, native, text, unsupported};

pub(super) struct Declarations<'a> {
    pub words: &'a Words<'a>,
    pub notes: Notes<'a>,
    /// Whether what the optimiser has no use for is carried, and not translated.
    pub carries: bool,
    types: IdMap<Type>,
    pub facts: IdMap<TypeFacts>,
    extents: chiaro_ir::Extents,
    /// Constants and variables.
    pub values: IdMap<Option<Value>>,
    pub functions: FxHashMap<Id, (FunctionId, Vec<Type>)>,
    /// The instructions of each function.
    pub bodies: Vec<&'a [Instruction<'a>]>,
}

/// What holds for a type or any of its parts.
#[derive(Clone, Copy, Default)]
pub(super) struct TypeFacts {
    pub has_layout: bool,
    pub is_volatile: bool,
}

impl<'a> Declarations<'a> {
    pub fn read(words: &'a Words<'a>, carries: bool, module: &mut Module, budget: &Budget) -> Result<Declarations<'a>> {
        let mut this = Declarations {
            words,
            notes: Notes::new(words),
            carries,
            types: words.id_map(),
            facts: words.id_map(),
            extents: Default::default(),
            values: words.id_map(),
            functions: FxHashMap::default(),
            bodies: Vec::new(),
        };
        let first_function = words.instructions.iter().position(|inst| inst.opcode == op::Function);
        let (globals, code) = words.instructions.split_at(first_function.unwrap_or(words.instructions.len()));
        for inst in globals {
            this.declaration(inst, &mut module.cx, budget)?;
        }
        for body in code.split_inclusive(|inst| inst.opcode == op::FunctionEnd) {
            let Some(start) = body.iter().position(|inst| inst.opcode == op::Function) else { continue };
            let func = this.signature(&body[start..], &module.cx);
            let params = func.params.iter().map(|param| param.ty).collect();
            this.functions.insert(body[start].result, (module.add_function(func), params));
            this.bodies.push(&body[start..]);
        }
        Ok(this)
    }

    /// The IR's type for a value of a SPIR-V type. A pointer that is used as a value is foreign.
    pub fn ty(&self, id: Id) -> Type {
        self.types.get(id)
    }

    /// The definition of the type of a value.
    pub fn type_of(&self, value: Id) -> &'a Instruction<'a> {
        self.words.def(self.words.def(value).result_type)
    }

    /// A type without its outer arrays.
    pub fn innermost(&self, mut ty: Id) -> Id {
        while matches!(self.words.def(ty).opcode, op::TypeArray | op::TypeRuntimeArray) {
            ty = self.words.def(ty).arg(0);
        }
        ty
    }

    /// Whether a variable of this class and type is a storage buffer, or an array of them.
    pub fn is_storage(&self, class: u32, ty: Id) -> bool {
        class == storage_class::StorageBuffer || self.notes.has(self.innermost(ty), decoration::BufferBlock)
    }

    fn declaration(&mut self, inst: &'a Instruction<'a>, cx: &mut Context, budget: &Budget) -> Result<()> {
        let value = match inst.opcode {
            op::Capability if matches!(inst.arg(0), capability::Kernel | capability::Addresses) => {
                return unsupported("a kernel");
            }
            op::DecorationGroup => return unsupported("a decoration group"),
            op::TypeForwardPointer => {
                self.types.set(inst.arg(0), foreign_type(cx, op::TypePointer));
                return Ok(());
            }
            opcode if grammar::declares_type(opcode) => return self.declare_type(inst, cx, budget),
            op::Variable if self.carries => self.carried_variable(inst, cx),
            op::Variable => native::variable(self, inst, cx)?,
            op::ExtInst | op::ExtInstWithForwardRefsKHR => return Ok(()),
            _ if inst.result_type == 0 => return Ok(()),
            _ => self.constant(inst, cx, budget)?,
        };
        self.values.set(inst.result, Some(value));
        Ok(())
    }

    fn declare_type(&mut self, inst: &Instruction, cx: &mut Context, budget: &Budget) -> Result<()> {
        use Scalar::*;
        let (first, mut facts) = (self.ty(inst.arg(0)), TypeFacts::default());
        let by_width =
            |scalars: [Scalar; 4]| scalars.into_iter().find(|scalar| scalar.bits() == inst.arg(0)).map(Type::scalar);
        let known = match inst.opcode {
            op::TypeVoid | op::TypeFunction => Some(Type::VOID),
            op::TypeBool => Some(Type::BOOL),
            op::TypeInt => by_width(if inst.arg(1) == 0 { [U8, U16, U32, U64] } else { [I8, I16, I32, I64] }),
            op::TypeFloat if inst.args.len() == 1 => by_width([F16, F16, F32, F64]),
            op::TypeVector => {
                first.element().filter(|_| (2..=4).contains(&inst.arg(1))).map(|it| Type::vector(it, inst.arg(1)))
            }
            op::TypeMatrix => first.element().map(|scalar| Type::matrix(scalar, inst.arg(1), first.lanes())),
            op::TypeArray | op::TypeRuntimeArray => {
                facts = self.facts.get(inst.arg(0));
                facts.has_layout |= !self.notes.all(inst.result).is_empty();
                let length = match self.values.get(inst.arg(1)) {
                    _ if inst.opcode == op::TypeRuntimeArray => Length::Runtime,
                    Some(value) if let Some(global) = value.as_global() => Length::Specialised(global),
                    value => match value.and_then(|value| u32::try_from(cx.constants.bits(value)?).ok()) {
                        Some(count) => Length::Fixed(count),
                        None => return unsupported("an array of 4 billion elements or more"),
                    },
                };
                Some(cx.types.intern(TypeKind::Array(first, length)))
            }
            op::TypeStruct => Some(self.struct_type(inst, cx, &mut facts)),
            op::TypePointer if self.ty(inst.result) != Type::VOID => return Ok(()),
            _ if self.carries => None,
            _ => native::handle_type(self, inst).map(|handle| cx.types.handle(handle)),
        };
        let ty = known.unwrap_or_else(|| foreign_type(cx, inst.opcode));
        self.facts.set(inst.result, facts);
        self.types.set(inst.result, ty);
        self.extents.check(&cx.types, ty, budget, Loc::default())
    }

    fn struct_type(&self, inst: &Instruction, cx: &mut Context, facts: &mut TypeFacts) -> Type {
        facts.has_layout = !self.notes.all(inst.result).is_empty();
        let member = |(index, &ty): (u32, &Id)| {
            let (subject, inner) = (Subject(inst.result, Some(index)), self.facts.get(ty));
            facts.has_layout |=
                inner.has_layout || self.notes.all(subject).iter().any(|it| it[0] != decoration::RelaxedPrecision);
            facts.is_volatile |= inner.is_volatile || self.notes.has(subject, decoration::Volatile);
            Member { name: self.notes.name(subject), ty: self.ty(ty), ..Member::default() }
        };
        let members = (0..).zip(inst.args).map(member).collect();
        cx.types.new_struct(StructType { name: self.notes.name(inst.result), members, ..StructType::default() })
    }

    fn constant(&self, inst: &'a Instruction<'a>, cx: &mut Context, budget: &Budget) -> Result<Value> {
        let ty = self.ty(inst.result_type);
        let is_specialised = (op::SpecConstantTrue..=op::SpecConstantOp).contains(&inst.opcode);
        let known = match (inst.opcode, ty.element()) {
            _ if is_specialised && self.carries => None,
            (op::Undef, _) => Some(cx.constants.undef(ty)),
            (op::ConstantNull, _) if ty.is_numeric() || cx.types.is_aggregate(ty) => Some(cx.zero(ty)),
            (op::ConstantTrue | op::SpecConstantTrue, Some(scalar)) => Some(cx.constants.scalar(scalar, 1)),
            (op::ConstantFalse | op::SpecConstantFalse, Some(scalar)) => Some(cx.constants.scalar(scalar, 0)),
            (op::Constant | op::SpecConstant, Some(scalar)) => {
                Some(cx.constants.scalar(scalar, u64::from(inst.arg(1)) << 32 | u64::from(inst.arg(0))))
            }
            (op::ConstantComposite | op::SpecConstantComposite, _)
                if cx.types.part_count(ty) == Some(inst.args.len() as u32) =>
            {
                let parts = inst.args.iter().map(|&id| self.values.get(id).filter(|part| part.is_constant()));
                parts.collect::<Option<Vec<_>>>().map(|parts| cx.constants.composite(ty, &parts))
            }
            (op::SpecConstantOp, _) => {
                let mut operation = *inst;
                (operation.opcode, operation.args) = (inst.arg(0), inst.args_from(1));
                function::fold(Builder::new(cx, Function::default()), &operation, self, budget)?
            }
            _ => None,
        };
        if let Some(value) = known {
            return Ok(value);
        }
        if !self.carries {
            return unsupported(format_args!("Op{} of this type", inst.entry().name()));
        }
        let kind = GlobalKind::SpecConstant { id: inst.result, default: cx.constants.undef(ty) };
        Ok(Value::global(cx.add_global(Global::new("", ty, kind, Loc::default()))))
    }

    fn carried_variable(&self, inst: &Instruction, cx: &mut Context) -> Value {
        let (class, pointee) = (inst.arg(0), self.words.def(inst.result_type).arg(1));
        let space = match self.space_of(class) {
            _ if self.is_storage(class, pointee) => Space::Storage,
            None if matches!(class, storage_class::Uniform | storage_class::PushConstant) => Space::Uniform,
            space => space.unwrap_or(Space::Storage),
        };
        let initial = self.values.get(inst.arg(1)).filter(|_| inst.args.len() > 1);
        let kind = GlobalKind::Variable(initial.filter(|value| value.is_constant() && space == Space::Private));
        let mut global = Global::new("", self.ty(pointee).pointer(space), kind, Loc::default());
        // A name that others link to keeps the variable where it is.
        let is_fixed = initial.is_some_and(|value| !value.is_constant())
            || self.notes.has(inst.result, decoration::LinkageAttributes);
        global.link_name = is_fixed.then(String::new);
        Value::global(cx.add_global(global))
    }

    /// The space that every variable of a storage class is in, if there is one.
    fn space_of(&self, class: u32) -> Option<Space> {
        Some(match class {
            storage_class::Function => Space::Function,
            storage_class::Private => Space::Private,
            storage_class::Workgroup => Space::Workgroup,
            storage_class::Input if self.carries => Space::Input,
            storage_class::Output if self.carries => Space::Output,
            storage_class::Input | storage_class::Output => Space::Private,
            storage_class::UniformConstant => {
                if self.carries {
                    Space::Uniform
                } else {
                    Space::Handle
                }
            }
            _ => return None,
        })
    }

    fn signature(&self, body: &[Instruction], cx: &Context) -> Function {
        let (head, result) = (&body[0], self.ty(body[0].result_type));
        let param = |inst: &Instruction| {
            let (ty, pointer) = (self.ty(inst.result_type), self.words.def(inst.result_type));
            let (ty, direction) = match self.space_of(pointer.arg(0)).filter(|_| pointer.opcode == op::TypePointer) {
                Some(space) => (self.ty(pointer.arg(1)).pointer(space), Direction::InOut),
                None if cx.types.is_aggregate(ty) => (ty.pointer(Space::Function), Direction::In),
                None => (ty, Direction::In),
            };
            Param { name: self.notes.name(inst.result), ty, direction, ..Param::default() }
        };
        let declared =
            body.iter().take_while(|inst| inst.opcode != op::Label).filter(|inst| inst.opcode == op::FunctionParameter);
        let mut func =
            Function::new(self.notes.name(head.result), declared.map(param).collect(), result, Loc::default());
        if cx.types.is_aggregate(result) {
            func.result = Type::VOID;
            func.params.insert(
                0,
                Param { ty: result.pointer(Space::Function), direction: Direction::Out, ..Param::default() },
            );
        }
        let is_local = |param: &Param| param.ty.space().is_none_or(|space| space == Space::Function);
        func.no_inline =
            self.carries && head.arg(0) & function_control::DontInline != 0 && func.params.iter().all(is_local);
        if let Some([name @ .., kind]) = self.notes.get(head.result, decoration::LinkageAttributes) {
            func.name = text(name);
            func.linkage =
                if *kind == linkage_type::Import { Linkage::Import(text(name)) } else { Linkage::Export(text(name)) };
        }
        func
    }
}

fn foreign_type(cx: &mut Context, opcode: u32) -> Type {
    cx.types.foreign.push((Foreign { opcode, ..Foreign::default() }, Vec::new()));
    cx.types.intern(TypeKind::Foreign(cx.types.foreign.len() as u32 - 1))
}
