//! Globals, which are made when they are first used.

use chiaro_ir::{Flags, Function, GlobalKind, Linkage, Op, Space, Type, Value};
use chiaro_source::{Loc, Result};

use super::flatten::Assembly;
use super::{Job, Lowerer};
use crate::hir::{ExprFlags, ExprId, ExprKind, Global, GlobalId, Storage};

impl Lowerer<'_, '_, '_> {
    /// A constant's operand, or a pointer to any other global.
    pub(super) fn global(&mut self, id: GlobalId) -> Result<Value> {
        if let Some(&known) = self.shared.globals.get(&id) {
            return Ok(known);
        }
        let global = &self.hir[id];
        let value = match (global.storage, global.init) {
            (Storage::Uniform(index), _) if !is_copied(global) => return Ok(self.uniform(index)),
            (Storage::Constant, Some(init)) => {
                let at = self.b.loc;
                let assembly = self.assembled(init)?;
                self.b.loc = at;
                match assembly {
                    Assembly::Whole(value) if value.is_constant() && self.is_aggregate(global.ty) => {
                        self.add_variable(id, Space::Constant, Some(value))
                    }
                    Assembly::Whole(value) if value.is_constant() => value,
                    // It does not fold, so each use computes it.
                    other => return Ok(self.materialise(other, global.ty)),
                }
            }
            (Storage::GroupShared, _) => self.add_variable(id, Space::Workgroup, None),
            _ => self.add_static(id)?,
        };
        self.shared.globals.insert(id, value);
        Ok(value)
    }

    /// A pointer to a member of a struct.
    pub(super) fn member(&mut self, whole: ExprId, slot: u32) -> Result<Value> {
        if let ExprKind::Global(id) = self.hir[whole].kind
            && let (Storage::Uniform(index), Some(uniforms)) = (self.hir[id].storage, &self.shared.uniforms)
            && !is_copied(&self.hir[id])
        {
            return Ok(uniforms.member_pointer(self.unit, self.b, index, slot));
        }
        let whole = self.operand(whole)?;
        Ok(self.b.access_at(whole, slot))
    }

    fn uniform(&mut self, index: usize) -> Value {
        let uniforms = self.shared.uniforms.as_ref().expect("constants never use a uniform");
        uniforms.pointer(self.unit, self.b, index)
    }

    fn add_variable(&mut self, id: GlobalId, space: Space, first_value: Option<Value>) -> Value {
        let Global { name, ty, span, init, .. } = self.hir[id];
        let ty = self.ir_type(ty).pointer(space);
        let mut global =
            chiaro_ir::Global::new(self.unit.names.text(name), ty, GlobalKind::Variable(first_value), span.loc());
        if let Some(annotations) = self.hir.annotations.get(&id) {
            chiaro_hlsl_interface::require(
                self.unit,
                annotations,
                &mut self.shared.capabilities,
                &mut self.shared.extensions,
            );
            global.decorations = chiaro_hlsl_interface::decorations(self.unit, self.b.cx, annotations);
            // Most storage classes cannot start as zero.
            if init.is_none() && !global.decorations.is_empty() {
                global.kind = GlobalKind::Variable(None);
            }
        }
        Value::global(self.b.cx.add_global(global))
    }

    fn add_static(&mut self, id: GlobalId) -> Result<Value> {
        let global = &self.hir[id];
        let constant = global.init.filter(|&init| self.hir[init].flags.contains(ExprFlags::CONSTANT));
        let constant = constant.map(|init| self.folded(init)).transpose()?.flatten();
        if constant.is_none() && (global.init.is_some() && global.storage == Storage::Static || is_copied(global)) {
            let mut initialiser = Function::new("initialise", Vec::new(), Type::VOID, global.span.loc());
            initialiser.denormals = self.unit.options.denormals;
            let initialiser = self.shared.add(initialiser);
            self.shared.queue.push((initialiser, Job::Initialiser(id)));
            self.shared.initialisers.push((id, initialiser));
        }
        let ty = self.ir_type(global.ty);
        let zero = (!self.unit.types.has_objects(global.ty)).then(|| self.b.cx.zero(ty));
        Ok(self.add_variable(id, Space::Private, constant.or(zero)))
    }

    pub(super) fn initialise_global(&mut self, id: GlobalId) -> Result<()> {
        let (global, target) = (&self.hir[id], self.global(id)?);
        match (global.storage, global.init) {
            (Storage::Uniform(index), _) => {
                let source = self.uniform(index);
                self.b.copy(target, source);
            }
            (_, Some(init)) => self.initialise(target, init, global.modifiers)?,
            _ => {}
        }
        Ok(())
    }

    /// Initialises a static local unless that has been done.
    pub(super) fn initialise_once(&mut self, id: GlobalId) -> Result<()> {
        self.begin_once(Some(id));
        self.initialise_global(id)?;
        self.b.end(&[]);
        Ok(())
    }

    /// The body of the function that gives statics their first values. An export cannot know whether it has run.
    pub(super) fn start_up(&mut self) {
        let mut initialisers = std::mem::take(&mut self.shared.initialisers);
        initialisers.sort_unstable();
        let is_guarded =
            !initialisers.is_empty() && self.shared.functions.iter().any(|it| matches!(it.linkage, Linkage::Export(_)));
        if is_guarded {
            self.begin_once(None);
        }
        for (_, initialiser) in initialisers {
            self.b.op_imm(Op::Call, Type::VOID, &[], initialiser.0);
        }
        if is_guarded {
            self.b.end(&[]);
        }
    }

    /// Opens an `if` whose arm runs only the first time, for a static local or for all the other statics.
    fn begin_once(&mut self, id: Option<GlobalId>) {
        let (no, yes) = (self.b.bool(false), self.b.bool(true));
        let pending = *self.shared.guards.entry(id).or_insert_with(|| {
            let guard = chiaro_ir::Global::new(
                "pending",
                Type::BOOL.pointer(Space::Private),
                GlobalKind::Variable(Some(yes)),
                self.b.loc,
            );
            Value::global(self.b.cx.add_global(guard))
        });
        let is_pending = self.b.load(pending);
        self.b.begin_if(is_pending, Flags::empty());
        self.b.store(pending, no);
    }

    /// Calls the function that gives statics their first values. Those whose initialisers have effects count as used.
    pub(super) fn call_start_up(&mut self) {
        let hir = self.hir;
        let has = |global: &Global, flags| {
            global.storage == Storage::Static && global.init.is_some_and(|init| hir[init].flags.contains(flags))
        };
        let is_needed = || hir.globals.iter().any(|global| has(global, ExprFlags::empty()) || is_copied(global));
        if !*self.shared.needs_start_up.get_or_insert_with(is_needed) {
            return;
        }
        if self.shared.start_up.is_none() {
            self.shared.start_up =
                Some(self.shared.add(Function::new("start_up", Vec::new(), Type::VOID, Loc::default())));
            for (id, _) in (0..).map(GlobalId).zip(&hir.globals).filter(|(_, global)| has(global, ExprFlags::EFFECTS)) {
                let made = self.global(id);
                self.unit.diagnostics.report(made);
            }
        }
        if let Some(start_up) = self.shared.start_up {
            self.b.op_imm(Op::Call, Type::VOID, &[], start_up.0);
        }
    }
}

/// Whether a global is a uniform that the shader writes, and so works on a copy of.
fn is_copied(global: &Global) -> bool {
    matches!(global.storage, Storage::Uniform(_)) && global.written && !global.is_output
}
