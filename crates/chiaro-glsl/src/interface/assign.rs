//! Locations and bindings that the source leaves open.

use chiaro_ir::resource::ResourceRole;
use chiaro_ir::varying::VaryingFlags;
use chiaro_ir::{Builtin, Global, GlobalId, GlobalKind, Module, Op, Shape, Space, Stage, Type, Types};
use chiaro_source::Result;
use chiaro_spirv_words::decoration::{Binding, BuiltIn, DescriptorSet, Location, PerTaskNV};
use rustc_hash::FxHashSet;

use crate::Api;
use crate::profile::Needs;
use crate::shader::Shader;

/// How many locations a value takes.
pub fn locations(types: &Types, ty: Type) -> u32 {
    count_leaves(types, ty, &|leaf| {
        leaf.rows() * (leaf.lanes() * leaf.element().map_or(32, |it| it.bits().max(32))).div_ceil(128)
    })
}

/// Adds up a weight over what is in a type's arrays and structs.
fn count_leaves(types: &Types, ty: Type, weight: &dyn Fn(Type) -> u32) -> u32 {
    match types.as_struct(ty) {
        Some(definition) => {
            definition.members.iter().fold(0, |sum, it| sum.saturating_add(count_leaves(types, it.ty, weight)))
        }
        None if types.is_aggregate(ty) => {
            types.part_count(ty).unwrap_or(1).saturating_mul(count_leaves(types, types.part(ty, 0), weight))
        }
        None => weight(ty),
    }
}

