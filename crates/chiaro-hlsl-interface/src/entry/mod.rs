//! Finds entry points, and wraps each in a function that talks through globals.

mod geometry;
mod mesh;
mod node;
mod rays;
mod state;
mod tessellation;
mod wrapper;

use chiaro_hlsl_decl::{FunctionDecl, Modifiers, Profile, Target, Ty, Unit};
use chiaro_ir::{Builder, Entry, Function, FunctionId, Linkage, Stage, Type};
use chiaro_source::{Diagnostic, Result, Span};

use crate::attributes::{Arguments, STAGES, stage_name};
use crate::semantics::Point;
use crate::signature::Signature;
use crate::{Linker, mangle_function, qualified, vulkan};
pub use rays::is_ray_stage;
pub use state::misplaced_attribute;
pub use tessellation::patch_function;
use wrapper::Wrapper;

/// The stage that a function's `[shader]` attribute names.
pub fn declared_stage(decl: &FunctionDecl) -> Option<Stage> {
    decl.head.annotations.attribute("shader")?.choice(STAGES).ok()
}

/// The stage that a function's other attributes leave no doubt of. Direct3D makes such a function a library's shader.
pub fn implied_stage(decl: &FunctionDecl) -> Option<Stage> {
    const MARKS: [(&str, Stage); 5] = [
        ("patchconstantfunc", Stage::Hull),
        ("domain", Stage::Domain),
        ("maxvertexcount", Stage::Geometry),
        ("earlydepthstencil", Stage::Pixel),
        ("clipplanes", Stage::Vertex),
    ];
    MARKS.iter().find(|mark| decl.head.annotations.attribute(mark.0).is_some()).map(|mark| mark.1)
}

/// The stage that the rest of a declaration points to.
fn inferred_stage(unit: &Unit, decl: &FunctionDecl) -> Option<Stage> {
    let has = |name| decl.head.annotations.attribute(name).is_some();
    let marks = [(has("outputtopology"), Stage::Mesh), (has("numthreads"), Stage::Compute)];
    let outputs = decl.params.iter().filter(|param| param.modifiers.contains(Modifiers::OUT)).chain([&decl.head]);
    let mut pending: Vec<_> = outputs.collect();
    let mut semantics = std::iter::from_fn(|| {
        let variable = pending.pop()?;
        pending.extend(
            unit.types
                .as_struct(variable.ty)
                .filter(|it| it.leaves > 0)
                .into_iter()
                .flat_map(|it| &it.fields)
                .map(|field| &field.variable),
        );
        Some(variable.annotations.semantic.map(|semantic| unit.names.text(semantic.text).to_ascii_uppercase()))
    });
    implied_stage(decl).or(marks.into_iter().find(|mark| mark.0).map(|mark| mark.1)).or_else(|| {
        semantics.find_map(|semantic| match semantic? {
            name if name.starts_with("SV_POSITION") => Some(Stage::Vertex),
            name if name.starts_with("SV_TARGET") || name.starts_with("SV_DEPTH") => Some(Stage::Pixel),
            _ => None,
        })
    })
}

impl Linker<'_, '_> {
    /// Builds the one entry that the options name.
    pub fn build_shader(&mut self, profile: Option<Stage>) -> Result<()> {
        let (unit, program) = (&*self.unit, self.program);
        let name = &unit.options.entry;
        let mut named = program.definitions().filter(|(_, decl)| match decl.namespaces.is_empty() {
            true => unit.names.text(decl.head.name) == name,
            false => qualified(unit, &decl.namespaces, decl.head.name) == *name,
        });
        let (index, decl) = named.next().ok_or_else(|| {
            Diagnostic::error(Span::default(), format!("missing entry point definition: there is no function '{name}'"))
        })?;
        if let Some((_, other)) = named.next() {
            return Err(Diagnostic::error(other.head.span, format!("the entry point '{name}' is overloaded"))
                .note(decl.head.span, "the other is here"));
        }
        let declared = declared_stage(decl);
        if let (Some(profile), Some(declared), Some(attribute)) =
            (profile, declared, decl.head.annotations.attribute("shader"))
            && profile != declared
        {
            let message = format!(
                "'{name}' is a {} shader, but the profile is for {} shaders",
                stage_name(declared),
                stage_name(profile)
            );
            return Err(Diagnostic::error(attribute.span, message));
        }
        let stage = profile.or(declared).or_else(|| inferred_stage(unit, decl));
        let stage = stage.ok_or_else(|| {
            Diagnostic::error(
                decl.head.span,
                format!("the stage of '{name}' is unknown: give a profile or a [shader] attribute"),
            )
        })?;
        self.build_entry(index, stage, unit.names.text(decl.head.name).into())
    }

