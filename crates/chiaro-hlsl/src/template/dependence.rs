//! Whether text in a template depends on its parameters, which decides what its names may mean.

use std::ops::Range;

use chiaro_front::Tokens;
use chiaro_hlsl_decl::{Modifiers, TyKind};
use chiaro_pp::TokenKind;

use crate::reader::Reader;
use crate::scope::{Entity, Query, ScopeId, ScopeKind};
use crate::word::{Keyword, Word};

impl Reader<'_> {
    /// Whether some tokens name a parameter of the template that is being read, or something made from one.
    #[inline]
    pub fn is_dependent(&self, tokens: Range<usize>) -> bool {
        self.templates.depth > 0 && self.has_dependent_name(tokens)
    }

    #[cold]
    fn has_dependent_name(&self, tokens: Range<usize>) -> bool {
        let indices = std::iter::successors(Some(tokens.start), |&index| Some(self.after_fixed_type(index)));
        indices.take_while(|&index| index < tokens.end).any(|index| self.names_dependent(index))
    }

    /// The next token, or the one after a constructor or a cast, whose type is the same whatever it is given.
    fn after_fixed_type(&self, index: usize) -> usize {
        let kinds = [index - 1, index + 1].map(|at| self.token_at(at).kind);
        let is_type = matches!(self.word_at(index), Some(Word::Numeric(_)));
        match kinds {
            [_, TokenKind::OpenParen] if is_type => self.after_group(index + 1),
            [TokenKind::OpenParen, TokenKind::CloseParen] if is_type => self.after_group(index + 2),
            _ => index + 1,
        }
    }

    fn names_dependent(&self, index: usize) -> bool {
        let is_member = matches!(self.token_at(index - 1).kind, TokenKind::Dot | TokenKind::ColonColon);
        let Some(word) = self.word_at(index).filter(|_| !is_member) else { return false };
        let name = self.token_at(index).text;
        match self.blocks.of(name, self.here.outer_floor).next() {
            Some(&Entity::Local(local)) => {
                self.hir[local].modifiers.contains(Modifiers::DEPENDENT)
                    || matches!(self.unit.types.kind(self.hir[local].ty), TyKind::Array(..))
            }
            Some(_) => true,
            None if word == Word::Keyword(Keyword::This) => true,
            None => {
                let is_parameter_list = |&scope: &ScopeId| self.scopes.get(scope).kind == ScopeKind::Nameless;
                let with_parameters = |scope| {
                    std::iter::once(scope).chain(self.scopes.included(scope, Query::END).filter(is_parameter_list))
                };
                let mut scopes = self.scopes.outward(self.here.scope).flat_map(with_parameters);
                match scopes.find_map(|scope| Some((scope, self.scopes.own(scope, name)?))) {
                    // The template's own name, with arguments that speak for themselves.
                    Some((_, Entity::Type(..))) if self.token_at(index + 1).kind == TokenKind::Less => false,
                    Some((scope, _)) => self.scopes.outward(scope).any(|scope| is_parameter_list(&scope)),
                    None => false,
                }
            }
        }
    }
}
