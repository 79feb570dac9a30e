//! Lists the resources that the code uses, and gives registers to those that have none, as DXC does.

use std::collections::BTreeMap;

use chiaro_dxil_module::{self as dx, AddressSpace, DxOp, ResourceClass, ResourceKind, Shader};
use chiaro_ir::resource::ResourceRole;
use chiaro_ir::{Context, Function, Global, GlobalId, GlobalKind, Length, Op, Resource, Type, TypeKind, Value};
use chiaro_source::{Diagnostic, Result};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Options;
use crate::resource::{class_of, kind_of};
use crate::target::Target;
use crate::types::{Form, TypeMap};

const UNBOUND: u32 = dx::Resource::UNBOUND;

/// The class and range id of each resource that is used.
pub type Ranges = FxHashMap<GlobalId, (ResourceClass, u32)>;

/// The handles in a function whose counters it changes.
pub fn counted_handles(func: &Function) -> impl Iterator<Item = Value> {
    let counts = |&value: &Value| Target::of(func.inst(value)) == Some(Target::Dx(DxOp::BufferUpdateCounter));
    func.values().filter(counts).map(|value| func.args(value)[0])
}

fn resource_of(func: &Function, handle: Value) -> Option<GlobalId> {
    (Target::of(func.definition(handle)?) == Some(Target::Handle)).then(|| func.args(handle)[0].as_global())?
}

pub fn declare_resources(
    cx: &Context,
    functions: &[Function],
    options: &Options,
    types: &mut TypeMap<'_>,
    module: &mut dx::Module,
    shader: &mut Shader,
) -> Result<Ranges> {
    let (mut used, mut counted) = (FxHashSet::default(), FxHashSet::default());
    // An offline library may choose between handles. Then any resource of that type may be the one that is counted.
    let mut counted_types = FxHashSet::default();
    for func in functions {
        used.extend(func.values().filter_map(|value| resource_of(func, value)));
        for handle in counted_handles(func) {
            counted.extend(resource_of(func, handle));
            let is_made_here = matches!(func.definition(handle).map(|inst| inst.op), Some(Op::Target));
            counted_types.extend(cx.types.as_handle(cx.type_of(func, handle)).filter(|_| !is_made_here));
        }
    }
    let (mut ranges, mut registers) = (Ranges::default(), Registers::default());
    for (id, global, declared) in in_binding_order(cx) {
        let Some(handle) = cx.types.as_handle(cx.types.innermost(global.ty.pointee())) else { continue };
        let register = declared.binding.register;
        let is_in_first_space =
            register.is_some() || declared.in_struct.is_some() || declared.role == ResourceRole::LooseUniforms;
        let space = declared.binding.space.or(is_in_first_space.then_some(0));
        let count = count_of(cx, global.ty.pointee());
        if !used.contains(&id) {
            if let (true, Some(register), Some(space)) = (options.legacy_resource_reservation, register, space) {
                registers.reserve(class_of(handle), space, register, count);
            }
            continue;
        }
        if kind_of(handle) == ResourceKind::Invalid {
            return Err(Diagnostic::error(global.loc, format!("DXIL has no resource like '{}'", global.name)));
        }
        let mut resource = dx::Resource {
            space: space.unwrap_or(UNBOUND),
            register: register.unwrap_or(UNBOUND),
            count,
            globally_coherent: declared.coherent,
            has_counter: counted.contains(&id) || counted_types.contains(&handle),
            loc: global.loc,
            ..types.describe(module, handle, &global.name)
        };
        if options.library {
            let element = if types.resources_are_handles {
                types.memory(module, cx.types.innermost(global.ty.pointee()), Form::Native, false)
            } else {
                resource.ty
            };
            resource.global = Some(library_variable(
                module,
                global,
                element,
                count,
                types.resources_are_handles && options.shader_model_minor == Options::OFFLINE_LIBRARY,
            ));
        }
        if cx.types.is_aggregate(global.ty.pointee()) {
            resource.ty = module.types.array(resource.ty, if count == UNBOUND { 0 } else { count.into() });
        }
        ranges.insert(id, (resource.class, shader.add_resource(resource)));
    }
    let default_space = options.auto_binding_space.or((!options.library).then_some(0));
    if let Some(default_space) = default_space {
        shader.resources.iter_mut().try_for_each(|class| registers.assign(class, default_space))?;
    }
    Ok(ranges)
}

