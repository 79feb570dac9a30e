//! Types as the source spells them.

use chiaro_front::Tokens;
use chiaro_hlsl_decl::{Base, Modifiers, Ty, TyKind};
use chiaro_pp::TokenKind;
use chiaro_source::{Diagnostic, Limit, Result, Span};

use crate::reader::Reader;
use crate::scope::Entity;
use crate::word::{Keyword, Word};

/// The modifiers that a typedef or a template argument carries.
pub const TYPE_MODIFIERS: Modifiers =
    Modifiers::CONST.union(Modifiers::MAJOR).union(Modifiers::NORM).union(Modifiers::GLOBALLY_COHERENT);

/// What comes before a declaration's names.
#[derive(Clone, Copy)]
pub struct Specifier {
    pub ty: Ty,
    pub modifiers: Modifiers,
    pub span: Span,
}

/// A declaration's modifiers with a typedef's, whose order it overrides.
fn with_carried(own: Modifiers, carried: Modifiers) -> Modifiers {
    own | if own.intersects(Modifiers::MAJOR) { carried - Modifiers::MAJOR } else { carried }
}

impl Reader<'_> {
    /// The modifier at the cursor, if a type or another modifier follows it.
    fn modifier(&self) -> Option<Modifiers> {
        match (self.word()?, self.kind_after(1)) {
            (Word::Modifier(modifier), TokenKind::Word | TokenKind::ColonColon) => Some(modifier),
            (Word::Modifier(Modifiers::CONST), _) => Some(Modifiers::CONST),
            _ => None,
        }
    }

    pub fn modifiers(&mut self) -> Modifiers {
        let mut all = Modifiers::empty();
        while let Some(modifier) = self.modifier() {
            all |= modifier;
            self.advance();
        }
        all
    }

    /// Reads modifiers and a type of one token, if that is what is here and a plain name follows, as in most declarations.
    #[inline(never)]
    pub fn plain_specifier(&mut self) -> Option<Specifier> {
        let (start, mut modifiers) = (self.here.cursor.index, Modifiers::empty());
        let mut words = (start..).zip(self.tokens().get(start..)?.array_windows());
        let (index, ty, carried) = loop {
            let (index, [token, next]) = words.next().filter(|(_, [_, next])| next.kind == TokenKind::Word)?;
            match self.word_of(token.text) {
                Word::Modifier(modifier) => modifiers |= modifier,
                Word::Name | Word::Numeric(_) if self.word_of(next.text) == Word::Name => {
                    let Entity::Type(ty, carried) = self.likely_meaning(token.text)? else { return None };
                    break (index, ty, carried);
                }
                _ => return None,
            }
        };
        modifiers.set(Modifiers::DEPENDENT, self.is_dependent(index..index + 1));
        let span = self.span();
        self.seek(index + 1);
        Some(Specifier { ty, modifiers: with_carried(modifiers, carried), span })
    }

    /// Whether a value's name is here, which no other word follows. It takes no search, and may miss one.
    #[inline]
    pub fn at_plain_value(&self) -> bool {
        self.word() == Some(Word::Name)
            && !matches!(self.kind_after(1), TokenKind::Word | TokenKind::ColonColon)
            && self.likely_meaning(self.token().text).is_some_and(|entity| !entity.leads_to_type())
    }

    /// Whether a type starts here, other than one that a constructor's `(` follows.
    pub fn at_type(&mut self) -> Result<bool> {
        use Keyword::*;
        match self.word() {
            Some(Word::Keyword(keyword)) => {
                return Ok(matches!(
                    keyword,
                    Struct | Class | Interface | Enum | Unsigned | Void | Typename | Decltype
                ));
            }
            Some(Word::Modifier(_)) if self.modifier().is_some() => return Ok(true),
            None if self.kind() != TokenKind::ColonColon => return Ok(false),
            _ if self.at_plain_value() => return Ok(false),
            _ => {}
        }
        let (name, after) = self.peek_name()?;
        Ok(match name.entity {
            Some(Entity::Type(..)) => after != TokenKind::OpenParen,
            _ => after == TokenKind::Word,
        })
    }

    pub fn specifier(&mut self) -> Result<Specifier> {
        let span = self.span();
        let mut modifiers = self.modifiers();
        let first = self.here.cursor.index;
        let (ty, carried) = self.type_name()?;
        modifiers.set(Modifiers::DEPENDENT, self.is_dependent(first..self.here.cursor.index));
        Ok(Specifier { ty, modifiers: with_carried(modifiers | self.modifiers(), carried), span })
    }

    pub fn type_name(&mut self) -> Result<(Ty, Modifiers)> {
        let plain = |ty| (ty, Modifiers::empty());
        match self.keyword() {
            Some(Keyword::Struct | Keyword::Class | Keyword::Interface) => {
                self.nested(Self::struct_specifier).map(plain)
            }
            Some(Keyword::Enum) => self.enum_specifier().map(plain),
            Some(Keyword::Void) => {
                self.advance();
                Ok(plain(Ty::VOID))
            }
            Some(Keyword::Unsigned) => self.unsigned_type().map(plain),
            Some(Keyword::Decltype) => {
                self.advance();
                let operand = self.parenthesised()?;
                Ok(plain(self.hir[operand].ty))
            }
            _ => {
                self.eat_keyword(Keyword::Typename);
                let name = self.name(true)?;
                if let Some(Entity::Type(ty, modifiers)) = name.entity {
                    return Ok((ty, modifiers));
                }
                let error = Diagnostic::error(name.span, format!("unknown type name '{}'", self.text(name.symbol)));
                self.broken_type(error).map(plain)
            }
        }
    }

    /// Reports a faulty type and goes on, if a name follows it, so that uses of that name say nothing more.
    pub fn broken_type(&mut self, error: Box<Diagnostic>) -> Result<Ty> {
        if self.kind() != TokenKind::Word || self.templates.is_substituting() {
            return Err(error);
        }
        self.report(error);
        Ok(Ty::ERROR)
    }

    fn unsigned_type(&mut self) -> Result<Ty> {
        let at = self.advance().span;
        let ty = match self.word() {
            Some(Word::Numeric(_)) => self.type_name()?.0,
            Some(Word::Name) if matches!(self.kind_after(1), TokenKind::Less | TokenKind::Word) => self.type_name()?.0,
            _ => Ty::INT,
        };
        match ty.base() {
            Some(base) if base.is_int() && base != Base::Min12Int => Ok(ty.with_base(base.to_unsigned())),
            _ => bail!(at, "'{}' cannot be signed or unsigned", self.describe(ty)),
        }
    }

    /// A type with no name after it, as in a cast or a template argument.
    pub fn type_id(&mut self) -> Result<(Ty, Modifiers)> {
        let specifier = self.specifier()?;
        self.check_type_modifiers(specifier.ty, specifier.modifiers, specifier.span)?;
        Ok((self.array_suffix(specifier.ty)?, specifier.modifiers & TYPE_MODIFIERS))
    }

    /// Wraps a type in the `[n]`s at the cursor.
    #[inline(always)]
    pub fn array_suffix(&mut self, element: Ty) -> Result<Ty> {
        let is_array = self.kind() == TokenKind::OpenBracket && self.kind_after(1) != TokenKind::OpenBracket;
        if is_array { self.array_of(element) } else { Ok(element) }
    }

    fn array_of(&mut self, element: Ty) -> Result<Ty> {
        let at = self.advance().span;
        let length = if self.kind() == TokenKind::CloseBracket { None } else { Some(self.array_length()?) };
        self.expect(TokenKind::CloseBracket)?;
        let element = self.nested(|this| this.array_suffix(element))?;
        if element == Ty::STRING {
            bail!(at, "arrays of strings are not supported");
        }
        let innermost = self.unit.types.innermost(element);
        let may_wait = self.templates.is_unread(innermost) || self.owner().is_some() && element != Ty::VOID;
        if !may_wait && self.is_incomplete(element) || matches!(self.unit.types.kind(element), TyKind::Array(_, None)) {
            bail!(at, "array has incomplete element type '{}'", self.describe(element));
        }
        Ok(self.unit.types.array(element, length))
    }

    fn array_length(&mut self) -> Result<u32> {
        let length = self.enclosed(Self::expression)?;
        let at = self.hir[length].span;
        match self.integer_constant(length)? {
            ..0 => bail!(at, "an array cannot have a negative size"),
            0 => bail!(at, "an array must have at least one element"),
            length => u32::try_from(length).or_else(|_| bail!(at, "the array is too large")),
        }
    }

    /// Whether a type has no known size, even once its template is read.
    #[inline(always)]
    pub fn is_incomplete(&mut self, ty: Ty) -> bool {
        !ty.is_numeric() && self.lacks_definition(ty)
    }

    fn lacks_definition(&mut self, ty: Ty) -> bool {
        self.need_members(ty);
        ty == Ty::VOID
            || self.unit.types.as_struct(self.unit.types.innermost(ty)).is_some_and(|definition| !definition.complete)
    }

    /// The type, or an object's element, that is incomplete. A type that held it could come to hold itself.
    pub fn incomplete_part(&mut self, mut ty: Ty) -> Option<Ty> {
        while !self.is_incomplete(ty) {
            ty = self
                .unit
                .types
                .as_object(self.unit.types.innermost(ty))
                .map(|it| it.element)
                .filter(|&it| it != Ty::VOID)?;
        }
        Some(ty)
    }

    /// Refuses a type that is too big to hold in a variable.
    #[inline(always)]
    pub fn check_size(&mut self, ty: Ty, at: Span) -> Result<()> {
        self.bounded(Limit::Scalars, self.unit.types.leaves(ty), at)
    }

    /// Gives a matrix, or an array of them, the default order unless it has one.
    pub fn with_matrix_order(&self, ty: Ty, modifiers: Modifiers) -> Modifiers {
        if modifiers.intersects(Modifiers::MAJOR) || !self.unit.types.innermost(ty).is_matrix() {
            return modifiers;
        }
        let row_major = self.packing.at(self.here.cursor.index).unwrap_or(self.unit.options.row_major);
        modifiers | if row_major { Modifiers::ROW_MAJOR } else { Modifiers::COLUMN_MAJOR }
    }
}
