//! Turns parameters and results into the globals of a stage's inputs and outputs.

use chiaro_hlsl_decl::{Base, Modifiers, Target, Ty, TyKind, Unit, Variable};
use chiaro_ir::varying::VaryingFlags;
use chiaro_ir::{Builtin, Context, Global, GlobalId, GlobalKind, Space, Stage, Varying};
use chiaro_source::{Diagnostic, Result, Span};
use rustc_hash::FxHashSet;

use crate::attributes::{Arguments, stage_name};
use crate::semantics::{self, Point};
use crate::vulkan;

/// Far more than any pipeline passes between stages.
const MOST_SCALARS: u64 = 1 << 12;

/// The inputs and outputs of one entry.
pub struct Signature {
    stage: Stage,
    /// Of the name of the function whose parameters are being declared.
    pub function: Span,
    pub globals: Vec<GlobalId>,
    /// Each row's point, stream, semantic in capitals and index.
    taken: FxHashSet<(u8, u32, String, u32)>,
    reads_coverage: bool,
    /// Whether it reads them with perspective, and without.
    reads_barycentrics: [bool; 2],
}

/// One parameter or result, as one side of the stage sees it.
#[derive(Clone, Copy)]
pub struct Port<'a> {
    pub variable: &'a Variable,
    /// Of one vertex, control point or primitive.
    pub ty: Ty,
    /// How many of those there are, if it is arrayed.
    pub count: Option<u32>,
    pub point: Point,
    pub stream: u32,
}

impl Port<'_> {
    pub fn new(variable: &Variable, point: Point) -> Port<'_> {
        Port { variable, ty: variable.ty, count: None, point, stream: 0 }
    }
}

impl Signature {
    pub fn new(stage: Stage, function: Span) -> Signature {
        Signature {
            stage,
            function,
            globals: Vec::new(),
            taken: FxHashSet::default(),
            reads_coverage: false,
            reads_barycentrics: [false; 2],
        }
    }

    /// Checks a port and gives its leaves. With `splits_arrays`, each element of an array is a leaf.
    fn leaves(&mut self, unit: &mut Unit, cx: &mut Context, port: Port, splits_arrays: bool) -> Result<Vec<Varying>> {
        let variable = port.variable;
        if unit.types.has_objects(port.ty) {
            let message = format!("'{}' cannot pass between stages", unit.describe(port.ty));
            return Err(Diagnostic::error(variable.span, message));
        }
        match unit.types.leaves(port.ty) {
            0 => return Ok(Vec::new()),
            1..=MOST_SCALARS => {}
            _ => {
                return Err(Diagnostic::error(
                    variable.span,
                    format!("more than {MOST_SCALARS} scalars in one input or output"),
                ));
            }
        }
        let mut walk = Walk {
            unit,
            cx,
            signature: self,
            port,
            leaves: Vec::new(),
            splits_arrays,
            in_array: false,
            next: 0,
            warnings: Vec::new(),
        };
        walk.variable(variable, port.ty, &mut Inherited::default())?;
        let Walk { leaves, warnings, .. } = walk;
        warnings.into_iter().for_each(|warning| unit.diagnostics.push(warning));

        Ok(leaves)
    }

    /// Declares a global for each scalar, vector and matrix in an output, and gives each with the indices that lead to it.
    pub fn declare_apart(
        &mut self,
        unit: &mut Unit,
        cx: &mut Context,
        port: Port,
    ) -> Result<Vec<(GlobalId, Vec<u32>)>> {
        let mut leaves = self.leaves(unit, cx, port, true)?.into_iter();
        let (mut pending, mut globals) = (vec![(port.ty, Vec::new())], Vec::new());
        while let Some((ty, path)) = pending.pop() {
            if unit.types.leaves(ty) == 0 || unit.types.is_aggregate(ty) {
                let parts = unit.types.filled_parts(ty).into_iter().rev();
                pending.extend(parts.map(|(index, part)| (part, [&path[..], &[index]].concat())));
            } else if let Some(leaf) = leaves.next() {
                let ty = unit.ir_type(&mut cx.types, ty);
                let (name, loc) = (unit.names.text(port.variable.name), leaf.loc);
                globals.push((
                    self.add(cx, Global::new(name, ty.pointer(Space::Output), GlobalKind::Varying(leaf), loc)),
                    path,
                ));
            }
        }
        Ok(globals)
    }

