//! The verifier. A module that passes has these properties:
//!
//! - No type holds itself, other than through an address, and none nests more than [`MAX_TYPE_DEPTH`] deep.
//! - Each constant's parts, each global's initialiser and each entry's function and interface have the right types.
//! - Calls match their callees and form no cycle. Exactly the imports have no body.
//! - Each body follows the grammar in [`function`](crate::function), with its markers linked. Every region ends in
//!   its only terminator, and a switch has distinct constant cases and the default last.
//! - An operand is a constant, a global, or an earlier value of the same or an enclosing region. It is absent only
//!   where [`Op`]'s table allows.
//! - `exit` and `continue` name an enclosing construct, and carry the types of its results or parameters.
//! - Immediates are in range. Operands and results have the types that the table gives: exactly for structure,
//!   memory, composites and arithmetic, and by kind (a texture, an integer, a pointer) for the other operations.
//! - Nothing stores to read-only memory.

mod types;

use chiaro_source::{Diagnostic, Result};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    Constant, Context, Function, Global, GlobalKind, Inst, Length, Linkage, Module, Op, Type, TypeKind, Value,
};

pub const MAX_TYPE_DEPTH: u32 = 512;

/// What is wrong, to follow the name of the thing that it is wrong with.
type Check<T = ()> = std::result::Result<T, &'static str>;

fn ensure(holds: bool, fault: &'static str) -> Check {
    if holds { Ok(()) } else { Err(fault) }
}

pub fn verify(module: &Module) -> Result<()> {
    let cx = &module.cx;
    let mut depths = FxHashMap::default();
    for ty in cx.types.interned() {
        let loc = cx.types.as_struct(ty).and_then(|it| it.members.first()).map(|member| member.loc);
        depth_of(cx, ty, 0, &mut depths).map_err(|fault| Diagnostic::error(loc.unwrap_or_default(), fault))?;
    }
    for value in cx.constants.all() {
        constant(cx, value).map_err(|fault| Diagnostic::error(chiaro_source::Span::default(), fault))?;
    }
    for (index, it) in cx.globals.iter().enumerate() {
        global(cx, it, index).map_err(|fault| Diagnostic::error(it.loc, format!("global `{}` {fault}", it.name)))?;
    }
    for entry in &module.entries {
        let patch = entry.tessellation.as_ref().and_then(|it| it.patch_function);
        let is_plain = |it: &Function| it.params.is_empty() && it.result == Type::VOID && !it.insts.is_empty();
        let mut functions = patch.into_iter().chain([entry.function]);
        if !functions.all(|id| module.functions.get(id.0 as usize).is_some_and(is_plain)) {
            let message = format!("entry `{}` needs a function with no parameters and no result", entry.name);
            return Err(Diagnostic::error(entry.loc, message));
        }
        if entry.interface.iter().chain(&entry.mentioned).any(|id| id.0 as usize >= cx.globals.len()) {
            return Err(Diagnostic::error(entry.loc, format!("entry `{}` lists a missing global", entry.name)));
        }
    }
    module.functions.iter().try_for_each(|function| verify_function(module, function))?;
    refuse_recursion(module)
}

fn depth_of(cx: &Context, ty: Type, outer: u32, known: &mut FxHashMap<Type, u32>) -> Check<u32> {
    let fault = "a type holds itself or nests too deeply";
    ensure(outer < MAX_TYPE_DEPTH, fault)?;
    if let Some(&depth) = known.get(&ty) {
        return Ok(depth);
    }
    let parts = match cx.types.kind(ty) {
        TypeKind::Array(_, Length::Specialised(id)) if id.0 as usize >= cx.globals.len() => {
            return Err("an array's length is a missing global");
        }
        TypeKind::Array(..) => 1,
        TypeKind::Struct(_) => cx.types.part_count(ty).unwrap_or(0),
        _ if let Some(handle) = cx.types.as_handle(ty).filter(|handle| handle.shape == crate::Shape::Block) => {
            return ensure(cx.types.as_struct(handle.element).is_some(), "a block must hold a struct").map(|()| 0);
        }
        _ => return Ok(0),
    };
    let deeper = |depth: u32, index| Ok(depth.max(1 + depth_of(cx, cx.types.part(ty, index), outer + 1, known)?));
    let depth = (0..parts).try_fold(0, deeper)?;
    known.insert(ty, depth);
    ensure(depth < MAX_TYPE_DEPTH, fault).map(|()| depth)
}

