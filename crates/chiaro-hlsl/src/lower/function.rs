//! Function instances, and the queue that gives them bodies.

use chiaro_hlsl_decl::{Modifiers, Profile, Unit};
use chiaro_hlsl_interface::Bodies;
use chiaro_ir::{Builder, Context, Direction, Function, Linkage, Param, Space, Type, Value};
use chiaro_source::{Loc, Result, Span};

use super::call::Argument;
use super::place::Place;
use super::{Job, Lowered, Lowerer, ParamTypes};
use crate::hir::{FunctionId, Hir, LocalId};

impl Lowered {
    pub(super) fn add(&mut self, function: Function) -> chiaro_ir::FunctionId {
        self.functions.push(function);
        chiaro_ir::FunctionId(self.functions.len() as u32 - 1)
    }
}

impl Lowerer<'_, '_, '_> {
    /// Whether a function stays a function, and so takes only pointers to whole local variables.
    pub(super) fn is_opaque(&self, function: FunctionId) -> bool {
        self.hir[function].body.is_none() || self.hir.decl(function).head.annotations.attribute("noinline").is_some()
    }

    /// The function whose parameters, with its result's and its object's pointers first, have these types.
    pub(super) fn instance(&mut self, id: FunctionId, types: ParamTypes, at: Span) -> Result<chiaro_ir::FunctionId> {
        if let Some(&known) = self.shared.instances.get(&(id, types.clone())) {
            return Ok(known);
        }
        let mut function = self.declaration(id, &types);
        if self.hir[id].body.is_none() {
            if self.unit.options.profile != Profile::Library {
                bail!(at, "the function '{}' is never defined", function.name);
            }
            function.linkage = Linkage::Import(chiaro_hlsl_interface::mangle_function(self.unit, self.hir.decl(id)));
        }
        let instance = self.shared.add(function);
        self.shared.instances.insert((id, types), instance);
        self.shared.queue.extend(self.hir[id].body.is_some().then_some((instance, Job::Function(id))));
        Ok(instance)
    }

    fn declaration(&mut self, id: FunctionId, types: &[Type]) -> Function {
        let decl = self.hir.decl(id);
        let returns_in_memory = self.is_aggregate(decl.head.ty);
        let result = if returns_in_memory { Type::VOID } else { self.ir_type(decl.head.ty) };
        let direction = |modifiers: Modifiers| match modifiers & (Modifiers::IN | Modifiers::OUT) {
            Modifiers::IN => Direction::In,
            Modifiers::OUT => Direction::Out,
            _ => Direction::InOut,
        };
        let result_modifiers = (decl.head.modifiers - Modifiers::IN) | Modifiers::OUT;
        let params = (returns_in_memory.then_some(("", result_modifiers)).into_iter())
            .chain(self.hir[id].has_this.then_some(("this", Modifiers::IN | Modifiers::OUT)))
            .chain(decl.params.iter().map(|param| (self.unit.names.text(param.name), param.modifiers)))
            .zip(types)
            .map(|((name, modifiers), &ty)| Param {
                name: name.into(),
                ty,
                direction: direction(modifiers),
                row_major: ty.is_pointer() && modifiers.contains(Modifiers::ROW_MAJOR),
            });
        let mut function =
            Function::new(self.unit.names.text(decl.head.name), params.collect(), result, decl.head.span.loc());
        function.no_inline = decl.head.annotations.attribute("noinline").is_some();
        function.denormals = self.unit.options.denormals;
        function
    }

    /// The parameter types of a function whose callers are not known.
    fn plain_types(&mut self, id: FunctionId) -> ParamTypes {
        let decl = self.hir.decl(id);
        let hidden =
            [Some(decl.head.ty).filter(|&ty| self.is_aggregate(ty)), decl.owner.filter(|_| self.hir[id].has_this)];
        let hidden = hidden.into_iter().flatten().map(|ty| (ty, true));
        let params = decl.params.iter().map(|param| (param.ty, param.modifiers.contains(Modifiers::OUT)));
        let lowered = |(ty, by_pointer): (_, bool)| match by_pointer || self.is_aggregate(ty) {
            true => self.ir_type(ty).pointer(Space::Function),
            false => self.ir_type(ty),
        };
        hidden.chain(params).map(lowered).collect()
    }

    fn body(&mut self, id: FunctionId) -> Result<()> {
        let (decl, Some(body)) = (self.hir.decl(id), &self.hir[id].body) else { return Ok(()) };
        (self.first_local, self.parameters) = (body.locals.start, decl.params.len() as u32);
        self.locals = vec![Value::ABSENT; body.locals.len()];
        self.precise_result = decl.head.modifiers.contains(Modifiers::PRECISE);
        let mut params = (0..).map(Value::inst);
        let mut hidden = |present: bool| if present { params.next().unwrap_or(Value::ABSENT) } else { Value::ABSENT };
        (self.result, self.this) = (hidden(self.is_aggregate(decl.head.ty)), hidden(self.hir[id].has_this));
        if self.unit.options.debug_info && self.hir[id].has_this {
            self.b.describe("this", self.b.type_of(self.this).pointee(), decl.head.span.loc(), 0, self.this);
        }
        let is_exported = self.b.func.linkage != Linkage::Internal;
        if is_exported {
            self.call_start_up();
        }
        for (local, (param, value)) in body.locals.clone().map(LocalId).zip(decl.params.iter().zip(params)) {
            let is_output = param.modifiers.contains(Modifiers::OUT);
            // An unknown caller may hand over its own aggregate.
            let is_ours = self.is_aggregate(param.ty) && !(is_exported && self.hir[local].written);
            if is_output || is_ours {
                self.bind(local, value);
            } else {
                self.declare(local, Some(value));
            }
        }
        self.statement(body.block)
    }
}

