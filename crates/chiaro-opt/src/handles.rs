//! Makes every handle come straight from its declaration.
//!
//! Where handles pass through selects, results, loop parameters or local arrays, all that can meet must come from one
//! global or one heap. Their indices then take that path in their place.

use chiaro_ir::{Builder, Context, Flags, Function, Op, Scalar, Space, Type, TypeKind, Value};
use chiaro_source::{Diagnostic, Loc, Result};
use rustc_hash::FxHashMap;

use crate::branches::flatten_branches;
use crate::pipeline::Job;
use crate::{Rewriter, Tree, Values, remove_dead_code, root_of};

/// Where the handles that can meet come from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    Global(Value),
    Heap(Flags),
    /// One parameter, port or other instruction.
    Only(Value),
}

#[derive(Clone, Copy, Default)]
struct Group {
    origin: Option<Origin>,
    non_uniform: bool,
}

struct Groups {
    /// A union-find forest over the instructions that carry handles.
    leader: FxHashMap<Value, Value>,
    groups: FxHashMap<Value, Group>,
}

fn is_handle(cx: &Context, ty: Type) -> bool {
    !ty.is_numeric() && cx.types.as_handle(ty).is_some()
}

pub(crate) fn legalise_handles(cx: &mut Context, func: &mut Function, job: &mut Job<'_>) -> Result<()> {
    if func.values().any(|value| is_carrier(cx, func, value)) {
        // Shaders rely on folding to leave one resource, at every level.
        remove_dead_code(func);
        flatten_branches(cx, func, true);
        remove_dead_code(func);
        let carriers: Vec<Value> = func.values().filter(|&value| is_carrier(cx, func, value)).collect();
        let groups = match Groups::find(cx, func, &carriers) {
            Err(_) if job.options.mixed_handles => return Ok(()),
            groups => groups?,
        };
        let mut r = Rewriter::new(cx, func, job.inexact);
        while let Some(value) = r.advance() {
            groups.instruction(&mut r, value);
        }
        *func = r.finish();
        remove_dead_code(func);
    }
    if job.options.mixed_handles { Ok(()) } else { check_sources(cx, func) }
}

/// Whether an instruction passes on a handle that it did not make, or is a variable that holds some.
fn is_carrier(cx: &Context, func: &Function, value: Value) -> bool {
    let inst = func.inst(value);
    match inst.op {
        Op::Select | Op::Result => is_handle(cx, inst.ty),
        Op::Param => value.index() >= func.params.len() && is_handle(cx, inst.ty),
        Op::Var => is_handle(cx, cx.types.innermost(inst.ty.pointee())),
        _ => false,
    }
}

fn not_unique(at: Loc) -> Box<Diagnostic> {
    Diagnostic::error(at, "this resource is not known to come from one global resource or array of resources")
}

fn check_sources(cx: &Context, func: &Function) -> Result<()> {
    for (value, inst) in
        func.values().zip(&func.insts).filter(|(_, inst)| inst.op.signature() == chiaro_ir::Signature::Special)
    {
        let args = func.args(value);
        let is_unset = |&arg: &Value| arg.is_constant() && is_handle(cx, cx.constants.ty(arg));
        if !matches!(inst.op, Op::Store | Op::Return | Op::Call) && args.iter().any(is_unset) {
            return Err(Diagnostic::error(func.loc_of(value), "this resource is used before it is given a value"));
        }
        if inst.op == Op::Load && is_handle(cx, inst.ty) {
            let space = cx.type_of(func, args[0]).space();
            let decorations = root_of(func, args[0]).as_global().map_or(&[][..], |id| &cx.global(id).decorations);
            // OpenGL's structs of uniforms hold real handles.
            let is_foreign = decorations.iter().any(|it| it.number == chiaro_ir::module::STORAGE_CLASS);
            if !matches!(space, Some(Space::Handle | Space::Function)) && !is_foreign {
                return Err(not_unique(func.loc_of(value)));
            }
        }
    }
    Ok(())
}