fn constant(cx: &Context, value: Value) -> Check {
    let ty = cx.constants.ty(value);
    let Some(Constant::Composite(parts)) = cx.constants.get(value) else { return Ok(()) };
    let fits = |(&part, at): (&Value, u32)| part.is_constant() && cx.constants.ty(part) == cx.types.part(ty, at);
    let is_whole = cx.types.part_count(ty) == Some(parts.len() as u32) && parts.iter().zip(0..).all(fits);
    ensure(is_whole, "a constant's parts do not match its type")
}

fn global(cx: &Context, global: &Global, index: usize) -> Check {
    let is_constant_of = |value: Value, ty| value.is_constant() && cx.constants.ty(value) == ty;
    let pointee = global.ty.pointee();
    let holds_handle = cx.types.as_handle(cx.types.innermost(pointee)).is_some();
    let is_declaration = global.ty.space() == Some(crate::Space::Handle);
    match &global.kind {
        GlobalKind::SpecConstant { default, .. } => {
            ensure(is_constant_of(*default, global.ty), "has the wrong default")
        }
        GlobalKind::SpecExpression { op, args, imm } => {
            let is_earlier = |arg: &Value| !arg.is_inst() && (arg.as_global().is_none() || arg.index() < index);
            ensure(args.iter().all(is_earlier), "uses a global that is not above it")?;
            ensure(
                *op == Op::Foreign || (Op::Construct..=Op::DoubleWord).contains(op),
                "is not a computation on numbers",
            )?;
            types::check(cx, &Function::default(), *op, global.ty, args, *imm)
        }
        GlobalKind::NodePort(_) => ensure(cx.types.as_handle(global.ty).is_some(), "is not a handle"),
        _ if !global.ty.is_pointer() => Err("is not a pointer"),
        _ if global.ty.space() == Some(crate::Space::Function) => Err("is in the space of local variables"),
        _ if matches!(global.ty.space(), Some(crate::Space::Texel | crate::Space::NodeRecord)) => {
            Err("is in a space that has no variables")
        }
        GlobalKind::Variable(Some(initial)) => {
            ensure(is_constant_of(*initial, pointee), "has an initialiser that is not a constant of its type")
        }
        GlobalKind::Resource(_) => ensure(holds_handle && is_declaration, "holds no handle, or is in the wrong space"),
        _ if holds_handle && is_declaration => Err("holds a handle, and is not a resource"),
        GlobalKind::Varying(_) | GlobalKind::Varyings(_) if holds_handle => Err("holds a handle"),
        GlobalKind::Varying(_) | GlobalKind::Varyings(_) => ensure(
            matches!(global.ty.space(), Some(crate::Space::Input | crate::Space::Output)),
            "is not an input or an output",
        ),
        GlobalKind::Variable(None) => Ok(()),
    }
}

/// Strikes off functions that nothing left calls. Those that remain are in or below a cycle.
fn refuse_recursion(module: &Module) -> Result<()> {
    let callees = |caller: usize| {
        module.functions[caller].insts.iter().filter(|inst| inst.op == Op::Call).map(|inst| inst.imm as usize)
    };
    let mut callers = vec![0_u32; module.functions.len()];
    (0..module.functions.len()).flat_map(callees).for_each(|callee| callers[callee] += 1);
    let mut free: Vec<usize> = (0..callers.len()).filter(|&index| callers[index] == 0).collect();
    while let Some(caller) = free.pop() {
        for callee in callees(caller) {
            callers[callee] -= 1;
            free.extend((callers[callee] == 0).then_some(callee));
        }
    }
    match module.functions.iter().zip(callers).find(|(_, callers)| *callers > 0) {
        Some((it, _)) => Err(Diagnostic::error(it.loc, format!("`{}` is reached by recursion", it.name))),
        None => Ok(()),
    }
}

