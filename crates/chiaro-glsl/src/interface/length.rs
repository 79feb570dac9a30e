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
    pub fn extent(&mut self, name: Symbol) -> Option<u32> {
        if self.s.interface.extents.is_none() {
            self.s.interface.extents = Some(self.find_extents());
        }
        self.s.interface.extents.as_ref()?.get(&name).copied().unwrap_or(Some(1))
    }

    fn find_extents(&self) -> FxHashMap<Symbol, Option<u32>> {
        let mut extents = FxHashMap::default();
        for window in self.tokens().windows(5) {
            let [before, name, open, index, close] = window else { continue };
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
            let extent = match number {
                Some((Number::Integer(number), _)) => {
                    u32::try_from(number).ok().map(|it| it.saturating_add((!is_length).into()))
                }
                _ => None,
            };
            let known: &mut Option<u32> = extents.entry(name.text).or_insert(Some(1));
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
        if !self.is_unsized(declared.ty) {
            return Ok(declared.ty);
        }
        let sized = self.extent(declared.name.text).map(|length| self.with_length(declared.ty, length));
        match sized.filter(|&ty| !self.is_unsized(ty) && !self.s.profile.is_es) {
            Some(ty) => Ok(ty),
            None => bail!(declared.name.span, "the array '{}' needs a length", self.text(declared.name.text)),
        }
    }
}
