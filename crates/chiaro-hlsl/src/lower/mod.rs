//! From the checked program to IR, for only the functions and globals that an entry or an export reaches.
//!
//! An expression's *operand* is its value, or a pointer to it if its type is an aggregate.

mod call;
mod conversion;
mod expression;
mod flatten;
mod foreign;
mod function;
mod global;
mod place;
mod statement;

use std::collections::BTreeMap;

use chiaro_hlsl_decl::{ObjectKind, Profile, Ty, Unit};
use chiaro_hlsl_interface::{Program, Uniforms};
use chiaro_ir::{Builder, Context, Function, Label, Module, Stage, Type, Value};
use chiaro_source::{Diagnostic, Span};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::hir::{ExprId, FunctionId, GlobalId, Hir};

type ParamTypes = SmallVec<[Type; 6]>;

/// What has been lowered so far.
#[derive(Default)]
pub struct Lowered {
    /// A constant's value, or a pointer to another global.
    globals: FxHashMap<GlobalId, Value>,
    /// For each static local, and for the other statics together, the flag that says that it is still to be initialised.
    guards: FxHashMap<Option<GlobalId>, Value>,
    /// The functions that entries' wrappers call, and those that the source calls.
    entered: Vec<FunctionId>,
    called: FxHashSet<FunctionId>,
    uniforms: Option<Uniforms>,
    functions: Vec<Function>,
    /// A function is lowered once for each list of parameter types, since a pointer's type names its space.
    instances: FxHashMap<(FunctionId, ParamTypes), chiaro_ir::FunctionId>,
    /// Functions that have no body yet.
    queue: Vec<(chiaro_ir::FunctionId, Job)>,
    needs_start_up: Option<bool>,
    /// The function that each entry calls first, and those that it calls to give statics their values.
    start_up: Option<chiaro_ir::FunctionId>,
    initialisers: Vec<(GlobalId, chiaro_ir::FunctionId)>,
    /// The SPIR-V capabilities and extensions that called functions ask for.
    capabilities: Vec<u32>,
    extensions: Vec<String>,
    /// For each `vk::ext_type`, its index among the foreign types and where it is first named.
    defined_types: BTreeMap<i64, (u32, Span)>,
}

#[derive(Clone, Copy)]
enum Job {
    Function(FunctionId),
    Initialiser(GlobalId),
}

/// Lowers into one function.
struct Lowerer<'l, 'u, 'b> {
    unit: &'l mut Unit<'u>,
    hir: &'l Hir,
    shared: &'l mut Lowered,
    b: &'l mut Builder<'b>,
    /// For each local from `first_local` on, its pointer, or its value if it never changes.
    locals: Vec<Value>,
    first_local: u32,
    /// How many of the locals are parameters.
    parameters: u32,
    this: Value,
    /// Where an aggregate result goes.
    result: Value,
    precise_result: bool,
    break_to: Option<Label>,
    continue_to: Option<Label>,
}

impl<'l, 'u, 'b> Lowerer<'l, 'u, 'b> {
    fn new(unit: &'l mut Unit<'u>, hir: &'l Hir, shared: &'l mut Lowered, b: &'l mut Builder<'b>) -> Self {
        let (this, result) = (Value::ABSENT, Value::ABSENT);
        Lowerer {
            unit,
            hir,
            shared,
            b,
            locals: Vec::new(),
            first_local: 0,
            parameters: 0,
            this,
            result,
            precise_result: false,
            break_to: None,
            continue_to: None,
        }
    }

    #[inline]
    fn ir_type(&mut self, ty: Ty) -> Type {
        self.unit.ir_type(&mut self.b.cx.types, ty)
    }

    #[inline]
    fn is_aggregate(&self, ty: Ty) -> bool {
        self.unit.types.is_aggregate(ty)
    }

    fn is_query(&self, ty: Ty) -> bool {
        self.unit.types.as_object(ty).is_some_and(|object| object.kind == ObjectKind::RayQuery)
    }

    fn temporary(&mut self, ty: Ty) -> Value {
        let ty = self.ir_type(ty);
        self.b.var(ty)
    }
}

/// The value of a constant expression, if it folds.
pub fn constant(unit: &mut Unit<'_>, hir: &Hir, shared: &mut Lowered, cx: &mut Context, expr: ExprId) -> Option<Value> {
    let mut scratch = Builder::new(cx, Function::default());
    Lowerer::new(unit, hir, shared, &mut scratch).folded(expr).ok()?
}

pub fn program(unit: &mut Unit<'_>, hir: &Hir, mut shared: Lowered, module: &mut Module) {
    let has_body: Vec<bool> = hir.functions.iter().map(|function| function.body.is_some()).collect();
    let program = Program {
        uniforms: &hir.uniforms,
        buffers: &hir.buffers,
        functions: &hir.decls,
        has_body: &has_body,
        defined_apart: &hir.defined_apart,
        subobjects: &hir.subobjects,
    };
    let uniforms = chiaro_hlsl_interface::declare_uniforms(unit, &mut module.cx, &program);
    chiaro_hlsl_interface::build(
        unit,
        module,
        &program,
        &uniforms,
        &mut function::Wrappers { hir, shared: &mut shared },
    );
    shared.uniforms = Some(uniforms);
    if !unit.diagnostics.has_errors() {
        function::lower_queue(unit, hir, &mut shared, &mut module.cx);
        // A library describes each payload that it declares, used or not.
        if unit.options.profile == Profile::Library {
            for payload in unit.types.structs_with("raypayload") {
                if !unit.types.has_objects(payload) {
                    unit.ir_type(&mut module.cx.types, payload);
                }
            }
        }
        let is_hull = unit.options.profile == Profile::Shader(Stage::Hull);
        if let Some(&entry) =
            shared.entered.iter().find(|&&it| hir.decl(it).head.annotations.attribute("patchconstantfunc").is_some())
            && is_hull
            && shared.entered.iter().any(|function| shared.called.contains(function))
        {
            let message = "a hull shader and its patch constant function cannot call each other";
            unit.diagnostics.push(Diagnostic::error(hir.decl(entry).head.span, message));
        }
        let verdict = shared.refuse_undefined_types(&module.cx);
        unit.diagnostics.report(verdict);
        module.functions = shared.functions;
        module.capabilities.extend(shared.capabilities);
        module.extensions.extend(shared.extensions);
        let verdict = chiaro_front::refuse_recursion(module);
        unit.diagnostics.report(verdict);
    }
}
