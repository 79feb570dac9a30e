//! Reuses loaded and stored values, and removes stores that are overwritten before anything can read them.
//!
//! Nothing is searched when memory changes. Each variable has the time of its last write, each known value has the time
//! at which it became known, and a lookup compares the two.

use chiaro_ir::{Context, Effects, Flags, Function, Op, Space, Value};
use chiaro_source::Result;
use rustc_hash::FxHashMap;

use crate::last_stores::drop_last_stores;
use crate::pipeline::Job;
use crate::{Rewriter, root_of};

/// The name of all the memory that buffers and textures hold, any two of which may be the same.
const DEVICE: Value = Value::ABSENT;

/// When a variable was last touched.
#[derive(Clone, Copy, Default)]
struct Clocks {
    write: u32,
    /// A write to an element that is not known.
    blind_write: u32,
    read: u32,
}

#[derive(Clone, Copy)]
struct Known {
    value: Value,
    time: u32,
    /// The depth of the region that it holds in, and the time at which that region began.
    region: (usize, u32),
    /// The store that put it there.
    store: Option<Value>,
}

/// A place in the new function's memory.
#[derive(Clone, Copy)]
struct Target {
    /// A variable, or `DEVICE`.
    owner: Value,
    /// Whether it is one whole element, reached by constant indices: then no other such pointer overlaps it.
    is_exact: bool,
}

#[derive(Default)]
struct Memory {
    now: u32,
    known: FxHashMap<[Value; 4], Known>,
    clocks: FxHashMap<Value, Clocks>,
    /// The last time at which any variable may have been written, and the last for all but locals.
    all_written: u32,
    shared_written: u32,
    /// The last time at which control could leave, or something could read any variable.
    all_read: u32,
    regions: Vec<u32>,
}

pub(crate) fn reuse_memory(cx: &mut Context, func: &mut Function, job: &mut Job<'_>) -> Result<()> {
    let reads = |value: &Value| {
        let op = func.inst(*value).op;
        matches!(op, Op::Load | Op::TexelLoad) && !cx.effects(func, op, func.args(*value)).is_empty()
    };
    let stores_locally = |value| {
        let pointer = func.args_of(Op::Store, value).map(|args| cx.type_of(func, args[0]));
        pointer.is_some_and(|pointer| pointer.space() != Some(Space::Output))
    };
    let reads = func.values().filter(reads).take(2).count();
    if reads == 0 || reads == 1 && !func.values().any(stores_locally) {
        return Ok(());
    }
    let mut memory = Memory { regions: vec![0], ..Memory::default() };
    let mut r = Rewriter::new(cx, func, job.inexact);
    while let Some(value) = r.advance() {
        memory.now += 1;
        memory.instruction(&mut r, value);
    }
    *func = r.finish();
    drop_last_stores(func);
    Ok(())
}

impl Memory {
    fn instruction(&mut self, r: &mut Rewriter<'_>, value: Value) {
        let (inst, now) = (r.old.inst(value), self.now);
        let effects = r.b.cx.effects(r.old, inst.op, r.old.args(value));
        match inst.op {
            Op::Load | Op::TexelLoad if !effects.is_empty() => return self.load(r, value),
            Op::Store => return self.store(r, value),
            Op::If | Op::Switch | Op::Scope | Op::Loop | Op::Arm | Op::End => {
                if matches!(inst.op, Op::Arm | Op::End) {
                    self.regions.pop();
                }
                if inst.op != Op::End {
                    self.regions.push(now);
                }
                if inst.op == Op::Loop {
                    self.all_written = now;
                }
                self.all_read = now;
            }
            Op::Discard => {}
            Op::TexelStore | Op::Counter => self.write(Target { owner: DEVICE, is_exact: false }),
            _ if effects.intersects(Effects::READS | Effects::WRITES) => {
                self.all_read = now;
                // Shaders count on the lanes of a wave seeing each other's stores across a wave operation.
                if effects.intersects(Effects::WRITES | Effects::CONVERGENT) {
                    self.shared_written = now;
                    for pointer in r.args(value).into_iter().filter(|&arg| r.b.type_of(arg).is_pointer()) {
                        self.write(Target { owner: root_of(&r.b.func, pointer), is_exact: false });
                    }
                }
            }
            _ => {}
        }
        r.copy(value);
    }

    fn write(&mut self, target: Target) {
        let clocks = self.clocks.entry(target.owner).or_default();
        clocks.write = self.now;
        if !target.is_exact {
            clocks.blind_write = self.now;
        }
    }

    /// What is known to be at a place now.
    fn lookup(&self, r: &Rewriter<'_>, key: &[Value; 4], target: Target) -> Option<Known> {
        let known = *self.known.get(key)?;
        let clocks = self.clocks.get(&target.owner).copied().unwrap_or_default();
        let written = if target.is_exact { clocks.blind_write } else { clocks.write };
        let shared_written = if r.b.func.args_of(Op::Var, target.owner).is_some() { 0 } else { self.shared_written };
        let is_fresh = known.time >= written.max(shared_written).max(self.all_written);
        (is_fresh && self.regions.get(known.region.0) == Some(&known.region.1)).then_some(known)
    }

