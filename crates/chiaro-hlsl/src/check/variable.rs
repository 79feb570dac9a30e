//! Declaring variables: locals, statics, constants, uniforms and subobjects.

use chiaro_hlsl_decl::{Buffer, Modifiers, ObjectKind, Target, Ty, TyKind, Variable};
use chiaro_hlsl_interface::{Site, Uniform};
use chiaro_ir::Shape;
use chiaro_source::{Diagnostic, Result, Span, Symbol};

use super::Initialiser;
use crate::hir::{Add, ExprFlags, ExprId, ExprKind, Global, GlobalId, Local, LocalId, StmtId, StmtKind, Storage};
use crate::parse::Declarator;
use crate::reader::Reader;
use crate::scope::{Entity, ScopeId};

const ANYWHERE: Modifiers = (Modifiers::CONST.union(Modifiers::STATIC).union(Modifiers::VOLATILE))
    .union(Modifiers::PRECISE.union(Modifiers::MAJOR).union(Modifiers::NORM).union(Modifiers::GLOBALLY_COHERENT));
const ON_GLOBALS: Modifiers = (ANYWHERE.union(Modifiers::EXTERN).union(Modifiers::UNIFORM).union(Modifiers::SHARED))
    .union(Modifiers::GROUPSHARED.union(Modifiers::INTERPOLATION));

/// The structs whose globals are parts of a ray-tracing pipeline, not data.
const SUBOBJECTS: [&str; 9] = [
    "StateObjectConfig",
    "GlobalRootSignature",
    "LocalRootSignature",
    "SubobjectToExportsAssociation",
    "RaytracingShaderConfig",
    "RaytracingPipelineConfig",
    "RaytracingPipelineConfig1",
    "TriangleHitGroup",
    "ProceduralPrimitiveHitGroup",
];

#[cold]
fn is_subobject_name(name: &str) -> bool {
    SUBOBJECTS.contains(&name)
}