/// Checks one function, which need not be among the module's.
pub fn verify_function(module: &Module, function: &Function) -> Result<()> {
    let whole = |fault| Diagnostic::error(function.loc, format!("function `{}` {fault}", function.name));
    let is_import = matches!(function.linkage, Linkage::Import(_));
    ensure(is_import == function.insts.is_empty(), "must have a body unless it is an import").map_err(whole)?;
    let mut body = Body {
        module,
        function,
        open: Vec::new(),
        in_scope: vec![false; function.insts.len()],
        defined: Vec::new(),
        awaited: function.params.iter().map(|param| (Op::Param, param.ty)).collect(),
        position: 0,
        is_ended: false,
    };
    for value in function.values() {
        body.instruction(value).map_err(|fault| {
            let (name, index) = (function.inst(value).op.name(), value.index());
            let message = format!("`{name}` {fault} (instruction {index} of `{}`)", function.name);
            Diagnostic::error(function.loc_of(value), message)
        })?;
    }
    ensure(is_import || body.is_ended && body.open.is_empty(), "does not end with a terminator").map_err(whole)
}

struct Open {
    head: Value,
    arm: Value,
    /// How many values were in scope at the head.
    outer_values: usize,
}

struct Body<'a> {
    module: &'a Module,
    function: &'a Function,
    open: Vec<Open>,
    in_scope: Vec<bool>,
    defined: Vec<Value>,
    /// The `param`s or `result`s that stand here, of which `position` have been seen.
    awaited: Vec<(Op, Type)>,
    position: usize,
    /// Whether the region has had its terminator.
    is_ended: bool,
}

