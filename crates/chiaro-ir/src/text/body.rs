//! Parses a function, appending each instruction exactly as written.

use chiaro_source::{Diagnostic, Limit, Result};

use super::fields::{Field, read_record};
use super::lex::{Token, name_in};
use super::parse::{Parser, declared_twice};
use crate::immediate::{Barrier, Combine, Derivative, Immediate, QuadDirection, pack_lanes};
use crate::*;

/// A name before `=`, with its type if that is written.
type Definition<'a> = (Token<'a>, Option<Type>);

struct Open<'a> {
    head: Value,
    arm: Value,
    label: Option<Token<'a>>,
    results: Vec<Definition<'a>>,
}

impl<'a> Parser<'a> {
    pub fn function(&mut self) -> Result<Function> {
        let name = self.name('@')?;
        let mut names = Vec::new();
        let params = self.list("(", ")", |parser| {
            let written = parser.try_word(|word| ["in", "out", "inout"].iter().position(|&it| it == word));
            let row_major = parser.try_word(|word| (word == "row_major").then_some(())).is_some();
            let name = parser.name('%')?;
            names.push(name);
            parser.expect(":")?;
            let direction = Direction::ALL[written.unwrap_or(0)];
            Ok(Param { name: name_in(name.text), ty: parser.ty()?, direction, row_major })
        })?;
        let result = if self.eat("->") { self.ty()? } else { Type::VOID };
        let mut function = Function::new(name_in(name.text), params, result, name.loc);
        read_record!(self, self.eat("with"), export, import, no_inline, denormals);
        function.linkage =
            Option::map(import, Linkage::Import).or(Option::map(export, Linkage::Export)).unwrap_or_default();
        (function.no_inline, function.denormals) = (no_inline, denormals);
        if self.eat("{") {
            for (position, name) in names.into_iter().enumerate() {
                let ty = function.params[position].ty;
                self.define(name, function.push(Op::Param, Flags::empty(), ty, &[], position as u32, name.loc))?;
            }
            self.body(&mut function)?;
            self.locals.clear();
        }
        Ok(function)
    }

    fn define(&mut self, name: Token<'a>, value: Value) -> Result<()> {
        self.locals.insert(name.text, value).map_or(Ok(()), |_| Err(declared_twice(name)))
    }

    fn body(&mut self, function: &mut Function) -> Result<()> {
        let mut open: Vec<Open<'a>> = Vec::new();
        loop {
            let loc = self.peek().loc;
            self.budget.check(Limit::Instructions, function.insts.len() as u64, loc)?;
            if !self.eat("}") {
                self.instruction(function, &mut open)?;
                continue;
            }
            let is_ended = function.insts.last().is_some_and(|inst| inst.op.is_terminator());
            let Some(mut construct) = open.pop() else {
                if !is_ended {
                    let op = if function.result == Type::VOID { Op::Return } else { Op::Unreachable };
                    function.push(op, Flags::empty(), Type::VOID, &[], 0, loc);
                }
                return Ok(());
            };
            if !is_ended {
                self.marker(function, Op::Exit, &[], construct.head);
            }
            let op = function.inst(construct.head).op;
            let needs_else = op == Op::If && construct.arm.index() == construct.head.index() + 1;
            if needs_else && self.eat("else") || op == Op::Switch && !self.eat("}") {
                let cases = self.arm_heading(op)?;
                self.next_marker(function, &mut construct, Op::Arm, &cases);
                open.push(construct);
                continue;
            }
            if needs_else {
                self.next_marker(function, &mut construct, Op::Arm, &[]);
                self.marker(function, Op::Exit, &[], construct.head);
            }
            self.close(function, construct)?;
        }
    }

    fn marker(&self, function: &mut Function, op: Op, args: &[Value], head: Value) -> Value {
        function.push(op, Flags::empty(), Type::VOID, args, head.index() as u32, function.loc_of(head))
    }

