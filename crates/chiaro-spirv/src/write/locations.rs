//! Gives each input and output its location, as DXC does, and each clip or cull distance its place in one array.

use chiaro_ir::varying::VaryingFlags;
use chiaro_ir::{Builtin, Entry, Global, GlobalId, GlobalKind, Space, Stage, Type, TypeKind, Varying};
use chiaro_source::Loc;
use chiaro_spirv_words::decoration;

use super::Writer;
use super::builtins::{Kind, Port};
use super::types::{Form, scalar_of};

/// Far more locations than any device has.
const MOST_LOCATIONS: u32 = 1 << 12;
const ALL_COMPONENTS: u8 = 0b1111;

#[derive(Clone, Copy, Debug)]
pub(super) enum Location {
    At { location: u32, component: u32 },
    Distances { first: u32, total: u32 },
}

/// The semantic as the source spells it.
pub(super) fn semantic_text(varying: &Varying) -> String {
    match varying.semantic_indices.first() {
        Some(&index) if varying.index_written || index != 0 => format!("{}{index}", varying.semantic),
        _ => varying.semantic.clone(),
    }
}

/// The built-in that the source names by its number, if it does.
pub(super) fn numbered_builtin(declared: &Global, varying: &Varying) -> Option<u32> {
    let mut decorations = varying.decorations.iter().chain(&declared.decorations);
    decorations.find(|it| it.number == decoration::BuiltIn)?.literals.first().copied()
}

/// The components in use at each location.
#[derive(Default)]
struct Grid {
    used: Vec<u8>,
    first_open: usize,
}

impl Grid {
    fn take(&mut self, location: u32, count: u32, mask: u8) {
        let (start, end) = (location as usize, (location + count) as usize);
        self.used.resize(self.used.len().max(end), 0);
        self.used[start..end].iter_mut().for_each(|used| *used |= mask);
        self.first_open += self.used[self.first_open..].iter().take_while(|&&used| used == ALL_COMPONENTS).count();
    }

    /// Takes the first run of locations that each have their last `width` components or more free, from a multiple of
    /// `step`. A run shares only locations that are all in use already, and otherwise starts a new one.
    fn take_free(&mut self, count: u32, width: u32, step: u32) -> (u32, u32) {
        let room = |location: u32| {
            let run = self.used.iter().skip(location as usize).take(count as usize);
            let component = (u8::BITS - run.fold(0, |all, used| all | used).leading_zeros()).next_multiple_of(step);
            let is_inside = (location + count) as usize <= self.used.len();
            (component == 0 || is_inside && component + width <= 4).then_some((location, component))
        };
        let (location, component) = (self.first_open as u32..).find_map(room).unwrap_or_default();
        self.take(location, count, ALL_COMPONENTS >> (4 - component - width));
        (location, component)
    }
}

