//! Deducing template arguments, by matching types against the tokens that spell a pattern.
//!
//! Matching only proposes values. Whatever it cannot see through is skipped, and the pattern is then read with those
//! values, which decides whether it fits.

use std::ops::Range;

use chiaro_front::Tokens;
use chiaro_hlsl_decl::{Modifiers, TemplateArg, Ty, TyKind};
use chiaro_pp::TokenKind;

use super::{BuiltinTemplate, Definition, Kind, Parameter, TemplateId};
use crate::reader::Reader;
use crate::scope::Entity;
use crate::word::{Keyword, Word};

pub struct Deduction<'d> {
    parameters: &'d [Parameter],
    pub values: Vec<Option<TemplateArg>>,
    /// How many of the values the caller gave.
    given: usize,
    /// How much the pattern demands. Of two that fit, the higher wins.
    pub particularity: u32,
    pub conflicts: bool,
}

impl<'d> Deduction<'d> {
    pub fn new(definition: &'d Definition, given: &[TemplateArg]) -> Deduction<'d> {
        let mut values: Vec<_> = given.iter().copied().map(Some).collect();
        values.resize(definition.parameters.len().max(given.len()), None);
        Deduction { parameters: &definition.parameters, values, given: given.len(), particularity: 0, conflicts: false }
    }

    fn propose(&mut self, position: usize, value: TemplateArg) {
        let is_literal = |arg| matches!(arg, TemplateArg::Type(ty, _) if ty.is_literal());
        match self.values[position] {
            _ if position < self.given => {}
            None => self.values[position] = Some(value),
            Some(known) => {
                self.particularity += 1;
                self.conflicts |= known != value && !is_literal(known) && !is_literal(value);
                self.values[position] = Some(if is_literal(known) { value } else { known });
            }
        }
    }
}

impl Reader<'_> {
    /// Whether the `<` at an index can open template arguments, as far as can be told without reading them.
    fn opens_arguments(&self, index: usize) -> bool {
        let closes = || {
            let ends = |&at: &usize| {
                matches!(self.token_at(at).kind, TokenKind::Semicolon | TokenKind::OpenBrace | TokenKind::End)
            };
            (index..)
                .take_while(|at| !ends(at))
                .any(|at| matches!(self.token_at(at).kind, TokenKind::Greater | TokenKind::Shr))
        };
        self.token_at(index).kind == TokenKind::Less
            && self.word_at(index - 1).is_some_and(|word| word != Word::Keyword(Keyword::Operator))
            && closes()
    }

    /// The index after a token, or after the brackets or template arguments that it opens.
    fn after_nested(&self, index: usize) -> usize {
        if self.opens_arguments(index) { self.list_items(index).1 } else { self.after_group(index) }
    }

