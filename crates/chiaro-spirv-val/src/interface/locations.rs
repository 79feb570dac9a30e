//! Vulkan's assignment of locations and components to inputs and outputs.

use crate::facts::{Class, EntryPoint, Form, Site, Stages, Type};
use chiaro_spirv_words::decoration::*;
use chiaro_spirv_words::storage_class::{Input, Output};
use chiaro_spirv_words::{Instruction, op};
use rustc_hash::FxHashMap;

/// Clashes are looked for below this location, which is far above any device's last.
const LOCATIONS: u64 = 4096;

/// How many locations each array and struct takes.
pub type Counts = FxHashMap<u32, u64>;

/// Locations of one direction, index, stream and rate, each with a bit for every component that is taken.
#[derive(Default)]
struct Space(Vec<u8>);

pub fn check(at: Site, entry: &EntryPoint, listed: &[&Instruction], counts: &mut Counts) {
    if !entry.stage.intersects(Stages::VERTEX | Stages::TESSELLATION | Stages::GEOMETRY | Stages::FRAGMENT) {
        return;
    }
    let mut spaces: FxHashMap<(u32, u32, u32, bool), Space> = FxHashMap::default();
    for variable in listed.iter().filter(|variable| matches!(variable.arg(0), Input | Output)) {
        let (id, storage) = (variable.result, variable.arg(0));
        let get = |kind: u32| at.decorations.get(id, kind);
        let per_vertex = match entry.stage {
            Stages::CONTROL => get(Patch).is_none(),
            Stages::EVALUATION => storage == Input && get(Patch).is_none(),
            Stages::GEOMETRY => storage == Input,
            _ => get(PerVertexKHR).is_some(),
        };
        let data = at.facts.data_type(variable);
        let data = if per_vertex { at.facts.unarrayed(data) } else { data };
        let block = at.decorations.has(data.id, Block);
        if get(BuiltIn).is_some() || (block && at.decorations.anywhere(data.id, BuiltIn)) {
            continue;
        }
        let space = spaces
            .entry((storage, get(Index).unwrap_or(0), get(Stream).unwrap_or(0), get(Patch).is_some()))
            .or_default();
        let mut placer = Placer { at, counts, space };
        let member = |index: u32, kind: u32| at.decorations.member(data.id, index, kind);
        let free = match get(Location) {
            Some(location) => {
                vulkan!(
                    at,
                    "Location-04918",
                    !at.decorations.anywhere(data.id, Location),
                    "%{id} has a Location, so its members cannot"
                );
                placer.place(data, location.into(), get(Component).unwrap_or(0))
            }
            None if block => at.members(data).all(|(index, ty)| {
                vulkan!(
                    at,
                    "Location-04919",
                    member(index, Location).is_some(),
                    "%{id} has no Location, so member {index} needs one"
                );
                member(index, Location)
                    .is_none_or(|location| placer.place(ty, location.into(), member(index, Component).unwrap_or(0)))
            }),
            None => {
                let vuid = match data.op {
                    op::TypeStruct if at.decorations.anywhere(data.id, BuiltIn) => "Location-04919",
                    op::TypeStruct => "Location-04917",
                    _ => "Location-04916",
                };
                at.fail(vuid, format_args!("%{id} needs a Location"));
                continue;
            }
        };
        let vuid = if storage == Input { "OpEntryPoint-08721" } else { "OpEntryPoint-08722" };
        vulkan!(at, vuid, free, "%{id} takes a location and component that another variable or member has");
    }
}

struct Placer<'a, 'b> {
    at: Site<'a>,
    counts: &'b mut Counts,
    space: &'b mut Space,
}

impl Placer<'_, '_> {
    /// The 32-bit components in a scalar or vector.
    fn components(ty: &Type) -> u64 {
        u64::from(ty.count) * if ty.width == 64 { 2 } else { 1 }
    }

    fn count(&mut self, ty: &Type) -> u64 {
        let at = self.at;
        if let Some(&known) = self.counts.get(&ty.id) {
            return known;
        }
        let count = match ty.op {
            op::TypeMatrix => u64::from(ty.count).saturating_mul(self.count(at.element(ty))),
            op::TypeArray => at.length(ty).unwrap_or(1).saturating_mul(self.count(at.element(ty))),
            op::TypeStruct => {
                at.members(at.facts.ty(ty.id)).fold(0, |sum: u64, (_, member)| sum.saturating_add(self.count(member)))
            }
            _ => {
                check!(at, ty.is_scalar_or_vector(Class::NUMBER | Class::POINTER), "%{} cannot have a location", ty.id);
                Self::components(ty).div_ceil(4)
            }
        };
        self.counts.insert(ty.id, count);
        count
    }

    /// Takes the locations of a value, and fails if any is taken already.
    fn place(&mut self, ty: &Type, mut location: u64, component: u32) -> bool {
        let (at, count) = (self.at, self.count(ty));
        if count == 0 || location >= LOCATIONS {
            return true;
        }
        match ty.op {
            op::TypeStruct => at.members(at.facts.ty(ty.id)).all(|(_, member)| {
                let next = location.saturating_add(self.count(member));
                self.place(member, std::mem::replace(&mut location, next), 0)
            }),
            _ if ty.op == op::TypeArray || ty.form == Form::MATRIX => {
                let element = at.element(ty);
                let step = self.count(element).min(LOCATIONS) as usize;
                (location..location.saturating_add(count).min(LOCATIONS))
                    .step_by(step)
                    .all(|location| self.place(element, location, component))
            }
            _ => {
                let first = location * 4 + u64::from(component.min(3));
                (first..(first + Self::components(ty)).min(LOCATIONS * 4)).all(|slot| self.space.take(slot as usize))
            }
        }
    }
}

impl Space {
    fn take(&mut self, slot: usize) -> bool {
        let (location, bit) = (slot / 4, 1 << (slot % 4));
        self.0.resize(self.0.len().max(location + 1), 0);
        self.0[location] ^= bit;
        self.0[location] & bit != 0
    }
}
