//! Function prototypes and bodies.

use chiaro_front::Tokens;
use chiaro_ir::{Builder, Direction, Function, Param, Space, Type, Value};
use chiaro_pp::{Token, TokenKind};
use chiaro_source::{Limit, Result, Symbol};

use super::Declared;
use crate::Api;
use crate::check::{Expr, Prototype};
use crate::shader::{Entity, Parser};
use crate::word::{ATOMIC_COUNTER, Qualifier as Q, Word};

impl Parser<'_, '_, '_> {
    /// The rest of a function, from its `(`.
    pub fn function(&mut self, head: Declared, mut attributes: Vec<String>) -> Result<()> {
        self.allow_only(&head.qualifiers, Q::empty(), Q::empty(), "a function's result")?;
        let at = head.name.span;
        let params = self.parameters(head.qualifiers.instruction.is_some())?;
        attributes.extend(self.attributes());
        if ["inline", "noinline"].iter().all(|&name| attributes.iter().any(|it| it == name)) {
            bail!(at, "a function cannot be both 'inline' and 'noinline'");
        }
        self.function_attributes(&attributes);
        if self.is_unsized(head.ty) {
            bail!(at, "an array that a function returns needs a length");
        }
        if self.text(head.name.text) == "main" && (head.ty != Type::VOID || !params.is_empty()) {
            bail!(at, "'main' takes nothing and returns nothing");
        }
        let index = self.prototype(&head, &params)?;
        if self.kind() != TokenKind::OpenBrace || self.result.is_some() {
            return self.expect(TokenKind::Semicolon);
        }
        if std::mem::replace(&mut self.s.prototypes[index].is_defined, true) {
            bail!(at, "redefinition of '{}'", self.text(head.name.text));
        }
        self.s.functions[index].loc = at.loc();
        let declaration = self.s.functions[index].without_body();
        let mut b = Builder::new(self.b.cx, declaration);
        let errors = self.s.diagnostics.error_count();
        let result = Parser::new(self.s, &mut b).in_block(|this| this.body(&head, &params));
        // An error can leave constructs open.
        if result.is_ok() && errors == self.s.diagnostics.error_count() {
            self.s.functions[index] = b.finish();
        }
        result
    }

    fn parameters(&mut self, is_instruction: bool) -> Result<Vec<Declared>> {
        self.expect(TokenKind::OpenParen)?;
        if self.word() == Some(Word::Type(chiaro_ir::TypeKind::Void)) && self.kind_after(1) == TokenKind::CloseParen {
            self.advance();
        }
        let mut params = Vec::new();
        while self.kind() != TokenKind::CloseParen || !params.is_empty() {
            let mut qualifiers = self.qualifiers()?;
            self.allow_only(
                &qualifiers,
                Q::IN | Q::OUT | Q::CONST | Q::MEMORY | Q::BY_REFERENCE | Q::LITERAL,
                Q::empty(),
                "a parameter",
            )?;
            if qualifiers.flags.contains(Q::BY_REFERENCE) && !is_instruction {
                qualifiers.flags |= Q::IN | Q::OUT;
            }
            qualifiers.flags |= if qualifiers.flags.contains(Q::OUT) { Q::OUT } else { Q::IN };
            let element = self.qualified_type(&qualifiers)?;
            let name = match self.kind() {
                TokenKind::Word => self.identifier()?,
                _ => Token { text: Symbol::EMPTY, ..self.token() },
            };
            let ty = self.array_suffix(element)?;
            if ty == Type::VOID || self.is_unsized(ty) {
                bail!(name.span, "a parameter cannot have the type '{}'", self.describe(ty));
            }
            if qualifiers.flags.contains(Q::OUT)
                && (qualifiers.flags.contains(Q::CONST)
                    || self.holds_handles(ty)
                    || ty == ATOMIC_COUNTER && self.s.profile.api == Api::OpenGl)
            {
                bail!(name.span, "this parameter cannot be an output");
            }
            self.check_size(ty)?;
            params.push(Declared { name, ty, qualifiers });
            if !self.eat(TokenKind::Comma) {
                break;
            }
        }
        self.within(Limit::Chain, params.len() as u64)?;
        self.expect(TokenKind::CloseParen)?;
        Ok(params)
    }

    /// Finds or adds a prototype.
    fn prototype(&mut self, head: &Declared, params: &[Declared]) -> Result<usize> {
        if !matches!(self.s.bindings.of(head.name.text, self.s.block).next(), Some(Entity::Functions)) {
            self.declare(head.name, Entity::Functions)?;
        }
        let signature: Vec<(Type, Q)> = params
            .iter()
            .map(|it| (it.ty, it.qualifiers.flags & (Q::IN | Q::OUT | Q::MEMORY | Q::BY_REFERENCE | Q::LITERAL)))
            .collect();
        let key = (head.name.text, params.iter().map(|it| it.ty).collect());
        if let Some(&index) = self.s.signatures.get(&key) {
            if (self.s.prototypes[index].result, &self.s.prototypes[index].params) != (head.ty, &signature) {
                bail!(head.name.span, "this differs from an earlier declaration only in its result or its qualifiers");
            }
            return Ok(index);
        }
        self.s.signatures.insert(key, self.s.prototypes.len());
        self.s.overloads.entry(head.name.text).or_default().push(self.s.prototypes.len());
        let in_memory = self.in_memory(head.ty);
        let hidden = in_memory.then(|| Param {
            name: String::new(),
            ty: head.ty.pointer(Space::Function),
            direction: Direction::Out,
            ..Param::default()
        });
        let lowered = params.iter().map(|param| {
            let direction = match param.qualifiers.flags & (Q::IN | Q::OUT) {
                Q::IN => Direction::In,
                Q::OUT => Direction::Out,
                _ => Direction::InOut,
            };
            let ty = match param.ty {
                ATOMIC_COUNTER if self.s.profile.api == Api::OpenGl => param.ty.pointer(Space::Storage),
                ty if self.is_uniform_struct(ty) => ty.pointer(Space::Uniform),
                ty if direction != Direction::In || self.in_memory(ty) => ty.pointer(Space::Function),
                ty => ty,
            };
            Param { name: self.text(param.name.text).into(), ty, direction, ..Param::default() }
        });
        let result = if in_memory { Type::VOID } else { head.ty };
        let function = Function::new(
            self.text(head.name.text),
            hidden.into_iter().chain(lowered).collect(),
            result,
            head.name.span.loc(),
        );
        self.s.functions.push(function);
        self.s.prototypes.push(Prototype {
            result: head.ty,
            params: signature,
            is_defined: false,
            instruction: head.qualifiers.instruction.clone(),
        });
        Ok(self.s.prototypes.len() - 1)
    }

    fn body(&mut self, head: &Declared, params: &[Declared]) -> Result<()> {
        let first = u32::from(self.in_memory(head.ty));
        self.result = Some((head.ty, Value::inst(0)));
        for (position, param) in (first..).zip(params).filter(|(_, param)| param.name.text != Symbol::EMPTY) {
            let (mut value, at) = (Value::inst(position), param.name.span);
            let is_fixed = param.qualifiers.flags.contains(Q::CONST) || self.holds_handles(param.ty);
            if !self.b.type_of(value).is_pointer() && !is_fixed {
                value = self.copied(param.ty, value);
            }
            let variable = self.of_operand(param.ty, value, at);
            self.show_variable(param.name, &variable, position - first + 1);
            let marks = param.qualifiers.flags - Q::IN - Q::OUT;
            self.declare(param.name, Entity::Variable(Expr { marks, ..variable }))?;
        }
        let returns = self.s.returns;
        self.s.has_returned = false;
        self.braced_statements()?;
        if head.ty != Type::VOID && returns == self.s.returns {
            bail!(head.name.span, "'{}' does not return a value", self.text(head.name.text));
        }
        Ok(())
    }
}
