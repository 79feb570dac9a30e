//! Variables with a storage qualifier: inputs, outputs, payloads, shared memory and specialisation constants.

use chiaro_ir::module::{ForeignDecoration, STORAGE_CLASS};
use chiaro_ir::varying::VaryingFlags;
use chiaro_ir::{Builtin, Global, GlobalKind, Op, Scalar, Space, Stage, Type, TypeKind, Value, Varying};
use chiaro_source::Result;
use chiaro_spirv_words::{capability, decoration as spirv, storage_class};

use super::decoration;
use crate::check::Expr;
use crate::parse::Declared;
use crate::shader::{Entity, Parser};
use crate::word::Qualifier as Q;

/// Each qualifier of inputs and outputs, with its flag in the IR and its SPIR-V decoration on a block's member.
pub const VARYING_QUALIFIERS: [(Q, VaryingFlags, u32); 8] = [
    (Q::FLAT, VaryingFlags::FLAT, spirv::Flat),
    (Q::NO_PERSPECTIVE, VaryingFlags::NO_PERSPECTIVE, spirv::NoPerspective),
    (Q::CENTROID, VaryingFlags::CENTROID, spirv::Centroid),
    (Q::SAMPLE, VaryingFlags::SAMPLE, spirv::Sample),
    (Q::PATCH, VaryingFlags::PER_PATCH, spirv::Patch),
    (Q::INVARIANT, VaryingFlags::INVARIANT, spirv::Invariant),
    (Q::PER_PRIMITIVE, VaryingFlags::PER_PRIMITIVE, spirv::PerPrimitiveEXT),
    (Q::PER_VERTEX, VaryingFlags::empty(), spirv::PerVertexKHR),
];

/// `gl_MaxMeshViewCountNV`
pub const MOST_VIEWS: u32 = 4;