impl Body<'_> {
    fn instruction(&mut self, value: Value) -> Check {
        let (cx, function) = (&self.module.cx, self.function);
        let (Inst { op, ty, imm, .. }, args) = (*function.inst(value), function.args(value));
        if let Some(&awaited) = self.awaited.get(self.position) {
            ensure((op, ty) == awaited && imm as usize == self.position, "is not the parameter or result due here")?;
            self.position += 1;
        } else {
            ensure(!matches!(op, Op::Param | Op::Result), "is out of place")?;
        }
        for &arg in args {
            ensure(
                !arg.is_inst() || self.in_scope.get(arg.index()) == Some(&true),
                "uses a value that is not in scope",
            )?;
            ensure(arg.as_global().is_none() || arg.index() < cx.globals.len(), "uses a missing global")?;
        }
        let follows_head = value.index() > 0 && function.insts[value.index() - 1].op.is_construct();
        ensure(!follows_head || op == Op::Arm, "stands where a construct's first arm should")?;
        match op {
            Op::Nop => return Ok(()),
            Op::Arm | Op::End => self.marker(value, follows_head)?,
            _ => {
                ensure(!self.is_ended, "follows a terminator")?;
                types::check(cx, function, op, ty, args, imm)?;
                self.control(value)?;
                self.is_ended = op.is_terminator();
            }
        }
        if ty != Type::VOID {
            self.in_scope[value.index()] = true;
            self.defined.push(value);
        }
        Ok(())
    }

    fn type_of(&self, value: Value) -> Type {
        self.module.cx.type_of(self.function, value)
    }

    fn control(&mut self, value: Value) -> Check {
        let (function, inst) = (self.function, self.function.inst(value));
        let given = function.args(value).iter().map(|&arg| self.type_of(arg));
        let target = Value::inst(inst.imm);
        let is_open = || self.open.binary_search_by_key(&target, |open| open.head).is_ok();
        let matches = match inst.op {
            Op::Exit | Op::Continue if !is_open() => return Err("names no enclosing construct"),
            Op::Exit => given.eq(function.results(target).map(|result| self.type_of(result))),
            Op::Continue if function.inst(target).op != Op::Loop => return Err("names a construct that is no loop"),
            Op::Continue => given.eq(function.args(target).iter().map(|&initial| self.type_of(initial))),
            Op::Return => given.eq(Some(function.result).filter(|&ty| ty != Type::VOID)),
            Op::Call => {
                let callee = self.module.functions.get(inst.imm as usize).ok_or("names a missing function")?;
                // An argument may point into any space, which inlining settles.
                let is_read_only = |ty: Type| ty.space().is_some_and(crate::Space::is_read_only);
                let mut pairs = given.clone().zip(&callee.params);
                ensure(
                    pairs.all(|(arg, param)| is_read_only(param.ty) || !is_read_only(arg)),
                    "passes read-only memory where it could be written",
                )?;
                let shape = |ty: Type| (ty.is_pointer(), ty.pointee());
                inst.ty == callee.result && given.map(shape).eq(callee.params.iter().map(|param| shape(param.ty)))
            }
            op if op.is_construct() => {
                let end = function.definition(target).filter(|end| end.op == Op::End);
                ensure(end.is_some_and(|end| end.imm as usize == value.index()), "is not linked to its end")?;
                self.open.push(Open { head: value, arm: Value::ABSENT, outer_values: self.defined.len() });
                true
            }
            _ => true,
        };
        ensure(matches, "has values that do not match its target")
    }

    /// An `arm` or an `end`.
    fn marker(&mut self, value: Value, is_first: bool) -> Check {
        let function = self.function;
        let open = self.open.last_mut().ok_or("is outside every construct")?;
        let (head, previous) = (open.head, std::mem::replace(&mut open.arm, value));
        if !is_first {
            ensure(self.is_ended, "follows a region with no terminator")?;
            ensure(function.inst(previous).imm as usize == value.index(), "is not linked from the arm before")?;
        }
        self.defined.drain(open.outer_values..).for_each(|gone| self.in_scope[gone.index()] = false);
        (self.is_ended, self.position) = (false, 0);
        self.awaited = match (function.inst(value).op, function.inst(head).op) {
            (Op::End, _) => {
                ensure(!is_first && function.end_of(head) == value, "closes the wrong construct")?;
                self.open.pop();
                self.arms(head)?;
                function.results(head).map(|result| (Op::Result, self.type_of(result))).collect()
            }
            (_, Op::Loop) => function.args(head).iter().map(|&initial| (Op::Param, self.type_of(initial))).collect(),
            _ => Vec::new(),
        };
        Ok(())
    }

    fn arms(&self, head: Value) -> Check {
        let function = self.function;
        let arms: Vec<&[Value]> = function.arms(head).map(|arm| function.args(arm)).collect();
        let is_number = |&value: &Value| self.module.cx.constants.bits(value).is_some();
        match (function.inst(head).op, &arms[..]) {
            (Op::If, [[], []]) | (Op::Scope | Op::Loop, [[]]) => Ok(()),
            (Op::Loop, [[limit]]) => ensure(is_number(limit), "closes a loop whose limit is not a constant"),
            (Op::Switch, [cased @ .., []]) => {
                let (selector, mut seen) = (self.type_of(function.args(head)[0]), FxHashSet::default());
                let mut is_case =
                    |case: &Value| is_number(case) && self.type_of(*case) == selector && seen.insert(*case);
                let holds = cased.iter().all(|cases| !cases.is_empty() && cases.iter().all(&mut is_case));
                ensure(holds, "closes a switch whose cases are not distinct constants of the selector's type")
            }
            _ => Err("closes a construct with the wrong arms"),
        }
    }
}
