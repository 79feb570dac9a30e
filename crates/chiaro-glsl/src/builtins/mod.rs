//! The built-in functions. Most are rows of a table, matched at the call; textures and images have too many forms for
//! that, and take their arguments one by one.

#[macro_use]
mod signature;

mod image;
mod math;
mod memory;
mod rays;
mod stage;
mod subgroup;
mod tensor;
mod texture;
mod vendor_texture;

use chiaro_ir::module::Foreign;
use chiaro_ir::{Op, Scalar, Signature, Space, Type, Value};
use chiaro_pp::Token;
use chiaro_source::{Result, Span};

use self::signature::{Lowering, Overload, Passing};
use crate::check::{Expr, Form};
use crate::profile::Needs;
use crate::shader::Parser;
use crate::word::Qualifier as Q;

type Overloads = smallvec::SmallVec<[(Needs, Overload); 4]>;

fn overloads(name: &str) -> Overloads {
    let tables = [
        math::find,
        memory::find,
        stage::find,
        subgroup::find,
        subgroup::arithmetic,
        subgroup::amd,
        rays::find,
        tensor::find,
    ];
    tables.into_iter().map(|find| find(name)).find(|found| !found.is_empty()).unwrap_or_else(|| rays::hit_object(name))
}

pub fn exists(name: &str) -> bool {
    !overloads(name).is_empty()
}

/// A call whose arguments have been converted. An output or a reference is a pointer.
pub struct Call<'c> {
    pub ty: Type,
    pub args: &'c [Value],
    pub at: Span,
}

