//! A Vulkan shader with the IR's own meanings, and with Direct3D's resources and signatures.

mod buffers;
mod entry;
mod images;
mod operations;
mod ports;

use chiaro_ir::resource::{HandleFlags, ResourceRole};
use chiaro_ir::{
    Binding, Context, Function, Global, GlobalId, GlobalKind, HandleClass, HandleType, Module, Op, Resource, Shape,
    Space, Type, TypeKind, Value,
};
use chiaro_opt::{remove_dead_code, rewrite, root_of};
use chiaro_source::{Budget, Diagnostics, Loc, Result};
use chiaro_spirv_words::{Instruction, Kind, decoration, op, storage_class};
use rustc_hash::FxHashMap;

pub(super) use images::handle_type;

use super::carried::Shapes;
use super::declarations::Declarations;
use super::{parse, read_functions, unsupported};

/// The register space whose `b0` holds the push constants.
pub const PUSH_CONSTANT_SPACE: u32 = 1023;
/// An array at binding `b` of set `s` starts at register 0 of space `s + (b + 1) * ARRAY_SPACES`.
const ARRAY_SPACES: u32 = PUSH_CONSTANT_SPACE + 1;

/// The IR for one entry point of a valid module: the one with this name, or else the only one.
pub fn read(words: &[u32], entry: Option<&str>, budget: &Budget, diagnostics: &mut Diagnostics) -> Result<Module> {
    let (words, mut module) = (parse(words)?, Module::default());
    let declarations = Declarations::read(&words, false, &mut module, budget)?;
    let point = entry::choose(&words, entry)?;
    read_functions(&mut module, &declarations, &mut Shapes::default(), budget)?;
    entry::add(&mut module, &declarations, point)?;
    if cfg!(debug_assertions) {
        chiaro_ir::verify(&module)?;
    }
    // Once every handle leads to its declaration, each sampler can get its kind.
    let legalise = chiaro_opt::Options { optimise: false, ..chiaro_opt::Options::default() };
    chiaro_opt::optimise(&mut module, &legalise, budget, diagnostics)?;
    let mut samplers = FxHashMap::default();
    module.functions.iter_mut().for_each(|func| choose_samplers(&mut module.cx, func, &mut samplers));
    entry::check_hull_effects(&module)?;
    Ok(module)
}

/// A variable outside functions. Inputs and outputs are private, and the entry copies them in and out.
pub(super) fn variable(d: &Declarations, inst: &Instruction, cx: &mut Context) -> Result<Value> {
    let (class, pointee) = (inst.arg(0), d.words.def(inst.result_type).arg(1));
    let (ty, initial) = (d.ty(pointee), d.values.get(inst.arg(1)));
    let (ty, kind) = match class {
        storage_class::Private | storage_class::Input | storage_class::Output => {
            (ty.pointer(Space::Private), GlobalKind::Variable(initial))
        }
        storage_class::Workgroup if initial.is_none() => (ty.pointer(Space::Workgroup), GlobalKind::Variable(None)),
        storage_class::UniformConstant if cx.types.as_handle(cx.types.innermost(ty)).is_some() => {
            (ty.pointer(Space::Handle), GlobalKind::Resource(resource(d, inst, pointee)?))
        }
        storage_class::Uniform | storage_class::StorageBuffer | storage_class::PushConstant => {
            let handle = buffers::handle_type(d, inst, pointee, cx)?;
            (with_handle(cx, ty, handle).pointer(Space::Handle), GlobalKind::Resource(resource(d, inst, pointee)?))
        }
        _ => {
            let class = Kind::StorageClass.enumerant(class).map_or("unknown", |entry| entry.name());
            return unsupported(format_args!(
                "the type of `{}`, a variable of class {class},",
                d.notes.name(inst.result)
            ));
        }
    };
    Ok(Value::global(cx.add_global(Global::new(d.notes.name(inst.result), ty, kind, Loc::default()))))
}