/// The source's order, but with `$Globals` first, and texture buffers last.
fn in_binding_order(cx: &Context) -> Vec<(GlobalId, &Global, &Resource)> {
    let declared = |(id, global): (u32, _)| match global {
        &Global { kind: GlobalKind::Resource(ref resource), .. } => Some((GlobalId(id), global, resource)),
        _ => None,
    };
    let mut resources: Vec<_> = (0..).zip(&cx.globals).filter_map(declared).collect();
    resources.sort_by_key(|&(_, global, resource)| {
        let handle = cx.types.as_handle(cx.types.innermost(global.ty.pointee()));
        (handle.map(kind_of) == Some(ResourceKind::TBuffer), resource.role != ResourceRole::LooseUniforms)
    });
    resources
}

fn count_of(cx: &Context, ty: Type) -> u32 {
    match cx.types.kind(ty) {
        TypeKind::Array(element, Length::Fixed(length)) => count_of(cx, element).saturating_mul(length),
        TypeKind::Array(..) => UNBOUND,
        _ => 1,
    }
}

/// The variable that a library loads a resource from.
fn library_variable(
    module: &mut dx::Module,
    global: &Global,
    element: dx::Type,
    count: u32,
    is_offline: bool,
) -> dx::GlobalId {
    let contents =
        if count == 1 { element } else { module.types.array(element, if count == UNBOUND { 0 } else { count.into() }) };
    let id = module.add_global(global.link_name.as_ref().unwrap_or(&global.name), contents, AddressSpace::DEFAULT);
    let variable = module.global_mut(id);
    (variable.constant, variable.align, variable.loc) = (!is_offline, 4, global.loc);
    id
}

/// The taken ranges of registers: the last register of each, by class, space and first register.
#[derive(Default)]
struct Registers {
    taken: BTreeMap<(ResourceClass, u32, u32), u32>,
    /// For each class and space, a register below which none is free.
    full_below: FxHashMap<(ResourceClass, u32), u32>,
}

impl Registers {
    fn reserve(&mut self, class: ResourceClass, space: u32, first: u32, count: u32) {
        let last = if count == UNBOUND { u32::MAX } else { first.saturating_add(count.max(1) - 1) };
        self.taken.entry((class, space, first)).and_modify(|end| *end = last.max(*end)).or_insert(last);
    }

    /// Checks the explicit registers of one class, then gives each other resource the first gap that holds it.
    fn assign(&mut self, resources: &mut [dx::Resource], default_space: u32) -> Result<()> {
        let mut bound: Vec<_> = resources.iter().filter(|resource| resource.register != UNBOUND).collect();
        bound.sort_by_key(|resource| (resource.space, resource.register));
        if let Some([first, second]) =
            bound.array_windows().find(|[a, b]| a.space == b.space && a.last_register() >= b.register)
        {
            let (letter, register, space) = (second.class.letter(), second.register, second.space);
            let message =
                format!("resource '{}' at {letter}{register}, space{space} overlaps '{}'", second.name, first.name);
            return Err(Diagnostic::error(second.loc.max(first.loc), message));
        }
        bound
            .iter()
            .for_each(|resource| self.reserve(resource.class, resource.space, resource.register, resource.count));
        for resource in resources.iter_mut().filter(|resource| resource.register == UNBOUND) {
            if resource.space == UNBOUND {
                resource.space = default_space;
            }
            let Some(register) = self.first_gap(resource.class, resource.space, resource.count) else {
                let message = format!("no room is left for resource '{}' in space{}", resource.name, resource.space);
                return Err(Diagnostic::error(resource.loc, message));
            };
            resource.register = register;
            self.reserve(resource.class, resource.space, register, resource.count);
        }
        Ok(())
    }

    /// An unbounded range goes after all others.
    fn first_gap(&mut self, class: ResourceClass, space: u32, count: u32) -> Option<u32> {
        let full_below = self.full_below.entry((class, space)).or_default();
        let (mut free, mut is_full) = (*full_below, true);
        for (&(_, _, first), &last) in self.taken.range((class, space, free)..=(class, space, u32::MAX)) {
            if count != UNBOUND && first.saturating_sub(free) >= count {
                break;
            }
            is_full &= first <= free;
            free = free.max(last.checked_add(1)?);
            if is_full {
                *full_below = first;
            }
        }
        (count == UNBOUND || free.checked_add(count.max(1) - 1).is_some()).then_some(free)
    }
}