impl Parser<'_, '_, '_> {
    /// Calls a built-in, if one fits the arguments at a cost below `rival`.
    pub fn call_builtin(&mut self, name: Token, args: &[(Expr, Expr)], rival: u32) -> Result<Option<Expr>> {
        let text = self.text(name.text).to_owned();
        let takes_handle = args.first().is_some_and(|arg| self.b.cx.types.as_handle(arg.0.ty).is_some());
        if takes_handle
            && rival == u32::MAX
            && let Some(result) = self.handle_function(&text, args, name.span)?
        {
            self.s.runtime_uses += 1;
            return Ok(Some(Expr::value(self.b.type_of(result), result, name.span)));
        }
        let is_carried = args.iter().any(|arg| self.carried(arg.0.ty).is_some());
        if rival == u32::MAX
            && (is_carried || text.ends_with("EXT"))
            && let Some(result) = self.carried_function(name, &text, args)?
        {
            self.s.runtime_uses += 1;
            return Ok(Some(Expr::value(self.b.type_of(result), result, name.span)));
        }
        let found = overloads(&text);
        let fitting =
            found.iter().filter_map(|(needs, overload)| Some((self.fit(overload, args)?, *needs, overload.lowering)));
        let fitting: Vec<_> = fitting.collect();
        let best = fitting.into_iter().min_by_key(|(fit, needs, _)| (!self.s.profile.has(*needs), fit.cost));
        let Some((fit, needs, lowering)) =
            best.filter(|(fit, needs, _)| fit.cost < rival && (rival == u32::MAX || self.s.profile.has(*needs)))
        else {
            return Ok(None);
        };
        self.require(needs, &text, name.span)?;
        self.check_first_argument(&text, args, name.span)?;
        if args.is_empty() {
            self.check_placement(&text, name.span)?;
        }
        let mut operands = Vec::with_capacity(args.len());
        for (position, (written, evaluated)) in args.iter().enumerate() {
            operands.push(match fit.params.get(position).copied() {
                Some((ty, Passing::Value)) => self.converted(evaluated, ty)?,
                Some((ty, Passing::Constant)) => {
                    let value = self.converted(evaluated, ty)?;
                    self.specialised(value)
                        .map_or_else(|| bail!(written.span, "this argument must be a constant"), Ok)?
                }
                Some((ty, Passing::Output)) => self.b.var(ty),
                Some((_, Passing::Reference)) => {
                    written.pointer().map_or_else(|| bail!(written.span, "this argument must be a variable"), Ok)?
                }
                None => self.operand(evaluated)?,
            });
        }
        let value = self.lower(lowering, &Call { ty: fit.result, args: &operands, at: name.span })?;
        let directions: Vec<_> = fit
            .params
            .iter()
            .map(|&(ty, passing)| (ty, if passing == Passing::Output { Q::OUT } else { Q::IN }))
            .collect();
        self.copy_out(&directions, args, &operands)?;
        // A row's own function may know the result's type better than its signature can say.
        let ty = if fit.result == Type::VOID { Type::VOID } else { self.b.type_of(value) };
        Ok(Some(Expr::value(ty, value, name.span)))
    }

    /// Calls a function of the types that the IR only carries, if that is what the name is.
    fn carried_function(&mut self, name: Token, text: &str, args: &[(Expr, Expr)]) -> Result<Option<Value>> {
        if ["coopMatReduce", "coopMatPerElement"].iter().any(|it| text.starts_with(it))
            || text.starts_with("coopMat") && text.contains("Tensor")
        {
            return self.higher_order_function(text, args, name.span);
        } else if text.starts_with("coopMat") {
            return self.cooperative_function(text, args, name.span);
        }
        match self.small_function(text, args, name.span)? {
            None if exists(text)
                && !text.starts_with("coopVec")
                && args.iter().any(|arg| self.counted(arg.0.ty).is_some()) =>
            {
                self.counted_function(name, args).map(Some)
            }
            result => Ok(result),
        }
    }

    /// What some families of functions demand that a signature cannot say.
    fn check_first_argument(&self, name: &str, args: &[(Expr, Expr)], at: Span) -> Result<()> {
        let Some((first, _)) = args.first() else { return Ok(()) };
        if name.starts_with("subgroup") {
            let cluster = args
                .last()
                .filter(|_| name.contains("Clustered"))
                .and_then(|it| if let Form::Value(size) = it.1.form { self.known_integer(size) } else { None });
            if cluster.is_some_and(|size| !(size as u32).is_power_of_two()) {
                bail!(at, "a cluster's size is a power of two");
            }
            let extension = match first.ty.element().map(|scalar| (scalar.is_float(), scalar.bits())) {
                Some((false, 8)) => "EXT_shader_subgroup_extended_types_int8",
                Some((false, 16)) => "EXT_shader_subgroup_extended_types_int16",
                Some((false, 64)) => "EXT_shader_subgroup_extended_types_int64",
                Some((true, 16)) => "EXT_shader_subgroup_extended_types_float16",
                _ => return Ok(()),
            };
            return self.require(Needs::extension(extension), name, at);
        }
        if name.starts_with("interpolateAt") {
            let is_input = first.marks.contains(Q::IN)
                || matches!(first.form, Form::Memory { pointer, .. } if self.b.type_of(pointer).space() == Some(Space::Input));
            let whole = first.pointer().and_then(|part| self.b.func.args_of(Op::Access, part));
            let whole = whole.map(|args| self.b.type_of(args[0]).pointee());
            let is_in_array_or_block = |whole| !self.is_plain_struct(whole) && !whole.is_numeric();
            if !is_input
                || self.s.profile.is_es && !(first.pointer().is_some() && whole.is_none_or(is_in_array_or_block))
            {
                bail!(at, "the first argument of '{name}' must be an input, or an element of one");
            }
        }
        Ok(())
    }

    fn lower(&mut self, lowering: Lowering, call: &Call<'_>) -> Result<Value> {
        let scalar =
            call.args.first().and_then(|&first| self.b.type_of(first).pointee().element()).unwrap_or(Scalar::F32);
        let kind = [scalar.is_float(), scalar.is_signed(), scalar.is_int()].iter().position(|&is| is).unwrap_or(3);
        match lowering {
            Lowering::Op(op, imm) => Ok(self.native(op, imm, call)),
            Lowering::ByKind(ops) => Ok(self.native(ops[kind.min(2)], 0, call)),
            Lowering::Spirv(opcodes, template, capability) => {
                capability.into_iter().for_each(|capability| self.need(capability));
                let (operands, literals) = self.fill(template, call);
                Ok(self.spirv(opcodes[kind], call.ty, &operands, literals))
            }
            Lowering::Extended(set, opcodes) => {
                if set.starts_with("SPV_") {
                    self.need_extension(set);
                }
                Ok(self.foreign(
                    Foreign { opcode: opcodes[kind.min(2)], set: Some(set.into()), ..Foreign::default() },
                    call.ty,
                    call.args,
                ))
            }
            Lowering::Ray(instruction, located) => self.ray_instruction(instruction, located, call),
            Lowering::With(build) => build(self, call),
        }
    }

    /// One instruction. Scalars spread where it wants all its operands alike, and optional operands are left out.
    fn native(&mut self, op: Op, imm: u32, call: &Call<'_>) -> Value {
        let spreads = matches!(op.signature(), Signature::Float | Signature::Int) && call.ty.is_vector();
        let spread =
            |&arg: &Value| if spreads && self.b.type_of(arg).is_scalar() { self.b.splat(call.ty, arg) } else { arg };
        let mut args: Vec<Value> = call.args.iter().map(spread).collect();
        if !op.takes_list() {
            args.resize(op.operands().len(), Value::ABSENT);
        }
        self.b.op_imm(op, call.ty, &args, imm)
    }

    /// The operands of a template: `$n` is an argument, `#n` a literal, and any other number a `uint` constant.
    fn fill(&mut self, template: &str, call: &Call<'_>) -> (Vec<Value>, u64) {
        let (mut operands, mut literals) = (Vec::new(), 0);
        for word in template.split_ascii_whitespace() {
            let number = word.trim_start_matches(['$', '#']).parse().unwrap_or(0);
            literals |= u64::from(word.starts_with('#')) << operands.len();
            operands.extend(if word.starts_with('$') {
                call.args.get(number as usize).copied()
            } else {
                Some(self.b.u32(number))
            });
        }
        (operands, literals)
    }
}
