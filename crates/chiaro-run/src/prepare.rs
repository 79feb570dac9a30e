//! What is worked out before anything runs.

use chiaro_ir::eval::Lanes;
use chiaro_ir::*;
use chiaro_source::{Budget, Limit, Loc, Result};
use rustc_hash::FxHashMap;
use smallvec::smallvec;

use crate::at;
use crate::inputs::{Inputs, read_scalar};
use crate::memory::Sizes;

pub struct Prepared {
    pub sizes: Sizes,
    /// The cells of each constant. Undefined ones are zero.
    pub constants: Vec<Lanes>,
    /// The constant that each specialisation constant stands for.
    pub specialised: FxHashMap<GlobalId, Value>,
    /// How many functions the module had. Those after them are expansions.
    pub own_functions: usize,
}

pub fn prepare(module: &mut Module, inputs: &Inputs<'_>, budget: &Budget) -> Result<Prepared> {
    let own_functions = module.functions.len();
    outline_compound_operations(module);
    let specialised = specialise(&mut module.cx, inputs)?;
    let (cx, mut sizes) = (&module.cx, Sizes::default());
    sizes.lengths.extend(specialised.iter().filter_map(|(&id, &it)| Some((id, cx.constants.bits(it)? as u32))));
    for ty in cx.types.interned() {
        budget.check(Limit::Scalars, sizes.measure(cx, ty) as u64, Loc::default())?;
    }
    let mut constants: Vec<Lanes> = Vec::with_capacity(cx.constants.count());
    for constant in cx.constants.all() {
        let size = sizes.of(cx.constants.ty(constant));
        budget.spend(Limit::Memory, 8 * size as u64, Loc::default())?;
        constants.push(match cx.constants.get(constant) {
            Some(Constant::Scalar(bits)) => smallvec![bits],
            Some(Constant::Composite(parts)) => {
                parts.iter().flat_map(|part| &constants[part.index()]).copied().collect()
            }
            _ => smallvec![0; size],
        });
    }
    Ok(Prepared { sizes, constants, specialised, own_functions })
}

/// Turns each operation that the evaluator knows only by its expansion into a call of that expansion.
fn outline_compound_operations(module: &mut Module) {
    let mut expansions = FxHashMap::default();
    for index in 0..module.functions.len() {
        for value in module.functions[index].values() {
            let function = &module.functions[index];
            let Inst { op, ty, imm, .. } = *function.inst(value);
            if op == Op::Pow || !op.effects().contains(Effects::COMPOUND) {
                continue;
            }
            let types: Vec<Type> = function.args(value).iter().map(|&arg| module.cx.type_of(function, arg)).collect();
            let key = (op, ty, imm, types, function.denormals);
            let callee = *expansions.entry(key).or_insert_with_key(|(_, _, _, types, denormals)| {
                let params = types.iter().map(|&ty| Param { ty, ..Param::default() }).collect();
                let mut b = Builder::new(&mut module.cx, Function::new(op.name(), params, ty, Loc::default()));
                b.func.denormals = *denormals;
                let args: Vec<Value> = b.func.values().collect();
                let result = expand(&mut b, op, ty, &args, imm);
                b.terminate(Op::Return, &[result]);
                let expansion = b.finish();
                module.add_function(expansion)
            });
            let inst = &mut module.functions[index].insts[value.index()];
            (inst.op, inst.imm) = (Op::Call, callee.0);
        }
    }
}

fn specialise(cx: &mut Context, inputs: &Inputs<'_>) -> Result<FxHashMap<GlobalId, Value>> {
    let mut values = FxHashMap::default();
    for id in (0..cx.globals.len() as u32).map(GlobalId) {
        let Global { name, ty, kind, loc, .. } = cx.global(id).clone();
        let value = match kind {
            GlobalKind::SpecConstant { default, .. } => match inputs.get(&name).zip(ty.element()) {
                Some((json, scalar)) => cx.constants.scalar(scalar, at(loc, read_scalar(json, scalar))?),
                None => default,
            },
            GlobalKind::SpecExpression { op: op @ chiaro_ir::Op::Foreign, .. } => {
                at(loc, Err(crate::execute::unsupported(op)))?
            }
            GlobalKind::SpecExpression { op, args, imm } => {
                let known = |&arg: &Value| arg.as_global().and_then(|id| values.get(&id).copied()).unwrap_or(arg);
                let args: Vec<Value> = args.iter().map(known).collect();
                let folded = Builder::new(cx, Function::default()).fold(op, ty, &args, imm);
                at(loc, folded.ok_or_else(|| format!("`{name}` has no defined value")))?
            }
            _ => continue,
        };
        values.insert(id, value);
    }
    Ok(values)
}
