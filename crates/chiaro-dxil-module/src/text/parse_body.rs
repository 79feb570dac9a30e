//! Parses a function's blocks and instructions.

use std::borrow::Cow;

use chiaro_source::{Loc, Result};
use rustc_hash::FxHashMap;

use super::lex::{Kind, Token};
use super::parse::{Parser, is_number};
use super::print_body::PLAIN_OPS;
use crate::llvm::*;

const LOCAL: Kind = Kind::Sigil(b'%');

struct BodyParser<'p, 't> {
    outer: &'p mut Parser<'t>,
    body: Body,
    locals: FxHashMap<Cow<'t, str>, Value>,
    /// The number of the next value that has no name.
    next_number: u64,
    /// Each use of a local, which stands as metadata with its position here until the body's end.
    uses: Vec<(Token<'t>, Type)>,
    /// Those of the instruction being parsed.
    operands: Vec<Value>,
    attributes: Vec<(u32, Attribute)>,
}

impl<'t> Parser<'t> {
    pub fn body(&mut self, id: FunctionId, names: &[Option<&'t str>]) -> Result<()> {
        let body = Body::new(self.module.types.signature(self.module.function(id).ty).unwrap_or_default().1);
        let (locals, uses, operands, attributes) = Default::default();
        let mut this = BodyParser { outer: self, body, locals, next_number: 0, uses, operands, attributes };
        (0..).zip(names).try_for_each(|(index, &name)| this.define(name, Value::argument(index)))?;
        this.outer.at.expect("{")?;
        while this.body.layout.is_empty() || !this.outer.at.eat("}") {
            this.block()?;
        }
        self.module.function_mut(id).body = Some(this.resolve()?);
        Ok(())
    }
}

impl<'t> BodyParser<'_, 't> {
    fn define(&mut self, name: Option<&'t str>, value: Value) -> Result<()> {
        let name = name.map_or_else(|| self.next_number.to_string().into(), Cow::Borrowed);
        match is_number(&name) {
            true => self.next_number = name.parse::<u32>().map_or(0, u64::from) + 1,
            false => self.body.names.push((value, self.outer.at.text(&name)?.into())),
        }
        let twice = |_| self.outer.at.fault(format_args!("`%{name}` is defined twice"));
        self.locals.insert(name.clone(), value).map_or(Ok(()), twice)
    }

    fn resolve(mut self) -> Result<Body> {
        let (module, mut values) = (&self.outer.module, Vec::with_capacity(self.uses.len()));
        for &(Token { text, line, .. }, stated) in &self.uses {
            let Some(&value) = self.locals.get(text) else { fail!("line {line}: `%{text}` is not defined") };
            let ty = module.type_in(&self.body, value);
            if ty != stated {
                fail!("line {line}: `%{text}` has the type `{}`, not `{}`", module.spell(ty), module.spell(stated));
            }
            values.push(value);
        }
        self.body.map_operands(|operand| operand.as_metadata().map_or(operand, |md| values[md.index()]));
        Ok(self.body)
    }

    fn block(&mut self) -> Result<()> {
        let (block, label) = (self.body.add_block(), self.outer.at.take(Kind::Label));
        self.body.layout.push(block);
        self.define(label, block.into())?;
        loop {
            let name = self.outer.at.take(LOCAL);
            name.map_or(Ok(()), |_| self.outer.at.expect("="))?;
            self.operands.clear();
            let (op, ty) = self.instruction()?;
            let inst = self.body.add_inst(op, ty, &self.operands, Loc::default());
            self.body.blocks[block.index()].push(inst);
            match name {
                _ if ty != Type::VOID => self.define(name, inst.into())?,
                Some(name) => {
                    return self.outer.at.fault(format_args!("`%{name}` names an instruction with no result"));
                }
                None => {}
            }
            if !self.attributes.is_empty() {
                let list = self.outer.module.attributes.intern(std::mem::take(&mut self.attributes));
                self.body.call_attributes.push((inst, list));
            }
            while self.outer.at.eat(",") {
                let kind = self.outer.at.require(Kind::Sigil(b'!'), "a kind of metadata", Some)?;
                let (kind, node) = (self.outer.at.text(kind)?.into(), self.outer.node()?);
                self.body.attachments.push(Attachment { inst, kind, node });
            }
            if op.is_terminator() {
                return Ok(());
            }
        }
    }

    /// Adds an operand whose type is known.
    fn value(&mut self, ty: Type) -> Result<()> {
        let token = self.outer.at.peek();
        let value = if self.outer.at.take(LOCAL).is_some() {
            self.uses.push((token, ty));
            Md(self.uses.len() as u32 - 1).into()
        } else {
            self.outer.constant(ty)?
        };
        self.operands.push(value);
        Ok(())
    }