    /// Adds the entry that calls `program.functions[index]`, under this name.
    pub fn build_entry(&mut self, index: usize, stage: Stage, name: String) -> Result<()> {
        let decl = &self.program.functions[index];
        let mut entry = state::read(self.unit, decl, stage, name)?;
        let mut signature = Signature::new(stage, decl.head.span);
        if decl.head.ty != Ty::VOID && !matches!(stage, Stage::Vertex | Stage::Pixel | Stage::Hull | Stage::Domain) {
            return Err(Diagnostic::error(decl.head.span, format!("a {} shader must return void", stage_name(stage))));
        }
        if is_ray_stage(stage) && self.unit.options.target == Target::Dxil {
            entry.link_name = Some(self.renamed_link_name(decl, &entry.name));
        }
        let mut patches = tessellation::Patches::default();
        let function = Function::new(entry.name.clone(), Vec::new(), Type::VOID, entry.loc);
        entry.function = self.wrap(index, function, &mut signature, |w| match stage {
            Stage::Vertex => w.plain(Point::VertexIn, Some(Point::VertexOut)),
            Stage::Pixel => w.plain(Point::PixelIn, Some(Point::PixelOut)),
            Stage::Compute | Stage::Amplification => w.plain(Point::ComputeIn, None),
            Stage::Hull => tessellation::hull(w, &mut entry, &mut patches),
            Stage::Domain => tessellation::domain(w, &mut entry),
            Stage::Geometry => geometry::bind(w, &mut entry),
            Stage::Mesh => mesh::bind(w, &mut entry),
            Stage::Node => node::bind(w, &mut entry),
            _ => rays::bind(w, stage),
        })?;
        if stage == Stage::Hull {
            self.build_patch_function(decl, &mut entry, &mut signature, &mut patches)?;
        }
        entry.interface = signature.globals;
        entry.interface.extend(&self.uniforms.varyings);
        for variable in decl.params.iter().chain([&decl.head]) {
            vulkan::require(
                self.unit,
                &variable.annotations,
                &mut self.module.capabilities,
                &mut self.module.extensions,
            );
        }
        self.module.entries.push(entry);
        Ok(())
    }

    /// The mangled name that a function would have under another name.
    pub fn renamed_link_name(&mut self, decl: &FunctionDecl, name: &str) -> String {
        let mut renamed = decl.clone();
        renamed.head.name = self.unit.names.intern(name);
        mangle_function(self.unit, &renamed)
    }

    fn build_patch_function(
        &mut self,
        hull: &FunctionDecl,
        entry: &mut Entry,
        signature: &mut Signature,
        patches: &mut tessellation::Patches,
    ) -> Result<()> {
        let index = patch_function(self.unit, self.program, hull)?;
        let decl = &self.program.functions[index];

        signature.function = decl.head.span;
        let mut function =
            Function::new(self.unit.names.text(decl.head.name), Vec::new(), Type::VOID, decl.head.span.loc());
        if (self.unit.options.profile, self.unit.options.target) == (Profile::Library, Target::Dxil) {
            function.linkage = Linkage::Export(mangle_function(self.unit, decl));
        }
        let id = self.wrap(index, function, signature, |w| tessellation::patch(w, entry, patches))?;
        let state = entry.tessellation.get_or_insert_default();
        state.patch_function = Some(id);
        state.input_control_points = state.input_control_points.max(1);
        Ok(())
    }

    /// Fills `function` with a call of `program.functions[index]`, whose arguments and result `bind` arranges.
    fn wrap(
        &mut self,
        index: usize,
        mut function: Function,
        signature: &mut Signature,
        bind: impl FnOnce(&mut Wrapper) -> Result<()>,
    ) -> Result<FunctionId> {
        function.denormals = self.unit.options.denormals;
        let decl = &self.program.functions[index];
        let mut b = Builder::new(&mut self.module.cx, function);
        self.bodies.initialise_statics(self.unit, &mut b);
        b.loc = decl.head.span.loc();
        let mut wrapper = Wrapper::new(self.unit, b, decl, signature);
        bind(&mut wrapper)?;
        let function = wrapper.call(self.bodies, index, self.program, self.uniforms)?;
        Ok(self.bodies.add_function(function))
    }
}