/// Gives every queued function its body, which may queue more.
pub(super) fn lower_queue(unit: &mut Unit<'_>, hir: &Hir, shared: &mut Lowered, cx: &mut Context) {
    while let Some((id, job)) = shared.queue.pop() {
        if let Job::Function(function) = job
            && let Some(body) = &hir[function].body
        {
            shared.functions[id.0 as usize].reserve(body.expr_count + 2 * body.locals.len() + 8);
        }
        let mut b = Builder::new(cx, std::mem::take(&mut shared.functions[id.0 as usize]));
        let mut lowerer = Lowerer::new(unit, hir, shared, &mut b);
        let result = match job {
            Job::Function(function) => lowerer.body(function),
            Job::Initialiser(global) => lowerer.initialise_global(global),
        };
        unit.diagnostics.report(result);
        shared.functions[id.0 as usize] = b.finish();
    }
    if let Some(id) = shared.start_up {
        let mut b = Builder::new(cx, std::mem::take(&mut shared.functions[id.0 as usize]));
        Lowerer::new(unit, hir, shared, &mut b).start_up();
        shared.functions[id.0 as usize] = b.finish();
    }
}

/// What the wrappers around entries ask of the program.
pub(super) struct Wrappers<'w> {
    pub hir: &'w Hir,
    pub shared: &'w mut Lowered,
}

impl Bodies for Wrappers<'_> {
    fn initialise_statics(&mut self, unit: &mut Unit<'_>, b: &mut Builder<'_>) {
        Lowerer::new(unit, self.hir, self.shared, b).call_start_up();
    }

    fn call(&mut self, unit: &mut Unit<'_>, b: &mut Builder<'_>, function: usize, args: &[Value]) -> Value {
        let id = FunctionId(function as u32);
        let mut lowerer = Lowerer::new(unit, self.hir, self.shared, b);
        let result = lowerer.call_entry(id, args);
        unit.diagnostics.report(result).unwrap_or(Value::ABSENT)
    }

    fn add_function(&mut self, function: Function) -> chiaro_ir::FunctionId {
        self.shared.add(function)
    }

    fn export(&mut self, unit: &mut Unit<'_>, cx: &mut Context, function: usize, link_name: String) {
        let id = FunctionId(function as u32);
        let mut scratch = Builder::new(cx, Function::new("", Vec::new(), Type::VOID, Loc::default()));
        let mut lowerer = Lowerer::new(unit, self.hir, self.shared, &mut scratch);
        let types = lowerer.plain_types(id);
        let mut export = lowerer.declaration(id, &types);
        export.linkage = Linkage::Export(link_name);
        let no_inline = export.no_inline;
        let instance = self.shared.add(export);
        self.shared.queue.push((instance, Job::Function(id)));
        if no_inline {
            self.shared.instances.insert((id, types), instance);
        }
    }
}

impl Lowerer<'_, '_, '_> {
    /// Calls the function behind an entry, with a pointer to each argument. Gives a pointer to its result.
    fn call_entry(&mut self, id: FunctionId, pointers: &[Value]) -> Result<Value> {
        let decl = self.hir.decl(id);
        self.shared.entered.push(id);
        let mut arguments = Vec::with_capacity(pointers.len());
        for (position, (param, &pointer)) in decl.params.iter().zip(pointers).enumerate() {
            let space = self.b.type_of(pointer).space();
            arguments.push(if param.modifiers.contains(Modifiers::OUT) {
                self.output(Place::memory(pointer, param.ty), param, true)?
            } else if self.is_aggregate(param.ty) {
                let is_ours = space == Some(Space::Function) || !self.changes_parameter(id, position);
                Argument::plain(if is_ours { pointer } else { self.copied(pointer, param.ty) })
            } else {
                Argument::plain(self.b.load(pointer))
            });
        }
        let result = self.emit_call(id, None, arguments, true, decl.head.span)?;
        if decl.head.ty == chiaro_hlsl_decl::Ty::VOID || self.is_aggregate(decl.head.ty) {
            return Ok(result);
        }
        Ok(self.copied(result, decl.head.ty))
    }
}
