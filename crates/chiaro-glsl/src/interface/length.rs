//! The lengths of arrays that are declared without one.

use chiaro_front::Tokens;
use chiaro_front::literal::Number;
use chiaro_ir::{Length, Type, TypeKind};
use chiaro_pp::TokenKind;
use chiaro_source::{Result, Symbol};
use rustc_hash::FxHashMap;

use crate::parse::Declared;
use crate::shader::Parser;

impl Parser<'_, '_, '_> {
    /// One more than the highest index that the source applies to a name, or nothing if any is not a plain number.
    /// `owner` is the block instance that the name is a member of, or else empty.
    pub fn extent(&mut self, owner: Symbol, name: Symbol) -> Option<u32> {
        if self.s.interface.extents.is_none() {
            self.s.interface.extents = Some(self.find_extents());
        }
        let extents = self.s.interface.extents.as_ref()?;
        let [own, unowned] = [owner, Symbol::EMPTY].map(|it| extents.get(&(it, name)).copied().unwrap_or(Some(1)));
        Some(own?.max(unowned?))
    }

    fn find_extents(&self) -> FxHashMap<(Symbol, Symbol), Option<u32>> {
        let mut extents = FxHashMap::default();
        let mut braces = 0_usize;
        for window in self.tokens().windows(6) {
            let [owner, before, name, open, index, close] = window else { continue };
            braces = braces.saturating_add_signed(match name.kind {
                TokenKind::OpenBrace => 1,
                TokenKind::CloseBrace => -1,
                _ => 0,
            });
            if (name.kind, open.kind) != (TokenKind::Word, TokenKind::OpenBracket)
                || index.kind == TokenKind::CloseBracket
            {
                continue;
            }
            let number = match (index.kind, close.kind) {
                (TokenKind::Number, TokenKind::CloseBracket) => Number::parse(self.text(index.text)).ok(),
                _ => None,
            };
            // After a type, the number is a later declaration's length.
            let is_length =
                before.kind == TokenKind::Word && !matches!(self.text(before.text), "return" | "else" | "do");
            // In braces that declares something else, unless it is a built-in in its block.
            if is_length && braces > 0 && !self.text(name.text).starts_with("gl_") {
                continue;
            }
            let is_owned = (owner.kind, before.kind) == (TokenKind::Word, TokenKind::Dot);
            let owner = if is_owned { owner.text } else { Symbol::EMPTY };
            let extent = match number {
                Some((Number::Integer(number), _)) => {
                    u32::try_from(number).ok().map(|it| it.saturating_add((!is_length).into()))
                }
                _ => None,
            };
            let known: &mut Option<u32> = extents.entry((owner, name.text)).or_insert(Some(1));
            *known = known.zip(extent).map(|(a, b)| a.max(b));
        }
        extents
    }

    /// An array with its outermost length settled, if it was not.
    pub fn with_length(&mut self, ty: Type, length: u32) -> Type {
        match self.b.cx.types.kind(ty) {
            TypeKind::Array(element, Length::Runtime) => self.b.cx.types.array(element, length),
            _ => ty,
        }
    }

    /// A variable's type, as long as its uses need.
    pub fn sized_by_use(&mut self, declared: &Declared) -> Result<Type> {
        self.member_sized_by_use(Symbol::EMPTY, declared)
    }

    pub fn member_sized_by_use(&mut self, owner: Symbol, declared: &Declared) -> Result<Type> {
        if !self.is_unsized(declared.ty) {
            return Ok(declared.ty);
        }
        let sized = self.extent(owner, declared.name.text).map(|length| self.with_length(declared.ty, length));
        match sized.filter(|&ty| !self.is_unsized(ty) && !self.s.profile.is_es) {
            Some(ty) => Ok(ty),
            None => bail!(declared.name.span, "the array '{}' needs a length", self.text(declared.name.text)),
        }
    }
}
