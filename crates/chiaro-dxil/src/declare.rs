//! Declares functions and variables in the LLVM module.

use chiaro_dxil_module::{
    self as dx, AddressSpace, Attribute, AttributeKind, FunctionAnnotation, ParameterAnnotation, Qualifier, Shader,
};
use chiaro_ir::entry::EntryFlags;
use chiaro_ir::{
    Constant, Context, Denormals, Direction, Entry, Function, GlobalId, GlobalKind, Linkage, Member, Param, Space,
    Stage, Type, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::resource;
use crate::types::{Form, TypeMap};

/// The module's symbols, whose names are all different.
#[derive(Default)]
pub struct Symbols {
    names: FxHashSet<String>,
    variables: FxHashMap<GlobalId, dx::GlobalId>,
}

/// What a function is to the module.
#[derive(Clone, Copy)]
pub struct Role<'a> {
    pub entry: &'a Entry,
    /// The position of the entry in the module's list.
    pub index: usize,
    pub is_patch_function: bool,
}

/// The globals that a ray-tracing entry takes as parameters: its payload, then its attributes.
pub fn ray_parameters(cx: &Context, entry: &Entry) -> impl Iterator<Item = GlobalId> {
    let in_space =
        move |space| entry.interface.iter().copied().filter(move |&id| cx.global(id).ty.space() == Some(space));
    in_space(Space::Payload).chain(in_space(Space::HitAttribute))
}

/// The parameters of a function as LLVM sees them. A resource is returned through the first.
pub fn parameters(cx: &Context, func: &Function, role: Option<Role<'_>>) -> Vec<Param> {
    let Some(role) = role else {
        let result = cx.types.as_handle(func.result).map(|_| Param {
            ty: func.result,
            direction: Direction::Out,
            ..Param::default()
        });
        return result.into_iter().chain(func.params.iter().cloned()).collect();
    };
    let as_parameter = |id| {
        let (name, ty) = (cx.global(id).name.clone(), cx.global(id).ty);
        let direction = if ty.space() == Some(Space::Payload) { Direction::InOut } else { Direction::In };
        Param { name, ty, direction, ..Param::default() }
    };
    ray_parameters(cx, role.entry).map(as_parameter).collect()
}

impl Symbols {
    /// Takes a name that something outside the module refers to.
    pub fn reserve(&mut self, name: &str) {
        self.names.insert(name.into());
    }

    fn unique(&mut self, stem: &str) -> String {
        let (mut name, mut suffix) = (if stem.is_empty() { "unnamed" } else { stem }.to_owned(), self.names.len());
        while !self.names.insert(name.clone()) {
            (name, suffix) = (format!("{stem}.{suffix}"), suffix + 1);
        }
        name
    }