    fn next_marker(&self, function: &mut Function, construct: &mut Open<'a>, op: Op, args: &[Value]) {
        let marker = self.marker(function, op, args, construct.head);
        function.insts[std::mem::replace(&mut construct.arm, marker).index()].imm = marker.index() as u32;
    }

    /// The operands of an `arm`, and its brace.
    fn arm_heading(&mut self, construct: Op) -> Result<Vec<Value>> {
        let has_operands = match construct {
            Op::Switch if self.eat("default") => false,
            Op::Switch => self.expect("case").map(|()| true)?,
            _ => construct == Op::Loop && self.eat("unroll"),
        };
        let operands = if has_operands { self.operands(Op::Arm)? } else { Vec::new() };
        self.expect("{").map(|()| operands)
    }

    fn close(&mut self, function: &mut Function, mut construct: Open<'a>) -> Result<()> {
        self.next_marker(function, &mut construct, Op::End, &[]);
        function.insts[construct.head.index()].imm = construct.arm.index() as u32;
        construct.label.map(|label| self.locals.remove(label.text));
        for (position, (name, ty)) in construct.results.into_iter().enumerate() {
            let ty = ty.ok_or_else(|| needs_type(name))?;
            self.define(name, function.push(Op::Result, Flags::empty(), ty, &[], position as u32, name.loc))?;
        }
        Ok(())
    }

    fn instruction(&mut self, function: &mut Function, open: &mut Vec<Open<'a>>) -> Result<()> {
        let mut results = Vec::new();
        while self.peek().text.starts_with('%') {
            results.push((self.name('%')?, self.eat(":").then(|| self.ty()).transpose()?));
            if !self.eat(",") {
                self.expect("=")?;
                break;
            }
        }
        let flags = std::iter::from_fn(|| self.try_word(Flags::from_name)).collect();
        let (loc, op) = (self.peek().loc, self.op()?);
        if op.is_construct() {
            let head = function.push(op, flags, Type::VOID, &[], 0, loc);
            open.push(self.construct(function, head, results)?);
            return Ok(());
        }
        let (imm, lanes, args) = if matches!(op, Op::Exit | Op::Continue) {
            let head = self.locals.get(self.peek().text).copied();
            let head =
                self.word("the label of an enclosing construct", |text| head.filter(|_| text.starts_with('$')))?;
            let args = if self.at("(") { self.list("(", ")", Self::value)? } else { Vec::new() };
            (head.index() as u32, 0, args)
        } else {
            let (imm, lanes) = self.immediate(op)?;
            (imm, lanes, self.operands(op)?)
        };
        let types = self.types_of(function, &args)?;
        if let (Op::Exit, Ok(at)) = (op, open.binary_search_by_key(&Value::inst(imm), |construct| construct.head)) {
            open[at].results.iter_mut().zip(&types).for_each(|(result, &ty)| _ = result.1.get_or_insert(ty));
        }
        let ty = match results[..] {
            [] => Type::VOID,
            [(_, Some(ty))] => ty,
            [(name, None)] => match types.first().and_then(|ty| ty.element()) {
                Some(scalar) if op == Op::Shuffle => Type::vector(scalar, lanes),
                _ => self.cx.implied_type(function, op, &args, imm).ok_or_else(|| needs_type(name))?,
            },
            [_, (name, _), ..] => return Err(Diagnostic::error(name.span(), "only a construct has several results")),
        };
        let value = function.push(op, flags, ty, &args, imm, loc);
        results.first().map_or(Ok(()), |result| self.define(result.0, value))
    }

    /// Also checks that there is room for the operands in an instruction.
    fn types_of(&self, function: &Function, args: &[Value]) -> Result<Vec<Type>> {
        if args.len() > Function::MAX_ARGS {
            return Err(self.expected_before("fewer operands"));
        }
        if args.iter().any(|arg| arg.as_global().is_some() && arg.index() >= self.cx.globals.len()) {
            return Err(self.expected_before("only globals that are declared above"));
        }
        Ok(args.iter().map(|&arg| self.cx.type_of(function, arg)).collect())
    }