    /// Adds an operand that is written with its type, and gives the type.
    fn typed(&mut self) -> Result<Type> {
        let ty = self.outer.ty()?;
        if ty == Type::LABEL { self.outer.at.fault("a block is not a value") } else { self.value(ty).map(|()| ty) }
    }

    fn then_typed(&mut self) -> Result<Type> {
        self.outer.at.expect(",")?;
        self.typed()
    }

    fn then_of_type(&mut self, wanted: Type) -> Result<()> {
        let found = self.then_typed()?;
        self.outer.check_type(found, wanted)
    }

    /// Adds two operands that share a type.
    fn pair(&mut self) -> Result<Type> {
        let ty = self.typed()?;
        self.outer.at.expect(",")?;
        self.value(ty).map(|()| ty)
    }

    fn label(&mut self, words: &str) -> Result<()> {
        self.outer.at.expect(words)?;
        self.value(Type::LABEL)
    }

    /// Takes a comma that another operand follows.
    fn has_more(&mut self) -> bool {
        let next = self.outer.at.ahead(1);
        next.kind != Kind::Sigil(b'!') && (next.kind, next.text) != (Kind::Plain, "align") && self.outer.at.eat(",")
    }

    /// Adds a pointer, and gives what it points to.
    fn pointer(&mut self) -> Result<Type> {
        let ty = self.typed()?;
        self.outer.module.types.pointee(ty).map_or_else(|| self.outer.at.fault("this needs a pointer"), Ok)
    }

    /// Adds literal indices, and gives the member that they lead to.
    fn indices(&mut self, mut ty: Type) -> Result<Type> {
        self.outer.at.expect(",")?;
        loop {
            let index: u16 = self.outer.at.number()?;
            let Some(member) = self.outer.module.types.member(ty, index.into()) else {
                return self.outer.at.fault(format_args!("there is no member {index}"));
            };
            self.operands.push(Value::index(index.into()));
            ty = member;
            if !self.has_more() {
                return Ok(ty);
            }
        }
    }

    fn instruction(&mut self) -> Result<(Op, Type)> {
        let at = &mut self.outer.at;
        if let Some(op) = at.word(|word| PLAIN_OPS.iter().find(|row| row.1 == word)) {
            return self.plain(op.0).map(|ty| (op.0, ty));
        }
        if let Some(op) = at.word(BinaryOp::from_name) {
            let (flags, ty) = (self.outer.flags(), self.pair()?);
            return match op.is_float() == self.outer.module.types.scalar(ty).is_float() {
                true => Ok((Op::Binary(op, flags), ty)),
                false => self.outer.at.fault(format_args!("`{}` does not take this type", op.name())),
            };
        }
        if let Some(op) = at.word(CastOp::from_name) {
            self.typed()?;
            self.outer.at.expect("to")?;
            return Ok((Op::Cast(op), self.outer.ty()?));
        }
        if let Some(is_float) = at.word(|word| ["icmp", "fcmp"].contains(&word).then_some(word == "fcmp")) {
            let read = |word| Predicate::ALL.iter().find(|it| it.name() == word && it.is_float() == is_float);
            let (flags, &predicate) = (self.outer.flags(), self.outer.at.require(Kind::Plain, "a predicate", read)?);
            let ty = self.pair()?;
            return Ok((Op::Compare(predicate, flags), self.outer.module.types.comparison(ty)));
        }
        if at.eat("call") || at.eat("tail call") {
            self.call()
        } else if at.eat("phi") {
            self.phi().map(|ty| (Op::Phi, ty))
        } else if at.eat("switch") {
            self.switch().map(|()| (Op::Switch, Type::VOID))
        } else if at.eat("unreachable") {
            Ok((Op::Unreachable, Type::VOID))
        } else {
            self.memory()
        }
    }

    fn plain(&mut self, op: Op) -> Result<Type> {
        match op {
            Op::Ret if self.outer.at.eat("void") => return Ok(Type::VOID),
            Op::Br if self.outer.at.eat("label") => return self.value(Type::LABEL).map(|()| Type::VOID),
            _ => {}
        }
        let first = self.typed()?;
        let element = self.outer.module.types.scalar(first);
        match op {
            Op::Br => {
                self.outer.check_type(first, Type::I1)?;
                self.label(", label")?;
                self.label(", label").map(|()| Type::VOID)
            }
            Op::Select => {
                let ty = self.then_typed()?;
                self.then_of_type(ty).map(|()| ty)
            }
            Op::ExtractValue => self.indices(first),
            Op::InsertValue => {
                let (inserted, member) = (self.then_typed()?, self.indices(first)?);
                self.outer.check_type(inserted, member).map(|()| first)
            }
            Op::ExtractElement => self.then_typed().map(|_| element),
            Op::InsertElement => {
                self.then_of_type(element)?;
                self.then_typed().map(|_| first)
            }
            Op::ShuffleVector => {
                let ((), mask) = (self.then_of_type(first)?, self.then_typed()?);
                match *self.outer.module.types.get(mask) {
                    TypeDef::Vector { length, .. } => Ok(self.outer.module.types.vector(element, length)),
                    _ => self.outer.at.fault("the mask is not a vector"),
                }
            }
            _ => Ok(Type::VOID),
        }
    }