    /// Declares a function, before selection changes the types of its parameters.
    pub fn function(
        &mut self,
        cx: &Context,
        types: &mut TypeMap<'_>,
        module: &mut dx::Module,
        (func, role): (&Function, Option<Role<'_>>),
        shader: &Shader,
    ) -> FunctionAnnotation {
        let entry_name = role.filter(|role| !role.is_patch_function).map(|role| &shader.entries[role.index].name[..]);
        let form = form_in(shader.is_library(), role);
        let params = parameters(cx, func, role);
        let mut attributes = function_attributes(func, role);
        let mut converted = Vec::with_capacity(params.len());
        for (param, slot) in params.iter().zip(1..) {
            let flags: &[_] = match (param.ty.is_numeric(), param.direction) {
                (true, _) if param.ty == Type::BOOL => &[AttributeKind::ZeroExt],
                (false, Direction::Out) if slot == 1 && param.name.is_empty() => {
                    &[AttributeKind::NoAlias, AttributeKind::StructRet]
                }
                (false, Direction::Out | Direction::InOut) => &[AttributeKind::NoAlias],
                _ => &[],
            };
            attributes.extend(flags.iter().map(|&flag| (slot, Attribute::Flag(flag))));
            converted.push(if param.ty.is_numeric() {
                types.passed(module, param.ty)
            } else {
                let contents = types.memory(module, param.ty.pointee(), form, false);
                module.types.pointer(contents, AddressSpace::DEFAULT)
            });
        }
        let result = types.passed(module, func.result);
        let (ty, attributes) = (module.types.function(result, &converted), module.attributes.intern(attributes));
        let name = match (entry_name, &func.linkage) {
            (Some(name), _) => name.into(),
            (_, Linkage::Export(name) | Linkage::Import(name)) => name.clone(),
            _ => self.unique(&func.name),
        };
        let id = module.add_function(name, ty, attributes);
        let is_internal = role.is_none() && func.linkage == Linkage::Internal;
        module.function_mut(id).linkage = if is_internal { dx::Linkage::Internal } else { dx::Linkage::External };
        module.function_mut(id).loc = func.loc;
        let mut annotate = |ty: Type, direction: Direction, row_major: bool| {
            let mut field = types.field(&Member { ty: ty.pointee(), row_major, ..Member::default() }, None);
            let handle = cx
                .types
                .as_handle(cx.types.innermost(ty.pointee()))
                .filter(|&it| resource::kind_of(it) != dx::ResourceKind::Invalid);
            field.resource = handle.map(|handle| types.describe(module, handle, "").properties(&module.types));
            ParameterAnnotation { qualifier: Qualifier::ALL[direction as usize], field, semantic_indices: Vec::new() }
        };
        let is_flattened = role.is_some_and(|role| !crate::entry::kind_of(role.entry.stage).is_ray_tracing());
        FunctionAnnotation {
            result: annotate(func.result, if is_flattened { Direction::In } else { Direction::Out }, false),
            parameters: params.iter().map(|param| annotate(param.ty, param.direction, param.row_major)).collect(),
        }
    }

    /// The variable for a global in plain memory, declared on first use.
    pub fn variable(
        &mut self,
        cx: &Context,
        types: &mut TypeMap<'_>,
        module: &mut dx::Module,
        id: GlobalId,
        form: Form,
    ) -> dx::GlobalId {
        if let Some(&known) = self.variables.get(&id) {
            return known;
        }
        let global = cx.global(id);
        let is_shared = global.ty.space() == Some(Space::Workgroup);
        let contents = types.memory(module, global.ty.pointee(), if is_shared { Form::Arrays } else { form }, false);
        let initializer = match global.kind {
            GlobalKind::Variable(Some(initial)) if !is_shared => constant(cx, module, initial, contents),
            _ => module.undef(contents),
        };
        let space = if is_shared { AddressSpace::GROUP_SHARED } else { AddressSpace::DEFAULT };
        let name = self.unique(global.link_name.as_ref().unwrap_or(&global.name));
        let (variable, align) =
            (module.add_global(name, contents, space), module.types.align(contents, module.native_16bit));
        let declared = module.global_mut(variable);
        declared.initializer = Some(initializer);
        declared.constant = global.ty.space() == Some(Space::Constant);
        declared.linkage = if is_shared { dx::Linkage::External } else { dx::Linkage::Internal };
        (declared.unnamed_addr, declared.align, declared.loc) = (!is_shared, align as u32, global.loc);
        self.variables.insert(id, variable);
        variable
    }
}

fn function_attributes(func: &Function, role: Option<Role<'_>>) -> Vec<(u32, Attribute)> {
    let text = |key: &str, value: &str| Attribute::Text(key.into(), value.into());
    let is_plain = role.is_some_and(|role| !crate::entry::kind_of(role.entry.stage).is_ray_tracing());
    let includes_helpers = role.is_some_and(|role| role.entry.flags.contains(EntryFlags::WAVES_INCLUDE_HELPER_LANES));
    let attributes = [
        (!is_plain && !func.insts.is_empty()).then_some(Attribute::Flag(AttributeKind::NoUnwind)),
        (func.no_inline && role.is_none()).then_some(Attribute::Flag(AttributeKind::NoInline)),
        (func.denormals == Denormals::Preserve).then(|| text("fp32-denorm-mode", "preserve")),
        (func.denormals == Denormals::Flush).then(|| text("fp32-denorm-mode", "ftz")),
        includes_helpers.then(|| text("waveops-include-helper-lanes", "")),
    ];
    attributes.into_iter().flatten().map(|attribute| (Attribute::FUNCTION, attribute)).collect()
}

/// The form of a function's own variables.
pub fn form_in(is_library: bool, role: Option<Role<'_>>) -> Form {
    if is_library && role.is_none_or(|role| role.entry.stage != Stage::Amplification) {
        Form::Native
    } else {
        Form::Arrays
    }
}

/// A constant as the contents of a variable of type `ty`.
fn constant(cx: &Context, module: &mut dx::Module, value: Value, ty: dx::Type) -> dx::Value {
    let mut scalars = Vec::new();
    collect_scalars(cx, value, &mut scalars);
    if scalars.iter().all(|&bits| bits == 0) {
        return module.zero(ty);
    }
    fill(module, ty, &mut scalars.into_iter())
}

/// A constant's scalars in memory order, in which a matrix goes by columns.
fn collect_scalars(cx: &Context, value: Value, scalars: &mut Vec<u64>) {
    let (ty, first) = (cx.constants.ty(value), scalars.len());
    match cx.constants.get(value) {
        Some(Constant::Scalar(bits)) => scalars.push(bits),
        Some(Constant::Composite(parts)) => parts.iter().for_each(|&part| collect_scalars(cx, part, scalars)),
        _ => scalars.resize(first + total_scalars(cx, ty), 0),
    }
    if ty.is_matrix() {
        let (by_rows, rows) = (scalars.split_off(first), ty.rows() as usize);
        scalars.extend((0..by_rows.len()).map(|at| by_rows[at % rows * ty.lanes() as usize + at / rows]));
    }
}

fn total_scalars(cx: &Context, ty: Type) -> usize {
    match (cx.types.as_struct(ty), cx.types.part_count(ty)) {
        (Some(definition), _) => definition.members.iter().map(|member| total_scalars(cx, member.ty)).sum(),
        (_, Some(count)) => count as usize * total_scalars(cx, cx.types.part(ty, 0)),
        _ => 1,
    }
}

fn fill(module: &mut dx::Module, ty: dx::Type, scalars: &mut impl Iterator<Item = u64>) -> dx::Value {
    let Some(length) = module.types.length(ty) else { return module.scalar(ty, scalars.next().unwrap_or(0)) };
    let types: Vec<_> = (0..length).filter_map(|index| module.types.member(ty, index)).collect();
    let members: Vec<_> = types.into_iter().map(|member| fill(module, member, scalars)).collect();
    module.aggregate(ty, &members)
}

/// Makes the functions that initialise statics internal, and lists them as LLVM's global constructors.
pub fn list_initialisers(module: &mut dx::Module) {
    let is_initialiser = |&id: &dx::FunctionId| module.function(id).name.starts_with(crate::INITIALISER_PREFIX);
    let functions: Vec<_> = module.bodies().map(|entry| entry.0).filter(is_initialiser).collect();
    module.list_constructors(&functions);
}
