//! Rewrites a module for devices that have no 64-bit integers.
//!
//! Each becomes two words, low first, and a vector of them a matrix with such a row for each lane.

mod arithmetic;

use chiaro_ir::layout::Rules;
use chiaro_ir::*;
use chiaro_source::{Diagnostic, Loc, Result};
use rustc_hash::FxHashMap;

const PAIR: Type = Type::vector(Scalar::U32, 2);

fn is_wide(ty: Type) -> bool {
    matches!(ty.element(), Some(Scalar::I64 | Scalar::U64))
}

fn refusal(at: Loc, what: &str) -> Box<Diagnostic> {
    Diagnostic::error(at, format!("{what} cannot be lowered to 32-bit integers"))
}

pub fn lower(module: &mut Module) -> Result<()> {
    let (cx, mut narrowed) = (&mut module.cx, Narrowed::default());
    for index in 0..cx.globals.len() {
        let Global { ty, kind, loc, .. } = cx.globals[index].clone();
        let is_tight = matches!(&kind, GlobalKind::Resource(it) if it.layout == Some(Rules::Scalar));
        let is_shared = matches!(kind, GlobalKind::Resource(_) | GlobalKind::Varying(_));
        if !ty.is_pointer() && is_wide(ty) || is_shared && !keeps_layout(cx, ty.pointee(), is_tight, 0) {
            return Err(refusal(loc, "the type of this variable"));
        }
        cx.globals[index].ty = narrowed.ty(cx, ty);
        if let GlobalKind::Variable(Some(first)) = kind {
            cx.globals[index].kind = GlobalKind::Variable(Some(narrowed.constant(cx, first)));
        }
    }
    for function in &mut module.functions {
        let mut declaration = function.without_body();
        declaration.result = narrowed.ty(cx, function.result);
        declaration.params.iter_mut().for_each(|param| param.ty = narrowed.ty(cx, param.ty));
        *function = match function.insts.is_empty() {
            true => declaration,
            false => narrowed.function(Builder::new(cx, declaration), function)?,
        };
    }
    Ok(())
}

/// Whether two words lie in a buffer where the integer did. A block's own members have explicit offsets.
fn keeps_layout(cx: &Context, ty: Type, is_tight: bool, structs: u32) -> bool {
    let ty = cx.types.innermost(ty);
    match (cx.types.as_handle(ty), cx.types.as_struct(ty)) {
        (Some(handle), _) if handle.shape == Shape::Block => keeps_layout(cx, handle.element, is_tight, 0),
        (Some(handle), _) => !is_wide(handle.element),
        (_, Some(definition)) => definition.members.iter().all(|it| keeps_layout(cx, it.ty, is_tight, structs + 1)),
        _ => !is_wide(ty) || ty.is_scalar() && (!is_tight || structs < 2),
    }
}

/// The replacement of each type that has been asked for.
#[derive(Default)]
struct Narrowed(FxHashMap<Type, Type>);

impl Narrowed {
    fn ty(&mut self, cx: &mut Context, ty: Type) -> Type {
        if let Some(&known) = self.0.get(&ty) {
            return known;
        }
        let narrowed = match cx.types.kind(ty) {
            TypeKind::Scalar(_) if is_wide(ty) => PAIR,
            TypeKind::Vector(_, lanes @ ..=4) if is_wide(ty) => Type::matrix(Scalar::U32, lanes, 2),
            TypeKind::Pointer(pointee, space) => self.ty(cx, pointee).pointer(space),
            TypeKind::Array(element, length) => {
                let element = self.ty(cx, element);
                cx.types.intern(TypeKind::Array(element, length))
            }
            TypeKind::Handle(handle) => {
                let element = self.ty(cx, handle.element);
                cx.types.handle(HandleType { element, ..handle })
            }
            TypeKind::Struct(_) => {
                let mut definition = cx.types.as_struct(ty).cloned().unwrap_or_default();
                definition.members.iter_mut().for_each(|member| member.ty = self.ty(cx, member.ty));
                if cx.types.as_struct(ty) == Some(&definition) { ty } else { cx.types.new_struct(definition) }
            }
            _ => ty,
        };
        self.0.insert(ty, narrowed);
        narrowed
    }

    /// Any other value gives itself.
    fn constant(&mut self, cx: &mut Context, value: Value) -> Value {
        let Some(constant) = cx.constants.get(value) else { return value };
        let old = cx.constants.ty(value);
        let parts = match constant {
            Constant::Scalar(bits) if is_wide(old) => vec![cx.u32(bits as u32), cx.u32((bits >> 32) as u32)],
            Constant::Scalar(_) => return value,
            Constant::Composite(parts) => parts.to_vec(),
            Constant::Zero | Constant::Undef => {
                let ty = self.ty(cx, old);
                return cx.zero(ty);
            }
        };
        let (ty, parts): (_, Vec<_>) =
            (self.ty(cx, old), parts.into_iter().map(|part| self.constant(cx, part)).collect());
        cx.constants.composite(ty, &parts)
    }

