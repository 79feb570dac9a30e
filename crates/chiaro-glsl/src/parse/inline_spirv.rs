//! GL_EXT_spirv_intrinsics: instructions, types, decorations and execution modes that the source gives by number.

use chiaro_front::Tokens;
use chiaro_front::literal::unescape;
use chiaro_ir::module::{Foreign, ForeignDecoration, STORAGE_CLASS};
use chiaro_ir::types::ForeignTypeOperand;
use chiaro_ir::{Type, Value};
use chiaro_pp::TokenKind;
use chiaro_source::Result;

use super::Qualifiers;
use crate::check::{Expr, Form};
use crate::shader::{Entity, Parser};

/// What stands in the parentheses of a `spirv_` word.
#[derive(Default)]
struct Arguments {
    id: Option<u32>,
    set: Option<String>,
    strings: Vec<String>,
    operands: Vec<ForeignTypeOperand>,
}

impl Parser<'_, '_, '_> {
    /// A `spirv_` qualifier. An execution mode takes effect at once.
    pub fn spirv_qualifier(&mut self, qualifiers: &mut Qualifiers) -> Result<()> {
        let word = self.advance();
        let name = self.text(word.text).to_owned();
        let Arguments { id, set, strings, operands } = self.spirv_arguments(name.ends_with("_id"))?;
        if let Some(opcode) = id.filter(|_| name == "spirv_instruction") {
            qualifiers.instruction = Some(Foreign { opcode, set, ..Foreign::default() });
            return Ok(());
        }
        let mut decoration = ForeignDecoration { strings, ..ForeignDecoration::default() };
        for operand in operands {
            match operand {
                ForeignTypeOperand::Literal(word) => decoration.literals.push(word),
                ForeignTypeOperand::Constant(value) => decoration.ids.push(value),
                ForeignTypeOperand::Type(_) => bail!(word.span, "'{name}' takes no types"),
            }
        }
        if decoration.literals.is_empty() {
            bail!(word.span, "'{name}' needs a number");
        }
        decoration.number = if name == "spirv_storage_class" { STORAGE_CLASS } else { decoration.literals.remove(0) };
        match name.starts_with("spirv_execution_mode") {
            true => self.s.interface.modes.push(decoration),
            false => qualifiers.decorations.push(decoration),
        }
        Ok(())
    }

    pub fn spirv_type(&mut self) -> Result<Type> {
        let at = self.advance().span;
        let Arguments { id: Some(opcode), operands, .. } = self.spirv_arguments(false)? else {
            bail!(at, "'spirv_type' needs an id")
        };
        Ok(self.foreign_type(opcode, operands))
    }

    /// With `takes_ids`, constants after the first are ids, not literals.
    fn spirv_arguments(&mut self, takes_ids: bool) -> Result<Arguments> {
        self.expect(TokenKind::OpenParen)?;
        let mut all = Arguments::default();
        loop {
            let token = self.token();
            if self.kind_after(1) == TokenKind::Eq {
                self.named_argument(&mut all)?;
            } else if token.kind == TokenKind::String {
                all.strings.push(self.string()?);
            } else if self.at_type() && self.at_declaration() {
                all.operands.push(ForeignTypeOperand::Type(self.specifier()?));
            } else {
                let is_id = self.text(token.text) == "spirv_id" && self.eat(TokenKind::Word)
                    || takes_ids && !all.operands.is_empty();
                let value = self.nested(Self::conditional_expression)?;
                let value = match self.lookup(token.text) {
                    Some(Entity::Variable(Expr {
                        form: Form::Block(variable, _) | Form::Memory { pointer: variable, .. },
                        ..
                    })) if is_id && !variable.is_inst() => *variable,
                    _ => self.operand(&value).map(|value| self.specialised(value).unwrap_or(Value::ABSENT))?,
                };
                all.operands.push(match self.b.cx.constants.bits(value) {
                    _ if is_id && value != Value::ABSENT => ForeignTypeOperand::Constant(value),
                    Some(bits) => ForeignTypeOperand::Literal(bits as u32),
                    None => bail!(token.span, "expected a constant"),
                });
            }
            if !self.eat(TokenKind::Comma) {
                return self.expect(TokenKind::CloseParen).map(|()| all);
            }
        }
    }

    fn named_argument(&mut self, all: &mut Arguments) -> Result<()> {
        let name = self.advance();
        self.advance();
        let is_extensions = match self.text(name.text) {
            "id" => return self.natural_number().map(|id| all.id = Some(id)),
            "set" => return self.string().map(|set| all.set = Some(set)),
            list @ ("extensions" | "capabilities") => list == "extensions",
            other => bail!(name.span, "unknown argument '{other}'"),
        };
        self.expect(TokenKind::OpenBracket)?;
        while !self.eat(TokenKind::CloseBracket) {
            match is_extensions {
                true => self.string().map(|extension| self.need_extension(&extension))?,
                false => self.natural_number().map(|capability| self.need(capability))?,
            }
            self.eat(TokenKind::Comma);
        }
        Ok(())
    }

    fn string(&mut self) -> Result<String> {
        let token = self.token();
        self.expect(TokenKind::String).or_else(|_| bail!(token.span, "expected a string"))?;
        Ok(unescape(self.text(token.text)))
    }
}