impl Shader<'_> {
    pub(super) fn assign_places(&self, module: &mut Module) -> Result<()> {
        let (used, builtins) = self.used_globals(module)?;
        if self.options.keeps_used {
            let is_seen = |global: &Global| match global.kind {
                GlobalKind::Variable(_) => global.ty.space() == Some(Space::Uniform),
                _ => true,
            };
            let globals =
                (0..).zip(&module.cx.globals).filter(|(index, global)| used[*index as usize] && is_seen(global));
            module.entries[0].mentioned = globals.map(|(index, _)| GlobalId(index)).collect();
            module.entries[0].mentioned_builtins = builtins;
        }
        self.assign_locations(module)?;
        self.assign_uniform_locations(module)?;
        self.assign_bindings(module, &used)
    }

    /// The globals and system values that the entry can reach. Fails if it can reach a function that has no body.
    fn used_globals(&self, module: &Module) -> Result<(Vec<bool>, Vec<Builtin>)> {
        let mut builtins = Vec::new();
        let (mut used, mut seen) = (vec![false; module.cx.globals.len()], vec![false; module.functions.len()]);
        let mut pending = vec![module.functions.len() - 1];
        while let Some(function) = pending.pop().map(|index| &module.functions[index]) {
            // An arm that a constant condition rules out uses nothing, as in glslang.
            let (mut dead, mut ruled_out) = (0..0, Vec::new());
            for value in function.values() {
                match (function.inst(value).op, function.args(value)) {
                    _ if dead.contains(&value.index()) => continue,
                    (Op::If, &[condition]) if let Some(bits) = module.cx.constants.bits(condition) => {
                        let (second, end) =
                            (function.insts[value.index() + 1].imm as usize, function.inst(value).imm as usize);
                        ruled_out.push(if bits == 0 { value.index()..second } else { second..end });
                    }
                    _ => {}
                }
                if let Some(arm) = ruled_out.pop_if(|arm| arm.contains(&value.index())) {
                    dead = arm;
                    continue;
                }
                function
                    .args(value)
                    .iter()
                    .filter_map(|arg| arg.as_global())
                    .for_each(|global| used[global.0 as usize] = true);
                let inst = function.inst(value);
                if matches!(inst.op, Op::SystemValue | Op::SystemState)
                    && !builtins.contains(&Builtin::from_imm(inst.imm))
                {
                    builtins.push(Builtin::from_imm(inst.imm));
                }
                if inst.op == Op::Call && !std::mem::replace(&mut seen[inst.imm as usize], true) {
                    if !self.prototypes[inst.imm as usize].is_defined {
                        bail!(
                            function.loc_of(value),
                            "'{}' is never defined",
                            module.functions[inst.imm as usize].name
                        );
                    }
                    pending.push(inst.imm as usize);
                }
            }
        }
        builtins.retain(|&builtin| builtin != Builtin::HelperLane);
        Ok((used, builtins))
    }

    fn assign_locations(&self, module: &mut Module) -> Result<()> {
        let (types, mut next) = (&module.cx.types, [0_u32; 2]);
        // Vulkan forbids a location on both a block and its members.
        let numbers_every_block = self.options.auto_locations && self.options.api == Api::OpenGl;
        for global in &mut module.cx.globals {
            let GlobalKind::Varying(varying) = &mut global.kind else { continue };
            let ty = global.ty.pointee();
            let members = types.as_struct(types.innermost(ty)).map_or(&[][..], |it| &it.members);
            let is_placed = varying.location.is_some()
                || varying.builtin.is_some_and(|builtin| builtin != Builtin::Target)
                || !global.decorations.is_empty()
                || varying.decorations.iter().any(|it| it.number == BuiltIn)
                || !numbers_every_block
                    && members.iter().any(|it| it.decorations.iter().any(|it| it.number == Location));
            let is_task = members.iter().any(|it| it.decorations.iter().any(|it| it.number == PerTaskNV));
            if !is_placed && (!is_task || self.options.auto_locations) {
                if !self.options.auto_locations {
                    bail!(global.loc, "'{}' needs a location", global.name);
                }
                let one = if varying.flags.contains(VaryingFlags::ARRAYED) { types.part(ty, 0) } else { ty };
                let next = &mut next[usize::from(global.ty.space() == Some(Space::Output))];
                let is_attribute = (self.options.api, self.profile.stage, global.ty.space())
                    == (Api::OpenGl, Stage::Vertex, Some(Space::Input));
                let count = if is_attribute { count_leaves(types, one, &Type::rows) } else { locations(types, one) };
                varying.location = Some(std::mem::replace(next, next.saturating_add(count)));
            }
        }
        Ok(())
    }

    /// Whether this version of GLSL can spell a binding.
    fn has_bindings(&self) -> bool {
        self.profile.has(Needs::version(420, 310).or("ARB_shading_language_420pack"))
    }

    /// Each leaf and each element of a uniform outside a block takes one location.
    fn assign_uniform_locations(&self, module: &mut Module) -> Result<()> {
        let (types, mut next) = (&module.cx.types, 0_u32);
        let is_open = |global: &&mut Global| {
            self.options.api == Api::OpenGl && global.decorations.iter().all(|it| it.number != Location)
        };
        let mut open: Vec<_> = module.cx.globals.iter_mut().filter(is_open).collect();
        open.sort_by_key(
            |global| !matches!(&global.kind, GlobalKind::Resource(it) if it.binding.vulkan_binding.is_some()),
        );
        for global in open {
            let ty = global.ty.pointee();
            let is_opaque = types.as_handle(types.innermost(ty)).is_some_and(|handle| handle.shape != Shape::Block);
            let is_loose = global.ty.space() == Some(Space::Uniform);
            let is_plain = is_loose && count_leaves(types, ty, &|leaf| u32::from(!leaf.is_numeric())) == 0;
            if is_plain && !self.options.auto_locations {
                bail!(global.loc, "'{}' needs a location", global.name);
            } else if (is_loose || is_opaque) && self.options.auto_locations {
                global.decorations.push(super::decoration(Location, &[next]));
                next = next.saturating_add(count_leaves(types, ty, &|_| 1));
            }
        }
        Ok(())
    }

    fn assign_bindings(&self, module: &mut Module, used: &[bool]) -> Result<()> {
        let types = &module.cx.types;
        let width = |ty: Type| match self.options.api {
            Api::OpenGl => {
                let is_array = |&ty: &Type| types.innermost(ty) != ty;
                let arrays = std::iter::successors(Some(ty.pointee()).filter(is_array), |&ty| {
                    Some(types.part(ty, 0)).filter(is_array)
                });
                arrays.fold(1_u32, |count, ty| count.saturating_mul(types.part_count(ty).unwrap_or(1))).min(1 << 16)
            }
            _ => 1,
        };
        let mut taken = FxHashSet::default();
        let mut open = Vec::new();
        for (global, &is_used) in module.cx.globals.iter_mut().zip(used) {
            let GlobalKind::Resource(resource) = &mut global.kind else {
                let set = global
                    .decorations
                    .iter()
                    .find(|it| it.number == DescriptorSet)
                    .and_then(|it| it.literals.first().copied());
                let binding = global
                    .decorations
                    .iter_mut()
                    .find(|it| it.number == Binding)
                    .filter(|_| global.ty.space() == Some(Space::Uniform));
                match (set, binding.map(|it| &mut it.literals)) {
                    (Some(set), Some(binding)) if binding.is_empty() => {
                        binding.push(0);
                        open.push((
                            &mut binding[0],
                            set,
                            if is_used && self.options.auto_bindings { width(global.ty) } else { 0 },
                        ));
                    }
                    (Some(set), Some(binding)) => {
                        taken.extend((0..width(global.ty)).map(|offset| (set, binding[0].saturating_add(offset))))
                    }
                    _ => {}
                }
                continue;
            };
            let is_block =
                types.as_handle(types.innermost(global.ty.pointee())).is_some_and(|it| it.shape == Shape::Block);
            let set = resource.binding.vulkan_set.unwrap_or(0);
            match resource.binding.vulkan_binding {
                _ if resource.role != ResourceRole::Descriptor
                    || global.decorations.iter().any(|it| it.number == BuiltIn) => {}
                Some(first) => taken.extend((0..width(global.ty)).map(|offset| (set, first.saturating_add(offset)))),
                None if !self.options.auto_bindings
                    && (self.options.api == Api::OpenGl && !(is_block && self.has_bindings())
                        || self.profile.enables("EXT_descriptor_heap")) =>
                {
                    resource.binding.vulkan_binding = Some(0);
                }
                None if !self.options.auto_bindings => bail!(global.loc, "'{}' needs a binding", global.name),
                None => open.push((
                    resource.binding.vulkan_binding.insert(0),
                    set,
                    if is_used { width(global.ty) } else { 0 },
                )),
            }
        }
        for (binding, set, width) in open {
            let first =
                (0..).find(|&first| (first..first + width).all(|slot| !taken.contains(&(set, slot)))).unwrap_or(0);
            taken.extend((first..first + width).map(|slot| (set, slot)));
            *binding = first;
        }
        Ok(())
    }
}