    /// Declares a port's global, unless its type is empty.
    pub fn declare(&mut self, unit: &mut Unit, cx: &mut Context, port: Port) -> Result<Option<GlobalId>> {
        let (variable, mut leaves) = (port.variable, self.leaves(unit, cx, port, false)?);
        if leaves.is_empty() {
            return Ok(None);
        }
        let mut ty = unit.ir_type(&mut cx.types, port.ty);
        if let Some(count) = port.count {
            ty = cx.types.array(ty, count);
        }
        let kind = match unit.types.as_struct(unit.types.innermost(port.ty)) {
            Some(_) => GlobalKind::Varyings(leaves),
            None => GlobalKind::Varying(leaves.swap_remove(0)),
        };
        let space = if port.point.is_output() { Space::Output } else { Space::Input };
        Ok(Some(
            self.add(cx, Global::new(unit.names.text(variable.name), ty.pointer(space), kind, variable.span.loc())),
        ))
    }

    pub fn add(&mut self, cx: &mut Context, global: Global) -> GlobalId {
        let id = cx.add_global(global);
        self.globals.push(id);
        id
    }
}

/// What a variable hands down to its members. The index counts up as rows take it.
#[derive(Clone, Default)]
struct Inherited<'a> {
    /// The name, the next index, and whether the source shows that index.
    semantic: Option<(&'a str, u32, bool)>,
    semantic_span: Option<Span>,
    flags: VaryingFlags,
}

/// Visits each row of a port in order. The elements of an array of structs visit the same leaves again.
struct Walk<'a, 'u> {
    unit: &'a Unit<'u>,
    cx: &'a mut Context,
    signature: &'a mut Signature,
    port: Port<'a>,
    leaves: Vec<Varying>,
    splits_arrays: bool,
    /// Whether it is inside an array of structs that is split by member.
    in_array: bool,
    next: usize,
    #[expect(clippy::vec_box, reason = "diagnostics travel boxed")]
    warnings: Vec<Box<Diagnostic>>,
}

const INTERPOLATION: [(Modifiers, VaryingFlags); 5] = [
    (Modifiers::NO_INTERPOLATION, VaryingFlags::FLAT),
    (Modifiers::NO_PERSPECTIVE, VaryingFlags::NO_PERSPECTIVE),
    (Modifiers::CENTROID, VaryingFlags::CENTROID),
    (Modifiers::SAMPLE, VaryingFlags::SAMPLE),
    (Modifiers::LINEAR, VaryingFlags::LINEAR),
];

const INTERPOLATED: VaryingFlags =
    VaryingFlags::NO_PERSPECTIVE.union(VaryingFlags::CENTROID).union(VaryingFlags::SAMPLE).union(VaryingFlags::LINEAR);