impl Parser<'_, '_, '_> {
    pub fn interface_variable(&mut self, declared: Declared, first: Option<Value>) -> Result<()> {
        let (flags, at) = (declared.qualifiers.flags, declared.name.span);
        if self.text(declared.name.text).starts_with("gl_") && declared.qualifiers.decorations.is_empty() {
            return self.redeclare_builtin(declared);
        }
        let variable = match declared.qualifiers.layout.value("constant_id") {
            Some(id) => self.declare_spec_constant(&declared, id, first)?,
            None => {
                let variable = self.stored_variable(declared.clone())?;
                let global =
                    variable.pointer().and_then(Value::as_global).map(|it| &mut self.b.cx.globals[it.0 as usize].kind);
                match (first, global) {
                    (None, _) => {}
                    (Some(first), Some(GlobalKind::Variable(initial)))
                        if first.is_constant() && flags.intersects(Q::UNIFORM | Q::SHARED) =>
                    {
                        *initial = Some(first)
                    }
                    _ => bail!(at, "a variable that is '{}' cannot have this initialiser", flags.keyword()),
                }
                variable
            }
        };
        self.declare(declared.name, Entity::Variable(variable))
    }

    /// Makes the global for a variable, or for a block that is not a buffer.
    pub fn stored_variable(&mut self, mut declared: Declared) -> Result<Expr> {
        let (flags, at) = (declared.qualifiers.flags, declared.name.span);
        let storage = flags & Q::STORAGE;
        if storage == Q::UNIFORM {
            return self.loose_uniform(declared);
        } else if storage == Q::TILE_IMAGE {
            return self.tile_image(declared);
        }
        if self.holds_handles(declared.ty) {
            bail!(at, "a sampler or an image can only be a uniform or a parameter");
        }
        use Stage::*;
        let stage = self.s.profile.stage;
        let space = match (storage, stage) {
            (Q::IN | Q::OUT, Vertex | Pixel | Geometry | Hull | Domain) | (Q::OUT, Mesh) => {
                return self.varying(declared);
            }
            (Q::OUT, Amplification) | (Q::IN, Mesh) if flags.contains(Q::PER_TASK) => return self.varying(declared),
            (Q::SHARED, Compute | Mesh | Amplification) | (Q::TASK_PAYLOAD, Amplification) => Space::Workgroup,
            (Q::TASK_PAYLOAD, Mesh) => Space::TaskPayload,
            (Q::RAY_PAYLOAD_IN, AnyHit | ClosestHit | Miss) | (Q::CALLABLE_DATA_IN, Callable) => Space::Payload,
            (Q::HIT_ATTRIBUTE, AnyHit | ClosestHit) => Space::HitAttribute,
            (Q::RAY_PAYLOAD, RayGeneration | AnyHit | ClosestHit | Miss)
            | (Q::CALLABLE_DATA, RayGeneration | ClosestHit | Miss | Callable)
            | (Q::HIT_ATTRIBUTE, Intersection) => Space::Private,
            (Q::HIT_OBJECT_ATTRIBUTE, RayGeneration | ClosestHit | Miss) => {
                let is_nvidia = self.s.profile.enables("NV_shader_invocation_reorder");
                let class =
                    if is_nvidia { storage_class::HitObjectAttributeNV } else { storage_class::HitObjectAttributeEXT };
                declared.qualifiers.decorations.push(decoration(STORAGE_CLASS, &[class]));
                Space::Storage
            }
            _ => bail!(at, "a variable cannot be '{}' here", storage.keyword()),
        };
        self.allow_only(&declared.qualifiers, storage | Q::MEMORY, storage, "this variable")?;
        declared.ty = self.sized_by_use(&declared)?;
        self.check_size(declared.ty)?;
        let pointer = self.global(&declared, space, GlobalKind::Variable(None));
        if !matches!(space, Space::Workgroup | Space::Private | Space::Storage) {
            self.s.interface.globals.extend(pointer.as_global());
        }
        let location = declared.qualifiers.layout.value("location");
        if storage != Q::SHARED {
            let is_single = !storage.intersects(Q::RAY_PAYLOAD | Q::CALLABLE_DATA | Q::HIT_OBJECT_ATTRIBUTE);
            if self.s.interface.passed.iter().any(|it| it.0 == storage && (is_single || it.1 == location)) {
                bail!(at, "there is already such a '{}' variable", storage.keyword());
            }
            self.s.interface.passed.push((storage, location, pointer));
        }
        let marks = flags | if space == Space::HitAttribute { Q::READ_ONLY } else { Q::empty() };
        Ok(Expr { marks, ..Expr::memory(declared.ty, pointer, at) })
    }

    fn varying(&mut self, mut declared: Declared) -> Result<Expr> {
        let (flags, at, stage) = (declared.qualifiers.flags, declared.name.span, self.s.profile.stage);
        let is_output = flags.contains(Q::OUT);
        let is_outer = matches!((stage, is_output), (Stage::Vertex, false) | (Stage::Pixel, true));
        let mut allowed = if is_outer { flags & Q::STORAGE | Q::INVARIANT } else { flags & Q::STORAGE | Q::VARYING };
        allowed.set(Q::PATCH, matches!((stage, is_output), (Stage::Hull, true) | (Stage::Domain, false)));
        self.allow_only(&declared.qualifiers, allowed, flags & Q::STORAGE, "this variable")?;
        let is_passed =
            declared.qualifiers.layout.has("passthrough") && self.b.cx.types.innermost(declared.ty) == declared.ty;
        let length = if is_passed { None } else { self.arrayed_length(flags, at)? };
        if flags.contains(Q::PER_VIEW)
            && let TypeKind::Array(views, count) = self.b.cx.types.kind(declared.ty)
        {
            let views = self.with_length(views, MOST_VIEWS);
            declared.ty = self.b.cx.types.intern(TypeKind::Array(views, count));
        }
        if let Some(length) = length {
            declared.ty = self.with_length(declared.ty, length);
            let is_array = matches!(self.b.cx.types.kind(declared.ty), TypeKind::Array(..));
            if !is_array
                || self.b.cx.types.part_count(declared.ty).is_some_and(|own| own != length && stage != Stage::Pixel)
            {
                bail!(at, "'{}' must be an array of {length}", self.text(declared.name.text));
            }
        }
        if self.is_unsized(declared.ty) && declared.qualifiers.layout.has("xfb_offset") {
            bail!(at, "an array that transform feedback captures needs a length");
        }
        declared.ty = self.sized_by_use(&declared)?;
        self.check_size(declared.ty)?;
        let inner = self.b.cx.types.innermost(declared.ty);
        let is_struct = self.b.cx.types.as_struct(inner).is_some();
        if declared.qualifiers.decorations.is_empty() && self.holds(inner, &|ty| ty.element() == Some(Scalar::Bool))
            || is_outer && (is_struct || is_output && inner.is_matrix())
        {
            bail!(at, "an input or an output here cannot have the type '{}'", self.describe(declared.ty));
        }
        let small = |ty| self.carried(ty).and_then(|it| self.small_float(it.element));
        if self.holds(inner, &|ty| self.referent(ty).is_some()) {
            bail!(at, "an input or an output cannot hold a buffer reference: cast it to 'uvec2'");
        } else if self.holds(inner, &|ty| small(ty).is_some()) {
            bail!(at, "an input or an output cannot hold a 'bfloat16_t' or a smaller float");
        }
        if !self.s.interface.members.contains_key(&inner) {
            self.check_flat(&declared, flags)?;
        }
        let outer_arrays = usize::from(length.is_some()) + usize::from(flags.contains(Q::PER_VIEW));
        self.claim_locations(&declared, (0..outer_arrays).fold(declared.ty, |ty, _| self.b.cx.types.part(ty, 0)))?;
        let mut varying = self.varying_for(&declared)?;
        varying.flags.set(VaryingFlags::ARRAYED, length.is_some());
        if self.s.interface.members.contains_key(&inner) {
            // A block's members carry its qualifiers.
            varying.flags &= VaryingFlags::ARRAYED;
        }
        varying.builtin = (is_outer && is_output).then_some(Builtin::Target);
        let ty = declared.ty;
        if (flags.contains(Q::INVARIANT) || is_output && self.s.profile.all_invariant) && self.is_plain_struct(inner) {
            declared.ty = self.struct_copy(ty, true);
        }
        Ok(Expr { ty, ..self.add_varying(&declared, varying) })
    }

    /// A pixel shader cannot interpolate integers and doubles.
    pub fn check_flat(&self, declared: &Declared, flags: Q) -> Result<()> {
        let is_exact = |ty: Type| {
            ty.element().is_some_and(|scalar| matches!(scalar, Scalar::I32 | Scalar::U32) || scalar.bits() == 64)
        };
        let is_interpolated = self.s.profile.stage == Stage::Pixel
            && flags.contains(Q::IN)
            && !flags.intersects(Q::FLAT | Q::PER_VERTEX | Q::EXPLICIT);
        if is_interpolated && self.holds(declared.ty, &is_exact) {
            bail!(declared.name.span, "'{}' must be flat", self.text(declared.name.text));
        }
        Ok(())
    }

    pub fn varying_for(&mut self, declared: &Declared) -> Result<Varying> {
        let (flags, layout) = (declared.qualifiers.flags, &declared.qualifiers.layout);
        let defaults = self.s.interface.said(flags & Q::STORAGE);
        let mut varying = Varying {
            flags: VARYING_QUALIFIERS.iter().filter(|row| flags.contains(row.0)).map(|row| row.1).collect(),
            location: layout.value("location"),
            component: layout.value("component"),
            blend_index: layout.value("index"),
            stream: layout.value("stream").or(defaults.value("stream")).unwrap_or(0),
            decorations: if flags.contains(Q::OUT) {
                self.feedback_decorations(layout, declared.name.span)?
            } else {
                Vec::new()
            },
            loc: declared.name.span.loc(),
            ..Varying::default()
        };
        varying.flags.set(VaryingFlags::PRECISE, flags.contains(Q::PRECISE));
        if self.s.profile.all_invariant && flags.contains(Q::OUT) {
            varying.flags |= VaryingFlags::INVARIANT;
        }
        if flags.contains(Q::PER_VERTEX) {
            self.need(capability::FragmentBarycentricKHR);
            varying.decorations.push(decoration(spirv::PerVertexKHR, &[]));
        }
        if !self.s.interface.members.contains_key(&self.b.cx.types.innermost(declared.ty)) {
            varying.decorations.extend(self.vendor_decorations(flags));
        }
        for (name, number, needed) in [
            ("passthrough", spirv::PassthroughNV, capability::GeometryShaderPassthroughNV),
            ("override_coverage", spirv::OverrideCoverageNV, capability::SampleMaskOverrideCoverageNV),
            ("viewport_relative", spirv::ViewportRelativeNV, capability::ShaderViewportMaskNV),
            ("secondary_view_offset", spirv::SecondaryViewportRelativeNV, capability::ShaderStereoViewNV),
        ] {
            if layout.has(name) {
                self.need(needed);
                varying.decorations.push(decoration(number, layout.value(name).as_slice()));
            }
        }
        Ok(varying)
    }

    pub(super) fn vendor_decorations(&mut self, flags: Q) -> Vec<ForeignDecoration> {
        if flags.contains(Q::EXPLICIT) {
            self.need_extension("SPV_AMD_shader_explicit_vertex_parameter");
        }
        let rows =
            [(Q::PER_VIEW, spirv::PerViewNV), (Q::PER_TASK, spirv::PerTaskNV), (Q::EXPLICIT, spirv::ExplicitInterpAMD)];
        rows.into_iter().filter(|row| flags.contains(row.0)).map(|row| decoration(row.1, &[])).collect()
    }

    pub fn add_varying(&mut self, declared: &Declared, varying: Varying) -> Expr {
        let flags = declared.qualifiers.flags;
        let pointer = self.global(
            declared,
            if flags.contains(Q::OUT) { Space::Output } else { Space::Input },
            GlobalKind::Varying(varying),
        );
        self.s.interface.globals.extend(pointer.as_global());
        self.s
            .interface
            .passed_through
            .extend(pointer.as_global().filter(|_| declared.qualifiers.layout.has("passthrough")));
        Expr { marks: flags, ..Expr::memory(declared.ty, pointer, declared.name.span) }
    }

    pub fn make_invariant(&mut self, variable: &Expr) -> Result<()> {
        let member =
            variable.pointer().and_then(|it| self.b.func.args_of(Op::Access, it)).filter(|_| self.result.is_none());
        if let Some(&[block, index]) = member
            && variable.marks.intersects(Q::IN | Q::OUT)
        {
            let (ty, index) = (self.b.type_of(block).pointee(), self.b.cx.constants.bits(index).unwrap_or(0) as usize);
            let (members, new) =
                (self.b.cx.types.as_struct_mut(ty).map(|it| &mut it.members), decoration(spirv::Invariant, &[]));
            members
                .into_iter()
                .map(|it| &mut it[index].decorations)
                .for_each(|known| known.extend((!known.contains(&new)).then(|| new.clone())));
            return Ok(());
        }
        let global = variable.pointer().and_then(Value::as_global).filter(|_| self.result.is_none());
        match global.map(|global| &mut self.b.cx.globals[global.0 as usize].kind) {
            Some(GlobalKind::Varying(varying)) => varying.flags |= VaryingFlags::INVARIANT,
            _ => bail!(variable.span, "only an input or an output can be made invariant, outside any function"),
        }
        Ok(())
    }

    pub fn declare_spec_constant(&mut self, declared: &Declared, id: u32, first: Option<Value>) -> Result<Expr> {
        self.allow_only(&declared.qualifiers, Q::CONST, declared.qualifiers.flags, "a specialisation constant")?;
        let at = declared.name.span;
        let name = self.text(declared.name.text).to_owned();
        if let Some(constant) =
            first.filter(|_| !declared.ty.is_numeric()).and_then(|it| self.small_spec_constant(&name, id, it))
        {
            return Ok(Expr { marks: Q::CONST | Q::UNIFORM, ..Expr::value(declared.ty, constant, at) });
        }
        let Some(default) = first.filter(|first| first.is_constant() && declared.ty.is_scalar()) else {
            bail!(at, "a specialisation constant must be a scalar with a constant initialiser");
        };
        Ok(Expr {
            marks: Q::CONST | Q::UNIFORM,
            ..Expr::value(declared.ty, self.spec_constant(&name, id, default), at)
        })
    }

    fn spec_constant(&mut self, name: &str, id: u32, default: Value) -> Value {
        self.s.interface.has_spec_constants = true;
        let global = Global::new(name, self.b.type_of(default), GlobalKind::SpecConstant { id, default }, self.b.loc);
        Value::global(self.b.cx.add_global(global))
    }

    /// The constant behind a layout such as `local_size_x_id`. It keeps its own default, even if another has its id.
    pub fn layout_constant(&mut self, name: &'static str, id: u32, default: Value) -> Value {
        let known = self.s.interface.layout_constants.get(&(name, id, default)).copied();
        let constant = known.unwrap_or_else(|| self.spec_constant(name, id, default));
        self.s.interface.layout_constants.insert((name, id, default), constant);
        constant
    }
}