fn resource(d: &Declarations, inst: &Instruction, ty: u32) -> Result<Resource> {
    let [set, binding] = [decoration::DescriptorSet, decoration::Binding].map(|it| d.notes.number(inst.result, it));
    let is_push = inst.arg(0) == storage_class::PushConstant;
    let (register, space) = match (set.unwrap_or(0), binding) {
        _ if is_push => (Some(0), PUSH_CONSTANT_SPACE),
        (PUSH_CONSTANT_SPACE.., _) | (_, Some(0x10_0000..)) if d.innermost(ty) != ty => {
            return unsupported("an array at so high a binding");
        }
        (set, Some(binding)) if d.innermost(ty) != ty => (Some(0), set + (binding + 1) * ARRAY_SPACES),
        (set, binding) => (binding, set),
    };
    let block = d.words.def(d.innermost(ty));
    let mut members = (0..block.args.len() as u32).filter(|_| block.opcode == op::TypeStruct);
    let is_coherent =
        |subject| d.notes.has(subject, decoration::Coherent) || d.notes.has(subject, decoration::Volatile);
    Ok(Resource {
        binding: Binding {
            register,
            space: Some(space),
            vulkan_binding: binding,
            vulkan_set: set,
            ..Binding::default()
        },
        role: if is_push { ResourceRole::PushConstants } else { ResourceRole::Descriptor },
        coherent: is_coherent(inst.result.into())
            || members.any(|member| is_coherent(super::notes::Subject(block.result, Some(member)))),
        ..Resource::default()
    })
}

/// The same outer arrays around a handle.
fn with_handle(cx: &mut Context, ty: Type, handle: HandleType) -> Type {
    let TypeKind::Array(element, length) = cx.types.kind(ty) else { return cx.types.handle(handle) };
    let element = with_handle(cx, element, handle);
    cx.types.intern(TypeKind::Array(element, length))
}

/// Gives each comparison a comparison sampler, and each combined image a sampler at its own register.
fn choose_samplers(cx: &mut Context, func: &mut Function, samplers: &mut FxHashMap<(GlobalId, bool), Value>) {
    rewrite(cx, func, true, |r, value| {
        let inst = r.old.inst(value);
        if !matches!(inst.op, Op::Sample | Op::SampleLevel | Op::Gather | Op::TextureLod) {
            return None;
        }
        let mut args = r.args(value);
        let compares = args.get(3).is_some_and(|&compare| compare != Value::ABSENT);
        let source = if args[1] == Value::ABSENT { args[0] } else { Some(args[1]).filter(|_| compares)? };
        let pointer = r.b.func.args_of(Op::Load, source)?[0];
        let global = root_of(&r.b.func, pointer).as_global()?;
        let sampler = *samplers.entry((global, compares)).or_insert_with(|| {
            let flags = if compares { HandleFlags::COMPARISON } else { HandleFlags::empty() };
            let handle = HandleType { flags, ..HandleType::new(HandleClass::Sampler, Shape::Sampler, Type::VOID) };
            let like = r.b.cx.global(global).clone();
            let ty = with_handle(r.b.cx, like.ty.pointee(), handle).pointer(Space::Handle);
            let name = if args[1] == Value::ABSENT { format!("{}_sampler", like.name) } else { like.name.clone() };
            Value::global(r.b.cx.add_global(Global { ty, name, ..like }))
        });
        let chain =
            std::iter::successors(r.b.func.args_of(Op::Access, pointer), |args| r.b.func.args_of(Op::Access, args[0]));
        let indices: Vec<Value> = chain.map(|args| args[1]).collect();
        let pointer = indices.into_iter().rfold(sampler, |pointer, index| r.b.access(pointer, index));
        args[1] = r.b.load(pointer);
        Some(r.b.op_imm(inst.op, inst.ty, &args, inst.imm))
    });
    remove_dead_code(func);
}
