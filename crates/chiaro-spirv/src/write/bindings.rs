//! Gives each resource its descriptor set and binding, as DXC does: first those with `vk::binding`, then those with a
//! register, then the rest in order of declaration. Unused resources take their places too.

use std::collections::BTreeMap;

use chiaro_ir::resource::{HandleFlags, ResourceRole};
use chiaro_ir::{GlobalId, GlobalKind, HandleClass, HandleType, Resource, Shape, Type, TypeKind};
use rustc_hash::FxHashMap;

use super::Writer;
use crate::Slot;

#[derive(Default)]
pub(super) struct Bindings {
    slots: FxHashMap<(Owner, Purpose), Slot>,
    /// The runs of bindings in use: the end of each, by its set and start.
    taken: BTreeMap<(u32, u32), u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Owner {
    Global(GlobalId),
    ResourceHeap,
    SamplerHeap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Purpose {
    Main,
    Counter,
}

impl Bindings {
    fn take(&mut self, Slot { set, binding }: Slot, count: u32) {
        let (mut start, mut end) = (binding, binding.saturating_add(count));
        while let Some((&key, &other_end)) = self.taken.range((set, 0)..=(set, end)).next_back()
            && other_end >= start
        {
            (start, end) = (start.min(key.1), end.max(other_end));
            self.taken.remove(&key);
        }
        self.taken.insert((set, start), end);
    }

    /// Takes the first free run in a set, from a binding on.
    fn take_free(&mut self, set: u32, mut binding: u32, count: u32) -> Slot {
        while let Some((_, &end)) = self.taken.range((set, 0)..(set, binding.saturating_add(count))).next_back()
            && end > binding
        {
            binding = end;
        }
        self.take(Slot { binding, set }, count);
        Slot { binding, set }
    }
}

/// A resource that needs a binding.
struct Claim {
    global: GlobalId,
    resource: Resource,
    handle: HandleType,
    count: u32,
}

impl Writer<'_> {
    pub(super) fn assign_bindings(&mut self) {
        let claims: Vec<Claim> =
            (0..self.cx.globals.len() as u32).filter_map(|index| self.claim(GlobalId(index))).collect();
        for claim in &claims {
            self.loc = self.cx.global(claim.global).loc;
            let owner = Owner::Global(claim.global);
            if let Some(slot) = self.stated_slot(claim) {
                self.bind(owner, Purpose::Main, slot, claim.count);
            }
            if let Some(binding) = claim.resource.binding.counter_binding {
                self.bind(owner, Purpose::Counter, Slot { binding, set: self.set_of(&claim.resource) }, 1);
            }
        }

        let mut struct_slot = Slot::default();
        for Claim { global, resource, handle, count } in claims {
            let (owner, set) = (Owner::Global(global), self.set_of(&resource));
            let slot = match self.bindings.slots.get(&(owner, Purpose::Main)) {
                _ if resource.in_struct.as_ref().is_some_and(|place| !place.first) => struct_slot,
                Some(&slot) => slot,
                None => {
                    let shifts = self.options.auto_shift;
                    let first = if shifts { self.shift(letter_of(handle.class), &resource, set) } else { 0 };
                    self.bindings.take_free(set, first, count)
                }
            };
            self.bindings.slots.insert((owner, Purpose::Main), slot);
            struct_slot = slot;
            if handle.flags.intersects(HandleFlags::APPEND | HandleFlags::CONSUME) {
                self.slot(owner, Purpose::Counter);
            }
        }

        for (owner, purpose, is_used, stated) in [
            (Owner::ResourceHeap, Purpose::Main, self.findings.resource_heap, self.options.resource_heap_slot),
            (Owner::SamplerHeap, Purpose::Main, self.findings.sampler_heap, self.options.sampler_heap_slot),
            (Owner::ResourceHeap, Purpose::Counter, false, self.options.counter_heap_slot),
        ] {
            match stated {
                Some(slot) => self.bind(owner, purpose, slot, 1),
                None if is_used => _ = self.slot(owner, purpose),
                None => {}
            }
        }
    }

    /// The slot of a descriptor. A counter that has none yet takes the next free one in its buffer's set.
    pub(super) fn slot(&mut self, owner: Owner, purpose: Purpose) -> Slot {
        if let Some(&slot) = self.bindings.slots.get(&(owner, purpose)) {
            return slot;
        }
        let set = self.bindings.slots.get(&(owner, Purpose::Main)).map_or(self.options.default_set, |slot| slot.set);
        let slot = self.bindings.take_free(set, 0, 1);
        self.bindings.slots.insert((owner, purpose), slot);
        slot
    }

    fn bind(&mut self, owner: Owner, purpose: Purpose, slot: Slot, count: u32) {
        self.bindings.take(slot, count);
        self.bindings.slots.insert((owner, purpose), slot);
    }

    fn claim(&self, global: GlobalId) -> Option<Claim> {
        let declared = self.cx.global(global);
        let GlobalKind::Resource(resource) = &declared.kind else { return None };
        let handle = self.cx.types.as_handle(self.cx.types.innermost(declared.ty.pointee()))?;
        let is_empty_scope = handle.shape == Shape::Block
            && !handle.flags.contains(HandleFlags::VIEW)
            && self.cx.types.part_count(handle.element) == Some(0);
        if is_empty_scope || matches!(resource.role, ResourceRole::PushConstants | ResourceRole::ShaderRecord) {
            return None;
        }
        let count = match &resource.in_struct {
            Some(place) => place.total,
            None if self.options.flatten_resource_arrays => self.descriptor_count(declared.ty.pointee()).unwrap_or(1),
            None => 1,
        };
        Some(Claim { global, resource: resource.clone(), handle, count })
    }

    /// How many handles a type holds, unless the host decides.
    pub(super) fn descriptor_count(&self, ty: Type) -> Option<u32> {
        match self.cx.types.kind(ty) {
            TypeKind::Array(element, _) => {
                Some(self.cx.types.part_count(ty)?.saturating_mul(self.descriptor_count(element)?))
            }
            _ => Some(1),
        }
    }

    fn set_of(&self, resource: &Resource) -> u32 {
        let binding = resource.binding;
        let stated =
            if binding.vulkan_binding.is_some() { binding.vulkan_set } else { binding.vulkan_set.or(binding.space) };
        stated.unwrap_or(self.options.default_set)
    }

    /// The slot that the source or the options name.
    fn stated_slot(&mut self, Claim { global, resource, handle, .. }: &Claim) -> Option<Slot> {
        let (binding, set) = (resource.binding, self.set_of(resource));
        let letter = binding.register_letter.unwrap_or(letter_of(handle.class));
        if resource.role == ResourceRole::LooseUniforms {
            if self.options.globals_slot.is_none() && !self.options.register_bindings.is_empty() {
                self.fail("with -fvk-bind-register, loose uniforms need -fvk-bind-globals");
            }
            return self.options.globals_slot;
        }
        if !self.options.register_bindings.is_empty() {
            let place = (letter, binding.register, binding.space.unwrap_or(self.options.default_set));
            let found =
                self.options.register_bindings.iter().find(|it| (it.letter, Some(it.register), it.space) == place);
            if found.is_none() {
                self.fail(format!("no -fvk-bind-register names the register of `{}`", self.cx.global(*global).name));
            }
            return found.map(|it| it.slot);
        }
        let shifted = || Some(binding.register?.wrapping_add(self.shift(letter, resource, set)));
        Some(Slot { binding: binding.vulkan_binding.or_else(shifted)?, set })
    }

    fn shift(&self, letter: char, resource: &Resource, set: u32) -> u32 {
        // The two halves of a combined sampler must move together.
        let letter = if resource.combined_sampler { 't' } else { letter };
        let mut shifts = self.options.shifts.iter().rev();
        shifts.find(|it| it.letter == letter && it.space.is_none_or(|space| space == set)).map_or(0, |it| it.amount)
    }
}

fn letter_of(class: HandleClass) -> char {
    ['t', 'u', 'b', 's'][class as usize]
}