impl Groups {
    fn find(cx: &Context, func: &Function, carriers: &[Value]) -> Result<Groups> {
        let tree = Tree::new(func);
        let mut this = Groups { leader: carriers.iter().map(|&it| (it, it)).collect(), groups: FxHashMap::default() };
        let mut flows: Vec<(Value, Value, Loc)> = Vec::new();
        for (value, inst) in func.values().zip(&func.insts) {
            let (args, at) = (func.args(value), func.loc_of(value));
            match inst.op {
                Op::Store => flows.push((root_of(func, args[0]), args[1], at)),
                Op::Select => flows.extend(args[1..].iter().map(|&arg| (value, arg, at))),
                Op::Param | Op::Result if this.leader.contains_key(&value) => {
                    let at = tree.parent(value).map_or(at, |head| func.loc_of(head));
                    flows.extend(tree.incoming(func, value).map(|incoming| (value, incoming, at)));
                }
                // A variable that a callee sees has to hold real handles.
                Op::Call | Op::Foreign => {
                    let pointers = args.iter().filter(|&&arg| cx.type_of(func, arg).is_pointer());
                    for &pointer in pointers {
                        this.leader.remove(&root_of(func, pointer));
                    }
                }
                _ => {}
            }
        }
        flows.retain(|&(carrier, source, _)| this.leader.contains_key(&carrier) && !source.is_constant());
        for &(carrier, source, _) in &flows {
            let source = func.args_of(Op::Load, source).map_or(source, |args| root_of(func, args[0]));
            if this.leader.contains_key(&source) {
                let (first, second) = (this.leader_of(carrier), this.leader_of(source));
                this.leader.insert(first.max(second), first.min(second));
            }
        }
        for &carrier in carriers.iter().filter(|carrier| this.leader.contains_key(carrier)).collect::<Vec<_>>() {
            let leader = this.leader_of(carrier);
            this.leader.insert(carrier, leader);
        }
        for &(carrier, source, at) in &flows {
            let root = func.args_of(Op::Load, source).map_or(source, |args| root_of(func, args[0]));
            let origin = match func.definition(source) {
                _ if this.leader.contains_key(&root) => continue,
                Some(inst) if inst.op == Op::HeapHandle => Origin::Heap(inst.flags),
                Some(_)
                    if root.as_global().is_some_and(|id| {
                        cx.types.as_struct(cx.types.innermost(cx.global(id).ty.pointee())).is_none()
                    }) =>
                {
                    Origin::Global(root)
                }
                _ if !source.is_inst() || source < this.leader[&carrier] && tree.parent(source).is_none() => {
                    Origin::Only(source)
                }
                _ => return Err(not_unique(at)),
            };
            let group = this.groups.entry(this.leader[&carrier]).or_default();
            if *group.origin.get_or_insert(origin) != origin {
                return Err(not_unique(at));
            }
            group.non_uniform |= indices(func, source).iter().any(|&index| is_non_uniform(func, index, 8));
        }
        Ok(this)
    }

    fn leader_of(&mut self, mut carrier: Value) -> Value {
        while self.leader[&carrier] != carrier {
            let above = self.leader[&self.leader[&carrier]];
            self.leader.insert(carrier, above);
            carrier = above;
        }
        carrier
    }

    fn group(&self, carrier: Value) -> Option<Group> {
        self.leader.get(&carrier).map(|leader| self.groups.get(leader).copied().unwrap_or_default())
    }

    fn instruction(&self, r: &mut Rewriter<'_>, value: Value) {
        let func = r.old;
        let (inst, args) = (func.inst(value), func.args(value));
        let pointee_group = || self.group(root_of(func, args[0]));
        let new = match inst.op {
            Op::Loop => {
                let initial = self.carried(r, value, func.loop_params(value));
                let params = r.begin_loop(value, &initial);
                return self.receive(r, func.loop_params(value), &params);
            }
            Op::Continue | Op::Exit => {
                let head = Value::inst(inst.imm);
                let markers: Values =
                    if inst.op == Op::Exit { func.results(head).collect() } else { func.loop_params(head).collect() };
                let values = self.carried(r, value, markers.into_iter());
                return r.jump(value, &values);
            }
            Op::End => {
                let results = r.end();
                return self.receive(r, func.results(Value::inst(inst.imm)), &results);
            }
            Op::Select if let Some(group) = self.group(value) => {
                let [first, second] = [args[1], args[2]].map(|arg| group.index_of(r, arg));
                let index = r.b.select(r.get(args[0]), first, second);
                group.handle_at(r, index, inst.ty)
            }
            Op::Var if let Some(group) = self.group(value) => {
                let index_type = group.index_type(r.b.cx);
                let ty = with_innermost(r.b.cx, inst.ty.pointee(), index_type);
                r.b.var(ty)
            }
            Op::Access if pointee_group().is_some() => r.b.access(r.get(args[0]), r.get(args[1])),
            Op::Load if let Some(group) = pointee_group() => {
                let index = r.b.load(r.get(args[0]));
                if is_handle(r.b.cx, inst.ty) { group.handle_at(r, index, inst.ty) } else { index }
            }
            Op::Store if let Some(group) = pointee_group() => {
                let index =
                    if is_handle(r.b.cx, r.old_type(args[1])) { group.index_of(r, args[1]) } else { r.get(args[1]) };
                return r.b.store(r.get(args[0]), index);
            }
            _ => return r.copy(value),
        };
        r.set(value, new);
    }

