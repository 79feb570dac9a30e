//! The variables of inputs and outputs.

use chiaro_ir::varying::VaryingFlags;
use chiaro_ir::{Builtin, Global, GlobalId, Scalar, Stage, Type, Varying};
use chiaro_spirv_words::{built_in, capability, decoration, storage_class};

use super::builtins::{Kind, Mapping, Port};
use super::locations::{Location, numbered_builtin, semantic_text};
use super::memory::{Index, Place, Step};
use super::types::{Form, scalar_of};
use super::{Id, Writer};

/// The vertices of the triangle that a pixel shader can read unmixed.
const CORNERS: u32 = 3;

impl Writer<'_> {
    pub(super) fn varying_place(
        &mut self,
        global: GlobalId,
        declared: &Global,
        varying: &Varying,
        class: u32,
    ) -> Place {
        let port = Port { stage: self.stage, is_output: class == storage_class::Output, flags: varying.flags };
        let (ty, number) = (declared.ty.pointee(), numbered_builtin(declared, varying));
        let stored = self.physical(ty, Form::Logical);
        if let Some(number) = number.filter(|&number| self.known_builtin(number, class, stored).is_some()) {
            return self.builtin_place(number, class, ty, stored).0;
        }
        let (own, user) = (self.varying_loc(global, varying), self.loc);
        self.loc = own;
        let place = match varying.builtin.and_then(|builtin| self.mapping(builtin, port)) {
            Some(mapping) => self.builtin_varying(global, varying, mapping, class),
            None => self.located_varying(global, declared, varying, class),
        };
        varying.decorations.iter().for_each(|it| self.decorate_foreign(place.base, None, it));
        number.into_iter().for_each(|number| self.note_builtin(number, class, stored, place.base));
        self.loc = user;
        place
    }

    fn builtin_varying(&mut self, global: GlobalId, varying: &Varying, mut mapping: Mapping, class: u32) -> Place {
        mapping.needs.into_iter().for_each(|number| self.need(number));
        let (ty, one) = (self.cx.global(global).ty.pointee(), self.per_vertex_type(global, varying));
        let mut count = self.cx.types.part_count(ty).filter(|_| varying.flags.contains(VaryingFlags::ARRAYED));
        let (mut stored, mut step) = (self.builtin_type(mapping.kind, one), Step::Plain);
        if let Some(&Location::Distances { first, total }) = self.locations.get(&global) {
            stored = self.cx.types.array(Type::F32, total);
            step =
                if count.is_some() { Step::ThenFlat(first) } else { Step::Flat(Index { dynamic: 0, constant: first }) };
        } else if varying.builtin == Some(Builtin::PrimitiveIndices) {
            let lanes = self.cx.types.innermost(ty).lanes();
            if self.uses_nvidia_mesh() {
                (stored, count, step) = (Type::U32, Some(self.scalar_count(ty)), Step::Flat(Index::default()));
            } else {
                (stored, count) = (Type::lanes_of(Scalar::U32, lanes), self.cx.types.part_count(ty));
                mapping.number = built_in::PrimitivePointIndicesEXT + lanes - 1;
            }
        }
        let stored = count.map_or(stored, |count| self.cx.types.array(stored, count));
        let (place, is_new) = self.builtin_place(mapping.number, class, ty, stored);
        if is_new {
            let mut flags = varying.flags;
            match (varying.builtin, mapping.kind) {
                (Some(Builtin::TessFactor | Builtin::InsideTessFactor), _) => flags |= VaryingFlags::PER_PATCH,
                (Some(Builtin::PrimitiveIndices), _) => flags = VaryingFlags::empty(),
                (Some(Builtin::Position), _) => flags -= VaryingFlags::FLAT,
                (Some(Builtin::Barycentrics), _) => flags &= VaryingFlags::CENTROID | VaryingFlags::SAMPLE,
                _ => flags &= VaryingFlags::INVARIANT | VaryingFlags::PER_PRIMITIVE,
            }
            let semantic =
                if mapping.kind == Kind::Distances { varying.semantic.clone() } else { semantic_text(varying) };
            self.decorate_varying(place.base, class, flags, &semantic, varying.stream);
        }
        Place { step, ..place }
    }

    fn located_varying(&mut self, global: GlobalId, declared: &Global, varying: &Varying, class: u32) -> Place {
        let (ty, semantic) = (declared.ty.pointee(), semantic_text(varying));
        let location = self.locations.get(&global).copied();
        let form = if numbered_builtin(declared, varying).is_some() { Form::Logical } else { Form::Interface };
        // What NVIDIA's task shaders hand on is laid out as a buffer.
        let rules = self.cx.types.as_struct(ty).and_then(|definition| definition.layout);
        let form = rules.map_or(form, |rules| Form::Laid { rules, row_major: false });
        let by_corner = self.is_read_by_corner(global, varying, class);
        let whole = if by_corner { self.cx.types.array(ty, CORNERS) } else { ty };
        let direction = if class == storage_class::Output { "out" } else { "in" };
        let name = if semantic.is_empty() { declared.name.clone() } else { format!("{direction}.var.{semantic}") };
        let pointee = self.type_in(whole, form);
        let variable = self.out.variable(class, pointee, None, &name);
        self.need_narrow_storage(ty, class);

        if let Some(Location::At { location, component }) = location {
            self.out.decorate(variable, decoration::Location, &[location]);
            if component != 0 {
                self.out.decorate(variable, decoration::Component, &[component]);
            }
        }
        if let Some(index) = varying.blend_index {
            self.out.decorate(variable, decoration::Index, &[index]);
        }
        let leaf = self.cx.types.innermost(ty);
        let (scalar, mut flags) = (scalar_of(leaf), varying.flags);
        if scalar.is_min_precision() {
            self.out.decorate(variable, decoration::RelaxedPrecision, &[]);
        }
        let is_per_vertex = varying.decorations.iter().any(|it| it.number == decoration::PerVertexKHR);
        if !is_per_vertex && leaf.is_numeric() && (!scalar.is_float() || scalar == Scalar::F64) {
            flags = (flags - VaryingFlags::NO_PERSPECTIVE - VaryingFlags::CENTROID - VaryingFlags::SAMPLE)
                | VaryingFlags::FLAT;
        }
        if by_corner && flags.contains(VaryingFlags::INHERITED) && scalar.is_float() {
            flags -= VaryingFlags::FLAT;
        }
        self.decorate_varying(variable, class, flags, &semantic, varying.stream);

        let mut place = self.place(variable, class, ty, form);
        if by_corner {
            self.need(capability::FragmentBarycentricKHR);
            self.out.decorate(variable, decoration::PerVertexKHR, &[]);
            place.indices.push(self.u32(0));
        }
        place
    }

    /// As with DXC, once a shader reads one input at a vertex, each that is not interpolated has all three.
    fn is_read_by_corner(&mut self, global: GlobalId, varying: &Varying, class: u32) -> bool {
        let (is_flat, read) = (varying.flags.contains(VaryingFlags::FLAT), &self.findings.read_by_vertex);
        let Some(&loc) = read.get(&global) else {
            return is_flat && class == storage_class::Input && !read.is_empty() && varying.decorations.is_empty();
        };
        if !is_flat && scalar_of(self.cx.types.innermost(self.cx.global(global).ty.pointee())).is_float() {
            self.loc = loc;
            self.fail("an input that is read at a vertex must be `nointerpolation`");
        }
        true
    }

    fn decorate_varying(&mut self, variable: Id, class: u32, mut flags: VaryingFlags, semantic: &str, stream: u32) {
        if self.stage != Stage::Pixel || class != storage_class::Input {
            flags &= VaryingFlags::INVARIANT | VaryingFlags::PER_PATCH | VaryingFlags::PER_PRIMITIVE;
        }
        if flags.contains(VaryingFlags::SAMPLE) {
            self.need(capability::SampleRateShading);
            flags -= VaryingFlags::CENTROID;
        }
        if flags.contains(VaryingFlags::PER_PRIMITIVE) {
            self.need_mesh_shading();
        }
        for (flag, decoration) in [
            (VaryingFlags::FLAT, decoration::Flat),
            (VaryingFlags::NO_PERSPECTIVE, decoration::NoPerspective),
            (VaryingFlags::CENTROID, decoration::Centroid),
            (VaryingFlags::SAMPLE, decoration::Sample),
            (VaryingFlags::INVARIANT, decoration::Invariant),
            (VaryingFlags::PER_PATCH, decoration::Patch),
            (VaryingFlags::PER_PRIMITIVE, decoration::PerPrimitiveEXT),
        ] {
            if flags.contains(flag) {
                self.out.decorate(variable, decoration, &[]);
            }
        }
        if stream != 0 {
            self.need(capability::GeometryStreams);
            self.out.decorate(variable, decoration::Stream, &[stream]);
        }
        if self.options.reflect && !semantic.is_empty() {
            self.decorate_text(variable, decoration::UserSemantic, semantic);
        }
    }
}
