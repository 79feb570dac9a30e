//! Vectors whose length is an id. What SPIR-V has no plain instruction for is a loop over their elements.

use chiaro_front::BinaryOp;
use chiaro_ir::{Flags, Op, Scalar, Type, Value};
use chiaro_pp::Token;
use chiaro_source::{Result, Span};
use chiaro_spirv_words::op;

use super::{Expr, Extent, Parts};
use crate::shader::Parser;

/// The arguments that a built-in function writes.
fn outputs(name: &str) -> &'static [usize] {
    match name {
        "modf" | "frexp" => &[1],
        "uaddCarry" | "usubBorrow" => &[2],
        "umulExtended" | "imulExtended" => &[2, 3],
        _ => &[],
    }
}

impl Parser<'_, '_, '_> {
    /// The element and the length of such a vector.
    pub fn counted(&self, ty: Type) -> Option<(Type, Value)> {
        match self.carried(ty.pointee())? {
            Parts { element, extent: Extent::Counted(count) } => Some((element, count)),
            _ => None,
        }
    }

    fn repeat(&mut self, count: Value, body: impl FnOnce(&mut Self, Value) -> Result<()>) -> Result<()> {
        let (count, zero, one) = (self.b.convert(count, Scalar::U32), self.b.u32(0), self.b.u32(1));
        let (label, params) = self.b.begin_loop(&[zero], Flags::empty(), None);
        let is_over = self.b.apply(Op::ULe, &[count, params[0]]);
        self.b.begin_if(is_over, Flags::empty());
        self.b.exit(label, &[]);
        self.b.end(&[]);
        body(self, params[0])?;
        let next = self.b.apply(Op::IAdd, &[params[0], one]);
        self.b.continue_loop(label, &[next]);
        self.b.end(&[]);
        Ok(())
    }

    /// The vector of what `each` gives for the elements of some operands, among which scalars stand for themselves.
    /// `outputs` are variables that hold vectors: `each` is given a variable for an element of each, after the operands.
    pub fn map_elements(
        &mut self,
        operands: &[Value],
        outputs: &[Value],
        at: Span,
        each: impl Fn(&mut Self, &[Value]) -> Result<Value>,
    ) -> Result<Value> {
        let mut counts = operands.iter().chain(outputs).filter_map(|&it| Some(self.counted(self.b.type_of(it))?.1));
        let Some(count) = counts.next().filter(|&first| counts.all(|other| other == first)) else {
            bail!(at, "these vectors' lengths differ");
        };
        let element_of = |this: &Self, value| this.counted(this.b.type_of(value)).map(|it| it.0);
        let sources: Vec<Value> = operands
            .iter()
            .map(|&it| if element_of(self, it).is_some() { self.copied(self.b.type_of(it), it) } else { it })
            .collect();
        let turn = |this: &mut Self, index: Value| {
            let mut args = sources.clone();
            for arg in &mut args {
                if let Some(element) = element_of(this, *arg) {
                    let place = this.element_pointer(*arg, element, index);
                    *arg = this.spirv(op::Load, element, &[place], 0);
                }
            }
            args.extend(outputs.iter().map(|&it| this.b.var(element_of(this, it).unwrap_or(Type::F32))));
            let result = each(this, &args)?;
            for (&output, &variable) in outputs.iter().zip(&args[operands.len()..]) {
                let element = this.b.load(variable);
                this.set_element(output, index, element);
            }
            Ok(result)
        };
        // A turn that cannot be reached gives the type.
        let skipped = self.b.begin_scope();
        self.b.exit(skipped, &[]);
        let element = turn(self, count).map(|result| self.b.type_of(result))?;
        self.b.end(&[]);
        if element == Type::VOID {
            return self.repeat(count, |this, index| turn(this, index).map(drop)).map(|()| Value::ABSENT);
        }
        let ty = self.with_parts(element, Extent::Counted(count));
        let result = self.b.var(ty);
        self.repeat(count, |this, index| turn(this, index).map(|element| this.set_element(result, index, element)))?;
        Ok(self.spirv(op::Load, ty, &[result], 0))
    }

    fn set_element(&mut self, variable: Value, index: Value, element: Value) {
        let place = self.element_pointer(variable, self.b.type_of(element), index);
        self.spirv(op::Store, Type::VOID, &[place, element], 0);
    }

    /// Combines a vector's elements, starting from a number.
    fn reduce(&mut self, combine: Op, first: f64, vector: Value, at: Span) -> Result<Value> {
        let element = self.counted(self.b.type_of(vector)).map_or(Type::F32, |it| it.0);
        let first = self.b.number(element, first);
        let total = self.copied(element, first);
        self.map_elements(&[vector], &[], at, |this, it| {
            let earlier = this.b.load(total);
            let later = this.b.apply(combine, &[earlier, it[0]]);
            this.b.store(total, later);
            Ok(Value::ABSENT)
        })?;
        Ok(self.b.load(total))
    }

    /// An operator on values of any types.
    fn operate(&mut self, operator: BinaryOp, left: Value, right: Value, at: Span) -> Result<Value> {
        let [left, right] = [left, right].map(|value| Expr::value(self.b.type_of(value), value, at));
        self.binary(operator, &left, &right, at).and_then(|result| self.operand(&result))
    }

    pub(super) fn counted_arithmetic(
        &mut self,
        operator: BinaryOp,
        left: &Expr,
        right: &Expr,
        at: Span,
    ) -> Result<Option<Value>> {
        let is_equality = matches!(operator, BinaryOp::Equal | BinaryOp::NotEqual);
        if if is_equality { left.ty.is_scalar() || right.ty.is_scalar() } else { operator.is_comparison() } {
            return Ok(None);
        }
        let operands = [self.operand(left)?, self.operand(right)?];
        let lanes = self.map_elements(&operands, &[], at, |this, it| this.operate(operator, it[0], it[1], at))?;
        match operator {
            BinaryOp::Equal => self.reduce(Op::And, 1.0, lanes, at).map(Some),
            BinaryOp::NotEqual => self.reduce(Op::Or, 0.0, lanes, at).map(Some),
            _ => Ok(Some(lanes)),
        }
    }

    /// Calls a built-in function of vectors.
    pub fn counted_function(&mut self, name: Token, args: &[(Expr, Expr)]) -> Result<Value> {
        let (text, at) = (self.text(name.text).to_owned(), name.span);
        let (inputs, written) =
            args.split_at(outputs(&text).first().map_or(args.len(), |&first| first.min(args.len())));
        let values = inputs.iter().map(|arg| self.operand(&arg.1)).collect::<Result<Vec<_>>>()?;
        if let Some(result) = self.geometric(&text, &values, at)? {
            return Ok(result);
        }
        let variables: Vec<Value> = written.iter().map(|arg| self.b.var(arg.0.ty)).collect();
        // Two equal lanes stand for each vector, so that the overloads for vectors apply.
        let result = self.map_elements(&values, &variables, at, |this, elements| {
            let mut pairs = Vec::new();
            for ((arg, _), &element) in args.iter().zip(elements) {
                let own = this.b.type_of(element);
                let ty = if this.counted(arg.ty).is_some() {
                    this.with_parts(own.pointee(), Extent::Lanes(2))
                } else {
                    arg.ty
                };
                let operand = if own.is_pointer() {
                    this.b.var(ty)
                } else if ty == own {
                    element
                } else {
                    this.gathered(ty, &[element; 2])
                };
                let pair = this.of_operand(ty, operand, arg.span);
                pairs.push((pair.clone(), pair));
            }
            let Some(result) = this.call_builtin(name, &pairs, u32::MAX)? else {
                bail!(at, "no matching function for call to '{text}'")
            };
            let first_lane = |this: &mut Self, pair: &Expr| {
                let value = this.operand(pair)?;
                Result::Ok(this.parts(pair.ty).map_or(Value::ABSENT, |parts| this.lane_of(value, parts, 0)))
            };
            for (pair, &variable) in pairs.iter().zip(elements).skip(inputs.len()) {
                first_lane(this, &pair.0).map(|element| this.b.store(variable, element))?;
            }
            first_lane(this, &result)
        })?;
        for ((target, _), &variable) in written.iter().zip(&variables) {
            let value = self.spirv(op::Load, target.ty, &[variable], 0);
            self.assign(target, &Expr::value(target.ty, value, at), at)?;
        }
        Ok(match text.as_str() {
            "subgroupAllEqual" => self.reduce(Op::And, 1.0, result, at)?,
            _ => result,
        })
    }

    fn counted_dot(&mut self, a: Value, b: Value, at: Span) -> Result<Value> {
        let products = self.operate(BinaryOp::Mul, a, b, at)?;
        self.reduce(Op::FAdd, 0.0, products, at)
    }

    /// The functions that mix a vector's lanes.
    fn geometric(&mut self, name: &str, args: &[Value], at: Span) -> Result<Option<Value>> {
        use BinaryOp::{Add, Div, Mul, Sub};
        let ty = args.first().map_or(Type::VOID, |&first| self.b.type_of(first));
        let Some(element) = self.counted(ty).map(|it| it.0).filter(|it| it.is_numeric()) else { return Ok(None) };
        let vectors = if name == "refract" { 2 } else { args.len() };
        let is_float = element.element().is_some_and(Scalar::is_float)
            && args.iter().take(vectors).all(|&it| self.b.type_of(it) == ty);
        let [zero, one, minus_one] = [0.0, 1.0, -1.0].map(|number| self.b.number(element, number));
        let length = |this: &mut Self, a| this.counted_dot(a, a, at).map(|square| this.b.apply(Op::Sqrt, &[square]));
        Ok(Some(match (name, args) {
            ("any", &[a]) if element == Type::BOOL => self.reduce(Op::Or, 0.0, a, at)?,
            ("all", &[a]) if element == Type::BOOL => self.reduce(Op::And, 1.0, a, at)?,
            ("dot", &[a, b]) if is_float => self.counted_dot(a, b, at)?,
            ("length", &[a]) if is_float => length(self, a)?,
            ("distance", &[a, b]) if is_float => self.operate(Sub, a, b, at).and_then(|apart| length(self, apart))?,
            ("normalize", &[a]) if is_float => length(self, a).and_then(|length| self.operate(Div, a, length, at))?,
            ("faceforward", &[normal, incident, reference]) if is_float => {
                let cosine = self.counted_dot(reference, incident, at)?;
                let faces = self.b.apply(Op::FLt, &[cosine, zero]);
                let sign = self.b.select(faces, one, minus_one);
                self.operate(Mul, normal, sign, at)?
            }
            ("reflect", &[incident, normal]) if is_float => {
                let cosine = self.counted_dot(normal, incident, at)?;
                let twice = self.operate(Add, cosine, cosine, at)?;
                self.operate(Mul, normal, twice, at).and_then(|along| self.operate(Sub, incident, along, at))?
            }
            ("refract", &[incident, normal, eta]) if is_float && self.b.type_of(eta) == element => {
                let cosine = self.counted_dot(normal, incident, at)?;
                let squares = [cosine, eta].map(|it| self.b.apply(Op::FMul, &[it, it]));
                let sine = self.b.apply(Op::FSub, &[one, squares[0]]);
                let bent = self.b.apply(Op::FMul, &[squares[1], sine]);
                let k = self.b.apply(Op::FSub, &[one, bent]);
                let (is_reflected, root) = (self.b.apply(Op::FLt, &[k, zero]), self.b.apply(Op::Sqrt, &[k]));
                let depth = self.b.apply(Op::FMad, &[eta, cosine, root]);
                let [eta, depth] = [eta, depth].map(|factor| self.b.select(is_reflected, zero, factor));
                let (ahead, along) = (self.operate(Mul, incident, eta, at)?, self.operate(Mul, normal, depth, at)?);
                self.operate(Sub, ahead, along, at)?
            }
            (
                "any" | "all" | "dot" | "length" | "distance" | "normalize" | "faceforward" | "reflect" | "refract",
                _,
            ) => {
                bail!(at, "no matching function for call to '{name}'")
            }
            _ => return Ok(None),
        }))
    }
}