    fn learn(&mut self, key: [Value; 4], value: Value, store: Option<Value>) {
        let depth = self.regions.len() - 1;
        self.known.insert(key, Known { value, time: self.now, region: (depth, self.regions[depth]), store });
    }

    fn load(&mut self, r: &mut Rewriter<'_>, load: Value) {
        let args = r.args(load);
        let target = match r.old.inst(load).op {
            _ if r.b.flags.contains(Flags::COHERENT) => None,
            Op::Load => target(r, args[0]),
            _ => Some(Target { owner: DEVICE, is_exact: false }),
        };
        let Some(target) = target else {
            self.all_read = self.now;
            return r.copy(load);
        };
        if let Some((whole, target, lane)) = lane_of_local(r, args[0])
            && let Some(known) = self.lookup(r, &key(&[whole]), target)
        {
            let part = r.b.extract(known.value, lane);
            return r.set(load, part);
        }
        let key = key(&args);
        match self.lookup(r, &key, target).filter(|known| r.b.type_of(known.value) == r.old.inst(load).ty) {
            Some(known) => r.set(load, known.value),
            None => {
                r.copy(load);
                self.clocks.entry(target.owner).or_default().read = self.now;
                self.learn(key, r.get(load), None);
            }
        }
    }

    fn store(&mut self, r: &mut Rewriter<'_>, store: Value) {
        let args = r.args(store);
        let Some(target) = target(r, args[0]).filter(|_| !r.b.flags.contains(Flags::COHERENT)) else {
            self.all_written = self.now;
            return r.copy(store);
        };
        if let Some((whole, target, lane)) = lane_of_local(r, args[0]) {
            // No other element changes, and this one is still known if it was.
            let key = key(&[whole]);
            match self.lookup(r, &key, target) {
                Some(known) => self.learn(key, r.b.insert(known.value, lane, args[1]), None),
                None => _ = self.known.remove(&key),
            }
            self.write(target);
            return r.copy(store);
        }
        let key = key(&args[..1]);
        // A store to a buffer can be out of range and dropped, so it says nothing of what a load will see.
        if target.owner == DEVICE {
            self.write(target);
            return r.copy(store);
        }
        if let Some(known) = self.lookup(r, &key, target) {
            if known.value == args[1] {
                return;
            }
            let read = self.clocks.get(&target.owner).map_or(0, |clocks| clocks.read).max(self.all_read);
            if let Some(overwritten) = known.store.filter(|_| known.time > read) {
                r.b.func.erase(overwritten);
            }
        }
        r.copy(store);
        self.write(target);
        self.learn(key, args[1], r.b.func.args_of(Op::Store, r.get(store)).map(|_| r.get(store)));
    }
}

fn key(args: &[Value]) -> [Value; 4] {
    std::array::from_fn(|position| args.get(position).copied().unwrap_or(Value::ABSENT))
}

/// The vector that a new pointer is to a fixed lane of, if that is one element of a local variable, and the lane.
fn lane_of_local(r: &Rewriter<'_>, pointer: Value) -> Option<(Value, Target, u32)> {
    let &[whole, index] = r.b.func.args_of(Op::Access, pointer)? else { return None };
    let ty = Some(r.b.type_of(whole)).filter(|ty| ty.space() == Some(Space::Function))?.pointee();
    let lane = r.b.cx.constants.bits(index).filter(|&lane| ty.is_vector() && lane < ty.lanes().into())?;
    target(r, whole).filter(|target| target.is_exact).map(|target| (whole, target, lane as u32))
}

/// Where a new pointer points, unless it could be anywhere.
fn target(r: &Rewriter<'_>, pointer: Value) -> Option<Target> {
    let (cx, func) = (&*r.b.cx, &r.b.func);
    let ty = r.b.type_of(pointer);
    if matches!(ty.space()?, Space::Storage | Space::Physical | Space::NodeRecord) {
        return Some(Target { owner: DEVICE, is_exact: false });
    }
    let (mut owner, mut is_exact) = (pointer, !cx.types.is_aggregate(ty.pointee()));
    while let Some(&[base, index]) = func.args_of(Op::Access, owner) {
        let is_canonical = cx.constants.bits(index).is_some() && cx.constants.ty(index) == chiaro_ir::Type::U32;
        is_exact &= is_canonical && !r.b.type_of(base).pointee().is_numeric();
        owner = base;
    }
    // A decoration can give a variable any meaning.
    let is_plain = owner.as_global().is_some_and(|id| cx.global(id).decorations.is_empty());
    (is_plain || func.args_of(Op::Var, owner).is_some()).then_some(Target { owner, is_exact })
}