    fn phi(&mut self) -> Result<Type> {
        let ty = self.outer.ty()?;
        while self.operands.is_empty() || self.has_more() {
            self.outer.at.expect("[")?;
            self.value(ty)?;
            self.label(",")?;
            self.outer.at.expect("]")?;
        }
        if ty == Type::LABEL { self.outer.at.fault("a block is not a value") } else { Ok(ty) }
    }

    fn switch(&mut self) -> Result<()> {
        let ty = self.typed()?;
        self.label(", label")?;
        self.outer.at.expect("[")?;
        while !self.outer.at.eat("]") {
            let case = self.outer.typed_constant()?;
            self.outer.check_type(self.outer.module.type_of(case), ty)?;
            self.operands.push(case);
            self.label(", label")?;
        }
        Ok(())
    }

    fn call(&mut self) -> Result<(Op, Type)> {
        self.outer.at.eat("fastcc");
        self.outer.attributes(0, &mut self.attributes)?;
        let (result, symbols) = (self.outer.ty()?, &self.outer.symbols);
        let read = |name| symbols.get(name)?.as_function();
        let callee = self.outer.at.require(Kind::Sigil(b'@'), "a function that is declared", read)?;
        self.operands.push(callee.into());
        self.outer.at.expect("(")?;
        let mut types = Vec::new();
        while self.outer.at.continues(types.len(), ")")? {
            types.push(self.outer.ty()?);
            self.outer.attributes(types.len() as u32, &mut self.attributes)?;
            self.value(types[types.len() - 1])?;
        }
        self.outer.attributes(Attribute::FUNCTION, &mut self.attributes)?;
        let stated = self.outer.module.types.function(result, &types);
        self.outer.check_type(stated, self.outer.module.function(callee).ty)?;
        Ok((self.outer.module.call_op(&self.operands), result))
    }

    fn memory(&mut self) -> Result<(Op, Type)> {
        let at = &mut self.outer.at;
        if at.eat("alloca") {
            let contents = self.outer.ty()?;
            let count = if self.has_more() { self.outer.typed_constant()? } else { self.outer.module.i32(1) };
            self.operands.push(count);
            let pointer = self.outer.module.types.pointer(contents, AddressSpace::DEFAULT);
            Ok((Op::Alloca { align: self.outer.alignment()? }, pointer))
        } else if at.eat("load") {
            let (volatile, ty, ()) = (at.eat("volatile"), self.outer.ty()?, self.outer.at.expect(",")?);
            let pointee = self.pointer()?;
            self.outer.check_type(ty, pointee)?;
            Ok((Op::Load { align: self.outer.alignment()?, volatile }, ty))
        } else if at.eat("store") {
            let (volatile, ty, ()) = (at.eat("volatile"), self.typed()?, self.outer.at.expect(",")?);
            let pointee = self.pointer()?;
            self.outer.check_type(ty, pointee)?;
            self.operands.swap(0, 1);
            Ok((Op::Store { align: self.outer.alignment()?, volatile }, Type::VOID))
        } else if at.eat("getelementptr") {
            let (in_bounds, stated, pointer) = (at.eat("inbounds"), self.outer.ty()?, self.then_typed()?);
            while self.has_more() {
                self.typed()?;
            }
            Ok((
                Op::GetElementPtr { in_bounds },
                self.outer.element_pointer_type(stated, pointer, &self.operands[1..])?,
            ))
        } else if at.eat("atomicrmw") {
            let (op, ty) = (at.require(Kind::Plain, "an atomic operation", AtomicOp::from_name)?, self.pointer()?);
            self.then_of_type(ty)?;
            self.outer.at.expect("seq_cst").map(|()| (Op::Atomic(op), ty))
        } else if at.eat("cmpxchg") {
            let ty = self.pointer()?;
            self.then_of_type(ty)?;
            self.then_of_type(ty)?;
            self.outer.at.expect("seq_cst seq_cst")?;
            Ok((Op::CompareExchange, self.outer.module.types.structure("", &[ty, Type::I1])))
        } else {
            at.expected("an instruction")
        }
    }
}
