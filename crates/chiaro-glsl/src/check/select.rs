//! Selecting part of a value: members, swizzles, subscripts and `length()`.

use chiaro_front::{BinaryOp, lanes};
use chiaro_ir::{Global, GlobalKind, Length, Op, Scalar, Space, Type, TypeKind, Value};
use chiaro_pp::Token;
use chiaro_source::{Result, Span};
use smallvec::SmallVec;

use super::{Expr, Extent, Form, Parts};
use crate::profile::{NEVER, Needs};
use crate::shader::Parser;
use crate::word::Qualifier as Q;

impl Parser<'_, '_, '_> {
    pub fn select_member(&mut self, whole: Expr, name: Token) -> Result<Expr> {
        if let Form::Builtins(block, Some(index)) = whole.form {
            return self.builtin_member(block, index, name);
        }
        if let Some(parts) = self.parts(whole.ty) {
            return self.swizzle(whole, parts, name);
        }
        let whole = self.dereferenced(whole)?;
        let members = self.b.cx.types.as_struct(whole.ty).map_or(&[][..], |definition| &definition.members);
        let Some(index) = self.s.member_index(whole.ty, members, name.text) else {
            bail!(name.span, "no member named '{}' in '{}'", self.text(name.text), self.describe(whole.ty));
        };
        let (ty, marks) = (self.logical(members[index].ty), whole.marks | self.member_marks(whole.ty, index));
        if let Form::Heap(place) = whole.form {
            return self.heap_member(place, Expr { marks, ..whole }, index as u32);
        }
        let part = match whole.pointer() {
            Some(pointer) => self.b.access_at(pointer, index as u32),
            None => self.operand(&whole).map(|value| self.b.extract(value, index as u32))?,
        };
        Ok(Expr { marks, ..self.of_operand(ty, part, name.span) })
    }

    /// The block that a buffer reference points to. Any other expression gives itself.
    fn dereferenced(&mut self, expr: Expr) -> Result<Expr> {
        let Some(block) = self.referent(expr.ty) else { return Ok(expr) };
        let address = self.operand(&expr)?;
        Ok(Expr::memory(block, self.b.op(Op::Dereference, block.pointer(Space::Physical), &[address]), expr.span))
    }

    fn swizzle(&mut self, whole: Expr, parts: Parts, name: Token) -> Result<Expr> {
        let count = self.fixed_count(parts).unwrap_or(if parts.matrix().is_some() { 0 } else { 4 });
        let within = |letters: &str| {
            let lane = |letter| letters.find(letter).filter(|&lane| lane < count as usize).map(|lane| lane as u8);
            self.text(name.text).chars().map(lane).collect::<Option<SmallVec<[u8; 4]>>>()
        };
        let picked = ["xyzw", "rgba", "stpq"].into_iter().find_map(within).filter(|picked| picked.len() <= 4);
        let Some(picked) = picked else {
            bail!(name.span, "'{}' has no components '{}'", self.describe(whole.ty), self.text(name.text));
        };
        let ty = self.with_parts(
            parts.element,
            if picked.len() == 1 { Extent::Scalar } else { Extent::Lanes(picked.len() as u32) },
        );
        if whole.ty.is_scalar() {
            self.require(
                Needs::version(420, NEVER).or("ARB_shading_language_420pack"),
                "a swizzle of a scalar",
                name.span,
            )?;
        }
        let form = match &whole.form {
            Form::Memory { .. } if ty == whole.ty && parts.extent == Extent::Scalar => whole.form.clone(),
            Form::Memory { pointer, lanes: outer } if parts.extent != Extent::Scalar => {
                let lanes: SmallVec<[u8; 4]> =
                    picked.iter().map(|&lane| outer.get(usize::from(lane)).copied().unwrap_or(lane)).collect();
                match lanes[..] {
                    [only] if !self.b.type_of(*pointer).pointee().is_numeric() => {
                        Form::Element(*pointer, self.b.u32(only.into()))
                    }
                    [only] => Expr::memory(ty, lanes::pointer(self.b, *pointer, only), name.span).form,
                    _ => Form::Memory { pointer: *pointer, lanes },
                }
            }
            _ => Form::Value(self.operand(&whole).map(|value| self.pick(value, &picked, ty))?),
        };
        Ok(Expr { ty, form, ..whole })
    }

    pub fn index(&mut self, whole: Expr, index: &Expr, at: Span) -> Result<Expr> {
        if !index.is_integer() {
            bail!(index.span, "an index must be an integer, not '{}'", self.describe(index.ty));
        }
        if self.referent(whole.ty).is_some() {
            return self.binary(BinaryOp::Add, &whole, index, at);
        }
        let position = self.operand(index)?;
        let known = self.known_integer(position);
        let position = self.b.convert(position, if index.ty == Type::I32 { Scalar::I32 } else { Scalar::U32 });
        if let Some(parts) = self.carried(whole.ty).filter(|it| it.extent != Extent::Scalar) {
            if let Some((known, _)) =
                known.zip(self.fixed_count(parts)).filter(|&(known, count)| !(0..count.into()).contains(&known))
            {
                bail!(index.span, "index {known} is out of bounds for '{}'", self.describe(whole.ty));
            }
            return self.carried_element(whole, parts.element, position);
        }
        if let Form::Builtins(block, None) = whole.form {
            return Ok(Expr { form: Form::Builtins(block, Some(position)), ..whole });
        }
        if !matches!(self.b.cx.types.kind(whole.ty), TypeKind::Array(..) | TypeKind::Vector(..) | TypeKind::Matrix(..))
        {
            bail!(at, "a value of type '{}' cannot be indexed", self.describe(whole.ty));
        }
        let count = match self.b.cx.types.kind(whole.ty) {
            TypeKind::Array(_, Length::Specialised(id))
                if let GlobalKind::SpecConstant { default, .. } = self.b.cx.global(id).kind =>
            {
                self.known_integer(default).unwrap_or(i64::MAX)
            }
            _ => self.b.cx.types.part_count(whole.ty).map_or(i64::MAX, i64::from),
        };
        if let Some(known) = known.filter(|known| !(0..count).contains(known)) {
            bail!(index.span, "index {known} is out of bounds for '{}'", self.describe(whole.ty));
        }
        self.s.interface.lengths.note_index(count, known);
        if known.is_none() && count == i64::MAX {
            self.check_varying_index(&whole, index.span)?;
        }
        let ty = self.b.cx.types.part(whole.ty, 0);
        let part = match (&whole.form, known) {
            (&Form::Heap(place), _) => return self.heap_element(place, Expr { ty, ..whole }, position),
            (&Form::Block(blocks, _), _) => {
                let form = Form::Block(self.b.access(blocks, position), None);
                return Ok(self.opened(Expr { ty, form, ..whole }));
            }
            (Form::Memory { pointer, lanes }, _) if lanes.is_empty() => self.b.access(*pointer, position),
            (Form::Memory { pointer, lanes }, _) => {
                let lane = lanes::at_index(self.b, lanes, position);
                self.b.access(*pointer, lane)
            }
            (_, Some(known)) => self.operand(&whole).map(|value| self.b.extract(value, known as u32))?,
            _ if whole.ty.is_numeric() => {
                self.operand(&whole).map(|value| self.b.op(Op::ExtractDynamic, ty, &[value, position]))?
            }
            _ => {
                let array = self.operand(&whole).map(|value| self.in_table(whole.ty, value))?;
                return Ok(Expr { marks: Q::CONST, ..Expr::memory(ty, self.b.access(array, position), at) });
            }
        };
        Ok(Expr { marks: whole.marks, ..self.of_operand(ty, part, at) })
    }

    /// Memory that holds an array's value.
    fn in_table(&mut self, ty: Type, array: Value) -> Value {
        if !array.is_constant() {
            return self.copied(ty, array);
        }
        let table = Global::new("table", ty.pointer(Space::Constant), GlobalKind::Variable(Some(array)), self.b.loc);
        *self.s.interface.tables.entry(array).or_insert_with(|| Value::global(self.b.cx.add_global(table)))
    }

    /// The same resource, chosen by an index that may differ between lanes.
    pub fn with_non_uniform_index(&mut self, expr: Expr) -> Expr {
        let form = match expr.form {
            Form::Memory { pointer, lanes } => Form::Memory { pointer: self.retraced(pointer), lanes },
            Form::Combined(texture, sampler) => Form::Combined(self.retraced(texture), self.retraced(sampler)),
            other => other,
        };
        Expr { form, ..expr }
    }

    fn retraced(&mut self, value: Value) -> Value {
        let Some(&inst) =
            self.b.func.definition(value).filter(|it| matches!(it.op, Op::Load | Op::Access | Op::Contents))
        else {
            return value;
        };
        let mut args = self.b.func.args(value).to_vec();
        args[0] = self.retraced(args[0]);
        if inst.op == Op::Access && inst.ty.space() == Some(Space::Handle) && !args[1].is_constant() {
            args[1] = self.b.apply(Op::NonUniform, &args[1..]);
        }
        if args == self.b.func.args(value) { value } else { self.b.op(inst.op, inst.ty, &args) }
    }

    pub fn length(&mut self, object: &Expr, at: Span) -> Result<Expr> {
        // The length of a variable is a constant, unless it is only known at run time.
        self.s.runtime_uses =
            self.s.runtime_uses.saturating_sub(u64::from(!object.marks.contains(Q::CONST | Q::UNIFORM)));
        let count = match (&object.form, self.b.cx.types.kind(object.ty)) {
            (&Form::Builtins(block, None), _) => self.block_length(block, at).map(|count| self.b.u32(count))?,
            (
                _,
                TypeKind::Array(_, Length::Fixed(count)) | TypeKind::Vector(_, count) | TypeKind::Matrix(_, count, _),
            ) => self.b.u32(count),
            (_, TypeKind::Array(_, Length::Specialised(global))) => Value::global(global),
            (_, TypeKind::Array(..)) if let Some(buffer) = self.buffer_of(object) => {
                self.s.runtime_uses += 1;
                self.b.op(Op::BufferLength, Type::U32, &[buffer])
            }
            _ if let Some(parts) = self.carried(object.ty).filter(|it| it.extent != Extent::Scalar) => {
                match parts.extent {
                    Extent::Matrix(shape) => self.cooperative_length(object.ty, shape),
                    Extent::Counted(count) => count,
                    _ => self.b.u32(self.fixed_count(parts).unwrap_or(1)),
                }
            }
            _ if !self.b.is_reachable() => self.b.u32(1),
            _ => bail!(at, "'{}' has no length", self.describe(object.ty)),
        };
        Ok(Expr::value(Type::I32, self.b.convert(count, Scalar::I32), at))
    }

    /// The handle of the block that an expression is a member of.
    fn buffer_of(&self, member: &Expr) -> Option<Value> {
        let contents = self.b.func.args_of(Op::Access, member.pointer()?)?[0];
        Some(self.b.func.args_of(Op::Contents, contents)?[0])
    }
}