    fn function(&mut self, mut b: Builder<'_>, old: &Function) -> Result<Function> {
        let (mut new, mut labels) = (old.values().collect::<Vec<_>>(), FxHashMap::default());
        for value in old.values() {
            let inst = *old.inst(value);
            let mut operands = |of: Value, cx: &mut Context| -> Vec<Value> {
                old.args(of)
                    .iter()
                    .map(|&arg| if arg.is_inst() { new[arg.index()] } else { self.constant(cx, arg) })
                    .collect()
            };
            let args = operands(value, b.cx);
            let types: Vec<Type> = old.args(value).iter().map(|&arg| b.cx.type_of(old, arg)).collect();
            (b.loc, b.flags) = (old.loc_of(value), inst.flags);
            match inst.op {
                Op::Switch if is_wide(types[0]) => return Err(refusal(b.loc, "a switch on a 64-bit integer")),
                op if op.is_construct() => {
                    let first = operands(Value::inst(value.index() as u32 + 1), b.cx);
                    let label = match op {
                        Op::If => b.begin_if(args[0], inst.flags),
                        Op::Switch => b.begin_switch(args[0], inst.flags, &first),
                        Op::Scope => b.begin_scope(),
                        _ => {
                            let (label, params) = b.begin_loop(&args, inst.flags, first.first().copied());
                            old.loop_params(value).zip(params).for_each(|(param, own)| new[param.index()] = own);
                            label
                        }
                    };
                    labels.insert(value.index() as u32, label);
                }
                Op::Arm if !old.insts[value.index() - 1].op.is_construct() => b.next_arm(&args),
                Op::Nop | Op::Param | Op::Result | Op::Arm => {}
                Op::End => {
                    let results = || old.results(Value::inst(inst.imm));
                    let types: Vec<Type> = results().map(|result| self.ty(b.cx, old.inst(result).ty)).collect();
                    results().zip(b.end(&types)).for_each(|(result, own)| new[result.index()] = own);
                }
                Op::Exit => _ = b.exit(labels[&inst.imm], &args),
                Op::Continue => _ = b.continue_loop(labels[&inst.imm], &args),
                op if op.is_terminator() => b.terminate(op, &args),
                op => {
                    let ty = self.ty(b.cx, inst.ty);
                    if matches!(op, Op::Dereference | Op::Foreign) && ty != inst.ty {
                        return Err(refusal(b.loc, "this use of a 64-bit integer"));
                    }
                    new[value.index()] = match is_wide(inst.ty) || types.iter().any(|&ty| is_wide(ty)) {
                        true => instruction(&mut b, inst, ty, &args, &types)
                            .ok_or_else(|| refusal(old.loc_of(value), "this use of a 64-bit integer"))?,
                        false => b.op_imm(op, ty, &args, inst.imm),
                    };
                }
            }
        }
        Ok(b.finish())
    }
}

/// An instruction that takes or gives 64-bit integers. `ty` and `args` are narrowed, and `types` are the old ones.
fn instruction(b: &mut Builder<'_>, inst: Inst, ty: Type, args: &[Value], types: &[Type]) -> Option<Value> {
    if is_wide(ty) || types.iter().any(|ty| is_wide(*ty) && ty.lanes() > 4) {
        return None;
    }
    let mut lanes_of = |at: usize| -> Vec<Value> {
        match types[at].is_vector() {
            true => (0..types[at].lanes()).map(|lane| b.extract(args[at], lane)).collect(),
            false => args[at].present().into_iter().collect(),
        }
    };
    let lanes: Vec<Value> = match inst.op {
        Op::Load | Op::Store | Op::Call | Op::Precise | Op::Extract | Op::Insert | Op::WaveReadFirst => {
            return Some(b.op_imm(inst.op, ty, args, inst.imm));
        }
        Op::ExtractDynamic | Op::InsertDynamic | Op::WaveReadLane | Op::QuadReadLane | Op::QuadReadAcross => {
            return Some(b.op_imm(inst.op, ty, args, inst.imm));
        }
        Op::Repack if [types[0], inst.ty].iter().any(|&ty| is_wide(ty) && ty.is_vector()) => return None,
        Op::Repack => return Some(b.op(Op::Repack, ty, args)),
        Op::Splat => vec![args[0]; inst.ty.lanes() as usize],
        Op::Construct if inst.ty.is_vector() => (0..args.len()).flat_map(lanes_of).collect(),
        Op::Shuffle => {
            let all: Vec<Value> = (0..args.len()).flat_map(lanes_of).collect();
            (0..inst.ty.lanes()).map(|at| all[immediate::lane_at(inst.imm, at) as usize]).collect()
        }
        op if (op == Op::Select || op.is_arithmetic())
            && op.is_lanewise()
            && types.iter().all(|ty| ty.is_numeric()) =>
        {
            let operands: Vec<Vec<Value>> = (0..args.len()).map(&mut lanes_of).collect();
            let (from, to) = (types[0].element()?, inst.ty.element()?);
            let lane = |at: usize| {
                let args: Vec<Value> = operands.iter().map(|lanes| lanes[at.min(lanes.len() - 1)]).collect();
                arithmetic::lane(b, op, from, to, &args)
            };
            (0..inst.ty.lanes() as usize).map(lane).collect::<Option<_>>()?
        }
        _ => return None,
    };
    Some(if inst.ty.is_vector() { b.op(Op::Construct, ty, &lanes) } else { lanes[0] })
}
