//! Expressions, and reading and writing them.
//!
//! An expression's *operand* is its value, or for an array or a struct either a pointer to it or its value.

use chiaro_front::{Tokens, already_reported, lanes};
use chiaro_ir::{Flags, Op, Space, Type, TypeKind, Value};
use chiaro_pp::{Token, TokenKind};
use chiaro_source::{Result, Span};
use smallvec::SmallVec;

use crate::interface::{BuiltinBlock, HeapPlace};
use crate::shader::{Entity, Parser};
use crate::word::{HIT_OBJECTS, Qualifier as Q, REORDERING};

#[derive(Clone)]
pub struct Expr {
    pub ty: Type,
    pub form: Form,
    /// The qualifiers of its variable. `const` with `uniform` marks a constant expression.
    pub marks: Q,
    pub span: Span,
}

#[derive(Clone)]
pub enum Form {
    Value(Value),
    /// With no lanes, it is all that the pointer points to. That may be the type in another layout.
    Memory {
        pointer: Value,
        lanes: SmallVec<[u8; 4]>,
    },
    /// A pointer to the handle of a block, or to an array of them, and the member that is meant, if one is.
    Block(Value, Option<u32>),
    /// A member of an input or output block that has no name, by the block's pointer.
    Member(Value, u32),
    /// A structured heap's block: its offset or a variable that holds it, its type, and the member that is meant, if one is.
    HeapBlock(Value, Type, Option<u32>),
    /// An array or a struct in a heap.
    Heap(HeapPlace),
    /// An element of a carried vector or matrix, by a pointer to the whole and an index.
    Element(Value, Value),
    /// A function that is an argument, by its prototype.
    Function(usize),
    /// A texture and a sampler that a constructor has paired.
    Combined(Value, Value),
    /// `gl_in` or one of its kin, and the element that has been chosen.
    Builtins(BuiltinBlock, Option<Value>),
}

impl Expr {
    pub fn value(ty: Type, value: Value, span: Span) -> Expr {
        Expr { ty, form: Form::Value(value), marks: Q::empty(), span }
    }

    pub fn memory(ty: Type, pointer: Value, span: Span) -> Expr {
        Expr { ty, form: Form::Memory { pointer, lanes: SmallVec::new() }, marks: Q::empty(), span }
    }

    pub fn pointer(&self) -> Option<Value> {
        match &self.form {
            Form::Memory { pointer, lanes } if lanes.is_empty() => Some(*pointer),
            _ => None,
        }
    }

    pub fn is_integer(&self) -> bool {
        self.ty.is_scalar() && self.ty.element().is_some_and(|scalar| scalar.is_int())
    }
}