    /// What follows a construct's keyword, up to its first instruction.
    fn construct(&mut self, function: &mut Function, head: Value, results: Vec<Definition<'a>>) -> Result<Open<'a>> {
        let op = function.inst(head).op;
        let label = self.peek().text.starts_with('$').then(|| self.name('$')).transpose()?;
        label.map_or(Ok(()), |label| self.define(label, head))?;
        let mut params = Vec::new();
        let args = match op {
            Op::If | Op::Switch => vec![self.value()?],
            Op::Loop if self.at("(") => self.list("(", ")", |parser| {
                params.push(parser.name('%')?);
                parser.expect("=")?;
                parser.value()
            })?,
            _ => Vec::new(),
        };
        let types = self.types_of(function, &args)?;
        function.set_args(head, &args);
        if op == Op::Switch {
            self.expect("{")?;
        }
        let cases = self.arm_heading(op)?;
        let arm = self.marker(function, Op::Arm, &cases, head);
        for (position, name) in params.into_iter().enumerate() {
            self.define(
                name,
                function.push(Op::Param, Flags::empty(), types[position], &[], position as u32, name.loc),
            )?;
        }
        Ok(Open { head, arm, label, results })
    }

    pub fn op(&mut self) -> Result<Op> {
        let is_written = |op: &Op| !matches!(op, Op::Arm | Op::End | Op::Param | Op::Result);
        self.word("an instruction", |text| Op::ALL.iter().copied().find(|op| op.name() == text).filter(is_written))
    }

    /// The immediate, and how many lanes it picks if it is a shuffle's.
    pub fn immediate(&mut self, op: Op) -> Result<(u32, u32)> {
        if op.immediate() == Immediate::Lanes {
            let lanes = self.list("<", ">", u8::read)?;
            let packed = (1..=4).contains(&lanes.len()).then(|| (pack_lanes(&lanes), lanes.len() as u32));
            return packed.ok_or_else(|| self.expected_before("one to four lanes"));
        }
        if !self.eat("<") {
            return Ok((0, 0));
        }
        let imm = match op.immediate() {
            Immediate::Combine => Combine::read(self)? as u32,
            Immediate::Derivative => Derivative::read(self)? as u32,
            Immediate::QuadDirection => QuadDirection::read(self)? as u32,
            Immediate::Builtin => Builtin::read(self)? as u32,
            Immediate::Barrier => Barrier::read(self)?.bits(),
            Immediate::Function => self.function_id()?.0,
            Immediate::String => append(Field::read(self)?, &mut self.cx.strings),
            Immediate::Foreign => append(Field::read(self)?, &mut self.cx.foreign),
            Immediate::Unused | Immediate::UpTo(_) | Immediate::Index | Immediate::Lanes => u32::read(self)?,
        };
        self.expect(">").map(|()| (imm, 0))
    }

    /// They start on the instruction's line. Those left off the end are absent.
    pub fn operands(&mut self, op: Op) -> Result<Vec<Value>> {
        let mut args = Vec::new();
        let mut more = !self.peek().starts_line && !self.at("}");
        while more {
            if args.len() == Function::MAX_ARGS {
                return Err(self.expected("fewer operands"));
            }
            args.push(self.value()?);
            more = self.eat(",");
        }
        if !op.takes_list() {
            args.resize(args.len().max(op.operands().len()), Value::ABSENT);
        }
        Ok(args)
    }
}

fn append<T>(item: T, table: &mut Vec<T>) -> u32 {
    table.push(item);
    table.len() as u32 - 1
}

fn needs_type(name: Token<'_>) -> Box<Diagnostic> {
    Diagnostic::error(name.span(), format!("the type of `{}` must be written", name.text))
}