impl Reader<'_> {
    #[inline(always)]
    pub fn add_local(&mut self, name: Symbol, ty: Ty, modifiers: Modifiers, span: Span) -> LocalId {
        self.hir.add(Local { name, span, ty, modifiers, written: false, outlives_loop: false })
    }

    /// Declares a variable whose initialiser, if any, `read` gives. Gives the statement that it makes in a function.
    pub fn declare_variable(
        &mut self,
        Declarator { mut variable, qualifier }: Declarator,
        read: impl FnOnce(&mut Self) -> Result<Option<Initialiser>>,
    ) -> Result<Option<StmtId>> {
        let is_local = self.here.block.is_some();
        self.check_modifiers(
            &variable,
            if is_local { ANYWHERE } else { ON_GLOBALS },
            if is_local { "local" } else { "global" },
        );
        let site = match self.here.buffer {
            _ if is_local => Site::Local,
            Some(_) => Site::BufferMember,
            None => Site::Global,
        };
        self.check_annotations(site, &variable);
        if is_local
            && self.unit.options.target == Target::Spirv
            && variable.annotations.attribute("vk::ext_storage_class").is_some()
        {
            let initialiser = read(self)?;
            return self.declare_in_class(variable, initialiser);
        }
        self.need_members(variable.ty);
        // A local is in scope in its own initialiser.
        let local = (is_local && !variable.modifiers.intersects(Modifiers::STATIC | Modifiers::CONST))
            .then(|| self.declare_local(&variable))
            .transpose()?;
        let outer = self.here.scope;
        self.here.scope = qualifier.map_or(outer, |scope| self.definition_scope(scope));
        let initialiser = read(self);
        self.here.scope = outer;
        if self.is_subobject(variable.ty) {
            return self.declare_subobject(variable, initialiser?).map(|()| None);
        }
        let init = initialiser.and_then(|initialiser| self.first_value(&mut variable, initialiser));
        if init.is_err() && local.is_none() {
            // Later uses then say nothing.
            let broken = self.add_global(&Variable { ty: Ty::ERROR, ..variable.clone() }, Storage::Static, None);
            self.redeclare(variable.name, Entity::Global(broken));
        }
        let init = init?;
        let is_constant = variable.modifiers.contains(Modifiers::CONST)
            && init.is_some_and(|init| self.hir[init].flags.contains(ExprFlags::CONSTANT));
        if let Some(scope) = qualifier {
            return self.define_static_member(scope, &variable, init, is_constant).map(|()| None);
        }
        let storage = match variable.modifiers {
            all if all.contains(Modifiers::GROUPSHARED) => Storage::GroupShared,
            all if is_constant && (is_local || all.contains(Modifiers::STATIC)) => Storage::Constant,
            _ if variable.ty == Ty::STRING => Storage::Constant,
            all if is_local && !all.contains(Modifiers::STATIC) => {
                let local = local.map_or_else(|| self.declare_local(&variable), Ok)?;
                self.hir[local].ty = variable.ty;
                return Ok(Some(self.stmt(StmtKind::Declare(local, init), true, variable.span)));
            }
            _ if is_local && init.is_some_and(|init| !self.hir[init].flags.contains(ExprFlags::CONSTANT)) => {
                Storage::StaticLocal
            }
            all if all.contains(Modifiers::STATIC) && !self.is_builtin_variable(&variable) => Storage::Static,
            _ => return self.declare_uniform(variable, init).map(|()| None),
        };
        // As in DXC, a buffer keeps room for a groupshared variable that is declared in it.
        if storage == Storage::GroupShared
            && site == Site::BufferMember
            && !variable.modifiers.contains(Modifiers::STATIC)
        {
            let (namespaces, buffer) = (self.path(self.here.scope, false), self.here.buffer);
            self.hir.uniforms.push(Uniform { variable: variable.clone(), namespaces, buffer, default: None });
        }
        let global = self.add_global(&variable, storage, init);
        if !variable.annotations.attributes.is_empty() {
            self.hir.annotations.insert(global, variable.annotations.clone());
        }
        self.declare_value(&variable, Entity::Global(global))?;
        Ok((storage == Storage::StaticLocal).then(|| self.stmt(StmtKind::InitialiseOnce(global), true, variable.span)))
    }

    /// A local in another SPIR-V storage class is a global, which is assigned its first value where it is declared.
    fn declare_in_class(&mut self, mut variable: Variable, initialiser: Option<Initialiser>) -> Result<Option<StmtId>> {
        let (init, span) = (self.first_value(&mut variable, initialiser)?, variable.span);
        let global = self.add_global(&variable, Storage::Static, None);
        self.declare_value(&variable, Entity::Global(global))?;
        self.hir.annotations.insert(global, variable.annotations);
        let Some(init) = init else { return Ok(None) };
        let place = self.derived(ExprKind::Global(global), variable.ty, &[], span)?;
        self.flagged(place, ExprFlags::PLACE | ExprFlags::EFFECTS);
        let assignment = self.assign(place, init, span)?;
        Ok(Some(self.stmt(StmtKind::Expr(assignment), true, span)))
    }

    fn declare_value(&mut self, variable: &Variable, entity: Entity) -> Result<()> {
        if self.is_leftover(self.declared_here(variable.name)) {
            self.redeclare(variable.name, entity);
            return Ok(());
        }
        self.declare(variable.name, entity, variable.span)
    }

    #[inline(always)]
    fn declare_local(&mut self, variable: &Variable) -> Result<LocalId> {
        let local = self.add_local(variable.name, variable.ty, variable.modifiers, variable.span);
        self.declare_value(variable, Entity::Local(local)).map(|()| local)
    }

    /// Checks a variable's type against its initialiser, which may complete it.
    fn first_value(&mut self, variable: &mut Variable, initialiser: Option<Initialiser>) -> Result<Option<ExprId>> {
        let (at, is_local) = (variable.span, self.here.block.is_some());
        // A static member of its own struct's type is defined later.
        let is_own_member =
            !is_local && initialiser.is_none() && self.owner() == Some(self.unit.types.innermost(variable.ty));
        if !is_own_member && self.is_incomplete(variable.ty) {
            bail!(at, "variable has incomplete type '{}'", self.describe(variable.ty));
        }
        let init = initialiser.map(|initialiser| self.initialise(variable.ty, initialiser)).transpose()?;
        if let Some(init) = init {
            variable.ty = self.hir[init].ty;
            self.flagged(init, super::value::place_flags(variable.modifiers) & ExprFlags::COHERENT);
        }
        let has_storage = is_local || variable.modifiers.intersects(Modifiers::STATIC | Modifiers::GROUPSHARED);
        match self.unit.types.kind(variable.ty) {
            TyKind::String if is_local => bail!(at, "string declaration may only appear in global scope"),
            TyKind::String if init.is_none() => bail!(at, "a string must have an initialiser"),
            TyKind::Array(element, None) if has_storage || !self.unit.types.has_objects(element) => {
                bail!(at, "an array needs a length or an initialiser")
            }
            _ if has_storage => self.check_size(variable.ty, at)?,
            _ => {}
        }
        Ok(init)
    }

    fn add_global(&mut self, variable: &Variable, storage: Storage, init: Option<ExprId>) -> GlobalId {
        let &Variable { name, ty, mut modifiers, span, .. } = variable;
        modifiers.set(Modifiers::CONST, modifiers.contains(Modifiers::CONST) || storage == Storage::Constant);
        let is_output = self.is_builtin_variable(variable);
        self.hir.add(Global { name, ty, modifiers, storage, init, written: false, is_output, span })
    }

    fn declare_uniform(&mut self, mut variable: Variable, init: Option<ExprId>) -> Result<()> {
        if self.unit.options.shader_model >= 6
            && self.here.scope == ScopeId::GLOBAL
            && self.text(variable.name).ends_with("DescriptorHeap")
            && matches!(self.builtin(ScopeId::GLOBAL, variable.name), Some(Entity::Heap(_)))
        {
            bail!(variable.span, "redefinition of '{}'", self.text(variable.name));
        }
        let buffer = self.unwrap_view(&mut variable).or(self.here.buffer);
        let global = self.add_global(&variable, Storage::Uniform(self.hir.uniforms.len()), None);
        self.declare_value(&variable, Entity::Global(global))?;
        if init.is_some() && variable.annotations.attribute("vk::constant_id").is_none() {
            self.warn(
                "ignored-initializer",
                variable.span,
                "the initialiser of a uniform is ignored; is it meant to be static?",
            );
        }
        let default = init.and_then(|init| self.constant_value(init));
        let namespaces = self.path(self.here.scope, false);
        self.hir.uniforms.push(Uniform { variable, namespaces, buffer, default });
        Ok(())
    }

    /// A `ConstantBuffer` whose struct holds resources becomes a `cbuffer` with that struct as its member, so that the
    /// resources can be taken out. Gives that buffer.
    fn unwrap_view(&mut self, variable: &mut Variable) -> Option<u32> {
        let view = self.unit.types.as_object(variable.ty).filter(|it| it.kind.shape() == Some(Shape::Block))?;
        self.unit.types.has_objects(view.element).then(|| {
            let (annotations, is_texture_buffer) =
                (std::mem::take(&mut variable.annotations), view.kind == ObjectKind::TextureBuffer);
            variable.ty = view.element;
            let buffer = Buffer {
                name: variable.name,
                is_texture_buffer,
                depth: self.path(self.here.scope, false).len(),
                last_token: self.here.cursor.index,
                annotations,
                span: variable.span,
            };
            self.hir.buffers.push((buffer, self.hir.uniforms.len() + 1));
            self.hir.buffers.len() as u32 - 1
        })
    }

    fn define_static_member(
        &mut self,
        scope: ScopeId,
        variable: &Variable,
        init: Option<ExprId>,
        is_constant: bool,
    ) -> Result<()> {
        let Some(Entity::Global(id)) = self.scopes.own(scope, variable.name) else {
            bail!(variable.span, "no static member named '{}'", self.text(variable.name));
        };
        let global = &self.hir[id];
        if global.ty != variable.ty && self.unit.types.leaves(global.ty) > 0 || global.init.is_some() && init.is_some()
        {
            bail!(variable.span, "redefinition of '{}'", self.text(variable.name));
        }
        let storage = if is_constant { Storage::Constant } else { global.storage };
        self.hir[id] = Global { ty: variable.ty, init: init.or(global.init), storage, ..*global };
        Ok(())
    }

    #[inline]
    pub fn is_subobject(&self, ty: Ty) -> bool {
        let builtin = self.unit.types.as_struct(ty).filter(|it| it.span.start == 0);
        builtin.is_some_and(|it| is_subobject_name(self.text(it.name)))
    }

    fn declare_subobject(&mut self, variable: Variable, initialiser: Option<Initialiser>) -> Result<()> {
        if self.here.block.is_some() || variable.modifiers.contains(Modifiers::EXTERN) {
            bail!(variable.span, "a subobject can only be defined, and only in global scope");
        }
        let Some(Initialiser::List(items, at)) = initialiser else {
            return Err(Diagnostic::error(variable.span, "a subobject needs an initialiser list"));
        };
        self.initialise(variable.ty, Initialiser::List(items.clone(), at))?;
        let values = items.into_iter().map(|item| self.attribute_value(item)).collect::<Result<_>>()?;
        self.hir.subobjects.push((variable, values));
        Ok(())
    }

    /// Whether a static stands for a SPIR-V built-in, which the interface declares.
    fn is_builtin_variable(&self, variable: &Variable) -> bool {
        let names = ["vk::ext_builtin_input", "vk::ext_builtin_output"];
        self.unit.options.target == Target::Spirv
            && names.iter().any(|name| variable.annotations.attribute(name).is_some())
    }
}
