//! Attributes in brackets, and what follows a declaration's colons.

use chiaro_front::Tokens;
use chiaro_hlsl_decl::{Annotations, Attribute, AttributeArg, PayloadAccess, Register, Semantic, Ty};
use chiaro_pp::TokenKind;
use chiaro_source::{Limit, Result, Span};

use crate::reader::Reader;
use crate::word::{Keyword, Word};

impl Reader<'_> {
    #[inline]
    pub fn attributes(&mut self) -> Result<Annotations> {
        let mut annotations = Annotations::default();
        self.more_attributes(&mut annotations).map(|()| annotations)
    }

    /// Those at the cursor, after some that were read before.
    pub fn attributes_after(&mut self, earlier: &[Attribute]) -> Result<Annotations> {
        let mut annotations = Annotations::default();
        annotations.attributes.extend_from_slice(earlier);
        self.more_attributes(&mut annotations).map(|()| annotations)
    }

    #[inline]
    pub fn more_attributes(&mut self, annotations: &mut Annotations) -> Result<()> {
        if self.kind() == TokenKind::OpenBracket { self.attribute_lists(annotations) } else { Ok(()) }
    }

    #[inline(never)]
    fn attribute_lists(&mut self, annotations: &mut Annotations) -> Result<()> {
        let attributes = &mut annotations.attributes;
        while self.eat(TokenKind::OpenBracket) {
            let doubled = self.eat(TokenKind::OpenBracket);
            while self.kind() == TokenKind::Word {
                attributes.push(self.attribute()?);
                self.within(self.unit.budget.check(Limit::Chain, attributes.len() as u64, self.span()))?;
                if !self.eat(TokenKind::Comma) {
                    break;
                }
            }
            self.expect(TokenKind::CloseBracket)?;
            if doubled {
                self.expect(TokenKind::CloseBracket)?;
            }
        }
        Ok(())
    }

    fn attribute(&mut self) -> Result<Attribute> {
        let first = self.advance();
        let mut name = self.text(first.text).to_ascii_lowercase();
        while self.eat(TokenKind::ColonColon) {
            let part = self.identifier()?;
            name = format!("{name}::{}", self.text(part.text).to_ascii_lowercase());
        }
        let mut args = Vec::new();
        if self.eat(TokenKind::OpenParen) {
            while self.kind() != TokenKind::CloseParen {
                args.push(self.attribute_arg(&name)?);
                if !self.eat(TokenKind::Comma) {
                    break;
                }
            }
            self.expect(TokenKind::CloseParen)?;
        }
        Ok(Attribute { name, args, span: first.span })
    }

    fn attribute_arg(&mut self, attribute: &str) -> Result<AttributeArg> {
        let is_bare = self.at_identifier() && matches!(self.kind_after(1), TokenKind::Comma | TokenKind::CloseParen);
        if is_bare && (attribute == "maxrecordssharedwith" || !self.names_constant(self.token().text)) {
            return Ok(AttributeArg::Name(self.advance().text));
        }
        if attribute == "clipplanes" {
            let mut path = String::new();
            while !matches!(self.kind(), TokenKind::Comma | TokenKind::CloseParen | TokenKind::End) {
                for token in
                    (self.here.cursor.index..self.after_group(self.here.cursor.index)).map(|at| self.token_at(at))
                {
                    path += match token.kind.spelling() {
                        "(" | ")" => "",
                        "" => self.text(token.text),
                        punctuation => punctuation,
                    };
                }
                self.skip_group();
            }
            return Ok(AttributeArg::Name(self.unit.names.intern(&path)));
        }
        let value = self.enclosed(Self::assignment_expression)?;
        self.attribute_value(value)
    }

    /// Whether the `:` at the cursor starts a bit-field's width that no annotation could be: `sizeof(T)`, `A::B`.
    fn at_computed_width(&self) -> bool {
        match self.kind_after(2) {
            TokenKind::ColonColon | TokenKind::Less => true,
            TokenKind::OpenParen => matches!(
                self.word_at(self.here.cursor.index + 1),
                Some(Word::Keyword(Keyword::Sizeof) | Word::Numeric(_))
            ),
            _ => false,
        }
    }

    /// Reads each `: semantic`, `: register(...)`, `: packoffset(...)` and payload qualifier.
    #[inline]
    pub fn trailing_annotations(&mut self, annotations: &mut Annotations) -> Result<()> {
        if self.kind() == TokenKind::Colon { self.after_colons(annotations) } else { Ok(()) }
    }

    #[inline(never)]
    fn after_colons(&mut self, annotations: &mut Annotations) -> Result<()> {
        while self.kind() == TokenKind::Colon && self.kind_after(1) == TokenKind::Word && !self.at_computed_width() {
            self.advance();
            let word = self.advance();
            let span = word.span;
            let count = annotations.registers.len() + annotations.payload_access.len();
            self.within(self.unit.budget.check(Limit::Chain, count as u64, span))?;
            if !self.eat(TokenKind::OpenParen) {
                annotations.semantic = Some(Semantic { text: word.text, span });
                continue;
            }
            match self.text(word.text).to_ascii_lowercase().as_str() {
                "register" => annotations.registers.push(self.register(span)?),
                "packoffset" => annotations.pack_offset = Some((self.pack_offset()?, span)),
                access @ ("read" | "write") => {
                    let mut stages = Vec::new();
                    while self.at_identifier() {
                        stages.push(self.advance().text);
                        self.eat(TokenKind::Comma);
                    }
                    annotations.payload_access.push(PayloadAccess { write: access == "write", stages, span });
                }
                other => bail!(span, "expected 'register' or 'packoffset', not '{other}'"),
            }
            self.expect(TokenKind::CloseParen)?;
        }
        Ok(())
    }

    fn register(&mut self, span: Span) -> Result<Register> {
        let mut register = Register { profile: None, slot: None, space: None, span };
        loop {
            let word = self.identifier()?;
            let text = self.text(word.text);
            let is_first = register == Register { profile: None, slot: None, space: None, span };
            if let Some(number) = text.strip_prefix("space").filter(|_| register.space.is_none()) {
                let Ok(space) = number.parse() else { bail!(word.span, "a space's number must be an integer") };
                register.space = Some(space);
            } else if let Some((letter, index)) = numbered(text).filter(|_| register.slot.is_none()) {
                if self.eat(TokenKind::OpenBracket) {
                    let subscript = self.expression()?;
                    let subscript = self.convert(subscript, Ty::UINT)?;
                    self.integer_constant(subscript)?;
                    self.expect(TokenKind::CloseBracket)?;
                }
                register.slot = Some((letter, index));
            } else if is_first && self.kind() == TokenKind::Comma {
                register.profile = Some(word.text);
            } else {
                bail!(word.span, "expected a register such as 't0', or a space such as 'space1'");
            }
            if !self.eat(TokenKind::Comma) {
                return Ok(register);
            }
        }
    }

    fn pack_offset(&mut self) -> Result<u32> {
        let word = self.identifier()?;
        let register = match self.text(word.text) {
            text if let Some(('c', index @ ..0x1000_0000)) = numbered(text) => index,
            _ => bail!(word.span, "expected a constant register such as 'c0'"),
        };
        let mut component = 0;
        if self.eat(TokenKind::Dot) {
            let lane = self.identifier()?;
            component = match ["x", "y", "z", "w", "r", "g", "b", "a"].iter().position(|&it| it == self.text(lane.text))
            {
                Some(position) => position as u32 % 4,
                None => bail!(lane.span, "a packoffset's component must be x, y, z or w"),
            };
        }
        Ok(register * 16 + component * 4)
    }
}

/// The letter and number of `t12`. A letter alone has the number 0.
fn numbered(text: &str) -> Option<(char, u32)> {
    let mut chars = text.chars();
    let letter = chars.next()?.to_ascii_lowercase();
    Some((letter, if chars.as_str().is_empty() { 0 } else { chars.as_str().parse().ok()? }))
}
