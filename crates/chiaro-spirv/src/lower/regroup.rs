//! Joins a run of stores that fills an array or a struct into one store, and the loads that feed it into one load.

use chiaro_ir::{Context, Effects, Flags, Function, Op, Space, Value};
use chiaro_opt::{Rewriter, remove_dead_code, root_of};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The most parts of an array that is stored whole.
const MOST_PARTS: u32 = 1024;

#[derive(Clone, Copy)]
enum Part {
    Missing,
    /// The value of this store.
    Stored(Value),
    /// An index into the finished groups.
    Group(usize),
}

/// The stores to the parts of one aggregate.
struct Group {
    pointer: Value,
    parts: Vec<Part>,
    missing: u32,
    /// The aggregate that every part was loaded from, if that is still unchanged.
    source: Option<Value>,
}

struct Finder<'a> {
    cx: &'a Context,
    func: &'a Function,
    /// The aggregates around the latest store that are being filled, outermost first.
    open: Vec<Group>,
    finished: Vec<Group>,
    /// The outermost group that each store finishes.
    ends: FxHashMap<Value, usize>,
    /// The latest instruction that may have changed memory, and the latest before the current run.
    last_write: Value,
    before_run: Value,
}

pub(super) fn regroup(cx: &mut Context, func: &mut Function) {
    let (start, open, finished) = (Value::inst(0), Vec::new(), Vec::new());
    let mut finder =
        Finder { cx, func, open, finished, ends: FxHashMap::default(), last_write: start, before_run: start };
    func.values().for_each(|value| finder.visit(value));
    let Finder { finished, ends, .. } = finder;
    if ends.is_empty() {
        return;
    }
    let (mut is_joined, mut is_inner) = (vec![false; func.insts.len()], vec![false; finished.len()]);
    for &part in finished.iter().flat_map(|group| &group.parts) {
        match part {
            Part::Stored(store) => is_joined[store.index()] = true,
            Part::Group(inner) => is_inner[inner] = true,
            Part::Missing => {}
        }
    }
    let mut r = Rewriter::verbatim(cx, func, false);
    while let Some(value) = r.advance() {
        if !is_joined[value.index()] {
            r.copy(value);
        } else if let Some(&group) = ends.get(&value).filter(|&&group| !is_inner[group]) {
            let whole = build(&mut r, &finished, &finished[group]);
            r.b.store(r.get(finished[group].pointer), whole);
        }
    }
    *func = r.finish();
    remove_dead_code(func);
}

fn build(r: &mut Rewriter<'_>, groups: &[Group], group: &Group) -> Value {
    if let Some(source) = group.source {
        return r.b.load(r.get(source));
    }
    let value = |&part: &Part| match part {
        Part::Stored(store) => r.get(r.old.args(store)[1]),
        Part::Group(inner) => build(r, groups, &groups[inner]),
        Part::Missing => Value::ABSENT,
    };
    let parts: Vec<Value> = group.parts.iter().map(value).collect();
    r.b.op(Op::Construct, r.old_type(group.pointer).pointee(), &parts)
}

impl Finder<'_> {
    fn visit(&mut self, value: Value) {
        let (inst, args) = (self.func.inst(value), self.func.args(value));
        let effects = self.cx.effects(self.func, inst.op, args);
        match inst.op {
            Op::Store if !inst.flags.contains(Flags::COHERENT) => self.store(value, args[0]),
            Op::Var | Op::Nop => return,
            Op::Load if !effects.is_empty() => {
                if self.open.first().is_some_and(|group| self.may_overlap(group.pointer, args[0])) {
                    self.open.clear();
                }
                return;
            }
            _ if effects.intersects(Effects::READS | Effects::WRITES | Effects::UNIQUE | Effects::TERMINATOR) => {
                self.open.clear()
            }
            _ => return,
        }
        self.last_write = value;
    }

    fn may_overlap(&self, first: Value, second: Value) -> bool {
        let is_device =
            |pointer| matches!(self.cx.type_of(self.func, pointer).space(), Some(Space::Storage | Space::Physical));
        is_device(first) && is_device(second) || root_of(self.func, first) == root_of(self.func, second)
    }

    /// The aggregate that a pointer is a known part of, and which part.
    fn whole_of(&self, pointer: Value) -> Option<(Value, usize)> {
        let &[whole, index] = self.func.args_of(Op::Access, pointer)? else { return None };
        let (ty, index) = (self.cx.type_of(self.func, whole), self.cx.constants.bits(index)?);
        // A device that can only store narrow types cannot make composites of them.
        if self.cx.type_of(self.func, pointer).pointee().element().is_some_and(|it| matches!(it.bits(), 8 | 16)) {
            return None;
        }
        let count = self.cx.types.part_count(ty.pointee()).filter(|_| !ty.pointee().is_numeric())?;
        (count <= MOST_PARTS && index < count.into() && ty.space() != Some(Space::Physical))
            .then_some((whole, index as usize))
    }

    fn store(&mut self, store: Value, pointer: Value) {
        let mut path: SmallVec<[(Value, usize); 4]> =
            std::iter::successors(self.whole_of(pointer), |step| self.whole_of(step.0)).collect();
        path.reverse();
        let goes_on = |(group, step): (&Group, &(Value, usize))| {
            group.pointer == step.0 && matches!(group.parts[step.1], Part::Missing)
        };
        let kept = self.open.iter().zip(&path).take_while(|&pair| goes_on(pair)).count();
        if kept == 0 {
            self.before_run = self.last_write;
        }
        self.open.truncate(kept);
        for &(pointer, _) in &path[kept..] {
            let count = self.cx.types.part_count(self.cx.type_of(self.func, pointer).pointee()).unwrap_or(0);
            self.open.push(Group { pointer, parts: vec![Part::Missing; count as usize], missing: count, source: None });
        }
        let mut part = Part::Stored(store);
        while let (Some(mut group), Some((_, index))) = (self.open.pop(), path.pop()) {
            group.parts[index] = part;
            group.missing -= 1;
            if group.missing > 0 {
                return self.open.push(group);
            }
            group.source = self.source_of(&group);
            part = Part::Group(self.finished.len());
            self.ends.insert(store, self.finished.len());
            self.finished.push(group);
        }
    }

    fn source_of(&self, group: &Group) -> Option<Value> {
        let pointee = |pointer| self.cx.type_of(self.func, pointer).pointee();
        let origin = |part: Part| match part {
            Part::Stored(store) => {
                let load = self.func.args(store)[1];
                let args = self.func.args_of(Op::Load, load).filter(|_| self.func.inst(load).flags.is_empty())?;
                let is_fresh = load > self.before_run && !self.may_overlap(args[0], group.pointer);
                (is_fresh || self.cx.effects(self.func, Op::Load, args).is_empty()).then_some(args[0])
            }
            Part::Group(inner) => self.finished[inner].source,
            Part::Missing => None,
        };
        let (whole, _) = self.whole_of(origin(group.parts[0])?)?;
        let mut places = group.parts.iter().enumerate();
        let is_copy =
            places.all(|(index, &part)| origin(part).and_then(|it| self.whole_of(it)) == Some((whole, index)));
        (is_copy && pointee(whole) == pointee(group.pointer)).then_some(whole)
    }
}