impl Parser<'_, '_, '_> {
    /// Whether a type is handed to functions by pointer.
    pub fn in_memory(&self, ty: Type) -> bool {
        self.b.cx.types.is_aggregate(ty) || self.is_object(ty)
    }

    /// Whether it is a ray query or a hit object, which is never copied.
    pub fn is_object(&self, ty: Type) -> bool {
        match self.b.cx.types.kind(ty) {
            TypeKind::Foreign(index) => (index as usize) < HIT_OBJECTS.len() && self.s.profile.ever_enables(REORDERING),
            kind => matches!(kind, TypeKind::RayQuery(_)),
        }
    }

    /// Whether a type, or any type that it holds, passes a test.
    pub fn holds(&self, ty: Type, test: &dyn Fn(Type) -> bool) -> bool {
        let (types, mut pending, mut seen) = (&self.b.cx.types, SmallVec::<[Type; 8]>::from_slice(&[ty]), Vec::new());
        while let Some(ty) = pending.pop().map(|ty| types.innermost(ty)) {
            if test(ty) {
                return true;
            }
            if let Some(definition) = types.as_struct(ty).filter(|_| !seen.contains(&ty)) {
                seen.push(ty);
                pending.extend(definition.members.iter().map(|member| member.ty));
            }
        }
        false
    }

    /// Whether it is one of OpenGL's structs that hold samplers, or an array of them. Those are never copied.
    pub fn is_uniform_struct(&self, ty: Type) -> bool {
        self.holds_handles(ty) && self.b.cx.types.as_struct(self.b.cx.types.innermost(ty)).is_some()
    }

    pub fn holds_handles(&self, ty: Type) -> bool {
        !ty.is_numeric() && self.holds(ty, &|ty| self.b.cx.types.as_handle(ty).is_some())
    }

    pub fn variable_named(&mut self, name: Token) -> Result<Expr> {
        let variable = match self.lookup(name.text) {
            Some(Entity::Variable(variable)) => variable.clone(),
            Some(Entity::Broken) => return Err(already_reported()),
            Some(Entity::Functions)
                if let (TokenKind::Comma | TokenKind::CloseParen, &[only]) =
                    (self.kind(), &self.s.overloads[&name.text][..]) =>
            {
                Expr { form: Form::Function(only), ..Expr::value(Type::VOID, Value::ABSENT, name.span) }
            }
            Some(_) => bail!(name.span, "'{}' is not a value", self.text(name.text)),
            None => self.builtin_variable(name)?,
        };
        self.s.runtime_uses += u64::from(!variable.marks.contains(Q::CONST | Q::UNIFORM));
        if let Form::HeapBlock(offset, block, member) = variable.form {
            return self.open_heap(offset, Expr { ty: block, span: name.span, ..variable }, member);
        }
        Ok(self.opened(Expr { span: name.span, ..variable }))
    }

    /// A block whose handle is known becomes its contents, and a member a pointer.
    pub fn opened(&mut self, expr: Expr) -> Expr {
        match expr.form {
            Form::Block(pointer, member) if self.b.cx.types.as_handle(self.b.type_of(pointer).pointee()).is_some() => {
                let handle = self.b.load(pointer);
                let contents = self.b.contents(handle);
                let pointer = member.map_or(contents, |member| self.b.access_at(contents, member));
                Expr { marks: expr.marks, ..Expr::memory(expr.ty, pointer, expr.span) }
            }
            Form::Member(block, member) => {
                Expr { marks: expr.marks, ..Expr::memory(expr.ty, self.b.access_at(block, member), expr.span) }
            }
            _ => expr,
        }
    }

    /// The expression for an operand.
    pub fn of_operand(&self, ty: Type, operand: Value, at: Span) -> Expr {
        if self.b.type_of(operand).is_pointer() { Expr::memory(ty, operand, at) } else { Expr::value(ty, operand, at) }
    }

    pub fn operand(&mut self, expr: &Expr) -> Result<Value> {
        let (pointer, picked) = match &expr.form {
            &Form::Value(value) => return Ok(value),
            Form::Memory { pointer, lanes } => (*pointer, lanes),
            &Form::Element(matrix, index) => {
                let matrix = self.b.load(matrix);
                return Ok(self.read_element(matrix, expr.ty, index));
            }
            &Form::Heap(place) => return self.heap_copy(place, expr),
            Form::Function(_) => bail!(expr.span, "a function is not a value"),
            Form::Combined(..) => {
                bail!(expr.span, "a sampler's constructor can only be an argument of a texture function")
            }
            _ => bail!(expr.span, "this can only be used one member at a time"),
        };
        if self.in_memory(expr.ty) {
            return Ok(pointer);
        }
        let mut whole = self.marked(expr, |this| this.b.load(pointer));
        if expr.marks.contains(Q::NON_UNIFORM) && expr.is_integer() && picked.is_empty() {
            whole = self.b.op(Op::NonUniform, expr.ty, &[whole]);
        }
        Ok(if picked.is_empty() { whole } else { self.pick(whole, picked, expr.ty) })
    }

    pub fn pick(&mut self, whole: Value, lanes: &[u8], ty: Type) -> Value {
        if self.b.type_of(whole).is_numeric() {
            lanes::pick(self.b, whole, lanes, ty)
        } else {
            self.pick_carried(whole, lanes, ty)
        }
    }

    /// Builds an access that must not be merged with another if the variable is volatile or coherent.
    fn marked<T>(&mut self, expr: &Expr, build: impl FnOnce(&mut Self) -> T) -> T {
        self.b.flags.set(Flags::COHERENT, expr.marks.intersects(Q::VISIBLE) && expr.ty.is_numeric());
        let result = build(self);
        self.b.flags -= Flags::COHERENT;
        result
    }

    /// A value, even of an array or a struct.
    pub fn whole_value(&mut self, expr: &Expr) -> Result<Value> {
        let operand = self.operand(expr)?;
        Ok(match self.b.type_of(operand) {
            ty if !ty.is_pointer() => operand,
            ty if ty.pointee() == expr.ty => self.b.load(operand),
            _ => {
                let copy = self.copied(expr.ty, operand);
                self.b.load(copy)
            }
        })
    }

    /// An expression as it is now, which later assignments do not change.
    pub fn evaluated(&mut self, expr: Expr) -> Result<Expr> {
        if !matches!(expr.form, Form::Memory { .. } | Form::Element(..)) {
            return Ok(expr);
        }
        let operand = self.operand(&expr)?;
        let is_fixed = self.b.type_of(operand).space().is_none_or(Space::is_read_only);
        let operand = if is_fixed { operand } else { self.copied(expr.ty, operand) };
        Ok(Expr { marks: expr.marks & Q::MEMORY | Q::CONST, ..self.of_operand(expr.ty, operand, expr.span) })
    }

    /// A new variable that holds an operand.
    pub fn copied(&mut self, ty: Type, operand: Value) -> Value {
        let copy = self.b.var(ty);
        self.store(copy, operand);
        copy
    }

    /// A part of an operand that is an array or a struct.
    pub fn part_of(&mut self, whole: Value, index: u32) -> Value {
        if !self.b.type_of(whole).is_pointer() {
            return self.b.extract(whole, index);
        }
        let part = self.b.access_at(whole, index);
        if self.in_memory(self.b.type_of(part).pointee()) { part } else { self.b.load(part) }
    }

    /// Stores an operand, part by part if the two have different layouts.
    pub fn store(&mut self, target: Value, operand: Value) {
        let (to, from) = (self.b.type_of(target).pointee(), self.b.type_of(operand));
        if from.pointee() != to {
            for index in 0..self.b.cx.types.part_count(to).unwrap_or(0) {
                let (target, part) = (self.b.access_at(target, index), self.part_of(operand, index));
                self.store(target, part);
            }
        } else if from.is_pointer() {
            self.b.op(Op::Copy, Type::VOID, &[target, operand]);
        } else {
            self.b.store(target, operand);
        }
    }

    /// The pointer and lanes of an expression that can be written.
    pub fn writable<'e>(&self, target: &'e Expr, at: Span) -> Result<(Value, &'e [u8])> {
        let (pointer, lanes) = match &target.form {
            Form::Memory { pointer, lanes } => (pointer, &lanes[..]),
            Form::Element(matrix, _) => (matrix, &[][..]),
            _ => bail!(at, "this is not assignable"),
        };
        let is_fixed = self.b.type_of(*pointer).space().is_some_and(Space::is_read_only);
        if is_fixed || target.marks.intersects(Q::CONST | Q::READ_ONLY) || self.holds_handles(target.ty) {
            bail!(at, "a read-only value is not assignable");
        }
        if (1..lanes.len()).any(|position| lanes[..position].contains(&lanes[position])) {
            bail!(at, "a swizzle that repeats a component is not assignable");
        }
        Ok((*pointer, lanes))
    }

    /// As in glslang, only a value that is copied as it stands is checked.
    pub fn check_readable(&self, expr: &Expr) -> Result<()> {
        if expr.marks.contains(Q::WRITE_ONLY) && !self.holds_handles(expr.ty) {
            bail!(expr.span, "a writeonly variable cannot be read");
        }
        Ok(())
    }

    pub fn assign(&mut self, target: &Expr, value: &Expr, at: Span) -> Result<Expr> {
        let (pointer, picked) = self.writable(target, at)?;
        if self.is_unsized(target.ty) || self.is_object(target.ty) {
            bail!(at, "a value of type '{}' cannot be assigned", self.describe(target.ty));
        }
        self.check_readable(value)?;
        let mut operand = self.converted(value, target.ty)?;
        self.b.loc = at.loc();
        if target.marks.contains(Q::PRECISE) && target.ty.is_numeric() {
            operand = self.b.op(Op::Precise, target.ty, &[operand]);
        }
        self.marked(target, |this| match picked {
            [] if let Form::Element(_, index) = target.form => this.write_element(pointer, index, operand),
            [] => this.store(pointer, operand),
            _ if !this.b.type_of(pointer).pointee().is_numeric() => this.store_carried(pointer, picked, operand),
            _ => lanes::store(this.b, pointer, picked, operand),
        });
        Ok(Expr { marks: Q::CONST, ..self.of_operand(target.ty, operand, at) })
    }
}