    /// The tokens of a range that are not inside brackets or template arguments.
    pub(super) fn top_level(&self, range: Range<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(range.start), |&index| Some(self.after_nested(index)))
            .take_while(move |&index| index < range.end && self.token_at(index).kind != TokenKind::End)
    }

    /// The items between the `<` or `(` at an index and its partner, and the index after that.
    pub fn list_items(&self, open: usize) -> (Vec<Range<usize>>, usize) {
        let in_angles = self.token_at(open).kind == TokenKind::Less;
        let (mut items, mut start, mut index, mut angles) = (Vec::new(), open + 1, open + 1, 0_u32);
        loop {
            match self.token_at(index).kind {
                TokenKind::Less if self.opens_arguments(index) => angles += 1,
                TokenKind::Greater if angles > 0 => angles -= 1,
                TokenKind::Shr if angles > 1 => angles -= 2,
                TokenKind::Greater | TokenKind::Shr if in_angles => break,
                TokenKind::CloseParen | TokenKind::Semicolon | TokenKind::End => break,
                TokenKind::Comma if angles == 0 => {
                    items.push(start..index);
                    start = index + 1;
                }
                _ => {}
            }
            index = self.after_group(index);
        }
        items.extend((start < index).then_some(start..index));
        (items, index + 1)
    }

    /// Matches the items of the list at `open` against values.
    pub(super) fn match_list(&mut self, deduction: &mut Deduction<'_>, open: usize, values: &[TemplateArg]) {
        for (item, &value) in self.list_items(open).0.into_iter().zip(values) {
            let matched = self.nested(|this| {
                this.match_item(deduction, item, value);
                Ok(())
            });
            deduction.conflicts |= matched.is_err();
        }
    }

    fn match_item(&mut self, deduction: &mut Deduction<'_>, item: Range<usize>, value: TemplateArg) {
        let parameter_at = |this: &Self, index| {
            let token = this.token_at(index);
            deduction.parameters.iter().position(|it| token.kind == TokenKind::Word && it.name == token.text)
        };
        let TemplateArg::Type(mut ty, mut modifiers) = value else {
            match parameter_at(self, item.start).filter(|_| item.len() == 1) {
                Some(position) => deduction.propose(position, value),
                None => deduction.particularity += 4,
            }
            return;
        };
        let mut index = item.start;
        loop {
            match self.word_at(index) {
                Some(Word::Modifier(modifier)) if modifiers.intersects(modifier) => {
                    deduction.particularity += 1;
                    modifiers -= modifier;
                }
                Some(Word::Modifier(_) | Word::Keyword(Keyword::Struct | Keyword::Typename)) => {}
                None if self.token_at(index).kind == TokenKind::OpenBracket => {}
                _ => break,
            }
            index = self.after_group(index);
        }
        let rest: Vec<usize> =
            self.top_level(index..item.end).take_while(|&at| self.token_at(at).kind != TokenKind::Eq).collect();
        let head = parameter_at(self, index).filter(|_| self.token_at(index + 1).kind != TokenKind::ColonColon);
        for &bracket in rest.iter().filter(|&&at| self.token_at(at).kind == TokenKind::OpenBracket).collect::<Vec<_>>()
        {
            let TyKind::Array(element, length) = self.unit.types.kind(ty) else { return };
            let inside = bracket + 1..self.after_group(bracket) - 1;
            if let Some(length) = length.filter(|_| !inside.is_empty()) {
                self.match_item(deduction, inside, TemplateArg::Int(length.into()));
            }
            deduction.particularity += 2;
            ty = element;
        }
        let open = rest.iter().copied().find(|&at| self.token_at(at).kind == TokenKind::Less);
        match (head, open) {
            (Some(position), Some(open)) if deduction.parameters[position].is_template => {
                let (Some(template), Some(instance)) = (self.templates.origin(ty), self.unit.types.as_struct(ty))
                else {
                    return;
                };
                let args = instance.template_args.clone();
                deduction.particularity += 1;
                deduction.propose(position, TemplateArg::Type(self.stand_in(template), Modifiers::empty()));
                self.match_list(deduction, open, &args);
            }
            (Some(position), _) => deduction.propose(position, TemplateArg::Type(ty, modifiers)),
            (None, Some(open)) if self.token_at(self.list_items(open).1).kind != TokenKind::ColonColon => {
                deduction.particularity += 2;
                let args = self.arguments_for(index, ty);
                self.match_list(deduction, open, &args);
            }
            _ => deduction.particularity += 8,
        }
    }

    fn arguments_of_alias(&mut self, alias: TemplateId, ty: Ty) -> Vec<TemplateArg> {
        let definition = self.templates.get(alias).primary.clone();
        let mut deduction = Deduction::new(&definition, &[]);
        // The type that it stands for is like a list of one, which the `=` opens.
        if let Some(start) = definition.start {
            self.elsewhere(start, definition.scope, |this| {
                this.match_list(&mut deduction, start - 1, &[TemplateArg::Type(ty, Modifiers::empty())])
            });
        }
        deduction.values.into_iter().map_while(|value| value).collect()
    }

    /// The arguments that would make the template named at an index give `ty`, or a base of it.
    fn arguments_for(&mut self, name_at: usize, ty: Ty) -> Vec<TemplateArg> {
        let entity = self.elsewhere(name_at, self.here.scope, |this| this.template_at_cursor(true));
        let scalar = |base| TemplateArg::Type(Ty::scalar(base), Modifiers::empty());
        let template = match (entity, self.unit.types.kind(ty)) {
            (Some(Entity::BuiltinTemplate(BuiltinTemplate::Vector)), TyKind::Vector(base, lanes)) => {
                return vec![scalar(base), TemplateArg::Int(lanes.into())];
            }
            (Some(Entity::BuiltinTemplate(BuiltinTemplate::Matrix)), TyKind::Matrix(base, rows, columns)) => {
                return vec![scalar(base), TemplateArg::Int(rows.into()), TemplateArg::Int(columns.into())];
            }
            (Some(Entity::Object(kind)), TyKind::Object(object)) if object.kind == kind => {
                let element = (object.element != Ty::VOID)
                    .then_some(TemplateArg::Type(object.element, object.modifiers & Modifiers::NORM));
                return element.into_iter().chain([TemplateArg::Int(object.count.into())]).collect();
            }
            (Some(Entity::Template(alias)), _) if self.templates.get(alias).kind == Kind::Alias => {
                return self.arguments_of_alias(alias, ty);
            }
            (Some(Entity::Template(template)), _) => Some(template),
            (Some(Entity::Type(instance, _)), _) => self.templates.origin(instance),
            _ => None,
        };
        let types = &self.unit.types;
        let mut line = std::iter::successors(Some(ty), |&ty| types.as_struct(ty)?.base);
        let instance = line.find(|&ty| template.is_some() && self.templates.origin(ty) == template);
        instance.and_then(|ty| types.as_struct(ty)).map(|it| it.template_args.clone()).unwrap_or_default()
    }
}