impl Writer<'_> {
    pub(super) fn assign_locations(&mut self, entry: &Entry) {
        for space in [Space::Input, Space::Output] {
            let (mut located, mut distances) = (Vec::new(), Vec::new());
            for &global in &entry.interface {
                let declared = self.cx.global(global);
                let GlobalKind::Varying(varying) = &declared.kind else { continue };
                let members = self
                    .cx
                    .types
                    .as_struct(self.cx.types.innermost(declared.ty.pointee()))
                    .map_or(&[][..], |it| &it.members);
                let mut notes = members.iter().flat_map(|member| &member.decorations);
                let members_say = varying.location.is_none()
                    && (notes.any(|it| matches!(it.number, decoration::Location | decoration::PerTaskNV))
 // In GLSL, `spirv_decorate` can stand in for a location.
 || self.options.shader_model.is_none() && !declared.decorations.is_empty());
                if declared.ty.space() != Some(space) || members_say || numbered_builtin(declared, varying).is_some() {
                    continue;
                }
                let port = Port { stage: entry.stage, is_output: space == Space::Output, flags: varying.flags };
                match varying.builtin.and_then(|builtin| self.mapping(builtin, port)) {
                    None => located.push((global, varying.clone())),
                    Some(mapping) if mapping.kind == Kind::Distances => distances.push((global, varying.clone())),
                    Some(_) => {}
                }
            }
            // A hull shader's outputs and a domain shader's inputs are declared in different orders.
            let shared_side =
                matches!((entry.stage, space), (Stage::Hull, Space::Output) | (Stage::Domain, Space::Input));
            if shared_side || self.options.alphabetical_locations {
                located.sort_by_cached_key(|(_, varying)| semantic_text(varying));
            }
            let is_linked =
                !matches!((entry.stage, space), (Stage::Vertex, Space::Input) | (Stage::Pixel, Space::Output));
            self.place_located(&located, self.options.pack_locations && is_linked);
            self.place_distances(distances);
        }
    }

    pub(super) fn varying_loc(&self, global: GlobalId, varying: &Varying) -> Loc {
        if varying.loc == Loc::default() { self.cx.global(global).loc } else { varying.loc }
    }

    /// The type of a varying for one vertex or primitive.
    pub(super) fn per_vertex_type(&self, global: GlobalId, varying: &Varying) -> Type {
        let ty = self.cx.global(global).ty.pointee();
        if varying.flags.contains(VaryingFlags::ARRAYED) { self.cx.types.part(ty, 0) } else { ty }
    }

    /// How many locations a type takes, and how many components of each.
    fn footprint(&mut self, ty: Type) -> (u32, u32) {
        let ty = self.physical(ty, Form::Interface);
        match self.cx.types.kind(ty) {
            TypeKind::Array(element, _) => {
                let (count, width) = self.footprint(element);
                (count.saturating_mul(self.cx.types.part_count(ty).unwrap_or(1)), width)
            }
            TypeKind::Struct(_) => {
                let members = 0..self.cx.types.part_count(ty).unwrap_or(0);
                (members.fold(0, |sum, index| self.footprint(self.cx.types.part(ty, index)).0.saturating_add(sum)), 4)
            }
            _ => {
                let width = ty.lanes() * scalar_of(ty).bits().div_ceil(32);
                (ty.rows() * width.div_ceil(4), if ty.is_matrix() { 4 } else { width.min(4) })
            }
        }
    }

    fn place_located(&mut self, varyings: &[(GlobalId, Varying)], packs: bool) {
        let stated = |varying: &Varying| {
            let target = varying.semantic_indices.first().filter(|_| varying.builtin == Some(Builtin::Target));
            varying.location.or(target.copied())
        };
        let mut grid = Grid::default();
        let (fixed, open): (Vec<_>, Vec<_>) = varyings.iter().partition(|(_, varying)| stated(varying).is_some());
        let mut previous = (0, 0);
        for (global, varying) in fixed.into_iter().chain(open) {
            self.loc = self.varying_loc(*global, varying);
            let ty = self.per_vertex_type(*global, varying);
            let (each, width) = self.footprint(ty);
            // The first row finds room for all, and the others follow it.
            let (row, rows) = self.findings.rows.get(global).copied().unwrap_or((0, 1));
            let count = each.saturating_mul(rows);
            if count.saturating_add(if stated(varying).is_some() || row > 0 { 0 } else { grid.first_open as u32 })
                > MOST_LOCATIONS
            {
                self.unsupported(&format!("an interface of more than {MOST_LOCATIONS} locations"));
                return;
            }
            let (location, component) = match stated(varying) {
                _ if row > 0 => (each.saturating_add(previous.0), previous.1),
                Some(location @ MOST_LOCATIONS..) => (location, varying.component.unwrap_or(0)),
                Some(location) => {
                    let is_whole = varying.component.is_none() && varying.blend_index.is_none();
                    if is_whole
                        && !varying.semantic.is_empty()
                        && grid.used.iter().skip(location as usize).take(count as usize).any(|&used| used != 0)
                    {
                        self.fail(format!("location {location} is given to more than one input or output"));
                    }
                    grid.take(location, count, if is_whole { ALL_COMPONENTS } else { 0 });
                    (location, varying.component.unwrap_or(0))
                }
                None => {
                    let step = scalar_of(self.cx.types.innermost(ty)).bits().div_ceil(32);
                    grid.take_free(count, if packs { width } else { 4 }, step)
                }
            };
            previous = (location, component);
            self.locations.insert(*global, Location::At { location, component });
        }
    }

    fn place_distances(&mut self, mut varyings: Vec<(GlobalId, Varying)>) {
        varyings
            .sort_by_key(|(_, varying)| (varying.builtin, varying.stream, varying.semantic_indices.first().copied()));
        for group in varyings.chunk_by(|a, b| a.1.builtin == b.1.builtin) {
            let sizes: Vec<u32> =
                group.iter().map(|(global, it)| self.scalar_count(self.per_vertex_type(*global, it))).collect();
            let (mut first, total) = (0u32, sizes.iter().fold(0u32, |sum, &size| sum.saturating_add(size)));
            for ((global, _), size) in group.iter().zip(sizes) {
                self.locations.insert(*global, Location::Distances { first, total });
                first = first.saturating_add(size);
            }
        }
    }
}