    /// The operands of a jump or a loop, with indices for handles.
    fn carried(&self, r: &mut Rewriter<'_>, from: Value, markers: impl Iterator<Item = Value>) -> Values {
        let args = r.old.args(from);
        let carry = |(marker, &arg)| match self.group(marker) {
            Some(group) => group.index_of(r, arg),
            None => r.get(arg),
        };
        markers.zip(args).map(carry).collect()
    }

    fn receive(&self, r: &mut Rewriter<'_>, markers: impl Iterator<Item = Value>, values: &[Value]) {
        for (marker, &value) in markers.zip(values) {
            let new = self.group(marker).map_or(value, |group| group.handle_at(r, value, r.old.inst(marker).ty));
            r.set(marker, new);
        }
    }
}

impl Group {
    fn dimensions(self, cx: &Context) -> u32 {
        match self.origin {
            Some(Origin::Heap(_)) => 1,
            Some(Origin::Global(global)) => {
                let ty = global.as_global().map(|id| cx.global(id).ty.pointee());
                let element = |&ty: &Type| cx.types.is_aggregate(ty).then(|| cx.types.part(ty, 0));
                std::iter::successors(ty, element).count() as u32 - 1
            }
            _ => 0,
        }
    }

    /// One lane for each dimension. A handle that needs no index carries a zero, which is then dead.
    fn index_type(self, cx: &Context) -> Type {
        Type::lanes_of(Scalar::U32, self.dimensions(cx).max(1))
    }

    fn index_of(self, r: &mut Rewriter<'_>, handle: Value) -> Value {
        let (handle, ty) = (r.get(handle), self.index_type(r.b.cx));
        let b = &mut r.b;
        if self.dimensions(b.cx) == 0 || handle.is_constant() {
            return b.cx.zero(ty);
        }
        let lanes: Values = indices(&b.func, handle).into_iter().map(|index| plain_index(b, index)).collect();
        b.assemble(ty, &lanes)
    }

    fn handle_at(self, r: &mut Rewriter<'_>, index: Value, ty: Type) -> Value {
        let mut lanes = r.b.scalars(index);
        lanes.truncate(self.dimensions(r.b.cx) as usize);
        if self.non_uniform {
            lanes.iter_mut().for_each(|lane| *lane = r.b.apply(Op::NonUniform, &[*lane]));
        }
        match self.origin {
            None => r.b.cx.constants.undef(ty),
            Some(Origin::Only(source)) => r.get(source),
            Some(Origin::Heap(flags)) => {
                let outer = std::mem::replace(&mut r.b.flags, flags);
                let handle = r.b.op(Op::HeapHandle, ty, &lanes);
                r.b.flags = outer;
                handle
            }
            Some(Origin::Global(global)) => {
                let pointer = lanes.iter().fold(global, |base, &lane| r.b.access(base, lane));
                r.b.load(pointer)
            }
        }
    }
}

/// The indices that a handle is made from, outermost first.
fn indices(func: &Function, handle: Value) -> Values {
    let mut found: Values = func.args_of(Op::HeapHandle, handle).unwrap_or_default().into();
    let mut pointer = func.args_of(Op::Load, handle).map_or(Value::ABSENT, |args| args[0]);
    while let Some(&[base, index]) = func.args_of(Op::Access, pointer) {
        found.insert(0, index);
        pointer = base;
    }
    found
}

fn plain_index(b: &mut Builder<'_>, index: Value) -> Value {
    let index = b.func.args_of(Op::NonUniform, index).map_or(index, |args| args[0]);
    b.convert(index, Scalar::U32)
}

/// Whether an index is computed, in at most `depth` steps, from one that is marked as non-uniform.
fn is_non_uniform(func: &Function, index: Value, depth: u32) -> bool {
    func.definition(index).is_some_and(|inst| {
        let from_operand = || func.args(index).iter().any(|&arg| is_non_uniform(func, arg, depth - 1));
        inst.op == Op::NonUniform || depth > 0 && inst.op.is_lanewise() && from_operand()
    })
}

fn with_innermost(cx: &mut Context, ty: Type, innermost: Type) -> Type {
    let TypeKind::Array(element, length) = cx.types.kind(ty) else { return innermost };
    let element = with_innermost(cx, element, innermost);
    cx.types.intern(TypeKind::Array(element, length))
}