impl<'a> Walk<'a, '_> {
    fn variable(&mut self, variable: &'a Variable, ty: Ty, outer: &mut Inherited<'a>) -> Result<()> {
        let mut own = outer.clone();
        match variable.annotations.semantic {
            Some(semantic) if outer.semantic.is_some() => {
                let message =
                    format!("semantic '{}' is overridden by the one around it", self.unit.names.text(semantic.text));
                self.warnings.push(Diagnostic::warning("semantic-override", semantic.span, message));
            }
            Some(semantic) => {
                let (name, index) = semantics::split(self.unit.names.text(semantic.text));
                own.semantic = Some((name, index.unwrap_or(0), index.is_some()));
                own.semantic_span = Some(semantic.span);
            }
            None => {}
        }

        if variable.modifiers.intersects(Modifiers::INTERPOLATION) {
            own.flags &= VaryingFlags::PRECISE;
            own.flags
                .extend(INTERPOLATION.iter().filter(|pair| variable.modifiers.contains(pair.0)).map(|pair| pair.1));
        }
        let inherits =
            !variable.modifiers.intersects(Modifiers::INTERPOLATION) || self.unit.types.as_struct(ty).is_some();
        own.flags.set(VaryingFlags::INHERITED, inherits && own.flags.contains(VaryingFlags::FLAT));
        if variable.modifiers.contains(Modifiers::PRECISE) {
            own.flags |= VaryingFlags::PRECISE;
        }
        self.part(variable, ty, &mut own)?;
        outer.semantic = outer.semantic.and(own.semantic);

        Ok(())
    }

    fn part(&mut self, variable: &'a Variable, ty: Ty, inherited: &mut Inherited<'a>) -> Result<()> {
        let types = &self.unit.types;
        if types.leaves(ty) == 0 && types.as_struct(types.innermost(ty)).is_some() {
            return Ok(());
        }
        if let Some(definition) = types.as_struct(ty) {
            if let Some(base) = definition.base {
                self.part(variable, base, inherited)?;
            }
            for sharing in definition.fields.chunk_by(|a, b| a.slot == b.slot) {
                self.variable(&sharing[0].variable, sharing[0].variable.ty, inherited)?;
            }
            return Ok(());
        }
        match types.kind(ty) {
            TyKind::Array(element, Some(length)) if self.splits_arrays => {
                (0..length).try_for_each(|_| self.part(variable, element, inherited))
            }
            TyKind::Array(element, Some(length)) if types.as_struct(types.innermost(element)).is_some() => {
                if self.stays_whole(ty, inherited) {
                    inherited.flags |= VaryingFlags::WHOLE;
                    return self.leaf(variable, ty, inherited);
                }
                let (first, outer) = (self.next, std::mem::replace(&mut self.in_array, true));
                for _ in 0..length {
                    self.next = first;
                    self.part(variable, element, inherited)?;
                }
                self.in_array = outer;
                Ok(())
            }
            _ => self.leaf(variable, ty, inherited),
        }
    }

    /// Whether an array of structs is one variable, as DXC has it for Vulkan. All its members are then interpolated alike.
    fn stays_whole(&self, ty: Ty, inherited: &Inherited) -> bool {
        let Some((name, ..)) = inherited.semantic else { return false };
        if self.unit.options.target != Target::Spirv || self.in_array {
            return false;
        }
        match self.port.point {
            Point::VertexIn => semantics::system_name(name).is_none(),
            Point::PixelOut => name.eq_ignore_ascii_case("SV_Target"),
            _ => {
                let is_flat = inherited.flags.contains(VaryingFlags::FLAT);
                semantics::system_name(name).is_none()
                    && (is_flat || self.is_all_floats(ty))
                    && !states_interpolation(self.unit, ty)
            }
        }
    }

    fn is_all_floats(&self, ty: Ty) -> bool {
        self.unit.types.leaf_types(ty).all(|leaf| leaf.base().is_some_and(Base::is_float))
    }

    fn leaf(&mut self, variable: &Variable, ty: Ty, inherited: &mut Inherited) -> Result<()> {
        let numeric = self.unit.types.arithmetic(self.unit.types.innermost(ty));
        let lanes = if numeric.is_matrix() && !variable.modifiers.contains(Modifiers::ROW_MAJOR) {
            numeric.rows()
        } else {
            numeric.columns()
        };
        let rows = self.unit.types.leaves(ty) as u32 / lanes;
        if self.next == self.leaves.len() {
            let varying = self.new_leaf(variable, ty, inherited)?;
            self.leaves.push(varying);
        }
        let leaf = &mut self.leaves[self.next];
        self.next += 1;

        let Some((_, index, written)) = &mut inherited.semantic else { return Ok(()) };
        // On Vulkan, a value of many rows takes one index.
        let taken = if self.unit.options.target == Target::Spirv { 1 } else { rows };
        let first = std::mem::replace(index, index.saturating_add(taken));
        *written = true;
        leaf.semantic_indices.extend(first..first.saturating_add(rows));
        if matches!(self.port.point, Point::ComputeIn | Point::MeshIn) {
            return Ok(());
        }
        for index in first..*index {
            if !self.signature.taken.insert((
                self.port.point as u8,
                leaf.stream,
                leaf.semantic.to_ascii_uppercase(),
                index,
            )) {
                let message = format!("semantic '{}' is used more than once with index {index}", leaf.semantic);
                return Err(self.fault(variable, message));
            }
        }
        Ok(())
    }

    /// An error about a variable. For Direct3D it stands at the function, which is where DXC puts it.
    #[cold]
    fn fault(&self, variable: &Variable, message: String) -> Box<Diagnostic> {
        self.fault_at(variable.annotations.semantic.map_or(variable.span, |semantic| semantic.span), message)
    }

    #[cold]
    fn fault_at(&self, span: Span, message: String) -> Box<Diagnostic> {
        match self.unit.options.target {
            Target::Spirv => Diagnostic::error(span, message),
            Target::Dxil => Diagnostic::error(self.signature.function, message).note(span, "declared here"),
        }
    }

    fn new_leaf(&mut self, variable: &Variable, ty: Ty, inherited: &Inherited) -> Result<Varying> {
        let (unit, point, annotations) = (self.unit, self.port.point, &variable.annotations);
        let Some((mut name, index, index_written)) = inherited.semantic else {
            let side = if point.is_output() { "output" } else { "input" };
            return Err(
                self.fault(variable, format!("the {side} '{}' needs a semantic", unit.names.text(variable.name)))
            );
        };
        if unit.options.backward_compatible {
            name = semantics::modernised(name, point).unwrap_or(name);
        }
        let builtin = match vulkan::attribute(unit, annotations, "vk::builtin") {
            Some(attribute) => match attribute.choice(vulkan::BUILTINS)? {
                builtin if vulkan::is_available(builtin, point) => Some(builtin),
                _ => return Err(crate::attributes::fault(attribute, "names a built-in that cannot stand here")),
            },
            None => self.meaning(variable, name)?,
        };
        if let Some(expected) = unmet_type(unit, builtin, ty) {
            let named = vulkan::attribute(unit, annotations, "vk::builtin").map(|attribute| attribute.span);
            let span = named.or(inherited.semantic_span).unwrap_or(variable.span);
            return Err(self.fault_at(span, format!("'{name}' must be {expected}, not '{}'", unit.describe(ty))));
        }
        if builtin == Some(Builtin::Barycentrics) && inherited.flags.contains(VaryingFlags::FLAT) {
            return Err(self.fault(variable, format!("'{name}' cannot be 'nointerpolation'")));
        }
        if builtin == Some(Builtin::Barycentrics) {
            let kind = &mut self.signature.reads_barycentrics
                [usize::from(inherited.flags.contains(VaryingFlags::NO_PERSPECTIVE))];
            if std::mem::replace(kind, true) || index > 1 {
                let message = format!(
                    "'{name}' has the indices 0 and 1, of which only one can be 'noperspective' and only one not"
                );
                return Err(self.fault(variable, message));
            }
        }
        if matches!(builtin, Some(Builtin::Coverage | Builtin::InnerCoverage))
            && point == Point::PixelIn
            && unit.options.target == Target::Dxil
            && std::mem::replace(&mut self.signature.reads_coverage, true)
        {
            return Err(self.fault(variable, "a shader can read only one 'SV_Coverage' or 'SV_InnerCoverage'".into()));
        }
        if inherited.flags.intersects(INTERPOLATED)
            && let Some(reason) = self.why_not_interpolated(ty, !std::ptr::eq(variable, self.port.variable))
        {
            return Err(self.fault(variable, format!("'{name}' can only be 'nointerpolation': {reason}")));
        }
        let blend_index = vulkan::attribute(unit, annotations, "vk::index");
        if let Some(attribute) = blend_index.filter(|_| point != Point::PixelOut) {
            return Err(crate::attributes::fault(attribute, "is only for the outputs of pixel shaders"));
        }

        let mut flags = inherited.flags;
        let from_hull =
            point == Point::DomainIn && matches!(builtin, None | Some(Builtin::TessFactor | Builtin::InsideTessFactor));
        flags.set(VaryingFlags::ARRAYED, self.port.count.is_some());
        flags.set(VaryingFlags::PER_PATCH, point == Point::PatchOut || from_hull);
        flags.set(VaryingFlags::PER_PRIMITIVE, point == Point::MeshPrimitiveOut);
        flags.set(VaryingFlags::ROW_MAJOR, variable.modifiers.contains(Modifiers::ROW_MAJOR));
        Ok(Varying {
            semantic: name.into(),
            index_written,
            builtin,
            norm: variable.modifiers.norm(),
            flags,
            location: vulkan::location(unit, annotations),
            blend_index: blend_index.and_then(|attribute| attribute.int(0)),
            stream: self.port.stream,
            decorations: vulkan::decorations(unit, self.cx, annotations),
            loc: variable.span.loc(),
            ..Varying::default()
        })
    }

    fn why_not_interpolated(&self, ty: Ty, is_member: bool) -> Option<&'static str> {
        match (self.unit.options.target, self.port.point) {
            (Target::Dxil, Point::MeshPrimitiveOut) => Some("it belongs to a primitive"),
            // DXC checks only the members of a vertex shader's outputs.
            (_, Point::VertexOut) if !is_member => None,
            (_, Point::PixelIn) | (Target::Spirv, Point::VertexOut) if !self.is_all_floats(ty) => {
                Some("it is not a float")
            }
            _ => None,
        }
    }

    /// What a semantic means to the pipeline at this point, if anything.
    fn meaning(&self, variable: &Variable, name: &str) -> Result<Option<Builtin>> {
        let (point, options) = (self.port.point, self.unit.options);
        let misplaced = || {
            let side = if point.is_output() { "an output" } else { "an input" };
            Err(self.fault(
                variable,
                format!("'{name}' cannot be {side} of this {} shader", stage_name(self.signature.stage)),
            ))
        };
        let Some(system_name) = semantics::system_name(name) else {
            let is_foreign = vulkan::attribute(self.unit, &variable.annotations, "vk::ext_decorate").is_some();
            return if point.takes_user_values() || is_foreign { Ok(None) } else { misplaced() };
        };
        match semantics::system_value(system_name) {
            None => Err(self.fault(variable, format!("'{name}' is not a system value"))),
            Some(value) if value.ordinary.contains(&point) => Ok(None),
            Some(value) if !value.system.contains(&point) => misplaced(),
            Some(value) if options.shader_model < value.since && options.target == Target::Dxil => {
                Err(self.fault(variable, format!("'{name}' needs Shader Model 6.{}", value.since)))
            }
            Some(value) => Ok(Some(value.builtin)),
        }
    }
}

