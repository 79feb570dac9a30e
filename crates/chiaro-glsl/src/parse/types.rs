//! Types as the source spells them.

use chiaro_front::Tokens;
use chiaro_ir::types::ForeignTypeOperand;
use chiaro_ir::{Length, Member, Scalar, StructType, Type, TypeKind, Value};
use chiaro_pp::{Token, TokenKind};
use chiaro_source::{Limit, Result};
use chiaro_spirv_words::capability::{
    CooperativeVectorNV, LongVectorEXT, ShaderInvocationReorderEXT, ShaderInvocationReorderNV, TensorsARM,
};
use chiaro_spirv_words::op;

use super::Qualifiers;
use crate::check::{Extent, SmallFloat};
use crate::profile::Needs;
use crate::shader::{Entity, Parser};
use crate::word::{Keyword, Qualifier, Word};

/// A name with its type and qualifiers.
#[derive(Clone)]
pub struct Declared {
    pub name: Token,
    pub ty: Type,
    pub qualifiers: Qualifiers,
}

impl Parser<'_, '_, '_> {
    /// Whether a type with arguments, such as `vector<`, starts here.
    fn at_parameterised(&self) -> bool {
        self.kind_after(1) == TokenKind::Less
            && match self.text(self.token().text) {
                "vector" => self.s.profile.enables("EXT_long_vector"),
                "coopmat" => self.s.profile.enables("KHR_cooperative_matrix"),
                "fcoopmatNV" | "icoopmatNV" | "ucoopmatNV" => self.s.profile.enables("NV_cooperative_matrix"),
                "tensorLayoutNV" | "tensorViewNV" => self.s.profile.enables("NV_cooperative_matrix2"),
                "tensorARM" => self.s.profile.enables("ARM_tensors"),
                "coopvecNV" => self.s.profile.enables("NV_cooperative_vector"),
                _ => false,
            }
    }

    pub fn at_type(&self) -> bool {
        match self.word() {
            Some(Word::Type(_) | Word::ForeignType | Word::Keyword(Keyword::Struct | Keyword::SpirvType)) => true,
            Some(Word::Name) => {
                matches!(self.lookup(self.token().text), Some(Entity::Type(_))) || self.at_parameterised()
            }
            _ => false,
        }
    }

    /// Whether a type starts here that no constructor's `(` follows.
    pub fn at_declaration(&self) -> bool {
        if !self.at_type() {
            return self.at_qualifier() || self.word() == Some(Word::Name) && self.kind_after(1) == TokenKind::Word;
        }
        let mut after = self.cursor().index + 1;
        if self.keyword() == Some(Keyword::SpirvType) {
            after = self.after_group(after);
        } else if self.at_parameterised() {
            let is_last = |&index: &usize| matches!(self.token_at(index).kind, TokenKind::Greater | TokenKind::End);
            after = 1 + std::iter::successors(Some(after), |&index| Some(self.after_group(index)))
                .find(is_last)
                .unwrap_or(after);
        }
        while self.token_at(after).kind == TokenKind::OpenBracket {
            after = self.after_group(after);
        }
        self.token_at(after).kind != TokenKind::OpenParen
    }

    /// A type, with any array lengths after it.
    pub fn specifier(&mut self) -> Result<Type> {
        let token = self.token();
        let ty = match (self.word(), self.lookup(token.text)) {
            (Some(Word::Keyword(Keyword::Struct)), _) => self.nested(Self::struct_specifier)?,
            (Some(Word::Keyword(Keyword::SpirvType)), _) => self.nested(Self::spirv_type)?,
            (Some(Word::Type(kind)), _) => {
                self.advance();
                if let TypeKind::Foreign(index) = kind {
                    self.need([ShaderInvocationReorderNV, ShaderInvocationReorderEXT][index as usize]);
                }
                self.b.cx.types.intern(kind)
            }
            (Some(Word::ForeignType), _) => {
                self.advance();
                match SmallFloat::named(self.text(token.text)) {
                    Some((small, extent)) => self.small_type(small, extent),
                    None => self.attachment_type(token)?,
                }
            }
            (_, Some(&Entity::Type(ty))) => {
                self.advance();
                ty
            }
            _ if self.at_parameterised() => self.nested(match self.text(token.text) {
                "vector" | "coopvecNV" | "tensorARM" => Self::long_vector,
                "tensorLayoutNV" | "tensorViewNV" => Self::tensor_addressing,
                _ => Self::cooperative_type,
            })?,
            (Some(Word::Name), _) => bail!(token.span, "unknown type name '{}'", self.text(token.text)),
            _ => return self.identifier().and_then(|_| bail!(token.span, "expected a type")),
        };
        self.array_suffix(ty)
    }

    /// `tensorLayoutNV<dimensions, ...>` or `tensorViewNV<dimensions, ...>`
    fn tensor_addressing(&mut self) -> Result<Type> {
        let (word, mut given) = (self.advance(), Vec::new());
        while self.eat(if given.is_empty() { TokenKind::Less } else { TokenKind::Comma }) {
            given.push(self.additive_expression().and_then(|it| self.operand(&it))?);
        }
        self.expect(TokenKind::Greater)?;
        let is_view = self.text(word.text) == "tensorViewNV";
        self.addressing_type(if is_view { op::TypeTensorViewNV } else { op::TypeTensorLayoutNV }, &given, word.span)
    }

    /// `vector<T, N>`, `coopvecNV<T, N>` or `tensorARM<T, N>`
    fn long_vector(&mut self) -> Result<Type> {
        let word = self.advance();
        self.advance();
        let element = self.specifier()?;
        self.expect(TokenKind::Comma)?;
        let count = self.type_argument()?;
        self.expect(TokenKind::Greater)?;
        let lanes = self.b.cx.constants.bits(count);
        if self.parts(element).is_none_or(|it| it.extent != Extent::Scalar)
            || lanes.is_some_and(|it| !(1..=1024).contains(&it))
        {
            bail!(word.span, "expected a scalar type, and a size from 1 to 1024");
        }
        if self.text(word.text) == "tensorARM" {
            self.need(TensorsARM);
            return Ok(self.foreign_type(
                op::TypeTensorARM,
                vec![ForeignTypeOperand::Type(element), ForeignTypeOperand::Constant(count)],
            ));
        }
        let (extent, needed) = match lanes {
            _ if self.text(word.text) != "vector" => (Extent::Counted(count), Some(CooperativeVectorNV)),
            Some(lanes) => (Extent::Lanes(lanes as u32), (lanes > 4).then_some(LongVectorEXT)),
            None => (Extent::Counted(count), Some(LongVectorEXT)),
        };
        needed.into_iter().for_each(|capability| self.need(capability));
        Ok(self.with_parts(element, extent))
    }

    /// An integer in a type's angle brackets: a `uint` constant, or a specialisation constant.
    pub fn type_argument(&mut self) -> Result<Value> {
        let size = self.additive_expression()?;
        let value = self.operand(&size)?;
        let value = if value.is_constant() { self.b.convert(value, Scalar::U32) } else { value };
        let value = self.specialised(value).filter(|_| size.is_integer());
        value.map_or_else(|| bail!(size.span, "expected an integer constant expression"), Ok)
    }

    /// Wraps a type in the `[n]`s at the cursor. `[]` gives a length that is still to be settled.
    pub fn array_suffix(&mut self, element: Type) -> Result<Type> {
        if self.kind() != TokenKind::OpenBracket || self.kind_after(1) == TokenKind::OpenBracket {
            return Ok(element);
        }
        let at = self.advance().span;
        let length = if self.kind() == TokenKind::CloseBracket { Length::Runtime } else { self.array_length()? };
        self.expect(TokenKind::CloseBracket)?;
        let element = self.nested(|this| this.array_suffix(element))?;
        match self.b.cx.types.kind(element) {
            TypeKind::Void => bail!(at, "an array cannot hold 'void'"),
            TypeKind::Array(..) => self.require(Needs::version(430, 310), "an array of arrays", at)?,
            _ => {}
        }
        Ok(self.b.cx.types.intern(TypeKind::Array(element, length)))
    }

    fn array_length(&mut self) -> Result<Length> {
        let length = self.conditional_expression()?;
        let value = self.operand(&length)?;
        if let Some(global) = self.specialised(value).and_then(|it| it.as_global()).filter(|_| length.is_integer()) {
            self.b.cx.settle_length(global);
            return Ok(Length::Specialised(global));
        }
        match self.integer(&length)? {
            count @ 1..=0x7FFF_FFFF => Ok(Length::Fixed(count as u32)),
            _ => bail!(length.span, "an array's length must be a positive integer"),
        }
    }

    pub fn is_unsized(&self, ty: Type) -> bool {
        matches!(self.b.cx.types.kind(ty), TypeKind::Array(element, length) if length == Length::Runtime || self.is_unsized(element))
    }

    fn struct_specifier(&mut self) -> Result<Type> {
        self.advance();
        let name = (self.kind() != TokenKind::OpenBrace).then(|| self.identifier()).transpose()?;
        let mut members = Vec::new();
        let declared = self.members()?;
        let in_heaps = self.s.profile.enables("EXT_structured_descriptor_heap");
        for member in &declared {
            let (allowed, storage) = match in_heaps && self.holds_handles(member.ty) {
                true => (Qualifier::MEMORY, Qualifier::HEAP),
                false => (Qualifier::empty(), Qualifier::empty()),
            };
            self.allow_only(&member.qualifiers, allowed, storage, "a struct's member")?;
            if self.is_unsized(member.ty) {
                bail!(member.name.span, "an array in a struct needs a length");
            }
            members.push(self.member(member));
        }
        let text = name.map_or("", |name| self.text(name.text)).to_owned();
        let ty = self.b.cx.types.new_struct(StructType { name: text, members, ..StructType::default() });
        let at = name.map_or(self.span(), |name| name.span);
        let verdict = self.s.interface.struct_extents.check(&self.b.cx.types, ty, self.s.budget, at);
        self.stop_unless(verdict)?;
        if in_heaps {
            self.s.interface.heaps.members.insert(ty, declared);
        }
        name.map_or(Ok(()), |name| self.declare(name, Entity::Type(ty)))?;
        Ok(ty)
    }

    /// The IR's member for a declaration, with contiguous columns if it is a matrix.
    pub fn member(&self, declared: &Declared) -> Member {
        let (name, precise) =
            (self.text(declared.name.text).to_owned(), declared.qualifiers.flags.contains(Qualifier::PRECISE));
        Member {
            name,
            ty: declared.ty,
            row_major: true,
            precise,
            decorations: declared.qualifiers.decorations.clone(),
            loc: declared.name.span.loc(),
            ..Member::default()
        }
    }

    /// The braces of a struct or a block.
    pub fn members(&mut self) -> Result<Vec<Declared>> {
        self.expect(TokenKind::OpenBrace)?;
        let (mut members, mut names) = (Vec::new(), rustc_hash::FxHashSet::default());
        while members.is_empty() || self.in_braces() {
            self.follow_directives();
            let mut qualifiers = self.qualifiers()?;
            if self.keyword() == Some(Keyword::Struct) {
                bail!(self.span(), "a struct cannot be defined inside a struct or a block");
            }
            let is_block = self.kind() == TokenKind::OpenBrace || self.kind_after(1) == TokenKind::OpenBrace;
            let element = if is_block {
                self.nested(|this| this.inline_buffer(&mut qualifiers))?
            } else {
                self.qualified_type(&qualifiers)?
            };
            loop {
                let name = self.identifier()?;
                if element == Type::VOID || !names.insert(name.text) {
                    bail!(name.span, "the member '{}' is void or repeated", self.text(name.text));
                }
                members.push(Declared { name, ty: self.array_suffix(element)?, qualifiers: qualifiers.clone() });
                if !self.eat(TokenKind::Comma) {
                    break;
                }
            }
            self.expect(TokenKind::Semicolon)?;
        }
        self.within(Limit::Chain, members.len() as u64 / 4)?;
        self.expect(TokenKind::CloseBrace)?;
        Ok(members)
    }
}