/// Whether any member of a struct, or of an array of them, says how it is interpolated.
fn states_interpolation(unit: &Unit, ty: Ty) -> bool {
    let Some(definition) = unit.types.as_struct(unit.types.innermost(ty)).filter(|it| it.leaves > 0) else {
        return false;
    };
    let states = |member: &Variable| {
        member.modifiers.intersects(Modifiers::INTERPOLATION) || states_interpolation(unit, member.ty)
    };
    definition.base.is_some_and(|base| states_interpolation(unit, base))
        || definition.fields.iter().any(|field| states(&field.variable))
}

/// What the type of an input or output ought to be, if it is not that.
fn unmet_type(unit: &Unit, builtin: Option<Builtin>, ty: Ty) -> Option<&'static str> {
    let on_vulkan = unit.options.target == chiaro_hlsl_decl::Target::Spirv;
    use Builtin::*;
    let numeric = unit.types.arithmetic(unit.types.innermost(ty));
    let (scalar, count) = (unit.types.scalar(numeric.base()?), unit.types.leaves(ty));
    let (is_float, is_32bit) = (scalar.is_float(), scalar.bytes() == 4);
    let (fits, expected) = match builtin {
        _ if count == 0 => (false, "of a fixed size"),
        _ if scalar.bits() == 64 && !on_vulkan => (false, "at most 32 bits wide"),
        Some(Position) => (is_float && count == 4 && (is_32bit || !on_vulkan), "a vector of four floats"),
        Some(Barycentrics) => (is_float && count == 3, "a vector of three floats"),
        Some(DomainLocation) => (is_float && count <= 3, "at most three floats"),
        Some(ClipDistance | CullDistance | TessFactor | InsideTessFactor) => (is_float, "made of floats"),
        Some(Depth | DepthLessEqual | DepthGreaterEqual | PointSize) => (is_float && count == 1, "one float"),
        Some(DispatchThreadId | GroupId | GroupThreadId) => {
            (count <= 4 && !numeric.is_matrix(), "a scalar or a vector")
        }
        Some(GroupIndex) => (count == 1, "one number"),
        Some(BaseVertex | BaseInstance | DrawIndex | DeviceIndex) => {
            (scalar.is_int() && is_32bit && count == 1, "a 32-bit integer")
        }
        Some(InnerCoverage) => (scalar.is_int() && count == 1, "a 'uint'"),
        Some(Target | ViewportMask) | None => return None,
        Some(_) => (!is_float && count == 1, "one integer"),
    };
    (!fits).then_some(expected)
}
